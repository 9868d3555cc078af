"""Cancels, holds, releases and resubmits numbered jobs, by writing to their Jobs on the manager."""

import time
from collections.abc import Callable, Collection

from dispatcher.api import keys
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CONFIG_MAP, JOB
from dispatcher.api.metadata.exports import SENT
from dispatcher.api.objects import annotations_of, key_of, labels_of
from dispatcher.api.types import Job, MutableJob
from dispatcher.integrations import tasks
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.job.holds import BY_USER, is_cancelled
from dispatcher.jobframework.workload.templates import as_submitted
from dispatcher.kube.errors import ApiError
from kfleet.client.batch.queries import JobFilter, find_numbered, list_summaries, matching
from kfleet.client.batch.records import records_of
from kfleet.client.batch.users import identify, is_administrator, permission_denied, require_owner
from kfleet.client.batch.values import ENDED
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.jobs.addresses import Address, is_address, parse_addresses
from kfleet.client.jobs.lookup import find_job
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.session import Session
from kfleet.client.submit import drafts
from kfleet.client.submit.numbering import check_secrets, submit_draft

_BATCH_JOB = BatchJob()
_NOT_RESUBMITTED = (
    keys.ATTEMPT,
    keys.CANCELLED,
    keys.CANCELLED_INDEXES,
    keys.CLUSTER,
    keys.DEPENDENCY,
    keys.DEPENDENCY_STATE,
    keys.HOLD,
    keys.SUBMITTER,
)


async def hold_job(session: Session, address: Address) -> None:
    """Keeps a job that has not started from taking quota, until it is released."""
    summary = await _find_own_job(session, address)
    if summary.history.attempts or summary.state not in (State.QUEUED, State.RACING):
        raise KfleetError(f"job {address.number} has started, so it cannot be held")
    await _annotate(session, summary.job, keys.HOLD, BY_USER)


async def release_job(session: Session, address: Address) -> None:
    """Lets a held job queue again."""
    summary = await _find_own_job(session, address)
    await _annotate(session, summary.job, keys.HOLD, None)


async def _find_own_job(session: Session, address: Address) -> Summary:
    summary = await find_numbered(session, address)
    await require_owner(session, summary.job)
    if address.tasks is not None:
        raise usage_error(f"an array is held and released whole; name job {address.number}")
    return summary


async def cancel_matching(
    session: Session, wanted: JobFilter, on_denied: Callable[[KfleetError], None]
) -> None:
    """Cancels the jobs and tasks that match, if the user owns them or is an administrator.

    Other users' jobs are skipped. If the filter names such a job or its owner, `on_denied` receives
    an error for it.
    """
    caller, administrator = await identify(session), await is_administrator(session)
    for summary in await list_summaries(session, wanted.numbers):
        live = [record for record in records_of(summary, 0.0) if record.state not in ENDED]
        chosen = list(matching(live, wanted, caller))
        if chosen and not (administrator or caller.owns(summary.job)):
            if wanted.addresses or wanted.users is not None:
                on_denied(permission_denied(summary.job))
        elif chosen and chosen == live:
            await cancel_job(session, summary.job)
        elif chosen:
            indexes = [index for record in chosen for index in record.indexes]
            await cancel_tasks(session, summary.job, indexes)


async def cancel_job(session: Session, job: Job) -> None:
    """Marks the job as cancelled, which stops its pods. The Job is kept so that sacct shows it."""
    if not (is_cancelled(job) or _BATCH_JOB.outcome(job)):
        await _annotate(session, job, keys.CANCELLED, format_time(time.time()))


async def cancel_tasks(session: Session, job: Job, indexes: Collection[int]) -> None:
    """Cancels the tasks with these completion indexes, or the whole job if none would be left."""
    while True:
        ended = tasks.completed_indexes(job) | tasks.failed_indexes(job)
        cancelled = tasks.cancelled_indexes(job) | (set(indexes) - ended)
        if len(cancelled | ended) >= job["spec"]["completions"]:
            return await cancel_job(session, job)
        version = job["metadata"]["resourceVersion"]
        try:
            listed = format_indexes(cancelled, steps=True) or None
            return await _annotate(
                session, job, keys.CANCELLED_INDEXES, listed, resourceVersion=version
            )
        except ApiError as error:
            current = await session.client.get(JOB, *key_of(job)) if error.status == 409 else None
            if current is None or current["metadata"]["resourceVersion"] == version:
                raise
            job = current


async def resubmit_failed_tasks(session: Session, reference: str) -> Job:
    """Submits the failed tasks of an array or a sweep as a new job, and returns its Job.

    `reference` is a name or a number. It may also choose among the tasks, as `12_[3,7]` does.
    """
    job: Job = (await find_job(session, reference)).job
    if not tasks.task_ids(job):
        raise KfleetError(f"job {reference} is not an array or a sweep", "Submit it again.")
    indexes = _unsuccessful_indexes(job)
    if is_address(reference):
        indexes = sorted(set(indexes) & set(parse_addresses(reference)[0].indexes_in(job)))
    if not indexes:
        raise KfleetError(f"no task of job {reference} has failed")
    return await submit_draft(session, await _draft_resubmission(session, job, indexes))


def _unsuccessful_indexes(job: Job) -> list[int]:
    """Returns the tasks that have failed or, once the job has ended, all that did not succeed."""
    if is_cancelled(job) or _BATCH_JOB.outcome(job):
        return sorted(set(range(job["spec"]["completions"])) - tasks.completed_indexes(job))
    return sorted(tasks.failed_indexes(job))


async def _draft_resubmission(session: Session, job: Job, indexes: list[int]) -> drafts.Draft:
    """Drafts a job with the same script and options for these tasks, which keep their ids."""
    config_map = await session.client.get(CONFIG_MAP, session.namespace, drafts.files_name(job))
    if config_map is None:
        raise KfleetError(f"the job's ConfigMap {drafts.files_name(job)} has been deleted")
    again: MutableJob = as_submitted(_BATCH_JOB, job)
    kept = {
        key: value for key, value in annotations_of(again).items() if key not in _NOT_RESUBMITTED
    }
    again.pop("status", None)
    ttl = again["spec"].get("ttlSecondsAfterFinished")
    _BATCH_JOB.strip_for_worker(again)
    if ttl is not None:
        again["spec"]["ttlSecondsAfterFinished"] = ttl
    again["metadata"] = {
        "namespace": session.namespace,
        "labels": dict(labels_of(again)),
        "annotations": kept,
    }
    ids = tasks.task_ids(job)
    drafts.make_array(again, [ids[index] for index in indexes], again["spec"]["parallelism"])
    draft = drafts.Draft(again, drafts.files_of(config_map))
    if secret := drafts.exports_secret_of(job):
        await require_owner(session, job)
        if await check_secrets(session, draft) == SENT:
            again["metadata"]["annotations"][keys.EXPORTS_FROM] = secret
        else:
            session.notify(
                f"The new job reads the Secret {secret}, which is deleted with the original job."
            )
    return draft


async def _annotate(
    session: Session, job: Job, key: str, value: str | None, **metadata: str
) -> None:
    await session.patch(JOB, job, {"metadata": {"annotations": {key: value}, **metadata}})
