"""Runs the hub, and removes its cgroups when it has ended. All else goes with its namespaces.

The supervisor holds a lock for as long as it lives, and the lock's file names it and the hub.
It has a session of its own, so a signal to its starter's process group does not reach it.
"""

import asyncio
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.programs import open_lock, try_lock
from kfleet.sandbox.servers.children import die_with_parent, import_variables
from kfleet.sandbox.waiting import eventually, run_until_interrupted
from tests.nodes.harness import cgroups, hub
from tests.nodes.harness.commands import in_new_namespaces
from tests.nodes.harness.layout import CACHE, INSIDE_VARIABLE, KUBECONFIG, PROGRAMS, STATE

_LOCK = CACHE / "supervisor.lock"
_LOG = CACHE / "supervisor.log"
_STOP_SECONDS = 120


def obstacle():
    """Why real nodes cannot run on this machine, or an empty string if they can."""
    if sys.platform != "linux" or platform.machine() != "x86_64":
        return "they need Linux on x86-64"
    if os.geteuid():
        return "they need root"
    if not cgroups.has_version_1():
        return "they need cgroup v1, and this machine has only v2"
    if not shutil.which("apt-get"):
        return "they need apt-get, to download Debian's containerd and buildah"
    trial = subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"they need namespaces of their own ({trial.stderr.strip()})"
    return ""


def _variables():
    """The hub has no way out, so no proxy applies in it."""
    kept = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    path = [PROGRAMS, Path(sys.executable).parent, "/usr/sbin", "/usr/bin", "/sbin", "/bin"]
    return kept | {
        **import_variables(),
        "PATH": os.pathsep.join(map(str, path)),
        "HOME": str(STATE / "home"),
        "XDG_CACHE_HOME": str(CACHE.parents[1]),
        "KUBECONFIG": str(KUBECONFIG),
        INSIDE_VARIABLE: "1",
    }


def running():
    """The process ids of the supervisor and the hub, if the nodes are up."""
    with open_lock(_LOCK) as lock:
        return None if try_lock(lock) else json.loads(_LOCK.read_text() or "{}")


async def start(*, outlive_us):
    """Returns when every program of every node has been started."""
    bound = [] if outlive_us else ["setpriv", "--pdeathsig=TERM"]
    CACHE.mkdir(parents=True, exist_ok=True)
    with _LOG.open("w") as log:
        supervisor = subprocess.Popen(
            [*bound, sys.executable, "-m", __spec__.name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=_variables(),
            start_new_session=True,
        )
    try:
        if not await asyncio.to_thread(supervisor.stdout.readline):
            raise SandboxError(f"The nodes did not start:\n{_LOG.read_text()[-6000:]}")
    except BaseException:
        supervisor.terminate()
        raise


async def stop():
    if found := running():
        os.kill(found["supervisor"], signal.SIGTERM)
        await eventually(lambda: running() is None, timeout=_STOP_SECONDS, what="the nodes to stop")


@asynccontextmanager
async def nodes():
    """The nodes that are up already, or else new ones for the length of the block."""
    if running() is not None:
        yield
        return
    await start(outlive_us=False)
    try:
        yield
    finally:
        await stop()


async def run_inside(*command):
    """Runs a command in the hub's namespaces, on our terminal, and returns its exit code."""
    if not (pid := (running() or {}).get("hub")):
        raise SandboxError("The nodes are not up. Start them with: make nodes")
    process = await asyncio.create_subprocess_exec(
        *("nsenter", f"--target={pid}", "--net", "--mount", "--uts", "--ipc"),
        *(f"--pid=/proc/{pid}/ns/pid_for_children", "env", f"--chdir={Path.cwd()}", *command),
        env=_variables(),
    )
    return await process.wait()


async def _remove_cgroups(folders):
    await eventually(
        lambda: cgroups.remove(folders), timeout=_STOP_SECONDS, what="the cgroups to be empty"
    )


async def _supervise():
    with open_lock(_LOCK) as lock:
        if not try_lock(lock):
            raise SandboxError("Real nodes are up already. Stop them with: make nodes-down")

        def announce(**pids):
            _LOCK.write_text(json.dumps({"supervisor": os.getpid(), **pids}))

        announce()
        STATE.mkdir(exist_ok=True)
        folders = cgroups.children_named(cgroups.HUB)
        # A supervisor that was killed leaves its cgroups, empty.
        await _remove_cgroups(folders)
        cgroups.create(folders)
        process = await asyncio.create_subprocess_exec(
            *cgroups.joining(folders),
            *in_new_namespaces(hub.__name__, network=True),
            stdout=subprocess.PIPE,
            preexec_fn=die_with_parent(),
        )
        try:
            if await process.stdout.readline():
                announce(hub=process.pid)
                print(hub.READY, flush=True)
            await process.wait()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await _remove_cgroups(folders)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        run_until_interrupted(_supervise())
