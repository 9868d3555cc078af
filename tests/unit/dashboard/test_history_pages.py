"""The pages History and Usage in Chromium, on the archive's own routes, database and store."""

import time
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp.test_utils import TestServer

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.kube.connect import connect_document
from dispatcher.multicluster.clusters.credentials.contexts import single_context
from kfleet.client.session import Session
from kfleet.dashboard.history import HistoryPages
from kfleet.dashboard.server import serving
from kfleet.sandbox.waiting import eventually
from manager.archive import files
from manager.archive.context import Archive
from manager.archive.history.access import Access
from manager.archive.history.database.connection import Database, database_url
from manager.archive.history.reader import Reader
from manager.archive.history.routes import Routes
from manager.archive.routes import build_app
from manager.archive.store import JobRef
from tests.browser import chromium
from tests.unit.manager.archive.support import make_store, noise, write
from tests.unit.manager.history.support import (
    HOUR,
    Books,
    ended,
    exited,
    new_job,
    placed,
    pod_of,
    workload_of,
)

MARKUP = "<img src=x onerror=alert(1)>"
MODEL = noise(5 << 20)


@pytest.fixture(scope="module")
async def browser(tmp_path_factory):
    async with chromium(tmp_path_factory.mktemp("chromium")) as page:
        yield page


@pytest.fixture
async def world(tmp_path, cluster, browser, monkeypatch):
    """Three jobs of two teams, which ran yesterday. The user may not see a third team."""

    async def allows(_self, _user, namespace, *_):
        return namespace in ("vision", "speech")

    monkeypatch.setattr(Access, "allows", allows)
    reader, store = Reader(database := Database(database_url(tmp_path))), make_store(tmp_path)
    await reader.prepare()
    books, yesterday = Books(database), (time.time() // 86_400 - 1) * 86_400
    books.now = time.time()
    for hours, name, namespace, worker, code, user in (
        (1, "fit", "vision", "cloud", 0, "ada"),
        (2, "fit", "vision", "on-prem", 7, MARKUP),
        (4, "talk", "speech", "cloud", 0, "bob"),
        (8, "unseen", "secret", "cloud", 0, "eve"),
    ):
        job = new_job(name, namespace, user, yesterday, annotations={"kfleet.io/outputs": "out"})
        workload, end = placed(workload_of(job), worker, yesterday), yesterday + hours * HOUR
        books.see(ended(job, end, not code, MARKUP), workload, gone=True)
        books.see_pod(exited(pod_of(job, workload, yesterday), end, code), worker)
        if code:
            await write(store, {"out/model.pt": MODEL, "out/<b>.html": b"<b>"}, JobRef.of(job))
            failed = job
    process = SimpleNamespace(cluster=SimpleNamespace(client=None))
    archive = Archive(process, None, store, tmp_path)
    files.setup(archive)
    Routes(archive, reader, None, None, None)
    async with TestServer(build_app(archive.routes, "token")) as server:
        kubeconfig = single_context({"server": str(server.make_url(""))}, {})
        async with await connect_document(kubeconfig, name="archive") as client:
            client._transport._headers = (("Authorization", "Bearer token"),)
            routes = HistoryPages(Session(client, "default")).routes()
            async with serving(cluster.board, cluster, routes=routes) as address:
                browser.errors.clear()
                yield SimpleNamespace(address=address, failed=failed, server=server)
                errors = list(browser.errors)
                await browser.leave()
    database.close()
    assert not errors


async def lists(page, *rows):
    async def shown():
        return [" ".join(row.split()[:3]) for row in await page.texts("#records tbody tr")]

    await eventually(shown, lambda found: found == list(rows), what=f"the rows {rows}")


async def test_history_filters_past_jobs_explains_one_and_links_to_its_outputs(world, browser):
    await browser.open(world.address)
    await browser.click("nav a[href='history.html']")
    await lists(browser, "talk speech Succeeded", "fit vision Failed", "fit vision Succeeded")
    await browser.filter("FI worker:on-prem since:2d")
    await lists(browser, "fit vision Failed")
    await browser.click("#records .name-cell")
    await browser.shows("#why", "Job fit failed on worker on-prem, with exit code 7", MARKUP)
    await browser.shows("#attempts", "1. on on-prem for 2h, failed")
    await browser.shows("#outputs", "out/model.pt 5 MiB", "out/<b>.html", "kfleet download fit@")
    assert await browser.evaluate("document.querySelectorAll('main img, main b').length") == 0
    links = await browser.evaluate(
        "[...document.querySelectorAll('#outputs a')].map((a) => a.href)"
    )
    async with aiohttp.ClientSession() as session:
        for link, content in zip(links, (b"<b>", MODEL), strict=True):
            async with session.get(link) as answer:
                assert answer.headers["Content-Disposition"].startswith("attachment")
                assert (answer.content_type, await answer.read()) == (
                    "application/octet-stream",
                    content,
                )

    await browser.call("Page.reload")
    await lists(browser, "fit vision Failed")
    await browser.shows("#job-state", "Failed")
    await browser.filter("state:done")
    await browser.shows("#problem", '"done" is not a state')


async def test_usage_charts_each_team_and_worker_that_the_user_may_see(world, browser):
    await browser.call("Page.navigate", url=f"{world.address}usage.html")
    await browser.shows("#team h3", "GPU-HOURS BY TEAM")
    assert await browser.texts("#team tbody tr") == [
        "speech 1 8 16 4 12 0s",
        "vision 2 6 12 3 3 0s",
    ]
    assert await browser.texts("#worker tbody td:first-child") == ["cloud", "on-prem"]
    yesterday = "document.querySelectorAll('#team .stack:nth-last-child(2) div')"
    heights = f"[...{yesterday}].map((part) => part.style.height)"
    assert await browser.evaluate(heights) == ["57.1%", "42.9%"]
    await browser.evaluate(
        "figure.value = 'cost'; figure.dispatchEvent(new Event('change'));"
        "period.value = '365'; period.dispatchEvent(new Event('change'))"
    )
    await browser.shows("#worker h3", "COST BY WORKER")
    await eventually(lambda: browser.texts("#team .stack"), lambda stacks: len(stacks) == 12)
    await browser.click("#team tbody a")
    await lists(browser, "talk speech Succeeded")


@pytest.mark.full
async def test_a_live_job_links_to_its_outputs_and_an_outage_is_told(world, browser, cluster):
    job = world.failed
    job["metadata"]["labels"] = {keys.QUEUE_NAME: "main"}
    cluster.put(JOB, job)
    await cluster.board.refresh()
    await browser.open(f"{world.address}#Job/vision/fit")
    await browser.shows("#outputs", "out/model.pt")
    await world.server.close()
    await browser.click("nav a[href='usage.html']")
    await browser.shows("#problem", "127.0.0.1")
