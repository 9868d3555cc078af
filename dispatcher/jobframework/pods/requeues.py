"""Puts a batch job back in its queue when its script has run `scontrol requeue`.

The launcher then exits with `REQUEUE_EXIT_CODE`, which the Job's failure policy ignores, so the Job
controller would replace the pod in the same quota. The eviction lets other jobs take their turn.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Action, update_status
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    editable,
    finalizers_of,
    key_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Pod
from dispatcher.api.workloads import by_owner, evict, is_admitted, is_evicted, owner_value
from dispatcher.integrations.deadlines import REQUEUE_EXIT_CODE, can_requeue_itself
from dispatcher.jobframework.pods.disruptions import TRACKING_FINALIZER
from dispatcher.jobframework.workload.ownership import is_controlled_by

REQUEUE_REQUESTED = "RequeueRequested"


def asks_for_requeue(pod: Pod) -> bool:
    """True only until the Job controller has seen the pod end, so that it counts once."""
    status = status_of(pod)
    states = (container.get("state") or {} for container in status.get("containerStatuses") or ())
    codes = [(state.get("terminated") or {}).get("exitCode") for state in states]
    is_new = status.get("phase") == "Failed" and TRACKING_FINALIZER in finalizers_of(pod)
    return is_new and REQUEUE_EXIT_CODE in codes


def decide_requeue(view: ClusterView, pod: Pod, now: float) -> list[Action]:
    """While other tasks of an array run, this one only gets a new pod, so that they can go on."""
    owner = controller_of(pod) or {}
    job = view.get(JOB, key_of(pod)[0], owner.get("name", ""))
    if job is None or uid_of(job) != owner.get("uid") or not can_requeue_itself(job):
        return []
    is_array = "backoffLimitPerIndex" in job["spec"] or keys.TASK_IDS in annotations_of(job)
    if job["spec"].get("suspend") or (is_array and status_of(job).get("active", 0) > 1):
        return []
    for workload in view.find(WORKLOAD, by_owner, owner_value(JOB.name, *key_of(job))):
        if is_controlled_by(workload, job) and is_admitted(workload) and not is_evicted(workload):
            edited = editable(workload)
            evict(edited, REQUEUE_REQUESTED, f"Pod {name_of(pod)} ran scontrol requeue", now)
            return update_status(WORKLOAD, workload, edited)
    return []
