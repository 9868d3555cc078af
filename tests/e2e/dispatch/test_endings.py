"""Each way in which a Job can end shows on the manager as it would for a local Job."""

from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import name_of
from dispatcher.api.workloads import FINISHED, is_finished
from tests.e2e.dispatch.steps import nothing_left, run_on
from tests.e2e.support import build_job, eventually, together

INDEXED = {"completionMode": "Indexed"}
FAIL_ON_42 = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}
FIRST_INDEX_SUFFICES = {"rules": [{"succeededIndexes": "0"}]}
ENDINGS = {
    "plain": ({"pods": 2}, "Complete", "CompletionsReached", {"succeeded": 2}),
    "n" * 63: ({}, "Complete", "CompletionsReached", {"succeeded": 1}),
    "nothing-to-do": ({"completions": 0}, "Complete", "CompletionsReached", {}),
    "indexed": (
        {**INDEXED, "completions": 5, "parallelism": 2},
        "Complete",
        "CompletionsReached",
        {"succeeded": 5, "completedIndexes": "0-4"},
    ),
    "backoff": ({"exit_code": 1}, "Failed", "BackoffLimitExceeded", {"failed": 1}),
    "pod-failure-policy": (
        {"exit_code": 42, "backoffLimit": 6, "podFailurePolicy": {"rules": [FAIL_ON_42]}},
        "Failed",
        "PodFailurePolicy",
        {"failed": 1},
    ),
    "success-policy": (
        {**INDEXED, "pods": 3, "seconds": "forever", "successPolicy": FIRST_INDEX_SUFFICES},
        "Complete",
        "SuccessPolicy",
        {"succeeded": 1, "completedIndexes": "0"},
    ),
    "per-index": (
        {**INDEXED, "pods": 3, "exit_code": "0,1=1", "backoffLimitPerIndex": 0},
        "Failed",
        "FailedIndexes",
        {"succeeded": 2, "failed": 1, "completedIndexes": "0,2", "failedIndexes": "1"},
    ),
    "deadline": (
        {"seconds": "forever", "activeDeadlineSeconds": 3},
        "Failed",
        "DeadlineExceeded",
        {"failed": 1},
    ),
}
COUNTS = ("active", "succeeded", "failed", "completedIndexes", "failedIndexes")


async def test_every_ending_shows_on_the_manager(fleet, queues, jobs, namespace):
    await queues.dispatching({"on-prem": 20, "cloud": 20})
    await together(*(jobs.submit(name, **ending[0]) for name, ending in ENDINGS.items()))
    # The Job controller deletes the other pods before it records the success. If that write
    # conflicts with one of its own, it counts them as failed, so its status must be at rest first.
    await jobs.wait("success-policy", lambda job: job["status"].get("ready") == 3)
    next(run for run in jobs.runs("success-policy") if run.index == 0).finish(0)
    for name, (_, ending, reason, counts) in ENDINGS.items():
        job = await jobs.wait(name, lambda job: is_true(job, "Complete") or is_true(job, "Failed"))
        status = job["status"]
        assert (find_condition(job, ending) or {}).get("reason") == reason, name
        assert {each: status[each] for each in COUNTS if each in status} == counts, name
        assert "startTime" in status and ("completionTime" in status) == (ending == "Complete")
        workload = await jobs.wait_workload(name, is_finished)
        finished = find_condition(workload, FINISHED)["reason"]
        assert finished == ("Succeeded" if ending == "Complete" else "Failed")
    await nothing_left(fleet, namespace)


async def test_a_job_as_tutorials_write_it(fleet, queues, jobs, namespace):
    await queues.dispatching({"cloud": 4})
    body = build_job(namespace, "", "user-queue", pods=3, suspend=True, ttlSecondsAfterFinished=60)
    body["metadata"] |= {"name": None, "generateName": "sample-job-"}
    body["spec"]["template"]["spec"]["containers"][0] |= {"command": ["sleep", "0.2"]}
    name = name_of(await fleet.manager.client.create(JOB, body))
    await jobs.complete(name)
    assert jobs.ran_once(name, 3)
    row = (await fleet.manager.kubectl("get", "job", "-n", namespace, name)).splitlines()[1]
    assert row.split()[1:3] == ["Complete", "3/3"]


async def test_results_stay_jobs_with_a_ttl_of_zero_run_once(fleet, queues, jobs, namespace):
    await queues.dispatching({"on-prem": 4, "cloud": 4, "gpu": 4})
    names = [f"job-{number}" for number in range(10)]
    keep = {"finalizers": ["example.com/read-the-result"]}
    for name in names:
        body = build_job(namespace, name, "user-queue", ttlSecondsAfterFinished=0)
        await fleet.manager.client.create(JOB, {**body, "metadata": body["metadata"] | keep})
    for name in names:
        job = await jobs.wait(name, lambda job: "deletionTimestamp" in job["metadata"])
        assert is_true(job, "Complete")
    await nothing_left(fleet, namespace)
    for name in names:
        release = {"metadata": {"finalizers": None}}
        await fleet.manager.client.patch(JOB, namespace, name, release)
    await eventually(jobs.workloads, lambda left: not left)
    assert all(jobs.ran_once(name) for name in names)


async def test_a_job_that_ends_while_the_manager_cannot_see_it_runs_once(
    fleet, queues, jobs, namespace
):
    await run_on(fleet, queues, jobs, ttlSecondsAfterFinished=0)
    fleet.link("on-prem").cut()
    jobs.finish("a")
    await jobs.on(fleet.workers["on-prem"]).complete("a")
    fleet.link("on-prem").restore()
    await eventually(lambda: jobs.get("a"), lambda job: job is None)
    await nothing_left(fleet, namespace)
    assert jobs.ran_once("a")
