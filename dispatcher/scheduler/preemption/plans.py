"""Plans a preemption for a dispatched job: one worker, and victims that free room there and quota.

The usual search for victims runs once for each promising worker. It is offered that worker's jobs
first, and others only for quota that is still missing. The queues' policies bound it as always.
"""

from collections.abc import Callable, Collection, Iterable, Set
from dataclasses import dataclass

from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.holds import Place
from dispatcher.scheduler.fleet.model import NodeRoom
from dispatcher.scheduler.fleet.request import Prospect, Request
from dispatcher.scheduler.fleet.worker import WorkerRoom
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.preemption.dry_run import Target, Victims, without
from dispatcher.scheduler.queue.state import ClusterQueueState, Reservation, VictimRank
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, plan

_MAX_WORKERS_SEARCHED = 12
_MAX_PLANS_COMPARED = 4
_RESTART_COST = 300.0
"""What evicting a job costs besides the work that it has done, in seconds of its run time."""

Search = Callable[[Collection[QuotaCounter], Target], Victims]
"""Searches for victims that free quota in these contested counters, and satisfy the target."""


@dataclass(frozen=True, slots=True)
class Plan:
    worker: str
    victims: Victims


@dataclass(slots=True)
class Planner:
    """Finds the best plan for one job, which needs `usage` of the manager's quota."""

    forecast: Forecast
    request: Request
    place: Place
    usage: Usage
    search: Search
    leaving: Set[Key]
    now: float

    def find(self) -> Plan | None:
        waited = self.now - self.place.entry.workload.queued_at
        prospects = [
            prospect
            for prospect in self.forecast.prospects(self.request, max(waited, 0.0))
            if prospect.later is not None and self.request.size not in prospect.worker.refused
        ]
        prospects.sort(key=lambda prospect: (prospect.option.tier, prospect.shortfall()))
        has_victims: dict[tuple[QuotaCounter, ...], bool] = {}
        plans: list[Plan] = []
        searched = 0
        for prospect in prospects:
            contested = self._contested(prospect)
            if contested not in has_victims:
                # One cheap search shows that policy allows no victim, for all workers at once.
                has_victims[contested] = bool(self.search(contested, Target(bool)))
            victims = self._victims_for(prospect, contested) if has_victims[contested] else None
            searched += victims is not None
            if victims:
                plans.append(Plan(prospect.worker.name, victims))
            if searched >= _MAX_WORKERS_SEARCHED or len(plans) >= _MAX_PLANS_COMPARED:
                break
        return min(plans, key=self._cost, default=None)

    def _contested(self, prospect: Prospect) -> tuple[QuotaCounter, ...]:
        """Returns the manager's counters of the resources that it or this worker is short of."""
        wanted = (prospect.later or {}).items()
        short = {counter.key.resource for counter, amount in wanted if amount > counter.free()}
        contested = tuple(
            counter
            for counter, amount in self.usage.items()
            if amount > counter.free() or counter.key.resource in short
        )
        return contested or tuple(self.usage)

    def _victims_for(
        self, prospect: Prospect, contested: tuple[QuotaCounter, ...]
    ) -> Victims | None:
        """Returns the victims that make room on this worker, which are empty if the search fails.

        Returns None, without a search, if evicting all that policy might allow is not enough.
        """
        worker = prospect.worker
        self.forecast.steps += len(worker.bookings) // 2
        evictable = [
            booking.reservation
            for booking in worker.bookings.values()
            if booking.is_planned and _may_evict(self.place, booking.reservation, contested)
        ]
        room = _Room(prospect, self._nodes_of(worker), self.leaving)
        kept = self._held_room(prospect)
        plan(kept)
        try:
            if not room.fits(evictable):
                return None
            room.fits(())
            victims = self.search(
                contested, Target(room.fits, _in_order(evictable, room.best_node(evictable)))
            )
            return {} if _would_be_undone(self.place.queue, victims) else victims
        finally:
            room.fits(())
            plan(kept, -1)

    def _nodes_of(self, worker: WorkerRoom) -> NodeRoom | None:
        """Returns the agent's answer, less the room that was cleared for earlier preemptors."""
        job, flavors = self.place.entry.workload.key, self.request.options.flavors
        nodes = self.forecast.source.node_room(job, worker.name, self.now, flavors)
        if nodes is None:
            return None
        for key in sorted(worker.cleared_for):
            reservation = worker.bookings[key].reservation
            pod_sets = reservation.entry.workload.pod_sets
            for pod_set, assigned in zip(pod_sets, reservation.admission.pod_sets, strict=False):
                requests = pod_set.allocatable_requests
                nodes = nodes.with_pods(key, requests, assigned.count, self.leaving)
        self.forecast.steps += len(nodes.nodes) * (1 + len(worker.cleared_for))
        return nodes

    def _held_room(self, prospect: Prospect) -> Usage:
        """The room that was collected for a job ahead in line, which this one may not take."""
        hold = self.forecast.holds.get(prospect.worker.name)
        if hold is None or hold.lets_pass(self.place, prospect, prospect.later or {}, self.now):
            return {}
        return hold.collected()

    def _cost(self, candidate: Plan) -> tuple[float, float]:
        """Returns the highest priority among the victims that have started, and the work lost."""
        highest, lost = float("-inf"), 0.0
        for victim in candidate.victims:
            job = victim.entry.workload.fleet_job
            started = job.started_at if job else victim.admission.reserved_at
            if started is not None and not victim.promised:
                size = max((n / max(_total(c), 1) for c, n in victim.usage.items()), default=0.0)
                highest = max(highest, victim.priority)
                lost += size * (self.now - started + _RESTART_COST)
        return highest, lost


class _Room:
    """Tests whether the job fits on one worker without some victims.

    The victims of the last test stay out of the worker's planned usage, so that a search pays only
    for what it changes. A test with no victims restores it.
    """

    def __init__(self, prospect: Prospect, nodes: NodeRoom | None, leaving: Set[Key]) -> None:
        self._prospect = prospect
        self._nodes = nodes
        self._leaving = leaving
        self._gone: set[Key] = set()

    def fits(self, victims: Iterable[Reservation]) -> bool:
        bookings = self._prospect.worker.bookings
        gone = {victim.entry.workload.key for victim in victims} & bookings.keys()
        for key in gone ^ self._gone:
            plan(bookings[key].usage, -1 if key in gone else 1)
        self._gone = gone
        if self._prospect.planned() is None:
            return False
        return self._nodes is None or self._nodes.fits(gone | set(self._leaving))

    def best_node(self, evictable: Iterable[Reservation]) -> Set[Key]:
        """Returns the jobs on the node that can be cleared with the fewest evictions."""
        if self._nodes is None or self._nodes.fits(self._leaving):
            return frozenset()
        keys = {victim.entry.workload.key for victim in evictable}
        gone = keys | set(self._leaving)
        clearable = (node for node in self._nodes.nodes if self._nodes.fits_on(node, gone))
        return min((keys & node.used_by.keys() for node in clearable), key=len)


def _may_evict(place: Place, victim: Reservation, contested: Iterable[QuotaCounter]) -> bool:
    """Whether the policies might allow this victim. The search applies them in full."""
    policies, is_own = place.queue.spec.preemption, victim.queue is place.queue
    policy = policies.within_queue if is_own else policies.reclaim
    if policy == "Never" or victim.queue.tree is not place.queue.tree:
        return False
    limit = place.entry.workload.priority + (policy == "LowerOrNewerEqualPriority")
    if policy != "Any" and victim.priority >= limit:
        return False
    return is_own or victim.queue.borrows(counter.key for counter in contested)


def _would_be_undone(preempting: ClusterQueueState, victims: Victims) -> bool:
    """Whether a victim could reclaim its place, because only lower jobs made its queue borrow.

    On one cluster those jobs are the first victims. A plan passes over them if they run on other
    workers, and two queues could then take one worker from each other again and again.
    """
    with without(victims):
        return any(
            victim.queue is not preempting
            and any(counter.planned < counter.quota for counter in victim.usage)
            and _fits_in_place_of_lower(victim, victims)
            for victim in victims
        )


def _fits_in_place_of_lower(job: Reservation, gone: Victims) -> bool:
    """Whether it is within its nominal quota once it has preempted some of its queue's jobs."""
    policy = job.queue.spec.preemption.within_queue
    excess = {counter: counter.planned + n - counter.quota for counter, n in job.usage.items()}
    limit = job.priority + (policy == "LowerOrNewerEqualPriority")
    for *_, other in job.queue.reservations if policy != "Never" else ():
        if other.priority >= limit and not other.promised:
            break
        is_newer = other.entry.workload.queued_at > job.entry.workload.queued_at
        if other not in gone and other.priority < (limit if is_newer else job.priority):
            excess = {counter: n - other.usage.get(counter, 0) for counter, n in excess.items()}
            if max(excess.values()) <= 0:
                return True
    return False


def _in_order(
    evictable: Iterable[Reservation], on_best_node: Set[Key]
) -> dict[ClusterQueueState, list[tuple[bool, VictimRank]]]:
    ranked = sorted((v.entry.workload.key not in on_best_node, v.rank()) for v in evictable)
    by_queue: dict[ClusterQueueState, list[tuple[bool, VictimRank]]] = {}
    for item in ranked:
        by_queue.setdefault(item[1][-1].queue, []).append(item)
    return by_queue


def _total(counter: QuotaCounter) -> int:
    """The quota of the whole tree of cohorts."""
    while counter.parent is not None:
        counter = counter.parent
    return counter.quota
