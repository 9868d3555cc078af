"""Books the manager's reservations on workers, and keeps the holds on their room."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence

from dispatcher.scheduler.fleet.holds import Hold, Place, place_in_line
from dispatcher.scheduler.fleet.model import FleetSource, Option, Worker
from dispatcher.scheduler.fleet.request import (
    Prospect,
    Request,
    first_fit,
    free_at_once,
    parts_in,
    totals_of,
)
from dispatcher.scheduler.fleet.worker import Booking, WorkerRoom
from dispatcher.scheduler.model import Key, Workload
from dispatcher.scheduler.queue.state import Reservation
from dispatcher.scheduler.quota.tree import QuotaCounter, Usage
from dispatcher.scheduler.quota.usage import needed_count

_MAX_CACHED_REQUESTS = 512
_FREED_AT_ONCE = 16
_PASSED_OVER_FOR = 60.0
"""For so many seconds, a worker that was too slow to use its head start ranks below equal ones."""
_DECLINED_AFTER = 10.0
"""A worker that shows room for a stalled job for this many seconds has declined it again."""
_STEPS_PER_NEW_OPTION = 14
"""The cost, in a cycle's steps, of reading an option and first fitting the job on that worker."""


class Forecast:
    """The room on all workers. The engine tells it of every change to a dispatched reservation."""

    def __init__(self, source: FleetSource) -> None:
        self.source = source
        self.workers: dict[str, WorkerRoom] = {}
        self.holds: dict[str, Hold] = {}
        """The hold on each worker that has one, by the worker's name."""
        self.unbooked: dict[Key, Reservation] = {}
        """The reservations that race although no worker is known to have room for them."""
        self.raised: dict[Key, Reservation] = {}
        """The reservations whose charge has risen, until the engine has checked that it fits."""
        self.steps = 0
        """The work done, in the steps of a cycle's budget."""
        self._booked_on: dict[Key, WorkerRoom] = {}
        self._lifted: dict[Key, tuple[WorkerRoom, Booking]] = {}
        """The bookings that `release` has removed for `book` to replace."""
        self._requests: dict[Hashable, Request] = {}
        self._outdated: list[Request] = []
        """Stale requests. They are freed a few at a time, so as not to block the event loop."""
        self._estimate_at: dict[WorkerRoom, float] = {}
        self._notices: dict[Key, None] = {}
        self._retry_due = False
        self.now = 0.0
        """The caller keeps this current. It dates the changes to bookings."""

    # Changes to the workers.

    def set_worker(self, spec: Worker) -> None:
        worker = self._worker(spec.name)
        worker.is_registered = True
        self._estimate_at[worker] = 0.0
        if worker.configure(spec):
            self.options_changed()
            for booking in list(worker.bookings.values()):
                self.book(booking.reservation)

    def remove_worker(self, name: str) -> None:
        if name in self.workers:
            self.set_worker(Worker(name, reachable=False))
            self.workers[name].is_registered = False
            self._drop_if_unused(self.workers[name])

    def _drop_if_unused(self, worker: WorkerRoom) -> None:
        if not (worker.is_registered or worker.bookings):
            del self.workers[worker.name]
            self._estimate_at.pop(worker, None)

    def clear(self) -> None:
        """Drops the workers, and breaks the reference cycles that the collector may never visit."""
        for worker in self.workers.values():
            worker.unlink()
            for pool in worker.pools.values():
                pool.counters.clear()
        for table in (self.workers, self.holds, self._requests, self._estimate_at):
            table.clear()

    def options_changed(self) -> None:
        """Call this when anything has changed that decides which workers a job may use."""
        self._outdated += self._requests.values()
        self._requests.clear()
        self.retry()

    def retry(self) -> None:
        """Makes the next cycle try the jobs that wait for room again."""
        self._retry_due = True

    def advance(self, now: float) -> bool:
        """Updates the tenants' usage. Returns whether jobs that wait for room may fit now."""
        self.now = now
        del self._outdated[-_FREED_AT_ONCE:]
        for worker in [worker for worker, due in self._estimate_at.items() if due <= now]:
            version = worker.version
            if (due := worker.estimate_tenants(now)) is None:
                del self._estimate_at[worker]
            else:
                self._estimate_at[worker] = due
            self._retry_due |= worker.version != version
            self._drop_if_unused(worker)
        retry_due, self._retry_due = self._retry_due, False
        return retry_due

    @property
    def wake_at(self) -> float | None:
        """When `advance` is next due. It may be in the past."""
        return 0.0 if self._retry_due else min(self._estimate_at.values(), default=None)

    def take_steps(self) -> int:
        """Returns the work done since the last call."""
        steps, self.steps = self.steps, 0
        return steps

    def _worker(self, name: str) -> WorkerRoom:
        if name not in self.workers:
            self.workers[name] = WorkerRoom(name)
        return self.workers[name]

    # Changes to the manager's reservations.

    def book(self, reservation: Reservation) -> None:
        """Makes the reservation's booking agree with its present state."""
        workload = reservation.entry.workload
        key, job = workload.key, workload.fleet_job
        if job is None:
            return
        if job.started_at is not None:
            if reservation.worker != job.worker and (loser := self._booked_on.get(key)):
                loser.slow_until = self.now + _PASSED_OVER_FOR
            reservation.worker = job.worker
        elif job.stalled:
            reservation.worker = ""
        was_unbooked = key in self.unbooked
        earlier = self._unbook(key) or self._lifted.pop(key, None)
        is_racing = job.started_at is None and not reservation.evicted
        if is_racing and job.charge_raised and not reservation.raise_checked:
            self.raised[key] = reservation
        if reservation.worker:
            self._add_booking(reservation, self._worker(reservation.worker))
            self.drop_hold_of(key)
            if job.started_at is not None and not (earlier and earlier[1].started_at is not None):
                self._trust_again(self.workers[reservation.worker], reservation)
        elif is_racing and not reservation.promised:
            self.unbooked[key] = reservation
            if not was_unbooked:
                self._notices[key] = None
        if earlier:
            self._free(key, *earlier)

    def release(self, key: Key, *, ends: bool = True) -> None:
        """Removes a booking. Pass `ends=False` if `book` follows at once."""
        earlier = self._unbook(key)
        if earlier and ends:
            self._free(key, *earlier)
        elif earlier:
            self._lifted[key] = earlier
        if ends:
            self.drop_hold_of(key)

    def _add_booking(self, reservation: Reservation, worker: WorkerRoom) -> None:
        workload = reservation.entry.workload
        key, job = workload.key, workload.fleet_job
        assert job is not None
        booking = Booking(
            reservation,
            self._usage_on(worker, reservation),
            is_held=not reservation.promised,
            is_planned=not reservation.evicted,
            started_at=job.started_at,
            ends_at=(job.started_at or reservation.admission.reserved_at) + job.time_limit,
        )
        self._booked_on[key] = worker
        worker.add(key, booking, self.now)
        self._estimate_at[worker] = 0.0
        if reservation.room_cleared and job.started_at is None and not reservation.evicted:
            worker.cleared_for.add(key)
            self._notify_unbooked()

    def _usage_on(self, worker: WorkerRoom, reservation: Reservation) -> Usage:
        workload = reservation.entry.workload
        queue, admitted = self.source.admission_on(workload.key, worker.name)
        if (pool := worker.pools.get(queue)) is None:
            return {}
        if admitted is not None:
            return {pool.counter(key): amount for key, amount in admitted.items()}
        request = self.request_of(reservation)
        parts = list(parts_in(pool, request.totals, request.options.flavors))
        preferences = (free_at_once, QuotaCounter.free, QuotaCounter.capacity)
        return next(filter(None, (first_fit(parts, free) for free in preferences)), {})

    def _unbook(self, key: Key) -> tuple[WorkerRoom, Booking] | None:
        self.unbooked.pop(key, None)
        self.raised.pop(key, None)
        if (worker := self._booked_on.pop(key, None)) is None:
            return None
        if key in worker.cleared_for:
            self._notify_unbooked()
            self._retry_due |= worker.bookings[key].is_held
        self._estimate_at[worker] = 0.0
        return worker, worker.remove(key)

    def _free(self, key: Key, worker: WorkerRoom, earlier: Booking) -> None:
        """Retries the waiting jobs if this job now takes less room on the worker than `earlier`."""
        present, freed = worker.bookings.get(key), Counter(earlier.usage)
        if present and not (freed := freed - Counter(present.usage)):
            return
        # A job that the worker has declined was never in its status.
        job = earlier.reservation.entry.workload.fleet_job
        if earlier.is_held and not (job and job.stalled):
            worker.expect_stale_status(freed, self.now)
        if earlier.started_at is not None:
            worker.refused.clear()
        self.retry()

    def booked_worker(self, key: Key) -> str:
        worker = self._booked_on.get(key)
        return worker.name if worker else ""

    def booking_of(self, key: Key) -> Booking | None:
        worker = self._booked_on.get(key)
        return worker.bookings[key] if worker else None

    def _reservation_of(self, key: Key) -> Reservation | None:
        booking = self.booking_of(key)
        return booking.reservation if booking else self.unbooked.get(key)

    def has_charged(self, key: Key, per_pod: Mapping[str, Mapping[str, int]]) -> bool:
        """Whether the job is now charged for these requests per pod, and that charge fits."""
        reservation = self._reservation_of(key)
        if reservation is None or reservation.evicted or not reservation.raise_checked:
            return False
        return all(
            pod_set.usage.get(resource, 0) >= amount * pod_set.count
            for pod_set in reservation.admission.pod_sets
            for resource, amount in per_pod.get(pod_set.name, {}).items()
        )

    def is_arriving(self, key: Key) -> bool:
        """Whether room was preempted or collected for the job, and it has yet to start there."""
        return key in self._booked_on and key in self._booked_on[key].cleared_for

    def can_stop(self, reservation: Reservation) -> bool:
        """Whether evicting it would free anything. A job on an unreachable worker runs on."""
        worker = self._booked_on.get(reservation.entry.workload.key)
        job = reservation.entry.workload.fleet_job
        return worker is None or job is None or job.started_at is None or worker.spec.reachable

    # Holds.

    def hold_of(self, key: Key) -> Hold | None:
        holds = self.holds.values()
        return next((hold for hold in holds if hold.place.entry.workload.key == key), None)

    def set_hold(self, worker: str, hold: Hold | None) -> bool:
        """Sets or removes the hold on a worker. Returns whether the holder has changed."""
        old = self.holds.pop(worker, None)
        if hold is not None:
            self.holds[worker] = hold
        if old and hold and old.place.entry is hold.place.entry:
            # More jobs may pass a holder that borrows.
            self._retry_due |= hold.place.borrows and not old.place.borrows
            return False
        if old is not None:
            old.place.entry.collects_on = ""
            self.retry()
        self._notify_unbooked()
        return old is not None or hold is not None

    def drop_hold_of(self, key: Key) -> None:
        if self.holds and (hold := self.hold_of(key)):
            self.set_hold(hold.prospect.worker.name, None)

    def is_held_against(self, key: Key, name: str) -> bool:
        """Whether a racing job must stay off this worker, whose room is kept for another job."""
        worker, hold = self.workers.get(name), self.holds.get(name)
        if worker is None or key in worker.bookings:
            return False
        if worker.cleared_for or hold is None:
            return bool(worker.cleared_for)
        if (reservation := self._reservation_of(key)) is None:
            return False
        request, place = self.request_of(reservation), place_of(reservation)
        prospect = next((p for p in self.prospects(request) if p.worker is worker), None)
        return bool(
            prospect and not hold.lets_pass(place, prospect, prospect.later or {}, self.now)
        )

    def notify(self, key: Key) -> None:
        self._notices[key] = None

    def _notify_unbooked(self) -> None:
        self._notices.update(dict.fromkeys(self.unbooked))

    def take_notices(self) -> list[Key]:
        """Returns the racing Workloads for which the forecast has changed since the last call."""
        notices, self._notices = self._notices, {}
        return list(notices)

    # What a job requests, and how it fits on each worker.

    def request(self, workload: Workload, counts: Sequence[int], flavors: Sequence[str]) -> Request:
        """Returns the job's request at these pod counts, from the cache if a like job has one.

        `flavors` are those that the manager charges, or would charge.
        """
        job, totals = workload.fleet_job, totals_of(workload.pod_sets, counts)
        queue = workload.key.namespace, workload.local_queue
        size = (*queue, job and job.constraints, *(tuple(total.items()) for total in totals))
        # Workers are ruled out by the size that was asked for, whatever `counts` are.
        asked = tuple((pod_set.count, pod_set.min_count) for pod_set in workload.pod_sets)
        identity = size, asked, workload.required_flavors, workload.gated, *flavors
        request = self._requests.pop(identity, None)
        if request is None or request.options.valid_until <= self.now:
            options = self.source.options(workload.key, flavors, self.now)
            self.steps += _STEPS_PER_NEW_OPTION * len(self.workers)
            request = Request(size, totals, options)
            del self._outdated[-1:]
            if len(self._requests) >= _MAX_CACHED_REQUESTS:
                del self._requests[next(iter(self._requests))]
        self._requests[identity] = request
        return request

    def request_of(self, reservation: Reservation) -> Request:
        workload, assigned = reservation.entry.workload, reservation.admission.pod_sets
        pairs = zip(workload.pod_sets, assigned, strict=False)
        counts = [min(needed_count(pod_set), granted.count) for pod_set, granted in pairs]
        return self.request(workload, counts, flavors_in(reservation.usage))

    def prospects(self, request: Request, waited: float = math.inf) -> Iterator[Prospect]:
        """Yields the job's prospect on each worker that it may use after waiting for so long."""
        for option in request.options.workers:
            if option.opens_after <= waited and (prospect := self.prospect(request, option)):
                yield prospect

    def prospect(self, request: Request, option: Option) -> Prospect | None:
        self.steps += 1
        return request.prospect(option, self.workers.get(option.worker))

    def record_refusals(self, reservation: Reservation) -> float:
        """Stops trusting the workers that show room for a job which none of them has admitted.

        Room that was held or came free later gets some time first. Returns when to call again.
        """
        request, workload = self.request_of(reservation), reservation.entry.workload
        before, since = reservation.room_since, {}
        for prospect in self.prospects(request, max(0.0, self.now - workload.queued_at)):
            worker = prospect.worker
            if prospect.now is None or request.size in worker.refused:
                continue
            if before is None and worker.name not in self.holds:
                worker.refused.add(request.size)
            elif not self.is_held_against(workload.key, worker.name):
                since[worker.name] = (before or {}).get(worker.name, self.now)
                if self.now >= since[worker.name] + _DECLINED_AFTER:
                    del since[worker.name]
                    worker.refused.add(request.size)
                    self.retry()
        reservation.room_since = since
        return min(since.values(), default=math.inf) + _DECLINED_AFTER

    def _trust_again(self, winner: WorkerRoom, reservation: Reservation) -> None:
        if winner.refused and (size := self.request_of(reservation).size) in winner.refused:
            winner.refused.remove(size)
            self.retry()


def flavors_in(usage: Usage) -> list[str]:
    return sorted({counter.key.flavor for counter in usage})


def place_of(reservation: Reservation) -> Place:
    return place_in_line(reservation.entry, reservation.queue, reservation.usage)
