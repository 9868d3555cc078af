"""Reads what the forecast needs to know of one dispatched job, before it is admitted."""

import math
from collections.abc import Hashable

import orjson

from dispatcher.api import keys
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT
from dispatcher.api.objects import annotations_of, status_of
from dispatcher.api.types import AnyJob, Job, PodSet
from dispatcher.integrations import deadlines
from dispatcher.integrations.references import mounted_storage
from dispatcher.jobframework.job.run import storage_worker
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.nomination.file_waits import file_constraints
from dispatcher.multicluster.storage import homes

_POD_START_SECONDS = 10
"""The time allowed for a pod to be created and bound to a node, where its deadline starts."""

_PLACEMENT_RULES = (
    keys.REQUIRED_WORKERS,
    keys.PREFERRED_WORKERS,
    keys.SPILL_AFTER,
    keys.FLAVOR,
    keys.ON_WORKER_LOSS,
    keys.LEAVE_STORAGE,
    keys.SHARED_STORAGE,
    keys.SCRATCH_STORAGE,
)


def placement_rules(job: AnyJob) -> tuple[str | None, ...]:
    """The job's own annotations that bear on which workers it may use."""
    return tuple(map(annotations_of(job).get, _PLACEMENT_RULES))


def constraints_of(dispatch: Dispatch) -> Hashable:
    """Returns everything particular to this job that decides which workers may admit it."""
    placement, job = dispatch.placement, dispatch.job
    storage = *mounted_storage(templates_of(dispatch.workload)), *homes.generated_claims(dispatch)
    written = tuple(homes.written_by(dispatch)) if storage else ()
    return (
        dispatch.job_kind and dispatch.job_kind.framework,
        dispatch.is_chunk and (annotations_of(dispatch.workload).get(keys.TOO_SLOW),),
        job and placement_rules(job),
        (storage, written, placement.home, job and storage_worker(job)) if storage else None,
        file_constraints(dispatch),
        tuple(placement.rejections),
        tuple(placement.failures.items()),
        tuple(map(_node_constraints, dispatch.workload["spec"]["podSets"])),
    )


def _node_constraints(pod_set: PodSet) -> bytes:
    """A worker may decline a job for these, although it has room for others of the same size."""
    pod = pod_set["template"].get("spec") or {}
    fields = (
        pod.get("runtimeClassName"),
        pod.get("nodeSelector"),
        pod.get("tolerations"),
        (pod.get("affinity") or {}).get("nodeAffinity"),
        pod_set.get("topologyRequest"),
    )
    return orjson.dumps(fields) if any(fields) else b""


def time_limit_of(dispatch: Dispatch) -> float:
    """Returns the most seconds for which the job's next or present run can occupy a worker.

    It counts from the start of that run, and varies neither with the clock nor with progress.
    A task that is disrupted starts again with a new limit, which this cannot foresee.
    """
    limits = [math.inf]
    if (limit := dispatch.workload["spec"].get("maximumExecutionTimeSeconds")) is not None:
        used = status_of(dispatch.workload).get("accumulatedPastExecutionTimeSeconds", 0)
        limits.append(max(0, limit - used) + dispatch.grace)
    if dispatch.job_kind and (job := dispatch.job):
        if (deadline := deadlines.run_deadline(dispatch.job_kind, job)) is not None:
            limits.append(deadline + dispatch.grace)
        per_task = deadlines.task_deadline(dispatch.job_kind, job)
        if per_task is not None and per_task < LONGEST_LIMIT:
            limits.append(_rounds(dispatch, job) * (per_task + dispatch.grace + _POD_START_SECONDS))
    return min(limits)


def _rounds(dispatch: Dispatch, job: Job) -> int:
    """Returns how many of a Job's tasks may have to run one after another."""
    if dispatch.is_chunk:
        # While other jobs wait, a new chunk is given little more than one task for each pod.
        chunk = dispatch.chunk
        return math.ceil(len(chunk.indexes) / max(chunk.width, 1)) if chunk else 1
    pod_set, winner = dispatch.workload["spec"]["podSets"][0], dispatch.placement.winner
    admission = status_of(dispatch.workload).get("admission")
    # Until a worker has admitted the job, it may get as few pods at once as it accepts.
    width = max(1, pod_set["minCount"]) if "minCount" in pod_set else pod_set["count"]
    if winner and admission:
        reserved = admission["podSetAssignments"][0].get("count", width)
        width = winner.counts.get(pod_set["name"], reserved)
    return max(1, math.ceil(job["spec"].get("completions", 1) / max(width, 1)))
