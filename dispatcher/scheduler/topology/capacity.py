"""Tracks the free capacity of each node: its allocatable, less bound pods, less bookings.

A Workload's allocation is booked only for the pods that are not bound yet, so no pod counts twice.
A bound pod counts until it ends, whatever has become of its Workload.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager

from dispatcher.api.formats.topology import Values
from dispatcher.api.keys import HOSTNAME
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.topology.domains import DomainTree, FreeCapacity, Members, group_nodes
from dispatcher.scheduler.topology.model import (
    Allocation,
    Booking,
    Node,
    Pod,
    PodRequirements,
    Requests,
)

_ROOMS_KEPT = 32
_Usage = dict[str, dict[str, int]]
"""Amounts by node and then by resource."""


class Capacity:
    """The cluster's nodes, and what pods and topology assignments take of each."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.allocations: dict[Key, Sequence[Allocation]] = {}
        self.grown = False
        """Set by any change that may have freed capacity. The reader clears it."""
        self.steps = 0
        """How many nodes have been recounted, for the cycle's budget. The reader clears it."""
        self._pods: dict[Key, Pod] = {}
        self._pods_of: dict[Key, dict[Key, Pod]] = {}
        self._terminating: Counter[Key] = Counter()
        self._bound: _Usage = {}
        self._used: _Usage = {}
        self._bookings: dict[Key, list[Booking]] = {}
        self._unsettled: dict[Key, None] = {}
        self._bookings_lifted: set[Key] = set()
        self._pods_lifted: set[Key] = set()
        self._members: dict[tuple[str, ...], Members] = {}
        self._trees: dict[tuple[str, ...], DomainTree] = {}
        self._rooms: dict[tuple[tuple[str, ...], str], FreeCapacity] = {}

    def set_node(self, name: str, node: Node | None) -> bool:
        """Returns whether anything changed."""
        old = self.nodes.get(name)
        if old == node:
            return False
        if node is None:
            del self.nodes[name]
        else:
            self.nodes[name], self.grown = node, True
        self._rooms.clear()
        if old is None or node is None or old.labels != node.labels:
            self._members.clear()
            self._trees.clear()
        self._unsettled.update(dict.fromkeys(self.allocations))
        return True

    def set_pod(self, key: Key, pod: Pod | None) -> set[Key]:
        """Returns the Workloads whose pods have changed."""
        old = self._pods.get(key)
        if old == pod:
            return set()
        self._lift(set(), set())
        if old is not None:
            self._count_pod(key, self._pods.pop(key), -1)
            self.grown |= bool(old.node)
        if pod is not None:
            self._pods[key] = pod
            self._count_pod(key, pod, 1)
            # In a domain of several nodes, the scheduler may choose another than the booked one.
            allocations = (
                self.allocations.get(pod.workload, ()) if pod.node and pod.workload else ()
            )
            self.grown |= any(
                HOSTNAME not in allocation.domains.levels for allocation in allocations
            )
        return {version.workload for version in (old, pod) if version and version.workload}

    def set_allocations(self, workload: Key, allocations: Sequence[Allocation]) -> None:
        if self.allocations.get(workload, ()) == tuple(allocations):
            return
        self.grown |= self.allocations.pop(workload, None) is not None
        if allocations:
            self.allocations[workload] = tuple(allocations)
        self._unsettled[workload] = None

    def departing(self) -> set[Key]:
        """Returns the Workloads that have no allocation, but still have terminating pods."""
        return {workload for workload in self._terminating if workload not in self.allocations}

    def pods_of(self, workload: Key, pod_set: str) -> list[Pod]:
        return [pod for pod in self._pods_of.get(workload, {}).values() if pod.pod_set == pod_set]

    def bound_by_domain(self, workload: Key, allocation: Allocation) -> Counter[Values | None]:
        nodes = (self.nodes.get(pod.node) for pod in self.pods_of(workload, allocation.pod_set))
        return Counter(node.values(allocation.domains.levels) for node in nodes if node)

    def suppose(self, asker: Key, gone: Set[Key]) -> None:
        """Until the next call, ignores `asker`'s bookings, and `gone`'s pods and bookings.

        Only the change since the last call is applied, as a search tries victims one by one.
        """
        if self._unsettled:
            self._settle()
        self._lift({asker, *gone}, set(gone))

    def members(self, levels: tuple[str, ...]) -> Members:
        if levels not in self._members:
            self._members[levels] = group_nodes(levels, self.nodes.values())
        return self._members[levels]

    def room(self, levels: tuple[str, ...], requirements: PodRequirements) -> FreeCapacity:
        """Returns how many pods with these requirements fit in each domain of the topology."""
        identity = (levels, repr(requirements))
        room = self._rooms.pop(identity, None)
        room = room or FreeCapacity(
            self._tree(levels), requirements, self.nodes.values(), self._fitting
        )
        self._rooms[identity] = room
        if len(self._rooms) > _ROOMS_KEPT:
            del self._rooms[next(iter(self._rooms))]
        self.steps += len(room.changed)
        room.recount()
        return room

    def free(self, node: str, resource: str) -> int:
        used = self._used.get(node, {}).get(resource, 0)
        return max(0, self.nodes[node].allocatable.get(resource, 0) - used)

    def fitting_unbooked(self, node: str, requests: Requests) -> int:
        """Returns how many such pods fit on the node for kube-scheduler, which sees no bookings."""
        return _fitting(self.nodes[node], self._bound.get(node), requests)

    @contextmanager
    def dry_run(self) -> Iterator[list[Booking]]:
        """Yields a list to pass to `book`. Its bookings are undone at the end of the block."""
        bookings: list[Booking] = []
        try:
            yield bookings
        finally:
            self._count_bookings(bookings, -1)

    def book(self, workload: Key, allocation: Allocation, bookings: list[Booking]) -> None:
        """Books capacity for an allocation's unbound pods, and appends to `bookings`."""
        bound, totals = self.bound_by_domain(workload, allocation), allocation.domains.totals()
        # A pod that still runs in a lost slot does not fill the slot that replaced it.
        if sum(min(count, bound[values]) for values, count in totals.items()) >= allocation.needed:
            return
        members = self.members(allocation.domains.levels)
        for values, count in totals.items():
            if (vacant := count - bound[values]) > 0:
                made = list(self._spread(members.get(values, ()), allocation.requirements, vacant))
                self._count_bookings(made, 1)
                bookings += made

    def _tree(self, levels: tuple[str, ...]) -> DomainTree:
        if levels not in self._trees:
            self._trees[levels] = DomainTree(levels, self.members(levels))
        return self._trees[levels]

    def _spread(
        self, nodes: Sequence[str], requirements: PodRequirements, pods: int
    ) -> Iterator[Booking]:
        usable = [name for name in nodes if not requirements.obstacle(self.nodes[name])] or nodes
        for name in usable:
            fitting = pods if name == usable[-1] else self._fitting(name, requirements.requests)
            if taken := min(pods, fitting):
                yield Booking(name, requirements.requests, taken)
                pods -= taken

    def _settle(self) -> None:
        self._lift(set(), set())
        unsettled, self._unsettled = self._unsettled, {}
        for workload in unsettled:
            self._count_bookings(self._bookings.pop(workload, ()), -1)
        # Book in the order of assignment, so that each finds the capacity that it found then.
        for workload in self.allocations if len(unsettled) > 1 else unsettled:
            for allocation in self.allocations.get(workload, ()) if workload in unsettled else ():
                self.book(workload, allocation, self._bookings.setdefault(workload, []))

    def _lift(self, bookings: set[Key], pods: set[Key]) -> None:
        for workload in bookings ^ self._bookings_lifted:
            sign = -1 if workload in bookings else 1
            self._count_bookings(self._bookings.get(workload, ()), sign)
        for workload in pods ^ self._pods_lifted:
            own = self._pods_of.get(workload, {}).values()
            bound = [Booking(pod.node, pod.requests, 1) for pod in own if pod.node]
            self._count_bookings(bound, -1 if workload in pods else 1)
        self._bookings_lifted, self._pods_lifted = bookings, pods

    def _count_pod(self, key: Key, pod: Pod, sign: int) -> None:
        if pod.node:
            _add(self._bound, pod.node, pod.requests, sign)
            self._count_bookings([Booking(pod.node, pod.requests, 1)], sign)
        if (workload := pod.workload) is None:
            return
        own = self._pods_of.setdefault(workload, {})
        if sign > 0:
            own[key] = pod
        elif own.pop(key) and not own:
            del self._pods_of[workload]
        if pod.node and workload in self.allocations:
            self._unsettled[workload] = None
        if pod.node and pod.terminating:
            self._terminating[workload] += sign
            if not self._terminating[workload]:
                del self._terminating[workload]

    def _count_bookings(self, bookings: Iterable[Booking], sign: int) -> None:
        changed = []
        for node, requests, pods in bookings:
            _add(self._used, node, requests, sign * pods)
            changed.append(node)
        for room in self._rooms.values() if changed else ():
            room.changed.update((name, None) for name in changed if name in room.on_node)

    def _fitting(self, node: str, requests: Requests) -> int:
        return _fitting(self.nodes[node], self._used.get(node), requests)


def _fitting(node: Node, used: dict[str, int] | None, requests: Requests) -> int:
    allocatable, taken = node.allocatable, used or {}
    fits = [(allocatable.get(name, 0) - taken.get(name, 0)) // amount for name, amount in requests]
    return max(0, min(fits))


def _add(usage: _Usage, node: str, requests: Requests, times: int) -> None:
    amounts = usage.setdefault(node, {})
    for resource, amount in requests:
        if total := amounts.get(resource, 0) + times * amount:
            amounts[resource] = total
        else:
            del amounts[resource]
    if not amounts:
        del usage[node]
