"""Finds the slots that a running Workload has lost, and replacements close to its other slots.

A slot is the room for one pod in a topology assignment. Only the ranks that lost their slot move.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from dispatcher.api.formats.slices import Slice, group_of, slices_of
from dispatcher.api.formats.topology import Domains, Values
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, DomainTree
from dispatcher.scheduler.topology.fitting import depths
from dispatcher.scheduler.topology.model import Allocation
from dispatcher.scheduler.topology.requests import TopologyRequest
from dispatcher.scheduler.topology.slices import SlicedRoom, fit_in

LostSlots = dict[str, Counter[Values]]
"""How many slots each pod set has lost in each domain."""


@dataclass(slots=True)
class Assessment:
    """The slots of one Workload that cannot be used, grouped by how certain their loss is."""

    failed: LostSlots = field(default_factory=dict)
    """Slots in domains whose nodes are all deleted, or not ready for longer than the timeout."""
    closed: LostSlots = field(default_factory=dict)
    """Slots that a pod needs now, in domains that accept no pods, as when a node is drained."""
    doubtful: LostSlots = field(default_factory=dict)
    """Slots that other pods fill, or that may not be needed. They count if a pod keeps waiting."""
    pods_wait: bool = False
    next_failure: float | None = None
    """When a node that is not ready will count as failed."""


def assess(
    capacity: Capacity, workload: Key, allocations: Sequence[Allocation], now: float, timeout: float
) -> Assessment:
    """Checks each slot of a Workload. A node that is not ready for `timeout` seconds has failed."""
    damage = Assessment()
    for allocation in allocations:
        members = capacity.members(allocation.domains.levels)
        bound = capacity.bound_by_domain(workload, allocation)
        pods_wait = any(not pod.node for pod in capacity.pods_of(workload, allocation.pod_set))
        damage.pods_wait |= pods_wait
        # Once some pods have finished for good, an empty slot may never be needed again.
        all_wanted = allocation.needed >= sum(allocation.domains.totals().values())
        for values, count in allocation.domains.totals().items():
            nodes = [capacity.nodes[name] for name in members.get(values, ())]
            since = [node.unready_since for node in nodes if node.unready_since is not None]
            if len(since) == len(nodes) and (all_wanted or bound[values]):
                fails_at = max(since) + timeout if since else now
                if fails_at <= now:
                    _record(damage.failed, allocation, values, count)
                else:
                    damage.next_failure = min(fails_at, damage.next_failure or fails_at)
            elif pods_wait and (vacant := count - bound[values]) > 0:
                usable = [node.name for node in nodes if not allocation.requirements.obstacle(node)]
                room = sum(
                    capacity.fitting_unbooked(name, allocation.requirements.requests)
                    for name in usable
                )
                lost = damage.closed if all_wanted and not usable else damage.doubtful
                _record(lost, allocation, values, vacant - room)
    return damage


def joined(*losses: LostSlots) -> LostSlots:
    """Adds up several sets of lost slots."""
    total: LostSlots = {}
    for lost in losses:
        for pod_set, slots in lost.items():
            total.setdefault(pod_set, Counter()).update(slots)
    return total


def replace_lost(
    capacity: Capacity,
    workload: Key,
    allocations: Sequence[Allocation],
    requests: Mapping[str, TopologyRequest],
    lost: LostSlots,
) -> list[Allocation] | None:
    """Returns the allocations with every lost slot replaced, or None if one cannot be."""
    capacity.suppose(workload, frozenset())
    ranks = {
        allocation.pod_set: _ranks(allocation, lost.get(allocation.pod_set, Counter()))
        for allocation in allocations
    }
    repaired = []
    with capacity.dry_run() as bookings:
        for allocation in allocations:
            capacity.book(workload, _with_ranks(allocation, ranks[allocation.pod_set]), bookings)
        for allocation in allocations:
            slots = ranks[allocation.pod_set]
            if None in slots:
                request = requests.get(allocation.pod_set)
                book = partial(capacity.book, Key(workload.namespace, ""), bookings=bookings)
                if request is None or not _Repair(capacity, request, allocation, slots, book).fill(
                    _partners_slots(request, requests, ranks)
                ):
                    return None
            repaired.append(_with_ranks(allocation, slots))
    return repaired


def _partners_slots(
    request: TopologyRequest,
    requests: Mapping[str, TopologyRequest],
    ranks: Mapping[str, list[Values | None]],
) -> list[Values]:
    group = group_of(request.spec)
    members = (name for name, other in requests.items() if group and group_of(other.spec) == group)
    others = (name for name in members if name != request.pod_set)
    return [values for name in others for values in ranks.get(name, ()) if values]


def _record(lost: LostSlots, allocation: Allocation, values: Values, slots: int) -> None:
    if slots > 0:
        lost.setdefault(allocation.pod_set, Counter())[values] = slots


def _ranks(allocation: Allocation, lost: Counter[Values]) -> list[Values | None]:
    """Returns each rank's domain, or None if it is lost. A domain's last ranks are lost first."""
    kept = Counter(allocation.domains.totals()) - lost
    slots: list[Values | None] = []
    for values, count in allocation.domains.counts:
        staying = min(count, kept[values])
        kept[values] -= staying
        slots += [values] * staying + [None] * (count - staying)
    return slots


def _with_ranks(allocation: Allocation, slots: Sequence[Values | None]) -> Allocation:
    counts = tuple((values, len(list(run))) for values, run in groupby(slots) if values)
    return replace(allocation, domains=Domains(allocation.domains.levels, counts))


@dataclass(slots=True)
class _Repair:
    """Fills the empty slots of one pod set, slice by slice, and books each new slot."""

    capacity: Capacity
    request: TopologyRequest
    allocation: Allocation
    slots: list[Values | None]
    book: Callable[[Allocation], None]

    def fill(self, beside: list[Values]) -> bool:
        """`beside` are the slots of the other pod set of its group."""
        widest = depths(self.request.flavor.levels, self.request.spec)[-1]
        slices = slices_of(self.request.spec)
        return self._fill(range(len(self.slots)), slices, self._kept(self.slots) + beside, widest)

    def _fill(self, ranks: range, slices: Sequence[Slice], near: list[Values], widest: int) -> bool:
        """The ranks must stay in the domain at the depth `widest` that holds the slots `near`."""
        missing = [rank for rank in ranks if self.slots[rank] is None]
        if not missing:
            return True
        if not slices or len(missing) == len(ranks):
            return self._replace(missing, slices, near, widest)
        (level, size), depth_of = slices[0], self.request.flavor.levels.index
        for start in range(0, len(ranks), size):
            part = ranks[start : start + size]
            if kept := self._kept(self.slots[part.start : part.stop]):
                is_filled = self._fill(part, slices[1:], kept, depth_of(level) + 1)
            else:
                is_filled = self._replace(list(part), slices, near, widest)
            if not is_filled:
                return False
        return True

    def _replace(
        self, ranks: list[int], slices: Sequence[Slice], near: list[Values], widest: int
    ) -> bool:
        request = self.request
        room = SlicedRoom(self.capacity.room(request.flavor.levels, request.requirements), slices)
        anywhere = (
            domain
            for depth in depths(room.tree.levels, request.spec)
            for domain in sorted(room.tree.at_depth[depth], key=room.of)
        )
        domains = self._around(room.tree, near, widest) if near else anywhere
        fits = (fit_in(room, request.spec, domain, len(ranks)) for domain in domains)
        if (fit := next(filter(None, fits), None)) is None:
            return False
        spare = request.allocation(fit.shares)
        if spare.domains.levels != self.allocation.domains.levels:
            return False
        self.book(replace(spare, needed=len(ranks)))
        for rank, values in zip(ranks, _ranks(spare, Counter()), strict=True):
            self.slots[rank] = values
        return True

    def _around(self, tree: DomainTree, near: list[Values], widest: int) -> Iterator[Domain]:
        """Yields the domains that contain all those slots, from narrowest to widest allowed."""
        members = self.capacity.members(self.allocation.domains.levels)
        names = [name for values in set(near) for name in members.get(values, ())]
        paths = {tree.leaf_of[name].values for name in names if name in tree.leaf_of}
        for depth in range(len(tree.levels), widest - 1, -1):
            if len(common := {path[:depth] for path in paths}) == 1:
                yield tree.domains[common.pop()]

    @staticmethod
    def _kept(slots: Sequence[Values | None]) -> list[Values]:
        return [values for values in slots if values]
