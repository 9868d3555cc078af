from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.crds.templates import TEMPLATE_RESOURCES
from dispatcher.api.definitions import build_template_crds
from dispatcher.api.objects import clone
from kfleet.client.errors import KfleetError
from kfleet.client.submit.drafts import main_container
from kfleet.client.submit.options import PodOptions
from kfleet.client.submit.profiles import Profile, build_from_template, load_profile
from kfleet.client.submit.request import draft_sweep, fill_in
from kfleet.client.submit.sweep import parse_each

EXAMPLE = Path(__file__).parents[4] / "deploy/examples/templates/profile.yaml"
_, TEMPLATE, BUNDLE = DOCUMENTS = list(yaml.safe_load_all(EXAMPLE.read_text()))


def test_the_kinds_are_kjobs():
    crds = build_template_crds()
    assert [crd["metadata"]["name"] for crd in crds] == [
        f"{plural}.kjobctl.x-k8s.io"
        for plural in ("applicationprofiles", "jobtemplates", "volumebundles")
    ]
    assert {version["name"] for crd in crds for version in crd["spec"]["versions"]} == {"v1alpha1"}
    for model, document in zip(TEMPLATE_RESOURCES, DOCUMENTS, strict=True):
        read = model.model_validate(document).model_dump(by_alias=True, exclude_none=True)
        assert read == {key: document[key] for key in ("spec", "template") if key in document}


def test_flags_replace_only_what_they_name():
    job = build_from_template("python", "Job", TEMPLATE, [BUNDLE])
    main_container(job)["resources"] = {"requests": {"cpu": "2"}, "limits": {"memory": "1Gi"}}
    fill_in(
        job,
        PodOptions(requests={"memory": "4Gi", "example.com/fpga": "1"}, parallelism=3),
        ["run", "$(X)"],
    )
    container, asked = main_container(job), {"memory": "4Gi", "example.com/fpga": "1"}
    assert container["resources"] == {"requests": {"cpu": "2", **asked}, "limits": asked}
    assert (container["image"], container["command"]) == ("python:3.12", ["run", "$$(X)"])
    assert container["volumeMounts"] == [{"name": "data", "mountPath": "/data"}]
    assert container["env"] == [{"name": "DATA", "value": "/data"}]
    assert job["spec"]["parallelism"] == 3
    assert job["metadata"]["labels"]["kjobctl.x-k8s.io/profile"] == "python"


def test_a_required_flag_that_is_missing_is_named():
    with pytest.raises(KfleetError, match=r'profile "p" requires --time, --request$'):
        Profile("p", {}, ("cmd", "time", "request")).require({"cmd"})


def session_with(documents):
    async def require(kind, name, otherwise):
        return next(document for document in documents if document["kind"] == kind.name)

    return SimpleNamespace(namespace="team", require=require)


async def test_loading_a_profile_edits_none_of_its_objects():
    documents = clone(DOCUMENTS)
    profile = await load_profile(session_with(documents), "python", "Job")
    assert main_container(profile.job)["env"][-1] == {"name": "DATA", "value": "/data"}
    assert documents == DOCUMENTS


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("container", "image", 3.12),
        ("container", "command", "python train.py"),
        ("container", "workingDir", 1),
        ("container", "resources", "2 cpu"),
        ("container", "resources", {"requests": ["cpu"]}),
        ("container", "volumeMounts", [{"mountPath": "/scratch"}]),
        ("pod", "dnsConfig", ["example.com"]),
        ("template", "metadata", {"labels": ["a=b"]}),
    ],
)
async def test_a_malformed_template_is_refused_by_name(part, field, value):
    documents = clone(DOCUMENTS)
    template = documents[1]["template"]["spec"]["template"]
    pod = template["spec"]
    {"template": template, "pod": pod, "container": pod["containers"][0]}[part][field] = value
    with pytest.raises(KfleetError, match=r"JobTemplate \S+ has no container, or is not a valid"):
        await load_profile(session_with(documents), "python", "Job")


async def test_a_malformed_bundle_is_refused_by_name():
    documents = clone(DOCUMENTS)
    del documents[2]["spec"]["containerVolumeMounts"][0]["name"]
    with pytest.raises(KfleetError, match=f"VolumeBundle {BUNDLE['metadata']['name']} has"):
        await load_profile(session_with(documents), "python", "Job")


def test_a_sweep_refuses_a_time_limit_label_that_is_not_a_number():
    job = fill_in(build_from_template("python", "Job", TEMPLATE, []), PodOptions(), ["run"])
    job["metadata"]["labels"][keys.MAX_EXECUTION_SECONDS] = "2h"
    with pytest.raises(KfleetError, match='must be a number of seconds, not "2h"'):
        draft_sweep(job, [parse_each("seed=1..3")], 0)
