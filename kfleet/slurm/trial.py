"""The answer of `sbatch --test-only` and `srun --test-only`."""

from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.types import Job
from dispatcher.jobframework.job.holds import why_held
from kfleet.client.batch.records import records_of
from kfleet.client.jobs.estimates import estimate_trial
from kfleet.client.jobs.summary import summarize
from kfleet.client.session import Session
from kfleet.client.submit.numbering import COUNTER, next_number
from kfleet.slurm.fields import cpus_of, format_moment

_UNKNOWN = "the job would be accepted, but its start cannot be estimated"
_THIS_CLUSTER = "local"


async def describe_trial(session: Session, job: Job) -> str:
    """Returns Slurm's line for a Job from a dry run. A worker's name stands for the nodes."""
    if why_held(job):
        return f"{_UNKNOWN}: it depends on its hold or its dependency"
    estimate = await estimate_trial(session.client, job)
    if estimate.start is None:
        reason = f" ({estimate.reason})" if estimate.reason else ""
        return f"{_UNKNOWN}: {estimate.message}{reason}"
    counter = await session.client.get(CONFIG_MAP, session.namespace, COUNTER)
    record = records_of(summarize(job, None), estimate.start)[0]
    return (
        f"Job {await next_number(session, counter)} to start at "
        f"{format_moment(estimate.start, '')} using {cpus_of(record)} processors on nodes "
        f"{estimate.worker or _THIS_CLUSTER} in partition {record.summary.queue}"
    )
