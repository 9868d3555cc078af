"""Makes the PodJob of a Pod or a pod group, adopts the pods, and removes it after them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete, event, update
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.kinds import POD_JOB, QUEUED_POD
from dispatcher.api.metadata.public_keys import PUBLIC_KEYS
from dispatcher.api.objects import (
    Json,
    annotations_of,
    controller_of,
    editable_part,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.types import AnyJob, Pod
from dispatcher.api.workloads import MAX_POD_SETS
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.shapes import OWN_GATES, gates_of, role_of, template_of

MAX_GROUP_SIZE = 2000
"""The status of a PodJob has a record for each pod."""

_KIND = PodJob()
_RESERVED = ("kfleet.io/", "kueue.x-k8s.io/")
_JOB_LABELS = (
    *(keys.QUEUE_NAME, keys.PRIORITY_CLASS),
    *(keys.MAX_EXECUTION_SECONDS, keys.PREBUILT_WORKLOAD),
)


def group_of(pod: Pod) -> str:
    return labels_of(pod).get(keys.POD_GROUP) or annotations_of(pod).get(keys.POD_GROUP, "")


def pod_job_name(pod: Pod) -> str:
    """A copy on a worker is controlled by its PodJob. A user's Pod shares the name of its own."""
    owner = controller_of(pod)
    if owner and owner["kind"] == POD_JOB.name:
        return owner["name"]
    return group_of(pod) or name_of(pod)


def by_pod_job(pod: Pod) -> tuple[str]:
    return (f"{key_of(pod)[0]}/{pod_job_name(pod)}",)


def adopter_of(pod: Pod) -> str:
    """The UID of the PodJob that has adopted the pod, if one has."""
    return labels_of(pod).get(keys.POD_JOB_UID, "")


def group_size(pod: Pod) -> int:
    """It is 1 for a lone Pod, and 0 if the group's size is missing or invalid."""
    text = annotations_of(pod).get(keys.POD_GROUP_SIZE, "") if group_of(pod) else "1"
    is_number = text.isascii() and text.isdigit() and len(text) < 10
    return int(text) if is_number and int(text) <= MAX_GROUP_SIZE else 0


def group_problems(pod: Pod) -> list[str]:
    """Why a new pod's group labels are refused."""
    annotations, problems = annotations_of(pod), []
    if group_of(pod) and not is_object_name(group_of(pod)):
        problems.append(f"{keys.POD_GROUP}: must be lower-case letters, digits, '-' and '.'")
    if not group_size(pod):
        problems.append(
            f"metadata.annotations[{keys.POD_GROUP_SIZE}]: a pod of a group needs this, with a "
            f"whole number from 1 to {MAX_GROUP_SIZE}"
        )
    if keys.POD_GROUP_SIZE in annotations and not group_of(pod):
        problems.append(f"metadata.labels[{keys.POD_GROUP}]: is needed with a group's total count")
    return problems + [
        f'metadata.annotations[{key}]: must be "true" or "false"'
        for key in (keys.POD_GROUP_FAST_ADMISSION, keys.POD_GROUP_SERVING, keys.RETRIABLE_IN_GROUP)
        if annotations.get(key, "true") not in ("true", "false")
    ]


def users_own(entries: Mapping[str, str]) -> dict[str, str]:
    """The labels or annotations that are neither kfleet's nor Kueue's."""
    return {name: value for name, value in entries.items() if not name.startswith(_RESERVED)}


def build_pod_job(name: str, pods: Sequence[Pod], counts: Mapping[str, int]) -> Json:
    """The first pod gives the queue, priority and placement. `counts` is by role."""
    first, templates = pods[0], {role_of(pod): template_of(pod) for pod in reversed(pods)}
    labels, annotations = labels_of(first), annotations_of(first)
    metadata = {
        "namespace": key_of(first)[0],
        "name": name,
        "labels": users_own(labels) | {key: labels[key] for key in _JOB_LABELS if key in labels},
        "annotations": {
            key: value
            for key, value in annotations.items()
            if key in PUBLIC_KEYS
            or key == keys.SUBMITTER
            or key.startswith(keys.PROVISIONING_PARAMETER)
        },
    }
    roles = [{"name": role, "count": counts[role], "template": templates[role]} for role in counts]
    spec: Json = {"suspend": True, "roles": sorted(roles, key=lambda role: str(role["name"]))}
    if not group_of(first):
        spec["podUid"] = first["metadata"].get("uid", "")
    elif annotations.get(keys.POD_GROUP_SERVING) == "true":
        spec["serving"] = True
    return {"metadata": metadata, "spec": spec}


def decide_grouping(job: AnyJob | None, pods: Sequence[Pod]) -> list[Action]:
    """`pods` are all that have the PodJob's name. The PodJob is no copy from a manager."""
    waiting = sorted(filter(_waits, pods), key=_age)
    if job is None:
        return _create(waiting, pods) if waiting else []
    if is_deleting(job):
        return []
    members = [pod for pod in pods if adopter_of(pod) == uid_of(job)]
    has_ended = _KIND.outcome(job) is not None
    if not has_ended and (adopting := _adopt(job, members, waiting)):
        return adopting
    # An ended PodJob stays with its finished pods, unless new pods need its name.
    is_obsolete = not members or (has_ended and waiting and not any(map(is_live, members)))
    if is_obsolete and not _KIND.has_pods(job):
        return [delete(POD_JOB, job, if_unchanged=True)]
    message = f"PodJob {name_of(job)} has no free place for a pod like this one"
    return [] if is_obsolete else [event(QUEUED_POD, pod, "NoPlace", message) for pod in waiting]


def _waits(pod: Pod) -> bool:
    """A pod with a gate of somebody else's is not ready to be queued."""
    gates = set(gates_of(pod))
    is_held = keys.ADMISSION_GATE in gates and gates.issubset(OWN_GATES)
    return is_held and is_live(pod) and not (is_deleting(pod) or adopter_of(pod))


def _age(pod: Pod) -> tuple[str, str]:
    return pod["metadata"].get("creationTimestamp", ""), name_of(pod)


def _has_succeeded(pod: Pod) -> bool:
    return status_of(pod).get("phase") == "Succeeded"


def _create(waiting: Sequence[Pod], pods: Sequence[Pod]) -> list[Action]:
    first = waiting[0]
    size, name = group_size(first), pod_job_name(first)
    chosen = [pod for pod in waiting if group_of(pod) == group_of(first)]

    def refusal(message: str) -> list[Action]:
        return [event(QUEUED_POD, pod, "InvalidGroup", message, warning=True) for pod in chosen]

    if (
        len({(group_size(pod), labels_of(pod).get(keys.QUEUE_NAME)) for pod in chosen}) > 1
        or not size
    ):
        return refusal(
            f"The pods of group {name} must agree on their queue and a valid total count"
        )
    # After an eviction, only the pods that had not succeeded are made again.
    done = sum(_has_succeeded(pod) for pod in pods if group_of(pod)) if group_of(first) else 0
    is_serving = annotations_of(first).get(keys.POD_GROUP_SERVING) == "true"
    needed = size - done if done < size and not is_serving else size
    chosen = chosen[:needed]
    counts = Counter(map(role_of, chosen))
    if len(chosen) < needed:
        if annotations_of(first).get(keys.POD_GROUP_FAST_ADMISSION) != "true":
            return []
        counts[role_of(first)] += needed - len(chosen)
    if len(counts) > MAX_POD_SETS:
        return refusal(f"Group {name} has {len(counts)} kinds of pod, and may have {MAX_POD_SETS}")
    return [Create(POD_JOB, build_pod_job(name, chosen, counts))]


def _adopt(job: AnyJob, members: Sequence[Pod], waiting: Sequence[Pod]) -> list[Action]:
    """A failed pod's place is free for a replacement, and in a serving group any ended pod's."""
    spec = job["spec"]
    free = Counter({pod_set["name"]: pod_set["count"] for pod_set in _KIND.pod_sets(job)})
    free.subtract(annotations_of(pod).get(keys.ROLE_HASH, "") for pod in members if is_live(pod))
    free.subtract(_KIND.reclaimable_pods(job))
    recorded = {
        pod["member"] for pod in status_of(job).get("pods") or () if pod["phase"] == "Succeeded"
    }
    if not spec.get("serving"):
        unrecorded = (pod for pod in members if _has_succeeded(pod) and uid_of(pod) not in recorded)
        free.subtract(annotations_of(pod).get(keys.ROLE_HASH, "") for pod in unrecorded)
    actions: list[Action] = []
    for pod in waiting:
        belongs = spec.get("podUid") == (None if group_of(pod) else uid_of(pod))
        if belongs and free[role := role_of(pod)] > 0:
            free[role] -= 1
            adopted = editable_part(pod, "metadata")
            adopted["metadata"]["labels"][keys.POD_JOB_UID] = uid_of(job)
            adopted["metadata"].setdefault("annotations", {})[keys.ROLE_HASH] = role
            actions += update(QUEUED_POD, pod, adopted)
    return actions
