"""The history's queries among ten million jobs, in SQLite and in PostgreSQL.

The ended jobs, with an attempt and a pod each, and a year of daily sums are written by SQL in bulk.
The running jobs, and those whose size is measured, go through the archive's own code.
"""

import asyncio
import os
import statistics
import tempfile
import time
from datetime import date
from pathlib import Path

import orjson
import sqlalchemy as sa

from dispatcher.integrations.registry import kind_of_owner
from manager.archive.history.database import pod_ledger, schema
from manager.archive.history.database.connection import Database, database_url
from manager.archive.history.database.job_queries import JobQuery, find_jobs
from manager.archive.history.database.ledger import open_ledger
from manager.archive.history.database.usage_queries import UsageQuery, sum_usage
from manager.archive.history.making.jobs import observe
from manager.archive.history.making.pods import observe_pod
from manager.recording.reports import Sighting
from tests.bench.support.figures import Figure
from tests.postgresql import postgresql
from tests.unit.manager.history import support

JOBS = int(os.environ.get("KFLEET_BENCH_JOBS", 10_000_000))
USERS, TEAMS, DAYS = 500, 50, 365
RECORDED = 1000
NOW = support.NOON

_START = int(NOW - DAYS * 86_400)
_REQUESTS = """'{"cpu": 2.0, "memory": 4.0, "nvidia.com/gpu": 1.0}'"""
_AT = f"{_START} + n * {DAYS * 86_400 / JOBS}"
_UID = "CAST(1000000000 + n AS TEXT) || '-00-4000-8000-000000000000'"
_USER = f"'user-' || (n % {USERS}) || '@example.org'"
_TEAM = f"'team-' || (n % {TEAMS})"
_WORKER = f"'worker-' || ((n + n / {USERS} % 4) % 10)"
_ROWS = {
    schema.jobs: {
        "id": "n",
        "uid": _UID,
        "namespace": _TEAM,
        "name": "'train-' || n",
        "kind": "'Job'",
        "user": _USER,
        "queue": "'main'",
        "worker": _WORKER,
        "state": "'Succeeded'",
        "cause": "''",
        "labels": "',kueue.x-k8s.io/queue-name=main,'",
        "requests": _REQUESTS,
        "submitted": f"{_AT} - 900",
        "started": f"{_AT} - 600",
        "ended": _AT,
        "attempts": "1",
        "cost": "0.5",
        "gone": "true",
        "version": "''",
    },
    schema.attempts: {
        "id": "n",
        "job_id": "n",
        "workload_uid": _UID,
        "worker": _WORKER,
        "user": _USER,
        "queue": "'main'",
        "flavor": "'a100'",
        "reason": "'Succeeded'",
        "message": "''",
        "number": "1",
        "requests": _REQUESTS,
        "prices": "'{}'",
        "started": f"{_AT} - 600",
        "ended": _AT,
        "waited": "300",
        "measured": "true",
    },
    schema.pods: {
        "attempt_id": "n",
        "uid": _UID,
        "name": "'train-' || n",
        "node": "'node'",
        "state": "'Succeeded'",
        "reason": "''",
        "requests": _REQUESTS,
        "started": f"{_AT} - 600",
        "ended": _AT,
        "exit_code": "0",
    },
    # Every user runs on four workers every day, which makes four rows for each.
    schema.usage: {
        "day": f"{_START // 86_400} + (n - 1) / {USERS * 16}",
        "namespace": _TEAM,
        "user": _USER,
        "queue": "'main'",
        "worker": _WORKER,
        "resource": f"CASE (n - 1) / {USERS * 4} % 4 WHEN 0 THEN '' WHEN 1 THEN 'cpu' "
        "WHEN 2 THEN 'memory' ELSE 'nvidia.com/gpu' END",
        "flavor": "'a100'",
        "hours": "4.5",
        "lost_hours": "0.25",
        "cost": "1.5",
        "jobs": "3",
        "waited": "900",
    },
}


async def run():
    with tempfile.TemporaryDirectory() as folder:
        figures = await asyncio.to_thread(_measure, "SQLite", database_url(Path(folder)))
    # Only the loading is spared the log. The figures are of reads, which these do not change.
    loading = {"wal_level": "minimal", "max_wal_senders": 0, "maintenance_work_mem": "1GB"}
    async with postgresql(max_parallel_maintenance_workers=0, **loading) as server:
        url = database_url(Path(), server.new_database())
        return figures + await asyncio.to_thread(_measure, "PostgreSQL", url)


def _measure(name, url):
    database, engine = Database(url), sa.create_engine(url)
    database.migrate()
    empty, start = _size(engine), time.process_time()
    _record(database, finished=True)
    cost, size = time.process_time() - start, _size(engine) - empty
    _fill(engine)
    _record(database, finished=False)

    def last_jobs(connection, number):
        query = JobQuery([f"team-{number % TEAMS}"], users=[f"user-{number}@example.org"])
        jobs = find_jobs(connection, query).jobs
        assert len(jobs) == 100
        return jobs

    def by_name(connection, number):
        query = JobQuery([f"team-{number % TEAMS}"], name=f"train-{number}")
        [job] = find_jobs(connection, query).jobs
        return [job]

    def month(*by):
        query = UsageQuery(date(2029, 12, 1), date(2030, 1, 1), by)
        return lambda connection, _: sum_usage(connection, query, NOW + 3600)

    figures = [
        Figure(f"{name}: {title}", _median(database, ask, times), "ms", at_most=target)
        for title, ask, times, target in (
            (f"a user's last 100 of {JOBS:,} jobs", last_jobs, 21, 100),
            ("a job by its name", by_name, 21, 100),
            ("a month's usage by team and worker", month("team", "worker"), 5, 2000),
            ("a month's usage by day and team", month("day", "team"), 5, 2000),
        )
    ]
    database.close()
    engine.dispose()
    return [
        *figures,
        Figure(f"{name}: a job with its attempt, pod and manifest", size / RECORDED, "bytes"),
        Figure(f"{name}: the archive's CPU time to record one", 1000 * cost / RECORDED, "ms"),
    ]


def _median(database, ask, times):
    """Each time asks for another user, and includes making the answer's JSON."""
    taken = []
    for number in range(1, times + 1):
        start = time.perf_counter()
        with database.reading() as connection:
            assert len(orjson.dumps([row.to_json() for row in ask(connection, number * 23)])) > 2
        taken.append(time.perf_counter() - start)
    return 1000 * statistics.median(taken)


def _record(database, *, finished):
    for first in range(0, RECORDED, 100):
        with open_ledger(database, NOW) as ledger:
            for number in range(first, first + 100):
                job = support.new_job(f"run-{number}", f"team-{number % TEAMS}")
                workload = support.placed(support.workload_of(job), "worker-1", NOW)
                pod = support.pod_of(job, workload, NOW)
                if finished:
                    job, pod = support.ended(job, NOW + 600), support.exited(pod, NOW + 600)
                sighting = Sighting(kind_of_owner(job), job, [workload], finished)
                ledger.record(observe(sighting, lambda _: {"cpu": 0.04}, NOW))
                pod_ledger.record_pod(ledger, observe_pod(pod, "worker-1", (), NOW))


def _size(engine):
    with engine.connect() as connection:
        if engine.name == "sqlite":
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        else:
            query = "SELECT pg_database_size(current_database())"
        return connection.exec_driver_sql(query).scalar()


def _fill(engine):
    is_sqlite = engine.name == "sqlite"
    with engine.connect() as connection:
        for pragma in ("synchronous = OFF", "cache_size = -1000000") if is_sqlite else ():
            connection.exec_driver_sql(f"PRAGMA {pragma}")
        for table, values in _ROWS.items():
            count = DAYS * USERS * 16 if table is schema.usage else JOBS
            table.drop(connection)
            connection.execute(sa.schema.CreateTable(table))
            numbers = f"generate_series(1, {count}) AS numbers(n)"
            if is_sqlite:
                more = f"SELECT n + 1 FROM up WHERE n < {count}"
                numbers = f"(WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL {more}) SELECT n FROM up)"
            names = ", ".join(f'"{name}"' for name in values)
            rows = f"SELECT {', '.join(values.values())} FROM {numbers}"
            connection.execute(sa.text(f"INSERT INTO {table.name} ({names}) {rows}"))
            for index in table.indexes:
                index.create(connection)
            if "id" in values and not is_sqlite:
                connection.exec_driver_sql(f"SELECT setval('{table.name}_id_seq', {count})")
            connection.commit()
        if not is_sqlite:
            connection.exec_driver_sql("ANALYZE")  # As autovacuum would have.
            connection.commit()
