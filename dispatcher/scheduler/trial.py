"""One search for victims: whom the policies allow, and trying their removal on the plan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from dispatcher.scheduler.model import FlavorResource, PreemptionReason
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import Usage, plan
from dispatcher.scheduler.records import Entry, Grant, VictimRank

# The rules can chase each other in a circle, as when two queues each borrow a different resource.
# So while no quota is freed, a borrower takes the place of the same Workload only this often.
MAX_REPEATS = 2

Victims = dict[Grant, PreemptionReason]


@contextmanager
def without(victims: Victims) -> Iterator[None]:
    for grant in victims:
        plan(grant.usage, -1)
    yield
    for grant in victims:
        plan(grant.usage)


@dataclass(slots=True)
class Trial:
    entry: Entry
    queue: Queue
    usage: Usage
    contested: Sequence[FlavorResource]
    placeable: Callable[[Victims], bool] | None = None
    may_borrow: bool = True
    victims: Victims = field(default_factory=dict)
    steps: int = 0
    _spared: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        tree, evictions = self.queue.tree, self.entry.evictions
        if tree and evictions and any(c.planned + n > c.quota for c, n in self.usage.items()):
            self._spared = frozenset(
                uid
                for (epoch, uid), times in evictions.items()
                if epoch == tree.epoch and times >= MAX_REPEATS
            )

    def candidates(self, queue: Queue) -> Iterator[VictimRank]:
        """The grants in a queue that policy allows as victims, best first."""
        policies = self.queue.spec.preemption
        policy = policies.within_queue if queue is self.queue else policies.reclaim
        if policy == "Never" or queue.inactive is not None:
            return iter(())
        allowed = self._allowed(queue, policy)
        if queue.spec.usage_based:
            return iter(sorted(allowed, key=lambda rank: (rank[0], -rank[-1].entry.local.score())))
        return allowed

    def _allowed(self, queue: Queue, policy: str) -> Iterator[VictimRank]:
        workload = self.entry.workload
        cells = {queue.cells.get(key) for key in self.contested}
        equals_too = policy == "LowerOrNewerEqualPriority"
        for rank in queue.grants:
            self.steps += 1
            grant = rank[-1]
            if policy != "Any" and grant.priority >= workload.priority + equals_too:
                if grant.promised:
                    continue
                return
            victim = grant.entry.workload
            is_equal = equals_too and grant.priority == workload.priority
            if is_equal and victim.queued_at <= workload.queued_at:
                continue
            if not cells.isdisjoint(grant.usage) and victim.uid not in self._spared:
                yield rank

    def take(self, grant: Grant, reason: PreemptionReason) -> bool:
        """Removes a victim from the plan, which holds the newcomer. Returns whether all fits."""
        self.steps += 1
        plan(grant.usage, -1)
        self.victims[grant] = reason
        return self._fits()

    def run(self, search: Callable[[], bool]) -> Victims:
        """The victims that a search cannot do without. Leaves the plan as it was."""
        self.victims = {}
        plan(self.usage)
        found = search()
        if found:
            self._spare_needless()
        plan(self.usage, -1)
        for grant in self.victims:
            plan(grant.usage)
        return self.victims if found else {}

    def _spare_needless(self) -> None:
        taken = dict(self.victims)
        for grant in reversed(list(taken)[:-1]):
            del self.victims[grant]
            plan(grant.usage)
            if not self._fits():
                plan(grant.usage, -1)
                self.victims[grant] = taken[grant]
        self.victims = {grant: reason for grant, reason in taken.items() if grant in self.victims}

    def _fits(self) -> bool:
        for cell in self.usage:
            if cell.free() < 0 or (not self.may_borrow and cell.planned > cell.quota):
                return False
        return self.placeable is None or self.placeable(self.victims)
