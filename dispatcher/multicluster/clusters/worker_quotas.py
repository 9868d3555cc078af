"""Reads the quota that each worker gives to a manager's ClusterQueue, and stores it for outages."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, overload

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, format_amount, parse_amount
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE
from dispatcher.api.objects import Key, annotations_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    ClusterQueue,
    MutableClusterQueue,
    MutableResourceQuota,
    ResourceGroup,
    ResourceQuota,
)
from dispatcher.scheduler.model import Amounts, FlavorResource

ANY_FLAVOR = "*"

_MAX_ANNOTATION_BYTES = 128 << 10
"""Half of what Kubernetes allows for all of an object's annotations."""


@dataclass(frozen=True, slots=True)
class WorkerQueues:
    """The caches of one worker's queues."""

    cluster: ClusterView
    problem: str = ""
    """Why the view may not show the worker's queues as they are."""


@overload
def quotas_in(
    cluster_queue: MutableClusterQueue,
) -> Iterator[tuple[FlavorResource, MutableResourceQuota]]: ...
@overload
def quotas_in(cluster_queue: ClusterQueue) -> Iterator[tuple[FlavorResource, ResourceQuota]]: ...
def quotas_in(cluster_queue: ClusterQueue) -> Iterator[tuple[FlavorResource, ResourceQuota]]:
    """Yields each entry that has a `nominalQuota`. A group's only flavor counts as `ANY_FLAVOR`."""
    for group in (cluster_queue.get("spec") or {}).get("resourceGroups") or ():
        for flavor in group["flavors"]:
            name = counted_as(group, flavor["name"])
            for quota in flavor["resources"]:
                yield FlavorResource(name, quota["name"]), quota


def counted_as(group: ResourceGroup, flavor: str) -> str:
    """Returns the workers' flavor that counts towards this flavor of the manager's group."""
    return flavor if len(group["flavors"]) > 1 else ANY_FLAVOR


def offered_by(worker: ClusterView, local_queues: list[Key], set_up_queue: str) -> Amounts:
    """Sums the nominal quota of the worker's ClusterQueues behind these LocalQueues.

    A LocalQueue that the worker lacks counts as pointing to `set_up_queue`, as it will once it is
    created on demand.
    """
    found = [worker.get(LOCAL_QUEUE, *key) for key in local_queues] or [None]
    names = {
        (queue.get("spec") or {}).get("clusterQueue", "") if queue else set_up_queue
        for queue in found
    }
    offered: Counter[FlavorResource] = Counter()
    for name in names:
        spec = (worker.get(CLUSTER_QUEUE, "", name) or {}).get("spec") or {}
        for group in spec.get("resourceGroups") or ():
            for flavor in group["flavors"]:
                for quota in flavor["resources"]:
                    amount = amount_of(quota, "nominalQuota")
                    offered[FlavorResource(flavor["name"], quota["name"])] += amount
                    offered[FlavorResource(ANY_FLAVOR, quota["name"])] += amount
    return {key: min(amount, MAX_AMOUNT) for key, amount in offered.items()}


def amount_of(quota: ResourceQuota, field: Literal["nominalQuota", "lendingLimit"]) -> int:
    with suppress(QuantityError):
        return max(0, parse_amount(quota["name"], quota.get(field) or 0))
    return 0


def read_last_seen(cluster_queue: ClusterQueue) -> dict[str, Amounts]:
    """Returns the stored quotas by worker, or none if the annotation is absent or malformed."""
    text = annotations_of(cluster_queue).get(keys.WORKER_QUOTAS, "")
    record = parse_json(text, {str: {str: {str: str}}}) or {}
    try:
        return {
            worker: {
                FlavorResource(flavor, resource): max(0, parse_amount(resource, quantity))
                for flavor, resources in flavors.items()
                for resource, quantity in resources.items()
            }
            for worker, flavors in record.items()
        }
    except QuantityError:
        return {}


def encode_last_seen(known: dict[str, Amounts]) -> str:
    """Returns the annotation's value, leaving out the workers that would make it too large."""
    record: dict[str, dict[str, dict[str, str]]] = {}
    size = 0
    for worker, amounts in sorted(known.items()):
        flavors: dict[str, dict[str, str]] = {}
        for (flavor, resource), amount in sorted(amounts.items()):
            flavors.setdefault(flavor, {})[resource] = format_amount(resource, amount)
        size += len(orjson.dumps({worker: flavors}))
        if flavors and size <= _MAX_ANNOTATION_BYTES:
            record[worker] = flavors
    return orjson.dumps(record).decode()
