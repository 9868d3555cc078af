"""The page in Chromium, on made-up objects."""

import time

import pytest

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import BUDGET, JOB, WORKLOAD
from dispatcher.api.reports.history import History
from dispatcher.tasks import forever
from kfleet.client.jobs.summary import State
from kfleet.dashboard.server import serving
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually
from tests.browser import chromium
from tests.unit.client.jobs.test_progress import spread
from tests.unit.dashboard.synthetic import START

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
async def browser(tmp_path_factory):
    async with chromium(tmp_path_factory.mktemp("chromium")) as page:
        yield page


@pytest.fixture
async def page(browser, cluster, address):
    cluster.put_worker("cloud", 3, 4)
    cluster.put_job("first", created=START + 1, worker="cloud")
    cluster.put_job("second", created=START + 2, racing=["cloud", "gpu"])
    cluster.put_job("third", created=START + 3)
    await cluster.board.refresh()
    browser.errors.clear()
    await browser.open(address)
    yield browser
    errors = list(browser.errors)
    await browser.leave()
    assert not errors


async def test_jobs_come_change_and_go_without_a_reload(page, cluster):
    await page.lists("third", "second", "first")
    cluster.put_job("third", created=START + 3, worker="gpu")
    cluster.put_job("fourth", created=START + 4)
    cluster.delete_job("first")
    await cluster.board.refresh()
    await page.lists("fourth", "third", "second")
    await page.shows("#rows > div", "third", "Running", "gpu")


async def test_a_budget_shows_what_is_used_and_set_aside(page, cluster):
    assert await page.evaluate("document.querySelector('#budgets-title').hidden")
    spec = {"team": "vision", "resources": {"nvidia.com/gpu": "1000h"}, "cost": 50}
    budget, now = build(BUDGET, "team-vision", spec=spec), format_time(time.time())
    budget["status"] = {"periodStart": now, "countedUntil": now, "used": {"nvidia.com/gpu": 850}}
    budget["status"]["committed"] = {"nvidia.com/gpu": 100}
    cluster.put(BUDGET, budget)
    await cluster.board.refresh()
    await page.shows(
        "#budgets .card", "team-vision", "Nearly spent", "team vision", "10% set aside"
    )
    await page.shows("#budgets .card", "850 of 1,000 nvidia.com/gpu-hours", "0 of 50 in cost")
    assert await page.evaluate("document.querySelector('#budgets .used').style.width") == "85%"


async def test_workers_and_the_quota_tree_show_health_and_usage(page, cluster):
    cluster.put_worker("gpu", 0, 8, outage="connection refused")
    cluster.put_worker("old", 0, 8, state="Cordoned", state_message="kernel upgrade")
    cluster.put_queue("vision", 6, 4, "lab")
    cluster.put_queue("speech", 1, 4, "lab")
    await cluster.board.refresh()
    await page.shows(".card", "cloud", "Active", "cpu 3 / 4")
    await page.shows(".card", "gpu", "Unreachable", "connection refused")
    await page.shows(".card", "old", "Cordoned", "kernel upgrade")
    assert await page.evaluate("document.querySelector('.card .used').style.width") == "75%"
    assert await page.texts("#quota .name") == ["lab", "speech", "vision"]
    await page.shows(".node", "lab", "7 / 8")
    await page.shows(".node.member", "vision", "borrows 2", "6 / 4")
    await page.shows(".node.member", "speech", "lends 2", "1 / 4")


async def test_jobs_are_filtered_by_word_state_and_worker_and_sorted_by_a_column(page):
    await page.click("#columns [data-key=name]")
    await page.lists("first", "second", "third")
    await page.filter("IR main")
    await page.lists("first", "third")
    await page.click("#states [data-key=Queued]")
    await page.lists("third")
    await page.shows("#count", "1 of 3 jobs")
    await page.click("#workers [data-key=cloud]")
    await page.shows("#empty", "No job matches")
    await page.click("#states [data-key=Queued]")
    await page.lists("first")


async def test_the_keyboard_alone_opens_and_closes_a_job_with_visible_focus(page, cluster):
    await page.press("Tab")
    assert await page.style(":focus", "outlineStyle") == "solid"
    await page.press("/", "Enter", "ArrowDown")
    assert await page.style(".cursor", "outlineStyle") == "solid"
    await page.press("Enter")
    await page.shows("#why", "Job second", "needs a worker to admit it")
    await page.shows("#timeline li", "gpu", "Racing")
    await page.press("j", "Enter")
    await page.shows("#why", "Job first is running on worker cloud")
    await eventually(lambda: [name for name, _ in cluster.followed] == ["first"])
    await page.press("Escape")
    await eventually(lambda: not cluster.followed)
    assert await page.style("#job", "display") == "none"
    assert await page.evaluate("document.activeElement.id") == "table"


async def test_focus_survives_a_change_to_what_has_it(page, cluster):
    await page.evaluate("document.querySelector('#workers button').focus()")
    cluster.put_worker("cloud", 1, 4)
    await cluster.board.refresh()
    await page.shows(".card", "1 / 4")
    assert await page.texts(":focus") == ["cloud"]


async def test_a_link_opens_its_job_whose_earlier_attempt_can_be_chosen(page, cluster, address):
    history = History()
    history.begin(1, "gpu", START + 10)
    history.end(1, "Preempted", "to make room", START + 40)
    history.begin(2, "cloud", START + 60)
    cluster.put_job("moved", worker="cloud", history=history)
    await cluster.board.refresh()
    await page.leave()
    await page.open(f"{address}#Job/team/moved")
    await page.shows("#timeline li", "gpu", "Attempt 1: Preempted: to make room", "30s")
    await page.evaluate("document.getElementById('attempt').focus()")
    await page.press("ArrowDown")
    await eventually(lambda: [choice.attempt for _, choice in cluster.followed] == [1])
    cluster.delete_job("moved")
    await cluster.board.refresh()
    await page.shows("#job-state", "Deleted")


async def test_names_messages_and_logs_stay_text(page, cluster):
    cluster.put_worker(MARKUP, 1, 2, outage=MARKUP)
    cluster.put_job("first", worker=MARKUP, history=History({"gpu": MARKUP}))
    cluster.put_job("second", racing=["gpu"], history=History({"gpu": MARKUP}))
    await cluster.board.refresh()
    await page.shows(".card .name", MARKUP)
    await page.shows(".card .note", MARKUP)
    await page.shows("#rows .worker-cell", MARKUP)
    await page.click("[data-key='Job/team/second']")
    cluster.log.put_nowait(f"\x1b[31m{MARKUP}\x1b[0m\u202e\x07\n10%\r100%\r\n".encode())
    for selector in ("#why", "#timeline"):
        await page.shows(selector, MARKUP)
    await page.shows("#log", "100%")
    assert await page.texts("#log") == [f"{MARKUP} 100%"]
    assert await page.texts("main img, aside img") == []


async def test_the_browser_itself_refuses_markup(page):
    with pytest.raises(AssertionError, match="TrustedHTML"):
        await page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    await eventually(lambda: page.errors)
    page.errors.clear()


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_every_text_colour_can_be_read_on_every_ground(page, scheme):
    async def luminance(name):
        colour = bytes.fromhex((await page.style("html", f"getPropertyValue('--{name}')"))[1:])
        linear = [((part / 255 + 0.055) / 1.055) ** 2.4 for part in colour]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    await page.prefer(scheme)
    grounds = [await luminance(name) for name in ("ground", "panel", "sunken")]
    assert all((ground < 0.5) == (scheme == "dark") for ground in grounds)
    for name in ("text", "muted", "busy", "good", "warn", "bad", "race"):
        text = await luminance(name)
        assert min(max(text / ground, ground / text) for ground in grounds) >= 4.5, name


async def test_the_page_has_a_filter_for_every_state(page, cluster):
    for state in State:
        row = next(iter(cluster.board.rows.values())) | {"name": state, "state": state}
        cluster.board.rows["Job", "team", state] = row
    await page.call("Page.reload")
    await eventually(lambda: page.texts("#states button"), lambda found: len(found) == len(State))


async def test_the_page_says_when_it_is_out_of_date(page, cluster):
    cluster.board.set_problem("manager", "the manager did not answer")
    await cluster.board.refresh()
    await page.shows("#problem", "out of date", "the manager did not answer")
    cluster.board.set_problem("manager", "")
    await cluster.board.refresh()
    async with serving(cluster.board, cluster) as brief:
        await page.open(brief)
        await eventually(lambda: page.evaluate("location.href"), lambda href: href == brief)
        await page.lists("third", "second", "first")
    await page.shows("#connection", "Offline")
    await page.lists("third", "second", "first")
    await page.leave()
    page.errors.clear()


async def test_the_warning_stays_in_sight_when_a_narrow_page_is_scrolled(page, cluster):
    await page.resize(600, 400)
    try:
        cluster.board.set_problem("manager", "the manager is gone")
        await cluster.board.refresh()
        await page.shows("#problem", "the manager is gone")
        await page.click("#rows > div")
        await page.shows("#why", "Job third")
        assert await page.evaluate("scrollTo(0, 10000), scrollY") > 200
        on_top = """(() => {
            const box = document.getElementById('problem').getBoundingClientRect();
            return document.elementFromPoint(box.x + 20, box.y + 10).id;
        })()"""
        assert await page.evaluate(on_top) == "problem"
    finally:
        await page.resize(1400, 860)


async def test_a_job_that_is_deleted_while_open_no_longer_runs(page, cluster):
    await page.click("[data-key='Job/team/first']")
    await page.shows("#why", "is running")
    await page.shows(".axis", "now")
    cluster.delete_job("first")
    await cluster.board.refresh()
    await page.shows("#job-state", "Deleted")
    assert await page.texts("#why") == ["Job first was deleted."]
    [story] = await page.texts("#story")
    assert "now" not in story and "Running" not in story and "Until the job was deleted" in story

    cluster.put_job("first")
    await cluster.board.refresh()
    await page.shows("#why", "Job first has waited")


async def test_the_headline_follows_the_state_while_a_worker_keeps_the_rest_waiting(page, cluster):
    cluster.evidence = lambda job: forever()
    await page.click("[data-key='Job/team/first']")
    await page.shows("#why", "is running")
    cluster.put_job("first", worker="cloud", failed_at=START + 99)
    await cluster.board.refresh()
    await page.shows("#why", "failed on worker cloud")


async def test_a_progress_bar_is_redrawn_and_remarks_stand_where_they_apply(page, cluster):
    await page.click("[data-key='Job/team/first']")
    for item, shown in (
        (b"start\n10%\r", "start 10%"),
        (b"20%\r", "start 20%"),
        (b"3", "start 3"),
        (b"0%\r\n", "start 30%"),
        (lambda log: log.tell("attempt 2:"), "start 30% Attempt 2:"),
        (b"\r40%", "start 30% Attempt 2: 40%"),
    ):
        cluster.log.put_nowait(item)
        await eventually(lambda: page.texts("#log"), [shown].__eq__)
    cluster.log.put_nowait(lambda log: log.report("worker cloud cannot be asked"))
    await page.shows("#log-problem", "worker cloud cannot be asked")
    cluster.log.put_nowait(lambda log: log.report(""))
    await eventually(lambda: page.texts("#log-problem"), [""].__eq__)


async def test_a_long_log_stays_at_its_end_and_says_that_its_start_is_left_out(page, cluster):
    await page.click("[data-key='Job/team/first']")
    for number in range(4):
        cluster.log.put_nowait((b"x" * 999 + b"\n") * 100 + f"part {number}\n".encode())
        await page.shows("#log", f"part {number}")
        cluster.log.put_nowait(lambda log, problem="gone" * (number % 2): log.report(problem))
    [text] = await page.texts("#log")
    assert text.startswith("Earlier lines are left out") and "part 0" not in text
    below = "log.scrollHeight - log.scrollTop - log.clientHeight"
    assert await page.evaluate(below) < 20


async def test_long_names_are_shown_whole_and_numbers_in_names_sort_by_value(page, cluster):
    stem = "imagenet-resnet152-learning-rate-warmup-momentum-www-sweep"
    for number in (10, 2, 111):
        cluster.put_job(f"{stem}-{number}", worker="europe-west4-gpu-a100-reserved-pool-b")
    await cluster.board.refresh()
    await page.filter("sweep")
    in_order = [f"{stem}-{number}" for number in (2, 10, 111)]
    await page.lists(*in_order)
    await page.click("#columns [data-key=name]")
    await page.lists(*in_order)
    cells = "[...document.querySelectorAll('[role=gridcell]')]"
    assert not await page.evaluate(f"{cells}.some((cell) => cell.scrollWidth > cell.clientWidth)")


async def test_a_reload_keeps_the_filter_the_order_and_the_open_job(page, cluster):
    cluster.put_job("fifth", created=START + 5)
    await cluster.board.refresh()
    await page.filter("th queue:main")
    await page.lists("fifth", "third")
    await page.click("#states [data-key=Queued]")
    for _ in range(2):
        await page.click("#columns [data-key=name]")
    await page.click("[data-key='Job/team/fifth']")
    await page.shows("#why", "Job fifth")
    await page.evaluate("window.isOld = true")
    await page.call("Page.reload")
    await eventually(lambda: page.evaluate("window.isOld"), lambda is_old: not is_old)
    await page.shows("#why", "Job fifth")
    await page.lists("third", "fifth")
    assert await page.evaluate("filter.value") == "th queue:main"
    assert await page.texts("#states [aria-pressed=true]") == ["Queued 2"]


async def test_unlimited_quota_is_called_so(page, cluster):
    cluster.put_queue("open", 3, 10**15, "lab")
    await cluster.board.refresh()
    await page.shows(".node.member", "open", "3 / unlimited")


async def test_new_jobs_do_not_push_away_the_rows_in_sight(page, cluster):
    async def add(prefix, created, total):
        for number in range(60):
            cluster.put_job(f"{prefix}-{number}", created=created + number)
        await cluster.board.refresh()
        await page.shows("#count", f"{total} jobs")

    await add("early", START + 10, 63)
    await page.press("/", "Enter", "End")
    in_sight = await page.texts("#rows .name-cell")
    await add("late", START + 100, 123)
    await page.lists(*in_sight)


async def test_ten_thousand_jobs_make_few_elements_and_stay_quick(page, cluster):
    for number in range(9997):
        worker = ("cloud", "gpu", "")[number % 3]
        cluster.put_job(f"sweep-{number}", created=START + 10 + number, worker=worker)
    await cluster.board.refresh()
    await page.shows("#count", "10,000 jobs")
    # The thread's own processor time, which a busy machine does not stretch.
    await page.call("Performance.enable", timeDomain="threadTicks")

    async def busy_seconds():
        metrics = (await page.call("Performance.getMetrics"))["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    before = await busy_seconds()
    await page.click("#columns [data-key=name]")
    await page.press("/", "Enter", "End")
    await page.shows(".cursor", "third")
    assert len(await page.texts("#rows > div")) < 50
    await page.filter("sweep-9996")
    await page.lists("sweep-9996")
    cluster.put_job("sweep-9996", worker="cloud", failed_at=START + 99)
    await cluster.board.refresh()
    await page.shows("#rows > div", "sweep-9996", "Failed")
    spent = await busy_seconds() - before
    print(f"Sorting, scrolling, filtering and an update took {spent:.3f} s.")
    assert spent < 1.0


async def test_an_array_shows_its_progress_and_the_tasks_on_each_worker(page, cluster):
    job, workloads = spread([("cloud", "2-5", 2), ("gpu", "6-7", 1)], completedIndexes="0,1")
    cluster.put(JOB, job)
    for workload in workloads:
        cluster.put(WORKLOAD, workload)
    await cluster.board.refresh()
    await page.shows("#rows > div", "train", "Running", "2/10", "cloud,gpu")
    title = await page.evaluate("document.querySelector('.progress').title")
    assert title == "2 done, 3 running, 0 failed, 0 cancelled, 5 waiting"
    await page.evaluate("location.hash = 'Job/team/train'")
    await page.shows("#why p", "On worker cloud: 2 running.")
    await page.shows("#timeline li", "gpu", "1 running")
