"""Reads a job's logs, and follows them from pod to pod and from attempt to attempt."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dispatcher.api.objects import Json
from dispatcher.api.reports.runs import container_of
from dispatcher.tasks import cancel
from kfleet.client.errors import Exit, KfleetError, not_found, usage_error
from kfleet.client.jobs.logs.pod_log import MergedOutput, OpenLog, PodLog, Stream
from kfleet.client.jobs.runs import Run, RunError, Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.jobs.waiting import JobPoller
from kfleet.client.session import Session

MAX_FOLLOWED = 8
_TIMEOUT_AFTER_END = 60.0
"""How long the rest of an ended job's log is waited for. Until it ends, there is no limit."""
_BRIEF_OUTAGE = 2.0
"""A failure that lasts less than this, such as one dropped connection, is not reported."""
_LONGEST_PAUSE = 2.0
_SUSPICIOUS_SILENCE = 10.0
_NOT_PLACED = (State.QUEUED, State.PARKED, State.RACING, State.PAUSED)
# A worker reports the pods' names, and they must not bring control characters into the output.
_NOT_IN_A_NAME = re.compile(r"[^\w.-]", re.ASCII)
_EMPTY = (
    "The log is empty. Output is also missing just after a node has rotated the log, and while it"
    " holds back an unfinished line, such as a progress bar of less than 16 KiB."
)


@dataclass(frozen=True, slots=True)
class LogOptions:
    """Which of a job's logs to read, and how to show them."""

    container: str = ""
    attempt: int = 0
    """0 means the latest attempt."""
    index: int | None = None
    all_pods: bool = False
    prefix: bool = False
    """Whether each line starts with the name of its pod."""
    tail: int | None = None
    timestamps: bool = False
    quiet: bool = False
    """Whether to leave out routine remarks, such as which worker runs the first attempt."""
    mention_flags: bool = True
    """Whether a remark about the pods that are shown names the flags that choose others."""


class LogReader:
    """Copies the logs of one job to `write`, either once or until the job ends."""

    def __init__(
        self,
        session: Session,
        job: Summary,
        options: LogOptions,
        write: Callable[[bytes], None],
        tell: Callable[[str], None] | None = None,
        report: Callable[[str], None] | None = None,
    ) -> None:
        """`tell` receives remarks about this point of the log, such as a gap or a new attempt.

        `report` receives the reason why following is interrupted, and an empty string once it
        resumes. By default both go to `session.notify`.
        """
        self.job = job
        self._session = session
        self._runs = Runs(session.client)
        self._options = options
        self._output = MergedOutput(write)
        self._tell = tell or session.notify
        self._report = report or self._notify_of_problem
        self._attempt = options.attempt or job.attempt or 1
        # The tail applies to the pods that exist now. Later pods' logs are shown in full.
        self._tail = None if job.state in _NOT_PLACED and not options.attempt else options.tail
        self._logs: dict[str, PodLog] = {}
        """The logs of the attempt that is being shown, by the pod's UID."""
        self._has_shown_any = False
        self._told: set[str] = set()
        self._reported = ""
        self._failing_since = math.inf
        self._last_seen_running = 0.0

    async def read(self) -> None:
        """Writes the logs as they are now, and returns."""
        self._tail = self._options.tail
        run = await self._run(self._options.attempt)
        for cause in run.unreachable:
            self._tell(f"Some of the job's pods are left out: {cause}")
        if not (pods := self._chosen(run)):
            raise self._no_logs(run)
        for pod in pods:
            log = self._log_of(pod)
            await log.read(*self._stream_of(run, pod))
            log.lines.end_line()
        if self._tail != 0 and all(log.lines.is_empty for log in self._logs.values()):
            self._tell(_EMPTY)

    async def follow(self, *, announce: bool = False) -> Summary:
        """Writes the logs until the job or the chosen attempt has ended, and returns the job."""
        poller = JobPoller(self._session, self.job, announce=announce, outage_timeout=math.inf)
        try:
            while not await self._follow_round():
                pause = min(poller.pause, _LONGEST_PAUSE) if self._logs else poller.pause
                await asyncio.sleep(pause)
                await poller.refresh()
                self.job = poller.job
            self._set_problem("")
            return self.job
        finally:
            await cancel(*self._readings())

    async def _follow_round(self) -> bool:
        """Starts streams for new pods and collects ended ones. Returns whether all has been shown.

        The job is read before its pods, so that no pod can be missed once the job has ended.
        """
        job, attempt = self.job, self._options.attempt
        is_over = job.state.has_ended or 0 < attempt < (job.attempt or 0)
        self._collect_readings()
        if job.state in _NOT_PLACED and not is_over:
            self._set_problem("")
            return False
        try:
            run = await self._run(attempt)
        except RunError as error:
            if error.exit_code == Exit.FORBIDDEN or (attempt and error.exit_code == Exit.NOT_FOUND):
                raise
            self._tolerate(error, is_over)
            return False
        while self._attempt < run.attempt:
            await self._finish_attempt()
        self._start_readings(run, is_over)
        if is_over and not (self._has_shown_any or run.unreachable):
            raise self._no_logs(run)
        if is_over and (readings := self._readings()):
            self._reopen_silent_streams()
            await asyncio.wait(readings, timeout=_LONGEST_PAUSE)
            self._collect_readings()
        problems = [*run.unreachable, *(log.problem for log in self._logs.values())]
        if problem := next(filter(None, problems), ""):
            self._tolerate(RunError(problem, exit_code=Exit.UNREACHABLE), is_over)
        else:
            self._set_problem("")
        return is_over and not run.unreachable and all(log.done for log in self._logs.values())

    def _start_readings(self, run: Run, is_over: bool) -> None:
        for pod in self._chosen(run):
            if pod["uid"] not in self._logs:
                self._introduce(run, pod)
            log = self._log_of(pod)
            if log.done or log.reading:
                continue
            if len(self._readings()) >= MAX_FOLLOWED:
                self._tell_once(f"Following {MAX_FOLLOWED} pods at a time; the others come later.")
                continue
            has_ended = is_over or run.kept or "kept" in pod
            has_ended |= pod["phase"] in ("Succeeded", "Failed")
            following = log.follow(*self._stream_of(run, pod), is_over=has_ended)
            log.reading = asyncio.create_task(following)
        self._tail = None
        # The pods of an attempt that is stopping may come back in a moment, from the archive.
        if not run.unreachable and (is_over or self.job.state is not State.STOPPING):
            present = {pod["uid"] for pod in self._chosen(run)}
            for uid, log in self._logs.items():
                if not (uid in present or log.done or log.reading):
                    log.close()
        logs = self._logs.values()
        is_silent = all(log.lines.is_empty and log.silent_for > _SUSPICIOUS_SILENCE for log in logs)
        if logs and is_silent and not self._options.quiet:
            self._tell_once(_EMPTY)

    async def _finish_attempt(self) -> None:
        """Writes the rest of the logs of an attempt that is over, and moves on to the next."""
        self._reopen_silent_streams()
        await asyncio.gather(*self._readings())
        self._collect_readings()
        try:
            run = await self._run(self._attempt)
        except RunError:
            run = Run(self._attempt)
        for pod in self._chosen(run):
            if pod["uid"] not in self._logs:
                self._introduce(run, pod)
            if not (log := self._log_of(pod)).done:
                await log.follow(*self._stream_of(run, pod), is_over=True)
        for log in self._logs.values():
            if not log.done:
                log.close()
        if not self._logs:
            why = run.archive_problem and f"its log cannot be read now: {run.archive_problem}"
            self._tell(f"Attempt {self._attempt} has ended, and {why or 'no log of it is left'}.")
        self._attempt, self._logs, self._tail = self._attempt + 1, {}, None

    def _introduce(self, run: Run, pod: Json) -> None:
        if not self._logs:
            if run.attempt > 1 or (run.attempt and not self._options.quiet):
                self._tell(f"Attempt {run.attempt}, on worker {run.worker}:")
        elif not self._options.all_pods:
            self._tell(f"Pod {pod['name']} takes over:")

    def _tolerate(self, error: RunError, is_over: bool) -> None:
        """Reports an error that lasts. Raises it only if the job has ended and the time is up."""
        now = time.monotonic()
        self._failing_since = min(self._failing_since, now)
        if not is_over:
            self._last_seen_running = now
        lasted = now - max(self._failing_since, self._last_seen_running)
        if is_over and lasted > (_TIMEOUT_AFTER_END if self._has_shown_any else _BRIEF_OUTAGE):
            raise error
        if now - self._failing_since > _BRIEF_OUTAGE:
            self._set_problem(error.cause)

    def _set_problem(self, problem: str) -> None:
        if not problem and self._failing_since < math.inf:
            self._failing_since = math.inf
            self._reopen_silent_streams()
        if problem != self._reported:
            self._reported = problem
            self._report(problem)

    def _notify_of_problem(self, problem: str) -> None:
        interrupted = f"The log is interrupted, and will resume: {problem}"
        self._session.notify(interrupted if problem else "The log resumes.")

    def _reopen_silent_streams(self) -> None:
        for log in self._logs.values():
            log.reopen_if_silent()

    def _stream_of(self, run: Run, pod: Json) -> tuple[OpenLog, Json]:
        container = container_of(pod, self._options.container) or {}
        where = (self.job, run.attempt, pod["name"], container["name"])
        if "archived" not in pod:
            return partial(self._runs.log, *where), container

        def open_archived(options: dict[str, str]) -> Stream:
            return self._runs.log(*where, options | {"podUID": pod["uid"]})

        return open_archived, container | {"archived": True}

    async def _run(self, attempt: int) -> Run:
        job, options = self.job, self._options
        if options.attempt and not job.is_dispatched:
            raise usage_error(f"job {job.name} runs on this cluster, so it has no attempts")
        if options.attempt and job.spread:
            raise usage_error(f"job {job.name} is spread over workers, so it has no attempts")
        run = await self._runs.get_with_archived(job, attempt, options.index)
        if run.omitted and options.all_pods:
            self._tell_of_choice(f"{run.omitted} pods are left out", "ask for them with --index")
        return run

    def _chosen(self, run: Run) -> list[Json]:
        """Returns the pods to show: all that have a log, or else those of one completion index.

        That index is the one being followed, or else one that made the job fail, or else the first.
        """
        name = self._options.container
        known = [container["name"] for pod in run.pods for container in pod["containers"]]
        if name and known and name not in known:
            raise not_found("container", name, known)
        pods = [pod for pod in run.pods if _has_log(container_of(pod, name))]
        if self._options.all_pods or len(pods) < 2:
            return pods
        followed = [pod for pod in pods if pod["uid"] in self._logs]
        failed = [
            pod for pod in pods if pod["phase"] == "Failed" and self.job.state is State.FAILED
        ]
        first = (followed or failed or pods)[0]
        same_index = [pod for pod in pods if pod["index"] == first["index"]]
        # Another pod is chosen only if it replaces a failed one.
        chosen = next((pod for pod in same_index if pod["phase"] != "Failed"), same_index[-1])
        if not self._has_shown_any:
            showing = f"Showing pod {chosen['name']} of {len(pods)}"
            self._tell_of_choice(showing, "see --index, --all-pods")
        return [*(pod for pod in followed if pod is not chosen), chosen]

    def _log_of(self, pod: Json) -> PodLog:
        if pod["uid"] not in self._logs:
            self._has_shown_any = True
            self._logs[pod["uid"]] = PodLog(
                pod,
                self._output,
                self._tell,
                prefix=f"[{_NOT_IN_A_NAME.sub('', pod['name'])}] " if self._options.prefix else "",
                tail=self._tail,
                timestamps=self._options.timestamps,
            )
        return self._logs[pod["uid"]]

    def _readings(self) -> list[asyncio.Task[None]]:
        return [log.reading for log in self._logs.values() if log.reading]

    def _collect_readings(self) -> None:
        for log in self._logs.values():
            if log.reading and log.reading.done():
                reading, log.reading = log.reading, None
                reading.result()

    def _tell_once(self, line: str) -> None:
        if line not in self._told:
            self._told.add(line)
            self._tell(line)

    def _tell_of_choice(self, remark: str, flags: str) -> None:
        self._tell_once(f"{remark}; {flags}." if self._options.mention_flags else f"{remark}.")

    def _no_logs(self, run: Run) -> KfleetError:
        job, options = self.job, self._options
        if run.unreachable:
            return RunError(run.unreachable[0], "Try again when it is back.", Exit.UNREACHABLE)
        if run.archive_problem and not run.pods and job.state not in _NOT_PLACED:
            return RunError(run.archive_problem, "Try again when it is back.", Exit.UNREACHABLE)
        if options.index is not None and not run.pods:
            cause, next_step = f"no pod with index {options.index}", "Try --all-pods."
        elif job.state.has_ended or 0 < run.attempt < (job.attempt or 0):
            cause = "no log left" if not run.pods else "no container that started"
            next_step = f"See {job.hint('why')}"
        else:
            cause = f"no log yet, as it is {job.state}"
            next_step = f"Wait for it with -f, or see {job.hint('why')}"
        return RunError(f"job {job.name} has {cause}", next_step, Exit.NOT_FOUND)


def _has_log(container: Json | None) -> bool:
    return container is not None and (container["state"] != "waiting" or "last" in container)
