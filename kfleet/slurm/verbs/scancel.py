"""`kfleet scancel`."""

from kfleet.cli.text import note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.values import parse_states
from kfleet.client.errors import KfleetError, usage_error
from kfleet.slurm.command import Invocation, slurm_app

_FILTERS = [
    Option("user", "u", help="Only these users' jobs."),
    flag("me", help="Only yours."),
    Option("name", "n", help="Only jobs of these names.", aliases=("jobname",)),
    Option("partition", "p", help="Only in these queues."),
    Option("states", "t", parse_states, help="Only PENDING, or RUNNING.", aliases=("state",)),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters",)),
]
_NO_SIGNALS = "a job gets SIGTERM, and SIGKILL after its grace period"
_OPTIONS = [
    *_FILTERS,
    flag("quiet", "Q", help="Say nothing of jobs that are not found."),
    Option("signal", "s", refused=_NO_SIGNALS),
    flag("batch", "b", refused=_NO_SIGNALS),
    flag("full", "f"),
]


async def scancel(invocation: Invocation) -> int:
    """Cancel your jobs, or tasks of an array. They stay listed in sacct."""
    from kfleet.client.batch.control import cancel_matching
    from kfleet.client.jobs.addresses import job_at
    from kfleet.slurm.filters import filter_from

    settings = Settings(invocation.settings)
    wanted = filter_from(settings, invocation.words)
    if not wanted.addresses and not any(option.name in settings for option in _FILTERS):
        raise usage_error("name a job, or choose some with --me, --name, --partition or --state")
    exit_code = 0

    def report(error: KfleetError) -> None:
        nonlocal exit_code
        note(f"scancel: {error}")
        exit_code = error.exit_code

    async with invocation.connection.open() as session:
        await cancel_matching(session, wanted, on_denied=report)
        for address in () if "quiet" in settings else wanted.addresses:
            try:
                address.indexes_in(await job_at(session, address))
            except KfleetError as error:
                report(error)
    return exit_code


app = slurm_app(
    scancel, _OPTIONS, "[JOB[_TASK]...]", "kfleet scancel 12 14_3", "kfleet scancel --me"
)
