"""Runs admission for one cluster without any I/O: takes changed objects, returns status writes.

The caller calls `observe` for each change to the view, and then `step` until its result has no
`more`. A step names Workloads. For each, the caller asks for `actions` or `explanation` at the
moment when it can write, never twice at once for one Workload. It reports an invalid write with
`refused`. After any other failure it asks again.
"""

import heapq
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import count, islice
from traceback import format_exc

from dispatcher.api import kinds, types
from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import editable, key_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.scheduler import model
from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects import writes
from dispatcher.scheduler.objects.assumed import AssumedDecisions
from dispatcher.scheduler.objects.queue_cache import QueueCache
from dispatcher.scheduler.objects.read.checks import QueueChecks
from dispatcher.scheduler.objects.read.placements import (
    Dispatching,
    placement_of,
    stalls_at,
    with_placement,
)
from dispatcher.scheduler.objects.read.pod_sets import PodSetReader
from dispatcher.scheduler.objects.read.workloads import (
    holds_quota,
    requeue_time,
    wants_quota,
)
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.objects.topology_tracker import NODE_KINDS, TopologyTracker
from dispatcher.scheduler.objects.workload_cache import (
    CachedWorkload,
    Subject,
    WorkloadCache,
    cluster_scoped,
    holder_entry,
    waiting_entry,
)
from dispatcher.scheduler.objects.writes import INADMISSIBLE, Explanation

KINDS = (
    kinds.NAMESPACE,
    kinds.LIMIT_RANGE,
    kinds.RUNTIME_CLASS,
    kinds.TOPOLOGY,
    kinds.RESOURCE_FLAVOR,
    kinds.ADMISSION_CHECK,
    kinds.COHORT,
    kinds.CLUSTER_QUEUE,
    kinds.LOCAL_QUEUE,
    kinds.WORKLOAD,
)
"""The kinds that must be in the view, and whose changes must be passed to `observe`."""

_READS_PER_STEP = 200
_READS_PER_DISPATCHED = 3
"""Reading a dispatched Workload, with its job and its placement, costs as much as this many."""
_FORECAST_STEPS_PER_READ = 20
_CHANGES_PER_STEP = 50
_CHANGES_PER_WRITE = 10
_REREADS_PER_CHANGE = 1000
"""Marking this many Workloads as unread costs as much as reading one queue."""
_REVIEWS_PER_STEP = 500
_CATCH_UP = RequeueAfter(0.02)
_REFUSAL_PAUSE = 10.0
_BLOCKED = Explanation("Waiting", "Waiting for the pods of the admitted workloads to be ready")


@dataclass(slots=True)
class Step:
    """The result of `Admitter.step`: the objects that need a write, and when to step again."""

    decided: list[Key] = field(default_factory=list)
    """Workloads that have `actions`, in the order in which they were decided."""
    explained: list[Key] = field(default_factory=list)
    """Workloads that have an `explanation`, which is less urgent."""
    touched: set[Subject] = field(default_factory=set)
    """Objects whose status or finalizer may be out of date."""
    quota_changed: bool = False
    """Whether a quota was edited, which may outdate the status of every queue and cohort."""
    preempted: list[model.Preempt] = field(default_factory=list)
    """The preemptions that the view has confirmed."""
    errors: list[str] = field(default_factory=list)
    """Unexpected failures to read an object, with their tracebacks, to be logged as errors."""
    attempt: str = ""
    """`success` if a cycle admitted anything, and `inadmissible` if it only decided otherwise."""
    more: bool = False
    wake_at: float | None = None


class Admitter:
    """Feeds the engine from a cluster's view, and turns its decisions into writes."""

    def __init__(
        self, view: ClusterView, settings: AdmissionSettings, dispatching: Dispatching | None = None
    ) -> None:
        self.view = view
        self.settings = settings
        self._dispatching = dispatching
        self.engine = Engine(
            settings.engine, forecast=dispatching.forecast if dispatching else None
        )
        self.queue_cache = QueueCache(view, self.engine)
        self.workload_cache = WorkloadCache()
        self.topology_tracker = TopologyTracker(
            view, self.engine, self.queue_cache, self.workload_cache, settings.node_failure_timeout
        )
        self.histories: dict[Key, model.UsageHistory] = {}
        """The latest sample of each LocalQueue's usage."""
        self.removed: dict[tuple[str, str], types.Workload] = {}
        """The last versions of removed Workloads that are still charged for."""
        self._gate: Gate | None = None
        self._pod_sets = PodSetReader(view, settings)
        self._changed: dict[Subject, None] = {}
        self._unread: dict[Key, None] = {}
        self._assumed = AssumedDecisions(self.engine.undo_decision)
        self._explanations: dict[Key, Explanation] = {}
        self._refusals: dict[Key, tuple[float, str]] = {}
        self._unevaluated: set[Key] = set()
        self._timers: list[tuple[float, Key]] = []
        self._next_sample = 0.0
        self._queues_edited = False
        self._allowance = 0
        self._arrivals = count()
        self._step = Step()

    def observe(self, kind: Kind, key: tuple[str, str]) -> None:
        """Records that an object has changed in the view, or was removed from it."""
        if kind is kinds.WORKLOAD:
            self._unread[Key(*key)] = None
        elif kind in NODE_KINDS:
            self.topology_tracker.observe(kind, Key(*key))
        else:
            self._changed[kind, Key(*key)] = None

    def set_gate(self, gate: Gate) -> None:
        """Applies limits other than quota to the Workloads that are read from now on."""
        self._gate = gate
        self.engine.set_gate(gate)

    def keep_charging(self, workload: types.Workload) -> None:
        """Keeps a deleted Workload's quota reserved. A new one of the same name waits for it."""
        terminating = editable(workload)
        terminating["metadata"]["deletionTimestamp"] = ""
        self.removed[key_of(workload)] = terminating

    def stop_charging(self, key: tuple[str, str]) -> None:
        del self.removed[key]
        self.observe(kinds.WORKLOAD, key)

    @property
    def needs_claim_templates(self) -> bool:
        """Once this is true, the caller must watch ResourceClaimTemplates and `observe` them."""
        return self._pod_sets.has_seen_claims

    @property
    def caught_up(self) -> bool:
        """Whether the engine's counts include every change that was observed."""
        return not self._behind() and self.engine.caught_up

    def step(self, now: float) -> Step:
        """Reads some changed objects and, once all are read, runs a cycle. The work is bounded."""
        self._read_some(now)
        # An unread Workload may hold quota or be first in its queue, so read all before a cycle.
        more = self._behind() or self._track_topology_and_cycle(now)
        step, self._step = self._step, Step()
        step.more = more
        due = (step.wake_at, self._next_sample, self._timers[0][0] if self._timers else None)
        step.wake_at = min(filter(None, (*due, self.topology_tracker.wake_at(now))), default=None)
        return step

    def read_without_deciding(self, now: float) -> bool:
        """Replaces `step` on a standby, which only estimates. Returns whether more is unread."""
        self._read_some(now)
        if not self._behind():
            self.engine.catch_up()
        self._step = Step()
        return not self.caught_up

    def actions(self, key: Key, now: float) -> list[Action]:
        """Returns the write that admits or preempts the Workload, or that updates its admission."""
        if not self._read_changes(_CHANGES_PER_WRITE):
            return [_CATCH_UP]
        workload = self._present(key, now)
        if workload is None:
            return []
        if key not in self._assumed:
            entry = self.workload_cache.entries[key]
            return self._follow_checks(entry, workload, now) or self.topology_tracker.amendment(key)
        decision = self._assumed.send(key, workload["metadata"]["resourceVersion"])
        if isinstance(decision, model.Preempt):
            return writes.preempt(workload, decision, now)
        admission = decision.admission
        checks = self.queue_cache.checks.get(admission.cluster_queue)
        if checks is None:
            # The queue is gone, so whether the first try landed no longer matters to it.
            self._assumed.withdraw(key)
            return []
        return writes.admit(workload, admission, checks, now)

    def explanation(self, key: Key, now: float) -> list[Action]:
        """Returns the write that says why the Workload is pending, unless its status says so."""
        if not self._read_changes(_CHANGES_PER_WRITE):
            return [_CATCH_UP]
        workload = self._present(key, now)
        if workload is None or key not in self._explanations:
            return []
        return writes.explain(workload, self._explanations[key], now)

    def refused(self, key: Key, message: str, now: float) -> None:
        """Records that the API server found an admission invalid. It is retried after a pause."""
        if self._assumed.admission(key):
            self._assumed.withdraw(key)
            self._refusals[key] = now + _REFUSAL_PAUSE, message
            self._unread[key] = None

    # From the view to the engine.

    def _read_some(self, now: float) -> None:
        while self._timers and self._timers[0][0] <= now:
            self._unread[heapq.heappop(self._timers)[1]] = None
        if self._read_changes(_CHANGES_PER_STEP):
            self._assumed.review_some(_REVIEWS_PER_STEP)
            self._read_some_workloads(now)

    def _behind(self) -> bool:
        return bool(self._changed or self._unread or self._assumed.in_doubt)

    def _present(self, key: Key, now: float) -> types.Workload | None:
        self._assumed.review(key)
        if key in self._unread:
            self._read_workload(key, now)
        is_counted = key in self.workload_cache.entries and key not in self.removed
        return self.view.get(kinds.WORKLOAD, *key) if is_counted else None

    def _read_changes(self, limit: int) -> bool:
        """Reads up to `limit` changed objects other than Workloads. Returns True if done."""
        self._allowance, edited = limit, False
        while self._changed and self._allowance > 0:
            self._allowance -= 1
            kind, key = subject = next(iter(self._changed))
            del self._changed[subject]
            try:
                edited |= self._read_change(kind, key)
            except Exception:  # One object must not stop admission for the others.
                self._step.errors.append(f"{kind.name} {key}: {format_exc()}")
        if edited:
            self._queues_edited = True
            self._assumed.queues_edited()
        return not self._changed

    def _read_change(self, kind: Kind, key: Key) -> bool:
        """Reads one object. Returns whether the change affects any unwritten decisions."""
        queue_cache, workload_cache = self.queue_cache, self.workload_cache
        if kind in (kinds.LIMIT_RANGE, kinds.RUNTIME_CLASS, kinds.RESOURCE_CLAIM_TEMPLATE):
            self._pod_sets.clear()
            for members in (
                workload_cache.in_namespace(key[0]) if key[0] else [workload_cache.entries]
            ):
                self._reread(members)
            return False
        if kind is kinds.TOPOLOGY:
            for name in queue_cache.flavors_with_topology(key.name):
                self._changed[cluster_scoped(kinds.RESOURCE_FLAVOR, name)] = None
            return False
        if kind is not kinds.NAMESPACE:
            self._step.touched.add((kind, key))
        if kind is kinds.ADMISSION_CHECK:
            for name in queue_cache.queues_with_check(key.name):
                self._changed[cluster_scoped(kinds.CLUSTER_QUEUE, name)] = None
            return False
        checks, behind = queue_cache.checks.get(key.name), queue_cache.cluster_queue_behind(key)
        if not queue_cache.refresh(kind, key):
            return False
        if kind is kinds.LOCAL_QUEUE:
            self._reread(self.workload_cache.members(key))
            self._step.touched.add(cluster_scoped(kinds.CLUSTER_QUEUE, behind))
            if key not in queue_cache.local_queues:
                self.histories.pop(key, None)
        elif kind is kinds.CLUSTER_QUEUE and checks != queue_cache.checks.get(key.name):
            for local_queue in queue_cache.local_queues_of(key.name):
                self._reread(self.workload_cache.members(local_queue))
        self._step.quota_changed |= kind not in (kinds.LOCAL_QUEUE, kinds.NAMESPACE)
        return True

    def _reread(self, workloads: Collection[Key]) -> None:
        self._allowance -= len(workloads) // _REREADS_PER_CHANGE
        self._unread.update(dict.fromkeys(workloads))

    def _read_some_workloads(self, now: float) -> None:
        allowance = _READS_PER_STEP
        for key in list(islice(self._unread, _READS_PER_STEP)):
            self._read_workload(key, now)
            allowance -= 1
            entry = self.workload_cache.entries.get(key)
            if self._dispatching and entry and entry.workload.fleet_job:
                # Booking it may have meant finding out which workers it can use.
                booking = self._dispatching.forecast.take_steps() // _FORECAST_STEPS_PER_READ
                allowance -= _READS_PER_DISPATCHED - 1 + booking
            if allowance <= 0:
                return

    def _read_workload(self, key: Key, now: float) -> None:
        del self._unread[key]
        if self._dispatching:
            self._dispatching.forecast.now = now
        self._assumed.review(key)
        workload = self.removed.get(key) or self.view.get(kinds.WORKLOAD, *key)
        if workload and self._assumed.was_sent(key, workload["metadata"]["resourceVersion"]):
            return
        if old := self.workload_cache.entries.get(key):
            key = old.workload.key  # one copy for all the tables
        self._step.touched |= self.workload_cache.set_backing_off(key, None)
        try:
            entry = self._entry(key, workload, old, now) if workload else None
            if self._gate and workload and entry and (gated := self._gate.describe(workload, now)):
                entry = replace(entry, workload=replace(entry.workload, gated=gated))
        except Exception:  # One Workload must not stop admission for the others.
            self._step.errors.append(f"Workload {key}: {format_exc()}")
            entry = old if old and old.workload.admission else None
        self._step.preempted += self._assumed.settle(key, old, entry)
        self._step.touched |= self.workload_cache.put(key, entry)
        if entry is None or entry.blocked:
            self.engine.remove_workload(key)
        else:
            self.engine.set_workload(entry.workload)
        self.topology_tracker.workload_changed(key, workload, now)
        self._review_explanation(key, old, entry)
        if key in self._assumed or (entry and self._checks_to_follow(entry)):
            self._step.decided.append(key)

    def _review_explanation(
        self, key: Key, old: CachedWorkload | None, entry: CachedWorkload | None
    ) -> None:
        if entry is None or entry.workload.admission:
            self._refusals.pop(key, None)
            self._explanations.pop(key, None)
        elif entry.blocked:
            self._explanations[key] = entry.blocked
        elif old is None or old.blocked or old.workload != entry.workload:
            if old and (old.blocked or old.workload.uid != entry.workload.uid):
                self._explanations.pop(key, None)
            if self.settings.block_until_pods_ready:
                self._unevaluated.add(key)
        if key in self._explanations:
            self._step.explained.append(key)

    def _entry(
        self, key: Key, workload: types.Workload, old: CachedWorkload | None, now: float
    ) -> CachedWorkload | None:
        earlier = old.workload if old and old.workload.uid == uid_of(workload) else None
        sequence = earlier.sequence if earlier else next(self._arrivals)
        if holds_quota(workload):
            if earlier and (admission := self._assumed.admission(key)):
                earlier = replace(earlier, admission=admission)
            if earlier and earlier.fleet_job and placement_of(workload).requests:
                # Its pod sets may have a worker's larger requests, so they are read anew.
                earlier = replace(earlier, pod_sets=())
            entry = holder_entry(self._pod_sets, key, workload, earlier, sequence, self.settings)
            return self._with_placement(entry, workload, now)
        if not wants_quota(workload):
            return None
        if (requeue_at := requeue_time(workload)) > now:
            heapq.heappush(self._timers, (requeue_at, key))
            local_queue = Key(key.namespace, workload["spec"].get("queueName") or "")
            self._step.touched |= self.workload_cache.set_backing_off(key, local_queue)
            return None
        entry = waiting_entry(
            self._pod_sets, self.queue_cache, key, workload, sequence, self.settings
        )
        entry = self._with_placement(entry, workload, now)
        until, message = self._refusals.get(key, (now, ""))
        if until <= now:
            return entry
        heapq.heappush(self._timers, (until, key))
        blocked = Explanation(INADMISSIBLE, f"The API server refused its admission: {message}")
        return replace(entry, blocked=blocked)

    def _with_placement(
        self, entry: CachedWorkload, workload: types.Workload, now: float
    ) -> CachedWorkload:
        if self._dispatching is None or not entry.workload.runs_elsewhere:
            return entry
        placement, admission = placement_of(workload), entry.workload.admission
        if (due := stalls_at(placement, admission)) and due > now:
            heapq.heappush(self._timers, (due, entry.workload.key))
        behind = self.queue_cache.cluster_queue_behind(entry.local_queue)
        queue = self.queue_cache.cluster_queues.get(
            admission.cluster_queue if admission else behind
        )
        described, groups = self._dispatching.describe(workload), queue.groups if queue else ()
        placed = with_placement(entry.workload, placement, described, groups, now)
        return replace(entry, workload=placed)

    # From the engine to writes.

    def _track_topology_and_cycle(self, now: float) -> bool:
        """Repairs topology assignments first, so that running jobs get free nodes first."""
        topology_tracker = self.topology_tracker
        if self._queues_edited:
            topology_tracker.queues_changed(now)
        if not topology_tracker.active:
            return self._cycle(now)
        if topology_tracker.read_some(now, self._step.errors):
            return True
        if topology_tracker.holds_up_admission(now):
            return False
        topology_tracker.retry_if_room_has_grown(now)
        self._step.decided += topology_tracker.review_some(now)
        return self._cycle(now) | topology_tracker.retry_if_room_has_grown(now)

    def _cycle(self, now: float) -> bool:
        usage = self.settings.engine.usage
        if usage is not None and now >= self._next_sample:
            self._next_sample = now + usage.sampling_interval
            samples = self.engine.sample_usage(now)
            self.histories.update(samples)
            self._step.touched.update((kinds.LOCAL_QUEUE, key) for key in samples)
        if self._queues_edited:
            # The engine reports a reason again only if its kind changes, so ask for these anew.
            self._queues_edited = False
            for key, explanation in self._explanations.items():
                if explanation.describes_queues:
                    self.engine.undo_decision(key)
            # Rebuilding the trees is enough for one step.
            self.engine.catch_up()
            return True
        if not self.engine.caught_up:
            self.engine.catch_up()
            return True
        if self.settings.block_until_pods_ready:
            return self._cycle_one_at_a_time(now)
        cycle = self.engine.cycle(now)
        self._step.wake_at = cycle.wake_at
        for decision in cycle.decisions:
            self._accept(decision)
        return cycle.more

    def _cycle_one_at_a_time(self, now: float) -> bool:
        if self.workload_cache.starting or self._assumed.has_admissions():
            for _ in range(min(len(self._unevaluated), _REVIEWS_PER_STEP)):
                key = self._unevaluated.pop()
                entry = self.workload_cache.entries.get(key)
                if entry and not entry.blocked and not entry.workload.admission:
                    wait = self.engine.explain(key)
                    self._explain(key, Explanation.of(wait) if wait else _BLOCKED)
                    # Make the engine report its reason again once admission is unblocked.
                    self.engine.undo_decision(key)
            return bool(self._unevaluated)
        cycle = self.engine.cycle(now, budget=1)
        self._step.wake_at = cycle.wake_at
        admitted = False
        for decision in cycle.decisions:
            if admitted:
                self.engine.undo_decision(decision.key)
                self._unevaluated.add(decision.key)
            else:
                self._accept(decision)
                admitted = isinstance(decision, model.Admit)
        return cycle.more or admitted

    def _accept(self, decision: model.Decision) -> None:
        key = decision.key
        self._unevaluated.discard(key)
        if self._step.attempt != "success":
            self._step.attempt = "success" if isinstance(decision, model.Admit) else "inadmissible"
        self._step.touched.add((kinds.LOCAL_QUEUE, self.workload_cache.entries[key].local_queue))
        if isinstance(decision, model.Wait):
            self._explain(key, Explanation.of(decision))
        else:
            self._explanations.pop(key, None)
            self._assumed.add(decision)
            self._step.decided.append(key)

    def _explain(self, key: Key, explanation: Explanation) -> None:
        if key not in self._assumed:
            self._explanations[key] = explanation
            self._step.explained.append(key)

    def _checks_to_follow(self, entry: CachedWorkload) -> QueueChecks | None:
        """Returns the queue's admission checks, if the Workload is waiting for a different set."""
        admission = entry.workload.admission
        if admission is None or entry.admitted or entry.workload.evicted:
            return None
        checks = self.queue_cache.checks.get(admission.cluster_queue)
        flavors = [flavor for pod_set in admission.pod_sets for flavor in pod_set.flavors.values()]
        return checks if checks and set(checks.for_flavors(flavors)) != set(entry.checks) else None

    def _follow_checks(
        self, entry: CachedWorkload, workload: types.Workload, now: float
    ) -> list[Action]:
        checks = self._checks_to_follow(entry)
        return writes.follow_checks(self.view, workload, checks, now) if checks else []
