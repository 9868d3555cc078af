"""`kfleet dashboard` on the sandbox, in Chromium."""

import asyncio
import signal
from contextlib import asynccontextmanager

import yaml

from dispatcher.api.kinds import JOB
from tests.e2e.dispatch.steps import fill
from tests.e2e.support import build_job, eventually, run_kfleet
from tests.e2e.support.helpers import start_kfleet
from tests.e2e.users.test_logs import keeping


@asynccontextmanager
async def dashboard(page, kubeconfig, *flags):
    process = await start_kfleet("dashboard", "--kubeconfig", kubeconfig, *flags)
    try:
        address = (await asyncio.wait_for(process.stdout.readline(), 60)).decode().strip()
        assert address.startswith("http://127.0.0.1:"), await process.stderr.read()
        page.errors.clear()
        await page.open(address)
        yield process
        assert not page.errors
        process.send_signal(signal.SIGINT)
        _, complaint = await asyncio.wait_for(process.communicate(), 30)
        assert b"Traceback" not in complaint
    finally:
        await page.leave()
        if process.returncode is None:
            process.kill()
            await process.wait()


async def submit_printing(jobs, name, line):
    job = build_job(jobs.namespace, name, "user-queue", requests=2, seconds="forever")
    job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", f"echo '{line}'"]
    await jobs.cluster.client.create(JOB, job)


async def test_the_page_follows_a_job_from_its_race_to_its_logs_and_its_end(
    fleet, namespace, queues, jobs, browser
):
    await keeping(fleet)
    await queues.dispatching({"cloud": 2, "gpu": 2}, manager=4)
    # With a tenant in the way on one worker, a job that finds no room gets quota and races.
    await fill(fleet.workers["gpu"], namespace, 2)
    await jobs.submit("holder", requests=2, seconds="forever")
    async with dashboard(browser, fleet.manager.kubeconfig):
        await browser.shows("#scope", "all namespaces")
        await browser.filter(f"namespace:{namespace}")
        await browser.shows("#rows > div", "holder", "Running", "cloud")
        await browser.shows(".card", "cloud", "Active", "1 job", "cpu")

        await submit_printing(jobs, "train", "<b>loss</b> 0.25")
        await browser.shows("#rows > div", "train", "Racing")
        await jobs.submit("later", requests=2, seconds="forever")
        await browser.shows("#rows > div", "later", "Queued user-queue 1")
        await browser.shows(".node", queues.full_name(), "2 waiting", "4 / 4")
        await jobs.delete("later")
        await eventually(lambda: browser.texts("#rows > div"), lambda rows: len(rows) == 2)
        await browser.click(f"[data-key='Job/{namespace}/train']")
        await browser.shows("#why", "cloud:", "insufficient")

        jobs.finish("holder")
        await browser.shows("#timeline li", "cloud", "Attempt 1: Running")
        await browser.shows("#log", "<b>loss</b> 0.25")
        jobs.finish("train", 3)
        await browser.shows("#why", "failed on worker cloud, with exit code 3")
        await browser.shows("#timeline li", "Attempt 1: Failed")


async def test_a_user_of_one_namespace_gets_that_namespace_and_is_told_of_an_outage(
    fleet, namespace, queues, jobs, browser, researcher
):
    await queues.dispatching({"gpu": 2})
    await submit_printing(jobs, "mine", "hello")
    await fleet.manager.client.create(JOB, build_job("default", namespace, "absent"))
    kubeconfig = yaml.safe_load(researcher.kubeconfig.read_text())
    kubeconfig["contexts"][0]["context"]["namespace"] = namespace
    link = fleet.manager.link
    kubeconfig["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{link.port}"
    researcher.kubeconfig.write_text(yaml.safe_dump(kubeconfig))
    try:
        async with dashboard(browser, researcher.kubeconfig):
            await browser.shows("#scope", f"namespace {namespace}")
            await browser.lists("mine")
            await browser.shows("#workers", "You may not list the workers")
            await browser.shows(".node", "user-queue", "cpu")
            await browser.press("/", "Enter", "Enter")
            await browser.shows("#log", "hello")

            link.cut()
            await browser.shows("#problem", "out of date", "did not answer")
            await browser.lists("mine")
            link.restore()
            await browser.shows("#connection", "Live")
    finally:
        await fleet.manager.client.delete(JOB, "default", namespace)

    refused = await run_kfleet("dashboard", "--kubeconfig", researcher.kubeconfig, "-n", "default")
    [line] = refused.stderr.splitlines()
    assert (refused.returncode, refused.stdout) == (4, "")
    assert 'cannot list resource "jobs"' in line
