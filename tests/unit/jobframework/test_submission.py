import pytest

from dispatcher.api import keys
from dispatcher.jobframework.policy.submission import edit_problems, submission_problems
from kfleet.sandbox.manifests import build_job
from tests.unit.jobframework.world import BATCH_JOB, KEY


@pytest.mark.parametrize(
    "seconds", ["", "0", "-1", "1.5", "1h", "2147483648", "\u0663", "9" * 5000]
)
def test_an_execution_time_must_be_a_positive_32_bit_number(seconds):
    job = build_job(*KEY, "queue", labels={keys.MAX_EXECUTION_SECONDS: seconds})
    (problem,) = submission_problems(BATCH_JOB, job)
    assert problem.startswith(f"metadata.labels[{keys.MAX_EXECUTION_SECONDS}]")


@pytest.mark.parametrize("name", ["", "../secrets", "a\n", "a" * 254])
def test_a_prebuilt_workload_must_have_a_possible_name(name):
    job = build_job(*KEY, "queue", annotations={keys.PREBUILT_WORKLOAD: name})
    assert len(submission_problems(BATCH_JOB, job)) == 1


def test_an_edit_is_not_refused_for_a_problem_that_was_there_before():
    bad = {keys.ON_MOVE: "teleport"}
    old = build_job(*KEY, "queue", annotations=bad, suspend=True)
    assert edit_problems(BATCH_JOB, old, build_job(*KEY, "another", annotations=bad)) == []


def test_a_running_job_may_change_its_priority_but_not_its_queue():
    old = build_job(*KEY, "queue")
    urgent = build_job(*KEY, "queue", labels={keys.PRIORITY_CLASS: "high"})
    assert edit_problems(BATCH_JOB, old, urgent) == []
    (problem,) = edit_problems(BATCH_JOB, old, build_job(*KEY, "another"))
    assert "cannot change while the job runs" in problem
