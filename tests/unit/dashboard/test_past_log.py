"""The log on the History page, in Chromium."""

import pytest

from kfleet.client.errors import KfleetError
from kfleet.dashboard import past_log
from tests.unit.dashboard.test_history_pages import MARKUP, browser, world  # noqa: F401


class Reader:
    def __init__(self, _session, job, options, write, tell):
        self.job, self.attempt, self.write, self.tell = job, options.attempt, write, tell

    async def read(self):
        if self.attempt:
            raise KfleetError(f"there is no attempt {self.attempt}")
        self.tell("lines may be missing")
        self.write(f"{self.job.name} says {MARKUP}\n".encode())


@pytest.mark.full
async def test_a_deleted_jobs_log_is_shown_as_text(world, browser, monkeypatch):  # noqa: F811
    monkeypatch.setattr(past_log, "LogReader", Reader)
    address = f"{world.address}history.html#vision/{world.failed['metadata']['uid']}"
    await browser.call("Page.navigate", url=address)
    await browser.shows("#log", "Lines may be missing", f"fit says {MARKUP}")
    choose = "attempt.value = {}; attempt.dispatchEvent(new Event('change', {{bubbles: true}}))"
    await browser.evaluate(choose.format(7))
    await browser.shows("#log-problem", "no attempt 7")
    await browser.evaluate(choose.format(-1))
    await browser.shows("#log-problem", "must be whole numbers")
