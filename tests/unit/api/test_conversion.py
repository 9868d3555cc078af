from random import Random

import orjson
import pytest

from dispatcher.api.conversion import V1BETA1, V1BETA2, convert
from dispatcher.api.formats.topology import decode_slices, encode_slices
from dispatcher.api.keys import V1BETA1_FIELDS, V1BETA2_FIELDS
from dispatcher.api.objects import annotations_of, clone
from tests.unit.api.schemas import MODELS, misfits, random_object, schema_of

each_kind = pytest.mark.parametrize("kind", MODELS)
each_way = pytest.mark.parametrize(
    ("source", "target"), [("v1beta1", "v1beta2"), ("v1beta2", "v1beta1")]
)

KUBE_CONFIG = {"locationType": "Secret", "location": "w"}
CHECKS = {"admissionChecksStrategy": {"admissionChecks": [{"name": "a"}, {"name": "b"}]}}


def to(obj, version):
    return convert(obj, f"kueue.x-k8s.io/{version}")


def build(api_version, kind, **parts):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, **parts}


@each_kind
@each_way
def test_a_round_trip_loses_nothing_and_passes_through_a_valid_object(kind, source, target):
    random = Random(kind)
    for _ in range(100):
        original = random_object(kind, source, random)
        given = clone(original)
        converted = to(given, target)
        assert given == original
        assert list(misfits(converted, schema_of(kind, target))) == []
        assert to(converted, source) == original


@each_kind
@each_way
def test_an_annotation_left_by_earlier_content_never_overrides_an_edit(kind, source, target):
    random = Random(kind)
    for _ in range(100):
        stale = to(random_object(kind, source, random), target)
        edited = random_object(kind, target, random) | {"metadata": stale["metadata"]}
        seen_again = to(to(edited, source), target)
        assert seen_again | {"metadata": {}} == edited | {"metadata": {}}


@pytest.mark.parametrize(
    ("kind", "part", "old", "new"),
    [
        ("ClusterQueue", "spec", {"cohort": "c"}, {"cohortName": "c"}),
        ("ClusterQueue", "spec", CHECKS, CHECKS),
        (
            "AdmissionCheck",
            "spec",
            {"controllerName": "c", "retryDelayMinutes": 15},
            {"controllerName": "c"},
        ),
        (
            "LocalQueue",
            "status",
            {"flavorUsage": [{"name": "f", "resources": []}]},
            {"flavorsUsage": [{"name": "f", "resources": []}]},
        ),
        (
            "MultiKueueCluster",
            "spec",
            {"kubeConfig": KUBE_CONFIG},
            {"clusterSource": {"kubeConfig": KUBE_CONFIG}},
        ),
        ("Workload", "spec", {"priorityClassSource": ""}, {}),
        (
            "Workload",
            "spec",
            {"priorityClassName": "p", "priorityClassSource": "scheduling.k8s.io/priorityclass"},
            {
                "priorityClassRef": {
                    "group": "scheduling.k8s.io",
                    "kind": "PriorityClass",
                    "name": "p",
                }
            },
        ),
        (
            "Workload",
            "spec",
            {
                "priorityClassName": "p",
                "priorityClassSource": "kueue.x-k8s.io/workloadpriorityclass",
            },
            {
                "priorityClassRef": {
                    "group": "kueue.x-k8s.io",
                    "kind": "WorkloadPriorityClass",
                    "name": "p",
                }
            },
        ),
        (
            "Workload",
            "status",
            {"accumulatedPastExexcutionTimeSeconds": 7},
            {"accumulatedPastExecutionTimeSeconds": 7},
        ),
    ],
)
def test_what_both_versions_can_say_needs_no_annotation(kind, part, old, new):
    old, new = build(V1BETA1, kind, **{part: old}), build(V1BETA2, kind, **{part: new})
    assert convert(old, V1BETA2) == new
    assert convert(new, V1BETA1) == old


def test_old_spellings_are_stored_in_the_new_form():
    fungibility = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}
    spec = {"admissionChecks": ["a", "b"], "flavorFungibility": fungibility}
    stored = convert(build(V1BETA1, "ClusterQueue", spec=spec), V1BETA2)
    assert stored["spec"] == CHECKS | {
        "flavorFungibility": dict.fromkeys(fungibility, "MayStopSearch")
    }


def test_an_edit_replaces_only_the_old_spelling_that_it_touches():
    spec = {"admissionChecks": ["a", "b"], "flavorFungibility": {"whenCanBorrow": "Borrow"}}
    stored = convert(build(V1BETA1, "ClusterQueue", spec=spec), V1BETA2)
    del stored["spec"]["admissionChecksStrategy"]
    assert convert(stored, V1BETA1)["spec"] == {"flavorFungibility": {"whenCanBorrow": "Borrow"}}


def test_with_both_forms_of_checks_none_is_dropped():
    strategy = {"admissionChecks": [{"name": "a", "onFlavors": ["f"]}]}
    spec = {"admissionChecks": ["b", "a", "b"], "admissionChecksStrategy": strategy}
    assert convert(build(V1BETA1, "ClusterQueue", spec=spec), V1BETA2)["spec"] == CHECKS


@pytest.mark.parametrize(
    "text",
    [
        "",
        "not json",
        "[]",
        '{"spec.quotaManagement": 5}',
        '{"spec.quotaManagement": {"quotaManagement": "Sometimes"}}',
        '{"spec.quotaManagement": {"quotaManagement": null}}',
        '{"spec.quotaManagement": {"clusters": ["other"]}}',
        '{"spec.quotaManagement": {"quotaManagement": ' + "[" * 1000 + "]" * 1000 + "}}",
    ],
    ids=lambda text: text[:60],
)
def test_a_garbled_annotation_is_ignored(text):
    old = build(V1BETA1, "MultiKueueConfig", spec={"clusters": ["w"]})
    old["metadata"]["annotations"] = {V1BETA2_FIELDS: text}
    assert convert(old, V1BETA2) == build(V1BETA2, "MultiKueueConfig", spec={"clusters": ["w"]})


@each_kind
@each_way
def test_no_value_in_the_annotation_makes_a_conversion_fail_or_misfit(kind, source, target):
    random = Random(kind)

    def garble(value):
        if random.random() < 0.15:
            return random.choice((None, 1, 1.0, True, "x", [], [1], {}, {"x": {}}))
        if isinstance(value, dict):
            return {name: garble(child) for name, child in value.items() if random.random() < 0.9}
        return [garble(child) for child in value] if isinstance(value, list) else value

    for _ in range(100):
        converted = to(random_object(kind, source, random), target)
        annotations = annotations_of(converted)
        for key in annotations.keys() & {V1BETA1_FIELDS, V1BETA2_FIELDS}:
            annotations[key] = orjson.dumps(garble(orjson.loads(annotations[key]))).decode()
        assert list(misfits(to(converted, source), schema_of(kind, source))) == []


def test_an_object_with_full_annotations_still_converts():
    new = build(V1BETA2, "MultiKueueConfig", spec={"clusters": ["w"], "quotaManagement": "Manual"})
    new["metadata"]["annotations"] = {"big": "x" * (256 * 1024 - 3)}
    assert convert(new, V1BETA1)["metadata"] == new["metadata"]


def test_an_unknown_version_is_refused():
    with pytest.raises(ValueError, match="v1alpha1"):
        to(build(V1BETA2, "Cohort"), "v1alpha1")


def test_slices_state_once_what_their_domains_share():
    domains = [{"values": ["r1", f"node-{number}.gpu"], "count": 4} for number in (7, 12)]
    names = {"prefix": "node-", "suffix": ".gpu", "roots": ["7", "12"]}
    assert encode_slices(domains) == [
        {
            "domainCount": 2,
            "valuesPerLevel": [{"universal": "r1"}, {"individual": names}],
            "podCounts": {"universal": 4},
        }
    ]


def test_slices_keep_the_domains_and_their_order():
    random = Random(1)
    for _ in range(500):
        names = {
            tuple("".join(random.choices("ab", k=random.randint(0, 4))) for _ in range(2)): None
            for _ in range(random.randint(0, 5))
        }
        domains = [{"values": list(name), "count": random.randint(1, 2)} for name in names]
        assert decode_slices(encode_slices(domains)) == domains


def test_a_wrong_domain_count_does_not_fill_the_memory():
    levels = [{"universal": "r1"}]
    slices = [{"domainCount": 2**31 - 1, "valuesPerLevel": levels, "podCounts": {"universal": 1}}]
    assert decode_slices(slices) == [{"values": ["r1"], "count": 1}]
