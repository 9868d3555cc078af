import time
from types import SimpleNamespace

import pytest

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.store import ClusterView, Stored
from manager.dispatch.gauges import PlacementGauges


def test_each_scrape_shows_the_present_phases_their_ages_and_what_is_owed():
    view, now = SimpleNamespace(manager=ClusterView(), workers={}), time.time()
    gauges = PlacementGauges(view)

    def put(name, placement, ago=0):
        workload = {
            "metadata": {"namespace": "a", "name": name, "uid": name, "resourceVersion": "1"}
        }
        write_placement(workload, placement, now - ago)
        view.manager.store(WORKLOAD).put(Stored(workload))

    def scrape(name):
        [family] = [each for each in gauges.collect() if each.name == f"kfleet_{name}"]
        return {next(iter(s.labels.values())): s.value for s in family.samples if s.value}

    put("parked", Placement(parked=True), ago=7200)
    assert scrape("placement_oldest_seconds") == pytest.approx({"Parked": 7200}, abs=30)
    put("parked", Placement(parked=True, rejected_since=now - 7200), ago=60)
    put("parked-later", Placement(parked=True), ago=60)
    winner = Winner("gpu", "uid", now - 9000, stopping_since=now - 600)
    put("moved", Placement(attempt=2, winner=winner, unconfirmed=[("cloud", 1)]))
    assert scrape("placements") == {"Parked": 2, "Stopping": 1}
    ages = pytest.approx({"Parked": 7200, "Stopping": 600}, abs=30)
    assert scrape("placement_oldest_seconds") == ages
    assert scrape("clean_up_owed") == {"cloud": 1}

    put("moved", Placement(attempt=2, winner=Winner("gpu", "uid", now)))
    assert scrape("placements") == {"Parked": 2, "Placed": 1} and not scrape("clean_up_owed")
