"""Takes back the quota of a racing job that no worker admits, or that has outgrown its quota."""

from collections import Counter
from collections.abc import Iterator

from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.dispatching import FleetNominator, stalled_in
from dispatcher.scheduler.fleet.choice import find_room
from dispatcher.scheduler.fleet.forecast import Forecast, place_of
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.queue.state import ClusterQueueState, CohortTree, Reservation

_NO_ROOM = "No worker has room for it now, so it waits in its place without holding quota"
_OVER_QUOTA = (
    "A worker charges more for its pods than was reserved, and that much quota is not free"
)


def review_races(context: Context, forecast: Forecast, tree: CohortTree) -> Iterator[None]:
    """Evicts the racing jobs that are over quota, or are stalled with no prospect of room.

    So is a queue's first stalled job if it could now preempt, which only a pending job does.
    It yields between jobs. The quota that the other stalled jobs keep goes in `tree.stalled_usage`.
    """
    raised = [job for job in forecast.raised.values() if job.queue.tree is tree]
    for reservation in sorted(raised, key=lambda job: job.entry.rank(), reverse=True):
        _check_raise(context, forecast, reservation)
    stalled: Counter[FlavorResource] = Counter()
    first = _first_stalled(forecast, tree)
    for key in list(forecast.unbooked):
        racing = forecast.unbooked.get(key)
        job = racing and racing.entry.workload.fleet_job
        if racing and job and job.stalled and racing.queue.tree is tree:
            transitions.retry_at(context, tree, forecast.record_refusals(racing))
            has_plan = racing in first and _could_preempt(context, forecast, racing)
            if not has_plan and _may_yet_be_admitted(forecast, racing):
                stalled.update({counter.key: n for counter, n in racing.usage.items()})
            else:
                if has_plan:
                    racing.entry.gave_way_at = context.now
                transitions.take_back(context, racing, _NO_ROOM)
            context.steps += 2 + forecast.take_steps()
            yield
    tree.stalled_usage = stalled


def _first_stalled(forecast: Forecast, tree: CohortTree) -> set[Reservation]:
    """Returns the first stalled job in line of each queue that may preempt."""
    first: dict[ClusterQueueState, Reservation] = {}
    for job in stalled_in(forecast, tree):
        ahead = first.get(job.queue)
        if job.queue.can_preempt() and (ahead is None or job.entry.rank() < ahead.entry.rank()):
            first[job.queue] = job
    return set(first.values())


def _could_preempt(context: Context, forecast: Forecast, racing: Reservation) -> bool:
    nominator = FleetNominator(context, forecast, racing.entry, racing.queue, seeks_victims=True)
    return nominator.could_preempt_instead(racing)


def _check_raise(context: Context, forecast: Forecast, reservation: Reservation) -> None:
    if any(counter.free() < 0 for counter in reservation.usage):
        transitions.take_back(context, reservation, _OVER_QUOTA)
    else:
        reservation.raise_checked = True
        forecast.book(reservation)
        forecast.notify(reservation.entry.workload.key)


def _may_yet_be_admitted(forecast: Forecast, reservation: Reservation) -> bool:
    request = forecast.request_of(reservation)
    room = find_room(forecast, request, place_of(reservation))
    return bool(room.worker) or room.is_worth_a_race or request.options.connecting
