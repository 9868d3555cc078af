"""A confined manager runs real jobs, and nothing that reaches beyond their namespace."""

import pytest
import yaml

from dispatcher.api import keys, kinds
from dispatcher.kube.connect import connect_document
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.credentials.tokens import kubeconfig_in
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually


async def test_the_managers_token_reaches_no_system_secret_and_no_node(fleet, member):
    done = await member.submit("first", "echo bound", "--worker=gpu", "--follow")
    assert done.stdout == "bound\n"
    secret = await fleet.manager.client.get(
        kinds.SECRET, keys.SYSTEM_NAMESPACE, "kfleet-worker-gpu"
    )

    def job(namespace):
        container = {"name": "main", "image": "busybox", "securityContext": {"privileged": True}}
        pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
        return build(kinds.JOB, "privileged", namespace, spec={"template": pod})

    worker = fleet.workers["gpu"].client
    async with await connect_document(yaml.safe_load(kubeconfig_in(secret))) as remote:
        with pytest.raises(ApiError, match="may not"):
            await remote.list(kinds.SECRET, "kube-system")
        with pytest.raises(ApiError, match="may not"):
            await remote.create(kinds.JOB, job("kube-system"))
        await remote.create(kinds.JOB, job(member.namespace))
    try:
        await eventually(
            lambda: worker.list(kinds.EVENT, member.namespace, fields="reason=FailedCreate"),
            lambda events: any("violates PodSecurity" in event["message"] for event in events),
        )
        assert not await member.pods("privileged")
    finally:
        await worker.delete(kinds.JOB, member.namespace, "privileged")


async def test_the_charts_policy_keeps_each_process_from_its_own_pods(fleet):
    for cluster, role in ((fleet.manager, "manager"), (fleet.workers["gpu"], "agent")):
        pod = (await cluster.own_pods())[0]["metadata"]
        account = f"--as=system:serviceaccount:{keys.SYSTEM_NAMESPACE}:kfleet-{role}"
        where = f"--namespace={pod['namespace']}"
        with pytest.raises(Exception, match="only the pods of jobs"):
            await cluster.kubectl("delete", "pod", pod["name"], where, account, "--dry-run=server")
