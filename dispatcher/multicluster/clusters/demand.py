"""The resources that a job requests, and their hourly cost on a worker."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import orjson

from dispatcher.api.formats.quantity import to_amount
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from dispatcher.multicluster.clusters.members import Member
from dispatcher.scheduler.objects.read.devices import devices_per_pod, plus
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_template

_GIB = 1 << 30
_BYTES = ("memory", "ephemeral-storage", "hugepages-")


@dataclass(frozen=True, slots=True)
class PodSetDemand:
    per_pod: Mapping[str, int]
    count: int
    least_count: int


@dataclass(frozen=True)
class Demand:
    """The resources that a job requests. A worker's LimitRanges and RuntimeClasses can add more."""

    namespace: str
    queue: str
    pod_sets: tuple[PodSetDemand, ...]
    flavors: tuple[str, ...] = ()
    """The flavors that the job must get, for the resources that they cover."""

    @cached_property
    def signature(self) -> str:
        return repr((self.pod_sets, self.flavors))


def read_demand(workload: Workload, flavors: tuple[str, ...] = ()) -> Demand:
    pod_sets = []
    for pod_set in workload["spec"]["podSets"]:
        count = pod_set.get("count", 1)
        per_pod = _per_pod(orjson.dumps(pod_set["template"].get("spec") or {}))
        least = min(max(1, pod_set.get("minCount", count)), count)
        pod_sets.append(PodSetDemand(per_pod, count, least))
    queue = workload["spec"].get("queueName", "")
    return Demand(workload["metadata"]["namespace"], queue, tuple(pod_sets), flavors)


def with_devices(
    view: ClusterView, workload: Workload, demand: Demand, classes: Mapping[str, str]
) -> Demand:
    """Adds the devices that the pods claim. Admission reports those that cannot be counted."""
    pod_sets = list(demand.pod_sets)
    for index, pod_set in enumerate(workload["spec"]["podSets"]):
        if (spec := pod_set["template"].get("spec")) and spec.get("resourceClaims"):
            with suppress(RequestError):
                check_template(pod_set["template"])
                devices = devices_per_pod(view, workload, spec, classes)
                per_pod = plus(pod_sets[index].per_pod, devices)
                pod_sets[index] = replace(pod_sets[index], per_pod=per_pod)
    return replace(demand, pod_sets=tuple(pod_sets))


def hourly_cost(demand: Demand, worker: Member) -> float:
    """Returns the job's cost on a worker: infinite if its prices are invalid, 0 if it has none."""
    if worker.problem:
        return math.inf
    cost = sum(
        pod_set.count * amount / _unit(resource) * worker.prices.get(resource, 0.0)
        for pod_set in demand.pod_sets
        for resource, amount in pod_set.per_pod.items()
    )
    return round(cost, 9)


def _unit(resource: str) -> int:
    return 1000 if resource == "cpu" else _GIB if resource.startswith(_BYTES) else 1


@lru_cache(maxsize=32)
def _per_pod(pod_spec: bytes) -> Mapping[str, int]:
    """Returns a pod's requests. Invalid ones count as none, and admission reports them."""
    try:
        requests = pod_requests(orjson.loads(pod_spec))
    except RequestError:
        return {}
    return {name: to_amount(name, value) for name, value in requests.items() if value > 0}
