"""kfleet's own verbs against a real kubelet and container runtime, as a team's member."""

import random
import sys

import pytest

from dispatcher.api import kinds
from kfleet.sandbox.manifests import build
from tests.e2e.support.pseudo_terminal import pseudo_terminal
from tests.nodes.harness.access import SERVING, environment, fetch_through

KFLEET = sys.executable, "-m", "kfleet"


async def test_a_member_gets_a_shell_files_and_a_port(member, tmp_path):
    await member.submit("a", SERVING)
    done = await member.kfleet(
        "exec", "a", "-i", "--", "sh", "-c", "wc -c; exit 7", stdin="abc", expect=7
    )
    assert done.stdout == "3\n"

    (tmp_path / "there").write_bytes(content := random.Random(1).randbytes(8 << 20))
    await member.kfleet("cp", str(tmp_path / "there"), "a:/tmp/data")
    await member.kfleet("cp", "a:/tmp/data", str(tmp_path / "back"))
    assert (tmp_path / "back").read_bytes() == content
    assert await fetch_through(member, (*KFLEET, "port-forward", "a"), "data") == content


@pytest.mark.full
async def test_terminals_work_and_another_team_is_refused(fleet, member, neighbour):
    # Slurm's options ask for whole CPUs, and a node here has less than two to spare.
    container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "50m"}}}
    pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    modes = {"supportedModes": [{"name": "Slurm", "template": "shell"}]}
    for kind, fields in (
        (kinds.JOB_TEMPLATE, {"template": {"spec": {"template": pod}}}),
        (kinds.APPLICATION_PROFILE, {"spec": modes}),
    ):
        await fleet.manager.client.apply(kind, build(kind, "shell", member.namespace, **fields))
    await member.submit("a")
    async with pseudo_terminal(
        *KFLEET, "exec", "a", "-it", "--", "sh", env=environment(member)
    ) as shell:
        await shell.behaves_like_a_local_shell()
    for command in (
        ("submit", "--image=busybox", "--cpu=50m", "-it"),
        ("srun", "--profile=shell", "--pty", "sh"),
    ):
        async with pseudo_terminal(*KFLEET, *command, env=environment(member)) as shell:
            await shell.behaves_like_a_local_shell()

    for verb in (
        ("exec", "a", "--", "true"),
        ("cp", "a:/tmp", "x"),
        ("port-forward", "a", "80"),
        ("top", "a"),
    ):
        await neighbour.kfleet("-n", member.namespace, *verb, expect=4)
    path = f"/apis/runs.kfleet.io/v1alpha1/namespaces/{member.namespace}"
    for rest in ("runs/a/exec", "runs/a/portforward", "runfiles/a/exec"):
        refused = await neighbour.kubectl("create", "--raw", f"{path}/{rest}", "-f", "-", expect=1)
        assert "Forbidden" in refused.stderr


@pytest.mark.full
async def test_a_worker_that_withholds_exec_refuses_it_until_told_otherwise(fleet, member):
    await member.submit("a", "sleep 600", "--worker=gpu", "--grace=1s")
    await member.running("a")
    add = "kfleet cluster add gpu --context gpu"
    try:
        await fleet.shell(f"{add} --withhold exec && {add}")
        refused = await member.kfleet("exec", "a", "--", "true", expect=4)
        assert "the administrator of worker gpu withholds the right to exec" in refused.stderr
    finally:
        await fleet.shell(f"{add} --withhold none")
    await member.kfleet("exec", "a", "--", "true")
