"""Does the work that is due in one tree, in small steps.

Promises are kept first. After a preemption its victims get their turn before the parked Workloads
do, and all at once, so that the outcome does not depend on which of them stopped first. Neither
waits for longer than `settle_time`.
"""

from collections.abc import Generator
from dataclasses import replace

from dispatcher.scheduler import transitions
from dispatcher.scheduler.context import Context
from dispatcher.scheduler.model import PodSetAssignment
from dispatcher.scheduler.nomination import Nominator
from dispatcher.scheduler.placement import Veto
from dispatcher.scheduler.queue import Tree
from dispatcher.scheduler.quota import Usage, fits_now, fits_plan, plan
from dispatcher.scheduler.records import Grant
from dispatcher.scheduler.rounds import Round

# A head that cannot be admitted still costs its queue a turn, and so decides who meets whom in a
# round. Up to this many parked shapes are all tried, as in Kueue; beyond it, only hopeful ones.
FEW_SHAPES = 32

Steps = Generator[None, None, None]


def work_on(context: Context, tree: Tree) -> Steps:
    while True:
        if tree.review_due:
            tree.review_due = False
            for grant in list(tree.promises):
                if grant in tree.promises:
                    _review(context, tree, grant)
                yield
        if tree.settle_by is not None and (not tree.promises or context.now >= tree.settle_by):
            end_settling(context, tree)
        if tree.wake_due or _deferred_wake_is_due(context, tree):
            yield from _wake(context, tree)
        if tree.ready:
            yield from Round(context, tree).run()
        elif not tree.review_due and not tree.wake_due:
            return


def end_settling(context: Context, tree: Tree) -> None:
    tree.settle_by = None
    returning, tree.returning = tree.returning, {}
    for entry in returning.values():
        if entry.queue is not None:
            transitions.enqueue(context, entry, entry.queue)
    for queue in tree.queues:
        if queue.line.size:
            transitions.make_ready(context, queue)


def _deferred_wake_is_due(context: Context, tree: Tree) -> bool:
    if not tree.wake_deferred:
        return False
    if tree.wake_by is None:
        tree.wake_by = context.now + context.settings.settle_time
        context.timed[tree] = None
    return context.now >= tree.wake_by or (not tree.ready and tree.settle_by is None)


def _wake(context: Context, tree: Tree) -> Steps:
    tree.wake_due, tree.wake_deferred, tree.wake_by = False, False, None
    tree.crowded = sum(len(queue.line.parked) for queue in tree.queues) > FEW_SHAPES
    for queue in tree.queues:
        line = queue.line
        context.steps += 1
        if line.size:
            restless = line.begin_search()
            for shape in restless if tree.crowded else list(line.parked):
                line.wake(shape)
                context.steps += 1
                yield
            transitions.make_ready(context, queue)
        yield


def _review(context: Context, tree: Tree, grant: Grant) -> None:
    """Admits a promised Workload if it can be, and revokes a promise that cannot be kept."""
    entry, queue = grant.entry, grant.queue
    plan(grant.usage, -1)
    in_plan = fits_plan(grant.usage)
    offer = _offer(context, grant, in_plan)
    plan(grant.usage)
    if offer is None and in_plan and _has_room_coming(context, grant):
        return
    transitions.revoke(context, grant)
    tree.wake_deferred = True
    if offer is None:
        transitions.enqueue(context, entry, queue)
    else:
        transitions.admit(context, entry, queue, *offer)


def _has_room_coming(context: Context, grant: Grant) -> bool:
    """Whether the evictions under way will do. If so, the nodes that they free stay booked."""
    if context.placer is None:
        return bool(context.leaving)
    workload, vacating = grant.entry.workload, context.vacating()
    if not vacating:
        return False
    placed = context.placer.place(workload, grant.admission.pod_sets, vacating)
    if not isinstance(placed, Veto):
        context.placer.hold(workload, replace(grant.admission, pod_sets=placed))
    return not isinstance(placed, Veto)


def _offer(
    context: Context, grant: Grant, in_plan: bool
) -> tuple[tuple[PodSetAssignment, ...], Usage] | None:
    """The best place that is free now, if it is for no fewer pods than the promised one."""
    nominator = Nominator(context, grant.entry, grant.queue, seeks_victims=False)
    nomination, promised = nominator.nominate(), grant.admission.pod_sets
    assignment, placer = nomination.assignment, context.placer
    if nomination.now and sum(assignment.counts) >= sum(pod_set.count for pod_set in promised):
        placed, usage = nominator.place(assignment), assignment.usage
    elif in_plan and fits_now(grant.usage):
        placed = placer.place(grant.entry.workload, promised, frozenset()) if placer else promised
        usage = dict(grant.usage)
    else:
        return None
    return None if isinstance(placed, Veto) else (placed, usage)
