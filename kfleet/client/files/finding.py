"""Finds the job whose files a user asks for, and says why it has none."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dispatcher.api import keys
from dispatcher.api.metadata.files import has_outputs
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.archive import OUTPUT, OUTPUTS
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.files.download import NothingStoredError, StoredJob
from kfleet.client.files.remote import Remote
from kfleet.client.history.lookup import find_live_or_recorded
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session

_MOST_TASKS = 1_000_000


async def find_stored_job(session: Session, reference: str) -> tuple[Summary | StoredJob, set[str]]:
    """Finds a job on the cluster or else in the archive. `42_7` also gives task 7."""
    if address := re.fullmatch(r"([0-9]+)_\[?([-0-9,]+)\]?", reference):
        return (await find_stored_job(session, address[1]))[0], parse_tasks([address[2]])
    try:
        return await find_live_or_recorded(session, reference), set()
    except KfleetError as absence:
        # The store knows a job's name even while the history cannot be read.
        if absence.exit_code not in (Exit.NOT_FOUND, Exit.UNREACHABLE) or "@" in reference:
            raise
        try:
            metadata = (await Remote(session).get(OUTPUT, reference.rpartition("/")[2]))["metadata"]
        except ApiError as error:
            if error.status in (400, 404):
                raise absence from None
            raise
    return StoredJob(session.namespace, metadata["name"], metadata["uid"]), set()


def parse_tasks(texts: Sequence[str]) -> set[str]:
    """Reads numbers, ranges and names, as in `0-9,20` and `worker-0`."""
    tasks: set[str] = set()
    for part in (part.strip() for text in texts for part in text.split(",")):
        if numbers := re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", part):
            span = range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1)
            if not 0 < len(span) <= _MOST_TASKS - len(tasks):
                raise usage_error(f"--task {part} must name from 1 to {_MOST_TASKS:,} tasks")
            tasks.update(map(str, span))
        elif part:
            tasks.add(part)
        else:
            raise usage_error("--task takes tasks such as 3 or 0-9,20")
    return tasks


@contextmanager
def explaining_absence(job: Summary | StoredJob, role: str) -> Iterator[None]:
    try:
        yield
    except NothingStoredError as error:
        raise NothingStoredError(str(error), _why_nothing(job, role), Exit.NOT_FOUND) from None


def _why_nothing(job: Summary | StoredJob, role: str) -> str:
    if isinstance(job, StoredJob):
        return "The job has been deleted."
    if not (
        has_outputs(job.job) if role == OUTPUTS else keys.CHECKPOINT in annotations_of(job.job)
    ):
        return f"It was submitted without --{role}."
    if job.state.has_ended:
        return f"Its command never ran, or the files have expired. See {job.hint('why')}"
    if role == OUTPUTS:
        return f"They are stored when its command ends. See {job.hint('wait')}"
    return "None has been saved yet."
