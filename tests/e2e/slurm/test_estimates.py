"""Start estimates through the real commands, with a batch user's rights."""

import asyncio
import json
import re
import time
from datetime import datetime

import pytest

from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import API_SERVICE, JOB
from kfleet.sandbox.waiting import eventually
from manager.apiserver.registration import NAME
from tests.e2e.users.conftest import user_api_is_served

HOUR = 3600


async def queue_two_jobs(user, queues):
    """One job runs for an hour in half of the only worker, and the next needs all of it."""
    await queues.dispatching({"cloud": 2})
    running = await user.sbatch("sleep 600", "-t", "60")
    await user.until(running, "RUNNING")
    waiting = await user.sbatch("sleep 600", "-t", "120", "-c", "2")
    await eventually(lambda: user.summary(waiting), lambda job: job.waits_for)
    return waiting


def hours_until(moment):
    return round((moment - time.time()) / HOUR, 1)


async def assert_estimates(user, waiting):
    why, listed, wide, squeue, trial = await asyncio.gather(
        user.run("why", waiting),
        user.run("list", "-o", "json"),
        user.run("list", "-o", "wide"),
        user.run("squeue", "--start"),
        user.attempt("sbatch", "--test-only", "-c", "2", "--wrap", "true"),
    )
    assert "It is next on worker cloud." in why
    assert re.search(r"It should start in 5\dm \(\S+\) on worker cloud", why), why
    assert "cloud: needs 1 more cpu in flavor" in why
    [start] = filter(None, (job["estimatedStart"] for job in json.loads(listed)["items"]))
    assert hours_until(parse_time(start)) == 1
    assert re.search(r"Queued .* Room\(cloud\) +5\dm\n", wide), wide
    header, row = map(str.split, squeue.splitlines())
    assert header[5:] == ["START_TIME", "NODES", "SCHEDNODES", "NODELIST(REASON)"]
    assert [row[0], *row[6:]] == [waiting, "1", "cloud", "(Resources)"]
    assert hours_until(datetime.fromisoformat(row[5]).timestamp()) == 1
    line = (
        rf"sbatch: Job {int(waiting) + 1} to start at (\S+) using 2 processors on nodes cloud "
        r"in partition user-queue\n"
    )
    assert (found := re.search(line, trial.stderr)), trial.stderr
    assert hours_until(datetime.fromisoformat(found[1]).timestamp()) == 3


@pytest.mark.full
async def test_every_command_shows_when_a_waiting_job_will_start(fleet, namespace, queues, user):
    await assert_estimates(user, await queue_two_jobs(user, queues))
    assert len(await fleet.manager.client.list(JOB, namespace)) == 2


@pytest.mark.full
async def test_a_standby_gives_the_same_estimates(fleet, queues, user):
    manager = fleet.manager
    waiting = await queue_two_jobs(user, queues)
    # At each check, the leader would point the APIService back at itself.
    await manager.process.restart({"kfleet": {"webhookCheckInterval": "1h"}})
    await user_api_is_served(manager)
    async with manager.replica() as standby:
        entries = map(json.loads, standby.log().splitlines())
        [port] = (entry["port"] for entry in entries if "serving the user API" in entry.values())
        await manager.client.patch(API_SERVICE, "", NAME, {"spec": {"service": {"port": port}}})
        await eventually(lambda: user.run("why", waiting), lambda text: "should start" in text)
        await assert_estimates(user, waiting)
        assert (await manager.client.get(API_SERVICE, "", NAME))["spec"]["service"]["port"] == port
        assert await standby.metric("kfleet_leader") == 0
