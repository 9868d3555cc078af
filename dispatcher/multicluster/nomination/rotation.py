"""Chooses which 20 workers race, when more than that may.

At each rotation half of them stay, so that their remote Workloads keep their places in the workers'
queues. Half of the others are workers whose status shows room. The rest are taken in turn from the
whole list, because a status can mislead. While every other worker is known to be full, rotations
are ten times slower.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.api.placement import MAX_NOMINATED
from dispatcher.api.workloads import has_quota
from dispatcher.multicluster.clusters.demand import Demand
from dispatcher.multicluster.clusters.fit import has_room
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import racing_workload_on
from dispatcher.multicluster.core.view import DispatchView

_KEPT = MAX_NOMINATED // 2
_SLOWDOWN = 10


@dataclass(frozen=True, slots=True)
class Rotation:
    workers: list[str]
    turn: int
    """The position in the list of workers from which the next rotation continues."""
    changes_in: float


def rotate(
    view: DispatchView, dispatch: Dispatch, demand: Demand, tiers: Sequence[list[str]], now: float
) -> Rotation:
    placement, interval = dispatch.placement, view.settings.placing.rotation_interval
    listed = [name for tier in tiers for name in tier]
    racing = [name for name in listed if name in placement.nominated]
    waited = now - (placement.nominated_at or now)
    changes_in = interval - waited % interval
    if len(racing) == MAX_NOMINATED and waited < interval:
        return Rotation(racing, placement.turn, changes_in)

    # Each job starts somewhere else within a tier, so that a burst spreads over the fleet.
    offset = zlib.crc32(dispatch.uid.encode())
    order = [name for tier in tiers for name in _starting_at(tier, offset)]
    room = {
        name: has_room(view.worker(name).cluster, demand) for name in order if name not in racing
    }
    with_room = [name for name in room if room[name]]
    if len(racing) == MAX_NOMINATED:
        if waited < _SLOWDOWN * interval and all(fits is False for fits in room.values()):
            return Rotation(racing, placement.turn, changes_in)
        racing.sort(key=lambda name: (not _is_under_way(view, dispatch, name), order.index(name)))
        del racing[_KEPT:]
        with_room = with_room[: _KEPT // 2]
    chosen, turn = {*racing, *with_room[: MAX_NOMINATED - len(racing)]}, placement.turn
    while len(chosen) < MAX_NOMINATED:
        chosen.add(order[turn % len(order)])
        turn += 1
    return Rotation([name for name in listed if name in chosen], turn, interval)


def _starting_at(names: list[str], offset: int) -> list[str]:
    start = offset % len(names) if names else 0
    return names[start:] + names[:start]


def _is_under_way(view: DispatchView, dispatch: Dispatch, name: str) -> bool:
    """Whether the worker is preempting for the job, or has already reserved quota for it."""
    remote = racing_workload_on(view.settings, view.worker(name), dispatch)
    return name == dispatch.placement.preempting or bool(remote and has_quota(remote))
