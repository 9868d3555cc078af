"""`kfleet scontrol`."""

from typing import TYPE_CHECKING

from kfleet.cli.text import clean
from kfleet.client.batch.arguments import Settings, flag
from kfleet.client.errors import usage_error
from kfleet.slurm.command import Invocation, slurm_app
from kfleet.slurm.formats import named

if TYPE_CHECKING:
    from kfleet.client.batch.records import Record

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
    """Hold a waiting job, release it, or show a job or a partition."""
    from kfleet.client.batch.control import hold_job, release_job
    from kfleet.client.batch.queries import read_records
    from kfleet.client.jobs.addresses import parse_addresses
    from kfleet.client.staleness import warning_if_stale

    settings = Settings(invocation.settings)
    action, *words = invocation.words or [""]
    if action == "show" and words[:1] in (["partition"], ["partitions"]):
        await _show_partitions(invocation, words[1:], one_line="oneliner" in settings)
        return
    if action == "show" and words[:1] in (["job"], ["jobid"]):
        words = words[1:]
    elif action not in ("hold", "release"):
        words = []
    if not words:
        raise usage_error("scontrol takes hold JOB, release JOB, show job JOB or show partition")
    async with invocation.connection.open() as session, warning_if_stale(session):
        for address in parse_addresses(",".join(words)):
            if action == "hold":
                await hold_job(session, address)
            elif action == "release":
                await release_job(session, address)
            else:
                _show(await read_records(session, address), one_line="oneliner" in settings)


async def _show_partitions(invocation: Invocation, names: list[str], *, one_line: bool) -> None:
    from kfleet.client.batch.partitions import list_partitions
    from kfleet.client.errors import not_found
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm.partition_fields import describe_partition

    async with invocation.connection.open() as session, warning_if_stale(session):
        rows = await list_partitions(session)
    queues = list(dict.fromkeys(row.queue for row in rows))
    for name in names or queues:
        if name not in queues:
            raise not_found("partition", name, queues)
        lines = describe_partition([row for row in rows if row.queue == name])
        print(" ".join(lines) if one_line else "\n   ".join(lines) + "\n")


def _show(records: list["Record"], *, one_line: bool) -> None:
    from kfleet.slurm.fields import job_fields

    fields = job_fields(accounting=True)
    for record in records:
        lines = (
            " ".join(
                f"{title}={clean(named(fields, name).read(record))}"
                for title, name in (pair.split("=") for pair in line.split())
            )
            for line in _SHOWN
        )
        print(" ".join(lines) if one_line else "\n   ".join(lines) + "\n")


app = slurm_app(
    scontrol,
    [flag("oneliner", "o", help="Show each job or partition on one line.")],
    "hold|release|show job JOB... | show partition [QUEUE...]",
    "kfleet scontrol release 12",
    "kfleet scontrol show job 12",
    "kfleet scontrol show partition",
)
