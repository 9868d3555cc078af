"""Reads the time limits that Kubernetes or a job's operator enforces, whatever kfleet does."""

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import ReadOnlyJson, labels_of
from dispatcher.api.types import AnyJob, Job
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import read

SCRIPT_ALLOWANCE = 600
"""How many seconds longer than its `--time` the pod of a batch script may live.

The script's own clock starts only when its images are pulled and all of its nodes have answered.
"""

REQUEUE_EXIT_CODE = 213
"""The launcher of a batch script exits with it after `scontrol requeue`, and at no other time."""
IGNORE_REQUEUE = {
    "action": "Ignore",
    "onExitCodes": {"operator": "In", "values": [REQUEUE_EXIT_CODE]},
}

_DEADLINE = "activeDeadlineSeconds"


def run_deadline(job_kind: JobKind, job: AnyJob) -> int | None:
    """Returns the job's `activeDeadlineSeconds`, which counts anew for each run."""
    if _DEADLINE not in job_kind.limit_fields:
        return None
    return _seconds(read(job, *job_kind.controls).get(_DEADLINE))


def task_deadline(job_kind: JobKind, job: AnyJob) -> int | None:
    """Returns the `activeDeadlineSeconds` of a Job's pods, if one that reaches it is the last."""
    if job_kind.kind is not JOB or retries_failed_pods(job):
        return None
    return _seconds(job["spec"]["template"]["spec"].get(_DEADLINE))


def retries_failed_pods(job: Job) -> bool:
    """Whether a pod that fails by itself is replaced. One that is disrupted does not count."""
    spec = job["spec"]
    if spec.get("backoffLimit") != 0 and spec.get("backoffLimitPerIndex") != 0:
        return True
    for rule in (spec.get("podFailurePolicy") or {}).get("rules") or ():
        if _is_requeue_rule(rule) and can_requeue_itself(job):
            continue
        conditions = {
            (pattern.get("type"), pattern.get("status", "True"))
            for pattern in rule.get("onPodConditions") or ()
        }
        if rule.get("action") == "Ignore" and conditions != {("DisruptionTarget", "True")}:
            return True
    return False


def can_requeue_itself(job: Job) -> bool:
    """Whether kfleet watches the Job's pods, and evicts it if one exits with the requeue code."""
    choice = labels_of(job["spec"]["template"]).get(keys.ON_DISRUPTION)
    rules = (job["spec"].get("podFailurePolicy") or {}).get("rules") or ()
    return choice in (keys.RESTART_POD, keys.RESTART_JOB) and any(map(_is_requeue_rule, rules))


def _is_requeue_rule(rule: ReadOnlyJson) -> bool:
    return all(rule.get(field) == value for field, value in IGNORE_REQUEUE.items())


def _seconds(value: object) -> int | None:
    """No schema has checked a custom resource by the time that a mutating webhook reads it."""
    return value if type(value) is int and value >= 0 else None
