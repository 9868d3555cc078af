"""What the commands and the page show while the manager, a worker or the page's server is away."""

import signal
import time
from contextlib import contextmanager

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, LEASE, WORKLOAD
from dispatcher.api.objects import name_of
from dispatcher.api.reports.heartbeat import HEARTBEAT_LEASE
from dispatcher.server.rbac.shipped_roles import VERSIONS
from tests.e2e.support import consistently, eventually, together
from tests.e2e.support.helpers import start_kfleet
from tests.e2e.support.terminal import terminal
from tests.e2e.users.test_dashboard import dashboard
from tests.e2e.users.test_logs import keeping, script

STALE = "may be out of date: the kfleet manager has not been running since"


@contextmanager
def suspended(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.full
async def test_a_suspended_manager_or_dashboard_is_noticed_within_ten_seconds(
    fleet, namespace, queues, jobs, researcher, browser
):
    await queues.dispatching({"cloud": 1})
    await jobs.submit("a", seconds="forever")
    [run] = await jobs.running("a")
    run.say("one")
    async with (
        dashboard(browser, researcher.kubeconfig, "-n", namespace) as server,
        terminal(*researcher.flags, "list", "--watch") as watch,
    ):
        await watch.shows("Running")
        assert (await researcher("list")).stderr == ""
        await browser.click("#rows > div")
        await browser.shows("#log", "Attempt 1, on worker cloud: one")

        with suspended(fleet.manager.process):
            since = time.monotonic()
            await together(browser.shows("#problem", STALE), watch.shows(STALE, "stderr"))
            assert time.monotonic() - since < 10
            listed = await researcher("list")
            assert "Running" in listed.stdout and STALE in listed.stderr
            run.say("two")

        await browser.shows("#connection", "Live")
        await watch.shows("up to date again", "stderr")
        with suspended(server):
            since = time.monotonic()
            await browser.shows("#problem", "kfleet dashboard has sent nothing since")
            assert time.monotonic() - since < 10
        await browser.shows("#connection", "Live")
        await browser.shows("#log", "Attempt 1, on worker cloud: one two")

        await jobs.delete("a")
        await browser.shows("#why", "Job a was deleted")
        await watch.shows(f"job.batch/a in namespace {namespace} was deleted", "stderr")


@pytest.mark.full
async def test_each_command_says_that_the_manager_is_stopped_unless_it_was_rolled_back(
    fleet, queues, jobs, administrator
):
    await queues.dispatching({"cloud": 1})
    await jobs.submit("a", seconds="forever")
    await jobs.running("a")
    client = fleet.manager.client
    await fleet.manager.process.stop()
    old = {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}
    await client.patch(LEASE, keys.SYSTEM_NAMESPACE, HEARTBEAT_LEASE, old)

    async def warns(*arguments):
        verb, *rest = arguments
        connection = ("--kubeconfig", administrator.kubeconfig, "--namespace", jobs.namespace)
        process = await start_kfleet(verb, *connection, *rest)
        assert STALE in (await process.communicate())[1].decode(), arguments

    await together(
        *(warns(verb) for verb in ("list", "quota", "squeue", "sacct", "sinfo")),
        warns("why", "a"),
        warns("list", "clusterqueues"),
    )
    await client.patch(CONFIG_MAP, keys.SYSTEM_NAMESPACE, VERSIONS, {"data": {"heartbeat": None}})
    assert (await administrator("list")).stderr == ""


@pytest.mark.parametrize("outage", ["cut", pytest.param("silence", marks=pytest.mark.full)])
async def test_a_log_resumes_after_its_workers_outage(fleet, queues, jobs, researcher, outage):
    await queues.dispatching({"cloud": 1})
    await researcher(*script("a", "echo one; sleep 1h", "--on-worker-loss", "wait"))
    [run] = await jobs.running("a")
    async with terminal(*researcher.flags, "logs", "a", "-f") as follower:
        await follower.shows("one\n")
        getattr(fleet.link("cloud"), outage)()
        await follower.shows("interrupted, and will resume: worker cloud", "stderr")
        run.say("two")
        fleet.link("cloud").restore()
        await follower.shows("The log resumes.", "stderr")
        run.say("three")
        await follower.shows("three\n")
        assert follower.stdout == "one\ntwo\nthree\n"
        assert "missing" not in follower.stderr


@pytest.mark.full
async def test_the_pages_log_resumes_after_the_manager_was_away_for_over_a_minute(
    fleet, namespace, queues, jobs, researcher, browser
):
    await keeping(fleet)
    await queues.dispatching({"cloud": 1})
    await jobs.submit("a", seconds="forever")
    [run] = await jobs.running("a")
    run.say("one")
    async with dashboard(browser, researcher.kubeconfig, "-n", namespace):
        await browser.lists("a")
        await browser.click("#rows > div")
        await browser.shows("#log", "one")
        await fleet.manager.process.kill()
        run.say("two")
        await browser.shows("#log-problem", "will resume")
        await consistently(lambda: browser.texts("#log-problem"), all, seconds=62)
        await keeping(fleet)
        await browser.shows("#log", "one two")
        await eventually(lambda: browser.texts("#log-problem"), [""].__eq__)

        worker = fleet.workers["cloud"].client
        [copy] = await worker.list(WORKLOAD, namespace)
        await worker.patch(WORKLOAD, namespace, name_of(copy), {"spec": {"active": False}})
        _, again = await eventually(lambda: jobs.runs("a"), lambda runs: len(runs) == 2)
        again.say("three")
        await browser.shows("#log", "one two Attempt 2, on worker cloud: three")


async def test_a_job_out_of_time_and_a_parked_one_are_counted_rightly(
    fleet, queues, jobs, researcher, administrator
):
    await queues.dispatching({"cloud": 1})
    await researcher(*script("large", "true", "--cpu", "2"))
    async with terminal(*researcher.flags, "list", "--watch") as watch:
        await watch.shows("large")
        await researcher(*script("slow", "sleep 1h", "--time", "2s"))
        await watch.shows("Deactivated")
    rows = [line.split() for line in watch.stdout.splitlines()]
    assert [row[5] for row in rows if row[:2] == ["slow", "Deactivated"]][-1] == "1"
    states = [row[1] for row in rows if row[0] == "large"]
    assert states[-1] == "Parked" and "Stopping" not in states

    table = await administrator.output("quota", queues.full_name())
    assert table.splitlines()[1].split()[3::4] == ["unlimited", "1"]


@pytest.mark.full
async def test_a_progress_bar_shows_while_it_is_drawn(fleet, queues, researcher, tmp_path):
    await queues.dispatching({"cloud": 1})
    kubelet = fleet.workers["cloud"].kubelet
    kubelet.command_folder = tmp_path / "cloud"
    try:
        bar = script("a", r"printf '10%%\r20%%\r'; sleep 3600", "--follow")
        async with terminal(*researcher.flags, *bar) as follower:
            await follower.shows("10%\r20%\r")
    finally:
        kubelet.command_folder = None
