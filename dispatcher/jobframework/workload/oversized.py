"""Keeps jobs within etcd's size limit, and stops those that are already too close to it.

Evicting, deactivating and even deleting an object all make it larger. Where etcd refuses such a
write, `make_room` gives a write that makes the object no larger and leads to the same stop.
"""

from dataclasses import replace
from typing import cast

from dispatcher.api.actions import Action, Delete, Patch, Write, event, update
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    MAX_STORED_BYTES,
    annotations_of,
    editable,
    size_problem,
    stored_size,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutablePodSpec, Object, Workload
from dispatcher.api.workloads import EVICTED, FINISHED, PLACEMENT, is_admitted, is_placed
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner

TOO_LARGE = "TooLarge"

_TRIMMED = "The Workload is too large to update, so its pod templates were cut and it is stopped"
_STOPS = (EVICTED, FINISHED, "DeactivationTarget")
_READ_WHILE_STOPPING = (
    "nodeSelector",
    "schedulingGates",
    "terminationGracePeriodSeconds",
    "tolerations",
)
_LONG_ANNOTATION = 1024


def why_too_large(job_kind: JobKind, job: AnyJob) -> str:
    """Empty if both the job and the Workload that it needs are within the limit."""
    workload = {"spec": {"podSets": job_kind.pod_sets(job)}}
    own_size = stored_size(job, custom_resource=job_kind.has_crd)
    own_problem = size_problem("the job", own_size)
    return own_problem or size_problem("the job's Workload", stored_size(workload))


def make_room(view: ClusterView, refused: Write) -> list[Action]:
    """What to do about a write that etcd refused as too large; empty if nothing would help."""
    if not isinstance(refused, Patch | Delete):
        return []
    obj = view.get(refused.kind, refused.namespace, refused.name)
    if obj is None or not _is_meant_for(refused, obj):
        return []
    if refused.kind is WORKLOAD:
        return _trim(obj) if _may_trim(obj, refused) else []
    job_kind = kind_of_owner(obj)
    if job_kind is None:
        return []
    if isinstance(refused, Delete):
        # A background deletion needs no finalizer, so the job is removed without being written.
        in_background = replace(refused, propagation="Background", must_exist=False)
        return [in_background] if refused.propagation == "Foreground" else []
    if not job_kind.is_suspended({"spec": refused.patch.get("spec", {})}):
        return []
    suspended = editable(obj)
    job_kind.set_suspended(suspended, True)
    return update(refused.kind, obj, suspended)


def _is_meant_for(write: Patch | Delete, obj: Object) -> bool:
    metadata = obj["metadata"]
    if isinstance(write, Delete):
        return bool(write.uid == metadata["uid"])
    return bool(write.patch["metadata"].get("resourceVersion") == metadata["resourceVersion"])


def _may_trim(workload: Workload, refused: Patch | Delete) -> bool:
    """A running job is left alone if the write would only have reported on it."""
    if stored_size(workload) < MAX_STORED_BYTES // 2:
        return False  # The status or the write itself is what is too large.
    if isinstance(refused, Delete) or not (is_admitted(workload) or is_placed(workload)):
        return True
    patch = cast(Workload, refused.patch)
    leaves_worker = (find_condition(patch, PLACEMENT) or {}).get("reason") == "Stopping"
    deactivates = patch.get("spec", {}).get("active") is False
    return (
        leaves_worker
        or deactivates
        or any(is_true(patch, condition_type) for condition_type in _STOPS)
    )


def _trim(workload: Workload) -> list[Action]:
    """Also deactivates the Workload, as no pod may be made from what is left of its templates."""
    trimmed = editable(workload)
    trimmed["spec"]["active"] = False
    for pod_set in trimmed["spec"]["podSets"]:
        spec = pod_set["template"].get("spec") or {}
        kept = {field: value for field, value in spec.items() if field in _READ_WHILE_STOPPING}
        pod_set["template"] = {"spec": cast(MutablePodSpec, kept)}
        pod_set["template"]["spec"]["containers"] = [{"name": "trimmed"}]
    for name, value in annotations_of(workload).items():
        if len(value) > _LONG_ANNOTATION:
            del trimmed["metadata"]["annotations"][name]
    writes = update(WORKLOAD, workload, trimmed)
    return writes and [*writes, event(WORKLOAD, workload, TOO_LARGE, _TRIMMED, warning=True)]
