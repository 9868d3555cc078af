"""Starts and stops the supervisor, the process that keeps a sandbox up in the background.

The supervisor holds a lock for as long as it lives, and the lock's file names its process id. So
a recorded id is believed only while the lock is held, and never after a crash or a reboot.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.programs import cache_folder, open_lock, try_lock
from kfleet.sandbox.servers.children import import_variables

KUBECONFIG = "kubeconfig"
SAMPLE_JOB = "sample-job.yaml"
SAMPLE_RACK_JOB = "sample-rack-job.yaml"
READY = "ready"
WITH_TOPOLOGY = "topology"
COMMANDS = "commands"
"""The supervisor's argument for running pods' commands, and the folder of those pods' volumes."""

_STOP_SECONDS = 20


def state_folder() -> Path:
    return cache_folder() / "sandbox"


def start(programs: Path, *, topology: bool = False, run_commands: bool = False) -> bool:
    """Starts the sandbox and waits until it is ready. Returns False if it was up already."""
    folder = state_folder()
    with open_lock(folder.with_suffix(".lock")) as lock:
        if not try_lock(lock):
            if (folder / KUBECONFIG).exists():
                return False
            raise SandboxError("A sandbox is starting or stopping. Try again in a moment.")
        lock.truncate(0)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        print("Starting a manager and three workers...", file=sys.stderr)
        extras = [WITH_TOPOLOGY] * topology + [COMMANDS] * run_commands
        supervisor = _spawn_supervisor(folder, programs, lock, extras)
        try:
            print(supervisor.pid, file=lock, flush=True)
            answer = supervisor.stdout.read().strip() if supervisor.stdout else ""
            if answer != READY:
                reason = answer or "it was stopped"
                raise SandboxError(f"The sandbox did not start (logs: {folder}): {reason}")
        except BaseException:
            supervisor.terminate()
            supervisor.wait()
            raise
    return True


def stop() -> bool:
    """Stops the sandbox and waits until it has ended. Returns False if none was running."""
    folder = state_folder()
    with open_lock(folder.with_suffix(".lock")) as lock:
        was_up = not try_lock(lock)
        if was_up and not (_end_holder(lock, signal.SIGTERM) or _end_holder(lock, signal.SIGKILL)):
            raise SandboxError(f"The process that holds {lock.name} does not end.")
        shutil.rmtree(folder, ignore_errors=True)
    return was_up


def _spawn_supervisor(
    folder: Path, programs: Path, lock: TextIO, extras: list[str]
) -> subprocess.Popen[str]:
    with (folder / "supervisor.log").open("w") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "kfleet.sandbox.daemon.supervisor", folder, programs, *extras],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=folder,
            env={**os.environ, **import_variables()},
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )


def _end_holder(lock: TextIO, number: signal.Signals) -> bool:
    deadline = time.monotonic() + _STOP_SECONDS
    signalled = False
    while not try_lock(lock):
        if time.monotonic() > deadline:
            return False
        lock.seek(0)
        if not signalled and (pid := lock.read().strip()).isdecimal():
            signalled = True
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)
        time.sleep(0.05)
    return True
