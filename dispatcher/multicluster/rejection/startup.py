"""Watches a winner until a pod has started, and stops the job there if none can.

Pods and Events are not cached. A job whose status soon shows a ready pod costs no request. For any
other, the pods are listed at growing intervals. The decision to leave is made from a live list and
carried out in the very next request, so that no pod which has started is stopped on stale data.
"""

from dataclasses import dataclass, replace

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import EVENT, JOB, POD
from dispatcher.api.metadata.progress import decode_progress
from dispatcher.api.objects import annotations_of, is_deleting, key_of, status_of, uid_of
from dispatcher.api.placement import Winner
from dispatcher.api.reasons import Code
from dispatcher.api.types import AnyJob, Event, Pod, Workload
from dispatcher.api.workloads import is_evicted
from dispatcher.integrations.kind import RESUMED, JobKind
from dispatcher.integrations.pods import selector_text
from dispatcher.integrations.started import has_started
from dispatcher.jobframework.workload.ownership import is_controlled_by
from dispatcher.multicluster.clusters.fit import has_room
from dispatcher.multicluster.core.dispatch import Dispatch, loss_policy
from dispatcher.multicluster.core.remote_objects import INHERITED, Remote, run_labels
from dispatcher.multicluster.core.steps import Found, Listing, Lookup, Read, SetAttemptState, Step
from dispatcher.multicluster.core.view import DispatchView, Fault, Stage, StartWatch, WorkerState
from dispatcher.multicluster.nomination.candidates import find_candidates
from dispatcher.multicluster.nomination.nominate import why_unfit
from dispatcher.multicluster.rejection import diagnosis
from dispatcher.multicluster.rejection.diagnosis import Diagnosis
from dispatcher.multicluster.rejection.verdicts import Rejection, deactivate

_SHORTEST_INTERVAL = 5.0
_LONGEST_INTERVAL = 60.0
_REFUSAL_TIMEOUT = 10.0
"""The Job controller tries four times in this time, which outlasts a passing refusal."""
_TIMEOUTS_WITHOUT_EVENTS = 3
"""Without Events a scale-up or a pull cannot be seen, so it is given time to end."""


def watch_start(
    view: DispatchView,
    dispatch: Dispatch,
    winner: Winner,
    worker: WorkerState,
    remote: Remote,
    now: float,
) -> list[Step]:
    """Checks on a job that shows no work yet, and rejects the worker if no pod can start there."""
    job, job_kind, remote_workload = remote.job, remote.job_kind, remote.workload
    if (
        job is None
        or job_kind is None
        or remote_workload is None
        or is_deleting(job)
        or is_evicted(remote_workload)
    ):
        return []
    # The pods of a run that Kueue began lack the labels by which they are listed.
    if dispatch.placement.attempt == INHERITED:
        return []
    watch = worker.attempt_state(dispatch.key, dispatch.run).start
    first = min(_SHORTEST_INTERVAL, view.settings.placing.start_timeout / 2)
    due = watch.next_check if watch else winner.since + first
    # The manager's job counts the pods of earlier attempts as ready, so then it proves nothing.
    has_run = not winner.offsets and has_started(dispatch.job or {}, dispatch.placement.attempt)
    if has_run or _shows_work(job_kind, job):
        # Most jobs need no state. One with storage must not be taken for one that never ran.
        if watch.stage is Stage.STARTED if watch else dispatch.placement.home is None:
            return []
        return [_store_watch(dispatch, worker, StartWatch(Stage.STARTED, now, now + first))]
    if job_kind.is_suspended(job) and not remote.is_unstarted:
        return []
    if now < due:
        return [RequeueAfter(due - now)]
    # A pod may have come and gone unseen if this check is late, as after an outage.
    never_started = (watch is None or watch.never_started) and now < due + _LONGEST_INTERVAL
    interval = max(first, min((now - winner.since) / 2, _LONGEST_INTERVAL))
    check = _Check(
        view, dispatch, worker, job_kind, job, remote_workload, watch, never_started, interval, now
    )
    if remote.is_unstarted:
        return check.after_listing_pods(Found())  # It has none to list.
    return [Lookup((), check.after_listing_pods, listings=(check.pods,))]


@dataclass(frozen=True, slots=True)
class _Check:
    """One live check of the pods of a job whose status shows no work."""

    view: DispatchView
    dispatch: Dispatch
    worker: WorkerState
    job_kind: JobKind
    job: AnyJob
    workload: Workload
    previous: StartWatch | None
    never_started: bool
    interval: float
    now: float

    @property
    def timeout(self) -> float:
        return self.view.settings.placing.start_timeout

    @property
    def pods(self) -> Listing[Pod]:
        return Listing(POD, self.dispatch.key[0], selector_text(run_labels(self.dispatch.run)))

    def after_listing_pods(self, found: Found) -> list[Step]:
        pods = found.listed(self.pods)
        watch = self._observe(self.job, pods)
        if watch.stage is Stage.STARTED or self.now < watch.since + self._first_deadline(watch):
            return self._wait(watch)
        overdue = self.now >= watch.since + self.timeout
        may_leave = overdue and _may_leave(self.view, self.dispatch, self.worker.name, watch)
        if not (may_leave or self._may_be_forbidden(watch)):
            return self._wait(replace(watch, stays="no other worker shows room"))
        read, events = Read(self.job_kind.kind, key_of(self.job)), self._events(watch.stage)
        parts = Listing(JOB, read.key[0], selector_text({self.job_kind.part_label: read.key[1]}))
        has_parts = self.job_kind.part_label and watch.stage is Stage.NO_PODS

        def decide(found: Found) -> list[Step]:
            live, pods = found.get(read), found.listed(self.pods)
            if live is None or uid_of(live) != uid_of(self.job):
                return self._wait(watch)
            if (latest := self._observe(live, pods)).stage is not watch.stage:
                return self._wait(latest)
            if watch.stage in (Stage.SUSPENDED, Stage.NO_PODS):
                own = [
                    child for child in found.listed(parts) or () if is_controlled_by(child, live)
                ]
                return self._without_pods(watch, [live, *own], found.listed(events), may_leave)
            return self._with_pods(watch, pods or [], found.listed(events))

        # The pods are listed last, as they must be the freshest.
        listings = (*([parts] if has_parts else []), events, self.pods)
        return [Lookup((read,), decide, listings=listings)]

    def _without_pods(
        self, watch: StartWatch, jobs: list[AnyJob], events: list[Event] | None, may_leave: bool
    ) -> list[Step]:
        refusal = diagnosis.why_pods_are_refused(events or [], set(map(uid_of, jobs)))
        # The Job controller sets the start time in the pass in which it creates the first pods.
        if not refusal and self.job_kind.kind is JOB and "startTime" in status_of(jobs[0]):
            unexplained = "its Job controller could create none, and no Event says why"
            refusal = Code.EVENTS_HIDDEN() if events is None else unexplained
        if refusal and watch.stage is Stage.NO_PODS:
            fault = Fault("PodsForbidden", Code.PODS_FORBIDDEN(cause=refusal))
            may_leave = may_leave or watch.never_started
        else:
            fault = self._why_no_pods(watch.stage)
        if may_leave:
            return [*deactivate(self.workload, Rejection(fault, watch.never_started))]
        overdue = self.now >= watch.since + self.timeout
        return self._wait(replace(watch, stays="no other worker shows room" if overdue else ""))

    def _with_pods(
        self, watch: StartWatch, pods: list[Pod], events: list[Event] | None
    ) -> list[Step]:
        found = diagnosis.diagnose(pods, events or [])
        if events is None and self.now < watch.since + _TIMEOUTS_WITHOUT_EVENTS * self.timeout:
            unseen = "a scale-up or a pull may be under way: the manager may not list Events there"
            found = Diagnosis(found.fault, found.progress or unseen)
        if found.fault and not found.progress:
            return [*deactivate(self.workload, Rejection(found.fault, watch.never_started))]
        return self._wait(replace(watch, stays=found.progress))

    def _observe(self, job: AnyJob, pods: list[Pod] | None) -> StartWatch:
        stage, before = _stage_of(self.job_kind, job, pods), self.previous
        fault = None
        if stage in (Stage.SUSPENDED, Stage.NO_PODS):
            fault = self._why_no_pods(stage)
        elif stage is not Stage.STARTED:
            fault = diagnosis.diagnose(pods or [], []).fault
        return StartWatch(
            stage,
            since=before.since if before and before.stage is stage else self.now,
            next_check=self.now,
            never_started=self.never_started and stage is not Stage.STARTED,
            trouble=fault.message if fault else "",
        )

    def _wait(self, watch: StartWatch) -> list[Step]:
        waits = [self.timeout]
        if watch.stage is not Stage.STARTED:
            deadlines = (self._first_deadline(watch), self.timeout)
            waits += [self.interval, *(watch.since + deadline - self.now for deadline in deadlines)]
        wait = min(seconds for seconds in waits if seconds > 0)
        updated = replace(watch, next_check=self.now + wait)
        return [_store_watch(self.dispatch, self.worker, updated), RequeueAfter(wait)]

    def _may_be_forbidden(self, watch: StartWatch) -> bool:
        """Whether pods may be being refused. A job that has run may merely be backing off."""
        return watch.stage is Stage.NO_PODS and watch.never_started

    def _first_deadline(self, watch: StartWatch) -> float:
        return (
            min(_REFUSAL_TIMEOUT, self.timeout) if self._may_be_forbidden(watch) else self.timeout
        )

    def _events(self, stage: Stage) -> Listing[Event]:
        fields = f"involvedObject.uid={uid_of(self.job)}"
        if stage in (Stage.UNSCHEDULED, Stage.SCHEDULED):
            fields = "involvedObject.kind=Pod"
        elif self.job_kind.part_label:
            fields = "type=Warning,involvedObject.kind!=Pod"
        return Listing(EVENT, self.dispatch.key[0], fields=fields)

    def _why_no_pods(self, stage: Stage) -> Fault:
        if stage is Stage.SUSPENDED:
            return Fault("NotStarted", Code.NOT_STARTED())
        controller = "Job controller" if self.job_kind.kind is JOB else "operator"
        kind = self.job_kind.kind.name
        return Fault("NoPodsCreated", Code.NO_PODS_CREATED(controller=controller, kind=kind))


def _stage_of(job_kind: JobKind, job: AnyJob, pods: list[Pod] | None) -> Stage:
    """Returns how far the job has got. Pods that cannot be listed count as started."""
    if _shows_work(job_kind, job) or any(map(diagnosis.has_started, pods or ())):
        return Stage.STARTED
    if pods:
        return Stage.SCHEDULED if any(map(diagnosis.is_bound, pods)) else Stage.UNSCHEDULED
    if job_kind.is_suspended(job):
        return Stage.SUSPENDED
    # Only a Job's status counts every pod. An operator's may leave out those that are pending.
    shows_pods = job_kind.counts_pods and job_kind.has_pods(job)
    if shows_pods or (pods is None and job_kind.kind is not JOB):
        return Stage.STARTED
    return Stage.NO_PODS


def _shows_work(job_kind: JobKind, job: AnyJob) -> bool:
    """Whether the status shows a ready pod, or more ended pods than earlier attempts had."""
    if status_of(job).get("ready") or job_kind.is_ending(job):
        return True
    earlier = annotations_of(job).get(keys.PROGRESS, "{}") if is_true(job, RESUMED) else "{}"
    before = decode_progress(earlier) or {}
    counters = {name: n for name, n in job_kind.progress(job).items() if isinstance(n, int)}
    if any(count != before.get(name) for name, count in counters.items()):
        return True
    # `pods_ready` counts the pods that have succeeded, in earlier attempts too.
    return not (job_kind.kind is JOB and before) and job_kind.pods_ready(job)


def _may_leave(view: DispatchView, dispatch: Dispatch, winner: str, watch: StartWatch) -> bool:
    """Whether the job should leave: another worker shows room, or no other could ever run it."""
    home = dispatch.placement.home
    # Leaving would undo a tie to this worker's storage, so the others are judged without it.
    if watch.never_started and home and home[1] == dispatch.placement.attempt:
        dispatch = replace(dispatch, placement=replace(dispatch.placement, home=None))
    candidates = find_candidates(view, dispatch)
    others = [name for name in candidates.possible if name != winner]
    needs_fence = loss_policy(view, dispatch) == "fence"
    return not candidates.problem and (
        not others
        or any(
            not candidates.possible[name].maintenance
            and not why_unfit(view, dispatch, view.worker(name), needs_fence)
            and has_room(view.worker(name).cluster, candidates.demand) is not False
            for name in others
        )
    )


def _store_watch(dispatch: Dispatch, worker: WorkerState, watch: StartWatch) -> SetAttemptState:
    state = replace(worker.attempt_state(dispatch.key, dispatch.run), start=watch)
    return SetAttemptState(worker.name, dispatch.key, dispatch.run, state)
