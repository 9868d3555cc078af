"""The parts of Nodes and Pods that topology assignment needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dispatcher.api import types
from dispatcher.api.formats.selectors import requirement_matches
from dispatcher.api.formats.topology import Domains, Values
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.scheduler.flavors.matching import tolerates
from dispatcher.scheduler.model import Key

Requests = tuple[tuple[str, int], ...]
"""A pod's positive requests by resource. They always include one of the resource `pods`."""

UNSELECTED = "not selected"


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    labels: Mapping[str, str]
    allocatable: Mapping[str, int]
    taints: tuple[types.Taint, ...] = ()
    """Only the taints with the effect NoSchedule or NoExecute."""
    cordoned: bool = False
    unready_since: float | None = None

    def values(self, levels: tuple[str, ...]) -> Values | None:
        """Returns the node's label for each level.

        Returns None if it lacks one, which leaves it out of the Topology.
        """
        try:
            return tuple(map(self.labels.__getitem__, levels))
        except KeyError:
            return None


@dataclass(frozen=True, slots=True)
class Pod:
    """A pod that has not succeeded or failed."""

    node: str
    """The name of its node. Empty until the pod is bound."""
    requests: Requests
    workload: Key | None = None
    """Set, together with `pod_set`, if the pod belongs to a topology assignment."""
    pod_set: str = ""
    terminating: bool = False


@dataclass(frozen=True, slots=True)
class PodRequirements:
    """What one pod requires of a node."""

    requests: Requests
    selector: Mapping[str, str] = field(default_factory=dict)
    affinity: tuple[ReadOnlyJson, ...] = ()
    tolerations: tuple[types.Toleration, ...] = ()

    def obstacle(self, node: Node) -> str:
        """Returns why the pod may not use the node even if it has capacity, or the empty string."""
        if not self.selector.items() <= node.labels.items():
            return UNSELECTED
        if self.affinity and not any(_term_selects(term, node) for term in self.affinity):
            return UNSELECTED
        if node.unready_since is not None:
            return "not ready"
        if node.cordoned:
            return "cordoned"
        for taint in node.taints:
            if not any(tolerates(toleration, taint) for toleration in self.tolerations):
                return f"tainted {taint.get('key')}"
        return ""


@dataclass(frozen=True, slots=True)
class Allocation:
    """The topology assignment of one pod set: how many slots it has in each domain, one per pod."""

    pod_set: str
    requirements: PodRequirements
    domains: Domains
    needed: int
    """The number of its pods, less those that have finished and will not be replaced."""


class Booking(NamedTuple):
    """Capacity that is reserved on a node for pods that are not bound yet."""

    node: str
    requests: Requests
    pods: int


def _term_selects(term: ReadOnlyJson, node: Node) -> bool:
    expressions, fields = term.get("matchExpressions") or (), term.get("matchFields") or ()
    return (
        bool(expressions or fields)
        and all(requirement_matches(requirement, node.labels) for requirement in expressions)
        and all(
            requirement_matches(requirement, {"metadata.name": node.name}) for requirement in fields
        )
    )
