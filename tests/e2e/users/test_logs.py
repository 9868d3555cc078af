"""Logs through the manager: while a job runs, after it has ended, and after it was evicted."""

import asyncio
import ssl
from contextlib import AsyncExitStack
from functools import partial

import aiohttp
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import API_SERVICE, EVENT, JOB, NAMESPACE, POD, SERVICE, WORKLOAD
from dispatcher.api.objects import name_of, uid_of
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.client import ApiError, path_of
from dispatcher.webhooks.endpoint import OUTSIDE_SERVICE
from kfleet.client.errors import Exit
from manager.apiserver.registration import NAME
from manager.apiserver.streams import MAX_PER_USER
from tests.e2e.support import build, consistently, eventually, run_kfleet
from tests.e2e.support.helpers import start_kfleet
from tests.e2e.users.conftest import user_api_is_served


def script(name, text, *flags):
    return ("submit", "--name", name, "--image", "busybox", *flags, "--", "sh", "-c", text)


async def read_line(process):
    async with asyncio.timeout(20):
        line = await process.stdout.readline()
    assert line, await process.stderr.read()
    return line.decode()


async def keeping(fleet, **settings):
    await fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "24h", **settings}})
    await fleet.wait_until_active("cloud", "gpu")
    await user_api_is_served(fleet.manager)


async def test_a_user_reads_the_logs_of_their_own_running_jobs_and_nothing_else(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 4})
    text = "echo hello; echo from $JOB_COMPLETION_INDEX; sleep 1h"
    await researcher(*script("a", text, "--parallelism", "2"))
    await researcher(*script("other", "echo private; sleep 1h"))
    await researcher("wait", "a", "other", "--running")
    first, second = sorted(jobs.runs("a"), key=lambda run: run.index)

    assert (await researcher("logs", "a")).stdout == "hello\nfrom 0\n"
    assert (await researcher("logs", "a", "-i", "1", "-c", "main")).stdout == "hello\nfrom 1\n"
    assert (await researcher("logs", "a", "--all-pods", "--tail", "1")).stdout == (
        f"[{first.pod}] from 0\n[{second.pod}] from 1\n"
    )
    assert '"main"' in await researcher.refusal("logs", "a", "-c", "man", expect=Exit.NOT_FOUND)
    assert "no attempt 2" in await researcher.refusal("logs", "a", "--attempt", "2", expect=3)
    await researcher.refusal("logs", "a", "-n", "default", expect=Exit.FORBIDDEN)

    log = path_of(RUN, jobs.namespace, "a", "log")
    async with await researcher.connect() as client, AsyncExitStack() as streams:
        for path, params, status in (
            (path_of(RUN, "default", "a", "log"), {"pod": first.pod}, 403),
            (log, {"pod": jobs.runs("other")[0].pod}, 404),
            (log, {"pod": "a/b"}, 400),
            (log, {"pod": first.pod, "insecureSkipTLSVerifyBackend": "true"}, 400),
        ):
            with pytest.raises(ApiError) as refused:
                await client.request("GET", path, params=params)
            assert refused.value.status == status, refused.value.message

        following = {"pod": first.pod, "follow": "true"}
        for _ in range(MAX_PER_USER):
            await streams.enter_async_context(client.stream(log, params=following))
        assert "which is the limit" in await researcher.refusal("logs", "a", expect=5)
        assert await fleet.manager.client.request("GET", log, params={"pod": first.pod})
    await researcher.until("logs", "a", shows="hello")


async def test_identity_headers_count_only_behind_the_front_proxys_certificate(fleet):
    manager = fleet.manager
    await user_api_is_served(manager)
    registered = await manager.client.get(API_SERVICE, "", NAME)
    url = f"https://127.0.0.1:{registered['spec']['service']['port']}/apis/{RUN.api_version}/positions"

    async def status_with(*key_pair):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        if key_pair:
            tls.load_cert_chain(*key_pair)
        async with (
            aiohttp.ClientSession(headers={"X-Remote-User": "admin"}) as session,
            session.get(url, ssl=tls) as response,
        ):
            return response.status

    assert await status_with(manager.proxy_certificate_file, manager.proxy_key_file) == 200
    assert await status_with() == 401
    with pytest.raises(aiohttp.ClientError):
        await status_with(manager.certificate_file, manager.key_file)


@pytest.mark.full
async def test_a_job_stays_on_its_worker_until_it_is_deleted_expires_or_is_crowded_out(
    fleet, queues, jobs, researcher
):
    await keeping(fleet, keepFinishedFor="1s", keepFailedFor="1h", keepFinishedPerWorker=2)
    await queues.dispatching({"cloud": 1})
    worker = fleet.workers["cloud"].client

    async def kept(*names):
        async def found():
            return sorted(map(name_of, await worker.list(JOB, jobs.namespace)))

        await eventually(found, lambda now: now == list(names), timeout=15, what="the kept jobs")

    ran = await run_kfleet(
        *researcher.flags, *script("a", "echo one; sleep 0.3; echo two; exit 7", "--follow")
    )
    assert (ran.returncode, ran.stdout) == (7, "one\ntwo\n"), ran.stderr
    await eventually(lambda: worker.list(WORKLOAD, jobs.namespace), lambda copies: not copies)
    assert "failed on worker cloud, with exit code 7" in (await researcher("why", "a")).stdout

    # As a retention policy would. The one CPU on the worker is free again, too.
    await fleet.manager.client.delete(WORKLOAD, jobs.namespace, name_of(await jobs.workload("a")))
    await researcher(*script("b", "echo fine", "--wait"))
    await kept("a")
    assert (await researcher("logs", "b")).stdout == "fine\n"
    assert (await researcher("logs", "a", "-f")).stdout == "one\ntwo\n"

    await researcher("cancel", "a")
    await researcher(*script("a", "echo again; exit 1", "--wait"), expect=1)
    assert (await researcher("logs", "a")).stdout == "again\n"

    for name in "cd":
        await researcher(*script(name, "exit 2", "--wait"), expect=2)
    await kept("c", "d")
    await researcher("cancel", "c", "d")
    await kept()


async def test_an_evicted_attempt_keeps_its_last_words_and_following_goes_on(
    fleet, queues, jobs, researcher
):
    await queues.dispatching({"cloud": 1})
    worker = fleet.workers["cloud"].client
    await jobs.submit("a", seconds="forever", stop_seconds=25)
    [run] = await jobs.running("a")
    run.say("step 1")
    follower = await start_kfleet(*researcher.flags, "logs", "a", "-f")
    try:
        assert await read_line(follower) == "step 1\n"
        fleet.link("cloud").drop_connections()
        run.say("step 2")
        assert await read_line(follower) == "step 2\n"

        [copy] = await worker.list(WORKLOAD, jobs.namespace)
        await worker.patch(WORKLOAD, jobs.namespace, name_of(copy), {"spec": {"active": False}})
        await eventually(
            lambda: worker.get(POD, jobs.namespace, run.pod),
            lambda pod: "deletionTimestamp" in pod["metadata"],
        )
        run.say("saved")
        assert await read_line(follower) == "saved\n"
        run.finish(143)
        _, again = await eventually(lambda: jobs.runs("a"), lambda runs: len(runs) == 2)
        again.say("step 3")
        assert await read_line(follower) == "step 3\n"
        jobs.finish("a")
        async with asyncio.timeout(20):
            assert (await follower.stdout.read(), await follower.wait()) == (b"", 0)
    finally:
        if follower.returncode is None:
            follower.kill()

    assert (await researcher("logs", "a", "--attempt", "1")).stdout == "step 1\nstep 2\nsaved\n"
    assert (await researcher("logs", "a", "--attempt", "1", "--tail", "1")).stdout == "saved\n"
    assert (await researcher("logs", "a")).stdout == "step 3\n"
    answer = (await researcher("why", "a")).stdout
    assert "EvictedOnWorker" in answer
    assert "exit code 143" in answer


async def test_a_workers_warnings_show_on_the_managers_job(fleet, queues, jobs, researcher):
    await queues.dispatching({"cloud": 1})
    worker = fleet.workers["cloud"]
    worker.kubelet.binds_pods = False
    await jobs.submit("a", seconds="forever")
    [pod] = await eventually(lambda: worker.client.list(POD, jobs.namespace))
    lookalike = build(POD, "a-other", jobs.namespace, spec=pod["spec"])
    stranger = await worker.client.create(POD, lookalike)

    for number, (subject, reason) in enumerate(
        ((stranger, "NotOurs"), (pod, "FailedMount"), (pod, "FailedMount"))
    ):
        about = {"kind": "Pod", "namespace": jobs.namespace, "name": name_of(subject)}
        fields = {"type": "Warning", "reason": reason, "message": "no such volume"}
        event = build(EVENT, f"event-{number}", jobs.namespace, **fields)
        await worker.client.create(
            EVENT, event | {"involvedObject": about | {"uid": uid_of(subject)}}
        )

    def warnings():
        return fleet.manager.client.list(EVENT, jobs.namespace, fields="type=Warning")

    await eventually(warnings, timeout=10)
    await consistently(warnings, lambda found: len(found) == 1, seconds=0.3)
    described = await fleet.manager.kubectl("describe", "job", "a", "-n", jobs.namespace)
    assert f"On worker cloud, pod {name_of(pod)}: no such volume" in described
    assert "Warning FailedMount" in (await researcher("why", "a")).stdout
    await worker.client.delete(POD, jobs.namespace, name_of(stranger))


@pytest.mark.full
async def test_a_manager_that_is_down_or_serves_no_user_api_blocks_nothing(
    fleet, queues, jobs, researcher
):
    manager = fleet.manager
    await queues.dispatching({"cloud": 1})
    await researcher(*script("a", "echo hello; sleep 1h"))
    await researcher("wait", "a", "--running")

    await manager.process.kill()
    assert "does not answer" in await researcher.refusal("logs", "a", expect=Exit.UNREACHABLE)
    await manager.process.start({"kfleet": {"webhookCheckInterval": "30ms"}})
    await researcher.until("logs", "a", shows="hello")

    await manager.client.delete(SERVICE, keys.SYSTEM_NAMESPACE, OUTSIDE_SERVICE)
    await eventually(
        lambda: manager.client.get(SERVICE, keys.SYSTEM_NAMESPACE, OUTSIDE_SERVICE),
        timeout=20,
        what="the user API to be withdrawn, and later registered anew",
    )
    assert "withdrew the user API" in manager.process.log()
    await researcher.until("logs", "a", shows="hello")

    await manager.process.stop()
    assert await manager.client.get(API_SERVICE, "", NAME) is None

    await manager.process.start({"kfleet": {"userAPI": False}})
    assert "Running" in (await researcher("list")).stdout
    assert "is running on worker cloud" in (await researcher("why", "a")).stdout
    assert "userAPI" in await researcher.refusal("logs", "a", expect=Exit.UNREACHABLE)
    assert await manager.client.get(API_SERVICE, "", NAME) is None


@pytest.mark.full
async def test_a_namespace_is_deleted_while_the_user_api_is_served_and_once_it_has_stopped(fleet):
    manager = fleet.manager
    await user_api_is_served(manager)
    for name in ("while-served", "once-stopped"):
        await manager.create_namespace(name)
        await manager.client.delete(NAMESPACE, "", name)
        await eventually(partial(manager.client.get, NAMESPACE, "", name), lambda found: not found)
        await manager.process.stop()


async def test_with_no_front_proxy_the_manager_registers_nothing_and_warns_once(plane):
    async with plane.running("manager", {"kfleet": {"webhookCheckInterval": "100ms"}}) as process:
        await eventually(process.log, lambda log: "no front-proxy CA" in log)
        await consistently(
            lambda: plane.client.get(API_SERVICE, "", NAME), lambda found: not found, seconds=0.5
        )
        await process.ready()
        assert process.log().count("no front-proxy CA") == 1
