"""What a Workload asks of one ClusterQueue: the flavors that each part of it may use."""

from collections.abc import Mapping
from dataclasses import dataclass

from dispatcher.admission.matching import mismatch
from dispatcher.admission.model import (
    PODS,
    Flavor,
    FlavorResource,
    PodSet,
    ResourceGroup,
    WaitReason,
    Workload,
)
from dispatcher.admission.queue import Queue
from dispatcher.admission.quota import Cell
from dispatcher.admission.reasons import Refusal
from dispatcher.admission.usage import least_count, needed_count
from dispatcher.api.selectors import selector_matches


@dataclass(frozen=True, slots=True)
class Option:
    flavor: str
    per_pod: tuple[tuple[Cell, int], ...]


@dataclass(frozen=True, slots=True)
class Part:
    """One pod set's requests within one resource group. They share a flavor."""

    pod_set: int
    name: str
    options: tuple[Option, ...]
    mismatches: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Demand:
    parts: tuple[Part, ...] = ()
    counts: tuple[int, ...] = ()
    least_counts: tuple[int, ...] = ()
    refusal: Refusal | None = None
    """Set if no amount of free quota would help."""


def find_demand(
    workload: Workload, queue: Queue, flavors: Mapping[str, Flavor], labels: Mapping[str, str]
) -> Demand:
    if not selector_matches(queue.spec.namespace_selector, labels):
        note = (
            f"namespace {workload.key.namespace} doesn't match the namespaceSelector"
            f" of ClusterQueue {queue.name}"
        )
        return Demand(refusal=Refusal(WaitReason.NAMESPACE, [note]))
    covered = {resource for group in queue.spec.groups for resource in group.resources}
    parts, notes = [], []
    for index, pod_set in enumerate(workload.pod_sets):
        requests = {resource: max(0, amount) for resource, amount in pod_set.requests.items()}
        if PODS in covered:
            requests[PODS] = 1
        notes += [
            f"resource {resource} of pod set {pod_set.name} unavailable in ClusterQueue"
            for resource, amount in requests.items()
            if resource not in covered and amount and needed_count(pod_set)
        ]
        for group in queue.spec.groups:
            if asked := {name: requests[name] for name in group.resources if name in requests}:
                names, mismatches = _usable(pod_set, group, flavors, workload.required_flavor)
                options = tuple(_option(queue, name, asked) for name in names)
                parts.append(Part(index, pod_set.name, options, mismatches))
                if not options:
                    notes += mismatches or [f"no flavor offers {', '.join(asked)}"]
    if notes:
        return Demand(refusal=Refusal(WaitReason.NO_FLAVOR, notes))
    return Demand(
        tuple(parts),
        tuple(map(needed_count, workload.pod_sets)),
        tuple(map(least_count, workload.pod_sets)),
    )


def _usable(
    pod_set: PodSet, group: ResourceGroup, flavors: Mapping[str, Flavor], required: str
) -> tuple[list[str], tuple[str, ...]]:
    names = [required] if required in group.flavors else list(group.flavors)
    faults = {name: mismatch(pod_set, flavors[name]) for name in names}
    return (
        [name for name, fault in faults.items() if not fault],
        tuple(f"{fault} for pod set {pod_set.name}" for fault in faults.values() if fault),
    )


def _option(queue: Queue, flavor: str, requests: Mapping[str, int]) -> Option:
    cells = [queue.cell(FlavorResource(flavor, resource)) for resource in requests]
    return Option(flavor, tuple(zip(cells, requests.values(), strict=True)))
