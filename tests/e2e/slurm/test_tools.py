"""Workflow tools for Slurm, unmodified from PyPI, on the set-up that the manual gives them."""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM
from kfleet.sandbox.manifests import build
from kfleet.sandbox.programs import cache_folder
from kfleet.sandbox.servers.children import die_with_parent, import_variables
from kfleet.sandbox.waiting import eventually
from tests.e2e.slurm.conftest import PROFILE
from tests.e2e.slurm.test_scripts import side_by_side

WORKFLOWS = Path(__file__).with_name("workflows")
SQUARES = "[(4, True), (9, True)]"


def install_tools():
    """Returns the `bin` folder of an environment in the user's cache that has the tools."""
    requirements = WORKFLOWS / "requirements.txt"
    digest = hashlib.sha256(requirements.read_bytes() + sys.version.encode()).hexdigest()
    folder = cache_folder() / f"slurm-tools-{digest[:12]}"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qr", requirements], check=True)
        (folder / "installed").touch()
    return folder / "bin"


@pytest.fixture
async def shell(fleet, user, namespace, queues, tmp_path):
    """Runs a command in a folder of its own, on a file system that every worker mounts."""
    tools = await asyncio.to_thread(install_tools)
    (shared := tmp_path / "shared").mkdir()
    example = PROFILE.with_name("shared-folder.yaml").read_text()
    (tmp_path / "profile.yaml").write_text(example.replace("Path: /shared", f"Path: {shared}"))
    await fleet.manager.apply_file(tmp_path / "profile.yaml", namespace)
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    for name, worker in fleet.workers.items():
        claim = build(PERSISTENT_VOLUME_CLAIM, "shared", namespace, spec=spec)
        await worker.client.create(PERSISTENT_VOLUME_CLAIM, claim)
        (claims := tmp_path / name / "claims" / namespace).mkdir(parents=True)
        (claims / "shared").symlink_to(shared)
    room = {"cpu": 4, "memory": "8Gi"}
    await queues.dispatching(dict.fromkeys(fleet.workers, room))
    await user.run("slurm-links", tmp_path / "bin")
    variables = {
        **os.environ,
        **import_variables(),
        "KUBECONFIG": user.env["KUBECONFIG"],
        "SBATCH_PROFILE": "shared",
        "XDG_CACHE_HOME": str(shared / "cache"),
        "PATH": os.pathsep.join(map(str, [tmp_path / "bin", tools, *os.get_exec_path()])),
    }

    async def run(name, line, expect=0):
        shutil.copytree(WORKFLOWS, shared / name)
        process = await asyncio.create_subprocess_shell(
            f"exec {line} >out 2>err",
            cwd=shared / name,
            env=variables,
            preexec_fn=die_with_parent(),
        )
        try:
            await asyncio.wait([asyncio.create_task(process.wait())], timeout=400)
            complaint = (shared / name / "err").read_text()[-3000:]
            assert process.returncode == expect, f"{name}: {complaint}"
        finally:
            if process.returncode is None:
                process.kill()
        return shared / name

    return run


async def snakemake_runs_its_rules_in_order(shell):
    options = "--executor slurm --jobs 2 --slurm-init-seconds-before-status-checks 1"
    folder = await shell("snakemake", f"snakemake {options} --keep-going total never", expect=1)
    assert (folder / "total").read_text() == "4\n9\n"
    assert "SLURM status is: 'FAILED'" in (folder / "err").read_text()


async def submitit_resumes_from_its_checkpoint(shell):
    folder = await shell("submitit", "python with_submitit.py")
    assert (folder / "out").read_text() == "[4, 9, 'restart 1'] 2\n"


async def parsl_gets_a_worker(shell):
    folder = await shell("parsl", "python with_parsl.py")
    assert (folder / "out").read_text().strip() == SQUARES


async def dask_gets_a_worker(shell):
    folder = await shell("dask", "python with_dask.py")
    assert (folder / "out").read_text().strip() == SQUARES


@pytest.mark.full
@pytest.mark.timeout(900)
async def test_each_tool_finishes_a_workflow_and_leaves_no_job_running(user, shell):
    await side_by_side(
        snakemake_runs_its_rules_in_order(shell),
        submitit_resumes_from_its_checkpoint(shell),
        parsl_gets_a_worker(shell),
        dask_gets_a_worker(shell),
    )
    await eventually(lambda: user.run("squeue", "-h"), "".__eq__, timeout=60, what="an empty queue")
