"""Where the placement of pods on nodes has its say in admission."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Protocol

from dispatcher.scheduler.model import Admission, Key, PodSetAssignment, Workload


@dataclass(frozen=True, slots=True)
class TopologyMisfit:
    flavor: str
    message: str


class TopologyAssigner(Protocol):
    """Quota is asked first. After a veto the engine looks for victims, then for another flavor."""

    def assign(
        self, workload: Workload, pod_sets: tuple[PodSetAssignment, ...], without: Set[Key]
    ) -> tuple[PodSetAssignment, ...] | TopologyMisfit:
        """The pod sets with their `topology`, if the Workloads in `without` were gone."""

    def hold(self, workload: Workload, admission: Admission) -> None:
        """The Workload takes up its nodes from now on: promised, admitted or confirmed."""

    def release(self, key: Key) -> None: ...

    def departing(self) -> Set[Key]:
        """Workloads that have released their quota, and whose pods are still stopping."""

    def take_steps(self) -> int:
        """The work done since the last call, in the steps of a cycle's budget."""
