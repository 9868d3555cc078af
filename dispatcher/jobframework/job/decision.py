"""One job and its Workload on one cluster.

    no Workload -> made, or claimed if prebuilt -> waiting -> admitted -> started -> finished
                                                      ^                      |
                                                      |               evicted: suspended,
                                                      +-- quota released <-- pods gone, restored

A job runs only while a Workload that it controls, and that describes it, is admitted. A decision
writes to each object at most once, so the next step is decided from that write's result.
"""

from dispatcher.api import keys
from dispatcher.api.actions import (
    Action,
    RequeueAfter,
    delete,
    event,
    update,
    update_finalizer,
    update_status,
)
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.kinds import ADMISSION_CHECK, NAMESPACE, WORKLOAD
from dispatcher.api.objects import (
    Key,
    annotations_of,
    controller_of,
    editable,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of, is_dispatch_check
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import (
    EVICTED,
    by_owner,
    checks_of,
    is_active,
    is_admitted,
    is_evicted,
    is_finished,
    owner_value,
)
from dispatcher.integrations.kind import JobKind, Outcome
from dispatcher.integrations.registry import is_named_as_part, kind_of_owner
from dispatcher.jobframework.edits import confirm
from dispatcher.jobframework.job import run, sync, unreviewed
from dispatcher.jobframework.job.holds import why_held
from dispatcher.jobframework.job.limits import follow_limits
from dispatcher.jobframework.job.run import QueuedJob
from dispatcher.jobframework.policy.submission import RESUBMIT_TO_DISPATCH, needs_no_quota
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import ownership, requeue
from dispatcher.jobframework.workload.decision import discard
from dispatcher.jobframework.workload.evictions import DEACTIVATION_TARGET
from dispatcher.jobframework.workload.matching import mismatch

_NAME_TAKEN_RETRY = 5.0
_LEFT_BEHIND = "Deleted, as the job that it was part of is gone and its manager runs that again"


def decide_job(
    view: ClusterView, settings: Settings, job_kind: JobKind, key: Key, now: float
) -> list[Action]:
    job = view.get(job_kind.kind, *key)
    if job is not None and settings.manager and is_spread(job) and not is_deleting(job):
        return []  # `dispatcher.multicluster.arrays` sees to it and its Workloads.
    owned = [
        workload
        for workload in view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key))
        if kind_of_owner(controller_of(workload)) is job_kind
    ]
    if job is None:
        return [action for workload in owned for action in discard(workload)]
    if not settings.manager and _is_left_behind(job_kind, job):
        warning = event(job_kind.kind, job, "LeftBehind", _LEFT_BEHIND, warning=True)
        return [delete(job_kind.kind, job), warning]
    dispatched = settings.manager and job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER
    queued = QueuedJob(job_kind, job, dispatched, now)
    managed = _is_managed(view, settings, job_kind, job)
    name = ownership.prebuilt_name(job) or ownership.workload_name(job_kind, job)
    wanted = managed and not is_deleting(job)
    leftovers = [
        action
        for workload in owned
        if not (wanted and name_of(workload) == name and ownership.is_controlled_by(workload, job))
        for action in _discard_leftover(queued, workload, managed)
    ]
    actions = leftovers
    if wanted and not leftovers:
        workload = next((workload for workload in owned if name_of(workload) == name), None)
        actions = _decide(view, settings, queued, workload or view.get(WORKLOAD, key[0], name))
    return run.name_worker(queued, owned, actions)


def _is_left_behind(job_kind: JobKind, job: AnyJob) -> bool:
    """An orphaned part of a job that a manager sent. Queued by itself, it would run twice."""
    if not is_named_as_part(job) or controller_of(job) or is_deleting(job):
        return False
    templates = job_kind.pod_templates(job).values()
    return not ownership.is_remote(job) and any(
        keys.WORKLOAD_UID in (template.get("metadata", {}).get("labels") or ())
        for template in templates
    )


def _is_managed(view: ClusterView, settings: Settings, job_kind: JobKind, job: AnyJob) -> bool:
    if needs_no_quota(settings, job_kind, job):
        return False
    if ownership.queue_name(job) or ownership.prebuilt_name(job):
        return True
    if settings.unlabelled_namespaces is None:
        return False
    namespace = view.get(NAMESPACE, "", key_of(job)[0])
    return namespace is not None and selector_matches(
        settings.unlabelled_namespaces, labels_of(namespace)
    )


def _discard_leftover(queued: QueuedJob, workload: Workload, managed: bool) -> list[Action]:
    """A Workload that names this job as its owner, but is not, or is no longer, the job's own."""
    job = queued.job
    if not ownership.is_controlled_by(workload, job):
        return discard(workload)
    if not managed and keys.JOB_UID not in labels_of(workload):
        return []
    # Where the job's status cannot tell, `QuotaGuard` lists the pods before the Workload goes.
    stopping = is_deleting(job) and "orphan" not in finalizers_of(job)
    if stopping and not queued.dispatched and queued.job_kind.has_pods(job):
        return []
    return discard(workload)


def _decide(
    view: ClusterView, settings: Settings, queued: QueuedJob, workload: Workload | None
) -> list[Action]:
    job = queued.job
    obstacle = _obstacle(job, workload)
    if outcome := queued.job_kind.outcome(job):
        ending = [] if workload is None or obstacle else _conclude(queued, workload, outcome)
        return ending or _expire(queued)
    if allowing := run.allow_ending(queued):
        return allowing
    if queued.job_kind.has_crd and (taking_over := unreviewed.decide(queued, workload)) is not None:
        return taking_over
    held = not ownership.prebuilt_name(job) and bool(why_held(job))
    if workload is None and not ownership.prebuilt_name(job):
        return sync.create(view, settings, queued, held=held)
    if workload is None or obstacle:
        return _keep_suspended(queued, obstacle)
    if not ownership.is_controlled_by(workload, job):
        if is_deleting(workload) or is_finished(workload):
            return run.suspend(queued, "The job's prebuilt Workload has ended")
        return sync.claim(view, queued, workload)
    if is_deleting(workload):
        return _let_go(queued, workload)
    if held:
        return [confirm(queued.job_kind.kind, job), delete(WORKLOAD, workload)]
    if is_finished(workload):
        return _after_early_finish(queued, workload)
    spent = ownership.runs_once(workload) and (
        is_evicted(workload) or run.stopped_run(job, workload)
    )
    if spent or (is_evicted(workload) and requeue.holds_quota(workload)):
        return _stop_and_release(queued, workload)
    if not is_active(workload) and requeue.holds_quota(workload):
        # The eviction that follows stops the job, for a reason that users can read.
        return []
    if (editing := sync.follow_edits(queued, workload)) is not None:
        return editing
    return _start_or_hold(view, settings, queued, workload)


def _obstacle(job: AnyJob, workload: Workload | None) -> str:
    """Why the Workload that has the right name cannot be this job's."""
    prebuilt = ownership.prebuilt_name(job)
    if workload is None:
        return f"The prebuilt Workload {prebuilt} does not exist" if prebuilt else ""
    # The quota that a remote Workload has won is only for the job that the manager sends.
    for_others = ownership.is_remote(workload) and not ownership.is_remote(job)
    # An orphaning delete removes the owner but not its label, and that job's pods may still run.
    was_claimed = labels_of(workload).get(keys.JOB_UID, uid_of(job)) != uid_of(job)
    is_spent = was_claimed and ownership.is_remote(workload)
    claimable = prebuilt and controller_of(workload) is None and not (for_others or is_spent)
    if not claimable and not ownership.is_controlled_by(workload, job):
        return f"The Workload {name_of(workload)} is not this job's"
    if prebuilt and annotations_of(job).get(keys.COPY_UID, uid_of(workload)) != uid_of(workload):
        return f"The Workload {prebuilt} is not the one for which this job was made"
    return ""


def _keep_suspended(queued: QueuedJob, obstacle: str) -> list[Action]:
    actions = run.suspend(queued, obstacle)
    if not actions and not ownership.is_remote(queued.job):
        actions.append(queued.event("WorkloadUnavailable", obstacle, warning=True))
    if not ownership.prebuilt_name(queued.job):
        # Nothing leads from a stranger's Workload to the job whose name it has taken.
        actions.append(RequeueAfter(_NAME_TAKEN_RETRY))
    return actions


def _conclude(queued: QueuedJob, workload: Workload, outcome: Outcome) -> list[Action]:
    if is_finished(workload) or is_deleting(workload):
        return update_finalizer(WORKLOAD, workload, keys.IN_USE_FINALIZER, False)
    reason = "Succeeded" if outcome.succeeded else "Failed"
    message = outcome.message or f"The job {reason.lower()}"
    return run.finish(workload, reason, message, queued.now)


def _expire(queued: QueuedJob) -> list[Action]:
    moment = queued.job_kind.expires_at(queued.job) if queued.dispatched else None
    if moment is None:
        return []
    if queued.now < moment:
        return [RequeueAfter(moment - queued.now)]
    return [delete(queued.job_kind.kind, queued.job, if_unchanged=True)]


def _let_go(queued: QueuedJob, workload: Workload) -> list[Action]:
    if stopping := run.end_run(queued, workload, "The job's Workload was deleted"):
        return stopping
    if queued.may_have_pods(workload):
        return []
    return update_finalizer(WORKLOAD, workload, keys.IN_USE_FINALIZER, False)


def _after_early_finish(queued: QueuedJob, workload: Workload) -> list[Action]:
    """The Workload has finished and the job has not, so only an edit gets the job another."""
    if not queued.suspended:
        return run.suspend(queued, "The job's Workload has finished")
    job = queued.job
    edited = mismatch(queued.job_kind, job, workload, placement=True)
    if edited and not ownership.prebuilt_name(job):
        return [delete(WORKLOAD, workload)]
    return update_finalizer(WORKLOAD, workload, keys.IN_USE_FINALIZER, False)


def _stop_and_release(queued: QueuedJob, workload: Workload) -> list[Action]:
    why = (find_condition(workload, EVICTED) or {}).get("message") or "The job was evicted"
    runs_once = ownership.runs_once(workload)
    actions = run.end_run(queued, workload, why) if is_evicted(workload) else []
    edited = editable(workload)
    if runs_once and is_active(workload):
        # Its manager moves the job, so this Workload must leave the queue before a new admission.
        edited["spec"]["active"] = False
        actions += update(WORKLOAD, workload, edited)
    if actions or queued.may_have_pods(workload):
        return actions
    if not (is_evicted(workload) and requeue.holds_quota(workload)):
        return []
    if not runs_once and (restoring := run.restore(queued)):
        return restoring
    requeue.release(edited, queued.now)
    return update_status(WORKLOAD, workload, edited)


def _start_or_hold(
    view: ClusterView, settings: Settings, queued: QueuedJob, workload: Workload
) -> list[Action]:
    if not queued.suspended and not is_admitted(workload):
        # A stale cache must not stop a job that another replica has rightly started.
        return [confirm(WORKLOAD, workload), *run.suspend(queued, "The job is not admitted")]
    if queued.suspended and _may_start(view, queued, workload):
        return run.start(view, queued, workload)
    actions = sync.follow_metadata(view, queued, workload)
    actions = actions or sync.follow_pods(settings, queued, workload)
    if not queued.suspended and ownership.runs_once(workload):
        return [*actions, *follow_limits(queued.job_kind, queued.job, workload)]
    if not queued.suspended:
        return actions
    if not requeue.holds_quota(workload) and not queued.may_have_pods(workload):
        actions += run.restore(queued)
    if settings.manager and not queued.dispatched and _queue_dispatches(view, workload):
        actions.append(queued.event("CannotDispatch", RESUBMIT_TO_DISPATCH, warning=True))
    return actions


def _may_start(view: ClusterView, queued: QueuedJob, workload: Workload) -> bool:
    if not (is_admitted(workload) and requeue.holds_quota(workload)):
        return False
    checks = checks_of(workload)
    if is_true(workload, DEACTIVATION_TARGET) or any(check["state"] != "Ready" for check in checks):
        return False
    # Without `managedBy` the job would run here as well as on a worker.
    return queued.dispatched or not any(
        is_dispatch_check(view.peek(ADMISSION_CHECK, "", check["name"])) for check in checks
    )


def _queue_dispatches(view: ClusterView, workload: Workload) -> bool:
    queue = cluster_queue_behind(view, key_of(workload)[0], workload["spec"].get("queueName", ""))
    return queue is not None and dispatch_check_of(view, queue) is not None
