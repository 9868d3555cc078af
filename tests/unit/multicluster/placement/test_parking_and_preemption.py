from dataclasses import replace
from types import SimpleNamespace

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import annotations_of, clone, key_of
from dispatcher.api.workloads import (
    BLOCKED_ON_GATES,
    QUOTA_RESERVED,
    PreemptionImpact,
    closed_gates,
)
from dispatcher.controller.executor import Clock, Context
from dispatcher.jobframework.workload.requeue import requeue_time
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster import handlers
from dispatcher.multicluster.cluster_status import cluster_status
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from manager.dispatch.executor import DispatchExecutor
from tests.simulation.manifests import QUEUE
from tests.unit.multicluster.fleet import THREE, Fleet


def take_quota_away(fleet, *conditions):
    workload = clone(fleet.workload)
    for each in (Condition(QUOTA_RESERVED, False, "Pending", "no room"), *conditions):
        set_condition(workload, each, fleet.now)
    check = fleet.check | {"state": "Pending"}
    fleet.set_status({**workload["status"], "admission": None, "admissionChecks": [check]})


def too_small():
    fleet = Fleet()
    for worker in THREE:
        fleet.set_quota(worker, "500m")
    return fleet


def parked():
    fleet = too_small()
    fleet.after()
    assert fleet.check["state"] == "Retry" and fleet.check["requeueAfterSeconds"] > 1e7
    take_quota_away(fleet)
    fleet.after(10)
    assert fleet.placement.phase == "Parked" and requeue_time(fleet.workload) > fleet.now + 1e7
    return fleet


def test_a_parked_job_sits_out_an_outage_without_a_write_and_goes_on_when_a_worker_grows():
    fleet = parked()
    assert "w3: offers at most 500m cpu in flavor, and the job needs 1" in fleet.check["message"]
    version = fleet.manager.version
    for state in ("connecting", "lost", "healthy"):
        fleet.set_health("w1", state)
        fleet.view.workers["w1"].catching_up = True
        fleet.after(3600)
    assert fleet.manager.version == version
    fleet.set_quota("w2", 1)
    fleet.after()
    assert not fleet.placement.parked and requeue_time(fleet.workload) <= fleet.now


def test_a_job_is_not_parked_while_a_worker_is_out_of_sight():
    fleet = too_small()
    fleet.set_health("w1", "lost")
    assert fleet.after() == []
    assert (fleet.check["state"], fleet.placement.parked) == ("Pending", False)


def test_only_an_edit_of_a_workers_queue_wakes_a_parked_job():
    fleet = parked()
    queue = fleet.workers["w1"].get(kinds.CLUSTER_QUEUE, "", QUEUE)
    for edit, woken in (({"status": {"pendingWorkloads": 3}}, []), ({"spec": {}}, [fleet.key])):
        found = handlers.on_worker_change(
            fleet.view, "w1", kinds.CLUSTER_QUEUE, queue, queue | edit
        )
        assert found.placements == woken


def test_the_manager_may_preempt_only_for_a_job_that_may_fit():
    fleet = too_small()
    gates = {"spec": {"preemptionGates": [{"name": keys.FITS_A_WORKER}]}}
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, gates)
    take_quota_away(fleet, Condition(BLOCKED_ON_GATES, True, "PreemptionGated", ""))
    fleet.after()
    assert fleet.placement.parked and closed_gates(fleet.workload)
    fleet.set_quota("w1", 1)
    fleet.after()
    assert not fleet.placement.parked and not closed_gates(fleet.workload)


def test_a_job_parked_for_the_charged_flavor_stays_parked_once_it_has_no_charge():
    fleet = Fleet()
    fleet.set_quota("manager", 8, flavor="rare")
    fleet.annotate(kinds.CLUSTER_QUEUE, QUEUE, {keys.SAME_FLAVOR: "true"})
    charge = {"name": "main", "flavors": {"cpu": "rare"}}
    fleet.set_status({"admission": {"clusterQueue": QUEUE, "podSetAssignments": [charge]}})
    fleet.after()
    take_quota_away(fleet)
    fleet.after()
    assert fleet.placement.parked and "has no flavor rare" in fleet.check["message"]
    fleet.set_quota("manager", 8)
    fleet.after()
    assert not fleet.placement.parked


def test_a_copy_admitted_in_another_flavor_never_wins():
    fleet = Fleet({keys.FLAVOR: "a100"}, workers=["w1"])
    site = fleet.workers["w1"]
    site.unreadable.append(kinds.CLUSTER_QUEUE)
    fleet.after()
    [copy] = site.all(kinds.WORKLOAD)
    assert annotations_of(copy)[keys.FLAVOR] == "a100"
    charge = {"name": "main", "flavors": {"cpu": "t4"}}
    fleet.set_status({"admission": {"podSetAssignments": [charge]}}, site, key_of(copy))
    fleet.admit("w1")
    fleet.after()
    assert fleet.placement.winner is None and not site.all(kinds.JOB)
    assert (
        "gave the job flavor t4, not a100"
        in fleet.view.workers["w1"]
        .attempt_state(fleet.key, (fleet.workload["metadata"]["uid"], 1))
        .refusal
    )


def test_the_worker_that_loses_least_preempts_and_the_next_only_after_the_timeout():
    fleet = Fleet()
    fleet.after()
    fleet.answer("w1")
    fleet.answer("w2", PreemptionImpact(highest_priority=5, pods=1, victims=1))
    fleet.answer("w3", PreemptionImpact(highest_priority=-1, pods=9, victims=2))
    for seconds, opened in ((0, ["w3"]), (299, ["w3"]), (1, ["w2", "w3"]), (300, list(THREE))):
        fleet.after(seconds)
        assert fleet.open_gates == opened


def test_a_silent_worker_holds_preemption_back_for_two_seconds():
    fleet = Fleet()
    fleet.after()
    fleet.answer("w1")
    fleet.answer("w2", blocked=False)
    fleet.after(1.5)
    assert fleet.open_gates == [] and RequeueAfter(0.5) in fleet.steps()
    fleet.after(0.5)
    assert fleet.open_gates == ["w1"]


def test_the_next_worker_preempts_at_once_if_the_chosen_one_is_lost():
    fleet = Fleet(workers=["w1", "w2"])
    fleet.after()
    fleet.answer("w1")
    fleet.answer("w2")
    fleet.after()
    fleet.set_health("w1", "lost")
    fleet.after()
    assert fleet.open_gates == ["w1", "w2"]


async def refuse_to_open_gate(fleet, worker):
    async def forbid(write):
        raise ApiError(403, "Forbidden", "cannot patch workloads/status")

    cluster = SimpleNamespace(client=SimpleNamespace(name=worker), execute=forbid)
    controller = DispatchExecutor(
        Context(worker, cluster, None, Clock()), None, lambda: fleet.view, None
    )
    [opening] = fleet.steps_on(worker)
    with pytest.raises(ApiError):
        await controller.perform(fleet.key, opening)


async def test_a_worker_whose_gate_the_manager_may_not_open_gives_way_at_once_and_is_named():
    fleet = Fleet(workers=["w1", "w2"])
    fleet.after()
    fleet.answer("w1", PreemptionImpact(highest_priority=0, pods=1, victims=1))
    fleet.answer("w2", PreemptionImpact(highest_priority=5, pods=1, victims=1))
    fleet.decide_on_manager()
    assert fleet.placement.preempting == "w1" and RequeueAfter(2.0) in fleet.steps()

    await refuse_to_open_gate(fleet, "w1")
    fleet.decide_on_manager()

    assert fleet.placement.preempting == "w2"
    assert "may not patch workloads/status" in fleet.check["message"]
    view = cluster_status(
        fleet.view, fleet.manager.get(kinds.MULTIKUEUE_CLUSTER, "", "w1"), "", fleet.now
    )
    assert view.missing_permissions == ["patch workloads/status (to let the worker preempt)"]

    await refuse_to_open_gate(fleet, "w2")
    fleet.decide_on_manager()
    assert fleet.placement.preempting == "w2"


def test_without_one_victim_copies_have_no_gate():
    fleet = Fleet(preemption_gate=False)
    fleet.after()
    assert fleet.open_gates == list(THREE)


def test_a_drain_moves_a_job_only_after_its_deadline_and_in_its_turn():
    fleet = Fleet()
    fleet.run_on("w1")
    fleet.mark("w1", {keys.CORDON: "repairs", keys.DRAIN: format_time(fleet.now + 100)})
    fleet.view.next_move_at = fleet.now + 105
    for seconds in (99, 5):
        fleet.after(seconds)
        assert fleet.placement.phase == "Placed"
    fleet.now += 1
    fleet.decide_on_manager()
    assert fleet.placement.phase == "Stopping" and "repairs" in fleet.check["message"]
    assert fleet.view.next_move_at == fleet.now + 2
    assert not fleet.placement.failures


def test_a_drain_that_cannot_be_read_only_cordons():
    fleet = Fleet()
    fleet.start_on("w1")
    fleet.mark("w1", {keys.DRAIN: "soon"})
    fleet.after(1e6)
    view = cluster_status(
        fleet.view, fleet.manager.get(kinds.MULTIKUEUE_CLUSTER, "", "w1"), "", fleet.now
    )
    assert (view.state, view.jobs) == ("Cordoned", 1) and keys.DRAIN in view.state_message


def test_a_stock_worker_is_said_to_ignore_gates_until_it_is_seen_to_wait_at_one():
    fleet = Fleet(workers=["w1"])

    def look():
        fleet.after()
        fleet.view.workers["w1"].cluster.store(kinds.LEASE).synced = True
        cluster = fleet.manager.get(kinds.MULTIKUEUE_CLUSTER, "", "w1")
        return cluster_status(fleet.view, cluster, "1.33", fleet.now)

    before = look()
    assert (before.runs, before.honours_gates) == ("Kueue", False)
    fleet.answer("w1")
    assert look() == replace(before, honours_gates=True)


def test_a_worker_whose_agent_has_the_kind_switched_off_is_left_out_and_shown_so():
    fleet = Fleet()
    for worker, frameworks in (("w1", ()), ("w2", ("batch/job",)), ("w3", None)):
        report = {keys.ADMITS: encode_report(AgentReport(frameworks=frameworks))}
        metadata = {"namespace": keys.SYSTEM_NAMESPACE, "name": AGENT_LEASE, "annotations": report}
        fleet.workers[worker].create(kinds.LEASE, {"metadata": metadata, "spec": {}})
    assert fleet.after() == ["w2", "w3"]
    assert "w1: does not serve jobs: add batch/job to its agent's" in fleet.check["message"]
    clusters = (fleet.manager.get(kinds.MULTIKUEUE_CLUSTER, "", name) for name in THREE)
    shown = [cluster_status(fleet.view, each, "", fleet.now).job_kinds for each in clusters]
    assert shown == [[], ["batch/job"], ["batch/job"]]


def test_a_worker_is_left_out_once_the_manager_may_no_longer_watch_the_kind_there():
    fleet = Fleet()
    fleet.view.workers["w1"].forbidden = (kinds.JOB,)
    assert fleet.after() == ["w2", "w3"]
