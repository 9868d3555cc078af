"""Works out how one Workload could be admitted: its flavors, its pod counts and its victims."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from dispatcher.api.workloads import PreemptionImpact, describe_preemption_impact
from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.flavors.assignment import (
    Assignment,
    Demand,
    Fit,
    Verdict,
    assign_flavors,
    find_demand,
    reusable_assignment,
)
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.model import (
    GATE_REASONS,
    FlavorResource,
    PodSetAssignment,
    PreemptionCost,
    WaitReason,
)
from dispatcher.scheduler.preemption.bounds import find_required_amounts, max_obtainable
from dispatcher.scheduler.preemption.classical import find_victims
from dispatcher.scheduler.preemption.dry_run import DryRun, Target, Victims, without
from dispatcher.scheduler.preemption.fair import find_fair_victims
from dispatcher.scheduler.queue.pending import RequiredAmount
from dispatcher.scheduler.queue.state import ClusterQueueState, Reservation, WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, fits_plan
from dispatcher.scheduler.topology.interface import TopologyMisfit

_STEPS_PER_ASSIGNMENT = 6


@dataclass(slots=True)
class Nomination:
    """The proposal for one Workload: admit it now, admit it after evictions, or refuse it."""

    assignment: Assignment
    now: bool = False
    """Whether it can be admitted without waiting for any eviction."""
    victims: Victims = field(default_factory=dict)
    refusal: Refusal | None = None
    needs: list[RequiredAmount] | None = None
    """Set with `refusal`: the Workload is not worth retrying until it can get one of these."""
    worker: str = ""
    """For a dispatched job, the worker on which it fits or will fit. Empty if none is known."""


def demand_of(context: Context, entry: WorkloadInfo, queue: ClusterQueueState) -> Demand:
    eq_class = entry.eq_class
    demand = eq_class.demand if eq_class is not None else None
    if demand is None:
        context.steps += 2 * _STEPS_PER_ASSIGNMENT
        labels = context.namespaces.get(entry.workload.key.namespace, {})
        demand = find_demand(entry.workload, queue.spec, queue, context.flavors, labels)
        if eq_class is not None:
            eq_class.demand = demand
    if context.gate is None or entry.workload.gated is None or demand.refusal is not None:
        return demand
    context.steps += _STEPS_PER_ASSIGNMENT
    return context.gate.narrow(entry.workload, demand, context.now)


@dataclass(slots=True)
class Nominator:
    """Computes the `Nomination` of one Workload in one ClusterQueue. It changes no usage."""

    context: Context
    entry: WorkloadInfo
    queue: ClusterQueueState
    seeks_victims: bool = True

    def nominate(self) -> Nomination:
        demand = demand_of(self.context, self.entry, self.queue)
        if demand.refusal is not None:
            needs: list[RequiredAmount] | None = (
                None if demand.refusal.reason in GATE_REASONS else []
            )
            return Nomination(Assignment((), Fit.NO), refusal=demand.refusal, needs=needs)
        if assignment := self._reusable(demand):
            self.context.steps += _STEPS_PER_ASSIGNMENT
            return Nomination(assignment, now=True)
        nomination = self._with_counts(demand, demand.counts)
        if nomination.refusal is not None and demand.least_counts != demand.counts:
            nomination = self._with_fewer_pods(demand, nomination)
        workload = self.entry.workload
        if nomination.refusal is not None:
            nomination.needs = find_required_amounts(
                self.queue, self.context.fair, demand, workload.priority
            )
        elif nomination.victims and not workload.may_preempt:
            return self._gated(demand, nomination)
        return nomination

    def _reusable(self, demand: Demand) -> Assignment | None:
        return reusable_assignment(demand) if self.context.assigner is None else None

    def assign(
        self, assignment: Assignment, victims: Victims | None = None
    ) -> tuple[PodSetAssignment, ...] | TopologyMisfit:
        """Returns the pod sets with their topology assignments, or the reason why they have none.

        If `victims` is None, the nodes are taken as they are. Otherwise those victims, and all
        other Workloads that are being evicted, are assumed to be gone.
        """
        context, workload = self.context, self.entry.workload
        pod_sets = assignment.pod_sets(workload)
        if context.assigner is None:
            return pod_sets
        gone = {reservation.entry.workload.key for reservation in victims or ()}
        absent = gone if victims is None else gone | context.vacating()
        assigned = context.assigner.assign(workload, tuple(map(self._delay, pod_sets)), absent)
        context.steps += context.assigner.take_steps()
        return assigned

    def _delay(self, pod_set: PodSetAssignment) -> PodSetAssignment:
        spec, flavors = self.queue.spec, self.context.flavors
        delayed = any(
            flavors[name].topology and (spec.dispatches or name in spec.provisioned_flavors)
            for name in pod_set.flavors.values()
        )
        return replace(pod_set, delayed=True) if delayed else pod_set

    def _with_fewer_pods(self, demand: Demand, refused: Nomination) -> Nomination:
        """Partial admission: bisects for the most pods that fit.

        Each pod set shrinks in proportion to the difference between its count and its `minCount`.
        """
        slack = [
            full - least for full, least in zip(demand.counts, demand.least_counts, strict=True)
        ]
        total = sum(slack)
        best = self._with_counts(demand, demand.least_counts)
        if best.refusal is not None:
            refused.refusal = best.refusal
            return refused
        too_many, enough = 0, total
        while enough - too_many > 1:
            cut = (too_many + enough) // 2
            counts = [
                n - cut * spare // total for n, spare in zip(demand.counts, slack, strict=True)
            ]
            nomination = self._with_counts(demand, counts)
            if nomination.refusal is None:
                best, enough = nomination, cut
            else:
                too_many = cut
        return best

    def _with_counts(self, demand: Demand, counts: Sequence[int]) -> Nomination:
        """Assigns flavors for these pod counts, trying others if preemption or topology fails."""
        policy = self.queue.spec.fungibility
        judge = self._judge_by_victims if demand.has_choice else self._judge
        excluded: set[str] = set()
        misfits: list[str] = []
        first: Assignment | None = None
        while True:
            self.context.steps += _STEPS_PER_ASSIGNMENT * len(demand.parts) + 1
            assignment = assign_flavors(demand, counts, policy, judge, excluded)
            first = first or assignment
            if assignment.fit is Fit.NO:
                break
            misfit = self._misfit(assignment, None) if assignment.fit is Fit.NOW else None
            if assignment.fit is Fit.NOW and misfit is None:
                return Nomination(assignment, now=True)
            if self.queue.can_preempt() and (nomination := self._after_evictions(assignment)):
                return nomination
            failed = (
                {misfit.flavor}
                if misfit
                else {counter.key.flavor for counter in assignment.contested}
            )
            misfits += [misfit.message] if misfit else []
            if failed <= excluded or (assignment.fit is Fit.NO_VICTIMS and not misfits):
                break
            excluded |= failed
        return Nomination(first, refusal=refusal_for(demand, first, misfits))

    def _after_evictions(self, assignment: Assignment) -> Nomination | None:
        usage = assignment.usage
        if fits_plan(usage) and self._misfit(assignment, {}) is None:
            return Nomination(assignment)
        contested = [counter for counter, amount in usage.items() if amount > counter.free()]

        def fits_topology(victims: Victims) -> bool:
            return self._misfit(assignment, victims) is None

        victims = self._search(
            usage, contested or usage, Target(fits_topology) if self.context.assigner else None
        )
        if not victims:
            return None
        self._set_borrowing(assignment, victims)
        return Nomination(assignment, victims=victims)

    def _set_borrowing(self, assignment: Assignment, victims: Victims) -> None:
        if assignment.fit is Fit.NO_VICTIMS:
            assignment.borrowing = _borrowing_without(victims, assignment.usage)

    def _misfit(self, assignment: Assignment, victims: Victims | None) -> TopologyMisfit | None:
        assigned = self.context.assigner and self.assign(assignment, victims)
        return assigned if isinstance(assigned, TopologyMisfit) else None

    def _judge(self, counter: QuotaCounter, amount: int) -> Verdict:
        """Estimates from quota alone whether preemption can free a missing amount."""
        if amount > counter.capacity():
            return Fit.NO, 0
        source, queue = counter.source(amount), self.queue
        if queue.can_preempt() and amount <= counter.free():
            return Fit.AFTER_RECLAIM, source.node.height
        policy = queue.spec.preemption
        preempts_to_borrow = policy.while_borrowing != "Never" or (
            self.context.fair and policy.reclaim != "Never"
        )
        if amount > counter.quota and source.parent is None and not preempts_to_borrow:
            return Fit.NO, 0
        return Fit.NO_VICTIMS, source.node.height

    def _judge_by_victims(self, counter: QuotaCounter, amount: int) -> Verdict:
        """Like `_judge`, but searches for victims to learn in which flavors preemption works."""
        verdict, usage = self._judge(counter, amount), {counter: amount}
        if verdict[0] is not Fit.NO_VICTIMS or not self.queue.can_preempt():
            return verdict
        if not (victims := self._search(usage, usage, None)):
            return verdict
        in_queue = any(reservation.queue is self.queue for reservation in victims)
        fit = Fit.AFTER_PREEMPTION if in_queue else Fit.AFTER_RECLAIM
        return fit, _borrowing_without(victims, usage)

    def _search(
        self,
        usage: Usage,
        counters: Collection[QuotaCounter],
        target: Target | None,
    ) -> Victims:
        context, priority = self.context, self.entry.workload.priority
        context.steps += 2
        if not self.seeks_victims or any(
            usage[counter] > max_obtainable(self.queue, context.fair, counter, priority)
            for counter in counters
        ):
            return {}
        spares = self._spares if context.forecast or context.has_min_run_time else None
        contested = [counter.key for counter in counters]
        dry_run = DryRun(self.entry, self.queue, usage, contested, target, spares)
        strategies = context.settings.fair_strategies
        victims = find_fair_victims(dry_run, strategies) if strategies else find_victims(dry_run)
        context.steps += dry_run.steps + _STEPS_PER_ASSIGNMENT
        return victims

    def _spares(self, reservation: Reservation) -> bool:
        """Whether the Workload is within its minimum run time, or could not be stopped."""
        context, job = self.context, reservation.entry.workload.fleet_job
        started = job.started_at if job else reservation.admission.reserved_at
        if started is None or reservation.promised:
            return False
        min_run_time = reservation.queue.spec.min_run_time
        if min_run_time and context.now < started + min_run_time:
            transitions.retry_at(context, self.queue.tree, started + min_run_time)
            return True
        return context.forecast is not None and not context.forecast.can_stop(reservation)

    def _gated(self, demand: Demand, nomination: Nomination) -> Nomination:
        """Refuses a Workload whose preemption gate is closed, and reports what it would preempt."""
        victims = nomination.victims
        usage: Counter[FlavorResource] = Counter()
        for reservation in victims:
            usage.update({counter.key: amount for counter, amount in reservation.usage.items()})
        cost = PreemptionCost(
            victims=len(victims),
            pods=sum(
                pod_set.count
                for reservation in victims
                for pod_set in reservation.admission.pod_sets
            ),
            highest_priority=max(reservation.priority for reservation in victims),
            usage=dict(usage),
        )
        toll = PreemptionImpact(cost.highest_priority, cost.pods, cost.victims)
        note = (
            f"it would have to {describe_preemption_impact(toll)}, and a preemption gate is closed"
        )
        shortages = nomination.assignment.shortages
        refusal = Refusal(WaitReason.PREEMPTION_GATED, [note], shortages, cost)
        return Nomination(Assignment(demand.counts, Fit.NO), refusal=refusal)


def _borrowing_without(victims: Victims, usage: Usage) -> int:
    with without(victims):
        return max(counter.source(amount).node.height for counter, amount in usage.items())


def refusal_for(demand: Demand, assignment: Assignment, misfits: Sequence[str] = ()) -> Refusal:
    shortages, failed = assignment.shortages, assignment.failed
    notes = [*misfits, *(note for part in demand.parts for note in part.mismatches)]
    reason = WaitReason.TOPOLOGY if misfits else WaitReason.QUOTA
    if failed is not None:
        too_small = {
            counter.key.flavor
            for pod_set, counter, amount in shortages
            if pod_set == failed.name and amount > counter.capacity()
        }
        if all(option.flavor in too_small for option in failed.options):
            reason = WaitReason.TOO_LARGE
    return Refusal(reason, notes, shortages)
