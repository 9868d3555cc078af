"""Gives one worker that shows room its remote Workload a moment before the others get theirs.

It usually wins, which spares the others a create and a delete. All are nominated from the start, so
they join without another write to the manager.
"""

import zlib

from dispatcher.api.actions import RequeueAfter
from dispatcher.multicluster.clusters.demand import hourly_cost, read_demand
from dispatcher.multicluster.clusters.fit import has_room
from dispatcher.multicluster.clusters.members import member
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.steps import StartHeadStartWait, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.nomination.nominate import Nomination
from dispatcher.multicluster.placement.answers import read_answers
from dispatcher.multicluster.placement_update import PlacementUpdate


def choose_head_start(record: PlacementUpdate, nomination: Nomination) -> str:
    """Returns the worker on which admission has booked the job, or else one that shows room.

    Without a booking, it takes the cheapest such worker. A queue's status lags, so jobs are spread
    over equally cheap workers by their UIDs. An empty name means that no worker gets a head start.
    """
    view, dispatch = record.view, record.dispatch
    if not view.settings.placing.head_start or len(nomination.workers) < 2:
        return ""
    if (booked := view.booked_worker(dispatch.key)) in nomination.workers:
        return booked
    demand, members = record.candidates.demand, record.candidates.possible
    with_room = [
        name
        for name in nomination.first_choices
        if name in nomination.workers
        and name not in dispatch.placement.failures
        and view.worker(name).is_synced
        and has_room(view.worker(name).cluster, demand)
    ]
    costs = {name: hourly_cost(demand, members[name]) for name in with_room}
    least = min(costs.values(), default=0.0)
    cheapest = [name for name, cost in costs.items() if cost == least]
    return cheapest[zlib.crc32(dispatch.uid.encode()) % len(cheapest)] if cheapest else ""


def wait_for_head_start(view: DispatchView, dispatch: Dispatch, worker: WorkerState) -> list[Step]:
    """Returns the steps that delay this worker's remote Workload, or none once it is due."""
    placement, length = dispatch.placement, view.settings.placing.head_start
    ahead = placement.head_start
    if ahead == worker.name or ahead not in placement.nominated or not length:
        return []
    since = view.head_start_waits.get(dispatch.key, {}).get(worker.name)
    if since is None:
        return [StartHeadStartWait(worker.name, dispatch.key), RequeueAfter(length)]
    if (left := since + length - view.uptime) > 0:
        return [RequeueAfter(left)]
    answers = read_answers(view, dispatch, [ahead])
    # A cheaper worker, or one cleared for the job, must not lose it by being slow to answer.
    is_better = view.is_arriving(dispatch.key) or _is_cheaper(view, dispatch, ahead, worker.name)
    may_answer = (
        not answers.complete and view.uptime < since + view.settings.placing.preference_wait
    )
    # If it has admitted the job, a Workload created now would only be deleted.
    if answers.admitted or (may_answer and is_better):
        return [RequeueAfter(length)]
    return []


def _is_cheaper(view: DispatchView, dispatch: Dispatch, one: str, other: str) -> bool:
    demand = read_demand(dispatch.workload)
    costs = [hourly_cost(demand, member(view.manager, name)) for name in (one, other)]
    return costs[0] < costs[1]
