"""Choosing victims by entitlement and priority, when fair sharing is off.

Victims come from three ranks in turn: borrowers of quota that the newcomer has a better right to,
other borrowers, and the newcomer's own queue.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge

from dispatcher.scheduler.model import PreemptionReason
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import Node
from dispatcher.scheduler.records import Grant, VictimRank
from dispatcher.scheduler.trial import Trial, Victims


@dataclass(frozen=True, slots=True)
class _Borrower:
    queue: Queue
    branch: tuple[Node, ...]
    """The queue and its cohorts, below the first that it shares with the newcomer."""


def find_victims(trial: Trial) -> Victims:
    outranked, peers = _find_borrowers(trial)
    for may_borrow in _attempts(trial, bool(outranked), bool(peers)):
        trial.may_borrow = may_borrow
        victims = trial.run(
            lambda: any(trial.take(*victim) for victim in _in_order(trial, outranked, peers))
        )
        if victims:
            return victims
    return {}


def _attempts(trial: Trial, any_outranked: bool, any_peers: bool) -> tuple[bool, ...]:
    """Whether the newcomer may end up borrowing. If it does not, more victims are allowed."""
    if not any_outranked and not any_peers:
        return (True,)
    if trial.queue.spec.preemption.while_borrowing == "Never":
        cells = (trial.queue.cells[key] for key in trial.contested)
        if any(cell.planned >= cell.quota for cell in cells):
            return (True,)
        if not any_outranked:
            return (False, True)
    return (True, False)


def _find_borrowers(trial: Trial) -> tuple[list[_Borrower], list[_Borrower]]:
    """Those outside the smallest subtree whose quota has room for the newcomer, and the rest."""
    outranked: list[_Borrower] = []
    peers: list[_Borrower] = []
    if trial.queue.spec.preemption.reclaim == "Never":
        return outranked, peers
    usage, entitled = dict(trial.usage), False
    node: Node = trial.queue
    while node.parent is not None:
        entitled = entitled or all(c.planned + amount <= c.quota for c, amount in usage.items())
        for sibling in node.parent.children:
            if sibling is not node:
                (outranked if entitled else peers).extend(_borrowers_under(trial, sibling, ()))
        usage = {
            cell.parent: max(0, amount - cell.unused_kept())
            for cell, amount in usage.items()
            if cell.parent
        }
        node = node.parent
    return outranked, peers


def _borrowers_under(trial: Trial, node: Node, above: tuple[Node, ...]) -> Iterator[_Borrower]:
    trial.steps += 1
    if node.borrows(trial.contested):
        if isinstance(node, Queue) and any(trial.candidates(node)):
            yield _Borrower(node, (node, *above))
        for child in node.children:
            yield from _borrowers_under(trial, child, (node, *above))


def _in_order(
    trial: Trial, outranked: Sequence[_Borrower], peers: Sequence[_Borrower]
) -> Iterator[tuple[Grant, PreemptionReason]]:
    for grant in _while_borrowing(trial, outranked):
        yield grant, PreemptionReason.RECLAMATION
    for grant in _while_borrowing(trial, peers):
        if _yields_to_a_borrower(trial, grant):
            yield grant, PreemptionReason.WHILE_BORROWING
        elif not trial.may_borrow:
            yield grant, PreemptionReason.RECLAMATION
        elif not grant.promised and not grant.queue.spec.usage_based:
            break  # the rest have priorities as high
    for rank in trial.candidates(trial.queue):
        yield rank[-1], PreemptionReason.IN_QUEUE


def _while_borrowing(trial: Trial, borrowers: Sequence[_Borrower]) -> Iterator[Grant]:
    """Their grants, best victim first, each while its whole branch is still over quota."""

    def borrows(borrower: _Borrower) -> bool:
        return all(node.borrows(trial.contested) for node in borrower.branch)

    def offered(borrower: _Borrower) -> Iterator[tuple[VictimRank, _Borrower]]:
        for rank in trial.candidates(borrower.queue):
            yield rank, borrower
            if not borrows(borrower):
                return

    for rank, borrower in merge(*map(offered, borrowers)):
        if borrows(borrower):
            yield rank[-1]


def _yields_to_a_borrower(trial: Trial, grant: Grant) -> bool:
    policy = trial.queue.spec.preemption
    threshold = policy.max_priority_threshold
    return (
        policy.while_borrowing != "Never"
        and grant.priority < trial.entry.workload.priority
        and (threshold is None or grant.priority <= threshold)
    )
