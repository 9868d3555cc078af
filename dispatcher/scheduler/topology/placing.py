"""Chooses the domains of one pod set, together with those of its group's leader."""

from collections.abc import Sequence
from dataclasses import replace

from dispatcher.api.formats.slices import group_of, slices_of
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.domains import Domain, FreeCapacity
from dispatcher.scheduler.topology.fitting import depths, distribute, find_domain
from dispatcher.scheduler.topology.model import Allocation
from dispatcher.scheduler.topology.requests import TopologyRequest
from dispatcher.scheduler.topology.slices import SlicedRoom, fit_in


def with_leaders(requests: Sequence[TopologyRequest]) -> list[TopologyRequest]:
    """Joins the two requests of each group into one. The first with a single pod is the leader."""
    joined: dict[object, TopologyRequest] = {}
    for request in requests:
        key = group_of(request.spec) or request
        if (other := joined.get(key)) is None:
            joined[key] = request
        else:
            leader, workers = (other, request) if other.pods == 1 else (request, other)
            joined[key] = replace(workers, leader=leader)
    return list(joined.values())


def may_fit(capacity: Capacity, request: TopologyRequest) -> bool:
    room = capacity.room(request.flavor.levels, request.requirements)
    if request.leader or slices_of(request.spec):
        return place(capacity, request) is not None
    return find_domain(room, request.spec, request.pods) is not None


def place(capacity: Capacity, request: TopologyRequest) -> list[Allocation] | None:
    """Returns the allocations in the fullest domain that fits, at the lowest level that has one."""
    room = capacity.room(request.flavor.levels, request.requirements)
    slices, leader = slices_of(request.spec), request.leader
    if not slices and leader is None:
        domain = find_domain(room, request.spec, request.pods)
        shares = domain and distribute(room, request.spec, domain, request.pods)
        return [request.allocation(shares)] if shares else None
    if leader and leader.flavor.levels != request.flavor.levels:
        return None
    sliced = SlicedRoom(room, slices)
    costs = _leader_costs(capacity, room, leader) if leader else None
    capacity.steps += len(room.tree.domains)
    for depth in depths(room.tree.levels, request.spec):
        for domain in sorted(room.tree.at_depth[depth], key=sliced.of):
            if fit := fit_in(sliced, request.spec, domain, request.pods, costs):
                own = request.allocation(fit.shares)
                return (
                    [leader.allocation([(fit.leader, 1)]), own] if leader and fit.leader else [own]
                )
    return None


def _leader_costs(
    capacity: Capacity, workers: FreeCapacity, leader: TopologyRequest
) -> dict[Domain, int]:
    """For each lowest domain that fits the leader: how many workers it displaces at least."""
    room = capacity.room(leader.flavor.levels, leader.requirements)
    taken = dict(leader.requirements.requests)
    costs: dict[Domain, int] = {}
    for node, fitting in room.on_node.items():
        if fitting:
            before = workers.on_node.get(node, 0)
            beside = min(
                (capacity.free(node, resource) - taken.get(resource, 0)) // amount
                for resource, amount in workers.requirements.requests
            )
            cost, leaf = max(0, before - beside), workers.tree.leaf_of[node]
            costs[leaf] = min(cost, costs.get(leaf, cost))
    return costs
