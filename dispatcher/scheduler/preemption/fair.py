"""Chooses victims by fair share.

The search walks down from the root cohort, always into the child with the highest share. For a
victim in another ClusterQueue, it compares the shares of the two children of the lowest common
cohort: the one that contains the preemptor, and the one that contains the victim.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush

from dispatcher.scheduler.model import FairStrategy, PreemptionReason
from dispatcher.scheduler.preemption.dry_run import DryRun, Victims
from dispatcher.scheduler.queue.state import ClusterQueueState, Reservation, VictimRank
from dispatcher.scheduler.quota.tree import QuotaNode, Usage, plan


def find_fair_victims(dry_run: DryRun, strategies: Sequence[FairStrategy]) -> Victims:
    """Returns a minimal set of victims that the strategies allow. It is empty if none is enough."""
    victims = dry_run.run(_Search(dry_run, strategies).run)
    # A victim on the preemptor's side lowers its share, which may allow one on the other side. If
    # the first is then spared, the second can preempt in return. Kueue allows that, but a
    # dispatched job may have no victim in vain, so the search is repeated without the first.
    while dry_run.entry.workload.fleet_job and PreemptionReason.FAIR_SHARING in victims.values():
        if not any(_is_on_side_of(dry_run.queue, spared) for spared in dry_run.needless):
            break
        dry_run.spares = partial(_spares_own_side, dry_run.queue, victims, dry_run.spares)
        victims = dry_run.run(_Search(dry_run, strategies).run)
    return victims


def _is_on_side_of(queue: ClusterQueueState, reservation: Reservation) -> bool:
    """Whether the two are under the same child of the root cohort."""
    return len(set(queue.path()).intersection(reservation.queue.path())) > 1


def _spares_own_side(
    queue: ClusterQueueState,
    needed: Victims,
    spares: Callable[[Reservation], bool] | None,
    reservation: Reservation,
) -> bool:
    if reservation not in needed and _is_on_side_of(queue, reservation):
        return True
    return spares is not None and spares(reservation)


class _Search:
    def __init__(self, dry_run: DryRun, strategies: Sequence[FairStrategy]) -> None:
        self._dry_run = dry_run
        self._strategies = strategies
        self._strategy = strategies[0]
        self._last_resort = False
        self._within_nominal = False
        # For each cohort above the preemptor, the child that contains the preemptor.
        self._ours = {node.parent: node for node in dry_run.queue.path() if node.parent}
        self._rest: dict[ClusterQueueState, Iterator[VictimRank]] = {}
        self._next: dict[ClusterQueueState, VictimRank | None] = {}
        self._passed_over: dict[ClusterQueueState, VictimRank] = {}

    def run(self) -> bool:
        dry_run = self._dry_run
        *_, root = dry_run.queue.path()
        if dry_run.queue.spec.preemption.reclaim == "Never":
            root = dry_run.queue
        self._within_nominal = not dry_run.queue.borrows(dry_run.contested)
        if any(map(self._take_one, self._by_share(root))):
            return True
        if len(self._strategies) == 1 or self._within_nominal:
            return False
        # The second strategy considers one victim per queue: the best that the first rejected.
        self._strategy, self._last_resort = self._strategies[1], True
        self._next.update(self._passed_over)
        return any(map(self._take_one, self._by_share(root)))

    def _peek(self, queue: ClusterQueueState) -> VictimRank | None:
        if queue not in self._next:
            dry_run = self._dry_run
            exposed = queue is dry_run.queue or queue.borrows(dry_run.contested)
            self._rest[queue] = dry_run.candidates(queue) if exposed else iter(())
            self._next[queue] = next(self._rest[queue], None)
        return self._next[queue]

    def _take_one(self, queue: ClusterQueueState) -> bool:
        """Takes the queue's best victim that the strategy allows.

        Returns whether the preemptor then fits.
        """
        too_large: list[Usage] = []
        rank = self._peek(queue)
        rest = iter(()) if self._last_resort else self._rest[queue]
        while rank is not None:
            reservation = rank[-1]
            if not _covers_any(reservation.usage, too_large):
                if reason := self._reason(reservation):
                    self._next[queue] = next(rest, None)
                    return self._dry_run.take(reservation, reason)
                too_large.append(reservation.usage)
                self._passed_over.setdefault(queue, rank)
            rank = next(rest, None)
        self._next[queue] = None
        return False

    def _reason(self, reservation: Reservation) -> PreemptionReason | None:
        if reservation.queue is self._dry_run.queue:
            return PreemptionReason.IN_QUEUE
        if self._within_nominal:
            return PreemptionReason.RECLAMATION
        if self._strategy == "LessThanInitialShare":
            return PreemptionReason.FAIR_SHARING  # as `_may_lose` has found
        theirs = reservation.queue.path()
        ours, side = next((self._ours[n.parent], n) for n in theirs if n.parent in self._ours)
        self._dry_run.steps += 5
        plan(reservation.usage, -1)
        final_share = side.share()
        plan(reservation.usage)
        return PreemptionReason.FAIR_SHARING if ours.share() <= final_share else None

    def _may_lose(self, node: QuotaNode) -> bool:
        """Whether the shares leave any chance of a victim in this subtree."""
        ours = self._ours.get(node.parent) if node.parent else node
        if ours is node:
            return True
        if ours is None or self._within_nominal:
            return node.share() > 0
        if self._strategy == "LessThanInitialShare":
            return ours.share() < node.share()
        share, our_share = node.share(), ours.share()
        return share > 0 and our_share <= share and our_share <= node.final_share()

    def _by_share(self, node: QuotaNode) -> Iterator[ClusterQueueState]:
        """Yields the queue of each next victim. Only the visited branch is ranked again."""
        if isinstance(node, ClusterQueueState):
            while self._peek(node) is not None:
                yield node
            return
        self._dry_run.steps += 3
        ours, ranking = self._ours.get(node), node.ranking()
        heap = ranking[: bisect_left(ranking, (0.0,))]
        if ours is not None and not ours.share():
            heappush(heap, ours.share_rank())
        visits: dict[QuotaNode, Iterator[ClusterQueueState]] = {}
        while heap:
            share, tie, _, child = heappop(heap)
            self._dry_run.steps += 1
            if not self._may_lose(child):
                if ours is not None and child.share() < ours.share():
                    return  # the preemptor's branch was tried, and the rest have lower shares
                continue
            if tie == ClusterQueueState.TIE and isinstance(child, ClusterQueueState):
                # Its candidates are read only now. At equal shares, the better victim goes first.
                if (rank := self._peek(child)) is not None:
                    heappush(heap, (share, 2 + (child is self._dry_run.queue), rank, child))
                continue
            if child not in visits:
                visits[child] = self._by_share(child)
            if (queue := next(visits[child], None)) is not None:
                yield queue
                heappush(heap, child.share_rank())


def _covers_any(usage: Usage, others: list[Usage]) -> bool:
    for other in others:
        for counter, amount in other.items():
            if usage.get(counter, 0) < amount:
                break
        else:
            return True
    return False
