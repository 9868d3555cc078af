"""The watch of pods against a scripted API server: resuming, gaps, and samples."""

import pytest
from aiohttp import web

from dispatcher.api.formats.times import format_time
from dispatcher.tasks import Tasks
from kfleet.sandbox.waiting import eventually
from manager.archive.history import pod_replay
from manager.archive.history import writer as writer_module
from manager.archive.history.database import job_queries, pod_ledger
from manager.archive.history.database.connection import DatabaseError
from manager.archive.history.database.pod_ledger import Cursor
from manager.archive.history.pod_watch import PodWatch
from manager.archive.history.writer import RefusedError, Writer
from tests.unit.kube.server import hang, line, listing, serving, status, streaming
from tests.unit.manager.history.support import (
    HOUR,
    ended,
    exited,
    new_job,
    placed,
    pod_of,
    workload_of,
)

START = 1_700_000_000


@pytest.fixture
async def tasks(monkeypatch):
    monkeypatch.setattr(writer_module, "_GATHERING", 0.001)
    async with Tasks() as running:
        yield running


@pytest.fixture
async def writer(books, tasks):
    made = Writer(books.database)
    tasks.spawn("writes", made.run)
    return made


@pytest.fixture
async def worker(books, writer, tasks):
    """A scripted server, with `watch(cursor)`, and a `job` that has an attempt there."""
    async with serving() as server, await server.connect() as client:
        server.job = new_job(created=START)
        server.workload = placed(workload_of(server.job), "cloud", START)
        server.pod = pod_of(server.job, server.workload, START)
        books.follow("cloud")
        books.see(server.job, server.workload)

        def watch(cursor):
            made = PodWatch("cloud", cursor, lambda: client, writer, ())
            tasks.spawn("follow", made.follow)
            tasks.spawn("write", made.write)
            return made

        server.watch = watch
        yield server
        await tasks.stop()


def position(books):
    return books.ask(pod_ledger.read_cursors)[0].version


async def test_a_watch_resumes_and_finds_a_pod_that_came_and_went_meanwhile(books, worker):
    done = exited(worker.pod, START + HOUR)
    events = line("ADDED", worker.pod), line("MODIFIED", done), line("DELETED", done)
    worker.script = [listing(10**6), streaming(*events)]
    worker.watch(Cursor("cloud", "7", 0, 0))
    await eventually(lambda: position(books) == done["metadata"]["resourceVersion"])
    assert worker.requests[1].query["resourceVersion"] == "7"
    assert books.hours() == 1


@pytest.mark.parametrize(
    "answers", [lambda: [listing(9), status(410), listing(9), status(410)], lambda: [listing(5)]]
)
async def test_a_position_that_is_too_old_or_from_before_a_restore_leads_to_a_list(
    books, worker, answers
):
    books.see_pod(worker.pod)
    books.see(ended(worker.job, START + 2 * HOUR), worker.workload)
    worker.script = [*answers(), listing(6)]
    worker.watch(Cursor("cloud", "7", 0, START))
    await eventually(lambda: position(books) == "6")
    [pod], _ = books.of(job_queries.pods_of, worker.job, 9)
    assert (pod.state, books.hours()) == ("Stopped", 2)


@pytest.mark.parametrize("most_lists", [200, 3])
async def test_what_a_restarted_api_server_cannot_send_is_read_from_old_revisions(
    books, worker, most_lists, monkeypatch
):
    monkeypatch.setattr(pod_replay, "_MOST_LISTS", most_lists)
    states = {range(30, 71): worker.pod, range(71, 73): exited(worker.pod, START + HOUR)}

    async def answer(request):
        if "watch" in request.query:
            return status(410) if request.query["resourceVersion"] == "7" else await hang()
        revision = int(request.query.get("resourceVersion", 100))
        return listing(revision, *(pod for during, pod in states.items() if revision in during))

    worker.otherwise = answer
    worker.watch(Cursor("cloud", "7", 0, START))
    await eventually(lambda: position(books) == "100")
    [pod], _ = books.of(job_queries.pods_of, worker.job, 9)
    assert (pod.state, books.hours()) == ("Succeeded", 1)
    assert books.ask(pod_ledger.read_cursors)[0].since == 0


async def test_running_pods_are_sampled_where_the_cluster_has_metrics(books, worker, tasks):
    containers = [{"usage": {"cpu": "250000000n", "memory": "1024Ki"}}] * 2
    sample = {"metadata": worker.pod["metadata"], "containers": containers}

    async def answer(request):
        if request.path != "/apis/metrics.k8s.io/v1beta1/namespaces/vision/pods":
            await hang()
        items = [sample | {"timestamp": format_time(START + 100)}]
        return web.json_response({"metadata": {}, "items": items})

    worker.script, worker.otherwise = [listing(9, worker.pod)], answer
    watch = worker.watch(None)
    tasks.spawn("sample", lambda: watch.sample(0.01))
    [job] = await eventually(books.jobs, lambda jobs: jobs[0].peak_memory)
    assert (job.peak_memory, job.cpu_seconds) == (2 << 20, pytest.approx(50, abs=0.5))


async def test_a_bad_change_stops_no_other_and_an_outage_loses_none(books, writer, monkeypatch):
    monkeypatch.setattr(writer_module, "_RETRY", 0.001)
    outages = [DatabaseError("down")] * 2

    def good(ledger):
        pod_ledger.put_cursor(ledger, Cursor("cloud", "3", 0, 0))
        if outages:
            raise outages.pop()

    def bad(ledger):
        pod_ledger.put_cursor(ledger, Cursor("gpu", "4", 0, 0))
        raise ValueError

    with pytest.raises(DatabaseError):
        await writer.commit(good)
    with pytest.raises(RefusedError):
        await writer.commit(bad)
    writer.submit(bad)
    await writer.submit(good)
    assert [cursor.worker for cursor in books.ask(pod_ledger.read_cursors)] == ["cloud"]
