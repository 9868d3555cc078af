"""`kfleet scancel`."""

from kfleet.cli.text import note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.values import ENDED, parse_states
from kfleet.client.errors import KfleetError, usage_error
from kfleet.slurm.command import Invocation, slurm_app

_FILTERS = [
    Option("user", "u", help="Only these users'."),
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
    from kfleet.client.batch.control import cancel_job, cancel_tasks
    from kfleet.client.batch.records import list_summaries, records_of
    from kfleet.client.batch.users import identify, is_administrator, permission_denied
    from kfleet.client.jobs.addresses import job_at
    from kfleet.slurm.filters import addresses_in, matching

    settings = Settings(invocation.settings)
    addresses = addresses_in(settings, invocation.words)
    if not addresses and not any(each.name in settings for each in _FILTERS):
        raise usage_error("name a job, or choose some with --me, --name, --partition or --state")
    code = 0
    async with invocation.connection.open() as session:
        caller, administrator = await identify(session), await is_administrator(session)
        for summary in await list_summaries(session, {each.number for each in addresses}):
            live = [each for each in records_of(summary, 0.0) if each.state not in ENDED]
            chosen = list(matching(live, settings, addresses, caller))
            if chosen and not (administrator or caller.owns(summary.job)):
                # A filter passes over the jobs of others, unless it names their owner.
                if addresses or "user" in settings:
                    note(f"scancel: {(denied := permission_denied(summary.job))}")
                    code = denied.exit_code
            elif chosen and chosen == live:
                await cancel_job(session, summary.job)
            elif chosen:
                indexes = [index for each in chosen for index in each.indexes]
                await cancel_tasks(session, summary.job, indexes)
        for address in () if "quiet" in settings else addresses:
            try:
                address.indexes_in(await job_at(session, address))
            except KfleetError as error:
                note(f"scancel: {error}")
                code = error.exit_code
    return code


app = slurm_app(
    scancel, _OPTIONS, "[JOB[_TASK]...]", "kfleet scancel 12 14_3", "kfleet scancel --me"
)
