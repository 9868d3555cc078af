"""Whether a Workload still describes its job."""

from collections.abc import Callable
from typing import Any

from dispatcher.api import keys
from dispatcher.api.formats.quantity import QuantityError, parse_quantity
from dispatcher.api.formats.topology import topology_annotations
from dispatcher.api.objects import annotations_of, key_of, labels_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, PodSet, PodSpec, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.workload.templates import admitted_counts, as_submitted, needed_counts
from dispatcher.scheduler.objects.read.charges import requested_per_pod
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.scheduler.objects.read.template_schema import RequestError

MAX_EXECUTION_LIMIT = 2**31 - 1
_CONTAINER_FIELDS = ("containers", "initContainers", "resources")
_LEVEL_KEYS = {"required": keys.REQUIRED_TOPOLOGY, "preferred": keys.PREFERRED_TOPOLOGY}
_PLACEMENT_FIELDS = (
    "affinity",
    "nodeSelector",
    "priorityClassName",
    "schedulingGates",
    "tolerations",
)


def max_execution_seconds(job: AnyJob) -> int | None:
    """None if the label is absent, or is not a positive 32-bit number."""
    text = labels_of(job).get(keys.MAX_EXECUTION_SECONDS, "")
    if text.isascii() and text.isdigit() and len(text) <= 10:
        return int(text) if 0 < int(text) <= MAX_EXECUTION_LIMIT else None
    return None


def mismatch(
    job_kind: JobKind,
    job: AnyJob,
    workload: Workload,
    *,
    placement: bool = False,
    rewritable: bool = False,
) -> str:
    """Names the first thing that differs, or is empty. Holds both before and after the start.

    With `placement`, the fields that choose the pods' nodes count too. With `rewritable`, the
    containers may differ, as after a mutating webhook, provided that the pods request the same.
    """
    if max_execution_seconds(job) != workload["spec"].get("maximumExecutionTimeSeconds"):
        return "the maximum execution time"
    if job_kind.runtime_kinds:
        if keys.RUNTIME not in annotations_of(job):
            return ""  # Kueue started it, so its Workload alone describes its pods.
        # Kueue's Workload also has the variables that the operator adds.
        rewritable = True
    present = submitted = job_kind.pod_sets(job)
    if keys.ADDED_AT_START in annotations_of(job):
        submitted = job_kind.pod_sets(as_submitted(job_kind, job))
    queued = workload["spec"]["podSets"]
    if [pod_set["name"] for pod_set in submitted] != [pod_set["name"] for pod_set in queued]:
        return "the list of pod sets"
    granted = {} if job_kind.is_suspended(job) else admitted_counts(workload)
    fields = (*_CONTAINER_FIELDS, "resourceClaims", *(_PLACEMENT_FIELDS if placement else ()))
    for now, ours, theirs in zip(present, submitted, queued, strict=True):
        name = ours["name"]
        same_size = all(ours.get(size) == theirs.get(size) for size in ("count", "minCount"))
        if name in granted:
            in_full = same_size and granted[name] >= needed_counts(workload)[name]
            same_size = in_full or now["count"] == granted[name]
        if not same_size:
            return f"the size of pod set {name}"
        for field in fields:
            if not same_meaning(_pod_spec(ours).get(field), _pod_spec(theirs).get(field)):
                if rewritable and field in _CONTAINER_FIELDS and _agree(_requests, ours, theirs):
                    continue
                return f"{field} of pod set {name}"
        if placement and topology_annotations(ours["template"]) != topology_annotations(
            theirs["template"]
        ):
            return f"the topology of pod set {name}"
    return ""


def tolerations_differ(job_kind: JobKind, job: AnyJob, workload: Workload) -> bool:
    pairs = zip(job_kind.pod_sets(job), workload["spec"]["podSets"], strict=False)
    return not all(
        same_meaning(_pod_spec(ours).get("tolerations"), _pod_spec(theirs).get("tolerations"))
        for ours, theirs in pairs
    )


def topology_differs(job_kind: JobKind, job: AnyJob, workload: Workload) -> bool:
    """Whether a pod template asks for a level that its pod set does not."""
    templates = job_kind.pod_templates(job)
    return any(
        level != (pod_set.get("topologyRequest") or {}).get(field)
        for pod_set in workload["spec"]["podSets"]
        for field, key in _LEVEL_KEYS.items()
        if (level := annotations_of(templates.get(pod_set["name"], {})).get(key))
    )


def charge_differs(view: ClusterView, job_kind: JobKind, job: AnyJob, workload: Workload) -> bool:
    """A webhook can raise the charge with no request of its own, as by adding a RuntimeClass."""

    def charged(pod_set: PodSet) -> object:
        return requested_per_pod(view, key_of(job)[0], pod_set)

    pairs = zip(job_kind.pod_sets(job), workload["spec"]["podSets"], strict=False)
    return not all(
        _pod_spec(ours) == _pod_spec(theirs) or _agree(charged, ours, theirs)
        for ours, theirs in pairs
    )


def _requests(pod_set: PodSet) -> object:
    return pod_requests(_pod_spec(pod_set))


def _agree(measure: Callable[[PodSet], object], ours: PodSet, theirs: PodSet) -> bool:
    try:
        return measure(ours) == measure(theirs)
    except RequestError:
        return False


def _pod_spec(pod_set: PodSet) -> PodSpec:
    return pod_set["template"].get("spec") or {}


def same_meaning(ours: Any, theirs: Any) -> bool:
    return bool(ours == theirs or _meaning(ours) == _meaning(theirs))


def _meaning(value: Any, field: str = "") -> Any:
    """Quantities by value, and empty the same as absent."""
    if isinstance(value, dict):
        if field in ("requests", "limits"):
            return {name: _quantity(amount) for name, amount in value.items()} or None
        meanings = {name: _meaning(item, name) for name, item in value.items()}
        return {name: item for name, item in meanings.items() if item is not None} or None
    if isinstance(value, list):
        return [_meaning(item) for item in value] or None
    return None if value == "" else value


def _quantity(amount: Any) -> Any:
    try:
        return parse_quantity(str(amount))
    except QuantityError:
        return amount
