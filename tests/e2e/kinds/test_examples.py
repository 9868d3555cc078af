"""Kueue's example manifests and the Kubeflow SDK, against a fleet with its default settings."""

import shutil
import sys
from functools import partial

import pytest
import yaml

from dispatcher.api import kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import is_admitted
from kfleet.sandbox.programs import cache_folder
from tests.e2e.deploy.test_package import run
from tests.e2e.dispatch.steps import cluster_of, nothing_left, waits
from tests.e2e.kinds.conftest import equipped
from tests.e2e.support import eventually, reference, together

pytestmark = pytest.mark.full

AMPLE = {"cpu": 8, "memory": "16Gi"}
DEVICE = "example.com/gpu"
SDK = "kubeflow==0.5.0"
TRAIN = """
import sys

from kubeflow.trainer import CustomTrainer, KubernetesBackendConfig, TrainerClient
from kubeflow.trainer.options import Labels

def train():
    print("step 1")

client = TrainerClient(KubernetesBackendConfig(config_file=sys.argv[1], namespace=sys.argv[2]))
name = client.train(
    runtime="torch-distributed",
    trainer=CustomTrainer(func=train, num_nodes=2, resources_per_node={"cpu": 1}),
    options=[Labels({"kueue.x-k8s.io/queue-name": "user-queue"})],
)
print(name, client.wait_for_job_status(name, timeout=30, polling_interval=1).status)
"""


async def create(cluster, namespace, example):
    """Only the namespace is changed."""
    text = reference(f"kinds/{example}.yaml").read_text()
    text = text.replace("namespace: default", f"namespace: {namespace}")
    await cluster.kubectl("create", "--validate=false", "-n", namespace, "-f", "-", stdin=text)


@pytest.mark.parametrize(
    ("framework", "examples", "pods"),
    [
        ("kubeflow.org/tfjob", ["sample-tfjob"], 3),
        ("kubeflow.org/xgboostjob", ["sample-xgboostjob"], 3),
        ("kubeflow.org/paddlejob", ["sample-paddlejob"], 2),
        ("kubeflow.org/jaxjob", ["sample-jaxjob"], 2),
        ("kubeflow.org/mpijob", ["sample-mpijob"], 3),
        ("ray.io/rayjob", ["ray-job-code-sample", "ray-job-sample"], 3),
        ("ray.io/raycluster", ["ray-cluster-sample"], 2),
    ],
    ids=["tfjob", "xgboostjob", "paddlejob", "jaxjob", "mpijob", "rayjob", "raycluster"],
)
async def test_an_example_is_dispatched(fleet, queues, jobs, namespace, job, examples, pods):
    kind = job.job_kind.kind
    await queues.dispatching({"cloud": AMPLE})
    for example in examples:
        await create(fleet.manager, namespace, example)

    def has_arrived(found):
        # A fake pod ends at once, so a Ray cluster is never ready, and its job never ends.
        outcome = job.job_kind.outcome(found[0])
        return cluster_of(found[0]) == "cloud" and (
            kind.group == "ray.io" or (outcome and outcome.succeeded)
        )

    await eventually(partial(fleet.manager.client.list, kind, namespace), has_arrived, timeout=20)
    runs = await eventually(partial(fleet.history.runs, namespace))
    assert {each.cluster for each in runs} == {"cloud"}
    [workload] = await jobs.workloads()
    assert sum(pod_set["count"] for pod_set in workload["spec"]["podSets"]) == pods


@pytest.mark.parametrize("framework", ["trainer.kubeflow.org/trainjob"])
async def test_the_kubeflow_sdk_runs_a_train_job(fleet, queues, namespace, job, tmp_path):
    manager, program = fleet.manager, tmp_path / "train.py"
    program.write_text(TRAIN)
    sdk = cache_folder() / SDK.replace("==", "-")
    if not sdk.exists():
        await run(sys.executable, "-m", "pip", "install", "--target=sdk", SDK, cwd=tmp_path)
        shutil.move(tmp_path / "sdk", sdk)
    runtime = yaml.safe_load(reference("kinds/torch_distributed.yaml").read_text())
    await queues.apply(manager, kinds.CLUSTER_TRAINING_RUNTIME, runtime)
    await queues.dispatching({"cloud": 2})

    python = ("env", f"PYTHONPATH={sdk}", sys.executable, "-S")
    said = await run(*python, program, manager.kubeconfig, namespace, cwd=tmp_path)

    [train_job] = await manager.client.list(kinds.TRAIN_JOB, namespace)
    assert is_true(train_job, "Complete")
    assert f"{name_of(train_job)} Complete" in str(said)
    assert [each.cluster for each in fleet.history.runs(namespace)] == ["cloud"] * 2
    await nothing_left(fleet, namespace)


async def test_devices_claimed_through_dra_are_charged_and_their_template_is_sent(
    fleet, queues, jobs, namespace
):
    manager, cloud = fleet.manager, fleet.workers["cloud"]
    mapping = {"name": DEVICE, "deviceClassNames": ["gpu.example.com"]}
    mapped = {"resources": {"deviceClassMappings": [mapping]}}
    await together(*(cluster.process.restart(mapped) for cluster in equipped(fleet)))
    await fleet.wait_until_active("on-prem", "cloud")
    await queues.dispatching({"on-prem": AMPLE | {DEVICE: 0}, "cloud": AMPLE | {DEVICE: 1}})
    template, example = yaml.safe_load_all(reference("kinds/sample-dra-rct-job.yaml").read_text())
    template["metadata"]["namespace"] = example["metadata"]["namespace"] = namespace
    forever = {"sandbox.kfleet.io/run-seconds": "forever"}
    example["spec"]["template"]["metadata"] = {"annotations": forever}

    first = name_of(await manager.client.create(kinds.JOB, example))
    await waits(jobs, first, "ResourceClaimTemplate single-gpu does not exist")
    await manager.client.create(kinds.RESOURCE_CLAIM_TEMPLATE, template)

    await jobs.running(first, cluster="cloud")
    for cluster in (manager, cloud):
        [workload] = await eventually(
            partial(cluster.client.list, kinds.WORKLOAD, namespace), lambda w: is_admitted(w[0])
        )
        [assignment] = workload["status"]["admission"]["podSetAssignments"]
        assert assignment["resourceUsage"][DEVICE] == "1"
    [sent] = await cloud.client.list(kinds.RESOURCE_CLAIM_TEMPLATE, namespace)
    [pod] = await cloud.client.list(kinds.POD, namespace)
    assert pod["spec"]["resourceClaims"][0]["resourceClaimTemplateName"] == name_of(sent)
    assert pod["metadata"]["labels"]["kueue.x-k8s.io/local-queue-name"] == "user-queue"

    second = name_of(await manager.client.create(kinds.JOB, example))
    await waits(jobs, second, DEVICE)
    jobs.finish(first)
    await jobs.running(second, cluster="cloud")
    jobs.finish(second)
    left = partial(cloud.client.list, kinds.RESOURCE_CLAIM_TEMPLATE, namespace)
    await eventually(left, lambda found: not found, what="the templates to be removed")
