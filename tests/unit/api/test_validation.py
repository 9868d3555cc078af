from functools import partial
from random import Random

import pytest
import yaml

from dispatcher.api.conversion import V1BETA1, V1BETA2, convert
from dispatcher.api.formats.findings import Finding, summary
from dispatcher.api.validation import queues
from dispatcher.api.validation.workloads import check_workload
from tests.reference import reference
from tests.unit.api.refusals import BY_WEBHOOK, group, groups, pod_set, workload
from tests.unit.api.schemas import random_object

CHECKS = {
    "AdmissionCheck": queues.check_admission_check,
    "ClusterQueue": queues.check_cluster_queue,
    "Cohort": partial(queues.check_cohort, parents={}),
    "LocalQueue": queues.check_local_queue,
    "MultiKueueCluster": queues.check_multikueue_cluster,
    "ResourceFlavor": queues.check_resource_flavor,
    "Workload": check_workload,
}


def findings(kind, spec, api_version=V1BETA2):
    obj = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "refused"}, "spec": spec}
    return list(CHECKS[kind](convert(obj, V1BETA2)))


@pytest.mark.parametrize(("kind", "spec", "field"), BY_WEBHOOK)
def test_a_refusal_names_its_field_and_is_short(kind, spec, field):
    (finding,) = findings(kind, spec)
    assert (finding.field, finding.warning) == (field, False)
    assert len(finding.message) < 250


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("ClusterQueue", groups(group(lendingLimit="1000m", borrowingLimit=0), cohortName="c")),
        (
            "ClusterQueue",
            groups(group(nominalQuota="9P"), group("memory", "g", nominalQuota="7Ei")),
        ),
        ("ClusterQueue", {"fairSharing": {"weight": 0}, "namespaceSelector": {}}),
        ("Cohort", groups(group(lendingLimit=5), parentName="root")),
        (
            "ResourceFlavor",
            {"nodeLabels": {"a.io/b_c": ""}, "tolerations": [{"operator": "Exists"}]},
        ),
        ("Workload", workload(pod_set(requests={"cpu": 0.5, "nvidia.com/gpu": 0}, minCount=1))),
    ],
)
def test_values_at_the_edge_are_accepted(kind, spec):
    assert findings(kind, spec) == []


@pytest.mark.parametrize(
    ("kind", "spec", "api_version", "field"),
    [
        (
            "ClusterQueue",
            {"concurrentAdmissionPolicy": {}},
            V1BETA2,
            "spec.concurrentAdmissionPolicy",
        ),
        (
            "AdmissionCheck",
            {"controllerName": "c", "retryDelayMinutes": 1},
            V1BETA1,
            "spec.retryDelayMinutes",
        ),
        (
            "MultiKueueCluster",
            {"clusterProfileRef": {"name": "p"}},
            V1BETA1,
            "spec.clusterSource.clusterProfileRef",
        ),
        (
            "Workload",
            workload(pod_set(topologyRequest={"podSetSliceSize": 2})),
            V1BETA2,
            "spec.podSets",
        ),
    ],
)
def test_a_field_that_is_not_acted_on_gets_a_warning(kind, spec, api_version, field):
    (finding,) = findings(kind, spec, api_version)
    assert (finding.field, finding.warning) == (field, True)


def test_only_the_cohort_that_closes_a_cycle_is_refused():
    cohort = {"metadata": {"name": "a"}, "spec": {"parentName": "b"}}
    (finding,) = queues.check_cohort(cohort, {"b": "c", "c": "a"})
    assert finding.message.endswith("a -> b -> c -> a")
    assert not list(queues.check_cohort(cohort, {"b": "c", "c": "b"}))
    assert not list(queues.check_cohort(cohort, {"b": "c"}))


@pytest.mark.parametrize("kind", CHECKS)
def test_whatever_the_schema_lets_through_gets_an_answer(kind):
    random = Random(kind)
    for _ in range(200):
        if spec := random_object(kind, "v1beta2", random).get("spec"):
            assert all(finding.field.startswith("spec.") for finding in findings(kind, spec))


def test_kueues_examples_are_accepted_without_a_warning():
    files = reference("examples").rglob("*.yaml")
    objects = [obj for file in files for obj in yaml.safe_load_all(file.read_text()) if obj]
    checked = [obj for obj in objects if obj["kind"] in CHECKS and obj.get("spec")]
    assert checked
    for obj in checked:
        assert findings(obj["kind"], obj["spec"], obj["apiVersion"]) == []


def test_a_long_list_of_faults_is_cut_short():
    assert summary([Finding("spec.a", "is wrong")] * 25).endswith("spec.a: is wrong; and 15 more")
