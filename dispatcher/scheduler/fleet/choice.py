"""Chooses the best of the workers that have room for a job."""

import math
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.holds import Place
from dispatcher.scheduler.fleet.request import Prospect, Request

_UNANSWERED_PER_WORKER = 4
"""A burst is spread over the workers with room in batches of this size, so that none is slow."""


@dataclass(slots=True)
class Room:
    """Where a job could start."""

    worker: str = ""
    """The best worker that has room for it, if one has."""
    unseen: bool = False
    """Whether the manager cannot see the quota of a worker that the job may use."""
    uncertain: bool = False
    """Whether a worker might admit it although the forecast shows no room, or it has no worker."""
    held_on: str = ""
    """A worker whose room would fit it, but is held for another job."""
    retry_at: float = math.inf
    """When to look again, because time alone will change which workers the job may use."""

    @property
    def is_worth_a_race(self) -> bool:
        return self.unseen or self.uncertain


def find_room(forecast: Forecast, request: Request, place: Place, *, planned: bool = False) -> Room:
    """Looks for room that is free now or, if `planned`, once the evictions under way end."""
    workload, options = place.entry.workload, request.options
    size_in_doubt = workload.fleet_job is not None and workload.fleet_job.size_in_doubt
    room = Room(uncertain=size_in_doubt or not (options.workers or options.connecting))
    room.retry_at = options.valid_until
    for _, tier in groupby(options.workers, key=attrgetter("tier")):
        fitting: list[Prospect] = []
        for option in tier:
            opens_at = workload.queued_at + option.opens_after
            if option.opens_after and forecast.now < opens_at:
                room.retry_at = min(room.retry_at, opens_at)
            elif (prospect := forecast.prospect(request, option)) is None:
                room.unseen = True
            elif _has_room(forecast, request, place, prospect, room, planned):
                fitting.append(prospect)
        if fitting:
            room.worker = min(fitting, key=lambda fit: _rank(forecast, fit, place)).worker.name
        if fitting or room.unseen:
            break
    return room


def _has_room(
    forecast: Forecast,
    request: Request,
    place: Place,
    prospect: Prospect,
    room: Room,
    planned: bool,
) -> bool:
    """Whether the job may be booked on this worker.

    If not, `room` records whether a hold is the cause, or the worker might still admit the job.
    """
    worker = prospect.worker
    usage = prospect.planned() if planned else prospect.now
    if usage is None:
        room.uncertain = room.uncertain or prospect.is_up_to_worker(place.entry.workload.priority)
        return False
    hold = forecast.holds.get(worker.name)
    if hold and not hold.lets_pass(place, prospect, usage, forecast.now):
        room.held_on = worker.name
        return False
    room.uncertain |= request.size in worker.refused
    return request.size not in worker.refused


def _rank(forecast: Forecast, prospect: Prospect, place: Place) -> tuple[object, ...]:
    """Returns the sort key of a worker with room in one tier. The lowest gets the job."""
    option, worker = prospect.option, prospect.worker
    hold = forecast.holds.get(worker.name)
    # Backfill is welcome on a held worker, but a job that may delay its holder goes there last.
    overtakes = bool(hold and hold.place.entry is not place.entry and place.is_ahead_of(hold.place))
    blocks_accelerators, gap = prospect.packing()
    is_slow = forecast.now < worker.slow_until
    busy = worker.unanswered // _UNANSWERED_PER_WORKER
    return option.failures, option.cost, is_slow, overtakes, blocks_accelerators, busy, gap
