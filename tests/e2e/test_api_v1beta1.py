"""v1beta1, through a real API server and the conversion webhook."""

import statistics
import time
from dataclasses import replace

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of, merge_diff
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.servers.processes import metric_total
from tests.e2e.support import build, eventually
from tests.unit.api.refusals import group, groups, pod_set, workload

SERVE_WORKLOADS = {"kfleet": {"serveV1beta1Workloads": True}}
KUBE_CONFIG = {"locationType": "Secret", "location": "w"}
CONCURRENT = {"migration": {"mode": "RetainFirstAdmission"}}


def old(kind):
    return replace(kind, version="v1beta1")


def same(**fields):
    return {"spec": fields}, {"spec": fields}


# What is written as v1beta1, and what it means as v1beta2.
OBJECTS = {
    kinds.ADMISSION_CHECK: (
        {"spec": {"controllerName": "example.com/c", "retryDelayMinutes": 5}},
        {"spec": {"controllerName": "example.com/c"}},
    ),
    kinds.CLUSTER_QUEUE: (
        {
            "spec": groups(
                group(borrowingLimit=5),
                cohort="teams",
                admissionChecks=["a"],
                flavorFungibility={"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"},
            )
        },
        {
            "spec": groups(
                group(borrowingLimit=5),
                cohortName="teams",
                admissionChecksStrategy={"admissionChecks": [{"name": "a"}]},
                flavorFungibility={
                    "whenCanBorrow": "MayStopSearch",
                    "whenCanPreempt": "MayStopSearch",
                },
            )
        },
    ),
    kinds.COHORT: same(parentName="root"),
    kinds.LOCAL_QUEUE: same(clusterQueue="q"),
    kinds.MULTIKUEUE_CLUSTER: (
        {"spec": {"kubeConfig": KUBE_CONFIG}},
        {"spec": {"clusterSource": {"kubeConfig": KUBE_CONFIG}}},
    ),
    kinds.MULTIKUEUE_CONFIG: same(clusters=["b", "a"]),
    kinds.RESOURCE_FLAVOR: same(nodeLabels={"spot": "true"}),
    kinds.WORKLOAD_PRIORITY_CLASS: ({"value": 7}, {"value": 7}),
}


def says(obj, fields):
    """Whether `obj` has all of `fields`, whatever else it has."""

    def only_removes(patch):
        return patch is None or (
            isinstance(patch, dict) and bool(patch) and all(map(only_removes, patch.values()))
        )

    return all(map(only_removes, merge_diff(obj, fields).values()))


def manifest(kind, name, namespace, fields):
    return build(kind, name, namespace if kind.namespaced else "") | fields


async def test_every_kind_reads_in_both_versions_and_a_repeated_apply_changes_nothing(
    single, queues, namespace
):
    name = queues.full_name()
    bodies = [manifest(old(kind), name, namespace, pair[0]) for kind, pair in OBJECTS.items()]
    text = yaml.safe_dump_all(bodies)
    await single.kubectl("apply", "-f-", stdin=text)
    try:
        for kind, (written, meant) in OBJECTS.items():
            assert says(await single.client.get(kind, namespace, name), meant)
            assert says(await single.client.get(old(kind), namespace, name), written)
        again = await single.kubectl("apply", "-f-", stdin=text)
        assert [line.split()[-1] for line in again.splitlines()] == ["unchanged"] * len(OBJECTS)
    finally:
        for kind in OBJECTS:
            await single.client.delete(kind, namespace, name)


async def test_what_is_written_as_v1beta2_survives_an_edit_as_v1beta1(single, queues, namespace):
    name = queues.full_name()
    written = {kind: pair[1] for kind, pair in OBJECTS.items()} | {
        kinds.CLUSTER_QUEUE: {"spec": {"cohortName": "c", "concurrentAdmissionPolicy": CONCURRENT}},
        kinds.MULTIKUEUE_CONFIG: {"spec": {"clusters": ["a"], "quotaManagement": "Automated"}},
        kinds.MULTIKUEUE_CLUSTER: {"spec": {"clusterSource": {"clusterProfileRef": {"name": "p"}}}},
    }
    for kind, fields in written.items():
        before = await queues.apply(single, kind, manifest(kind, name, namespace, fields))
        await single.client.patch(old(kind), namespace, name, {"metadata": {"labels": {"a": "b"}}})
        after = await single.client.get(kind, namespace, name)
        assert after.get("spec") == before.get("spec")
        assert after["metadata"]["generation"] == 1
        assert not annotations_of(after)


async def test_server_side_apply_in_either_version_keeps_the_others_fields(single, queues):
    client, kind, name = single.client, kinds.CLUSTER_QUEUE, queues.full_name()
    body = manifest(old(kind), name, "", OBJECTS[kind][0])
    await queues.apply(single, old(kind), body)
    await client.patch(kind, "", name, {"spec": {"concurrentAdmissionPolicy": CONCURRENT}})
    assert (await client.apply(old(kind), body))["metadata"]["generation"] == 2

    await client.patch(
        kind, "", name, {"spec": {"flavorFungibility": {"whenCanBorrow": "TryNextFlavor"}}}
    )
    seen = await client.get(old(kind), "", name)
    assert seen["spec"]["flavorFungibility"] == {
        "whenCanBorrow": "TryNextFlavor",
        "whenCanPreempt": "Preempt",
    }

    del body["spec"]["admissionChecks"]
    await client.apply(old(kind), body)
    spec = (await client.get(kind, "", name))["spec"]
    assert "admissionChecksStrategy" not in spec
    assert spec["concurrentAdmissionPolicy"] == CONCURRENT
    assert spec["flavorFungibility"]["whenCanBorrow"] == "MayStopSearch"


async def test_v1beta1_is_validated_like_v1beta2(single):
    for kind, spec, cause in (
        (kinds.CLUSTER_QUEUE, groups(group(borrowingLimit=1)), "borrowingLimit: needs a cohort"),
        (kinds.MULTIKUEUE_CLUSTER, {}, "exactly one of kubeConfig"),
    ):
        with pytest.raises(ApiError, match=cause):
            await single.client.create(old(kind), build(old(kind), "x", spec=spec), dry_run=True)


async def serve_workloads(cluster, served):
    async def is_served():
        try:
            return bool(
                await cluster.client.request("GET", path_of(old(kinds.WORKLOAD), "default"))
            )
        except ApiError as error:
            if error.status != 404:
                raise
            return False

    await cluster.process.restart(SERVE_WORKLOADS if served else None)
    await eventually(is_served, lambda found: found == served)


@pytest.mark.full
async def test_workloads_are_served_as_v1beta1_only_when_asked(single, namespace):
    client, kind = single.client, kinds.WORKLOAD
    source = "kueue.x-k8s.io/workloadpriorityclass"
    spec = workload(priority=5, priorityClassName="high", priorityClassSource=source)
    body = build(old(kind), "w", namespace, spec=spec)
    with pytest.raises(ApiError) as caught:
        await client.create(old(kind), body)
    assert caught.value.status == 404

    await serve_workloads(single, True)
    await client.create(old(kind), body)
    gates = [{"name": "g"}]
    await client.patch(kind, namespace, "w", {"spec": {"preemptionGates": gates}})
    domains = [{"values": [f"node-{number}"], "count": 1} for number in (1, 2)]
    assignment = {"name": "main", "topologyAssignment": {"levels": ["host"], "domains": domains}}
    status = {"admission": {"clusterQueue": "q", "podSetAssignments": [assignment]}}
    answer = await client.patch(old(kind), namespace, "w", {"status": status}, subresource="status")
    assert says(answer, {"status": status})

    await serve_workloads(single, False)
    stored = await client.patch(kind, namespace, "w", {"spec": {"priority": 6}})
    assert stored["spec"]["priorityClassRef"]["kind"] == "WorkloadPriorityClass"
    assert stored["spec"]["preemptionGates"] == gates


@pytest.mark.full
async def test_only_serving_v1beta1_workloads_costs_conversions(single, namespace):
    """Prints the cost that docs/reference/api.md mentions; run it with `-m full -s`."""
    client, writes, rounds = single.client, 500, 3
    body = build(kinds.WORKLOAD, "w", namespace, spec=workload(pod_set(), active=False))
    body["metadata"]["labels"] = {keys.ORIGIN: "m"}
    await client.create(kinds.WORKLOAD, body)

    async def counters():
        text = (await client.request("GET", "/metrics", accept="text/plain")).decode()
        calls = metric_total(
            text,
            "apiserver_crd_conversion_webhook_duration_seconds_count",
            crd_name="workloads.kueue.x-k8s.io",
        )
        servers = metric_total(text, "process_cpu_seconds_total")
        return calls, servers, await single.process.metric("process_cpu_seconds_total")

    async def measure():
        before, seconds = await counters(), []
        for number in range(writes):
            patch = {"status": {"accumulatedPastExecutionTimeSeconds": number}}
            start = time.perf_counter()
            await client.patch(kinds.WORKLOAD, namespace, "w", patch, subresource="status")
            seconds.append(time.perf_counter() - start)
        used = [(end - start) / writes for start, end in zip(before, await counters(), strict=True)]
        return *used, statistics.median(seconds)

    for served in (False, True):
        await serve_workloads(single, served)
        results = [await measure() for _ in range(rounds)]
        calls, server, agent, latency = map(statistics.median, zip(*results, strict=True))
        print(
            f"\nv1beta1 {'on' if served else 'off'}, per status write: {calls:.2f} conversions, "
            f"{latency * 1000:.1f} ms; CPU {server * 1000:.1f} ms in the API server and "
            f"{agent * 1000:.1f} ms in kfleet"
        )
        assert (calls > 0) == served
