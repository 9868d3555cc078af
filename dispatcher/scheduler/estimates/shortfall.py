"""Says what each worker lacks for one waiting job. It fills none of the engine's caches."""

from collections.abc import Mapping

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.reasons import Code
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.flavors.assignment import Fit, Verdict, assign_flavors, find_demand
from dispatcher.scheduler.fleet.forecast import flavors_in
from dispatcher.scheduler.fleet.request import Prospect, Request, first_fit, free_at_once, totals_of
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.queue.state import WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaCounter

MAX_WORKERS_SHOWN = 20


def missing_room(
    context: Context, entry: WorkloadInfo, holds: Mapping[str, Key], now: float
) -> dict[str, str]:
    """Returns a phrase for each of the workers that are nearest to having room, nearest first."""
    workload, queue, forecast = entry.workload, entry.queue, context.forecast
    if forecast is None or workload.fleet_job is None or queue is None or not queue.admits():
        return {}
    labels = context.namespaces.get(workload.key.namespace, {})
    demand = find_demand(workload, queue.spec, queue, context.flavors, labels)
    if demand.refusal is not None:
        return {}
    counts = demand.least_counts
    assignment = assign_flavors(demand, counts, queue.spec.fungibility, _in_time, frozenset())
    if assignment.fit is Fit.NO:
        return {}
    options = forecast.source.options(workload.key, flavors_in(assignment.usage), now)
    request = Request(None, totals_of(workload.pod_sets, counts), options)
    found = []
    for option in options.workers:
        prospect = request.prospect(option, forecast.workers.get(option.worker))
        opens_at = workload.queued_at + option.opens_after
        if option.opens_after and now < opens_at:
            phrase = Code.JOINS_LATER(rank="is not preferred", time=format_time(opens_at))
            found.append((3.0, option.worker, str(phrase)))
        elif prospect is None:
            found.append((2.0, option.worker, "its free room is hidden from the manager"))
        else:
            nearness = 1.0 if prospect.later is None else prospect.shortfall()
            holder = holds.get(option.worker, workload.key)
            found.append((nearness, option.worker, _describe(prospect, holder != workload.key)))
    return {name: phrase for _, name, phrase in sorted(found)[:MAX_WORKERS_SHOWN]}


def _in_time(counter: QuotaCounter, amount: int) -> Verdict:
    return (Fit.NO if amount > counter.capacity() else Fit.NO_VICTIMS), 0


def _describe(prospect: Prospect, is_held_for_another: bool) -> str:
    if prospect.now is not None:
        return Code.HELD_FOR_ANOTHER() if is_held_for_another else "has room for it"
    usage = prospect.later or first_fit(prospect.parts, QuotaCounter.capacity)
    if usage is None:
        return "its quota is too small"
    amounts = " and ".join(
        f"{format_amount(counter.key.resource, missing)} more {counter.key.resource} "
        f"in flavor {counter.key.flavor}"
        for counter, amount in usage.items()
        if (missing := amount - max(0, free_at_once(counter))) > 0
    )
    tenants = ", and its own jobs are in the way" if prospect.later is None else ""
    held = f", and {Code.HELD_FOR_ANOTHER()}" if is_held_for_another else ""
    return f"needs {amounts}{tenants}{held}"
