"""With any one guard taken out of the product, the simulation must fail."""

from dataclasses import replace

import pytest

from dispatcher.api import placement
from dispatcher.api.actions import Patch
from dispatcher.api.conditions import is_true
from dispatcher.api.workloads import PLACEMENT, is_placed
from dispatcher.controller.cluster import Cluster
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.placement_update import PlacementUpdate
from tests.simulation.runner import failures_in, play
from tests.simulation.scenario import LONG, Fault, JobPlan, Scenario, WorkerPlan, generate


def the_compare_and_swap_on_the_winner(monkeypatch):
    guarded = PlacementUpdate.steps

    def unguarded(record):
        steps = guarded(record)
        for step in steps:
            names_winner = isinstance(step, Patch) and is_true(step.patch, PLACEMENT)
            if names_winner and not is_placed(record.stored):
                del step.patch["metadata"]["resourceVersion"]
        return steps

    monkeypatch.setattr(PlacementUpdate, "steps", unguarded)


def the_uid_precondition(monkeypatch):
    guarded = Cluster._delete
    monkeypatch.setattr(
        Cluster, "_delete", lambda self, write: guarded(self, replace(write, uid=""))
    )


def the_attempts_number(monkeypatch):
    numbered = placement.encode
    monkeypatch.setattr(placement, "encode", lambda record: numbered(replace(record, attempt=1)))


def the_fences_wait(monkeypatch):
    monkeypatch.setattr(fence, "seconds_until_fenced", lambda *_: 0.0)


def repeated(verb, moment, count, seconds):
    options = {"where": "manager", "verb": verb, "count": count, "fate": "repeated"}
    return Fault("bad_requests", moment, options | {"lands_at": "never", "seconds": seconds})


EVICTION = Fault("evict_briefly", "pod started", {"where": "manager"})
RESUBMISSION = Fault("delete_job", "at once", {"cascade": "Background", "again_in": 0.0})
OUTAGE = Fault("partition", "pod started", {"where": "winner", "seconds": 130})
SLOW_JOB = (JobPlan(seconds=12, grace=0),)

# How to remove each guard, the kind of fault that it is for, and a scenario that needs it.
GUARDS = {
    the_compare_and_swap_on_the_winner: (
        "two_leaders",
        Scenario(SLOW_JOB, faults=(repeated("patch", "copy admitted", 1, 5), EVICTION)),
    ),
    the_uid_precondition: (
        "bad_requests",
        Scenario(
            SLOW_JOB,
            (WorkerPlan("w1"),),
            (repeated("delete", "pod started", 4, 5), RESUBMISSION),
        ),
    ),
    the_attempts_number: ("evict_briefly", Scenario(SLOW_JOB, faults=(EVICTION,))),
    the_fences_wait: (
        "partition",
        Scenario((JobPlan(policy="fence", seconds=LONG, grace=45),), faults=(OUTAGE,)),
    ),
}
each_guard = pytest.mark.parametrize("remove", GUARDS)


def assert_missed(monkeypatch, remove, seeds, scenario=None):
    with monkeypatch.context() as patches:
        remove(patches)
        failure = next(failures_in(seeds, scenario), None)
    assert failure is not None
    assert failure.invariant != "no crash", failure
    assert play(failure.seed, scenario)[1] is None


@each_guard
def test_the_simulation_fails_without(monkeypatch, remove):
    assert_missed(monkeypatch, remove, range(30), GUARDS[remove][1])


@pytest.mark.full
@pytest.mark.timeout(1800)
@each_guard
def test_the_ordinary_seeds_fail_without(monkeypatch, remove):
    needed = GUARDS[remove][0]
    seeds = (s for s in range(100_000) if any(f.name == needed for f in generate(s).faults))
    assert_missed(monkeypatch, remove, seeds)
