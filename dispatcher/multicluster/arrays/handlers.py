"""The event handlers of arrays. They pass over an object of any other job without parsing it."""

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import array_uid_of, parse_workload_name
from dispatcher.api.arrays.ledger import SPREAD
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import Key, annotations_of, labels_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import Job, Workload
from dispatcher.multicluster.arrays.array import by_live_array
from dispatcher.multicluster.core.chunks import BATCH_JOB

_ASKS, _DECIDED, _PART = (key.encode() for key in (keys.SPREAD, SPREAD, keys.ARRAY_UID))


def on_job(_old: Stored[Job] | None, new: Stored[Job] | None) -> list[Key]:
    return [new.key] if new and (_ASKS in new.raw or _DECIDED in new.raw) else []


def on_workload(old: Stored[Workload] | None, new: Stored[Workload] | None) -> list[Key]:
    changed = new or old
    return _array_named(changed.key) if changed and _PART in changed.raw else []


def on_remote_job(old: Stored[Job] | None, new: Stored[Job] | None) -> list[Key]:
    changed = new or old
    if changed is None or _PART not in changed.raw:
        return []
    return _array_named(
        (changed.key[0], annotations_of(changed.load()).get(keys.WORKLOAD_NAME, ""))
    )


def on_remote_stop(old: Stored[Job] | None, new: Stored[Job] | None) -> list[Key]:
    """Like `on_remote_job`, for the changes on which a chunk's end or an eviction waits."""
    if new is None or _PART not in new.raw:
        return []
    job = new.load()
    has_stopped = BATCH_JOB.is_suspended(job) and "startTime" in job.get("status", {})
    return on_remote_job(old, new) if has_stopped or BATCH_JOB.is_ending(job) else []


def _array_named(workload: Key) -> list[Key]:
    named = parse_workload_name(workload[1])
    return [(workload[0], named[0])] if named else []


def own_chunk(_old: Stored[Workload] | None, new: Stored[Workload] | None) -> list[Key]:
    return [new.key] if new and _PART in new.raw and array_uid_of(new.load()) else []


def chunks_of_edited_job(
    view: ClusterView, old: Stored[Job] | None, new: Stored[Job] | None
) -> list[Key]:
    """Returns the live chunks of an array whose labels or annotations have changed."""
    if old is None or new is None or _DECIDED not in new.raw:
        return []
    before, after = old.load(), new.load()
    if (labels_of(before), annotations_of(before)) == (labels_of(after), annotations_of(after)):
        return []
    return view.store(WORKLOAD).keys_in(by_live_array, new.uid)


def live_chunks(view: ClusterView, arrays: set[Key]) -> list[Key]:
    jobs = filter(None, map(view.store(JOB).get, sorted(arrays)))
    return [key for job in jobs for key in view.store(WORKLOAD).keys_in(by_live_array, job.uid)]
