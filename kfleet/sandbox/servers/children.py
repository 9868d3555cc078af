"""Child processes that cannot outlive us, and loopback ports that nobody else can take."""

import asyncio
import ctypes
import os
import signal
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kfleet.sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"

_PR_SET_PDEATHSIG = 1
_STOP_SECONDS = 15


class ReservedPort:
    """A port that stays ours across a server's restarts.

    Linux gives a bound port to nobody who asks for a free one, yet lets a server with
    SO_REUSEADDR listen on it for as long as the holder does not.
    """

    def __init__(self) -> None:
        self._holder = socket.socket()
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind((LOOPBACK, 0))
        self.number: int = self._holder.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.number}"

    def release(self) -> None:
        self._holder.close()


class Child:
    """One program, with its output appended to a file. It may be started again after it ends."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.log_file = folder / f"{name}.log"
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    @property
    def pid(self) -> int:
        return self._started().pid

    async def spawn(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        with self.log_file.open("ab") as log:
            self._process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.log_file.parent,
                env={**os.environ, **variables},
                # Ctrl-C reaches only us, and we stop the children in order.
                start_new_session=True,
                preexec_fn=die_with_parent(),
            )

    async def wait(self) -> int:
        return await self._started().wait()

    def send_signal(self, number: signal.Signals) -> None:
        if self.running:
            # Not Process.send_signal, which may reap the child behind the event loop's back.
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    async def stop(self) -> int | None:
        """Sends SIGTERM, and SIGKILL if that is not enough. Returns the exit status."""
        if self._process is None:
            return None
        self.send_signal(signal.SIGTERM)
        self.send_signal(signal.SIGCONT)
        try:
            return await asyncio.wait_for(self.wait(), _STOP_SECONDS)
        except TimeoutError:
            self.send_signal(signal.SIGKILL)
            return await self.wait()

    async def kill(self) -> None:
        if self.running:
            self.send_signal(signal.SIGKILL)
            await self.wait()

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def log_tail(self, lines: int = 20) -> str:
        return "\n".join(self.log().splitlines()[-lines:])

    def check_running(self) -> None:
        if not self.running:
            status = self._started().returncode
            raise SandboxError(f"{self.name} ended with status {status}:\n{self.log_tail()}")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory_mib(self, *, peak: bool = False) -> float:
        """Resident memory, now or at its highest."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024

    def _started(self) -> asyncio.subprocess.Process:
        if self._process is None:
            raise SandboxError(f"{self.name} has not been started.")
        return self._process


def die_with_parent() -> Callable[[], None]:
    """A `preexec_fn` that has the kernel kill the child when we end, even by SIGKILL."""
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def in_child() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
        # Whatever a shell starts in the background ignores these, and passes that on.
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    return in_child


def import_variables() -> dict[str, str]:
    """Lets a child import this very copy of kfleet, installed or not, from any folder."""
    folders = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH", "")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
