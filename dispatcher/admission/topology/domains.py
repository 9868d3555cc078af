"""The nodes of a topology as a tree, and how many pods of one shape fit in each of its domains."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from dispatcher.admission.topology.model import UNSELECTED, Ask, Node, Requests
from dispatcher.api.topology_assignment import Values


@dataclass(slots=True, eq=False)
class Domain:
    number: int
    """Domains are numbered in the order of their values, so close numbers are close nodes."""
    values: Values
    parent: "Domain | None"
    children: list["Domain"] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    """Only at the narrowest level."""

    def all_nodes(self) -> Iterator[str]:
        yield from self.nodes
        for child in self.children:
            yield from child.all_nodes()


class DomainTree:
    def __init__(self, levels: tuple[str, ...], nodes: Iterable[Node]) -> None:
        self.levels = levels
        self.root = Domain(0, (), None)
        self.domains: dict[Values, Domain] = {(): self.root}
        self.at_depth: list[list[Domain]] = [[self.root], *([] for _ in levels)]
        self.leaf_of: dict[str, Domain] = {}
        members = [(values, node.name) for node in nodes if (values := node.values(levels))]
        for values, name in sorted(members):
            leaf = self.leaf_of[name] = self._domain(values)
            leaf.nodes.append(name)

    def nodes_in(self, values: Values) -> list[str]:
        leaf = self.domains.get(values)
        return leaf.nodes if leaf else []

    def _domain(self, values: Values) -> Domain:
        domain = self.domains.get(values)
        if domain is None:
            parent = self._domain(values[:-1])
            domain = self.domains[values] = Domain(len(self.domains), values, parent)
            parent.children.append(domain)
            self.at_depth[len(values)].append(domain)
        return domain


class Room:
    """Counted once, and then again only for the nodes that have changed."""

    def __init__(
        self,
        tree: DomainTree,
        ask: Ask,
        nodes: Iterable[Node],
        fitting: Callable[[str, Requests], int],
    ) -> None:
        self.tree = tree
        self.ask = ask
        self.on_node: dict[str, int] = {}
        """Has only the nodes that such a pod may use."""
        self.left_out: Counter[str] = Counter()
        """How many of the nodes that it selects it may not use, by cause."""
        for node in nodes:
            cause = ask.obstacle(node)
            if not cause and node.name in tree.leaf_of:
                self.on_node[node.name] = 0
            elif cause != UNSELECTED:
                missing = (level for level in tree.levels if level not in node.labels)
                self.left_out[cause or f"without the label {next(missing)}"] += 1
        self.changed = set(self.on_node)
        self._in_domain = [0] * len(tree.domains)
        self._fitting = fitting

    def of(self, domain: Domain) -> int:
        return self._in_domain[domain.number]

    def recount(self) -> None:
        on_node, in_domain = self.on_node, self._in_domain
        for name in self.changed:
            if name not in on_node:
                continue
            if change := self._fitting(name, self.ask.requests) - on_node[name]:
                on_node[name] += change
                domain: Domain | None = self.tree.leaf_of[name]
                while domain is not None:
                    in_domain[domain.number] += change
                    domain = domain.parent
        self.changed.clear()
