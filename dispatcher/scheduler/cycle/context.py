"""What the steps of a cycle share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from dispatcher.scheduler.model import Decision, Flavor, Key, Settings
from dispatcher.scheduler.queue.state import CohortTree, WorkloadClass, WorkloadInfo
from dispatcher.scheduler.topology.interface import TopologyAssigner


@dataclass(slots=True)
class Context:
    settings: Settings
    assigner: TopologyAssigner | None
    flavors: dict[str, Flavor] = field(default_factory=dict)
    namespaces: dict[str, dict[str, str]] = field(default_factory=dict)
    now: float = 0.0
    steps: int = 0
    """Work done in this cycle. A step takes a few microseconds."""
    version: int = 0
    """Changes with any grant."""
    decisions: list[Decision] = field(default_factory=list)
    busy: dict[CohortTree, None] = field(default_factory=dict)
    timed: dict[CohortTree, None] = field(default_factory=dict)
    unreported: dict[Key, WorkloadInfo] = field(default_factory=dict)
    """Workloads whose reason to wait may have changed."""
    unreported_classes: list[WorkloadClass] = field(default_factory=list)
    """Likewise, but too many to list within one cycle."""
    leaving: set[Key] = field(default_factory=set)
    serials: Iterator[int] = field(default_factory=count)

    @property
    def fair(self) -> bool:
        return bool(self.settings.fair_strategies)

    def vacating(self) -> set[Key]:
        """The Workloads that will leave their nodes with no further eviction."""
        return {*self.leaving, *(self.assigner.departing() if self.assigner else ())}
