"""Fits one job's pods into a worker's quota: now, after evictions, or as running jobs end."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from dispatcher.scheduler.fleet.model import Option, Options
from dispatcher.scheduler.fleet.worker import Pool, WorkerRoom
from dispatcher.scheduler.model import PODS, FlavorResource, PodSet
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage, plan

Totals = tuple[Mapping[str, int], ...]
"""For each pod set, the requests of all of its pods."""
Alternatives = Sequence[Sequence[tuple[QuotaCounter, int]]]
"""What one pod set would use in one resource group, for each flavor that it may get."""


def totals_of(pod_sets: Sequence[PodSet], counts: Sequence[int]) -> Totals:
    return tuple(
        {
            name: amount * count
            for name, amount in (pod_set.node_requests or pod_set.requests).items()
        }
        | {PODS: count}
        for pod_set, count in zip(pod_sets, counts, strict=False)
    )


def parts_in(pool: Pool, totals: Totals, required: Sequence[str]) -> Iterator[Alternatives]:
    """Yields the flavors that each pod set could use in each resource group of a worker's queue.

    Resources that the queue does not cover are left out, because its own admission judges those.
    """
    for group in pool.spec.groups:
        flavors = [name for name in required if name in group.flavors] or group.order
        for total in totals:
            if asked := [(name, total[name]) for name in group.resources if total.get(name, 0) > 0]:
                yield [
                    [(pool.counter(FlavorResource(flavor, name)), amount) for name, amount in asked]
                    for flavor in flavors
                ]


def first_fit(parts: Sequence[Alternatives], free: Callable[[QuotaCounter], int]) -> Usage | None:
    """Gives each part its first flavor that has enough free. Returns None if one has none."""
    usage: dict[QuotaCounter, int] = {}
    for alternatives in parts:
        for wanted in alternatives:
            if all(usage.get(counter, 0) + amount <= free(counter) for counter, amount in wanted):
                for counter, amount in wanted:
                    usage[counter] = usage.get(counter, 0) + amount
                break
        else:
            return None
    return usage


def free_at_once(counter: QuotaCounter) -> int:
    return min(counter.free(), counter.free_now())


@dataclass(frozen=True, slots=True)
class Start:
    """When the running jobs' time limits let a job fit on a worker, if no other starts there."""

    at: float
    """Infinite if that depends on a job without a time limit."""
    usage: Usage
    spare: Mapping[FlavorResource, int]
    """What other jobs can take of the same resources without delaying it. It may be negative."""


class Prospect:
    """How one job fits on one worker. It is valid for one version of that worker."""

    __slots__ = ("_start", "later", "now", "option", "parts", "pool", "version", "worker")

    def __init__(
        self, option: Option, worker: WorkerRoom, pool: Pool, parts: Sequence[Alternatives]
    ) -> None:
        self.option = option
        self.worker = worker
        self.pool = pool
        self.parts = parts
        self.version = worker.version
        self.now = first_fit(parts, free_at_once)
        """The quota that the job would use if it started now. None if it does not fit now."""
        self.later = self.now
        """The quota that it would use once the manager's jobs have left. None if it cannot fit."""
        if self.later is None:
            self.later = first_fit(
                parts, lambda counter: worker.free_without_bookings(pool, counter)
            )
        self._start: Start | None = None

    def planned(self) -> Usage | None:
        """Returns the quota that the job would use after the evictions under way, if it fits."""
        return first_fit(self.parts, QuotaCounter.free)

    def shortfall(self) -> float:
        """Returns the fraction of the job's request that is not free, for its scarcest resource."""
        wanted = (self.later or {}).items()
        return max((1 - counter.free() / amount for counter, amount in wanted), default=0.0)

    def packing(self) -> tuple[bool, float]:
        """Returns a sort key for workers with room, which keeps accelerators and large gaps free.

        The key is whether the queue has accelerators that the job does not use, and then how many
        times the job would fit.
        """
        usage = self.now or {}
        resources = {counter.key.resource for counter in usage}
        blocks_accelerators = any(
            "/" in key.resource and key.resource not in resources and counter.quota
            for key, counter in self.pool.counters.items()
        )
        times = (counter.free() / amount for counter, amount in usage.items())
        return blocks_accelerators, min(times, default=0.0)

    def start(self) -> Start:
        if self._start is None:
            self._start = self._find_start()
        return self._start

    def _find_start(self) -> Start:
        staying = (booking for booking in self.worker.bookings.values() if booking.is_planned)
        at, usage, ended = 0.0, self.planned(), []
        for booking in sorted(staying, key=attrgetter("ends_at")):
            if usage is not None or math.isinf(booking.ends_at):
                break
            plan(booking.usage, -1)
            ended.append(booking)
            at, usage = booking.ends_at, self.planned()
        start = None if usage is None else _start_with(at, usage)
        for booking in ended:
            plan(booking.usage)
        return start or _start_with(math.inf, self.later or {})

    def is_up_to_worker(self, priority: int) -> bool:
        """Whether only the worker's own queue can tell if a job that does not fit now will start.

        The manager cannot collect room from tenants, so the job must then queue beside them. The
        worker's own preemption policy may also make room for it.
        """
        if self.later is None:
            return first_fit(self.parts, QuotaCounter.capacity) is not None
        pool, policy = self.pool, self.pool.spec.preemption
        reclaims = policy.reclaim != "Never" and pool.parent is not None
        if reclaims and first_fit(self.parts, lambda c: c.quota - c.planned) is not None:
            return True
        if policy.within_queue == "Never":
            return False
        bookings = self.worker.bookings.values()
        return self.worker.has_tenants(pool) or any(
            booking.is_planned and booking.reservation.priority < priority for booking in bookings
        )


def _start_with(at: float, usage: Usage) -> Start:
    return Start(at, usage, {c.key: c.free() - amount for c, amount in usage.items()})


@dataclass(slots=True, eq=False)
class Request:
    """A job's size and its options. Jobs that are alike share one, with its cached prospects."""

    size: object
    """Equal for the jobs that a worker would admit or refuse alike."""
    totals: Totals
    options: Options
    _prospects: dict[str, Prospect] = field(default_factory=dict)

    def prospect(self, option: Option, worker: WorkerRoom | None) -> Prospect | None:
        """Returns None if the manager cannot see the job's queue on that worker."""
        pool = worker.pools.get(option.queue) if worker else None
        if worker is None or pool is None:
            return None
        known = self._prospects.get(option.worker)
        if known is None or known.version != worker.version:
            parts = (
                known.parts if known else list(parts_in(pool, self.totals, self.options.flavors))
            )
            known = self._prospects[option.worker] = Prospect(option, worker, pool, parts)
        return known
