"""Builds the ClusterQueues and ResourceFlavors that `kfleet create` creates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dispatcher.api import kinds
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata.values import one_of
from dispatcher.api.types import (
    ClusterQueue,
    MutableClusterQueueSpec,
    MutableLabelRequirement,
    MutableLabelSelector,
    MutablePreemption,
    MutableResourceFlavorSpec,
    MutableResourceGroup,
    MutableResourceQuota,
    MutableTaint,
    MutableToleration,
    ResourceFlavor,
)
from kfleet.client.admin.manifests import build, check_name
from kfleet.client.admin.queue_times import QueueTimes
from kfleet.client.errors import parse_argument, usage_error

_TAINT = re.compile("([^=:]+)(?:=([^=:]*))?(?::([^=:]*))?")
_EFFECTS = one_of("NoSchedule", "PreferNoSchedule", "NoExecute")
_STRATEGIES = one_of("BestEffortFIFO", "StrictFIFO")
_RECLAIM = one_of("Never", "LowerPriority", "Any")
_WITHIN = one_of("Never", "LowerPriority", "LowerOrNewerEqualPriority")


Amounts: TypeAlias = Mapping[str, Mapping[str, int]]
"""Amounts by flavor and then by resource, in the units of `parse_amount`."""


@dataclass(frozen=True, slots=True)
class QueuePolicy:
    """A ClusterQueue's settings, in Kueue's words. An empty one keeps Kueue's default."""

    cohort: str = ""
    strategy: str = ""
    namespace_selector: str = ""
    """A label selector as kubectl takes it."""
    reclaim: str = ""
    preemption: str = ""
    checks: Sequence[str] = ()
    times: QueueTimes = field(default_factory=QueueTimes)


@dataclass(frozen=True, slots=True)
class QueueQuota:
    nominal: Amounts = field(default_factory=dict)
    borrowing: Amounts = field(default_factory=dict)
    lending: Amounts = field(default_factory=dict)


def build_cluster_queue(name: str, policy: QueuePolicy, quota: QueueQuota) -> ClusterQueue:
    check_name("ClusterQueue", name, dots=True)
    for flavor in (*quota.nominal, *quota.borrowing, *quota.lending):
        check_name("ResourceFlavor", flavor, dots=True)
    preemption = _preemption(policy)
    if (quota.borrowing or quota.lending) and not policy.cohort:
        raise usage_error("a borrowing or lending limit needs --cohort")
    spec: MutableClusterQueueSpec = {}
    if policy.cohort:
        spec["cohortName"] = policy.cohort
    if policy.strategy:
        spec["queueingStrategy"] = parse_argument(
            "--queuing-strategy", _STRATEGIES, policy.strategy
        )
    if preemption:
        spec["preemption"] = preemption
    if policy.checks:
        spec["admissionChecksStrategy"] = {
            "admissionChecks": [{"name": check} for check in policy.checks]
        }
    if groups := _resource_groups(quota):
        spec["resourceGroups"] = groups
    spec["namespaceSelector"] = _selector(policy.namespace_selector)
    queue = build(kinds.CLUSTER_QUEUE, name)
    queue["spec"] = spec
    policy.times.edit_queue(queue)
    return queue


def build_flavor(
    name: str, labels: Mapping[str, str], taints: Sequence[str], tolerations: Sequence[str]
) -> ResourceFlavor:
    """Taints and tolerations are written as for `kubectl taint`: KEY[=VALUE]:EFFECT."""
    check_name("ResourceFlavor", name, dots=True)
    spec: MutableResourceFlavorSpec = {}
    if labels:
        spec["nodeLabels"] = dict(labels)
    if taints:
        spec["nodeTaints"] = [_taint("--node-taints", text, needs_effect=True) for text in taints]
    if tolerations:
        spec["tolerations"] = [_toleration(text) for text in tolerations]
    flavor = build(kinds.RESOURCE_FLAVOR, name)
    flavor["spec"] = spec
    return flavor


def _preemption(policy: QueuePolicy) -> MutablePreemption:
    preemption: MutablePreemption = {}
    if policy.reclaim:
        flag = "--reclaim-within-cohort"
        preemption["reclaimWithinCohort"] = parse_argument(flag, _RECLAIM, policy.reclaim)
    if policy.preemption:
        flag = "--preemption-within-cluster-queue"
        preemption["withinClusterQueue"] = parse_argument(flag, _WITHIN, policy.preemption)
    return preemption


def _selector(text: str) -> MutableLabelSelector:
    if not text:
        return {}
    expressions: list[MutableLabelRequirement] = []
    for term in parse_argument("--namespace-selector", parse_selector, text).requirements:
        if term["operator"] in ("Gt", "Lt"):
            raise usage_error("--namespace-selector cannot compare numbers")
        expressions.append({"key": term["key"], "operator": term["operator"]})
        if term["values"]:
            expressions[-1]["values"] = list(term["values"])
    return {"matchExpressions": expressions}


def _resource_groups(quota: QueueQuota) -> list[MutableResourceGroup]:
    """Flavors that have the same resources form a group."""
    nominal = quota.nominal
    for flag, by_flavor in (
        ("--borrowing-limit", quota.borrowing),
        ("--lending-limit", quota.lending),
    ):
        for flavor, limits in by_flavor.items():
            for resource in limits.keys() - nominal.get(flavor, {}).keys():
                raise usage_error(f"{flag} names {flavor}:{resource}, which has no --nominal-quota")
    groups: dict[frozenset[str], MutableResourceGroup] = {}
    for flavor, amounts in nominal.items():
        covered = frozenset(amounts)
        if any(covered & other and covered != other for other in groups):
            raise usage_error(
                f"flavor {flavor} shares only some of its resources with another flavor",
                "Give both the same resources, with a quota of 0 where one has none.",
            )
        group = groups.setdefault(covered, {"coveredResources": list(amounts), "flavors": []})
        resources = [_entry(quota, flavor, name) for name in group["coveredResources"]]
        group["flavors"].append({"name": flavor, "resources": resources})
    return list(groups.values())


def _entry(quota: QueueQuota, flavor: str, resource: str) -> MutableResourceQuota:
    nominal = format_amount(resource, quota.nominal[flavor][resource])
    entry: MutableResourceQuota = {"name": resource, "nominalQuota": nominal}
    if resource in quota.borrowing.get(flavor, ()):
        entry["borrowingLimit"] = format_amount(resource, quota.borrowing[flavor][resource])
    if resource in quota.lending.get(flavor, ()):
        entry["lendingLimit"] = format_amount(resource, quota.lending[flavor][resource])
    return entry


def _taint(flag: str, text: str, *, needs_effect: bool) -> MutableTaint:
    found = _TAINT.fullmatch(text)
    if found is None or (needs_effect and not found[3]):
        raise usage_error(f'{flag} cannot take "{text}"', "Write it like spot=true:NoSchedule.")
    taint: MutableTaint = {"key": found[1]}
    if found[2]:
        taint["value"] = found[2]
    if found[3]:
        taint["effect"] = parse_argument(f"{flag}: the effect", _EFFECTS, found[3])
    return taint


def _toleration(text: str) -> MutableToleration:
    """A toleration without a key tolerates every taint of that effect."""
    if text.startswith(":"):
        effect = parse_argument("--tolerations: the effect", _EFFECTS, text[1:])
        return {"effect": effect, "operator": "Exists"}
    taint = _taint("--tolerations", text, needs_effect=False)
    toleration: MutableToleration = {"key": taint["key"], "operator": "Exists"}
    if "value" in taint:
        toleration |= {"operator": "Equal", "value": taint["value"]}
    if "effect" in taint:
        toleration["effect"] = taint["effect"]
    return toleration
