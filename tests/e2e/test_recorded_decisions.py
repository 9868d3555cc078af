"""Decisions recorded from Kueue, replayed through a real API server with Jobs.

No Job controller or garbage collector runs, as none did for the recordings.
"""

import json

import pytest

from dispatcher.api import kinds
from dispatcher.api.conditions import find_condition
from dispatcher.api.keys import PRIORITY_CLASS
from dispatcher.api.workloads import has_quota, is_evicted
from kfleet.sandbox.jobs import Jobs
from tests.e2e.support import GPU, build, consistently, eventually, reference
from tests.e2e.support.quota import activity, admitted_flavors, remove

CASES_OF_EACH_KIND = 3
KINDS = {kind.name: kind for kind in (kinds.COHORT, kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE)}


@pytest.mark.full
@pytest.mark.parametrize("fair", [False, True])
async def test_admissions_are_those_that_kueue_made(single, fair):
    cases = map(json.loads, reference("../decisions.jsonl").read_text().splitlines())
    by_kind = {}
    for case in cases:
        if case["fairSharing"] == fair:
            by_kind.setdefault(case["name"].rpartition("-")[0], []).append(case)
    assert by_kind
    if fair:
        await single.process.restart({"fairSharing": {"preemptionStrategies": []}})
    await single.controller_manager.kill()
    for flavor in ("f1", "f2"):
        await single.client.apply(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, flavor))
    for cases in by_kind.values():
        for case in cases[:CASES_OF_EACH_KIND]:
            await replay(single, case)


async def replay(cluster, case):
    jobs = Jobs(cluster, case["name"])
    await cluster.create_namespace(jobs.namespace)
    for each in case["objects"]:
        await cluster.client.create(KINDS[each["kind"]], each)
    for queue in await cluster.client.list(kinds.LOCAL_QUEUE, jobs.namespace):
        name = queue["metadata"]["name"]
        await activity(cluster, kinds.LOCAL_QUEUE, name, "Ready", jobs.namespace)
    present = set()
    for number, step in enumerate(case["steps"]):
        if "submit" in step:
            await submit(jobs, step)
            present.add(step["submit"])
        else:
            await jobs.delete(step["delete"])
            present.remove(step["delete"])
        await settle(jobs, len(present), step["admitted"], f"step {number} of {case['name']}")
    await remove(cluster, case["objects"])


async def submit(jobs, step):
    name, kind = f"recorded-{step['priority']}", kinds.WORKLOAD_PRIORITY_CLASS
    await jobs.cluster.client.apply(kind, build(kind, name, value=step["priority"]))
    requests = {"cpu": step["cpu"], GPU: step["gpu"]}
    await jobs.submit(
        step["submit"],
        step["queue"],
        pods=step["pods"],
        requests={resource: amount for resource, amount in requests.items() if amount},
        labels={PRIORITY_CLASS: name},
    )


async def settle(jobs, total, admitted, what):
    def decided(workload):
        stopping = has_quota(workload) and is_evicted(workload)
        return find_condition(workload, "QuotaReserved") and not stopping

    def as_recorded(found):
        return found == {name: {flavor} for name, flavor in admitted.items()}

    await eventually(
        jobs.workloads, lambda found: len(found) == total and all(map(decided, found)), what=what
    )
    await eventually(lambda: admitted_flavors(jobs), as_recorded, timeout=10, what=what)
    await consistently(lambda: admitted_flavors(jobs), as_recorded, seconds=0.15, what=what)
