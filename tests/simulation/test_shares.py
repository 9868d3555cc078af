"""Shares add up, and the check fails once a remainder is dropped or made too large."""

import pytest

from dispatcher.multicluster.clusters import remainders
from dispatcher.scheduler.model import FlavorResource
from tests.simulation.manifests import FLAVOR
from tests.simulation.propagation import TravelPlan
from tests.simulation.runner import failures_in
from tests.simulation.scenario import Fault, JobPlan, Scenario
from tests.simulation.shares import INVARIANT

SEEDS = range(3)
OUTAGE = Fault("partition", "pod started", {"where": "other", "seconds": 15})


@pytest.mark.parametrize("wrong", [{}, {FlavorResource(FLAVOR, "cpu"): 2}])
def test_shares_add_up_until_the_remainder_is_wrong(monkeypatch, wrong):
    plan = TravelPlan(stated_quota=True, set_up=("w2",))
    scenario = Scenario((JobPlan(seconds=20),), faults=(OUTAGE,), propagation=plan)
    assert not list(failures_in(SEEDS, scenario))

    monkeypatch.setattr(
        remainders, "remainders_of", lambda portions: wrong if any(portions) else {}
    )

    assert {failure.invariant for failure in failures_in(SEEDS, scenario)} == {INVARIANT}
