"""Each promise about what travels holds, and its check fails once the product is broken."""

import pytest

from dispatcher.multicluster.clusters import worker_quotas
from dispatcher.multicluster.propagation import contents, needs, resources
from dispatcher.multicluster.remote import reconciler, withdraw
from dispatcher.multicluster.storage import homes, ties
from tests.simulation.propagation import TravelPlan
from tests.simulation.runner import failures_in
from tests.simulation.scenario import Fault, JobPlan, Scenario

SEEDS = range(6)
MOVE = Fault("preempt", "pod started", {"where": "winner", "seconds": 10})
OUTAGE = Fault("partition", "pod started", {"where": "other", "seconds": 15})


def _read_the_original(dispatch, reference):
    return resources.Read(reference.kind, (dispatch.key[0], reference.name), True)


def _deliver_originals(monkeypatch):
    monkeypatch.setattr(resources, "snapshot_read", _read_the_original)
    monkeypatch.setattr(resources, "is_snapshot_of", lambda *_: True)


def _never_remove_cargo(monkeypatch):
    delete = withdraw.delete

    def sparing(kind, obj, **options):
        return (
            withdraw.RequeueAfter(1000)
            if kind.name == "ConfigMap"
            else delete(kind, obj, **options)
        )

    monkeypatch.setattr(withdraw, "delete", sparing)


def replacing(owner, name, result):
    return lambda monkeypatch: monkeypatch.setattr(owner, name, lambda *_: result)


@pytest.mark.parametrize(
    ("invariant", "plan", "faults", "break_it"),
    [
        (
            "secrets stay",
            TravelPlan(secret="unlabelled"),
            (),
            replacing(contents, "may_propagate", True),
        ),
        (
            "secrets stay",
            TravelPlan(secret="labelled", untrusted=("w1", "w2")),
            (),
            replacing(resources, "is_trusted", True),
        ),
        (
            "needs come first",
            TravelPlan(claim="shared", lacking=("w1", "w2")),
            (),
            replacing(needs.Needs, "lacking", ""),
        ),
        (
            "content stays",
            TravelPlan(config_map=True),
            (MOVE, Fault("edit_originals", "at once")),
            _deliver_originals,
        ),
        ("no leftovers", TravelPlan(config_map=True), (), _never_remove_cargo),
        (
            "a job returns to its storage",
            TravelPlan(claim="scratch"),
            (MOVE,),
            replacing(ties, "tie_to_winner", None),
        ),
        (
            "no leftovers",
            TravelPlan(config_map=True, confined=("w1", "w2"), set_up=("w2",), unbound_after=5),
            (),
            replacing(reconciler, "restore_access", []),
        ),
        (
            "quota follows the workers",
            TravelPlan(stated_quota=True, set_up=("w2",)),
            (OUTAGE,),
            replacing(worker_quotas, "offered_by", {("*", "cpu"): 9000}),
        ),
    ],
)
def test_a_promise_holds_until_the_product_is_broken(
    monkeypatch, invariant, plan, faults, break_it
):
    scenario = Scenario((JobPlan(seconds=20),), faults=faults, propagation=plan)
    assert not list(failures_in(SEEDS, scenario))

    break_it(monkeypatch)

    assert invariant in (failure.invariant for failure in failures_in(SEEDS, scenario))


def test_first_writers_at_once_agree_on_one_home(monkeypatch):
    jobs = tuple(JobPlan(name=name, seconds=5) for name in "abcd")
    scenario = Scenario(jobs, faults=(MOVE,), propagation=TravelPlan(claim="undeclared"))
    assert not list(failures_in(SEEDS, scenario))

    monkeypatch.setattr(homes, "set_homes", lambda *_: [])

    assert "a claim has one home" in (each.invariant for each in failures_in(SEEDS, scenario))
