"""A round: the head of every queue in a tree is nominated, and then each gets its turn.

A round yields between any two heads, and anything may change meanwhile. So a nomination only says
what to try: it is checked again at its turn, and a head that no longer fits has the next round.
"""

from collections.abc import Generator
from functools import partial

from dispatcher.scheduler import transitions
from dispatcher.scheduler.context import Context
from dispatcher.scheduler.flavors import Assignment, Fit
from dispatcher.scheduler.line import Need
from dispatcher.scheduler.model import WaitReason
from dispatcher.scheduler.nomination import Nomination, Nominator
from dispatcher.scheduler.ordering import Head, by_priority, by_share
from dispatcher.scheduler.placement import Veto
from dispatcher.scheduler.queue import Queue, Tree
from dispatcher.scheduler.quota import Cell, Usage, fits_now, fits_plan, plan
from dispatcher.scheduler.reach import reach
from dispatcher.scheduler.reasons import Refusal
from dispatcher.scheduler.records import Entry
from dispatcher.scheduler.trial import without

_STEPS_PER_TURN = 6


class Round:
    def __init__(self, context: Context, tree: Tree) -> None:
        self._context = context
        self._tree = tree
        self._set_aside: dict[Cell, int] = {}
        # Whether this round has changed anything, so that the next one would go differently.
        self._moved = False

    def run(self) -> Generator[None, None, None]:
        context, tree = self._context, self._tree
        queues, tree.ready = {**tree.ready, **tree.guards}, {}
        heads = []
        for queue in queues:
            if head := self._nominate(queue):
                heads.append(head)
            yield
        fair = context.fair and len(heads) > 1
        try:
            for head in by_share(heads, tree.root) if fair else by_priority(heads):
                context.steps += _STEPS_PER_TURN
                self._take_turn(head)
                yield
        finally:
            plan(self._set_aside, -1)
        if self._moved:
            tree.ready.update(tree.guards)

    def _nominate(self, queue: Queue) -> Head | None:
        context = self._context
        context.steps += 1
        entry = self._head_of(queue)
        if entry is None or self._waits_for_promise(queue, entry):
            self._tree.guards.pop(queue, None)
            return None
        nomination = Nominator(context, entry, queue).nominate()
        if nomination.refusal is not None and nomination.assignment.fit is Fit.NO:
            self._refuse(entry, queue, nomination.refusal, nomination.needs, guard=False)
            return None
        return Head(entry, queue, entry.workload, entry.rank(), nomination, context.version)

    def _head_of(self, queue: Queue) -> Entry | None:
        context, line = self._context, queue.line
        if not self._tree.crowded:
            return line.head()
        within_reach = partial(reach, queue, context.fair) if queue.can_preempt() else _free
        while (entry := line.head()) and (shape := entry.shape) and shape.needs and shape.refusal:
            context.steps += 2
            if any(amount <= within_reach(cell, shape.priority) for cell, amount in shape.needs):
                break
            transitions.park(context, queue, shape, shape.refusal, shape.needs)
        if line.searching:
            context.steps += line.wake_next(within_reach)
        return line.head()

    def _waits_for_promise(self, queue: Queue, entry: Entry) -> bool:
        if not queue.promises:
            return False
        first = min(grant.entry.rank() for grant in queue.promises)
        if queue.spec.strict_fifo and first < entry.rank():
            transitions.stall(self._context, queue, first[-1])
            return True
        return self._tree.settle_by is not None

    def _take_turn(self, head: Head) -> None:
        entry, queue, nomination = head.entry, head.queue, head.nomination
        if entry.workload is not head.workload or entry.queue is not queue or not entry.shape:
            transitions.make_ready(self._context, queue)
            return
        if not nomination.now and not nomination.refusal and head.version != self._context.version:
            # Victims are chosen on the very plan that they are taken from.
            plan(self._set_aside, -1)
            nomination = Nominator(self._context, entry, queue).nominate()
            plan(self._set_aside)
        if nomination.refusal is not None:
            guard = self._keep_room(queue, nomination.assignment)
            self._refuse(entry, queue, nomination.refusal, nomination.needs, guard=guard)
            self._moved |= not queue.spec.strict_fifo
        elif self._carry_out(entry, queue, nomination):
            self._moved = True
        elif self._moved or head.version != self._context.version:
            transitions.make_ready(self._context, queue)
        else:
            self._go_around_guards(entry, queue, nomination.assignment)

    def _go_around_guards(self, entry: Entry, queue: Queue, wanted: Assignment) -> None:
        """What it wanted is set aside for a StrictFIFO head, as it will be in every round."""
        if wanted.untried:
            nomination = Nominator(self._context, entry, queue, seeks_victims=False).nominate()
            if nomination.now and self._carry_out(entry, queue, nomination):
                self._moved = True
                return
        self._refuse(entry, queue, Refusal(WaitReason.QUOTA), None, guard=False)

    def _carry_out(self, entry: Entry, queue: Queue, nomination: Nomination) -> bool:
        context, usage, victims = self._context, nomination.assignment.usage, nomination.victims
        if nomination.now:
            fits = fits_plan(usage) and fits_now(usage)
        else:
            with without(victims):
                fits = fits_plan(usage)
        if not fits:
            return False
        nominator = Nominator(context, entry, queue)
        pod_sets = nominator.place(nomination.assignment, None if nomination.now else victims)
        if isinstance(pod_sets, Veto):
            # The nodes have changed since its nomination.
            context.version += 1
            return False
        if nomination.now:
            transitions.admit(context, entry, queue, pod_sets, usage)
            # A new borrower may be the victim that a parked Workload was lacking.
            keys = [cell.key for cell in usage] if self._tree.reclaims else ()
            if keys and any(node.borrows(keys) for node in queue.path()):
                self._tree.wake_deferred = True
        else:
            transitions.preempt(context, entry, queue, self._tree, victims)
            transitions.promise(context, entry, queue, pod_sets, usage)
        if queue.stalled_on is not None:
            transitions.unstall(context, queue)
        transitions.make_ready(context, queue)
        return True

    def _keep_room(self, queue: Queue, assignment: Assignment) -> bool:
        """Keeps later heads off the quota that this one waits for, unless it can take it back."""
        if assignment.fit is Fit.NO:
            return False
        if queue.spec.preemption.reclaim != "Any" and queue.parent is not None:
            room = _room_to_keep(assignment)
            plan(room)
            for cell, amount in room.items():
                self._set_aside[cell] = self._set_aside.get(cell, 0) + amount
            return True
        return False

    def _refuse(
        self, entry: Entry, queue: Queue, refusal: Refusal, needs: list[Need] | None, *, guard: bool
    ) -> None:
        context, shape = self._context, entry.shape
        assert shape is not None
        transitions.retell_near_miss(context, shape, refusal)
        if queue.spec.strict_fifo and refusal.reason is not WaitReason.NAMESPACE:
            shape.refusal = refusal
            transitions.stall(context, queue, entry)
            if guard:
                self._tree.guards[queue] = None
            elif queue in self._tree.guards:
                del self._tree.guards[queue]
                transitions.wake(context, self._tree)
            return
        transitions.park(context, queue, shape, refusal, needs)
        transitions.make_ready(context, queue)


def _free(cell: Cell, _priority: int) -> int:
    return cell.free()


def _room_to_keep(assignment: Assignment) -> Usage:
    return {
        cell: max(
            0, min(amount, (cell.ceiling if assignment.borrowing else cell.quota) - cell.planned)
        )
        for cell, amount in assignment.usage.items()
    }
