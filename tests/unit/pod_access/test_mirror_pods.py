"""What a mirror shows of its real pod, and what it must not."""

import pytest

from dispatcher.api import keys
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.jobframework.policy.pod_security import violations
from dispatcher.multicluster.mirrors.pods import build_mirror, ended_status, mirrored_status
from kfleet.client.admin.doctor.facts import ManagerFacts
from kfleet.client.admin.doctor.virtual_nodes import VirtualNodeFacts, check

JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train", "uid": "ours"}}


@pytest.fixture
def real():
    labels = {
        "app": "train",
        "job-name": "train-chunk-1",
        "batch.kubernetes.io/controller-uid": "theirs",
        keys.QUEUE_NAME: "queue",
        keys.ON_DISRUPTION: keys.RESTART_POD,
    }
    container = {
        "name": "main",
        "image": "trainer",
        "env": [{"name": "INJECTED", "value": "secret"}],
        "resources": {"requests": {"nvidia.com/gpu": "8"}},
        "securityContext": {"privileged": True},
        "ports": [{"containerPort": 80, "hostPort": 80}],
    }
    running = {"name": "main", "state": {"running": {}}, "resources": container["resources"]}
    metadata = {"namespace": "team", "name": "train-x", "uid": "pod", "labels": labels}
    return {
        "metadata": metadata | {"annotations": {"vault": "secret"}},
        "spec": {"containers": [container], "nodeName": "gpu-7", "hostNetwork": True},
        "status": {
            "phase": "Running",
            "podIP": "10.0.0.7",
            "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [running],
        },
    }


def test_a_mirror_belongs_to_the_managers_job_and_holds_nothing_of_the_worker(real):
    mirror = build_mirror(JOB, "gpu", real)
    shown = str([mirror, mirrored_status(mirror, real)])
    for hidden in ("secret", "nvidia", "10.0.0.7", "theirs", "chunk", "hostPort", "kueue.x-k8s.io"):
        assert hidden not in shown
    labels = mirror["metadata"]["labels"]
    assert (labels["app"], labels["job-name"], keys.ON_DISRUPTION in labels) == (
        "train",
        "train",
        False,
    )
    assert mirror["spec"]["nodeName"] == node_name("gpu")
    assert not violations(mirror, "restricted", 34)


def test_a_pod_that_was_lost_shows_as_ended_and_unready(real):
    status = ended_status(real, "PodGone", "gone", 0, succeeded=False)
    [container], [ready] = status["containerStatuses"], status["conditions"]
    assert (status["phase"], ready["status"]) == ("Failed", "False")
    assert container["state"]["terminated"]["exitCode"] == 137


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ("tls: failed to verify certificate: x509: unknown authority", "virtualNodes.signerName"),
        ("HTTP 401: only the API server may call this port", "virtualNodes.clientCAFile"),
        ("dial tcp 10.0.0.7:10250: i/o timeout", "virtualNodes.port"),
    ],
)
def test_doctor_names_the_value_that_mends_the_path(failure, remedy):
    [fault] = check(VirtualNodeFacts(is_enabled=True, path_failure=failure), ManagerFacts())
    assert (fault.code, remedy in fault.fix) == ("NoMirrorPods", True)


def test_doctor_warns_of_a_waiting_daemon_set_and_of_mirrors_that_are_turned_off():
    [fault] = check(VirtualNodeFacts(is_enabled=True, daemon_sets=["a/logs"]), ManagerFacts())
    assert (fault.code, fault.warning) == ("DaemonSetWaits", True)
    team = {"metadata": {"name": "vision", "annotations": {keys.MIRROR_PODS: "true"}}}
    [fault] = check(VirtualNodeFacts(), ManagerFacts(namespace_objects={"vision": team}))
    assert (fault.code, fault.warning) == ("NoMirrorPods", True)
