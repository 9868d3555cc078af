"""Does the scheduling work that is due in one cohort tree, in small steps.

A preemptor is promised the quota that its victims will release, and promises are handled before
anything else. After a preemption, the victims are requeued together and before the inadmissible
Workloads are, so that the outcome does not depend on which victim stopped first. Neither group
waits for longer than `settle_time`.
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.dispatching import nominator_for
from dispatcher.scheduler.cycle.rounds import Round
from dispatcher.scheduler.cycle.take_back import review_races
from dispatcher.scheduler.fleet.request import Prospect
from dispatcher.scheduler.model import PodSetAssignment
from dispatcher.scheduler.queue.state import CohortTree, Reservation
from dispatcher.scheduler.quota.tree import Usage, exceeds_nominal, fits_now, fits_plan, plan
from dispatcher.scheduler.topology.interface import TopologyMisfit

# A head that cannot be admitted still uses up its queue's turn, and so affects which heads compete
# in a round. Up to this many inadmissible equivalence classes are all retried, as in Kueue. With
# more, only those that could get the quota that they need are retried.
FEW_CLASSES = 32

Steps = Generator[None, None, None]


def schedule_tree(context: Context, tree: CohortTree) -> Steps:
    """Runs rounds until the tree has no work left. Yields wherever the cycle may be interrupted."""
    while True:
        if tree.retry_at is not None and context.now >= tree.retry_at:
            tree.retry_at, tree.requeue_due = None, True
            tree.review_due |= bool(tree.stalled_usage)
        if tree.review_due:
            tree.review_due = False
            if context.forecast is not None and tree.dispatches:
                yield from review_races(context, context.forecast, tree)
            for reservation in list(tree.promises):
                if reservation in tree.promises:
                    _review(context, tree, reservation)
                yield
        if tree.settle_by is not None and (not tree.promises or context.now >= tree.settle_by):
            end_settling(context, tree)
        if tree.requeue_due or _deferred_requeue_is_due(context, tree):
            yield from _requeue_inadmissible(context, tree)
        if tree.ready or (tree.holds_stale and context.forecast):
            yield from Round(context, tree).run()
        elif not tree.review_due and not tree.requeue_due:
            return


def end_settling(context: Context, tree: CohortTree) -> None:
    """Ends the pause after a preemption: requeues the victims that have released their quota."""
    tree.settle_by = None
    returning, tree.returning = tree.returning, {}
    for entry in returning.values():
        if entry.queue is not None:
            transitions.enqueue(context, entry, entry.queue)
    for queue in tree.queues:
        if queue.pending_queue.size:
            transitions.make_ready(context, queue)


def _deferred_requeue_is_due(context: Context, tree: CohortTree) -> bool:
    if not tree.requeue_deferred:
        return False
    if tree.requeue_by is None:
        tree.requeue_by = context.now + context.settings.settle_time
        context.timed[tree] = None
    return context.now >= tree.requeue_by or (not tree.ready and tree.settle_by is None)


def _requeue_inadmissible(context: Context, tree: CohortTree) -> Steps:
    tree.requeue_due, tree.requeue_deferred, tree.requeue_by = False, False, None
    tree.holds_stale = tree.dispatches
    tree.many_inadmissible = (
        sum(len(queue.pending_queue.inadmissible) for queue in tree.queues) > FEW_CLASSES
    )
    for queue in tree.queues:
        pending_queue = queue.pending_queue
        context.steps += 1
        if pending_queue.size:
            unindexed = pending_queue.begin_search()
            for eq_class in (
                unindexed if tree.many_inadmissible else list(pending_queue.inadmissible)
            ):
                pending_queue.activate(eq_class)
                context.steps += 1
                yield
            transitions.make_ready(context, queue)
        yield


def _review(context: Context, tree: CohortTree, reservation: Reservation) -> None:
    """Admits a promised Workload if it can be, and revokes a promise that cannot be kept."""
    entry, queue = reservation.entry, reservation.queue
    plan(reservation.usage, -1)
    with _unbooked(context, reservation) as prospect:
        in_plan = fits_plan(reservation.usage)
        has_room = True
        if reservation.worker:
            in_plan = in_plan and prospect is not None and prospect.planned() is not None
            has_room = prospect is not None and prospect.now is not None
        free_now = _assignment_free_now(context, reservation, in_plan, has_room)
    plan(reservation.usage)
    if free_now is None and in_plan and _has_room_coming(context, reservation):
        return
    transitions.revoke(context, reservation)
    tree.requeue_deferred = True
    if free_now is None:
        transitions.enqueue(context, entry, queue)
    else:
        # Its victims are gone even if room has come free on another worker, so it is still spared.
        cleared = bool(reservation.worker and free_now[2])
        transitions.admit(context, entry, queue, *free_now, room_cleared=cleared)


@contextmanager
def _unbooked(context: Context, reservation: Reservation) -> Iterator[Prospect | None]:
    """Lifts a promise's booking for the block. Gives the job's prospect on the promised worker."""
    forecast = context.forecast
    if forecast is None or not reservation.worker:
        yield None
        return
    forecast.release(reservation.entry.workload.key, ends=False)
    prospects = forecast.prospects(forecast.request_of(reservation))
    yield next((found for found in prospects if found.worker.name == reservation.worker), None)
    forecast.book(reservation)


def _has_room_coming(context: Context, reservation: Reservation) -> bool:
    """Whether the evictions under way free enough. If so, the nodes that they free stay booked."""
    if context.assigner is None or reservation.worker:
        return bool(context.leaving)
    workload, vacating = reservation.entry.workload, context.vacating()
    if not vacating:
        return False
    assigned = context.assigner.assign(workload, reservation.admission.pod_sets, vacating)
    if not isinstance(assigned, TopologyMisfit):
        context.assigner.hold(workload, replace(reservation.admission, pod_sets=assigned))
    return not isinstance(assigned, TopologyMisfit)


def _assignment_free_now(
    context: Context, reservation: Reservation, is_planned: bool, has_room: bool
) -> tuple[tuple[PodSetAssignment, ...], Usage, str] | None:
    """Returns the best assignment that fits now and its worker, if it has the promised pods.

    `is_planned` tells whether the promise can be kept once the evictions under way have ended, and
    `has_room` whether its worker has the room already.
    """
    in_plan = is_planned and has_room
    nominator = nominator_for(context, reservation.entry, reservation.queue, seeks_victims=False)
    nomination, promised = nominator.nominate(), reservation.admission.pod_sets
    assignment, assigner = nomination.assignment, context.assigner
    added_pods = sum(assignment.counts) - sum(pod_set.count for pod_set in promised)
    worker = reservation.worker
    # If more pods made a dispatched job a borrower, its own victims could reclaim its quota.
    overreaches = worker and in_plan and added_pods > 0 and exceeds_nominal(assignment.usage)
    # Workers have declined it before, so it does not give up the room that is cleared for it.
    stays = reservation.entry.has_stalled and is_planned
    is_safe = not worker or nomination.worker == worker or bool(nomination.worker and not stays)
    if nomination.now and added_pods >= 0 and not overreaches and is_safe:
        assigned, usage, worker = nominator.assign(assignment), assignment.usage, nomination.worker
    elif in_plan and fits_now(reservation.usage):
        assigned = (
            assigner.assign(reservation.entry.workload, promised, frozenset())
            if assigner
            else promised
        )
        usage = dict(reservation.usage)
    else:
        return None
    return None if isinstance(assigned, TopologyMisfit) else (assigned, usage, worker)
