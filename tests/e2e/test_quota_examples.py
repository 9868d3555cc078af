"""The examples of docs/operators/quota-examples.md that need no configuration, and Kueue's own."""

from itertools import pairwise

import pytest
import yaml

from dispatcher.api.kinds import CLUSTER_QUEUE, JOB
from dispatcher.api.objects import name_of
from kfleet.sandbox.jobs import Jobs
from tests.e2e.support import build_job, eventually, reference, resource_groups, together
from tests.e2e.support.quota import (
    EXAMPLES,
    admitted_flavors,
    amounts_in,
    applied,
    counts,
    only_admitted,
    park,
    start,
    status_when,
    waits,
)


async def test_gangs_run_one_after_another_and_none_holds_a_part(single):
    jobs = Jobs(single, "research")
    async with applied(single, EXAMPLES / "gangs.yaml"):
        order = []
        for left in (2, 1, 0):
            (name,) = await eventually(
                lambda: admitted_flavors(jobs), lambda found: found.keys() - order
            )
            await jobs.running(name, 6)
            status = await status_when(
                single, CLUSTER_QUEUE, "research", lambda s, left=left: counts(s) == (left, 1, 1)
            )
            assert amounts_in(status, "research-gpu") == {"nvidia.com/gpu": "6"}
            jobs.finish(name)
            await jobs.complete(name)
            order.append(name)
    assert all(jobs.ran_once(name, 6) for name in order)
    for earlier, later in pairwise(order):
        assert max(run.end for run in jobs.runs(earlier)) < jobs.runs(later)[0].start


@pytest.mark.full
async def test_two_teams_borrow_give_back_and_overflow_to_spot(single):
    team_a, team_b = Jobs(single, "team-a"), Jobs(single, "team-b")

    async def submit(jobs, number):
        job = yaml.safe_load((EXAMPLES / "two-teams-job.yaml").read_text())
        job["metadata"]["namespace"] = jobs.namespace
        return [name_of(await single.client.create(JOB, job)) for _ in range(number)]

    def reaches(queue, pending, admitted):
        wanted = (pending, admitted, admitted)
        return status_when(single, CLUSTER_QUEUE, queue, lambda status: counts(status) == wanted)

    async with applied(single, EXAMPLES / "two-teams.yaml"):
        await submit(team_a, 11)
        status = await reaches("team-a", 1, 10)
        assert amounts_in(status, "on-demand") == {"cpu": "15", "memory": "15Gi"}
        assert amounts_in(status, "on-demand", "borrowed") == {"cpu": "5", "memory": "5Gi"}

        await submit(team_b, 6)
        await reaches("team-b", 3, 3)
        table = (await single.kubectl("get", "clusterqueues", "-o", "wide")).splitlines()
        assert " ".join(table[0].split()).startswith(
            "NAME COHORT STRATEGY PENDING WORKLOADS ADMITTED WORKLOADS"
        )
        assert ["team-a", "all-teams", "BestEffortFIFO", "1", "10"] in [
            r.split()[:5] for r in table
        ]

        ending = list(await admitted_flavors(team_a))[:5]
        for name in ending:
            await team_a.running(name, 3)
            team_a.finish(name)
        await reaches("team-b", 0, 6)
        status = await reaches("team-a", 0, 6)
        assert amounts_in(status, "on-demand", "borrowed") == {"cpu": "0", "memory": "0"}

        await submit(team_a, 1)
        await reaches("team-a", 0, 7)
        (overflow,) = await submit(team_a, 1)
        await waits(team_a, overflow)
        async with applied(single, EXAMPLES / "two-teams-spot.yaml"):
            job = await team_a.wait(overflow, lambda job: not job["spec"]["suspend"])
            assert job["spec"]["template"]["spec"]["nodeSelector"] == {"instance-type": "spot"}


async def test_a_borrowing_limit_of_zero_holds_until_it_is_removed(single):
    jobs = Jobs(single, "analytics")
    names = [f"job-{number}" for number in range(5)]
    requests = {"cpu": 1, "memory": "1Gi"}
    async with applied(single, EXAMPLES / "no-borrowing.yaml"):
        await together(*(jobs.submit(n, "small", requests=requests, seconds=600) for n in names))
        await status_when(single, CLUSTER_QUEUE, "small", lambda s: counts(s) == (3, 2, 2))
        path = "/spec/resourceGroups/0/flavors/0/resources/0/borrowingLimit"
        patch = f'[{{"op": "remove", "path": "{path}"}}]'
        await single.kubectl("patch", "clusterqueue", "small", "--type", "json", "-p", patch)
        await only_admitted(jobs, *names)


async def test_each_team_of_an_organisation_gets_its_guarantee_back(single):
    serving, pipelines, modelling = (Jobs(single, n) for n in ("serving", "pipelines", "modelling"))
    async with applied(single, EXAMPLES / "organisation.yaml"):
        for name, cpus in (("own", 20), ("thirty", 30), ("fifty", 50)):
            await start(modelling, name, "jobs", requests=cpus)
        await start(serving, "own", "jobs", requests=50)
        await start(pipelines, "own", "jobs", requests=30)
        await park(serving, "more", "jobs", requests=1)
        for jobs in (serving, pipelines, modelling):
            await only_admitted(jobs, "own")
        assert len(modelling.runs("own")) == 1


async def test_kueues_single_queue_and_tainted_flavor_apply_unchanged(single, queues, jobs):
    default = Jobs(single, "default")
    async with applied(single, reference("examples/admin/single-clusterqueue-setup.yaml")):
        await start(default, "fits", requests={"cpu": 9, "memory": "36Gi"})
        await park(default, "over", requests={"memory": "1Mi"}, saying="memory")

    async with applied(single, reference("examples/admin/resource-flavor-taints.yaml")):
        await queues.local(single, resourceGroups=resource_groups(4, "spot"))
        await park(jobs, "intolerant", saying="taint")
        job = build_job(jobs.namespace, "tolerant", "user-queue")
        job["spec"]["template"]["spec"]["tolerations"] = [{"key": "spot", "operator": "Exists"}]
        await single.client.create(JOB, job)
        job = await jobs.complete("tolerant")
        assert job["spec"]["template"]["spec"]["nodeSelector"] == {"instance-type": "spot"}
        await queues.delete()


async def test_kueues_shared_quota_limits_two_flavors_together(single):
    credits = {"input": "cpu", "strategy": "Retain", "outputs": {"cpu_credits": 1}}
    await single.process.restart({"resources": {"transformations": [credits]}})
    job = yaml.safe_load(reference("examples/admin/shared-quota-sample-job.yaml").read_text())
    async with applied(single, reference("examples/admin/shared-quota-setup.yaml")):
        await together(*(single.client.create(JOB, job) for _ in range(5)))
        status = await status_when(
            single, CLUSTER_QUEUE, "team-cluster-queue", lambda status: counts(status) == (1, 4, 4)
        )
        assert amounts_in(status, "on-demand") == {"cpu": "9"}
        assert amounts_in(status, "spot") == {"cpu": "3"}
        assert amounts_in(status, "credits") == {"cpu_credits": "12"}
