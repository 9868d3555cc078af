"""With any one guard taken out of the product, some of the ordinary seeds must fail."""

from dataclasses import replace

from dispatcher.api import placement
from dispatcher.api.actions import Patch
from dispatcher.api.conditions import is_true
from dispatcher.api.workloads import PLACEMENT, is_placed
from dispatcher.kube.cluster import Cluster
from dispatcher.race import fence
from dispatcher.race.record import Record
from tests.simulation.runner import play
from tests.simulation.scenario import generate

SEEDS = range(100_000)
MOST_PLAYED = 600


def assert_noticed(monkeypatch, bears_on_it):
    """Plays the seeds whose faults could bear on the guard, until one fails for want of it."""
    seeds = (seed for seed in SEEDS if bears_on_it(generate(seed)))
    for _, seed in zip(range(MOST_PLAYED), seeds, strict=False):
        if failure := play(seed)[1]:
            print(_, failure)
            monkeypatch.undo()
            assert failure.invariant != "no crash", failure
            assert play(seed)[1] is None
            return
    raise AssertionError("the simulation did not miss the guard")


def has_fault(scenario, name, **options):
    return any(f.name == name and options.items() <= f.options.items() for f in scenario.faults)


def test_without_the_compare_and_swap_on_the_winner_the_simulation_fails(monkeypatch):
    guarded = Record.steps

    def unguarded(record):
        steps = guarded(record)
        for step in steps:
            names_winner = isinstance(step, Patch) and is_true(step.patch, PLACEMENT)
            if names_winner and not is_placed(record.stored):
                del step.patch["metadata"]["resourceVersion"]
        return steps

    monkeypatch.setattr(Record, "steps", unguarded)
    assert_noticed(monkeypatch, lambda each: has_fault(each, "two_leaders", where="manager"))


def test_without_the_uid_precondition_the_simulation_fails(monkeypatch):
    guarded = Cluster._delete
    monkeypatch.setattr(
        Cluster, "_delete", lambda self, write: guarded(self, replace(write, uid=""))
    )
    assert_noticed(
        monkeypatch,
        lambda each: has_fault(each, "bad_requests", where="manager", verb="delete"),
    )


def test_without_the_attempts_number_the_simulation_fails(monkeypatch):
    numbered = placement.encode
    monkeypatch.setattr(placement, "encode", lambda record: numbered(replace(record, attempt=1)))
    assert_noticed(monkeypatch, lambda each: has_fault(each, "evict_briefly"))


def test_without_the_fences_wait_the_simulation_fails(monkeypatch):
    monkeypatch.setattr(fence, "seconds_until_fenced", lambda *_: 0.0)
    assert_noticed(monkeypatch, lambda each: each.uses_fence and has_fault(each, "partition"))
