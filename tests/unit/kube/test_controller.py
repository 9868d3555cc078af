import asyncio

import orjson
import pytest
from aiohttp import web
from structlog.testing import capture_logs

from dispatcher.api.actions import Create, RecordEvent, RequeueAfter
from dispatcher.api.kinds import JOB
from dispatcher.controller import events
from dispatcher.controller.declaration import Controller
from dispatcher.controller.runner import Runner
from dispatcher.controller.work_queue import WorkQueue
from kfleet.sandbox.waiting import eventually
from tests.unit.kube.server import job, status


def start(tasks, cluster, decide, *keys):
    controller = Runner(Controller("test", decide), cluster)
    for key in keys:
        controller.enqueue(key)
    return controller, tasks.spawn("controller", controller.run)


async def test_a_key_waits_once_and_is_never_given_out_twice_at_a_time():
    queue = WorkQueue()
    for key in "aab":
        queue.add(key)
    assert await queue.get() == "a"
    queue.add("a")
    queue.add("c")
    assert [await queue.get(), await queue.get()] == ["b", "c"]
    queue.done("a")
    assert (await queue.get(), len(queue)) == ("a", 0)


async def test_the_earliest_delay_counts_and_a_change_does_not_wait_for_a_back_off():
    queue = WorkQueue(first_delay=500, longest_delay=500)
    for delay in (500, 0.01, 500):
        queue.add("timed", delay)
    queue.retry("failed")
    queue.add("failed")
    assert [await queue.get(), await queue.get()] == ["failed", "timed"]
    queue.flush_timers()


@pytest.mark.parametrize(("code", "warnings"), [(409, 0), (404, 0), (422, 1)])
async def test_a_failed_write_ends_the_actions_and_is_decided_again(
    server, cluster, tasks, code, warnings
):
    decisions = [[Create(JOB, job("a", 1)), Create(JOB, job("never", 1))], []]
    server.script = [status(code)]
    with capture_logs() as logs:
        start(tasks, cluster, lambda *_: decisions.pop(0), "a")
        await eventually(lambda: not decisions)
    assert (len(server.requests), len(logs)) == (1, warnings)


async def test_a_decision_that_crashes_backs_off_only_its_own_key(cluster, tasks):
    decided = []

    def decide(key, _now):
        decided.append(key)
        if key == "bad":
            raise KeyError("spec")
        return [RequeueAfter(0.001)] if decided.count(key) < 20 else []

    with capture_logs():
        controller, _ = start(tasks, cluster, decide, "bad", "good")
        await eventually(lambda: decided.count("good") == 20 and decided.count("bad") > 1)
    assert controller.queue.failures("bad") == decided.count("bad") < 10


async def test_a_key_that_was_cut_short_is_taken_up_by_the_next_run(server, cluster, tasks):
    controller, running = start(tasks, cluster, lambda *_: [Create(JOB, job("a", 1))], "a")
    await eventually(lambda: server.requests)
    running.cancel()
    await asyncio.wait([running])
    tasks.spawn("again", controller.run)
    await eventually(lambda: len(server.requests) == 2)


async def test_a_crashed_task_starts_again(tasks):
    outcomes = [ValueError("first"), None]

    async def run():
        if error := outcomes.pop(0):
            raise error

    with capture_logs() as logs:
        await tasks.spawn("flaky", run)
    assert (outcomes, [entry["task"] for entry in logs]) == ([], ["flaky"])


async def test_events_are_joined_shortened_and_bounded(server, client, tasks, monkeypatch):
    sent = []

    async def accept(request):
        sent.append(orjson.loads(await request.read()))
        return web.json_response({"metadata": {"namespace": "ns", "name": "event"}})

    server.otherwise = accept
    monkeypatch.setattr(events, "MAX_WAITING", 2)
    recorder = events.EventRecorder(client)
    recorder.repeat_interval = 0.05
    long, short, dropped = (
        RecordEvent(JOB, "ns", "a", "uid", "Reason", text) for text in ("é" * 999, "short", "no")
    )
    for event in (long, short, dropped, long):
        recorder.record(event)
    tasks.spawn("events", recorder.run)
    await eventually(lambda: len(sent) == 2)
    for _ in range(3):
        recorder.record(long)
    await eventually(lambda: len(sent) == 3)
    assert [(body.get("message"), body["count"]) for body in sent] == [
        ("é" * 510 + "...", 2),
        ("short", 1),
        (None, 5),
    ]
