"""`kfleet scancel`."""

import sys
from collections.abc import Sequence

from kfleet.cli.text import clean, note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.options import several
from kfleet.client.batch.values import parse_hosts, parse_signal_name, parse_states
from kfleet.client.errors import KfleetError, usage_error
from kfleet.slurm.command import Invocation, slurm_app

_FILTERS = [
    Option("user", "u", help="Only these users' jobs."),
    flag("me", help="Only yours."),
    Option("name", "n", help="Only jobs of these names.", aliases=("jobname",)),
    Option("partition", "p", help="Only in these queues."),
    Option("states", "t", parse_states, help="Only PENDING, or RUNNING.", aliases=("state",)),
    Option("worker", "M", help="Only on these workers.", aliases=("clusters", "cluster")),
    Option("nodelist", "w", parse_hosts, help="Only on these workers or nodes."),
    Option("account", "A", help="Only with these accounts."),
    Option("qos", "q", help="Only with these values of --qos."),
]


_OPTIONS = [
    *_FILTERS,
    flag("quiet", "Q", help="Say nothing of jobs that are not found."),
    Option("signal", "s", parse_signal_name, help="Send this to the steps, and do not cancel."),
    flag("batch", "b", help="Send it to the script alone."),
    flag("full", "f", help="Send it to the script and the steps."),
    flag("interactive", "i", help="Ask about each job."),
    *several("H/hurry v/verbose ctld"),
    *several("R/reservation= wckey= sibling=", refused="kfleet has no such feature"),
]


async def scancel(invocation: Invocation) -> int:
    """Cancel your jobs, or tasks of an array. They stay listed in sacct."""
    from kfleet.client.batch.control import cancel_matching
    from kfleet.client.batch.records import Record
    from kfleet.client.jobs.addresses import job_at
    from kfleet.client.jobs.lookup import find_job
    from kfleet.slurm.filters import check_names, filter_from

    settings = Settings(invocation.settings)
    wanted = filter_from(settings, invocation.words)
    if not (wanted.addresses or wanted.references) and not any(
        option.name in settings for option in _FILTERS
    ):
        raise usage_error("name a job, or choose some with --me, --name, --partition or --state")
    exit_code = 0

    def report(error: KfleetError) -> None:
        nonlocal exit_code
        note(f"scancel: {error}")
        exit_code = error.exit_code

    def confirm(records: Sequence[Record]) -> bool:
        job = records[0]
        if "interactive" in settings:
            question = f"Cancel job_id={job.id if len(records) == 1 else job.number} name="
            print(clean(f"{question}{job.info.name} [y/n]? "), end="", flush=True)
            return sys.stdin.readline().strip().lower().startswith("y")
        return True

    async with invocation.connection.open() as session:
        if (signal := settings.get("signal", "KILL")) == "KILL":
            matched = await cancel_matching(session, wanted, on_denied=report, confirm=confirm)
        else:
            from kfleet.client.signals import signal_matching

            if "interactive" in settings:
                raise usage_error("--interactive cannot be used with --signal")
            matched = await signal_matching(
                session,
                wanted,
                signal,
                "all" if "full" in settings else "batch" if "batch" in settings else "steps",
            )
            if wanted.addresses and not matched:
                report(KfleetError(f"nothing gets SIG{signal}, as no such job is running"))
        await check_names(session, wanted, matched)
        for address in () if "quiet" in settings else wanted.addresses:
            try:
                address.indexes_in(await job_at(session, address))
            except KfleetError as error:
                report(error)
        for name in set(wanted.references) - {record.summary.name for record in matched}:
            try:
                await find_job(session, name)
            except KfleetError as error:
                report(error)
    return exit_code


app = slurm_app(
    scancel, _OPTIONS, "[JOB[_TASK]...]", "kfleet scancel 12 14_3", "kfleet scancel --me"
)
