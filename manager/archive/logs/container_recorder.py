"""Copies one container's log into its pod's record, through restarts, rotations and outages."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial

import structlog

from dispatcher.api.formats.log_lines import LogLines, time_of
from dispatcher.api.kinds import POD
from dispatcher.api.reports.runs import WORKER_UNAVAILABLE
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import backoff
from manager.archive.logs.pod_state import ContainerRun, PodState
from manager.archive.logs.storage import SEGMENT, ContainerLog, StoredPod

END_MISSING = "The end of the log may be missing"
_ROTATED = "the node had rotated the log before the archive could read it"

_PAUSE = 0.2
"""After so much silence, a line that has no end yet is passed on."""
_TICK = 1.0
_PROBE_AFTER = 120.0
_STALLED_AFTER = 30.0
_SILENCE_AFTER_DELETION = 2.0
_STATUS_LAG = 3.0
"""A kubelet ends a stream when the container exits, and reports that up to this much later."""
_CATCH_UP = 5.0
_FIRST_ROTATION = 5.0
_LONGEST_BACKOFF = 15.0
_TRIES_AFTER_END = 3
_HALF_LIFE = 40.0
_MAX_PROBE = 1 << 20
_log = structlog.get_logger()


class _StoreError(ApiError):
    """The archive cannot keep more. The worker may well have the log."""


class ContainerRecorder:
    def __init__(self, pod: PodState, name: str, interval: float) -> None:
        """A log is saved, or else polled, once in each `interval`."""
        self.problem: ApiError | None = None
        """Why the last try failed. It is cleared as soon as a stream opens."""
        self.is_finished = False
        self._pod = pod
        self._name = name
        self._interval = interval
        self._is_following = self._is_asked_for = False
        self._readers = self._failures = self._steps_begun = self._steps_done = 0
        self._stream_ended_at: float | None = None
        """When a followed stream last came to a proper end, unless another has gone on since."""
        self._empty_at = 0.0
        self._activity = (0.0, 0.0)

    def urgency(self) -> float:
        if self._readers or self._pod.is_stopping:
            return math.inf
        amount, at = self._activity
        return float(amount * 0.5 ** ((time.monotonic() - at) / _HALF_LIFE))

    @property
    def cannot_store(self) -> bool:
        return isinstance(self.problem, _StoreError)

    async def run(self) -> None:
        """Returns when the pod is over, and all that can be read of the log has been."""
        pod = self._pod

        def situation() -> object:
            return pod.runs.get(self._name), pod.is_stopping, pod.has_ended, pod.is_gone

        def is_due(before: object) -> bool:
            return self._is_asked_for or situation() != before

        while not self.is_finished:
            before, self._is_asked_for = situation(), False
            self._steps_begun += 1
            try:
                pause = await self._step()
                self.problem, self._failures = None, 0
            except ApiError as error:
                pause = self._failed(error)
            self._steps_done += 1
            pod.notify()
            if not self.is_finished:
                await pod.until(partial(is_due, before), pause)

    # For readers.

    @contextmanager
    def followed(self) -> Iterator[None]:
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1

    async def catch_up(self, log: ContainerLog) -> str:
        """Waits until `log` has what the kubelet has now. Returns why not, or an empty string."""
        begun, pod = self._steps_begun, self._pod

        def has_stepped() -> bool:
            return self.is_finished or self._steps_done > begun

        if not self._is_following:
            self._is_asked_for = True
            pod.notify()
            await pod.until(lambda: has_stepped() or self._is_following, _CATCH_UP)
        if self._is_following and not pod.is_gone:
            try:
                if await self._reaches_end(log):
                    return ""
            except ApiError as error:
                return error.message
        elif await pod.until(has_stepped, _CATCH_UP):
            return self.problem.message if self.problem else ""
        return "the archive is still fetching them"

    async def _reaches_end(self, log: ContainerLog) -> bool:
        last = await self._last_line()
        return await self._pod.until(lambda: self.is_finished or _has(log, last), _CATCH_UP)

    # Copying.

    def _failed(self, error: ApiError) -> float:
        if self._failures == _TRIES_AFTER_END and error.reason != WORKER_UNAVAILABLE:
            where = {"cluster": self._pod.source.name, "namespace": self._pod.job.namespace}
            _log.warning("cannot keep a log", **where, pod=self._pod.name, cause=error.message)
        self.problem, self._failures = error, self._failures + 1
        # An API server also ends a stream properly when its connection to the node breaks.
        if error.status not in (400, 404) and not self.cannot_store:
            self._stream_ended_at = None
        # Asking whether a worker is back costs no request.
        longest = _TICK if error.reason == WORKER_UNAVAILABLE else _LONGEST_BACKOFF
        return backoff(self._failures, _PAUSE, longest)

    async def _step(self) -> float:
        """Follows or polls the log once. Returns for how long to wait if nothing changes."""
        pod = self._pod
        if (run := pod.runs.get(self._name)) is None:
            self.is_finished = pod.is_over
            return math.inf
        if not pod.is_gone:
            pod.source.client()
        follower = self if run.ended is None and not pod.is_over else None
        async with pod.source.streams.turn(follower) as follows, pod.opened() as stored:
            run, is_over, log = pod.runs.get(self._name, run), pod.is_over, stored.log(self._name)
            if len(log.rest) >= SEGMENT:
                await self._save(stored)
            try:
                await self._finish_earlier_runs(stored, log, run)
                if is_over or run.ended is not None:
                    await self._finish_run(stored, log, run)
                    self.is_finished = is_over
                elif not log.state.is_whole:
                    await self._copy(stored, log, run, follow=follows)
            finally:
                # The pod's recorder saves the end, together with the pod's last status.
                if not self.is_finished and not _is_cancelled():
                    await self._save(stored)
        if log.state.is_whole:
            return math.inf
        if follows and self._stream_ended_at:
            return _STATUS_LAG
        return _TICK if math.isinf(self.urgency()) else self._interval

    async def _finish_earlier_runs(
        self, stored: StoredPod, log: ContainerLog, run: ContainerRun
    ) -> None:
        """A kubelet keeps the log of one run before the present one."""
        state = log.state
        while state.restarts < run.restarts:
            if state.restarts == run.restarts - 1:
                await self._finish_run(stored, log, None)
            elif not (state.is_whole or self._stream_ended_at) or state.restarts < run.restarts - 2:
                log.mark_gap(f"Output from before restart {run.restarts - 1} may be missing.")
            state.restarts = max(state.restarts + 1, run.restarts - 1)
            state.is_whole, state.is_new_run, self._stream_ended_at = False, True, None
            log.remark(f"The container has restarted (restart {state.restarts}).")

    async def _finish_run(
        self, stored: StoredPod, log: ContainerLog, run: ContainerRun | None
    ) -> None:
        """Copies the rest of a run that is over. Without `run`, that is the previous one."""
        exited = run.ended if run and run.ended is not None and run.ended < math.inf else 0.0
        was_followed_to_end = self._stream_ended_at is not None and self._stream_ended_at >= exited
        if log.state.is_whole or was_followed_to_end:
            pass
        elif self._pod.is_gone:
            log.mark_gap(f"{END_MISSING}: the pod was removed before it could be read.")
        else:
            try:
                if await self._copy(stored, log, run, follow=False):
                    log.mark_gap(f"{END_MISSING}: {_ROTATED}.")
            except ApiError as error:
                if error.status not in (400, 404) or self._failures < _TRIES_AFTER_END:
                    raise
                log.mark_gap(f"{END_MISSING}: {error.message[:300].rstrip('.')}.")
        log.state.is_whole = True
        self._pod.notify()

    async def _copy(
        self, stored: StoredPod, log: ContainerLog, run: ContainerRun | None, *, follow: bool
    ) -> bool:
        """Reads one stream. Returns whether it neither had the log's last line nor a later one."""
        now, state = time.time(), log.state

        def mark(lines: str) -> None:
            log.mark_gap(f"{lines} may be missing: {_ROTATED}.")

        lines = LogLines(log.append, mark, timestamps=True, cursor=state.cursor)
        # What a node has rotated away leaves no trace, so a late first line is the only sign.
        unseen_since = max(run.started, self._empty_at) if run else now
        started = unseen_since if now - unseen_since > _FIRST_ROTATION else None
        options = {
            "container": self._name,
            "timestamps": "true",
            "sinceTime": lines.begin_stream(now, started=started, is_new_run=state.is_new_run),
            "follow": "true" if follow else "",
            "previous": "" if run else "true",
        }
        client, path = self._pod.source.client(), self._path
        async with client.stream(path, params=options, resource="pods/log") as chunks:
            self._is_following = follow
            self._pod.notify()
            try:
                has_ended = await self._pump(chunks, lines, stored, log, follow=follow)
            finally:
                self._is_following = False
                self._empty_at = time.time() if lines.is_empty else 0.0
        error = lines.end_stream() if has_ended else ""
        self._took(lines, log)
        if error:
            raise ApiError(400, "NodeError", f"the node cannot serve the log: {error}")
        if follow and has_ended:
            self._stream_ended_at = time.time()
        return lines.lacks_last_line

    async def _pump(
        self,
        chunks: AsyncIterator[bytes],
        lines: LogLines,
        stored: StoredPod,
        log: ContainerLog,
        *,
        follow: bool,
    ) -> bool:
        """Returns True at the stream's end, and False if it is given up before that."""
        pod, wait = self._pod, _PAUSE
        opened = heard = probed = saved = time.monotonic()
        while (chunk := await _next_chunk(chunks, wait)) != b"":
            now, size = time.monotonic(), log.size
            if chunk:
                lines.feed(chunk)
                heard, wait = now, _PAUSE
            else:
                lines.pause()
                wait = _TICK
            if log.size > size:
                self.problem = None
            elif chunk is None:
                self._check_link()
            # A kubelet that is asked again after the container's exit may take a second to end.
            if log.size > size or now - opened > _STATUS_LAG:
                self._stream_ended_at = None
            self._took(lines, log, log.size - size)
            is_pressing = pod.is_stopping or len(log.rest) >= SEGMENT
            if now - saved >= (_TICK if is_pressing else self._interval):
                await self._save(stored)
                saved = time.monotonic()
            elif len(log.rest) >= SEGMENT:
                await self._save(stored, only_segments=True)
            if pod.is_gone and not chunk and now - heard >= _SILENCE_AFTER_DELETION:
                return False
            if follow and not pod.source.streams.may_follow(self):
                return False
            if not chunk and now - max(heard, probed) >= self._patience(follow):
                if not (follow and _has(log, await self._last_line())):
                    raise ApiError(0, "Timeout", "the log stopped arriving")
                probed = now
        return True

    def _check_link(self) -> None:
        """Readers are told of a lost worker. Its stream is kept, as it may yet deliver all."""
        try:
            self._pod.source.client()
            self.problem = None
        except ApiError as error:
            self.problem = error
            self._pod.notify()

    def _patience(self, follow: bool) -> float:
        """A stream is probed and not reopened, since a new one could not tell of a rotation."""
        if not follow:
            return _STALLED_AFTER
        run = self._pod.runs.get(self._name)
        return _STATUS_LAG if run and run.ended is not None else _PROBE_AFTER

    def _took(self, lines: LogLines, log: ContainerLog, added: int = 0) -> None:
        state = log.state
        if lines.cursor != state.cursor or added:
            state.is_new_run &= lines.cursor.last == state.cursor.last
            state.cursor = lines.cursor
            amount, at = self._activity
            now = time.monotonic()
            self._activity = amount * 0.5 ** ((now - at) / _HALF_LIFE) + added, now
            self._pod.notify()

    async def _last_line(self) -> bytes:
        options = {"container": self._name, "timestamps": "true", "tailLines": "1"}
        return await self._pod.source.client().request(
            "GET",
            self._path,
            params=options | {"limitBytes": str(_MAX_PROBE)},
            accept="*/*",
            timeout=2 * _CATCH_UP,
            retry=False,
            resource="pods/log",
        )

    async def _save(self, stored: StoredPod, *, only_segments: bool = False) -> None:
        try:
            await (stored.save(only_segments=True) if only_segments else self._pod.save(stored))
        except ApiError as error:
            raise _StoreError(error.status, error.reason, error.message) from None

    @property
    def _path(self) -> str:
        return path_of(POD, self._pod.job.namespace, self._pod.name, "log")


def _has(log: ContainerLog, line: bytes) -> bool:
    """Whether the log has got as far as this line, which the kubelet gave as its last."""
    moment, newest = time_of(line), time_of(f"{log.state.cursor.newest} ".encode())
    if moment is None or (newest is not None and newest >= moment):
        return True
    # Each piece of a very long line has a time of its own, which a followed stream does not show.
    is_long = b"\n" not in log.recent[:-1]
    return is_long and log.recent.endswith(line.partition(b" ")[2][-len(log.recent) :])


def _is_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def _next_chunk(chunks: AsyncIterator[bytes], wait: float) -> bytes | None:
    """Returns the next bytes, empty bytes at the end, or None if nothing came in time."""
    try:
        async with asyncio.timeout(wait):
            return await anext(chunks, b"")
    except TimeoutError:
        return None
