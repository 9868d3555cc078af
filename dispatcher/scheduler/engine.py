"""The admission engine: decides who gets quota, who is preempted, and why the others wait.

Report every change to it (see `EngineState`). Then call `cycle` until its result has no `more`, and
again at `wake_at`. The engine assumes its decisions at once, before they are written. Only the
usage history has to survive a restart, and that is stored in the LocalQueues' status.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.loop import schedule_tree
from dispatcher.scheduler.cycle.reasons import current_wait, kind_of
from dispatcher.scheduler.engine_state import EngineState
from dispatcher.scheduler.estimates.fixed_fleet import FixedForecast, FixedSource
from dispatcher.scheduler.estimates.model import Estimate, RunTime, Trial, dispatched_run_time
from dispatcher.scheduler.estimates.replay import Replay
from dispatcher.scheduler.estimates.shortfall import missing_room
from dispatcher.scheduler.estimates.snapshot import HeldRoom, Snapshot, take_snapshot
from dispatcher.scheduler.fleet.holds import Hold, Place
from dispatcher.scheduler.model import (
    Cycle,
    FlavorResource,
    Inactive,
    Key,
    QueueStatus,
    Settings,
    UsageHistory,
    Wait,
)
from dispatcher.scheduler.queue.state import ClusterQueueState, WorkloadInfo, by_resource
from dispatcher.scheduler.quota.tree import QuotaNode

DEFAULT_BUDGET = 3000
_STEPS_PER_WAIT = 3


class Engine(EngineState):
    """Runs scheduling cycles over an `EngineState`, and answers questions about its queues."""

    def cycle(self, now: float, budget: int = DEFAULT_BUDGET) -> Cycle:
        """Makes decisions until about `budget` steps are spent. A step takes a few microseconds."""
        context = self._context
        context.now, context.steps, context.decisions = now, 0, []
        self.catch_up()
        if not self.caught_up:
            return Cycle([], more=True)
        self._follow_forecast(now)
        context.busy.update(context.timed)
        self._schedule(budget)
        # Every cycle reports some reasons for waiting, even if admissions used up its budget.
        self._report_waits(max(budget, context.steps + budget // 4 + 1))
        deadlines = {
            tree: min(times)
            for tree in context.timed
            if (
                times := [
                    t for t in (tree.settle_by, tree.requeue_by, tree.retry_at) if t is not None
                ]
            )
        }
        context.timed = dict.fromkeys(deadlines)
        more = bool(context.busy or context.unreported or context.unreported_classes)
        wake_at = min(deadlines.values(), default=None)
        if context.forecast is not None and (due := context.forecast.wake_at) is not None:
            more |= due <= now
            wake_at = min(due, wake_at or due) if due > now else wake_at
        return Cycle(context.decisions, more, wake_at)

    def _follow_forecast(self, now: float) -> None:
        """Retries the dispatching queues if room may have come free on a worker."""
        context = self._context
        if context.forecast is None or not context.forecast.advance(now):
            return
        context.version += 1
        for tree in self._trees.values():
            if tree.dispatches and tree.settle_by is None:
                transitions.request_requeue(context, tree)
            elif tree.dispatches:
                tree.review_due = tree.requeue_deferred = True
                context.busy[tree] = None

    def _schedule(self, budget: int) -> None:
        context = self._context
        while context.busy:
            tree = next(iter(context.busy))
            tree.work = tree.work or schedule_tree(context, tree)
            for _ in tree.work:
                if context.steps >= budget:
                    # Move the tree to the back, so that a large one does not delay the others.
                    context.busy[tree] = context.busy.pop(tree)
                    return
            tree.work = None
            del context.busy[tree]

    def _report_waits(self, budget: int) -> None:
        context = self._context
        while (context.unreported or context.unreported_classes) and context.steps < budget:
            if not context.unreported:
                members = context.unreported_classes.pop().members
                context.unreported.update((key, entry) for *_, key, entry in members)
                context.steps += 1
                continue
            key, entry = context.unreported.popitem()
            context.steps += _STEPS_PER_WAIT
            wait = current_wait(entry)
            if wait is not None and (kind := kind_of(wait)) != entry.reported:
                entry.reported = kind
                context.decisions.append(wait)
            elif wait is None and entry.queue is not None and entry.eq_class is not None:
                entry.eq_class.unreported[key] = entry.queue.unreported[key] = entry

    def retry_waiting(self) -> None:
        """Requeues all inadmissible Workloads. Call it when nodes may have gained free capacity."""
        for tree in self._trees.values():
            transitions.request_requeue(self._context, tree)

    def sample_usage(self, now: float) -> dict[Key, UsageHistory]:
        """Samples each LocalQueue under admission fair sharing. Returns the histories to store."""
        self._refresh()
        histories = {}
        for key, local in self._locals.items():
            queue = self._queues.get(local.spec.cluster_queue) if local.spec else None
            if local.history is not None and queue is not None and queue.spec.usage_based:
                usage = +by_resource(local.usage)
                if history := local.history.sample(usage, now):
                    histories[key] = history
                transitions.make_ready(self._context, queue)
        return histories

    def cluster_queue_status(self, name: str) -> QueueStatus | None:
        self._refresh()
        queue = self._queues.get(name)
        if queue is None or not queue.exists:
            return None
        inadmissible = (
            queue.pending_queue.inadmissible_count if queue.admits() else queue.pending_queue.size
        )
        active = queue.pending_queue.size - inadmissible
        return QueueStatus(
            queue.inactive,
            active + len(queue.promises) + len(_returning(queue)),
            inadmissible,
            queue.reserving,
            dict(_subtree_usage(queue)),
            queue.borrowed_now(),
            queue.share_now(),
        )

    def local_queue_status(self, key: Key) -> QueueStatus | None:
        self._refresh()
        local = self._locals.get(key)
        if local is None or local.spec is None:
            return None
        name = local.spec.cluster_queue
        queue, waiting = self._queues.get(name), len(local.entries) - local.reserving
        inactive, inadmissible = None, waiting
        if local.spec.stopped:
            inactive = Inactive("Stopped", "LocalQueue is stopped")
        elif queue is None or not queue.exists:
            inactive = Inactive("ClusterQueueDoesNotExist", f"ClusterQueue {name} doesn't exist")
        elif queue.inactive is not None:
            inactive = Inactive("ClusterQueueIsInactive", f"ClusterQueue {name} is inactive")
        else:
            inadmissible = queue.pending_queue.inadmissible_counts.get(local, 0)
        usage = {key: amount for key, amount in local.usage.items() if amount}
        return QueueStatus(inactive, waiting - inadmissible, inadmissible, local.reserving, usage)

    def usage_score(self, key: Key) -> float:
        """Returns the usage by which admission fair sharing orders a LocalQueue."""
        local = self._locals.get(key)
        return local.score() if local else 0.0

    def cohort_status(self, name: str) -> QueueStatus | None:
        self._refresh()
        if name in self._hierarchy.broken:
            return QueueStatus(self._hierarchy.broken[name])
        node = self._cohort_nodes.get(name)
        if node is None:
            return None
        return QueueStatus(
            usage=dict(_subtree_usage(node)),
            borrowed=node.borrowed_now(),
            weighted_share=node.share_now(),
        )

    def pending(self, cluster_queue: str) -> list[Key]:
        """Returns a ClusterQueue's pending Workloads, in the order in which they are tried."""
        self._refresh()
        queue = self._queues.get(cluster_queue)
        if queue is None:
            return []
        promised = [reservation.entry for reservation in queue.promises]
        entries = (*promised, *queue.pending_queue.ordered(), *_returning(queue))
        return [entry.workload.key for entry in entries]

    def position(self, key: Key) -> int | None:
        """Returns the Workload's index in `pending`."""
        entry = self._entries.get(key)
        if entry is None or entry.local.spec is None:
            return None
        pending = self.pending(entry.local.spec.cluster_queue)
        return pending.index(key) if key in pending else None

    def explain(self, key: Key) -> Wait | None:
        """Returns why the Workload is pending, with the amounts that are missing now."""
        self._refresh()
        entry = self._entries.get(key)
        return None if entry is None else current_wait(entry)

    # Estimates. They leave this engine as it is.

    def estimate_starts(
        self, now: float, run_time: RunTime = dispatched_run_time
    ) -> dict[Key, Estimate]:
        """Estimates the first jobs in line all at once. An event loop should use `replay`."""
        replay = self.replay(now, run_time)
        for _ in replay.run():
            pass
        return replay.estimates

    def replay(
        self, now: float, run_time: RunTime = dispatched_run_time, trial: Trial | None = None
    ) -> Replay:
        """Prepares the estimates. This engine may change while the result runs."""
        context, specs = self._context, (self._cohorts, self._specs)
        local_queues = self._locals.values()
        snapshot = take_snapshot(context, specs, self._queues, local_queues, self._entries, now)
        if context.forecast is None:
            return Replay(snapshot, Engine(context.settings), None, run_time, trial)
        source = FixedSource(context.forecast.source, now, trial)
        forecast = FixedForecast(source)
        copy = Engine(context.settings, forecast=forecast)
        return Replay(snapshot, copy, (forecast, source), run_time, trial)

    def missing_room(self, key: Key, holds: Mapping[str, Key], now: float) -> dict[str, str]:
        """Says what each worker lacks for a waiting job. `holds` are those of a `Replay`."""
        entry = self._entries.get(key)
        return {} if entry is None else missing_room(self._context, entry, holds, now)

    # What a `Replay` does with its copy of the engine.

    @property
    def settings(self) -> Settings:
        return self._context.settings

    @property
    def steps_of_last_cycle(self) -> int:
        return self._context.steps

    def load_queues(self, snapshot: Snapshot) -> Iterator[None]:
        self._context.namespaces.update(snapshot.namespaces)
        for flavor in snapshot.flavors:
            self.set_flavor(flavor)
        for cohort in snapshot.cohorts:
            self.set_cohort(cohort)
        for cluster_queue in snapshot.cluster_queues:
            self.set_cluster_queue(cluster_queue)
        for local_queue in snapshot.local_queues:
            self.set_local_queue(local_queue)
            yield
        self.catch_up()
        while not self.caught_up:
            yield
            self.catch_up()

    def load_hold(self, held: HeldRoom) -> None:
        forecast, entry = self._context.forecast, self._entries.get(held.key)
        if forecast is None or entry is None or forecast.booked_worker(held.key):
            return
        queue = entry.reservation.queue if entry.reservation else entry.queue
        prospect = held.request.prospect(held.option, forecast.workers.get(held.option.worker))
        if queue and prospect:
            hold = Hold(Place(entry, queue, held.borrows), held.request, prospect, held.quota_due)
            forecast.set_hold(held.option.worker, hold)

    def clear(self) -> Iterator[None]:
        """Empties the engine in steps, which breaks its reference cycles."""
        for key in list(self._entries):
            self.remove_workload(key)
            yield
        for name in list(self._specs):
            self.remove_cluster_queue(name)
        for name in list(self._cohorts):
            self.remove_cohort(name)
        self._refresh()
        self._requeue_tasks.clear()
        if self._context.forecast is not None:
            self._context.forecast.clear()


def _returning(queue: ClusterQueueState) -> list[WorkloadInfo]:
    returning = queue.tree.returning.values() if queue.tree else ()
    return [entry for entry in returning if entry.queue is queue]


def _subtree_usage(node: QuotaNode) -> Counter[FlavorResource]:
    if isinstance(node, ClusterQueueState):
        return Counter(
            {key: counter.held for key, counter in node.counters.items() if counter.held}
        )
    return sum(map(_subtree_usage, node.children), Counter())
