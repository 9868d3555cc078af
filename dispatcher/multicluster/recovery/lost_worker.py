"""What happens to a job whose worker cannot be reached."""

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import Winner
from dispatcher.api.times import format_time
from dispatcher.multicluster.dispatch import chosen_policy, loss_policy
from dispatcher.multicluster.placement.candidates import is_nominated_externally
from dispatcher.multicluster.placement.nominate import nominate
from dispatcher.multicluster.placement.racing import race
from dispatcher.multicluster.propagation.storage import tie_of
from dispatcher.multicluster.record import Record
from dispatcher.multicluster.recovery import fence
from dispatcher.multicluster.recovery.retry import Loss, begin_stop, give_up
from dispatcher.multicluster.restores.doubt import is_in_doubt
from dispatcher.multicluster.settings import LossPolicy
from dispatcher.multicluster.steps import CancelSending, SpendMove
from dispatcher.multicluster.view import Fault, RaceView, WorkerState


def handle_lost_worker(record: Record, winner: Winner, worker: WorkerState) -> None:
    dispatch, now = record.dispatch, record.now
    if winner.lost_at is None:
        winner.lost_at = round(now, 3)
    since = format_time(winner.lost_at)
    lost = f"Worker {worker.name} is lost since {since} ({worker.health.reason})."
    if annotations_of(dispatch.workload).get(keys.RELEASE) == worker.name:
        if winner.stopping_since is None:
            fault = Fault("Released", "it is lost, and an administrator released the job")
            begin_stop(record, winner, Loss(fault))
        give_up(record, stop_confirmed=False)
        return

    policy = effective_policy(record, winner)
    release = (
        "If its pods are known to be gone, an administrator can release its jobs: "
        f"kfleet cluster lost {worker.name}"
    )
    if policy == "wait":
        record.withdraw_race()
        record.say(f"{lost} {_why_waiting(record)}, so the job is held until it returns. {release}")
        return
    remaining = seconds_until_let_go(record, winner, worker)
    if remaining > 0:
        record.wake(remaining)
        record.withdraw_race()
        then = "has passed" if policy == "requeue" else "has passed and its fence has closed"
        record.say(f"{lost} The job is held until multiKueue.workerLostTimeout {then}. {release}")
    elif winner.stopping_since is not None:
        give_up(record, stop_confirmed=False)
    elif tie := tie_of(record.view, dispatch):
        record.withdraw_race()
        record.say(f"{lost} {tie.message}")
    elif is_nominated_externally(record.view, dispatch):
        # A dispatcher nominates only for a Workload that waits, so no race can run beside this one.
        if _may_move(record, lost):
            begin_stop(record, winner, Loss(Fault("WorkerLost", "it has been lost for too long")))
            give_up(record, stop_confirmed=False)
    elif dispatch.placement.nominated or _has_nowhere_to_go(record) or _may_move(record, lost):
        race(record, preamble=f"{lost} The job stays there unless another takes it. ")


def move_unsent(record: Record, winner: Winner) -> None:
    """For a job that provably never reached its worker. There is nothing to stop or wait for."""
    placement = record.dispatch.placement
    record.before.insert(0, CancelSending(record.dispatch.run))
    if winner.stopping_since is None:
        fault = Fault("NeverSent", "the worker was lost before the job was sent to it")
        begin_stop(record, winner, Loss(fault))
    if placement.home == (winner.worker, placement.attempt):
        placement.home = None
    give_up(record, stop_confirmed=True)


def effective_policy(record: Record, winner: Winner) -> LossPolicy:
    if is_in_doubt(record.view, record.dispatch):
        return "wait"
    policy = loss_policy(record.view, record.dispatch)
    # A run that began without a fence cannot be given one, so only waiting is as safe.
    return "wait" if policy == "fence" and not winner.fence_seconds else policy


def seconds_until_let_go(record: Record, winner: Winner, worker: WorkerState) -> float:
    view = record.view
    remaining = (winner.lost_at or record.now) + view.settings.worker_lost_timeout - record.now
    if effective_policy(record, winner) == "fence":
        grace = record.dispatch.grace
        return max(remaining, fence.seconds_until_fenced(view, worker, winner, grace))
    return remaining


def is_mass_loss(view: RaceView) -> bool:
    """When most workers vanish together, the fault is likelier the manager's own network."""
    # After a restart, those that are still connecting may be found lost at any moment.
    lost = sum(not worker.healthy for worker in view.workers.values())
    return lost > 1 and lost > view.settings.mass_loss_fraction * len(view.workers)


def _has_nowhere_to_go(record: Record) -> bool:
    """Such a job must not use up the few moves of a mass loss."""
    return not nominate(record.view, record.dispatch, record.candidates, record.now).workers


def _why_waiting(record: Record) -> str:
    chosen = chosen_policy(record.view, record.dispatch)
    if chosen == "wait":
        return "The policy is `wait`"
    if is_in_doubt(record.view, record.dispatch):
        return "The manager's cluster was restored from a backup"
    if chosen == "fence":
        return "The policy is `fence`, but this run began without one"
    return f"{keys.ON_WORKER_LOSS} is {chosen[:63]!r}, which is no policy and counts as `wait`"


def _may_move(record: Record, lost: str) -> bool:
    view, now = record.view, record.now
    if not is_mass_loss(view):
        return True
    if now < view.next_move_at:
        record.wake(view.next_move_at - now)
        record.say(f"{lost} So are most workers, so jobs are moved slowly, and this one waits.")
        return False
    if any(worker.healthy for worker in view.workers.values()):
        record.before.append(SpendMove(now + 60 / view.settings.moves_per_minute))
    return True
