"""The head start, and nominations that go along with the reservation."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Patch, update_status
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import clone
from dispatcher.api.reports.history import read_history
from dispatcher.multicluster import handlers
from dispatcher.multicluster.placement.first_write import join_nominations
from tests.simulation.manifests import CHECK
from tests.unit.multicluster.fleet import THREE, Fleet


def racing(full=(), **options):
    fleet = Fleet(head_start=0.25, **options)
    for name in full:
        fleet.set_quota(name, 8, reserved=8)
    return fleet


def with_copies(fleet, seconds=0):
    fleet.after(seconds)
    return [name for name, site in fleet.workers.items() if site.all(kinds.WORKLOAD)]


def test_the_worker_with_room_goes_first_and_the_others_after_250_ms_with_no_write():
    fleet = racing(full=("w1", "w3"))
    assert with_copies(fleet) == ["w2"]
    assert fleet.placement.nominated == list(THREE)
    version = fleet.manager.version
    assert with_copies(fleet, 0.249) == ["w2"]
    assert with_copies(fleet, 0.002) == list(THREE)
    assert fleet.manager.version == version


def test_the_others_get_no_copy_once_it_has_admitted_the_job():
    fleet = racing(full=("w1", "w3"))
    fleet.after()
    fleet.admit("w2")
    fleet.view.uptime += 5
    fleet.decide_on("w1")
    assert not fleet.workers["w1"].all(kinds.WORKLOAD)
    assert with_copies(fleet) == ["w2"]
    assert (fleet.placement.winner.worker, fleet.placement.head_start) == ("w2", "")
    assert read_history(fleet.workload).reasons["w1"] == "was not needed, as w2 had room"
    handlers.on_manager_change(fleet.view, kinds.WORKLOAD, None, fleet.workload)
    assert fleet.view.head_start_waits == {}


def test_all_go_at_once_when_none_shows_room():
    assert with_copies(racing(full=THREE)) == list(THREE)


def test_a_worker_that_drops_out_of_the_race_holds_nobody_back():
    fleet = racing(full=("w1", "w3"))
    fleet.after()
    fleet.set_health("w2", "lost")
    assert {"w1", "w3"} <= set(with_copies(fleet))


def test_room_does_not_put_a_worker_ahead_of_preferred_ones():
    job = {keys.PREFERRED_WORKERS: f"{keys.CLUSTER}=w1", keys.SPILL_AFTER: "0s"}
    assert with_copies(racing(full=("w1",), job=job)) == list(THREE)


def reservation(fleet):
    """Takes the Workload back to before it had quota, and returns the write that gives it some."""
    fleet.now = parse_time(fleet.workload["metadata"]["creationTimestamp"])
    reserved = clone(fleet.workload)
    reserved["status"]["admission"] = {"clusterQueue": "queue", "podSetAssignments": []}
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"status": None}, subresource="status")
    finalizers = {"metadata": {"finalizers": [keys.PLACEMENT_FINALIZER]}}
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, finalizers)
    fleet.refresh()
    return update_status(kinds.WORKLOAD, fleet.workload, reserved)


def test_one_write_leaves_what_the_reservation_and_then_the_race_would():
    joined, apart = racing(full=("w1", "w3")), racing(full=("w1", "w3"))
    alone = reservation(joined)
    [write] = join_nominations(joined.view, alone, joined.now)
    joined.perform(joined.manager, [write])
    apart.perform(apart.manager, reservation(apart))
    apart.decide_on_manager()

    assert write.patch["metadata"] == alone[0].patch["metadata"]
    assert joined.placement.nominated == list(THREE)
    assert joined.workload["status"] == apart.workload["status"]
    assert not [step for step in joined.steps() if isinstance(step, Patch)]


@pytest.mark.parametrize("obstacle", ["another check", "fits no worker"])
def test_a_reservation_stays_as_it_is_unless_a_race_begins(obstacle):
    fleet = racing()
    if obstacle == "another check":
        checks = [{"name": name, "state": "Pending", "message": ""} for name in (CHECK, "other")]
        fleet.set_status({"admissionChecks": checks})
    else:
        for name in THREE:
            fleet.set_quota(name, 0)
    alone = reservation(fleet)
    assert join_nominations(fleet.view, alone, fleet.now) is alone
    assert "nominatedClusterNames" not in alone[0].patch["status"]


@pytest.mark.parametrize("declines", [False, True])
def test_a_more_expensive_worker_waits_until_the_cheaper_has_declined_or_for_two_seconds(declines):
    fleet = racing(workers=("w1", "w2"))
    fleet.mark("w1", {keys.PRICES: "cpu=1"})
    assert with_copies(fleet) == with_copies(fleet, 1.5) == ["w2"]
    if declines:
        fleet.answer("w2", blocked=False)
    assert with_copies(fleet, 0.25 if declines else 0.6) == ["w1", "w2"]
