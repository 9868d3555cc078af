"""A job that provably was never sent to its lost worker moves at once, whatever its loss policy.

The proof has two parts. The leader that selects the winner names itself in the record as the only
sender; any other leader first removes that name, by compare-and-swap. And that leader remembers
whether a request to create the job may have reached the worker. A new leader has no such proof.
"""

from dispatcher.api.placement import Winner
from dispatcher.multicluster.dispatch import Dispatch
from dispatcher.multicluster.view import RaceView, WorkerState


def was_never_sent(view: RaceView, dispatch: Dispatch, winner: Winner, worker: WorkerState) -> bool:
    if winner.sender != view.leading_since or view.unsent.get(dispatch.key) != dispatch.run:
        return False
    return worker.health.state == "lost" or dispatch.run in view.cancelled_sends


def is_reserved_for_another(view: RaceView, winner: Winner) -> bool:
    """Whether another leader may still conclude that the job was never sent."""
    return winner.sender not in (0.0, view.leading_since)
