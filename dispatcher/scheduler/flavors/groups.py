"""Finds the groups of pod sets in a Workload, whose two members must get the same flavors."""

from collections.abc import Mapping, Sequence

from dispatcher.api.formats.slices import group_of
from dispatcher.scheduler.model import Flavor, PodSet, ResourceGroup


def partners(pod_sets: Sequence[PodSet]) -> dict[int, int]:
    """Maps the index of each pod set that is in a group to the index of the other."""
    first: dict[str, int] = {}
    found: dict[int, int] = {}
    for index, pod_set in enumerate(pod_sets):
        group = group_of(pod_set.topology_request)
        if group and (other := first.setdefault(group, index)) != index:
            found |= {index: other, other: index}
    return found


def shared_resources(
    partner: PodSet, groups: Sequence[ResourceGroup], flavors: Mapping[str, Flavor]
) -> dict[str, int]:
    """Requests of zero, by which a leader gets its partner's flavor though it needs no GPU."""
    return {
        resource: 0
        for group in groups
        if any(flavors[name].levels for name in group.flavors)
        for resource in group.resources
        if resource in partner.requests
    }
