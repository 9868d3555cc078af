"""One scheduling round: nominates the head of every ClusterQueue in a tree, then handles each.

A round yields between any two heads, and anything may change meanwhile. A nomination is therefore
checked again at its turn. A head that no longer fits is tried again in the next round.
"""

import math
from collections.abc import Generator
from functools import partial

from dispatcher.scheduler.cycle import transitions
from dispatcher.scheduler.cycle.collecting import FIRST_IN_LINE, update_holds
from dispatcher.scheduler.cycle.context import Context
from dispatcher.scheduler.cycle.dispatching import nominator_for
from dispatcher.scheduler.cycle.nomination import Nomination, Nominator
from dispatcher.scheduler.cycle.ordering import Head, by_priority, by_share
from dispatcher.scheduler.flavors.assignment import Assignment, Fit
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.model import GATE_REASONS, WaitReason
from dispatcher.scheduler.preemption.bounds import max_obtainable
from dispatcher.scheduler.preemption.dry_run import without
from dispatcher.scheduler.queue.pending import RequiredAmount
from dispatcher.scheduler.queue.state import ClusterQueueState, CohortTree, WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, fits_now, fits_plan, plan
from dispatcher.scheduler.topology.interface import TopologyMisfit

_STEPS_PER_TURN = 6
_STEPS_PER_HOLD_UPDATE = 3000
_MAX_HOLD_UPDATES = 6
_BLOCK_NO_OTHERS = (WaitReason.NAMESPACE, *GATE_REASONS)


class Round:
    """One round in one cohort tree. Each ClusterQueue admits at most one Workload in it."""

    def __init__(self, context: Context, tree: CohortTree) -> None:
        self._context = context
        self._tree = tree
        self._set_aside: dict[QuotaCounter, int] = {}
        # Whether this round has changed anything, so that the next one would go differently.
        self._moved = False

    def run(self) -> Generator[None, None, None]:
        context, tree = self._context, self._tree
        if tree.holds_stale:
            yield from self._update_holds_in_parts()
        queues, tree.ready = {**tree.ready, **tree.blocking_queues}, {}
        heads = []
        for queue in queues:
            if head := self._nominate(queue):
                heads.append(head)
            yield
        fair = context.fair and len(heads) > 1
        try:
            for head in by_share(heads, tree.root) if fair else by_priority(heads):
                context.steps += _STEPS_PER_TURN
                if tree.holds_stale:
                    yield from self._update_holds_in_parts()
                self._take_turn(head)
                yield
        finally:
            plan(self._set_aside, -1)
        if self._moved:
            tree.ready.update(tree.blocking_queues)

    def _update_holds_in_parts(self) -> Generator[None, None, None]:
        """Finding the workers that the first jobs in line may use can take several cycles."""
        for _ in range(_MAX_HOLD_UPDATES):
            self._update_holds(_STEPS_PER_HOLD_UPDATE)
            if not (self._tree.holds_stale and self._context.forecast):
                return
            yield
        self._update_holds()

    def _update_holds(self, most_steps: float = math.inf) -> None:
        if self._tree.holds_stale and self._context.forecast is not None:
            plan(self._set_aside, -1)
            update_holds(self._context, self._context.forecast, self._tree, most_steps)
            plan(self._set_aside)

    def _nominate(self, queue: ClusterQueueState) -> Head | None:
        context = self._context
        context.steps += 1
        entry = self._head_of(queue)
        if entry is None or self._waits_for_promise(queue, entry):
            self._tree.blocking_queues.pop(queue, None)
            return None
        is_crowded = self._tree.dispatches and self._tree.many_inadmissible
        if is_crowded and transitions.stay_behind_smaller(context, entry, queue):
            return None
        nomination = nominator_for(context, entry, queue).nominate()
        if nomination.refusal is not None and nomination.assignment.fit is Fit.NO:
            self._refuse(entry, queue, nomination.refusal, nomination.needs, blocks_others=False)
            return None
        return Head(entry, queue, entry.workload, entry.rank(), nomination, context.version)

    def _head_of(self, queue: ClusterQueueState) -> WorkloadInfo | None:
        context, pending_queue = self._context, queue.pending_queue
        if not self._tree.many_inadmissible:
            return pending_queue.head()
        may_evict = queue.can_preempt() or self._tree.stalled_usage
        obtainable = partial(max_obtainable, queue, context.fair) if may_evict else _free
        while (
            (entry := pending_queue.head())
            and (eq_class := entry.eq_class)
            and eq_class.needs
            and eq_class.refusal
        ):
            context.steps += 2
            if any(
                amount <= obtainable(counter, eq_class.priority)
                for counter, amount in eq_class.needs
            ):
                break
            transitions.mark_inadmissible(
                context, queue, eq_class, eq_class.refusal, eq_class.needs
            )
        if not pending_queue.searching:
            return entry
        context.steps += pending_queue.activate_next(obtainable)
        return pending_queue.head()

    def _waits_for_promise(self, queue: ClusterQueueState, entry: WorkloadInfo) -> bool:
        if self._tree.returning and queue.spec.strict_fifo and queue.spec.dispatches:
            # A victim that is about to be requeued keeps its place in line.
            victims = self._tree.returning.values()
            if any(victim.queue is queue and victim.rank() < entry.rank() for victim in victims):
                return True
        if not queue.promises:
            return False
        first = min(reservation.entry.rank() for reservation in queue.promises)
        if queue.spec.strict_fifo and first < entry.rank():
            transitions.block_on_head(self._context, queue, first[-1])
            return True
        return self._tree.settle_by is not None

    def _take_turn(self, head: Head) -> None:
        entry, queue, nomination = head.entry, head.queue, head.nomination
        if entry.workload is not head.workload or entry.queue is not queue or not entry.eq_class:
            transitions.make_ready(self._context, queue)
            return
        needs_only_quota = nomination.now and not nomination.worker and not entry.workload.gated
        if not (needs_only_quota or nomination.refusal) and head.version != self._context.version:
            # Victims and workers must be chosen from the current usage, so nominate again.
            plan(self._set_aside, -1)
            nomination = nominator_for(self._context, entry, queue).nominate()
            plan(self._set_aside)
        if nomination.refusal is not None:
            blocks_others = self._keep_room(queue, nomination.assignment)
            self._refuse(
                entry, queue, nomination.refusal, nomination.needs, blocks_others=blocks_others
            )
            self._moved |= not queue.spec.strict_fifo
        elif self._carry_out(entry, queue, nomination):
            self._moved = True
        elif self._moved or head.version != self._context.version:
            transitions.make_ready(self._context, queue)
        else:
            self._try_other_flavors(entry, queue, nomination.assignment)

    def _try_other_flavors(
        self, entry: WorkloadInfo, queue: ClusterQueueState, wanted: Assignment
    ) -> None:
        """Handles a head whose quota is set aside for a StrictFIFO head, as in every round."""
        if wanted.untried:
            nomination = nominator_for(self._context, entry, queue, seeks_victims=False).nominate()
            if nomination.now and self._carry_out(entry, queue, nomination):
                self._moved = True
                return
        self._refuse(entry, queue, Refusal(WaitReason.QUOTA), None, blocks_others=False)

    def _carry_out(
        self, entry: WorkloadInfo, queue: ClusterQueueState, nomination: Nomination
    ) -> bool:
        context, usage, victims = self._context, nomination.assignment.usage, nomination.victims
        if nomination.now:
            fits = fits_plan(usage) and fits_now(usage)
        else:
            with without(victims):
                fits = fits_plan(usage)
        if not fits:
            return False
        nominator = Nominator(context, entry, queue)
        pod_sets = nominator.assign(nomination.assignment, None if nomination.now else victims)
        if isinstance(pod_sets, TopologyMisfit):
            # The nodes have changed since its nomination.
            context.version += 1
            return False
        if nomination.now:
            transitions.admit(context, entry, queue, pod_sets, usage, nomination.worker)
            # An inadmissible or stalled Workload may be able to preempt this new borrower.
            keys = [counter.key for counter in usage] if self._tree.reclaims else ()
            if keys and any(node.borrows(keys) for node in queue.path()):
                self._tree.requeue_deferred = True
                self._tree.review_due |= bool(self._tree.stalled_usage)
        else:
            transitions.preempt(context, entry, queue, self._tree, victims, nomination.worker)
            transitions.promise(context, entry, queue, pod_sets, usage, nomination.worker)
        if queue.blocked_on is not None:
            transitions.unblock(context, queue)
        transitions.make_ready(context, queue)
        return True

    def _keep_room(self, queue: ClusterQueueState, assignment: Assignment) -> bool:
        """Sets aside the quota that a head waits for, so that later heads do not borrow it.

        That is not needed if its queue can reclaim from any borrower. Returns whether it was done.
        """
        if assignment.fit is Fit.NO:
            return False
        if queue.spec.preemption.reclaim != "Any" and queue.parent is not None:
            room = _room_to_keep(assignment)
            plan(room)
            for counter, amount in room.items():
                self._set_aside[counter] = self._set_aside.get(counter, 0) + amount
            return True
        return False

    def _refuse(
        self,
        entry: WorkloadInfo,
        queue: ClusterQueueState,
        refusal: Refusal,
        needs: list[RequiredAmount] | None,
        *,
        blocks_others: bool,
    ) -> None:
        context, eq_class = self._context, entry.eq_class
        assert eq_class is not None
        if self._tree.dispatches and entry not in self._tree.claimants:
            self._tree.holds_stale |= entry in queue.pending_queue.first(FIRST_IN_LINE)
        transitions.report_shortfall_change(context, eq_class, refusal)
        if queue.spec.strict_fifo and refusal.reason not in _BLOCK_NO_OTHERS:
            eq_class.refusal = refusal
            transitions.block_on_head(context, queue, entry)
            if blocks_others:
                self._tree.blocking_queues[queue] = None
            elif queue in self._tree.blocking_queues:
                del self._tree.blocking_queues[queue]
                transitions.request_requeue(context, self._tree)
            return
        transitions.mark_inadmissible(context, queue, eq_class, refusal, needs)
        transitions.make_ready(context, queue)


def _free(counter: QuotaCounter, _priority: int) -> int:
    return counter.free()


def _room_to_keep(assignment: Assignment) -> Usage:
    return {
        counter: max(
            0,
            min(
                amount,
                (counter.ceiling if assignment.borrowing else counter.quota) - counter.planned,
            ),
        )
        for counter, amount in assignment.usage.items()
    }
