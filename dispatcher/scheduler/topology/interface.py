"""The interface through which the engine asks whether a Workload's pods fit on nodes."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Protocol

from dispatcher.scheduler.model import Admission, Key, PodSetAssignment, Workload


@dataclass(frozen=True, slots=True)
class TopologyMisfit:
    """Why a Workload's pods do not fit on the nodes of a flavor."""

    flavor: str
    message: str


class TopologyAssigner(Protocol):
    """Assigns pods to nodes once quota has been found for them.

    After a misfit, the engine looks for victims, and then for another flavor.
    """

    def assign(
        self, workload: Workload, pod_sets: tuple[PodSetAssignment, ...], without: Set[Key]
    ) -> tuple[PodSetAssignment, ...] | TopologyMisfit:
        """Returns the pod sets with their `topology`, as if the Workloads in `without` had left."""

    def hold(self, workload: Workload, admission: Admission) -> None:
        """Counts a promised or admitted Workload against its assigned nodes from now on."""

    def release(self, key: Key) -> None: ...

    def departing(self) -> Set[Key]:
        """Returns the Workloads that have released their quota, but whose pods still run."""

    def take_steps(self) -> int:
        """Returns the work done since the last call, in the steps of a cycle's budget."""
