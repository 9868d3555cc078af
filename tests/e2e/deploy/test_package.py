"""The package as others get it: in a new virtual environment, outside the checkout."""

import asyncio
import os
import re
import shutil
import subprocess
import sys

import pytest

from dispatcher import __version__
from tests.e2e.support import REPOSITORY

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]


async def run(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = await asyncio.create_subprocess_exec(
        *command, cwd=cwd, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, output[-4000:]
    return output


@pytest.fixture
async def source(tmp_path):
    """What is committed, and nothing else."""
    await run("git", "clone", "--quiet", REPOSITORY, "source", cwd=tmp_path)
    return tmp_path / "source"


@pytest.mark.parametrize("way", ["wheel", "git"])
async def test_the_demo_passes_after_installing(programs, source, tmp_path, way):
    await run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    # Python 3.11's own pip wants a host in the URL.
    pip, wanted = tmp_path / "venv/bin/pip", f"kfleet[sandbox] @ git+file://localhost{source}"
    if way == "wheel":
        await run(pip, "wheel", "--no-deps", source, cwd=tmp_path)
        wanted = f"{next(tmp_path.glob('kfleet-*.whl'))}[sandbox]"
    await run(pip, "install", wanted, cwd=tmp_path)
    shipped = {
        path.relative_to(source)
        for package in ("dispatcher", "kfleet", "manager", "worker_agent")
        for path in (source / package).rglob("*")
    }
    shutil.rmtree(source)

    [site] = tmp_path.glob("venv/lib/*/site-packages")
    assert not [path for path in shipped if not (site / path).exists()]
    await run(tmp_path / "venv/bin/kfleet", "demo", cwd=tmp_path)


async def test_the_dockerfiles_install_steps_make_a_working_command(source, tmp_path):
    """Its first stage, with a folder of our own for the image's file system."""
    text = (source / "deploy/Dockerfile").read_text().replace("\\\n", "")
    stage = re.split("^FROM .*$", text, flags=re.MULTILINE)[1]
    folder, prefix = tmp_path / "stage", tmp_path / "opt"
    folder.mkdir()
    for instruction, rest in re.findall("^(COPY|RUN) (.*)$", stage, flags=re.MULTILINE):
        if instruction == "COPY":
            *names, target = rest.split()
            await run("cp", "-r", *names, folder / target, cwd=source)
        else:
            script = rest.replace("/opt/kfleet", str(prefix)).replace("python3", sys.executable)
            await run("sh", "-c", script, cwd=folder)
    shutil.rmtree(folder)

    assert __version__ in await run(prefix / "bin/kfleet", "--version", cwd=tmp_path)
    modules = "manager.main, manager.archive.replica, worker_agent.main, kfleet.slurm.launcher"
    await run(prefix / "bin/python3", "-c", f"import {modules}", cwd=tmp_path)
