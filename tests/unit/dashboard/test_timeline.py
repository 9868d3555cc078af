from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.reports.history import History
from kfleet.client.jobs.summary import summarize
from kfleet.dashboard.timeline import LOCAL_ROW, QUEUE_ROW, build_timeline
from tests.unit.dashboard.synthetic import START, build_pair


def spans_of(job, workload):
    return [
        (span.row, span.look, span.start - START, span.end and span.end - START)
        for span in build_timeline(summarize(job, workload), {})
    ]


def test_a_queued_job_has_waited_since_it_was_made():
    assert spans_of(*build_pair("a")) == [(QUEUE_ROW, "waiting", 0, None)]


def test_an_open_race_has_a_lane_for_each_worker():
    assert spans_of(*build_pair("a", racing=["cloud", "gpu"])) == [
        (QUEUE_ROW, "waiting", 0, None),
        ("cloud", "racing", 50, None),
        ("gpu", "racing", 50, None),
    ]


def test_a_job_that_moved_shows_both_waits_the_last_race_and_both_attempts():
    history = History({"cloud": "is full"})
    history.begin(1, "cloud", START + 10)
    history.end(1, "Preempted", "to make room", START + 40)
    history.begin(2, "gpu", START + 60)
    assert spans_of(*build_pair("a", worker="gpu", history=history, failed_at=START + 90)) == [
        (QUEUE_ROW, "waiting", 0, 10),
        ("cloud", "stopped", 10, 40),
        (QUEUE_ROW, "waiting", 40, 60),
        ("cloud", "racing", 50, 60),
        ("gpu", "racing", 50, 60),
        ("gpu", "failed", 60, 90),
    ]


def test_a_race_begins_no_earlier_than_the_attempt_before_it_ended():
    history = History()
    history.begin(1, "cloud", START + 52)
    history.end(1, "Evicted", "drained", START + 58)
    history.begin(2, "gpu", START + 60)
    job = summarize(*build_pair("a", worker="gpu", history=history))
    spans = {span.look: span for span in build_timeline(job, {1: 137})}
    assert spans["racing"].start == START + 58
    assert spans["stopped"].text == "Attempt 1, exit code 137: Evicted: drained"


def test_a_job_on_this_cluster_runs_from_its_admission():
    job, workload = build_pair("a")
    job["spec"]["suspend"] = False
    set_condition(workload, Condition("Admitted", True, "Admitted", ""), START + 5)
    assert spans_of(job, workload) == [
        (QUEUE_ROW, "waiting", 0, 5),
        (LOCAL_ROW, "running", 5, None),
    ]


def test_an_attempt_whose_time_cannot_be_read_is_left_out():
    history = History(attempts=[{"started": "soon"}, {"started": 7}, {}])
    assert spans_of(*build_pair("a", racing=["gpu"], history=history)) == [
        (QUEUE_ROW, "waiting", 0, None),
        ("gpu", "racing", 50, None),
    ]
