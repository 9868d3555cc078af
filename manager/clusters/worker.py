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
"""The limit on watch events of each kind, so that no worker can flood the manager's one thread."""
_ROUND_TRIPS_KEPT = 5


class Worker:
    """A connection to one worker. Regular probes and the state of its watches give its health."""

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
        self._max_missed_probes = health.failure_threshold(probe_interval, probe_timeout)
        self._on_health = on_health
        self._tasks = Tasks()
        self._closed = False
        self._evidence = Evidence()
        # Probes overlap, so each has a number.
        self._last_sent = self._last_heard = self._last_before_reset = 0
        self._watches_suspect = False
        self._round_trips: deque[float] = deque(maxlen=_ROUND_TRIPS_KEPT)

    def round_trip(self) -> float:
        """The seconds that the fastest recent probe took. Slower ones may have been queued."""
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
            if evidence.unanswered == self._max_missed_probes + 1:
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
            # Whatever dropped this probe may have silently dropped a watch's connection too.
            if error.reason == "Timeout" and number > self._last_before_reset:
                self._watches_suspect = True
        if number > max(self._last_heard, self._last_before_reset):
            self._last_heard = number
            await self._take_result(problem)

    async def _take_result(self, problem: Problem | None) -> None:
        evidence = self._evidence
        if problem is None:
            after_outage = evidence.unanswered > self._max_missed_probes
            if after_outage:
                await self._drop_connections()
            if after_outage or self._watches_suspect:
                self._watches_suspect = False
                self.cluster.restart_watches()
            evidence.unanswered = 0
        evidence.answered, evidence.probe_problem = problem is None, problem
        self._judge()

    async def _drop_connections(self) -> None:
        """Fails the requests that still wait on connections from before or during an outage."""
        self._last_before_reset = self._last_sent
        await self.cluster.client.reset_connections()

    def _judge(self) -> None:
        evidence = self._evidence
        required = [
            informer for informer in self.cluster.informers.values() if not informer.optional
        ]
        # Optional kinds are listed once first, or a new connection would seem to lack them.
        tried = evidence.watching or self.cluster.is_synced
        was_watching = evidence.watching
        evidence.watching = tried and all(informer.watching for informer in required)
        if was_watching or evidence.watching:
            evidence.unwatched = 0
        problems = [
            health.request_problem(error.status, error.reason, error.message, informer.kind.plural)
            for informer in required
            if (error := informer.problem)
        ]
        evidence.watch_problem = max(problems, key=lambda problem: problem.lasting, default=None)
        verdict = health.judge(self.health, evidence, self._max_missed_probes, time.time())
        if verdict != self.health and not self._closed:
            self.health = verdict
            self._on_health()
