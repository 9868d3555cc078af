from pathlib import Path

import pytest
import yaml

from dispatcher.api.crds.templates import TEMPLATE_RESOURCES
from dispatcher.api.definitions import build_template_crds
from kfleet.client.errors import KfleetError
from kfleet.client.submit.drafts import main_container
from kfleet.client.submit.options import PodOptions
from kfleet.client.submit.profiles import Profile, build_from_template
from kfleet.client.submit.request import fill_in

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
