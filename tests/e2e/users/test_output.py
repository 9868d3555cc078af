"""No command crashes on its output: a closed pipe, a full disk, or a locale without UTF-8."""

import asyncio
import json
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from kfleet.sandbox.servers.children import import_variables

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
TEXT = "größe 日本語"


@pytest.fixture
async def shell(single, administrator, queues, jobs, namespace):
    """Runs a command beside a job that goes on printing text that is not ASCII."""
    await queues.local(single)
    script = f"echo {TEXT}; sleep 0.3; " * 400
    await administrator("submit", "--name=a", "--image=busybox", "--", "sh", "-c", script)
    await jobs.running("a")

    async def run(line, variables=None, stdout=subprocess.PIPE):
        kfleet = shlex.join([sys.executable, "-m", "kfleet", "-n", namespace])
        process = await asyncio.create_subprocess_shell(
            f"exec {kfleet} {line}",
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=os.environ
            | import_variables()
            | {"KUBECONFIG": str(single.kubeconfig)}
            | (variables or {}),
        )
        try:
            output, complaint = await asyncio.wait_for(process.communicate(), 60)
        finally:
            if process.returncode is None:
                process.kill()
        return process.returncode, (output or b"").decode(), complaint.decode()

    return run


@pytest.mark.parametrize(
    "lines",
    [
        ("logs -f a",),
        pytest.param(
            (
                *("--help", "submit --help", "--version", "list --watch", "list -o json"),
                *("why a", "logs a", "squeue", "sinfo", "quota", "version", "doctor"),
                "submit --image=busybox --dry-run -o yaml",
            ),
            marks=pytest.mark.full,
        ),
    ],
)
async def test_a_closed_pipe_ends_a_command_without_a_word(shell, lines):
    reader, writer = os.pipe()
    os.close(reader)
    try:
        results = {line: await shell(line, stdout=writer) for line in lines}
    finally:
        os.close(writer)
    assert results == dict.fromkeys(lines, (141, "", ""))


@pytest.mark.full
async def test_a_full_disk_is_named_and_a_closed_descriptor_does_no_harm(shell):
    full = "kfleet: cannot write the output: No space left on device\n"
    assert await shell("list >/dev/full") == (1, "", full)
    assert await shell("list >&-") == (0, "", "")
    assert await shell("why missing 2>/dev/full") == (3, "", "")
    assert await shell("why missing 2>&-") == (3, "", "")


@pytest.mark.full
async def test_text_reaches_an_ascii_locale_escaped_or_as_it_is(shell, jobs, tmp_path):
    job = await jobs.get("a")
    pod = {"restartPolicy": "Never", "containers": job["spec"]["template"]["spec"]["containers"]}
    job |= {"metadata": {"name": "b"}, "spec": {"template": {"spec": pod}}, "status": {}}
    (tmp_path / "job.json").write_text(json.dumps(job))
    (tmp_path / "bad.json").write_text(json.dumps(job | {"kind": TEXT}))
    for form, load in (("json", json.loads), ("yaml", yaml.safe_load)):
        code, output, _ = await shell(f"submit -f {tmp_path}/job.json --dry-run -o {form}", ASCII)
        assert code == 0
        assert TEXT in load(output)["spec"]["template"]["spec"]["containers"][0]["command"][2]
    assert (await shell("logs a", ASCII))[1].startswith(f"{TEXT}\n")
    code, _, complaint = await shell(f"submit -f {tmp_path}/bad.json", ASCII)
    assert code == 2
    assert r"gr\xf6\xdfe" in complaint
    for line in ("--help", "submit --help", "sbatch --help", "why a", "list -o wide", "quota"):
        code, _, complaint = await shell(line, ASCII)
        assert (code, complaint) == (0, ""), line
