"""Simulates a preemption: lists the candidates that policy allows, and tries removing them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from dispatcher.scheduler.model import FlavorResource, PreemptionReason
from dispatcher.scheduler.queue.state import (
    ClusterQueueState,
    Reservation,
    VictimRank,
    WorkloadInfo,
)
from dispatcher.scheduler.quota.tree import Usage, plan

# Preemptions can repeat for ever, as when two queues each borrow a different resource. So until
# some quota is freed, a borrower preempts the same Workload at most this many times.
MAX_REPEATS = 2

Victims = dict[Reservation, PreemptionReason]


@contextmanager
def without(victims: Victims) -> Iterator[None]:
    """Removes the victims from the planned usage for the duration of the block."""
    for reservation in victims:
        plan(reservation.usage, -1)
    yield
    for reservation in victims:
        plan(reservation.usage)


@dataclass(frozen=True, slots=True)
class Target:
    """What victims must free besides quota: room on nodes, or on a worker."""

    is_met: Callable[[Victims], bool]
    first: Mapping[ClusterQueueState, Sequence[tuple[bool, VictimRank]]] | None = None
    """If set, the only reservations whose eviction helps to meet the target, by ClusterQueue.

    They are tried as victims first, those paired with False before those paired with True. Other
    reservations are then tried only for as long as quota is missing.
    """


@dataclass(slots=True)
class DryRun:
    """One search for victims on behalf of the preemptor `entry`, which needs `usage`.

    `contested` are the flavor resources that it is short of. `spares` names the reservations that
    must not be victims, whatever policy allows.
    """

    entry: WorkloadInfo
    queue: ClusterQueueState
    usage: Usage
    contested: Sequence[FlavorResource]
    target: Target | None = None
    spares: Callable[[Reservation], bool] | None = None
    may_borrow: bool = True
    victims: Victims = field(default_factory=dict)
    steps: int = 0
    needless: Sequence[Reservation] = ()
    """Those that the last successful search took, and then spared."""
    _spared: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        tree, evictions = self.queue.tree, self.entry.evictions
        if tree and evictions and any(c.planned + n > c.quota for c, n in self.usage.items()):
            self._spared = frozenset(
                uid
                for (epoch, uid), times in evictions.items()
                if epoch == tree.epoch and times >= MAX_REPEATS
            )

    def candidates(self, queue: ClusterQueueState) -> Iterator[VictimRank]:
        """Yields the reservations in a queue that policy allows as victims, best victim first."""
        policies = self.queue.spec.preemption
        policy = policies.within_queue if queue is self.queue else policies.reclaim
        if policy == "Never" or queue.inactive is not None:
            return iter(())
        if self.target is None or self.target.first is None:
            allowed = self._allowed(queue, policy, queue.reservations)
        else:
            allowed = self._for_target(queue, policy, self.target, self.target.first.get(queue, ()))
        if queue.spec.usage_based:
            return iter(sorted(allowed, key=lambda rank: (rank[0], -rank[-1].entry.local.score())))
        return allowed

    def _for_target(
        self,
        queue: ClusterQueueState,
        policy: str,
        target: Target,
        first: Sequence[tuple[bool, VictimRank]],
    ) -> Iterator[VictimRank]:
        """Replaces each rank's first field, so that ranks of different queues merge in turn."""
        offered: set[Reservation] = set()
        for later, rank in first:
            if self.victims and target.is_met(self.victims):
                break
            if any(self._allowed(queue, policy, [rank])):
                offered.add(rank[-1])
                yield (2 * later + rank[0], *rank[1:])
        for rank in self._allowed(queue, policy, queue.reservations):
            if rank[-1] not in offered:
                yield (4 + rank[0], *rank[1:])
                if self.victims and self._has_quota():
                    return

    def _allowed(
        self, queue: ClusterQueueState, policy: str, ranks: Sequence[VictimRank]
    ) -> Iterator[VictimRank]:
        workload = self.entry.workload
        counters = {queue.counters.get(key) for key in self.contested}
        equals_too = policy == "LowerOrNewerEqualPriority"
        for rank in ranks:
            self.steps += 1
            reservation = rank[-1]
            if policy != "Any" and reservation.priority >= workload.priority + equals_too:
                if reservation.promised:
                    continue
                return
            victim = reservation.entry.workload
            is_equal = equals_too and reservation.priority == workload.priority
            if is_equal and victim.queued_at <= workload.queued_at:
                continue
            if counters.isdisjoint(reservation.usage) or victim.uid in self._spared:
                continue
            if self.spares is None or not self.spares(reservation):
                yield rank

    def take(self, reservation: Reservation, reason: PreemptionReason) -> bool:
        """Removes a victim from the planned usage. Returns whether the preemptor now fits."""
        self.steps += 1
        plan(reservation.usage, -1)
        self.victims[reservation] = reason
        return self._fits()

    def run(self, search: Callable[[], bool]) -> Victims:
        """Runs a search, and returns only the necessary victims. Restores the planned usage."""
        self.victims = {}
        plan(self.usage)
        found = search()
        if found:
            self._spare_needless()
        plan(self.usage, -1)
        for reservation in self.victims:
            plan(reservation.usage)
        return self.victims if found else {}

    def _spare_needless(self) -> None:
        taken = dict(self.victims)
        for reservation in reversed(list(taken)[:-1]):
            del self.victims[reservation]
            plan(reservation.usage)
            if not self._fits():
                plan(reservation.usage, -1)
                self.victims[reservation] = taken[reservation]
        self.needless = [reservation for reservation in taken if reservation not in self.victims]
        self.victims = {
            reservation: reason
            for reservation, reason in taken.items()
            if reservation in self.victims
        }

    def _fits(self) -> bool:
        return self._has_quota() and (self.target is None or self.target.is_met(self.victims))

    def _has_quota(self) -> bool:
        for counter in self.usage:
            if counter.free() < 0 or (not self.may_borrow and counter.planned > counter.quota):
                return False
        return True
