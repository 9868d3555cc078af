"""The metrics that have Kueue's names, over a queue in a tree of cohorts."""

import pytest
from prometheus_client import REGISTRY

from dispatcher.api import kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.config import Configuration
from dispatcher.api.objects import clone
from dispatcher.api.store import Stored
from dispatcher.api.workloads import evict
from dispatcher.jobframework.workload.pods_ready import note_readiness
from dispatcher.queueing.admission.gauges import QueueGauges
from dispatcher.queueing.admission.metrics import QueueMetrics
from dispatcher.scheduler.objects.transitions import transitions
from kfleet.sandbox.manifests import build, resource_groups
from tests.unit.scheduler.bridge import NAMESPACE, Bridge


@pytest.fixture
def bridge():
    """One Workload runs, one has finished and one waits."""
    bridge = Bridge(cohortName="lab")
    spec = {"parentName": "campus", "resourceGroups": resource_groups(1)}
    bridge.put(kinds.COHORT, build(kinds.COHORT, "lab", spec=spec))
    bridge.submit("runs", 2)
    bridge.submit("waits", 1, pods=3)
    bridge.submit("ended")
    bridge.edit("ended", status={"conditions": [{"type": "Finished", "status": "True"}]})
    bridge.settle()
    return bridge


def configured(**metrics):
    return Configuration.model_validate({"metrics": metrics})


async def gauges(bridge, **settings):
    families = await QueueGauges(
        bridge.admitter, "leader", configured(**settings).metrics
    ).collect()
    return {
        family.name.removeprefix("kueue_"): {
            tuple(sample.labels.values())[:-1]: sample.value for sample in family.samples
        }
        for family in families
    }


async def test_the_gauges_add_up_over_the_tree(bridge):
    found = await gauges(bridge, enableClusterQueueResources=True)
    local, cpu = ("jobs", NAMESPACE), ("default-flavor", "cpu")
    assert found["cluster_queue_info"] == {("main", "lab", "campus"): 1}
    assert found["cohort_info"] == {("lab", "campus", "campus"): 1, ("campus", "", "campus"): 1}
    assert found["cohort_subtree_quota"] == {("lab", *cpu): 3, ("campus", *cpu): 3}
    assert found["cohort_subtree_resource_reservations"] == {("lab", *cpu): 2, ("campus", *cpu): 2}
    assert found["cohort_subtree_admitted_active_workloads"] == {("lab",): 1, ("campus",): 1}
    assert found["cluster_queue_resource_pending"] == {("main", "cpu"): 3}
    assert found["finished_workloads"] == {("main",): 1}
    assert found["local_queue_finished_workloads"] == {local: 1}
    assert found["local_queue_resource_usage"] == {(*local, *cpu): 2}
    assert {key[-1] for key, value in found["local_queue_status"].items() if value} == {"True"}


@pytest.mark.parametrize(
    "chosen", [{"enable": False}, {"localQueueSelector": {"matchLabels": {"metrics": "on"}}}]
)
async def test_a_local_queue_can_be_left_out(bridge, chosen):
    found = await gauges(bridge, localQueueMetrics=chosen)
    assert not any(samples for name, samples in found.items() if name.startswith("local_queue"))
    assert found["finished_workloads"] == {("main",): 1}


def test_an_admission_is_counted_for_each_queue_and_cohort_until_that_is_deleted(bridge):
    metrics = QueueMetrics(bridge.view, bridge.admitter, configured())
    handlers = {watch.kind: watch.handler for watch in metrics.watches()}

    def admissions():
        common = {"priority_class": "", "replica_role": "leader"}
        return [
            REGISTRY.get_sample_value(f"kueue_{prefix}admitted_workloads_total", labels | common)
            for prefix, labels in (
                ("", {"cluster_queue": "main"}),
                ("local_queue_", {"name": "jobs", "namespace": NAMESPACE}),
                ("cohort_subtree_", {"cohort": "lab"}),
                ("cohort_subtree_", {"cohort": "campus"}),
            )
        ]

    with metrics.exported():
        handlers[kinds.WORKLOAD](None, Stored(bridge.get("runs")))
    assert admissions() == [1] * 4
    for kind in (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.COHORT):
        [stored] = bridge.view.store(kind)
        handlers[kind](bridge.view.store(kind).remove(stored.key), None)
    assert admissions() == [None] * 4


def test_readiness_recovery_eviction_and_execution_are_each_timed_from_their_own_start(bridge):
    versions, start = [bridge.get("runs")], bridge.now

    def after(seconds, change):
        workload, now = clone(versions[-1]), start + seconds
        change(workload, now)
        versions.append(workload)
        return {each.name: each.waited for each in transitions(*versions[-2:], now)}

    def ready(is_ready):
        return lambda workload, now: note_readiness(workload, is_ready, now)

    def setting(*condition):
        return lambda workload, now: set_condition(workload, Condition(*condition, "", ""), now)

    assert after(10, ready(True)) == {"ready": 10, "ready after admission": 10}
    assert after(20, ready(False)) == {}
    assert after(25, ready(True)) == {"recovered": 5}
    assert after(30, setting("Finished", True)) == {"finished": 0, "executed": 30}
    versions.pop()
    evicted = after(40, lambda workload, now: evict(workload, "Preempted", "", now))
    assert evicted == {"evicted": 0, "evicted once": 0, "evicted when ready": 15}
    assert after(47, setting("QuotaReserved", False)) == {"released": 7}
