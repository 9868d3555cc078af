"""Chooses the jobs that get a hold, and the worker on which each one collects room.

Each ClusterQueue offers its first jobs in line. Jobs within their queue's nominal quota come first,
then higher priorities, then jobs that have a hold already, then lower shares under fair sharing,
then older jobs. Few holds exist at a time, because collected room is idle.

`dispatcher.scheduler.fleet.holds` says which other jobs may use a held worker.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.nomination import demand_of
from dispatcher.scheduler.flavors.assignment import Fit, Verdict, assign_flavors
from dispatcher.scheduler.fleet.forecast import Forecast, flavors_in, place_of
from dispatcher.scheduler.fleet.holds import Hold, Place, place_in_line
from dispatcher.scheduler.fleet.request import Prospect, Request
from dispatcher.scheduler.queue.state import ClusterQueueState, CohortTree, WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, fits_plan, plan

FIRST_IN_LINE = 4
"""How many equivalence classes of each queue are considered, in case the first cannot hold room."""
_WORKERS_PER_HOLD = 3
_MAX_HOLDS = 8
_MAX_CLAIMS_TRIED = 12
_MAX_WORKERS_COMPARED = 8
_WORTH_MOVING = 60.0
"""A hold moves to another worker only if the job would start this many seconds sooner there."""


@dataclass(frozen=True, slots=True)
class _Claim:
    """A job that is a candidate for a hold."""

    place: Place
    counts: tuple[int, ...]
    usage: Usage
    """The manager's quota that the job needs."""
    has_quota: bool = False

    def hold(self, request: Request, prospect: Prospect) -> Hold:
        is_due = not (self.has_quota or self.place.borrows)
        due = {counter.key: amount for counter, amount in self.usage.items() if is_due}
        return Hold(self.place, request, prospect, due)


def update_holds(
    context: Context, forecast: Forecast, tree: CohortTree, most_steps: float = math.inf
) -> None:
    """Replaces the holds of a tree's jobs. Waiting jobs are retried if any has changed.

    If the forecast needs over `most_steps`, the holds stay stale. The next call then gets further,
    because the forecast keeps what it has found out about each job.
    """
    tree.holds_stale = False
    before = {name: hold for name, hold in forecast.holds.items() if hold.place.queue.tree is tree}
    holding = {hold.place.entry: name for name, hold in before.items()}
    taken = forecast.holds.keys() - before.keys()
    limit = min(max(1, len(forecast.workers) // _WORKERS_PER_HOLD), _MAX_HOLDS)

    def order(claim: _Claim) -> tuple[Any, ...]:
        place = claim.place
        share = place.queue.share() if context.fair and place.borrows else 0.0
        # Among equals, a job that has begun to collect room keeps it.
        return *place.claim(), place.entry not in holding, share, place.entry.rank()

    tree.claimants = {
        entry
        for queue in tree.queues
        for entry in queue.pending_queue.first(FIRST_IN_LINE)
        if entry.eq_class and entry.eq_class.refusal
    }
    lines = [_claims(context, forecast, queue) for queue in tree.queues if queue.spec.dispatches]
    heads = [(claim, line) for line in lines if (claim := next(line, None))]
    racing: Counter[QuotaCounter] = Counter()
    for job in forecast.unbooked.values() if heads else ():
        racing.update(job.usage if job.queue.tree is tree else ())
    after: dict[str, Hold] = {}
    for _ in range(_MAX_CLAIMS_TRIED):
        if not heads or len(after) >= limit:
            break
        if forecast.steps > most_steps:
            tree.holds_stale = True
            context.steps += forecast.take_steps()
            return
        claim, line = heads.pop(min(range(len(heads)), key=lambda at: order(heads[at][0])))
        current = holding.get(claim.place.entry, "")
        # The claims are tried in another order once some hold room. That must not change which
        # workers each one may take, or two jobs would take a hold from each other for ever.
        kept = {name for name, hold in before.items() if not claim.place.is_ahead_of(hold.place)}
        closed = taken | after.keys() | (kept - {current})
        if hold := _find_hold(context, forecast, claim, current, closed, racing):
            after[hold.prospect.worker.name] = hold
        elif following := next(line, None):
            heads.append((following, line))
    shown = {entry: entry.collects_on for entry in holding}
    for name in sorted(before.keys() | after.keys()):
        context.version += forecast.set_hold(name, after.get(name))
    for entry, name in shown.items():
        if entry.collects_on != name:
            context.unreported[entry.workload.key] = entry
    context.steps += forecast.take_steps()


def _claims(context: Context, forecast: Forecast, queue: ClusterQueueState) -> Iterator[_Claim]:
    """Yields the queue's first jobs in line, be they pending or racing without a booking."""
    if not queue.admits():
        return
    pending = queue.pending_queue.first(1 if queue.spec.strict_fifo else FIRST_IN_LINE)
    racing = (job.entry for job in forecast.unbooked.values() if job.queue is queue)
    entries = [*pending, *nsmallest(1, racing, key=WorkloadInfo.rank)]
    context.steps += 1 + len(forecast.unbooked) // 8
    for entry in sorted(entries, key=lambda entry: Place(entry, queue, False).order_in_queue()):
        if reservation := entry.reservation:
            counts = tuple(pod_set.count for pod_set in reservation.admission.pod_sets)
            yield _Claim(place_of(reservation), counts, reservation.usage, has_quota=True)
        elif entry.workload.fleet_job and (claim := _pending_claim(context, entry, queue)):
            yield claim


def _pending_claim(
    context: Context, entry: WorkloadInfo, queue: ClusterQueueState
) -> _Claim | None:
    demand = demand_of(context, entry, queue)
    if demand.refusal is not None:
        return None
    counts = demand.least_counts
    assignment = assign_flavors(demand, counts, queue.spec.fungibility, _in_time, frozenset())
    if assignment.fit is Fit.NO:
        return None
    context.steps += len(queue.reservations) // 2
    return _Claim(place_in_line(entry, queue, assignment.usage), counts, assignment.usage)


def _in_time(counter: QuotaCounter, amount: int) -> Verdict:
    """Accepts any amount that would fit an idle cohort tree, because the job can wait for it."""
    return (Fit.NO if amount > counter.capacity() else Fit.NO_VICTIMS), 0


def _find_hold(
    context: Context,
    forecast: Forecast,
    claim: _Claim,
    current: str,
    taken: set[str],
    racing: Usage,
) -> Hold | None:
    """Returns a hold on the worker where the job could start first, or None if none would help.

    `current` is the worker on which the job collects room already, if there is one. The workers in
    `taken` are held for other jobs. `racing` is the quota of the jobs that have no booking. It
    counts as free, because a job that no worker admits gives it up.
    """
    workload = claim.place.entry.workload
    request = forecast.request(workload, claim.counts, flavors_in(claim.usage))
    prospects = [
        prospect
        for prospect in forecast.prospects(request, max(0.0, context.now - workload.queued_at))
        if prospect.later is not None and request.size not in prospect.worker.refused
    ]
    fitting = [p for p in prospects if p.now is not None and p.worker.name not in taken]
    if fitting and not claim.has_quota:
        # It waits for quota alone, or is about to be admitted. In that case its room stays held.
        kept = [prospect for prospect in fitting if prospect.worker.name == current]
        return (
            claim.hold(request, kept[0])
            if kept and _would_have_quota(claim.usage, [racing])
            else None
        )
    untaken = (prospect for prospect in prospects if prospect.worker.name not in taken)
    nearest = nsmallest(
        _MAX_WORKERS_COMPARED, untaken, key=lambda p: (p.worker.name != current, p.shortfall())
    )

    def soonest(prospect: Prospect) -> tuple[float, bool, float]:
        is_new = prospect.worker.name != current
        return prospect.start().at + is_new * _WORTH_MOVING, is_new, prospect.shortfall()

    context.steps += sum(len(prospect.worker.bookings) for prospect in nearest)
    for prospect in sorted(nearest, key=soonest):
        staying = (job for job in prospect.worker.bookings.values() if job.is_planned)
        ending = [racing, *(job.reservation.usage for job in staying)]
        if claim.has_quota or _would_have_quota(claim.usage, ending):
            return claim.hold(request, prospect)
    return None


def _would_have_quota(usage: Usage, ending: list[Usage]) -> bool:
    """Whether the quota is free, or would be once the `ending` usage had been released."""
    if fits_plan(usage):
        return True
    for used in ending:
        plan(used, -1)
    fits = fits_plan(usage)
    for used in ending:
        plan(used)
    return fits
