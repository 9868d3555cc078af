"""Prints the logs and results of jobs as they run, for `kfleet wait` and `kfleet submit`."""

from collections.abc import Sequence
from contextlib import closing

from kfleet.cli.jobs.progress_bar import ProgressDisplay
from kfleet.cli.text import note, write_output
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.jobs.runs import RunError
from kfleet.client.jobs.summary import Summary
from kfleet.client.jobs.waiting import describe_state, wait_for_results
from kfleet.client.session import Session


async def report_results(
    session: Session, jobs: Sequence[Summary], *, running: bool = False
) -> int:
    """Waits for the jobs, and returns the exit code of the first one that did not succeed."""
    exit_code = 0
    with closing(ProgressDisplay()) as display:
        async for result in wait_for_results(
            session, jobs, running=running, on_poll=display.update
        ):
            line = describe_state(result.job)
            if result.container_exit_code:
                line += f" with exit code {result.container_exit_code}"
            if progress := result.job.progress:
                line += f" ({progress.describe()})"
            note(line if result.is_success else f"{line}. See {result.job.hint('why')}")
            exit_code = exit_code or result.exit_code
    return exit_code


async def print_logs_until_ended(
    session: Session, job: Summary, *, is_one_of_several: bool
) -> Summary:
    """Returns the job as it was last seen. Unreadable logs give a message, not an error."""
    options = LogOptions(all_pods=True, prefix=is_one_of_several or job.has_several_pods)
    reader = LogReader(session, job, options, write_output)
    try:
        return await reader.follow(announce=True)
    except RunError as error:
        note(f"Its logs cannot be shown: {error}")
        return reader.job
