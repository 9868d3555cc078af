"""Runs a pod's commands as local processes, with no isolation, for `--run-commands`."""

import asyncio
import fcntl
import os
import random
import resource
import secrets
import shlex
import shutil
import signal
import sys
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dispatcher.api import keys
from dispatcher.api.kinds import SERVICE
from dispatcher.api.metadata.files import is_transfer_container
from dispatcher.api.objects import key_of, labels_of, uid_of
from dispatcher.api.types import Container, Pod
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel
from kfleet.sandbox.fake_kubelet.local_container import Fetch, LocalContainer, StartError, expand
from kfleet.sandbox.fake_kubelet.pod_status import ContainerRun
from kfleet.sandbox.servers.children import die_with_parent, import_variables

_CANNOT_START = 128
_LONGEST_MESSAGE = 2048
_RESTART_SECONDS = 1.0
_LONGEST_LINE = 1 << 16
_LAST_OUTPUT_SECONDS = 2.0
_STAND_IN = """#!/bin/sh
# Stands in for the busybox of kfleet's image, with this machine's own programs.
tool=$1
shift
[ "$tool" != nc ] || exec {python} -IS {netcat} "$@"
[ "$tool" != tar ] || set -- --no-unquote "$@"
[ ! -x "/usr/bin/$tool" ] || exec "/usr/bin/$tool" "$@"
exec "/bin/$tool" "$@"
"""


def write_busybox(folder: Path) -> Path:
    if not (busybox := folder / "busybox").exists():
        netcat = shlex.quote(str(Path(__file__).with_name("netcat.py")))
        busybox.write_text(_STAND_IN.format(python=shlex.quote(sys.executable), netcat=netcat))
        busybox.chmod(0o755)
    return busybox


def has_command(pod: Pod) -> bool:
    """Whether a container states its command. No image is pulled, so no entry point is known."""
    own = (c for c in pod["spec"]["containers"] if not is_transfer_container(c["name"]))
    return any(container.get("command") for container in own)


@dataclass(frozen=True, slots=True)
class _Running:
    """A running container: what another process needs in order to join it."""

    local: LocalContainer
    directory: Path
    environment: dict[str, str]
    mark: int


class LocalPod:
    def __init__(
        self, pod: Pod, fetch: Fetch, folder: Path, write: Callable[[str, str], None]
    ) -> None:
        """`folder` is the cluster's, and `write` takes a container's name and a line."""
        self._pod = pod
        self._fetch = fetch
        self._cluster_folder = folder
        self._folder = folder / "pods" / uid_of(pod)
        self._hosts = folder / "hosts" / key_of(pod)[0]
        self._write = write
        self._hostname: str = pod["spec"].get("hostname") or key_of(pod)[1]
        self._address = "127." + ".".join(str(random.randint(1, 254)) for _ in range(3))
        self._processes: list[asyncio.subprocess.Process] = []
        self._marks: list[int] = []
        self._terminated = False
        self._last_output: dict[str, str] = {}
        self._running: dict[str, _Running] = {}
        self.containers: dict[str, ContainerRun] = {}
        """Each container that has started. Only a pod with files reports them one by one."""
        self.on_change: Callable[[], None] = lambda: None
        self.has_files = keys.FILES in labels_of(pod)

    def is_running(self, container: str) -> bool:
        return container in self._running

    async def execute(
        self, container: str, command: Sequence[str], descriptors: Sequence[int]
    ) -> asyncio.subprocess.Process:
        """Starts a command in a running container, with these as its three standard streams."""
        running = self._running.get(container)
        if running is None or not command:
            raise StartError(f"container {container} is not running, or the command is empty")
        mark = _marking(running.mark)

        def in_child() -> None:
            mark()
            if os.isatty(0):
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        return await asyncio.create_subprocess_exec(
            *map(running.local.localize, command),
            stdin=descriptors[0],
            stdout=descriptors[1],
            stderr=descriptors[2],
            cwd=running.directory,
            env=running.environment,
            start_new_session=True,
            preexec_fn=in_child,
        )

    def terminate(self) -> None:
        """Sends SIGTERM to each container's first process, once."""
        if not self._terminated:
            self._terminated = True
            for process in self._processes:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.kill(process.pid, signal.SIGTERM)

    def _stop_at_deadline(self) -> None:
        self.terminate()
        grace = self._pod["spec"].get("terminationGracePeriodSeconds", 30)
        for mark in self._marks if self.has_files else ():
            asyncio.get_running_loop().call_later(grace, _kill_marked, mark)

    async def run(self) -> int:
        """Runs the pod, and returns the first exit code that is not 0. Cancelling kills it."""
        spec, sidecars = self._pod["spec"], list[asyncio.Task[int]]()
        entry = self._hosts / f"{self._hostname}.{spec.get('subdomain')}"
        deadline = None
        if seconds := spec.get("activeDeadlineSeconds"):
            deadline = asyncio.get_running_loop().call_later(seconds, self._stop_at_deadline)
        try:
            self._prepare_folders()
            if await self._has_a_name():
                entry.write_text(f"{self._address}\n")
            for container in spec.get("initContainers") or ():
                if container.get("restartPolicy") == "Always":
                    sidecars.append(asyncio.create_task(self._run_container(container)))
                elif code := await self._run_container(container):
                    return code
            codes = await asyncio.gather(*map(self._run_container, spec["containers"]))
            return next(filter(None, codes), 0)
        except (OSError, ApiError) as error:
            self._write(spec["containers"][0]["name"], f"The pod cannot start: {error}\n")
            return _CANNOT_START
        finally:
            if deadline:
                deadline.cancel()
            self._running.clear()
            for mark in self._marks:
                _kill_marked(mark)
            await cancel(*sidecars)
            with suppress(OSError):
                if entry.read_text().strip() == self._address:
                    entry.unlink()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _prepare_folders(self) -> None:
        for folder in (self._folder / "home", self._hosts, self._cluster_folder / "tools"):
            folder.mkdir(parents=True, exist_ok=True)
        write_busybox(self._cluster_folder / "tools")

    async def _has_a_name(self) -> bool:
        """Whether the pod would have a DNS name, which needs a headless Service that selects it."""
        subdomain = self._pod["spec"].get("subdomain")
        service = await self._fetch(SERVICE, subdomain) if subdomain else None
        spec = (service or {}).get("spec") or {}
        selected = spec.get("selector") and spec["selector"].items() <= labels_of(self._pod).items()
        return bool(selected) and spec.get("clusterIP") == "None"

    async def _run_container(self, container: Container) -> int:
        """Other pods are restarted as a whole, which one whose sidecar waits never would be."""
        name, restarts = container["name"], 0
        on_failure = self.has_files and self._pod["spec"].get("restartPolicy") == "OnFailure"
        while True:
            started = time.time()
            code = await self._run_once(container, ContainerRun(started, restarts))
            tells = code and container.get("terminationMessagePolicy") == "FallbackToLogsOnError"
            message = self._last_output.get(name, "") if tells else ""
            self._record(name, ContainerRun(started, restarts, time.time(), code, message))
            if not (code and on_failure) or self._terminated:
                return code
            await asyncio.sleep(_RESTART_SECONDS)
            restarts += 1

    def _record(self, container: str, run: ContainerRun) -> None:
        self.containers = self.containers | {container: run}
        self.on_change()

    async def _run_once(self, container: Container, run: ContainerRun) -> int:
        if not container.get("command"):
            return 0
        self._marks.append(mark := 2**50 + secrets.randbits(50))
        try:
            process, output = await self._start(container, mark)
        except (StartError, OSError, ValueError) as error:
            self._write(container["name"], f"The container cannot start: {error}\n")
            return _CANNOT_START
        self._processes.append(process)
        self._record(container["name"], run)
        if self._terminated:
            process.terminate()
        copying = asyncio.create_task(self._copy_output(container["name"], output))
        try:
            code = await process.wait()
            self._running.pop(container["name"], None)
            _kill_marked(mark)
            await asyncio.wait([copying], timeout=_LAST_OUTPUT_SECONDS)
        finally:
            await cancel(copying)
        return code if code >= 0 else 128 - code

    async def _start(
        self, container: Container, mark: int
    ) -> tuple[asyncio.subprocess.Process, int]:
        local = LocalContainer(
            self._pod, container, self._fetch, self._folder, self._cluster_folder, self._address
        )
        await local.make_volumes()
        variables = await local.variables()
        words = (*container["command"], *(container.get("args") or ()))
        directory = Path(local.localize(container.get("workingDir", "")))
        if not directory.is_relative_to(self._cluster_folder):
            directory = self._folder / "home" / str(directory).lstrip("/")
        directory.mkdir(parents=True, exist_ok=True)
        folders = (self._cluster_folder / "tools", Path(sys.executable).parent, *os.get_exec_path())
        environment = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self._folder / "home"),
            "HOSTNAME": self._hostname,
            **import_variables(),
            **{name: local.localize(value) for name, value in variables.items()},
            "KFLEET_SANDBOX_HOSTS": str(self._hosts),
        }
        # With a pipe of asyncio's, waiting for the process would wait for all its children too.
        output, theirs = os.pipe()
        try:
            process = await asyncio.create_subprocess_exec(
                *(local.localize(expand(word, variables)) for word in words),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=theirs,
                stderr=theirs,
                cwd=directory,
                env=environment,
                start_new_session=True,
                preexec_fn=_marking(mark),
            )
        except BaseException:
            os.close(output)
            raise
        finally:
            os.close(theirs)
        self._running[container["name"]] = _Running(local, directory, environment, mark)
        return process, output

    async def _copy_output(self, name: str, descriptor: int) -> None:
        reader, rest = asyncio.StreamReader(), b""
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb", 0)
        )
        try:
            while chunk := await reader.read(_LONGEST_LINE):
                text = rest + chunk
                end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
                if len(text) - end > _LONGEST_LINE:
                    end = len(text)
                self._write(name, text[:end].decode(errors="replace"))
                self._last_output[name] = text[-_LONGEST_MESSAGE:].decode(errors="replace")
                rest = text[end:]
        finally:
            transport.close()
            if rest:
                self._write(name, rest.decode(errors="replace") + "\n")


def _marking(mark: int) -> Callable[[], None]:
    """A `preexec_fn` that marks a process and its children with an unreachable resource limit."""
    ending = die_with_parent()

    def in_child() -> None:
        ending()
        resource.setrlimit(resource.RLIMIT_RTTIME, (mark, mark))

    return in_child


def _kill_marked(mark: int) -> None:
    """Kills every process with this mark, whatever session or parent it now has."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if resource.prlimit(int(folder.name), resource.RLIMIT_RTTIME)[1] == mark:
                os.kill(int(folder.name), signal.SIGKILL)
