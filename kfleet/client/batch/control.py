"""Cancelling, holding and resubmitting. Each is a write to the manager's Job."""

import time
from collections.abc import Collection

from dispatcher.api import keys
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CONFIG_MAP, JOB
from dispatcher.api.metadata.exports import SENT
from dispatcher.api.objects import Json, annotations_of, key_of, labels_of
from dispatcher.integrations import tasks
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.workload.templates import as_submitted
from dispatcher.kube.errors import ApiError
from kfleet.cli.text import note
from kfleet.client.batch.users import require_owner
from kfleet.client.errors import KfleetError
from kfleet.client.session import Session
from kfleet.client.submit import drafts
from kfleet.client.submit.numbering import check_secrets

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


async def annotate(
    session: Session, job: Json, key: str, value: str | None, **metadata: str
) -> None:
    await session.patch(JOB, job, {"metadata": {"annotations": {key: value}, **metadata}})


async def cancel_job(session: Session, job: Json) -> None:
    """The Job stays, for sacct."""
    if not (is_cancelled(job) or _BATCH_JOB.outcome(job)):
        await annotate(session, job, keys.CANCELLED, format_time(time.time()))


async def cancel_tasks(session: Session, job: Json, indexes: Collection[int]) -> None:
    while True:
        ended = tasks.completed_indexes(job) | tasks.failed_indexes(job)
        cancelled = tasks.cancelled_indexes(job) | (set(indexes) - ended)
        if len(cancelled | ended) >= job["spec"]["completions"]:
            return await cancel_job(session, job)
        version = job["metadata"]["resourceVersion"]
        try:
            listed = format_indexes(cancelled, steps=True) or None
            return await annotate(
                session, job, keys.CANCELLED_INDEXES, listed, resourceVersion=version
            )
        except ApiError as error:
            current = await session.client.get(JOB, *key_of(job)) if error.status == 409 else None
            if current is None or current["metadata"]["resourceVersion"] == version:
                raise
            job = current


def unsuccessful_indexes(job: Json) -> list[int]:
    """While it runs, those that have failed; once it has ended, all that did not succeed."""
    if is_cancelled(job) or _BATCH_JOB.outcome(job):
        return sorted(set(range(job["spec"]["completions"])) - tasks.completed_indexes(job))
    return sorted(tasks.failed_indexes(job))


async def draft_again(session: Session, job: Json, indexes: list[int]) -> drafts.Draft:
    """The same script and options for these tasks, which keep their ids."""
    config_map = await session.client.get(CONFIG_MAP, session.namespace, drafts.files_name(job))
    if config_map is None:
        raise KfleetError(f"the job's ConfigMap {drafts.files_name(job)} has been deleted")
    again = as_submitted(_BATCH_JOB, job)
    kept = {
        key: value for key, value in annotations_of(again).items() if key not in _NOT_RESUBMITTED
    }
    again.pop("status", None)
    ttl = again["spec"].get("ttlSecondsAfterFinished")
    _BATCH_JOB.strip_for_worker(again)
    again["spec"]["ttlSecondsAfterFinished"] = ttl
    again["metadata"] = {
        "namespace": session.namespace,
        "labels": labels_of(again),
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
            note(f"The new job reads the Secret {secret}, which goes when its own job is deleted.")
    return draft
