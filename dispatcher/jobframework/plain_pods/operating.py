"""The operator of a PodJob: lets its pods run while it is started, and reports how they end."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action, delete, update, update_status
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.kinds import POD_JOB, QUEUED_POD
from dispatcher.api.objects import (
    Json,
    Key,
    annotations_of,
    editable,
    editable_part,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.types import AnyJob, MutableAnyJob, Pod, PodTemplateSpec
from dispatcher.integrations.operated import FAILED, put_condition
from dispatcher.integrations.pod_job import COMPLETE, PodJob
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.shapes import OWN_GATES, gates_of, is_paid_for
from dispatcher.jobframework.workload.ownership import is_remote

TERMINATION_TARGET = "TerminationTarget"
UNFINISHED = ("Active", "Stopping")

_KIND = PodJob()
_EVICTED = "Evicted"
_REPLACED_KEPT = 200
# These tie a pod to its PodJob and its user. They never come from a template, which users can edit.
_OWN_LABELS = (keys.MANAGED, keys.POD_JOB_UID, keys.QUEUE_NAME, keys.POD_GROUP)
_OWN_ANNOTATIONS = (keys.ROLE_HASH, keys.MEMBER, keys.POD_GROUP, keys.SUBMITTER)


@dataclass(frozen=True, slots=True)
class ConfirmPodGone:
    """A guard: the API server has no pod of this key and UID, and it is not just the cache."""

    key: Key
    uid: str


def terminate(pod: Pod, reason: str, message: str, now: float) -> list[Action]:
    """Deletes a pod that has not ended, with the condition by which Kueue tells its owner why."""
    if is_deleting(pod) or not is_live(pod):
        return []
    marking: list[Action] = []
    if find_condition(pod, TERMINATION_TARGET) is None:
        marked = editable_part(pod, "status")
        condition = Condition(TERMINATION_TARGET, True, reason, message)
        set_condition(marked, condition, now, observed=False)
        marking = update_status(QUEUED_POD, pod, marked)
    return [*marking, delete(QUEUED_POD, pod)]


def operate(
    job: AnyJob, members: Sequence[Pod], removed: Mapping[str, Pod], why_stopped: str, now: float
) -> list[Action | ConfirmPodGone]:
    """`removed` has, by UID, the last state of pods that finished and have been deleted."""
    records: list[Json] = [dict(record) for record in status_of(job).get("pods") or ()]
    present = {uid_of(pod): pod for pod in members}
    is_stopped = is_deleting(job) or (_KIND.is_suspended(job) and bool(records))
    guards = []
    for record in records:
        if record["phase"] in UNFINISHED:
            pod = present.get(record["uid"]) or removed.get(record["uid"])
            _follow(record, pod, is_stopped=is_stopped)
            if pod is None:
                guards.append(ConfirmPodGone((key_of(job)[0], record["name"]), record["uid"]))

    edited = editable_part(job, "status")
    if not _KIND.outcome(job):
        _conclude(edited, records, why_stopped if is_stopped else "", now)
    may_run = not (is_stopped or _KIND.is_suspended(job) or _KIND.outcome(edited))
    if may_run:
        records += _new_records(job, records, members)
    _report(edited, records, present)

    actions: list[Action | ConfirmPodGone] = [*guards, *update_status(POD_JOB, job, edited)]
    recorded = {record["member"]: record for record in records}
    for pod in members:
        own = recorded.get(_member_of(job, pod))
        if own and own["uid"] != uid_of(pod):
            actions += terminate(pod, "Duplicate", "Another pod has run for this one already", now)
        elif is_stopped or _KIND.outcome(edited):
            why = why_stopped if is_stopped else "Its group has ended"
            actions += terminate(pod, "WorkloadEvicted" if is_stopped else "GroupEnded", why, now)
        elif own and may_run and keys.ADMISSION_GATE in gates_of(pod) and not is_deleting(pod):
            # A gated pod's selector can still be added to after the pod was recorded.
            template = _KIND.pod_templates(job).get(own["role"])
            if template and (is_remote(job) or is_paid_for(pod, template)):
                actions += _release(pod, template)
    return actions


def _member_of(job: AnyJob, pod: Pod) -> str:
    """The UID of the user's Pod, of which a pod on a worker is a copy."""
    return annotations_of(pod).get(keys.MEMBER, "") if is_remote(job) else uid_of(pod)


def _follow(record: Json, pod: Pod | None, *, is_stopped: bool) -> None:
    """A pod that is told to stop may exit with 0, which is no success."""
    if pod is None:
        record["phase"] = "Lost"
    elif is_live(pod):
        if is_stopped or is_deleting(pod):
            record["phase"] = "Stopping"
    else:
        was_stopped = record["phase"] == "Stopping"
        record["phase"] = "Lost" if was_stopped else status_of(pod)["phase"]
        statuses = (
            *status_of(pod).get("initContainerStatuses", ()),
            *status_of(pod).get("containerStatuses", ()),
        )
        codes = (
            status.get("state", {}).get("terminated", {}).get("exitCode") for status in statuses
        )
        if code := next(filter(None, codes), None):
            record["exitCode"] = code


def _new_records(job: AnyJob, records: Sequence[Json], members: Sequence[Pod]) -> list[Json]:
    templates = _KIND.pod_templates(job)
    free = Counter({pod_set["name"]: pod_set["count"] for pod_set in _KIND.pod_sets(job)})
    holding = UNFINISHED if job["spec"].get("serving") else (*UNFINISHED, "Succeeded")
    free.subtract(record["role"] for record in records if record["phase"] in holding)
    known, added = {record["member"] for record in records}, []
    for pod in members:
        member, role = _member_of(job, pod), annotations_of(pod).get(keys.ROLE_HASH, "")
        is_new = member not in known and is_live(pod) and not is_deleting(pod)
        # A worker's own webhooks may add to a copy, as they may to the pods of any job.
        if is_new and free[role] > 0 and (is_remote(job) or is_paid_for(pod, templates[role])):
            free[role] -= 1
            known.add(member)
            record: Json = {"member": member, "name": name_of(pod), "uid": uid_of(pod)}
            if annotations_of(pod).get(keys.RETRIABLE_IN_GROUP) == "false":
                record["final"] = True
            added.append(record | {"role": role, "phase": "Active"})
    return added


def _conclude(job: MutableAnyJob, records: Sequence[Json], why_stopped: str, now: float) -> None:
    """Gives the job its result, if it has one now."""
    spec, phases = job["spec"], Counter(record["phase"] for record in records)
    if not records or any(phases[phase] for phase in UNFINISHED):
        return
    failures = [record for record in records if record["phase"] != "Succeeded"]
    total = sum(pod_set["count"] for pod_set in _KIND.pod_sets(job))
    is_final = "podUid" in spec or any(record.get("final") for record in records)
    if phases["Succeeded"] >= total and not spec.get("serving"):
        put_condition(job, COMPLETE, True, "PodsSucceeded", "Every pod has succeeded", now)
    elif why_stopped:
        put_condition(job, FAILED, True, _EVICTED, why_stopped, now)
    elif failures and is_final and not spec.get("serving"):
        last = failures[-1]
        how = "was deleted" if last["phase"] == "Lost" else "failed"
        if last["phase"] == "Failed" and "exitCode" in last:
            how += f" with exit code {last['exitCode']}"
        put_condition(job, FAILED, True, "PodFailed", f"Pod {last['name']} {how}", now)


def _report(job: MutableAnyJob, records: list[Json], present: Mapping[str, Pod]) -> None:
    holding = UNFINISHED if job["spec"].get("serving") else (*UNFINISHED, "Succeeded")
    replaced = [record["uid"] for record in records if record["phase"] not in holding]
    # A whole group can fail at once, and only its record stops a pod from being copied again.
    kept = max(_REPLACED_KEPT, sum(pod_set["count"] for pod_set in _KIND.pod_sets(job)))
    forgotten = set(replaced[:-kept]).difference(present)
    active = [present.get(record["uid"]) for record in records if record["phase"] in UNFINISHED]
    fields = {
        "pods": [record for record in records if record["uid"] not in forgotten],
        "active": len(active),
        "ready": sum(is_true(pod, "Ready") for pod in active if pod),
    }
    status = {**status_of(job), **fields}
    if status := {name: value for name, value in status.items() if value}:
        job["status"] = status


def _release(pod: Pod, template: PodTemplateSpec) -> list[Action]:
    """Ungates the pod, with what its admission has added to the template."""
    released = editable(pod)
    metadata, spec = released["metadata"], released["spec"]
    metadata["labels"] = {**labels_of(pod), **_without(labels_of(template), _OWN_LABELS)}
    metadata["annotations"] = {
        **annotations_of(pod),
        **_without(annotations_of(template), _OWN_ANNOTATIONS),
    }
    if selector := template["spec"].get("nodeSelector"):
        spec["nodeSelector"] = {**selector, **spec.get("nodeSelector", {})}
    for toleration in template["spec"].get("tolerations") or ():
        if toleration not in spec.get("tolerations", ()):
            spec.setdefault("tolerations", []).append(editable(toleration))
    lifted = set(OWN_GATES).difference(gates_of(template))
    spec["schedulingGates"] = [
        gate for gate in spec["schedulingGates"] if gate["name"] not in lifted
    ]
    return update(QUEUED_POD, pod, released)


def _without(entries: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    return {name: value for name, value in entries.items() if name not in names}
