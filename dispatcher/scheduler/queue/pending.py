"""Orders the pending Workloads of one ClusterQueue.

Workloads with the same requests and priority form an equivalence class. If the first of a class
cannot be admitted, no other can, so the whole class is marked inadmissible and indexed by the
amounts that it lacks. It then costs no work until one of those amounts can be obtained.

A dispatched class that lacks room on the workers lacks no such amount. It waits behind an earlier
class that needs no more than it does, if there is one, and costs no work until that one moves.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import Any, Generic, Protocol, Self, TypeVar

from dispatcher.scheduler.flavors.assignment import Demand
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.model import Key, Workload
from dispatcher.scheduler.queue.footprint import Footprint, footprint_of
from dispatcher.scheduler.quota.tree import QuotaCounter
from dispatcher.scheduler.quota.usage import least_count, needed_count

_MAX_CACHED_DEMANDS = 16

RequiredAmount = tuple[QuotaCounter, int]
"""An amount of one flavor resource that a Workload must be able to get before it is tried again."""


class Scored(Hashable, Protocol):
    """What the order of a pending queue needs to know of a LocalQueue."""

    def score(self) -> float:
        """Its recent usage. Under admission fair sharing, the lowest score goes first."""


class Pending(Protocol):
    """What a pending queue needs to know of a Workload. `WorkloadInfo` implements it."""

    @property
    def workload(self) -> Workload: ...

    @property
    def local(self) -> Scored: ...

    def rank(self) -> "Rank[Self]": ...


_W = TypeVar("_W", bound=Pending)

Rank = tuple[int, float, int, Key, _W]
"""A Workload's sort key, followed by the Workload. `Key` is unique, so that is never compared."""


@dataclass(slots=True, eq=False)
class EquivalenceClass(Generic[_W]):
    """Pending Workloads of one LocalQueue that have the same requests, constraints and priority."""

    identity: Hashable
    local: Scored
    priority: int
    members: list[Rank[_W]] = field(default_factory=list)
    demand: Demand | None = None
    refusal: Refusal | None = None
    inadmissible: bool = False
    subqueue: Scored | None = None
    needs: Sequence[RequiredAmount] | None = None
    """The class cannot be admitted before it can get one of these. None if any change may help."""
    unreported: dict[Key, _W] = field(default_factory=dict)
    footprint: Footprint | None = None
    behind: "EquivalenceClass[_W] | None" = None
    """An earlier class that needs no more. This one is not tried until its first member leaves."""
    was_behind: bool = False
    """Whether it is active only because the class that it waited behind has moved."""
    followers: "dict[EquivalenceClass[_W], None] | None" = None
    """The classes that wait behind this one."""


def discard(ordered: list[Any], item: Any) -> None:
    """Removes an item from a sorted list that contains it."""
    del ordered[bisect_left(ordered, item)]


def _identity(workload: Workload) -> Hashable:
    pod_sets = []
    for pod_set in workload.pod_sets:
        constraints = (
            pod_set.node_selector,
            pod_set.node_affinity,
            pod_set.tolerations,
            pod_set.topology_request,
            pod_set.node_requests,
            pod_set.devices,
        )
        pod_sets.append(
            (
                pod_set.name,
                needed_count(pod_set),
                least_count(pod_set),
                tuple(pod_set.requests.items()),
                repr(constraints) if any(constraints) else "",
            )
        )
    return (
        workload.key.namespace,
        workload.local_queue,
        workload.priority,
        workload.may_preempt,
        workload.required_flavors,
        workload.runs_elsewhere,
        workload.gated,
        (job := workload.fleet_job) and (job.constraints, job.time_limit),
        *pod_sets,
    )


class PendingQueue(Generic[_W]):
    """The active and the inadmissible Workloads that wait in one ClusterQueue."""

    def __init__(self) -> None:
        self.classes: dict[Hashable, EquivalenceClass[_W]] = {}
        self.size = 0
        self._demands: dict[Hashable, Demand] = {}  # of classes that became empty recently
        self.inadmissible: dict[EquivalenceClass[_W], None] = {}
        self.inadmissible_count = 0
        self.inadmissible_counts: dict[Scored, int] = {}
        self.searching = False
        """Whether some inadmissible class may now be able to get the amount that it needs."""
        self._by_usage = False
        # The first member of each active class. Under admission fair sharing there is a subqueue
        # for each LocalQueue; otherwise there is one, under the key None.
        self._active: dict[Scored | None, list[Rank[_W]]] = {}
        self._needs: dict[
            tuple[Scored | None, int, QuotaCounter],
            list[tuple[int, Rank[_W], EquivalenceClass[_W]]],
        ] = {}
        self._firsts: list[Rank[_W]] = []  # the first member of every class, in order
        self._unindexed: dict[EquivalenceClass[_W], None] = {}
        self._outdated: dict[EquivalenceClass[_W], None] = {}

    def add(self, entry: _W) -> EquivalenceClass[_W]:
        identity = _identity(entry.workload)
        eq_class = self.classes.get(identity)
        if eq_class is None:
            eq_class = EquivalenceClass(identity, entry.local, entry.workload.priority)
            eq_class.demand = self._demands.pop(identity, None)
            self.classes[identity] = eq_class
        rank = entry.rank()
        if eq_class.members and eq_class.members[0] < rank:
            insort(eq_class.members, rank)
            self._count_inadmissible(eq_class, 1)
        else:
            # An older Workload may preempt more than the one that was tried.
            self._withdraw(eq_class)
            if eq_class.members:
                discard(self._firsts, eq_class.members[0])
            insort(self._firsts, rank)
            eq_class.members.insert(0, rank)
            self._add_active(eq_class)
        self.size += 1
        return eq_class

    def remove(self, entry: _W, eq_class: EquivalenceClass[_W]) -> None:
        self.size -= 1
        eq_class.unreported.pop(entry.workload.key, None)
        if eq_class.followers and eq_class.members[0][-1] is entry:
            for follower in list(eq_class.followers):
                self.activate(follower)
                follower.was_behind = True
        if len(eq_class.members) == 1:
            self._withdraw(eq_class)
            discard(self._firsts, eq_class.members.pop())
            del self.classes[eq_class.identity]
            self._cache_demand(eq_class)
        elif eq_class.members[0][-1] is not entry:
            discard(eq_class.members, entry.rank())
            self._count_inadmissible(eq_class, -1)
        else:
            was_inadmissible = eq_class.inadmissible
            self._withdraw(eq_class)
            discard(self._firsts, eq_class.members.pop(0))
            insort(self._firsts, eq_class.members[0])
            if was_inadmissible:
                self._add_inadmissible(eq_class)
            else:
                self._add_active(eq_class)

    def head(self) -> _W | None:
        """Returns the first active Workload."""
        if not self._active:
            return None
        if not self._by_usage and None in self._active:
            return self._active[None][0][-1]
        firsts = (subqueue[0] for subqueue in self._active.values())
        return min(firsts, key=self._sort_key)[-1]

    def first(self, count: int) -> list[_W]:
        """Returns the first member of each of the first classes, be they active or inadmissible."""
        ranks = nsmallest(count, self._firsts, self._sort_key) if self._by_usage else self._firsts
        return [rank[-1] for rank in ranks[:count]]

    def ordered(self) -> list[_W]:
        ranks = sorted(rank for eq_class in self.classes.values() for rank in eq_class.members)
        if self._by_usage:
            scores = {eq_class.local: eq_class.local.score() for eq_class in self.classes.values()}
            ranks.sort(key=lambda rank: scores[rank[-1].local])
        return [rank[-1] for rank in ranks]

    def mark_inadmissible(
        self, eq_class: EquivalenceClass[_W], needs: Sequence[RequiredAmount] | None
    ) -> None:
        self._withdraw(eq_class)
        eq_class.needs, eq_class.was_behind = needs, False
        self._add_inadmissible(eq_class)

    def find_smaller(
        self, eq_class: EquivalenceClass[_W]
    ) -> tuple[EquivalenceClass[_W] | None, int]:
        """Returns an earlier inadmissible class that needs no more, and how many it looked at.

        The search goes as far down that class's followers as it can, so that each class has few.
        """
        first = eq_class.members[0]
        own = eq_class.footprint = eq_class.footprint or footprint_of(first[-1].workload)
        others: Iterable[EquivalenceClass[_W]] = self._unindexed
        leader, looks = None, 0
        while own is not None:
            for other in others:
                looks += 1
                if other.footprint and other.footprint.is_within(own) and other.members[0] < first:
                    leader, others = other, other.followers or ()
                    break
            else:
                break
        return leader, looks

    def wait_behind_smaller(self, eq_class: EquivalenceClass[_W]) -> int:
        """Puts an unindexed class behind the one that `find_smaller` finds. Returns the looks."""
        leader, looks = self.find_smaller(eq_class)
        if leader is not None:
            del self._unindexed[eq_class]
            eq_class.behind, leader.followers = leader, leader.followers or {}
            leader.followers[eq_class] = None
        return looks

    def activate(self, eq_class: EquivalenceClass[_W]) -> None:
        if eq_class.inadmissible:
            self._withdraw(eq_class)
            self._add_active(eq_class)

    def begin_search(self) -> list[EquivalenceClass[_W]]:
        """Starts a search by `activate_next`. Returns the classes that are not indexed."""
        self.searching = bool(self._needs)
        return list(self._unindexed)

    def activate_next(self, obtainable: Callable[[QuotaCounter, int], int]) -> int:
        """Activates the first class that can get what it needs, if it would become the head.

        The others stay inadmissible, as most cannot get enough once that head is admitted. Returns
        the number of index entries that it looked at.
        """
        head = self.head()
        best, found, looks = self._sort_key(head.rank()) if head else None, None, 0
        for (subqueue, priority, counter), indexed in self._needs.items():
            score = subqueue.score() if subqueue else 0.0
            if best is not None and -priority > best[1][0] and score >= best[0]:
                continue
            most, index = obtainable(counter, priority), 0
            looks += 1
            while index < len(indexed) and indexed[index][0] <= most:
                amount, rank, eq_class = indexed[index]
                if best is None or (score, rank) < best:
                    best, found = (score, rank), eq_class
                index = bisect_left(indexed, (amount + 1,), index)
                looks += 1
        if found is not None:
            self.activate(found)
        self.searching = best is not None
        return looks

    def clear_demands(self) -> None:
        self._demands.clear()

    def reset(self, *, by_usage: bool) -> Iterator[None]:
        """Clears what was derived from the queue's spec. The result resets one class per step."""
        self._by_usage = by_usage
        self._demands.clear()
        self._outdated = dict.fromkeys(self.classes.values())
        return self._renew()

    def _renew(self) -> Iterator[None]:
        while self._outdated:
            eq_class, _ = self._outdated.popitem()
            self._withdraw(eq_class)
            eq_class.demand = eq_class.needs = None
            eq_class.was_behind = False
            self._add_active(eq_class)
            yield

    def _cache_demand(self, eq_class: EquivalenceClass[_W]) -> None:
        """Keeps the demand of an emptied class, as that happens often when there is no backlog."""
        if eq_class in self._outdated:
            del self._outdated[eq_class]
        elif eq_class.demand is not None and eq_class.demand.refusal is None:
            if len(self._demands) >= _MAX_CACHED_DEMANDS:
                del self._demands[next(iter(self._demands))]
            self._demands[eq_class.identity] = eq_class.demand

    def _sort_key(self, rank: Rank[_W]) -> tuple[float, Rank[_W]]:
        return rank[-1].local.score() if self._by_usage else 0.0, rank

    def _add_active(self, eq_class: EquivalenceClass[_W]) -> None:
        eq_class.subqueue = eq_class.local if self._by_usage else None
        insort(self._active.setdefault(eq_class.subqueue, []), eq_class.members[0])

    def _count_inadmissible(self, eq_class: EquivalenceClass[_W], change: int) -> None:
        if eq_class.inadmissible:
            self.inadmissible_count += change
            if size := self.inadmissible_counts.pop(eq_class.local, 0) + change:
                self.inadmissible_counts[eq_class.local] = size

    def _add_inadmissible(self, eq_class: EquivalenceClass[_W]) -> None:
        eq_class.inadmissible = True
        self.inadmissible[eq_class] = None
        self._count_inadmissible(eq_class, len(eq_class.members))
        if eq_class.needs is None:
            self._unindexed[eq_class] = None
        for counter, amount in eq_class.needs or ():
            indexed = self._needs.setdefault((eq_class.subqueue, eq_class.priority, counter), [])
            insort(indexed, (amount, eq_class.members[0], eq_class))

    def _withdraw(self, eq_class: EquivalenceClass[_W]) -> None:
        """Removes the class from its subqueue, or from the index of inadmissible classes."""
        if eq_class.inadmissible:
            self._count_inadmissible(eq_class, -len(eq_class.members))
            eq_class.inadmissible = False
            del self.inadmissible[eq_class]
            self._unindexed.pop(eq_class, None)
            if eq_class.behind and eq_class.behind.followers:
                del eq_class.behind.followers[eq_class]
            eq_class.behind = None
            for counter, amount in eq_class.needs or ():
                index_key = (eq_class.subqueue, eq_class.priority, counter)
                _take(self._needs, index_key, (amount, eq_class.members[0]))
        elif eq_class.members:
            _take(self._active, eq_class.subqueue, eq_class.members[0])


def _take(lists: dict[Any, list[Any]], key: Hashable, item: Any) -> None:
    ordered = lists[key]
    if len(ordered) == 1:
        del lists[key]
    else:
        discard(ordered, item)
