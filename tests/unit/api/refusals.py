"""Specs that must be refused, with the field that the refusal names."""

QUOTA = "spec.resourceGroups[0].flavors[0].resources[0]"
POD = "spec.podSets[0].template.spec"


def group(resource="cpu", flavor="f", **quota):
    resources = [{"name": resource, "nominalQuota": 1, **quota}]
    return {"coveredResources": [resource], "flavors": [{"name": flavor, "resources": resources}]}


def groups(*entries, **spec):
    return {"resourceGroups": list(entries), **spec}


def pod_set(name="main", *, requests=None, pod=None, **fields):
    container = {"name": "c", "resources": {"requests": requests or {"cpu": "1"}}}
    return {
        "name": name,
        "template": {"spec": {"containers": [container], **(pod or {})}},
        **fields,
    }


def workload(*pod_sets, **spec):
    return {"podSets": list(pod_sets or [pod_set()]), **spec}


def _expression(**requirement):
    return {"namespaceSelector": {"matchExpressions": [{"key": "team", **requirement}]}}


def _wide_group(flavors, resources, prefix=""):
    names = [f"{prefix}r{number}" for number in range(resources)]
    quotas = [{"name": name, "nominalQuota": 1} for name in names]
    return {
        "coveredResources": names,
        "flavors": [
            {"name": f"{prefix}f{number}", "resources": quotas} for number in range(flavors)
        ],
    }


_EXPRESSION = "spec.namespaceSelector.matchExpressions[0]"
_TAINT = {"key": "spot", "effect": "NoSchedule"}
_CLASS = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "high"}

BY_WEBHOOK = [
    ("ClusterQueue", groups(group(borrowingLimit=0)), f"{QUOTA}.borrowingLimit"),
    ("ClusterQueue", groups(group(lendingLimit=1)), f"{QUOTA}.lendingLimit"),
    ("ClusterQueue", groups(group(lendingLimit="1001m"), cohortName="c"), f"{QUOTA}.lendingLimit"),
    ("ClusterQueue", groups(group(borrowingLimit=-1), cohortName="c"), f"{QUOTA}.borrowingLimit"),
    ("ClusterQueue", groups(group(nominalQuota="-1n")), f"{QUOTA}.nominalQuota"),
    ("ClusterQueue", groups(group(nominalQuota="10P")), f"{QUOTA}.nominalQuota"),
    ("ClusterQueue", groups(group("memory", nominalQuota="8Ei")), f"{QUOTA}.nominalQuota"),
    ("ClusterQueue", groups(group(nominalQuota="1e999999999")), f"{QUOTA}.nominalQuota"),
    ("ClusterQueue", groups(group(nominalQuota="9" * 5000)), f"{QUOTA}.nominalQuota"),
    (
        "ClusterQueue",
        groups(group(), group(flavor="g")),
        "spec.resourceGroups[1].coveredResources[0]",
    ),
    ("ClusterQueue", groups(group(), group("memory")), "spec.resourceGroups[1].flavors[0].name"),
    ("ClusterQueue", groups(group("a gpu")), "spec.resourceGroups[0].coveredResources[0]"),
    ("ClusterQueue", groups(group(name="memory")), "spec.resourceGroups[0].flavors[0].resources"),
    (
        "ClusterQueue",
        groups(group() | {"coveredResources": ["cpu", "memory"]}),
        "spec.resourceGroups[0].flavors[0].resources",
    ),
    ("ClusterQueue", groups(_wide_group(9, 57)), "spec.resourceGroups[0]"),
    (
        "ClusterQueue",
        groups(*(_wide_group(52, 1, prefix) for prefix in "abcde")),
        "spec.resourceGroups",
    ),
    (
        "ClusterQueue",
        {"namespaceSelector": {"matchLabels": {"a b": "c"}}},
        "spec.namespaceSelector.matchLabels",
    ),
    ("ClusterQueue", _expression(operator="Is"), f"{_EXPRESSION}.operator"),
    ("ClusterQueue", _expression(operator="In"), f"{_EXPRESSION}.values"),
    ("ClusterQueue", _expression(operator="Exists", values=["a"]), f"{_EXPRESSION}.values"),
    ("ClusterQueue", _expression(operator="In", values=["a\n"]), f"{_EXPRESSION}.values[0]"),
    ("ClusterQueue", {"fairSharing": {"weight": -1}}, "spec.fairSharing.weight"),
    (
        "ClusterQueue",
        {"admissionChecksStrategy": {"admissionChecks": [{"name": "c", "onFlavors": ["g"]}]}},
        "spec.admissionChecksStrategy.admissionChecks[0].onFlavors[0]",
    ),
    ("Cohort", groups(group(borrowingLimit=1)), f"{QUOTA}.borrowingLimit"),
    ("Cohort", {"fairSharing": {"weight": "1n"}}, "spec.fairSharing.weight"),
    ("Cohort", {"parentName": "refused"}, "spec.parentName"),
    ("LocalQueue", {"fairSharing": {"weight": "1e30"}}, "spec.fairSharing.weight"),
    ("ResourceFlavor", {"nodeLabels": {"a/b/c": "d"}}, "spec.nodeLabels"),
    ("ResourceFlavor", {"nodeLabels": {"a": "x" * 64}}, "spec.nodeLabels[a]"),
    ("ResourceFlavor", {"nodeTaints": [_TAINT | {"effect": "No"}]}, "spec.nodeTaints[0].effect"),
    ("ResourceFlavor", {"nodeTaints": [_TAINT, _TAINT]}, "spec.nodeTaints[1]"),
    ("ResourceFlavor", {"tolerations": [{"value": "a"}]}, "spec.tolerations[0].operator"),
    (
        "ResourceFlavor",
        {"tolerations": [_TAINT | {"operator": "Exists", "value": "a"}]},
        "spec.tolerations[0].value",
    ),
    (
        "ResourceFlavor",
        {"tolerations": [_TAINT | {"tolerationSeconds": 0}]},
        "spec.tolerations[0].effect",
    ),
    (
        "Workload",
        workload(pod_set(requests={"cpu": "-9"})),
        f"{POD}.containers[0].resources.requests[cpu]",
    ),
    (
        "Workload",
        workload(pod_set(requests={"cpu": ["1"]})),
        f"{POD}.containers[0].resources.requests[cpu]",
    ),
    (
        "Workload",
        workload(pod_set(requests={"pods": 1})),
        f"{POD}.containers[0].resources.requests[pods]",
    ),
    ("Workload", workload(pod_set(pod={"overhead": {"memory": "1GB"}})), f"{POD}.overhead[memory]"),
    (
        "Workload",
        workload(pod_set(pod={"resources": {"limits": {"cpu": -1}}})),
        f"{POD}.resources.limits[cpu]",
    ),
    ("Workload", workload(pod_set(pod={"initContainers": {}})), f"{POD}.initContainers"),
    ("Workload", workload(pod_set(pod={"containers": ["c"]})), f"{POD}.containers[0]"),
    (
        "Workload",
        workload(pod_set(pod={"nodeSelector": {"spot": True}})),
        f"{POD}.nodeSelector[spot]",
    ),
    ("Workload", workload(pod_set(count=2, minCount=3)), "spec.podSets[0].minCount"),
    (
        "Workload",
        workload(pod_set(minCount=1), pod_set("b", minCount=1)),
        "spec.podSets[1].minCount",
    ),
    ("Workload", workload(priorityClassRef=_CLASS), "spec.priority"),
    (
        "Workload",
        workload(priority=1, priorityClassRef=_CLASS | {"kind": "PriorityClass"}),
        "spec.priorityClassRef.group",
    ),
]

BY_SCHEMA = [
    ("ClusterQueue", groups(group(nominalQuota="4GB")), f"{QUOTA}.nominalQuota"),
    ("ClusterQueue", {"queueingStrategy": "FIFO"}, "spec.queueingStrategy"),
    ("ClusterQueue", {"cohortName": "Team A"}, "spec.cohortName"),
    (
        "ClusterQueue",
        {"preemption": {"borrowWithinCohort": {"policy": "LowerPriority"}}},
        "spec.preemption.borrowWithinCohort",
    ),
    (
        "ClusterQueue",
        {"flavorFungibility": {"preference": "BorrowingOverPreemption"}},
        "spec.flavorFungibility.preference",
    ),
    ("AdmissionCheck", {}, "spec.controllerName"),
    ("MultiKueueCluster", {"clusterSource": {}}, "spec.clusterSource"),
    ("MultiKueueConfig", {"clusters": ["a", "a"]}, "spec.clusters"),
    ("MultiKueueConfig", {"clusters": [f"w{number}" for number in range(21)]}, "spec.clusters"),
    ("ResourceFlavor", {"topologyName": "racks"}, "spec.nodeLabels"),
    ("Workload", workload(pod_set("Not_A_Name")), "spec.podSets[0].name"),
    ("Workload", workload(pod_set(), pod_set()), "spec.podSets[1]"),
    ("Workload", workload(pod_set(count=-1)), "spec.podSets[0].count"),
    ("Workload", workload(*(pod_set(f"p{number}") for number in range(19))), "spec.podSets"),
]
