"""Adds up usage: the stored sums of what has ended, and what still runs up to now."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import sqlalchemy as sa
from sqlalchemy import Connection

from dispatcher.api.reports.records import Amounts, UsageRow
from manager.archive.history.database import rows
from manager.archive.history.database.schema import NOT_ENDED, attempts, jobs, pods, usage
from manager.archive.history.making.usage import JOBS, Sums, Tally, UsageKey

_EPOCH = date(1970, 1, 1)
_COLUMN = {"team": "namespace", "month": "day"}
_SUMMED = ("hours", "lost_hours", "cost", "jobs", "waited")
_NOISE = 1e-9
"""What may be left of a sum to which the same hours were added and from which they were taken."""


@dataclass(frozen=True, slots=True)
class UsageQuery:
    since: date = _EPOCH
    until: date = date.max
    """The first day that is left out. Days are in UTC."""
    by: Sequence[str] = ()
    """Some of `GROUPINGS`."""
    namespaces: Collection[str] | None = None
    users: Collection[str] | None = None
    queues: Collection[str] | None = None
    workers: Collection[str] | None = None
    visible_since: Mapping[str, float] = field(default_factory=dict)
    """By namespace. The days before that of this moment are left out."""

    @property
    def first_days(self) -> dict[str, int]:
        return {name: int(since // 86_400) for name, since in self.visible_since.items()}

    @property
    def days(self) -> range:
        return range((self.since - _EPOCH).days, (self.until - _EPOCH).days)

    @property
    def filters(self) -> dict[str, Collection[str]]:
        wanted = self.namespaces, self.users, self.queues, self.workers
        pairs = zip(("namespace", "user", "queue", "worker"), wanted, strict=True)
        return {name: values for name, values in pairs if values is not None}


@dataclass(slots=True)
class _Group:
    hours: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    lost_hours: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    totals: Sums = field(default_factory=Sums)

    def add(self, resource: str, sums: Sums) -> None:
        if resource != JOBS:
            self.hours[resource] += sums.hours
            self.lost_hours[resource] += sums.lost_hours
        self.totals.cost += sums.cost
        self.totals.jobs += sums.jobs
        self.totals.waited += sums.waited


def sum_usage(connection: Connection, query: UsageQuery, now: float) -> list[UsageRow]:
    """Returns one row for each group that has used anything, in the order of the groups."""
    columns = list(dict.fromkeys(_COLUMN.get(name, name) for name in query.by))
    groups: defaultdict[tuple[str, ...], _Group] = defaultdict(_Group)
    for values, resource, sums in (
        *_stored(connection, query, columns),
        *_running(connection, query, columns, now),
    ):
        named = dict(zip(columns, values, strict=True))
        groups[tuple(_label(name, named) for name in query.by)].add(resource, sums)
    found = (
        UsageRow(
            dict(zip(query.by, labels, strict=True)),
            _rounded(group.hours),
            _rounded(group.lost_hours),
            round(group.totals.cost, 9) + 0.0,
            group.totals.jobs,
            round(group.totals.waited, 3) + 0.0,
        )
        for labels, group in sorted(groups.items())
    )
    return [row for row in found if row.hours or row.jobs]


def _label(grouping: str, values: dict[str, str | int]) -> str:
    value = values[_COLUMN.get(grouping, grouping)]
    if isinstance(value, str):
        return value
    day = (_EPOCH + timedelta(days=value)).isoformat()
    return day[:7] if grouping == "month" else day


def _rounded(hours: Amounts) -> Amounts:
    return {name: round(value, 9) for name, value in sorted(hours.items()) if value > _NOISE}


def _stored(
    connection: Connection, query: UsageQuery, columns: list[str]
) -> Iterator[tuple[Sequence[str | int], str, Sums]]:
    grouped = [usage.c[name] for name in (*columns, "resource")]
    statement = (
        sa.select(*grouped, *(sa.func.sum(usage.c[name]) for name in _SUMMED))
        .where(usage.c.day >= query.days.start, usage.c.day < query.days.stop)
        .where(*(usage.c[name].in_(values) for name, values in query.filters.items()))
        .group_by(*grouped)
    )
    if query.visible_since:
        first_day = sa.case(query.first_days, value=usage.c.namespace, else_=0)
        statement = statement.where(usage.c.day >= first_day)
    for row in connection.execute(statement):
        yield row[: len(columns)], row[len(columns)], Sums(*row[len(grouped) :])


def _running(
    connection: Connection, query: UsageQuery, columns: list[str], now: float
) -> Iterator[tuple[Sequence[str | int], str, Sums]]:
    first_days = query.first_days

    def is_wanted(key: UsageKey) -> bool:
        named = query.filters.items()
        return key.day in query.days and all(getattr(key, name) in values for name, values in named)

    for key, sums in _tally_running(connection, now).sums.items():
        if is_wanted(key) and key.day >= first_days.get(key.namespace, 0):
            yield [getattr(key, name) for name in columns], key.resource, sums


def _tally_running(connection: Connection, now: float) -> Tally:
    tally = Tally()
    with_namespace = sa.select(attempts, jobs.c.namespace).join(
        jobs, jobs.c.id == attempts.c.job_id
    )
    unmeasured = with_namespace.where(
        jobs.c.ended == NOT_ENDED, attempts.c.ended.is_(None), ~attempts.c.measured
    )
    for row in connection.execute(unmeasured).mappings():
        attempt = rows.attempt_from(row)
        tally.add_run(row["namespace"], attempt, attempt.requests, (attempt.started, now))
    runs = pods.c.ended.is_(None)
    having = with_namespace.where(attempts.c.id.in_(sa.select(pods.c.attempt_id).where(runs)))
    owners = {
        row["id"]: (row["namespace"], rows.attempt_from(row))
        for row in connection.execute(having).mappings()
    }
    running = sa.select(pods.c.attempt_id, pods.c.requests, pods.c.started).where(runs)
    for pod in connection.execute(running):
        namespace, attempt = owners[pod.attempt_id]
        # A pod on a worker that was given up counts no further, unless the worker returns.
        until = now if attempt.ended is None else min(attempt.ended, now)
        tally.add_run(namespace, attempt, pod.requests, (pod.started, until))
    return tally
