import pytest

from dispatcher.api.config import Configuration
from dispatcher.multicluster.clusters import health
from dispatcher.multicluster.clusters.health import Evidence, Health, judge, request_problem

CONNECTING = health.connecting(0.0)
HEALTHY = Health("healthy", "Active", "connected", 0.0)
LOST = Health("lost", "Unreachable", "no route", 0.0)
REFUSED = request_problem(0, "Unreachable", "connection refused")
FORBIDDEN = request_problem(403, "Forbidden", "may not list jobs", "jobs")
BROKEN = request_problem(500, "", "etcd is down", "jobs")


@pytest.mark.parametrize(
    ("previous", "evidence", "state", "reason"),
    [
        (CONNECTING, Evidence(answered=True, watching=True), "healthy", "Active"),
        (CONNECTING, Evidence(answered=True, unwatched=9), "connecting", "Connecting"),
        (CONNECTING, Evidence(watching=True), "connecting", "Connecting"),
        (CONNECTING, Evidence(unanswered=3, probe_problem=REFUSED), "connecting", "Connecting"),
        (CONNECTING, Evidence(unanswered=4, probe_problem=REFUSED), "lost", "Unreachable"),
        (CONNECTING, Evidence(answered=True, watch_problem=FORBIDDEN), "lost", "Forbidden"),
        (CONNECTING, Evidence(unwatched=4, watch_problem=BROKEN), "lost", "WatchFailing"),
        (HEALTHY, Evidence(unanswered=3, probe_problem=REFUSED), "healthy", "Active"),
        (HEALTHY, Evidence(unwatched=3, watch_problem=FORBIDDEN), "healthy", "Active"),
        (HEALTHY, Evidence(unanswered=4, watching=True), "lost", "Unreachable"),
        (HEALTHY, Evidence(answered=True, unwatched=4), "lost", "WatchFailing"),
        (LOST, Evidence(answered=True), "lost", "Unreachable"),
        (LOST, Evidence(answered=True, watching=True), "healthy", "Active"),
    ],
)
def test_healthy_needs_answers_and_watches_but_outlasts_a_blip(previous, evidence, state, reason):
    verdict = judge(previous, evidence, 3, 50.0)
    assert (verdict.state, verdict.reason) == (state, reason)
    assert verdict.since == (0.0 if state == previous.state else 50.0)


def test_a_new_reason_does_not_move_the_time_of_a_loss():
    verdict = judge(LOST, Evidence(answered=True, watch_problem=FORBIDDEN), 3, 50.0)
    assert (verdict.reason, verdict.since) == ("Forbidden", 0.0)


def test_the_default_timers_notice_silence_within_ten_seconds():
    timers = Configuration().kfleet.workers
    probes = health.failure_threshold(timers.probe_interval, timers.probe_timeout) + 1
    assert timers.probe_timeout < probes * timers.probe_interval < 10


def test_a_worker_needs_kubernetes_1_31():
    assert health.version_problem((1, 31)) is None
    assert "1.30, and a worker needs 1.31" in health.version_problem((1, 30)).message
