"""The tables. A change here needs a migration in `migrations/versions/`, which a test checks."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy import Column, Dialect, Index, Table

NOT_ENDED = 1e11
"""Stored as the end of a job that has none, so that one index orders and selects all jobs."""


class Labels(sa.TypeDecorator[Mapping[str, str]]):
    """Labels as `,key=value,key=value,`, which LIKE can search. No label holds `,` or `=`."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Mapping[str, str] | None, dialect: Dialect) -> str:
        return "," + "".join(f"{key}={text}," for key, text in sorted((value or {}).items()))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Mapping[str, str]:
        pairs = (entry.partition("=") for entry in (value or "").split(",") if entry)
        return {key: text for key, _, text in pairs}


class Text(sa.TypeDecorator[str]):
    """Text from users and workers. PostgreSQL stores no NUL, so neither database gets one."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


def _texts(*names: str, primary_key: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=False, primary_key=primary_key) for name in names]


_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")

metadata = sa.MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", _ID, primary_key=True),
    *_texts("uid", "namespace", "name", "kind", "user", "queue", "worker", "state", "cause"),
    Column("number", sa.BigInteger),
    Column("labels", Labels, nullable=False),
    Column("requests", sa.JSON, nullable=False),
    Column("submitted", sa.Double, nullable=False),
    Column("started", sa.Double),
    Column("ended", sa.Double, nullable=False),
    Column("exit_code", sa.Integer),
    Column("attempts", sa.Integer, nullable=False),
    Column("peak_memory", sa.BigInteger),
    Column("cpu_seconds", sa.Double),
    Column("cost", sa.Double, nullable=False),
    Column("gone", sa.Boolean, nullable=False),
    *_texts("version"),
    Index("jobs_by_uid", "uid", unique=True),
    Index("jobs_by_end", "ended"),
    Index("jobs_by_namespace", "namespace", "ended"),
    Index("jobs_by_user", "user", "ended"),
    Index("jobs_by_name", "name", "namespace"),
)
_NUMBERED, _PRESENT = jobs.c.number.is_not(None), jobs.c.gone == sa.false()
Index(
    "jobs_by_number",
    jobs.c.namespace,
    jobs.c.number,
    sqlite_where=_NUMBERED,
    postgresql_where=_NUMBERED,
)
Index("jobs_present", jobs.c.id, sqlite_where=_PRESENT, postgresql_where=_PRESENT)

manifests = Table(
    "manifests",
    metadata,
    Column("job_id", _ID, primary_key=True, autoincrement=False),
    # Both are JSON, compressed with zstd.
    Column("job", sa.LargeBinary, nullable=False),
    Column("files", sa.LargeBinary),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("job_id", _ID, nullable=False),
    *_texts("workload_uid", "worker", "user", "queue", "flavor", "reason", "message"),
    Column("number", sa.Integer, nullable=False),
    Column("requests", sa.JSON, nullable=False),
    Column("prices", sa.JSON, nullable=False),
    Column("started", sa.Double, nullable=False),
    Column("ended", sa.Double),
    Column("waited", sa.Double),
    Column("measured", sa.Boolean, nullable=False),
    Index("attempts_by_job", "job_id"),
    Index("attempts_by_workload", "workload_uid", "number", "worker", unique=True),
)

pods = Table(
    "pods",
    metadata,
    Column("attempt_id", _ID, primary_key=True, autoincrement=False),
    *_texts("uid", primary_key=True),
    *_texts("name", "node", "state", "reason"),
    Column("index", sa.Integer),
    Column("requests", sa.JSON, nullable=False),
    Column("started", sa.Double, nullable=False),
    Column("ended", sa.Double),
    Column("exit_code", sa.Integer),
    Column("peak_memory", sa.BigInteger),
    Column("cpu_seconds", sa.Double),
    Column("sampled", sa.Double),
    sqlite_with_rowid=False,
)
_RUNS = pods.c.ended.is_(None)
Index("pods_running", pods.c.attempt_id, sqlite_where=_RUNS, postgresql_where=_RUNS)

usage = Table(
    "usage",
    metadata,
    Column("day", sa.Integer, primary_key=True, autoincrement=False),
    *_texts("namespace", "user", "queue", "worker", "flavor", "resource", primary_key=True),
    Column("hours", sa.Double, nullable=False),
    Column("lost_hours", sa.Double, nullable=False),
    Column("cost", sa.Double, nullable=False),
    Column("jobs", sa.Integer, nullable=False),
    Column("waited", sa.Double, nullable=False),
    sqlite_with_rowid=False,
)

namespaces = Table("namespaces", metadata, *_texts("name", primary_key=True))

cursors = Table(
    "cursors",
    metadata,
    *_texts("worker", primary_key=True),
    *_texts("version"),
    Column("since", sa.Double, nullable=False),
    Column("heard", sa.Double, nullable=False),
)
"""How far each watch of pods has been recorded, and since when it has missed nothing."""

notices = Table(
    "notices",
    metadata,
    Column("job_id", _ID, primary_key=True, autoincrement=False),
    *_texts("state", "destination", primary_key=True),
    Column("due", sa.Double),
    Column("tries", sa.Integer, nullable=False),
)
"""The messages that jobs have asked for. One that is sent, or given up, is no longer `due`."""
_DUE = notices.c.due.is_not(None)
Index("notices_due", notices.c.due, sqlite_where=_DUE, postgresql_where=_DUE)

writer = Table("writer", metadata, Column("turn", sa.BigInteger, nullable=False))
"""One row. Every writing transaction updates it first, so that they take turns."""
