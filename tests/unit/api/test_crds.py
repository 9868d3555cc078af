from functools import cache

import pytest
import yaml

from dispatcher.api.definitions import build_crds
from tests.reference import reference
from tests.unit.api.schemas import MODELS, WEBHOOK, crd_of, schema_of, version_of

COMPARED = ("type", "format", "x-kubernetes-int-or-string", "default")
NARROWING = ("enum", "x-kubernetes-list-map-keys")

each_kind = pytest.mark.parametrize("kind", MODELS)
each_version = pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])


@cache
def kueue_crd(kind):
    file = reference("crds/kueue") / f"kueue.x-k8s.io_{MODELS[kind].api_kind.plural}.yaml"
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def fields(schema, path=""):
    found = {path: schema}
    if not path.endswith(".template"):
        for name, child in schema.get("properties", {}).items():
            found |= fields(child, f"{path}.{name}")
        for keyword, mark in (("items", "[]"), ("additionalProperties", "{}")):
            if keyword in schema:
                found |= fields(schema[keyword], path + mark)
    return found


def kueue_fields(kind, version):
    return fields(version_of(kueue_crd(kind), version)["schema"]["openAPIV3Schema"])


def with_defaults(value, schema):
    """`default: {}` and a default that spells out its fields' defaults are the same."""
    if not isinstance(value, dict):
        return value
    children = schema["properties"].items()
    return {name: child["default"] for name, child in children if "default" in child} | value


@each_kind
@each_version
def test_fields_types_and_defaults_are_kueues(kind, version):
    def summary(found):
        return {
            path: [with_defaults(schema.get(keyword), schema) for keyword in COMPARED]
            for path, schema in found.items()
        }

    assert summary(fields(schema_of(kind, version))) == summary(kueue_fields(kind, version))


@each_kind
@each_version
@pytest.mark.parametrize("keyword", NARROWING)
def test_enums_and_list_keys_are_kueues(kind, version, keyword):
    """Where Kueue's v1beta1 has none, ours has v1beta2's: what is stored must be valid as that."""

    def summary(found):
        return {path: set(schema[keyword]) for path, schema in found.items() if keyword in schema}

    ours = fields(schema_of(kind, version))
    stored = summary(kueue_fields(kind, "v1beta2"))
    inherited = {path: values for path, values in stored.items() if path in ours}
    assert summary(ours) == inherited | summary(kueue_fields(kind, version))


@each_kind
def test_no_bound_is_tighter_than_kueues(kind):
    ours = fields(schema_of(kind, "v1beta2"))
    for path, theirs in kueue_fields(kind, "v1beta2").items():
        for keyword in ("maxItems", "maxProperties"):
            assert ours[path].get(keyword) == theirs.get(keyword), path
        # Kueue v0.20 lowered this one from 1.
        lowered = {"minimum": 0} if path == ".spec.podSets[].minCount" else {}
        for keyword in ("minItems", "minimum"):
            assert ours[path].get(keyword) == (theirs | lowered).get(keyword), path
        if "maxLength" in ours[path]:
            assert ours[path]["maxLength"] >= theirs["maxLength"], path


@each_kind
def test_names_scope_and_subresources_are_kueues(kind):
    ours, theirs = crd_of(kind), kueue_crd(kind)
    for field in ("group", "names", "scope"):
        assert ours["spec"][field] == theirs["spec"][field]
    for field in ("subresources", "selectableFields", "storage"):
        stored = [version_of(crd, "v1beta2").get(field) or None for crd in (ours, theirs)]
        assert stored[0] == stored[1]


@each_kind
@each_version
def test_every_printer_column_shows_a_field_that_exists(kind, version):
    known = fields(schema_of(kind, version))
    for column in version_of(crd_of(kind), version)["additionalPrinterColumns"]:
        path = column["jsonPath"].partition("[")[0]
        assert path in known or path.startswith(".metadata.")


def kinds_with_v1beta1(**options):
    crds = build_crds(**options)
    both = [crd["spec"] for crd in crds if len(crd["spec"]["versions"]) == 2]
    assert all(spec["conversion"]["webhook"]["clientConfig"] == WEBHOOK for spec in both)
    return {spec["names"]["kind"] for spec in both}, {crd["spec"]["names"]["kind"] for crd in crds}


def test_v1beta1_is_served_only_with_a_webhook_and_for_workloads_only_when_asked():
    served, every = kinds_with_v1beta1(conversion=WEBHOOK, serve_v1beta1_workloads=True)
    assert served == every
    served, _ = kinds_with_v1beta1(conversion=WEBHOOK, serve_v1beta1_workloads=False)
    assert served == every - {"Workload"}
    served, _ = kinds_with_v1beta1(conversion=None, serve_v1beta1_workloads=True)
    assert not served


def test_a_workload_write_runs_at_most_three_rules():
    schemas = fields(schema_of("Workload", "v1beta2")).values()
    assert sum(len(schema.get("x-kubernetes-validations", ())) for schema in schemas) <= 3
