"""docs/reference/compatibility.md is complete, and its marks agree with the code."""

import re

import yaml

from dispatcher.api import keys
from dispatcher.api.config import Configuration
from dispatcher.api.config.ignored import IGNORED_KEYS
from dispatcher.api.config.parse import key_paths
from dispatcher.api.definitions import build_crds
from dispatcher.api.kinds import KUEUE_VERSION, WORKLOAD
from dispatcher.api.validation.unsupported_fields import PREFIX, UNSUPPORTED_KEYS
from dispatcher.integrations.registry import JOB_KINDS
from manager.apiserver.visibility import SUMMARY
from tests.reference import REPOSITORY, reference
from tests.unit.monitoring.metric_names import exported_metrics

PRESENT = ("working", "different")
_HEADER = ("apiVersion", "kind", "metadata")


def table(heading):
    """The mark of each name. One that begins with a dot is a sibling of the name before it."""
    page = (REPOSITORY / "docs/reference/compatibility.md").read_text()
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    marks = {}
    for row in [line for line in section.splitlines() if line.startswith("|")][2:]:
        names, mark = (cell.strip() for cell in row.split("|")[1:3])
        assert mark in (*PRESENT, "absent"), row
        name = ""
        for written in re.findall("`(.+?)`", names):
            name = name.rpartition(".")[0] + written if written.startswith(".") else written
            assert name not in marks, f"{name} is listed twice"
            marks[name] = mark
    return marks


def present(marks):
    return {name for name, mark in marks.items() if mark in PRESENT}


def mark_of(path, marks):
    while path and path not in marks:
        path = path.rpartition(".")[0]
    return marks.get(path)


def leaves(paths):
    return {path for path in paths if not any(other.startswith(f"{path}.") for other in paths)}


def fields_of(crds):
    def walk(schema, path):
        for name, inner in schema.get("items", schema).get("properties", {}).items():
            if name != "template" and ("." in path or name not in _HEADER):
                yield f"{path}.{name}"
                yield from walk(inner, f"{path}.{name}")

    return {
        path
        for crd in crds
        for version in crd["spec"]["versions"]
        if version["name"] == KUEUE_VERSION
        for path in walk(version["schema"]["openAPIV3Schema"], crd["spec"]["names"]["kind"])
    }


def our_crds():
    crds = build_crds(conversion=None, serve_v1beta1_workloads=False)
    return [crd for crd in crds if crd["spec"]["group"] == WORKLOAD.group]


def test_the_kinds_are_those_that_are_served():
    served = {SUMMARY, *(crd["spec"]["names"]["kind"] for crd in our_crds())}
    assert present(table("Kinds")) == served
    assert present(table("Kinds of job")) == set(JOB_KINDS)


def test_every_field_of_the_models_has_a_mark_and_every_row_a_field():
    marks, fields = table("Fields"), fields_of(our_crds())
    assert {path for path in leaves(fields) if not mark_of(path, marks)} == set()
    assert set(marks) - fields == {"AdmissionCheck.spec.retryDelayMinutes"}


def test_every_field_of_kueues_own_crds_has_a_mark():
    crds = [yaml.load(f.read_text(), yaml.CSafeLoader) for f in reference("crds/kueue").iterdir()]
    marks = table("Fields")
    assert {path for path in leaves(fields_of(crds)) if not mark_of(path, marks)} == set()


def test_a_spec_field_that_is_marked_present_is_read_by_some_decision():
    """A field that only the models, conversion and validation know would be silently ignored."""
    edges = {"models", "conversion", "validation", "configuration"}
    files = [f for top in ("dispatcher", "manager") for f in (REPOSITORY / top).rglob("*.py")]
    source = "".join(file.read_text() for file in files if file.parent.name not in edges)
    marks = table("Fields")
    unread = {
        path
        for path in fields_of(our_crds())
        if ".spec." in path and mark_of(path, marks) in PRESENT
        if "Selector." not in path and ".tolerations." not in path and ".nodeTaints." not in path
        if f'"{path.rpartition(".")[2]}"' not in source
    }
    assert unread == set()


def test_a_configuration_key_is_absent_exactly_if_it_draws_a_warning():
    marks = table("Configuration")
    heeded = {path for path in key_paths(Configuration, "") if not path.startswith("kfleet")}
    ignored = set().union(*IGNORED_KEYS.values())
    assert {path for path in leaves(heeded) if mark_of(path, marks) not in PRESENT} == set()
    assert {path for path in ignored if mark_of(path, marks) != "absent"} == set()
    assert set(marks) <= heeded | ignored


def test_labels_and_annotations_are_marked_as_the_code_treats_them():
    marks = {PREFIX + name: mark for name, mark in table("Labels and annotations").items()}
    known = {key for key in vars(keys).values() if str(key).startswith(PREFIX)}
    assert present(marks) <= known
    assert {marks.get(key) for key in UNSUPPORTED_KEYS} == {"absent"}


def test_a_metric_is_marked_present_exactly_if_it_is_exported():
    exported = {name for name in exported_metrics() if not name.startswith("kfleet_")}
    assert present(table("Metrics")) == exported
