"""Jobs, Workloads and pods in each state, as the manager and a worker would show them."""

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.reasons import set_pending_reason
from dispatcher.api.reports.history import History, write_history
from dispatcher.api.reports.runs import summarize_pod
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.workload.ownership import new_workload
from kfleet.sandbox.manifests import build_job

NOW = 1_900_000_000.0
BATCH_JOB = JOB_KINDS["batch/job"]


def job(name="train", *, suspend=True, pods=1, ended="", message="", worker="", **status):
    built = build_job("team", name, "research", pods=pods, suspend=suspend)
    built["spec"]["managedBy"] = keys.DISPATCH_CONTROLLER
    built["metadata"] |= {"uid": f"uid-{name}", "creationTimestamp": format_time(NOW - 300)}
    built["metadata"]["annotations"] |= {keys.CLUSTER: worker} if worker else {}
    built["status"] = status
    if ended:
        set_condition(built, Condition(ended, True, ended, message), NOW - 10)
    return built


def workload(*conditions, placement=None, history=None, checks=(), owner=None, **spec):
    """A condition is a type, a status, a reason and a message."""
    built = new_workload(BATCH_JOB, owner or job(), dispatched=True)
    built["metadata"] |= {"uid": "uid-workload", "creationTimestamp": format_time(NOW - 300)}
    built["spec"] |= spec
    built["status"] = {
        "admissionChecks": [
            {"name": name, "state": state, "message": message} for name, state, message in checks
        ]
    }
    for condition in conditions:
        set_condition(built, Condition(*condition), NOW - 10)
    if placement:
        write_placement(built, placement, NOW)
    if history:
        write_history(built, history, NOW)
    return built


RESERVED = ("QuotaReserved", True, "QuotaReserved", "")


def waiting(message):
    built = workload()
    set_pending_reason(built, "Pending", message, NOW - 10)
    return built


def racing(**reasons):
    placement = Placement(check="dispatch", nominated=list(reasons))
    checks = [("dispatch", "Pending", "Waiting for a worker. ")]
    return workload(RESERVED, placement=placement, history=History(reasons), checks=checks)


def placed(*conditions, attempt=1, earlier=(), message="Placed on worker gpu", **winner):
    history = History()
    for number, (worker, reason, why) in enumerate(earlier, 1):
        history.begin(number, worker, NOW - 200)
        history.end(number, reason, why, NOW - 100)
    if len(earlier) < attempt:
        history.begin(attempt, "gpu", NOW - 60)
    placement = Placement(attempt, "dispatch", winner=Winner("gpu", "copy", NOW - 60, **winner))
    checks = [("dispatch", "Ready", message)]
    return workload(RESERVED, *conditions, placement=placement, history=history, checks=checks)


def pod(name="train-x", state=None, *, last=None, index=None, phase="Pending", **status):
    container = {
        "name": "main",
        "image": "repo/train:v9",
        "resources": {"limits": {"memory": "4Gi"}},
    }
    if state:
        reported = {"name": "main", "state": state, "restartCount": 3 if last else 0}
        status["containerStatuses"] = [reported | ({"lastState": last} if last else {})]
    labels = {} if index is None else {keys.COMPLETION_INDEX: str(index)}
    return summarize_pod(
        {
            "metadata": {"name": name, "uid": f"uid-{name}", "labels": labels},
            "spec": {"containers": [container]},
            "status": {"phase": phase, **status},
        }
    )


def terminated(code, reason="Error"):
    return {"terminated": {"exitCode": code, "reason": reason}}
