"""Following a job's log through outages and attempts, against a fake manager."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from dispatcher.tasks import cancel
from kfleet.client.errors import Exit
from kfleet.client.jobs import waiting
from kfleet.client.jobs.logs import pod_log
from kfleet.client.jobs.logs import reader as logs
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.jobs.runs import Run, RunError
from kfleet.client.jobs.summary import summarize
from kfleet.sandbox.waiting import eventually
from tests.unit.client.jobs.test_log_lines import stamp
from tests.unit.client.objects import job, placed, pod

DOWN = RunError("worker gpu cannot be asked", "Try again.", Exit.UNREACHABLE)


class Stream:
    def __init__(self, manager, lines, start, follows):
        self.manager, self.lines, self.position, self.follows = manager, lines, start, follows
        self.epoch = manager.epoch

    async def __anext__(self):
        while self.epoch != self.manager.epoch or self.position == len(self.lines):
            if not self.follows:
                raise StopAsyncIteration
            await asyncio.sleep(0.005)
        self.position += 1
        return self.lines[self.position - 1]

    def __aiter__(self):
        return self


class Manager:
    """A fake of `Runs`. Raising `epoch` makes the open streams silent for good."""

    def __init__(self):
        self.attempt, self.ended, self.error, self.epoch = 1, "", None, 0
        self.files = {1: []}
        self.seen, self.problems = [], []
        self._clock = 0

    def summary(self):
        return summarize(
            job(suspend=False, ready=1, ended=self.ended), placed(attempt=self.attempt)
        )

    def say(self, *texts):
        for text in texts:
            self._clock += 1
            self.files.setdefault(self.attempt, []).append(
                stamp(self._clock) + f" {text}\n".encode()
            )

    async def get_with_archived(self, _, attempt, index):
        if self.error:
            raise self.error
        number = attempt or self.attempt
        pods = [pod(f"p{number}", {"running": {}}, phase="Running")] * (number in self.files)
        return Run(number, "gpu", pods)

    @asynccontextmanager
    async def log(self, _, attempt, name, container, options):
        if self.error:
            raise self.error
        lines = self.files[attempt]
        start = sum(line < options.get("sinceTime", "").encode()[:19] for line in lines)
        if tail := options.get("tailLines"):
            start = max(start, len(lines) - int(tail))
        yield Stream(self, lines, start, options.get("follow"))

    @asynccontextmanager
    async def followed(self, **choice):
        def write(data):
            self.seen += data.decode().splitlines()

        session = SimpleNamespace(client=None)
        reader = LogReader(
            session, self.summary(), LogOptions(**choice), write, self.tell, self.problems.append
        )
        following = asyncio.create_task(reader.follow())
        try:
            yield following
        finally:
            await cancel(following)

    def tell(self, remark):
        self.seen.append(remark)

    async def shows(self, line):
        await eventually(lambda: self.seen, lambda seen: line in seen, timeout=10, what=line)


@pytest.fixture
def manager(monkeypatch):
    made = Manager()

    async def refresh(session, job):
        return made.summary()

    monkeypatch.setattr(waiting, "refresh", refresh)
    monkeypatch.setattr(waiting, "_SHORTEST_PAUSE", 0.01)
    monkeypatch.setattr(logs, "Runs", lambda client: made)
    monkeypatch.setattr(logs, "_BRIEF_OUTAGE", 0.02)
    monkeypatch.setattr(logs, "_TIMEOUT_AFTER_END", 0.01)
    monkeypatch.setattr(pod_log, "PAUSE_SECONDS", 0.02)
    return made


async def test_an_outage_of_any_length_is_reported_and_then_cleared(manager):
    manager.say("one")
    async with manager.followed() as following:
        await manager.shows("one")
        manager.error, manager.epoch = DOWN, 1
        await eventually(lambda: manager.problems)
        manager.say("two")
        manager.error = None
        await manager.shows("two")
        manager.ended = "Complete"
        await asyncio.wait_for(following, 10)
    assert manager.seen == ["Attempt 1, on worker gpu:", "one", "two"]
    assert manager.problems == ["worker gpu cannot be asked", ""]


async def test_a_stream_that_dies_unnoticed_is_replaced_and_a_rotation_is_named(
    manager, monkeypatch
):
    monkeypatch.setattr(pod_log, "REOPEN_SECONDS", 0.1)
    manager.say("one")
    async with manager.followed():
        await manager.shows("one")
        manager.epoch = 1
        manager.say("lost")
        manager.files[1] = []
        manager.say("three")
        await manager.shows("three")
    assert "may be missing from the log of pod p1" in manager.seen[2]
    assert (len(manager.seen), manager.problems) == (4, [])


async def test_attempts_that_passed_during_an_outage_are_shown_in_order(manager):
    manager.say("old", "one")
    async with manager.followed(tail=1):
        await manager.shows("one")
        manager.epoch = 1
        manager.say("last words")
        manager.attempt = 3
        manager.say("three", "four")
        await manager.shows("four")
    assert manager.seen == [
        "Attempt 1, on worker gpu:",
        "Only the end of the log of pod p1 is shown, from 1 line back.",
        "one",
        "last words",
        "Attempt 2 has ended, and no log of it is left.",
        "Attempt 3, on worker gpu:",
        "three",
        "four",
    ]


async def test_an_attempt_whose_pods_went_during_an_outage_is_said_to_be_cut_short(manager):
    manager.say("one")
    async with manager.followed():
        await manager.shows("one")
        del manager.files[1]
        manager.attempt = 2
        manager.say("two")
        await manager.shows("two")
    assert manager.seen[2] == "The end of the log of pod p1 may be missing."


async def test_with_a_tail_of_none_nothing_that_comes_during_an_outage_is_lost(manager):
    manager.say("old")
    async with manager.followed(tail=0):
        await manager.shows("Attempt 1, on worker gpu:")
        manager.error, manager.epoch = DOWN, 1
        await eventually(lambda: manager.problems)
        manager.say("new")
        manager.error = None
        await manager.shows("new")
    assert "old" not in manager.seen


async def test_the_log_of_an_ended_job_is_not_waited_for_for_ever(manager):
    manager.ended, manager.error = "Complete", DOWN
    async with manager.followed() as following:
        with pytest.raises(RunError, match="cannot be asked"):
            await asyncio.wait_for(following, 10)


@pytest.mark.parametrize(
    ("options", "remark"),
    [
        ({}, "Showing pod a of 2; see --index, --all-pods."),
        ({"mention_flags": False}, "Showing pod a of 2."),
        ({"all_pods": True}, "5 pods are left out; ask for them with --index."),
        ({"all_pods": True, "mention_flags": False}, "5 pods are left out."),
    ],
)
async def test_a_remark_names_flags_only_if_they_are_wanted(manager, options, remark):
    async def get(*_):
        pods = [pod(name, {"running": {}}, phase="Running") for name in "ab"]
        return Run(1, "gpu", pods, omitted=5)

    manager.get_with_archived = get
    async with manager.followed(**options):
        await manager.shows(remark)
