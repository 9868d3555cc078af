"""Keeps the engine's state up to date with the objects that are reported to it."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.scheduler.cycle.loop import end_settling
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.model import (
    Admission,
    ClusterQueue,
    Cohort,
    Flavor,
    Key,
    LocalQueue,
    Settings,
    Workload,
)
from dispatcher.scheduler.queue.hierarchy import (
    Hierarchy,
    TreeSpec,
    build_tree,
    find_inactive,
    group_into_trees,
)
from dispatcher.scheduler.queue.state import (
    ClusterQueueState,
    CohortTree,
    LocalQueueState,
    Reservation,
    WorkloadInfo,
)
from dispatcher.scheduler.queue.usage_history import History
from dispatcher.scheduler.quota.tree import QuotaNode
from dispatcher.scheduler.quota.usage import usage_of
from dispatcher.scheduler.topology.interface import TopologyAssigner

REQUEUE_STEPS = 2000
"""How many Workloads or equivalence classes are requeued between two cycles after an edit."""


class EngineState:
    """The engine's queues, cohorts, flavors and Workloads. Objects may arrive in any order.

    Changes to cohort trees take effect together, in `_refresh`. An edit that affects a whole
    backlog leaves a requeue task. A small task is done at once. A large one is spread over the next
    cycles, which make no decisions until every task is done.
    """

    def __init__(
        self,
        settings: Settings,
        assigner: TopologyAssigner | None = None,
        forecast: Forecast | None = None,
    ) -> None:
        self._context = Context(settings, assigner, forecast)
        self._specs: dict[str, ClusterQueue] = {}
        self._cohorts: dict[str, Cohort] = {}
        self._stale = False
        self._hierarchy = Hierarchy()
        self._trees: dict[tuple[str, str], CohortTree] = {}
        self._cohort_nodes: dict[str, QuotaNode] = {}
        self._queues: dict[str, ClusterQueueState] = {}
        self._locals: dict[Key, LocalQueueState] = {}
        self._entries: dict[Key, WorkloadInfo] = {}
        self._requeue_tasks: deque[Iterator[None]] = deque()
        self._requeue_steps = REQUEUE_STEPS

    @property
    def caught_up(self) -> bool:
        """Whether every pending Workload is in the queue in which it belongs."""
        return not self._requeue_tasks

    def catch_up(self) -> None:
        """Runs a bounded part of the requeue tasks. Every cycle begins with this."""
        self._refresh()
        self._run_requeue_tasks()
        self._requeue_steps = REQUEUE_STEPS

    def set_assigner(self, assigner: TopologyAssigner) -> None:
        """Turns on topology assignment. It costs nothing until some flavor has a Topology."""
        if self._context.assigner is assigner:
            return
        self._context.assigner = assigner
        for entry in self._entries.values():
            if entry.reservation is not None:
                assigner.hold(entry.workload, entry.reservation.admission)

    def set_gate(self, gate: Gate) -> None:
        """Turns on budgets and other limits, for the Workloads that are `gated`."""
        self._context.gate = gate

    def set_flavor(self, flavor: Flavor) -> None:
        self._stale |= self._context.flavors.get(flavor.name) != flavor
        self._context.flavors[flavor.name] = flavor

    def remove_flavor(self, name: str) -> None:
        self._stale |= self._context.flavors.pop(name, None) is not None

    def set_cohort(self, cohort: Cohort) -> None:
        self._stale |= self._cohorts.get(cohort.name) != cohort
        self._cohorts[cohort.name] = cohort

    def remove_cohort(self, name: str) -> None:
        self._stale |= self._cohorts.pop(name, None) is not None

    def set_cluster_queue(self, spec: ClusterQueue) -> None:
        self._stale |= self._specs.get(spec.name) != spec
        self._specs[spec.name] = spec

    def remove_cluster_queue(self, name: str) -> None:
        self._stale |= self._specs.pop(name, None) is not None

    def set_namespace(self, name: str, labels: Mapping[str, str]) -> None:
        if self._context.namespaces.get(name, {}) != labels:
            self._context.namespaces[name] = dict(labels)
            for local in self._locals.values():
                if local.key.namespace == name:
                    self._reroute(local)

    def remove_namespace(self, name: str) -> None:
        self.set_namespace(name, {})
        self._context.namespaces.pop(name, None)

    def set_local_queue(self, spec: LocalQueue) -> None:
        local, settings = self._local(spec.key), self._context.settings.usage
        old, local.spec = local.spec, spec
        if settings is not None and local.history is None:
            local.history = History(settings, spec.history)
        if old is None or (old.cluster_queue, old.stopped) != (spec.cluster_queue, spec.stopped):
            self._reroute(local)
        elif old.weight != spec.weight and spec.cluster_queue in self._queues:
            transitions.make_ready(self._context, self._queues[spec.cluster_queue])

    def remove_local_queue(self, key: Key) -> None:
        if (local := self._locals.get(key)) is not None:
            local.spec = local.history = None
            self._reroute(local)
            self._drop_if_unused(local)

    def set_workload(self, workload: Workload) -> None:
        """Adds or updates a Workload.

        A version that does not show an assumed admission or preemption yet leaves that decision in
        force. Only `undo_decision` takes it back.
        """
        entry = self._entries.get(workload.key)
        if entry is not None:
            old = entry.workload
            if old.admission == workload.admission and old == workload:
                return
            if (old.uid, old.local_queue) != (workload.uid, workload.local_queue):
                self.remove_workload(workload.key)
                entry = None
        if entry is None:
            local = self._local(Key(workload.key.namespace, workload.local_queue))
            entry = WorkloadInfo(workload, local)
            self._entries[workload.key] = local.entries[workload.key] = entry
        elif entry.reservation is not None and _confirms(workload, entry.reservation):
            changed = workload.fleet_job != old.fleet_job or workload.gated != old.gated
            entry.workload, entry.reservation.confirmed = workload, True
            if changed:
                transitions.book(self._context, entry.reservation)
            return
        elif entry.reservation and entry.reservation.promised and _asks_the_same(old, workload):
            entry.workload = workload
            return
        self._leave_queue(entry)
        entry.workload, reservation = workload, entry.reservation
        if workload.admission is not None:
            self._hold(entry, workload.admission, confirmed=True)
        elif reservation is None:
            self._route(entry)
        elif not reservation.confirmed:
            self._hold(entry, reservation.admission, confirmed=False)
        else:
            self._release(reservation)
            self._route(entry, after=reservation)

    def remove_workload(self, key: Key) -> None:
        entry = self._entries.pop(key, None)
        if entry is None:
            return
        self._leave_queue(entry)
        if entry.reservation is not None:
            self._release(entry.reservation)
        if self._context.forecast is not None:
            self._context.forecast.drop_hold_of(key)
        self._context.unreported.pop(key, None)
        del entry.local.entries[key]
        self._drop_if_unused(entry.local)

    def undo_decision(self, key: Key) -> None:
        """Takes back the last decision on a Workload, which was not written. It is made again."""
        entry = self._entries.get(key)
        if entry is None:
            return
        reservation, entry.reported = entry.reservation, None
        if reservation is None or reservation.promised:
            self._context.unreported[key] = entry
        elif not reservation.confirmed:
            transitions.charge_entry_penalty(reservation, -1)
            reservation.preempted = False
            self._release(reservation)
            self._route(entry)
        elif reservation.preempted and not entry.workload.evicted:
            reservation.preempted = False
            self._hold(entry, reservation.admission, confirmed=True)
            if reservation.queue.tree is not None:
                reservation.queue.tree.epoch = next(self._context.serials)

    def _hold(self, entry: WorkloadInfo, admission: Admission, *, confirmed: bool) -> None:
        context, workload, old = self._context, entry.workload, entry.reservation
        queue = self._queue(admission.cluster_queue)
        if old is not None:
            # Keep the time of the decision, so that the order of victims does not depend on writes.
            admission = replace(admission, reserved_at=old.admission.reserved_at)
        usage = {
            queue.counter(key): amount for key, amount in usage_of(workload, admission).items()
        }
        preempted = old is not None and old.preempted
        evicted = preempted or workload.evicted
        serial = next(context.serials) if old is None else old.serial
        reservation = Reservation(entry, queue, admission, usage, workload.priority, serial)
        reservation.confirmed, reservation.evicted, reservation.preempted = (
            confirmed,
            evicted,
            preempted,
        )
        if old is not None and _same_effect(old, reservation):
            old.admission, old.confirmed = admission, confirmed
            transitions.book(context, old)
            return
        if old is None:
            reservation.worker = workload.fleet_job.worker if workload.fleet_job else ""
        else:
            reservation.worker, reservation.room_cleared = old.worker, old.room_cleared
            transitions.release(context, old, replaced=True)
            transitions.request_requeue(context, old.queue.tree)
        transitions.hold(context, reservation)
        if queue.tree is not None and queue.tree.promises:
            transitions.request_requeue(context, queue.tree)

    def _release(self, reservation: Reservation) -> None:
        context, tree = self._context, reservation.queue.tree
        transitions.release(context, reservation)
        if tree is None:
            return
        if reservation.preempted:
            tree.review_due = tree.requeue_deferred = True
            context.busy[tree] = None
        else:
            tree.epoch = next(context.serials)
            transitions.request_requeue(context, tree)

    def _leave_queue(self, entry: WorkloadInfo) -> None:
        reservation = entry.reservation
        if reservation is not None and reservation.promised:
            transitions.revoke(self._context, reservation)
            transitions.request_requeue(self._context, reservation.queue.tree)
        transitions.dequeue(self._context, entry)

    def _route(self, entry: WorkloadInfo, after: Reservation | None = None) -> None:
        """Puts a Workload without quota in the ClusterQueue that its LocalQueue points to."""
        spec, key = entry.local.spec, entry.workload.key
        if spec is None or spec.stopped or entry.local.emptying:
            self._context.unreported[key] = entry
            return
        queue = self._queue(spec.cluster_queue)
        if after and after.preempted and queue.tree and queue.tree.settle_by is not None:
            entry.queue = queue
            queue.tree.returning[key] = entry
        else:
            transitions.enqueue(self._context, entry, queue)

    def _reroute(self, local: LocalQueueState) -> None:
        self._requeue_tasks.append(self._rerouting(local))
        self._run_requeue_tasks()

    def _rerouting(self, local: LocalQueueState) -> Iterator[None]:
        """Requeues a LocalQueue's Workloads, which may come, change or go at any yield."""
        local.emptying = True
        for entry in list(reversed(local.entries.values())):
            self._leave_queue(entry)
            yield
        local.emptying = False
        if local.spec is not None:
            # The cached demands depend on the namespace's labels.
            self._queue(local.spec.cluster_queue).pending_queue.clear_demands()
        for key in list(local.entries):
            left = local.entries.get(key)
            if left is not None and left.reservation is None and left.queue is None:
                self._route(left)
            yield

    def _run_requeue_tasks(self) -> None:
        while self._requeue_tasks and self._requeue_steps > 0:
            for _ in self._requeue_tasks[0]:
                self._requeue_steps -= 1
                if self._requeue_steps <= 0:
                    return
            self._requeue_tasks.popleft()

    def _local(self, key: Key) -> LocalQueueState:
        local = self._locals.get(key)
        if local is None:
            local = self._locals[key] = LocalQueueState(key)
        return local

    def _drop_if_unused(self, local: LocalQueueState) -> None:
        if local.spec is None and not local.entries:
            del self._locals[local.key]

    def _queue(self, name: str) -> ClusterQueueState:
        queue = self._queues.get(name)
        if queue is None:
            queue = self._queues[name] = ClusterQueueState(name)
        return queue

    def _refresh(self) -> None:
        """Rebuilds each cohort tree in which any queue, cohort or flavor has changed."""
        if not self._stale:
            return
        self._stale = False
        context = self._context
        hierarchy = self._hierarchy = group_into_trees(
            self._specs.values(), self._cohorts, context.flavors
        )
        context.has_min_run_time = any(spec.min_run_time for spec in self._specs.values())
        for root, tree in list(self._trees.items()):
            if hierarchy.tree_specs.get(root) != tree.specs:
                self._remove_tree(self._trees.pop(root))
        for name in {**self._queues, **self._specs}:
            if (queue := self._queue(name)).tree is None:
                self._configure(queue)
        for root, tree_spec in hierarchy.tree_specs.items():
            if root not in self._trees:
                self._trees[root] = self._add_tree(tree_spec)
        nodes = [tree.root for tree in self._trees.values()]
        for node in nodes:
            nodes.extend(node.children)
        self._cohort_nodes = {
            node.name: node for node in nodes if not isinstance(node, ClusterQueueState)
        }
        self._run_requeue_tasks()

    def _remove_tree(self, tree: CohortTree) -> None:
        context = self._context
        if tree.work is not None:
            tree.work.close()
        end_settling(context, tree)
        for reservation in list(tree.promises):
            transitions.revoke(context, reservation)
            transitions.enqueue(context, reservation.entry, reservation.queue)
        for name, hold in list(context.forecast.holds.items() if context.forecast else ()):
            if context.forecast and hold.place.queue.tree is tree:
                context.forecast.set_hold(name, None)
        for queue in tree.queues:
            transitions.unblock(context, queue)
            queue.tree = None
        tree.root.unlink()
        context.busy.pop(tree, None)
        context.timed.pop(tree, None)

    def _configure(self, queue: ClusterQueueState) -> None:
        context, spec = self._context, self._specs.get(queue.name)
        before = (queue.exists, queue.inactive, queue.spec.strict_fifo)
        queue.exists, queue.spec = spec is not None, spec or ClusterQueue(queue.name)
        queue.inactive = find_inactive(queue.spec, self._hierarchy, context.flavors)
        by_usage = queue.spec.usage_based and context.settings.usage is not None
        self._requeue_tasks.append(queue.pending_queue.reset(by_usage=by_usage))
        if before != (queue.exists, queue.inactive, queue.spec.strict_fifo):
            context.unreported_classes.extend(queue.pending_queue.classes.values())
        if spec is None and not queue.pending_queue.size and not queue.reserving:
            del self._queues[queue.name]
            queue.drop_counters()

    def _add_tree(self, tree_spec: TreeSpec) -> CohortTree:
        queues = [self._queues[name] for name in sorted(tree_spec.queues)]
        tree = CohortTree(
            build_tree(tree_spec, self._queues), queues, tree_spec, next(self._context.serials)
        )
        for queue in queues:
            queue.tree = tree
            tree.reclaims |= queue.spec.preemption.reclaim != "Never"
            tree.dispatches |= queue.spec.dispatches and self._context.forecast is not None
            transitions.make_ready(self._context, queue)
        if tree.dispatches:
            transitions.request_requeue(self._context, tree)
        return tree


def _asks_the_same(old: Workload, new: Workload) -> bool:
    """Whether a dispatched job has changed only in the record of a race that it has left."""
    if old.fleet_job is None or new.fleet_job is None:
        return False
    return replace(old, fleet_job=replace(old.fleet_job, worker=new.fleet_job.worker)) == new


def _confirms(workload: Workload, reservation: Reservation) -> bool:
    """Whether this version of a Workload only adds the admission that the engine assumed."""
    old = reservation.entry.workload
    return (
        not reservation.promised
        and workload.admission == reservation.admission
        and (workload.pod_sets, workload.priority, workload.evicted)
        == (old.pod_sets, old.priority, old.evicted)
    )


def _same_effect(old: Reservation, new: Reservation) -> bool:
    return (
        old.usage == new.usage
        and old.queue is new.queue
        and old.evicted == new.evicted
        and old.priority == new.priority
        and [pod_set.topology for pod_set in old.admission.pod_sets]
        == [pod_set.topology for pod_set in new.admission.pod_sets]
    )
