"""Keeps the engine's records in step with the objects that it is told about."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from dispatcher.scheduler import transitions
from dispatcher.scheduler.context import Context
from dispatcher.scheduler.hierarchy import Blueprint, Layout, build, find_inactive, lay_out
from dispatcher.scheduler.history import History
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
from dispatcher.scheduler.placement import Placer
from dispatcher.scheduler.queue import Queue, Tree
from dispatcher.scheduler.quota import Node
from dispatcher.scheduler.records import Entry, Grant, Local
from dispatcher.scheduler.scheduler import end_settling
from dispatcher.scheduler.usage import usage_of

CHORE_STEPS = 2000
"""How many Workloads or shapes are moved from one cycle to the next."""


class Registry:
    """Objects may arrive in any order. Changes to the trees take effect together, in `_refresh`.

    An edit that bears on a whole backlog leaves a chore. Small ones are done at once, and the rest
    by the next cycles, which decide nothing until all are done.
    """

    def __init__(self, settings: Settings, placer: Placer | None = None) -> None:
        self._context = Context(settings, placer)
        self._specs: dict[str, ClusterQueue] = {}
        self._cohorts: dict[str, Cohort] = {}
        self._stale = False
        self._layout = Layout()
        self._trees: dict[tuple[str, str], Tree] = {}
        self._cohort_nodes: dict[str, Node] = {}
        self._queues: dict[str, Queue] = {}
        self._locals: dict[Key, Local] = {}
        self._entries: dict[Key, Entry] = {}
        self._chores: deque[Iterator[None]] = deque()
        self._chore_steps = CHORE_STEPS

    @property
    def caught_up(self) -> bool:
        """Whether every Workload is in the line in which it belongs."""
        return not self._chores

    def catch_up(self) -> None:
        """Does a bounded part of the work that edits have left. Every cycle begins with this."""
        self._refresh()
        self._do_chores()
        self._chore_steps = CHORE_STEPS

    def set_placer(self, placer: Placer) -> None:
        """For when the first flavor has a topology. Until then, placement costs nothing."""
        if self._context.placer is placer:
            return
        self._context.placer = placer
        for entry in self._entries.values():
            if entry.grant is not None:
                placer.hold(entry.workload, entry.grant.admission)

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
        """A copy that does not show an Admit or a Preempt yet does not undo it; `forget` does."""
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
            entry = Entry(workload, local)
            self._entries[workload.key] = local.entries[workload.key] = entry
        elif entry.grant is not None and _confirms(workload, entry.grant):
            entry.workload, entry.grant.confirmed = workload, True
            return
        self._leave_line(entry)
        entry.workload, grant = workload, entry.grant
        if workload.admission is not None:
            self._hold(entry, workload.admission, confirmed=True)
        elif grant is None:
            self._route(entry)
        elif not grant.confirmed:
            self._hold(entry, grant.admission, confirmed=False)
        else:
            self._release(grant)
            self._route(entry, after=grant)

    def remove_workload(self, key: Key) -> None:
        entry = self._entries.pop(key, None)
        if entry is None:
            return
        self._leave_line(entry)
        if entry.grant is not None:
            self._release(entry.grant)
        self._context.untold.pop(key, None)
        del entry.local.entries[key]
        self._drop_if_unused(entry.local)

    def forget(self, key: Key) -> None:
        """The last decision on this Workload was not written. It is made afresh."""
        entry = self._entries.get(key)
        if entry is None:
            return
        grant, entry.told = entry.grant, None
        if grant is None or grant.promised:
            self._context.untold[key] = entry
        elif not grant.confirmed:
            transitions.charge_entry(grant, -1)
            grant.preempted = False
            self._release(grant)
            self._route(entry)
        elif grant.preempted and not entry.workload.evicted:
            grant.preempted = False
            self._hold(entry, grant.admission, confirmed=True)
            if grant.queue.tree is not None:
                grant.queue.tree.epoch = next(self._context.serials)

    def _hold(self, entry: Entry, admission: Admission, *, confirmed: bool) -> None:
        context, workload, old = self._context, entry.workload, entry.grant
        queue = self._queue(admission.cluster_queue)
        if old is not None:
            # It keeps its place among victims, whenever the write happened to be made.
            admission = replace(admission, reserved_at=old.admission.reserved_at)
        usage = {queue.cell(key): amount for key, amount in usage_of(workload, admission).items()}
        preempted = old is not None and old.preempted
        evicted = preempted or workload.evicted
        serial = next(context.serials) if old is None else old.serial
        grant = Grant(entry, queue, admission, usage, workload.priority, serial)
        grant.confirmed, grant.evicted, grant.preempted = confirmed, evicted, preempted
        if old is not None and _same_effect(old, grant):
            old.admission, old.confirmed = admission, confirmed
            return
        if old is not None:
            transitions.release(context, old)
            transitions.wake(context, old.queue.tree)
        transitions.hold(context, grant)
        if queue.tree is not None and queue.tree.promises:
            transitions.wake(context, queue.tree)

    def _release(self, grant: Grant) -> None:
        context, tree = self._context, grant.queue.tree
        transitions.release(context, grant)
        if tree is None:
            return
        if grant.preempted:
            tree.review_due = tree.wake_deferred = True
            context.busy[tree] = None
        else:
            tree.epoch = next(context.serials)
            transitions.wake(context, tree)

    def _leave_line(self, entry: Entry) -> None:
        grant = entry.grant
        if grant is not None and grant.promised:
            transitions.revoke(self._context, grant)
            transitions.wake(self._context, grant.queue.tree)
        transitions.dequeue(self._context, entry)

    def _route(self, entry: Entry, after: Grant | None = None) -> None:
        spec, key = entry.local.spec, entry.workload.key
        if spec is None or spec.stopped or entry.local.emptying:
            self._context.untold[key] = entry
            return
        queue = self._queue(spec.cluster_queue)
        if after and after.preempted and queue.tree and queue.tree.settle_by is not None:
            entry.queue = queue
            queue.tree.returning[key] = entry
        else:
            transitions.enqueue(self._context, entry, queue)

    def _reroute(self, local: Local) -> None:
        self._chores.append(self._rerouting(local))
        self._do_chores()

    def _rerouting(self, local: Local) -> Iterator[None]:
        """Workloads may come, change and go at each step."""
        local.emptying = True
        for entry in list(reversed(local.entries.values())):
            self._leave_line(entry)
            yield
        local.emptying = False
        if local.spec is not None:
            # They rest on the namespace's labels.
            self._queue(local.spec.cluster_queue).line.forget_demands()
        for key in list(local.entries):
            left = local.entries.get(key)
            if left is not None and left.grant is None and left.queue is None:
                self._route(left)
            yield

    def _do_chores(self) -> None:
        while self._chores and self._chore_steps > 0:
            for _ in self._chores[0]:
                self._chore_steps -= 1
                if self._chore_steps <= 0:
                    return
            self._chores.popleft()

    def _local(self, key: Key) -> Local:
        local = self._locals.get(key)
        if local is None:
            local = self._locals[key] = Local(key)
        return local

    def _drop_if_unused(self, local: Local) -> None:
        if local.spec is None and not local.entries:
            del self._locals[local.key]

    def _queue(self, name: str) -> Queue:
        queue = self._queues.get(name)
        if queue is None:
            queue = self._queues[name] = Queue(name)
        return queue

    def _refresh(self) -> None:
        """Builds anew each tree in which anything has changed."""
        if not self._stale:
            return
        self._stale = False
        context = self._context
        layout = self._layout = lay_out(self._specs.values(), self._cohorts, context.flavors)
        for root, tree in list(self._trees.items()):
            if layout.blueprints.get(root) != tree.specs:
                self._dismantle(self._trees.pop(root))
        for name in {**self._queues, **self._specs}:
            if (queue := self._queue(name)).tree is None:
                self._configure(queue)
        for root, blueprint in layout.blueprints.items():
            if root not in self._trees:
                self._trees[root] = self._plant(blueprint)
        nodes = [tree.root for tree in self._trees.values()]
        for node in nodes:
            nodes.extend(node.children)
        self._cohort_nodes = {node.name: node for node in nodes if not isinstance(node, Queue)}
        self._do_chores()

    def _dismantle(self, tree: Tree) -> None:
        context = self._context
        if tree.work is not None:
            tree.work.close()
        end_settling(context, tree)
        for grant in list(tree.promises):
            transitions.revoke(context, grant)
            transitions.enqueue(context, grant.entry, grant.queue)
        for queue in tree.queues:
            transitions.unstall(context, queue)
            queue.tree = None
        tree.root.unlink()
        context.busy.pop(tree, None)
        context.timed.pop(tree, None)

    def _configure(self, queue: Queue) -> None:
        context, spec = self._context, self._specs.get(queue.name)
        before = (queue.exists, queue.inactive, queue.spec.strict_fifo)
        queue.exists, queue.spec = spec is not None, spec or ClusterQueue(queue.name)
        queue.inactive = find_inactive(queue.spec, self._layout, context.flavors)
        by_usage = queue.spec.usage_based and context.settings.usage is not None
        self._chores.append(queue.line.reset(by_usage=by_usage))
        if before != (queue.exists, queue.inactive, queue.spec.strict_fifo):
            context.untold_shapes.extend(queue.line.shapes.values())
        if spec is None and not queue.line.size and not queue.reserving:
            del self._queues[queue.name]
            queue.drop_cells()

    def _plant(self, blueprint: Blueprint) -> Tree:
        queues = [self._queues[name] for name in sorted(blueprint.queues)]
        tree = Tree(build(blueprint, self._queues), queues, blueprint, next(self._context.serials))
        for queue in queues:
            queue.tree = tree
            tree.reclaims |= queue.spec.preemption.reclaim != "Never"
            transitions.make_ready(self._context, queue)
        return tree


def _confirms(workload: Workload, grant: Grant) -> bool:
    """Whether all that is new in it is the admission that the engine decided on."""
    old = grant.entry.workload
    return (
        not grant.promised
        and workload.admission == grant.admission
        and (workload.pod_sets, workload.priority, workload.evicted)
        == (old.pod_sets, old.priority, old.evicted)
    )


def _same_effect(old: Grant, new: Grant) -> bool:
    return (
        old.usage == new.usage
        and old.queue is new.queue
        and old.evicted == new.evicted
        and old.priority == new.priority
        and [pod_set.topology for pod_set in old.admission.pod_sets]
        == [pod_set.topology for pod_set in new.admission.pod_sets]
    )
