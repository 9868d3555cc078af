"""A checkpoint whose writer was cut off does not replace the last good copy."""

import asyncio
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock

import pytest

from dispatcher.jobframework.files.plan import Place
from dispatcher.jobframework.files.pods import CommandEnd
from manager.archive.store import CHECKPOINT
from manager.archive.transfer import collection
from manager.archive.transfer.copies import Snapshot
from manager.archive.transfer.listings import Listing, Stat
from tests.unit.manager.archive.support import JOB, make_store

GOOD, LARGE = 10, 1 << 30
PLACE = Place("/work", "", ("state",))


def listing(time, size, changed):
    return Listing(time, {"state": Stat(0o100644, size, 1, changed, changed)})


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Collects from a pod whose last copy has GOOD bytes. Any signal comes at the time 100."""

    async def make(now, end, at_signal=None):
        store = make_store(tmp_path / "store")
        async with store.writer(JOB.namespace) as writer:
            await writer.add_file("state", 0o644, bytes(GOOD))
            await writer.commit(store.job(JOB), CHECKPOINT)
        monkeypatch.setattr(collection, "JobRef", SimpleNamespace(of=lambda _: JOB))
        monkeypatch.setattr(collection, "command_end", lambda _: end)
        link = MagicMock(stops=nullcontext())
        link.archive.store = store
        plan = SimpleNamespace(checkpoint=[PLACE], has_outputs=False)
        metadata = {"namespace": "team", "name": "a", "uid": "1", "creationTimestamp": "then"}
        waiter = SimpleNamespace(pod={"metadata": metadata})
        made = collection.Collection(link, waiter, MagicMock(plan=plan, task=""))
        made._copier.look = AsyncMock(return_value=Snapshot({PLACE: listing(200, *now)}))
        signalled = listing(100, *at_signal) if at_signal else Listing()
        made._copier.recall = AsyncMock(return_value=signalled)
        made._copier.copy = AsyncMock()
        return made

    return make


def check(made, is_torn):
    reasons = [call.args[1] for call in made._assignment.warn.call_args_list]
    assert reasons == ["CheckpointNotSaved"] * is_torn
    assert made._copier.copy.await_count == (0 if is_torn else 1)


@pytest.mark.parametrize("step", ["_after_end", "_during_stop"])
@pytest.mark.parametrize(
    ("exit_code", "now", "is_torn"),
    [
        (137, (GOOD, 89), True),
        (137, (5, 60), False),
        (1, (5, 90), True),
        (1, (0, 85), True),
        (1, (GOOD, 90), False),
        (0, (5, 90), False),
    ],
)
async def test_a_command_that_ended_by_itself(make, step, exit_code, now, is_torn):
    end = CommandEnd(exit_code, 90)
    made = await make(now, end, at_signal=now)
    await getattr(made, step)(end)
    check(made, is_torn)


STOPS = [
    ((LARGE, 100), (LARGE, 100), True),
    ((LARGE, 100), (2 * LARGE, 103), False),
    ((LARGE, 40), (LARGE, 40), False),
    ((5, 100), (5, 100), True),
    ((0, 100), (0, 100), True),
    ((GOOD, 40), (5, 103), True),
    ((GOOD, 40), (GOOD, 103), False),
    ((5, 40), (5, 40), False),
]


@pytest.mark.parametrize(("at_signal", "now", "is_torn"), STOPS)
async def test_a_command_that_ended_on_the_signal(make, at_signal, now, is_torn):
    made = await make(now, end := CommandEnd(143, 103), at_signal)
    await made._during_stop(end)
    check(made, is_torn)


async def test_a_command_that_saved_and_ended_before_the_sidecar_got_the_signal(make):
    made = await make((GOOD, 99), end := CommandEnd(143, 99), (GOOD, 99))
    await made._during_stop(end)
    check(made, is_torn=False)


async def test_a_command_that_was_killed_as_it_saved_on_the_signal(make):
    made = await make((GOOD, 103), end := CommandEnd(137, 103), (GOOD, 40))
    await made._during_stop(end)
    check(made, is_torn=True)


@pytest.mark.parametrize(("at_signal", "now", "is_torn"), STOPS)
async def test_a_command_that_outlasts_the_signal(make, monkeypatch, at_signal, now, is_torn):
    monkeypatch.setattr(collection, "_STOP_POLL", 0)
    made = await make(now, None, at_signal)
    look = made._copier.look
    look.side_effect = [look.return_value, look.return_value, asyncio.CancelledError]
    with pytest.raises(asyncio.CancelledError):
        await made._save_while_stopping()
    check(made, is_torn)
