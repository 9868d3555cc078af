"""What follows when a cluster takes a pod away from a running job.

A drain, a preemption by the scheduler or a lost node gives the pod the condition
`DisruptionTarget`. A `podFailurePolicy` can ignore that pod's failure, but that leaves two cases:

- A program that saves its work on SIGTERM and exits with 0 would count as succeeded. The Job
  controller counts only pods that have its finalizer, so removing it has the pod replaced. The Job
  controller does the same when it suspends a Job.
- Pods that work together cannot go on with one of them replaced. Their Workload is evicted.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action, update, update_status
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.metadata.mirrors import is_mirror
from dispatcher.api.objects import (
    controller_of,
    editable,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.reports.deleted_pods import (
    DeletedPod,
    describe_deleted_pod,
    encode_deleted_pods,
    read_deleted_pods,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Object, Pod
from dispatcher.api.workloads import by_owner, evict, is_admitted, is_evicted, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.workload.ownership import is_controlled_by, prebuilt_name, queue_name

POD_DISRUPTED = "PodDisrupted"
TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking"
_DISRUPTION_TARGET = "DisruptionTarget"


@dataclass(frozen=True, slots=True)
class RemoveTrackingFinalizer:
    """Not a compare-and-swap, as it must not lose to the kubelet's last status."""

    pod: Pod


def is_uncounted_disruption(pod: Pod) -> bool:
    """A condition alone is not enough: the disruption that set it may never be carried out."""
    stopped = is_deleting(pod) if is_live(pod) else _has_failed(pod)
    return stopped and is_true(pod, _DISRUPTION_TARGET) and TRACKING_FINALIZER in finalizers_of(pod)


def decide_disruption(
    view: ClusterView, pod: Pod, now: float, *, admits: bool
) -> list[Action | RemoveTrackingFinalizer]:
    """For a pod of which `is_uncounted_disruption` was true. Only a process that admits evicts."""
    if (found := _job_of(view, pod)) is None:
        return []
    job_kind, job = found
    if labels_of(pod).get(keys.ON_DISRUPTION) == keys.RESTART_POD or job_kind.is_suspended(job):
        return [RemoveTrackingFinalizer(pod)]
    owned = view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key_of(job)))
    workload = next((workload for workload in owned if is_controlled_by(workload, job)), None)
    if not admits or workload is None or job_kind.is_ending(job) or job_kind.outcome(job):
        return []
    edited = editable(workload)
    if is_admitted(workload) and not is_evicted(workload):
        condition = find_condition(pod, _DISRUPTION_TARGET) or {}
        cause = condition.get("reason", "")
        message = f"Pod {name_of(pod)} was stopped by its cluster ({cause})"
        evict(edited, POD_DISRUPTED, f"{message}: {condition.get('message', '')}", now, cause=cause)
    return [*update_status(WORKLOAD, workload, edited), RemoveTrackingFinalizer(pod)]


def deletion_to_record(old: Pod | None, new: Pod | None) -> DeletedPod | None:
    """Describes a failed or disrupted pod at the change that leaves it both ended and deleted."""
    pod = new or old
    if pod is None or (old and _is_going(old)) or (new and not _is_going(new)):
        return None
    interrupted = old is None or is_live(old)
    if _has_failed(pod) or (old and is_live(old) and is_true(pod, _DISRUPTION_TARGET)):
        return describe_deleted_pod(pod, interrupted=interrupted)
    return None


def record_deletion(view: ClusterView, pod: Pod, deleted: DeletedPod) -> list[Action]:
    """A suspended job's pods were stopped by its eviction, which has its own record."""
    found = _job_of(view, pod)
    if found is None or found[0].is_suspended(found[1]):
        return []
    job_kind, job = found
    known = read_deleted_pods(job)
    if any(earlier.name == deleted.name for earlier in known):
        return []
    edited = editable(job)
    set_annotation(edited, keys.DELETED_PODS, encode_deleted_pods(job, [*known, deleted]))
    return update(job_kind.kind, job, edited)


def _has_failed(pod: Pod) -> bool:
    return status_of(pod).get("phase") == "Failed"


def _is_going(pod: Pod) -> bool:
    return is_deleting(pod) and not is_live(pod)


def _job_of(view: ClusterView, pod: Pod) -> tuple[JobKind, AnyJob] | None:
    """The queued job that controls the pod, directly or through its parts, unless it is deleted."""
    if is_mirror(pod):
        return None
    found = None
    obj: Object = pod
    for _ in range(3):
        owner = controller_of(obj)
        job_kind = kind_of_owner(owner)
        job = view.get(job_kind.kind, key_of(pod)[0], owner["name"]) if owner and job_kind else None
        if not (owner and job_kind and job) or uid_of(job) != owner["uid"] or is_deleting(job):
            break
        if queue_name(job) or prebuilt_name(job):
            found = job_kind, job
        obj = job
    return found
