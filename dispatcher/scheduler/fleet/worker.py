"""Counts one worker's quota, the usage of its own tenants, and what the manager has booked there.

The worker's queues form trees of quota counters, as the manager's own do, so borrowing works the
same way. A queue's status reports the sum of the tenants' usage and the manager's, a moment late.
The tenants' part is therefore known only within bounds: bookings that began or ended lately may or
may not be in the status yet. The estimate moves only as far as those bounds force it to, so the
manager's own jobs never look like tenants while they come and go.
"""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from dispatcher.scheduler.fleet.model import Worker, WorkerQueue
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.queue.state import Reservation
from dispatcher.scheduler.quota.tree import MAX_DEPTH, QuotaCounter, QuotaNode, Usage, plan

STATUS_LAG = 3.0
"""The seconds after which a queue's status is expected to show a change."""


class Pool(QuotaNode):
    """A ClusterQueue on a worker. It keeps its usage when its tree is rebuilt."""

    def __init__(self, spec: WorkerQueue) -> None:
        super().__init__(spec.name)
        self.spec = spec
        self.peers: list[Pool] = [self]
        """The ClusterQueues under the same root cohort, including this one."""

    def _unlink_counters(self) -> None:
        self.peers = []
        for counter in self.counters.values():
            counter.parent = None


@dataclass(slots=True, eq=False)
class Booking:
    """The room that one of the manager's reservations takes on a worker."""

    reservation: Reservation
    usage: Usage
    is_held: bool
    """Whether it counts as current usage. A preemptor's does not, until its victims are gone."""
    is_planned: bool
    """Whether it counts as planned usage. It does not once the job is being evicted."""
    started_at: float | None
    """When the worker won the job. None until then."""
    ends_at: float
    """When its time limit will have freed the room. Infinite if it has none."""


class WorkerRoom:
    """The forecast for one worker."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.spec = Worker(name, reachable=False)
        self.is_registered = False
        """If not, it is kept only while a job is booked on it."""
        self.pools: dict[str, Pool] = {}
        self.bookings: dict[Key, Booking] = {}
        self.unanswered = 0
        """How many of the jobs that are booked here have no winner yet."""
        self.cleared_for: set[Key] = set()
        """The bookings for which room was preempted or collected, until the worker wins them."""
        self.arrivals = 0
        """Increases when a booking leaves `cleared_for`, after which its pods may be on nodes."""
        self.refused: set[object] = set()
        """The `Request.size` of each job that the worker declined although it showed room."""
        self.slow_until = 0.0
        """Until this time it ranks below equal workers, because it lost a job booked on it."""
        self.version = 0
        """Increases with every change that may alter whether a job fits."""
        self._roots: list[QuotaNode] = []
        self._has_lost_pools = False
        self._tenants: Counter[QuotaCounter] = Counter()
        self._maybe_unreported: Counter[QuotaCounter] = Counter()
        self._maybe_still_reported: Counter[QuotaCounter] = Counter()
        self._lately: deque[tuple[float, Counter[QuotaCounter], Usage]] = deque()

    def configure(self, spec: Worker) -> bool:
        """Stores the worker's queues. Returns whether anything but their usage has changed."""
        changed, self.spec = spec != self.spec, spec
        if changed:
            self.unlink()
            self.refused.clear()
            for name in self.pools.keys() - {queue.name for queue in spec.queues}:
                self.pools[name].counters.clear()
                self._has_lost_pools = True
            self.version += 1
        self.pools = {
            queue.name: self.pools.get(queue.name) or Pool(queue) for queue in spec.queues
        }
        for queue in spec.queues:
            self.pools[queue.name].spec = queue
        if changed:
            self._build_trees()
        return changed

    def unlink(self) -> None:
        """Breaks the trees' reference cycles, which the garbage collector may never visit."""
        while self._roots:
            self._roots.pop().unlink()

    def _build_trees(self) -> None:
        specs = {cohort.name: cohort for cohort in self.spec.cohorts}
        cohorts: dict[str, QuotaNode] = {}
        members: dict[QuotaNode, list[Pool]] = {}
        for pool in self.pools.values():
            pool.configure(pool.spec.groups, weight=1.0)
            node: QuotaNode = pool
            for name in _ancestors(pool.spec, specs):
                if name not in cohorts:
                    cohorts[name] = QuotaNode(name)
                    cohorts[name].configure(specs[name].groups if name in specs else (), 1.0)
                if node.parent is None:
                    cohorts[name].add_child(node)
                node = cohorts[name]
            pool.peers = members.setdefault(node, [])
            pool.peers.append(pool)
        self._roots = list(members)
        for root in self._roots:
            root.recompute()

    def add(self, key: Key, booking: Booking, now: float) -> None:
        self.bookings[key] = booking
        self._count(booking, 1)
        if booking.started_at is not None and now < booking.started_at + STATUS_LAG:
            self._remember(self._maybe_unreported, booking.usage, now)

    def remove(self, key: Key) -> Booking:
        booking = self.bookings.pop(key)
        self.arrivals += key in self.cleared_for
        self.cleared_for.discard(key)
        self._count(booking, -1)
        return booking

    def expect_stale_status(self, freed: Usage, now: float) -> None:
        """Allows for a status that still counts a booking as it was before it shrank or ended."""
        self._remember(self._maybe_still_reported, freed, now)

    def _count(self, booking: Booking, sign: int) -> None:
        self.version += 1
        if booking.is_planned:
            plan(booking.usage, sign)
        if booking.is_held:
            for counter, amount in booking.usage.items():
                counter.hold(sign * amount)
                # The worker frees an evicted job's quota before the manager does.
                if booking.started_at is None or not booking.is_planned:
                    self._maybe_unreported[counter] += sign * amount
        if booking.started_at is None:
            self.unanswered += sign

    def _remember(self, total: Counter[QuotaCounter], usage: Usage, now: float) -> None:
        total.update(usage)
        self._lately.append((now + STATUS_LAG, total, usage))

    def estimate_tenants(self, now: float) -> float | None:
        """Updates the tenants' usage. Returns when to do so again, unless it is now exact."""
        while self._lately and self._lately[0][0] <= now:
            _, total, usage = self._lately.popleft()
            total.subtract(usage)
        if self._has_lost_pools and not self._lately:
            self._forget_lost_pools()
        is_exact = True
        for pool in self.pools.values():
            for key, counter in pool.counters.items():
                before = self._tenants[counter]
                unexplained = pool.spec.reserved.get(key, 0) - (counter.held - before)
                least = unexplained - self._maybe_still_reported[counter]
                most = unexplained + self._maybe_unreported[counter]
                tenants = max(0, least, min(before, most))
                is_exact &= tenants == max(0, unexplained)
                if tenants != before:
                    self._tenants[counter] = tenants
                    counter.hold(tenants - before)
                    counter.plan(tenants - before)
                    self.version += 1
        return None if is_exact or not self._lately else self._lately[0][0]

    def _forget_lost_pools(self) -> None:
        self._has_lost_pools = False
        for table in (self._tenants, self._maybe_unreported, self._maybe_still_reported):
            for counter in [c for c in table if self.pools.get(c.node.name) is not c.node]:
                del table[counter]

    def spec_with_tenants(self) -> Worker:
        """Returns the worker as it would report itself if the manager had no job there."""
        queues = []
        for pool in self.pools.values():
            used = {key: n for key, c in pool.counters.items() if (n := self._tenants[c])}
            queues.append(replace(pool.spec, reserved=used))
        return replace(self.spec, queues=tuple(queues))

    def has_tenants(self, pool: Pool) -> bool:
        return any(self._tenants[counter] for counter in pool.counters.values())

    def free_without_bookings(self, pool: Pool, counter: QuotaCounter) -> int:
        """Returns the most that would be free once all of the manager's jobs had left."""
        shared = (peer.counters.get(counter.key) for peer in pool.peers)
        booked = sum(other.planned - self._tenants[other] for other in shared if other)
        return min(counter.capacity() - self._tenants[counter], counter.free() + booked)


def _ancestors(queue: WorkerQueue, cohorts: Mapping[str, WorkerQueue]) -> list[str]:
    """Returns the queue's cohorts, from its own up to the root. Cohorts in a cycle lend nothing."""
    names: list[str] = []
    name = queue.parent
    while name and len(names) <= MAX_DEPTH:
        names.append(name)
        name = cohorts[name].parent if name in cohorts else ""
    return [] if name else names
