"""What is recorded, and that nothing counts twice. Each test runs on both databases."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.store import ClusterView
from kfleet.sandbox.manifests import GPU
from manager.archive.history.database import job_queries, pod_ledger
from manager.archive.history.database.connection import Database
from manager.archive.history.making.pods import Sample
from manager.recording.reports import sight
from tests.unit.manager.history.support import (
    HOUR,
    NOON,
    Books,
    admitted,
    ended,
    exited,
    left,
    new_job,
    placed,
    pod_of,
    with_condition,
    workload_of,
)


def life_of_a_preempted_job(books, **options):
    """It waits an hour, loses two on cloud, and then runs three on on-prem. Returns the steps."""
    job = new_job(**options)
    waiting = workload_of(job)
    first = placed(waiting, "cloud", NOON + HOUR)
    between = left(first, NOON + 3 * HOUR)
    second = placed(between, "on-prem", NOON + 4 * HOUR, attempt=2)
    finished = with_condition(second, "Finished", NOON + 7 * HOUR, "Succeeded")
    one, two = pod_of(job, first, NOON + HOUR), pod_of(job, first, NOON + 4 * HOUR, attempt=2)
    done = ended(job, NOON + 7 * HOUR)
    return job, [
        partial(books.see, job, waiting),
        partial(books.see, job, first),
        partial(books.see_pod, one),
        partial(books.see, job, between),
        partial(books.see_pod, exited(one, NOON + 3 * HOUR, 143, deleted=True)),
        partial(books.see, job, second),
        partial(books.see_pod, two, "on-prem"),
        partial(books.see_pod, exited(two, NOON + 7 * HOUR), "on-prem"),
        partial(books.see, done, finished),
        partial(books.see, done, finished, gone=True),
    ]


def assert_counted_once(books, jobs=1):
    cloud, on_prem = books.usage(by=("worker",))
    assert cloud.hours == pytest.approx({"cpu": 4 * jobs, "memory": 8 * jobs, GPU: 2 * jobs})
    assert cloud.lost_hours == pytest.approx(cloud.hours)
    assert cloud.cost == pytest.approx(6 * jobs)
    assert (on_prem.hours[GPU], on_prem.lost_hours, on_prem.cost) == (
        pytest.approx(3 * jobs),
        {},
        0,
    )
    assert (cloud.jobs + on_prem.jobs, cloud.wait_seconds) == (jobs, jobs * HOUR)
    assert [(job.state, job.attempts) for job in books.jobs()] == [("Succeeded", 2)] * jobs


def test_a_job_has_a_row_for_itself_each_attempt_and_each_pod(books):
    job, steps = life_of_a_preempted_job(books, labels={"project": "cats"})
    for step in steps:
        step()
    assert_counted_once(books)
    [record] = books.jobs()
    assert (record.user, record.namespace, record.queue) == ("ada", "vision", "main")
    assert (record.submitted, record.started, record.ended) == (NOON, NOON + HOUR, NOON + 7 * HOUR)
    assert (record.worker, record.gone, record.cost) == ("on-prem", True, pytest.approx(6))
    assert record.requests == {"cpu": 2, "memory": 4, GPU: 1}
    assert record.labels["project"] == "cats"
    attempts = books.of(job_queries.attempts_of, job)
    assert [(one.worker, one.flavor, one.reason) for one in attempts] == [
        ("cloud", "a100", "Preempted"),
        ("on-prem", "a100", "Succeeded"),
    ]
    pods, _ = books.of(job_queries.pods_of, job, 10)
    assert [(pod.attempt, pod.state, pod.exit_code) for pod in pods] == [
        (1, "Stopped", 143),
        (2, "Succeeded", 0),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_repeats_and_a_restore_of_etcd_at_any_point_count_nothing_twice(books, seed):
    chance = random.Random(seed)
    if seed % 2:
        books.follow("cloud", "on-prem")
    _, steps = life_of_a_preempted_job(books)
    for place, step in enumerate(steps):
        step()
        for earlier in chance.sample(steps[: place + 1], min(place, 2)):
            earlier()
    for step in steps[chance.randrange(len(steps) - 1) :]:
        step()
    assert_counted_once(books)


def test_two_archives_that_write_at_once_count_nothing_twice(books, url):
    other = Books(Database(url))
    lives = [life_of_a_preempted_job(books, name=f"job-{number}")[1] for number in range(2)]

    def record_all(writer):
        for step in (step for steps in lives for step in steps):
            getattr(writer, step.func.__name__)(*step.args, **step.keywords)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(record_all, (books, other)))
    other.database.close()
    assert_counted_once(books, jobs=2)


def test_an_archive_that_sees_only_the_end_counts_the_attempts_until_it_finds_their_pods(books):
    _, steps = life_of_a_preempted_job(books)
    steps[-1]()
    assert_counted_once(books)
    for step in (steps[4], steps[7]):
        step()
    assert_counted_once(books)


def test_an_attempt_in_which_no_pod_ran_uses_nothing(books):
    books.follow("cloud")
    job = new_job()
    books.see(job, left(placed(workload_of(job), "cloud", NOON), NOON + HOUR, "PodsForbidden"))
    assert books.hours() == 0


def test_the_price_that_held_then_stays(books):
    _, steps = life_of_a_preempted_job(books)
    for place, step in enumerate(steps):
        step()
        if place == 1:
            books.prices = {"cloud": {GPU: 100.0}}
    assert_counted_once(books)


def test_a_running_pod_counts_up_to_now_and_by_day(books):
    job = new_job()
    workload = placed(workload_of(job), "cloud", NOON)
    books.see(job, workload)
    books.see_pod(pod_of(job, workload, NOON))
    books.now = NOON + 20 * HOUR
    by_month = {row.group["month"]: round(row.hours[GPU], 2) for row in books.usage(by=["month"])}
    assert by_month == {"2030-01": 12, "2030-02": 8}
    assert books.hours(since=date(2030, 2, 1)) == 8
    assert books.hours(until=date(2030, 2, 1)) == 12
    assert books.hours(namespaces=["speech"]) == books.hours(users=["bob"]) == 0
    assert books.jobs()[0].state == "Running"


def test_a_pod_on_a_lost_worker_counts_until_its_attempt_is_given_up_or_its_end_is_known(books):
    job = new_job()
    workload = placed(workload_of(job), "cloud", NOON)
    books.see(job, workload)
    books.see_pod(pod := pod_of(job, workload, NOON))
    books.see(job, left(workload, NOON + HOUR, "WorkerLost"))
    assert books.hours() == 1
    books.see_pod(exited(pod, NOON + 5 * HOUR, 143, deleted=True))
    assert books.hours() == 5
    assert not books.usage()[0].lost_hours


def test_what_a_watch_has_missed_is_made_up_for(books):
    books.follow("cloud")
    seen, unseen = new_job("seen"), new_job("unseen")
    for job in (seen, unseen):
        workload = placed(workload_of(job), "cloud", NOON)
        books.see(job, workload)
        if job is seen:
            books.see_pod(pod_of(job, workload, NOON))
        books.see(ended(job, NOON + HOUR), workload)
    for _ in range(2):
        with books.ledger() as ledger:
            pod_ledger.bridge_gap(ledger, "cloud", present=(), last_heard=NOON)
    assert books.hours() == 2
    assert books.of(job_queries.pods_of, seen, 1)[0][0].ended == NOON + HOUR


def test_a_local_job_has_an_attempt_for_each_admission(books):
    job = new_job()
    first = admitted(workload_of(job, dispatched=False), NOON)
    evicted = with_condition(first, "Evicted", NOON + HOUR, "Preempted")
    evicted["status"]["schedulingStats"] = {"evictions": [{"reason": "Preempted", "count": 1}]}
    second = admitted(workload_of(job, dispatched=False), NOON + 2 * HOUR)
    second["metadata"]["uid"] = first["metadata"]["uid"]
    second["status"]["schedulingStats"] = evicted["status"]["schedulingStats"]
    uids = (job["metadata"]["uid"],)
    for workload in (first, evicted, second):
        books.see(job, workload)
    books.see_pod(exited(pod_of(job, first, NOON), NOON + HOUR, 143, deleted=True), "", uids)
    books.see_pod(exited(pod_of(job, first, NOON + 2 * HOUR), NOON + 5 * HOUR, 7), "", uids)
    books.see(ended(job, NOON + 5 * HOUR, succeeded=False, message="BackoffLimit"), second)
    [record], [usage] = books.jobs(), books.usage()
    assert (record.state, record.cause, record.exit_code) == ("Failed", "BackoffLimit", 7)
    assert (record.attempts, usage.hours[GPU], usage.lost_hours[GPU]) == (2, 4, 1)


def test_a_spread_array_has_one_record_and_ends_only_when_its_job_does(books):
    job = new_job(pods=2)
    chunks = [placed(workload_of(job), worker, NOON) for worker in ("cloud", "on-prem")]
    for number, chunk in enumerate(chunks):
        chunk["metadata"]["name"] += f"-{number}"
    books.see(job, *chunks)
    books.see(job, with_condition(chunks[0], "Finished", NOON + HOUR, "Succeeded"), complete=False)
    assert [(one.state, one.attempts) for one in books.jobs()] == [("Running", 2)]
    assert books.names(workers=["cloud"]) == books.names(workers=["on-prem"]) == ["train"]
    stopped = with_condition(chunks[1], "Evicted", NOON + 2 * HOUR, "DeactivatedDueToTime")
    stopped["spec"]["active"] = False
    books.see(job, stopped)
    assert [(one.state, one.ended) for one in books.jobs()] == [("Deactivated", NOON + 2 * HOUR)]


def test_a_pod_counts_only_for_a_known_workload_of_its_own_namespace(books):
    job = new_job()
    workload = placed(workload_of(job), "cloud", NOON)
    pod = pod_of(job, workload, NOON)
    assert not books.see_pod(pod)
    books.see(job, workload)
    assert not books.see_pod(pod | {"metadata": pod["metadata"] | {"namespace": "speech"}})
    assert books.see_pod(pod)


def test_a_job_of_which_only_the_workload_is_left_is_recorded_from_that(books):
    job = new_job()
    workload = placed(workload_of(job), "cloud", NOON)
    workload = with_condition(workload, "Finished", NOON + HOUR, "Failed", "It ran out of memory")
    workload["metadata"]["annotations"] = {keys.SUBMITTER: "ada"}
    books.sight(sight(ClusterView(), workload, None))
    [record] = books.jobs()
    assert (record.name, record.user, record.state, record.gone) == ("train", "ada", "Failed", True)
    assert books.hours(users=["ada"]) == 1


def test_a_finished_job_with_no_workload_is_taken_in_from_its_status(books):
    job = ended(new_job(annotations={keys.CLUSTER: "cloud"}), NOON + 3 * HOUR)
    job["status"]["startTime"] = format_time(NOON + HOUR)
    for _ in range(2):
        books.see(job)
    assert books.hours(workers=["cloud"]) == 2


def test_a_deleted_job_is_cancelled_unless_it_had_ended_or_a_restore_brings_it_back(books):
    waiting, done = new_job("waiting"), ended(new_job("done"), NOON + HOUR)
    for job in (waiting, done):
        books.see(job)
        with books.ledger() as ledger:
            ledger.mark_gone(job["metadata"]["uid"])
    assert [(job.state, job.gone) for job in books.jobs()] == [
        ("Cancelled", True),
        ("Succeeded", True),
    ]
    books.see(waiting)
    assert (books.jobs()[0].state, books.jobs()[0].ended) == ("Queued", None)


def test_the_manifest_has_the_last_status_and_no_copy_of_what_was_applied(books):
    job = new_job(annotations={"kubectl.kubernetes.io/last-applied-configuration": "{}"})
    books.see(job)
    books.see(ended(job, NOON + HOUR, succeeded=False, message="a\0b"))
    books.see(job, gone=True)
    [manifest] = books.of(lambda c, job_id: job_queries.manifests_of(c, [job_id]), job).values()
    assert manifest["spec"] == job["spec"]
    assert manifest["status"]["conditions"][0]["type"] == "Failed"
    assert list(manifest["metadata"]["annotations"]) == [keys.SUBMITTER]
    assert books.jobs()[0].cause == "a\ufffdb"


def test_samples_give_peak_memory_and_cpu_time_and_none_counts_twice(books):
    job = new_job()
    workload = placed(workload_of(job), "cloud", NOON)
    books.see(job, workload)
    books.see_pod(pod := pod_of(job, workload, NOON, index=3))
    for seconds, memory, cpus in (
        (10.5, 500, 1.0),
        (20.5, 900, 2.0),
        (20.5, 900, 2.0),
        (30.5, 7, 0),
    ):
        sample = Sample("vision", pod["metadata"]["name"], NOON + seconds, memory, cpus)
        with books.ledger() as ledger:
            pod_ledger.record_samples(ledger, "cloud", [sample])
    books.see_pod(exited(pod, NOON + 40))
    [record], ([task], _) = books.jobs(), books.of(job_queries.pods_of, job, 10)
    assert (task.index, task.peak_memory, task.cpu_seconds) == (3, 900, 30)
    assert (record.peak_memory, record.cpu_seconds) == (900, 30)
