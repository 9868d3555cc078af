"""Prints the table of `kfleet list`, once or as the jobs change."""

import time
from contextlib import aclosing

from dispatcher.api.objects import key_of
from kfleet.cli.options import Format
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import Colour, note
from kfleet.client.formatting import format_age, qualified_name
from kfleet.client.jobs.estimates import list_estimates
from kfleet.client.jobs.listing import watch_jobs
from kfleet.client.jobs.lookup import list_jobs
from kfleet.client.jobs.progress import has_tasks
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.session import Session
from kfleet.client.staleness import warning_if_stale

_COLOURS: dict[State, Colour] = {
    State.RUNNING: "cyan",
    State.SUCCEEDED: "green",
    State.FAILED: "red",
    State.DEACTIVATED: "red",
    State.PARKED: "yellow",
    State.WORKER_LOST: "yellow",
}


def _starts_in(job: Summary) -> str:
    if job.estimated_start is None:
        return "unknown" if job.state.waits else ""
    return format_age(job.estimated_start - time.time())


def _workers(job: Summary) -> str:
    """Those of a spread array have their numbers of running tasks, as in `cloud:8,gpu:4`."""
    running = job.progress.running_on if job.spread and job.progress else {}
    return ",".join(f"{worker}:{count}" for worker, count in running.items()) or job.worker


_TASKS: Column[Summary] = Column("TASKS", lambda job: job.progress and job.progress.describe())
_NAMESPACE: Column[Summary] = Column("NAMESPACE", lambda job: job.namespace)
_COLUMNS: list[Column[Summary]] = [
    Column("NAME", lambda job: job.name),
    Column("STATE", lambda job: job.state, colour=lambda job: _COLOURS.get(job.state)),
    Column("QUEUE", lambda job: job.queue),
    Column("POSITION", lambda job: job.position and job.position.place),
    Column("WORKER", _workers),
    Column("ATTEMPT", lambda job: job.attempt),
    Column("AGE", lambda job: format_age(time.time() - job.created)),
    Column("KIND", lambda job: job.job_kind.kind.name, wide=True),
    Column("PODS", lambda job: job.width, wide=True),
    Column("PRIORITY", lambda job: job.priority, wide=True),
    Column("WORKLOAD", lambda job: job.workload and key_of(job.workload)[1], wide=True),
    Column("WAITS-FOR", lambda job: job.waits_for, wide=True),
    Column("STARTS-IN", _starts_in, wide=True),
]
_WITH_ESTIMATES = (Format.WIDE, Format.JSON, Format.YAML)


def job_printer(output: Format | None, all_namespaces: bool) -> Printer[Summary]:
    return Printer(
        output,
        [_NAMESPACE, *_COLUMNS] if all_namespaces else _COLUMNS,
        to_json=Summary.to_json,
        to_name=lambda job: qualified_name(job.job),
    )


async def print_jobs(
    session: Session, printer: Printer[Summary], namespace: str, selector: str, queue: str
) -> None:
    where = f'namespace "{namespace}"' if namespace else "any namespace"
    async with warning_if_stale(session):
        jobs = await list_jobs(session, namespace, selector, queue)
        if printer.output in _WITH_ESTIMATES and any(job.state.waits for job in jobs):
            estimates = await list_estimates(session.client, namespace)
            jobs = estimates.add_to(jobs)
            if estimates.problem and printer.output is Format.WIDE:
                note(f"Starts cannot be estimated: {estimates.problem}.")
        if any(has_tasks(job.job) for job in jobs):
            printer.add_column(_TASKS)
        printer.print_list(jobs, if_empty=f"No jobs found in {where}.")


async def print_changes(
    session: Session, printer: Printer[Summary], namespace: str, selector: str, queue: str
) -> None:
    """Prints a job's row again whenever it changes, and says when a job is deleted."""
    fate = "was deleted, or no longer matches" if selector or queue else "was deleted"
    printer.add_column(_TASKS)
    in_detail = printer.output in _WITH_ESTIMATES
    watching = watch_jobs(session, namespace, selector, queue, in_detail=in_detail)
    async with aclosing(watching) as reports:
        async for changes in reports:
            printer.print_each(changes.changed)
            for job in changes.gone:
                note(f"{qualified_name(job.job)} in namespace {job.namespace} {fate}")
