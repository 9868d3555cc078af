"""Arranges the nodes of a Topology as a tree of domains, and counts the pods that fit in each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from dispatcher.api.formats.topology import Values
from dispatcher.scheduler.topology.model import UNSELECTED, Node, PodRequirements, Requests


@dataclass(slots=True, eq=False)
class Domain:
    """The nodes that share their values of the first levels of a Topology, such as one rack."""

    number: int
    """Domains are numbered in the order of their values, so close numbers are close nodes."""
    values: Values
    parent: "Domain | None"
    children: Sequence["Domain"] = ()
    nodes: Sequence[str] = ()
    """The names of its nodes. Only a domain of the lowest level lists them."""

    def all_nodes(self) -> Iterator[str]:
        yield from self.nodes
        for child in self.children:
            yield from child.all_nodes()


Members = dict[Values, list[str]]
"""The nodes of each domain of the narrowest level."""


def group_nodes(levels: tuple[str, ...], nodes: Iterable[Node]) -> Members:
    members: Members = {}
    for node in nodes:
        if values := node.values(levels):
            members.setdefault(values, []).append(node.name)
    return members


class DomainTree:
    """The domains of one Topology. The root, at depth 0, contains all nodes."""

    def __init__(self, levels: tuple[str, ...], members: Members) -> None:
        self.levels = levels
        self.domains: dict[Values, Domain] = {}
        self.at_depth: list[list[Domain]] = [[] for _ in range(len(levels) + 1)]
        self.leaf_of: dict[str, Domain] = {}
        self._grow((), None, sorted(members), members)

    def _grow(
        self,
        values: Values,
        parent: Domain | None,
        leaves: Iterable[Values],
        members: Members,
    ) -> Domain:
        depth = len(values)
        domain = self.domains[values] = Domain(len(self.domains), values, parent)
        self.at_depth[depth].append(domain)
        if depth < len(self.levels):
            branches = groupby(leaves, itemgetter(slice(depth + 1)))
            domain.children = [self._grow(v, domain, below, members) for v, below in branches]
            return domain
        domain.nodes = members[values]
        for name in domain.nodes:
            self.leaf_of[name] = domain
        return domain


class FreeCapacity:
    """How many pods with the same requirements fit on each node and in each domain.

    All nodes are counted once. After that, `recount` visits only those that have changed.
    """

    def __init__(
        self,
        tree: DomainTree,
        requirements: PodRequirements,
        nodes: Iterable[Node],
        fitting: Callable[[str, Requests], int],
    ) -> None:
        self.tree = tree
        self.requirements = requirements
        self.on_node: dict[str, int] = {}
        """How many pods fit on each node. Nodes that such a pod may not use are absent."""
        self.left_out: Counter[str] = Counter()
        """How many nodes match the pod's selectors but cannot be used, by cause."""
        for node in nodes:
            cause = requirements.obstacle(node)
            if not cause and node.name in tree.leaf_of:
                self.on_node[node.name] = 0
            elif cause != UNSELECTED:
                missing = (level for level in tree.levels if level not in node.labels)
                self.left_out[cause or f"without the label {next(missing)}"] += 1
        # Not a set: on a large cluster, visiting the nodes in random order is twice as slow.
        self.changed = dict.fromkeys(self.on_node)
        self._in_domain = [0] * len(tree.domains)
        self._fitting = fitting

    def of(self, domain: Domain) -> int:
        return self._in_domain[domain.number]

    def recount(self) -> None:
        on_node, in_domain = self.on_node, self._in_domain
        for name in self.changed:
            if change := self._fitting(name, self.requirements.requests) - on_node[name]:
                on_node[name] += change
                domain: Domain | None = self.tree.leaf_of[name]
                while domain is not None:
                    in_domain[domain.number] += change
                    domain = domain.parent
        self.changed.clear()
