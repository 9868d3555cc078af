"""The stored formats of a spread array."""

from random import Random

import pytest

from dispatcher.api import keys
from dispatcher.api.arrays import chunks, ledger
from dispatcher.api.arrays.chunks import Assignment, ChunkRun
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.arrays.ledger import Chunk, Ledger, Pace, Spent, UnreadableLedgerError
from dispatcher.api.conditions import set_condition
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.formats.names import is_object_name

OPEN = Chunk("job-a-12345-2", "u2", 1, "w2", IndexSet.parse("4-9"), 2, 5.5, left=5, active=2)


def spread_job(message, status="True", **fields):
    condition = {"type": ledger.SPREAD, "status": status, "message": message}
    return {"metadata": {"uid": "array"}, "status": {"conditions": [condition], **fields}}


@pytest.mark.parametrize("seed", range(20))
def test_index_sets_behave_as_sets(seed):
    random = Random(seed)
    one, other = ({n for n in range(90) if random.random() < share} for share in (seed / 19, 0.5))
    ours, theirs = IndexSet.of(one), IndexSet.of(other)
    assert list(ours | theirs) == sorted(one | other)
    assert list(ours & theirs) == sorted(one & other)
    assert list(ours - theirs) == sorted(one - other)
    assert (len(ours), ours <= theirs, 7 in ours) == (len(one), one <= other, 7 in one)
    assert list(ours.first(seed)) == sorted(one)[:seed]
    assert str(ours) == format_indexes(one)
    assert IndexSet.parse(str(ours)) == ours == IndexSet.unpack(ours.pack())


def test_scattered_indexes_of_the_largest_array_pack_into_4_kib():
    random = Random(0)
    assert len(IndexSet.of(random.sample(range(ledger.MAX_TASKS), 10_000)).pack()) < 4096


@pytest.mark.parametrize("text", ["1,", "3-1", "a", "-1", "0-999999", "1:2"])
def test_a_malformed_list_of_indexes_is_refused(text):
    with pytest.raises(ValueError, match="is not an index"):
        IndexSet.parse(text)


def test_a_ledger_is_read_as_it_was_written():
    full = Chunk("job-a-12345-3", "u3", 2, "w1", IndexSet.of([1]), 1, 7, 3, Spent(1, 2, 3), True, 1)
    written = Ledger((OPEN, full), 3, 9, {"w1": Pace(2, 1)}, 8, 4, 5, 6, (OPEN.indexes,))
    assert ledger.read_ledger(spread_job(ledger.encode(written))) == written


@pytest.mark.parametrize(
    "message", ["", "{}", '{"v":2}', '{"v":1,"chunks":[{}]}', '{"v":1,"last":"3"}']
)
def test_a_foreign_or_newer_ledger_is_refused(message):
    with pytest.raises(UnreadableLedgerError):
        ledger.read_ledger(spread_job(message))


def test_a_job_that_runs_whole_says_why():
    job = spread_job("It mounts a claim", "False")
    assert (ledger.is_spread(job), ledger.why_not_spread(job)) == (False, "It mounts a claim")


def test_each_task_is_found_in_the_chunk_that_ran_it():
    job = spread_job(ledger.encode(Ledger((OPEN,))), completedIndexes="0-3,5")
    labels = {keys.ARRAY_UID: "array"}
    workload = {"metadata": {"name": "job-a-12345-1", "uid": "u1", "labels": labels}}
    ended = ChunkRun("job-a-12345-1", "u1", 1, "w1", IndexSet.below(4), ran_to_its_end=True)
    set_condition(workload, chunks.record_condition(ended), 0)
    first, second = chunks.chunk_runs(job, [{"metadata": {}}, workload])
    assert first == ended
    assert (second.worker, second.indexes, second.is_open) == ("w2", OPEN.indexes, True)
    assert ledger.running_indexes(job) == {4: OPEN, 6: OPEN}


def test_an_assignment_is_read_as_it_was_written():
    written = Assignment(IndexSet.parse("5-6"), IndexSet.parse("0,2"), IndexSet.parse("1"))
    annotations = {keys.CHUNK: chunks.encode_assignment(written)}
    assert chunks.read_assignment({"metadata": {"annotations": annotations}}) == written
    assert chunks.read_assignment({"metadata": {}}) is None


@pytest.mark.parametrize("array", ["a", "x" * 63, "x" * 47 + ".y", "x" * 47 + "-y"])
def test_a_remote_job_has_a_valid_name_with_room_for_an_index(array):
    name = chunks.remote_job_name(f"job-{array}-12345-7", "uid")
    assert is_object_name(name)
    assert len(f"{name}-19999") <= 63
