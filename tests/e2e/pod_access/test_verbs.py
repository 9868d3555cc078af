"""`kfleet exec`, `cp`, `port-forward`, `top` and interactive jobs, through real API servers."""

import asyncio
import random
import re
import signal
import sys
from functools import partial

import orjson
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_ROLE, CRD, EVENT, JOB
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.pod_access import POD_METRICS, RUN_FILES
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.client import ApiError, path_of
from dispatcher.kube.connect import connect
from dispatcher.kube.http.upgrades import open_websocket
from dispatcher.kube.pod_exec import PROTOCOL
from dispatcher.server.rbac import remote_account
from dispatcher.server.rbac.roles import USER_API_RULES, Rule
from kfleet.client.errors import KfleetError
from kfleet.client.pod_access.container import Choice, Container, find_container
from kfleet.client.pod_access.files import copy_from, copy_to
from manager.apiserver.pod_access.tunnels import MAX_PER_USER
from tests.e2e.support import build, eventually
from tests.e2e.support.pseudo_terminal import pseudo_terminal
from tests.e2e.support.terminal import terminal

KFLEET = sys.executable, "-m", "kfleet"


async def messages(fleet, namespace, reason):
    events = await fleet.manager.client.list(EVENT, namespace, fields=f"reason={reason}")
    return [event["message"] for event in events]


async def test_exec_passes_input_output_and_the_code_and_is_recorded(fleet, namespace, user, start):
    await start("a", pods=2, completionMode="Indexed")
    script = 'cat; echo " $JOB_COMPLETION_INDEX"; echo no >&2; exit 7'
    done = await user.attempt("exec", "a", "-qi", "--index=1", "--", "sh", "-c", script, stdin="hi")
    assert (done.returncode, done.stdout, done.stderr) == (7, "hi 1\n", "no\n")
    [message] = await eventually(lambda: messages(fleet, namespace, "Exec"))
    assert re.fullmatch(r"\S+:batch-user ran sh in pod a-1-\w+ on worker cloud", message)


@pytest.mark.full
async def test_a_folder_is_copied_there_and_back(user, start, tmp_path):
    await start("a")
    container = await find_container(user.session, "a", Choice())
    source = tmp_path / "-data set"
    (source / "sub" / "empty").mkdir(parents=True)
    (source / "sub" / "weights").write_bytes(content := random.Random(1).randbytes(5 << 20))
    (source / "run.sh").touch(0o755)
    await copy_to(container, source, ".")
    await copy_to(container, source / "sub" / "weights", "renamed")

    await copy_from(container, "-data set", back := tmp_path / "back")
    await copy_from(container, "renamed", tmp_path)
    assert (back / "sub" / "weights").read_bytes() == (tmp_path / "renamed").read_bytes() == content
    assert (back / "sub" / "empty").is_dir() and (back / "run.sh").stat().st_mode & 0o100
    with pytest.raises(KfleetError, match=r"absent.*No such file"):
        await copy_from(container, "absent", tmp_path / "absent")
    with pytest.raises(KfleetError, match="No such file"):
        await copy_to(container, source, "no/such/folder")
    assert not (tmp_path / "absent").exists()


async def test_only_the_jobs_own_pods_are_reached_and_only_by_its_team(
    namespace, user, start, stranger
):
    _, [other] = await asyncio.gather(start("a"), start("b"))
    own = await find_container(user.session, "a", Choice())
    for pod, name, refusal in (
        (other.pod, own.name, "job a has no running pod"),
        (own.pod, "injected", 'no container "injected"'),
    ):
        with pytest.raises(KfleetError, match=refusal):
            async with Container(own.session, own.job, pod, name).run(["true"]):
                pass

    async with await connect(stranger) as client:
        for kind, subresource in ((RUN, "exec"), (RUN, "portforward"), (RUN_FILES, "exec")):
            switch = partial(open_websocket, method="POST", protocol=PROTOCOL)
            with pytest.raises(ApiError, match="cannot create"):
                path = path_of(kind, namespace, "a", subresource)
                async with client.upgrade(path, [("pod", own.pod)], switch, resource=""):
                    pass
        with pytest.raises(ApiError, match="cannot get"):
            await client.request("GET", path_of(RUN, namespace, "a", "metrics"))


@pytest.mark.full
async def test_the_right_to_copy_or_to_read_gives_no_shell(user, start, tmp_path):
    await start("a", "echo result >out; exec sleep 600")
    reading = [Rule(JOB, ("get",)), Rule(RUN, ("get",), "exec"), *USER_API_RULES]
    await user.log_in("copier", [*reading, Rule(RUN_FILES, ("create",), "exec")])
    await user.run("cp", "a:out", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "result\n"
    refused = await user.attempt("exec", "a", "--", "true")
    assert refused.returncode == 4 and 'cannot create resource "runs/exec"' in refused.stderr


@pytest.mark.full
async def test_a_workers_administrator_can_withhold_each_right(fleet, user, start):
    await start("a")
    worker, withheld = fleet.workers["cloud"], ("exec", "port-forward", "top")
    await worker.client.apply(CLUSTER_ROLE, remote_account.restrictions([], "x", withheld)[0][1])
    try:
        container = await find_container(user.session, "a", Choice())
        for arguments in (("exec", "a", "--", "true"), ("cp", "a:x", "x"), ("top", "a")):
            refused = await user.attempt(*arguments)
            assert refused.returncode == 4, refused.stderr
            assert "the administrator of worker cloud withholds the right" in refused.stderr
        with pytest.raises(KfleetError, match="withholds the right to port-forward"):
            async with container.connect(80):
                pass
    finally:
        await worker.remote_token()


@pytest.mark.full
async def test_a_port_is_forwarded_for_many_connections_at_once(user, start):
    await start("a")

    async def echo(reader, writer):
        writer.write(await reader.readexactly(1 << 20))
        await writer.drain()
        writer.close()

    async def exchange(port, seed):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(content := random.Random(seed).randbytes(1 << 20))
        assert await reader.read() == content
        writer.close()

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        remote = server.sockets[0].getsockname()[1]
        flags = "--kubeconfig", user.env["KUBECONFIG"]
        async with terminal(*flags, "port-forward", "a", f":{remote}") as forwarder:
            await forwarder.shows(f"-> {remote}\n")
            port = int(re.search(r":(\d+) ->", forwarder.stdout)[1])
            await asyncio.gather(*(exchange(port, seed) for seed in range(8)))
            server.close()
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            assert await reader.read() == b""
            writer.close()
            await forwarder.shows(f"error forwarding port {remote}", "stderr")


@pytest.mark.full
async def test_streams_are_limited_and_one_that_is_not_read_holds_little(fleet, user, start, jobs):
    await start("a")
    container, manager = await find_container(user.session, "a", Choice()), fleet.manager.process
    before = await manager.metric("kfleet_pod_stream_bytes_total")
    async with container.run(["cat", "/dev/zero"]):
        await jobs.submit("b")
        await jobs.complete("b")
        assert await manager.metric("kfleet_pod_stream_bytes_total") - before < 64 << 20

    async def hold():
        async with container.run(["cat"], stdin=True) as process:
            await process.wait()

    await eventually(lambda: manager.metric("kfleet_pod_streams"), lambda count: count == 0)
    held = [asyncio.create_task(hold()) for _ in range(MAX_PER_USER + 1)]
    [refused], rest = await asyncio.wait(held, return_when=asyncio.FIRST_COMPLETED, timeout=60)
    assert f"{MAX_PER_USER} streams to pods open" in str(refused.exception())
    for task in rest:
        task.cancel()
    await eventually(lambda: manager.metric("kfleet_pod_streams"), lambda count: count == 0)


@pytest.mark.full
async def test_top_shows_the_workers_metrics_of_this_job_alone(fleet, namespace, user, start):
    [own], [other] = await asyncio.gather(start("a"), start("b"))
    assert "no metrics-server answers" in (await user.attempt("top", "a")).stderr

    # A CRD stands in for the metrics-server, which copies a pod's labels as is done here.
    client, name = fleet.workers["cloud"].client, f"pods.{POD_METRICS.group}"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": POD_METRICS.group,
        "scope": "Namespaced",
        "names": {"plural": "pods", "kind": POD_METRICS.name},
        "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
    }
    crd = build(CRD, name, spec=spec)
    crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    await client.create(CRD, crd)
    try:
        await fleet.workers["cloud"].kubectl("wait", "--for=condition=Established", f"crd/{name}")
        for run in (own, other):
            usage = {"cpu": "250000000n", "memory": "2048Ki"}
            containers = [{"name": part, "usage": usage} for part in ("main", "helper")]
            metrics = build(POD_METRICS, run.pod, namespace, containers=containers)
            metrics["metadata"]["labels"] = dict(run.labels)
            await client.create(POD_METRICS, metrics)
        assert (await user.run("top", "a")).split()[5:] == [own.pod, "-", "cloud", "500m", "4Mi"]
        rows = orjson.loads(await user.run("top", "a", "--containers", "-o", "json"))["items"]
        assert [row["memoryBytes"] for row in rows] == [2 << 20] * 2
    finally:
        await client.delete(CRD, "", name)


@pytest.mark.full
async def test_exec_gives_a_terminal_and_restores_the_users_own(user, start):
    await start("a")
    async with pseudo_terminal(*KFLEET, "exec", "a", "-it", "--", "sh", env=user.env) as shell:
        await shell.behaves_like_a_local_shell()
        assert shell.is_cooked


@pytest.mark.full
async def test_an_interactive_job_ends_with_its_shell(user, dispatching, jobs):
    command = "submit", "--image=busybox", "--name=a", "--env=WHO=me", "-it", "--", "sh"
    async with pseudo_terminal(*KFLEET, *command, env=user.env) as shell:
        await shell.shows_on_repeating("echo it-is-$WHO\n", "it-is-me")
        await shell.behaves_like_a_local_shell()
    await jobs.failed("a")
    assert [run.exit_code for run in jobs.runs("a")] == [7]

    done = await user.attempt(
        "submit", "--image=busybox", "--name=b", "-i", "--", "wc", "-c", stdin="abc"
    )
    assert (done.returncode, done.stdout.strip()) == (0, "3"), done.stderr
    await jobs.complete("b")


@pytest.mark.full
async def test_srun_pty_has_slurms_variables_and_a_hang_up_cancels_it(user, dispatching):
    async with pseudo_terminal(*KFLEET, "srun", "--pty", "sh", env=user.env) as shell:
        await shell.shows_on_repeating("echo job-$SLURM_JOB_ID\n", "job-1")
        shell.type("srun sh -c 'echo step-$SLURM_PROCID'\n")
        await shell.shows("step-0")
        shell.type("exit\n")
        assert await shell.exit_code() == 0, shell.screen
    await user.until("1", "COMPLETED")

    async with pseudo_terminal(*KFLEET, "srun", "--pty", "sh", env=user.env) as shell:
        await shell.shows_on_repeating("echo job-$SLURM_JOB_ID\n", "job-2")
        assert keys.ATTENDED in annotations_of((await user.summary("2")).job)
        shell.process.send_signal(signal.SIGHUP)
        assert await shell.exit_code() == 130, shell.screen
    await user.until("2", "CANCELLED")
