"""The manager's real wiring takes jobs from its webhook to their end, on in-memory clusters."""

import pytest

from tests.bench.alone import measure


@pytest.mark.parametrize("one_by_one", [False, True])
async def test_every_job_runs_once_and_leaves_nothing_behind(one_by_one):
    result = await measure(5, one_by_one=one_by_one)

    assert (result.counted, result.leftovers) == (5, 0)
    assert result.writes["workers", "POST", "jobs", 200] == 5
    assert not [write for write in result.writes if write[-1] not in (200, 404, 409)]
    assert 0 < result.stand_in_seconds < result.cpu_seconds
