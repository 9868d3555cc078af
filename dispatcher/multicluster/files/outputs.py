"""Notices a pod whose command has ended and whose outputs are not stored, and gives up in the end.

This is the manager's task because the usual cause is that the archive is down. Pods are not cached,
so they are listed at intervals, and only while the job's status leaves room for such a pod.
"""

from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, update_status
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import EVENT, POD
from dispatcher.api.metadata.files import OUTPUTS_NOT_STORED, has_files, has_outputs
from dispatcher.api.objects import (
    annotations_of,
    editable_part,
    is_deleting,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.api.types import Event, Pod
from dispatcher.integrations.pods import selector_text
from dispatcher.jobframework.files.pods import can_be_read, command_end
from dispatcher.jobframework.files.sidecar import fails_by_task
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import Remote, run_labels
from dispatcher.multicluster.core.steps import Found, Listing, Lookup, Read, SetAttemptState, Step
from dispatcher.multicluster.core.view import DispatchView, OutputsWatch, WorkerState
from dispatcher.multicluster.placement_update import PlacementUpdate

_FIRST_CHECK = 5.0
_LONGEST_INTERVAL = 60.0
_REPORT_LASTS = 300.0
"""The archive renews its Event while the trouble lasts, so an older one is over."""
_TIME_AFTER_AN_OUTAGE = 3600.0
_SLOWEST_COPY = 3600.0


def report_name(workload_uid: str) -> str:
    """Names the Event in which the archive says why a Workload's outputs are not stored."""
    return f"outputs.{workload_uid}"


def watch_outputs(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote: Remote, now: float
) -> list[Step]:
    """Keeps `AttemptState.outputs` up to date for the winner."""
    job = dispatch.job
    if not (job and remote.job and (has_outputs(job) or keys.CHECKPOINT in annotations_of(job))):
        return []
    state = worker.attempt_state(dispatch.key, dispatch.run)
    watch, status = state.outputs, status_of(remote.job)
    interval = min(_LONGEST_INTERVAL, view.settings.outputs_timeout / 4)

    def store(updated: OutputsWatch | None) -> list[Step]:
        change = SetAttemptState(
            worker.name, dispatch.key, dispatch.run, replace(state, outputs=updated)
        )
        return [change, *([RequeueAfter(updated.next_check - now)] if updated else ())]

    # A pod is not ready once its command has ended. Not every kind counts the ready ones.
    if "ready" in status and status["ready"] == status.get("active", 0):
        return store(None) if watch else []
    if watch is None:
        return store(OutputsWatch(now + min(_FIRST_CHECK, interval)))
    if now < watch.next_check:
        return [RequeueAfter(watch.next_check - now)]
    pods = Listing(POD, dispatch.key[0], selector_text(run_labels(dispatch.run)))
    report = Read(EVENT, (dispatch.key[0], report_name(dispatch.uid)), on_manager=True)

    def after_listing(found: Found) -> list[Step]:
        waiting = [pod for pod in found.listed(pods) or () if _awaits_storing(pod)]
        if not waiting:
            return store(OutputsWatch(now + interval))
        pod = next((pod for pod in waiting if uid_of(pod) == watch.pod_uid), waiting[0])
        since = watch.since if uid_of(pod) == watch.pod_uid else now
        again = now + min(interval, max(_FIRST_CHECK, now - since))

        def after_reading(found: Found) -> list[Step]:
            trouble = _reported_trouble(found.get(report), now)
            return store(OutputsWatch(again, name_of(pod), uid_of(pod), since, trouble))

        return [Lookup((report,), after_reading)]

    return [Lookup((), after_listing, listings=(pods,))]


def trouble_with(view: DispatchView, watch: OutputsWatch | None) -> str:
    """Why outputs that wait cannot be stored. Empty if none wait, or they are being copied."""
    if watch is None or not watch.pod:
        return ""
    return view.archive_problem or watch.trouble


def count_unstored(view: DispatchView, worker: WorkerState, now: float) -> int:
    """Counts the worker's jobs whose outputs cannot be stored, or have waited for an hour."""
    watches = (state.outputs for states in worker.attempts.values() for state in states.values())
    return sum(
        bool(trouble_with(view, watch)) or now > watch.since + _SLOWEST_COPY
        for watch in watches
        # The state of an attempt that has ended is no longer renewed.
        if watch and watch.pod and now < watch.next_check + _LONGEST_INTERVAL
    )


def describe_outputs(record: PlacementUpdate, worker: WorkerState) -> str:
    """Returns what the dispatch check's message says of outputs that wait, if any do."""
    watch = worker.attempt_state(record.dispatch.key, record.dispatch.run).outputs
    if watch is None or not watch.pod:
        problem = record.view.archive_problem
        is_affected = problem and has_files(record.dispatch.job or {})
        return f". No files move in or out of its pods, as {problem}" if is_affected else ""
    if trouble := trouble_with(record.view, watch):
        due = format_time(_deadline(record, worker, watch))
        waits = Code.OUTPUTS_WAIT(pod=watch.pod, detail=trouble.rstrip("."), time=due)
        return join_reasons([". ", waits])
    return f". The command in pod {watch.pod} has ended, and its outputs are being stored"


def fail_if_overdue(record: PlacementUpdate, worker: WorkerState) -> list[Action]:
    """Ends the job on the manager. It is then stopped on its worker, and never runs again."""
    dispatch, now = record.dispatch, record.now
    watch = worker.attempt_state(dispatch.key, dispatch.run).outputs
    job_kind = dispatch.job_kind
    if watch is None or not watch.pod or dispatch.job is None or job_kind is None:
        return []
    # For a chunk of an array, `dispatch.job` is only a view of the job.
    job = record.view.manager.get(job_kind.kind, dispatch.key[0], name_of(dispatch.job))
    if job is None or uid_of(job) != uid_of(dispatch.job) or job_kind.outcome(job):
        return []
    if (time_left := _deadline(record, worker, watch) - now) > 0:
        record.requeue_after(time_left)
        return []
    cause = trouble_with(record.view, watch) or "the archive has not finished copying them"
    message = Code.OUTPUTS_LOST(pod=watch.pod, detail=cause.rstrip("."))
    failed = editable_part(job, "status")
    job_kind.mark_failed(failed, OUTPUTS_NOT_STORED, message, now)
    return update_status(job_kind.kind, job, failed)


def _deadline(record: PlacementUpdate, worker: WorkerState, watch: OutputsWatch) -> float:
    """Counts from when this leader first saw the pod wait, so that no outage uses up the time.

    Twice the time is given while a copy may be under way, and where the archive fails the one task.
    """
    view, job, job_kind = record.view, record.dispatch.job, record.dispatch.job_kind
    timeout = view.settings.outputs_timeout
    by_task = job is not None and job_kind is not None and fails_by_task(job_kind, job)
    is_stuck = view.archive_problem or (watch.trouble and not by_task)
    after_outage = worker.health.since + min(timeout, _TIME_AFTER_AN_OUTAGE)
    return max(watch.since + (timeout if is_stuck else 2 * timeout), after_outage)


def _awaits_storing(pod: Pod) -> bool:
    return can_be_read(pod) and command_end(pod) is not None and not is_deleting(pod)


def _reported_trouble(report: Event | None, now: float) -> str:
    if report is None or not report.get("lastTimestamp"):
        return ""
    return (
        report.get("message", "")
        if now < parse_time(report["lastTimestamp"]) + _REPORT_LASTS
        else ""
    )
