"""Runs the life cycle's decisions: one controller for Workloads, and one for each kind of job."""

from collections.abc import Callable
from functools import partial

import structlog

from dispatcher.api.actions import Action, Create, Delete, Patch, event
from dispatcher.api.kinds import ADMISSION_CHECK, WORKLOAD, Kind
from dispatcher.api.objects import Json, Key, controller_of, is_deleting, uid_of
from dispatcher.api.store import Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.informer import Informer
from dispatcher.controller.runner import Controller
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.handlers import (
    JOB_WATCHES,
    WORKLOAD_WATCHES,
    jobs_to_reconcile,
    workloads_to_reconcile,
)
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.settings import PodsReadySettings, Settings
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.jobframework.workload.ownership import (
    is_controlled_by,
    prebuilt_name,
    workload_name,
)
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.guards import QuotaGuard
from dispatcher.server.process import Process

_REFUSED = (400, 403, 413, 422)
_ABSENT = {
    403: "a kind that is switched on is queued only once kfleet's role allows it",
    404: "a kind that is switched on is queued only once its CRD is installed",
}


def setup(process: Process) -> None:
    if not process.admission:
        return
    cluster, settings = process.cluster, lifecycle_settings(process)
    view = cluster.view
    cluster.watch(ADMISSION_CHECK)

    workloads = QuotaGuard("workloads", cluster, partial(decide_workload, view, settings))
    for kind in WORKLOAD_WATCHES:
        _wake_on(cluster, kind, workloads, partial(workloads_to_reconcile, view, kind))
    process.when_leading("workloads", workloads.run)

    for job_kind in enabled_job_kinds(process):
        jobs = JobController(cluster, settings, job_kind)
        informer = cluster.watch(job_kind.kind, optional=job_kind.has_crd)
        informer.on_state(partial(_log_absence, informer, set()))
        for kind in (job_kind.kind, *JOB_WATCHES):
            _wake_on(cluster, kind, jobs, partial(jobs_to_reconcile, view, job_kind, kind))
        process.when_leading(jobs.name, jobs.run)


class JobController(QuotaGuard):
    """Never makes a Workload, lets one go or stops a job because a cache merely lacks something."""

    def __init__(self, cluster: Cluster, settings: Settings, job_kind: JobKind) -> None:
        decide = partial(decide_job, cluster.view, settings, job_kind)
        super().__init__(job_kind.kind.plural, cluster, decide)
        self._job_kind = job_kind
        self._kind = job_kind.kind

    async def perform(self, key: Key, action: Action) -> None:
        if isinstance(action, Patch | Delete) and action.kind is WORKLOAD:
            await self._refuse_if_job_is_unseen(key, action.name)
        elif isinstance(action, Create) and action.kind is WORKLOAD:
            await self._refuse_if_job_is_gone(key, action.body)
        elif isinstance(action, Patch) and not action.subresource:
            await self._refuse_if_workload_is_unseen(key)
        await super().perform(key, action)

    def write_failed(self, key: Key, action: Action, error: ApiError) -> None:
        """A refusal will not pass by itself, so the job's owner is told."""
        super().write_failed(key, action, error)
        job = self.cluster.view.get(self._kind, *key)
        if job is not None and error.status in _REFUSED:
            self.cluster.record(event(self._kind, job, "WriteRefused", error.message, warning=True))

    async def _refuse_if_job_is_gone(self, key: Key, workload: Json) -> None:
        """A job that has ended and been deleted must not run again from a stale cache."""
        live = await self.cluster.client.get(self._kind, *key)
        if live is None or is_deleting(live) or not is_controlled_by(workload, live):
            raise ApiError(409, "Conflict", f"{self._kind.name} {key[1]} has been deleted")

    async def _refuse_if_job_is_unseen(self, key: Key, name: str) -> None:
        view = self.cluster.view
        workload = view.get(WORKLOAD, key[0], name)
        owner = controller_of(workload) if workload else None
        cached = view.store(self._kind).get(key)
        if owner is None or (cached is not None and cached.uid == owner["uid"]):
            return
        live = await self.cluster.client.get(self._kind, *key)
        if live is not None and uid_of(live) == owner["uid"]:
            raise ApiError(409, "Conflict", f"the cache has not seen {self._kind.name} {key[1]}")

    async def _refuse_if_workload_is_unseen(self, key: Key) -> None:
        """A job that another replica has rightly started must not be stopped for having none."""
        job = self.cluster.view.get(self._kind, *key)
        if job is None or self._job_kind.is_suspended(job):
            return
        name = prebuilt_name(job) or workload_name(self._job_kind, job)
        cached = self.cluster.view.get(WORKLOAD, key[0], name)
        if cached is not None and is_controlled_by(cached, job):
            return
        live = await self.cluster.client.get(WORKLOAD, key[0], name)
        if live is not None and is_controlled_by(live, job):
            raise ApiError(409, "Conflict", f"the cache has not seen Workload {name}")


def enabled_job_kinds(process: Process) -> list[JobKind]:
    frameworks = process.configuration.integrations.frameworks
    return [JOB_KINDS[framework] for framework in frameworks if framework in JOB_KINDS]


def disabled_job_kinds(process: Process) -> tuple[JobKind, ...]:
    enabled = enabled_job_kinds(process)
    return tuple(job_kind for job_kind in JOB_KINDS.values() if job_kind not in enabled)


def lifecycle_settings(process: Process) -> Settings:
    configuration = process.configuration
    pods_ready = None
    if wait := configuration.wait_for_pods_ready:
        pods_ready = PodsReadySettings(
            timeout=wait.timeout,
            recovery_timeout=wait.recovery_timeout,
            backoff_base=wait.requeuing_strategy.backoff_base_seconds,
            backoff_max=wait.requeuing_strategy.backoff_max_seconds,
            backoff_limit=wait.requeuing_strategy.backoff_limit_count,
        )
    widened = configuration.manage_jobs_without_queue_name
    return Settings(
        manager=process.role == "manager",
        frameworks=frozenset(configuration.integrations.frameworks),
        unlabelled_namespaces=configuration.managed_jobs_namespace_selector if widened else None,
        label_keys_to_copy=tuple(configuration.integrations.label_keys_to_copy),
        pods_ready=pods_ready,
    )


def _log_absence(informer: Informer, logged: set[int]) -> None:
    problem = informer.problem
    if informer.optional and problem and problem.status in _ABSENT.keys() - logged:
        logged.add(problem.status)
        structlog.get_logger().warning(_ABSENT[problem.status], kind=informer.kind.name)


def _wake_on(
    cluster: Cluster,
    kind: Kind,
    controller: Controller[Key],
    keys_for: Callable[[Json | None, Json | None], list[Key]],
) -> None:
    def wake(old: Stored | None, new: Stored | None) -> None:
        for key in keys_for(old.load() if old else None, new.load() if new else None):
            controller.enqueue(key)

    (cluster.informers.get(kind) or cluster.watch(kind)).on_change(wake)
