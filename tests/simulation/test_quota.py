"""A deleted job's quota outlasts its pods, and the check fails once that guard is removed."""

import pytest

from dispatcher.multicluster.remote import withdraw
from dispatcher.queueing.admission.cycle import Admission
from tests.simulation.quota_invariant import INVARIANT
from tests.simulation.runner import failures_in
from tests.simulation.scenario import Fault, JobPlan, Scenario, WorkerPlan

SEEDS = range(6)
ON_MANAGER = Fault("delete_job", "pod started", {"cascade": "Background", "again_in": None})
ON_WORKER = Fault(
    "delete_remote", "pod started", {"where": "winner", "kind": "Job", "cascade": "Background"}
)


@pytest.mark.parametrize(
    ("fault", "owner", "guard"),
    [(ON_MANAGER, withdraw, "_hold_quota"), (ON_WORKER, Admission, "_workload_deleted")],
    ids=["on the manager", "on the worker"],
)
def test_a_deleted_jobs_quota_outlasts_its_pods(monkeypatch, fault, owner, guard):
    jobs = tuple(JobPlan(name=name, seconds=20, grace=10) for name in "ab")
    scenario = Scenario(jobs, (WorkerPlan("w1", quota=1),), faults=(fault,))
    assert not list(failures_in(SEEDS, scenario))

    monkeypatch.setattr(owner, guard, lambda *_: [])

    assert INVARIANT in (failure.invariant for failure in failures_in(SEEDS, scenario))
