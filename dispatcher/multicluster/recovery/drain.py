"""Once a drain's deadline has passed, its worker's jobs leave by the retry path, a few a minute."""

from dispatcher.api.placement import Winner
from dispatcher.multicluster.clusters.members import member
from dispatcher.multicluster.record import Record
from dispatcher.multicluster.recovery.retry import Loss, begin_stop
from dispatcher.multicluster.remote.objects import Remote
from dispatcher.multicluster.steps import SpendMove
from dispatcher.multicluster.view import Fault


def move_if_drained(record: Record, winner: Winner, remote: Remote) -> bool:
    """Returns whether the job has begun to leave."""
    view, now = record.view, record.now
    upkeep = member(view.manager, winner.worker).upkeep
    if upkeep is None or upkeep.drain_at is None or remote.has_result:
        return False
    if (due := max(upkeep.drain_at, view.next_move_at)) > now:
        record.wake(due - now)
        return False
    record.before.append(SpendMove(now + 60 / view.settings.placing.drain_moves_per_minute))
    begin_stop(record, winner, Loss(Fault("Drained", f"it is {upkeep}")))
    return True
