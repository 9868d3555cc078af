"""Chooses topology domains for the pods of one pod set.

The pods are identical, so a domain fits exactly the sum of what its nodes fit, and an assignment is
found whenever one exists. Each choice takes the fullest domain that is large enough, which leaves
emptier ones for larger jobs. The result is in tree order, so adjacent ranks get nearby nodes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from dispatcher.api import types
from dispatcher.api.formats.topology import level_of
from dispatcher.scheduler.topology.domains import Domain, DomainTree


class Room(Protocol):
    """How many pods fit in each domain."""

    @property
    def tree(self) -> DomainTree: ...

    def of(self, domain: Domain) -> int: ...


PodCounts = list[tuple[Domain, int]]
_Split = Callable[[Room, Sequence[Domain], int], Iterator[tuple[Domain, int]]]


def depths(levels: tuple[str, ...], request: types.TopologyRequest | None) -> range:
    """Returns the depths at which one domain may hold all the pods, best first. The root is 0."""
    if not request or not (level := level_of(request)):
        return range(1)
    depth = levels.index(level) + 1
    return range(depth, depth - 1 if request.get("required") else -1, -1)


def find_domain(room: Room, request: types.TopologyRequest | None, pods: int) -> Domain | None:
    """Returns the fullest domain that fits all the pods, at the lowest level that has one."""
    for depth in depths(room.tree.levels, request):
        if (domain := _tightest(room, room.tree.at_depth[depth], pods)) is not None:
            return domain
    return None


def distribute(
    room: Room, request: types.TopologyRequest | None, domain: Domain, pods: int
) -> PodCounts:
    """Distributes pods that fit in `domain` over its domains of the lowest level."""
    split = _into_fewest if level_of(request) else _into_gaps
    shares = [(domain, pods)]
    for _ in range(len(domain.values), len(room.tree.levels)):
        shares = _descend(room, shares, split)
    return sorted(shares, key=lambda share: share[0].number)


def _descend(room: Room, shares: PodCounts, split: _Split) -> PodCounts:
    return [part for domain, pods in shares for part in split(room, domain.children, pods)]


def _tightest(room: Room, domains: Iterable[Domain], pods: int) -> Domain | None:
    return min((domain for domain in domains if room.of(domain) >= pods), key=room.of, default=None)


def _into_fewest(room: Room, domains: Sequence[Domain], pods: int) -> Iterator[tuple[Domain, int]]:
    roomiest_first = sorted(domains, key=room.of, reverse=True)
    for index, domain in enumerate(roomiest_first):
        if room.of(domain) >= pods:
            yield _tightest(room, roomiest_first[index:], pods) or domain, pods
            return
        yield domain, room.of(domain)
        pods -= room.of(domain)


def _into_gaps(room: Room, domains: Sequence[Domain], pods: int) -> Iterator[tuple[Domain, int]]:
    """Fills the fullest domains first. This is for pods that do not need to be close together."""
    for domain in sorted(domains, key=room.of):
        if taken := min(room.of(domain), pods):
            yield domain, taken
            pods -= taken
