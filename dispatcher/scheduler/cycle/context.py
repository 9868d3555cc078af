"""The state that all steps of a scheduling cycle share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.model import Decision, Flavor, Key, Settings
from dispatcher.scheduler.queue.state import CohortTree, WorkloadClass, WorkloadInfo
from dispatcher.scheduler.topology.interface import TopologyAssigner


@dataclass(slots=True)
class Context:
    """The engine's settings, the decisions of the current cycle, and the work that is due."""

    settings: Settings
    assigner: TopologyAssigner | None
    forecast: Forecast | None = None
    gate: Gate | None = None
    flavors: dict[str, Flavor] = field(default_factory=dict)
    namespaces: dict[str, dict[str, str]] = field(default_factory=dict)
    has_min_run_time: bool = False
    """Whether any ClusterQueue has a minimum run time."""
    now: float = 0.0
    steps: int = 0
    """The work done in this cycle, counted against its budget. A step takes a few microseconds."""
    version: int = 0
    """Increases whenever a reservation changes, which makes earlier nominations stale."""
    decisions: list[Decision] = field(default_factory=list)
    busy: dict[CohortTree, None] = field(default_factory=dict)
    """The cohort trees that have work to do."""
    timed: dict[CohortTree, None] = field(default_factory=dict)
    """The cohort trees that have a deadline."""
    unreported: dict[Key, WorkloadInfo] = field(default_factory=dict)
    """The Workloads whose reason for waiting may have changed since it was last reported."""
    unreported_classes: list[WorkloadClass] = field(default_factory=list)
    """Whole equivalence classes of such Workloads, which may be too large to list in one cycle."""
    leaving: set[Key] = field(default_factory=set)
    """The Workloads that are evicted and still hold quota."""
    serials: Iterator[int] = field(default_factory=count)

    @property
    def fair(self) -> bool:
        return bool(self.settings.fair_strategies)

    def vacating(self) -> set[Key]:
        """Returns the Workloads whose pods will leave their nodes without any further eviction."""
        return {*self.leaving, *(self.assigner.departing() if self.assigner else ())}
