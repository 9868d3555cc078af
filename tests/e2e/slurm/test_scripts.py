"""Scripts, sweeps and profiles, from the command to their output. The cases run side by side."""

import asyncio
import signal
from collections import Counter

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, CONFIG_MAP, JOB, SERVICE
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.server.rbac.shipped_roles import BATCH_USER_FEATURES, rules_of
from kfleet.client.submit.numbering import COUNTER, take_numbers
from kfleet.sandbox.servers.children import import_variables
from kfleet.sandbox.waiting import eventually, together
from tests.bench.sbatch import measure
from tests.e2e.support.helpers import start_kfleet

DONE = "COMPLETED"


async def side_by_side(*cases):
    results = await asyncio.gather(*cases, return_exceptions=True)
    if failures := [each for each in results if each]:
        raise ExceptionGroup("cases failed", failures)


def most_at_once(runs):
    return max(sum(other.start <= run.start < other.end for other in runs) for run in runs)


async def a_plain_script(user):
    script = user.folder / "my job.sh"
    lines = [
        "#!/bin/bash",
        '#SBATCH -J "Größe #1" --mail-type=END,REQUEUE',
        'echo "$SLURM_JOB_NAME|$1|$SLURM_JOB_ID"',
    ]
    script.write_text("\ufeff" + "\r\n".join([*lines, "exit 3"]))
    result = await user.attempt("sbatch", "-p", "all", "--wait", script, "$(id) $$")
    number = result.stdout.removeprefix("Submitted batch job ").strip()
    assert result.returncode == 3, result.stderr
    assert "my job.sh, line 2: --mail-type=END,REQUEUE: REQUEUE has no effect" in result.stderr
    assert "a message about this job will not be sent" in result.stderr
    assert "no persistent volume" in result.stderr
    assert await user.run("logs", number) == f"Größe #1|$(id) $$|{number}\n"


async def an_array_with_a_throttle(user):
    number = await user.sbatch("echo task $SLURM_ARRAY_TASK_ID", "-p", "all", "-a", "1-7:2%2")
    await user.until(number, *[DONE] * 4)
    assert await user.output(number) == ["task 1", "task 3", "task 5", "task 7"]
    assert most_at_once(await user.runs(number)) <= 2
    assert await user.run("logs", f"{number}_5") == "task 5\n"


async def every_rank_of_two_nodes(user):
    body = "#SBATCH -N2 -n4 -J ranks\necho once\nsrun sh -c 'echo $SLURM_PROCID $HOSTNAME' | sort"
    number = await user.sbatch(body, "-p", "all")
    await user.until(number, DONE)
    ranks = [f"{rank} ranks-{number}-{rank // 2}" for rank in range(4)]
    assert await user.output(number) == ["once", *ranks]


async def a_chain_that_follows_its_storage(user, profile):
    first = await user.sbatch("echo written >note", "-p", "cloud", "--hold", "--profile", profile)
    second = await user.sbatch(
        "cat note; exit 1", "-p", "all", "-d", f"afterok:{first}", "--profile", profile
    )
    rescue, never = await asyncio.gather(
        user.sbatch("echo rescued", "-p", "all", "-d", f"afternotok:{second}"),
        user.sbatch("echo ran", "-p", "all", "-d", f"afterok:{second}"),
    )
    for number, reason in ((first, "JobHeldUser"), (second, "Dependency")):
        [record] = await user.records(number)
        assert (record.reason, record.summary.workload) == (reason, None)
    await user.run("scontrol", "release", first)
    await user.until(rescue, DONE)
    assert await user.output(second) == ["written"]
    required = annotations_of((await user.summary(second)).job)[keys.REQUIRED_WORKERS]
    assert required == f"{keys.CLUSTER}=cloud"
    assert await user.output(rescue) == ["rescued"]
    assert f"can never be met: job {second} failed" in await user.run("why", never)
    assert await user.runs(never) == []


async def a_sweep_larger_than_any_quota(user):
    each = ["--each", "lr=0.1,0.01", "--each", "seed=1..4"]
    created = await user.run(
        "submit",
        "--image",
        "ubuntu",
        "-q",
        "small",
        "-o",
        "name",
        *each,
        "--",
        "sh",
        "-c",
        "echo $lr $seed",
    )
    await user.until(name := created.strip(), *[DONE] * 8)
    assert await user.output(name) == [f"{lr} {seed}" for lr in ("0.1", "0.01") for seed in "1234"]
    assert most_at_once(await user.runs(name)) <= 5


async def an_array_evicted_at_nine_tenths(user, queues):
    body = '[ "$SLURM_ARRAY_TASK_ID $SLURM_RESTART_COUNT" != "9 0" ] || sleep 600\n'
    number = await user.sbatch(
        f"{body}echo $SLURM_ARRAY_TASK_ID", "-p", "evicting", "-a", "0-9", "--no-spread"
    )
    await user.until(number, *[DONE] * 9, "RUNNING")
    worker = user.fleet.workers[(await user.summary(number)).worker]
    drain = {"spec": {"stopPolicy": "HoldAndDrain"}}
    await worker.client.patch(CLUSTER_QUEUE, "", queues.full_name("evicting"), drain)
    await user.until(number, *[DONE] * 10)
    runs = await user.runs(number)
    assert Counter(run.index for run in runs) == Counter([*range(10), 9])
    assert runs[-1].cluster != worker.name
    assert await user.output(number) == ["9"]


async def a_profile_with_a_volume_bundle(user, profile):
    assert (await user.run("profiles")).splitlines()[1].split() == [
        *("python", "submit,sbatch", "python:3.12", "team-data", "submit", "--cmd")
    ]
    kjob = ["--localqueue", "cloud", "--request", "cpu=500m", "-t", "10:00"]
    line = "sh -c 'echo kept >$DATA/result; cat result'"
    assert await user.run("submit", "-p", profile, *kjob, "--cmd", line, "--follow") == "kept\n"
    claim = user.folder / "cloud" / "claims" / user.session.namespace / "team-data"
    assert (claim / "result").read_text() == "kept\n"


@pytest.mark.full
async def test_scripts_sweeps_and_profiles_give_the_right_output(
    logs_are_kept, user, queues, profile
):
    await together(
        queues.dispatching({"on-prem": 16, "cloud": 16, "gpu": 16}, name="all"),
        queues.dispatching({"cloud": 4}, name="cloud"),
        queues.dispatching({"on-prem": 3, "gpu": 2}, name="small", manager=5),
        queues.dispatching({"on-prem": 10, "gpu": 10}, name="evicting"),
    )
    await side_by_side(
        a_plain_script(user),
        an_array_with_a_throttle(user),
        every_rank_of_two_nodes(user),
        a_chain_that_follows_its_storage(user, profile),
        a_sweep_larger_than_any_quota(user),
        an_array_evicted_at_nine_tenths(user, queues),
        a_profile_with_a_volume_bundle(user, profile),
    )


async def tasks_fail_or_are_cancelled_alone_and_are_resubmitted(user):
    body = f"""case $SLURM_ARRAY_TASK_ID.$(ls {user.folder}/again 2>/dev/null) in
        *.?*) ;; 11.) exit 4 ;; 1[23].) sleep 600 ;; esac; echo $SLURM_ARRAY_TASK_ID"""
    number = await user.sbatch(body, "-a", "10-15%2", "-J", "my array")
    await user.until(number, DONE, "FAILED", "RUNNING", "RUNNING", "PENDING", "PENDING")
    assert (await user.run("squeue", "-h", "-j", number, "-o", "%i|%j|%t|%r|%B")).splitlines() == [
        f"{number}_12|my array|R|None|cloud",
        f"{number}_13|my array|R|None|cloud",
        f"{number}_[14-15%2]|my array|PD|JobArrayTaskLimit|",
    ]
    await user.run("scancel", f"{number}_[12,14]")
    await user.until(number, DONE, "FAILED", "CANCELLED", "RUNNING", "CANCELLED", DONE)
    assert sorted(run.index for run in await user.runs(number)) == [0, 1, 2, 3, 5]
    await user.run("scancel", number)
    await user.until(number, DONE, "FAILED", *["CANCELLED"] * 3, DONE)
    assert all(run.outcome != "running" for run in await user.runs(number))
    listed = await user.run("sacct", "-nP", "-j", f"{number}_[10-12]", "-o", "jobid,state")
    assert listed.split() == [
        f"{number}_{end}" for end in ("10|COMPLETED", "11|FAILED", "12|CANCELLED")
    ]
    (user.folder / "again").touch()
    again = (await user.run("resubmit", "--parsable", number)).strip()
    await user.until(again, *[DONE] * 4)
    assert await user.output(again) == ["11", "12", "13", "14"]


async def srun_shows_the_output_and_exits_with_the_code(user):
    result = await user.attempt(
        "srun", "-n2", "-l", "sh", "-c", "echo hi; exit $((SLURM_PROCID * 7))"
    )
    assert result.returncode == 7, result.stderr
    assert {"0: hi", "1: hi"} < set(result.stdout.splitlines())


async def interrupting_srun_cancels_its_job(user):
    process = await start_kfleet("srun", "sh", "-c", "echo $SLURM_JOB_ID; sleep 600", env=user.env)
    number = (await asyncio.wait_for(process.stdout.readline(), 60)).decode().strip()
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 130
    await user.until(number, "CANCELLED")
    assert [run.outcome for run in await user.runs(number)] == ["stopped"]


async def a_job_that_was_deleted_still_releases_the_next(user):
    first = await user.sbatch("true", "--hold")
    second = await user.sbatch("true", "-d", f"afternotok:{first}")
    await eventually(
        lambda: user.summary(first), lambda found: found.job["metadata"].get("finalizers")
    )
    name = (await user.summary(first)).name
    await user.session.client.delete(JOB, user.session.namespace, name)
    await user.until(second, DONE)
    await eventually(user.job_names, lambda names: name not in names)


async def the_links_answer_to_slurms_names(user):
    await user.run("slurm-links", user.folder / "bin")
    process = await asyncio.create_subprocess_exec(
        user.folder / "bin" / "sinfo", "-h", "-o", "%P %a %N %c",
        env=user.env | import_variables(), stdout=asyncio.subprocess.PIPE,
    )  # fmt: skip
    assert (await process.communicate())[0].decode().startswith("user-queue* up cloud ")


@pytest.mark.full
async def test_jobs_are_watched_and_steered_with_slurms_commands(logs_are_kept, user, queues):
    await queues.dispatching({"cloud": 16})
    await side_by_side(
        tasks_fail_or_are_cancelled_alone_and_are_resubmitted(user),
        srun_shows_the_output_and_exits_with_the_code(user),
        interrupting_srun_cancels_its_job(user),
        a_job_that_was_deleted_still_releases_the_next(user),
        the_links_answer_to_slurms_names(user),
    )


async def test_concurrent_submitters_never_share_a_number(user):
    firsts = await asyncio.gather(*(take_numbers(user.session, 3) for _ in range(12)))
    assert sorted(firsts) == list(range(1, 37, 3))


async def test_a_submission_that_fails_half_way_leaves_nothing(user, queues):
    await queues.dispatching({"cloud": 4})
    rules = [rule for rule in rules_of(BATCH_USER_FEATURES) if rule.kind is not SERVICE]
    await user.log_in("no-services", rules)
    result = await user.attempt("sbatch", "-N2", "--wrap", "true")
    assert (result.returncode, result.stdout) == (4, "")
    assert "services" in result.stderr
    assert await user.job_names() == []
    await eventually(
        lambda: user.session.client.list(CONFIG_MAP, user.session.namespace),
        lambda found: set(map(name_of, found)) <= {COUNTER, "kube-root-ca.crt"},
    )


async def test_an_array_of_ten_thousand_tasks_is_one_job(fleet, queues):
    jobs, tasks, *_ = await measure(fleet.manager, queues, runs=1)
    assert (jobs.value, tasks.value) == (1, 10_000)
