import base64
import random
import zlib

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.indexes import MAX_INDEXES, format_indexes
from dispatcher.api.metadata.progress import add_progress, decode_progress


def carried(progress, **others):
    add_progress(others, progress)
    return others[keys.PROGRESS]


def packed(content):
    return "steps+zlib:" + base64.b64encode(zlib.compress(content)).decode()


def test_what_fits_stays_json_which_every_agent_reads():
    assert carried({"failed": 2, "completedIndexes": "1,3-5"}) == (
        '{"failed":2,"completedIndexes":"1,3-5"}'
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_most_scattered_indexes_fit_and_come_back_whole(seed):
    chance = random.Random(seed)
    done = {index for index in range(MAX_INDEXES) if chance.random() < 0.5}
    progress = {
        "succeeded": len(done),
        "completedIndexes": format_indexes(done),
        "failedIndexes": format_indexes(set(range(MAX_INDEXES)) - done),
    }
    text = carried(progress)
    assert len(text) < 64 * 1024
    assert decode_progress(text) == progress


def test_the_jobs_own_annotations_count_against_the_room():
    progress = {"completedIndexes": format_indexes(range(0, 20_000, 2))}
    text = carried(progress, notes="é" * 120_000)
    assert len(text) < 1024
    assert decode_progress(text) == progress


def test_the_packed_form_is_fixed():
    assert decode_progress(packed(b'{"failed":1,"completedIndexes":"3,2-4"}')) == {
        "failed": 1,
        "completedIndexes": "3,5-9",
    }


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "steps+zlib:", "steps+zlib:é", packed(b"{}")[:-4], packed(b"{}" + b" " * 2**23)],
    ids=["cut", "list", "empty", "not base64", "packed and cut", "too large"],
)
def test_anything_else_is_unreadable(text):
    assert decode_progress(text) is None
