"""Shares that add up, and a queue's default and maximum time limit."""

import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, JOB
from dispatcher.api.objects import labels_of
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.remainders import remainder_name
from kfleet.sandbox.manifests import GPU
from tests.e2e.support import eventually, together
from tests.e2e.support.quota import gone
from tests.e2e.users.conftest import Command

LIMIT = keys.MAX_EXECUTION_SECONDS


@pytest.fixture
def kfleet(fleet, namespace, capsys, tmp_path):
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(fleet.manager.build_kubeconfig()))
    return Command(capsys, tmp_path / "kubeconfig", namespace)


async def annotate(fleet, name, annotations):
    patch = {"metadata": {"annotations": annotations}}
    await fleet.manager.client.patch(CLUSTER_QUEUE, "", name, patch)


async def test_four_gpus_with_shares_of_30_20_20_20_and_10_all_run_jobs(
    fleet, queues, jobs, namespace, kfleet
):
    shares = {"a": "30", "b": "20", "c": "20", "d": "20", "e": "10"}

    async def add_team(team):
        quota = {"manager": {GPU: 0}, "cohortName": namespace}
        await queues.dispatching({"gpu": {GPU: 4}}, name=team, **quota)
        await annotate(fleet, queues.full_name(team), {keys.QUOTA_SHARE: shares[team]})

    await together(*map(add_team, shares))
    await jobs.submit("whole", "e", requests={GPU: 4}, seconds="forever")

    await jobs.running("whole", cluster="gpu")
    [tree] = yaml.safe_load((await kfleet("quota", namespace, "-o", "yaml")).stdout)["trees"]
    assert [entry["nominal"] for entry in tree["resources"]] == ["4"]
    assert [team["resources"][0]["nominal"] for team in tree["members"]] == list("10000")

    await jobs.delete("whole")
    await together(*(queues.set_quota(fleet.workers["gpu"], {GPU: 10}, name=t) for t in shares))
    await gone(fleet.manager, COHORT, "", remainder_name(namespace))
    await eventually(
        lambda: fleet.manager.client.get(CLUSTER_QUEUE, "", queues.full_name("e")),
        lambda q: (
            q["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] == "1"
        ),
    )


async def test_a_queue_gives_jobs_its_default_time_limit_and_refuses_more_than_its_maximum(
    fleet, queues, jobs, namespace, kfleet
):
    client, name = fleet.manager.client, queues.full_name()
    queue = await queues.dispatching({"cloud": 4})
    with pytest.raises(ApiError, match=f"{keys.MIN_RUN_TIME}.*must be a duration"):
        await annotate(fleet, name, {keys.MIN_RUN_TIME: "10"})
    times = {keys.MIN_RUN_TIME: "5m", keys.DEFAULT_TIME_LIMIT: "1h", keys.MAX_TIME_LIMIT: "2h"}
    await annotate(fleet, name, times)
    assert "Maximum time limit: 2h" in (await kfleet("describe", "clusterqueue", name)).stdout
    assert (await kfleet("sinfo", "-h", "-o", "%l %L")).stdout == "2:00:00 1:00:00\n"
    shown = (await kfleet("scontrol", "show", "partition", queue)).stdout
    assert "DefaultTime=01:00:00 MaxTime=02:00:00 PreemptExemptTime=00:05:00" in shown

    too_long = f"time limit is 3h, but ClusterQueue {name} allows at most 2h"
    sbatch = ("sbatch", "--parsable", "-H", "-p", queue, "--image", "ubuntu", "--wrap", "true")
    submit = ("submit", "--queue", queue, "--image", "ubuntu", "--time", "3h", "--", "true")
    for command in ((*sbatch, "-t", "180"), submit):
        assert too_long in (await kfleet(*command, expect=None)).stderr
    number = (await kfleet(*sbatch)).stdout.strip()
    assert "TimeLimit=01:00:00" in (await kfleet("scontrol", "show", "job", number)).stdout

    assert labels_of(await jobs.submit("plain", seconds="forever"))[LIMIT] == "3600"
    await jobs.submit("own", seconds="forever", activeDeadlineSeconds=60)
    await together(jobs.running("plain"), jobs.running("own"))
    assert (await jobs.workload("plain"))["spec"]["maximumExecutionTimeSeconds"] == 3600
    for seconds, refusal in ((3 * 3600, too_long), (None, "must have a time limit")):
        with pytest.raises(ApiError, match=refusal):
            await client.patch(JOB, namespace, "own", {"spec": {"activeDeadlineSeconds": seconds}})
    await client.patch(JOB, namespace, "own", {"spec": {"activeDeadlineSeconds": 7200}})
    kept = await client.patch(JOB, namespace, "plain", {"metadata": {"labels": {LIMIT: None}}})
    assert labels_of(kept)[LIMIT] == "3600"
