"""Merges what the workers report into the array, and removes the chunks that have ended.

A finished index stays finished, with the result that was recorded first. So reports may be merged
in any order and any number of times, however stale they are.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import ChunkRun, parse_workload_name, read_assignment
from dispatcher.api.arrays.index_sets import NO_INDEXES, IndexSet
from dispatcher.api.arrays.ledger import Chunk, Pace
from dispatcher.api.objects import annotations_of
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.multicluster.arrays import sizing
from dispatcher.multicluster.arrays.array import Array, Member, RemoteChunk
from dispatcher.multicluster.core.chunks import BATCH_JOB, Report, all_indexes, cancelled_of
from dispatcher.multicluster.placement.unknown_fate import MANAGER
from dispatcher.multicluster.recovery.pending_cleanup import is_known_deleted
from dispatcher.multicluster.recovery.restore_detection import manager_restore
from dispatcher.multicluster.recovery.restore_guards import was_brought_back

_MAX_INTERRUPTIONS = 50
"""Where a task's count stops, which bounds the size of the ledger."""


def merge_reports(array: Array) -> None:
    """Takes in every remote Job's finished indexes, and brings the open chunks up to date."""
    before = array.done
    for remote in array.remotes:
        report = remote.report
        if report.run not in array.chunks:
            member = array.member(report.workload, report.run[0])
            if member and member.record and member.record.ran_to_its_end:
                continue
            _take_unlisted(array, remote, member)
        _finish(array, report.completed, report.failed)
    _measure_pace(array, array.done - before)
    for chunk in list(array.chunks.values()):
        _follow(array, chunk, array.report_of(chunk))
    if any(member.is_released for member in array.members):
        array.restore_seen = max(array.restore_seen, manager_restore(array.view))


def skip_cancelled(array: Array) -> None:
    """Fails the cancelled tasks that no chunk has. An agent sees to those of its own chunks."""
    if cancelled := cancelled_of(array.job):
        array.failed |= cancelled & array.pool


def _finish(array: Array, completed: IndexSet, failed: IndexSet) -> None:
    unfinished = all_indexes(array.job) - array.done
    array.completed |= completed & unfinished
    if "backoffLimitPerIndex" in array.job["spec"]:
        array.failed |= (failed & unfinished) - completed


def _take_unlisted(array: Array, remote: RemoteChunk, member: Member | None) -> None:
    """Lists a chunk that a restore has made the ledger forget, and learns what it was told."""
    view, report, job = array.view, remote.report, remote.job.load()
    if told := read_assignment(job):
        _finish(array, told.completed, told.failed)
    key, worker = (array.namespace, report.workload), view.worker(remote.worker)
    if member is not None:
        is_open = not (member.is_over or report.run[1] < member.placement.attempt)
    else:
        is_open = not (
            report.has_result
            or is_known_deleted(view, key, report.run[0])
            or was_brought_back(view, worker, job)
        )
    array.last = max(array.last, (parse_workload_name(report.workload) or ("", 0))[1])
    if is_open and worker.healthy:
        # If it is only our cache that is behind, the chunk's failures would be counted twice.
        array.confirm_workload(report.workload)
        array.chunks[report.run] = Chunk(
            report.workload,
            *report.run,
            remote.worker,
            report.indexes,
            report.width,
            since=round(array.now, 3),
            left=len(report.indexes),
        )


def _measure_pace(array: Array, newly_done: IndexSet) -> None:
    seconds, finished, ledger = defaultdict[str, float](float), Counter[str](), array.stored
    for chunk in ledger.chunks:
        seconds[chunk.worker] += chunk.slots * max(0.0, array.now - max(chunk.since, ledger.at))
        if newly_done:
            finished[chunk.worker] += len(newly_done & chunk.indexes)
    for worker, ran in seconds.items():
        pace = array.pace.get(worker, Pace())
        array.pace[worker] = sizing.advance(pace, ran, finished[worker], ledger.peak)


def _follow(array: Array, chunk: Chunk, report: Report | None) -> None:
    unfinished = chunk.indexes - array.done
    if report is None:
        array.chunks[chunk.run] = replace(chunk, left=min(chunk.left, len(unfinished)))
        return
    if not report.indexes <= chunk.indexes:
        # A restored manager has given this attempt other indexes than it had before.
        chunk = replace(chunk, indexes=chunk.indexes | report.indexes, left=len(report.indexes))
        unfinished, array.is_urgent = report.indexes - array.done, True
    array.failures += max(0, report.failures - chunk.failed)
    left = min(chunk.left, len(unfinished & IndexSet.below(report.end)))
    failed, pods = (
        max(chunk.failed, report.failures),
        (chunk.active, chunk.ready, chunk.terminating),
    )
    if (left, failed, report.pods) != (chunk.left, chunk.failed, pods):
        active, ready, terminating = report.pods
        chunk = replace(
            chunk, left=left, failed=failed, active=active, ready=ready, terminating=terminating
        )
    array.chunks[chunk.run] = chunk


def remove_ended(array: Array) -> None:
    """Closes each chunk whose pods are known to be gone, once its Workload has its record."""
    for chunk in list(array.chunks.values()):
        member = array.member(chunk.workload, chunk.uid)
        if _has_ended(array, chunk, member):
            del array.chunks[chunk.run]
            _count_interruption(array, (chunk.indexes - array.done).first(chunk.slots))
            array.is_urgent |= not (chunk.indexes <= array.done and array.chunks)
        elif member and member.placement.phase == "Stopping":
            array.is_urgent |= chunk.left != (array.stored.chunk_of(chunk.run) or chunk).left


def _count_interruption(array: Array, stopped: IndexSet) -> None:
    """Raises the count of each of these indexes by one."""
    levels = []
    for level in (*array.interrupted, NO_INDEXES):
        levels.append(level | stopped)
        stopped &= level
    array.interrupted = tuple(levels[:_MAX_INTERRUPTIONS])


def _has_ended(array: Array, chunk: Chunk, member: Member | None) -> bool:
    if member and not member.is_readable:
        return False
    if member and member.record and member.record.attempt == chunk.attempt:
        return True
    if member and chunk.attempt < member.placement.attempt:
        return _was_abandoned(array, chunk, member)
    report = array.report_of(chunk)
    has_result = report is not None and report.has_result
    if member is None or member.is_over:
        if not (has_result or _is_known_gone(array, chunk)):
            return False
        array.confirm_workload(chunk.workload)
        return True
    winner = member.placement.winner
    if has_result and member.run == chunk.run and winner and winner.worker == chunk.worker:
        _record(array, chunk, ran_to_its_end=True)
    return False


def _was_abandoned(array: Array, chunk: Chunk, member: Member) -> bool:
    """For a chunk whose placement has moved on to a later attempt."""
    if member.is_over or any(run[0] == chunk.uid and run > chunk.run for run in array.chunks):
        return True
    array.chunks[chunk.run] = replace(chunk, active=0, ready=0, terminating=0)
    # After a restore of its worker, its tasks may have finished unseen.
    is_held = member.placement.unknown_fate not in ("", MANAGER)
    if is_held and not (BATCH_JOB.is_ending(array.job) or is_cancelled(array.job)):
        return False
    if member.record or not chunk.indexes & array.done:
        return True
    _record(array, chunk, ran_to_its_end=False)
    return False


def _is_known_gone(array: Array, chunk: Chunk) -> bool:
    """For a chunk that no placement follows. The remote reconciler confirms that it has stopped."""
    view, worker = array.view, array.view.worker(chunk.worker)
    if worker.attempt_state((array.namespace, chunk.workload), chunk.run).stopped:
        return True
    released = annotations_of(array.job).get(keys.RELEASE) == chunk.worker
    return worker.health.state == "lost" and (released or chunk.uid in view.seen_deleted)


def _record(array: Array, chunk: Chunk, *, ran_to_its_end: bool) -> None:
    finished = chunk.indexes & array.done
    array.records[chunk.workload] = ChunkRun(
        chunk.workload, *chunk.run, chunk.worker, finished, ran_to_its_end=ran_to_its_end
    )
    array.is_urgent = True


def unattended(array: Array) -> list[Chunk]:
    """Returns the open chunks whose Workload is gone, or has let go of its placement."""
    return [
        chunk
        for chunk in array.chunks.values()
        if (member := array.member(chunk.workload, chunk.uid)) is None or member.is_finalized
    ]
