"""Whole logs, which the archive keeps and `kfleet logs` reads without being told where they are."""

import base64
import zlib

import orjson
import pytest
from aiohttp.test_utils import make_mocked_request

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import BUDGET, JOB, POD, SECRET, WORKLOAD
from dispatcher.api.objects import name_of, uid_of
from dispatcher.api.reports.runs import RUN, summarize_pod
from dispatcher.kube.client import ApiError, path_of
from kfleet.client.errors import Exit
from kfleet.client.session import Session
from kfleet.dashboard.past_log import read_log
from tests.e2e.support import build, eventually, together
from tests.e2e.users.conftest import archive_has, streams_open
from tests.e2e.users.test_logs import script


def rotate(fleet, run):
    fleet.clusters[run.cluster].kubelet._log_of(run.namespace, run.pod).rotate()


async def pods_gone(cluster, namespace):
    await eventually(lambda: cluster.client.list(POD, namespace), lambda pods: not pods, timeout=20)


async def test_a_log_is_whole_across_a_rotation_and_outlives_its_pod_and_its_job(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 1})
    job = await jobs.submit("a", seconds="forever")
    [run] = await jobs.running("a")
    lines = [f"line {number} {'x' * 100}" for number in range(3000)]
    run.say(lines[0])
    await archive_has(researcher, job, run.pod, lines[0])
    run.say("\n".join(lines[1:-1]))
    rotate(fleet, run)
    run.say(lines[-1])
    whole = await researcher("logs", "a")
    assert (whole.stdout.splitlines(), whole.stderr) == (lines, "")

    run.finish(3)
    await jobs.failed("a")
    await pods_gone(fleet.workers["cloud"], jobs.namespace)
    assert (await researcher("logs", "a", "-f")).stdout.splitlines() == lines
    assert (await researcher("logs", "a", "--tail", "2")).stdout.splitlines() == lines[-2:]
    assert "exit code 3" in (await researcher("why", "a")).stdout

    await researcher("cancel", "a")
    await eventually(lambda: researcher.output("logs", "a"), lambda log: log.splitlines() == lines)
    await jobs.submit("a", seconds="forever")
    await archive_has(researcher, job, run.pod, lines[-1])
    async with await researcher.connect() as client:
        asked = {"uid": uid_of(job), "archived": "true"}
        answer = await client.request("GET", path_of(RUN, jobs.namespace, "a"), params=asked)
    [pod] = orjson.loads(answer)["pods"]
    assert (pod["name"], pod["worker"], pod["phase"]) == (run.pod, "cloud", "Failed")
    with pytest.raises(ApiError) as refused:
        elsewhere = path_of(RUN, "default", "a", "log")
        await fleet.manager.client.request(
            "GET", elsewhere, params={"uid": uid_of(job), "pod": run.pod}
        )
    assert refused.value.status == 404


@pytest.mark.full
async def test_a_killed_archive_or_a_cut_link_loses_only_what_rotates_and_marks_that(
    fleet, queues, jobs, researcher
):
    await fleet.archive.restart({"kfleet": {"archive": {"logInterval": "100ms"}}})
    await queues.dispatching({"cloud": 1})
    job = await jobs.submit("a", seconds="forever", annotations={keys.ON_WORKER_LOSS: "wait"})
    [run] = await jobs.running("a")
    written = await fleet.archive.metric("kfleet_archive_written_bytes_total")
    run.say("one")
    await archive_has(researcher, job, run.pod, "one")
    await eventually(
        lambda: fleet.archive.metric("kfleet_archive_written_bytes_total"),
        lambda now: now > written,
    )
    await fleet.archive.kill()
    run.say("two")
    assert (await researcher("logs", "a")).stdout == "one\ntwo\n"
    await fleet.archive.start()
    await archive_has(researcher, job, run.pod, "two")

    fleet.link("cloud").cut()
    await eventually(lambda: streams_open(fleet), lambda count: not count, timeout=20)
    run.say("lost")
    rotate(fleet, run)
    run.say("three")
    during = await researcher("logs", "a")
    assert during.stdout == "one\ntwo\n" and "Later lines cannot be shown" in during.stderr
    fleet.link("cloud").restore()
    log = await archive_has(researcher, job, run.pod, "three")
    assert [line.partition(" from ")[0] for line in log] == [
        "one",
        "two",
        "[kfleet] Lines",
        "three",
    ]
    after = await researcher("logs", "a")
    assert after.stdout == "one\ntwo\nthree\n" and after.stderr.count("may be missing") == 1

    run.finish(0)
    await jobs.complete("a")
    await pods_gone(fleet.workers["cloud"], jobs.namespace)
    await fleet.archive.kill()
    assert "archive is not available" in await researcher.refusal(
        "logs", "a", expect=Exit.UNREACHABLE
    )


@pytest.mark.full
async def test_a_job_that_runs_out_of_time_keeps_its_whole_log(fleet, queues, jobs, researcher):
    await queues.dispatching({"cloud": 1})
    await researcher(*script("a", "seq 1000; sleep 1h", "--time", "3s"))
    await researcher("wait", "a", "--running")
    await pods_gone(fleet.workers["cloud"], jobs.namespace)
    shown = await researcher("logs", "a")
    assert (shown.stdout.split(), shown.stderr) == ([str(n + 1) for n in range(1000)], "")


@pytest.mark.full
async def test_more_pods_than_streams_take_turns(fleet, queues, jobs, researcher):
    await fleet.archive.restart({"kfleet": {"archive": {"logStreams": 3, "logInterval": "200ms"}}})
    await fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "1h"}})
    await fleet.wait_until_active("cloud")
    await queues.dispatching({"cloud": 12})
    job = await jobs.submit("a", seconds="forever", pods=12, completionMode="Indexed")
    runs = await jobs.running("a", 12)
    for run in runs:
        run.say(f"from {run.index}")
    await together(*(archive_has(researcher, job, run.pod, f"from {run.index}") for run in runs))
    assert await streams_open(fleet) <= 3
    for run in runs:
        rotate(fleet, run)
        run.say("done")
    jobs.finish("a")
    await jobs.complete("a")
    shown = (await researcher("logs", "a", "--all-pods")).stdout.splitlines()
    assert sorted(shown) == sorted(
        f"[{run.pod}] {text}" for run in runs for text in (f"from {run.index}", "done")
    )


@pytest.mark.full
async def test_a_job_on_the_managers_own_cluster_keeps_its_log_too(
    fleet, queues, jobs, researcher, administrator
):
    await queues.local(fleet.manager)
    job = await jobs.submit("a", seconds="forever")
    [run] = await jobs.running("a")
    run.say("one")
    await archive_has(researcher, job, run.pod, "one")
    workload = name_of(await jobs.workload("a"))
    await fleet.manager.client.patch(
        WORKLOAD, jobs.namespace, workload, {"spec": {"active": False}}
    )
    await pods_gone(fleet.manager, jobs.namespace)
    administrator.flags[1] = str(fleet.manager.kubeconfig)
    assert (await administrator("logs", "a")).stdout == "one\n"


@pytest.mark.full
async def test_a_tail_that_release_0_1_0_kept_in_a_secret_is_taken_in(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 1})
    job, client = await jobs.submit("a", seconds="forever"), fleet.manager.client
    await jobs.running("a")
    [pod] = await fleet.workers["cloud"].client.list(POD, jobs.namespace)
    summary = summarize_pod(pod) | {"name": "a-old", "uid": "uid-old"}
    tail = {"pods": [summary], "logs": {"a-old/main": "2030-01-01T00:00:00.1Z last words\n"}}
    for number, job_uid in enumerate((uid_of(job), "deleted"), 1):
        secret = build(
            SECRET, f"kfleet-tail-uid-{number}", keys.SYSTEM_NAMESPACE, type=keys.TAIL_OF
        )
        secret["metadata"]["labels"] = {keys.TAIL_OF: job_uid}
        secret["metadata"]["annotations"] = {keys.TAIL_OF: f"batch/job {jobs.namespace} a"}
        packed = base64.b64encode(zlib.compress(orjson.dumps(tail))).decode()
        await client.create(SECRET, secret | {"data": {"tail.json.z": packed}})
    await eventually(lambda: client.list(SECRET, labels=keys.TAIL_OF), lambda left: not left)
    shown = await researcher("logs", "a", "--attempt", "1", "--all-pods")
    assert shown.stdout == "[a-old] last words\n" and "kept only the end" in shown.stderr


@pytest.mark.full
async def test_a_deleted_job_has_a_log_on_the_dashboard_and_counts_in_a_new_budget(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 1})
    await researcher(*script("a", "echo one; sleep 2", "--cpu=1", "--wait"))
    client = fleet.manager.client
    asked = f"/?namespace={jobs.namespace}&uid={uid_of(await client.get(JOB, jobs.namespace, 'a'))}"
    await researcher.until("history", shows="Succeeded")
    await researcher("cancel", "a")
    await eventually(jobs.workloads, lambda left: not left)
    async with await researcher.connect() as own:
        shown = await read_log(Session(own, jobs.namespace), make_mocked_request("GET", asked))
    assert shown == {"parts": [{"text": "one\n"}]}

    spec = {"team": jobs.namespace, "resources": {"cpu": "1s"}}
    await client.create(BUDGET, build(BUDGET, jobs.namespace, spec=spec))
    try:
        await eventually(
            lambda: client.get(BUDGET, "", jobs.namespace), lambda found: is_true(found, "Spent")
        )
    finally:
        await client.delete(BUDGET, "", jobs.namespace)
