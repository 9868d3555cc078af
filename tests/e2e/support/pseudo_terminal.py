"""A command that runs in a real pseudo-terminal, as it does for a user."""

import asyncio
import fcntl
import os
import pty
import termios
from contextlib import asynccontextmanager, suppress

from kfleet.sandbox.servers.children import import_variables
from kfleet.sandbox.waiting import eventually


class PseudoTerminal:
    def __init__(self, descriptor):
        self.descriptor, self.screen, self.process = descriptor, "", None

    def collect(self):
        with suppress(OSError):
            self.screen += os.read(self.descriptor, 1 << 16).decode(errors="replace")

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.descriptor, (rows, columns))

    async def shows(self, text, timeout=60):
        await eventually(lambda: self.screen, lambda seen: text in seen, timeout=timeout, what=text)

    async def exit_code(self):
        return await asyncio.wait_for(self.process.wait(), 60)

    async def behaves_like_a_local_shell(self):
        """Checks the size, a change of it and Ctrl-C, and leaves the shell with the code 7."""
        await self.shows_on_repeating("stty size\n", "24 80")
        self.resize(33, 120)
        await self.shows_on_repeating("stty size\n", "33 120")
        self.type("sh -c 'echo sleep$((1+1)); exec sleep 600'\n")
        await self.shows("sleep2")
        self.type("\x03")
        await self.shows_on_repeating("echo awake$((1+2))\n", "awake3")
        self.type("exit 7\n")
        assert await self.exit_code() == 7, self.screen

    async def shows_on_repeating(self, keys, text):
        async def read():
            assert self.process.returncode is None, self.screen
            if text not in self.screen and not self.is_cooked:
                self.type(keys)
            return self.screen

        await eventually(read, lambda seen: text in seen, timeout=60, what=text)

    @property
    def is_cooked(self):
        return bool(termios.tcgetattr(self.descriptor)[3] & termios.ICANON)


@asynccontextmanager
async def pseudo_terminal(*command, env):
    ours, theirs = pty.openpty()
    terminal, loop = PseudoTerminal(ours), asyncio.get_running_loop()
    terminal.resize(24, 80)
    terminal.process = await asyncio.create_subprocess_exec(
        *map(str, command),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, **import_variables(), **env},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    loop.add_reader(ours, terminal.collect)
    try:
        yield terminal
    finally:
        if terminal.process.returncode is None:
            terminal.process.kill()
        await terminal.process.wait()
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)
