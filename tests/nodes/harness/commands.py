"""Runs the programs that set the nodes up."""

import asyncio
import subprocess
import sys

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.servers.children import die_with_parent
from tests.nodes.harness.layout import TOOLS


async def attempt(*command, stdin="", **options):
    """Runs the command to its end, and returns its exit code and what it printed."""
    process = await asyncio.create_subprocess_exec(
        *map(str, command),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=die_with_parent(),
        **options,
    )
    try:
        output, complaint = await process.communicate(stdin.encode())
    finally:
        if process.returncode is None:
            process.kill()
    return subprocess.CompletedProcess(
        command, process.returncode, output.decode(), complaint.decode()
    )


async def run(*command, **options):
    """Returns what the command prints, or raises with its complaint."""
    done = await attempt(*command, **options)
    if done.returncode:
        raise SandboxError(
            f"{' '.join(map(str, command))} ended with status {done.returncode}:\n"
            f"{done.stdout[-2000:]}{done.stderr[-4000:]}"
        )
    return done.stdout


async def mount(*arguments):
    await run("mount", "--no-mtab", *arguments)


async def bind(source, target):
    source.mkdir(parents=True, exist_ok=True)
    await mount("--bind", source, target)


def in_new_namespaces(module, *arguments, network):
    """The command that runs a module under an init process, which reaps orphans."""
    return [
        *("unshare", "--mount", "--cgroup", "--pid", "--uts", "--ipc"),
        *(["--net"] if network else []),
        *("--kill-child", "--mount-proc", TOOLS / "usr/bin/tini-static", "--"),
        *(sys.executable, "-m", module, *arguments),
    ]
