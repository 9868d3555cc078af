"""Each invariant holds in a scenario aimed at it, and its check notices a broken product."""

from itertools import count

import pytest

from dispatcher.api.objects import clone
from dispatcher.api.placement import Winner
from dispatcher.api.workloads import is_admitted
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.multicluster import handlers
from dispatcher.multicluster.core import remote_objects
from dispatcher.multicluster.core.steps import ConfirmNoPods
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.placement import racing, reconciler, status_sync
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.remote import reconciler as on_worker
from tests.simulation import ending, invariants, world
from tests.simulation.cluster.kubelet import Kubelet
from tests.simulation.runner import failures_in
from tests.simulation.scenario import LONG, Fault, JobPlan, Scenario, WorkerPlan

SEEDS = range(8)
LONG_OUTAGE = Fault("partition", "pod started", {"where": "winner", "seconds": 130}, delay=1)
EVICTION = Fault("evict_briefly", "pod ended", {"where": "manager"}, delay=0.5)


@pytest.fixture
def check(monkeypatch):
    def run(invariant, scenario, *broken):
        assert list(failures_in(SEEDS, scenario)) == []
        require = invariants.require

        def require_only_this(holds, name, *detail):
            require(holds or name not in (invariant, "no write loop"), name, *detail)

        for module in (invariants, ending):
            monkeypatch.setattr(module, "require", require_only_this)
        for owner, name, replacement in broken:
            monkeypatch.setattr(owner, name, replacement)
        assert invariant in (failure.invariant for failure in failures_in(SEEDS, scenario))

    return run


def test_one_runner(check):
    scenario = Scenario((JobPlan(policy="fence", seconds=LONG, grace=45),), faults=(LONG_OUTAGE,))
    check("one runner", scenario, (fence, "seconds_until_fenced", lambda *_: 0.0))


def test_recorded_first(check):
    offer = on_worker._reconcile_nominated

    def run_once_admitted(view, dispatch, worker, copy, *others):
        if copy is None or not is_admitted(copy):
            return offer(view, dispatch, worker, copy, *others)
        winner = Winner(worker.name, copy["metadata"]["uid"], 0.0)
        return on_worker._reconcile_winner(
            view, dispatch, winner, worker, remote_objects.Remote(copy), 0.0
        )

    stale = {"where": "manager", "of": "manager", "kind": "Workload", "seconds": 3}
    slow = {"where": "manager", "verb": "patch", "count": 1, "fate": "slow"}
    faults = (
        Fault("stale_cache", "nominated", stale),
        Fault("bad_requests", "copy created", slow | {"lands_at": "never", "seconds": 1}),
    )
    check(
        "recorded first",
        Scenario(faults=faults),
        (on_worker, "_reconcile_nominated", run_once_admitted),
    )


def test_attempts_are_distinct(check):
    give_up = reconciler.abandon_attempt

    def keep_the_number(record, **options):
        give_up(record, **options)
        record.dispatch.placement.attempt -= 1

    scenario = Scenario((JobPlan(completions=2),), faults=(EVICTION,))
    check("attempts are distinct", scenario, (reconciler, "abandon_attempt", keep_the_number))


def test_unknown_is_not_gone(check):
    options = {"where": "winner", "kind": "Job", "cascade": "Background"}
    scenario = Scenario(faults=(Fault("delete_remote", "pod started", options, delay=0.5),))
    check("unknown is not gone", scenario, (ConfirmNoPods, "holds", lambda *_: True))


def test_ours_only(check):
    def delete_the_namesake(view, dispatch, winner, worker, *_):
        job = worlds[-1].workers[worker.name].get(BatchJob.kind, dispatch.key[0], "a")
        return [on_worker.delete(BatchJob.kind, job)] if job else []

    worlds, play = [], world.World.play
    foreign = Fault("foreign_job", "placed", {"where": "winner", "seconds": 20})
    check(
        "ours only",
        Scenario(faults=(foreign,)),
        (world.World, "play", lambda self: (worlds.append(self), play(self))),
        (on_worker, "_reconcile_winner", delete_the_namesake),
    )


def test_results_stay(check):
    stale = {"where": "manager", "of": "winner", "kind": "Job", "seconds": 3}
    faults = (
        Fault("stale_cache", "pod started", stale, delay=0.5),
        Fault("evict_briefly", "job ended", {"where": "manager"}),
    )
    check(
        "results stay",
        Scenario((JobPlan(on_move="restart"),), faults=faults),
        (on_worker, "stop_winner", _stop_without_reading),
    )


def _stop_without_reading(view, dispatch, winner, worker, found, now):
    if found.job or found.workload:
        return on_worker.remove(worker, dispatch.key, dispatch.run, found)
    job = (dispatch.job_kind, dispatch.job_name)
    return on_worker.confirm_stop(worker, dispatch.key, dispatch.run, job, True)


def test_no_refused_write(check):
    def copy_verbatim(self, job, remote_job, offsets, now):
        job["status"] = clone(remote_job["status"])

    scenario = Scenario((JobPlan(completions=2, on_move="restart"),), faults=(EVICTION,))
    check("no refused write", scenario, (BatchJob, "mirror_status", copy_verbatim))


def test_the_ending_is_the_true_one(check):
    options = {"where": "winner", "kind": "Job", "cascade": "Foreground"}
    deletion = Fault("delete_remote", "pod started", options, delay=0.5)

    def mirror_the_deletion_as_a_failure(self, job, remote_job, offsets, now):
        if remote_job["status"].get("terminating"):
            endings = [{"type": name, "status": "True"} for name in ("FailureTarget", "Failed")]
            job["status"] = {"startTime": "2027-01-01T00:00:00Z", "conditions": endings}

    check(
        "the ending is the true one",
        Scenario(faults=(deletion,)),
        (status_sync, "is_deleting", lambda _: False),
        (BatchJob, "mirror_status", mirror_the_deletion_as_a_failure),
    )


@pytest.mark.parametrize("indexed", [True, False])
def test_finished_work_is_not_run_again(check, indexed):
    scenario = Scenario((JobPlan(completions=3, indexed=indexed),), faults=(EVICTION,))
    check("finished work is not run again", scenario, (BatchJob, "progress", lambda *_: {}))


def test_every_job_ends(check):
    outage = Fault("partition", "submitted", {"where": "w1", "seconds": 15})
    scenario = Scenario(workers=(WorkerPlan("w1"),), faults=(outage,))
    check(
        "every job ends", scenario, (handlers, "on_health_change", lambda *_: handlers.Requests())
    )


def test_no_leftovers(check):
    check("no leftovers", Scenario(), (on_worker, "remove", lambda *_: []))


def test_isolation(monkeypatch):
    """A worker that falls silent in mid-race does not put off the job's start."""
    silence = Fault("partition", "nominated", {"where": "w1", "seconds": 30})
    starts, start = [], Kubelet.start

    def note_the_time(kubelet, *arguments):
        starts.append(kubelet._server.loop.now)
        start(kubelet, *arguments)

    def latest_start(*faults):
        starts.clear()
        assert list(failures_in(SEEDS, Scenario(faults=faults))) == []
        return max(starts)

    monkeypatch.setattr(Kubelet, "start", note_the_time)
    allowed = latest_start() + 0.2
    assert latest_start(silence) < allowed
    choose = racing.choose

    def wait_for_all(dispatch, answers, timed_out):
        return choose(dispatch, answers, True) if answers.complete or timed_out else None

    monkeypatch.setattr(racing, "choose", wait_for_all)
    assert latest_start(silence) > allowed


def test_no_silent_wait(check):
    say = PlacementUpdate.set_message

    def hide_the_loss(record, message, state=None):
        if "is lost" not in message:
            say(record, message, state)

    scenario = Scenario((JobPlan(policy="wait", seconds=LONG),), faults=(LONG_OUTAGE,))
    check("no silent wait", scenario, (PlacementUpdate, "set_message", hide_the_loss))


def test_no_write_loop(check):
    numbers = count()
    fresh_text = (reconciler, "describe_placement", lambda *_: f"Placed {next(numbers)}")
    check("no write loop", Scenario((JobPlan(seconds=20),)), fresh_text)
