"""The interface through which limits other than quota, such as budgets, take part in admission."""

from collections.abc import Hashable
from typing import Protocol

from dispatcher.api import types
from dispatcher.scheduler.flavors.assignment import Demand
from dispatcher.scheduler.model import Key, Workload
from dispatcher.scheduler.queue.state import Reservation


class Gate(Protocol):
    """The engine has a gate only once some limit exists.

    A Workload that the gate refuses keeps its place in line, but preempts nobody, collects no room
    and blocks no other. Its owner calls `Engine.retry_waiting` when a refusal may have ended.
    """

    def describe(self, workload: types.Workload, now: float) -> Hashable:
        """Returns `Workload.gated`."""

    def narrow(self, workload: Workload, demand: Demand, now: float) -> Demand:
        """Returns the demand, a copy with fewer pods, or a refusal."""

    def hold(self, reservation: Reservation, now: float) -> None:
        """Counts a reservation or a promise, in place of the Workload's earlier one."""

    def release(self, key: Key, now: float) -> None: ...
