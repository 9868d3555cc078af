"""Computes a cheap upper bound on the quota that a Workload can get, even by preemption.

A Workload that needs more than the bound is not tried, which spares a search for victims.
"""

from dispatcher.scheduler.flavors.assignment import Demand, Option
from dispatcher.scheduler.queue.pending import RequiredAmount
from dispatcher.scheduler.queue.state import ClusterQueueState
from dispatcher.scheduler.quota.tree import SHARE_SCALE, UNLIMITED, QuotaCounter, Usage

_ROUNDING_MARGIN = 1 + 1e-9


def max_obtainable(
    queue: ClusterQueueState, fair: bool, counter: QuotaCounter, priority: int
) -> int:
    """Returns an upper bound on how much of a flavor resource a Workload can get."""
    policy = queue.spec.preemption
    most = counter.free()
    if policy.reclaim != "Never" and counter.parent is not None:
        unbounded = policy.while_borrowing != "Never" and not fair
        reclaimable = UNLIMITED if unbounded else _entitlement(counter, fair)
        most = max(most, min(reclaimable, counter.ceiling - counter.planned))
    if policy.within_queue != "Never":
        below = priority + (policy.within_queue == "LowerOrNewerEqualPriority")
        for other, amount in queue.planned_by_priority.get(counter, {}).items():
            if other < below:
                most += amount
    return most + (queue.tree.stalled_usage.get(counter.key, 0) if queue.tree else 0)


def may_have_victims(queue: ClusterQueueState, fair: bool, usage: Usage, priority: int) -> bool:
    """Returns False if policy allows this Workload no victim, whatever it is short of."""
    policy = queue.spec.preemption
    below = priority + (policy.within_queue == "LowerOrNewerEqualPriority")
    if policy.within_queue != "Never" and any(
        other < below for counter in usage for other in queue.planned_by_priority.get(counter, ())
    ):
        return True
    if policy.reclaim == "Never":
        return False
    if fair or policy.while_borrowing != "Never":
        return True
    return all(counter.source(amount).parent is not None for counter, amount in usage.items())


def _entitlement(counter: QuotaCounter, fair: bool) -> int:
    """Returns the most that fits in the quota or fair share of the queue or any ancestor."""
    most, guaranteed_below = -UNLIMITED, 0
    while counter.parent is not None:
        room = guaranteed_below + counter.quota - counter.planned
        if fair:
            cohort = counter.parent.node
            fraction = cohort.top_share() * counter.node.weight / SHARE_SCALE
            room += int(fraction * cohort.lendable.get(counter.key.resource, 0) * _ROUNDING_MARGIN)
        most = max(most, room)
        guaranteed_below += counter.unused_guaranteed()
        counter = counter.parent
    return most


def find_required_amounts(
    queue: ClusterQueueState, fair: bool, demand: Demand, priority: int
) -> list[RequiredAmount] | None:
    """Returns amounts that cannot be had now, of which the demand needs at least one.

    Returns None if the bounds do not show why the demand was refused.
    """
    unavoidable: dict[QuotaCounter, int] = {}

    def lack(option: Option, count: int) -> RequiredAmount | None:
        for counter, per_pod in option.per_pod:
            amount = unavoidable.get(counter, 0) + per_pod * count
            if amount and amount > min(
                max_obtainable(queue, fair, counter, priority), counter.capacity()
            ):
                return counter, amount
        return None

    for part in demand.parts:
        count = demand.least_counts[part.pod_set]
        needs = [need for option in part.options if (need := lack(option, count))]
        if len(needs) == len(part.options):
            return [(counter, amount) for counter, amount in needs if amount <= counter.capacity()]
        if len(part.options) == 1:
            for counter, per_pod in part.options[0].per_pod:
                unavoidable[counter] = unavoidable.get(counter, 0) + per_pod * count
    return None
