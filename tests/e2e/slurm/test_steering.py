"""Options and commands that need the manager's help, and resubmitting jobs of every sort."""

import json

import pytest

from dispatcher.api.kinds import CLUSTER_QUEUE, JOB
from kfleet.client.submit.drafts import main_container
from kfleet.sandbox.waiting import eventually, together
from tests.e2e.slurm.test_scripts import DONE, side_by_side


async def reason(user, number):
    return (await user.records(number))[0].reason


async def a_job_begins_at_its_time_with_the_changes_made_meanwhile(user):
    number = await user.sbatch("true", "-p", "evicting", "--begin=now+1hour", "-t", "60")
    assert (await reason(user, number), (await user.summary(number)).workload) == (
        "BeginTime",
        None,
    )
    changes = ["StartTime=now+3", "Partition=all", "TimeLimit=30", "Comment=moved"]
    await user.run("scontrol", "update", f"JobId={number}", *changes)
    await user.until(number, DONE)
    shown = await user.run("sacct", "-nPj", number, "-o", "partition,timelimit,comment")
    assert shown == "all|00:30:00|moved\n"


async def a_requeued_script_goes_through_the_queue_again(user):
    body = '[ "$SLURM_RESTART_COUNT" = 1 ] || { scontrol requeue $SLURM_JOB_ID; sleep 600; }'
    number = await user.sbatch(body, "-p", "all", "-N2", "-x", "gpu,on-prem")
    await user.until(number, DONE)
    first, second = (await user.summary(number)).history.attempts
    assert "ran scontrol requeue" in first["message"]
    assert (first["worker"], second["worker"]) == ("cloud", "cloud")


async def a_job_with_no_requeue_is_cancelled_by_an_eviction(user, queues):
    number = await user.sbatch("sleep 600", "-p", "evicting", "--no-requeue")
    follower = await user.sbatch(
        "true", "-p", "all", "-d", f"afterok:{number}", "--kill-on-invalid-dep=yes"
    )
    await user.until(number, "RUNNING")
    worker = user.fleet.workers[(await user.summary(number)).worker]
    drain = {"spec": {"stopPolicy": "HoldAndDrain"}}
    await worker.client.patch(CLUSTER_QUEUE, "", queues.full_name("evicting"), drain)
    await user.until(number, "CANCELLED")
    await user.until(follower, "CANCELLED")
    assert "has --no-requeue" in await user.run("why", number)
    assert len(await user.runs(number)) == 1


async def a_job_that_fits_no_worker_does_not_wait_for_resources(user):
    number = await user.sbatch("true", "-p", "all", "-C", "zone=moon")
    await eventually(lambda: reason(user, number), "BadConstraints".__eq__, timeout=45)


async def a_tasks_own_number_addresses_it(user):
    number = await user.sbatch("echo $SLURM_JOB_ID; sleep 600", "-p", "all", "-a", "5,8")
    await user.until(number, "RUNNING", "RUNNING")
    own = str(int(number) + 1)
    assert await eventually(lambda: user.run("logs", own)) == f"{own}\n"
    assert await user.run("squeue", "-hj", own, "-o", "%i") == f"{number}_8\n"
    assert "is a part of a job" in (await user.attempt("cancel", own)).stderr
    follower = await user.sbatch("true", "-p", "all", "-d", f"afterany:{own}")
    await user.run("scancel", own)
    await user.until(follower, DONE)
    await user.until(number, "RUNNING", "CANCELLED")
    await user.run("scancel", number)


async def a_running_job_is_signalled_and_requeued_from_outside(user):
    step = "srun sh -c 'trap \"echo step\" USR2; echo up; while :; do sleep 1; done' 2>/dev/null"
    body = f'[ $SLURM_RESTART_COUNT = 0 ] || exit 0\ntrap "echo script" USR1\n{step} &\n'
    number = await user.sbatch(f"{body}while :; do sleep 1; done", "-p", "all")
    await user.until(number, "RUNNING")
    await eventually(lambda: user.output(number), ["up"].__eq__, timeout=30)
    await user.run("scancel", "--batch", "--signal=USR1", number)
    await eventually(lambda: user.output(number), ["up", "script"].__eq__, timeout=30)
    await user.run("scancel", number, "--signal", "SIGUSR2")
    await eventually(lambda: user.output(number), ["up", "script", "step"].__eq__, timeout=30)
    await user.run("scontrol", "requeue", number)
    await user.until(number, DONE)


async def a_plain_job_is_resubmitted_with_more_memory(user):
    flag = user.folder / "mended"
    command = ["--image", "ubuntu", "-q", "all", "--memory", "1Gi", "--", "test", "-e", flag]
    assert (await user.attempt("submit", "--name", "plain", "--wait", *command)).returncode == 1
    flag.touch()
    created = json.loads(
        await user.run("resubmit", "plain", "--memory=8Gi", "--wait", "-o", "json")
    )
    stored = await user.session.client.get(JOB, user.session.namespace, created["metadata"]["name"])
    assert main_container(stored)["resources"]["limits"] == {"memory": "8Gi"}
    assert [run.outcome for run in await user.runs(created["metadata"]["name"])] == ["succeeded"]


async def a_script_on_two_nodes_is_resubmitted_with_its_values(user):
    body = "srun sh -c 'echo $word $SLURM_MEM_PER_NODE'"
    number = await user.sbatch(body, "-p", "all", "-N2", "--export=word=hi", "--mem=100")
    await user.until(number, DONE)
    again = (await user.run("resubmit", number, "--memory=1Gi", "--parsable", "--wait")).strip()
    assert await user.output(again) == ["hi 1024"] * 2


@pytest.mark.full
async def test_jobs_begin_requeue_and_run_again_as_asked(logs_are_kept, user, queues):
    room = {"cpu": 16, "memory": "64Gi"}
    await together(
        queues.dispatching(dict.fromkeys(("on-prem", "cloud", "gpu"), room), name="all"),
        queues.dispatching({"on-prem": 2, "gpu": 2}, name="evicting"),
    )
    await side_by_side(
        a_job_begins_at_its_time_with_the_changes_made_meanwhile(user),
        a_requeued_script_goes_through_the_queue_again(user),
        a_job_with_no_requeue_is_cancelled_by_an_eviction(user, queues),
        a_job_that_fits_no_worker_does_not_wait_for_resources(user),
        a_tasks_own_number_addresses_it(user),
        a_running_job_is_signalled_and_requeued_from_outside(user),
        a_plain_job_is_resubmitted_with_more_memory(user),
        a_script_on_two_nodes_is_resubmitted_with_its_values(user),
    )
