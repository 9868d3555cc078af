"""Sweeps and arrays that are spread over the workers, as their users see and steer them."""

import asyncio
import csv
import json
import os
import pty
import sys
from collections import Counter
from contextlib import suppress

import pytest

from kfleet.client.jobs.summary import State
from kfleet.sandbox.servers.children import die_with_parent, import_variables
from kfleet.sandbox.waiting import eventually
from tests.e2e.slurm.test_scripts import DONE, side_by_side
from tests.e2e.support import consistently
from tests.e2e.users.conftest import Command

ROOM = {"on-prem": 4, "cloud": 8, "gpu": 4}


@pytest.fixture
def kfleet(user, namespace, capsys):
    return Command(capsys, user.folder / "kubeconfig", namespace)


async def running(user, job, count):
    async def read():
        return [run for run in await user.runs(job) if run.outcome == "running"]

    return await eventually(read, lambda runs: len(runs) == count, timeout=60, what=f"{count} pods")


async def log_of(user, task):
    async def read():
        return (await user.attempt("logs", task)).stdout

    return await eventually(read, timeout=60, what=f"the log of {task}")


async def finish_all(user, job):
    async def step():
        for run in await user.runs(job):
            if run.outcome == "running":
                run.finish(0)
        return (await user.summary(job)).state.has_ended

    await eventually(step, timeout=60, what="the job to end")


def fake_the_pods(user):
    """The tests then end each pod, which saves starting its processes."""
    for worker in user.fleet.workers.values():
        worker.kubelet.command_folder = None


async def test_a_sweep_fills_all_three_workers_and_runs_each_task_once(user, kfleet, queues):
    fake_the_pods(user)
    await queues.dispatching(ROOM)
    sweep = ["--each", "a=1..20", "--", "sleep", "60"]
    await kfleet("submit", "--image", "ubuntu", *sweep)
    first = await running(user, "1", 16)
    assert Counter(run.cluster for run in first) == ROOM
    row = await kfleet.until("list", shows="0/20 done, 16 running, 4 waiting")
    assert row.split()[8:10] == ["ubuntu-1", "Running"]
    assert "cloud:8,gpu:4,on-prem:4" in row
    assert "On worker cloud: 8 running." in await kfleet.output("why", "1")

    first[0].finish(3)
    await finish_all(user, "1")
    runs = await user.runs("1")
    assert sorted(run.index for run in runs) == list(range(20))
    assert "(19/20 done, 1 failed)" in (await kfleet("wait", "1", expect=None)).stderr
    tasks = json.loads(await kfleet.output("tasks", "1", "-o", "json"))["items"]
    assert [(task["values"], task["worker"], task["state"]) for task in tasks] == [
        ({"a": str(run.index + 1)}, run.cluster, "Failed" if run is first[0] else "Succeeded")
        for run in sorted(runs, key=lambda run: run.index)
    ]


async def on_a_terminal(user, *arguments):
    """Returns the command's exit code, and what it wrote to a terminal on standard error."""
    ours, theirs = pty.openpty()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "kfleet", *arguments),
        stderr=theirs,
        env={**os.environ, **import_variables(), **user.env, "TERM": "xterm"},
        preexec_fn=die_with_parent(),
    )
    os.close(theirs)

    def read():
        chunks = []
        with suppress(OSError), os.fdopen(ours, "rb", 0) as screen:
            while chunk := screen.read(4096):
                chunks.append(chunk)
        return b"".join(chunks).decode()

    return await asyncio.gather(process.wait(), asyncio.to_thread(read))


async def results_and_logs_are_found_on_every_worker(user):
    gate = user.folder / "gate"
    script = f'echo "lr $1"; until [ -e {gate} ]; do sleep 0.3; done; '
    script += f'[ "$1" != =2 ] || [ -e {gate}-again ] || exit 7'
    sweep = ["-q", "small", "--each", "lr=1,=2,3,4,5", "--", "sh", "-c", script, "sh", "{{lr}}"]
    name = (await user.run("submit", "--image", "ubuntu", "-o", "name", *sweep)).strip()
    number = name.rpartition("-")[2]
    waiting = asyncio.create_task(on_a_terminal(user, "wait", number))
    workers = {run.index: run.cluster for run in await running(user, number, 3)}
    assert set(workers.values()) == set(ROOM)
    values = ["1", "=2", "3", "4", "5"]
    for index in workers:
        assert await log_of(user, f"{number}_{index}") == f"lr {values[index]}\n"
    gate.touch()
    code, screen = await waiting
    assert code == 7
    assert "\r[>>>>>>>>>>>>........] 0/5 done, 3 running, 2 waiting (cloud 1, gpu 1, on-" in screen
    assert await user.output(number) == [f"lr {value}" for value in values]
    [failed] = [run for run in await user.runs(number) if run.index == 1]
    table = await user.run("tasks", number, "--failed", "-o", "csv")
    [row] = csv.DictReader(table.splitlines())
    wanted = {"task": "1", "state": "Failed", "worker": failed.cluster, "exit_code": "7"}
    assert row.items() >= (wanted | {"lr": "'=2"}).items()
    shown = await user.run("sacct", "-nP", "-j", f"{number}_1", "-o", "state,exitcode,worker")
    assert shown == f"FAILED|7:0|{failed.cluster}\n"
    gate.with_name("gate-again").touch()
    again = await user.run("resubmit", number, "--follow")
    assert [line.partition("] ")[2] or line for line in again.splitlines()] == ["lr =2"]


async def tasks_are_throttled_cancelled_and_awaited_anywhere(user):
    number = await user.sbatch(
        "echo $SLURMD_NODENAME $HOSTNAME; sleep 600", "-p", "all", "-a", "1-6%1"
    )
    await running(user, number, 1)
    await user.run("scontrol", "update", f"JobId={number}", "ArrayTaskThrottle=5")
    runs = await running(user, number, 5)
    assert len({run.cluster for run in runs}) > 1
    task = f"{number}_{runs[-1].index + 1}"
    follower = await user.sbatch("true", "-p", "local", "-d", f"afternotok:{task}")
    [host] = set((await log_of(user, task)).split())
    assert await user.run("squeue", "-hj", task, "-o", "%B %N") == f"{runs[-1].cluster} {host}\n"
    await user.run("scontrol", "update", f"JobId={number}", "ArrayTaskThrottle=2")
    await user.run("scancel", task)
    await user.until(follower, DONE)
    await consistently(lambda: user.runs(number), lambda later: len(later) == 5)
    await running(user, number, 4)
    await user.run("scancel", number)
    await eventually(
        lambda: user.summary(number), lambda job: job.state is State.CANCELLED, timeout=45
    )
    await running(user, number, 0)


async def a_task_that_requeues_itself_counts_its_restart(user):
    body = (
        '[ "$SLURM_ARRAY_TASK_ID $SLURM_RESTART_COUNT" != "1 0" ] || scontrol requeue $SLURM_JOB_ID'
    )
    number = await user.sbatch(body, "-p", "requeue", "-a", "0-1")
    await user.until(number, DONE, DONE)
    assert sorted(run.index for run in await user.runs(number)) == [0, 1, 1]


async def no_spread_keeps_an_array_on_one_worker(user):
    number = await user.sbatch("true", "-p", "whole", "-a", "1-4", "--no-spread")
    await user.until(number, *[DONE] * 4)
    assert (await user.summary(number)).spread is None
    assert len({run.cluster for run in await user.runs(number)}) == 1


async def why_names_the_storage_that_keeps_an_array_whole(user, profile):
    number = await user.sbatch("true", "-p", "whole", "-a", "1-2", "--profile", profile)
    await user.until(number, DONE, DONE)
    [line] = [line for line in (await user.run("why", number)).splitlines() if "not spread" in line]
    assert "team-data" in line


@pytest.mark.full
async def test_a_task_is_found_wherever_it_ran(logs_are_kept, user, queues, profile):
    await asyncio.gather(
        *(
            queues.dispatching(dict.fromkeys(ROOM, 1), name=name)
            for name in ("small", "whole", "requeue")
        ),
        queues.dispatching(dict.fromkeys(ROOM, 2), name="all"),
        queues.dispatching({"cloud": 1}, name="local"),
    )
    await side_by_side(
        results_and_logs_are_found_on_every_worker(user),
        tasks_are_throttled_cancelled_and_awaited_anywhere(user),
        a_task_that_requeues_itself_counts_its_restart(user),
        no_spread_keeps_an_array_on_one_worker(user),
        why_names_the_storage_that_keeps_an_array_whole(user, profile),
    )
