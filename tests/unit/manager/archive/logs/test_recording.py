import asyncio
import math
import random

import pytest

from dispatcher.kube.errors import ApiError
from kfleet.sandbox.waiting import eventually
from manager.archive.logs import container_recorder, reading, storage
from manager.archive.logs.streams import Streams
from tests.unit.manager.archive.logs.support import DOWN, START, Site
from tests.unit.manager.archive.support import JOB, noise, stored, write

ROTATED = "the node had rotated the log before the archive could read it."


@pytest.fixture
async def site(tmp_path, monkeypatch):
    for name in ("_PAUSE", "_TICK", "_STATUS_LAG", "_SILENCE_AFTER_DELETION", "_LONGEST_BACKOFF"):
        monkeypatch.setattr(container_recorder, name, 0.01)
    for module in (storage, reading, container_recorder):
        monkeypatch.setattr(module, "SEGMENT", 512)
    made = Site(tmp_path)
    yield made
    await made.kill()


@pytest.mark.parametrize("seed", range(8))
async def test_kills_and_broken_links_lose_and_double_nothing(site, seed):
    chance, said = random.Random(seed), []
    site.start()
    for step in range(14):
        texts = [f"{step}.{n} " + "x" * chance.choice((0, 30, 900)) for n in range(3)]
        site.kubelet.say(*texts, seconds=chance.choice((0, 0.25, 2)))
        said += texts
        for _ in range(chance.choice((1, 5, 40))):
            await asyncio.sleep(chance.choice((0, 0, 0.001)))
        site.kubelet.error = DOWN if chance.random() < 0.2 else None
        if chance.random() < 0.3:
            await site.kill()
            site.start()
    site.kubelet.error = None
    assert await site.end() == said


async def test_a_followed_log_is_whole_across_rotations(site):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    for text in ("two", "three"):
        site.kubelet.say(text)
        site.kubelet.rotate()
    assert await site.end() == ["one", "two", "three"]


@pytest.mark.parametrize("later", [["three"], []])
async def test_what_a_rotation_takes_during_an_outage_is_marked_at_its_place(site, later):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    await site.kill()
    site.kubelet.say("two")
    site.kubelet.rotate()
    site.kubelet.say(*later)
    site.kubelet.exited = True
    site.start()
    what = "Lines from to" if later else "The end of the log"
    assert await site.end() == ["one", f"[kfleet] {what} may be missing: {ROTATED}", *later]


async def test_a_log_that_was_rotated_before_it_was_first_read_says_so(site):
    site.kubelet.say("one")
    site.kubelet.rotate()
    site.kubelet.say("two", seconds=60)
    site.start()
    assert await site.end() == [f"[kfleet] Lines from before may be missing: {ROTATED}", "two"]


async def test_a_pod_that_is_deleted_on_a_dead_node_is_marked_and_counts_as_failed(site):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    site.kubelet.hangs = True
    site.kubelet.say("two")
    site.report(deleting=True)
    site.state.set_gone()
    await asyncio.wait_for(site.task, 10)
    first, remark = await site.stored()
    assert (first, site.state.summary["phase"]) == ("one", "Failed")
    assert "The end of the log may be missing: the pod was removed" in remark


async def test_a_stream_that_ends_properly_because_its_node_died_is_not_taken_for_the_end(site):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    site.kubelet.exited = True
    await eventually(lambda: site.recorder.containers["main"]._stream_ended_at)
    site.kubelet.error = ApiError(500, "InternalError", "no route to host")
    await eventually(lambda: site.recorder.containers["main"].problem)
    site.state.set_gone()
    await asyncio.wait_for(site.task, 10)
    assert "The end of the log may be missing" in (await site.stored())[-1]


async def test_a_stream_that_has_died_in_silence_is_found_out(site, monkeypatch):
    monkeypatch.setattr(container_recorder, "_PROBE_AFTER", 0.02)
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    site.kubelet.hangs = True
    site.kubelet.say("two")
    await eventually(lambda: site.recorder.containers["main"]._failures)
    site.kubelet.hangs = False
    assert await site.end() == ["one", "two"]


async def test_a_stream_that_outlasts_a_silent_outage_loses_nothing_to_a_rotation(site):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    site.kubelet.hangs = site.is_lost = True
    await eventually(lambda: site.recorder.containers["main"].problem)
    site.kubelet.say("two")
    site.kubelet.rotate()
    site.kubelet.hangs = site.is_lost = False
    await eventually(lambda: not site.recorder.containers["main"].problem)
    assert await site.end() == ["one", "two"]


@pytest.mark.parametrize("is_running", [True, False])
async def test_each_run_of_a_container_that_restarts_is_kept(site, is_running):
    site.start()
    site.kubelet.say("one")
    await site.has("one")
    if not is_running:
        await site.kill()
    site.kubelet.say("crash")
    site.kubelet.restart()
    site.kubelet.say("again", seconds=60)
    site.report() if is_running else site.start()
    restarted = "[kfleet] The container has restarted (restart 1)."
    assert await site.end() == ["one", "crash", restarted, "again"]


async def test_a_node_that_has_lost_an_ended_containers_log_is_not_asked_for_ever(site):
    site.kubelet.error = ApiError(400, "BadRequest", "container is terminated")
    site.start()
    assert await site.end() == [
        "[kfleet] The end of the log may be missing: container is terminated."
    ]


async def test_the_middle_of_a_log_that_is_too_large_is_dropped(site):
    site.settings = {"maxLogSize": 10 * 512}
    site.start()
    site.kubelet.say(*(f"line {n}" for n in range(400)))
    lines = await site.end()
    [gap] = [line for line in lines if "larger than the archive keeps" in line]
    after = lines[lines.index(gap) + 1 :]
    assert lines[0] == "line 0" and after == [f"line {n}" for n in range(400 - len(after), 400)]
    assert len(stored(site.folder, "segments")) == 10
    assert (await site.stored(lines=300))[-len(after) :] == after


async def test_logs_leave_room_for_outputs_and_go_on_when_the_quota_is_raised(site):
    site.settings = {"quota": 200 << 10}
    site.start()
    said = [noise(200, seed).hex() for seed in range(80)]
    site.kubelet.say(*said)
    await eventually(lambda: site.recorder.containers["main"].cannot_store)
    await write(site.store, {"model": b"weights"})
    site.store.quota = lambda _: 1 << 30
    assert await site.end() == said


async def test_rewriting_a_record_does_not_use_up_the_quota(site):
    site.start()
    for number in range(8):
        site.kubelet.say(number, seconds=0)
        await site.has(str(number))
    assert await site.store.space(JOB.namespace).used() == 4 * 4096


async def test_a_tail_and_a_time_are_found_across_segments(site):
    site.start()
    said = [f"{n} " + "x" * (n * 53 % 700) for n in range(20)]
    site.kubelet.say(*said, seconds=1)
    await site.end()
    for count in (0, 1, 7, 20, 99):
        assert await site.stored(lines=count) == said[max(0, 20 - count) :]
    for second in (0, 1, 12.9, 21):
        assert await site.stored(since=START + second) == said[max(0, int(second) - 1) :]


class Log:
    def __init__(self, urgency):
        self.urgency = lambda: urgency


async def test_lasting_streams_go_to_the_logs_that_need_them_and_stay_within_the_bound():
    streams, opened, follows = Streams("test", 4), set(), {}

    async def read(log):
        async with streams.turn(log) as follows[log]:
            opened.add(log)
            assert len(opened) <= 4
            await asyncio.sleep(0.001)
            while streams.may_follow(log):
                await asyncio.sleep(0.001)
            opened.remove(log)

    logs = [Log(n) for n in (0, 1e6, 0, *[0] * 20, 1e5, math.inf, 1.5e5)]
    tasks = []
    for log in logs:
        tasks.append(asyncio.create_task(read(log)))
        await asyncio.sleep(0)
    await eventually(lambda: sum(task.done() for task in tasks) == len(logs) - 3)
    assert sorted(log.urgency() for log in opened) == [1e5, 1e6, math.inf]
    streams._followers.clear()
    await asyncio.gather(*tasks)
