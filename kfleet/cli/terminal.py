"""Connects this process's standard streams, and its terminal, to a command in a container."""

import asyncio
import concurrent.futures
import os
import signal
import sys
import termios
import threading
import tty as terminal_modes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from dispatcher.kube.http.upgrades import CHUNK
from dispatcher.kube.pod_exec import STDOUT, RemoteProcess
from dispatcher.tasks import cancel
from kfleet.cli.text import note, write_output

_STDIN = 0


def can_use_terminal(*, stdin: bool, tty: bool, quiet: bool = False) -> bool:
    """As in kubectl, a terminal needs -i, and is left out if the input is not one."""
    if tty and stdin and not os.isatty(_STDIN) and not quiet:
        note("Warning: the input is not a terminal, so the command gets none.")
    return tty and stdin and os.isatty(_STDIN)


async def converse(process: RemoteProcess, *, stdin: bool, tty: bool) -> int:
    """Passes on input and output until the command ends, and returns its exit code."""
    loop, resizing = asyncio.get_running_loop(), []
    with ExitStack() as stack:
        if tty:
            stack.enter_context(_raw_mode())
            await process.resize(*os.get_terminal_size(_STDIN))
            resized = asyncio.Event()
            loop.add_signal_handler(signal.SIGWINCH, resized.set)
            stack.callback(loop.remove_signal_handler, signal.SIGWINCH)
            resizing.append(asyncio.create_task(_follow_size(process, resized)))
        if stdin:
            # Only a blocking read works for every kind of input, and leaves its flags as they are.
            threading.Thread(target=_feed, args=(process, loop), daemon=True).start()
        try:
            async for channel, data in process:
                await asyncio.to_thread(write_output if channel == STDOUT else _write_error, data)
            return await process.wait()
        finally:
            await cancel(*resizing)


@contextmanager
def _raw_mode() -> Iterator[None]:
    """Passes every key on, Ctrl-C included, for the container's terminal to act on."""
    saved = termios.tcgetattr(_STDIN)
    terminal_modes.setraw(_STDIN, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(_STDIN, termios.TCSADRAIN, saved)


async def _follow_size(process: RemoteProcess, resized: asyncio.Event) -> None:
    while await resized.wait():
        resized.clear()
        await process.resize(*os.get_terminal_size(_STDIN))


def _feed(process: RemoteProcess, loop: asyncio.AbstractEventLoop) -> None:
    async def send(data: bytes) -> bool:
        if data:
            return await process.write(data)
        await process.close_stdin()
        return False

    while True:
        try:
            data = os.read(_STDIN, CHUNK)
        except OSError:
            data = b""
        sending = send(data)
        try:
            if not asyncio.run_coroutine_threadsafe(sending, loop).result():
                return
        except (RuntimeError, concurrent.futures.CancelledError):  # The command has ended.
            sending.close()
            return


def _write_error(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.buffer.flush()
