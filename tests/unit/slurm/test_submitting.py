"""sbatch against a scripted API server."""

import asyncio
import json
import sys

import pytest
from aiohttp import web

from dispatcher.multicluster.clusters.credentials.contexts import single_context
from dispatcher.webhooks.endpoint import WEBHOOK_NAME, Endpoint
from kfleet.client.batch.manifest import srun_request
from kfleet.client.batch.submit import GUESSED_IMAGE, submit_request
from kfleet.client.session import Session
from tests.reference import REPOSITORY
from tests.unit.kube.server import job, serving, status
from tests.unit.slurm.support import request

WEBHOOKS = f"mutatingwebhookconfigurations/{WEBHOOK_NAME}"
SBATCH_THEN_PROCESSES = """
import sys
from kfleet.main import run
assert run(sys.argv[1:]) == 0
print(*{name.partition(".")[0] for name in sys.modules})
import dispatcher.server.main, manager.main, worker_agent.main
print(*{name.partition(".")[0] for name in sys.modules})
"""


def published(namespace, image):
    return {f"{namespace}/configmaps/kfleet-launcher": {"data": {"image": image}}}


def registered(namespace):
    return {WEBHOOKS: {"webhooks": [{"clientConfig": Endpoint(namespace).client_config("/", "")}]}}


def cluster(objects, otherwise=404):
    """Holds these objects, by the ends of their paths, and accepts every write."""
    objects = objects | {
        "localqueues": {"metadata": {}, "items": [{"metadata": {"name": "default"}}]},
        "kfleet-job-numbers": job("kfleet-job-numbers", 1) | {"data": {"next": "7"}},
    }

    async def answer(request):
        if request.method != "GET":
            body = await request.json()
            return web.json_response(body | {"metadata": {"uid": "u", **body["metadata"]}})
        found = [obj for end, obj in objects.items() if request.path.endswith(end)]
        if found:
            return web.json_response(found[0])
        return status(otherwise, "NotFound" if otherwise == 404 else "Forbidden")

    return answer


@pytest.mark.parametrize(
    ("answer", "options", "image"),
    [
        (cluster(published("kueue-system", "ours")), "", "ours"),
        (cluster(published("kueue-system", "ours")), "--init-image mine", "mine"),
        (cluster(registered("batch") | published("batch", "ours")), "", "ours"),
        (cluster(registered("batch") | published("batch", "ours"), 403), "", "ours"),
        (cluster(registered("batch") | published("team", "theirs")), "", GUESSED_IMAGE),
        (cluster(published("batch", "ours"), 403), "", GUESSED_IMAGE),
        (cluster({}), "--quiet", GUESSED_IMAGE),
    ],
)
async def test_the_launchers_image_is_the_installed_one_or_there_is_a_warning(
    answer, options, image
):
    async with serving() as server, await server.connect() as client:
        server.otherwise = answer
        wanted = request("#!/bin/sh\n", f"--image ubuntu --test-only {options}")
        warnings = []
        created = await submit_request(Session(client, "team"), wanted, warnings.append)
    [launcher] = created["spec"]["template"]["spec"]["initContainers"]
    assert launcher["image"] == image
    assert any("Pass --init-image" in text for text in warnings) == (image == GUESSED_IMAGE)


async def test_neither_sbatch_nor_a_process_loads_a_large_library_that_it_does_not_use(tmp_path):
    async with serving() as server:
        server.otherwise = cluster({})
        config = single_context({"server": server.url}, {"token": "abc"})
        (tmp_path / "config").write_text(json.dumps(config))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", SBATCH_THEN_PROCESSES, "sbatch", "--image=ubuntu"),
            *(f"--kubeconfig={tmp_path}/config", "--array=1-10000", "--wrap=true"),
            cwd=REPOSITORY,
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await process.communicate()
    assert process.returncode == 0
    *_, of_sbatch, of_processes = (set(line.split()) for line in output.decode().splitlines())
    assert "aiohttp" in of_sbatch
    assert not of_sbatch & {"kubernetes_asyncio", "pydantic", "cryptography", "rich", "structlog"}
    assert "kubernetes_asyncio" not in of_processes


def test_srun_runs_its_command_as_the_only_step_and_streams_the_output():
    given = request("#!/bin/sh\n", "--image ubuntu --output out.txt")
    srun = srun_request(["/bin/echo", "hi"], given.settings, given.layout, {}, "/")
    assert (srun.name, srun.streams) == ("echo", True)
    assert srun.arguments == ["--output=out.txt", "--", "/bin/echo", "hi"]
