"""Groups ClusterQueues and Cohorts into trees, and finds the queues that cannot be active."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dispatcher.scheduler.model import ClusterQueue, Cohort, Flavor, Inactive
from dispatcher.scheduler.queue.state import ClusterQueueState
from dispatcher.scheduler.quota.tree import MAX_DEPTH, QuotaNode


@dataclass(slots=True)
class TreeSpec:
    """The cohorts, ClusterQueues and flavors of one tree. Its decisions depend on no others."""

    cohorts: dict[str, Cohort] = field(default_factory=dict)
    queues: dict[str, ClusterQueue] = field(default_factory=dict)
    flavors: dict[str, Flavor | None] = field(default_factory=dict)


@dataclass(slots=True)
class Hierarchy:
    """All cohort trees of a cluster. A ClusterQueue without a cohort is a tree of its own."""

    tree_specs: dict[tuple[str, str], TreeSpec] = field(default_factory=dict)
    """The trees, by the kind and name of their root."""
    broken: dict[str, Inactive] = field(default_factory=dict)
    """The cohorts that are in or below a cycle, or are nested too deeply."""


def group_into_trees(
    queues: Iterable[ClusterQueue], cohorts: Mapping[str, Cohort], flavors: Mapping[str, Flavor]
) -> Hierarchy:
    hierarchy, specs = Hierarchy(), list(queues)
    names = {*cohorts, *(c.parent for c in cohorts.values()), *(q.cohort for q in specs)} - {""}
    tree_of: dict[str, TreeSpec] = {}
    for name in sorted(names):
        root = _root_of(name, cohorts)
        if isinstance(root, Inactive):
            hierarchy.broken[name] = root
        else:
            tree_of[name] = hierarchy.tree_specs.setdefault(("Cohort", root), TreeSpec())
            tree_of[name].cohorts[name] = cohorts.get(name) or Cohort(name)
    for spec in specs:
        if spec.cohort in hierarchy.broken:
            continue
        tree_spec = tree_of.get(spec.cohort) or TreeSpec()
        if not spec.cohort:
            hierarchy.tree_specs["ClusterQueue", spec.name] = tree_spec
        tree_spec.queues[spec.name] = spec
        tree_spec.flavors.update((name, flavors.get(name)) for name in _flavor_names(spec))
    return hierarchy


def build_tree(tree_spec: TreeSpec, queues: Mapping[str, ClusterQueueState]) -> QuotaNode:
    """Links new cohort nodes to the queues, which keep their usage. Returns the root."""
    cohorts = {name: QuotaNode(name) for name in tree_spec.cohorts}
    members: list[tuple[QuotaNode, Cohort | ClusterQueue, str]] = [
        *((cohorts[name], spec, spec.parent) for name, spec in tree_spec.cohorts.items()),
        *((queues[name], spec, spec.cohort) for name, spec in sorted(tree_spec.queues.items())),
    ]
    for node, spec, parent in members:
        node.configure(spec.groups, spec.weight)
        if parent:
            cohorts[parent].add_child(node)
    *_, root = members[0][0].path()
    root.recompute()
    return root


def find_inactive(
    spec: ClusterQueue, hierarchy: Hierarchy, flavors: Mapping[str, Flavor]
) -> Inactive | None:
    """Returns why the ClusterQueue cannot admit Workloads, or None if it can."""
    if cause := spec.inactive or hierarchy.broken.get(spec.cohort):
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
