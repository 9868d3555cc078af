"""What a backlog costs the admission loop."""

import asyncio
from unittest import mock

import pytest

from dispatcher.api import kinds
from dispatcher.server.metrics.scrape import scrape
from tests.bench.support.admission_loop import QUOTA, Admitting

BACKLOG = 450


@pytest.fixture
def admitting():
    """The first queue is full, with a backlog that takes several steps to read."""
    admitting = Admitting(queues=0)
    for name in ("full", "other"):
        admitting.add_queue(name)
    for _ in range(1 + BACKLOG):
        admitting.submit("full", QUOTA, priority=0)
    return admitting


async def test_a_backlog_is_explained_once_and_then_left_alone(admitting):
    writes = admitting.cluster.writes
    async with admitting.leading():
        await admitting.settled()
        assert writes[kinds.WORKLOAD] == 1 + BACKLOG
    async with admitting.leading() as loop:
        await admitting.settled()
        assert writes[kinds.WORKLOAD] == 1 + BACKLOG
        assert loop.admitter.step(0.0).wake_at is None
        with mock.patch.object(loop._explained, "send", wraps=loop._explained.send) as due:
            new = admitting.submit("full", QUOTA, priority=0)
            await admitting.settled()
        assert {call.args[0] for call in due.call_args_list} == {new}
        assert writes[kinds.WORKLOAD] == 2 + BACKLOG


async def test_an_admission_goes_before_the_reasons_that_are_due(admitting):
    async with admitting.leading():
        while len(admitting.runners["waiting-reasons"].queue) < BACKLOG - 50:
            await asyncio.sleep(0)
        small = admitting.submit("other", 1)
        while small not in admitting.cluster.running:
            await asyncio.sleep(0)
        assert len(admitting.runners["waiting-reasons"].queue) > BACKLOG - 100


async def test_no_status_is_written_from_a_backlog_that_is_half_read(admitting):
    counts = []

    def changed(_, new):
        if new.key[1] == "full" and (status := new.load().get("status")):
            counts.append(status["pendingWorkloads"] + status["reservingWorkloads"])

    async with admitting.leading():
        admitting.cluster.watch(kinds.CLUSTER_QUEUE).on_change(changed)
        await admitting.until(lambda: counts)
        assert b'kueue_reserving_active_workloads{cluster_queue="full"' in await scrape()
    assert counts[0] == 1 + BACKLOG
    assert b"kueue_reserving_active_workloads" not in await scrape()
