"""Releases the Workloads that have waited for the archive, and deletes old jobs that it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from prometheus_client import Gauge

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter, delete, event, update_finalizer
from dispatcher.api.conditions import find_condition
from dispatcher.api.config.settings import History
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Key, ReadOnlyJson, annotations_of, finalizers_of, is_deleting
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import FINISHED, by_owner, is_finished, owner_value
from dispatcher.controller.declaration import AnyController, Channel, Controller, Watch
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.ownership import is_controlled_by
from dispatcher.server.process import Process
from manager.recording import finalizer
from manager.recording.reporter import Reporter, is_queued, report_loss
from manager.recording.reports import Sighting, held_since

_AWAITING = Gauge(
    "kfleet_unrecorded_workloads", "Ended Workloads that wait for the archive to record their jobs."
)
_AWAIT_WORKLOAD_SECONDS = 60.0
_MARK = keys.SUBMITTED_WITH.encode()
_LOST = "The archive has not recorded this job in time, so the history may lack it or its end"


@dataclass(frozen=True, slots=True)
class Report:
    """A guard that holds once the archive has stored the job."""

    sighting: Sighting


@dataclass(frozen=True, slots=True)
class ReportLater:
    sighting: Sighting


@dataclass(frozen=True, slots=True)
class ReportLoss:
    sighting: Sighting


Step: TypeAlias = Operation | Report | ReportLater | ReportLoss


def decide_release(
    workload: Workload, sighting: Sighting | None, is_up: bool, hold_for: float, now: float
) -> list[Step]:
    """`sighting` is None if there is nothing to record, or no archive to record it in."""
    release = update_finalizer(WORKLOAD, workload, keys.RECORD_FINALIZER, False)
    if sighting is None:
        return [*release]
    if not finalizer.may_hold(workload, sighting):
        return [ReportLater(sighting), *release]
    remaining = held_since(workload) + hold_for - now
    if remaining <= 0:
        warning = event(sighting.job_kind.kind, sighting.job, "RecordLost", _LOST, warning=True)
        return [*release, ReportLoss(sighting), warning, ReportLater(sighting)]
    return (
        [RequeueAfter(remaining), Report(sighting), *release]
        if is_up
        else [RequeueAfter(remaining)]
    )


def retention_of(job_kind: JobKind, job: AnyJob, settings: History) -> float | None:
    """How long a finished job stays in etcd. None if for ever, or for its own time to live."""
    is_ours = keys.SUBMITTED_WITH in annotations_of(job)
    keep_for = settings.keep_jobs_for if is_ours else settings.keep_other_jobs_for
    if keep_for is None or is_deleting(job) or not (is_queued(job) and job_kind.outcome(job)):
        return None
    controls: ReadOnlyJson = job
    for name in job_kind.controls:
        controls = controls.get(name) or {}
    ttl: int | None = controls.get("ttlSecondsAfterFinished")
    if ttl is None:
        return keep_for
    # Deleting the job would also delete what the time to live keeps.
    return None if job_kind.ttl_deletes_job else max(keep_for, ttl)


def _end_of(job_kind: JobKind, job: AnyJob, workloads: list[Workload]) -> float | None:
    """A job that ends by a field may state no time, and then only its Workload has one."""
    conditions = (find_condition(one, FINISHED) for one in workloads if is_finished(one))
    times = [parse_time(condition["lastTransitionTime"]) for condition in conditions if condition]
    return max(filter(None, [job_kind.ended_at(job), *times]), default=None)


def decide_expiry(
    view: ClusterView, job_kind: JobKind, settings: History, is_up: bool, key: Key, now: float
) -> list[Step]:
    job = view.get(job_kind.kind, *key)
    if job is None or (keep_for := retention_of(job_kind, job, settings)) is None:
        return []
    named = view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key))
    owned = [one for one in named if is_controlled_by(one, job)]
    if (ended := _end_of(job_kind, job, owned)) is None:
        # A Workload finishes just after its job, and this controller watches only jobs.
        return [RequeueAfter(_AWAIT_WORKLOAD_SECONDS)] if owned else []
    if now < ended + keep_for:
        return [RequeueAfter(ended + keep_for - now)]
    if not is_up:
        return []
    return [Report(Sighting(job_kind, job, owned)), delete(job_kind.kind, job, if_unchanged=True)]


def controllers(process: Process, reporter: Reporter) -> list[AnyController]:
    return [
        _release_controller(process, reporter),
        *(_expiry_controller(process, reporter, job_kind) for job_kind in process.job_kinds),
    ]


def _release_controller(process: Process, reporter: Reporter) -> Controller[Key]:
    view, link = process.cluster.view, reporter.link
    hold_for = process.configuration.kfleet.history.hold_workloads_for
    link_changes: Channel[Key] = Channel()

    def releasable() -> str:
        """Once the archive is uninstalled, even a running job's Workload loses the finalizer."""
        return "awaits" if link.installed else "held"

    def decide(key: Key, now: float) -> list[Step]:
        workload = view.get(WORKLOAD, *key)
        if workload is None or releasable() not in _by_wait(workload):
            return []
        sighting = reporter.sight(workload) if link.installed else None
        return decide_release(workload, sighting, not link.problem, hold_for, now)

    def on_workload(_old: Stored | None, new: Stored[Workload] | None) -> list[Key]:
        return [new.key] if new and releasable() in _by_wait(new.load()) else []

    def on_link_change() -> None:
        for key in view.store(WORKLOAD).keys_in(_by_wait, releasable()):
            link_changes.send(key)

    @contextmanager
    def metrics() -> Iterator[None]:
        _AWAITING.set_function(lambda: len(view.store(WORKLOAD).keys_in(_by_wait, "awaits")))
        try:
            yield
        finally:
            _AWAITING.set_function(lambda: 0)

    link.on_change(on_link_change)
    return Controller(
        "records",
        decide,
        [Watch(WORKLOAD, on_workload), link_changes],
        executor=partial(_Executor, reporter),
        metrics=metrics,
    )


def _expiry_controller(process: Process, reporter: Reporter, job_kind: JobKind) -> Controller[Key]:
    view, link = process.cluster.view, reporter.link
    settings = process.configuration.kfleet.history
    link_changes: Channel[Key] = Channel()

    def decide(key: Key, now: float) -> list[Step]:
        return decide_expiry(view, job_kind, settings, not link.problem, key, now)

    def may_expire(job: Stored) -> bool:
        return settings.keep_other_jobs_for is not None or _MARK in job.raw

    def on_job(_old: Stored | None, new: Stored | None) -> list[Key]:
        return [new.key] if new and may_expire(new) and job_kind.outcome(new.load()) else []

    def on_link_change() -> None:
        for stored in () if link.problem else filter(may_expire, view.store(job_kind.kind)):
            link_changes.send(stored.key)

    link.on_change(on_link_change)
    return Controller(
        f"expiry-of-{job_kind.kind.plural}",
        decide,
        [Watch(job_kind.kind, on_job, optional=job_kind.has_crd), link_changes],
        executor=partial(_Executor, reporter),
        concurrency=2,
    )


def _by_wait(workload: Workload) -> tuple[str, ...]:
    if finalizer.awaits_record(workload):
        return "held", "awaits"
    return ("held",) if keys.RECORD_FINALIZER in finalizers_of(workload) else ()


class _Executor(Executor[Key]):
    def __init__(self, reporter: Reporter, context: Context[Key]) -> None:
        super().__init__(context)
        self._reporter = reporter

    async def perform(self, key: Key, action: Step) -> None:
        match action:
            case Report(sighting):
                await self._reporter.send(sighting)
            case ReportLater(sighting):
                self._reporter.send_later(sighting)
            case ReportLoss(sighting):
                report_loss(sighting)
            case _:
                await super().perform(key, action)
