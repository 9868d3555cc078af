"""The history on real API servers: what is recorded, who sees it, and that nothing is lost."""

import csv
import io

import orjson
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, MULTIKUEUE_CLUSTER, SECRET, WORKLOAD
from dispatcher.api.metadata.notify import NOTIFICATIONS_SECRET
from dispatcher.api.objects import finalizers_of, is_deleting, uid_of
from dispatcher.api.reports.records import RECORD
from dispatcher.api.workloads import is_finished
from dispatcher.kube.client import ApiError, path_of
from kfleet.client.errors import Exit
from kfleet.sandbox.fake_kubelet import pod_script
from kfleet.sandbox.manifests import GPU, build
from tests.e2e.support import consistently, eventually, together
from tests.mailboxes import chat_server, mail_server


async def recorded(command, count, *flags, holds=lambda job: job["ended"]):
    """Waits until the history lists so many jobs, of which `holds` is true."""

    async def listed():
        text = await command.output("history", *flags, "-o", "json")
        return orjson.loads(text)["items"] if text else []

    return await eventually(
        listed, lambda jobs: len(jobs) == count and all(map(holds, jobs)), what=f"{count} records"
    )


async def is_empty(jobs):
    await eventually(jobs.workloads, lambda found: not found, what="every Workload to go")


async def test_deleted_jobs_are_listed_explained_counted_and_run_again(
    fleet, queues, jobs, researcher, administrator
):
    await queues.dispatching({"gpu": {"cpu": 4, GPU: 2}})
    prices = {"metadata": {"annotations": {keys.PRICES: f"{GPU}=3600"}}}
    await fleet.manager.client.patch(MULTIKUEUE_CLUSTER, "", "gpu", prices)
    try:
        labels, requests = {"project": "cats"}, {"cpu": 2, GPU: 1}
        await jobs.submit("fit", seconds=1, exit_code=7, labels=labels, requests=requests)
        first = await jobs.failed("fit")
    finally:
        prices["metadata"]["annotations"][keys.PRICES] = None
        await fleet.manager.client.patch(MULTIKUEUE_CLUSTER, "", "gpu", prices)
    await jobs.delete("fit")
    await researcher("submit", "--name", "fit", "--image", "busybox")
    await jobs.complete("fit")
    await jobs.delete("fit")

    failed, succeeded = await recorded(researcher, 2, holds=lambda job: job["gone"])
    assert (failed["state"], failed["worker"], failed["exitCode"]) == ("Failed", "gpu", 7)
    assert succeeded["user"] == f"system:serviceaccount:{jobs.namespace}:researcher"
    reference = f"fit@{uid_of(first)[:8]}"
    for flags in (["--state", "failed"], ["-l", "project=cats"], ["f*", "--user", failed["user"]]):
        assert await researcher.output("history", *flags, "-o", "name") == f"{reference}\n"
    assert "Succeeded" in await researcher.output(
        "history", "--mine", "--since", "1h", "-o", "wide"
    )

    latest = await researcher("why", "fit")
    assert "Job fit succeeded on worker gpu" in latest.stdout
    assert "Several jobs were named fit" in latest.stderr
    assert "failed on worker gpu, with exit code 7" in await researcher.output("why", reference)
    await researcher.refusal("why", "fit@0123456789", expect=Exit.NOT_FOUND)

    text = await researcher.output(
        "usage", "--by", "team,worker", "--user", failed["user"], "-o", "csv"
    )
    [row] = csv.DictReader(io.StringIO(text))
    ran = jobs.runs("fit")[0].end - jobs.runs("fit")[0].start
    assert (row["team"], row["worker"], row["jobs"]) == (jobs.namespace, "gpu", "1")
    assert float(row["cost"]) == pytest.approx(ran, abs=1)
    assert float(row["gpuHours"]) * 3600 == pytest.approx(float(row["cost"]), abs=0.01)
    assert "GPU-HOURS" in await researcher.output("usage")

    await researcher("resubmit", reference)
    *_, again = await recorded(researcher, 3)
    assert (again["state"], again["labels"]["project"]) == ("Failed", "cats")

    assert {job["namespace"] for job in await recorded(researcher, 3, "-A")} == {jobs.namespace}
    for verb in ("history", "usage"):
        assert "default" in await researcher.refusal(verb, "-n", "default", expect=Exit.FORBIDDEN)
    stranger = ("--as", "stranger", "--as-group", "system:authenticated")
    assert await administrator.output(*stranger, "history", "-A") == ""
    assert await administrator.output(*stranger, "usage", "-A") == ""
    async with await researcher.connect() as client:
        with pytest.raises(ApiError, match="configmaps"):
            await client.request("GET", path_of(RECORD, jobs.namespace, uid_of(first), "files"))


async def test_nothing_is_lost_or_delayed_while_the_archive_is_down(
    fleet, queues, jobs, administrator
):
    await together(
        queues.dispatching({"cloud": 1}, manager=1), queues.local(fleet.manager, 1, name="here")
    )
    await fleet.archive.kill()
    await jobs.submit("local", "here", ttlSecondsAfterFinished=0)
    await jobs.submit("held", annotations={keys.HOLD: "user"})
    await jobs.submit("again", seconds="forever")
    await jobs.running("again")
    await together(jobs.delete("again"), jobs.delete("held"))
    # It needs the quota of the first job, and its name, whose Workload is still there.
    await jobs.submit("again", ttlSecondsAfterFinished=0)
    client = fleet.manager.client
    await eventually(lambda: client.list(JOB, jobs.namespace), lambda left: not left)
    await eventually(
        jobs.workloads,
        lambda left: [finalizers_of(one) for one in left] == [[keys.RECORD_FINALIZER]] * 3,
    )
    assert "archive" in await administrator.refusal("history", expect=Exit.UNREACHABLE)

    await fleet.archive.start()
    await is_empty(jobs)
    found = await recorded(administrator, 4, holds=lambda job: job["gone"] and job["user"])
    assert sorted((job["name"], job["state"], job["worker"]) for job in found) == [
        ("again", "Cancelled", "cloud"),
        ("again", "Succeeded", "cloud"),
        ("held", "Cancelled", ""),
        ("local", "Succeeded", ""),
    ]


@pytest.mark.full
async def test_a_record_survives_a_change_of_leader_and_a_loss_is_reported_in_the_end(
    fleet, queues, jobs, administrator
):
    await queues.dispatching({"cloud": 2})
    await fleet.archive.kill()
    await jobs.submit("kept", labels={"project": "cats"}, ttlSecondsAfterFinished=0)
    await jobs.wait_workload("kept", lambda one: finalizers_of(one) == [keys.RECORD_FINALIZER])
    await eventually(lambda: jobs.get("kept"), lambda job: job is None)
    await fleet.manager.process.restart({"kfleet": {"history": {"holdWorkloadsFor": "1h"}}})
    await fleet.archive.start()
    await is_empty(jobs)
    [kept] = await recorded(administrator, 1, holds=lambda job: job["gone"])
    assert (kept["state"], kept["labels"]["project"]) == ("Succeeded", "cats")

    await fleet.archive.kill()
    await fleet.manager.process.restart({"kfleet": {"history": {"holdWorkloadsFor": "1s"}}})
    await jobs.submit("lost", ttlSecondsAfterFinished=0)
    await eventually(lambda: fleet.manager.process.metric("kfleet_records_lost_total"))
    await is_empty(jobs)


@pytest.mark.full
async def test_with_no_archive_nothing_waits_and_its_jobs_are_taken_in_later(
    fleet, queues, jobs, administrator
):
    await queues.dispatching({"cloud": 2})
    await fleet.archive.stop()
    await jobs.submit("before")
    await jobs.wait_workload("before", lambda one: finalizers_of(one) == [keys.RECORD_FINALIZER])
    await fleet.manager.client.delete(SECRET, keys.SYSTEM_NAMESPACE, "kfleet-archive")
    await jobs.wait_workload("before", lambda one: not finalizers_of(one))
    await jobs.submit("running", seconds="forever")
    await jobs.running("running")
    assert finalizers_of(await jobs.workload("running")) == [keys.PLACEMENT_FINALIZER]
    assert "no archive" in await administrator.refusal("history", expect=Exit.UNREACHABLE)
    await administrator.refusal("why", "unknown", expect=Exit.NOT_FOUND)

    await fleet.archive.start()
    found = await recorded(administrator, 2, holds=lambda job: job["attempts"] == 1)
    assert [job["state"] for job in found] == ["Succeeded", "Running"]


@pytest.mark.full
async def test_only_finished_jobs_of_kfleets_commands_expire_and_only_once_recorded(
    fleet, queues, jobs, administrator
):
    await queues.dispatching({"cloud": 3})
    await fleet.archive.kill()
    retention = {"workloads": {"afterFinished": "0s", "afterDeactivatedByKueue": "0s"}}
    await fleet.manager.process.restart(
        {"kfleet": {"history": {"keepJobsFor": "0s"}}, "objectRetentionPolicies": retention}
    )
    await administrator("submit", "--name", "ours", "--image", "busybox")
    await jobs.submit("theirs")
    await jobs.submit("late", seconds="forever", labels={keys.MAX_EXECUTION_SECONDS: "1"})
    await together(jobs.complete("ours"), jobs.complete("theirs"))
    await jobs.wait_workload("theirs", lambda one: is_finished(one) and is_deleting(one))
    await eventually(lambda: jobs.get("late"), lambda job: job is None)
    await consistently(lambda: jobs.get("ours"))

    await fleet.archive.start()
    await eventually(lambda: jobs.get("ours"), lambda job: job is None)
    await is_empty(jobs)
    found = await recorded(administrator, 3)
    assert sorted((job["name"], job["state"]) for job in found) == [
        ("late", "Deactivated"),
        ("ours", "Succeeded"),
        ("theirs", "Succeeded"),
    ]
    assert await jobs.get("theirs")
    assert jobs.ran_once("theirs")
    assert await fleet.manager.client.list(WORKLOAD, jobs.namespace) == []


@pytest.mark.full
async def test_a_job_tells_its_user_once_of_its_start_and_of_its_end(fleet, queues, jobs):
    await queues.dispatching({"cloud": 3})
    async with mail_server() as mail, chat_server() as chat:
        settings = {"mail": mail.url, "mail-domains": "example.org", "team": f"{chat.url}\n"}
        secret = build(SECRET, NOTIFICATIONS_SECRET, keys.SYSTEM_NAMESPACE, stringData=settings)
        await queues.apply(fleet.manager, SECRET, secret)
        wishes = {keys.NOTIFY: "start,fail", keys.NOTIFY_TO: "ada@example.org,team,ada@example.com"}
        await jobs.submit("tell", pods=3, seconds="forever", annotations=wishes)
        await jobs.running("tell", 3)
        await eventually(lambda: mail.received and chat.received)
        await eventually(
            lambda: fleet.archive.metric("kfleet_notifications_total", result="failed")
        )
        await fleet.archive.restart()
        jobs.finish("tell", 3)
        await eventually(lambda: len(mail.received) == len(chat.received) == 2)
        await consistently(lambda: len(mail.received) == len(chat.received) == 2)
    titles = [f"Job tell in {jobs.namespace} has {what}" for what in ("started", "failed")]
    assert [message["title"] for message in chat.received] == titles
    assert [(to, message["Subject"]) for to, message in mail.received] == [
        (["ada@example.org"], title) for title in titles
    ]
    assert "token-of-the-chat" not in fleet.archive.log()


@pytest.mark.full
async def test_slurms_tools_show_every_job_and_each_tasks_own_times_after_deletion(
    fleet, queues, jobs, administrator
):
    await queues.dispatching({"cloud": 4})
    await jobs.submit("plain", seconds="forever")
    await jobs.running("plain")
    await administrator.until("squeue", "-h", "-o", "%i %t %B", shows="plain R cloud")
    forever = ("--pod-template-annotation", f"{pod_script.RUN_SECONDS}=forever")
    sweep = ("--name", "sweep", "--each", "RATE=1,2", "--parallelism", "1", *forever)
    await administrator("submit", "--image", "busybox", *sweep, "--", "true")
    for index, code in enumerate((0, 3)):
        [run] = await eventually(
            lambda: [one for one in fleet.history.running(jobs.namespace) if one.index == index]  # noqa: B023
        )
        run.say(f"this is task {index}")
        await consistently(lambda: run.outcome == "running", seconds=2)  # noqa: B023
        run.finish(code)
    await jobs.failed("sweep-1")
    await administrator("scancel", "plain")
    await jobs.delete("sweep-1")
    await recorded(administrator, 2, holds=lambda job: job["gone"])

    text = await administrator.output("sacct", "-nP", "-o", "JobID,State,ExitCode,Worker,Start,End")
    plain, first, second = (line.split("|") for line in text.splitlines())
    assert plain[:2] == ["plain", "CANCELLED"]
    assert [row[1:4] for row in (first, second)] == [
        ["COMPLETED", "0:0", "cloud"],
        ["FAILED", "3:0", "cloud"],
    ]
    assert first[4] < first[5] <= second[4] < second[5]
    assert await administrator.output("sacct", "-nP", "-j", "plain", "-o", "State") == "CANCELLED\n"

    tasks = orjson.loads(await administrator.output("tasks", "1", "-o", "json"))["items"]
    assert [(task["values"], task["exitCode"]) for task in tasks] == [
        ({"RATE": "1"}, 0),
        ({"RATE": "2"}, 3),
    ]
    assert tasks[0]["ended"] <= tasks[1]["started"] < tasks[1]["ended"]
    await administrator.until("logs", "1_1", shows="this is task 1")
    await administrator("resubmit", "1")
    [again] = orjson.loads(await administrator.output("tasks", "3", "-o", "json"))["items"]
    assert again["values"] == {"RATE": "2"}
