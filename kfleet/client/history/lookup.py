"""Finds a job on the manager or, once it is deleted, in the history."""

import re
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import uid_of
from dispatcher.api.reports.records import JobRecord
from dispatcher.api.types import AnyJob
from dispatcher.integrations.registry import JOB_KINDS, kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.hints import hint
from kfleet.client.history.records import NoHistoryError, Recorded, RecordFilter, list_records
from kfleet.client.jobs.addresses import is_address, parse_addresses
from kfleet.client.jobs.lookup import find_job
from kfleet.client.jobs.summary import State, Summary, summarize
from kfleet.client.session import Session

_ENOUGH = 20


async def find_live_or_recorded(session: Session, reference: str) -> Summary:
    """Takes what `find_job` does, or NAME@UID with as much of the UID as `kfleet history` shows.

    A bare name means the job that has it now, or else the last one that had it.
    """
    named, at, uid = reference.partition("@")
    if at and not re.fullmatch("[0-9a-f-]{1,36}", uid):
        raise usage_error(f'"{uid[:40]}" is not the start of a UID', _see_history(session, named))
    try:
        live = await find_job(session, named)
        if uid_of(live.job).startswith(uid):
            return live
        cause = f'there is no job {reference} in namespace "{session.namespace}"'
        absent = KfleetError(cause, _see_history(session, named), Exit.NOT_FOUND)
    except KfleetError as error:
        if error.exit_code != Exit.NOT_FOUND:
            raise
        absent = error
    try:
        found = await _records_of(session, named, uid)
    except NoHistoryError as error:
        if not error.is_installed:
            raise absent from None
        cause = (
            f"job {reference} is not on the manager, and its history cannot be read: {error.cause}"
        )
        raise KfleetError(cause, "Try again in a moment.", Exit.UNREACHABLE) from None
    except ApiError as error:
        if error.status != 403:
            raise
        raise absent from None
    if not found:
        raise absent
    if uid and len(found) > 1:
        raise usage_error(f"several jobs are {reference}", "Give more of the UID.")
    if len(found) > 1:
        latest = found[0].job
        session.notify(
            f"Several jobs were named {latest.name}. This is the last, {latest.reference}. "
            + _see_history(session, latest.name)
        )
    return summarize_recorded(found[0])


async def _records_of(session: Session, named: str, uid: str) -> list[Recorded]:
    kind, _, name = named.lower().rpartition("/")
    wanted = [RecordFilter(name=name, uid_prefix=uid)] if "*" not in name else []
    if is_address(named):
        wanted.append(RecordFilter(numbers=[parse_addresses(named)[0].number], uid_prefix=uid))
    kinds = {
        job_kind.kind.name
        for job_kind in JOB_KINDS.values()
        if kind.partition(".")[0] in ("", job_kind.kind.name.lower(), job_kind.kind.plural)
    }
    for one in wanted:
        found = await list_records(session, session.namespace, one, _ENOUGH, manifests=True)
        if found := [recorded for recorded in found if recorded.job.kind in kinds]:
            return sorted(found, key=lambda recorded: recorded.job.submitted, reverse=True)
    return []


def summarize_recorded(recorded: Recorded) -> Summary:
    """The summary of a deleted job. It has ended, even if the archive has yet to record that."""
    record = recorded.job
    state = State(record.state) if record.ended is not None else State.CANCELLED
    job = (
        recorded.manifest
        if recorded.manifest and kind_of_owner(recorded.manifest)
        else _stand_in(record)
    )
    return replace(summarize(job, None), state=state, record=record)


def _stand_in(record: JobRecord) -> AnyJob:
    """For a job that was deleted before the archive saw its manifest, or of a kind now unknown."""
    labels = {keys.QUEUE_NAME: record.queue}
    return {
        "apiVersion": JOB.api_version,
        "kind": JOB.name,
        "metadata": {
            "namespace": record.namespace,
            "name": record.name,
            "uid": record.uid,
            "creationTimestamp": format_time(record.submitted),
            "labels": labels,
            "annotations": {keys.SUBMITTER: record.user, keys.UNRECORDED_JOB: ""},
        },
        "spec": {
            "managedBy": keys.DISPATCH_CONTROLLER if record.worker else None,
            "template": {"spec": {"containers": [{"name": "main"}]}},
        },
    }


def has_manifest(job: Summary) -> bool:
    return keys.UNRECORDED_JOB not in job.job["metadata"].get("annotations", {})


def _see_history(session: Session, name: str) -> str:
    return f"See {hint('history', name.rpartition('/')[2], namespace=session.namespace)}"
