"""Creates, resizes, stops and finishes the Workloads of an array.

While it has tasks to give out, an array keeps one Workload waiting in its queue. When that one gets
quota it makes the next, so it widens for as long as there is room. A Workload whose chunk finished
no task queues again, with all that its placement has learned about the workers. Any other is
finished, and keeps the record of its chunk.
"""

import hashlib
from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete, update, update_status
from dispatcher.api.arrays.chunks import (
    ChunkRun,
    array_uid_of,
    chunk_workload_name,
    record_condition,
)
from dispatcher.api.arrays.ledger import Chunk
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import (
    Key,
    annotations_of,
    controller_of,
    editable,
    editable_part,
    is_deleting,
    uid_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Job, MutableWorkload
from dispatcher.api.workloads import FINISHED, evict, is_evicted, is_finished, is_placed
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.job import run, sync
from dispatcher.jobframework.job.spec_edits import spec_hash
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import evictions, requeue
from dispatcher.jobframework.workload.matching import max_execution_seconds
from dispatcher.jobframework.workload.ownership import queue_name, workload_name
from dispatcher.multicluster.arrays import sizing
from dispatcher.multicluster.arrays.array import Array, Member
from dispatcher.multicluster.arrays.assignment import has_won, too_slow
from dispatcher.multicluster.core.chunks import BATCH_JOB, chunk_job, why_halted

NOT_NEEDED = "NotNeeded"
STOPPED = "ChunkStopped"

_MAX_RACING = 4
_MAX_OPEN = 500
"""The most chunks at a time, which bounds the size of the ledger."""


def hash_for_chunks(job: Job) -> str:
    """Returns a hash of all that a chunk's Workload says about the Job, apart from its size."""
    described = (
        spec_hash(BATCH_JOB, chunk_job(job, 1, 1)),
        queue_name(job),
        max_execution_seconds(job),
    )
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def decide_chunk(view: ClusterView, key: Key, now: float) -> list[Action]:
    """Does for a chunk's Workload what `decide_job` does for others: its quota and its priority."""
    workload = view.get(WORKLOAD, *key)
    if workload is None or is_finished(workload) or is_deleting(workload):
        return []
    if is_evicted(workload) and requeue.holds_quota(workload) and not is_placed(workload):
        edited = editable_part(workload, "status")
        requeue.release(edited, now)
        return update_status(WORKLOAD, workload, edited)
    job = view.get(JOB, key[0], (controller_of(workload) or {}).get("name", ""))
    if job is None or is_deleting(job) or uid_of(job) != array_uid_of(workload):
        return []
    return sync.follow_metadata(view, run.QueuedJob(BATCH_JOB, job, True, now), workload)


def keep_paused(array: Array, settings: Settings, job_hash: str) -> list[Action]:
    """Creates a deactivated Workload, if the last that was deactivated has run to its end."""
    ended = {name for name, record in array.records.items() if record.ran_to_its_end}
    paused = {member.name for member in array.members if member.is_paused}
    if not paused or paused - ended or why_halted(array.job):
        return []
    workload = _build(array, settings, job_hash, 1, 1)
    workload["spec"]["active"] = False
    return [Create(WORKLOAD, workload)]


def finish_recorded(array: Array) -> Iterator[Action]:
    for name, record in array.records.items():
        member, workload = array.member(name, record.uid), array.workload(name)
        edited = editable_part(workload, "status")
        set_condition(edited, record_condition(record), array.now)
        # A deactivated Workload is what keeps the array paused.
        if not (member and member.is_paused) or record.ran_to_its_end:
            set_condition(edited, _ending_of(array, record), array.now)
        yield from update_status(WORKLOAD, workload, edited)


def _ending_of(array: Array, record: ChunkRun) -> Condition:
    failed = len(record.indexes & array.failed)
    reason = ("Failed" if failed else "Succeeded") if record.ran_to_its_end else STOPPED
    message = f"The chunk finished {len(record.indexes)} task(s) on worker {record.worker}"
    return Condition(FINISHED, True, reason, message + (f", and {failed} failed" if failed else ""))


def stop_chunks(array: Array) -> Iterator[Action]:
    """Evicts the chunks that may not go on. Their placements then stop them in the usual way."""
    reasons = dict.fromkeys(_beyond_parallelism(array), "The job's parallelism was lowered")
    for chunk in array.chunks.values():
        member, report = array.member(chunk.workload, chunk.uid), array.report_of(chunk)
        if member is None or member.is_over or not member.is_readable:
            continue
        placement, why = member.placement, array.why_stopped or reasons.get(chunk.run)
        if not placement.is_past(chunk.attempt):
            # It was found after a restore. Once this Workload is gone, it is treated as an orphan.
            is_gone = report is None and array.view.worker(chunk.worker).healthy
            if is_gone or (why and not (report and report.has_result)):
                yield delete(WORKLOAD, array.workload(member.name), if_unchanged=True)
            continue
        if member.run != chunk.run or member.is_evicted or not placement.winner:
            continue
        if placement.winner.worker != chunk.worker:
            why = f"The chunk was found on worker {chunk.worker}"
        elif not chunk.left or (report and report.is_ending) or member.is_paused:
            continue  # One that ends by itself keeps its pods' logs.
        if why and member.name not in array.records:
            workload = array.workload(member.name)
            edited = editable_part(workload, "status")
            evict(edited, STOPPED, why, array.now)
            yield from update_status(WORKLOAD, workload, edited)


def _beyond_parallelism(array: Array) -> list[tuple[str, int]]:
    """Kubernetes stops the pods that a lower parallelism leaves over. Slurm lets them finish."""
    if array.slots <= array.parallelism or keys.TASK_IDS in annotations_of(array.job):
        return []
    staying = [chunk for chunk in array.chunks.values() if not _is_leaving(array, chunk)]
    surplus, kept = [], 0
    for chunk in sorted(staying, key=lambda chunk: (-chunk.slots, chunk.since)):
        if kept + chunk.slots <= array.parallelism:
            kept += chunk.slots
        else:
            surplus.append(chunk.run)
    return surplus


def _is_leaving(array: Array, chunk: Chunk) -> bool:
    member = array.member(chunk.workload, chunk.uid)
    return member is not None and (member.is_over or member.is_evicted or member.run > chunk.run)


def limit_execution(array: Array) -> list[Action]:
    """Deactivates a Workload, and so pauses the array, when its execution time has run out."""
    if array.is_paused or not array.members:
        return []
    workload = array.workload(array.members[-1].name)
    edited = editable_part(workload, "status")
    message = f"exceeding the maximum execution time of {max_execution_seconds(array.job)} s"
    evictions.mark_for_deactivation(edited, requeue.OUT_OF_TIME, message, array.now)
    return update_status(WORKLOAD, workload, edited)


def retire(array: Array, member: Member) -> list[Action]:
    """Ends a Workload that has no open chunk. One that never had a winner leaves no trace."""
    workload = array.workload(member.name)
    if member.placement.attempt == 1 and member.placement.winner is None:
        return [delete(WORKLOAD, workload, if_unchanged=True)]
    if member.record:
        ending = _ending_of(array, member.record)
        return run.finish(workload, ending.reason, ending.message, array.now)
    return run.finish(workload, NOT_NEEDED, "The job has no tasks for this Workload", array.now)


def ask_for_room(
    array: Array, settings: Settings, job_hash: str
) -> tuple[list[Action], list[Action]]:
    """Returns the writes that end the idle Workloads which are of no use, and that ask for more."""
    unwanted, racing, waiting = _sort_idle(array, job_hash)
    coming, pool = sum(member.width for member in racing), len(array.pool)
    slots = array.slots + coming
    wanted = 0 if array.why_stopped else min(array.parallelism - slots, pool - coming)
    # The Workload that knows most about the workers is the one to keep.
    waiting.sort(key=lambda member: (-len(member.placement.rejections), -member.placement.attempt))
    unwanted += waiting[1:] if wanted > 0 else waiting
    retiring = [action for member in unwanted for action in retire(array, member)]
    if wanted <= 0:
        return retiring, []
    workers = len({chunk.worker for chunk in array.chunks.values()})
    size = sizing.width_to_ask(wanted, slots, workers, array.pace, is_last_round=pool <= slots)
    if waiting:
        return retiring, _revise(array, waiting[0], *size)
    is_declined = any(member.placement.declined_since for member in racing)
    if is_declined or len(racing) >= _MAX_RACING or len(array.chunks) >= _MAX_OPEN:
        return retiring, []
    return retiring, [Create(WORKLOAD, _build(array, settings, job_hash, *size))]


def _sort_idle(array: Array, job_hash: str) -> tuple[list[Member], list[Member], list[Member]]:
    """Splits the idle members into those of no use, those with quota, and those without."""
    unwanted, racing, waiting = list[Member](), list[Member](), list[Member]()
    is_full = not array.pool or array.slots >= array.parallelism
    for member in array.idle_members():
        if member.is_paused:
            continue
        is_spent = member.record is not None or member.placement.phase == "WorkerLost"
        if array.why_stopped or is_spent or member.spec_hash != job_hash:
            unwanted.append(member)
        elif not member.has_quota:
            waiting.append(member)
        elif member.too_slow and not member.placement.winner and member.too_slow != too_slow(array):
            unwanted.append(member)
        elif has_won(member) or not (member.is_evicted or member.placement.winner):
            (unwanted if is_full else racing).append(member)
    return unwanted, racing, waiting


def _revise(array: Array, member: Member, most: int, fewest: int) -> list[Action]:
    """Edits a waiting Workload that asks for too much or far too little, or the wrong workers."""
    slow = too_slow(array)
    is_fitting = most // 2 < member.asked[0] <= most and member.asked[1] <= fewest
    if is_fitting and member.too_slow == slow:
        return []
    workload = array.workload(member.name)
    edited = editable(workload)
    if not is_fitting:
        edited["spec"]["podSets"][0].update({"count": most, "minCount": fewest})
    set_annotation(edited, keys.TOO_SLOW, slow or None)
    return update(WORKLOAD, workload, edited)


def _build(
    array: Array, settings: Settings, job_hash: str, most: int, fewest: int
) -> MutableWorkload:
    manager, job = array.view.manager, array.job
    queued = run.QueuedJob(BATCH_JOB, chunk_job(job, most, fewest), True, array.now)
    workload = sync.build_workload(manager, settings, queued)
    number, whole_name = array.last + 1, workload_name(BATCH_JOB, job)
    while manager.store(WORKLOAD).get((array.namespace, chunk_workload_name(whole_name, number))):
        number += 1
    metadata = workload["metadata"]
    metadata["name"] = chunk_workload_name(whole_name, number)
    metadata["labels"][keys.ARRAY_UID] = uid_of(job)
    metadata["annotations"] |= {
        keys.JOB_SPEC: job_hash,
        keys.QUEUED_AT: job["metadata"]["creationTimestamp"],
    }
    set_annotation(workload, keys.TOO_SLOW, too_slow(array) or None)
    return workload
