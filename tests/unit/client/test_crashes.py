"""A crash behind `--watch` or the dashboard is reported once, and nothing else is logged."""

import asyncio

import pytest
import structlog

from dispatcher.controller.cluster import Cluster
from dispatcher.tasks import notify
from kfleet.client.crashes import report_crashes
from kfleet.client.session import Session
from kfleet.client.watch import watching
from kfleet.dashboard import feed
from tests.unit.kube.server import serving


@pytest.fixture(autouse=True)
def restored_log():
    configuration = structlog.get_config()
    yield
    structlog.configure(**configuration)


@pytest.mark.parametrize(
    "follow", [lambda session: watching(session, "team", {}), feed.following], ids=["watch", "page"]
)
async def test_a_task_that_keeps_crashing_is_reported_once(follow, monkeypatch, capsys):
    told, starts, recovered = [], [], asyncio.Event()

    async def crash_twice(_cluster):
        starts.append(None)
        if len(starts) < 3:
            raise KeyError(f"start {len(starts)}")
        recovered.set()

    async def nothing(*_):
        return ""

    monkeypatch.setattr(Cluster, "run", crash_twice)
    monkeypatch.setattr(feed, "_choose_namespace", nothing)
    monkeypatch.setattr(feed, "listable", nothing)
    monkeypatch.setattr(feed, "served_kinds", nothing)
    async with (
        asyncio.timeout(10),
        serving() as server,
        await server.connect() as client,
        follow(Session(client, "team", notify=told.append)),
    ):
        await recovered.wait()

    (crash,) = [line for line in told if "bug" in line]
    assert crash.startswith(
        "Warning: a task crashed and will start again (caches), due to a bug in kfleet: "
        f"KeyError('start 1') at {__file__}, line "
    )
    assert capsys.readouterr() == ("", "")


def test_each_different_crash_is_reported_and_other_entries_are_dropped(capsys):
    told = []
    report_crashes(told.append)

    def divide():
        return 1 / 0

    for _ in range(2):
        notify([divide])
        structlog.get_logger().error("an answer could not be read", exc_info=ValueError("bad"))
        try:
            divide()
        except ZeroDivisionError:
            structlog.get_logger().warning("a watch failed")

    handler, answer = told
    assert "a handler failed" in handler
    assert "ZeroDivisionError" in handler
    assert answer.endswith("could not be read, due to a bug in kfleet: ValueError('bad')")
    assert capsys.readouterr() == ("", "")
