import asyncio
import time

import pytest
from structlog.testing import capture_logs

from dispatcher.api.kinds import JOB
from dispatcher.controller.cluster import Cluster
from kfleet.sandbox.waiting import eventually
from tests.unit.kube.server import job, line, listing, status, streaming


@pytest.fixture
def follow(server, cluster, tasks):
    async def until(names, *script):
        server.script = list(script)
        informer = cluster.watch(JOB)
        tasks.spawn("cluster", cluster.run)
        await eventually(lambda: {stored.key[1] for stored in informer.store}, set(names).__eq__)
        return [request.query.get("resourceVersion", "list") for request in server.requests]

    return until


async def test_a_closed_watch_resumes_from_its_bookmark(follow):
    bookmark = line("BOOKMARK", {"metadata": {"resourceVersion": "9"}})
    added = streaming(line("ADDED", job("b", 10)))
    script = listing(5, job("a", 1)), streaming(bookmark, then_hang=False), added
    assert await follow("ab", *script) == ["list", "5", "9"]


@pytest.mark.parametrize("fault", ["410", "410 in the stream", "garbage"])
async def test_lost_history_leads_to_a_new_list(follow, fault):
    watch = {
        "410": status(410),
        "410 in the stream": streaming(line("ERROR", {"code": 410})),
        "garbage": streaming(b"<html>\n"),
    }[fault]
    requests = await follow("b", listing(5, job("a", 1)), watch, listing(9, job("b", 9)))
    assert requests[:3] == ["list", "5", "list"]


async def test_a_list_whose_token_expires_shows_nothing_of_its_first_pages(follow, cluster):
    heard = []
    cluster.watch(JOB).on_change(lambda _, new: heard.append(new.key[1]))
    first = listing(5, job("a", 1), **{"continue": "next"})
    await follow("b", first, status(410), listing(9, job("b", 9)))
    assert heard == ["b"]


async def test_a_half_open_watch_is_replaced(follow, cluster):
    informer = cluster.watch(JOB)
    informer.watch_seconds, informer.idle_margin = 0, 0.2
    requests = await follow("a", listing(5), streaming(), streaming(line("ADDED", job("a", 6))))
    assert requests[:3] == ["list", "5", "5"]


async def test_a_throttled_watch_waits_as_asked_and_does_not_list_again(follow):
    started = time.monotonic()
    script = listing(5), status(429, **{"Retry-After": "1"}), streaming(line("ADDED", job("a", 6)))
    assert await follow("a", *script) == ["list", "5", "5"]
    assert time.monotonic() - started >= 1


async def test_events_may_be_split_anywhere_and_be_very_large(follow, cluster):
    large = job("b", 7, annotations={"a": "x" * (5 << 20)})
    text = line("ADDED", job("a", 6)) + line("ADDED", large)
    await follow("ab", listing(5), streaming(text[:10], text[10:-1], text[-1:]))
    assert cluster.view.get(JOB, "ns", "b") == large


async def test_a_bad_object_or_handler_does_not_stop_the_others(follow, cluster):
    heard = []
    cluster.watch(JOB).on_change(lambda *_: 1 / 0)
    cluster.watch(JOB).on_change(lambda _, new: heard.append(new.key[1]))
    events = line("ADDED", {"metadata": {}}), line("ADDED", None), line("ADDED", job("b", 7))
    await follow("ab", listing(5, {"metadata": None}, job("a", 1)), streaming(*events))
    assert heard == ["a", "b"]


async def test_a_flood_leaves_the_loop_to_others(follow, cluster, tasks):
    turns, heard_in_turn = [0], []

    async def count_turns():
        while True:
            turns[0] += 1
            await asyncio.sleep(0)

    def slow_handler(*_):
        heard_in_turn.append(turns[0])
        time.sleep(0.001)

    tasks.spawn("others", count_turns)
    cluster.watch(JOB).on_change(slow_handler)
    flood = b"".join(line("MODIFIED", job("a", version)) for version in range(6, 200))
    await follow("az", listing(5), streaming(flood + line("ADDED", job("z", 200))))
    assert max(map(heard_in_turn.count, heard_in_turn)) <= 3


async def test_a_restart_lists_again_and_keeps_the_cache_meanwhile(follow, server, cluster):
    await follow("a", listing(5, job("a", 1)), streaming())
    informer = cluster.watch(JOB)
    await eventually(lambda: informer.watching)
    server.script = [listing(9, job("b", 9)), streaming()]
    cluster.restart_watches()
    assert not informer.watching
    assert cluster.view.get(JOB, "ns", "a")
    await eventually(lambda: informer.watching)
    assert [stored.key[1] for stored in informer.store] == ["b"]


async def test_a_kind_cannot_be_watched_with_two_selectors(cluster):
    assert cluster.watch(JOB, labels="a", optional=True) is cluster.watch(JOB, labels="a")
    assert not cluster.informers[JOB].optional
    with pytest.raises(ValueError, match="already watched"):
        cluster.watch(JOB)


async def test_a_failure_that_outlasts_one_broken_watch_is_logged_once(follow):
    broken = streaming(line("ERROR", {"code": 403}))
    with capture_logs() as logs:
        await follow("a", listing(5), broken, status(403), status(403), listing(9, job("a", 9)))
    assert [entry["event"] for entry in logs] == ["cannot list or watch"]


async def test_isolation_a_flood_is_read_at_the_set_rate_and_loses_nothing(server, client, tasks):
    flood = [line("MODIFIED", job("a", version)) for version in range(6, 306)]
    server.script = [listing(5), streaming(b"".join(flood))]
    cluster, heard = Cluster(client, events_per_second=200), []
    cluster.watch(JOB).on_change(lambda *_: heard.append(time.monotonic()))
    tasks.spawn("cluster", cluster.run)
    await eventually(lambda: len(heard) == 300)
    assert heard[-1] - heard[0] > 0.4
