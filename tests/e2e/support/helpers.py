import asyncio
import os
import subprocess
import sys
import time

from kfleet.sandbox.servers.children import die_with_parent, import_variables
from kfleet.sandbox.waiting import describe, value_of


async def consistently(read, holds=bool, *, seconds=1.0, what="the condition"):
    """For what must not happen: `holds` stays true of `read`'s value for so long."""
    deadline = time.monotonic() + seconds
    while True:
        value = await value_of(read)
        assert holds(value), f"{what} did not last: {describe(value)}"
        if time.monotonic() > deadline:
            return value
        await asyncio.sleep(0.1)


async def start_kfleet(*arguments, env=None):
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "kfleet",
        *map(str, arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, **import_variables(), **(env or {})},
        preexec_fn=die_with_parent(),
    )


async def run_kfleet(*arguments, env=None, stdin=""):
    """Runs the command without blocking the loop that runs the fake kubelets and links."""
    process = await start_kfleet(*arguments, env=env)
    try:
        output, complaint = await process.communicate(stdin.encode())
    finally:
        if process.returncode is None:
            process.kill()
    return subprocess.CompletedProcess(
        arguments, process.returncode, output.decode(), complaint.decode()
    )
