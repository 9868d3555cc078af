"""Finds the slots that a running Workload has lost, and replacements close to its other slots.

A slot is the room for one pod in a topology assignment. Only the ranks that lost their slot move.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from dispatcher.api.formats.topology import Domains, Values
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity
from dispatcher.scheduler.topology.fitting import depths, distribute, find_domain
from dispatcher.scheduler.topology.model import Allocation
from dispatcher.scheduler.topology.requests import TopologyRequest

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
            if missing := slots.count(None):
                request = requests.get(allocation.pod_set)
                spare = request and _find_spare(
                    capacity, request, _with_ranks(allocation, slots), missing
                )
                if not spare or spare.domains.levels != allocation.domains.levels:
                    return None
                capacity.book(Key(workload.namespace, ""), spare, bookings)
                fresh = iter(_ranks(spare, Counter()))
                slots = [values or next(fresh) for values in slots]
            repaired.append(_with_ranks(allocation, slots))
    return repaired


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


def _find_spare(
    capacity: Capacity, request: TopologyRequest, kept: Allocation, pods: int
) -> Allocation | None:
    room = capacity.room(request.flavor.levels, request.requirements)
    if kept.domains.counts:
        roomy = (
            candidate
            for candidate in _around(capacity, room, request, kept)
            if room.of(candidate) >= pods
        )
        domain = next(roomy, None)
    else:
        domain = find_domain(room, request.spec, pods)
    return request.allocation(distribute(room, request.spec, domain, pods)) if domain else None


def _around(
    capacity: Capacity, room: FreeCapacity, request: TopologyRequest, kept: Allocation
) -> Iterator[Domain]:
    """Yields the domains that contain all remaining slots, from narrowest to widest allowed."""
    members, tree = capacity.members(kept.domains.levels), room.tree
    names = [name for values in kept.domains.totals() for name in members.get(values, ())]
    paths = {tree.leaf_of[name].values for name in names if name in tree.leaf_of}
    for depth in range(len(tree.levels), depths(tree.levels, request.spec)[-1] - 1, -1):
        if len(common := {path[:depth] for path in paths}) == 1:
            yield tree.domains[common.pop()]
