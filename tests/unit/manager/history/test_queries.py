"""Finding records, and the schema's migrations. Each test runs on both databases."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from dispatcher.api import keys
from dispatcher.api.reports.records import JobRecord
from dispatcher.kube.errors import ApiError
from manager.archive.history import parameters
from manager.archive.history.database import job_queries, schema
from manager.archive.history.database.connection import Database, DatabaseError, database_url
from tests.unit.manager.history.support import (
    HOUR,
    NOON,
    ended,
    left,
    new_job,
    placed,
    pod_of,
    workload_of,
)


def test_each_filter_selects_its_jobs(books):
    cats = new_job("fit-1", labels={"project": "cats", keys.JOB_NUMBER: "12"})
    moved = placed(left(placed(workload_of(cats), "gpu", NOON), NOON + 1), "cloud", NOON + 2, 2)
    books.see(ended(cats, NOON + HOUR), moved)
    dogs = new_job("fit-2", user="CN=bob,O=lab", labels={"project": "Cats"}, queue="spot")
    books.see(ended(dogs, NOON + 2 * HOUR, succeeded=False), gone=True)
    books.see(new_job("eval", "speech", created=NOON + 3 * HOUR, labels={"a_b": ""}))
    for query, names in (
        ({}, "eval fit-2 fit-1"),
        ({"since": "2030-01-31T13:30:00Z"}, "eval fit-2"),
        ({"until": "2030-01-31T13:00:00Z"}, "fit-2 fit-1"),
        ({"state": "Failed,Queued"}, "eval fit-2"),
        ({"user": "CN=bob,O=lab\nnobody"}, "fit-2"),
        ({"user": "' OR 1=1 --"}, ""),
        ({"queue": "spot"}, "fit-2"),
        ({"worker": "gpu"}, "fit-1"),
        ({"number": "12,13"}, "fit-1"),
        ({"name": "fit-*"}, "fit-2 fit-1"),
        ({"name": "fit_*"}, ""),
        ({"name": "fit-2", "uid": dogs["metadata"]["uid"][:8]}, "fit-2"),
        ({"words": "FIT spo", "kind": "job"}, "fit-2"),
        ({"words": "%"}, ""),
        ({"gone": "true"}, "fit-2"),
        ({"labelSelector": "project=cats"}, "fit-1"),
        ({"labelSelector": "project in (cats,Cats)"}, "fit-2 fit-1"),
        ({"labelSelector": "project,project!=cats"}, "fit-2"),
        ({"labelSelector": "!project,a_b="}, "eval"),
        ({"labelSelector": "project=c_ts"}, ""),
    ):
        page = books.ask(job_queries.find_jobs, parameters.job_query(query, None))
        assert [job.name for job in page.jobs] == names.split(), query
    assert books.names(namespaces=["speech"]) == ["eval"]
    assert books.names(namespaces=[]) == []
    assert books.ask(job_queries.get_job, "speech", cats["metadata"]["uid"]) is None
    assert books.ask(job_queries.list_namespaces) == ["speech", "vision"]
    assert [JobRecord.from_json(job.to_json()) for job in books.jobs()] == books.jobs()


def test_pages_skip_and_repeat_nothing_even_among_jobs_that_ended_together(books):
    for number in range(7):
        job = new_job(f"job-{number}")
        books.see(ended(job, NOON + number // 4) if number else job)
    workload = placed(workload_of(job), "cloud", NOON)
    books.see(job, workload)
    for index in range(5):
        books.see_pod(pod_of(job, workload, NOON, index=index))
    page, names = books.ask(job_queries.find_jobs, job_queries.JobQuery(limit=2)), []
    while names.extend(found.name for found in page.jobs) or page.next:
        page = books.ask(job_queries.find_jobs, job_queries.JobQuery(limit=2, after=page.next))
    assert names == [f"job-{number}" for number in (0, 6, 5, 4, 3, 2, 1)]
    first, after = books.of(job_queries.pods_of, job, 3)
    rest, after = books.of(job_queries.pods_of, job, 3, after)
    assert ([pod.index for pod in first + rest], after) == ([0, 1, 2, 3, 4], None)


@pytest.mark.parametrize(
    ("name", "value"),
    [("since", "May"), ("state", "Done"), ("number", "1e3"), ("limit", "0"), ("continue", "x")],
)
def test_an_invalid_parameter_is_refused_by_name(name, value):
    with pytest.raises(ApiError, match=f"{name} must be"):
        parameters.job_query({name: value}, None)


def test_the_migrations_make_exactly_the_schema_and_can_run_again(books):
    books.see(new_job())
    books.database.migrate()
    with books.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    assert books.names() == ["train"]


def test_a_migration_that_fails_leaves_nothing_and_a_later_schema_is_refused(new_url):
    url = new_url()
    database, engine = Database(url), sa.create_engine(url)
    with engine.begin() as connection:
        connection.execute(sa.text("CREATE TABLE writer (other INTEGER)"))
    with pytest.raises(DatabaseError, match="writer"):
        database.migrate()
    assert sa.inspect(engine).get_table_names() == ["writer"]
    with engine.begin() as connection:
        connection.execute(sa.text("DROP TABLE writer"))
    database.migrate()
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(DatabaseError, match="version 999, which a later kfleet wrote"):
        database.migrate()
    database.close()
    engine.dispose()


def test_errors_of_the_url_and_of_the_login_hold_no_password(server, tmp_path):
    for text in ("mysql://ada:hunter2@db/x", "hunter2", "postgresql://ada:hunter2@db:port/x"):
        with pytest.raises(DatabaseError, match="must be like") as raised:
            database_url(tmp_path, text)
        assert "hunter2" not in str(raised.value)
    url = database_url(tmp_path, f"{server.url()}\n").set(password="hunter2")
    with pytest.raises(DatabaseError, match="password authentication failed") as raised:
        Database(url).migrate()
    assert "hunter2" not in str(raised.value)
