"""A job's outputs are stored before it counts as ended, or it says why they are not."""

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import CLUSTER_ROLE, NAMESPACE
from dispatcher.api.objects import status_of
from dispatcher.api.workloads import has_quota
from kfleet.sandbox.waiting import eventually, together

WRITE = "mkdir results; echo -n $JOB_COMPLETION_INDEX$KFLEET_TASK_ID. > results/a"
SHORT_TIMEOUT = {"kfleet": {"transfer": {"outputsTimeout": "4s"}}}


async def test_outputs_are_kept_in_success_and_failure_and_become_another_jobs_input(
    member, queues, jobs
):
    await queues.dispatching({"cloud": 1, "gpu": 1})
    script = f"{member.until('go')}; {WRITE}; echo -n model > /out/model"
    await member.submit("first", script, "--outputs=results", "--outputs=/out", "--worker=cloud")
    copy = "cp -r inputs seen; exit 3"
    await member.submit("second", copy, "--input=first:results", "--outputs=seen", "--worker=gpu")

    await member.why("second", "waits for the outputs of job first")
    assert not has_quota(await jobs.workload("second"))
    member.allow("go")

    await jobs.complete("first")
    assert await member.stored("first") == {"": {"results/a": b".", "out/model": b"model"}}
    await jobs.failed("second")
    assert await member.stored("second") == {"": {"seen/first/results/a": b"."}}


@pytest.mark.full
async def test_an_input_that_is_not_there_stops_the_job_before_its_command(member, queues, jobs):
    await queues.dispatching({"cloud": 4})
    await member.fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "1h"}})
    await member.submit("good", f"{member.until('go')}; {WRITE}", "--outputs=results")
    await member.submit("bad", f"{member.until('go')}; {WRITE}; exit 1", "--outputs=results")
    await member.submit("plain", "true")
    await member.submit("after-bad", "true", "--input=bad")
    await member.submit("wrong-path", f"touch {member.folder}/ran", "--input=good:model")
    refused = await member.submit("x", "true", "--input=plain", expect=2)
    member.allow("go")

    assert "job plain has no outputs" in refused.stderr
    await member.why("after-bad", "needs the outputs of job bad, which has failed")
    await jobs.failed("wrong-path")
    await member.why("wrong-path", "job good has no model among its outputs")
    assert not (member.folder / "ran").exists()
    for wanted, complaint in (("good:model", "has no model among"), ("goood", "good")):
        assert complaint in (await member.submit("x", "true", f"--input={wanted}", expect=3)).stderr


@pytest.mark.full
async def test_while_the_archive_is_down_only_jobs_with_files_wait(member, fleet, queues, jobs):
    await queues.dispatching({"cloud": 2})
    script = f"touch {member.folder}/began; {member.until('go')}; {WRITE}"
    await member.submit("running", script, "--outputs=results")
    await eventually((member.folder / "began").exists)

    await fleet.archive.kill()
    member.allow("go")
    await eventually(lambda: fleet.manager.process.metric("kfleet_archive_up"), lambda up: not up)
    await member.submit("waiting", WRITE, "--outputs=results")
    await member.submit("sweep", WRITE, "--outputs=results", "--each=n=0,1")
    await member.submit("plain", "true")

    await jobs.complete("plain")
    await member.why("sweep-1", "the archive is not available")
    assert "takes no quota" in await member.why("waiting", "the archive is not available")
    assert "Ask an admin" in await member.why("running", "its outputs cannot be stored")
    assert await fleet.manager.process.metric("kfleet_jobs_with_unstored_outputs") == 1
    assert not is_true(await jobs.get("running"), "Complete")

    await fleet.archive.start()

    for name in ("running", "waiting"):
        await jobs.complete(name)
        assert await member.stored(name) == {"": {"results/a": b"."}}
        assert jobs.ran_once(name)
    await jobs.complete("sweep-1")
    assert set(await member.stored("sweep-1")) == {"0", "1"}
    assert await fleet.manager.process.metric("kfleet_jobs_with_unstored_outputs") == 0


@pytest.mark.full
async def test_outputs_that_cannot_be_stored_in_time_fail_their_job_or_task_for_good(
    member, fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 4})
    await together(
        fleet.manager.process.restart(SHORT_TIMEOUT), fleet.archive.restart(SHORT_TIMEOUT)
    )
    quota = {"metadata": {"annotations": {keys.ARCHIVE_QUOTA: "1Mi"}}}
    await fleet.manager.client.patch(NAMESPACE, "", namespace, quota)
    large = "head -c 3000000 /dev/urandom > results/b"

    await member.submit(
        "alone", f"{WRITE}; {large}", "--outputs=results", "--retries=3", "--grace=2s"
    )
    await member.submit(
        "sweep", f"{WRITE}; [ $n = 0 ] || {large}", "--outputs=results", "--each=n=0,1"
    )

    failure = find_condition(await jobs.failed("alone", timeout=60), "Failed")
    assert failure["reason"] == "OutputsNotStored"
    assert "quota" in failure["message"]
    status = status_of(await jobs.failed("sweep-1", timeout=60))
    assert (status["completedIndexes"], status["failedIndexes"]) == ("0", "1")
    await jobs.stopped("alone")
    assert len(jobs.runs("alone")) == 1


@pytest.mark.full
async def test_a_worker_that_withholds_exec_is_passed_over(member, fleet, queues, jobs):
    await queues.dispatching({"cloud": 2, "gpu": 2})
    cloud = fleet.workers["cloud"].client
    rules = (await cloud.get(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE))["rules"]
    others = (rule | {"resources": [*{*rule["resources"]} - {"pods/exec"}]} for rule in rules)
    fewer = [rule for rule in others if rule["resources"]]
    await cloud.patch(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE, {"rules": fewer})
    try:
        await member.submit(
            "anywhere", WRITE, "--outputs=results", "--prefer=kfleet.io/cluster=cloud"
        )
        await member.submit("there", WRITE, "--outputs=results", "--worker=cloud")
        await member.submit("plain", "true", "--worker=cloud")

        await together(jobs.complete("anywhere"), jobs.complete("plain"))
        assert [run.cluster for run in jobs.runs("anywhere")] == ["gpu"]
        assert "pods/exec" in await member.why("there", "kfleet cluster add cloud --context")
    finally:
        await cloud.patch(CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE, {"rules": rules})


@pytest.mark.full
async def test_what_cannot_have_files_is_refused_and_files_cannot_be_edited(member, fleet, queues):
    await queues.dispatching({"cloud": 0})
    await queues.local(fleet.manager, 1, name="here")
    flags = "--outputs=results", "--queue=user-queue"
    await member.submit("queued", "true", *flags)

    local = await member.submit("local", "true", "--outputs=results", "--queue=here", expect=2)
    outside = await member.submit("outside", "true", "--outputs=../results", expect=2)
    with pytest.raises(Exception, match="fixed when it is submitted"):
        edit = f"{keys.OUTPUTS}=other", "--overwrite", f"--namespace={member.namespace}"
        await fleet.manager.kubectl("annotate", "job", "queued", *edit)

    assert "does not dispatch" in local.stderr
    assert "leaves the working directory" in outside.stderr
