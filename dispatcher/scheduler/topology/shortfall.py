"""How near a pod set came to fitting, in words."""

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.keys import HOSTNAME
from dispatcher.api.objects import Json
from dispatcher.scheduler.model import PODS
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity
from dispatcher.scheduler.topology.fitting import depths

_CAUSES_SHOWN = 4


def describe_shortfall(
    capacity: Capacity, room: FreeCapacity, request: Json | None, pods: int
) -> str:
    """Such as "needs 6 GPUs in one rack; the best has 4"."""
    left_out = _left_out(room)
    if not room.on_node:
        return f"has no node to go to ({left_out or 'none matches its node labels and affinity'})"
    levels = room.tree.levels
    depth = depths(levels, request)[-1]
    domains = room.tree.at_depth[depth]
    best = max(domains, key=room.of)
    if not room.of(best):
        best = next(each for each in domains if _usable_nodes(room, each))
    resource, each = _scarcest(capacity, room, best)
    needs = f"needs {_amount(resource, each * pods)}"
    has = format_amount(resource, each * room.of(best))
    if depth:
        shortfall = f"{needs} in one {_noun(levels[depth - 1])}; the best has {has}"
    else:
        shortfall = f"{needs}; all nodes together have {has}"
    details = filter(None, (f"room for {room.of(best)} of {pods} whole pods", left_out))
    return f"{shortfall} ({'; '.join(details)})"


def _usable_nodes(room: FreeCapacity, domain: Domain) -> list[str]:
    return [name for name in domain.all_nodes() if name in room.on_node]


def _scarcest(capacity: Capacity, room: FreeCapacity, domain: Domain) -> tuple[str, int]:
    """The request that limits the pods most. At a tie, a device says more than CPU or memory."""
    nodes = _usable_nodes(room, domain)

    def plenty(request: tuple[str, int]) -> tuple[int, bool]:
        resource, each = request
        return sum(capacity.free(name, resource) // each for name in nodes), "/" not in resource

    return min(room.requirements.requests, key=plenty)


def _left_out(room: FreeCapacity) -> str:
    shown = sorted(room.left_out.items(), key=lambda each: (-each[1], each[0]))[:_CAUSES_SHOWN]
    return "nodes left out: " + ", ".join(f"{n} {cause}" for cause, n in shown) if shown else ""


def _amount(resource: str, amount: int) -> str:
    text = format_amount(resource, amount)
    plural = "" if text == "1" else "s"
    if resource.endswith("/gpu") or resource == "cpu":
        return f"{text} {resource.rpartition('/')[2].upper()}{plural}"
    return f"{text} pod{plural}" if resource == PODS else f"{text} of {resource}"


def _noun(level: str) -> str:
    """`example.com/topology-rack` is a rack."""
    return "node" if level == HOSTNAME else level.rpartition("/")[2].removeprefix("topology-")
