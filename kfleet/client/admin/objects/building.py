"""Queues and flavors from the flags of `kfleet create`."""

import re
from collections.abc import Iterable

from dispatcher.api import kinds
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata.values import one_of
from dispatcher.api.objects import Json
from kfleet.cli.admin import values
from kfleet.cli.admin.flags import QueuePolicy, QueueQuota
from kfleet.client.admin.manifests import build
from kfleet.client.errors import usage_error

_TAINT = re.compile("([^=:]+)(?:=([^=:]*))?(?::([^=:]*))?")
_EFFECTS = one_of("NoSchedule", "PreferNoSchedule", "NoExecute")
_STRATEGIES = one_of("BestEffortFIFO", "StrictFIFO")
_RECLAIM = one_of("Never", "LowerPriority", "Any")
_WITHIN = one_of("Never", "LowerPriority", "LowerOrNewerEqualPriority")


def build_cluster_queue(name: str, policy: QueuePolicy, quota: QueueQuota) -> Json:
    values.check_name("ClusterQueue", name, dots=True)
    preemption = {
        "reclaimWithinCohort": policy.reclaim
        and values.parsed("--reclaim-within-cohort", _RECLAIM, policy.reclaim),
        "withinClusterQueue": policy.preemption
        and values.parsed("--preemption-within-cluster-queue", _WITHIN, policy.preemption),
    }
    checks = [{"name": check} for check in values.split(policy.checks or ())]
    if (quota.borrowing or quota.lending) and not policy.cohort:
        raise usage_error("a borrowing or lending limit needs --cohort")
    spec = {
        "cohortName": policy.cohort,
        "queueingStrategy": policy.strategy
        and values.parsed("--queuing-strategy", _STRATEGIES, policy.strategy),
        "preemption": _stated(preemption),
        "admissionChecksStrategy": checks and {"admissionChecks": checks},
        "resourceGroups": _resource_groups(quota),
    }
    selector = _selector(policy.namespace_selector)
    return build(kinds.CLUSTER_QUEUE, name, spec={"namespaceSelector": selector, **_stated(spec)})


def build_flavor(
    name: str, labels: Iterable[str], taints: Iterable[str], tolerations: Iterable[str]
) -> Json:
    values.check_name("ResourceFlavor", name, dots=True)
    spec = {
        "nodeLabels": values.read_labels("--node-labels", labels),
        "nodeTaints": [_taint("--node-taints", each, True) for each in values.split(taints)],
        "tolerations": [_toleration(each) for each in values.split(tolerations)],
    }
    return build(kinds.RESOURCE_FLAVOR, name, spec=_stated(spec))


def _stated(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def _selector(text: str) -> Json:
    if not text:
        return {}
    requirements = values.parsed("--namespace-selector", parse_selector, text).requirements
    if any(each["operator"] in ("Gt", "Lt") for each in requirements):
        raise usage_error("--namespace-selector cannot compare numbers")
    return {"matchExpressions": [_stated(each) for each in requirements]}


def _by_flavor(flag: str, texts: Iterable[str]) -> dict[str, dict[str, int]]:
    """kueuectl also takes several flavors in one value, parted by commas."""
    entries: dict[str, list[str]] = {}
    for text in texts:
        flavor = ""
        for part in values.split([text]):
            if ":" in part:
                flavor, _, part = part.partition(":")
                values.check_name("ResourceFlavor", flavor, dots=True)
            if not flavor:
                example = "Write it like default-flavor:cpu=64,memory=256Gi."
                raise usage_error(f"{flag} names no flavor", example)
            entries.setdefault(flavor, []).append(part)
    amounts = {flavor: values.read_amounts(flag, parts) for flavor, parts in entries.items()}
    for flavor in amounts:
        if not amounts[flavor]:
            raise usage_error(f"{flag} names no resource for {flavor}")
    return amounts


def _resource_groups(quota: QueueQuota) -> list[Json]:
    """Flavors that have the same resources form a group."""
    nominal = _by_flavor("--nominal-quota", quota.nominal or ())
    fields = {"nominalQuota": nominal}
    for field, flag, texts in (
        ("borrowingLimit", "--borrowing-limit", quota.borrowing),
        ("lendingLimit", "--lending-limit", quota.lending),
    ):
        fields[field] = _by_flavor(flag, texts or ())
        for flavor, limits in fields[field].items():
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


def _entry(fields: dict[str, dict[str, dict[str, int]]], flavor: str, resource: str) -> Json:
    return {"name": resource} | {
        field: format_amount(resource, amounts[flavor][resource])
        for field, amounts in fields.items()
        if resource in amounts.get(flavor, ())
    }


def _taint(flag: str, text: str, needs_effect: bool) -> Json:
    found = _TAINT.fullmatch(text)
    if found is None or (needs_effect and not found[3]):
        raise usage_error(f'{flag} cannot take "{text}"', "Write it like spot=true:NoSchedule.")
    effect = found[3] and values.parsed(f"{flag}: the effect", _EFFECTS, found[3])
    return _stated({"key": found[1], "value": found[2], "effect": effect})


def _toleration(text: str) -> Json:
    """Without a key it tolerates every taint of that effect."""
    if text.startswith(":"):
        effect = values.parsed("--tolerations: the effect", _EFFECTS, text[1:])
        return {"effect": effect, "operator": "Exists"}
    taint = _taint("--tolerations", text, False)
    return taint | {"operator": "Equal" if "value" in taint else "Exists"}
