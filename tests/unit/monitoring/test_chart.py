"""The monitoring objects lead to each other: monitor, Service, pod, port, role."""

import json

import pytest
import yaml

from deploy.generate.manifests import HelmError, render
from dispatcher.server.rbac.shipped_roles import METRICS_READER, METRICS_READER_RULES
from dispatcher.webhooks.endpoint import Endpoint
from kfleet.sandbox.errors import UnsupportedPlatformError
from kfleet.sandbox.programs import find_helm
from tests.prometheus import ALERTS, MONITORING
from tests.reference import REPOSITORY

EVERYTHING = "serviceMonitor=true", "alerts=true", "dashboard=true", "readers={watch/prometheus}"


async def rendered(*values):
    try:
        objects = await render(await find_helm(), *(f"--set={value}" for value in values))
    except UnsupportedPlatformError as error:
        pytest.skip(str(error))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def pod_of(objects):
    pod = objects["Deployment", "kfleet-manager"]["spec"]["template"]
    ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
    return pod["metadata"]["labels"].items(), ports


async def test_both_monitors_reach_the_port_that_the_process_is_told_to_serve():
    objects = await rendered(*(f"monitoring.{value}" for value in EVERYTHING))
    pod_labels, ports = pod_of(objects)
    configuration = yaml.safe_load(objects["ConfigMap", "kfleet-config"]["data"]["config.yaml"])
    assert configuration["metrics"]["bindAddress"] == ":8443"

    monitor = objects["ServiceMonitor", "kfleet-manager"]["spec"]
    service = objects["Service", "kfleet-metrics"]
    [endpoint], [port] = monitor["endpoints"], service["spec"]["ports"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod_labels
    [components] = monitor["selector"]["matchExpressions"]
    for name in ("kfleet-metrics", "kfleet-archive-metrics"):
        labels = objects["Service", name]["metadata"]["labels"]
        assert labels[components["key"]] in components["values"]
    assert endpoint["port"] == port["name"] and ports[port["targetPort"]] == 8443
    assert endpoint["tlsConfig"]["serverName"] == Endpoint("kueue-system").host

    example = REPOSITORY / "deploy" / "examples" / "monitoring" / "pod-monitoring.yaml"
    *_, managed = yaml.safe_load_all(example.read_text())
    assert managed["spec"]["selector"]["matchLabels"].items() <= pod_labels
    assert ports[managed["spec"]["endpoints"][0]["port"]] == 8443

    assert objects["ClusterRole", METRICS_READER]["rules"] == METRICS_READER_RULES
    [reader] = objects["ClusterRoleBinding", "kfleet-metrics-readers"]["subjects"]
    assert (reader["namespace"], reader["name"]) == ("watch", "prometheus")
    assert objects["PrometheusRule", "kfleet-manager"]["spec"] == yaml.safe_load(ALERTS.read_text())
    dashboard = objects["ConfigMap", "kfleet-dashboard"]["data"]["kfleet.json"]
    assert json.loads(dashboard) == json.loads((MONITORING / "dashboard.json").read_text())


@pytest.mark.parametrize("off", ["config.metrics.bindAddress=0", "config.metrics=null"])
async def test_without_the_address_there_is_no_port_and_no_monitor(off):
    objects = await rendered(off)
    assert "metrics" not in pod_of(objects)[1] and ("Service", "kfleet-metrics") not in objects
    with pytest.raises(HelmError, match=r"need config\.metrics\.bindAddress"):
        await rendered(off, "monitoring.serviceMonitor=true")
