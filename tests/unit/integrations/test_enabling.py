"""Kinds that the configuration declares, that are off, or whose operator is too old."""

import re
from types import SimpleNamespace

import pytest
import yaml

from dispatcher.api import kinds
from dispatcher.api.config.parse import ConfigurationError, parse_configuration
from dispatcher.integrations.old_operators import OPERATOR_POD, lacks_managed_by, why_run_twice
from dispatcher.integrations.registry import BUILT_IN_KINDS, JOB_KINDS, kind_of_owner
from dispatcher.jobframework.job.decision import decide_job
from dispatcher.jobframework.policy.submission import is_part_of_a_job
from dispatcher.jobframework.settings import Settings
from dispatcher.webhooks.unqueued_kinds import refusal_webhook
from dispatcher.webhooks.webhook import Refusal
from kfleet.sandbox.manifests import build, build_job
from tests.reference import reference
from tests.training import BUILDERS, SIMULATION
from tests.unit.jobframework.world import KEY, World, merged

BUILT_IN = [each.framework for each in BUILT_IN_KINDS]


def parse(**sections):
    header = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
    return parse_configuration(yaml.safe_dump(header | sections).encode(), frameworks=BUILT_IN)


@pytest.mark.parametrize(
    ("patch", "says"),
    [
        ({"suspend": "paused"}, "kfleet.jobKinds[0].suspend: must be a path into spec"),
        ({"suspend": None}, "kfleet.jobKinds[0].suspend"),
        ({"podSets": [{"template": "spec.pod"}]}, "kfleet.jobKinds[0].podSets[0]: needs either"),
        ({"podSets": [{"name": "a", "template": "spec..pod"}]}, "podSets[0].template: must be"),
        ({"failed": None}, "needs both succeeded and failed"),
        ({"active": {"field": "spec.live"}}, "kfleet.jobKinds[0].active.field: must be a path"),
        ({"podsets": []}, "kfleet.jobKinds.podsets"),
        ({"apiVersion": "ray.io/v1", "kind": "RayJob"}, "kfleet.jobKinds[0].kind: RayJob is built"),
    ],
)
def test_a_mistake_in_a_declared_kind_names_its_path(patch, says):
    with pytest.raises(ConfigurationError, match=re.escape(says)):
        parse(kfleet={"jobKinds": [merged(SIMULATION, patch)]})


def test_a_kind_that_kueue_would_only_transport_is_named_unless_it_is_declared():
    names = [{"name": "Simulation.v1.lab.example.com"}, {"name": "PipelineRun.v1.tekton.dev"}]
    configuration, [warning] = parse(
        kfleet={"jobKinds": [SIMULATION]}, multiKueue={"externalFrameworks": names}
    )
    assert "lab.example.com/simulation" in configuration.frameworks
    assert "PipelineRun.v1.tekton.dev is not dispatched until" in warning


async def test_only_a_job_that_nothing_would_queue_is_refused():
    async def review(job, **settings):
        webhook = refusal_webhook(Settings(**settings), [JOB_KINDS["ray.io/rayjob"]])
        await webhook.handle(SimpleNamespace(obj=job))

    ray_job = BUILDERS["ray.io/rayjob"]("team", "a", "queue")
    with pytest.raises(Refusal, match=re.escape("add ray.io/rayjob to integrations.frameworks")):
        await review(ray_job)
    await review(ray_job, frameworks=frozenset({"ray.io/rayjob"}))

    header = {"apiVersion": "workload.codeflare.dev/v1beta2", "kind": "AppWrapper"}
    wrapper = header | {"metadata": ray_job["metadata"]}
    external = frozenset({("workload.codeflare.dev", "AppWrapper")})
    with pytest.raises(Refusal, match="does not support this kind"):
        await review(wrapper)
    await review(wrapper, external_kinds=external)

    child = build_job("team", "a", "queue")
    child["metadata"]["ownerReferences"] = [header | {"name": "a", "uid": "u", "controller": True}]
    assert is_part_of_a_job(Settings(external_kinds=external), child)
    assert not is_part_of_a_job(Settings(), child)


@pytest.mark.parametrize("suspended", [False, True])
def test_a_job_from_before_its_kind_was_queued_joins_only_if_it_is_suspended(suspended):
    framework = "kubeflow.org/mpijob"
    world, job_kind = World(frameworks=frozenset({framework})), JOB_KINDS[framework]
    job = BUILDERS[framework](*KEY, "queue", spec={"runPolicy": {"suspend": suspended}})
    world.put(job_kind.kind, job)
    actions = decide_job(world.view, world.settings, job_kind, KEY, world.now)
    assert [action.kind for action in actions] == [kinds.WORKLOAD] * suspended


@pytest.mark.parametrize(
    ("framework", "image", "is_old"),
    [
        ("ray.io/rayjob", "quay.io/kuberay/operator:v1.2.2", True),
        ("ray.io/rayjob", "quay.io/kuberay/operator:v1.10.0", False),
        ("ray.io/rayjob", "quay.io/kuberay/operator:nightly", False),
        ("ray.io/rayjob", "mpioperator/mpi-operator:0.5.0", False),
        ("kubeflow.org/mpijob", "mirror.example:5000/mpi-operator:0.5.0@sha256:00", True),
        ("kubeflow.org/tfjob", "kubeflow/training-operator:v1.8.1", True),
    ],
)
def test_an_operator_is_too_old_by_the_tag_of_its_image(framework, image, is_old):
    world, job = World(), BUILDERS[framework]("team", "a")
    pod = build(kinds.POD, "operator", "system", spec={"containers": [{"image": image}]})
    world.put(OPERATOR_POD, pod)
    assert ("would run twice" in why_run_twice(world.view, kind_of_owner(job), job)) == is_old


@pytest.mark.parametrize("framework", ["kubeflow.org/mpijob", "trainer.kubeflow.org/trainjob"])
def test_a_crd_is_too_old_if_it_would_drop_managed_by(framework):
    job_kind = JOB_KINDS[framework]
    text = reference(f"crds/{job_kind.kind.plural}.yaml").read_text()
    assert not lacks_managed_by(job_kind, yaml.load(text, yaml.CSafeLoader))
    older = text.replace(" managedBy:", " other:")
    assert lacks_managed_by(job_kind, yaml.load(older, yaml.CSafeLoader))
