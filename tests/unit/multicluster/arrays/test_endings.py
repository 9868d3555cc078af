"""An array's limits and policies, over all of its chunks."""

import pytest

from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.arrays.ledger import Chunk, Spent
from dispatcher.multicluster.arrays.endings import judge
from dispatcher.multicluster.core.chunks import chunk_job

PER_INDEX = {"backoffLimitPerIndex": 0}


def policy(*rules):
    return {"successPolicy": {"rules": list(rules)}}


@pytest.mark.parametrize(
    ("spec", "completed", "failed", "failures", "reason"),
    [
        ({}, "0-2", "", 6, None),
        ({}, "0-3", "", 0, "CompletionsReached"),
        ({}, "0-2", "", 7, "BackoffLimitExceeded"),
        ({"backoffLimit": 0}, "", "", 1, "BackoffLimitExceeded"),
        ({"activeDeadlineSeconds": 11}, "0", "", 0, None),
        ({"activeDeadlineSeconds": 10}, "0", "", 0, "DeadlineExceeded"),
        (PER_INDEX, "0", "1-2", 99, None),
        (PER_INDEX, "0,3", "1-2", 2, "FailedIndexes"),
        (PER_INDEX | {"maxFailedIndexes": 1}, "", "1", 1, None),
        (PER_INDEX | {"maxFailedIndexes": 1}, "", "1-2", 2, "MaxFailedIndexesExceeded"),
        (policy({"succeededCount": 2}), "1", "", 0, None),
        (policy({"succeededCount": 2}), "1,3", "", 0, "SuccessPolicy"),
        (policy({"succeededIndexes": "0,2"}), "0-1,3", "", 0, None),
        (policy({"succeededIndexes": "0,2"}), "0,2", "", 0, "SuccessPolicy"),
        (policy({"succeededIndexes": "0,2", "succeededCount": 1}), "1,3", "", 0, None),
        (policy({"succeededIndexes": "0,2", "succeededCount": 1}), "2", "", 0, "SuccessPolicy"),
        (policy({"succeededCount": 1}) | {"backoffLimit": 0}, "0", "", 1, "BackoffLimitExceeded"),
    ],
)
def test_an_array_ends_as_a_job_does(spec, completed, failed, failures, reason):
    indexes = IndexSet.parse(completed), IndexSet.parse(failed)
    ending = judge({"completions": 4, **spec}, *indexes, failures, elapsed=10)
    assert (ending and ending.reason) == reason


def test_a_chunk_gets_what_remains_of_each_limit():
    limits = {"backoffLimit": 5, "maxFailedIndexes": 3, "activeDeadlineSeconds": 100}
    array = {"metadata": {}, "spec": {"completions": 90, **limits}}
    chunk = Chunk("w", "u", 1, "a", IndexSet.parse("10-19"), 2, 0.0, spent=Spent(7, 1, 40))
    spec = chunk_job(array, 2, 1, chunk)["spec"]
    assert [spec[name] for name in ("completions", *limits)] == [20, 0, 2, 60]
