"""Builds the ClusterQueues and ResourceFlavors that `kfleet create` creates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dispatcher.api import kinds
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata.values import one_of
from dispatcher.api.objects import Json
from kfleet.client.admin.manifests import build, check_name
from kfleet.client.errors import parse_argument, usage_error

_TAINT = re.compile("([^=:]+)(?:=([^=:]*))?(?::([^=:]*))?")
_EFFECTS = one_of("NoSchedule", "PreferNoSchedule", "NoExecute")
_STRATEGIES = one_of("BestEffortFIFO", "StrictFIFO")
_RECLAIM = one_of("Never", "LowerPriority", "Any")
_WITHIN = one_of("Never", "LowerPriority", "LowerOrNewerEqualPriority")


Amounts: TypeAlias = Mapping[str, Mapping[str, int]]
"""By flavor and then by resource, in the units of `parse_amount`."""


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


@dataclass(frozen=True, slots=True)
class QueueQuota:
    nominal: Amounts = field(default_factory=dict)
    borrowing: Amounts = field(default_factory=dict)
    lending: Amounts = field(default_factory=dict)


def build_cluster_queue(name: str, policy: QueuePolicy, quota: QueueQuota) -> Json:
    check_name("ClusterQueue", name, dots=True)
    for flavor in (*quota.nominal, *quota.borrowing, *quota.lending):
        check_name("ResourceFlavor", flavor, dots=True)
    preemption = {
        "reclaimWithinCohort": policy.reclaim
        and parse_argument("--reclaim-within-cohort", _RECLAIM, policy.reclaim),
        "withinClusterQueue": policy.preemption
        and parse_argument("--preemption-within-cluster-queue", _WITHIN, policy.preemption),
    }
    checks = [{"name": check} for check in policy.checks]
    if (quota.borrowing or quota.lending) and not policy.cohort:
        raise usage_error("a borrowing or lending limit needs --cohort")
    spec = {
        "cohortName": policy.cohort,
        "queueingStrategy": policy.strategy
        and parse_argument("--queuing-strategy", _STRATEGIES, policy.strategy),
        "preemption": _stated(preemption),
        "admissionChecksStrategy": checks and {"admissionChecks": checks},
        "resourceGroups": _resource_groups(quota),
    }
    selector = _selector(policy.namespace_selector)
    return build(kinds.CLUSTER_QUEUE, name, spec={"namespaceSelector": selector, **_stated(spec)})


def build_flavor(
    name: str, labels: Mapping[str, str], taints: Iterable[str], tolerations: Iterable[str]
) -> Json:
    """Taints and tolerations are written as for `kubectl taint`: KEY[=VALUE]:EFFECT."""
    check_name("ResourceFlavor", name, dots=True)
    spec = {
        "nodeLabels": dict(labels),
        "nodeTaints": [_taint("--node-taints", each, True) for each in taints],
        "tolerations": [_toleration(each) for each in tolerations],
    }
    return build(kinds.RESOURCE_FLAVOR, name, spec=_stated(spec))


def _stated(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def _selector(text: str) -> Json:
    if not text:
        return {}
    requirements = parse_argument("--namespace-selector", parse_selector, text).requirements
    if any(each["operator"] in ("Gt", "Lt") for each in requirements):
        raise usage_error("--namespace-selector cannot compare numbers")
    return {"matchExpressions": [_stated(each) for each in requirements]}


def _resource_groups(quota: QueueQuota) -> list[Json]:
    """Flavors that have the same resources form a group."""
    nominal = quota.nominal
    fields = {
        "nominalQuota": nominal,
        "borrowingLimit": quota.borrowing,
        "lendingLimit": quota.lending,
    }
    for flag, by_flavor in (
        ("--borrowing-limit", quota.borrowing),
        ("--lending-limit", quota.lending),
    ):
        for flavor, limits in by_flavor.items():
            for resource in limits.keys() - nominal.get(flavor, {}).keys():
                raise usage_error(f"{flag} names {flavor}:{resource}, which has no --nominal-quota")
    groups: dict[frozenset[str], Json] = {}
    for flavor, amounts in nominal.items():
        covered = frozenset(amounts)
        if any(covered & other and covered != other for other in groups):
            raise usage_error(
                f"flavor {flavor} shares only some of its resources with another flavor",
                "Give both the same resources, with a quota of 0 where one has none.",
            )
        group = groups.setdefault(covered, {"coveredResources": list(amounts), "flavors": []})
        resources = [_entry(fields, flavor, name) for name in group["coveredResources"]]
        group["flavors"].append({"name": flavor, "resources": resources})
    return list(groups.values())


def _entry(fields: Mapping[str, Amounts], flavor: str, resource: str) -> Json:
    return {"name": resource} | {
        name: format_amount(resource, amounts[flavor][resource])
        for name, amounts in fields.items()
        if resource in amounts.get(flavor, ())
    }


def _taint(flag: str, text: str, needs_effect: bool) -> Json:
    found = _TAINT.fullmatch(text)
    if found is None or (needs_effect and not found[3]):
        raise usage_error(f'{flag} cannot take "{text}"', "Write it like spot=true:NoSchedule.")
    effect = found[3] and parse_argument(f"{flag}: the effect", _EFFECTS, found[3])
    return _stated({"key": found[1], "value": found[2], "effect": effect})


def _toleration(text: str) -> Json:
    """Without a key it tolerates every taint of that effect."""
    if text.startswith(":"):
        effect = parse_argument("--tolerations: the effect", _EFFECTS, text[1:])
        return {"effect": effect, "operator": "Exists"}
    taint = _taint("--tolerations", text, False)
    return taint | {"operator": "Equal" if "value" in taint else "Exists"}
