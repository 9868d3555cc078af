"""Builds and edits the objects of `init`, `team add` and `cluster add`. It does no I/O."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar, cast

from dispatcher.api import keys, kinds
from dispatcher.api.formats.names import DNS_LABEL, DNS_SUBDOMAIN
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.kinds import Kind
from dispatcher.api.metadata.values import parse_share
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.queues import check_rules
from dispatcher.api.types import (
    ClusterQueue,
    EditableObject,
    MultiKueueConfig,
    MutableAdmissionCheck,
    MutableClusterQueue,
    MutableLocalQueue,
    MutableMultiKueueConfig,
    MutableObject,
    MutableResourceGroup,
    MutableResourceQuota,
    ResourceGroup,
)
from kfleet.client.admin.changes import annotate
from kfleet.client.errors import KfleetError, usage_error

_M = TypeVar("_M")

FLAVOR = "default-flavor"
CHECK = "dispatch"
FLEET = "fleet"
"""The name of the MultiKueueConfig, of the manager's cohort, and of each worker's ClusterQueue."""
SHARED_QUEUE = "shared"
"""The ClusterQueue that holds whatever share no team has."""
LOCAL_QUEUE = "main"
"""It is not `default`, because a stock Kueue on a worker puts every Job into a queue so named."""
NO_WORKER = "no-worker-yet"
"""A placeholder for a fleet without workers, because a MultiKueueConfig must list one."""

NAMESPACE_NAME = "kubernetes.io/metadata.name"
FIRST_RESOURCES = ("cpu", "memory")

_MAX_LISTED = 20
_OVERFLOW = re.compile(rf"{re.escape(keys.CLUSTER)} in \(([^()]*)\)")


def build(kind: Kind[EditableObject[_M]], name: str, namespace: str = "") -> _M:
    """A new object of this kind that has only a name, for the caller to fill in."""
    obj: MutableObject = {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {"name": name, "namespace": namespace} if namespace else {"name": name},
    }
    return cast(_M, obj)


def dispatch_check() -> MutableAdmissionCheck:
    config = kinds.MULTIKUEUE_CONFIG
    check = build(kinds.ADMISSION_CHECK, CHECK)
    check["spec"] = {
        "controllerName": keys.DISPATCH_CONTROLLER,
        "parameters": {"apiGroup": config.group, "kind": config.name, "name": FLEET},
    }
    return check


def fleet_config(workers: Iterable[str]) -> MutableMultiKueueConfig:
    config = build(kinds.MULTIKUEUE_CONFIG, FLEET)
    config["spec"] = {"clusters": [NO_WORKER]}
    for worker in workers:
        add_member(config, worker)
    return config


def local_queue(namespace: str, cluster_queue: str, name: str = LOCAL_QUEUE) -> MutableLocalQueue:
    queue = build(kinds.LOCAL_QUEUE, name, namespace)
    queue["spec"] = {"clusterQueue": cluster_queue}
    return queue


def sharing_queue(
    name: str, share: Fraction, resources: Iterable[str], team: bool
) -> MutableClusterQueue:
    """A ClusterQueue for the manager, which sets its quota to a share of the workers' quota.

    The queue lends idle quota to its cohort, and reclaims it by preemption.
    """
    queue = build(kinds.CLUSTER_QUEUE, name)
    queue["spec"] = {
        "cohortName": FLEET,
        "namespaceSelector": {"matchLabels": {NAMESPACE_NAME: name}} if team else {},
        "admissionChecksStrategy": {"admissionChecks": [{"name": CHECK}]},
        "preemption": {"reclaimWithinCohort": "Any"},
        "resourceGroups": [_group(dict.fromkeys(resources, 0))],
    }
    set_share(queue, share)
    return queue


def worker_queue(quota: Mapping[str, int], name: str = FLEET) -> MutableClusterQueue:
    queue = build(kinds.CLUSTER_QUEUE, name)
    queue["spec"] = {"namespaceSelector": {}, "resourceGroups": [_group(quota)]}
    return queue


def _group(quota: Mapping[str, int]) -> MutableResourceGroup:
    resources = [_quota(name, amount) for name, amount in quota.items()]
    return {"coveredResources": list(quota), "flavors": [{"name": FLAVOR, "resources": resources}]}


def _quota(resource: str, amount: int) -> MutableResourceQuota:
    return {"name": resource, "nominalQuota": format_amount(resource, amount)}


def groups_of(queue: ClusterQueue) -> Sequence[ResourceGroup]:
    return (queue.get("spec") or {}).get("resourceGroups") or []


def resources_of(queue: ClusterQueue) -> list[str]:
    return [name for group in groups_of(queue) for name in group["coveredResources"]]


def flavors_of(queue: ClusterQueue) -> list[str]:
    return [flavor["name"] for group in groups_of(queue) for flavor in group["flavors"]]


def cover(queue: MutableClusterQueue, resources: Iterable[str]) -> None:
    """Adds the resources that the queue lacks to its first resource group, with a quota of 0."""
    for resource in resources:
        if groups_of(queue) and resource not in resources_of(queue):
            group = queue["spec"]["resourceGroups"][0]
            group["coveredResources"].append(resource)
            for flavor in group["flavors"]:
                flavor["resources"].append(_quota(resource, 0))


def set_quota(queue: MutableClusterQueue, quota: Mapping[str, int]) -> None:
    """Sets the nominal quota of these resources, and leaves the others as they are."""
    if not groups_of(queue) and quota:
        queue.setdefault("spec", {})["resourceGroups"] = [_group(quota)]
    cover(queue, quota)
    for group in (queue.get("spec") or {}).get("resourceGroups") or ():
        for entry in group["flavors"][0]["resources"]:
            if entry["name"] not in quota:
                continue
            if len(group["flavors"]) > 1:
                raise KfleetError(
                    f"the worker's ClusterQueue {name_of(queue)} has {entry['name']} in several "
                    "flavors",
                    "Edit its quota there, and leave out --quota and --resize.",
                )
            entry |= _quota(entry["name"], quota[entry["name"]])


def shares_the_fleet(queue: ClusterQueue) -> bool:
    """Whether the queue dispatches to the fleet, and its quota is a share of the workers'."""
    dispatches = any(rule["name"] == CHECK for rule in check_rules(queue))
    return dispatches and keys.QUOTA_SHARE in annotations_of(queue)


def share_of(queue: ClusterQueue) -> Fraction:
    try:
        return parse_share(annotations_of(queue)[keys.QUOTA_SHARE])
    except ValueError as error:
        raise KfleetError(f"{keys.QUOTA_SHARE} of {name_of(queue)} {error}") from None


def team_shares(queues: Iterable[ClusterQueue]) -> dict[str, Fraction]:
    sharing = filter(shares_the_fleet, queues)
    return {name_of(queue): share_of(queue) for queue in sharing if name_of(queue) != SHARED_QUEUE}


def percent(share: Fraction) -> str:
    return f"{float(share * 100):.6f}".rstrip("0").rstrip(".")


def set_share(queue: MutableClusterQueue, share: Fraction) -> None:
    annotate(queue, {keys.QUOTA_SHARE: percent(share)})


def named_members(config: MultiKueueConfig) -> list[str]:
    """The workers in `spec.clusters`, and then those in the selector that holds the overflow."""
    found = _OVERFLOW.fullmatch(annotations_of(config).get(keys.WORKER_SELECTOR, ""))
    overflow = [name.strip() for name in found[1].split(",")] if found else []
    # Kueue's own CRD allows a config with no spec.
    listed = (config.get("spec") or {}).get("clusters") or ()
    return [name for name in [*listed, *overflow] if name != NO_WORKER]


def add_member(config: MutableMultiKueueConfig, worker: str) -> None:
    if worker not in named_members(config):
        _set_members(config, [*named_members(config), worker])


def remove_member(config: MutableMultiKueueConfig, worker: str) -> None:
    if worker in named_members(config):
        _set_members(config, [name for name in named_members(config) if name != worker])


def _set_members(config: MutableMultiKueueConfig, workers: list[str]) -> None:
    selector = annotations_of(config).get(keys.WORKER_SELECTOR)
    ours = selector is None or _OVERFLOW.fullmatch(selector)
    config.setdefault("spec", {})["clusters"] = workers[:_MAX_LISTED] or [NO_WORKER]
    if overflow := workers[_MAX_LISTED:]:
        if not ours:
            raise KfleetError(
                f"MultiKueueConfig {name_of(config)} lists {_MAX_LISTED} workers, which is all "
                "that it can",
                f"Give this one a --label that its {keys.WORKER_SELECTOR} selects.",
            )
        annotate(config, {keys.WORKER_SELECTOR: f"{keys.CLUSTER} in ({', '.join(overflow)})"})
    elif ours:
        config["metadata"].get("annotations", {}).pop(keys.WORKER_SELECTOR, None)


def check_name(what: str, name: str, *, dots: bool = False) -> None:
    """Refuses a name that is not a DNS label or, with `dots`, not a DNS subdomain."""
    pattern, longest = (DNS_SUBDOMAIN, 253) if dots else (DNS_LABEL, 63)
    if len(name) > longest or not re.fullmatch(pattern, name):
        raise usage_error(
            f'"{name[:longest]}" cannot be the name of a {what}',
            f"Use up to {longest} lower-case letters, digits and inner hyphens.",
        )
