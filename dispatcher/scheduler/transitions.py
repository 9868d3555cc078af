"""Every change of a Workload's state in the engine, with the work that it makes due.

waiting --admit--> holding --evict--> leaving --release--> waiting
waiting --promise--> promised --admit--> holding
                     promised --revoke--> waiting
"""

from collections import Counter
from collections.abc import Sequence

from dispatcher.scheduler.context import Context
from dispatcher.scheduler.line import Need, Shape
from dispatcher.scheduler.model import Admission, Admit, PodSetAssignment, Preempt, WaitReason
from dispatcher.scheduler.queue import Queue, Tree
from dispatcher.scheduler.quota import Usage
from dispatcher.scheduler.reasons import Refusal, preemption_message
from dispatcher.scheduler.records import Entry, Grant
from dispatcher.scheduler.trial import Victims

_RETOLD = 8


def make_ready(context: Context, queue: Queue) -> None:
    if queue.tree is not None and queue.inactive is None:
        queue.tree.ready[queue] = None
        context.busy[queue.tree] = None


def wake(context: Context, tree: Tree | None) -> None:
    """Has the tree look for waiting work that a change may have helped."""
    if tree is not None:
        tree.wake_due = tree.review_due = True
        context.busy[tree] = None


def enqueue(context: Context, entry: Entry, queue: Queue) -> None:
    entry.queue = queue
    shape = queue.line.add(entry)
    context.untold[entry.workload.key] = entry
    if not shape.parked and (queue.stalled_on is None or queue.line.head() is entry):
        make_ready(context, queue)


def dequeue(context: Context, entry: Entry) -> None:
    queue, key = entry.queue, entry.workload.key
    entry.queue = None
    if queue is None:
        return
    queue.untold.pop(key, None)
    if entry.shape is not None:
        queue.line.remove(entry, entry.shape)
    elif queue.tree is not None:
        queue.tree.returning.pop(key, None)
    if queue.stalled_on is entry:
        unstall(context, queue)


def park(
    context: Context, queue: Queue, shape: Shape, refusal: Refusal, needs: Sequence[Need] | None
) -> None:
    if shape.refusal is None or shape.refusal.reason is not refusal.reason:
        context.untold.update((rank[3], rank[-1]) for rank in shape.members)
    context.untold.update(shape.untold)
    shape.untold.clear()
    shape.refusal = refusal
    queue.line.park(shape, needs)


def retell_near_miss(context: Context, shape: Shape, refusal: Refusal) -> None:
    """How near it came changes with every pod that ends, so only the first few are told again."""
    old = shape.refusal
    if refusal.reason is WaitReason.PLACEMENT and old is not None and old.notes != refusal.notes:
        for *_, key, entry in shape.members[:_RETOLD]:
            if entry.told == (WaitReason.PLACEMENT, ""):
                entry.told, context.untold[key] = None, entry


def stall(context: Context, queue: Queue, head: Entry) -> None:
    """Nothing in a StrictFIFO queue passes this Workload."""
    for entry in (queue.stalled_on, head):
        if entry is not None:
            context.untold[entry.workload.key] = entry
    context.untold.update(queue.untold)
    queue.untold.clear()
    queue.stalled_on = head


def unstall(context: Context, queue: Queue) -> None:
    head, queue.stalled_on = queue.stalled_on, None
    if head is not None and head.shape is not None:
        queue.untold[head.workload.key] = head
    make_ready(context, queue)
    if queue.tree is not None and queue in queue.tree.guards:
        del queue.tree.guards[queue]
        wake(context, queue.tree)


def hold(context: Context, grant: Grant) -> None:
    grant.entry.grant, grant.entry.told = grant, None
    _count_held(context, grant, 1)
    if grant.evicted:
        context.leaving.add(grant.entry.workload.key)
    else:
        grant.queue.add_to_plan(grant)
    if context.placer is not None:
        context.placer.hold(grant.entry.workload, grant.admission)


def release(context: Context, grant: Grant) -> None:
    """The caller wakes whatever that may help."""
    grant.entry.grant = None
    _count_held(context, grant, -1)
    if grant.evicted:
        context.leaving.discard(grant.entry.workload.key)
    else:
        grant.queue.remove_from_plan(grant)
    if context.placer is not None:
        context.placer.release(grant.entry.workload.key)


def _count_held(context: Context, grant: Grant, sign: int) -> None:
    local = grant.entry.local
    context.version += 1
    grant.queue.reserving += sign
    local.reserving += sign
    for cell, amount in grant.usage.items():
        cell.hold(sign * amount)
        local.usage[cell.key] = local.usage.get(cell.key, 0) + sign * amount


def admit(
    context: Context,
    entry: Entry,
    queue: Queue,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
) -> None:
    dequeue(context, entry)
    grant = _new_grant(context, entry, queue, pod_sets, usage)
    hold(context, grant)
    charge_entry(grant)
    context.decisions.append(Admit(entry.workload.key, grant.admission))


def charge_entry(grant: Grant, sign: int = 1) -> None:
    history = grant.entry.local.history
    if history is not None and grant.queue.spec.usage_based:
        for pod_set in grant.admission.pod_sets:
            history.charge_entry(pod_set.usage, sign)


def promise(
    context: Context,
    entry: Entry,
    queue: Queue,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
) -> None:
    """Books its place in the plan, so that nobody else takes what its victims release."""
    dequeue(context, entry)
    grant = entry.grant = _new_grant(context, entry, queue, pod_sets, usage)
    grant.promised = True
    context.version += 1
    queue.add_to_plan(grant)
    if context.placer is not None:
        context.placer.hold(entry.workload, grant.admission)
    queue.promises[grant] = None
    if queue.tree is not None:
        queue.tree.promises[grant] = None
    context.untold[entry.workload.key] = entry


def revoke(context: Context, grant: Grant) -> None:
    queue = grant.queue
    grant.entry.grant = None
    context.version += 1
    queue.remove_from_plan(grant)
    if context.placer is not None:
        context.placer.release(grant.entry.workload.key)
    del queue.promises[grant]
    if queue.tree is not None:
        del queue.tree.promises[grant]
    if queue.stalled_on is grant.entry:
        unstall(context, queue)
    make_ready(context, queue)


def preempt(context: Context, entry: Entry, queue: Queue, tree: Tree, victims: Victims) -> None:
    preemptor = entry.workload
    tally = (entry.evictions or {}).items()
    entry.evictions = Counter({pair: times for pair, times in tally if pair[0] == tree.epoch})
    for grant, reason in victims.items():
        victim = grant.entry.workload
        entry.evictions[tree.epoch, victim.uid] += 1
        if grant.promised:
            revoke(context, grant)
            enqueue(context, grant.entry, grant.queue)
            tree.wake_deferred = tree.review_due = True
            continue
        grant.queue.remove_from_plan(grant)
        grant.evicted = grant.preempted = True
        context.leaving.add(victim.key)
        message = preemption_message(preemptor, reason, queue, grant.queue)
        context.decisions.append(
            Preempt(victim.key, grant.queue.name, preemptor.key, queue.name, reason, message)
        )
        if tree.settle_by is None:
            tree.settle_by = context.now + context.settings.settle_time
            context.timed[tree] = None


def _new_grant(
    context: Context,
    entry: Entry,
    queue: Queue,
    pod_sets: tuple[PodSetAssignment, ...],
    usage: Usage,
) -> Grant:
    admission = Admission(queue.name, pod_sets, context.now)
    return Grant(entry, queue, admission, usage, entry.workload.priority, next(context.serials))
