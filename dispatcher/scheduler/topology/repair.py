"""Finding the places that a running Workload has lost, and new ones close to the rest.

Only the ranks that lost their place move; every other rank keeps its node.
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
"""How many places each pod set has lost in each domain."""


@dataclass(slots=True)
class Assessment:
    failed: LostSlots = field(default_factory=dict)
    """In domains whose every node is gone, or has long been not ready."""
    closed: LostSlots = field(default_factory=dict)
    """Wanted by a pod now, in domains that take no pods, as when a node is drained."""
    doubtful: LostSlots = field(default_factory=dict)
    """Filled by other pods, or perhaps not wanted again. They matter if a pod goes on waiting."""
    pods_wait: bool = False
    next_failure: float | None = None
    """When a node that is not ready will count as failed."""


def assess(
    capacity: Capacity, workload: Key, allocations: Sequence[Allocation], now: float, timeout: float
) -> Assessment:
    damage = Assessment()
    for allocation in allocations:
        members = capacity.members(allocation.domains.levels)
        bound = capacity.bound_by_domain(workload, allocation)
        pods_wait = any(not pod.node for pod in capacity.pods_of(workload, allocation.pod_set))
        damage.pods_wait |= pods_wait
        # Once some pods are done for good, an empty place may be one that nobody wants again.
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
    total: LostSlots = {}
    for lost in losses:
        for pod_set, places in lost.items():
            total.setdefault(pod_set, Counter()).update(places)
    return total


def replace_lost(
    capacity: Capacity,
    workload: Key,
    allocations: Sequence[Allocation],
    requests: Mapping[str, TopologyRequest],
    lost: LostSlots,
) -> list[Allocation] | None:
    """The claims with every lost place replaced, or None if some place cannot be."""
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
            places = ranks[allocation.pod_set]
            if missing := places.count(None):
                request = requests.get(allocation.pod_set)
                spare = request and _find_spare(
                    capacity, request, _with_ranks(allocation, places), missing
                )
                if not spare or spare.domains.levels != allocation.domains.levels:
                    return None
                capacity.book(Key(workload.namespace, ""), spare, bookings)
                fresh = iter(_ranks(spare, Counter()))
                places = [values or next(fresh) for values in places]
            repaired.append(_with_ranks(allocation, places))
    return repaired


def _record(lost: LostSlots, allocation: Allocation, values: Values, places: int) -> None:
    if places > 0:
        lost.setdefault(allocation.pod_set, Counter())[values] = places


def _ranks(allocation: Allocation, lost: Counter[Values]) -> list[Values | None]:
    """Each rank's domain. The last ranks of a domain are the ones that lose theirs."""
    kept = Counter(allocation.domains.totals()) - lost
    places: list[Values | None] = []
    for values, count in allocation.domains.counts:
        staying = min(count, kept[values])
        kept[values] -= staying
        places += [values] * staying + [None] * (count - staying)
    return places


def _with_ranks(allocation: Allocation, places: Sequence[Values | None]) -> Allocation:
    counts = tuple((values, len(list(run))) for values, run in groupby(places) if values)
    return replace(allocation, domains=Domains(allocation.domains.levels, counts))


def _find_spare(
    capacity: Capacity, request: TopologyRequest, kept: Allocation, pods: int
) -> Allocation | None:
    room = capacity.room(request.flavor.levels, request.requirements)
    if kept.domains.counts:
        roomy = (each for each in _around(capacity, room, request, kept) if room.of(each) >= pods)
        domain = next(roomy, None)
    else:
        domain = find_domain(room, request.spec, pods)
    return request.allocation(distribute(room, request.spec, domain, pods)) if domain else None


def _around(
    capacity: Capacity, room: FreeCapacity, request: TopologyRequest, kept: Allocation
) -> Iterator[Domain]:
    """The domains that hold all the places that are left, up to the widest that is allowed."""
    members, tree = capacity.members(kept.domains.levels), room.tree
    names = [name for values in kept.domains.totals() for name in members.get(values, ())]
    paths = {tree.leaf_of[name].values for name in names if name in tree.leaf_of}
    for depth in range(len(tree.levels), depths(tree.levels, request.spec)[-1] - 1, -1):
        if len(common := {path[:depth] for path in paths}) == 1:
            yield tree.domains[common.pop()]
