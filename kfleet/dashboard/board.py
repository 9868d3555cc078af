"""Holds the rows and the overview that every open page shows, and updates the jobs that change."""

import asyncio
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, Key, uid_of
from dispatcher.api.store import ClusterView, Stored
from kfleet.client.jobs.estimates import Estimates
from kfleet.client.jobs.listing import JobId, load_jobs, touched_jobs
from kfleet.client.jobs.summary import Position, State, Summary, summarize_all
from kfleet.dashboard import overview
from kfleet.dashboard.outputs import has_outputs

_JOBS_PER_TURN = 200


@dataclass(eq=False, slots=True)
class Subscription:
    """The changed jobs that one page has not been sent yet. A slow page gets only the latest."""

    jobs: set[JobId]
    has_changes: asyncio.Event = field(default_factory=asyncio.Event)


class Board:
    """The state that all open pages share. `feed` updates it, and each `Viewer` subscribes."""

    def __init__(
        self, view: ClusterView, server: str, namespace: str, log: Callable[[str], None]
    ) -> None:
        """An empty namespace means all namespaces. `log` receives a line for each bug."""
        self.view = view
        self.rows: dict[JobId, Json] = {}
        self.overview: Json = {"server": server, "namespace": namespace, "problem": ""}
        self.subscriptions: set[Subscription] = set()
        self._log = log
        self._logged_bugs: set[tuple[str, str]] = set()
        self._positions: dict[Key, Position] = {}
        self._estimates = Estimates()
        self._problems: dict[str, str] = {}
        self._running: dict[JobId, Summary] = {}
        self._touched: set[JobId] = set()
        self._overview_is_stale = True

    def record_change(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        """Records that an object has changed. `refresh` applies the change later."""
        if kind in overview.KINDS:
            self._overview_is_stale = True
        else:
            self._touched |= touched_jobs([(kind, old, new)])

    def set_problem(self, source: str, problem: str) -> None:
        """Records why one source of data is out of date, or with an empty string that it is not."""
        self._problems[source] = problem
        self.overview = self.overview | {"problem": next(filter(None, self._problems.values()), "")}
        self._overview_is_stale = True

    def set_positions(self, positions: dict[Key, Position]) -> None:
        """Updates the rows' positions in place, as one admission moves every job of a queue."""
        self._positions = positions
        for job_id, row in self.rows.items():
            if row["state"] == State.QUEUED:
                position = positions.get((row["namespace"], row["workload"]))
                if (place := position and position.place) != row["position"]:
                    row["position"] = place
                    self._notify_subscribers(job_id)

    def set_estimates(self, estimates: Estimates) -> None:
        """Records the jobs whose estimates have changed. `refresh` updates their rows."""
        before, after = self._estimates.by_workload, estimates.by_workload
        self._estimates = estimates
        for job_id, row in self.rows.items():
            key = row["namespace"], row["workload"]
            if before.get(key) != after.get(key):
                self._touched.add(job_id)

    async def refresh(self) -> None:
        """Applies the changes that were recorded, and tells the subscribers."""
        if self._overview_is_stale:
            self._overview_is_stale = False
            with self._logging_bugs("the workers and queues"):
                self.overview = self.overview | overview.read_overview(self.view)
            for subscription in self.subscriptions:
                subscription.has_changes.set()
        touched, self._touched = self._touched, set()
        for number, job_id in enumerate(touched, 1):
            self._update(job_id)
            if number % _JOBS_PER_TURN == 0:
                await asyncio.sleep(0)

    def summary(self, job_id: JobId) -> Summary | None:
        """Returns the job's summary, or None if the job is gone, in no queue or unreadable."""
        with self._logging_bugs(_describe(job_id)):
            jobs, workloads = load_jobs(self.view, {job_id})
            summaries = summarize_all(jobs, workloads, self._positions)
            job = next(iter(self._estimates.add_to(summaries)), None)
            return job and job.after(self._running.get(job_id))
        return None

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        """Subscribes one page. At first, every job counts as changed."""
        subscription = Subscription(set(self.rows))
        subscription.has_changes.set()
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
        row = None
        with self._logging_bugs(_describe(job_id)):
            row = job and job.to_json() | {"created": job.created, "uid": uid_of(job.job)}
            if job and row and has_outputs(job.job):
                row["hasOutputs"] = True
        if row == self.rows.get(job_id):
            return
        if row:
            self.rows[job_id] = row
        else:
            del self.rows[job_id]
        self._notify_subscribers(job_id)

    def _notify_subscribers(self, job_id: JobId) -> None:
        for subscription in self.subscriptions:
            subscription.jobs.add(job_id)
            subscription.has_changes.set()

    @contextmanager
    def _logging_bugs(self, subject: str) -> Iterator[None]:
        """Logs any exception once and suppresses it, so that the other objects are still shown.

        The API server has validated each object, so failing to read one is a bug in kfleet.
        """
        try:
            yield
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{frame.filename}, line {frame.lineno}"
            if (subject, where) not in self._logged_bugs:
                self._logged_bugs.add((subject, where))
                self._log(f"Cannot show {subject}, due to a bug in kfleet: {error!r} at {where}")


def _describe(job_id: JobId) -> str:
    kind, namespace, name = job_id
    return f"{kind} {namespace}/{name}"
