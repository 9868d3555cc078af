"""Waiting for jobs to end, and turning their results into an exit code."""

import asyncio
import time
from collections.abc import Callable

from dispatcher.kube.errors import ApiError
from kfleet.cli.text import note
from kfleet.client.errors import Exit
from kfleet.client.jobs.lookup import refresh
from kfleet.client.jobs.runs import RunError, Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.session import Session

_SHORTEST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0
_OUTAGE_PATIENCE = 300.0


class JobPoller:
    """Reads one job again and again: often while it changes, seldom once it has settled."""

    def __init__(
        self,
        session: Session,
        job: Summary,
        *,
        announce: bool,
        is_result: Callable[[State], bool] = lambda state: state.has_ended,
        patience: float = _OUTAGE_PATIENCE,
    ) -> None:
        """A result is not announced, as the caller reports it. `patience` is for outages."""
        self.job = job
        self._session = session
        self._announce = announce
        self._is_result = is_result
        self._patience = patience
        self._changed = self._answered = time.monotonic()

    @property
    def pause(self) -> float:
        return min(_SHORTEST_PAUSE + (time.monotonic() - self._changed) / 20, _LONGEST_PAUSE)

    async def refresh(self) -> None:
        """A wait of days must outlast a restart of the API server."""
        try:
            job = (await refresh(self._session, self.job)).after(self.job)
        except ApiError as error:
            passing = error.status in (0, 429) or error.status >= 500
            if not passing or time.monotonic() - self._answered > self._patience:
                raise
            return
        self._answered = time.monotonic()
        if (job.state, job.worker) != (self.job.state, self.job.worker):
            self._changed = self._answered
            if self._announce and not self._is_result(job.state):
                note(describe_state(job))
        self.job = job

    async def until(self, holds: Callable[[State], bool]) -> Summary:
        while not holds(self.job.state):
            await asyncio.sleep(self.pause)
            await self.refresh()
        return self.job


def describe_state(job: Summary) -> str:
    return f"{job.name}: {job.state}" + (f" on {job.worker}" if job.worker else "")


async def wait_for_all(session: Session, jobs: list[Summary], *, running: bool = False) -> int:
    """The exit code of the first that did not succeed. With `running`, having started will do."""

    def is_enough(state: State) -> bool:
        return state.has_ended or (running and state is State.RUNNING)

    codes: list[int] = []
    for job in jobs:
        tracker = JobPoller(session, job, announce=True, is_result=is_enough)
        if codes:
            await tracker.refresh()
        codes.append(await report_result(session, await tracker.until(is_enough)))
    return next(filter(None, codes), 0)


async def report_result(session: Session, job: Summary) -> int:
    if job.state in (State.SUCCEEDED, State.RUNNING):
        note(describe_state(job))
        return 0
    try:
        code = (
            (await Runs(session.client).get(job)).exit_code if job.state is State.FAILED else None
        )
    except RunError:
        code = None
    said = f" with exit code {code}" if code else ""
    note(f"{describe_state(job)}{said}. See {job.hint('why')}")
    return code if code and 0 < code < 256 else Exit.FAILED
