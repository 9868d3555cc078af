"""Plain Pods on real nodes, and Airflow's operators, with only a member's credentials."""

import json
import os
from functools import partial
from pathlib import Path

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import labels_of, name_of
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually
from tests.nodes.harness.commands import attempt
from tests.nodes.harness.layout import AIRFLOW
from tests.nodes.harness.user import SECONDS, UNTIL_FINISHED

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("virtual_nodes")]


async def queue_of(member):
    namespace = await member.fleet.manager.client.get(kinds.NAMESPACE, "", member.namespace)
    return labels_of(namespace)[keys.DEFAULT_QUEUE]


async def started_on_workers(member):
    return [
        event["involvedObject"]["name"]
        for worker in member.fleet.workers.values()
        for event in await worker.client.list(
            kinds.EVENT, member.namespace, fields="reason=Scheduled"
        )
    ]


@pytest.mark.parametrize("operator", ["pod", "job"])
async def test_airflows_operator_returns_the_log_and_the_result(member, operator, tmp_path):
    extra = {"kube_config_path": str(member.kubeconfig), "xcom_sidecar_container_image": "busybox"}
    variables = {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW_CONN_KUBERNETES_DEFAULT": json.dumps({"conn_type": "kubernetes", "extra": extra}),
        "PATH": os.environ["PATH"],
    }
    script = Path(__file__).with_name("airflow_tasks.py")
    command = "timeout", SECONDS + 30, AIRFLOW / "bin/python", "-I", script
    done = await attempt(
        *command, operator, member.namespace, await queue_of(member), env=variables
    )
    shown = done.stdout + done.stderr
    assert 'result: {"answer": 42}' in done.stdout, shown[-5000:]
    assert "the answer is 42" in shown
    assert len(await started_on_workers(member)) == 1


async def test_kubectl_runs_enters_and_stops_a_pod_that_must_be_queued(member, neighbour):
    overrides = {"spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "50m"}}}]}}
    run = "run", "a", "--image=busybox", "--restart=Never", "--override-type=strategic"
    run += (f"--overrides={json.dumps(overrides)}",)
    command = "--command", "--", "sh", "-c", f"echo on $(hostname); {UNTIL_FINISHED}"
    assert "must be queued" in (await member.kubectl(*run, *command, expect=1)).stderr
    await member.kubectl(*run, f"--labels={keys.QUEUE_NAME}={await queue_of(member)}", *command)
    await member.kubectl("wait", "pod/a", "--for=condition=Ready", f"--timeout={SECONDS}s")

    token = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
    assert (await member.kubectl("exec", "a", "--", "cat", token)).stdout == member.namespace
    assert (await member.kubectl("logs", "a")).stdout == "on a\n"
    assert (await member.kfleet("logs", "a")).stdout == "on a\n"
    assert (
        "Forbidden"
        in (await neighbour.kubectl("-n", member.namespace, "logs", "a", expect=1)).stderr
    )
    await member.kubectl("delete", "pod", "a")
    await eventually(
        lambda: member.fleet.manager.client.list(kinds.WORKLOAD, member.namespace),
        lambda workloads: not workloads,
        timeout=SECONDS,
    )
    assert await started_on_workers(member) == ["a"]


async def test_a_group_takes_a_replacement_and_an_eviction_ends_a_pod(fleet, member):
    queue, manager = await queue_of(member), fleet.manager.client

    async def create(name, script, group=0):
        resources = {"requests": {"cpu": "50m"}}
        main = {"name": "main", "image": "busybox", "command": ["sh", "-c", script]}
        spec = {"restartPolicy": "Never", "containers": [main | {"resources": resources}]}
        pod = build(kinds.POD, name, member.namespace, spec=spec)
        pod["metadata"]["labels"] = {keys.QUEUE_NAME: queue}
        if group:
            pod["metadata"]["labels"][keys.POD_GROUP] = "pair"
            pod["metadata"]["annotations"] = {keys.POD_GROUP_SIZE: str(group)}
        await member.kubectl("create", "-f", "-", stdin=json.dumps(pod))

    async def until(name, phase):
        await eventually(
            lambda: manager.get(kinds.POD, member.namespace, name),
            lambda pod: (pod and pod["status"]["phase"]) == phase,
            timeout=SECONDS / 2,
            what=f"pod {name} to be {phase}",
        )

    await create("good", "echo good", group=2)
    ungate = "patch", "pod", "good", "--type=merge", "-p", '{"spec": {"schedulingGates": null}}'
    assert "ties a pod to its queue" in (await member.kubectl(*ungate, expect=1)).stderr
    await create("bad", "exit 3", group=2)
    await create("evicted", UNTIL_FINISHED)
    await create("forced", UNTIL_FINISHED)
    await until("bad", "Failed")
    await create("better", "echo better", group=2)
    await member.succeeded("pair")
    assert (await member.kubectl("logs", "better")).stdout == "better\n"

    await until("evicted", "Running")
    await until("forced", "Running")
    workloads = await manager.list(kinds.WORKLOAD, member.namespace)
    [name] = [name for name in map(name_of, workloads) if "evicted" in name]
    await manager.patch(kinds.WORKLOAD, member.namespace, name, {"spec": {"active": False}})
    await until("evicted", None)
    await member.kubectl("delete", "pods", "--all", "--force")
    for worker in fleet.workers.values():
        await eventually(
            partial(worker.client.list, kinds.POD, member.namespace), [].__eq__, timeout=SECONDS / 2
        )
    assert sorted(await started_on_workers(member)) == [
        "bad",
        "better",
        "evicted",
        "forced",
        "good",
    ]
