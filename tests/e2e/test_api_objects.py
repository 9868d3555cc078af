"""The CRDs and the validating webhooks, as a real API server applies them."""

import re

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.api.definitions import RESOURCES, build_crd
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.errors import SandboxError
from tests.e2e.support import build, eventually, together
from tests.unit.api.refusals import BY_SCHEMA, BY_WEBHOOK, group, groups, pod_set, workload
from tests.unit.api.schemas import MODELS

KINDS = {model.api_kind.name: model.api_kind for model in RESOURCES}


async def dry_run(cluster, kind, spec, namespace="", name="refused"):
    body = build(kind, name, namespace if kind.namespaced else "", spec=spec)
    return await cluster.client.create(kind, body, dry_run=True)


async def refusal(request):
    with pytest.raises(ApiError) as caught:
        await request
    assert caught.value.status in (403, 422), caught.value
    return caught.value.message


async def test_the_api_server_accepts_the_crd_of_every_model(single):
    crd = await single.client.get(kinds.CRD, "", "cohorts.kueue.x-k8s.io")
    for model in MODELS.values():
        trial = build_crd(model, crd["spec"]["conversion"]["webhook"]["clientConfig"])
        trial["spec"]["group"] = "trial.kfleet.io"
        trial["metadata"]["name"] = f"{model.api_kind.plural}.trial.kfleet.io"
        await single.client.create(kinds.CRD, trial, dry_run=True)


async def test_defaults_are_filled_in(single, namespace):
    queue = await dry_run(single, kinds.CLUSTER_QUEUE, {"fairSharing": {}})
    assert queue["spec"] == {
        "fairSharing": {"weight": 1},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
        "preemption": {
            "borrowWithinCohort": {"policy": "Never"},
            "reclaimWithinCohort": "Never",
            "withinClusterQueue": "Never",
        },
        "queueingStrategy": "BestEffortFIFO",
        "stopPolicy": "None",
    }
    template = {"spec": {"aFutureField": 1}}
    made = await dry_run(single, kinds.WORKLOAD, {"podSets": [{"template": template}]}, namespace)
    assert made["spec"] == {
        "active": True,
        "podSets": [{"name": "main", "count": 1, "template": template}],
    }


async def test_every_refusal_names_its_field(single, namespace):
    for kind, spec, field in (*BY_SCHEMA, *BY_WEBHOOK):
        assert f"{field}:" in await refusal(dry_run(single, KINDS[kind], spec, namespace))


async def test_a_cycle_of_cohorts_is_refused_even_within_one_apply(single, queues):
    async def set_parent(name, parent):
        spec = {"parentName": queues.full_name(parent)}
        await queues.apply(
            single, kinds.COHORT, build(kinds.COHORT, queues.full_name(name), spec=spec)
        )

    await set_parent("a", "b")
    await set_parent("b", "c")
    message = await refusal(set_parent("c", "a"))
    assert "spec.parentName" in message
    assert " -> ".join(map(queues.full_name, "cabc")) in message
    await set_parent("a", "root")
    await set_parent("c", "a")


async def test_edits_are_checked_too(single, queues, namespace):
    name, patch = queues.full_name(), single.client.patch
    flavor = {"topologyName": "racks", "nodeLabels": {"a": "b"}}
    cases = [
        (
            kinds.CLUSTER_QUEUE,
            groups(group(borrowingLimit=1), cohortName="c"),
            {"cohortName": None},
            "borrowingLimit",
        ),
        (kinds.LOCAL_QUEUE, {"clusterQueue": "a"}, {"clusterQueue": "b"}, "spec.clusterQueue"),
        (
            kinds.ADMISSION_CHECK,
            {"controllerName": "a"},
            {"controllerName": "b"},
            "spec.controllerName",
        ),
        (kinds.RESOURCE_FLAVOR, flavor, {"topologyName": "rows"}, "spec.topologyName"),
        (kinds.WORKLOAD, workload(), workload(pod_set(requests={"cpu": -1})), "requests[cpu]"),
    ]
    for kind, spec, edit, field in cases:
        home = namespace if kind.namespaced else ""
        await queues.apply(single, kind, build(kind, name, home, spec=spec))
        assert field in await refusal(patch(kind, home, name, {"spec": edit}))


async def test_a_field_that_is_not_acted_on_gets_a_warning(single):
    spec = {"concurrentAdmissionPolicy": {"migration": {"mode": "RetainFirstAdmission"}}}
    manifest = yaml.safe_dump(build(kinds.CLUSTER_QUEUE, "warned", spec=spec))
    arguments = "create", "--dry-run=server", "--warnings-as-errors", "-f-"
    with pytest.raises(SandboxError, match=r"Warning: spec\.concurrentAdmissionPolicy: kfleet"):
        await single.kubectl(*arguments, stdin=manifest)


async def test_with_kfleet_down_its_own_kinds_of_write_pass_and_the_rules_hold(
    single, queues, namespace
):
    client, name = single.client, queues.full_name()
    await queues.apply(single, kinds.CLUSTER_QUEUE, build(kinds.CLUSTER_QUEUE, name, spec={}))
    await client.create(
        kinds.WORKLOAD, build(kinds.WORKLOAD, "by-hand", namespace, spec=workload())
    )
    await single.process.stop()

    await client.patch(
        kinds.CLUSTER_QUEUE, "", name, {"metadata": {"finalizers": None, "labels": {"a": "b"}}}
    )
    await client.patch(kinds.WORKLOAD, namespace, "by-hand", {"spec": {"active": False}})
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "j", "uid": "u"}
    for metadata in ({"ownerReferences": [owner]}, {"labels": {keys.ORIGIN: "m"}}):
        body = build(kinds.WORKLOAD, "ours", namespace, spec=workload())
        body["metadata"] |= metadata
        await client.create(kinds.WORKLOAD, body, dry_run=True)
    await client.create(kinds.WORKLOAD, body)

    def status(**fields):
        return client.patch(
            kinds.WORKLOAD, namespace, "ours", {"status": fields}, subresource="status"
        )

    def spec(**fields):
        return client.patch(kinds.WORKLOAD, namespace, "ours", {"spec": fields})

    await status(nominatedClusterNames=["a", "b"], admission={"clusterQueue": name})
    assert "status.nominatedClusterNames" in await refusal(status(clusterName="a"))
    await status(clusterName="a", nominatedClusterNames=[])
    assert "status.clusterName" in await refusal(status(clusterName="b"))
    await status(clusterName=None)
    await status(clusterName="b")

    edits = [{"queueName": "q"}, workload(pod_set(count=2)), workload(pod_set(requests={"cpu": 9}))]
    for edit in edits:
        assert "immutable while quota is reserved" in await refusal(spec(**edit))
    for kind in (kinds.PRIORITY_CLASS, kinds.WORKLOAD_PRIORITY_CLASS):
        reference = {"group": kind.group, "kind": kind.name, "name": "p"}
        await spec(priority=len(kind.name), priorityClassRef=reference)
    selected = await client.list(kinds.WORKLOAD, fields=f"status.admission.clusterQueue={name}")
    assert [found["metadata"]["name"] for found in selected] == ["ours"]
    await status(admission=None)
    for edit in edits:
        await spec(**edit)


async def test_kubectl_shows_the_columns_under_the_short_names(single, queues, namespace):
    name = queues.full_name()
    await queues.local(single, 2, cohortName=name)
    spec = workload(queueName="user-queue")
    await single.client.create(kinds.WORKLOAD, build(kinds.WORKLOAD, "w", namespace, spec=spec))
    await eventually(
        lambda: single.client.get(kinds.CLUSTER_QUEUE, "", name),
        lambda queue: queue["status"]["admittedWorkloads"] == 1,
    )
    source = {"clusterSource": {"kubeConfig": {"location": "absent"}}}
    await queues.apply(
        single, kinds.MULTIKUEUE_CLUSTER, build(kinds.MULTIKUEUE_CLUSTER, name, spec=source)
    )
    active = {
        "type": "Active",
        "status": "False",
        "reason": "Why",
        "message": "Because",
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    }
    await single.client.patch(
        kinds.MULTIKUEUE_CLUSTER,
        "",
        name,
        {"status": {"conditions": [active]}},
        subresource="status",
    )

    async def shows(short_name, object_name, expected):
        table = await single.kubectl("get", short_name, object_name, "-n", namespace, "-o", "wide")
        header, row = table.splitlines()
        cells = {
            title[0].strip(): row[title.start() :].partition(" ")[0]
            for title in re.finditer(r"\S+( \S+)*", header)
        }
        assert expected.items() <= cells.items()

    queue = {
        "COHORT": name,
        "STRATEGY": "BestEffortFIFO",
        "PENDING WORKLOADS": "0",
        "ADMITTED WORKLOADS": "1",
    }
    await together(
        shows("cq", name, queue),
        shows("clusterqueues.v1beta1.kueue.x-k8s.io", name, queue),
        shows(
            "kwl",
            "w",
            {
                "QUEUE": "user-queue",
                "RESERVED IN": name,
                "ADMITTED": "True",
                "FINISHED": "",
                "CLUSTER": "",
            },
        ),
        shows("mkc", name, {"ACTIVE": "False", "REASON": "Why", "MESSAGE": "Because"}),
    )
