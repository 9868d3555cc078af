"""Works out how one Workload could be admitted: its flavors, its pod counts and its victims."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from dispatcher.api.gates import Toll, describe_toll
from dispatcher.scheduler.context import Context
from dispatcher.scheduler.demand import Demand, find_demand
from dispatcher.scheduler.fair_preemption import find_fair_victims
from dispatcher.scheduler.flavors import Assignment, Fit, Verdict, assign_flavors, same_as_before
from dispatcher.scheduler.line import Need
from dispatcher.scheduler.model import (
    FlavorResource,
    PodSetAssignment,
    PreemptionCost,
    WaitReason,
)
from dispatcher.scheduler.placement import Veto
from dispatcher.scheduler.preemption import find_victims
from dispatcher.scheduler.queue import Queue
from dispatcher.scheduler.quota import Cell, Usage, fits_plan
from dispatcher.scheduler.reach import find_needs, reach
from dispatcher.scheduler.reasons import Refusal
from dispatcher.scheduler.records import Entry
from dispatcher.scheduler.trial import Trial, Victims, without

_STEPS_PER_ASSIGNMENT = 6


@dataclass(slots=True)
class Nomination:
    assignment: Assignment
    now: bool = False
    """Whether it can be admitted without waiting for any eviction."""
    victims: Victims = field(default_factory=dict)
    refusal: Refusal | None = None
    needs: list[Need] | None = None
    """With a refusal: what to wait for."""


def _demand_of(context: Context, entry: Entry, queue: Queue) -> Demand:
    shape = entry.shape
    if shape is not None and shape.demand is not None:
        return shape.demand
    context.steps += 2 * _STEPS_PER_ASSIGNMENT
    labels = context.namespaces.get(entry.workload.key.namespace, {})
    demand = find_demand(entry.workload, queue, context.flavors, labels)
    if shape is not None:
        shape.demand = demand
    return demand


@dataclass(slots=True)
class Nominator:
    context: Context
    entry: Entry
    queue: Queue
    seeks_victims: bool = True

    def nominate(self) -> Nomination:
        demand = _demand_of(self.context, self.entry, self.queue)
        if demand.refusal is not None:
            return Nomination(Assignment((), Fit.NO), refusal=demand.refusal, needs=[])
        if self.context.placer is None and (assignment := same_as_before(demand)):
            self.context.steps += _STEPS_PER_ASSIGNMENT
            return Nomination(assignment, now=True)
        nomination = self._with_counts(demand, demand.counts)
        if nomination.refusal is not None and demand.least_counts != demand.counts:
            nomination = self._with_fewer_pods(demand, nomination)
        workload = self.entry.workload
        if nomination.refusal is not None:
            nomination.needs = find_needs(self.queue, self.context.fair, demand, workload.priority)
        elif nomination.victims and not workload.may_preempt:
            return self._gated(demand, nomination)
        return nomination

    def place(
        self, assignment: Assignment, victims: Victims | None = None
    ) -> tuple[PodSetAssignment, ...] | Veto:
        """As things are, or else once these victims and all others being evicted are gone."""
        context, workload = self.context, self.entry.workload
        pod_sets = assignment.pod_sets(workload)
        if context.placer is None:
            return pod_sets
        gone = {grant.entry.workload.key for grant in victims or ()}
        absent = gone if victims is None else gone | context.vacating()
        placed = context.placer.place(workload, tuple(map(self._delay, pod_sets)), absent)
        context.steps += context.placer.take_steps()
        return placed

    def _delay(self, pod_set: PodSetAssignment) -> PodSetAssignment:
        spec, flavors = self.queue.spec, self.context.flavors
        delayed = any(
            flavors[name].topology and (spec.dispatches or name in spec.provisioned_flavors)
            for name in pod_set.flavors.values()
        )
        return replace(pod_set, delayed=True) if delayed else pod_set

    def _with_fewer_pods(self, demand: Demand, refused: Nomination) -> Nomination:
        """Bisects for the most pods that fit. Pod sets shrink in proportion to their slack."""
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
        """Flavors are chosen resource by resource. If the whole then fails, others are tried."""
        policy = self.queue.spec.fungibility
        judge = self._judge_by_victims if demand.has_choice else self._judge
        excluded: set[str] = set()
        vetoes: list[str] = []
        first: Assignment | None = None
        while True:
            self.context.steps += _STEPS_PER_ASSIGNMENT * len(demand.parts) + 1
            assignment = assign_flavors(demand, counts, policy, judge, excluded)
            first = first or assignment
            if assignment.fit is Fit.NO:
                break
            veto = self._veto(assignment, None) if assignment.fit is Fit.NOW else None
            if assignment.fit is Fit.NOW and veto is None:
                return Nomination(assignment, now=True)
            if self.queue.can_preempt() and (nomination := self._after_evictions(assignment)):
                return nomination
            failed = {veto.flavor} if veto else {cell.key.flavor for cell in assignment.contested}
            vetoes += [veto.message] if veto else []
            if failed <= excluded or (assignment.fit is Fit.NO_VICTIMS and not vetoes):
                break
            excluded |= failed
        return Nomination(first, refusal=_refusal(demand, first, vetoes))

    def _after_evictions(self, assignment: Assignment) -> Nomination | None:
        usage = assignment.usage
        if fits_plan(usage) and self._veto(assignment, {}) is None:
            return Nomination(assignment)
        contested = [cell for cell, amount in usage.items() if amount > cell.free()]

        def placeable(victims: Victims) -> bool:
            return self._veto(assignment, victims) is None

        victims = self._search(
            usage, contested or usage, placeable if self.context.placer else None
        )
        if not victims:
            return None
        if assignment.fit is Fit.NO_VICTIMS:
            assignment.borrowing = _borrowing_without(victims, usage)
        return Nomination(assignment, victims=victims)

    def _veto(self, assignment: Assignment, victims: Victims | None) -> Veto | None:
        placed = self.context.placer and self.place(assignment, victims)
        return placed if isinstance(placed, Veto) else None

    def _judge(self, cell: Cell, amount: int) -> Verdict:
        if amount > cell.capacity():
            return Fit.NO, 0
        source, queue = cell.source(amount), self.queue
        if queue.can_preempt() and amount <= cell.free():
            return Fit.AFTER_RECLAIM, source.node.height
        policy = queue.spec.preemption
        preempts_to_borrow = policy.while_borrowing != "Never" or (
            self.context.fair and policy.reclaim != "Never"
        )
        if amount > cell.quota and source.parent is None and not preempts_to_borrow:
            return Fit.NO, 0
        return Fit.NO_VICTIMS, source.node.height

    def _judge_by_victims(self, cell: Cell, amount: int) -> Verdict:
        """To compare flavors, it has to be known in which of them preemption would work."""
        verdict, usage = self._judge(cell, amount), {cell: amount}
        if verdict[0] is not Fit.NO_VICTIMS or not self.queue.can_preempt():
            return verdict
        if not (victims := self._search(usage, usage, None)):
            return verdict
        in_queue = any(grant.queue is self.queue for grant in victims)
        fit = Fit.AFTER_PREEMPTION if in_queue else Fit.AFTER_RECLAIM
        return fit, _borrowing_without(victims, usage)

    def _search(
        self, usage: Usage, cells: Collection[Cell], placeable: Callable[[Victims], bool] | None
    ) -> Victims:
        context, priority = self.context, self.entry.workload.priority
        context.steps += 2
        if not self.seeks_victims or any(
            usage[cell] > reach(self.queue, context.fair, cell, priority) for cell in cells
        ):
            return {}
        trial = Trial(self.entry, self.queue, usage, [cell.key for cell in cells], placeable)
        strategies = context.settings.fair_strategies
        victims = find_fair_victims(trial, strategies) if strategies else find_victims(trial)
        context.steps += trial.steps + _STEPS_PER_ASSIGNMENT
        return victims

    def _gated(self, demand: Demand, nomination: Nomination) -> Nomination:
        victims = nomination.victims
        usage: Counter[FlavorResource] = Counter()
        for grant in victims:
            usage.update({cell.key: amount for cell, amount in grant.usage.items()})
        cost = PreemptionCost(
            victims=len(victims),
            pods=sum(pod_set.count for grant in victims for pod_set in grant.admission.pod_sets),
            highest_priority=max(grant.priority for grant in victims),
            usage=dict(usage),
        )
        toll = Toll(cost.highest_priority, cost.pods, cost.victims)
        note = f"it would have to {describe_toll(toll)}, and a preemption gate is closed"
        shortages = nomination.assignment.shortages
        refusal = Refusal(WaitReason.PREEMPTION_GATED, [note], shortages, cost)
        return Nomination(Assignment(demand.counts, Fit.NO), refusal=refusal)


def _borrowing_without(victims: Victims, usage: Usage) -> int:
    with without(victims):
        return max(cell.source(amount).node.height for cell, amount in usage.items())


def _refusal(demand: Demand, assignment: Assignment, vetoes: Sequence[str]) -> Refusal:
    shortages, failed = assignment.shortages, assignment.failed
    notes = [*vetoes, *(note for part in demand.parts for note in part.mismatches)]
    reason = WaitReason.PLACEMENT if vetoes else WaitReason.QUOTA
    if failed is not None:
        too_small = {
            cell.key.flavor
            for pod_set, cell, amount in shortages
            if pod_set == failed.name and amount > cell.capacity()
        }
        if all(option.flavor in too_small for option in failed.options):
            reason = WaitReason.TOO_LARGE
    return Refusal(reason, notes, shortages)
