"""A Workload's priority follows its class.

The Workload remembers the class and value that it was last given, so that a priority set on it by
hand stands until the class, or the class's value, next changes.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS, Kind
from dispatcher.api.objects import annotations_of, controller_of, labels_of, name_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutableWorkload, PriorityClass, Workload
from dispatcher.api.workloads import has_quota
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.edits import set_annotation

DEFAULT_CLASS = "default"
"""The WorkloadPriorityClass of a job that names none, if it exists."""


def follow_job_priority(view: ClusterView, job: AnyJob, workload: MutableWorkload) -> None:
    """Edits the Workload: by the job's label, or else the class `default`, or else by its pods."""
    if name := labels_of(job).get(keys.PRIORITY_CLASS):
        _follow(view, workload, WORKLOAD_PRIORITY_CLASS, name)
    elif view.store(WORKLOAD_PRIORITY_CLASS).get(("", DEFAULT_CLASS)):
        _follow(view, workload, WORKLOAD_PRIORITY_CLASS, DEFAULT_CLASS)
    else:
        job_kind = kind_of_owner(controller_of(workload))
        name = (job_kind.priority_class(job) if job_kind else "") or _pod_class(workload)
        _follow(view, workload, PRIORITY_CLASS, name or _default_class(view))


def follow_own_class(view: ClusterView, workload: MutableWorkload) -> None:
    """Edits a hand-made Workload, which starts with the priority that its maker gave it."""
    reference = workload["spec"].get("priorityClassRef") or {}
    if reference.get("kind") != WORKLOAD_PRIORITY_CLASS.name:
        return
    if view.get(WORKLOAD_PRIORITY_CLASS, "", reference["name"]) is None:
        return
    given = workload["spec"].get("priority", 0)
    first_sight = keys.PRIORITY_SOURCE not in annotations_of(workload)
    _follow(view, workload, WORKLOAD_PRIORITY_CLASS, reference["name"])
    if first_sight:
        workload["spec"]["priority"] = given


def by_priority_class(workload: Workload) -> tuple[str, ...]:
    """Indexes a Workload under the classes that bear on it; "" stands for the global default."""
    reference = workload["spec"].get("priorityClassRef") or {}
    annotations = annotations_of(workload)
    source = annotations.get(keys.PRIORITY_SOURCE, "").partition("/")[2].partition("=")[0]
    names = {annotations.get(keys.MISSING_PRIORITY_CLASS), reference.get("name"), source}
    named = tuple(sorted(name for name in names if name))
    return named if reference.get("kind") == WORKLOAD_PRIORITY_CLASS.name else (*named, "")


def _follow(view: ClusterView, workload: MutableWorkload, kind: Kind, name: str) -> None:
    found = view.get(kind, "", name) if name else None
    missing = bool(name) and found is None
    set_annotation(workload, keys.MISSING_PRIORITY_CLASS, name if missing else None)
    if missing:
        return
    spec = workload["spec"]
    value = found.get("value", 0) if found else 0
    source = f"{kind.name}/{name}={value}" if found else None
    if annotations_of(workload).get(keys.PRIORITY_SOURCE) != source:
        set_annotation(workload, keys.PRIORITY_SOURCE, source)
        spec["priority"] = value
    # While quota is held, Kueue's schema lets the reference move only between workload classes.
    present_kind = (spec.get("priorityClassRef") or {}).get("kind")
    if has_quota(workload) and not present_kind == kind.name == WORKLOAD_PRIORITY_CLASS.name:
        return
    if found:
        spec["priorityClassRef"] = {"group": kind.group, "kind": kind.name, "name": name}
    else:
        spec.pop("priorityClassRef", None)


def _pod_class(workload: Workload) -> str:
    specs = (pod_set["template"].get("spec") or {} for pod_set in workload["spec"]["podSets"])
    return next((spec["priorityClassName"] for spec in specs if spec.get("priorityClassName")), "")


def _default_class(view: ClusterView) -> str:
    """Kubernetes takes the lowest when a race has left several."""
    defaults = view.find(PRIORITY_CLASS, _by_global_default, "true")
    return name_of(min(defaults, key=lambda default: default.get("value", 0))) if defaults else ""


def _by_global_default(priority_class: PriorityClass) -> tuple[str, ...]:
    return ("true",) if priority_class.get("globalDefault") else ()
