"""Nodes and pods as placement sees them, and what one pod asks of a node."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dispatcher.api.formats.selectors import requirement_matches
from dispatcher.api.formats.topology import Domains, Values
from dispatcher.api.objects import Json
from dispatcher.scheduler.flavors.matching import tolerates
from dispatcher.scheduler.model import Key

Requests = tuple[tuple[str, int], ...]
"""Only positive amounts, with one of `pods` among them."""

UNSELECTED = "not selected"


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    labels: Mapping[str, str]
    allocatable: Mapping[str, int]
    taints: tuple[Json, ...] = ()
    """Those that keep pods off."""
    cordoned: bool = False
    unready_since: float | None = None

    def values(self, levels: tuple[str, ...]) -> Values | None:
        """None if it lacks a level, and so is not in the topology."""
        try:
            return tuple(map(self.labels.__getitem__, levels))
        except KeyError:
            return None


@dataclass(frozen=True, slots=True)
class Pod:
    """One that has not ended."""

    node: str
    """Empty until it is bound."""
    requests: Requests
    workload: Key | None = None
    """Set, with `pod_set`, for a pod that we place."""
    pod_set: str = ""
    terminating: bool = False


@dataclass(frozen=True, slots=True)
class PodRequirements:
    requests: Requests
    selector: Mapping[str, str] = field(default_factory=dict)
    affinity: tuple[Json, ...] = ()
    tolerations: tuple[Json, ...] = ()

    def obstacle(self, node: Node) -> str:
        """Why the pod may not go there however much room there is; empty if it may."""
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
    """The places that one pod set has been given."""

    pod_set: str
    requirements: PodRequirements
    domains: Domains
    needed: int
    """Its pods, less those that have finished for good."""


class Booking(NamedTuple):
    """Room that is kept on a node for pods that are not bound yet."""

    node: str
    requests: Requests
    pods: int


def _term_selects(term: Json, node: Node) -> bool:
    expressions, fields = term.get("matchExpressions") or (), term.get("matchFields") or ()
    return (
        bool(expressions or fields)
        and all(requirement_matches(each, node.labels) for each in expressions)
        and all(requirement_matches(each, {"metadata.name": node.name}) for each in fields)
    )
