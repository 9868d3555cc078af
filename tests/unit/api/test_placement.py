from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.api.conditions import MAX_MESSAGE, find_condition
from dispatcher.api.placement import (
    Placement,
    UnreadablePlacementError,
    Winner,
    decode,
    encode,
    write_placement,
)
from dispatcher.api.reports.history import HISTORY, History, read_history, write_history
from dispatcher.api.workloads import is_placed

names = st.text("abc-", min_size=1, max_size=8)
moments = st.integers(1, 2 * 10**12).map(lambda milliseconds: milliseconds / 1000)
counts = st.integers(1, 1000)
winners = st.builds(
    Winner,
    worker=names,
    remote_uid=names,
    since=moments,
    offsets=st.dictionaries(names, counts, max_size=2),
    fence_seconds=st.integers(0, 500),
    loss_policy=st.sampled_from(["", "requeue", "wait", "fence"]),
    lost_at=st.none() | moments,
    stopping_since=st.none() | moments,
)
placements = st.builds(
    Placement,
    attempt=counts,
    check=names,
    framework=names,
    job=names,
    nominated=st.lists(names, max_size=20),
    racing_since=st.none() | moments,
    winner=st.none() | winners,
    failures=st.dictionaries(names, st.tuples(counts, moments), max_size=20),
    unconfirmed=st.lists(st.tuples(names, counts), max_size=20),
)


@settings(derandomize=True, max_examples=60)
@given(placements)
def test_a_record_reads_back_whole(placement):
    assert decode(encode(placement)) == placement


def test_no_field_is_lost_or_shared_between_two_readings():
    winner = Winner("a", "u", 1.0, {"failed": 2}, 3, "wait", 4.0, 5.0, 5.5, 5.75, {"main": 2})
    full = Placement(
        *(6, "check", "batch/job", "job", ["b"], 7.0, winner, {"c": (8, 9.0)}, [("d", 10)]),
        *({"Secret/s": "sent"}, ("e", 11), 12.0, 13, "f", 14.0, True, ["spot"], "b"),
        *({"g": "it forbids the job's pods"}, 15.0, 16, 17),
        *(18.0, "worker h", 19.0, 20.0, {"main": {"cpu": 21}}),
    )
    assert encode(full) == (
        '{"v":1,"attempt":6,"check":"check","framework":"batch/job","job":"job","nominated":["b"],'
        '"racingSince":7.0,"failures":{"c":[8,9.0]},"owed":[["d",10]],"cargo":{"Secret/s":"sent"},'
        '"home":["e",11],"nominatedAt":12.0,"turn":13,"preempting":"f","preemptingSince":14.0,'
        '"parked":true,"parkedFlavors":["spot"],"headStart":"b",'
        '"rejections":{"g":"it forbids the job\'s pods"},"rejectedAt":15.0,'
        '"rejectedGeneration":16,"retryRound":17,"restoreSeen":18.0,"unknownFate":"worker h",'
        '"rejectedSince":19.0,"declinedSince":20.0,"requests":{"main":{"cpu":21}},'
        '"winner":"a","copyUID":"u","since":1.0,"offsets":{"failed":2},'
        '"fenceSeconds":3,"lossPolicy":"wait","lostAt":4.0,"stoppingSince":5.0,"sender":5.5,'
        '"workerRestoreSeen":5.75,"counts":{"main":2}}'
    )
    full.chunk = True
    assert encode(full).startswith('{"v":2,')
    first, second = decode(encode(full)), decode(encode(full))
    assert first == second == full
    for one, other in ((first, second), (first.winner, second.winner)):
        for field in fields(one):
            value = getattr(one, field.name)
            assert value, f"give {field.name} a value in this test"
            if isinstance(value, list | dict | Winner):
                assert value is not getattr(other, field.name)


def test_the_first_stored_format_stays_readable():
    stored = (
        '{"v":1,"attempt":2,"check":"dispatch","framework":"batch/job","job":"a",'
        '"nominated":["gpu"],"racingSince":30.5,'
        '"failures":{"cloud":[2,12.0]},"owed":[["cloud",1]],"winner":"on-prem","copyUID":"u",'
        '"since":10.25,"offsets":{"failed":3},"fenceSeconds":405,"lostAt":20.0,"later":true}'
    )
    winner = Winner("on-prem", "u", 10.25, {"failed": 3}, 405, lost_at=20.0)
    failures, unconfirmed = {"cloud": (2, 12.0)}, [("cloud", 1)]
    assert decode(stored) == Placement(
        2, "dispatch", "batch/job", "a", ["gpu"], 30.5, winner, failures, unconfirmed
    )


@pytest.mark.parametrize(
    "text", ["", "[]", "null", '{"v":2,"attempt":1}', '{"v":1}', '{"v":1,"attempt":1,"winner":"a"}']
)
def test_a_record_that_is_not_ours_is_never_guessed_at(text):
    with pytest.raises(UnreadablePlacementError):
        decode(text)


@pytest.mark.parametrize(
    "field", ['"nominated":"gpu"', '"failures":{"a":[1]}', '"home":null', '"turn":"1"', '"owed":{}']
)
def test_a_field_of_the_wrong_type_makes_the_record_unreadable(field):
    with pytest.raises(UnreadablePlacementError):
        decode(f'{{"v":1,"attempt":1,{field}}}')


def test_the_longest_records_fit_in_their_conditions():
    workers = [f"{number:03}".ljust(253, "x") for number in range(200)]
    placement = Placement(
        nominated=workers[:20],
        winner=Winner(workers[0], "u", 1.0),
        failures=dict.fromkeys(workers, (9, 1.0)),
        unconfirmed=[(worker, 1) for worker in workers],
    )
    assert len(encode(placement)) < MAX_MESSAGE
    history = History(dict.fromkeys(workers, "é" * 5000))
    for attempt, worker in enumerate(workers, 1):
        history.begin(attempt, worker, 1.0)
        history.end(attempt, "Evicted", "é" * 5000, 2.0)
    workload = {"metadata": {}}
    write_placement(workload, placement, 1.0)
    write_history(workload, history, 1.0)
    assert is_placed(workload) and len(find_condition(workload, HISTORY)["message"]) < MAX_MESSAGE
    assert [each["attempt"] for each in read_history(workload).attempts] == [*range(191, 201)]
