"""Reading a job's logs, and following them from pod to pod and from attempt to attempt."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from dispatcher.api.objects import Json
from dispatcher.api.runs import container_of
from dispatcher.kube.tasks import cancel
from kfleet.cli.errors import CommandError, Exit, not_found, usage_error
from kfleet.cli.session import Session
from kfleet.cli.text import clean, note
from kfleet.jobs.log_lines import LogLines
from kfleet.jobs.runs import Run, RunError, Runs
from kfleet.jobs.summary import State, Summary
from kfleet.jobs.waiting import Tracker

MAX_FOLLOWED = 8
_PATIENCE = 60.0
"""How long logs may be out of reach before following them is given up."""
_NOT_PLACED = (State.QUEUED, State.PARKED, State.RACING, State.PAUSED, State.WORKER_LOST)


@dataclass(frozen=True, slots=True)
class LogChoice:
    container: str = ""
    attempt: int = 0
    index: int | None = None
    all_pods: bool = False
    prefix: bool = False
    tail: int | None = None
    timestamps: bool = False


@dataclass(slots=True)
class _Source:
    lines: LogLines
    reading: asyncio.Task[None] | None = None
    done: bool = False


@dataclass(slots=True)
class LogReader:
    session: Session
    job: Summary
    choice: LogChoice
    write: Callable[[bytes], None]
    tell: Callable[[str], None] = note
    _sources: dict[str, _Source] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    async def read(self) -> None:
        """What there is now."""
        run = await self._run()
        pods = self._chosen(run)
        if not pods:
            raise self._no_logs(run)
        for pod in pods:
            await self._copy(run, pod, self._source(pod), follow=False)

    async def follow(self, *, announce: bool = False) -> Summary:
        """Returns the job once it, or the chosen attempt, has ended and all is shown."""
        tracker = Tracker(self.session, self.job, announce=announce)
        reached = time.monotonic()
        try:
            while True:
                try:
                    if await self._follow_round():
                        return self.job
                    reached = time.monotonic()
                except RunError as error:
                    if not error.may_pass or time.monotonic() - reached > _PATIENCE:
                        raise
                    self._tell_once(f"Still trying: {error}")
                    if self.job.state.has_ended and not self._sources:
                        raise
                await asyncio.sleep(min(tracker.pause, 2.0) if self._sources else tracker.pause)
                await tracker.refresh()
                self.job = tracker.job
        finally:
            await cancel(*(each.reading for each in self._sources.values() if each.reading))

    async def _follow_round(self) -> bool:
        """The job is read before its pods, so that once it has ended no pod can be missed."""
        job, attempt = self.job, self.choice.attempt
        over = job.state.has_ended or 0 < attempt < (job.attempt or 0)
        for source in self._sources.values():
            if source.reading and source.reading.done():
                reading, source.reading = source.reading, None
                reading.result()
        if job.state in _NOT_PLACED and not over:
            return False
        run = await self._run()
        unread = [pod for pod in self._chosen(run) if not self._source(pod).done]
        for pod in unread:
            source = self._source(pod)
            if source.reading is None and len(self._readings()) < MAX_FOLLOWED:
                source.reading = asyncio.create_task(self._follow_pod(run, pod, source, over))
            elif source.reading is None:
                self._tell_once(f"Following {MAX_FOLLOWED} pods at a time; the others come later.")
        if over and not self._sources:
            raise self._no_logs(run)
        if over and (readings := self._readings()):
            await asyncio.wait(readings, timeout=2.0)
        return over and not unread and not self._readings()

    async def _follow_pod(self, run: Run, pod: Json, source: _Source, over: bool) -> None:
        """A stream that ends while its pod runs is opened again in the next round."""
        last = over or run.kept or pod["phase"] in ("Succeeded", "Failed")
        try:
            await self._copy(run, pod, source, follow=not last)
        except RunError as error:
            if error.exit_code != Exit.NOT_FOUND:
                raise
        source.done = last

    async def _copy(self, run: Run, pod: Json, source: _Source, *, follow: bool) -> None:
        since, tail = source.lines.resume(), self.choice.tail
        options = {
            "container": self.choice.container or pod["defaultContainer"],
            "follow": "true" if follow else "",
            "timestamps": "true",
            "sinceTime": since,
            "tailLines": "" if since or tail is None else str(tail),
        }
        runs = Runs(self.session.client)
        async with runs.log(self.job, run.attempt, pod["name"], options) as chunks:
            async for chunk in chunks:
                self.write(source.lines.feed(chunk))
        self.write(source.lines.finish())

    async def _run(self) -> Run:
        job, choice = self.job, self.choice
        if choice.attempt and not job.is_dispatched:
            raise usage_error(f"job {job.name} runs on this cluster, so it has no attempts")
        run = await Runs(self.session.client).get(job, choice.attempt, choice.index)
        if run.kept and not self._sources:
            self._tell_once(f"Attempt {run.attempt} has lost its pods; this is the end of its log.")
        if run.omitted and choice.all_pods:
            self._tell_once(f"{run.omitted} pods are left out; ask for them with --index.")
        return run

    def _chosen(self, run: Run) -> list[Json]:
        """Of those that have a log: all, or else the newest of the index that matters most."""
        name = self.choice.container
        known = [each["name"] for pod in run.pods for each in pod["containers"]]
        if name and known and name not in known:
            raise not_found("container", name, known)
        pods = [pod for pod in run.pods if _has_log(container_of(pod, name))]
        if self.choice.all_pods or len(pods) < 2:
            return pods
        followed = [pod for pod in pods if pod["name"] in self._sources]
        failed = [
            pod for pod in pods if pod["phase"] == "Failed" and self.job.state is State.FAILED
        ]
        first = (followed or failed or pods)[0]
        alike = [pod for pod in pods if pod["index"] == first["index"]]
        # A pod gives way only to one that replaces it.
        chosen = next((pod for pod in alike if pod["phase"] != "Failed"), alike[-1])
        if not self._told:
            self._tell_once(
                f"Showing pod {chosen['name']} of {len(pods)}; see --index, --all-pods."
            )
        return [*(pod for pod in followed if pod is not chosen), chosen]

    def _source(self, pod: Json) -> _Source:
        name = pod["name"]
        if name not in self._sources:
            prefix = f"[{clean(name)}] " if self.choice.prefix else ""
            self._sources[name] = _Source(LogLines(prefix, timestamps=self.choice.timestamps))
        return self._sources[name]

    def _readings(self) -> list[asyncio.Task[None]]:
        return [each.reading for each in self._sources.values() if each.reading]

    def _tell_once(self, line: str) -> None:
        if line not in self._told:
            self._told.add(line)
            self.tell(line)

    def _no_logs(self, run: Run) -> CommandError:
        job, choice = self.job, self.choice
        if choice.index is not None and not run.pods:
            cause, next_step = f"no pod with index {choice.index}", "Try --all-pods."
        elif job.state.has_ended or 0 < run.attempt < (job.attempt or 0):
            cause = "no log left" if not run.pods else "no container that started"
            next_step = f"See {job.hint('why')}"
        else:
            cause = f"no log yet, as it is {job.state}"
            next_step = f"Wait for it with -f, or see {job.hint('why')}"
        return RunError(f"job {job.name} has {cause}", next_step, Exit.NOT_FOUND)


def _has_log(container: Json | None) -> bool:
    return container is not None and (container["state"] != "waiting" or "last" in container)
