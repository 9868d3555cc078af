"""Changes a numbered job, as `scontrol update` does. Whatever would restart its pods is refused."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.formats.dependency import parse_dependency
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, LOCAL_QUEUE
from dispatcher.api.objects import Json
from dispatcher.integrations.tasks import number_of, task_ids
from dispatcher.jobframework.job.dependencies import by_awaited
from kfleet.client.batch.control import find_own_job, has_started
from kfleet.client.batch.moments import parse_moment
from kfleet.client.batch.submit import resolve_dependency
from kfleet.client.batch.values import parse_count
from kfleet.client.errors import KfleetError, suggest, usage_error
from kfleet.client.jobs.addresses import Address, jobs_numbered
from kfleet.client.jobs.control import set_priority
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session
from kfleet.client.submit.drafts import read_submission_info
from kfleet.client.submit.options import parse_slurm_time

_NOTES = {"JobName": "name", "Comment": "comment", "Account": "account", "QOS": "qos"}
_BEFORE_ITS_START = ("Partition", "Dependency", "StartTime")
KEYS = ("ArrayTaskThrottle", "TimeLimit", "Priority", *_BEFORE_ITS_START, *_NOTES)
_ALIASES = {"name": "JobName", "eligibletime": "StartTime"}


def find_key(text: str) -> str:
    """Returns the key that a word names in any case, as Slurm lets it be abbreviated."""
    begun = [key for key in KEYS if len(text) > 2 and key.lower().startswith(text.lower())]
    if key := _ALIASES.get(text.lower()) or next(iter(begun), ""):
        return key
    advice = suggest(text, KEYS) or f"These can: {', '.join(KEYS)}."
    raise usage_error(f"{text[:40]} cannot be updated", f"{advice} For resources, use resubmit.")


async def update_job(session: Session, address: Address, changes: Mapping[str, str]) -> None:
    """Checks all the changes, by the keys in `KEYS`, and then writes them."""
    job = await find_own_job(session, address)
    if job.state.has_ended:
        raise KfleetError(f"job {address.number} has ended, so it cannot be updated")
    edit = _Edit(session, job)
    for key, text in changes.items():
        if key in _BEFORE_ITS_START and has_started(job):
            raise KfleetError(f"job {address.number} has started, so its {key} cannot change")
        try:
            await edit.apply(key, text)
        except ValueError as error:
            raise usage_error(f"{key}={text[:60]}: {error}") from None
    if "Priority" in changes:
        await set_priority(session, job, changes["Priority"], dry_run=True)
    await session.patch(JOB, job.job, edit.patch(needs_waiting=not has_started(job)))
    if "Priority" in changes:
        await set_priority(session, job, changes["Priority"])


class _Edit:
    """Collects the changes to one Job. `apply` raises ValueError for one that cannot be made."""

    def __init__(self, session: Session, job: Summary) -> None:
        self._session, self._job = session, job
        self._info = read_submission_info(job.job)
        self._spec: Json = {}
        self._labels: Json = {}
        self._annotations: Json = {}

    async def apply(self, key: str, text: str) -> None:
        plain: dict[str, Callable[[str], None]] = {
            "ArrayTaskThrottle": self._set_throttle,
            "TimeLimit": self._set_limit,
            "StartTime": self._set_start,
        }
        if key in plain:
            plain[key](text)
        elif key in _NOTES:
            note: Json = {_NOTES[key]: text}
            self._info = replace(self._info, **note)
        elif key == "Partition":
            await self._session.require(LOCAL_QUEUE, text)
            self._labels[keys.QUEUE_NAME] = text
        elif key == "Dependency":
            await self._set_dependency(text)

    def patch(self, *, needs_waiting: bool) -> Json:
        annotations = self._annotations | {keys.SUBMISSION: self._info.encode()}
        metadata: Json = {"labels": self._labels, "annotations": annotations}
        if needs_waiting and not self._job.spread:
            # A job that has started meanwhile could be stopped by the edit.
            metadata["resourceVersion"] = self._job.job["metadata"]["resourceVersion"]
        return {"metadata": metadata, "spec": self._spec}

    def _set_throttle(self, text: str) -> None:
        count = len(task_ids(self._job.job))
        if not count:
            raise ValueError("the job is not an array")
        if not self._job.spread and has_started(self._job):
            raise ValueError(
                "the array is not spread over workers, so this would stop its running tasks"
            )
        self._spec["parallelism"] = count if text == "0" else min(parse_count(text), count)

    def _set_limit(self, text: str) -> None:
        if task_ids(self._job.job):
            raise ValueError("the limit of an array's tasks is fixed; use kfleet resubmit --time")
        old, sign = self._info.seconds, text[:1] if text[:1] in "+-" and text != "-1" else ""
        seconds = parse_slurm_time(text.removeprefix(sign))
        seconds = old + int(f"{sign}{seconds}") if sign else seconds
        if sign and (not old or seconds <= 0):
            raise ValueError("the job has no such time to add to or take from")
        if old and not 0 < seconds <= old:
            raise ValueError("a limit can only be lowered; use kfleet resubmit --time")
        if seconds:
            self._spec["activeDeadlineSeconds"] = seconds
            self._info = replace(self._info, seconds=seconds)

    def _set_start(self, text: str) -> None:
        begin = parse_moment(text, past=False)
        self._annotations[keys.BEGIN] = format_time(begin) if begin > time.time() else None

    async def _set_dependency(self, text: str) -> None:
        self._annotations |= {keys.DEPENDENCY: None, keys.DEPENDENCY_STATE: None}
        if text in ("", "0"):
            return
        dependency = await resolve_dependency(self._session, parse_dependency(text))
        waits_for = {
            number_of(job): {int(name.rpartition("/")[2]) for name in by_awaited(job)}
            for job in await jobs_numbered(self._session, ())
        }
        ahead = {awaited.job for awaited in dependency.conditions}
        while more := set().union(*(waits_for.get(number, ()) for number in ahead)) - ahead:
            ahead |= more
        if number_of(self._job.job) in ahead:
            raise ValueError("the job would wait for itself")
        self._annotations[keys.DEPENDENCY] = str(dependency)
