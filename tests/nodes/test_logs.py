"""Logs from a real kubelet, which here rotates them at 1 MiB and checks their size every 3 s."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from dispatcher.api.keys import QUEUE_NAME, SYSTEM_NAMESPACE
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import key_of, name_of
from kfleet.sandbox.waiting import eventually
from tests.e2e.support.terminal import terminal
from tests.nodes.harness.user import SECONDS, UNTIL_FINISHED

FILL = "yes $(printf %01000d 0) | head -n 1200"


class Container:
    def __init__(self, member, worker, pod):
        self.worker, self._pod = worker, (f"--namespace={member.namespace}", name_of(pod))

    async def run(self, script):
        """Its output goes to the container's log."""
        await self.worker.kubectl("exec", *self._pod, "--", "sh", "-c", f"({script}) >/proc/1/fd/1")

    async def rotate(self):
        await self.run(FILL)
        await eventually(
            lambda: self.worker.kubectl("logs", *self._pod),
            lambda log: not log.strip(),
            timeout=SECONDS,
            what="the log to be rotated",
        )


def following(member, *arguments):
    return terminal("--kubeconfig", member.kubeconfig, *arguments)


def without_filler(output):
    return [line for line in output.splitlines() if not line.startswith("000")]


@asynccontextmanager
async def archive_stopped(fleet):
    manager = fleet.manager
    scale = ("scale", f"--namespace={SYSTEM_NAMESPACE}", "deployment/kfleet-archive")
    await manager.kubectl(*scale, "--replicas=0")
    try:
        await eventually(manager.archive_pods, lambda pods: not pods, timeout=SECONDS)
        yield
    finally:
        await manager.kubectl(*scale, "--replicas=1")
        await fleet.serves_files()


async def test_following_goes_on_across_a_rotation_and_shows_a_progress_bar(fleet, member):
    await member.submit("a", f"echo one; {UNTIL_FINISHED}")
    [(worker, pod)] = await member.running("a")
    container = Container(member, worker, pod)
    async with following(member, "logs", "a", "-f") as follower:
        await follower.shows("one\n")
        await container.rotate()
        whole = await member.kfleet("logs", "a")
        assert (whole.stdout.count("\n"), whole.stderr) == (1201, "")
        await container.run("echo two")
        await follower.shows("two\n")
        assert without_filler(follower.stdout) == ["one", "two"]
        assert follower.stdout.count("\n") == 1202

        # containerd passes on an unfinished line in pieces of 16 KiB.
        await container.run("for step in $(seq 4000); do printf 'step %d\\r' $step; done")
        await follower.shows("step 1000\r")
        await member.finish("a")
        await follower.shows("step 4000\r")
        assert await follower.process.wait() == 0
    assert follower.stdout.count("step 1000\r") == 1
    assert "missing" not in follower.stderr


@pytest.mark.full
async def test_a_log_outlives_rotations_a_restart_of_its_container_and_its_pod(fleet, member):
    script = (
        "trap 'echo last words; exit 143' TERM; "
        "[ -e /state/ran ] || { touch /state/ran; sleep 1; echo crash; exit 1; }; "
        "for part in 1 2 3; do seq $((part * 100000)) $((part * 100000 + 29999)); sleep 4; done; "
        "while :; do sleep 0.2; done"
    )
    container = {
        "name": "main",
        "image": "busybox",
        "command": ["sh", "-c", script],
        "resources": {"requests": {"cpu": "50m"}},
        "volumeMounts": [{"name": "state", "mountPath": "/state"}],
    }
    volumes = [{"name": "state", "emptyDir": {}}]
    spec = {"restartPolicy": "OnFailure", "containers": [container], "volumes": volumes}
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "a", "labels": {QUEUE_NAME: "main"}},
        "spec": {"template": {"spec": spec}},
    }
    await member.kubectl("create", "--filename=-", stdin=json.dumps(job))

    async def log():
        return await member.kfleet("logs", "a", "--attempt=1", expect=None)

    await member.until("a", log, lambda done: "329999" in done.stdout, what="the last number")
    [(worker, pod)] = await member.running("a")
    newest = await worker.kubectl("logs", f"--namespace={member.namespace}", name_of(pod))
    assert "100000\n" not in newest, "the node has not rotated the log"
    [workload] = await fleet.manager.client.list(WORKLOAD, member.namespace)
    await fleet.manager.client.patch(WORKLOAD, *key_of(workload), {"spec": {"active": False}})
    await member.until("a", lambda: member.pods("a"), lambda pods: not pods, what="no pod")
    numbers = [str(part * 100_000 + n) for part in (1, 2, 3) for n in range(30_000)]
    done = await log()
    lines = done.stdout.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("crash", "last words", len(numbers) + 2)
    assert lines[1:-1] == numbers
    assert "has restarted" in done.stderr and "missing" not in done.stderr


@pytest.mark.full
async def test_what_rotates_while_the_archive_is_down_is_marked_and_nothing_doubles(fleet, member):
    await member.submit("a", f"echo one; {UNTIL_FINISHED}")
    [(worker, pod)] = await member.running("a")
    container = Container(member, worker, pod)
    await container.rotate()
    await asyncio.sleep(10)  # The archive saves a followed log this often.
    async with archive_stopped(fleet):
        await container.run("echo lost")
        await container.rotate()
        await container.run("echo two")
        assert (await member.kfleet("logs", "a")).stdout == "two\n"
    done = await member.until(
        "a",
        lambda: member.kfleet("logs", "a"),
        lambda done: without_filler(done.stdout) == ["one", "two"],
        what="both lines",
    )
    assert (done.stdout.count("\n"), done.stderr.count("may be missing")) == (1202, 1)


@pytest.mark.full
async def test_following_resumes_after_an_outage_and_names_what_a_rotation_took(fleet, member):
    await member.submit("a", f"echo one; {UNTIL_FINISHED}")
    [(worker, pod)] = await member.running("a")
    container = Container(member, worker, pod)
    async with following(member, "logs", "a", "-f") as follower:
        await follower.shows("one\n")
        async with worker.cut_off_from_the_manager():
            await follower.shows("The log is interrupted", "stderr", timeout=SECONDS)
            await container.run("echo lost")
            await container.rotate()
            await container.run("echo two")
        await follower.shows("two\n", timeout=SECONDS)
        await follower.shows("The log resumes.", "stderr")
    # The archive's stream may have outlasted the outage.
    for shown in (follower, await member.kfleet("logs", "a")):
        lost = [] if "may be missing" in shown.stderr else ["lost"]
        assert without_filler(shown.stdout) == ["one", *lost, "two"]


@pytest.mark.full
async def test_a_finishing_job_never_goes_back_to_starting(fleet, member):
    async with following(member, "list", "--watch") as watch:
        await member.submit("a")
        await watch.shows("Running", timeout=SECONDS)
        await member.finish("a")
        seen = set()
        while "Succeeded" not in seen:
            seen.add((await member.summary("a"))["state"])
        await watch.shows("Succeeded")
    assert seen <= {"Running", "Succeeded"}
    assert "Starting" not in watch.stdout.partition("Running")[2]
