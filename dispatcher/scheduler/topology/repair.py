"""Finding the places that a running Workload has lost, and new ones close to the rest.

Only the ranks that lost their place move; every other rank keeps its node.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from dispatcher.api.topology_assignment import Domains, Values
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, Room
from dispatcher.scheduler.topology.fitting import depths, find_domain, share_out
from dispatcher.scheduler.topology.model import Claim
from dispatcher.scheduler.topology.wishes import Wish

Lost = dict[str, Counter[Values]]
"""How many places each pod set has lost in each domain."""


@dataclass(slots=True)
class Damage:
    failed: Lost = field(default_factory=dict)
    """In domains whose every node is gone, or has long been not ready."""
    closed: Lost = field(default_factory=dict)
    """Wanted by a pod now, in domains that take no pods, as when a node is drained."""
    doubtful: Lost = field(default_factory=dict)
    """Filled by other pods, or perhaps not wanted again. They matter if a pod goes on waiting."""
    pods_wait: bool = False
    next_failure: float | None = None
    """When a node that is not ready will count as failed."""


def assess(
    capacity: Capacity, workload: Key, claims: Sequence[Claim], now: float, timeout: float
) -> Damage:
    damage = Damage()
    for claim in claims:
        members = capacity.members(claim.domains.levels)
        bound = capacity.bound_by_domain(workload, claim)
        pods_wait = any(not pod.node for pod in capacity.pods_of(workload, claim.pod_set))
        damage.pods_wait |= pods_wait
        # Once some pods are done for good, an empty place may be one that nobody wants again.
        all_wanted = claim.needed >= sum(claim.domains.totals().values())
        for values, count in claim.domains.totals().items():
            nodes = [capacity.nodes[name] for name in members.get(values, ())]
            since = [node.unready_since for node in nodes if node.unready_since is not None]
            if len(since) == len(nodes) and (all_wanted or bound[values]):
                fails_at = max(since) + timeout if since else now
                if fails_at <= now:
                    _note(damage.failed, claim, values, count)
                else:
                    damage.next_failure = min(fails_at, damage.next_failure or fails_at)
            elif pods_wait and (vacant := count - bound[values]) > 0:
                usable = [node.name for node in nodes if not claim.ask.obstacle(node)]
                room = sum(capacity.fitting_unbooked(name, claim.ask.requests) for name in usable)
                lost = damage.closed if all_wanted and not usable else damage.doubtful
                _note(lost, claim, values, vacant - room)
    return damage


def joined(*losses: Lost) -> Lost:
    total: Lost = {}
    for lost in losses:
        for pod_set, places in lost.items():
            total.setdefault(pod_set, Counter()).update(places)
    return total


def replace_lost(
    capacity: Capacity,
    workload: Key,
    claims: Sequence[Claim],
    wishes: Mapping[str, Wish],
    lost: Lost,
) -> list[Claim] | None:
    """The claims with every lost place replaced, or None if some place cannot be."""
    capacity.suppose(workload, frozenset())
    ranks = {claim.pod_set: _ranks(claim, lost.get(claim.pod_set, Counter())) for claim in claims}
    mended = []
    with capacity.trial() as bookings:
        for claim in claims:
            capacity.book(workload, _with_ranks(claim, ranks[claim.pod_set]), bookings)
        for claim in claims:
            places = ranks[claim.pod_set]
            if missing := places.count(None):
                wish = wishes.get(claim.pod_set)
                spare = wish and _find_spare(capacity, wish, _with_ranks(claim, places), missing)
                if not spare or spare.domains.levels != claim.domains.levels:
                    return None
                capacity.book(Key(workload.namespace, ""), spare, bookings)
                fresh = iter(_ranks(spare, Counter()))
                places = [values or next(fresh) for values in places]
            mended.append(_with_ranks(claim, places))
    return mended


def _note(lost: Lost, claim: Claim, values: Values, places: int) -> None:
    if places > 0:
        lost.setdefault(claim.pod_set, Counter())[values] = places


def _ranks(claim: Claim, lost: Counter[Values]) -> list[Values | None]:
    """Each rank's domain. The last ranks of a domain are the ones that lose theirs."""
    kept = Counter(claim.domains.totals()) - lost
    places: list[Values | None] = []
    for values, count in claim.domains.counts:
        staying = min(count, kept[values])
        kept[values] -= staying
        places += [values] * staying + [None] * (count - staying)
    return places


def _with_ranks(claim: Claim, places: Sequence[Values | None]) -> Claim:
    counts = tuple((values, len(list(run))) for values, run in groupby(places) if values)
    return replace(claim, domains=Domains(claim.domains.levels, counts))


def _find_spare(capacity: Capacity, wish: Wish, kept: Claim, pods: int) -> Claim | None:
    room = capacity.room(wish.flavor.levels, wish.ask)
    if kept.domains.counts:
        roomy = (each for each in _around(capacity, room, wish, kept) if room.of(each) >= pods)
        domain = next(roomy, None)
    else:
        domain = find_domain(room, wish.spec, pods)
    return wish.claim(share_out(room, wish.spec, domain, pods)) if domain else None


def _around(capacity: Capacity, room: Room, wish: Wish, kept: Claim) -> Iterator[Domain]:
    """The domains that hold all the places that are left, up to the widest that is allowed."""
    members, tree = capacity.members(kept.domains.levels), room.tree
    names = [name for values in kept.domains.totals() for name in members.get(values, ())]
    paths = {tree.leaf_of[name].values for name in names if name in tree.leaf_of}
    for depth in range(len(tree.levels), depths(tree.levels, wish.spec)[-1] - 1, -1):
        if len(common := {path[:depth] for path in paths}) == 1:
            yield tree.domains[common.pop()]
