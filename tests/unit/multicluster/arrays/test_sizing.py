"""How wide and how long an array's chunks are."""

from random import Random

import pytest

from dispatcher.api.arrays.ledger import Pace
from dispatcher.multicluster.arrays import sizing
from dispatcher.multicluster.arrays.sizing import Outlook


def pace(seconds, tasks=10):
    return Pace(seconds * tasks, tasks)


def rounds(unfinished, seconds, *, slots=16, peak=16, is_closable=True, is_contended=False):
    outlook = Outlook(unfinished, {"a": slots}, peak, {"a": pace(seconds)} if seconds else {})
    return sizing.plan_rounds(outlook, "a", is_closable=is_closable, is_contended=is_contended)[0]


def ramp(room, paces):
    widths = []
    while (slots := sum(widths)) < room:
        widths.append(sizing.width_to_ask(room - slots, slots, 1, paces, is_last_round=False)[0])
    return widths


@pytest.mark.parametrize("room", [1, 16, 100, 20_000])
def test_any_number_of_pods_can_be_taken_from_a_new_array_in_whole_chunks(room):
    widths = sorted(ramp(room, {}))
    assert all(width <= 1 + sum(widths[:at]) for at, width in enumerate(widths))
    assert len(widths) <= 130


def test_short_tasks_take_all_the_room_in_one_chunk():
    assert ramp(100, {"a": pace(1)}) == [100]


def test_a_wide_array_lets_room_gather_except_for_its_last_round():
    assert sizing.width_to_ask(500, 960, 3, {}, is_last_round=False) == (61, 20)
    assert sizing.width_to_ask(500, 960, 3, {}, is_last_round=True) == (61, 1)


def test_a_worker_that_has_finished_nothing_gets_one_task_for_each_pod():
    assert rounds(20_000, None) == 1


def test_chunks_shrink_towards_the_end():
    sizes = [rounds(unfinished, 2) for unfinished in (5000, 320, 160, 80, 32, 16)]
    assert sizes == [15, 10, 5, 2, 2, 1]


def test_chunks_are_short_while_others_wait_or_if_they_cannot_be_closed():
    assert rounds(5000, 2, is_contended=True) == 5
    assert (rounds(5000, 600), rounds(5000, 600, is_closable=False)) == (4, 1)


def test_the_first_chunk_after_a_round_that_ended_at_once_leaves_tasks_for_the_others():
    assert rounds(4, 60, slots=1) == 1


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_round_that_ends_at_once_does_not_make_its_tasks_seem_short(seed):
    random, left = Random(seed), 1000
    measured = sizing.advance(Pace(), 1000 * 3600, 0, 1000)
    while left:
        finished = random.randint(1, left)
        measured, left = sizing.advance(measured, 0, finished, 1000), left - finished
    assert sizing.task_time(measured) > 2400


@pytest.mark.parametrize(("unfinished", "slow"), [(200, []), (20, ["c"]), (9, ["b", "c"])])
def test_only_the_last_tasks_are_kept_from_slow_workers(unfinished, slow):
    paces = {"a": pace(10), "b": pace(20), "c": pace(40), "new": pace(99, tasks=1)}
    outlook = Outlook(unfinished, {"a": 8, "b": 1}, 16, paces)
    assert sizing.too_slow(outlook, {"a": 8}) == slow


def test_no_worker_is_too_slow_while_no_faster_one_runs_tasks():
    assert sizing.too_slow(Outlook(1, {}, 16, {"a": pace(1), "b": pace(99)}), {}) == []
