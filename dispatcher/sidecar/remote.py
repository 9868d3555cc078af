"""Runs the verbs of `files.sh` in one container of a pod. What comes back is untrusted."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from dispatcher.api.metadata.files import SIDECAR_COMMAND
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.types import Pod
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.kube.pod_exec import RemoteProcess, open_exec
from dispatcher.tasks import cancel

LONGEST_SILENCE = 120.0
_LONGEST_ANSWER = 4096


class CommandError(ApiError):
    """The verb ran, and failed."""


@dataclass(frozen=True, slots=True)
class Sidecar:
    """Each method raises ApiError if the connection breaks, or nothing moves for too long."""

    client: Client
    pod: Pod
    container: str

    async def call(self, verb: str, *arguments: str, timeout: float = LONGEST_SILENCE) -> str:
        """Runs a verb that takes no input, and returns the start of what it prints."""
        answer = b""
        async with self.output(verb, *arguments, timeout=timeout) as chunks:
            async for chunk in chunks:
                answer = (answer + chunk)[:_LONGEST_ANSWER]
        return answer.decode(errors="replace").strip()

    async def send(self, chunks: AsyncIterable[bytes], verb: str, *arguments: str) -> None:
        """Runs a verb with this input."""
        async with self._open(verb, arguments, True, LONGEST_SILENCE) as (process, silence):
            code = await process.communicate(_resetting(chunks, silence, LONGEST_SILENCE))
        _check(process, verb, code)

    @asynccontextmanager
    async def output(
        self, verb: str, *arguments: str, given: bytes = b"", timeout: float = LONGEST_SILENCE
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Yields the verb's output. At its end that raises CommandError if the verb failed."""
        async with self._open(verb, arguments, bool(given), timeout) as (process, silence):

            async def feed() -> None:
                if given and await process.write(given):
                    await process.close_stdin()

            async def checked() -> AsyncIterator[bytes]:
                async for chunk in _resetting(process.stdout(), silence, timeout):
                    yield chunk
                _check(process, verb, await process.wait())

            feeding = asyncio.create_task(feed())
            try:
                yield checked()
            finally:
                await cancel(feeding)

    @asynccontextmanager
    async def _open(
        self, verb: str, arguments: tuple[str, ...], stdin: bool, timeout: float
    ) -> AsyncIterator[tuple[RemoteProcess, asyncio.Timeout]]:
        command = [*SIDECAR_COMMAND, verb, uid_of(self.pod), *arguments]
        try:
            async with (
                asyncio.timeout(timeout) as silence,
                open_exec(
                    self.client, *key_of(self.pod), self.container, command, stdin=stdin
                ) as process,
            ):
                yield process, silence
        except TimeoutError:
            raise ApiError(0, "Timeout", f"nothing moved for {timeout:.0f} s") from None


async def _resetting(
    chunks: AsyncIterable[bytes], silence: asyncio.Timeout, seconds: float
) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    async for chunk in chunks:
        due = clock() + seconds
        if not silence.expired() and due > (silence.when() or 0) + 1:
            silence.reschedule(due)
        yield chunk


def _check(process: RemoteProcess, verb: str, code: int) -> None:
    if code:
        lines = process.stderr.decode(errors="replace").strip().splitlines()
        said = "".join(filter(str.isprintable, "; ".join(lines[-3:])))[-500:]
        raise CommandError(0, "CommandFailed", said or f"{verb} ended with the exit code {code}")
