import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import RequeueAfter
from tests.simulation.manifests import CHECK, NAMESPACE
from tests.unit.multicluster.fleet import THREE, Fleet

CHEAPEST = {keys.STRATEGY: "cheapest-first", keys.STRATEGY_WAIT: "60s"}


def priced(job=None):
    fleet = Fleet(job, CHEAPEST)
    fleet.mark("w1", {keys.PRICES: "cpu=2"})
    fleet.mark("w2", {keys.PRICES: "cpu=1,nvidia.com/gpu=9"})
    return fleet


def test_all_race_at_once_by_default():
    assert Fleet().after() == list(THREE)


def test_incremental_takes_its_step_and_wait_from_the_config_over_the_configuration():
    assert Fleet(strategy="incremental", step=2).after() == ["w1", "w2"]
    fleet = Fleet(config={keys.STRATEGY_STEP: "1"}, strategy="incremental", step=2, wait=10)
    assert [len(fleet.after(seconds)) for seconds in (0, 9, 1, 9, 1)] == [1, 1, 2, 2, 3]


def test_each_dearer_worker_joins_one_wait_later():
    fleet = priced()
    assert fleet.after() == ["w3"]
    assert "w1: costs more (2 an hour)" in fleet.check["message"]
    assert RequeueAfter(60) in fleet.steps()
    assert fleet.after(60) == ["w3", "w2"]
    assert fleet.after(60) == ["w3", "w2", "w1"]


def test_a_job_may_shorten_the_wait_or_forbid_the_spill():
    assert priced({keys.SPILL_AFTER: "0s"}).after() == ["w3", "w2", "w1"]
    fleet = priced({keys.SPILL_AFTER: "never"})
    assert fleet.after() == fleet.after(1e6) == ["w3"]
    fleet.mark("w3", {keys.CORDON: "repairs"})
    assert fleet.after(1e6) == []


def test_a_short_outage_of_the_cheapest_worker_spills_nothing():
    fleet = priced()
    fleet.set_health("w3", "lost")
    assert fleet.after(30) == []
    assert fleet.after(30) == ["w2"]


@pytest.mark.parametrize("cause", ["cordoned", "too small"])
def test_nobody_waits_for_a_cheap_worker_that_will_not_take_the_job(cause):
    fleet = priced()
    if cause == "cordoned":
        fleet.mark("w3", {keys.CORDON: "repairs"})
    else:
        fleet.set_quota("w3", 0)
    assert fleet.after() == ["w2"]


def test_preferred_workers_get_a_head_start_in_which_nobody_is_preempted():
    fleet = Fleet({keys.PREFERRED_WORKERS: "fast"})
    fleet.mark("w3", labels={"fast": ""})
    assert fleet.after() == ["w3"]
    fleet.answer("w3")
    assert fleet.after(1) == ["w3"] and not fleet.open_gates
    assert fleet.after(1) == ["w3", "w1", "w2"] and not fleet.open_gates


def test_neither_a_job_nor_an_external_dispatcher_widens_the_namespaces_workers():
    constraints = {
        keys.REQUIRED_WORKERS: f"{keys.CLUSTER}!=w3",
        keys.PREFERRED_WORKERS: keys.CLUSTER,
    }
    fleet = Fleet(constraints)
    fleet.annotate(kinds.NAMESPACE, NAMESPACE, {keys.ALLOWED_WORKERS: f"{keys.CLUSTER}!=w1"})
    assert fleet.after() == ["w2"]
    fleet.annotate(kinds.MULTIKUEUE_CONFIG, CHECK, {keys.STRATEGY: "external"})
    named = ["w1", "w2", "w3", "stranger"]
    fleet.set_status({"nominatedClusterNames": named})
    assert fleet.after() == ["w2"]
    assert fleet.workload["status"]["nominatedClusterNames"] == named


@pytest.mark.parametrize(
    ("kind", "name", "key"),
    [
        (kinds.NAMESPACE, NAMESPACE, keys.ALLOWED_WORKERS),
        (kinds.JOB, "a", keys.REQUIRED_WORKERS),
        (kinds.JOB, "a", keys.FLAVOR),
        (kinds.MULTIKUEUE_CONFIG, CHECK, keys.STRATEGY),
    ],
)
def test_a_rule_that_cannot_be_read_holds_the_job_and_is_named(kind, name, key):
    fleet = Fleet()
    fleet.annotate(kind, name, {key: "?"})
    assert fleet.after() == []
    assert key in fleet.check["message"]


def crowd(size, reserved):
    fleet = Fleet(
        config={keys.WORKER_SELECTOR: keys.CLUSTER}, workers=[f"w{n}" for n in range(size)]
    )
    fleet.manager.patch(kinds.MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"clusters": ["w0"]}})
    for worker in fleet.workers:
        fleet.set_quota(worker, 8, reserved)
    return fleet


def seats_after(fleet, seconds):
    fleet.now += seconds
    for _ in range(3):
        fleet.decide_on_manager()
    return set(fleet.placement.nominated)


def test_every_one_of_a_hundred_workers_gets_a_turn_although_all_seem_to_have_room():
    fleet = crowd(100, reserved=0)
    rounds = [seats_after(fleet, 30) for _ in range(20)]
    assert {len(seats) for seats in rounds} == {20}
    assert set.union(*rounds) == set(fleet.workers)
    assert len(set.intersection(*rounds[1:])) == 10


def test_seats_stand_still_in_a_full_fleet_until_a_worker_shows_room():
    fleet = crowd(40, reserved=8)
    first = seats_after(fleet, 0)
    assert seats_after(fleet, 200) == first
    freed = max(fleet.workers.keys() - first)
    fleet.set_quota(freed, 8)
    assert freed in seats_after(fleet, 0)
