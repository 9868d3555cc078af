"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column

revision = "1"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _texts(*names: str, primary_key: bool = False) -> list[Column[str]]:
    return [Column(name, sa.Text, nullable=False, primary_key=primary_key) for name in names]


def _partial_index(
    name: str, table: str, columns: list[str], where: sa.ColumnElement[bool]
) -> None:
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def upgrade() -> None:
    _create_records()
    op.create_table(
        "usage",
        Column("day", sa.Integer, primary_key=True, autoincrement=False),
        *_texts("namespace", "user", "queue", "worker", "flavor", "resource", primary_key=True),
        Column("hours", sa.Double, nullable=False),
        Column("lost_hours", sa.Double, nullable=False),
        Column("cost", sa.Double, nullable=False),
        Column("jobs", sa.Integer, nullable=False),
        Column("waited", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table("namespaces", *_texts("name", primary_key=True))
    op.create_table(
        "cursors",
        *_texts("worker", primary_key=True),
        *_texts("version"),
        Column("since", sa.Double, nullable=False),
        Column("heard", sa.Double, nullable=False),
    )
    op.create_table(
        "notices",
        Column("job_id", _ID, primary_key=True, autoincrement=False),
        *_texts("state", "destination", primary_key=True),
        Column("due", sa.Double),
        Column("tries", sa.Integer, nullable=False),
    )
    _partial_index("notices_due", "notices", ["due"], sa.column("due").is_not(None))
    writer = op.create_table("writer", Column("turn", sa.BigInteger, nullable=False))
    op.bulk_insert(writer, [{"turn": 0}])


def _create_records() -> None:
    op.create_table(
        "jobs",
        Column("id", _ID, primary_key=True),
        *_texts("uid", "namespace", "name", "kind", "user", "queue", "worker", "state", "cause"),
        Column("number", sa.BigInteger),
        *_texts("labels"),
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
    )
    op.create_index("jobs_by_uid", "jobs", ["uid"], unique=True)
    op.create_index("jobs_by_end", "jobs", ["ended"])
    op.create_index("jobs_by_namespace", "jobs", ["namespace", "ended"])
    op.create_index("jobs_by_user", "jobs", ["user", "ended"])
    op.create_index("jobs_by_name", "jobs", ["name", "namespace"])
    numbered = sa.column("number").is_not(None)
    _partial_index("jobs_by_number", "jobs", ["namespace", "number"], numbered)
    _partial_index("jobs_present", "jobs", ["id"], sa.column("gone") == sa.false())
    op.create_table(
        "manifests",
        Column("job_id", _ID, primary_key=True, autoincrement=False),
        Column("job", sa.LargeBinary, nullable=False),
        Column("files", sa.LargeBinary),
    )
    op.create_table(
        "attempts",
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
    )
    op.create_index("attempts_by_job", "attempts", ["job_id"])
    key = ["workload_uid", "number", "worker"]
    op.create_index("attempts_by_workload", "attempts", key, unique=True)
    op.create_table(
        "pods",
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
    _partial_index("pods_running", "pods", ["attempt_id"], sa.column("ended").is_(None))
