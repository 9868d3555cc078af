"""Changes jobs that have been submitted: deletes them, or sets their priority."""

import re
from collections.abc import Callable, Sequence

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD, WORKLOAD_PRIORITY_CLASS, Kind
from dispatcher.api.types import AnyJob
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.jobs.lookup import require_queued
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session

_LARGEST = 2**31 - 1


async def delete_jobs(
    session: Session,
    jobs: Sequence[Summary],
    *,
    dry_run: bool = False,
    on_deleted: Callable[[Summary], None] = lambda job: None,
) -> None:
    """Stops jobs wherever they run, and deletes them. If one is in no queue, none is deleted."""
    for job in jobs:
        require_queued(job)
    for job in jobs:
        await session.delete(job.job_kind.kind, job.job, dry_run=dry_run)
        on_deleted(job)


async def set_priority(
    session: Session, job: Summary, priority: str, *, dry_run: bool = False
) -> AnyJob:
    """Sets the priority of a waiting or running job to a WorkloadPriorityClass, or to a number.

    A class is set as a label of the job. A number is set on the Workload, which takes more rights.
    """
    require_queued(job)
    if job.job_kind.outcome(job.job):
        raise KfleetError(f"job {job.name} has ended, so its priority no longer matters")
    if re.fullmatch("-?[0-9]+", priority):
        if len(priority) > 11 or abs(int(priority)) > _LARGEST:
            raise usage_error(f"a priority lies between -{_LARGEST} and {_LARGEST}")
        if job.spread:
            raise KfleetError(f"job {job.name} has a Workload for each chunk", "Use a class.")
        if job.workload is None:
            raise KfleetError(f"job {job.name} has no Workload that you can see", "Use a class.")
        patch = {"spec": {"priority": int(priority)}}
        await session.patch(WORKLOAD, job.workload, patch, dry_run=dry_run)
        return job.job
    try:
        await session.require(WORKLOAD_PRIORITY_CLASS, priority, otherwise="Ask an administrator.")
    except ApiError as error:
        if error.status != 403:
            raise
    label = {"metadata": {"labels": {keys.PRIORITY_CLASS: priority}}}
    kind: Kind[AnyJob] = job.job_kind.kind
    return await session.patch(kind, job.job, label, dry_run=dry_run)
