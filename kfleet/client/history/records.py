"""Reads records from the archive, through the manager's API server."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass

import orjson

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, uid_of
from dispatcher.api.reports.archive import ARCHIVE_UNAVAILABLE, NO_ARCHIVE
from dispatcher.api.reports.records import MAX_PAGE, RECORD, AttemptRecord, JobRecord, PodRecord
from dispatcher.api.types import AnyJob, ConfigMap
from dispatcher.kube.client import ApiError, path_of
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session


class NoHistoryError(KfleetError):
    """The history cannot be asked. Callers that can do without it catch this."""

    def __init__(self, cause: str, next_step: str, *, is_installed: bool) -> None:
        super().__init__(cause, next_step, Exit.UNREACHABLE)
        self.cause = cause
        self.is_installed = is_installed


@dataclass(frozen=True, slots=True)
class RecordFilter:
    """Selects the jobs that match every field. A field's default matches all."""

    since: float | None = None
    """Only jobs that had not ended by then."""
    until: float | None = None
    """Only jobs that were submitted before then."""
    states: Sequence[str] = ()
    users: Sequence[str] = ()
    queues: Sequence[str] = ()
    workers: Sequence[str] = ()
    numbers: Sequence[int] = ()
    kinds: Sequence[str] = ()
    words: Sequence[str] = ()
    """Each must occur in the job's name, namespace, queue, worker, state or kind."""
    name: str = ""
    """`*` stands for any text."""
    uid_prefix: str = ""
    selector: str = ""
    gone: bool | None = None
    """Whether the job has been deleted."""

    def to_params(self) -> dict[str, str]:
        return {
            "since": "" if self.since is None else format_time(self.since),
            "until": "" if self.until is None else format_time(self.until),
            "state": ",".join(self.states),
            "user": "\n".join(self.users),
            "queue": ",".join(self.queues),
            "worker": ",".join(self.workers),
            "number": ",".join(map(str, self.numbers)),
            "kind": ",".join(self.kinds),
            "words": " ".join(self.words),
            "name": self.name,
            "uid": self.uid_prefix,
            "labelSelector": self.selector,
            "gone": "" if self.gone is None else str(self.gone).lower(),
        }


@dataclass(frozen=True, slots=True)
class Recorded:
    job: JobRecord
    manifest: AnyJob | None = None
    """The job with its last status. None if it was not asked for, or was deleted unseen."""
    attempts: Sequence[AttemptRecord] = ()
    """Only `read_record` gives these."""


async def ask(session: Session, path: str, params: Mapping[str, str] | None = None) -> Json:
    """Sends one request to the history. Raises NoHistoryError, or ApiError for a 403 or 404."""
    try:
        answer: Json = orjson.loads(
            await session.client.request("GET", path, params=dict(params or {}), retry=False)
        )
    except ApiError as error:
        if error.is_unserved or error.reason == NO_ARCHIVE:
            cause = "this fleet keeps no history, as it has no archive"
            raise NoHistoryError(cause, "Ask an administrator.", is_installed=False) from None
        if error.status == 503:
            is_ours = error.reason == ARCHIVE_UNAVAILABLE
            cause = (
                error.message
                if is_ours
                else "the manager, which serves the history, does not answer"
            )
            raise NoHistoryError(cause, "Try again in a moment.", is_installed=True) from None
        if error.status == 403 and f'API group "{RECORD.group}"' in error.message:
            cause = "this cluster lets you ask for no history"
            next_step = "Ask an administrator to upgrade the manager's chart."
            raise NoHistoryError(cause, next_step, is_installed=False) from None
        if error.status == 400:
            raise usage_error(error.message) from None
        raise
    return answer


async def list_records(
    session: Session,
    namespace: str,
    wanted: RecordFilter,
    limit: int | None = None,
    *,
    manifests: bool = False,
) -> list[Recorded]:
    """Lists jobs that have not ended, and then the others from the latest end.

    An empty namespace means all in which the user may list Jobs.
    """
    params = wanted.to_params() | {"manifests": "true" if manifests else ""}
    params["limit"] = str(min(limit or MAX_PAGE, MAX_PAGE))
    found: dict[str, Recorded] = {}
    async for item in _items(session, path_of(RECORD, namespace), params):
        # A job that ends between two pages is in both.
        found[item["job"]["uid"]] = _recorded(item)
        if len(found) == limit:
            break
    return list(found.values())


async def read_record(session: Session, namespace: str, uid: str) -> Recorded | None:
    try:
        return _recorded(await ask(session, path_of(RECORD, namespace, uid)))
    except ApiError as error:
        if error.status != 404:
            raise
        return None


async def read_pods(session: Session, namespace: str, uid: str) -> list[PodRecord]:
    """Returns every pod that the job has had, in the order in which they started."""
    try:
        items = _items(session, path_of(RECORD, namespace, uid, "pods"), {})
        pods = [PodRecord.from_json(item) async for item in items]
    except ApiError as error:
        if error.status != 404:
            raise
        return []
    return sorted(pods, key=lambda pod: pod.started)


async def task_times(session: Session, job: Summary) -> dict[int, PodRecord]:
    """Returns each task's latest pod by its index, or nothing if the history cannot be asked.

    A pod with no index counts as that of task 0.
    """
    try:
        pods = await read_pods(session, job.namespace, uid_of(job.job))
    except NoHistoryError:
        return {}
    return {pod.index or 0: pod for pod in pods}


async def read_files(session: Session, job: Summary) -> ConfigMap | None:
    """Returns what the ConfigMap with the job's script held, if the archive has that."""
    try:
        files = await ask(session, path_of(RECORD, job.namespace, uid_of(job.job), "files"))
    except ApiError as error:
        if error.status != 404:
            raise
        return None
    return {"data": files["data"] or {}, "binaryData": files["binaryData"] or {}}


def _recorded(item: Json) -> Recorded:
    attempts = [AttemptRecord.from_json(attempt) for attempt in item.get("runs", ())]
    return Recorded(JobRecord.from_json(item["job"]), item.get("manifest"), attempts)


async def _items(session: Session, path: str, params: dict[str, str]) -> AsyncIterator[Json]:
    following = ""
    while True:
        page = await ask(session, path, params | {"continue": following})
        for item in page["items"]:
            yield item
        if not (following := page["metadata"].get("continue", "")):
            return
