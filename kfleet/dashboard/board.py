"""What every open page shows, kept up to date from the caches one changed job at a time."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, Key, uid_of
from dispatcher.api.store import ClusterView, Stored
from kfleet.client.jobs.listing import JobId, load_jobs, touched_jobs
from kfleet.client.jobs.summary import Position, State, Summary, summarize_all
from kfleet.dashboard import overview

_JOBS_PER_TURN = 200


@dataclass(eq=False, slots=True)
class Subscription:
    """What one page has yet to be sent. However slow the page, this holds each job once."""

    jobs: set[JobId]
    has_news: asyncio.Event = field(default_factory=asyncio.Event)


class Board:
    def __init__(self, view: ClusterView, server: str, namespace: str) -> None:
        """An empty namespace means all."""
        self.view = view
        self.rows: dict[JobId, Json] = {}
        self.overview: Json = {"server": server, "namespace": namespace, "problem": ""}
        self.subscriptions: set[Subscription] = set()
        self._positions: dict[Key, Position] = {}
        self._problems: dict[str, str] = {}
        self._running: dict[JobId, Summary] = {}
        self._touched: set[JobId] = set()
        self._overview_is_stale = True

    def note(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if kind in overview.KINDS:
            self._overview_is_stale = True
        else:
            self._touched |= touched_jobs([(kind, old, new)])

    def set_problem(self, source: str, problem: str) -> None:
        """Why the page may be out of date, by one source. Call it too when a cache has synced."""
        self._problems[source] = problem
        self.overview = self.overview | {"problem": next(filter(None, self._problems.values()), "")}
        self._overview_is_stale = True

    def set_positions(self, positions: dict[Key, Position]) -> None:
        """One admission moves a whole queue, so the jobs are not read again for this."""
        self._positions = positions
        for job_id, row in self.rows.items():
            if row["state"] == State.QUEUED:
                position = positions.get((row["namespace"], row["workload"]))
                if (place := position and position.place) != row["position"]:
                    row["position"] = place
                    self._announce(job_id)

    async def refresh(self) -> None:
        """Takes in what was noted."""
        if self._overview_is_stale:
            self._overview_is_stale = False
            self.overview = self.overview | overview.read_overview(self.view)
            for subscription in self.subscriptions:
                subscription.has_news.set()
        touched, self._touched = self._touched, set()
        for number, job_id in enumerate(touched, 1):
            self._update(job_id)
            if number % _JOBS_PER_TURN == 0:
                await asyncio.sleep(0)

    def summary(self, job_id: JobId) -> Summary | None:
        """None if it is gone, is in no queue, or cannot be read."""
        try:
            jobs, workloads = load_jobs(self.view, {job_id})
            job = next(iter(summarize_all(jobs, workloads, self._positions)), None)
            return job and job.after(self._running.get(job_id))
        except (AttributeError, LookupError, TypeError, ValueError):
            return None

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        subscription = Subscription(set(self.rows))
        subscription.has_news.set()
        self.subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self.subscriptions.remove(subscription)

    def _update(self, job_id: JobId) -> None:
        job = self.summary(job_id)
        if job and job.state is State.RUNNING:
            self._running[job_id] = job
        else:
            self._running.pop(job_id, None)
        row = job and job.to_json() | {"created": job.created, "uid": uid_of(job.job)}
        if row == self.rows.get(job_id):
            return
        if row:
            self.rows[job_id] = row
        else:
            del self.rows[job_id]
        self._announce(job_id)

    def _announce(self, job_id: JobId) -> None:
        for subscription in self.subscriptions:
            subscription.jobs.add(job_id)
            subscription.has_news.set()
