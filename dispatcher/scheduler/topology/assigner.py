"""Assigns topology domains to all pod sets of a Workload, or to none of them."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from dispatcher.scheduler.model import Admission, Flavor, Key, PodSetAssignment, Workload
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.fitting import find_domain
from dispatcher.scheduler.topology.interface import TopologyMisfit
from dispatcher.scheduler.topology.model import Allocation
from dispatcher.scheduler.topology.placing import may_fit, place, with_leaders
from dispatcher.scheduler.topology.requests import (
    TopologyRequest,
    find_allocations,
    find_topology_requests,
)
from dispatcher.scheduler.topology.shortfall import describe_missing_slices, describe_shortfall

_STEPS_PER_ASSIGNMENT = 50
_NODES_PER_STEP = 10


class DomainAssigner:
    """The `TopologyAssigner` for a cluster's own nodes."""

    def __init__(self, flavors: Mapping[str, Flavor]) -> None:
        self.flavors = flavors
        self.capacity = Capacity()
        self.unsynced = False
        """Whether the Node or Pod cache has yet to sync, so that nothing may be assigned."""
        self.refused = False
        """Set by any misfit. The caller clears it when it retries the refused Workloads."""
        self._held: dict[Key, list[Allocation]] = {}
        self._amended: dict[Key, list[Allocation]] = {}

    def assign(
        self, workload: Workload, pod_sets: tuple[PodSetAssignment, ...], without: Set[Key]
    ) -> tuple[PodSetAssignment, ...] | TopologyMisfit:
        requests = find_topology_requests(
            workload, [s for s in pod_sets if not s.delayed], self.flavors
        )
        if not requests:
            return pod_sets
        self.capacity.steps += _STEPS_PER_ASSIGNMENT + len(self.capacity.nodes) // _NODES_PER_STEP
        if self.unsynced:
            outcome: list[Allocation] | TopologyMisfit = _misfit(
                requests[0], "waits until Nodes and Pods can be read"
            )
        else:
            self.capacity.suppose(workload.key, without)
            # A search for victims does not use the message, which is expensive to build.
            outcome = self._in_any_order(workload.key, requests, explain=not without)
        if isinstance(outcome, TopologyMisfit):
            self.refused = True
            return outcome
        return with_allocations(pod_sets, outcome)

    def hold(self, workload: Workload, admission: Admission) -> None:
        self._held[workload.key] = find_allocations(workload, admission.pod_sets, self.flavors)
        self._allocate(workload.key)

    def release(self, key: Key) -> None:
        self._held.pop(key, None)
        self._allocate(key)
        # A preemptor in another cohort tree may be waiting for this eviction to end.
        self.capacity.grown = True

    def departing(self) -> Set[Key]:
        return self.capacity.departing()

    def take_steps(self) -> int:
        steps, self.capacity.steps = self.capacity.steps, 0
        return steps

    def amend(self, workload: Workload, pod_sets: Sequence[PodSetAssignment]) -> None:
        """Counts these assignments instead of the Workload's stored ones, until `end_amendment`."""
        self._amended[workload.key] = find_allocations(workload, pod_sets, self.flavors)
        self._allocate(workload.key)

    def end_amendment(self, key: Key) -> None:
        self._amended.pop(key, None)
        self._allocate(key)

    def _allocate(self, key: Key) -> None:
        self.capacity.set_allocations(key, self._amended.get(key) or self._held.get(key, ()))

    def _in_any_order(
        self, key: Key, requests: list[TopologyRequest], *, explain: bool
    ) -> list[Allocation] | TopologyMisfit:
        """Tries the strictest and largest pod set first. One that fails goes first next time."""
        requests = with_leaders(requests)
        for request in requests:
            if not may_fit(self.capacity, request):
                return _misfit(request, self._shortfall(request) if explain else "does not fit")
        order = sorted(requests, key=lambda w: (not (w.spec or {}).get("required"), -w.pods))
        misfits: list[TopologyMisfit] = []
        for _ in requests:
            outcome = self._in_order(key, order, explain=explain and not misfits)
            if isinstance(outcome, list):
                return outcome
            failed, misfit = outcome
            misfits.append(misfit)
            order = [failed, *(request for request in order if request is not failed)]
        return misfits[0]

    def _in_order(
        self, key: Key, requests: list[TopologyRequest], *, explain: bool
    ) -> list[Allocation] | tuple[TopologyRequest, TopologyMisfit]:
        allocations: list[Allocation] = []
        latest: list[Allocation] | None = None
        with self.capacity.dry_run() as bookings:
            for request in requests:
                for allocation in latest or ():
                    # Book under an empty name, so that pods left from an earlier run are not
                    # subtracted.
                    self.capacity.book(Key(key.namespace, ""), allocation, bookings)
                if (latest := place(self.capacity, request)) is None:
                    why = self._shortfall(request) if explain else "does not fit"
                    return request, _misfit(request, f"{why}, after the job's other pod sets")
                allocations += latest
        return allocations

    def _shortfall(self, request: TopologyRequest) -> str:
        room = self.capacity.room(request.flavor.levels, request.requirements)
        if find_domain(room, request.spec, request.pods) is None:
            return describe_shortfall(self.capacity, room, request.spec, request.pods)
        if request.leader and may_fit(self.capacity, replace(request, leader=None)):
            return f"fits, but leaves no room in its domain for pod set {request.leader.pod_set}"
        return describe_missing_slices(room, request.spec, request.pods)


def with_allocations(
    pod_sets: Sequence[PodSetAssignment], allocations: Sequence[Allocation]
) -> tuple[PodSetAssignment, ...]:
    """Returns the pod sets with the allocations as their topology assignments."""
    assigned = {allocation.pod_set: allocation.domains.to_json() for allocation in allocations}
    return tuple(
        replace(pod_set, topology=assigned[pod_set.name]) if pod_set.name in assigned else pod_set
        for pod_set in pod_sets
    )


def _misfit(request: TopologyRequest, why: str) -> TopologyMisfit:
    return TopologyMisfit(
        request.flavor.name, f"in flavor {request.flavor.name}, pod set {request.pod_set} {why}"
    )
