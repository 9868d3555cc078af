"""Reads what the forecast needs to know of one dispatched job, before it is admitted."""

import math
from collections.abc import Hashable

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of, status_of
from dispatcher.api.types import AnyJob
from dispatcher.integrations.references import mounted_storage
from dispatcher.jobframework.job.run import storage_worker
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.storage import homes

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
    """Returns everything particular to this job on which its candidate workers depend."""
    placement, job = dispatch.placement, dispatch.job
    storage = *mounted_storage(templates_of(dispatch.workload)), *homes.generated_claims(dispatch)
    written = tuple(homes.written_by(dispatch)) if storage else ()
    return (
        dispatch.job_kind and dispatch.job_kind.framework,
        job and placement_rules(job),
        (storage, written, placement.home, job and storage_worker(job)) if storage else None,
        tuple(placement.rejections),
        tuple(placement.failures.items()),
    )


def time_limit_of(dispatch: Dispatch) -> float:
    """Returns the most seconds for which the job's next or present run can occupy a worker."""
    limit = dispatch.workload["spec"].get("maximumExecutionTimeSeconds")
    if limit is None:
        return math.inf
    used = status_of(dispatch.workload).get("accumulatedPastExecutionTimeSeconds", 0)
    return max(0, limit - used) + dispatch.grace
