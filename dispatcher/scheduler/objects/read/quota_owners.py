"""Reads the quotas and reported usage of ClusterQueues and Cohorts that no engine here manages.

The manager reads a worker's queues this way, and `kfleet quota` and the dashboard read the
manager's. Borrowing and lending are then computed by `quota/tree.py`, as in the engine.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dispatcher.api import types
from dispatcher.api.formats.quantity import QuantityError, parse_amount
from dispatcher.api.objects import ReadOnlyJson, name_of
from dispatcher.scheduler.model import (
    Amounts,
    FlavorResource,
    Preemption,
    Quota,
    ResourceGroup,
    quotas_of,
)
from dispatcher.scheduler.objects.read.queues import is_stopped, read_groups, read_preemption
from dispatcher.scheduler.quota.tree import QuotaNode

QueueOrCohort = types.ClusterQueue | types.Cohort


@dataclass(frozen=True, slots=True)
class QuotaOwner:
    """A ClusterQueue or a Cohort: its own quotas, and the usage that its status reports."""

    name: str
    parent: str = ""
    groups: tuple[ResourceGroup, ...] = ()
    quotas: Mapping[FlavorResource, Quota] = field(default_factory=dict)
    reserved: Amounts = field(default_factory=dict)
    reliable: bool = True
    """False if it is stopped or invalid, so that its quotas do not tell what it will admit."""
    preemption: Preemption = field(default_factory=Preemption)
    verdicts: dict[object, str] = field(default_factory=dict, compare=False, repr=False)
    """A cache of whether jobs could ever fit, where that follows from this version alone."""

    def to_node(self, children: Iterable[QuotaNode] = ()) -> QuotaNode:
        """Builds its node of a quota tree. Call `recompute` on the root once that is built."""
        node = QuotaNode(self.name)
        node.configure(self.groups, weight=1.0)
        for child in children:
            node.add_child(child)
        if not node.children:
            for key in self.quotas:
                node.counter(key).hold(self.reserved.get(key, 0))
        return node


def read_quota_owner(obj: QueueOrCohort) -> QuotaOwner:
    spec, faults = obj.get("spec") or {}, list[str]()
    groups = read_groups(spec, faults)
    try:
        reserved = read_reserved(obj.get("status") or {})
    except QuantityError:
        return QuotaOwner(name_of(obj), reliable=False)
    reliable = not (faults or is_stopped(spec))
    quotas = dict(quotas_of(groups))
    return QuotaOwner(
        name_of(obj), parent_of(obj), groups, quotas, reserved, reliable, read_preemption(spec)
    )


def parent_of(obj: QueueOrCohort) -> str:
    """Returns the name of the cohort that a ClusterQueue or Cohort belongs to, if any."""
    spec: ReadOnlyJson = obj.get("spec") or {}
    return spec.get("cohortName") or spec.get("parentName") or ""


def read_reserved(status: ReadOnlyJson) -> Amounts:
    return {
        FlavorResource(flavor["name"], usage["name"]): parse_amount(
            usage["name"], usage.get("total", 0)
        )
        for flavor in status.get("flavorsReservation") or ()
        for usage in flavor.get("resources") or ()
    }
