"""Gives tasks to the Workloads that have won a worker, and closes chunks that have too many."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from dispatcher.api.arrays.ledger import Chunk, Spent
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.types import Workload
from dispatcher.api.workloads import QUOTA_RESERVED, is_active, is_finished
from dispatcher.multicluster.arrays import sizing
from dispatcher.multicluster.arrays.array import Array, Member
from dispatcher.multicluster.nomination.candidates import agent_report
from dispatcher.multicluster.recovery.restore_guards import is_array_in_doubt, may_be_unheard_of

_OVERDUE_FACTOR = 2.0
_OVERDUE_MARGIN = 5.0
_REFUSED = "refused"


def has_won(member: Member) -> bool:
    """Whether a member that has no open chunk holds room on a worker, and may be given tasks."""
    is_placed = member.placement.phase == "Placed" and member.has_quota
    return is_placed and not (member.is_evicted or member.record)


def awaits_workers(array: Array) -> bool:
    """Whether a worker may yet show that the manager was restored, and has forgotten chunks."""
    return may_be_unheard_of(array.view, array.job, array.view.workers)


def assign(array: Array, spec_hash: str) -> None:
    """Opens a chunk for each member that has won a worker, while tasks and parallelism last."""
    winners = [
        member
        for member in array.idle_members()
        if has_won(member) and member.spec_hash == spec_hash
    ]
    if not winners or awaits_workers(array):
        return
    if is_array_in_doubt(array.view, array.job, array.restore_seen):
        return
    for member in winners:
        winner = member.placement.winner
        allowed, pool = array.parallelism - array.slots, array.pool
        if winner is None or not array.view.worker(winner.worker).healthy:
            continue
        if allowed <= 0 or not pool:
            return
        width = min(member.width, allowed)
        rounds, seconds = sizing.plan_rounds(
            _outlook(array, {winner.worker: width}),
            winner.worker,
            is_closable=_is_closable(array, winner.worker) and not _has_budget(array),
            is_contended=_is_contended(array),
        )
        # The remote Job may run as many pods as were granted, so only its size can hold it below.
        indexes = pool.first(width * rounds if width == member.width else width)
        # A stale cache may show an attempt whose chunk has come and gone.
        array.confirm_workload(member.name)
        array.last = max(array.last, member.number)
        array.chunks[member.run] = Chunk(
            member.name,
            *member.run,
            winner.worker,
            indexes,
            min(width, len(indexes)),
            since=round(array.now, 3),
            seconds=seconds,
            spent=Spent(array.failures, len(array.failed), int(array.elapsed)),
            left=len(indexes),
        )


def closable_chunks(array: Array) -> list[Chunk]:
    """Returns the chunks with tasks that have not started, whose agent can give those back."""
    return [
        chunk
        for chunk in array.chunks.values()
        if chunk.left > chunk.width and not chunk.closing and _is_closable(array, chunk.worker)
    ]


def close_chunks(array: Array) -> None:
    """Asks chunks to start no more tasks, where those would keep something else waiting."""
    chunks = closable_chunks(array)
    if not chunks:
        return
    is_too_wide, is_last = array.slots > array.parallelism, not array.pool
    is_contended = _is_contended(array)
    for chunk in chunks:
        is_overdue = array.now - chunk.since > _OVERDUE_FACTOR * chunk.seconds + _OVERDUE_MARGIN
        is_in_the_way = is_contended and chunk.seconds > sizing.CONTENDED_SECONDS
        holds_up_the_end = is_last and chunk.left > 2 * chunk.width and len(array.chunks) > 1
        is_long = chunk.seconds * chunk.left > sizing.CONTENDED_SECONDS * len(chunk.indexes)
        if is_too_wide or is_overdue or is_in_the_way or (holds_up_the_end and is_long):
            array.chunks[chunk.run] = replace(chunk, closing=True)
            array.is_urgent = True


def too_slow(array: Array) -> str:
    """Lists the workers that would hold up the end of the array if they got another task."""
    left = Counter[str]()
    for chunk in _running(array):
        left[chunk.worker] += chunk.left
    return ",".join(sizing.too_slow(_outlook(array), left))


def _running(array: Array) -> list[Chunk]:
    return [chunk for chunk in array.chunks.values() if array.view.worker(chunk.worker).healthy]


def _outlook(array: Array, new: Mapping[str, int] | None = None) -> sizing.Outlook:
    slots, chunks = Counter(new), _running(array)
    for chunk in chunks:
        slots[chunk.worker] += chunk.slots
    return sizing.Outlook(
        unfinished=len(array.pool) + sum(chunk.left for chunk in chunks),
        slots=slots,
        peak=min(array.stored.peak, array.parallelism),
        pace=array.pace,
    )


def _is_closable(array: Array, worker: str) -> bool:
    report = agent_report(array.view, array.view.worker(worker))
    return report is not None and report.closes_chunks


def _has_budget(array: Array) -> bool:
    """A budget sets aside one task for each pod, so a chunk must not get several long ones."""
    budgets = array.view.budgets
    return budgets is not None and budgets.is_in_use and budgets.covers(array.namespace, array.now)


def _is_contended(array: Array) -> bool:
    """Whether another job waits for quota or room, which this array may be using."""
    own = {(array.namespace, member.name) for member in array.members}
    refused = array.view.manager.store(WORKLOAD).keys_in(_by_refusal, _REFUSED)
    return any(key not in own for key in refused)


def _by_refusal(workload: Workload) -> tuple[str, ...]:
    reserved = find_condition(workload, QUOTA_RESERVED) or {}
    waits = reserved.get("status") == "False" and reserved.get("reason") != "Inadmissible"
    return (_REFUSED,) if waits and is_active(workload) and not is_finished(workload) else ()
