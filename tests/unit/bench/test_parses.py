"""What one fault-free job costs the manager in parsing."""

import sys
from collections import Counter
from types import SimpleNamespace

import orjson

from dispatcher.api import objects
from dispatcher.api.store import count_parses
from tests.bench.alone import measure

JOBS = 20


async def test_a_job_costs_the_manager_at_most_50_parses(monkeypatch):
    copies = Counter()

    def count_copy(text):
        caller = sys._getframe(1)
        while caller.f_globals is vars(objects):
            caller = caller.f_back
        if not caller.f_globals["__name__"].startswith("tests."):
            copies[caller.f_code.co_qualname] += 1
        return orjson.loads(text)

    monkeypatch.setattr(objects, "orjson", SimpleNamespace(dumps=orjson.dumps, loads=count_copy))

    result = await measure(JOBS, one_by_one=True)

    # Both figures include the manager's start. A copy for editing costs a parse too.
    print(f"{count_parses() / JOBS} parses and {copies.total() / JOBS} copies a job: {copies}")
    assert result.counted == JOBS
    assert count_parses() + copies.total() <= 50 * JOBS, copies
