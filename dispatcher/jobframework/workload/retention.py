"""Kueue's `objectRetentionPolicies`: deletes Workloads some time after they have ended."""

from dataclasses import dataclass

from dispatcher.api.actions import Action, RequeueAfter, delete
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Key, controller_of, is_deleting, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from dispatcher.api.workloads import EVICTED, FINISHED, is_active, is_finished
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.jobframework.workload.requeue import DEACTIVATED


@dataclass(frozen=True, slots=True)
class Retention:
    """In seconds. None keeps such Workloads."""

    after_finished: float | None = None
    after_deactivated: float | None = None


def expiry_of(workload: Workload, retention: Retention) -> float | None:
    """A remote Workload is its manager's to delete, and one that a person has paused stays."""
    if is_deleting(workload) or is_remote(workload):
        return None
    if is_finished(workload):
        condition, keep_for = find_condition(workload, FINISHED), retention.after_finished
    else:
        condition, keep_for = find_condition(workload, EVICTED), retention.after_deactivated
        reason = condition["reason"] if condition and condition["status"] == "True" else ""
        if is_active(workload) or not reason.startswith(f"{DEACTIVATED}DueTo"):
            return None
    if condition is None or keep_for is None:
        return None
    return parse_time(condition["lastTransitionTime"]) + keep_for


def decide_retention(view: ClusterView, retention: Retention, key: Key, now: float) -> list[Action]:
    workload = view.get(WORKLOAD, *key)
    if workload is None or (due := expiry_of(workload, retention)) is None:
        return []
    if now < due:
        return [RequeueAfter(due - now)]
    owner = controller_of(workload)
    job_kind = kind_of_owner(owner)
    if owner is None or job_kind is None:
        return [delete(WORKLOAD, workload, if_unchanged=True)]
    job = view.get(job_kind.kind, key[0], owner["name"])
    if job is None or uid_of(job) != owner["uid"] or is_deleting(job):
        return []
    # A job with no result would get a new Workload and run again. So, as in Kueue, it is the job
    # of a deactivated Workload that is deleted.
    if not is_finished(workload):
        return [delete(job_kind.kind, job)]
    return [delete(WORKLOAD, workload)] if job_kind.outcome(job) else [RequeueAfter(60.0)]
