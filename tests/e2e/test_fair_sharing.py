"""Both kinds of fair sharing and the metrics, which all need a configuration of their own."""

import pytest
import yaml

from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE
from dispatcher.api.objects import name_of
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.servers.processes import merged, metric_total
from tests.e2e.support import GPU, consistently, eventually, reference, resource_groups
from tests.e2e.support.quota import (
    EXAMPLES,
    activity,
    admitted_flavors,
    applied,
    messages,
    only_admitted,
    park,
    priority,
    start,
    status_when,
)

QUICK_HISTORY = {"usageHalfLifeTime": "2s", "usageSamplingInterval": "200ms"}


@pytest.fixture(scope="module", autouse=True)
async def _configured(single):
    usual = single.process.configuration
    example = yaml.safe_load((EXAMPLES / "fair-sharing-config.yaml").read_text())
    example["admissionFairSharing"] |= QUICK_HISTORY
    single.process.configuration = merged(usual, example)
    await single.process.restart()
    yield
    single.process.configuration = usual
    await single.process.restart()


def consumed(status):
    resources = status["fairSharing"]["admissionFairSharingStatus"]["consumedResources"]
    return parse_quantity(resources.get("cpu", 0))


async def history(jobs, queue, holds):
    status = await status_when(
        jobs.cluster, LOCAL_QUEUE, queue, lambda status: holds(consumed(status)), jobs.namespace
    )
    return consumed(status)


async def test_fair_preemption_takes_the_least_and_never_reverses_the_unfairness(single):
    blue, yellow = Jobs(single, "blue"), Jobs(single, "yellow")
    async with applied(single, EXAMPLES / "fair-preemption.yaml"):
        for gpus in (50, 30, 15):
            await start(blue, f"gpus-{gpus}", "jobs", requests={GPU: gpus})
        newcomer = await start(yellow, "gpus-20", "jobs", requests={GPU: 20})
        await only_admitted(blue, "gpus-50", "gpus-30")
        preempted = find_condition(await blue.workload("gpus-15"), "Preempted")
        assert preempted["reason"] == "InCohortFairSharing"
        assert name_of(newcomer) in preempted["message"]

        await park(yellow, "gpus-60", "jobs", requests={GPU: 60})
        await consistently(
            lambda: admitted_flavors(blue), lambda found: len(found) == 2, seconds=0.3
        )
        for kind, name, share in (
            (CLUSTER_QUEUE, "blue", 800),
            (CLUSTER_QUEUE, "yellow", 200),
            (COHORT, "gpu-pool", 0),
        ):
            wanted = {"weightedShare": share}
            await status_when(single, kind, name, lambda s, w=wanted: s["fairSharing"] == w)
        metric = "kueue_cluster_queue_weighted_share"
        assert await single.process.metric(metric, cluster_queue="blue", cohort="gpu-pool") == 800
        assert await messages(single, "blue", "Preempted")


@pytest.mark.full
async def test_fair_admission_favours_the_light_user_over_a_restart_and_then_fades(single):
    jobs = Jobs(single, "lab")

    async def set_stop_policy(policy):
        await single.client.patch(CLUSTER_QUEUE, "", "lab", {"spec": {"stopPolicy": policy}})
        await activity(single, CLUSTER_QUEUE, "lab", "Stopped" if policy == "Hold" else "Ready")

    async with applied(single, EXAMPLES / "fair-admission.yaml"):
        await start(jobs, "physics-1", "physics", requests=8)
        await park(jobs, "physics-2", "physics", requests=8)
        await park(jobs, "biology-1", "biology", requests=8)
        await history(jobs, "physics", lambda cpus: cpus > 2)

        # Once its job is gone, only the stored history speaks against physics.
        await set_stop_policy("Hold")
        await jobs.delete("physics-1")
        await only_admitted(jobs)
        before = await history(jobs, "physics", bool)
        faded = await history(jobs, "physics", lambda cpus: cpus < before * 9 / 10)
        await single.process.restart()
        await set_stop_policy("None")
        await only_admitted(jobs, "biology-1")

        await park(jobs, "biology-2", "biology", requests=8)
        await history(jobs, "biology", lambda cpus: cpus > faded)
        await jobs.delete("biology-1")
        await only_admitted(jobs, "physics-2")


async def test_kueues_admission_fair_sharing_manifest_applies_unchanged(single):
    jobs = Jobs(single, "default")
    async with applied(
        single, reference("examples/admission-fs/admission-fair-sharing-setup.yaml")
    ):
        await start(jobs, "a-1", "lq-a", requests=9)
        await park(jobs, "a-2", "lq-a", requests=9)
        await park(jobs, "b-1", "lq-b", requests=9)
        await jobs.delete("a-1")
        await only_admitted(jobs, "b-1")


async def test_metrics_have_kueues_names_and_go_with_their_queue(single, queues, jobs):
    groups = resource_groups(2)
    groups[0]["flavors"][0]["resources"][0] |= {"borrowingLimit": "500m", "lendingLimit": "1"}
    await queues.local(
        single,
        resourceGroups=groups,
        cohortName=jobs.namespace,
        preemption={"withinClusterQueue": "LowerPriority"},
    )
    name = queues.full_name()
    await start(jobs, "low", requests=2)
    await start(jobs, "high", requests="1500m", labels=await priority(queues, single, 9))
    wanted = [
        ("pending_workloads", {}, 1),
        ("reserving_active_workloads", {}, 1),
        ("admitted_active_workloads", {}, 1),
        ("admitted_workloads_total", {}, 2),
        ("admitted_workloads_total", {"priority_class": queues.full_name("priority-9")}, 1),
        ("quota_reserved_workloads_total", {}, 2),
        ("admission_wait_time_seconds_count", {}, 2),
        ("evicted_workloads_total", {"reason": "Preempted"}, 1),
        ("cluster_queue_status", {"status": "active"}, 1),
        ("cluster_queue_status", {}, 1),
        ("cluster_queue_resource_usage", {"cohort": jobs.namespace, "resource": "cpu"}, 1.5),
        ("cluster_queue_nominal_quota", {"flavor": "default-flavor"}, 2),
        ("cluster_queue_borrowing_limit", {}, 0.5),
        ("cluster_queue_lending_limit", {}, 1),
    ]

    async def measured():
        text = await single.process.metrics()
        return [
            (metric, labels, metric_total(text, f"kueue_{metric}", cluster_queue=name, **labels))
            for metric, labels, _ in wanted
        ]

    await eventually(measured, lambda found: found == wanted)
    labels = {"preempting_cluster_queue": name, "reason": "InClusterQueue"}
    assert await single.process.metric("kueue_preempted_workloads_total", **labels) == 1

    await jobs.delete("low")
    await jobs.delete("high")
    await queues.delete()
    await eventually(single.process.metrics, lambda text: jobs.namespace not in text)
