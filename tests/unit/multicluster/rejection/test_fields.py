import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.api.objects import clone
from dispatcher.multicluster.rejection.fields import dropped_fields, uses_newer_fields
from kfleet.client.submit.drafts import numbered
from kfleet.sandbox.manifests import build_job
from tests.simulation.manifests import queued_job
from tests.simulation.scenario import JobPlan
from tests.training import build_jobset, build_pytorch_job
from tests.unit.client.submit.test_submit import built
from tests.unit.slurm.support import draft

POD, MAIN = "spec.template.spec", "spec.template.spec.containers[main]"
NEWER = {
    f"{POD}.hostUsers": ("pod", {"hostUsers": False}),
    f"{POD}.resources": ("pod", {"resources": {"limits": {"cpu": "1"}}}),
    f"{POD}.resourceClaims": ("pod", {"resourceClaims": [{"name": "a", "resourceClaimName": "b"}]}),
    f"{POD}.volumes[v].image": ("pod", {"volumes": [{"name": "v", "image": {"reference": "i"}}]}),
    f"{POD}.aFieldOfTomorrow": ("pod", {"aFieldOfTomorrow": 0}),
    f"{MAIN}.restartPolicy": ("container", {"restartPolicy": "Never"}),
    f"{MAIN}.securityContext.procMount": (
        "container",
        {"securityContext": {"procMount": "Unmasked"}},
    ),
    "spec.successPolicy": ("job", {"successPolicy": {"rules": [{"succeededCount": 1}]}}),
}


def job_with(*paths):
    job = build_job("team", "a", "queue", seconds=1, requests={"example.com/newThing": 1})
    pod = job["spec"]["template"]["spec"]
    places = {"job": job["spec"], "pod": pod, "container": pod["containers"][0]}
    for path in paths:
        place, fields = NEWER[path]
        places[place] |= clone(fields)
    return job


@pytest.mark.parametrize(
    "job",
    [
        job_with(),
        build_jobset("t", "a", "q"),
        build_pytorch_job("t", "a", "q"),
        queued_job(JobPlan(ttl=5)),
        built({"gpu": "A100:2", "env": ["A=b"], "parallelism": 4}, {"grace": "2m"}),
        numbered(draft("#!/bin/sh\nsrun true", "-N2", claim="data"), 1)[0],
        numbered(draft("#!/bin/sh\ntrue", "--array=1-9"), 1)[0],
    ],
)
def test_an_ordinary_job_needs_no_check(job):
    assert dropped_fields(job, {"spec": {}}) == [] and not uses_newer_fields(job)


@settings(derandomize=True, max_examples=100)
@given(st.dictionaries(st.sampled_from(list(NEWER)), st.booleans()), st.booleans())
def test_just_the_dropped_fields_are_named_whatever_a_webhook_adds(is_kept, add_sidecar):
    sent, stored = job_with(*is_kept), job_with(*filter(is_kept.get, is_kept))
    if add_sidecar:
        stored["spec"]["template"]["spec"]["containers"].insert(0, {"name": "proxy", "image": "p"})
    assert uses_newer_fields(sent) == bool(is_kept)
    assert set(dropped_fields(sent, stored)) == {path for path in is_kept if not is_kept[path]}


def test_a_field_that_is_reset_to_its_default_counts_as_dropped():
    path = f"{MAIN}.securityContext.procMount"
    stored = job_with(path)
    stored["spec"]["template"]["spec"]["containers"][0]["securityContext"]["procMount"] = "Default"
    assert dropped_fields(job_with(path), stored) == [path]


def test_a_field_that_only_spells_out_a_default_may_be_dropped():
    sent = job_with()
    sent["spec"]["template"]["spec"] |= {"hostUsers": True, "resources": {}, "overhead": None}
    assert not uses_newer_fields(sent)
