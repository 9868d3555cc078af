"""A worker's mutating webhook has changed the job that a manager sent."""

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LIMIT_RANGE, RUNTIME_CLASS, WORKLOAD
from dispatcher.api.objects import key_of
from kfleet.sandbox.manifests import build
from tests.unit.jobframework.world import World, merged

MAIN = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "1"}}}
SIDECAR = {"name": "proxy", "image": "proxy"}


def rewritten(pod):
    world = World()
    world.submit_with_copy()
    world.put(JOB, merged(world.job, {"spec": {"template": {"spec": pod}}}))
    return world


def with_main(**fields):
    return {"containers": [MAIN | fields]}


@pytest.mark.parametrize(
    "pod",
    [
        with_main(image="mirror.example.com/busybox"),
        with_main(env=[{"name": "HTTPS_PROXY", "value": "proxy:3128"}]),
        with_main(resources={"requests": {"cpu": "1"}, "limits": {"cpu": "2"}}),
        {"containers": [SIDECAR, MAIN]},
        {"runtimeClassName": "without-overhead"},
    ],
)
def test_a_job_that_still_requests_the_same_runs_with_no_extra_write(pod):
    world, plain = rewritten(pod), rewritten({})
    world.settle()
    plain.settle()
    assert world.running and len(world.writes) == len(plain.writes)


@pytest.mark.parametrize(
    "pod",
    [
        with_main(resources={"requests": {"cpu": "2"}}),
        with_main(resources={"requests": {"cpu": "500m"}}),
        with_main(resources={"requests": {"cpu": "1", "memory": "1Gi"}}),
        with_main(resources={"requests": {"cpu": "much"}}),
        {"containers": [MAIN, SIDECAR]},
        {"runtimeClassName": "sandboxed"},
    ],
)
def test_a_job_whose_pods_cost_something_else_never_runs_on_the_old_charge(pod):
    world = rewritten(pod)
    defaults = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]}
    world.put(LIMIT_RANGE, build(LIMIT_RANGE, "defaults", key_of(world.job)[0], spec=defaults))
    world.put(RUNTIME_CLASS, build(RUNTIME_CLASS, "sandboxed", overhead={"podFixed": {"cpu": "1"}}))
    world.settle()
    assert (world.running, world.reason("Finished")) == (False, "OutOfSync")


def test_a_workload_that_no_kfleet_manager_sent_must_match_exactly():
    world = rewritten(with_main(image="other"))
    world.edit(WORKLOAD, {"metadata": {"labels": {keys.MANAGER_ID: None}}})
    assert (world.running, world.reason("Finished")) == (False, "OutOfSync")
