"""Logs from a real kubelet, which here rotates them at 1 MiB and checks their size every 3 s."""

import pytest

from dispatcher.api.objects import name_of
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


async def test_following_goes_on_across_a_rotation_and_shows_a_progress_bar(fleet, member):
    await member.submit("a", f"echo one; {UNTIL_FINISHED}")
    [(worker, pod)] = await member.running("a")
    container = Container(member, worker, pod)
    async with following(member, "logs", "a", "-f") as follower:
        await follower.shows("one\n")
        await container.rotate()
        assert "The log is empty" in (await member.kfleet("logs", "a")).stderr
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
    assert without_filler(follower.stdout) == ["one", "two"]
    assert f"may be missing from the log of pod {name_of(pod)}" in follower.stderr
    assert "Lines from before" in (await member.kfleet("logs", "a")).stderr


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
