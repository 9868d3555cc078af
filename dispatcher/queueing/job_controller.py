"""The controllers of a job's life cycle: one for Workloads, and one for each kind of job."""

from collections.abc import Iterable
from functools import partial

import structlog

from dispatcher.api.actions import Create, event
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import ADMISSION_CHECK, WORKLOAD, Kind
from dispatcher.api.objects import Key, controller_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Workload
from dispatcher.controller.declaration import Controller, EventHandler, Watch, parsed
from dispatcher.controller.executor import REFUSED, Context
from dispatcher.controller.informer import Informer
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.handlers import (
    JOB_WATCHES,
    WORKLOAD_WATCHES,
    jobs_to_reconcile,
    workloads_to_reconcile,
)
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.admission.counters import CREATION_LATENCY
from dispatcher.queueing.guards import Guarded, QuotaExecutor, guard_quota, stale_cache_guards

_ABSENT = {
    403: "a kind that is switched on is queued only once kfleet's role allows it",
    404: "a kind that is switched on is queued only once its CRD is installed",
}


def workload_controller(view: ClusterView, settings: Settings) -> Controller[Key]:
    def decide(key: Key, now: float) -> list[Guarded]:
        return guard_quota(view, decide_workload(view, settings, key, now))

    return Controller(
        "workloads",
        decide,
        [
            Watch(ADMISSION_CHECK),
            *(
                Watch(kind, parsed(partial(workloads_to_reconcile, view, kind)))
                for kind in WORKLOAD_WATCHES
            ),
        ],
        executor=QuotaExecutor,
    )


def job_controller(view: ClusterView, settings: Settings, job_kind: JobKind) -> Controller[Key]:
    def decide(key: Key, now: float) -> list[Guarded]:
        actions = decide_job(view, settings, job_kind, key, now)
        return [*stale_cache_guards(view, job_kind, key, actions), *guard_quota(view, actions)]

    def handler(kind: Kind) -> EventHandler[Key]:
        handle = parsed(partial(jobs_to_reconcile, view, job_kind, kind))
        if not job_kind.has_crd or kind is not WORKLOAD:
            return handle
        jobs = view.store(job_kind.kind)

        def handle_if_used(old: Stored | None, new: Stored | None) -> Iterable[Key]:
            """Most kinds have no job at all, and must not slow down those that have."""
            stored = new or old
            is_used = len(jobs) or (stored and stored.read(_owner_kind) is job_kind)
            return handle(old, new) if is_used else ()

        return handle_if_used

    return Controller(
        job_kind.kind.plural,
        decide,
        [
            Watch(
                job_kind.kind,
                handler(job_kind.kind),
                optional=job_kind.has_crd,
                on_state=partial(_log_absence, set()),
            ),
            *(Watch(kind, handler(kind)) for kind in JOB_WATCHES),
        ],
        executor=partial(_JobExecutor, job_kind.kind, settings.replica_role),
    )


def _owner_kind(workload: Workload) -> JobKind | None:
    return kind_of_owner(controller_of(workload))


class _JobExecutor(QuotaExecutor):
    """Tells a job's owner in an Event when the API server refuses a write for it."""

    def __init__(self, kind: Kind, role: str, context: Context[Key]) -> None:
        super().__init__(context)
        self._kind = kind
        self._role = role

    async def perform(self, key: Key, action: Guarded) -> None:
        await super().perform(key, action)
        if isinstance(action, Create) and action.kind is WORKLOAD:
            metadata = (self.cluster.view.peek(self._kind, *key) or {}).get("metadata", {})
            # The Workload of a job that has been edited may be its second.
            if metadata.get("generation") == 1:
                waited = self.clock.time() - parse_time(metadata["creationTimestamp"])
                CREATION_LATENCY.labels(self._kind.name, self._role).observe(max(0.0, waited))

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        job = self.cluster.view.get(self._kind, *key)
        if job is not None and error.status in REFUSED:
            self.cluster.record(event(self._kind, job, "WriteRefused", error.message, warning=True))


def _log_absence(logged: set[int], informer: Informer) -> list[Key]:
    problem = informer.problem
    if informer.optional and problem and problem.status in _ABSENT.keys() - logged:
        logged.add(problem.status)
        log = structlog.get_logger()
        # Every kind is on by default, so a missing CRD is the usual case.
        report = log.debug if problem.status == 404 else log.warning
        report(_ABSENT[problem.status], kind=informer.kind.name)
    return []
