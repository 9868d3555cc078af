"""Finds records of jobs, with their attempts, pods and manifests."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection

from dispatcher.api.formats.selectors import LabelSelector
from dispatcher.api.objects import Json
from dispatcher.api.reports.records import AttemptRecord, JobRecord, PodRecord
from manager.archive.history.database import rows
from manager.archive.history.database.schema import attempts, jobs, manifests, namespaces, pods


@dataclass(frozen=True, slots=True)
class JobQuery:
    """Selects the jobs that match every field. A field's default matches all."""

    namespaces: Collection[str] | None = None
    since: float | None = None
    """Only jobs that had not ended by then."""
    until: float | None = None
    """Only jobs that were submitted before then."""
    states: Sequence[str] = ()
    users: Sequence[str] = ()
    queues: Sequence[str] = ()
    workers: Sequence[str] = ()
    """A job matches if any of its attempts ran there."""
    numbers: Sequence[int] = ()
    kinds: Sequence[str] = ()
    words: Sequence[str] = ()
    """Each must occur, in any case, in the job's name, namespace, queue, worker, state or kind."""
    name: str = ""
    """`*` stands for any text."""
    uid_prefix: str = ""
    selector: LabelSelector | None = None
    gone: bool | None = None
    limit: int = 100
    after: tuple[float, int] | None = None
    """The `next` of the previous page."""
    visible_since: Mapping[str, float] = field(default_factory=dict)
    """By namespace. Jobs that were submitted earlier are left out."""


@dataclass(frozen=True, slots=True)
class Page:
    ids: list[int]
    jobs: list[JobRecord]
    next: tuple[float, int] | None


def find_jobs(connection: Connection, query: JobQuery) -> Page:
    """Jobs that have not ended come first, and then the others from the latest end."""
    # A name or a number finds few jobs, and its own index is then better than that of the order.
    is_narrow = (query.numbers and query.namespaces) or (query.name and "*" not in query.name)
    ended = jobs.c.ended + 0 if is_narrow else jobs.c.ended
    statement = (
        sa.select(jobs)
        .where(*_conditions(query, ended))
        .order_by(ended.desc(), jobs.c.id.desc())
        .limit(query.limit + 1)
    )
    found = list(connection.execute(statement).mappings())
    shown = found[: query.limit]
    following = (shown[-1]["ended"], shown[-1]["id"]) if len(found) > len(shown) else None
    return Page([row["id"] for row in shown], list(map(rows.job_from, shown)), following)


def _conditions(query: JobQuery, ended: ColumnElement[float]) -> Iterator[ColumnElement[bool]]:
    if query.namespaces is not None:
        # One user has fewer jobs than a team, so the user's index is the one to search.
        yield (jobs.c.namespace + "" if query.users else jobs.c.namespace).in_(query.namespaces)
    for column, wanted in (
        (jobs.c.state, query.states),
        (jobs.c.user, query.users),
        (jobs.c.queue, query.queues),
        (jobs.c.number, query.numbers),
        (sa.func.lower(jobs.c.kind), [kind.lower() for kind in query.kinds]),
    ):
        if wanted:
            yield column.in_(wanted)
    if query.workers:
        yield sa.exists().where(
            attempts.c.job_id == jobs.c.id, attempts.c.worker.in_(query.workers)
        )
    searched = [jobs.c[name] for name in ("name", "namespace", "queue", "worker", "state", "kind")]
    for word in query.words:
        yield sa.or_(*(column.icontains(word, autoescape=True) for column in searched))
    if query.since is not None:
        yield ended >= query.since
    if query.until is not None:
        yield jobs.c.submitted < query.until
    if query.visible_since:
        earliest = sa.case(dict(query.visible_since), value=jobs.c.namespace, else_=0.0)
        yield jobs.c.submitted >= earliest
    if query.after:
        yield ended <= query.after[0]
        yield (ended < query.after[0]) | (jobs.c.id < query.after[1])
    if "*" in query.name:
        yield jobs.c.name.like("%".join(map(_literal, query.name.split("*"))), escape="\\")
    elif query.name:
        yield jobs.c.name == query.name
    if query.uid_prefix:
        yield jobs.c.uid.startswith(query.uid_prefix, autoescape=True)
    if query.gone is not None:
        yield jobs.c.gone == query.gone
    yield from map(_has_labels, query.selector.requirements if query.selector else ())


def _literal(text: str) -> str:
    return text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")


def _has_labels(requirement: Json) -> ColumnElement[bool]:
    labels, key = sa.type_coerce(jobs.c.labels, sa.Text), requirement["key"]
    entries = [f",{key}={value}," for value in requirement["values"]] or [f",{key}="]
    holds = sa.or_(*(labels.contains(entry, autoescape=True) for entry in entries))
    return ~holds if requirement["operator"] in ("NotIn", "DoesNotExist") else holds


def get_job(connection: Connection, namespace: str, uid: str) -> tuple[int, JobRecord] | None:
    row = connection.execute(sa.select(jobs).where(jobs.c.uid == uid)).mappings().first()
    return (row["id"], rows.job_from(row)) if row and row["namespace"] == namespace else None


def attempts_of(connection: Connection, job_id: int) -> list[AttemptRecord]:
    query = sa.select(attempts).where(attempts.c.job_id == job_id)
    found = connection.execute(query.order_by(attempts.c.started, attempts.c.number))
    return list(map(rows.attempt_from, found.mappings()))


def pods_of(
    connection: Connection, job_id: int, limit: int, after: tuple[int, str] = (0, "")
) -> tuple[list[PodRecord], tuple[int, str] | None]:
    """Returns a page of a job's pods, and the `after` of the next page if there is one."""
    query = (
        sa.select(pods, attempts.c.worker, attempts.c.number)
        .join(attempts, attempts.c.id == pods.c.attempt_id)
        .where(attempts.c.job_id == job_id, attempts.c.id >= after[0])
        .where(sa.tuple_(pods.c.attempt_id, pods.c.uid) > after)
        .order_by(attempts.c.id, pods.c.uid)
        .limit(limit + 1)
    )
    found = list(connection.execute(query).mappings())
    shown = found[:limit]
    following = (shown[-1]["attempt_id"], shown[-1]["uid"]) if len(found) > limit else None
    return [rows.pod_from(row, row["worker"], row["number"]) for row in shown], following


def manifests_of(connection: Connection, job_ids: Collection[int]) -> dict[int, Json]:
    query = sa.select(manifests.c.job_id, manifests.c.job).where(manifests.c.job_id.in_(job_ids))
    return {row.job_id: rows.unpack(row.job) for row in connection.execute(query)}


def files_of(connection: Connection, job_id: int) -> Json | None:
    packed = connection.scalar(sa.select(manifests.c.files).where(manifests.c.job_id == job_id))
    return rows.unpack(packed) if packed else None


def list_namespaces(connection: Connection) -> list[str]:
    return list(connection.scalars(sa.select(namespaces.c.name).order_by(namespaces.c.name)))


def present_jobs(connection: Connection) -> list[tuple[str, str, str, str, str]]:
    """The UID, kind, namespace, name and version of each job that is not known to be gone."""
    columns = jobs.c.uid, jobs.c.kind, jobs.c.namespace, jobs.c.name, jobs.c.version
    found = connection.execute(sa.select(*columns).where(jobs.c.gone == sa.false()))
    return [(row.uid, row.kind, row.namespace, row.name, row.version) for row in found]
