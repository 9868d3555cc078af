"""The kinds that an administrator writes."""

from collections.abc import Mapping

from dispatcher.api.conversion import V1BETA1, convert
from dispatcher.api.crds.v1beta1 import DEFAULT_RETRY_DELAY_MINUTES
from dispatcher.api.formats.findings import Finding, Findings, ignored, quoted
from dispatcher.api.formats.names import (
    check_labels,
    check_selector,
    check_taints,
    check_toleration,
)
from dispatcher.api.objects import name_of
from dispatcher.api.queues import check_rules
from dispatcher.api.types import (
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    LocalQueue,
    MultiKueueCluster,
    ResourceFlavor,
)
from dispatcher.api.validation.quotas import check_resource_groups, check_weight


def check_cluster_queue(queue: ClusterQueue) -> Findings:
    spec = queue["spec"]
    yield from check_resource_groups(spec, parent_field="cohortName", lends_only_its_own=True)
    yield from check_selector(spec.get("namespaceSelector") or {}, "spec.namespaceSelector")
    yield from check_weight(spec)
    groups = spec.get("resourceGroups") or ()
    flavors = {flavor["name"] for group in groups for flavor in group["flavors"]}
    for index, rule in enumerate(check_rules(queue)):
        for position, flavor in enumerate(rule.get("onFlavors") or ()):
            if flavor not in flavors:
                yield Finding(
                    f"spec.admissionChecksStrategy.admissionChecks[{index}].onFlavors[{position}]",
                    f"{quoted(flavor)} is not a flavor in spec.resourceGroups",
                )
    if "concurrentAdmissionPolicy" in spec:
        yield ignored("spec.concurrentAdmissionPolicy", "a Workload stays in its first flavor")


def check_cohort(cohort: Cohort, parents: Mapping[str, str]) -> Findings:
    """`parents` gives the parent of each other cohort above this one."""
    spec = cohort["spec"]
    yield from check_resource_groups(spec, parent_field="parentName", lends_only_its_own=False)
    yield from check_weight(spec)
    chain = {name_of(cohort): None}
    ancestor = spec.get("parentName")
    while ancestor and ancestor not in chain:
        chain[ancestor] = None
        ancestor = parents.get(ancestor)
    if ancestor == name_of(cohort):
        cycle = " -> ".join([*chain, ancestor])
        yield Finding("spec.parentName", f"would make a cycle of cohorts: {cycle}")


def check_local_queue(queue: LocalQueue) -> Findings:
    yield from check_weight(queue["spec"])


def check_resource_flavor(flavor: ResourceFlavor) -> Findings:
    spec = flavor["spec"]
    yield from check_labels(spec.get("nodeLabels") or {}, "spec.nodeLabels")
    yield from check_taints(spec.get("nodeTaints") or [], "spec.nodeTaints")
    for index, toleration in enumerate(spec.get("tolerations") or ()):
        yield from check_toleration(toleration, f"spec.tolerations[{index}]")


def check_admission_check(check: AdmissionCheck) -> Findings:
    if convert(check, V1BETA1)["spec"].get("retryDelayMinutes") != DEFAULT_RETRY_DELAY_MINUTES:
        yield ignored("spec.retryDelayMinutes", "the check's controller sets the delay")


def check_multikueue_cluster(cluster: MultiKueueCluster) -> Findings:
    if "clusterProfileRef" in cluster["spec"]["clusterSource"]:
        yield ignored(
            "spec.clusterSource.clusterProfileRef",
            "the cluster stays inactive until it has a kubeConfig",
        )
