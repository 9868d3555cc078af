"""`kfleet scontrol`."""

import time

from kfleet.cli.text import clean
from kfleet.client.batch.arguments import Settings, flag
from kfleet.client.errors import KfleetError, usage_error
from kfleet.slurm.command import Invocation, slurm_app
from kfleet.slurm.formats import named

_SHOWN = (
    "JobId=JobID JobName=JobName",
    "UserId=User Account=Account Partition=Partition Worker=Worker",
    "JobState=State Reason=Reason Dependency=Dependency ExitCode=ExitCode",
    "RunTime=Elapsed TimeLimit=Timelimit",
    "SubmitTime=Submit StartTime=Start EndTime=End",
    "NodeList=NodeList NumNodes=NNodes NumCPUs=NCPUS NumTasks=NTasks TRES=ReqTRES",
    "Command=Command",
    "WorkDir=WorkDir",
    "StdOut=StdOut",
)


async def scontrol(invocation: Invocation) -> None:
    """Hold a waiting job, release it, or show a job."""
    from dispatcher.api.keys import HOLD
    from dispatcher.jobframework.job.holds import BY_USER
    from kfleet.client.batch.control import annotate
    from kfleet.client.batch.records import pods_that_failed, records_of
    from kfleet.client.batch.users import identify, require_owner
    from kfleet.client.jobs.addresses import job_at, parse_addresses
    from kfleet.client.jobs.lookup import find_job
    from kfleet.client.jobs.summary import State
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm.fields import job_fields
    from kfleet.slurm.filters import matching

    settings = Settings(invocation.settings)
    action, *words = invocation.words or [""]
    if action == "show" and words[:1] in (["job"], ["jobid"]):
        words = words[1:]
    elif action not in ("hold", "release"):
        words = []
    if not words:
        raise usage_error("scontrol takes hold JOB, release JOB or show job JOB")
    fields, gap = job_fields(accounting=True), " " if "oneliner" in settings else "\n   "
    async with invocation.connection.open() as session, warning_if_stale(session):
        caller = await identify(session)
        for address in parse_addresses(",".join(words)):
            job = await job_at(session, address)
            summary = await find_job(session, job["metadata"]["name"])
            if action != "show":
                await require_owner(session, job)
            if action == "show":
                records = records_of(summary, time.time(), await pods_that_failed(session, summary))
                for record in matching(records, settings, [address], caller):
                    lines = (
                        " ".join(
                            f"{title}={clean(named(fields, name).read(record))}"
                            for title, name in (pair.split("=") for pair in line.split())
                        )
                        for line in _SHOWN
                    )
                    print(gap.join(lines), end="\n" if "oneliner" in settings else "\n\n")
            elif address.tasks is not None:
                raise usage_error(f"an array is held and released whole; name job {address.number}")
            elif action == "release":
                await annotate(session, job, HOLD, None)
            elif summary.history.attempts or summary.state not in (State.QUEUED, State.RACING):
                raise KfleetError(f"job {address.number} has started, so it cannot be held")
            else:
                await annotate(session, job, HOLD, BY_USER)


app = slurm_app(
    scontrol,
    [flag("oneliner", "o", help="Show each job on one line.")],
    "hold|release|show job JOB...",
    "kfleet scontrol release 12",
    "kfleet scontrol show job 12",
)
