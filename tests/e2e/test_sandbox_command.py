"""`kfleet sandbox` and `kfleet demo` leave no process behind, however they end."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.support import eventually, run_kfleet
from tests.e2e.support.helpers import start_kfleet


@pytest.fixture
async def env(programs, tmp_path):
    variables = {
        "KFLEET_SANDBOX_PROGRAMS": str(programs),
        "XDG_CACHE_HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
    }
    yield variables
    await run_kfleet("sandbox", "down", env=variables)


def programs_running_in(folder):
    """Each of a sandbox's processes has its working directory in the sandbox's folder."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                names.append((process / "comm").read_text().strip())
    return names


@pytest.mark.full
async def test_the_commands_that_up_prints_run_a_job_and_down_leaves_nothing(env, tmp_path):
    up = await run_kfleet("sandbox", "up", env=env)
    assert up.returncode == 0, up.stderr
    printed = [line for line in up.stdout.splitlines() if line.startswith("  ")]
    wait = "kubectl wait --for=jsonpath={.status.active}=3 job --all --timeout=60s"
    script = "\n".join(["set -e", *printed[:-1], wait, printed[-1]])
    shell = await asyncio.create_subprocess_shell(
        script, stdout=asyncio.subprocess.PIPE, env={**os.environ, "HOME": str(tmp_path)}
    )
    output = (await shell.communicate())[0].decode()
    assert shell.returncode == 0
    assert output.count("0/1") + output.count("1/1") == 3, output

    assert "up already" in (await run_kfleet("sandbox", "up", env=env)).stdout
    assert programs_running_in(tmp_path).count("kube-apiserver") == 4

    assert (await run_kfleet("sandbox", "down", env=env)).stdout == "The sandbox is down.\n"
    assert programs_running_in(tmp_path) == []
    assert not (tmp_path / "kfleet" / "sandbox").exists()


@pytest.mark.full
async def test_up_with_topology_runs_its_sample_in_one_rack(env, tmp_path):
    up = await run_kfleet("sandbox", "up", "--topology", env=env)
    assert up.returncode == 0, up.stderr
    printed = [line for line in up.stdout.splitlines() if line.startswith("  ")]
    wait = "kubectl wait --for=jsonpath={.status.ready}=4 job --all --timeout=60s"
    script = "\n".join(["set -e", *printed[:2], printed[-2], wait, printed[-1]])
    shell = await asyncio.create_subprocess_shell(
        script, stdout=asyncio.subprocess.PIPE, env={**os.environ, "HOME": str(tmp_path)}
    )
    output = (await shell.communicate())[0].decode()
    assert (output.count("racks-b1-r1-h1"), output.count("racks-b1-r1-h2")) == (2, 2), output
    assert programs_running_in(tmp_path).count("kube-scheduler") == 1

    await run_kfleet("sandbox", "down", env=env)
    assert programs_running_in(tmp_path) == []


@pytest.mark.full
async def test_up_with_run_commands_warns_and_runs_its_sample(env, tmp_path):
    up = await run_kfleet("sandbox", "up", "--run-commands", env=env)
    assert "NO ISOLATION" in up.stdout, up.stderr
    kubeconfig = {"KUBECONFIG": str(tmp_path / "kfleet" / "sandbox" / "kubeconfig")}
    async with asyncio.timeout(60):
        sample = await run_kfleet(*up.stdout.splitlines()[-1].split()[1:], env=kubeconfig)
    nodes = [f"{rank}: printenv-1-{rank}.printenv-1" for rank in (0, 1)]
    assert sorted(sample.stdout.splitlines()) == nodes, sample.stderr
    assert "--init-image" not in sample.stderr

    await run_kfleet("sandbox", "down", env=env)
    assert programs_running_in(tmp_path) == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "number"),
    [
        ("sandbox up", signal.SIGINT),
        ("demo", signal.SIGKILL),
        pytest.param("demo", signal.SIGINT, marks=pytest.mark.full),
        pytest.param("sandbox up", signal.SIGKILL, marks=pytest.mark.full),
    ],
)
async def test_a_command_that_is_ended_early_leaves_no_process(env, tmp_path, command, number):
    process = await start_kfleet(*command.split(), env=env)
    await eventually(lambda: process.returncode or "etcd" in programs_running_in(tmp_path))
    assert process.returncode is None, await process.stderr.read()
    process.send_signal(number)

    assert await process.wait() == (130 if number == signal.SIGINT else -number)
    await eventually(lambda: programs_running_in(tmp_path), lambda names: not names, timeout=120)


async def test_a_program_that_fails_is_named_with_its_output(env, programs, tmp_path):
    broken = tmp_path / "programs"
    broken.mkdir()
    for name in ("kube-apiserver", "kube-controller-manager", "kubectl"):
        (broken / name).symlink_to(programs / name)
    (broken / "etcd").write_text("#!/bin/sh\necho no space left\nexit 3\n")
    (broken / "etcd").chmod(0o755)
    result = await run_kfleet("sandbox", "up", "--programs", broken, env=env)

    assert result.returncode == 1
    assert "etcd ended with status 3: no space left" in result.stderr
    assert (await run_kfleet("sandbox", "down", env=env)).stdout == "No sandbox was up.\n"
