"""Explains what a job's upload, outputs, checkpoint and inputs are waiting for."""

from collections.abc import Awaitable, Iterator
from itertools import islice
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import EVENT, WORKLOAD
from dispatcher.api.metadata import files
from dispatcher.api.objects import Json, uid_of
from dispatcher.api.reasons import Code, find_cause
from dispatcher.api.reports.history import read_history
from dispatcher.api.reports.runs import container_of, summarize_event
from dispatcher.api.workloads import checks_of, is_finished
from dispatcher.kube.errors import ApiError
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session

_T = TypeVar("_T")
_RECENT_SECONDS = 900.0
_MOST_CHUNKS = 3
_WAITS = (Code.ARCHIVE_UNAVAILABLE, Code.INPUT_UNFINISHED, Code.INPUT_FAILED)


async def read_file_warnings(session: Session, job: Summary, now: float) -> list[str]:
    """Returns the archive's latest warning of each kind, unless it is old."""
    if not files.has_files(job.job):
        return []
    listed = await _allowed(
        session.client.list(EVENT, job.namespace, fields=f"involvedObject.uid={uid_of(job.job)}")
    )
    latest = {
        event["reason"]: event["message"]
        for event in sorted(map(summarize_event, listed), key=lambda event: event["time"])
        if event["reason"] in (files.FILES_NOT_SENT, files.CHECKPOINT_NOT_SAVED)
        and parse_time(event["time"]) > now - _RECENT_SECONDS
    }
    return [*latest.values(), *(await _waits_of_chunks(session, job) if job.spread else ())]


async def _waits_of_chunks(session: Session, job: Summary) -> list[str]:
    """An array that is spread over workers has a Workload, and so a message, for each chunk."""
    own = f"{keys.ARRAY_UID}={uid_of(job.job)}"
    messages = (
        read_history(workload).with_codes(check.get("message", ""))
        for workload in await _allowed(session.client.list(WORKLOAD, job.namespace, labels=own))
        if not is_finished(workload)
        for check in checks_of(workload)
    )
    waits = (text.partition(". ")[2] for text in messages if find_cause(text, Code.OUTPUTS_WAIT))
    return list(islice(waits, _MOST_CHUNKS))


async def _allowed(listing: Awaitable[list[_T]]) -> list[_T]:
    try:
        return await listing
    except ApiError as error:
        if error.status != 403:
            raise
        return []


def wait_for_files(messages: list[str]) -> str:
    """Returns the message that says that a parked job waits for its files, if one does."""
    return next((text for text in messages if any(find_cause(text, code) for code in _WAITS)), "")


def describe_transfers(pods: list[Json]) -> Iterator[str]:
    waiting = [
        pod["name"]
        for pod in pods
        if (container_of(pod, files.IN_CONTAINER) or {}).get("state") == "running"
    ]
    if waiting:
        more = f" (and {len(waiting) - 1} more)" if waiting[1:] else ""
        yield f"Pod {waiting[0]}{more} waits for the archive to put its files in place."


def transfer_trouble(container: Json) -> tuple[str, str] | None:
    """For one of the containers that move files: its failure, and what would help."""
    said = str(container.get("message", "")).strip().rpartition("\n")[2]
    match container["name"], container.get("exitCode"):
        case files.IN_CONTAINER, files.NOT_DELIVERED:
            return f"did not start. {said}".strip(), "Submit the job again, with files that exist."
        case files.OUT_CONTAINER, files.NOT_STORED:
            advice = "Ask an administrator about the archive, and then submit the task again."
            return f"has lost its outputs. {said}".strip(), advice
    return None
