"""Gives a draft its job number, and creates the Job and its objects completely or not at all.

The Job is created first, with a hold that keeps it from running, and it owns every other object.
Deleting the Job therefore undoes the submission, and the manager does so if this process dies half
way. The last write releases the hold.
"""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, JOB
from dispatcher.api.objects import annotations_of, clone, name_of, uid_of
from dispatcher.api.types import ConfigMap, Job, MutableOwnerReference
from dispatcher.integrations.tasks import number_of
from dispatcher.jobframework.job.holds import SUBMITTING
from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import handle_warnings
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.session import Session
from kfleet.client.submit.create import refusal_of
from kfleet.client.submit.drafts import Draft, numbered

COUNTER = "kfleet-job-numbers"

_TIMEOUT_SECONDS = 60.0
_NAMES_TRIED = 20


async def submit_draft(session: Session, draft: Draft, *, dry_run: bool = False) -> Job:
    """Submits the draft under the namespace's next free number, and returns its Job."""
    for _ in range(_NAMES_TRIED):
        number = 0 if dry_run else await take_numbers(session, draft.numbers_needed)
        try:
            return await _create(session, draft, number, dry_run)
        except ApiError as error:
            if cause := refusal_of(error):
                raise usage_error(cause) from None
            # If another object has the name that this number gives, try the next number.
            if error.reason != "AlreadyExists" or dry_run:
                raise
    raise KfleetError("other objects have this job's name", "Choose another name.")


async def check_secrets(session: Session, draft: Draft) -> str:
    """Asks kfleet's webhook, in a dry run, whether a Secret would reach the job.

    The answer is one of those in `dispatcher.api.metadata.exports`, or else says why it would not.
    """
    job = clone(draft.job)
    job["metadata"].setdefault("labels", {})[keys.SECRET_CHECK] = "true"
    with handle_warnings(None):
        answered = await submit_draft(session, replace(draft, job=job), dry_run=True)
    unanswered = "this cluster does not say whether a Secret would reach the job"
    return annotations_of(answered).get(keys.SECRET_CHECK, unanswered)


async def _create(session: Session, draft: Draft, number: int, dry_run: bool) -> Job:
    body, owned = numbered(draft, number)
    if dry_run:
        return await session.create(JOB, body, dry_run=True)
    hold = annotations_of(body).get(keys.HOLD)
    body["metadata"]["annotations"][keys.HOLD] = SUBMITTING
    job = await session.create(JOB, body)
    try:
        owner: MutableOwnerReference = {
            "apiVersion": JOB.api_version,
            "kind": JOB.name,
            "name": name_of(job),
            "uid": uid_of(job),
        }
        for kind, obj in owned:
            obj["metadata"].update({"namespace": session.namespace, "ownerReferences": [owner]})
            await session.create(kind, obj)
        if keys.EXPORTS_FROM in annotations_of(job):
            await _wait_for_exports(session, job)
        return await session.patch(JOB, job, {"metadata": {"annotations": {keys.HOLD: hold}}})
    except BaseException:
        with suppress(ApiError):
            await session.delete(JOB, job)
        raise


async def _wait_for_exports(session: Session, job: Job) -> None:
    """Waits for the manager to copy an earlier job's Secret for a resubmitted job.

    The manager removes the annotation once the copy exists, and empties it if the source is gone.
    """
    source, deadline = annotations_of(job)[keys.EXPORTS_FROM], time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        await asyncio.sleep(0.1)
        request = annotations_of(await session.require(JOB, name_of(job))).get(keys.EXPORTS_FROM)
        if request is None:
            return
        if not request:
            cause = f"the Secret {source}, which held the values of --export, has been deleted"
            raise KfleetError(cause, "Submit the job again with sbatch.")
    cause = f"the manager has not copied the Secret {source}"
    raise KfleetError(cause, "Try again, or ask an administrator.", Exit.TIMEOUT)


async def take_numbers(session: Session, count: int) -> int:
    """Reserves `count` job numbers by compare-and-swap on a ConfigMap, and returns the first."""
    deadline, pause = time.monotonic() + _TIMEOUT_SECONDS, 0.02
    while True:
        counter = await session.client.get(CONFIG_MAP, session.namespace, COUNTER)
        first = await next_number(session, counter)
        data = {"next": str(first + count)}
        try:
            if counter is None:
                metadata = {"namespace": session.namespace, "name": COUNTER}
                await session.create(CONFIG_MAP, {"metadata": metadata, "data": data})
            else:
                metadata = {"resourceVersion": counter["metadata"]["resourceVersion"]}
                await session.patch(CONFIG_MAP, counter, {"metadata": metadata, "data": data})
            return first
        except ApiError as error:
            if error.status != 409 or time.monotonic() > deadline:
                raise
        await asyncio.sleep(random.uniform(0, pause := min(2 * pause, 1.0)))


async def next_number(session: Session, counter: ConfigMap | None) -> int:
    """Reads the counter. If it is missing or invalid, numbers go on after the existing jobs."""
    stored = ((counter or {}).get("data") or {}).get("next", "")
    if stored.isascii() and stored.isdigit() and len(stored) < 15:
        return int(stored)
    jobs = await session.client.list(JOB, session.namespace, labels=keys.JOB_NUMBER)
    return max(
        ((number_of(job) or 0) + job["spec"].get("completions", 1) for job in jobs), default=1
    )
