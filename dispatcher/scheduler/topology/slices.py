"""Fits a pod set whose pods come in slices, or that shares its domain with a leader.

A domain at a slice's level counts only whole slices, so the sums in the tree stay exact, and the
rules of `fitting.py` apply unchanged. The leader and a last slice that is not full are placed
first, each where it takes the least room from the whole slices.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dispatcher.api import types
from dispatcher.api.formats.slices import Slice
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity
from dispatcher.scheduler.topology.fitting import PodCounts, distribute


class SlicedRoom:
    """How many pods fit in each domain in whole slices. It reads `room` only when asked."""

    def __init__(self, room: FreeCapacity, slices: Sequence[Slice]) -> None:
        self.tree = room.tree
        self.slices = slices
        self._room = room
        self._sizes = {self.tree.levels.index(level) + 1: size for level, size in slices}
        self._unrounded: dict[int, int] = {}

    def of(self, domain: Domain) -> int:
        return self._whole(domain, self.unrounded(domain))

    def unrounded(self, domain: Domain) -> int:
        """As `of`, but with the room that is too little for one more of the domain's own slices."""
        if (pods := self._unrounded.get(domain.number)) is None:
            pods = sum(map(self.of, domain.children)) if domain.children else self._room.of(domain)
            self._unrounded[domain.number] = pods
        return pods

    def loss(self, within: Domain, domain: Domain, pods: int) -> int:
        """How much room `within` would lose if a domain inside it had room for so many fewer."""
        return next(lost for step, _, lost in self._losses(domain, pods) if step is within)

    def take(self, leaf: Domain, pods: int) -> None:
        for step, left, _ in list(self._losses(leaf, pods)):
            self._unrounded[step.number] = left

    def without_losses(self, within: Domain) -> None:
        """Undoes every `take` inside a domain."""
        step = within.parent
        while step is not None:
            self._unrounded.pop(step.number, None)
            step = step.parent
        for domain in _below(within):
            self._unrounded.pop(domain.number, None)

    def _losses(self, domain: Domain, pods: int) -> Iterator[tuple[Domain, int, int]]:
        step: Domain | None = domain
        while step is not None:
            left = self.unrounded(step) - pods
            pods = self.of(step) - self._whole(step, left)
            yield step, left, pods
            step = step.parent

    def _whole(self, domain: Domain, pods: int) -> int:
        return pods - pods % self._sizes.get(len(domain.values), 1)


@dataclass(frozen=True, slots=True)
class Fit:
    shares: PodCounts
    leader: Domain | None


def fit_in(
    room: SlicedRoom,
    request: types.TopologyRequest | None,
    domain: Domain,
    pods: int,
    leader_costs: Mapping[Domain, int] | None = None,
) -> Fit | None:
    """Fits the pods in one domain, in the order of their ranks.

    `leader_costs` has each lowest domain that fits the leader, with the pods that it displaces.
    """
    rest = pods % room.slices[0].size if room.slices else 0
    if room.of(domain) < pods - rest:
        return None
    try:
        leader = None
        if leader_costs is not None:
            leaves = (leaf for leaf in _below(domain) if leaf in leader_costs)
            leader = min(
                leaves,
                key=lambda leaf: (room.loss(domain, leaf, leader_costs[leaf]), leader_costs[leaf]),
                default=None,
            )
            if leader is None:
                return None
            room.take(leader, leader_costs[leader])
        last = _fit_last_slice(room, request, domain, rest) if rest else []
        if last is None or room.of(domain) < pods - rest:
            return None
        whole = distribute(room, request, domain, pods - rest) if pods > rest else []
        return Fit([*whole, *last], leader)
    finally:
        room.without_losses(domain)


def _fit_last_slice(
    room: SlicedRoom, request: types.TopologyRequest | None, within: Domain, pods: int
) -> PodCounts | None:
    """It is counted in whole slices of the next layer, and then cut to its size."""
    step = room.slices[1].size if len(room.slices) > 1 else 1
    counted, depth = -(-pods // step) * step, room.tree.levels.index(room.slices[0].level) + 1
    homes = (
        domain
        for domain in _below(within)
        if len(domain.values) == max(depth, len(within.values))
        and room.unrounded(domain) >= counted
    )
    home = min(
        homes,
        key=lambda home: (room.loss(within, home, counted), room.unrounded(home)),
        default=None,
    )
    if home is None:
        return None
    shares = []
    for leaf, share in distribute(room, request, home, counted):
        room.take(leaf, share)
        if taken := min(share, pods):
            shares.append((leaf, taken))
            pods -= taken
    return shares


def _below(domain: Domain) -> Iterator[Domain]:
    """The domain itself, and every domain inside it."""
    yield domain
    for child in domain.children:
        yield from _below(child)
