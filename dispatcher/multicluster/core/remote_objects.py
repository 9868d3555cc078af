"""Builds the remote Workload and job for a worker, and finds them again in its caches."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, delete
from dispatcher.api.kinds import CONFIG_MAP, JOB, POD, RAY_CLUSTER, SECRET, SERVICE, WORKLOAD, Kind
from dispatcher.api.metadata.progress import add_progress
from dispatcher.api.objects import (
    Key,
    annotations_of,
    controller_of,
    editable,
    is_deleting,
    key_of,
    labels_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    AnyJob,
    MutableAnyJob,
    MutableObjectMeta,
    MutableWorkload,
    Object,
    Pod,
    Workload,
    WorkloadSpec,
)
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live
from dispatcher.integrations.references import containers_of
from dispatcher.jobframework.job import limits
from dispatcher.jobframework.workload.ownership import prebuilt_name, workload_name
from dispatcher.jobframework.workload.templates import admitted_counts, as_submitted, queue_labels
from dispatcher.multicluster.core.chunks import restrict_to_chunk
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.view import RunId, WorkerState

PROPAGATED_KINDS: tuple[Kind[Object], ...] = (CONFIG_MAP, SECRET, SERVICE)
INHERITED = 0
"""The number of an attempt that Kueue's MultiKueue began, before kfleet took the job over."""

_PART_KINDS = {kind.name: kind for kind in (JOB, RAY_CLUSTER)}
_MAX_LABEL = 63
_MAX_NAME = 253
_COMPARED_CONTAINER_FIELDS = ("name", "image", "command", "args", "resources")

# Never passed on from a user's object. The priority class is left out so that only the manager's
# value counts, and the worker needs no class of that name.
_NOT_COPIED = frozenset(
    {
        keys.ARRAY_UID,
        keys.ATTEMPT,
        keys.CARGO,
        keys.CHUNK,
        keys.CHUNK_CLOSING,
        keys.CHUNK_WIDTH,
        keys.CLUSTER,
        keys.COPY_UID,
        keys.DEVICES,
        keys.FENCE_EPOCH,
        keys.JOB_UID,
        keys.LIMITS,
        keys.MANAGER_ID,
        keys.ORIGIN,
        keys.PREBUILT_WORKLOAD,
        keys.PRIORITY_CLASS,
        keys.PROGRESS,
        keys.QUEUED_AT,
        keys.REJECTED,
        keys.RELEASE,
        keys.REWRITTEN,
        keys.TOO_SLOW,
        keys.WORKLOAD_NAME,
        keys.WORKLOAD_UID,
        "kubectl.kubernetes.io/last-applied-configuration",
    }
)


@dataclass(slots=True)
class Remote:
    """The objects that one worker has of one attempt."""

    workload: Workload | None = None
    job: AnyJob | None = None
    job_kind: JobKind | None = None
    propagated: list[tuple[Kind, Object]] = field(default_factory=list)
    """The metadata of the ConfigMaps, Secrets and Service that were sent with the job."""

    @property
    def has_result(self) -> bool:
        return bool(self.job and self.job_kind and self.job_kind.outcome(self.job))

    @property
    def is_unstarted(self) -> bool:
        """Whether the job has yet to claim its remote Workload, or has done no more than that."""
        if self.has_result or self.may_be_running:
            return False
        # A start is the first change to the job's spec.
        untouched = self.job is not None and self.job["metadata"].get("generation") == 1
        return untouched or not (self.workload and controller_of(self.workload))

    @property
    def may_be_running(self) -> bool:
        if self.job is None or self.job_kind is None or self.has_result:
            return False
        return not self.job_kind.is_suspended(self.job) or self.job_kind.has_pods(self.job)


def is_claimed(remote_workload: Workload) -> bool:
    """Whether a job has ever claimed it. An orphaning delete of that job leaves only the label."""
    return bool(controller_of(remote_workload)) or keys.JOB_UID in labels_of(remote_workload)


def run_of(obj: Object) -> RunId | None:
    """Returns the attempt that a remote object's labels name."""
    labels = labels_of(obj)
    attempt = labels.get(keys.ATTEMPT, "")
    if keys.WORKLOAD_UID in labels and attempt.isascii() and attempt.isdigit():
        return labels[keys.WORKLOAD_UID], int(attempt)
    return None


def manager_key_of(obj: Object) -> Key | None:
    """Returns the key of the manager's Workload for which a remote object was created."""
    name = annotations_of(obj).get(keys.WORKLOAD_NAME)
    if keys.MANAGER_ID not in labels_of(obj):
        # Kueue's MultiKueue gives a remote Workload the name of the manager's.
        name = prebuilt_name({"metadata": obj["metadata"]}) or obj["metadata"]["name"]
    return (obj["metadata"]["namespace"], name) if name else None


def manager_job_of(manager: ClusterView, job_kind: JobKind, remote_job: AnyJob) -> AnyJob | None:
    """Returns the manager's job from which a remote job was made, even if its Workload is gone."""
    job: AnyJob | None = manager.get(job_kind.kind, *key_of(remote_job))
    return job if job and manager_key_of(remote_job) == workload_key(job_kind, job) else None


def workload_key(job_kind: JobKind, job: AnyJob) -> Key:
    return key_of(job)[0], prebuilt_name(job) or workload_name(job_kind, job)


def by_manager_key(obj: Object) -> tuple[str, ...]:
    key = manager_key_of(obj)
    return ("/".join(key),) if key else ()


def is_ours(settings: DispatchSettings, obj: Object) -> bool:
    return settings.ownership_labels.items() <= labels_of(obj).items()


def remotes_on(
    settings: DispatchSettings,
    worker: WorkerState,
    key: Key,
    inherited_by: str = "",
    is_former_name: Callable[[str], bool] = lambda _: False,
) -> dict[RunId, Remote]:
    """Returns our objects on the worker for any Workload that has had this key, by attempt.

    What Kueue left there counts as attempt `INHERITED` of the Workload whose UID is `inherited_by`.
    A cluster may be registered twice, so objects that were sent under another name are left out.
    """
    remotes: dict[RunId, Remote] = {}
    kinds = _remote_kinds(settings.job_kinds)
    for kind, obj in worker.cluster.find_among(kinds, by_manager_key, "/".join(key)):
        if kind in PROPAGATED_KINDS and (is_deleting(obj) or not is_ours(settings, obj)):
            continue
        if (run := _our_run(settings, worker, obj, inherited_by, is_former_name)) is None:
            continue
        remote = remotes.get(run) or remotes.setdefault(run, Remote())
        if kind is WORKLOAD:
            remote.workload = obj
        elif kind in PROPAGATED_KINDS:
            remote.propagated.append((kind, obj))
        else:
            remote.job, remote.job_kind = obj, kinds[kind]
    return remotes


def racing_workload_on(
    settings: DispatchSettings, worker: WorkerState, dispatch: Dispatch
) -> Workload | None:
    """Returns the remote Workload with which the worker takes part in the current race."""
    for workload in worker.cluster.find(WORKLOAD, by_manager_key, "/".join(dispatch.key)):
        if _our_run(settings, worker, workload) == dispatch.racing_run:
            return workload
    return None


@cache
def _remote_kinds(job_kinds: tuple[JobKind, ...]) -> dict[Kind, JobKind | None]:
    """The kinds of the objects that are sent to workers. A job's kind maps to its integration."""
    jobs = {job_kind.kind: job_kind for job_kind in job_kinds}
    return {WORKLOAD: None, **jobs, **dict.fromkeys(PROPAGATED_KINDS)}


def _our_run(
    settings: DispatchSettings,
    worker: WorkerState,
    obj: Object,
    inherited_by: str = "",
    is_former_name: Callable[[str], bool] = lambda _: False,
) -> RunId | None:
    labels = labels_of(obj)
    if labels.get(keys.ORIGIN) != settings.origin:
        return None
    if keys.MANAGER_ID not in labels:
        return (inherited_by, INHERITED) if inherited_by else None
    sent_to = annotations_of(obj).get(keys.WORKER, worker.name)
    is_here = sent_to == worker.name or is_former_name(sent_to)
    return run_of(obj) if is_here and labels[keys.MANAGER_ID] == settings.manager_id else None


def addressed(create: Create, worker: str) -> Create:
    """Adds an annotation that names the worker to which the object is sent."""
    metadata = create.body["metadata"]
    annotations = {**(metadata.get("annotations") or {}), keys.WORKER: worker}
    return Create(
        create.kind, {**create.body, "metadata": {**metadata, "annotations": annotations}}
    )


def run_labels(run: RunId) -> dict[str, str]:
    return {keys.WORKLOAD_UID: run[0], keys.ATTEMPT: str(run[1])}


def remote_workload_name(workload_name: str, attempt: int) -> str:
    if attempt <= 1:
        return workload_name
    suffix = f"-attempt-{attempt}"
    return workload_name[: _MAX_NAME - len(suffix)].rstrip(".") + suffix


def build_remote_workload(
    settings: DispatchSettings, dispatch: Dispatch, fence_epoch: str | None
) -> MutableWorkload:
    run = dispatch.racing_run
    metadata = _metadata(settings, dispatch, dispatch.workload, run, fence_epoch)
    metadata["name"] = remote_workload_name(dispatch.key[1], run[1])
    spec = editable(dispatch.workload["spec"])
    spec.pop("priorityClassRef", None)
    spec.pop("preemptionGates", None)
    counts = _pod_counts(dispatch.workload)
    for pod_set in spec["podSets"]:
        pod_set["count"] = counts[pod_set["name"]]
    return {
        "apiVersion": WORKLOAD.api_version,
        "kind": WORKLOAD.name,
        "metadata": metadata,
        "spec": spec,
    }


def is_altered(dispatch: Dispatch, remote_workload: Workload) -> bool:
    """Whether the remote Workload's queue, pod counts or containers differ from the manager's.

    Other fields are not compared, because a worker's CRD may prune or default them.
    """
    ours, theirs = dispatch.workload["spec"], remote_workload["spec"]
    counts = {pod_set["name"]: pod_set.get("count") for pod_set in theirs["podSets"]}
    # Such a Workload was made with the containers that the worker's webhook gives the job.
    rewritten = keys.REWRITTEN in annotations_of(remote_workload)
    return (
        ours.get("queueName") != theirs.get("queueName")
        or counts != _pod_counts(dispatch.workload)
        or (not rewritten and _containers(ours) != _containers(theirs))
    )


def build_job(
    settings: DispatchSettings,
    dispatch: Dispatch,
    job_kind: JobKind,
    worker: str,
    remote_workload: Workload,
) -> MutableAnyJob:
    """Builds the remote job: as submitted, suspended, and bound to the remote Workload that won."""
    job = as_submitted(job_kind, dispatch.job or {})
    progress = job_kind.progress(job) if annotations_of(job).get(keys.ON_MOVE) != "restart" else {}
    job.pop("status", None)
    fence_epoch = labels_of(remote_workload).get(keys.FENCE_EPOCH)
    metadata = job["metadata"] = _metadata(settings, dispatch, job, dispatch.run, fence_epoch)
    metadata["name"] = dispatch.job_name
    name = remote_workload["metadata"]["name"]
    metadata["annotations"] |= {
        keys.PREBUILT_WORKLOAD: name,
        keys.COPY_UID: remote_workload["metadata"]["uid"],
    }
    if len(name) <= _MAX_LABEL:
        metadata["labels"][keys.PREBUILT_WORKLOAD] = name
    metadata["labels"][keys.QUEUE_NAME] = remote_workload["spec"].get("queueName", "")
    if progress:
        add_progress(metadata["annotations"], progress)

    # Whoever started the job here, its Workload has the templates that were charged for.
    templates = job_kind.editable_templates(job)
    counts = _pod_counts(dispatch.workload)
    for pod_set in dispatch.workload["spec"]["podSets"]:
        template, charged = templates[pod_set["name"]], job_kind.own_template(job, pod_set)
        template.pop("metadata", None)
        template.pop("spec", None)
        template.update(charged)
        pod = template["metadata"] = template.get("metadata") or {}
        pod["labels"] = _pod_labels(settings, pod.get("labels") or {}, dispatch.run, fence_epoch)
        pod["labels"] |= queue_labels(remote_workload)
        identity = {keys.ATTEMPT: str(dispatch.placement.attempt), keys.CLUSTER: worker}
        pod["annotations"] = {**(pod.get("annotations") or {}), **identity}
        if "minCount" in pod_set:
            job_kind.set_count(job, pod_set["name"], counts[pod_set["name"]])
    if not any("minCount" in pod_set for pod_set in remote_workload["spec"]["podSets"]):
        metadata["annotations"].pop(keys.MIN_PARALLELISM, None)
    if dispatch.array and dispatch.chunk:
        restrict_to_chunk(job, dispatch.array, dispatch.chunk)
    limits.annotate(job, limits.limits_of(job_kind, job))
    job_kind.strip_for_worker(job)
    job_kind.set_suspended(job, True)
    return job


def _metadata(
    settings: DispatchSettings,
    dispatch: Dispatch,
    source: Object,
    run: RunId,
    fence_epoch: str | None,
) -> MutableObjectMeta:
    labels = _copied(labels_of(source)) | settings.ownership_labels | run_labels(run)
    if fence_epoch is not None:
        labels[keys.FENCE_EPOCH] = fence_epoch
    annotations = _copied(annotations_of(source)) | {keys.WORKLOAD_NAME: dispatch.key[1]}
    return {"namespace": dispatch.key[0], "labels": labels, "annotations": annotations}


def _pod_labels(
    settings: DispatchSettings, own: dict[str, str], run: RunId, fence_epoch: str | None
) -> dict[str, str]:
    """Labels the pods with the epoch too, so that the agent can fence those that outlive a job."""
    labels = {name: value for name, value in own.items() if name != keys.FENCE_EPOCH}
    if fence_epoch is not None:
        labels |= {keys.MANAGER_ID: settings.manager_id, keys.FENCE_EPOCH: fence_epoch}
    return labels | run_labels(run)


def _copied(entries: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in entries.items() if name not in _NOT_COPIED}


def _pod_counts(workload: Workload) -> dict[str, int]:
    """A worker may not run more pods than the manager has charged for."""
    asked = {pod_set["name"]: pod_set["count"] for pod_set in workload["spec"]["podSets"]}
    return asked | admitted_counts(workload)


def _containers(spec: WorkloadSpec) -> list[list[object]]:
    return [
        [container.get(name) or None for name in _COMPARED_CONTAINER_FIELDS]
        for pod_set in spec["podSets"]
        for container in containers_of(pod_set["template"].get("spec", {}))
    ]


def delete_orphan_pods(pods: Iterable[Pod], job_kinds: Iterable[JobKind]) -> list[Delete]:
    """Deletes pods that have outlived their job, as after `kubectl delete --cascade=orphan`.

    A part that was left behind, such as a Job, is deleted first, as it would replace its pods.
    """
    part_labels = {job_kind.part_label for job_kind in job_kinds}
    remaining = [pod for pod in pods if not is_deleting(pod)]
    parts = dict.fromkeys(
        Delete(_PART_KINDS[owner["kind"]], key_of(pod)[0], owner["name"], owner["uid"])
        for pod in remaining
        if not part_labels.isdisjoint(labels_of(pod))
        and (owner := controller_of(pod))
        and owner["kind"] in _PART_KINDS
    )
    return [*parts, *(delete(POD, pod) for pod in remaining if is_live(pod))]
