"""Reads one pod's log, reopening its stream as often as needed, and merges several pods' logs."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from dispatcher.api.formats.log_lines import REMARK, LogLines
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json
from kfleet.client.errors import Exit
from kfleet.client.jobs.runs import RunError

Stream = AbstractAsyncContextManager[AsyncIterator[bytes]]
OpenLog = Callable[[dict[str, str]], Stream]

PAUSE_SECONDS = 0.5
REOPEN_SECONDS = 30.0
"""A stream that is silent for this long is opened again, as its connection may be dead."""

_LINE_START = re.compile(rb"(?<=\n)(?=.)|(?<=\r)(?=[^\r\n])", re.DOTALL)


class _NodeError(RunError):
    """The kubelet has answered with an error. For a container that has ended, that is final."""


class MergedOutput:
    """Puts each pod's prefix before its lines, and never lets two pods share a line."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._writer = ""
        self._last_byte = b"\n"

    def write(self, pod_uid: str, prefix: bytes, data: bytes) -> None:
        before = b""
        if pod_uid != self._writer and self._last_byte != b"\n":
            before = self._last_byte = b"\n"
        if prefix:
            data = prefix.join(_LINE_START.split(self._last_byte + data))[1:]
        self._writer, self._last_byte = pod_uid, data[-1:]
        self._write(before + data)


class PodLog:
    """Copies the log of one pod's container, and remembers how far it has got."""

    def __init__(
        self,
        pod: Json,
        output: MergedOutput,
        tell: Callable[[str], None],
        *,
        prefix: str,
        tail: int | None,
        timestamps: bool,
    ) -> None:
        self.name: str = pod["name"]
        self.reading: asyncio.Task[None] | None = None
        self.done = False
        self.is_whole = False
        """Whether the last stream ended because the container did."""
        self.problem = ""
        """Why the last stream failed. It is cleared once another stream works."""
        self.silent_for = 0.0
        self.lines = LogLines(
            partial(output.write, pod["uid"], prefix.encode()),
            self._tell_gap,
            tell_remark=self._tell_remark,
            timestamps=timestamps,
        )
        self._tell = tell
        self._tail = tail
        self._restarts: int | None = None
        self._gap_is_restart = False
        self._may_be_dead = False
        self._remarks: set[str] = set()

    def reopen_if_silent(self) -> None:
        """Ends the stream at its next silence, as an outage may have left its connection dead."""
        self._may_be_dead = True

    async def read(self, open_log: OpenLog, container: Json) -> None:
        """Writes the part of the log that exists now and has not been written yet."""
        await self._copy(open_log, container, follow=False)

    async def follow(self, open_log: OpenLog, container: Json, *, is_over: bool) -> None:
        """Writes the log until the stream ends. Unless `done` is then set, call it again."""
        try:
            if self._tail is not None:
                await self._copy_tail(open_log, self._tail)
            await self._copy(open_log, container, follow=not is_over)
        except RunError as error:
            if error.exit_code == Exit.FORBIDDEN:
                raise
            # Not found means that the pod has just gone, which the next list of pods shows.
            self.problem = "" if error.exit_code == Exit.NOT_FOUND else error.cause
            if is_over and isinstance(error, _NodeError):
                self._tell(f"{error.cause[0].upper()}{error.cause[1:]}")
            elif self.problem:
                return
        if is_over:
            self.close()

    def close(self) -> None:
        self.lines.end_line()
        self.done, self.problem = True, ""
        if not self.is_whole:
            self._tell(f"The end of the log of pod {self.name} may be missing.")

    async def _copy_tail(self, open_log: OpenLog, tail: int) -> None:
        """Writes the last lines. It asks for one more, which shows whether any are left out."""
        async with open_log({"timestamps": "true", "tailLines": str(tail + 1)}) as chunks:
            try:
                async with asyncio.timeout(REOPEN_SECONDS):
                    log = b"".join([chunk async for chunk in chunks])
            except TimeoutError:
                raise self._stalled() from None
        remarks = (b"\n" + log).count(b"\n" + REMARK)
        is_cut = log.count(b"\n", 0, -1) + bool(log) - remarks > tail
        if is_cut and tail:
            back = f"{tail:,} line{'s' * (tail > 1)} back"
            self._tell(f"Only the end of the log of pod {self.name} is shown, from {back}.")
        self.lines.begin_stream(time.time(), hide=int(is_cut))
        self.lines.feed(log)
        self._end_stream()
        self._tail = None

    async def _copy(self, open_log: OpenLog, container: Json, *, follow: bool) -> None:
        is_archived = "archived" in container
        self._note_restarts(container["restarts"], is_archived=is_archived)
        started = container.get("started") if self._tail is None else None
        options = {
            "follow": "true" if follow else "",
            "timestamps": "true",
            "sinceTime": self.lines.begin_stream(
                time.time(), started=started and parse_time(started), is_exact=is_archived
            ),
            "tailLines": "" if self._tail is None else str(self._tail),
        }
        self._may_be_dead = False
        async with open_log(options) as chunks:
            self.silent_for, self.is_whole = 0.0, False
            while (chunk := await _next_chunk(chunks)) != b"":
                if chunk:
                    self.silent_for = 0.0
                    self.lines.feed(chunk)
                    if self.lines.is_flowing:
                        self.problem = ""
                    continue
                self.lines.pause()
                self.problem = ""
                self.silent_for += PAUSE_SECONDS
                if follow and (self._may_be_dead or self.silent_for >= REOPEN_SECONDS):
                    return
                if self.silent_for >= REOPEN_SECONDS:
                    raise self._stalled()
        self._end_stream()
        self.is_whole, self.problem = True, ""

    def _end_stream(self) -> None:
        if error := self.lines.end_stream():
            raise _NodeError(f"the node of pod {self.name} cannot serve its log: {error}")

    def _note_restarts(self, restarts: int, *, is_archived: bool) -> None:
        if self._restarts is not None and restarts > self._restarts and not is_archived:
            self.lines.end_line()
            self._tell(f"The container of pod {self.name} has restarted.")
            self._gap_is_restart = self.is_whole and restarts == self._restarts + 1
        self._restarts = restarts

    def _tell_remark(self, sentence: str) -> None:
        """A stream that is opened again may repeat a remark of the archive's."""
        if sentence not in self._remarks:
            self._remarks.add(sentence)
            self._tell(f"Pod {self.name}: {sentence}")

    def _tell_gap(self, lines: str) -> None:
        if not self._gap_is_restart:
            cause = "only the newest part of a log is kept"
            self._tell(f"{lines} may be missing from the log of pod {self.name}: {cause}.")
        self._gap_is_restart = False

    def _stalled(self) -> RunError:
        cause = f"the log of pod {self.name} stopped arriving"
        return RunError(cause, "Try again.", Exit.UNREACHABLE)


async def _next_chunk(chunks: AsyncIterator[bytes]) -> bytes | None:
    """Returns the next bytes, empty bytes at the end, or None if nothing came for a moment."""
    try:
        async with asyncio.timeout(PAUSE_SECONDS):
            return await anext(chunks, b"")
    except TimeoutError:
        return None
