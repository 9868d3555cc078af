"""Default resources, a team's rules, and the order of Pod Security levels."""

import random
from itertools import product

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.pod_security import ENFORCE, ENFORCE_VERSION, LEVELS, PodSecurity
from dispatcher.api.objects import clone
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.jobframework.policy.default_resources import Defaults, add_defaults
from dispatcher.jobframework.policy.pod_security import violations
from dispatcher.jobframework.policy.submission import record_submitter, submitter_of
from dispatcher.jobframework.policy.team import team_problems
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from kfleet.sandbox.manifests import GPU, build, build_job

JOB = BatchJob()
DEFAULTS = Defaults({"cpu": "1", "memory": "512Mi"}, {})


def job_with(resources, /, **pod):
    job = build_job("team", "a")
    job["spec"]["template"]["spec"] |= pod
    job["spec"]["template"]["spec"]["containers"][0]["resources"] = clone(resources)
    return job


def defaulted(job, defaults=DEFAULTS, old=None):
    add_defaults(JOB, job := clone(job), old, defaults)
    return job["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("given", "cpu"),
    [
        ({}, "1"),
        ({"requests": {"cpu": "250m"}}, "250m"),
        ({"requests": {"cpu": "0"}}, "1"),
        ({"requests": {"cpu": "0m"}, "limits": {"cpu": "64"}}, "1"),
        ({"requests": {"cpu": 0}, "limits": {"cpu": "100m"}}, "100m"),
        ({"limits": {"cpu": "0"}}, "1"),
        ({"limits": {"cpu": "4"}}, None),
        ({"requests": {"cpu": "many"}}, "many"),
    ],
)
def test_a_container_that_would_be_charged_nothing_gets_the_default(given, cpu):
    requests = defaulted(job_with(given))["containers"][0]["resources"]["requests"]
    assert (requests.get("cpu"), requests["memory"]) == (cpu, "512Mi")


def test_default_limits_go_along_and_no_device_is_forced_on_a_job():
    items = [{"type": "Pod", "max": {"cpu": "9"}}]
    items += [
        {"type": "Container", "default": {"cpu": "2"}, "defaultRequest": {"cpu": "1", GPU: "1"}}
    ]
    defaults = Defaults.of([{"spec": {"limits": items}}])
    [container] = defaulted(job_with({"requests": {GPU: "0"}}), defaults)["containers"]
    assert container["resources"] == {"requests": {"cpu": "1", GPU: "0"}, "limits": {"cpu": "2"}}


def test_a_pod_costs_the_same_with_and_without_the_managers_limit_range():
    dice = random.Random(1)
    item = {"type": "Container", "defaultRequest": DEFAULTS.requests}

    def resources(requests, limits):
        chosen = {"requests": dice.choice(requests), "limits": dice.choice(limits)}
        return {side: {"cpu": amount} for side, amount in chosen.items() if amount}

    for _ in range(300):
        own, first = (resources([None, "0", "100m"], [None, "2"]) for _ in range(2))
        whole = resources([None, None, "0", "3"], [None, None, "4"])
        job = job_with(own, resources=whole, initContainers=[{"name": "i", "resources": first}])
        spec = defaulted(job)
        assert pod_requests(spec)["cpu"] > 0
        assert pod_requests(spec, [item])["cpu"] >= pod_requests(spec)["cpu"]
        if not whole:
            assert pod_requests(spec, [item]) == pod_requests(spec)
        job["spec"]["template"]["spec"] = spec
        assert defaulted(job) == spec


def test_an_edit_leaves_the_resources_of_an_older_job_alone():
    job = job_with({})
    assert defaulted(job, old=job) == job["spec"]["template"]["spec"]


def test_a_running_local_job_cannot_be_enlarged():
    namespace = build(kinds.NAMESPACE, "team")
    old, larger = (build_job("team", "a", pods=pods) for pods in (1, 2))
    assert "more pods" in team_problems(namespace, JOB, larger, old)[0]
    assert not team_problems(namespace, JOB, old, larger)
    assert not team_problems(namespace, JOB, build_job("team", "a", pods=2, suspend=True), old)


def test_a_list_of_classes_that_cannot_be_read_grants_none():
    namespace = build(kinds.NAMESPACE, "team")
    namespace["metadata"]["annotations"] = {keys.ALLOWED_PRIORITY_CLASSES: "high;*"}
    job = build_job("team", "a", labels={keys.PRIORITY_CLASS: "high"})
    assert "it has none" in team_problems(namespace, JOB, job, None)[0]


def test_a_remote_job_keeps_the_submitter_that_its_manager_recorded():
    job = build_job("team", "a", labels={keys.ORIGIN: "a"}, annotations={keys.SUBMITTER: "ada"})
    record_submitter(job, None, "system:serviceaccount:kueue-system:kfleet-remote")
    assert submitter_of(job) == "ada"


@pytest.mark.parametrize(
    "context", [{"privileged": True}, {"windowsOptions": {"hostProcess": True}}]
)
def test_baseline_forbids_a_privileged_container(context):
    """The sandbox's API server takes no such pod, so it cannot be the judge of these."""
    template = {"spec": {"containers": [{"name": "main", "securityContext": context}]}}
    [problem] = violations(template, "baseline", 34)
    assert problem.startswith('container "main" must not set securityContext.')
    assert not violations(template, "privileged", 34)


def test_raising_a_level_never_lowers_one():
    versions = ("v1.25", "v1.31", "latest")
    every = [{ENFORCE: level, ENFORCE_VERSION: each} for level, each in product(LEVELS, versions)]
    for labels, wanted in product([{}, *every], map(PodSecurity.of, every)):
        before = PodSecurity.of(labels)
        after = PodSecurity.of(labels | before.labels_to_reach(wanted))
        assert after.strictness == max(before.strictness, wanted.strictness)
        assert (after.minor or 99) >= (before.minor or 99)
        assert not after.labels_to_reach(wanted)
