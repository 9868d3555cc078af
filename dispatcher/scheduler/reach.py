"""A quick upper bound on what a Workload can get, so that hopeless ones are not tried."""

from dispatcher.scheduler.demand import Demand, Option
from dispatcher.scheduler.line import Need
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import SHARE_SCALE, UNLIMITED, Cell

_ROUNDING_MARGIN = 1 + 1e-9


def reach(queue: Queue, fair: bool, cell: Cell, priority: int) -> int:
    """No set of victims that the queue's policies allow frees more of the cell than this."""
    policy = queue.spec.preemption
    most = cell.free()
    if policy.reclaim != "Never" and cell.parent is not None:
        unbounded = policy.while_borrowing != "Never" and not fair
        reclaimable = UNLIMITED if unbounded else _entitlement(cell, fair)
        most = max(most, min(reclaimable, cell.ceiling - cell.planned))
    if policy.within_queue != "Never":
        below = priority + (policy.within_queue == "LowerOrNewerEqualPriority")
        for other, amount in queue.planned_by_priority.get(cell, {}).items():
            if other < below:
                most += amount
    return most


def _entitlement(cell: Cell, fair: bool) -> int:
    """The most that fits in the quota, or the fair share, of the queue or a cohort above it."""
    most, kept_below = -UNLIMITED, 0
    while cell.parent is not None:
        room = kept_below + cell.quota - cell.planned
        if fair:
            cohort = cell.parent.node
            fraction = cohort.top_share() * cell.node.weight / SHARE_SCALE
            room += int(fraction * cohort.lendable.get(cell.key.resource, 0) * _ROUNDING_MARGIN)
        most = max(most, room)
        kept_below += cell.unused_kept()
        cell = cell.parent
    return most


def find_needs(queue: Queue, fair: bool, demand: Demand, priority: int) -> list[Need] | None:
    """Amounts that are out of reach, one of which the demand cannot do without."""
    unavoidable: dict[Cell, int] = {}

    def lack(option: Option, count: int) -> Need | None:
        for cell, per_pod in option.per_pod:
            amount = unavoidable.get(cell, 0) + per_pod * count
            if amount and amount > min(reach(queue, fair, cell, priority), cell.capacity()):
                return cell, amount
        return None

    for part in demand.parts:
        count = demand.least_counts[part.pod_set]
        needs = [need for option in part.options if (need := lack(option, count))]
        if len(needs) == len(part.options):
            return [(cell, amount) for cell, amount in needs if amount <= cell.capacity()]
        if len(part.options) == 1:
            for cell, per_pod in part.options[0].per_pod:
                unavoidable[cell] = unavoidable.get(cell, 0) + per_pod * count
    return None
