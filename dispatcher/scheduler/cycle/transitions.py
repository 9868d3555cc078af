"""Every change of a Workload's state in the engine, and the work that each change makes due.

pending --admit--> holding --preempt--> leaving --release--> pending
pending --promise--> promised --admit--> holding
                     promised --revoke--> pending

A promised Workload is a preemptor that waits for its victims to release their quota.
"""

import math
from collections import Counter
from collections.abc import Sequence

from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.reasons import is_alike, preemption_message
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.model import (
    Admission,
    Admit,
    PodSetAssignment,
    Preempt,
    PreemptionReason,
    WaitReason,
)
from dispatcher.scheduler.preemption.dry_run import Victims
from dispatcher.scheduler.queue.pending import RequiredAmount
from dispatcher.scheduler.queue.state import (
    ClusterQueueState,
    CohortTree,
    Reservation,
    WorkloadClass,
    WorkloadInfo,
)
from dispatcher.scheduler.quota.tree import Usage

_MAX_REPORTED_AGAIN = 8
_LOOKS_PER_STEP = 4
_FLEETING = (WaitReason.ROOM, WaitReason.USER_LIMIT)


def make_ready(context: Context, queue: ClusterQueueState) -> None:
    """Includes the ClusterQueue in its tree's next round."""
    if queue.tree is not None and queue.inactive is None:
        queue.tree.ready[queue] = None
        context.busy[queue.tree] = None


def request_requeue(context: Context, tree: CohortTree | None) -> None:
    """Makes the tree retry its inadmissible Workloads and its promises, as they may fit now."""
    if tree is not None:
        tree.requeue_due = tree.review_due = True
        context.busy[tree] = None


def retry_at(context: Context, tree: CohortTree | None, time: float) -> None:
    """Makes the tree retry its inadmissible Workloads at that time, which may be infinite."""
    if tree is not None and time < (math.inf if tree.retry_at is None else tree.retry_at):
        tree.retry_at = time
        context.timed[tree] = None


def enqueue(context: Context, entry: WorkloadInfo, queue: ClusterQueueState) -> None:
    entry.queue = queue
    eq_class = entry.eq_class = queue.pending_queue.add(entry)
    context.unreported[entry.workload.key] = entry
    if not eq_class.inadmissible and (
        queue.blocked_on is None or queue.pending_queue.head() is entry
    ):
        make_ready(context, queue)


def dequeue(context: Context, entry: WorkloadInfo) -> None:
    queue, key = entry.queue, entry.workload.key
    entry.queue = None
    if queue is None:
        return
    queue.unreported.pop(key, None)
    if queue.tree is not None and queue.tree.dispatches and entry in queue.tree.claimants:
        queue.tree.claimants.remove(entry)
        queue.tree.holds_stale, context.busy[queue.tree] = True, None
    if entry.eq_class is not None:
        if entry.eq_class.followers:
            make_ready(context, queue)
        queue.pending_queue.remove(entry, entry.eq_class)
        entry.eq_class = None
    elif queue.tree is not None:
        queue.tree.returning.pop(key, None)
    if queue.blocked_on is entry:
        unblock(context, queue)


def mark_inadmissible(
    context: Context,
    queue: ClusterQueueState,
    eq_class: WorkloadClass,
    refusal: Refusal,
    needs: Sequence[RequiredAmount] | None,
) -> None:
    """Stops trying an equivalence class until it is requeued, and reports why to its members."""
    if eq_class.refusal is None or not is_alike(eq_class.refusal.reason, refusal.reason):
        context.unreported.update((rank[3], rank[-1]) for rank in eq_class.members)
    context.unreported.update(eq_class.unreported)
    eq_class.unreported.clear()
    eq_class.refusal = refusal
    queue.pending_queue.mark_inadmissible(eq_class, needs)
    if needs is None and queue.tree is not None and queue.tree.dispatches:
        context.steps += queue.pending_queue.wait_behind_smaller(eq_class) // _LOOKS_PER_STEP


def stay_behind_smaller(context: Context, entry: WorkloadInfo, queue: ClusterQueueState) -> bool:
    """Skips a job that lacked room when it was last tried, if one that needs no more just did."""
    eq_class, pending_queue = entry.eq_class, queue.pending_queue
    if eq_class is None or eq_class.refusal is None or not eq_class.was_behind:
        return False
    leader, looks = pending_queue.find_smaller(eq_class)
    context.steps += 2 + looks // _LOOKS_PER_STEP
    if leader is not None:
        mark_inadmissible(context, queue, eq_class, eq_class.refusal, None)
        make_ready(context, queue)
    return leader is not None


def report_shortfall_change(context: Context, eq_class: WorkloadClass, refusal: Refusal) -> None:
    """Reports a changed lack of nodes or room again, but only to the first members of the class.

    It changes whenever a pod ends, so reporting it to all would cost too many writes.
    """
    old, reason = eq_class.refusal, refusal.reason
    if old is None or (old.reason, old.notes) == (reason, refusal.notes):
        return
    if reason is WaitReason.BUDGET:
        context.unreported_classes.append(eq_class)
    elif reason is WaitReason.TOPOLOGY or old.reason in _FLEETING or reason in _FLEETING:
        for *_, key, entry in eq_class.members[:_MAX_REPORTED_AGAIN]:
            if entry.reported and is_alike(entry.reported[0], reason):
                entry.reported, context.unreported[key] = None, entry


def show_hold(context: Context, holder: WorkloadInfo, worker: str) -> None:
    """Tells a job that room is collected for it. Most holds are too brief to be worth a write."""
    if holder.collects_on != worker:
        holder.collects_on, context.unreported[holder.workload.key] = worker, holder


def block_on_head(context: Context, queue: ClusterQueueState, head: WorkloadInfo) -> None:
    """Records that the head of a StrictFIFO queue cannot be admitted and blocks the rest."""
    for entry in (queue.blocked_on, head):
        if entry is not None:
            context.unreported[entry.workload.key] = entry
    context.unreported.update(queue.unreported)
    queue.unreported.clear()
    queue.blocked_on = head


def unblock(context: Context, queue: ClusterQueueState) -> None:
    head, queue.blocked_on = queue.blocked_on, None
    if head is not None and head.eq_class is not None:
        queue.unreported[head.workload.key] = head
    make_ready(context, queue)
    if queue.tree is not None and queue in queue.tree.blocking_queues:
        del queue.tree.blocking_queues[queue]
        request_requeue(context, queue.tree)


def hold(context: Context, reservation: Reservation) -> None:
    """Adds a reservation to the usage of its queues and nodes."""
    reservation.entry.reservation, reservation.entry.reported = reservation, None
    _count_held(context, reservation, 1)
    if reservation.evicted:
        context.leaving.add(reservation.entry.workload.key)
    else:
        reservation.queue.add_to_plan(reservation)
    if context.assigner is not None:
        context.assigner.hold(reservation.entry.workload, reservation.admission)
    book(context, reservation)


def book(context: Context, reservation: Reservation) -> None:
    """Tells the gate of a reservation's new state, and the forecast of a dispatched job's."""
    if context.forecast is not None and (job := reservation.entry.workload.fleet_job):
        context.forecast.book(reservation)
        if job.stalled or job.charge_raised:
            request_requeue(context, reservation.queue.tree)
    elif context.forecast is not None:
        # Its queue may have stopped dispatching since the job was booked.
        context.forecast.release(reservation.entry.workload.key)
    if context.gate is not None:
        context.gate.hold(reservation, context.now)


def release(context: Context, reservation: Reservation, *, replaced: bool = False) -> None:
    """Removes a reservation from usage. The caller requeues the Workloads that this may help."""
    if context.forecast is not None:
        workload = reservation.entry.workload
        context.forecast.release(workload.key, ends=not (replaced and workload.fleet_job))
    if context.gate is not None and not replaced:
        context.gate.release(reservation.entry.workload.key, context.now)
    reservation.entry.reservation = None
    _count_held(context, reservation, -1)
    if reservation.evicted:
        context.leaving.discard(reservation.entry.workload.key)
    else:
        reservation.queue.remove_from_plan(reservation)
    if context.assigner is not None:
        context.assigner.release(reservation.entry.workload.key)


def _count_held(context: Context, reservation: Reservation, sign: int) -> None:
    local = reservation.entry.local
    context.version += 1
    reservation.queue.reserving += sign
    local.reserving += sign
    for counter, amount in reservation.usage.items():
        counter.hold(sign * amount)
        local.usage[counter.key] = local.usage.get(counter.key, 0) + sign * amount


def admit(
    context: Context,
    entry: WorkloadInfo,
    queue: ClusterQueueState,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
    worker: str = "",
    *,
    room_cleared: bool = False,
) -> None:
    dequeue(context, entry)
    reservation = _new_reservation(context, entry, queue, pod_sets, usage)
    reservation.worker = worker
    reservation.room_cleared = room_cleared or bool(worker and entry.collects_on == worker)
    hold(context, reservation)
    charge_entry_penalty(reservation)
    context.decisions.append(Admit(entry.workload.key, reservation.admission))


def charge_entry_penalty(reservation: Reservation, sign: int = 1) -> None:
    """Adds an admission to its LocalQueue's usage history, for admission fair sharing."""
    history = reservation.entry.local.history
    if history is not None and reservation.queue.spec.usage_based:
        for pod_set in reservation.admission.pod_sets:
            history.charge_entry_penalty(pod_set.usage, sign)


def promise(
    context: Context,
    entry: WorkloadInfo,
    queue: ClusterQueueState,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
    worker: str = "",
) -> None:
    """Adds a preemptor to the planned usage, so that no other takes what its victims release."""
    dequeue(context, entry)
    reservation = entry.reservation = _new_reservation(context, entry, queue, pod_sets, usage)
    reservation.promised = True
    reservation.worker, reservation.room_cleared = worker, bool(worker)
    book(context, reservation)
    context.version += 1
    queue.add_to_plan(reservation)
    if context.assigner is not None:
        context.assigner.hold(entry.workload, reservation.admission)
    queue.promises[reservation] = None
    if queue.tree is not None:
        queue.tree.promises[reservation] = None
    context.unreported[entry.workload.key] = entry


def revoke(context: Context, reservation: Reservation) -> None:
    """Removes a promise. The caller then admits or requeues the Workload."""
    queue = reservation.queue
    reservation.entry.reservation = None
    context.version += 1
    queue.remove_from_plan(reservation)
    if context.forecast is not None:
        context.forecast.release(reservation.entry.workload.key)
    if context.assigner is not None:
        context.assigner.release(reservation.entry.workload.key)
    if context.gate is not None:
        context.gate.release(reservation.entry.workload.key, context.now)
    del queue.promises[reservation]
    if queue.tree is not None:
        del queue.tree.promises[reservation]
    if queue.blocked_on is reservation.entry:
        unblock(context, queue)
    make_ready(context, queue)


def preempt(
    context: Context,
    entry: WorkloadInfo,
    queue: ClusterQueueState,
    tree: CohortTree,
    victims: Victims,
    worker: str = "",
) -> None:
    """Decides to evict the victims. One that only has a promise is requeued without an eviction."""
    preemptor = entry.workload
    earlier = (entry.evictions or {}).items()
    entry.evictions = Counter({pair: times for pair, times in earlier if pair[0] == tree.epoch})
    for reservation, reason in victims.items():
        victim = reservation.entry.workload
        entry.evictions[tree.epoch, victim.uid] += 1
        if reservation.promised:
            revoke(context, reservation)
            enqueue(context, reservation.entry, reservation.queue)
            tree.requeue_deferred = tree.review_due = True
            continue
        _evict(context, reservation)
        if reason is PreemptionReason.NO_ROOM:
            reservation.entry.gave_way_at = context.now
        message = preemption_message(preemptor, reason, queue, reservation.queue, worker)
        context.decisions.append(
            Preempt(victim.key, reservation.queue.name, preemptor.key, queue.name, reason, message)
        )
        if tree.settle_by is None:
            tree.settle_by = context.now + context.settings.settle_time
            context.timed[tree] = None


def take_back(context: Context, reservation: Reservation, message: str) -> None:
    """Decides to evict a dispatched job that has not started, for no other job in particular."""
    key, queue = reservation.entry.workload.key, reservation.queue
    _evict(context, reservation)
    context.version += 1
    context.decisions.append(
        Preempt(key, queue.name, key, queue.name, PreemptionReason.NO_ROOM, message)
    )


def _evict(context: Context, reservation: Reservation) -> None:
    reservation.queue.remove_from_plan(reservation)
    reservation.evicted = reservation.preempted = True
    job = reservation.entry.workload.fleet_job
    reservation.entry.has_stalled = bool(job and job.stalled)
    context.leaving.add(reservation.entry.workload.key)
    if context.forecast is not None:
        context.forecast.book(reservation)


def _new_reservation(
    context: Context,
    entry: WorkloadInfo,
    queue: ClusterQueueState,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
) -> Reservation:
    admission = Admission(queue.name, pod_sets, context.now)
    return Reservation(
        entry, queue, admission, usage, entry.workload.priority, next(context.serials)
    )
