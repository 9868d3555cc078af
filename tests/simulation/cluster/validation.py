"""Why the API server would refuse a write. Each function gives the first reason, or ""."""

from functools import lru_cache

_IRREVERSIBLE = frozenset({"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"})
_COUNTERS = ("active", "succeeded", "failed", "ready", "terminating")
_IMMUTABLE = ("selector", "completionMode", "backoffLimitPerIndex", "managedBy")
_SCHEDULING = ("nodeSelector", "tolerations", "affinity", "schedulingGates")
_MAX_CONDITIONS = 16


@lru_cache(maxsize=256)
def parse_indexes(text):
    indexes = []
    for interval in filter(None, text.split(",")):
        first, _, last = interval.partition("-")
        indexes += range(int(first), int(last or first) + 1)
    return tuple(indexes)


def true_conditions(status):
    return {each["type"] for each in status.get("conditions", ()) if each["status"] == "True"}


def metadata_problem(old, new):
    if "deletionTimestamp" in old and set(new.get("finalizers", ())) - set(old["finalizers"]):
        return "no new finalizers can be added if the object is being deleted"
    return ""


def new_job_problem(job):
    spec = job["spec"]
    labels = spec["template"].get("metadata", {}).get("labels", {})
    if "selector" in spec or "batch.kubernetes.io/controller-uid" in labels:
        return "the selector and its labels must be generated"
    return ""


def job_spec_problem(old, new):
    before, after = old["spec"], new["spec"]
    for field in _IMMUTABLE:
        if before.get(field) != after.get(field):
            return f"spec.{field}: field is immutable"
    elastic = after.get("completionMode") == "Indexed"
    if before.get("completions") != after.get("completions") and not (
        elastic and after.get("completions") == after.get("parallelism")
    ):
        return "spec.completions: field is immutable"
    if before["template"] == after["template"]:
        return ""
    # Only what every supported version allows: 1.36 adds the condition on `active`.
    status = old["status"]
    unlocked = before.get("suspend") and "startTime" not in status and not status.get("active")
    if unlocked and _fixed_part(before["template"]) == _fixed_part(after["template"]):
        return ""
    return "spec.template: field is immutable"


def job_status_problem(old, new):
    before, after = old["status"], new["status"]
    return (
        _counter_problem(new["spec"], before, after)
        or _ending_problem(before, after)
        or _start_problem(new["spec"], before, after)
        or _index_problem(new["spec"], after)
    )


def workload_problem(old, new):
    before, after = old.get("status") or {}, new.get("status") or {}
    if "admission" in before and old["spec"] is not new["spec"]:
        is_inactive = new["spec"].get("active") is False
        for field in ("queueName",) if is_inactive else ("podSets", "queueName"):
            if old["spec"].get(field) != new["spec"].get(field):
                return "podSets and queueName are immutable while quota is reserved"
    if "clusterName" in after:
        if after.get("nominatedClusterNames"):
            return "nominatedClusterNames must be empty while clusterName is set"
        if before.get("clusterName", after["clusterName"]) != after["clusterName"]:
            return "clusterName can be cleared but not changed"
    conditions = after.get("conditions", ())
    if len(conditions) > _MAX_CONDITIONS or not all(each.get("reason") for each in conditions):
        return "there are too many conditions, or one has no reason"
    return ""


def _fixed_part(template):
    return {field: value for field, value in template["spec"].items() if field not in _SCHEDULING}


def _counter_problem(spec, before, after):
    if any(after.get(counter, 0) < 0 for counter in _COUNTERS):
        return "a counter is negative"
    if after.get("failed", 0) < before.get("failed", 0):
        return "cannot decrease the failed counter"
    if after.get("succeeded", 0) < before.get("succeeded", 0) and not (
        spec.get("completionMode") == "Indexed" and spec["completions"] == spec["parallelism"]
    ):
        return "cannot decrease the succeeded counter"
    if after.get("ready", 0) > after.get("active", 0):
        return "cannot set more ready pods than active"
    return ""


def _ending_problem(before, after):
    was, now = true_conditions(before) & _IRREVERSIBLE, true_conditions(after) & _IRREVERSIBLE
    if not (was or now or "completionTime" in after):
        return ""
    finished = "Complete" in now or "Failed" in now
    completed = after.get("completionTime")
    rules = {
        "cannot undo an ending": was <= now,
        "Complete needs SuccessCriteriaMet": "Complete" not in now or "SuccessCriteriaMet" in now,
        "Failed needs FailureTarget": "Failed" not in now or "FailureTarget" in now,
        "cannot both succeed and fail": not {"SuccessCriteriaMet", "FailureTarget"} <= now,
        "a finished job has no pods": not (
            finished and (after.get("active") or after.get("terminating"))
        ),
        "a finished job needs a startTime": not finished or "startTime" in after,
        "completionTime goes with Complete": bool(completed) == ("Complete" in now),
        "completionTime is before startTime": (completed or "9") >= after.get("startTime", ""),
        "completionTime is immutable": before.get("completionTime", completed) == completed,
    }
    return next((rule for rule, holds in rules.items() if not holds), "")


def _start_problem(spec, before, after):
    if "startTime" not in before or before["startTime"] == after.get("startTime"):
        return ""
    resumed = "Suspended" in true_conditions(before) - true_conditions(after)
    return "" if spec.get("suspend") or resumed else "startTime can change only while suspended"


def _index_problem(spec, status):
    if "failedIndexes" in status and "backoffLimitPerIndex" not in spec:
        return "failedIndexes needs backoffLimitPerIndex"
    indexes = parse_indexes(status.get("completedIndexes", ""))
    if indexes and spec.get("completionMode") != "Indexed":
        return "completedIndexes needs an Indexed Job"
    if indexes and (list(indexes) != sorted(set(indexes)) or indexes[-1] >= spec["completions"]):
        return "completedIndexes must ascend, and stay below completions"
    if not set(indexes).isdisjoint(parse_indexes(status.get("failedIndexes", ""))):
        return "failedIndexes and completedIndexes overlap"
    return ""
