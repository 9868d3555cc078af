"""The users that the clouds' tools generate, against the rules in docs/operators/workers.md."""

import json
import os
import re

import pytest
import yaml

from dispatcher.kube.connect import connect_document
from dispatcher.multicluster.clusters.credentials.exec_rules import parse_exec_rule
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from tests.reference import REPOSITORY

VERSION = "client.authentication.k8s.io/v1beta1"
ID = "6dae42f8-4368-4678-94ff-3960e28e3630"
EKS = "aws --region eu-west-1 eks get-token --cluster-name batch_1 --output json"
ROLE = "--role arn:aws:iam::111122223333:role/team/batch"
PROFILE = {"env": [{"name": "AWS_PROFILE", "value": "prod"}]}
GKE = {"args": None, "env": None, "installHint": "Install it.", "provideClusterInfo": True}
AKS = {"env": None, "installHint": "\nInstall it.\n", "provideClusterInfo": False}
GENERATED = [
    (EKS, {}),
    (f"{EKS} {ROLE}", {}),
    (EKS, PROFILE),
    (f"{EKS} {ROLE}", PROFILE),
    (
        "aws eks get-token --output json --cluster-name batch --region eu-west-1",
        {"env": [{"name": "AWS_STS_REGIONAL_ENDPOINTS", "value": "regional"}]},
    ),
    ("gke-gcloud-auth-plugin", GKE | {"interactiveMode": "IfAvailable"}),
    ("gke-gcloud-auth-plugin --use_application_default_credentials", GKE),
    (
        f"kubelogin get-token --environment AzurePublicCloud --server-id {ID} --client-id {ID} "
        f"--tenant-id {ID} --login devicecode",
        AKS,
    ),
    (f"kubelogin get-token --login workloadidentity --server-id {ID}", AKS),
    (f"kubelogin get-token --server-id {ID} --login azurecli", AKS),
]


def documented_policy():
    page = (REPOSITORY / "docs/operators/workers.md").read_text()
    [block] = [each for each in re.findall(r"```yaml\n(.*?)```", page, re.S) if "Exec" in each]
    lines = yaml.safe_load(block)["kfleet"]["workers"]["allowedExecCommands"]
    return KubeconfigPolicy(list(map(parse_exec_rule, lines)))


@pytest.mark.parametrize(("line", "settings"), GENERATED)
async def test_the_manager_runs_the_plugin_as_kubectl_does(
    kubectl_error, configure, server, tmp_path, monkeypatch, line, settings
):
    command, *args = line.split()
    credential = {"apiVersion": VERSION, "kind": "ExecCredential", "status": {"token": "abc"}}
    (tmp_path / command).write_text(
        "#!/bin/sh\n"
        f'echo "$AWS_PROFILE" "$AWS_STS_REGIONAL_ENDPOINTS" "$@" >> {tmp_path}/runs\n'
        f"echo '{json.dumps(credential)}'\n"
    )
    (tmp_path / command).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    plugin = {"apiVersion": VERSION, "command": command, **settings}
    configure(user={"exec": plugin | ({"args": args} if args else {})})

    assert await kubectl_error() == ""
    checked = check_kubeconfig((tmp_path / "config").read_bytes(), documented_policy())
    async with await connect_document(checked) as client:
        await client.version()

    assert [each.headers["Authorization"] for each in server.requests] == ["Bearer abc"] * 2
    of_kubectl, of_kfleet = (tmp_path / "runs").read_text().splitlines()
    assert sorted(of_kfleet.split(" --")) == sorted(of_kubectl.split(" --"))
