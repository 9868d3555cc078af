"""Scenarios aimed at restores and at unsent jobs. Each fails without its protection."""

import pytest

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.reports.history import read_history
from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.multicluster.core.steps import SendJob
from dispatcher.multicluster.placement import reconciler, unknown_fate
from dispatcher.multicluster.recovery import restore_detection
from dispatcher.multicluster.remote import orphans
from tests.simulation.runner import failures_in, play
from tests.simulation.scenario import LONG, Fault, JobPlan, Scenario

SEEDS = range(4)
KEEP = RetentionSettings(1e6, 1e6)
SHORT, LASTING = JobPlan(seconds=3), JobPlan(seconds=LONG)
DELETION = Fault("delete_job", "at once", {"cascade": "Background", "again_in": None}, delay=2)
EVICTION = Fault("preempt", "at once", {"where": "winner", "seconds": 10}, delay=2)

NO_ADOPTION = (reconciler, "find_unrecorded", lambda *_: None)
NO_DOUBT = (unknown_fate, "is_in_doubt", lambda *_: False)

# Which cluster is saved and when, the job, what else happens, what is kept, and the protection.
CASES = {
    "a job that raced has a result": ("manager", "nominated", SHORT, (), KEEP, NO_ADOPTION),
    "a job with no Workload has a result": ("manager", "submitted", SHORT, (), KEEP, NO_ADOPTION),
    "a job has moved": ("manager", "pod started", LASTING, (EVICTION,), KEEP, NO_ADOPTION),
    "a waiting job left no trace": (
        "manager",
        "nominated",
        SHORT,
        (),
        RetentionSettings(),
        NO_DOUBT,
    ),
    "a running job left no trace": (
        "manager",
        "pod started",
        SHORT,
        (),
        RetentionSettings(),
        NO_DOUBT,
    ),
    "a deleted job comes back": (
        *("winner", "pod started", LASTING, (DELETION,), KEEP),
        (orphans, "was_brought_back", lambda *_: False),
    ),
}


def aimed(where, moment, job, faults, keep, keeps_running):
    options = {"where": where, "after": 25, "down": 4, "keeps_running": keeps_running}
    restore = Fault("restore", moment, options)
    return Scenario((job,), faults=(restore, *faults), keep=keep, detects_restores=True)


def assert_needed(monkeypatch, scenario, *broken):
    assert [str(failure) for failure in failures_in(SEEDS, scenario)] == []
    monkeypatch.setattr(*broken)
    failure = next(failures_in(SEEDS, scenario), None)
    assert failure and failure.invariant != "no crash", failure


@pytest.mark.parametrize("keeps_running", [True, False])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_restore_runs_nothing_twice(monkeypatch, case, keeps_running):
    assert_needed(monkeypatch, aimed(*case[:-1], keeps_running), *case[-1])


def test_a_job_that_ended_unseen_on_a_restored_worker_is_not_run_again(monkeypatch):
    outage = Fault("partition", "pod started", {"where": "winner", "seconds": 26}, delay=4)
    scenario = aimed("winner", "placed", JobPlan(seconds=8), (outage,), KEEP, False)
    assert_needed(monkeypatch, scenario, unknown_fate, "worker_restore", lambda *_: 0.0)


def test_a_restore_that_never_happened_is_noticed(monkeypatch):
    scenario = Scenario((SHORT,), detects_restores=True)
    assert_needed(
        monkeypatch, scenario, restore_detection.Stamps, "lacks", lambda _, stamp: stamp > 0
    )


def cut_off_at(moment, *, refuses):
    outage = Fault("partition", moment, {"where": "winner", "seconds": 130})
    return Scenario((JobPlan(seconds=20),), faults=(outage,), refuses_connections=refuses)


@pytest.mark.parametrize("refuses", [True, False])
def test_a_job_moves_at_once_only_if_no_request_for_it_can_have_arrived(refuses):
    for seed in SEEDS:
        world, failure = play(seed, cut_off_at("placed", refuses=refuses))
        [workload] = world.manager.all(WORKLOAD)
        assert failure is None
        assert (read_history(workload).attempts[0].get("reason") == "NeverSent") == refuses


def test_a_job_whose_create_got_no_answer_counts_as_sent(monkeypatch):
    scenario = cut_off_at("job created", refuses=True)
    assert_needed(monkeypatch, scenario, SendJob, "mark_sent", lambda *_: False)
