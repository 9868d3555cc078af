"""The flags of `team add` and `create clusterqueue` that set a queue's times."""

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE
from dispatcher.api.objects import annotations_of
from tests.e2e.admin.conftest import TEAM

TIMES = (keys.MIN_RUN_TIME, keys.DEFAULT_TIME_LIMIT, keys.MAX_TIME_LIMIT)
FLAGS = ("--min-run-time", "--default-time", "--max-time")


async def test_team_add_sets_keeps_and_removes_a_queues_times(team, kfleet, manager):
    async def stored():
        queue = await manager.client.get(CLUSTER_QUEUE, "", TEAM)
        return [annotations_of(queue).get(key) for key in TIMES]

    try:
        await kfleet("team", "add", TEAM, "--min-run-time=5m", "--default-time=1h")
        await kfleet("team", "add", TEAM, "--max-time=2h")
        refused = await kfleet("team", "add", TEAM, "--max-time=30m", expect=2)
        assert "1h, would be above the maximum, 30m" in refused.stderr
        assert await stored() == ["5m", "1h", "2h"]
    finally:
        await kfleet("team", "add", TEAM, *(f"{flag}=none" for flag in FLAGS))
    assert await stored() == [None] * 3
    made = await kfleet("create", "clusterqueue", "q", "--max-time=2h", "--dry-run", "-o", "yaml")
    assert f"{keys.MAX_TIME_LIMIT}: 2h" in made.stdout
