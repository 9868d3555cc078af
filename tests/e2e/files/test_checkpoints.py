"""A checkpoint is saved at intervals and on a stop, and put back wherever the job runs next."""

import pytest

from dispatcher.api.kinds import POD
from dispatcher.api.objects import name_of
from kfleet.sandbox.waiting import eventually
from manager.archive.store import CHECKPOINT

RESUMES = "[ ! -e state ] || { cp -rp state results; stat -c %Y state/old > results/time; exit; }"


def first_run(member, then):
    """A script that copies its checkpoint to `results` if it has one, and otherwise makes one."""
    return (
        f"{RESUMES}; mkdir state; echo -n 1 > state/step; touch -d @1000 state/old; {then}; "
        f"touch {member.folder}/began; while :; do sleep 0.05; done"
    )


async def test_what_a_job_saves_as_it_is_stopped_is_put_back_on_another_worker(
    member, fleet, queues, jobs
):
    await queues.dispatching({"cloud": 1, "gpu": 0})
    script = first_run(member, "trap 'sleep 0.3; echo -n 2 > state/step; exit 143' TERM")
    await member.submit("long", script, "--checkpoint=state", "--outputs=results")
    await eventually((member.folder / "began").exists)

    await queues.set_quota(fleet.workers["gpu"], 1)
    stop = "patch", "clusterqueue", queues.full_name(), "--type=merge"
    await fleet.workers["cloud"].kubectl(*stop, '--patch={"spec":{"stopPolicy":"HoldAndDrain"}}')

    await jobs.complete("long")
    assert [run.cluster for run in jobs.runs("long")] == ["cloud", "gpu"]
    results = {"results/step": b"2", "results/old": b"", "results/time": b"1000\n"}
    assert await member.stored("long") == {"": results}


@pytest.mark.full
async def test_a_pod_that_dies_without_warning_goes_on_from_the_last_copy_at_rest(
    member, fleet, queues, jobs
):
    await queues.dispatching({"cloud": 1})
    churn = f"({member.until('churn')}; while :; do date +%N > state/step; done) & :"
    flags = "--checkpoint=state", "--checkpoint-every=1s", "--outputs=results", "--retries=1"
    await member.submit("long", first_run(member, churn), *flags)
    good = {"": {"state/step": b"1", "state/old": b""}}
    await eventually(lambda: member.stored("long", CHECKPOINT), good.__eq__)

    member.allow("churn")
    await member.why("long", "never stay unchanged for as long as a copy takes")
    [pod] = await member.pods("cloud")
    kill = "delete", POD.plural, name_of(pod), "--force", f"--namespace={member.namespace}"
    await fleet.workers["cloud"].kubectl(*kill)

    await jobs.complete("long", timeout=60)
    assert (await member.stored("long"))[""]["results/step"] == b"1"


@pytest.mark.full
async def test_a_task_that_reaches_its_time_limit_leaves_its_outputs(member, queues, jobs):
    await queues.dispatching({"cloud": 2})
    script = "echo -n $n > partial; exec sleep 600"
    await member.submit("timed", script, "--outputs=partial", "--each=n=4,5", "--time=5s")
    await jobs.failed("timed-1")
    assert await member.stored("timed-1") == {"0": {"partial": b"4"}, "1": {"partial": b"5"}}
