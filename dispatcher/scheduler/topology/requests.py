"""Derives what each pod set of a Workload requires of nodes, once its flavors are chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.api import types
from dispatcher.api.formats.topology import Domains, named_levels
from dispatcher.api.keys import HOSTNAME
from dispatcher.scheduler.model import PODS, Flavor, PodSet, PodSetAssignment, Workload
from dispatcher.scheduler.quota.usage import needed_count
from dispatcher.scheduler.topology.fitting import PodCounts
from dispatcher.scheduler.topology.model import Allocation, PodRequirements, Requests


@dataclass(frozen=True, slots=True, eq=False)
class TopologyRequest:
    """The pods of one pod set that need a topology assignment. `spec` is its `topologyRequest`."""

    pod_set: str
    flavor: Flavor
    """The assigned flavor whose Topology is used."""
    requirements: PodRequirements
    spec: types.TopologyRequest | None
    pods: int
    leader: "TopologyRequest | None" = None
    """The other pod set of its group, once `with_leaders` has joined them."""

    def allocation(self, shares: PodCounts) -> Allocation:
        """Builds the allocation. A hostname identifies a node, so higher levels are left out."""
        levels = self.flavor.levels
        first = len(levels) - 1 if levels[-1] == HOSTNAME else 0
        counts = tuple((domain.values[first:], pods) for domain, pods in shares)
        return Allocation(
            self.pod_set, self.requirements, Domains(levels[first:], counts), self.pods
        )


def find_topology_requests(
    workload: Workload, assignments: Sequence[PodSetAssignment], flavors: Mapping[str, Flavor]
) -> list[TopologyRequest]:
    """Returns a request for each pod set that has pods and a flavor with a Topology."""
    requests = []
    for pod_set, assignment in _paired(workload, assignments):
        own = _flavors_of(assignment, flavors)
        named = set(named_levels(pod_set.topology_request))
        fit = (flavor for flavor in own if flavor.levels and named.issubset(flavor.levels))
        if assignment.count and (flavor := next(fit, None)):
            requirements = _requirements(pod_set, own)
            requests.append(
                TopologyRequest(
                    pod_set.name, flavor, requirements, pod_set.topology_request, assignment.count
                )
            )
    return requests


def find_allocations(
    workload: Workload, assignments: Sequence[PodSetAssignment], flavors: Mapping[str, Flavor]
) -> list[Allocation]:
    """Reads the topology assignments that the pod sets already have."""
    return [
        Allocation(
            pod_set.name,
            _requirements(pod_set, _flavors_of(assignment, flavors)),
            Domains.read(assignment.topology),
            min(assignment.count, needed_count(pod_set)),
        )
        for pod_set, assignment in _paired(workload, assignments)
        if assignment.topology is not None
    ]


def as_requests(amounts: Mapping[str, int]) -> Requests:
    return (*((name, n) for name, n in amounts.items() if n > 0 and name != PODS), (PODS, 1))


def _paired(
    workload: Workload, assignments: Sequence[PodSetAssignment]
) -> list[tuple[PodSet, PodSetAssignment]]:
    pod_sets = {pod_set.name: pod_set for pod_set in workload.pod_sets}
    return [
        (pod_sets[assignment.name], assignment)
        for assignment in assignments
        if assignment.name in pod_sets
    ]


def _flavors_of(assignment: PodSetAssignment, flavors: Mapping[str, Flavor]) -> list[Flavor]:
    return [flavors[name] for name in sorted(set(assignment.flavors.values())) if name in flavors]


def _requirements(pod_set: PodSet, flavors: Sequence[Flavor]) -> PodRequirements:
    """Returns the pod's requirements, with the node labels and tolerations that its flavors add."""
    labels = {key: value for flavor in flavors for key, value in flavor.node_labels.items()}
    return PodRequirements(
        as_requests(pod_set.allocatable_requests),
        {**labels, **pod_set.node_selector},
        pod_set.node_affinity,
        (
            *pod_set.tolerations,
            *(toleration for flavor in flavors for toleration in flavor.tolerations),
        ),
    )
