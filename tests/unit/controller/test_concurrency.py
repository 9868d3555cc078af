import asyncio

import pytest

from dispatcher.controller.concurrency import MAX_CONCURRENCY, ConcurrencyLimit
from dispatcher.tasks import cancel
from kfleet.sandbox.waiting import eventually


@pytest.mark.parametrize(
    ("round_trip", "count"), [(0, 4), (0.002, 4), (0.151, 16), (9, MAX_CONCURRENCY)]
)
def test_a_distant_server_gets_more_slots(round_trip, count):
    assert ConcurrencyLimit(lambda: round_trip).count == count


def occupy(limit, count):
    inside = []

    async def work(number):
        slot = await limit.acquire()
        try:
            inside.append(number)
            await asyncio.Event().wait()
        finally:
            limit.release(slot)

    return inside, [asyncio.create_task(work(number)) for number in range(count)]


async def test_work_enters_in_order_as_slots_come_free_even_if_some_gives_up():
    limit = ConcurrencyLimit(lambda: 0)
    limit.slot_timeout = limit.longest_wait = 500
    inside, tasks = occupy(limit, 8)
    await eventually(lambda: inside == [0, 1, 2, 3])
    await cancel(tasks[4], tasks[0], tasks[1])
    await eventually(lambda: inside == [0, 1, 2, 3, 5, 6])
    await cancel(*tasks)


@pytest.mark.parametrize(("slot_timeout", "longest_wait"), [(0.01, 500), (500, 0.01)])
async def test_slow_work_holds_up_no_other(slot_timeout, longest_wait):
    limit = ConcurrencyLimit(lambda: 0)
    limit.slot_timeout, limit.longest_wait = slot_timeout, longest_wait
    inside, tasks = occupy(limit, 10)
    await eventually(lambda: len(inside) == 10)
    await cancel(*tasks)
