"""Checks at submission that each `--input` names outputs that exist, or may yet."""

from collections.abc import Sequence

from dispatcher.api.metadata.files import has_outputs, is_within, parse_input
from dispatcher.api.reports.archive import OUTPUTS
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.files.download import list_stored
from kfleet.client.files.finding import explaining_absence, find_stored_job
from kfleet.client.hints import hint
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session


async def check_inputs(session: Session, inputs: Sequence[str]) -> None:
    for name, path in map(parse_input, inputs):
        job, _ = await find_stored_job(session, name)
        if isinstance(job, Summary) and not has_outputs(job.job):
            raise usage_error(f"job {name} has no outputs, so it cannot be an input")
        if isinstance(job, Summary) and not job.state.has_ended:
            continue
        with explaining_absence(job, OUTPUTS):
            listed = await list_stored(session, job)
        if path and not any(is_within(e.path, path) for task in listed for e in task.entries):
            listing = hint("download", name, "--list", namespace=session.namespace)
            cause = f"job {name} has no {path} among its outputs"
            raise KfleetError(cause, f"See {listing}", Exit.NOT_FOUND)
