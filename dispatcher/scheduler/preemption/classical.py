"""Chooses victims by nominal quota and priority, when fair sharing is off.

Candidates are tried in three groups: borrowers of quota to which the preemptor has a better right,
then other borrowers, then Workloads in the preemptor's own ClusterQueue.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge

from dispatcher.scheduler.model import PreemptionReason
from dispatcher.scheduler.preemption.dry_run import DryRun, Victims
from dispatcher.scheduler.queue.state import ClusterQueueState, Reservation, VictimRank
from dispatcher.scheduler.quota.tree import QuotaNode


@dataclass(frozen=True, slots=True)
class _Borrower:
    """A ClusterQueue that is over its quota in a contested flavor resource."""

    queue: ClusterQueueState
    branch: tuple[QuotaNode, ...]
    """The queue and its ancestors, below the lowest cohort that it shares with the preemptor."""


def find_victims(dry_run: DryRun) -> Victims:
    """Returns a minimal set of victims that lets the preemptor fit. It is empty if none does."""
    outranked, peers = _find_borrowers(dry_run)
    for may_borrow in _attempts(dry_run, bool(outranked), bool(peers)):
        dry_run.may_borrow = may_borrow
        victims = dry_run.run(
            lambda: any(dry_run.take(*victim) for victim in _in_order(dry_run, outranked, peers))
        )
        if victims:
            return victims
    return {}


def _attempts(dry_run: DryRun, any_outranked: bool, any_peers: bool) -> tuple[bool, ...]:
    """Returns the values of `may_borrow` to try. Without borrowing, more victims are allowed."""
    if not any_outranked and not any_peers:
        return (True,)
    if dry_run.queue.spec.preemption.while_borrowing == "Never":
        counters = (dry_run.queue.counters[key] for key in dry_run.contested)
        if any(counter.planned >= counter.quota for counter in counters):
            return (True,)
        if not any_outranked:
            return (False, True)
    return (True, False)


def _find_borrowers(dry_run: DryRun) -> tuple[list[_Borrower], list[_Borrower]]:
    """Splits the borrowers at the smallest subtree whose quota fits the preemptor.

    Returns those outside that subtree, and then the rest.
    """
    outranked: list[_Borrower] = []
    peers: list[_Borrower] = []
    if dry_run.queue.spec.preemption.reclaim == "Never":
        return outranked, peers
    usage, entitled = dict(dry_run.usage), False
    node: QuotaNode = dry_run.queue
    while node.parent is not None:
        entitled = entitled or all(c.planned + amount <= c.quota for c, amount in usage.items())
        for sibling in node.parent.children:
            if sibling is not node:
                (outranked if entitled else peers).extend(_borrowers_under(dry_run, sibling, ()))
        usage = {
            counter.parent: max(0, amount - counter.unused_guaranteed())
            for counter, amount in usage.items()
            if counter.parent
        }
        node = node.parent
    return outranked, peers


def _borrowers_under(
    dry_run: DryRun, node: QuotaNode, above: tuple[QuotaNode, ...]
) -> Iterator[_Borrower]:
    dry_run.steps += 1
    if node.borrows(dry_run.contested):
        if isinstance(node, ClusterQueueState) and any(dry_run.candidates(node)):
            yield _Borrower(node, (node, *above))
        for child in node.children:
            yield from _borrowers_under(dry_run, child, (node, *above))


def _in_order(
    dry_run: DryRun, outranked: Sequence[_Borrower], peers: Sequence[_Borrower]
) -> Iterator[tuple[Reservation, PreemptionReason]]:
    for reservation in _while_borrowing(dry_run, outranked):
        yield reservation, PreemptionReason.RECLAMATION
    for reservation in _while_borrowing(dry_run, peers):
        if _yields_to_a_borrower(dry_run, reservation):
            yield reservation, PreemptionReason.WHILE_BORROWING
        elif not dry_run.may_borrow:
            yield reservation, PreemptionReason.RECLAMATION
        elif not reservation.promised and not reservation.queue.spec.usage_based:
            break  # the rest have priorities as high
    for rank in dry_run.candidates(dry_run.queue):
        yield rank[-1], PreemptionReason.IN_QUEUE


def _while_borrowing(dry_run: DryRun, borrowers: Sequence[_Borrower]) -> Iterator[Reservation]:
    """Yields the borrowers' reservations, best victim first, while their branch is over quota."""

    def borrows(borrower: _Borrower) -> bool:
        return all(node.borrows(dry_run.contested) for node in borrower.branch)

    def offered(borrower: _Borrower) -> Iterator[tuple[VictimRank, _Borrower]]:
        for rank in dry_run.candidates(borrower.queue):
            yield rank, borrower
            if not borrows(borrower):
                return

    for rank, borrower in merge(*map(offered, borrowers)):
        if borrows(borrower):
            yield rank[-1]


def _yields_to_a_borrower(dry_run: DryRun, reservation: Reservation) -> bool:
    policy = dry_run.queue.spec.preemption
    threshold = policy.max_priority_threshold
    return (
        policy.while_borrowing != "Never"
        and reservation.priority < dry_run.entry.workload.priority
        and (threshold is None or reservation.priority <= threshold)
    )
