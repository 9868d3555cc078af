from dispatcher.api import kinds
from dispatcher.api.keys import IN_USE_FINALIZER
from dispatcher.api.objects import clone, finalizers_of
from dispatcher.api.workloads import evict
from dispatcher.jobframework.workload.requeue import delay_requeue
from dispatcher.scheduler.model import Key, Settings, UsageSettings
from dispatcher.scheduler.objects.queue_status import (
    decide_finalizer,
    decide_status,
    figures_of,
    out_of_date,
)
from dispatcher.scheduler.objects.read.queues import read_local_queue
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.objects.transitions import transitions
from dispatcher.scheduler.objects.workload_cache import cluster_scoped
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, GPU, build, resource_groups
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

MAIN = cluster_scoped(kinds.CLUSTER_QUEUE, "main")
JOBS = (kinds.LOCAL_QUEUE, Key(NAMESPACE, "jobs"))
DELETING = {"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": [IN_USE_FINALIZER]}


def status_writes(bridge, subject):
    bridge.settle()
    return decide_status(bridge.admitter, subject, figures_of(bridge.admitter, subject), bridge.now)


def written(bridge, subject):
    bridge.land(status_writes(bridge, subject))
    return bridge.get(subject[1].name, subject[0])["status"]


def add_cohort(bridge, name, **spec):
    bridge.put(kinds.COHORT, build(kinds.COHORT, name, spec=spec))


def test_a_status_counts_blocked_workloads_and_borrowing_and_is_written_once():
    bridge = Bridge(1, cohortName="pool")
    add_cohort(bridge, "pool", resourceGroups=resource_groups(1))
    for name, cpus in (("runs", "1500m"), ("waits", 1), ("negative", -1)):
        bridge.submit(name, cpus)
    status = written(bridge, MAIN)
    assert (status["pendingWorkloads"], status["admittedWorkloads"]) == (2, 1)
    assert status["flavorsUsage"][0]["resources"] == [
        {"name": "cpu", "total": "1500m", "borrowed": "500m"}
    ]
    assert written(bridge, JOBS)["pendingWorkloads"] == 2
    assert status_writes(bridge, MAIN) == status_writes(bridge, JOBS) == []


def test_a_workload_that_is_parked_or_backs_off_counts_as_pending_until_it_goes_on():
    bridge = Bridge(1)
    bridge.submit("runs", 1)
    bridge.submit("parked", 1)
    bridge.settle()
    parked = bridge.get("parked")
    delay_requeue(parked, bridge.now + 3600)
    bridge.put(kinds.WORKLOAD, parked)
    assert [written(bridge, queue)["pendingWorkloads"] for queue in (MAIN, JOBS)] == [1, 1]
    bridge.now += 3601
    assert written(bridge, MAIN)["pendingWorkloads"] == 1
    parked = bridge.get("parked")
    delay_requeue(parked, bridge.now + 3600)
    bridge.put(kinds.WORKLOAD, parked)
    bridge.settle()
    bridge.put(kinds.WORKLOAD, parked | {"spec": parked["spec"] | {"active": False}})
    assert MAIN in out_of_date(bridge.admitter, bridge.admitter.step(bridge.now))
    assert written(bridge, MAIN)["pendingWorkloads"] == 0


def test_a_workload_touches_its_queues_and_every_cohort_above_and_nothing_else():
    bridge = Bridge(cohortName="child")
    add_cohort(bridge, "child", parentName="root")
    add_cohort(bridge, "root")
    add_cohort(bridge, "unrelated")
    bridge.settle()
    bridge.submit("job")
    assert out_of_date(bridge.admitter, bridge.admitter.step(bridge.now)) == {
        JOBS,
        MAIN,
        cluster_scoped(kinds.COHORT, "child"),
        cluster_scoped(kinds.COHORT, "root"),
    }


def test_a_cycle_or_a_quota_that_slipped_past_the_webhook_makes_a_queue_inactive():
    bridge = Bridge(cohortName="a")
    add_cohort(bridge, "a", parentName="b")
    add_cohort(bridge, "b", parentName="a")
    assert written(bridge, MAIN)["conditions"][0]["reason"] == "CohortCycle"
    condition = written(Bridge(-1), MAIN)["conditions"][0]
    assert condition["reason"] == "InvalidQuota"
    assert "nominalQuota of cpu is negative" in condition["message"]


def test_a_history_reads_back_as_it_was_written_even_for_a_part_of_a_device():
    settings = AdmissionSettings(Settings(usage=UsageSettings(60, 60)))
    scope = {"admissionMode": "UsageBasedAdmissionFairSharing"}
    requests = {"cpu": 3, "memory": "1Gi", GPU: 1}
    bridge = Bridge(requests, settings, admissionScope=scope)
    bridge.submit("job", pod={"containers": [{"resources": {"requests": requests}}]})
    bridge.settle()
    bridge.now += 60
    stored = written(bridge, JOBS)["fairSharing"]["admissionFairSharingStatus"]
    assert stored["consumedResources"] == {"cpu": "2250m", "memory": "768Mi", GPU: "750m"}
    history = read_local_queue(bridge.get("jobs", kinds.LOCAL_QUEUE)).history
    assert history == bridge.admitter.histories[JOBS[1]]


def test_a_queue_is_kept_for_an_admission_that_may_still_land():
    bridge = Bridge()
    bridge.submit("job")
    bridge.think()
    bridge.send("job")
    bridge.edit("main", kinds.CLUSTER_QUEUE, metadata=DELETING)
    bridge.think()
    assert decide_finalizer(bridge.admitter, MAIN) == []
    bridge.delete("job")
    bridge.think()
    bridge.land(decide_finalizer(bridge.admitter, MAIN))
    assert not finalizers_of(bridge.get("main", kinds.CLUSTER_QUEUE))


def test_a_flavor_is_kept_for_a_workload_after_its_queue_has_dropped_it():
    bridge, flavor = Bridge(), cluster_scoped(kinds.RESOURCE_FLAVOR, DEFAULT_FLAVOR)
    bridge.submit("job")
    bridge.settle()
    bridge.edit("main", kinds.CLUSTER_QUEUE, spec={"resourceGroups": resource_groups(1, "other")})
    bridge.edit(DEFAULT_FLAVOR, kinds.RESOURCE_FLAVOR, metadata=DELETING)
    bridge.settle()
    assert decide_finalizer(bridge.admitter, flavor) == []
    bridge.delete("job")
    assert flavor in out_of_date(bridge.admitter, bridge.admitter.step(bridge.now))
    assert decide_finalizer(bridge.admitter, flavor)


def test_each_transition_is_counted_once():
    bridge = Bridge()
    bridge.submit("job")
    waiting = bridge.get("job")
    bridge.settle()
    admitted = bridge.get("job")

    def between(old, new):
        return [
            (transition.name, transition.waited)
            for transition in transitions(old, new, bridge.now + 7)
        ]

    assert between(waiting, admitted) == [("reserved", 7), ("admitted", 7)]
    assert between(admitted, admitted) == []
    once = clone(admitted)
    evict(once, "Preempted", "", bridge.now)
    twice = clone(once)
    evict(twice, "Preempted", "", bridge.now)
    assert between(admitted, once) == [("evicted", 0), ("evicted once", 0)]
    assert between(once, twice) == [("evicted", 0)]
