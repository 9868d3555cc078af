"""A job's state and attempt, which never say more or less than has happened."""

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone
from dispatcher.api.placement import Placement
from dispatcher.integrations.started import STARTED, record_start
from kfleet.client.batch.records import records_of
from kfleet.client.jobs.summary import State, summarize, summarize_all
from tests.unit.client.objects import BATCH_JOB, NOW, RESERVED, job, placed, racing, workload

ADMITTED = ("Admitted", True, "Admitted", "")
OUT_OF_TIME = ("Evicted", True, "DeactivatedDueToMaximumExecutionTimeExceeded", "")
BEGUN = {"startTime": format_time(NOW), "active": 1}


def mirror(stored, attempt=1, **status):
    remote = job(suspend=False, **status)
    edited = clone(stored)
    BATCH_JOB.mirror_status(edited, remote, {}, NOW)
    record_start(BATCH_JOB, stored, edited, attempt, NOW)
    return edited


def test_a_job_whose_pod_is_finishing_does_not_go_back_to_starting():
    stored, seen = job(suspend=False), []
    for status in (
        BEGUN,
        BEGUN | {"ready": 1},
        BEGUN | {"ready": 0},
        BEGUN | {"active": 0, "uncountedTerminatedPods": {"succeeded": ["uid"]}},
        BEGUN | {"active": 0, "succeeded": 1, "ended": "Complete"},
    ):
        stored = mirror(stored, **status)
        seen.append(summarize(stored, placed()).state)
    assert seen == ["Starting", "Running", "Running", "Running", "Succeeded"]
    assert STARTED not in [each["type"] for each in stored["status"]["conditions"]]


def test_remembering_the_start_never_takes_a_write_of_its_own():
    from_before_an_upgrade = job(suspend=False, **BEGUN, ready=1)
    assert mirror(from_before_an_upgrade, **BEGUN, ready=1) == from_before_an_upgrade
    marked = mirror(job(suspend=False), **BEGUN, ready=1)
    assert mirror(marked, **BEGUN, ready=1) == marked


def test_a_new_attempt_starts_anew_whatever_the_last_had_reached():
    stored = mirror(job(suspend=False), **BEGUN, ready=1, failed=1)
    stored["status"]["ready"] = 0
    assert summarize(stored, placed(attempt=2, offsets={"failed": 1})).state is State.STARTING


def test_a_job_on_this_cluster_stays_running_for_whoever_saw_it_run():
    def seen(admitted_at, **status):
        admitted = workload(RESERVED, ADMITTED)
        admitted["status"]["conditions"][1]["lastTransitionTime"] = format_time(admitted_at)
        return summarize(job(suspend=False, **status), admitted)

    running = seen(NOW, active=1, ready=1)
    assert seen(NOW, active=1).after(running).state is State.RUNNING
    assert seen(NOW, failed=1).state is State.RUNNING
    assert seen(NOW + 60, active=1).after(running).state is State.STARTING


def with_metadata(**fields):
    built = job()
    built["metadata"] |= fields
    return built


@pytest.mark.parametrize(
    ("its_job", "its_workload", "state", "slurm_state"),
    [
        (
            job(),
            workload(
                RESERVED, ("Evicted", True, "AdmissionCheck", ""), placement=Placement(parked=True)
            ),
            State.PARKED,
            "PENDING",
        ),
        (job(), workload(RESERVED, ("Evicted", True, "Preempted", "")), State.QUEUED, "PENDING"),
        (job(), workload(RESERVED, active=False), State.PAUSED, "PENDING"),
        (
            job(),
            workload(RESERVED, ("DeactivationTarget", True, "AdmissionCheck", ""), active=False),
            State.DEACTIVATED,
            "FAILED",
        ),
        (
            with_metadata(annotations={keys.CANCELLED: format_time(NOW)}),
            racing(gpu="full"),
            State.CANCELLED,
            "CANCELLED",
        ),
        (
            with_metadata(deletionTimestamp=format_time(NOW)),
            racing(gpu="full"),
            State.CANCELLED,
            "CANCELLED",
        ),
    ],
)
def test_a_job_that_never_ran_is_never_stopping(its_job, its_workload, state, slurm_state):
    summary = summarize(its_job, its_workload)
    assert (summary.state, records_of(summary, NOW)[0].state) == (state, slurm_state)


def test_the_attempt_of_a_job_that_is_out_of_its_queue_is_the_last_that_ran():
    given_up = Placement(attempt=2)
    noted = with_metadata(annotations={keys.ATTEMPT: "2"})
    assert summarize(noted, workload(OUT_OF_TIME, placement=given_up, active=False)).attempt == 1
    assert summarize(noted, workload(placement=given_up, active=False)).attempt == 1
    assert summarize(noted, workload(placement=given_up)).attempt == 2
    noted["metadata"]["annotations"][keys.CANCELLED] = format_time(NOW)
    assert summarize(noted, None).attempt == 1


def test_jobs_of_one_second_are_listed_by_the_numbers_in_their_names():
    listed = summarize_all([job(f"sweep-{number}") for number in (10, 2, 1)], [], {})
    assert [each.name for each in listed] == ["sweep-1", "sweep-2", "sweep-10"]
