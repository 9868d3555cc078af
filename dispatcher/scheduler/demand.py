"""What a Workload asks of one ClusterQueue: the flavors that each part of it may use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from dispatcher.api.selectors import selector_matches
from dispatcher.api.topology_request import closeness
from dispatcher.scheduler.matching import mismatch, topology_mismatch
from dispatcher.scheduler.model import (
    PODS,
    Flavor,
    FlavorResource,
    PodSet,
    ResourceGroup,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import Cell
from dispatcher.scheduler.reasons import Refusal
from dispatcher.scheduler.usage import least_count, needed_count

if TYPE_CHECKING:
    from dispatcher.scheduler.flavors import Assignment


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


@dataclass(slots=True)
class Demand:
    parts: tuple[Part, ...] = ()
    counts: tuple[int, ...] = ()
    least_counts: tuple[int, ...] = ()
    has_choice: bool = False
    refusal: Refusal | None = None
    """Set if no amount of free quota would help."""
    first_choices: dict[int, "Assignment"] = field(default_factory=dict)
    """Earlier assignments of every part to its first flavor, by how far they borrowed."""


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
    parts: list[Part] = []
    notes = [
        f"the required flavor {name} is not in ClusterQueue {queue.name}"
        for name in (() if workload.runs_elsewhere else workload.required_flavors)
        if all(name not in group.flavors for group in queue.spec.groups)
    ]
    for index, pod_set in enumerate(workload.pod_sets):
        requests = {resource: max(0, amount) for resource, amount in pod_set.requests.items()}
        if PODS in covered:
            requests[PODS] = 1
        notes += [
            f"resource {resource} of pod set {pod_set.name} unavailable in ClusterQueue"
            for resource, amount in requests.items()
            if resource not in covered and amount and needed_count(pod_set)
        ]
        first = len(parts)
        for group in queue.spec.groups:
            if asked := {name: requests[name] for name in group.resources if name in requests}:
                names, mismatches = _usable(pod_set, group, flavors, workload.required_flavors)
                options = tuple(_option(queue, name, asked) for name in names)
                parts.append(Part(index, pod_set.name, options, mismatches))
                if not options:
                    notes += mismatches or [f"no flavor offers {', '.join(asked)}"]
        places_here = not queue.spec.dispatches and needed_count(pod_set)
        if places_here and closeness(pod_set.topology_request) and not notes:
            parts[first:], notes = _with_topology(pod_set, parts[first:], flavors)
    if notes:
        return Demand(refusal=Refusal(WaitReason.NO_FLAVOR, notes))
    return Demand(
        tuple(parts),
        tuple(map(needed_count, workload.pod_sets)),
        tuple(map(least_count, workload.pod_sets)),
        any(len(part.options) > 1 for part in parts),
    )


def _usable(
    pod_set: PodSet, group: ResourceGroup, flavors: Mapping[str, Flavor], required: tuple[str, ...]
) -> tuple[list[str], tuple[str, ...]]:
    names = [name for name in group.flavors if name in required] or list(group.flavors)
    faults = {name: mismatch(pod_set, flavors[name]) for name in names}
    return (
        [name for name, fault in faults.items() if not fault],
        tuple(f"{fault} for pod set {pod_set.name}" for fault in faults.values() if fault),
    )


def _with_topology(
    pod_set: PodSet, parts: list[Part], flavors: Mapping[str, Flavor]
) -> tuple[list[Part], list[str]]:
    """One resource group with such flavors is enough; the others then only count quota."""
    notes: list[str] = []
    narrowed, placeable = [], False
    for part in parts:
        faults = [topology_mismatch(pod_set, flavors[each.flavor]) for each in part.options]
        told = [f"{fault} for pod set {pod_set.name}" for fault in faults if fault]
        options = tuple(each for each, fault in zip(part.options, faults, strict=True) if not fault)
        placeable |= bool(options)
        notes += (*part.mismatches, *told)
        if options:
            narrowed.append(replace(part, options=options, mismatches=(*part.mismatches, *told)))
        else:
            narrowed.append(part)
    if placeable:
        return narrowed, []
    return parts, notes or [f"pod set {pod_set.name} asks for a topology, but for no resource"]


def _option(queue: Queue, flavor: str, requests: Mapping[str, int]) -> Option:
    cells = [queue.cell(FlavorResource(flavor, resource)) for resource in requests]
    return Option(flavor, tuple(zip(cells, requests.values(), strict=True)))
