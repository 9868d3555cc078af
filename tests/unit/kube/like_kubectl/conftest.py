import asyncio
import json
import os
import subprocess

import pytest
from aiohttp import web

from dispatcher.kube.connect import KubeconfigError, connect
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.credentials.contexts import single_context
from kfleet.sandbox.errors import UnsupportedPlatformError
from kfleet.sandbox.programs import find_programs
from tests.certificates import INTERMEDIATE, SERVER
from tests.unit.kube.server import serving
from tests.unit.multicluster.clusters.kubeconfigs import encoded

AUTHORITY = {"certificate-authority-data": encoded(INTERMEDIATE.pem)}


async def version(_request):
    return web.json_response({"major": "1", "minor": "34"})


@pytest.fixture(autouse=True)
def no_inherited_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))


@pytest.fixture
def tls(tmp_path):
    return SERVER.server_context(tmp_path, INTERMEDIATE)


@pytest.fixture
async def server(tls):
    async with serving(tls) as started:
        started.otherwise = version
        yield started


@pytest.fixture
def configure(server, tmp_path):
    """Writes the file that KUBECONFIG names."""

    def write(cluster=None, user=None):
        cluster = {"server": server.url, **AUTHORITY, **(cluster or {})}
        config = single_context(cluster, user or {"token": "s3cr3t"})
        (tmp_path / "config").write_text(json.dumps(config))

    write()
    return write


@pytest.fixture
async def kubectl(tmp_path):
    try:
        program = await find_programs() / "kubectl"
    except UnsupportedPlatformError as error:
        pytest.skip(str(error))

    async def run(*arguments):
        process = await asyncio.create_subprocess_exec(
            program,
            f"--cache-dir={tmp_path / 'cache'}",
            *arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        output, complaint = await process.communicate()
        return subprocess.CompletedProcess(
            arguments, process.returncode, output.decode(), complaint.decode()
        )

    return run


@pytest.fixture
def kubectl_error(kubectl):
    """Like `kfleet_error`, it asks for the version, and returns "" if that works."""

    async def ask():
        result = await kubectl("get", "--raw=/version")
        return result.stderr if result.returncode else ""

    return ask


async def kfleet_error():
    try:
        async with await connect(None) as client:
            assert await client.version() == (1, 34)
    except (ApiError, KubeconfigError) as error:
        return str(error)
    return ""


@pytest.fixture(params=["kubectl", "kfleet"])
def client_error(request, kubectl_error):
    """Runs the test once with each client."""
    return kubectl_error if request.param == "kubectl" else kfleet_error
