"""Whether a job could ever fit a worker's quotas, and whether it seems to fit now.

A worker is ruled out only if the job certainly cannot fit. Otherwise its own admission decides.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.reasons import Code
from dispatcher.api.store import ClusterView
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.multicluster.clusters.demand import Demand
from dispatcher.multicluster.clusters.quotas import max_capacity, queue_behind
from dispatcher.scheduler.model import PODS, FlavorResource, ResourceGroup
from dispatcher.scheduler.objects.read.quota_owners import QuotaOwner

_FLAVORS_SHOWN = 3
_VERDICTS_KEPT = 32


def why_never_fits(worker: ClusterView, agent: AgentReport | None, demand: Demand) -> str:
    """Returns why the job can never fit the worker's quotas, or an empty string if it may."""
    queue = queue_behind(worker, demand.namespace, demand.queue)
    if queue is None:
        return ""
    if queue.parent:
        return _why_never(worker, queue, agent, demand)
    # A race asks this of every worker several times, and jobs often come in batches.
    question = agent, demand.signature
    if (answer := queue.verdicts.get(question)) is None:
        if len(queue.verdicts) >= _VERDICTS_KEPT:
            queue.verdicts.clear()
        answer = queue.verdicts[question] = _why_never(worker, queue, agent, demand)
    return answer


def _why_never(
    worker: ClusterView, queue: QuotaOwner, agent: AgentReport | None, demand: Demand
) -> str:
    if agent and agent.uncounted:
        demand = _without(demand, agent.uncounted)
    if fault := _flavor_fault(queue, agent, demand) or _uncovered(queue, agent, demand):
        return fault
    # Most jobs fit in the queue's own quota, which spares the walk through its cohort.
    if not _shortfall(queue, demand, lambda key: queue.quotas[key].nominal):
        return ""
    return _shortfall(queue, demand, max_capacity(worker, queue).__getitem__)


def has_room(worker: ClusterView, demand: Demand) -> bool | None:
    """Whether the queue's last status shows room. None if that is unknown, or it might borrow."""
    queue = queue_behind(worker, demand.namespace, demand.queue)
    if queue is None:
        return None

    def free(key: FlavorResource) -> int:
        return queue.quotas[key].nominal - queue.reserved.get(key, 0)

    if not _shortfall(queue, demand, free):
        return True
    return None if queue.parent else False


def ran_in_other_flavor(worker: ClusterView, demand: Demand, assigned: set[str]) -> bool:
    """Whether an admission with these flavors breaks the job's requirement."""
    required = set(demand.flavors)
    queue = queue_behind(worker, demand.namespace, demand.queue)
    if queue is None or _absent_flavors(queue, demand):
        return not required <= assigned
    bound = (group.flavors.keys() for group in queue.groups if required & group.flavors.keys())
    return any(flavors & (assigned - required) for flavors in bound)


def _without(demand: Demand, prefixes: tuple[str, ...]) -> Demand:
    """Drops the resources that the agent ignores, or charges under another name."""

    def counted(per_pod: Mapping[str, int]) -> dict[str, int]:
        return {name: amount for name, amount in per_pod.items() if not name.startswith(prefixes)}

    pod_sets = (replace(pod_set, per_pod=counted(pod_set.per_pod)) for pod_set in demand.pod_sets)
    return replace(demand, pod_sets=tuple(pod_sets))


def _absent_flavors(queue: QuotaOwner, demand: Demand) -> list[str]:
    return [name for name in demand.flavors if all(name not in g.flavors for g in queue.groups)]


def _flavor_fault(queue: QuotaOwner, agent: AgentReport | None, demand: Demand) -> str:
    if absent := _absent_flavors(queue, demand):
        offered = ", ".join(flavor for group in queue.groups for flavor in group.flavors)
        return Code.FLAVOR_NOT_OFFERED(flavors=", ".join(absent), offered=offered or "none")
    if agent is None and any(len(_flavors(g, demand)) < len(g.flavors) for g in queue.groups):
        return "has several flavors, and only a kfleet agent can hold a job to one of them"
    return ""


def _uncovered(queue: QuotaOwner, agent: AgentReport | None, demand: Demand) -> str:
    """Names a requested resource with no quota. Only an agent says which ones it does not count."""
    if agent is None:
        return ""
    covered = {resource for group in queue.groups for resource in group.resources}
    for pod_set in demand.pod_sets:
        for name, amount in pod_set.per_pod.items():
            if pod_set.least_count and name not in covered:
                asked = format_amount(name, amount * pod_set.least_count)
                return Code.RESOURCE_NOT_OFFERED(resource=name, needed=asked)
    return ""


def _flavors(group: ResourceGroup, demand: Demand) -> list[str]:
    return [name for name in demand.flavors if name in group.flavors] or list(group.flavors)


def _asked(group: ResourceGroup, demand: Demand) -> Iterator[Mapping[str, int]]:
    for pod_set in demand.pod_sets:
        asked = {
            name: pod_set.least_count * (1 if name == PODS else pod_set.per_pod.get(name, 0))
            for name in group.resources
        }
        yield {name: amount for name, amount in asked.items() if amount}


def _shortfall(queue: QuotaOwner, demand: Demand, offer: Callable[[FlavorResource], int]) -> str:
    """Describes what does not fit in `offer`, or returns an empty string if everything does.

    Each pod set must fit in one flavor of each group, and all pod sets in that group's flavors
    together.
    """
    for group in queue.groups:
        flavors, parts = _flavors(group, demand), list(_asked(group, demand))
        for asked in parts:
            fits = (
                all(offer(FlavorResource(f, name)) >= need for name, need in asked.items())
                for f in flavors
            )
            if asked and not any(fits):
                return _describe(
                    asked, {f: {n: offer(FlavorResource(f, n)) for n in asked} for f in flavors}
                )
        if len(parts) > 1:
            total: Counter[str] = sum(map(Counter, parts), Counter())
            pooled = {
                name: sum(offer(FlavorResource(flavor, name)) for flavor in flavors)
                for name in total
            }
            if any(pooled[name] < need for name, need in total.items()):
                return _describe(total, {" and ".join(flavors): pooled})
    return ""


def _describe(asked: Mapping[str, int], offers: Mapping[str, Mapping[str, int]]) -> str:
    short = [name for name in asked if any(offer[name] < asked[name] for offer in offers.values())]

    def listed(amounts: Mapping[str, int]) -> str:
        return " and ".join(f"{format_amount(name, amounts[name])} {name}" for name in short)

    largest = sorted(offers, key=lambda f: -min(offers[f][name] / asked[name] for name in asked))
    shown = " or ".join(f"{listed(offers[name])} in {name}" for name in largest[:_FLAVORS_SHOWN])
    return Code.WORKER_TOO_SMALL(offered=shown, needed=listed(asked)) if shown else "has no flavor"
