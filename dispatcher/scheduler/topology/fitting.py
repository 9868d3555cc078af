"""Choosing domains for the pods of one pod set.

The pods are alike, so a domain holds exactly the sum of what its nodes hold, and a fit is found
whenever there is one. Every choice takes the tightest domain that will do, which leaves the roomy
ones to larger jobs. The result is in the tree's order, so neighbouring ranks are neighbours.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dispatcher.api.formats.topology import level_of
from dispatcher.api.objects import Json
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity

PodCounts = list[tuple[Domain, int]]
_Split = Callable[[FreeCapacity, Sequence[Domain], int], Iterator[tuple[Domain, int]]]


def depths(levels: tuple[str, ...], request: Json | None) -> range:
    """At which depths one domain may hold all the pods, the best first. The root is at 0."""
    if not request or not (level := level_of(request)):
        return range(1)
    depth = levels.index(level) + 1
    return range(depth, depth - 1 if request.get("required") else -1, -1)


def find_domain(room: FreeCapacity, request: Json | None, pods: int) -> Domain | None:
    for depth in depths(room.tree.levels, request):
        if (domain := _tightest(room, room.tree.at_depth[depth], pods)) is not None:
            return domain
    return None


def distribute(room: FreeCapacity, request: Json | None, domain: Domain, pods: int) -> PodCounts:
    """The narrowest domains for pods that fit in `domain`."""
    split = _into_fewest if level_of(request) else _into_gaps
    shares = [(domain, pods)]
    for _ in range(len(domain.values), len(room.tree.levels)):
        shares = _descend(room, shares, split)
    return sorted(shares, key=lambda share: share[0].number)


def _descend(room: FreeCapacity, shares: PodCounts, split: _Split) -> PodCounts:
    return [part for domain, pods in shares for part in split(room, domain.children, pods)]


def _tightest(room: FreeCapacity, domains: Iterable[Domain], pods: int) -> Domain | None:
    return min((each for each in domains if room.of(each) >= pods), key=room.of, default=None)


def _into_fewest(
    room: FreeCapacity, domains: Sequence[Domain], pods: int
) -> Iterator[tuple[Domain, int]]:
    roomiest_first = sorted(domains, key=room.of, reverse=True)
    for index, domain in enumerate(roomiest_first):
        if room.of(domain) >= pods:
            yield _tightest(room, roomiest_first[index:], pods) or domain, pods
            return
        yield domain, room.of(domain)
        pods -= room.of(domain)


def _into_gaps(
    room: FreeCapacity, domains: Sequence[Domain], pods: int
) -> Iterator[tuple[Domain, int]]:
    """Pods that need not be close take the room that is of least use to those that do."""
    for domain in sorted(domains, key=room.of):
        if taken := min(room.of(domain), pods):
            yield domain, taken
            pods -= taken
