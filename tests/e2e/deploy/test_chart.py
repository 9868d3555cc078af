"""What the chart renders. No cluster is needed."""

import json

import pytest
import yaml

from deploy.generate import manifests
from deploy.generate.files import CHART, MANIFESTS
from deploy.generate.manifests import HelmError, render, run_helm
from deploy.generate.webhooks import served_webhooks
from dispatcher.api.config import parse_configuration
from dispatcher.api.objects import name_of
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.server.options import USER_API_PORT
from kfleet.main import run
from tests.training import SIMULATION

WIDE = {
    "integrations": {"frameworks": list(JOB_KINDS)},
    "manageJobsWithoutQueueName": True,
    "managedJobsNamespaceSelector": {
        "matchLabels": {"batch": "true"},
        "matchExpressions": [{"key": "tier", "operator": "Exists"}],
    },
}
NO_CRDS = "--set=crds.kueue=false,crds.kjob=false"


def of_kind(objects, kind):
    return {name_of(each): each for each in objects if each["kind"].endswith(kind)}


async def test_the_chart_passes_lint(helm):
    for role in ("manager", "agent"):
        await run_helm(helm, "lint", "--strict", CHART, f"--set=role={role}")


async def test_the_plain_manifests_are_what_the_chart_renders(helm):
    stale = [
        path for path, text in (await manifests.build(helm)).items() if path.read_text() != text
    ]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize(
    ("role", "admission", "config"),
    [
        ("manager", True, WIDE),
        ("manager", False, WIDE),
        ("manager", True, {**WIDE, "kfleet": {"jobKinds": [SIMULATION]}}),
        ("manager", True, {"integrations": {"frameworks": ["batch/job", "ray.io/rayjob"]}}),
        ("agent", False, {}),
        ("agent", True, {"kfleet": {"defaultLocalQueue": True}}),
    ],
)
async def test_the_webhooks_are_those_that_the_process_serves(helm, role, admission, config):
    values = f"--set-json=admission={json.dumps(admission)},config={json.dumps(config)}"
    objects = await render(helm, f"--set=role={role}", values, NO_CRDS, "--namespace=elsewhere")
    text = of_kind(objects, "ConfigMap")["kfleet-config"]["data"]["config.yaml"]
    configuration, warnings = parse_configuration(text.encode(), frameworks=JOB_KINDS)
    assert (configuration.namespace, warnings) == ("elsewhere", [])
    assert configuration.wait_for_pods_ready

    rendered = {
        entry["clientConfig"]["service"]["path"]: entry
        for each in objects
        for entry in each.get("webhooks", ())
    }

    assert rendered == served_webhooks(role, admission, configuration)
    assert "kueue-system" not in yaml.safe_dump(objects)
    crds = of_kind(objects, "CustomResourceDefinition")
    assert {crd["spec"]["group"] for crd in crds.values()} <= {"kfleet.io"}


@pytest.mark.parametrize("value", ["admission", "controlPlaneLabel"])
async def test_beside_kueue_the_pods_lack_the_label_that_its_services_select(helm, value):
    spec = of_kind(await render(helm, NO_CRDS, f"--set={value}=false"), "Deployment")
    assert "control-plane" not in yaml.safe_dump(spec)


async def test_secrets_are_granted_only_in_the_named_namespaces(helm):
    objects = await render(helm, NO_CRDS, "--set=secretNamespaces={team-a}")
    roles = of_kind(objects, "ClusterRole")
    for binding in of_kind(objects, "ClusterRoleBinding").values():
        rules = roles[binding["roleRef"]["name"]]["rules"]
        assert not [rule for rule in rules if {"secrets", "*"} & set(rule.get("resources", ()))]
    binding = of_kind(objects, "RoleBinding")["kfleet-manager-secrets"]
    assert binding["metadata"]["namespace"] == "team-a"


async def test_an_upgrade_needs_no_free_room_and_preempts_nothing(helm):
    objects = await render(helm, NO_CRDS)
    spec = of_kind(objects, "Deployment")["kfleet-manager"]["spec"]
    priority = of_kind(objects, "PriorityClass")[spec["template"]["spec"]["priorityClassName"]]
    assert priority["preemptionPolicy"] == "Never"
    assert name_of(priority) != "kfleet-critical", "0.1.0 made that one, and it cannot be changed"
    assert spec["strategy"]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}


@pytest.mark.parametrize("role", ["manager", "agent"])
@pytest.mark.parametrize("chosen", [{}, {"webhooks": 10260, "userAPI": 10261, "probes": 10262}])
async def test_the_services_ports_lead_to_where_the_process_listens(
    helm, monkeypatch, role, chosen
):
    values = [f"--set=ports.{name}={port}" for name, port in chosen.items()]
    objects = await render(helm, NO_CRDS, f"--set=role={role}", *values)
    pod = of_kind(objects, "Deployment")[f"kfleet-{role}"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    started = []
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("dispatcher.server.main.run_process", lambda o, _: started.append(o))
    assert run(container["args"]) == 0
    [options] = started

    ports = {each["name"]: each["containerPort"] for each in container["ports"]}
    service = of_kind(objects, "Service")["kfleet-webhook"]["spec"]["ports"]
    expected = {443: chosen.get("webhooks", 9443), USER_API_PORT: chosen.get("userAPI", 9444)}
    listening = {443: options.webhook_listen.port, USER_API_PORT: options.user_api_listen.port}
    if role == "agent":
        del expected[USER_API_PORT], listening[USER_API_PORT]
    assert {each["port"]: ports[each["targetPort"]] for each in service} == listening == expected
    assert ports["probes"] == options.listen.port == chosen.get("probes", 8081)


async def test_pods_in_the_hosts_network_keep_cluster_dns_and_never_surge(helm):
    objects = await render(helm, NO_CRDS, "--set=hostNetwork=true")
    spec = of_kind(objects, "Deployment")["kfleet-manager"]["spec"]
    pod = spec["template"]["spec"]
    assert (pod["hostNetwork"], pod["dnsPolicy"]) == (True, "ClusterFirstWithHostNet")
    assert spec["strategy"]["rollingUpdate"]["maxSurge"] == 0, "the old pod holds the node's ports"


async def test_the_archive_keeps_its_claim_unless_nothing_is_stored_there(helm):
    objects = await render(helm, NO_CRDS)
    claim = of_kind(objects, "PersistentVolumeClaim")["kfleet-archive"]
    assert claim["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}
    removed = (MANIFESTS / "manager/kfleet.yaml").read_text()
    assert "kind: PersistentVolumeClaim" not in removed
    pod = of_kind(objects, "Deployment")["kfleet-archive"]["spec"]["template"]
    assert {"claimName": "kfleet-archive"} in [
        volume.get("persistentVolumeClaim") for volume in pod["spec"]["volumes"]
    ]
    webhooks = of_kind(objects, "Service")["kfleet-webhook"]["spec"]["selector"]
    assert not webhooks.items() <= pod["metadata"]["labels"].items()

    elsewhere = "config.kfleet.archive.store=s3://b,archive.databaseSecret=db,archive.replicas=2"
    objects = await render(helm, NO_CRDS, f"--set={elsewhere},archive.storeSecret=keys")
    assert not of_kind(objects, "PersistentVolumeClaim")
    deployments = of_kind(objects, "Deployment")
    assert [name for name in deployments if "keys" in str(deployments[name])] == ["kfleet-archive"]


@pytest.mark.parametrize("value", ["role=agent", "archive.enabled=false"])
async def test_a_worker_has_no_archive_and_a_manager_need_not(helm, value):
    objects = await render(helm, NO_CRDS, f"--set={value}")
    assert not [each for each in objects if name_of(each).startswith("kfleet-archive")]


async def test_cert_manager_fills_the_secret_that_the_process_reads(helm):
    objects = await render(helm, NO_CRDS, "--set=certManager.enabled=true")
    spec = of_kind(objects, "Certificate")["kfleet-webhook"]["spec"]
    assert spec["secretName"] == "kfleet-webhook"
    assert spec["dnsNames"] == ["kfleet-webhook.kueue-system.svc"]
    assert spec["issuerRef"]["name"] in of_kind(objects, "Issuer")


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("role=worker", "role"),
        ("replica=3", "replica"),
        ("archive.replicas=2", "archive.replicas must be 1"),
        ("ports.webhooks=443", "webhooks"),
        ("ports.userAPI=8443", "ports.userAPI is 8443"),
        ("ports.probes=9443", "ports.webhooks is 9443"),
        ("config.leaderElection.leaderElect=false", "replicas must be 1"),
    ],
)
async def test_a_bad_value_is_refused_by_name(helm, value, complaint):
    with pytest.raises(HelmError, match=complaint):
        await render(helm, NO_CRDS, f"--set={value}")
