"""Keeps the room that comes free on one worker for a job at the head of the line.

Without a hold, small jobs would take each gap as it appears, and a large job would never start.
Other jobs may still start on that worker if they cannot delay the holder, as in Slurm's backfill:
their time limit ends before the holder can start, or they use only what the holder will not need.

`dispatcher.scheduler.cycle.collecting` chooses the holders and their workers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from dispatcher.scheduler.fleet.request import Prospect, Request
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.queue.state import ClusterQueueState, WorkloadInfo
from dispatcher.scheduler.quota.tree import Usage


class Place(NamedTuple):
    """A job's place in the line for the fleet's room."""

    entry: WorkloadInfo
    queue: ClusterQueueState
    borrows: bool
    """Whether it needs more than its queue's nominal quota."""

    def claim(self) -> tuple[bool, int]:
        """Returns the sort key between ClusterQueues: within quota first, then by priority."""
        return self.borrows, -self.entry.workload.priority

    def order_in_queue(self) -> tuple[Any, ...]:
        score = self.entry.local.score() if self.queue.spec.usage_based else 0.0
        return score, *self.entry.rank()[:-1]

    def is_ahead_of(self, other: "Place") -> bool:
        if self.queue is other.queue:
            return self.order_in_queue() <= other.order_in_queue()
        return self.claim() < other.claim()


def place_in_line(entry: WorkloadInfo, queue: ClusterQueueState, usage: Usage) -> Place:
    """Returns the place of a job that waits for room, and needs `usage` of the manager's quota.

    It borrows only if it would even though no later job of its queue had passed it. Otherwise a
    stream of small jobs could keep a large one at the end of the line for ever.
    """
    is_planned = entry.reservation is not None and not entry.reservation.evicted
    excess = {c: c.planned + (0 if is_planned else n) - c.quota for c, n in usage.items()}
    over = {counter: amount for counter, amount in excess.items() if amount > 0}
    if not over or any(amount > counter.quota for counter, amount in usage.items()):
        return Place(entry, queue, bool(over))
    rank = entry.rank()
    passed = [item[-1].usage for item in queue.reservations if rank < item[-1].entry.rank()]
    borrows = any(n > sum(later.get(c, 0) for later in passed) for c, n in over.items())
    return Place(entry, queue, borrows)


@dataclass(slots=True, eq=False)
class Hold:
    """The claim of one job to the room on one worker."""

    place: Place
    request: Request
    prospect: Prospect
    quota_due: Mapping[FlavorResource, int]
    """What the holder will need of its queue's nominal quota. It is empty if the holder borrows."""

    def current(self) -> Prospect:
        """Returns the holder's prospect, computed again if the worker has changed."""
        prospect = self.prospect
        if prospect.version != prospect.worker.version:
            self.prospect = self.request.prospect(prospect.option, prospect.worker) or prospect
        return self.prospect

    def lets_pass(self, place: Place, prospect: Prospect, usage: Usage, now: float) -> bool:
        """Whether the job at `place` may take `usage` on the worker in spite of this hold."""
        own = self.current()
        # A job in another of the worker's cohort trees does not compete for the same quota.
        if prospect.pool.peers is not own.pool.peers or place.is_ahead_of(self.place):
            return True
        start, job = own.start(), place.entry.workload.fleet_job
        if job and now + job.time_limit <= start.at < math.inf:
            return True
        return all(amount <= start.spare.get(c.key, amount) for c, amount in usage.items())

    def keeps_quota_from(self, place: Place, usage: Usage) -> bool:
        """Whether a later job of the holder's queue is within quota only with the holder's part.

        Such a job counts as a borrower. If it could reclaim that quota, its queue would always be
        full, and the holder would start only to be preempted as a borrower itself.
        """
        if place.queue is not self.place.queue or place.is_ahead_of(self.place):
            return False
        return any(
            counter.planned + amount + self.quota_due[counter.key] > counter.quota
            for counter, amount in usage.items()
            if counter.key in self.quota_due
        )

    def collected(self) -> Usage:
        """Returns the free room that the holder is going to use."""
        wanted = self.current().start().usage.items()
        return {counter: max(0, min(amount, counter.free())) for counter, amount in wanted}
