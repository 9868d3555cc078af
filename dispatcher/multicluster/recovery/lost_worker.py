"""Decides what happens to a job whose worker cannot be reached.

Usually its loss policy decides. But a job that provably was never sent to the worker moves at once.
That proof has two parts. The leader that selects the winner names itself in the record as the only
sender, and any other leader first removes that name by compare-and-swap. And that leader remembers
whether a request to create the job may have reached the worker. A new leader has no such proof.
"""

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import Winner
from dispatcher.multicluster.core.dispatch import Dispatch, chosen_policy, is_unsent, loss_policy
from dispatcher.multicluster.core.settings import LossPolicy
from dispatcher.multicluster.core.steps import CancelSending, DelayNextMove
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.nomination.candidates import is_nominated_externally
from dispatcher.multicluster.nomination.nominate import nominate
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.recovery.restore_guards import is_in_doubt
from dispatcher.multicluster.recovery.retry import Loss, abandon_attempt, begin_stop
from dispatcher.multicluster.storage.ties import tie_of


def handle_lost_worker(record: PlacementUpdate, winner: Winner, worker: WorkerState) -> str:
    """Applies the job's loss policy.

    If the job may now race on other workers, returns the text with which that race's message
    begins, and the caller runs the race. Otherwise returns an empty string.
    """
    dispatch, now = record.dispatch, record.now
    if winner.lost_at is None:
        winner.lost_at = round(now, 3)
    since = format_time(winner.lost_at)
    lost = f"Worker {worker.name} is lost since {since} ({worker.health.reason})."
    if annotations_of(dispatch.workload).get(keys.RELEASE) == worker.name:
        if winner.stopping_since is None:
            fault = Fault("Released", "it is lost, and an administrator released the job")
            begin_stop(record, winner, Loss(fault))
        abandon_attempt(record, stop_confirmed=False)
        return ""

    policy = effective_policy(record, winner)
    release = (
        "If its pods are known to be gone, an administrator can release its jobs: "
        f"kfleet cluster lost {worker.name}"
    )
    if policy == "wait":
        record.withdraw_race()
        record.set_message(
            f"{lost} {_why_waiting(record)}, so the job is held until it returns. {release}"
        )
        return ""
    remaining = seconds_until_abandoned(record, winner, worker)
    if remaining > 0:
        record.requeue_after(remaining)
        record.withdraw_race()
        then = "has passed" if policy == "requeue" else "has passed and its fence has closed"
        record.set_message(
            f"{lost} The job is held until multiKueue.workerLostTimeout {then}. {release}"
        )
    elif winner.stopping_since is not None:
        abandon_attempt(record, stop_confirmed=False)
    elif tie := tie_of(record.view, dispatch):
        record.withdraw_race()
        record.set_message(f"{lost} {tie.message}")
    elif is_nominated_externally(record.view, dispatch):
        # A dispatcher nominates only for a Workload that waits, so no race can run beside this one.
        if _may_move(record, lost):
            begin_stop(record, winner, Loss(Fault("WorkerLost", "it has been lost for too long")))
            abandon_attempt(record, stop_confirmed=False)
    elif dispatch.placement.nominated or _has_nowhere_to_go(record) or _may_move(record, lost):
        return f"{lost} The job stays there unless another takes it. "
    return ""


def move_unsent(record: PlacementUpdate, winner: Winner) -> None:
    """Abandons an attempt whose job provably never reached its worker, so nothing must stop."""
    placement = record.dispatch.placement
    record.before.insert(0, CancelSending(record.dispatch.run))
    if winner.stopping_since is None:
        fault = Fault("NeverSent", "the worker was lost before the job was sent to it")
        begin_stop(record, winner, Loss(fault))
    if placement.home == (winner.worker, placement.attempt):
        placement.home = None
    abandon_attempt(record, stop_confirmed=True)


def effective_policy(record: PlacementUpdate, winner: Winner) -> LossPolicy:
    """Returns the job's loss policy, or `wait` where that policy cannot be applied safely."""
    if is_in_doubt(record.view, record.dispatch):
        return "wait"
    policy = loss_policy(record.view, record.dispatch)
    # A run that began without a fence cannot be given one, so only waiting is as safe.
    return "wait" if policy == "fence" and not winner.fence_seconds else policy


def seconds_until_abandoned(record: PlacementUpdate, winner: Winner, worker: WorkerState) -> float:
    view = record.view
    remaining = (winner.lost_at or record.now) + view.settings.worker_lost_timeout - record.now
    if effective_policy(record, winner) == "fence":
        grace = record.dispatch.grace
        return max(remaining, fence.seconds_until_fenced(view, worker, winner, grace))
    return remaining


def is_mass_loss(view: DispatchView) -> bool:
    """Whether most workers are lost at once, which points to the manager's own network."""
    # After a restart, those that are still connecting may be found lost at any moment.
    lost = sum(not worker.healthy for worker in view.workers.values())
    return lost > 1 and lost > view.settings.mass_loss_fraction * len(view.workers)


def _has_nowhere_to_go(record: PlacementUpdate) -> bool:
    """Whether no worker could be nominated. Such a job does not count against the rate limit."""
    return not nominate(record.view, record.dispatch, record.candidates, record.now).workers


def _why_waiting(record: PlacementUpdate) -> str:
    chosen = chosen_policy(record.view, record.dispatch)
    if chosen == "wait":
        return "The policy is `wait`"
    if is_in_doubt(record.view, record.dispatch):
        return "The manager's cluster was restored from a backup"
    if chosen == "fence":
        return "The policy is `fence`, but this run began without one"
    return f"{keys.ON_WORKER_LOSS} is {chosen[:63]!r}, which is no policy and counts as `wait`"


def _may_move(record: PlacementUpdate, lost: str) -> bool:
    """Applies the rate limit on moves during a mass loss, and returns whether this job may go."""
    view, now = record.view, record.now
    if not is_mass_loss(view):
        return True
    if now < view.next_move_at:
        record.requeue_after(view.next_move_at - now)
        record.set_message(
            f"{lost} So are most workers, so jobs are moved slowly, and this one waits."
        )
        return False
    if any(worker.healthy for worker in view.workers.values()):
        record.before.append(DelayNextMove(now + 60 / view.settings.moves_per_minute))
    return True


def was_never_sent(
    view: DispatchView, dispatch: Dispatch, winner: Winner, worker: WorkerState
) -> bool:
    """Whether the worker is lost, and this leader can prove that the job never reached it."""
    if not is_unsent(view, dispatch, winner):
        return False
    return worker.health.state == "lost" or dispatch.run in view.cancelled_sends


def is_reserved_for_another(view: DispatchView, winner: Winner) -> bool:
    """Whether another leader may still conclude that the job was never sent."""
    return winner.sender not in (0.0, view.leading_since)
