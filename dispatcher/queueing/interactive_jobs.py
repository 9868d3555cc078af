"""Cancels an interactive job whose client has vanished, so that it does not hold its GPUs.

The client changes the annotation `kfleet.io/attended` at intervals. Only the time since this
process saw it change counts, so the client's clock does not matter.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter, delete, event, update
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Key, annotations_of, editable_part, is_deleting, uid_of
from dispatcher.api.reports.pod_access import ATTENDED_SECONDS
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.declaration import Controller, Watch
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.workload.ownership import is_remote

_MARK = keys.ATTENDED.encode()
_BATCH_JOB = BatchJob()
_ABANDONED = f"Cancelled, as its terminal has given no sign of life for {ATTENDED_SECONDS:.0f}s"


def interactive_jobs_controller(view: ClusterView, *, admits: bool) -> Controller[Key]:
    """`admits` is false beside a stock Kueue, where only deleting a job stops it."""
    seen: dict[Key, tuple[tuple[str, str], float]] = {}

    def decide(key: Key, now: float) -> list[Action]:
        job = view.get(JOB, *key)
        sign = annotations_of(job).get(keys.ATTENDED) if job else None
        if (
            job is None
            or sign is None
            or is_remote(job)
            or is_deleting(job)
            or is_cancelled(job)
            or _BATCH_JOB.outcome(job)
        ):
            seen.pop(key, None)
            return []
        if key not in seen or seen[key][0] != (uid_of(job), sign):
            seen[key] = (uid_of(job), sign), now
        if (left := seen[key][1] + ATTENDED_SECONDS - now) > 0:
            return [RequeueAfter(left)]
        cancelled = editable_part(job, "metadata")
        cancelled["metadata"]["annotations"][keys.CANCELLED] = format_time(now)
        stop = update(JOB, job, cancelled) if admits else [delete(JOB, job, if_unchanged=True)]
        return [*stop, event(JOB, job, "Unattended", _ABANDONED, warning=True)]

    return Controller("interactive-jobs", decide, [Watch(JOB, _if_attended)], on_stop=seen.clear)


def _if_attended(old: Stored | None, new: Stored | None) -> list[Key]:
    return [stored.key for stored in (old, new) if stored and _MARK in stored.raw]
