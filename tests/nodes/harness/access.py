"""Helpers for the tests that reach into pods."""

import asyncio
import os
import re

import aiohttp

from tests.nodes.harness.user import SECONDS, UNTIL_FINISHED

SERVING = f"httpd -p 8080 -h /tmp; echo serving; {UNTIL_FINISHED}"
"""A script that serves /tmp on port 8080."""


def environment(user):
    return {"KUBECONFIG": str(user.kubeconfig), "PYTHONPATH": str(user.tree)}


async def fetch_through(user, command, file):
    """Fetches a file of `SERVING` through a port-forward command, which lacks only the port."""
    process = await asyncio.create_subprocess_exec(
        *command, ":8080", stdout=asyncio.subprocess.PIPE, env=os.environ | environment(user)
    )
    try:
        line = await asyncio.wait_for(process.stdout.readline(), SECONDS)
        port = int(re.search(rb":(\d+) ->", line)[1])
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/{file}") as response:
            return await response.read()
    finally:
        process.kill()
        await process.wait()


async def turn_on_virtual_nodes(fleet):
    """They stay on for the following tests that ask for them, as an upgrade takes a while."""
    if not fleet.has_virtual_nodes:
        signer = "--set virtualNodes.signerName=kubernetes.io/kubelet-serving"
        await fleet.upgrade(fleet.manager, "--set virtualNodes.enabled=true", signer)
        await fleet.serves_logs()
        fleet.installed = fleet.has_virtual_nodes = True
