"""The benchmarks of admission by room run on a small input, and their figures are right."""

import pytest

from dispatcher.scheduler.objects.admitter import Admitter
from tests.bench import forecast, placement
from tests.bench.support.large_fleet import LargeFleet
from tests.bench.support.replay.all_seeing import replay_all_seeing
from tests.bench.support.replay.engines import released
from tests.bench.support.replay.fleet import replay_fleet
from tests.bench.support.replay.history import History
from tests.bench.support.replay.trace import CAPACITY, HOUR, START, Amount, Job, make_trace


def jobs(*rows):
    """Each row is a team, GPUs, the hour of submission, and the length and limit in hours."""
    return [
        Job(number, team, Amount(8 * gpus, gpus), START + at * HOUR, length * HOUR, limit * HOUR)
        for number, (team, gpus, at, length, limit) in enumerate(rows)
    ]


def test_a_trace_offers_the_load_that_was_asked_for():
    trace = make_trace(500, 1.2, seed=3)
    work = sum(job.size.gpus * job.length for job in trace)
    assert work / CAPACITY.gpus / (trace[-1].submitted - START) == pytest.approx(1.2)
    assert all(job.length < job.limit for job in trace)
    assert [job.length for job in make_trace(500, 1.2, seed=3)] == [job.length for job in trace]


def test_the_figures_of_a_known_history():
    victim, last = trace = jobs(("a", 48, 0, 4, 5), ("b", 1, 10, 1, 1))
    history = History(trace)
    history.end(history.start(victim, "worker-1", START), START + 3 * HOUR, finished=False)
    history.victims.append((START + 3 * HOUR, last))
    history.estimates.append((victim, START + 4 * HOUR, START + 7 * HOUR))
    history.end(history.start(victim, "worker-1", START + 6 * HOUR), last.submitted, finished=True)

    # The figures cover hours 1 to 10.
    assert history.use(useful=False).gpus == pytest.approx(48 / 320 * 6 / 9)
    assert history.use(useful=True).gpus == pytest.approx(48 / 320 * 4 / 9)
    assert history.shortfall("a") == pytest.approx(48 / 96 * 3 / 9)
    assert (history.lost_hours().gpus, history.victims_in_vain(), history.unfinished()) == (
        144,
        1,
        1,
    )
    assert history.waits() == {"64 GPUs": [6 * HOUR]}
    assert history.served() == {"1 to 4 GPUs": 0, "64 GPUs": 1}
    assert history.estimate_errors() == [-HOUR]
    with pytest.raises(AssertionError, match="overfills"):
        history.start(last, "worker-6", last.submitted)


@pytest.mark.parametrize("replay", [replay_all_seeing, replay_fleet])
def test_a_team_takes_its_share_back_from_a_borrower_with_one_victim(replay):
    trace = jobs(*[("e", 16, 0, 5, 6)] * 20, ("a", 16, 1, 1, 2))
    history = replay(trace)
    assert history.runs[trace[-1]][0].started == pytest.approx(START + HOUR, abs=40, rel=0)
    assert (len(history.victims), history.victims_in_vain(), history.unfinished()) == (1, 0, 0)
    assert history.lost_hours().gpus == pytest.approx(16, rel=0.02)


def test_every_system_finishes_a_short_trace():
    histories = dict(placement.replay_all(make_trace(200, 3.0, seed=1)))
    assert len(histories) == (3 if released() else 2)
    for history in histories.values():
        measured = placement.describe(history)
        assert history.unfinished() == 0
        assert 10 < measured["GPUs useful", "%"] <= measured["GPUs occupied", "%"] <= 100
    assert histories[placement.KFLEET].estimate_errors()
    assert all(figure.met for figure in placement.compare(histories)[:2])


async def test_a_small_fleet_preempts_for_urgent_jobs_and_refills():
    result = await forecast.measure(backlog=40, workers=5, sizes=5, ends=12)
    assert result.urgent_started == 10 <= result.victims
    assert result.running > 100 and result.started_after_ends
    assert min(result.ends) > 0 and 0 < result.longest_hold < result.taking_over


async def test_a_step_reads_fewer_jobs_when_booking_each_means_asking_every_worker(monkeypatch):
    fleet, read, read_workload = LargeFleet(workers=40, sizes=1), [], Admitter._read_workload
    await fleet.settle()
    for number in range(40):
        fleet.run_on(f"worker-{number}", (4, 1024 + number, 900))
    monkeypatch.setattr(
        Admitter, "_read_workload", lambda *call: read.append(call) or read_workload(*call)
    )
    assert fleet.admitter.step(fleet.now).more
    assert 0 < len(read) < 15
