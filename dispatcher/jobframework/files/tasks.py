"""Names the task of a pod. Its outputs and its checkpoint are stored under that name."""

from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, labels_of, name_of
from dispatcher.api.types import AnyJob, Pod
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.tasks import task_ids


def count_tasks(job_kind: JobKind, job: AnyJob, pod_set: str = "") -> int:
    """How many pods must succeed, in one pod set or in all."""
    if job_kind.kind is JOB:
        spec = job["spec"]
        count: int = spec.get("completions") or spec.get("parallelism") or 1
        return count
    return sum(found["count"] for found in job_kind.pod_sets(job) if pod_set in ("", found["name"]))


def task_of(job_kind: JobKind, job: AnyJob, pod_set: str, pod: Pod) -> str | None:
    """Returns an empty name for a job's only task, and None if the pod's index is invalid."""
    listed = task_ids(job) if job_kind.kind is JOB else []
    if count_tasks(job_kind, job) == 1 and not listed:
        return ""
    has_roles = len(job_kind.pod_templates(job)) > 1
    count, ranks = count_tasks(job_kind, job, pod_set), job_kind.rank_labels(job, pod_set)
    if ranks is None:
        return pod_set if count == 1 else name_of(pod)
    index = _number(pod, ranks.index)
    group = _number(pod, ranks.group_index) if ranks.group_index else 0
    if index is None or group is None or index >= count or group >= ranks.groups:
        return None
    if listed:
        return str(listed[index]) if index < len(listed) else None
    parts = [*([pod_set] if has_roles else ()), *([group] if ranks.groups > 1 else ()), index]
    return "-".join(map(str, parts))


def _number(pod: Pod, key: str) -> int | None:
    text = annotations_of(pod).get(key) or labels_of(pod).get(key, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
