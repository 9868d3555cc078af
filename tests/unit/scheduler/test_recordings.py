import json
from pathlib import Path

import pytest

from dispatcher.api.formats.quantity import parse_amount, parse_quantity
from dispatcher.scheduler.model import (
    ClusterQueue,
    Cohort,
    Fungibility,
    LocalQueue,
    Preemption,
    Quota,
    ResourceGroup,
)
from tests.unit.scheduler.cluster import FAIR, Cluster, key

RECORDINGS = Path(__file__).parent / "recordings" / "decisions.jsonl"
CASES = [json.loads(line) for line in RECORDINGS.read_text().splitlines()]
DIFFERENCES = {
    # j12 preempts j1. Under Kueue the waiting j11 then took the freed quota, and j12 preempted j0
    # as well. Here freed quota is kept for the preemptor, so j0 runs on and j11 waits.
    "preempt-16": "step 12: [('j0', 'f1'), ('j11', 'f1')]",
}


def read_quota(resource):
    amounts = (resource.get(f) for f in ("nominalQuota", "borrowingLimit", "lendingLimit"))
    return Quota(*(None if a is None else parse_amount(resource["name"], a) for a in amounts))


def read_object(obj):
    name, spec = obj["metadata"]["name"], obj["spec"]
    if obj["kind"] == "LocalQueue":
        return LocalQueue(key(name), spec["clusterQueue"])
    groups = tuple(
        ResourceGroup(
            tuple(group["coveredResources"]),
            {
                f["name"]: {r["name"]: read_quota(r) for r in f["resources"]}
                for f in group["flavors"]
            },
        )
        for group in spec.get("resourceGroups", ())
    )
    weight = float(parse_quantity(spec.get("fairSharing", {}).get("weight", 1)))
    if obj["kind"] == "Cohort":
        return Cohort(name, spec.get("parentName", ""), groups, weight)
    preemption = spec.get("preemption", {})
    return ClusterQueue(
        name,
        groups,
        spec["cohortName"],
        strict_fifo=spec.get("queueingStrategy") == "StrictFIFO",
        namespace_selector=spec["namespaceSelector"],
        preemption=Preemption(
            preemption.get("withinClusterQueue", "Never"),
            preemption.get("reclaimWithinCohort", "Never"),
            preemption.get("borrowWithinCohort", {}).get("policy", "Never"),
        ),
        fungibility=Fungibility(
            spec.get("flavorFungibility", {}).get("whenCanBorrow", "MayStopSearch")
        ),
        weight=weight,
    )


def first_difference(case, **options):
    settings = FAIR if case["fairSharing"] else None
    cluster = Cluster(*map(read_object, case["objects"]), settings=settings, **options)
    for index, step in enumerate(case["steps"]):
        if "delete" in step:
            cluster.finish(step["delete"])
        else:
            requests = {"cpu": step["cpu"] * 1000, "nvidia.com/gpu": step["gpu"]}
            cluster.submit(
                step["submit"],
                step["queue"],
                pods=step["pods"],
                requests={name: amount for name, amount in requests.items() if amount},
                priority=step["priority"],
            )
        admitted = {name: cluster.flavor(name, "cpu") for name in cluster.running}
        if admitted != step["admitted"]:
            return f"step {index}: {sorted(admitted.items() ^ step['admitted'].items())}"
    return None


@pytest.mark.parametrize(
    "options",
    [{}, {"seed": 1}, {"seed": 2}, {"seed": 3, "budget": 1}],
    ids=["victims stop at once", "one at a time", "in another order", "in the shortest cycles"],
)
def test_decisions_are_those_recorded_from_kueue(options):
    differences = {case["name"]: first_difference(case, **options) for case in CASES}
    assert len(differences) == 80
    assert {name: step for name, step in differences.items() if step} == DIFFERENCES
