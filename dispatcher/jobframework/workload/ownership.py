"""Which Workload is a job's own, and what a new one holds."""

import hashlib

from dispatcher.api import keys
from dispatcher.api.formats.topology import request_of
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    editable,
    key_of,
    labels_of,
    name_of,
    owner_reference,
    set_finalizer,
    uid_of,
)
from dispatcher.api.types import AnyJob, MutableTopologyRequest, MutableWorkload, Object, Workload
from dispatcher.integrations.kind import JobKind, RankLabels
from dispatcher.integrations.pods import selector_text
from dispatcher.jobframework.edits import set_annotation
from dispatcher.jobframework.workload.matching import max_execution_seconds, mismatch

_MAX_NAME = 253
_HASH_DIGITS = 5


def workload_name(job_kind: JobKind, job: AnyJob) -> str:
    """The name that Kueue would give it, so that either can take over from the other."""
    kind = job_kind.kind
    identity = "\n".join((kind.name, kind.group, name_of(job), uid_of(job)))
    digest = hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()
    prefix = f"{kind.name.lower()}-{name_of(job)}"[: _MAX_NAME - _HASH_DIGITS - 1]
    return f"{prefix}-{digest[:_HASH_DIGITS]}"


def prebuilt_name(job: AnyJob) -> str:
    """The Workload that someone else has made for this job; empty if it is ours to make."""
    name = annotations_of(job).get(keys.PREBUILT_WORKLOAD)
    return name or labels_of(job).get(keys.PREBUILT_WORKLOAD, "")


def queue_name(job: AnyJob) -> str:
    return labels_of(job).get(keys.QUEUE_NAME, "")


def is_controlled_by(obj: Object, owner: Object) -> bool:
    reference = controller_of(obj)
    return reference is not None and reference["uid"] == uid_of(owner)


def belongs_to(job_kind: JobKind, job: AnyJob, workload: Workload) -> bool:
    """Whether the name, the owner's UID and the pod sets all match, started or not."""
    return (
        key_of(workload) == (key_of(job)[0], prebuilt_name(job) or workload_name(job_kind, job))
        and is_controlled_by(workload, job)
        and not mismatch(job_kind, job, workload)
    )


def is_remote(obj: Object) -> bool:
    """Whether a manager put this Workload or job here."""
    return keys.ORIGIN in labels_of(obj)


def runs_once(workload: Workload) -> bool:
    """Whether an eviction ends this remote Workload for good, as a kfleet manager makes another.

    Kueue's manager expects its own to queue again, and deletes one whose spec we have changed.
    """
    return is_remote(workload) and keys.MANAGER_ID in labels_of(workload)


def new_workload(job_kind: JobKind, job: AnyJob, *, dispatched: bool) -> MutableWorkload:
    workload: MutableWorkload = {
        "apiVersion": WORKLOAD.api_version,
        "kind": WORKLOAD.name,
        "metadata": {"namespace": key_of(job)[0], "name": workload_name(job_kind, job)},
        "spec": {"priority": 0},
    }
    take_ownership(job_kind, job, workload, dispatched=dispatched)
    describe(job_kind, job, workload)
    follow_flavor(job, workload)
    if dispatched:
        # The race opens it, so that nobody is preempted for a job that fits no worker.
        workload["spec"]["preemptionGates"] = [{"name": keys.FITS_A_WORKER}]
    return workload


def follow_flavor(job: AnyJob, workload: MutableWorkload) -> None:
    """Admission reads only the Workload. It heeds a change at the next reservation."""
    if flavor := annotations_of(job).get(keys.FLAVOR):
        workload["metadata"].setdefault("annotations", {})[keys.FLAVOR] = flavor
    elif not prebuilt_name(job):
        set_annotation(workload, keys.FLAVOR, None)


def describe(job_kind: JobKind, job: AnyJob, workload: MutableWorkload) -> None:
    """Writes what the job asks for into the spec of a Workload that holds no quota."""
    spec = workload["spec"]
    spec["podSets"] = [editable(pod_set) for pod_set in job_kind.pod_sets(job)]
    for pod_set in spec["podSets"]:
        ranks = job_kind.rank_labels(job, pod_set["name"])
        if request := request_of(pod_set["template"]) | _rank_fields(ranks):
            pod_set["topologyRequest"] = request
    spec.pop("queueName", None)
    if queue := queue_name(job):
        spec["queueName"] = queue
    spec.pop("maximumExecutionTimeSeconds", None)
    if seconds := max_execution_seconds(job):
        spec["maximumExecutionTimeSeconds"] = seconds


def _rank_fields(ranks: RankLabels | None) -> MutableTopologyRequest:
    if ranks is None:
        return {}
    fields: MutableTopologyRequest = {"podIndexLabel": ranks.index}
    if ranks.group_index:
        fields |= {"subGroupIndexLabel": ranks.group_index, "subGroupCount": ranks.groups}
    return fields


def copy_labels(job: AnyJob, workload: MutableWorkload, label_keys: tuple[str, ...]) -> None:
    labels = workload["metadata"].setdefault("labels", {})
    for key in label_keys:
        if key in labels_of(job) and key not in (keys.JOB_UID, keys.ORIGIN):
            labels[key] = labels_of(job)[key]


def copy_provisioning_parameters(job: AnyJob, workload: MutableWorkload) -> None:
    for key in (*annotations_of(job), *annotations_of(workload)):
        if key.startswith(keys.PROVISIONING_PARAMETER):
            set_annotation(workload, key, annotations_of(job).get(key))


def take_ownership(
    job_kind: JobKind, job: AnyJob, workload: MutableWorkload, *, dispatched: bool
) -> None:
    metadata = workload["metadata"]
    others = [owner for owner in metadata.get("ownerReferences", ()) if owner["uid"] != uid_of(job)]
    # A foreground deletion waits for local pods itself, and for remote ones through this.
    owner = owner_reference(job_kind.kind, job)
    owner["blockOwnerDeletion"] = dispatched
    metadata["ownerReferences"] = [*others, owner]
    metadata.setdefault("labels", {})[keys.JOB_UID] = uid_of(job)
    if selector := job_kind.custom_selector(job):
        set_annotation(workload, keys.POD_SELECTOR, selector_text(selector))
    finalizer = keys.PLACEMENT_FINALIZER if dispatched else keys.IN_USE_FINALIZER
    if not is_remote(workload):
        set_finalizer(workload, finalizer, True)
