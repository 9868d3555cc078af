"""The forecast of an estimate's copy of the engine: only the manager's own jobs come and go."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dispatcher.scheduler.estimates.model import Trial
from dispatcher.scheduler.estimates.snapshot import Snapshot
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import FleetSource, NodeRoom, Options
from dispatcher.scheduler.fleet.worker import Booking, WorkerRoom
from dispatcher.scheduler.model import Amounts, Key, Workload


class FixedSource:
    """Answers as the real source does at the time of the estimate. It never asks an agent."""

    def __init__(self, real: FleetSource, now: float, trial: Trial | None) -> None:
        self._real = real
        self._now = now
        self._trial = trial
        self._local_queues: dict[Key, Key] = {}
        self._worker_queues: dict[tuple[Key, str], str] = {}
        self._bookings: dict[Key, Booking] = {}

    def add(self, workload: Workload, booking: Booking | None = None) -> None:
        self._local_queues[workload.key] = Key(workload.key.namespace, workload.local_queue)
        if booking is not None:
            self._bookings[workload.key] = booking

    def forget_booking(self, key: Key) -> None:
        self._bookings.pop(key, None)

    def options(self, key: Key, charged: Sequence[str], now: float) -> Options:
        if self._trial and key == self._trial.workload.key:
            options = self._trial.options(charged)
        else:
            options = self._real.options(key, charged, self._now)
        for option in options.workers:
            self._worker_queues[self._local_queues[key], option.worker] = option.queue
        return replace(options, valid_until=math.inf)

    def admission_on(self, key: Key, worker: str) -> tuple[str, Amounts | None]:
        if booking := self._bookings.get(key):
            queue = next((counter.node.name for counter in booking.usage), "")
            return queue, {counter.key: amount for counter, amount in booking.usage.items()}
        return self._worker_queues.get((self._local_queues[key], worker), ""), None

    def node_room(
        self, key: Key, worker: str, now: float, flavors: Sequence[str]
    ) -> NodeRoom | None:
        return None

    def ask_about_nodes(self, key: Key, worker: str, now: float, flavors: Sequence[str]) -> bool:
        return False


class FixedForecast(Forecast):
    """Keeps the tenants' usage as the snapshot has it."""

    def load(self, snapshot: Snapshot) -> Iterator[None]:
        self.now = snapshot.now
        for spec in snapshot.workers:
            worker = self.workers[spec.name] = WorkerRoom(spec.name)
            worker.configure(spec)
            worker.estimate_tenants(snapshot.now)
            worker.refused = snapshot.refused[spec.name]
            yield

    def advance(self, now: float) -> bool:
        self._estimate_at.clear()
        return super().advance(now)
