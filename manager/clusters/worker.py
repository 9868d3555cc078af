"""One connection to one worker: its own client, caches, tasks and probes."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

from dispatcher.controller.cluster import Cluster
from dispatcher.kube.client import ApiError, Client
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.health import Evidence, Problem
from dispatcher.tasks import Tasks

_EVENTS_PER_SECOND = 1000
"""Of each kind. All workers share the manager's one thread, so none may flood it."""
_ROUND_TRIPS_KEPT = 5


class Worker:
    def __init__(
        self,
        client: Client,
        probe_interval: float,
        probe_timeout: float,
        on_health: Callable[[], None],
    ) -> None:
        self.name = client.name
        self.cluster = Cluster(client, events_per_second=_EVENTS_PER_SECOND)
        self.health = health.connecting(time.time())
        self.version: tuple[int, int] | None = None
        self._probe_interval = probe_interval
        self._probe_timeout = probe_timeout
        self._patience = health.failure_threshold(probe_interval, probe_timeout)
        self._on_health = on_health
        self._tasks = Tasks()
        self._closed = False
        self._evidence = Evidence()
        # Probes overlap, so each has a number.
        self._last_sent = self._last_heard = self._last_before_reset = 0
        self._watches_suspect = False
        self._round_trips: deque[float] = deque(maxlen=_ROUND_TRIPS_KEPT)

    def round_trip(self) -> float:
        """Of the quickest recent probe, as the others may have waited for a busy server."""
        return min(self._round_trips, default=0.0)

    def spawn(self, name: str, run: Callable[[], Awaitable[None]]) -> None:
        """Starts a supervised task that lives as long as this connection."""
        if not self._closed:
            self._tasks.spawn(f"{self.name}: {name}", run)

    def start(self) -> None:
        self.cluster.on_state(self._judge)
        self.spawn("caches", self.cluster.run)
        self.spawn("probes", self._send_probes)

    async def close(self) -> None:
        self._closed = True
        try:
            await self._tasks.stop()
        finally:
            self.cluster.forget()
            await self.cluster.client.close()

    async def _send_probes(self) -> None:
        evidence = self._evidence
        while True:
            evidence.unanswered += 1
            evidence.unwatched += 1
            if evidence.unanswered == self._patience + 1:
                evidence.answered = False
                self._judge()
                await self._drop_connections()
            self._judge()
            self._last_sent += 1
            self.spawn("probe", partial(self._probe, self._last_sent))
            await asyncio.sleep(self._probe_interval)

    async def _probe(self, number: int) -> None:
        sent = time.monotonic()
        try:
            self.version = await self.cluster.client.version(
                timeout=self._probe_timeout, retry=False
            )
            self._round_trips.append(time.monotonic() - sent)
            problem = health.version_problem(self.version)
        except ApiError as error:
            problem = health.request_problem(error.status, error.reason, error.message)
            # Whatever swallowed this probe may have swallowed a watch's connection too.
            if error.reason == "Timeout" and number > self._last_before_reset:
                self._watches_suspect = True
        if number > max(self._last_heard, self._last_before_reset):
            self._last_heard = number
            await self._take_result(problem)

    async def _take_result(self, problem: Problem | None) -> None:
        evidence = self._evidence
        if problem is None:
            after_outage = evidence.unanswered > self._patience
            if after_outage:
                await self._drop_connections()
            if after_outage or self._watches_suspect:
                self._watches_suspect = False
                self.cluster.restart_watches()
            evidence.unanswered = 0
        evidence.answered, evidence.probe_problem = problem is None, problem
        self._judge()

    async def _drop_connections(self) -> None:
        """Frees whatever still waits on a connection from before, or from during, an outage."""
        self._last_before_reset = self._last_sent
        await self.cluster.client.reset_connections()

    def _judge(self) -> None:
        evidence = self._evidence
        required = [each for each in self.cluster.informers.values() if not each.optional]
        # An optional kind gets one try first, lest a new connection seem to lack it.
        tried = evidence.watching or self.cluster.is_synced
        was_watching = evidence.watching
        evidence.watching = tried and all(each.watching for each in required)
        if was_watching or evidence.watching:
            evidence.unwatched = 0
        problems = [
            health.request_problem(error.status, error.reason, error.message, each.kind.plural)
            for each in required
            if (error := each.problem)
        ]
        evidence.watch_problem = max(problems, key=lambda problem: problem.lasting, default=None)
        verdict = health.judge(self.health, evidence, self._patience, time.time())
        if verdict != self.health and not self._closed:
            self.health = verdict
            self._on_health()
