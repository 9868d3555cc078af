"""Nominates a dispatched job, which needs room on a worker as well as quota on the manager.

A job that lacks room is not admitted, so it holds no quota and keeps its place in line. Where the
forecast cannot tell, the job is admitted without a worker and races as it would under MultiKueue.
If no worker then admits it, it is stalled. It gives its quota to any job that has room on a worker,
or to a smaller job that can only race.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from dispatcher.api.reasons import Code
from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.nomination import Nomination, Nominator, demand_of, refusal_for
from dispatcher.scheduler.flavors.assignment import Assignment, Demand, Fit, assign_flavors
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.fleet.choice import Room, find_room
from dispatcher.scheduler.fleet.forecast import Forecast, flavors_in
from dispatcher.scheduler.fleet.holds import Place
from dispatcher.scheduler.fleet.request import Request
from dispatcher.scheduler.model import FlavorResource, PreemptionReason, WaitReason
from dispatcher.scheduler.preemption.bounds import may_have_victims
from dispatcher.scheduler.preemption.dry_run import Target, Victims, without
from dispatcher.scheduler.preemption.plans import Planner
from dispatcher.scheduler.queue.state import (
    ClusterQueueState,
    CohortTree,
    Reservation,
    WorkloadInfo,
)
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, exceeds_nominal, fits_plan, plan
from dispatcher.scheduler.quota.usage import least_count

_STEPS_PER_ASSIGNMENT = 12
_MAX_LATER_SHOWN = 3
_UNPLANNED_BACKOFF = 300.0
_DECLINE_HOLDS_FOR = 15.0
_PODS_START_IN = 5.0


def nominator_for(
    context: Context, entry: WorkloadInfo, queue: ClusterQueueState, *, seeks_victims: bool = True
) -> Nominator:
    if context.forecast and queue.spec.dispatches and entry.workload.fleet_job:
        return FleetNominator(context, context.forecast, entry, queue, seeks_victims)
    return Nominator(context, entry, queue, seeks_victims)


class FleetNominator(Nominator):
    """Nominates a dispatched job together with the worker on which it will be booked.

    It tries free room first, then a preemption, and last a race without a booking. But a job that
    has quota preempts nobody while a worker is still connecting, or while a worker whose queues
    cannot be seen has yet to decline it.
    """

    def __init__(
        self,
        context: Context,
        forecast: Forecast,
        entry: WorkloadInfo,
        queue: ClusterQueueState,
        seeks_victims: bool,
    ) -> None:
        super().__init__(context, entry, queue, seeks_victims)
        self._forecast = forecast
        self._needs_worker = False
        """Set while only a nomination with a known worker will do."""
        self._yielding: frozenset[Reservation] = frozenset()
        """The stalled jobs whose quota counts as free for now, so they are not victims."""
        self._overcounted: set[ClusterQueueState] = set()
        """The other queues whose usage includes stalled jobs. Their running jobs are not victims,
        as each could take the quota of a stalled job and then preempt this one in return."""
        self._may_reclaim = True
        """Whether the present search for victims may take those of other queues."""
        self._until_answered: Nomination | None = None
        """The refusal that stands while an agent is asked about the nodes for a plan."""

    def nominate(self) -> Nomination:
        stalled = self._stalled() if self.seeks_victims else []
        nomination = self._in_place_of(stalled) if stalled else None
        if nomination is None:
            self._overcounted = {job.queue for job in stalled} - {self.queue}
            nomination = super().nominate()
        if nomination.now and not nomination.worker and self._may_wait():
            nomination = self._plan_with_fewer_pods() or nomination
        self.context.steps += self._forecast.take_steps()
        # Fewer pods or a later flavor may fit now, but the job prefers what its plan would give it.
        return self._until_answered or nomination

    def _plan_with_fewer_pods(self) -> Nomination | None:
        """A job that can only race at one size may have a plan at a smaller one, which is surer."""
        demand = demand_of(self.context, self.entry, self.queue)
        return self._plan() if demand.least_counts != demand.counts else None

    def could_preempt_instead(self, racing: Reservation) -> bool:
        """Whether a job that races without a booking would have a plan if it were queued again."""
        self._yielding = frozenset([racing])
        with _released([racing]):
            nomination = self._plan()
        self.context.steps += self._forecast.take_steps()
        return nomination is not None and self._until_answered is None

    def _plan(self) -> Nomination | None:
        """Returns the nomination that waits for evictions on a known worker, or for its gate."""
        self._needs_worker = True
        nomination = super().nominate()
        self._needs_worker = False
        if nomination.refusal:
            return nomination if nomination.refusal.reason is WaitReason.PREEMPTION_GATED else None
        return None if nomination.now else nomination

    def _reusable(self, demand: Demand) -> Assignment | None:
        return None

    def _search(
        self, usage: Usage, counters: Collection[QuotaCounter], target: Target | None
    ) -> Victims:
        self._may_reclaim = not self._takes_holders_quota(usage)
        return super()._search(usage, counters, target)

    def _takes_holders_quota(self, usage: Usage) -> bool:
        place = Place(self.entry, self.queue, borrows=False)
        return any(hold.keeps_quota_from(place, usage) for hold in self._forecast.holds.values())

    def _spares(self, reservation: Reservation) -> bool:
        # A new priority reaches an array's chunks one at a time.
        if (
            array := self.entry.workload.array_uid
        ) and reservation.entry.workload.array_uid == array:
            return True
        if not (self._may_reclaim or reservation.queue is self.queue):
            return True
        job = reservation.entry.workload.fleet_job
        if reservation.queue in self._overcounted and job and job.started_at is not None:
            return True
        # Others may have been evicted for a job that is about to start. Only a job of higher
        # priority may take its place.
        if reservation.priority >= self.entry.workload.priority and self._is_starting(reservation):
            return True
        return reservation in self._yielding or super()._spares(reservation)

    def _is_starting(self, reservation: Reservation) -> bool:
        """Whether room was cleared for the job, and its pods have had no time to start there."""
        workload = reservation.entry.workload
        placed_at = workload.fleet_job.started_at if workload.fleet_job else None
        if placed_at is None or not reservation.room_cleared:
            return self._forecast.is_arriving(workload.key)
        if self.context.now >= placed_at + _PODS_START_IN:
            return False
        transitions.retry_at(self.context, self.queue.tree, placed_at + _PODS_START_IN)
        return True

    def _with_counts(self, demand: Demand, counts: Sequence[int]) -> Nomination:
        policy = self.queue.spec.fungibility
        judge = self._judge_by_victims if demand.has_choice else self._judge
        if self._until_answered:
            return self._until_answered
        excluded: set[str] = set()
        refused: Nomination | None = None
        while True:
            self.context.steps += _STEPS_PER_ASSIGNMENT
            assignment = assign_flavors(demand, counts, policy, judge, excluded)
            if assignment.fit is Fit.NO or not (assignment.fit is Fit.NOW or self._may_wait()):
                return refused or Nomination(assignment, refusal=refusal_for(demand, assignment))
            flavors = flavors_in(assignment.usage)
            request = self._forecast.request(self.entry.workload, counts, flavors)
            nomination = self._on_a_worker(demand, assignment, request)
            if nomination.refusal is None or self._until_answered:
                return nomination
            refused = refused or nomination
            failed = {counter.key.flavor for counter in assignment.contested}
            if request.options.same_flavor:
                failed = failed or set(flavors)
            if failed <= excluded:
                return refused
            excluded |= failed

    def _may_wait(self) -> bool:
        """Whether the job may preempt, or wait for evictions that are under way."""
        return self.seeks_victims and self.queue.can_preempt()

    def _was_declined(self) -> bool:
        """Whether every worker has just declined the job, including those that cannot be seen."""
        job, gave_way_at = self.entry.workload.fleet_job, self.entry.gave_way_at
        is_recent = gave_way_at is not None and self.context.now < gave_way_at + _DECLINE_HOLDS_FOR
        return is_recent or bool(job and job.stalled)

    def _on_a_worker(self, demand: Demand, assignment: Assignment, request: Request) -> Nomination:
        """Finds room on a worker for one assignment of the manager's flavors, or refuses it."""
        usage, has_quota = assignment.usage, assignment.fit is Fit.NOW
        borrows = exceeds_nominal(usage) or self._takes_holders_quota(usage)
        place = Place(self.entry, self.queue, borrows)
        room = find_room(self._forecast, request, place)
        transitions.retry_at(self.context, self.queue.tree, room.retry_at)
        if has_quota and room.worker:
            return Nomination(assignment, now=True, worker=room.worker)
        may_race = room.is_worth_a_race and not self._needs_worker
        # Nobody is preempted for room while a worker that cannot be seen may have some.
        may_have_room = request.options.connecting or (room.unseen and not self._was_declined())
        if self._may_wait() and not (has_quota and may_have_room):
            nomination = self._planned(assignment, request, place)
            if nomination and nomination.victims and self._awaits_nodes(nomination, request):
                self._until_answered = self._refused(demand, assignment, request, room)
                return self._until_answered
            if nomination or (
                may_race and room.unseen and (nomination := self._by_quota_alone(assignment))
            ):
                return nomination
        if has_quota and may_race:
            return Nomination(assignment, now=True)
        return self._refused(demand, assignment, request, room)

    def _refused(
        self, demand: Demand, assignment: Assignment, request: Request, room: Room
    ) -> Nomination:
        if assignment.fit is Fit.NOW:
            refused, refusal = Assignment(assignment.counts, Fit.NO), self._no_room(request, room)
        else:
            refused, refusal = assignment, refusal_for(demand, assignment)
        if self._may_wait() and self._takes_holders_quota(assignment.usage):
            refusal = replace(refusal, notes=[*refusal.notes, Code.QUOTA_DUE()])
        return Nomination(refused, refusal=refusal)

    def _by_quota_alone(self, assignment: Assignment) -> Nomination | None:
        """Preempts without choosing a worker, unless the job lately gave its quota to another."""
        gave_way_at = self.entry.gave_way_at
        if gave_way_at is not None and self.context.now < gave_way_at + _UNPLANNED_BACKOFF:
            transitions.retry_at(self.context, self.queue.tree, gave_way_at + _UNPLANNED_BACKOFF)
            return None
        return self._after_evictions(assignment)

    def _planned(self, assignment: Assignment, request: Request, place: Place) -> Nomination | None:
        """Nominates the job for room that present evictions will free, or else plans new ones."""
        context, usage = self.context, assignment.usage
        may_fit_soon = context.leaving and fits_plan(usage)
        if may_fit_soon and (
            worker := find_room(self._forecast, request, place, planned=True).worker
        ):
            return Nomination(assignment, worker=worker)
        if not may_have_victims(self.queue, context.fair, usage, self.entry.workload.priority):
            return None
        search = partial(self._search, usage)
        planner = Planner(
            self._forecast, request, place, usage, search, context.leaving, context.now
        )
        if (found := planner.find()) is None:
            return None
        self._set_borrowing(assignment, found.victims)
        return Nomination(assignment, victims=found.victims, worker=found.worker)

    def _awaits_nodes(self, nomination: Nomination, request: Request) -> bool:
        """Asks the agent where the job's largest pod would fit. Returns whether the plan must wait.

        Victims that free enough quota may still leave no single node with room for that pod.
        """
        workload, source = self.entry.workload, self._forecast.source
        return workload.may_preempt and source.ask_about_nodes(
            workload.key, nomination.worker, self.context.now, request.options.flavors
        )

    def _no_room(self, request: Request, room: Room) -> Refusal:
        notes = [Code.NO_ROOM()]
        if hold := self._forecast.holds.get(room.held_on):
            notes = [Code.ROOM_HELD(worker=room.held_on)]
            transitions.show_hold(self.context, hold.place.entry, room.held_on)
        waited = self.context.now - self.entry.workload.queued_at
        later = [option for option in request.options.workers if waited < option.opens_after > 0]
        notes += [
            Code.OPENS_LATER(
                worker=option.worker, rank=option.rank, seconds=int(option.opens_after)
            )
            for option in later[:_MAX_LATER_SHOWN]
        ]
        return Refusal(WaitReason.ROOM, [*notes, *request.options.notes])

    # Taking the quota of stalled jobs.

    def _stalled(self) -> list[Reservation]:
        """Returns the stalled jobs that give way to this one, the last in line first."""
        own_rank, strict = self.entry.rank(), self.queue.spec.strict_fifo
        stalled = [
            reservation
            for reservation in stalled_in(self._forecast, self.queue.tree)
            if not (
                strict and reservation.queue is self.queue and reservation.entry.rank() < own_rank
            )
        ]
        self.context.steps += len(self._forecast.unbooked)
        return sorted(stalled, key=lambda reservation: reservation.entry.rank(), reverse=True)

    def _in_place_of(self, stalled: list[Reservation]) -> Nomination | None:
        """Nominates the job with the quota of stalled ones, if it has a better chance than they."""
        plain = FleetNominator(
            self.context, self._forecast, self.entry, self.queue, False
        ).nominate()
        if plain.now and plain.worker:
            return plain
        self._needs_worker, self._yielding = True, frozenset(stalled)
        with _released(stalled):
            nomination = super().nominate()
            if nomination.refusal and not plain.now:
                self._needs_worker = False
                nomination = super().nominate()
        self._needs_worker, self._yielding = False, frozenset()
        usage = nomination.assignment.usage
        # A job that would only race may try if it is smaller than every job that has stalled.
        least = _least_usage(self.entry, nomination.assignment.counts, usage)
        if nomination.refusal or not (nomination.worker or _is_smallest(least, stalled)):
            return None
        with without(nomination.victims):
            yielding = _fewest(stalled, usage)
        nomination.victims |= yielding
        nomination.now &= not yielding
        return nomination


def stalled_in(forecast: Forecast, tree: CohortTree | None) -> Iterator[Reservation]:
    """Yields the stalled jobs in a tree of cohorts."""
    for reservation in forecast.unbooked.values():
        job = reservation.entry.workload.fleet_job
        if job and job.stalled and reservation.queue.tree is tree:
            yield reservation


@contextmanager
def _released(reservations: Sequence[Reservation]) -> Iterator[None]:
    def count(sign: int) -> None:
        for reservation in reservations:
            for counter, amount in reservation.usage.items():
                counter.plan(sign * amount)
                counter.hold(sign * amount)

    count(-1)
    yield
    count(1)


def _least_usage(
    entry: WorkloadInfo, counts: Iterable[int], usage: Usage
) -> dict[FlavorResource, int]:
    """Scales the usage of these pod counts down to the fewest pods that a worker may admit."""
    least, pods = sum(map(least_count, entry.workload.pod_sets)), max(1, sum(counts))
    return {counter.key: amount * min(least, pods) // pods for counter, amount in usage.items()}


def _is_smallest(own: Mapping[FlavorResource, int], stalled: Sequence[Reservation]) -> bool:
    """Whether it needs no more than any stalled job of each resource, and less of some."""
    others = (
        _least_usage(job.entry, (pod_set.count for pod_set in job.admission.pod_sets), job.usage)
        for job in stalled
    )
    return all(
        own != other and all(amount <= other.get(key, 0) for key, amount in own.items())
        for other in others
    )


def _fewest(stalled: Sequence[Reservation], usage: Usage) -> Victims:
    """Takes stalled jobs in order until the usage fits, and then spares those that it can."""
    taken = []
    for reservation in stalled:
        if fits_plan(usage):
            break
        plan(reservation.usage, -1)
        taken.append(reservation)
    needed = []
    for reservation in reversed(taken):
        plan(reservation.usage)
        if not fits_plan(usage):
            plan(reservation.usage, -1)
            needed.append(reservation)
    for reservation in needed:
        plan(reservation.usage)
    return dict.fromkeys(needed, PreemptionReason.NO_ROOM)
