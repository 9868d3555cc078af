"""What a job may not do in a team's namespace, which is one that has a default queue."""

from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.metadata.values import ANY_CLASS, parse_class_names
from dispatcher.api.objects import annotations_of, controller_of, labels_of, name_of
from dispatcher.api.types import AnyJob, MutableAnyJob, Namespace
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import read
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.ownership import queue_name

FORGED_OWNER = "metadata.ownerReferences: only its controller may make a job part of another"

_CLASS_FLAGS = {
    keys.ALLOWED_PRIORITY_CLASSES: "--priority-class",
    keys.ALLOWED_POD_PRIORITY_CLASSES: "--pod-priority-class",
}


def is_team(namespace: Namespace) -> bool:
    return keys.DEFAULT_QUEUE in labels_of(namespace)


def granted_classes(namespace: Namespace, key: str) -> tuple[str, ...]:
    """An annotation that is absent, or cannot be read, grants nothing."""
    try:
        return parse_class_names(annotations_of(namespace).get(key, ""))
    except ValueError:
        return ()


def add_queue(namespace: Namespace, job: MutableAnyJob, old: AnyJob | None) -> None:
    """Edits the job. An edit that drops the label, as `kubectl replace` may, keeps the queue."""
    queue = labels_of(namespace)[keys.DEFAULT_QUEUE] if old is None else queue_name(old)
    if keys.QUEUE_NAME not in labels_of(job) and (old is None or queue):
        job["metadata"]["labels"] = {**labels_of(job), keys.QUEUE_NAME: queue}


def team_problems(
    namespace: Namespace, job_kind: JobKind, job: AnyJob, old: AnyJob | None
) -> list[str]:
    """Why a member's new job, or edit, is refused. An edit answers only for what it changes."""
    known = list(_ungranted_classes(namespace, job_kind, old)) if old else []
    problems = [
        problem for problem in _ungranted_classes(namespace, job_kind, job) if problem not in known
    ]
    # A job that is part of another is not queued itself.
    if _parent(job) != (_parent(old) if old else None):
        problems.append(FORGED_OWNER)
    if old is not None:
        problems += _unadmitted_pods(job_kind, job, old)
    return problems


def _parent(job: AnyJob) -> str | None:
    owner = controller_of(job)
    return owner["uid"] if owner and kind_of_owner(owner) else None


def _ungranted_classes(namespace: Namespace, job_kind: JobKind, job: AnyJob) -> Iterator[str]:
    of_pods = keys.ALLOWED_POD_PRIORITY_CLASSES
    label = labels_of(job).get(keys.PRIORITY_CLASS)
    named = [
        (f"metadata.labels[{keys.PRIORITY_CLASS}]", label, keys.ALLOWED_PRIORITY_CLASSES),
        ("the job's priorityClass", job_kind.priority_class(job), of_pods),
        *(
            ("priorityClassName", read(template, "spec").get("priorityClassName"), of_pods)
            for template in job_kind.pod_templates(job).values()
        ),
    ]
    team = name_of(namespace)
    for field, name, key in dict.fromkeys(named):
        granted = granted_classes(namespace, key)
        if name and name not in granted and ANY_CLASS not in granted:
            yield (
                f'{field}: team {team} may not use the class "{name}" (it has '
                f"{', '.join(granted) or 'none'}). An administrator can grant it: "
                f"kfleet team add {team} {_CLASS_FLAGS[key]} {','.join([*granted, name])}"
            )


def _unadmitted_pods(job_kind: JobKind, job: AnyJob, old: AnyJob) -> Iterator[str]:
    """The controller would undo these edits, but only after pods had been made."""
    if job_kind.is_suspended(job):
        return
    if job_kind.is_suspended(old):
        yield "suspend: a job starts when its queue admits it, and cannot be started by hand"
    elif job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER:
        counts = {pod_set["name"]: pod_set["count"] for pod_set in job_kind.pod_sets(old)}
        if any(
            pod_set["count"] > counts.get(pod_set["name"], 0) for pod_set in job_kind.pod_sets(job)
        ):
            yield (
                "spec: a running job cannot have more pods than it was admitted with. Set suspend "
                "to true in the same edit, and it queues again at the new size"
            )
