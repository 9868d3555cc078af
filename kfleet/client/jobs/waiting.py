"""Waits for jobs to end or to start, and gives their results with an exit code."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit
from kfleet.client.jobs.lookup import refresh
from kfleet.client.jobs.progress import has_tasks
from kfleet.client.jobs.runs import RunError, Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.session import Session

_SHORTEST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0
_LONGEST_PAUSE_WITH_PROGRESS = 2.0
_OUTAGE_TIMEOUT = 300.0


class JobPoller:
    """Polls one job: often just after it has changed, and less often as it stays the same."""

    def __init__(
        self,
        session: Session,
        job: Summary,
        *,
        announce: bool,
        is_result: Callable[[State], bool] = lambda state: state.has_ended,
        outage_timeout: float = _OUTAGE_TIMEOUT,
        on_poll: Callable[[Summary], None] | None = None,
    ) -> None:
        """With `announce`, a new state goes to `session.notify` unless `is_result` holds for it.

        `outage_timeout` is for how many seconds the API server may fail before polling gives up.
        `on_poll` receives the job each time that `until` has read it.
        """
        self.job = job
        self._session = session
        self._announce = announce
        self._is_result = is_result
        self._outage_timeout = outage_timeout
        self._on_poll = on_poll
        self._changed = self._answered = time.monotonic()

    @property
    def pause(self) -> float:
        """The seconds to wait before the next poll."""
        shows_progress = (
            self._on_poll and self.job.state is State.RUNNING and has_tasks(self.job.job)
        )
        longest = _LONGEST_PAUSE_WITH_PROGRESS if shows_progress else _LONGEST_PAUSE
        return min(_SHORTEST_PAUSE + (time.monotonic() - self._changed) / 20, longest)

    async def refresh(self) -> None:
        """Reads the job again. A temporary error, as from a restarting API server, is ignored."""
        try:
            job = (await refresh(self._session, self.job)).after(self.job)
        except ApiError as error:
            is_temporary = error.status in (0, 429) or error.status >= 500
            if not is_temporary or time.monotonic() - self._answered > self._outage_timeout:
                raise
            return
        self._answered = time.monotonic()
        if job.state != self.job.state or (job.worker != self.job.worker and not job.spread):
            self._changed = self._answered
            if self._announce and not self._is_result(job.state):
                self._session.notify(describe_state(job))
        self.job = job

    async def until(self, holds: Callable[[State], bool]) -> Summary:
        """Polls until `holds` is true of the job's state, and returns the job."""
        while not holds(self.job.state):
            if self._on_poll:
                self._on_poll(self.job)
            await asyncio.sleep(self.pause)
            await self.refresh()
        return self.job


def describe_state(job: Summary) -> str:
    return f"{job.name}: {job.state}" + (f" on {job.worker}" if job.worker else "")


@dataclass(frozen=True, slots=True)
class JobResult:
    """The end of a wait for one job."""

    job: Summary
    container_exit_code: int | None = None
    """The exit code of the container that failed last, if the job failed and that is known."""

    @property
    def is_success(self) -> bool:
        """Whether the job succeeded or, if the wait was only for its start, is running."""
        return self.job.state in (State.SUCCEEDED, State.RUNNING)

    @property
    def exit_code(self) -> int:
        """The code for a process to exit with: 0, the container's own, or else 1."""
        if self.is_success:
            return 0
        code = self.container_exit_code
        return code if code and 0 < code < 256 else Exit.FAILED


async def wait_for_results(
    session: Session,
    jobs: Sequence[Summary],
    *,
    running: bool = False,
    on_poll: Callable[[Summary], None] | None = None,
) -> AsyncIterator[JobResult]:
    """Yields each job's result, in the order given, once it has ended or, with `running`, runs."""

    def is_enough(state: State) -> bool:
        return state.has_ended or (running and state is State.RUNNING)

    for position, job in enumerate(jobs):
        poller = JobPoller(session, job, announce=True, is_result=is_enough, on_poll=on_poll)
        if position:
            await poller.refresh()
        yield await _result_of(session, await poller.until(is_enough))


async def _result_of(session: Session, job: Summary) -> JobResult:
    if job.state is not State.FAILED:
        return JobResult(job)
    try:
        return JobResult(job, (await Runs(session.client).get(job)).exit_code)
    except RunError:
        return JobResult(job)
