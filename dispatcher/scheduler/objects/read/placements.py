"""Adds what a dispatched Workload's placement says to the engine's input: its worker and charge.

`status.admission` cannot be changed once it is set. If the winner admitted fewer pods or larger
requests, the placement records that, and the job is charged for what really runs.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from dispatcher.api import types
from dispatcher.api.placement import Placement, UnreadablePlacementError, peek_placement
from dispatcher.scheduler import model
from dispatcher.scheduler.fleet.forecast import Forecast

STALLS_AFTER = 3.0
"""For how many seconds every worker must decline a job before it counts as stalled. A worker may
free the room of a job a moment later than the manager does.
"""


class Dispatching(Protocol):
    """What admission needs of the manager's dispatch, to admit jobs knowing where they will run."""

    forecast: Forecast

    def describe(self, workload: types.Workload) -> tuple[Hashable, float]:
        """Returns the Workload's `FleetJob.constraints` and its `FleetJob.time_limit`."""


def placement_of(workload: types.Workload) -> Placement:
    """Reads the placement record. An unreadable one starts nothing, so it counts as empty."""
    try:
        return peek_placement(workload)
    except UnreadablePlacementError:
        return Placement()


def stalls_at(placement: Placement, admission: model.Admission | None) -> float | None:
    """Returns when the job counts as stalled, or None unless the workers are declining it.

    The record may still describe an earlier race, so no time before this reservation counts.
    """
    if admission is None or placement.winner or placement.declined_since is None:
        return None
    return max(placement.declined_since, admission.reserved_at) + STALLS_AFTER


def with_placement(
    workload: model.Workload,
    placement: Placement,
    described: tuple[Hashable, float],
    groups: Sequence[model.ResourceGroup],
    now: float,
) -> model.Workload:
    """Returns the Workload with its `fleet_job`, and with the charge that its placement records.

    `groups` are those of its ClusterQueue. `workload.pod_sets` must be as its templates say.
    """
    winner, reserved = placement.winner, workload.admission
    pod_sets, admission = workload.pod_sets, reserved
    if placement.requests:
        covered = {resource for group in groups for resource in group.resources}
        pod_sets = tuple(
            _raise(pod_set, placement.requests.get(pod_set.name, {}), covered)
            for pod_set in pod_sets
        )
    if reserved and (placement.requests or (winner and winner.counts)):
        by_name = {pod_set.name: pod_set for pod_set in pod_sets}
        charged = (
            _charge(assigned, by_name.get(assigned.name), placement, groups)
            for assigned in reserved.pod_sets
        )
        admission = replace(reserved, pod_sets=tuple(charged))
    due, sole = (
        stalls_at(placement, reserved),
        placement.nominated[0] if len(placement.nominated) == 1 else "",
    )
    job = model.FleetJob(
        *described,
        worker=winner.worker if winner else placement.head_start or sole,
        started_at=winner.since if winner else None,
        stalled=due is not None and due <= now,
        charge_raised=winner is None and admission != reserved,
        size_in_doubt=bool(placement.requests),
    )
    return replace(workload, pod_sets=pod_sets, admission=admission, fleet_job=job)


def _raise(pod_set: model.PodSet, admitted: Mapping[str, int], covered: set[str]) -> model.PodSet:
    def at_least(own: Mapping[str, int]) -> dict[str, int]:
        larger = ((name, n) for name, n in admitted.items() if n > own.get(name, 0))
        return {**own, **{name: amount for name, amount in larger if name in covered}}

    on_node = pod_set.node_requests and at_least(pod_set.node_requests)
    return replace(pod_set, requests=at_least(pod_set.requests), node_requests=on_node)


def _charge(
    assigned: model.PodSetAssignment,
    pod_set: model.PodSet | None,
    placement: Placement,
    groups: Sequence[model.ResourceGroup],
) -> model.PodSetAssignment:
    counts = placement.winner.counts if placement.winner else {}
    count = max(0, min(counts.get(assigned.name, assigned.count), assigned.count))
    flavors = dict(assigned.flavors)
    usage = {name: n * count // max(assigned.count, 1) for name, n in assigned.usage.items()}
    for resource in placement.requests.get(assigned.name, ()):
        flavor = flavors.get(resource) or _flavor_for(resource, flavors, groups)
        per_pod = pod_set.requests.get(resource, 0) if pod_set else 0
        if flavor and (per_pod or resource in usage):
            flavors[resource], usage[resource] = flavor, per_pod * count
    return replace(assigned, count=count, flavors=flavors, usage=usage)


def _flavor_for(
    resource: str, assigned: Mapping[str, str], groups: Sequence[model.ResourceGroup]
) -> str:
    """For a resource that only the worker added: the flavor of the rest of its resource group."""
    for group in groups:
        if resource in group.resources and group.order:
            return next((assigned[r] for r in group.resources if r in assigned), group.order[0])
    return ""
