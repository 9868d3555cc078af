"""Keeps the placer told of Nodes and Pods, and looks after the Workloads that it has placed.

Nothing here does any work until some queue on this cluster places pods by topology.
"""

from dataclasses import replace
from itertools import islice

from dispatcher.api.actions import Action
from dispatcher.api.kinds import NODE, POD, WORKLOAD, Kind
from dispatcher.api.objects import Json
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import checks_of, is_dispatched
from dispatcher.scheduler import model
from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects import amendments
from dispatcher.scheduler.objects.amendments import Amendment
from dispatcher.scheduler.objects.catalog import Catalog
from dispatcher.scheduler.objects.ledger import Ledger
from dispatcher.scheduler.objects.read_nodes import read_node, read_pod
from dispatcher.scheduler.objects.read_workloads import MALFORMED
from dispatcher.scheduler.placement import Veto
from dispatcher.scheduler.topology import repair
from dispatcher.scheduler.topology.placer import TopologyPlacer, with_claims
from dispatcher.scheduler.topology.wishes import find_claims, find_wishes

NODE_KINDS = (NODE, POD)
"""What must also be in the view, and observed, once `Placing.active` is set."""

_READS_PER_STEP = 200
_REVIEWS_PER_STEP = 20
_PATIENCE_FOR_CACHES = 10.0
_PODS_SETTLE = 0.5
_LOOK_AGAIN = 5.0
_RETRY_PAUSE_PER_NODE = 1e-4


class Placing:
    def __init__(
        self, view: ClusterView, engine: Engine, catalog: Catalog, ledger: Ledger, timeout: float
    ) -> None:
        """A node that is not ready for `timeout` seconds has failed."""
        self.active = False
        self.placer = TopologyPlacer(catalog.flavors)
        self._view = view
        self._engine = engine
        self._catalog = catalog
        self._ledger = ledger
        self._timeout = timeout
        self._unread: dict[tuple[Kind, Key], None] = {}
        self._patient_until = 0.0
        self._next_retry = 0.0
        self._reviews: dict[Key, float] = {}
        self._unplaced: set[Key] = set()
        self._stuck_since: dict[Key, float] = {}
        self._amendments: dict[Key, Amendment] = {}

    def observe(self, kind: Kind, key: Key) -> None:
        if self.active:
            self._unread[kind, key] = None

    def follow_queues(self, now: float) -> None:
        """A queue that dispatches needs the placer only to leave the placing to the workers."""
        self._reviews.update(dict.fromkeys(self._unplaced, now))
        queues = () if self.active else self._catalog.queues_with_topology()
        if any(not queue.dispatches for queue in queues):
            self._activate(now)
        elif queues:
            self._engine.set_placer(self.placer)

    def follow_workload(self, key: Key, workload: Json | None, now: float) -> None:
        """Call after the engine has been told of this version."""
        if (amendment := self._amendments.get(key)) is not None:
            if workload and workload["metadata"]["resourceVersion"] == amendment.version:
                return
            del self._amendments[key]
            self.placer.end_amendment(key)
        self._unplaced.discard(key)
        if workload and self._holder(key) and not is_dispatched(workload):
            if not self.active:
                self._activate(now)
            self._reviews[key] = now
        else:
            self._reviews.pop(key, None)
            self._stuck_since.pop(key, None)

    def read_some(self, now: float, errors: list[str]) -> bool:
        """Returns whether there is more to read."""
        for kind, key in list(islice(self._unread, _READS_PER_STEP)):
            del self._unread[kind, key]
            try:
                self._read(kind, key, now)
            except MALFORMED as error:
                errors.append(f"{kind.name} {key}: {error!r}")
        if self.placer.blind and all(map(self._view.synced, NODE_KINDS)):
            self.placer.blind, self.placer.capacity.grown = False, True
        return bool(self._unread)

    def holds_up_admission(self, now: float) -> bool:
        """After a restart, a job must not pass over its first flavor because a cache is slow."""
        return self.placer.blind and now < self._patient_until

    def retry_if_room_has_grown(self, now: float) -> bool:
        """On a large cluster, where pods end all the time and a try is dear, not too often."""
        placer = self.placer
        placer.capacity.grown &= placer.refused
        if not placer.capacity.grown or now < self._next_retry:
            return False
        placer.capacity.grown = placer.refused = False
        self._next_retry = now + _RETRY_PAUSE_PER_NODE * len(placer.capacity.nodes)
        self._engine.retry_waiting()
        self._reviews.update(dict.fromkeys(self._unplaced, now))
        return True

    def review_some(self, now: float) -> list[Key]:
        """Returns the Workloads that have an `amendment`. All Workloads must have been read."""
        due = () if self.placer.blind else (k for k, at in self._reviews.items() if at <= now)
        amended = []
        for key in list(islice(due, _REVIEWS_PER_STEP)):
            del self._reviews[key]
            holder, workload = self._holder(key), self._view.get(WORKLOAD, *key)
            if holder is None or workload is None or key in self._amendments:
                continue
            if actions := self._review(
                amendments.with_check_updates(holder, workload), workload, now
            ):
                self._amendments[key] = Amendment(workload["metadata"]["resourceVersion"], actions)
                amended.append(key)
        return amended

    def amendment(self, key: Key) -> list[Action]:
        return self._amendments[key].actions if key in self._amendments else []

    def wake_at(self, now: float) -> float | None:
        if self.placer.blind:
            return self._patient_until if now < self._patient_until else None
        retry = [self._next_retry] if self.placer.capacity.grown and self.placer.refused else []
        return min([*self._reviews.values(), *retry], default=None)

    def _activate(self, now: float) -> None:
        self.active = self.placer.blind = True
        self._patient_until = now + _PATIENCE_FOR_CACHES
        self._engine.set_placer(self.placer)
        for kind in NODE_KINDS:
            for stored in self._view.store(kind):
                self.observe(kind, Key(*stored.key))

    def _read(self, kind: Kind, key: Key, now: float) -> None:
        capacity, obj = self.placer.capacity, self._view.get(kind, *key)
        if kind is POD:
            for workload in capacity.set_pod(key, read_pod(obj) if obj else None):
                if workload in capacity.claims:
                    self._review_by(workload, now + _PODS_SETTLE)
            return
        known = key.name in capacity.nodes
        if capacity.set_node(key.name, read_node(obj) if obj else None) and known:
            self._reviews.update(dict.fromkeys(capacity.claims, now))

    def _review_by(self, key: Key, moment: float) -> None:
        self._reviews[key] = min(moment, self._reviews.get(key, moment))

    def _holder(self, key: Key) -> model.Workload | None:
        """The Workload, if it has places to keep or to get."""
        entry = self._ledger.entries.get(key)
        if entry is None or entry.workload.admission is None or entry.workload.evicted:
            return None
        admission = entry.workload.admission
        if any(each.delayed for each in admission.pod_sets):
            checks = self._catalog.checks.get(admission.cluster_queue)
            return entry.workload if checks and checks.complete and not checks.dispatch else None
        return entry.workload if any(each.topology for each in admission.pod_sets) else None

    def _review(self, holder: model.Workload, workload: Json, now: float) -> list[Action]:
        if not any(each.delayed for each in _assigned(holder)):
            return self._repair(holder, workload, now)
        if any(check["state"] != "Ready" for check in checks_of(workload)):
            return []
        return self._place_late(holder, workload, now)

    def _place_late(self, holder: model.Workload, workload: Json, now: float) -> list[Action]:
        pod_sets = _assigned(holder)
        flavors = [self._catalog.flavors.get(name) for s in pod_sets for name in s.flavors.values()]
        if lacking := [
            each.topology for each in flavors if each and each.topology and not each.levels
        ]:
            self._unplaced.add(holder.key)
            return amendments.explain_late(workload, f"Topology {lacking[0]} does not exist", now)
        afresh = tuple(replace(each, delayed=False) for each in pod_sets)
        placed = self.placer.place(holder, afresh, frozenset())
        if isinstance(placed, Veto):
            self._unplaced.add(holder.key)
            return amendments.explain_late(workload, placed.message, now)
        self.placer.amend(holder, placed)
        return amendments.place_late(workload, placed, now)

    def _repair(self, holder: model.Workload, workload: Json, now: float) -> list[Action]:
        """A place that is only closed or filled may come back, so it ends no run at once."""
        key, capacity, flavors = holder.key, self.placer.capacity, self._catalog.flavors
        pod_sets = _assigned(holder)
        claims = find_claims(holder, pod_sets, flavors)
        damage = repair.assess(capacity, key, claims, now, self._timeout)
        if damage.next_failure is not None:
            self._review_by(key, damage.next_failure)
        if damage.pods_wait:
            self._review_by(key, now + min(_LOOK_AGAIN, self._timeout))
        since = self._stuck_since.pop(key, now)
        if damage.closed or damage.doubtful:
            self._stuck_since[key] = since
        overdue = now >= since + self._timeout
        lost = repair.joined(damage.failed, damage.closed, damage.doubtful if overdue else {})
        if not lost:
            return []
        wishes = {wish.pod_set: wish for wish in find_wishes(holder, pod_sets, flavors)}
        mended = repair.replace_lost(capacity, key, claims, wishes, lost)
        if mended is None:
            return amendments.requeue(workload, lost, now) if damage.failed or overdue else []
        moved = with_claims(pod_sets, mended)
        self.placer.amend(holder, moved)
        return amendments.move(workload, moved, lost)


def _assigned(holder: model.Workload) -> tuple[model.PodSetAssignment, ...]:
    return holder.admission.pod_sets if holder.admission else ()
