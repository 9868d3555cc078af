"""Where the placement of pods on nodes has its say in admission."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Protocol

from dispatcher.admission.model import Admission, Key, PodSetAssignment, Workload


@dataclass(frozen=True, slots=True)
class Veto:
    flavor: str
    message: str


class Placer(Protocol):
    """Quota is asked first. After a veto the engine looks for victims, then for another flavor."""

    def place(
        self, workload: Workload, pod_sets: tuple[PodSetAssignment, ...], without: Set[Key]
    ) -> tuple[PodSetAssignment, ...] | Veto:
        """The pod sets with their `topology`, if the Workloads in `without` were gone."""

    def hold(self, workload: Workload, admission: Admission) -> None:
        """The Workload takes up its nodes from now on, confirmed or not."""

    def release(self, key: Key) -> None: ...
