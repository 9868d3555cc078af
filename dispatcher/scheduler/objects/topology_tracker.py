"""Reports Nodes and Pods to the topology assigner, and maintains existing topology assignments.

Nothing here does any work until a queue that runs jobs on this cluster has a flavor with a
Topology.
"""

from dataclasses import replace
from itertools import islice
from traceback import format_exc

from dispatcher.api import types
from dispatcher.api.actions import Action
from dispatcher.api.kinds import NODE, POD, WORKLOAD, Kind
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import checks_of, is_dispatched
from dispatcher.scheduler import model
from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects import topology_writes
from dispatcher.scheduler.objects.queue_cache import QueueCache
from dispatcher.scheduler.objects.read.nodes import read_node, read_pod
from dispatcher.scheduler.objects.topology_writes import Amendment
from dispatcher.scheduler.objects.workload_cache import WorkloadCache
from dispatcher.scheduler.topology import repair
from dispatcher.scheduler.topology.assigner import DomainAssigner, with_allocations
from dispatcher.scheduler.topology.interface import TopologyMisfit
from dispatcher.scheduler.topology.requests import find_allocations, find_topology_requests

NODE_KINDS = (NODE, POD)
"""The kinds that must also be in the view, and observed, once `TopologyTracker.active` is set."""

_READS_PER_STEP = 200
_REVIEWS_PER_STEP = 20
_CACHE_SYNC_TIMEOUT = 10.0
_PODS_SETTLE = 0.5
_RECHECK_INTERVAL = 5.0
_RETRY_PAUSE_PER_NODE = 1e-4


class TopologyTracker:
    """Makes delayed topology assignments, and repairs those that have lost a node."""

    def __init__(
        self,
        view: ClusterView,
        engine: Engine,
        queue_cache: QueueCache,
        workload_cache: WorkloadCache,
        timeout: float,
    ) -> None:
        """A node that is not ready for `timeout` seconds has failed."""
        self.active = False
        self.assigner = DomainAssigner(queue_cache.flavors)
        self._view = view
        self._engine = engine
        self._queue_cache = queue_cache
        self._workload_cache = workload_cache
        self._timeout = timeout
        self._unread: dict[tuple[Kind, Key], None] = {}
        self._sync_deadline = 0.0
        self._next_retry = 0.0
        self._reviews: dict[Key, float] = {}
        self._unassigned: set[Key] = set()
        self._stuck_since: dict[Key, float] = {}
        self._amendments: dict[Key, Amendment] = {}

    def observe(self, kind: Kind, key: Key) -> None:
        if self.active:
            self._unread[kind, key] = None

    def queues_changed(self, now: float) -> None:
        """Starts tracking nodes if a queue needs them.

        A queue that dispatches does not, as it only marks its pod sets as delayed.
        """
        self._reviews.update(dict.fromkeys(self._unassigned, now))
        queues = () if self.active else self._queue_cache.queues_with_topology()
        if any(not queue.dispatches for queue in queues):
            self._activate(now)
        elif queues:
            self._engine.set_assigner(self.assigner)

    def workload_changed(self, key: Key, workload: types.Workload | None, now: float) -> None:
        """Schedules a review of the Workload's assignment.

        Call it after the engine has been given this version.
        """
        if (amendment := self._amendments.get(key)) is not None:
            if workload and workload["metadata"]["resourceVersion"] == amendment.version:
                return
            del self._amendments[key]
            self.assigner.end_amendment(key)
        self._unassigned.discard(key)
        if workload and self._holder(key) and not is_dispatched(workload):
            if not self.active:
                self._activate(now)
            self._reviews[key] = now
        else:
            self._reviews.pop(key, None)
            self._stuck_since.pop(key, None)

    def read_some(self, now: float, errors: list[str]) -> bool:
        """Reads some changed Nodes and Pods. Returns whether there are more."""
        for kind, key in list(islice(self._unread, _READS_PER_STEP)):
            del self._unread[kind, key]
            try:
                self._read(kind, key, now)
            except Exception:  # One object must not stop admission for the others.
                errors.append(f"{kind.name} {key}: {format_exc()}")
        if self.assigner.unsynced and all(map(self._view.synced, NODE_KINDS)):
            self.assigner.unsynced, self.assigner.capacity.grown = False, True
        return bool(self._unread)

    def holds_up_admission(self, now: float) -> bool:
        """Whether to wait for the Node and Pod caches.

        Without that wait, a job could skip a flavor after a restart.
        """
        return self.assigner.unsynced and now < self._sync_deadline

    def retry_if_room_has_grown(self, now: float) -> bool:
        """Requeues refused Workloads if capacity was freed. Large clusters do so less often."""
        assigner = self.assigner
        assigner.capacity.grown &= assigner.refused
        if not assigner.capacity.grown or now < self._next_retry:
            return False
        assigner.capacity.grown = assigner.refused = False
        self._next_retry = now + _RETRY_PAUSE_PER_NODE * len(assigner.capacity.nodes)
        self._engine.retry_waiting()
        self._reviews.update(dict.fromkeys(self._unassigned, now))
        return True

    def review_some(self, now: float) -> list[Key]:
        """Reviews due assignments once all Workloads are read. Returns those that need a write."""
        due = () if self.assigner.unsynced else (k for k, at in self._reviews.items() if at <= now)
        amended = []
        for key in list(islice(due, _REVIEWS_PER_STEP)):
            del self._reviews[key]
            holder, workload = self._holder(key), self._view.get(WORKLOAD, *key)
            if holder is None or workload is None or key in self._amendments:
                continue
            if actions := self._review(
                topology_writes.with_check_updates(holder, workload), workload, now
            ):
                self._amendments[key] = Amendment(workload["metadata"]["resourceVersion"], actions)
                amended.append(key)
        return amended

    def amendment(self, key: Key) -> list[Action]:
        return self._amendments[key].actions if key in self._amendments else []

    def wake_at(self, now: float) -> float | None:
        if self.assigner.unsynced:
            return self._sync_deadline if now < self._sync_deadline else None
        retry = [self._next_retry] if self.assigner.capacity.grown and self.assigner.refused else []
        return min([*self._reviews.values(), *retry], default=None)

    def _activate(self, now: float) -> None:
        self.active = self.assigner.unsynced = True
        self._sync_deadline = now + _CACHE_SYNC_TIMEOUT
        self._engine.set_assigner(self.assigner)
        for kind in NODE_KINDS:
            for stored in self._view.store(kind):
                self.observe(kind, Key(*stored.key))

    def _read(self, kind: Kind, key: Key, now: float) -> None:
        capacity, obj = self.assigner.capacity, self._view.get(kind, *key)
        if kind is POD:
            for workload in capacity.set_pod(key, read_pod(obj) if obj else None):
                if workload in capacity.allocations:
                    self._review_by(workload, now + _PODS_SETTLE)
            return
        known = key.name in capacity.nodes
        if capacity.set_node(key.name, read_node(obj) if obj else None) and known:
            self._reviews.update(dict.fromkeys(capacity.allocations, now))

    def _review_by(self, key: Key, moment: float) -> None:
        self._reviews[key] = min(moment, self._reviews.get(key, moment))

    def _holder(self, key: Key) -> model.Workload | None:
        """Returns the Workload if it has a topology assignment, or awaits one on this cluster."""
        entry = self._workload_cache.entries.get(key)
        if entry is None or entry.workload.admission is None or entry.workload.evicted:
            return None
        admission = entry.workload.admission
        if any(pod_set.delayed for pod_set in admission.pod_sets):
            checks = self._queue_cache.checks.get(admission.cluster_queue)
            return entry.workload if checks and checks.complete and not checks.dispatch else None
        return entry.workload if any(pod_set.topology for pod_set in admission.pod_sets) else None

    def _review(self, holder: model.Workload, workload: types.Workload, now: float) -> list[Action]:
        if not any(pod_set.delayed for pod_set in _assigned(holder)):
            return self._repair(holder, workload, now)
        if any(check["state"] != "Ready" for check in checks_of(workload)):
            return []
        return self._assign_delayed(holder, workload, now)

    def _assign_delayed(
        self, holder: model.Workload, workload: types.Workload, now: float
    ) -> list[Action]:
        pod_sets = _assigned(holder)
        flavors = [
            self._queue_cache.flavors.get(name) for s in pod_sets for name in s.flavors.values()
        ]
        if lacking := [
            flavor.topology
            for flavor in flavors
            if flavor and flavor.topology and not flavor.levels
        ]:
            self._unassigned.add(holder.key)
            return topology_writes.explain_delayed(
                workload, f"Topology {lacking[0]} does not exist", now
            )
        undelayed = tuple(replace(pod_set, delayed=False) for pod_set in pod_sets)
        assigned = self.assigner.assign(holder, undelayed, frozenset())
        if isinstance(assigned, TopologyMisfit):
            self._unassigned.add(holder.key)
            return topology_writes.explain_delayed(workload, assigned.message, now)
        self.assigner.amend(holder, assigned)
        return topology_writes.assign_delayed(workload, assigned, now)

    def _repair(self, holder: model.Workload, workload: types.Workload, now: float) -> list[Action]:
        """Replaces lost slots.

        A drained or filled slot may return, so it causes an eviction only after the timeout.
        """
        key, capacity, flavors = holder.key, self.assigner.capacity, self._queue_cache.flavors
        pod_sets = _assigned(holder)
        allocations = find_allocations(holder, pod_sets, flavors)
        damage = repair.assess(capacity, key, allocations, now, self._timeout)
        if damage.next_failure is not None:
            self._review_by(key, damage.next_failure)
        if damage.pods_wait:
            self._review_by(key, now + min(_RECHECK_INTERVAL, self._timeout))
        since = self._stuck_since.pop(key, now)
        if damage.closed or damage.doubtful:
            self._stuck_since[key] = since
        overdue = now >= since + self._timeout
        lost = repair.joined(damage.failed, damage.closed, damage.doubtful if overdue else {})
        if not lost:
            return []
        requests = {
            request.pod_set: request
            for request in find_topology_requests(holder, pod_sets, flavors)
        }
        repaired = repair.replace_lost(capacity, key, allocations, requests, lost)
        if repaired is None:
            return topology_writes.requeue(workload, lost, now) if damage.failed or overdue else []
        moved = with_allocations(pod_sets, repaired)
        self.assigner.amend(holder, moved)
        return topology_writes.move(workload, moved, lost)


def _assigned(holder: model.Workload) -> tuple[model.PodSetAssignment, ...]:
    return holder.admission.pod_sets if holder.admission else ()
