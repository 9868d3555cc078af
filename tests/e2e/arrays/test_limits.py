"""A spread array ends as the same Job does on one cluster."""

import asyncio

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import key_of, status_of
from dispatcher.api.workloads import is_active, is_placed
from tests.e2e.arrays.steps import Sweep, ending_of
from tests.e2e.support import eventually

pytestmark = pytest.mark.full

FAILS_THE_JOB = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}
CASES = {
    "failed-indexes": {"backoffLimitPerIndex": 0, "exit_code": "0,1=1,3=1"},
    "max-failed": {
        "backoffLimitPerIndex": 0,
        "maxFailedIndexes": 1,
        "exit_code": "0,0=1,3=1",
        "seconds": "forever,0=3,3=3",
    },
    "backoff-limit": {"backoffLimit": 1, "exit_code": "0,0=1,3=1", "seconds": "forever,0=3,3=3"},
    "fail-job": {
        "backoffLimit": 9,
        "podFailurePolicy": {"rules": [FAILS_THE_JOB]},
        "exit_code": "0,2=42",
        "seconds": "forever,2=3",
    },
    "success-policy": {
        "successPolicy": {"rules": [{"succeededIndexes": "0,2-3", "succeededCount": 2}]},
        "seconds": "forever,0=3,3=3",
    },
    "deadline": {"activeDeadlineSeconds": 6, "seconds": "forever,1=0"},
}


async def test_each_limit_and_policy_means_what_it_means_on_one_cluster(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 12, "cloud": 12})
    alone = jobs.on(fleet.workers["gpu"])

    async def compare(name, options):
        sweep = await Sweep.submit(jobs, 4, name=name, **options)
        await alone.submit(name, "", pods=4, completionMode="Indexed", **options)
        ours, theirs = await asyncio.gather(
            *(each.wait(name, ending_of, 90) for each in (jobs, alone))
        )
        assert ending_of(ours) == ending_of(theirs), name
        for field in ("succeeded", "completedIndexes"):
            assert status_of(ours).get(field) == status_of(theirs).get(field), name
        assert not sweep.runs("running"), name
        return status_of(ours)

    statuses = await asyncio.gather(*(compare(*case) for case in CASES.items()))
    assert (statuses[0]["failedIndexes"], statuses[0]["failed"]) == ("1,3", 2)


async def test_cancelled_tasks_fail_wherever_they_are_and_the_rest_go_on(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    labels = {keys.JOB_NUMBER: "7"}
    sweep = await Sweep.submit(jobs, 5, seconds="forever", backoffLimitPerIndex=0, labels=labels)
    await sweep.running(2)

    await sweep.edit({keys.CANCELLED_INDEXES: "1,4"})
    await sweep.shows(failedIndexes="1,4")

    assert ending_of(await sweep.finish_all()) == ("Failed", "FailedIndexes")
    assert (sweep.indexes("succeeded"), sweep.indexes("stopped")) == ([0, 2, 3], [1])


async def test_a_hold_or_a_deactivated_workload_pauses_the_whole_array(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 1, "cloud": 1})
    sweep = await Sweep.submit(jobs, 4, seconds="forever,0=0")
    await sweep.shows(succeeded=1, active=2)

    await sweep.edit({keys.HOLD: "user"})
    await jobs.wait("sweep", lambda job: is_true(job, "Suspended"))
    assert not sweep.runs("running")
    await sweep.edit({keys.HOLD: None})
    await sweep.shows(active=2)

    placed = [
        own
        for own in await jobs.workloads()
        if is_placed(own) and own["metadata"].get("finalizers")
    ]
    await _set_active(fleet, placed[-1], False)
    await jobs.wait("sweep", lambda job: is_true(job, "Suspended"))
    assert not sweep.runs("running")
    await _set_active(fleet, placed[-1], True)
    await sweep.finish_all()
    assert sweep.indexes("succeeded") == list(range(4))


async def test_the_maximum_execution_time_counts_over_all_chunks(fleet, queues, jobs):
    await queues.dispatching({"on-prem": 1})
    labels = {keys.MAX_EXECUTION_SECONDS: "6"}
    sweep = await Sweep.submit(jobs, 30, seconds=2, labels=labels)

    await eventually(jobs.workloads, lambda found: not all(map(is_active, found)))
    await jobs.wait("sweep", lambda job: is_true(job, "Suspended"))
    assert not sweep.runs("running")
    assert 1 <= len(sweep.runs("succeeded")) <= 3


async def _set_active(fleet, workload, active):
    await fleet.manager.client.patch(WORKLOAD, *key_of(workload), {"spec": {"active": active}})
