"""Describes by how much a pod set fails to fit in a topology domain."""

from dispatcher.api import types
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.slices import slices_of
from dispatcher.api.keys import HOSTNAME
from dispatcher.scheduler.model import PODS
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity
from dispatcher.scheduler.topology.fitting import depths
from dispatcher.scheduler.topology.slices import SlicedRoom

_CAUSES_SHOWN = 4


def describe_shortfall(
    capacity: Capacity, room: FreeCapacity, request: types.TopologyRequest | None, pods: int
) -> str:
    """Returns a phrase such as "needs 6 GPUs in one rack; the best has 4"."""
    left_out = _left_out(room)
    if not room.on_node:
        return f"has no node to go to ({left_out or 'none matches its node labels and affinity'})"
    levels = room.tree.levels
    depth = depths(levels, request)[-1]
    domains = room.tree.at_depth[depth]
    best = max(domains, key=room.of)
    if not room.of(best):
        best = next(domain for domain in domains if _usable_nodes(room, domain))
    resource, per_pod = _scarcest(capacity, room, best)
    needs = f"needs {_amount(resource, per_pod * pods)}"
    has = format_amount(resource, per_pod * room.of(best))
    if depth:
        shortfall = f"{needs} in one {_noun(levels[depth - 1])}; the best has {has}"
    else:
        shortfall = f"{needs}; all nodes together have {has}"
    details = filter(None, (f"room for {room.of(best)} of {pods} whole pods", left_out))
    return f"{shortfall} ({'; '.join(details)})"


def describe_missing_slices(
    room: FreeCapacity, request: types.TopologyRequest | None, pods: int
) -> str:
    """For pods that would fit if they were not in slices."""
    slices, levels = slices_of(request), room.tree.levels
    depth = depths(levels, request)[-1]
    best = max(map(SlicedRoom(room, slices).of, room.tree.at_depth[depth]))
    layers = " and ".join(f"every {size} in one {_noun(level)}" for level, size in slices)
    where = f"the best {_noun(levels[depth - 1])} has" if depth else "all nodes together have"
    return f"needs its {pods} pods with {layers}; {where} room for {best} in whole slices"


def _usable_nodes(room: FreeCapacity, domain: Domain) -> list[str]:
    return [name for name in domain.all_nodes() if name in room.on_node]


def _scarcest(capacity: Capacity, room: FreeCapacity, domain: Domain) -> tuple[str, int]:
    """Returns the request that limits the pods most. A tie goes to a device, such as a GPU."""
    nodes = _usable_nodes(room, domain)

    def plenty(request: tuple[str, int]) -> tuple[int, bool]:
        resource, per_pod = request
        return sum(capacity.free(name, resource) // per_pod for name in nodes), "/" not in resource

    return min(room.requirements.requests, key=plenty)


def _left_out(room: FreeCapacity) -> str:
    shown = sorted(room.left_out.items(), key=lambda item: (-item[1], item[0]))[:_CAUSES_SHOWN]
    return "nodes left out: " + ", ".join(f"{n} {cause}" for cause, n in shown) if shown else ""


def _amount(resource: str, amount: int) -> str:
    text = format_amount(resource, amount)
    plural = "" if text == "1" else "s"
    if resource.endswith("/gpu") or resource == "cpu":
        return f"{text} {resource.rpartition('/')[2].upper()}{plural}"
    return f"{text} pod{plural}" if resource == PODS else f"{text} of {resource}"


def _noun(level: str) -> str:
    """Returns a level's short name: "rack" for `example.com/topology-rack`."""
    return "node" if level == HOSTNAME else level.rpartition("/")[2].removeprefix("topology-")
