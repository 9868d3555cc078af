"""The Workloads that wait in one ClusterQueue.

Workloads that ask for the same thing at the same priority form a shape. If the first of a shape
cannot be admitted, none can, so the whole shape is parked, filed under the amounts that it lacks.
Parked shapes cost nothing until enough of one such amount is within reach.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dispatcher.scheduler.model import Key, Workload
from dispatcher.scheduler.quota import Cell
from dispatcher.scheduler.records import Entry, Local, Rank
from dispatcher.scheduler.usage import least_count, needed_count

if TYPE_CHECKING:
    from dispatcher.scheduler.demand import Demand
    from dispatcher.scheduler.reasons import Refusal

_REMEMBERED = 16

Need = tuple[Cell, int]


@dataclass(slots=True, eq=False)
class Shape:
    identity: Hashable
    local: Local
    priority: int
    members: list[Rank] = field(default_factory=list)
    demand: "Demand | None" = None
    refusal: "Refusal | None" = None
    parked: bool = False
    lane: Local | None = None
    needs: Sequence[Need] | None = None
    """One of these must be met before it can be admitted. None if any change may help."""
    untold: dict[Key, Entry] = field(default_factory=dict)


def discard(ordered: list[Any], item: Any) -> None:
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
        *pod_sets,
    )


class Line:
    def __init__(self) -> None:
        self.shapes: dict[Hashable, Shape] = {}
        self.size = 0
        self._demands: dict[Hashable, Demand] = {}  # of shapes that ran empty lately
        self.parked: dict[Shape, None] = {}
        self.parked_size = 0
        self.parked_sizes: dict[Local, int] = {}
        self.searching = False
        """Whether parked shapes may have come within reach."""
        self._by_usage = False
        # The first member of each shape that is not parked; one lane per LocalQueue if by usage.
        self._lanes: dict[Local | None, list[Rank]] = {}
        self._needs: dict[tuple[Local | None, int, Cell], list[tuple[int, Rank, Shape]]] = {}
        self._restless: dict[Shape, None] = {}
        self._outdated: dict[Shape, None] = {}

    def add(self, entry: Entry) -> Shape:
        identity = _identity(entry.workload)
        shape = self.shapes.get(identity)
        if shape is None:
            shape = Shape(identity, entry.local, entry.workload.priority)
            shape.demand = self._demands.pop(identity, None)
            self.shapes[identity] = shape
        rank = entry.rank()
        if shape.members and shape.members[0] < rank:
            insort(shape.members, rank)
            self._count_parked(shape, 1)
        else:
            # An older Workload may preempt more than the one that was tried.
            self._withdraw(shape)
            shape.members.insert(0, rank)
            self._enter_lane(shape)
        entry.shape = shape
        self.size += 1
        return shape

    def remove(self, entry: Entry, shape: Shape) -> None:
        entry.shape = None
        self.size -= 1
        shape.untold.pop(entry.workload.key, None)
        if len(shape.members) == 1:
            self._withdraw(shape)
            shape.members.clear()
            del self.shapes[shape.identity]
            self._remember(shape)
        elif shape.members[0][-1] is not entry:
            discard(shape.members, entry.rank())
            self._count_parked(shape, -1)
        else:
            was_parked = shape.parked
            self._withdraw(shape)
            del shape.members[0]
            if was_parked:
                self._file(shape)
            else:
                self._enter_lane(shape)

    def head(self) -> Entry | None:
        if not self._lanes:
            return None
        if not self._by_usage and None in self._lanes:
            return self._lanes[None][0][-1]
        firsts = (lane[0] for lane in self._lanes.values())
        return min(firsts, key=self._place)[-1]

    def ordered(self) -> list[Entry]:
        ranks = sorted(rank for shape in self.shapes.values() for rank in shape.members)
        if self._by_usage:
            scores = {shape.local: shape.local.score() for shape in self.shapes.values()}
            ranks.sort(key=lambda rank: scores[rank[-1].local])
        return [rank[-1] for rank in ranks]

    def park(self, shape: Shape, needs: Sequence[Need] | None) -> None:
        self._withdraw(shape)
        shape.needs = needs
        self._file(shape)

    def wake(self, shape: Shape) -> None:
        if shape.parked:
            self._withdraw(shape)
            self._enter_lane(shape)

    def begin_search(self) -> list[Shape]:
        """Returns the shapes that no search finds, as any change may help them."""
        self.searching = bool(self._needs)
        return list(self._restless)

    def wake_next(self, reach: Callable[[Cell, int], int]) -> int:
        """Wakes the first shape that lacks no more than it can reach, if that becomes the head.

        The others stay parked: once it is admitted, most will be out of reach again. Returns the
        number of places looked at.
        """
        head = self.head()
        best, found, looks = self._place(head.rank()) if head else None, None, 0
        for (lane, priority, cell), filed in self._needs.items():
            score = lane.score() if lane else 0.0
            if best is not None and -priority > best[1][0] and score >= best[0]:
                continue
            most, index = reach(cell, priority), 0
            looks += 1
            while index < len(filed) and filed[index][0] <= most:
                amount, rank, shape = filed[index]
                if best is None or (score, rank) < best:
                    best, found = (score, rank), shape
                index = bisect_left(filed, (amount + 1,), index)
                looks += 1
        if found is not None:
            self.wake(found)
        self.searching = best is not None
        return looks

    def forget_demands(self) -> None:
        self._demands.clear()

    def reset(self, *, by_usage: bool) -> Iterator[None]:
        """Forgets all that was derived from the queue's spec, one shape at each step."""
        self._by_usage = by_usage
        self._demands.clear()
        self._outdated = dict.fromkeys(self.shapes.values())
        return self._renew()

    def _renew(self) -> Iterator[None]:
        while self._outdated:
            shape, _ = self._outdated.popitem()
            self._withdraw(shape)
            shape.demand = shape.needs = None
            self._enter_lane(shape)
            yield

    def _remember(self, shape: Shape) -> None:
        """Work that is admitted as it comes empties its shape each time."""
        if shape in self._outdated:
            del self._outdated[shape]
        elif shape.demand is not None and shape.demand.refusal is None:
            if len(self._demands) >= _REMEMBERED:
                del self._demands[next(iter(self._demands))]
            self._demands[shape.identity] = shape.demand

    def _place(self, rank: Rank) -> tuple[float, Rank]:
        return rank[-1].local.score() if self._by_usage else 0.0, rank

    def _enter_lane(self, shape: Shape) -> None:
        shape.lane = shape.local if self._by_usage else None
        insort(self._lanes.setdefault(shape.lane, []), shape.members[0])

    def _count_parked(self, shape: Shape, change: int) -> None:
        if shape.parked:
            self.parked_size += change
            if size := self.parked_sizes.pop(shape.local, 0) + change:
                self.parked_sizes[shape.local] = size

    def _file(self, shape: Shape) -> None:
        shape.parked = True
        self.parked[shape] = None
        self._count_parked(shape, len(shape.members))
        if shape.needs is None:
            self._restless[shape] = None
        for cell, amount in shape.needs or ():
            filed = self._needs.setdefault((shape.lane, shape.priority, cell), [])
            insort(filed, (amount, shape.members[0], shape))

    def _withdraw(self, shape: Shape) -> None:
        """Takes it out of its lane, or out of the files of the parked."""
        if shape.parked:
            self._count_parked(shape, -len(shape.members))
            shape.parked = False
            del self.parked[shape]
            self._restless.pop(shape, None)
            for cell, amount in shape.needs or ():
                file = (shape.lane, shape.priority, cell)
                _take(self._needs, file, (amount, shape.members[0]))
        elif shape.members:
            _take(self._lanes, shape.lane, shape.members[0])


def _take(lists: dict[Any, list[Any]], key: Hashable, item: Any) -> None:
    ordered = lists[key]
    if len(ordered) == 1:
        del lists[key]
    else:
        discard(ordered, item)
