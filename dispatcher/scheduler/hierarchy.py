"""Groups ClusterQueues and Cohorts into trees, and finds the queues that cannot be active."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dispatcher.scheduler.model import ClusterQueue, Cohort, Flavor, Inactive
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import Node

MAX_DEPTH = 100


@dataclass(slots=True)
class Blueprint:
    """All that the decisions within one tree depend on."""

    cohorts: dict[str, Cohort] = field(default_factory=dict)
    queues: dict[str, ClusterQueue] = field(default_factory=dict)
    flavors: dict[str, Flavor | None] = field(default_factory=dict)


@dataclass(slots=True)
class Layout:
    blueprints: dict[tuple[str, str], Blueprint] = field(default_factory=dict)
    """By the kind and name of the root."""
    broken: dict[str, Inactive] = field(default_factory=dict)
    """The cohorts that lead to no root."""


def lay_out(
    queues: Iterable[ClusterQueue], cohorts: Mapping[str, Cohort], flavors: Mapping[str, Flavor]
) -> Layout:
    layout, specs = Layout(), list(queues)
    names = {*cohorts, *(c.parent for c in cohorts.values()), *(q.cohort for q in specs)} - {""}
    homes: dict[str, Blueprint] = {}
    for name in sorted(names):
        root = _root_of(name, cohorts)
        if isinstance(root, Inactive):
            layout.broken[name] = root
        else:
            homes[name] = layout.blueprints.setdefault(("Cohort", root), Blueprint())
            homes[name].cohorts[name] = cohorts.get(name) or Cohort(name)
    for spec in specs:
        if spec.cohort in layout.broken:
            continue
        home = homes.get(spec.cohort) or Blueprint()
        if not spec.cohort:
            layout.blueprints["ClusterQueue", spec.name] = home
        home.queues[spec.name] = spec
        home.flavors.update((name, flavors.get(name)) for name in _flavor_names(spec))
    return layout


def build(blueprint: Blueprint, queues: Mapping[str, Queue]) -> Node:
    """Links new cohort nodes to the queues, which keep their usage. Returns the root."""
    cohorts = {name: Node(name) for name in blueprint.cohorts}
    members: list[tuple[Node, Cohort | ClusterQueue, str]] = [
        *((cohorts[name], spec, spec.parent) for name, spec in blueprint.cohorts.items()),
        *((queues[name], spec, spec.cohort) for name, spec in sorted(blueprint.queues.items())),
    ]
    for node, spec, parent in members:
        node.configure(spec.groups, spec.weight)
        node.parent = cohorts.get(parent)
        if node.parent is not None:
            node.parent.children.append(node)
    *_, root = members[0][0].path()
    root.total_up()
    return root


def find_inactive(
    spec: ClusterQueue, layout: Layout, flavors: Mapping[str, Flavor]
) -> Inactive | None:
    if cause := spec.inactive or layout.broken.get(spec.cohort):
        return cause
    if missing := [name for name in _flavor_names(spec) if name not in flavors]:
        names = ", ".join(missing)
        return Inactive(
            "FlavorNotFound",
            f"Can't admit new workloads: references missing ResourceFlavor(s): {names}",
        )
    for flavor in () if spec.dispatches else map(flavors.__getitem__, _flavor_names(spec)):
        if flavor.topology and not flavor.levels:
            return Inactive(
                "TopologyNotFound",
                f"Can't admit new workloads: Topology {flavor.topology}, "
                f"which ResourceFlavor {flavor.name} names, does not exist",
            )
    return None


def _flavor_names(spec: ClusterQueue) -> list[str]:
    return [name for group in spec.groups for name in group.flavors]


def _root_of(name: str, cohorts: Mapping[str, Cohort]) -> str | Inactive:
    path = [name]
    while (cohort := cohorts.get(path[-1])) and cohort.parent:
        if cohort.parent in path:
            cycle = " -> ".join([*path, cohort.parent])
            return Inactive(
                "CohortCycle", f"Can't admit new workloads: the cohorts form a cycle: {cycle}"
            )
        if len(path) == MAX_DEPTH:
            return Inactive(
                "CohortTooDeep",
                f"Can't admit new workloads: cohort {name} is more than {MAX_DEPTH} levels deep",
            )
        path.append(cohort.parent)
    return path[-1]
