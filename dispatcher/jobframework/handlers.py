"""Which decisions a change to an object calls for.

Both functions take the object as it was before and after the change. One of the two is None if the
object was created or deleted.
"""

from collections.abc import Iterable, Iterator
from typing import cast

from dispatcher.api import kinds
from dispatcher.api.kinds import WORKLOAD, Kind
from dispatcher.api.objects import (
    Key,
    controller_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.queues import by_cluster_queue
from dispatcher.api.store import ClusterView, by_namespace
from dispatcher.api.types import AnyJob, ClusterQueue, Object, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.ownership import prebuilt_name
from dispatcher.jobframework.workload.priority import DEFAULT_CLASS, by_priority_class
from dispatcher.jobframework.workload.templates import assigned_flavors

JOB_WATCHES = (
    WORKLOAD,
    kinds.WORKLOAD_PRIORITY_CLASS,
    kinds.PRIORITY_CLASS,
    kinds.RESOURCE_FLAVOR,
    kinds.NAMESPACE,
)
"""Beside the jobs themselves."""
WORKLOAD_WATCHES = (WORKLOAD, kinds.LOCAL_QUEUE, kinds.CLUSTER_QUEUE, kinds.WORKLOAD_PRIORITY_CLASS)


def jobs_to_reconcile(
    view: ClusterView, job_kind: JobKind, kind: Kind, old: Object | None, new: Object | None
) -> list[Key]:
    versions = [obj for obj in (old, new) if obj is not None]
    namespace, name = key_of(versions[0])
    jobs = view.store(job_kind.kind)
    if kind is job_kind.kind:
        return [(namespace, name)]
    if kind is WORKLOAD:
        waiting = jobs.keys_in(_by_prebuilt_workload, f"{namespace}/{name}")
        return list(dict.fromkeys([*_owners(job_kind, versions), *waiting]))
    if kind is kinds.NAMESPACE and new is not None and labels_of(new) != labels_of(old or {}):
        return jobs.keys_in(by_namespace, name)
    if kind is kinds.RESOURCE_FLAVOR and old is None:
        return list(_owners(job_kind, view.find(WORKLOAD, assigned_flavors, name)))
    if kind in (kinds.WORKLOAD_PRIORITY_CLASS, kinds.PRIORITY_CLASS):
        is_default = name == DEFAULT_CLASS or any(each.get("globalDefault") for each in versions)
        names = [name, ""] if is_default else [name]
        found = (
            workload
            for value in names
            for workload in view.find(WORKLOAD, by_priority_class, value)
        )
        return list(_owners(job_kind, found))
    return []


def workloads_to_reconcile(
    view: ClusterView, kind: Kind, old: Object | None, new: Object | None
) -> list[Key]:
    obj = new or old or {}
    workloads = view.store(WORKLOAD)
    if kind is WORKLOAD:
        return [key_of(obj)] if new else []
    if kind is kinds.WORKLOAD_PRIORITY_CLASS:
        return workloads.keys_in(by_priority_class, name_of(obj))
    if kind not in (kinds.LOCAL_QUEUE, kinds.CLUSTER_QUEUE) or _rules(old) == _rules(new):
        return []
    if kind is kinds.LOCAL_QUEUE:
        return workloads.keys_in(_by_queue, "/".join(key_of(obj)))
    local_queues = view.store(kinds.LOCAL_QUEUE).keys_in(by_cluster_queue, name_of(obj))
    values = [name_of(obj), *("/".join(key) for key in local_queues)]
    return [key for value in values for key in workloads.keys_in(_by_queue, value)]


def _rules(queue: Object | None) -> tuple[object, ...] | None:
    """The part of a queue that bears on Workloads; its status changes far more often."""
    if queue is None:
        return None
    spec = cast(ClusterQueue, queue).get("spec") or {}
    return is_deleting(queue), spec.get("stopPolicy"), spec.get("admissionChecksStrategy")


def _owners(job_kind: JobKind, workloads: Iterable[Object]) -> Iterator[Key]:
    for workload in workloads:
        owner = controller_of(workload)
        if owner is not None and kind_of_owner(owner) is job_kind:
            yield key_of(workload)[0], owner["name"]


def _by_prebuilt_workload(job: AnyJob) -> tuple[str, ...]:
    name = prebuilt_name(job)
    return (f"{key_of(job)[0]}/{name}",) if name else ()


def _by_queue(workload: Workload) -> tuple[str, ...]:
    """Under `namespace/LocalQueue`, and under the ClusterQueue whose quota it holds."""
    local_queue = f"{key_of(workload)[0]}/{workload['spec'].get('queueName', '')}"
    admission = status_of(workload).get("admission")
    return (local_queue, admission.get("clusterQueue", "")) if admission else (local_queue,)
