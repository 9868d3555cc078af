import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Patch
from dispatcher.api.objects import clone, key_of
from dispatcher.api.workloads import evict, is_active
from dispatcher.integrations.kind import RESUMED
from dispatcher.jobframework.workload.requeue import execution_seconds
from dispatcher.multicluster.core.steps import Found, Lookup
from tests.unit.multicluster.rejection.support import (
    NO_CLASS,
    NO_NODE,
    TryingFleet,
    event,
    pod,
    unschedulable,
    waiting,
)

STORAGE = {
    "pod": {"volumes": [{"name": "data", "hostPath": {"path": "/data"}}]},
    "container": {"volumeMounts": [{"name": "data", "mountPath": "/data"}]},
}
CLAIM = STORAGE | {
    "pod": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
}
RUNNING = pod("running", "node", phase="Running")


def test_an_ordinary_job_costs_no_request():
    fleet = TryingFleet()
    fleet.start_with("w1", waiting("ContainerCreating"))
    fleet.after(4)
    fleet.show("w1", RUNNING, ready=1)
    assert fleet.leaves_after(60) is None
    site = fleet.workers["w1"]
    assert (site.reads, site.dry_runs, fleet.view.workers["w1"].attempts) == ([], 0, {})


def test_a_slow_start_costs_a_few_lists_of_pods_and_no_write():
    fleet = TryingFleet()
    fleet.start_with("w1", waiting("ContainerCreating"))
    fleet.after(3)
    versions = fleet.manager.version, fleet.workers["w1"].version
    assert fleet.leaves_after(290) is None
    assert versions == (fleet.manager.version, fleet.workers["w1"].version)
    reads = fleet.workers["w1"].reads
    assert {each.kind for each in reads} == {kinds.POD} and len(reads) <= 12


@pytest.mark.parametrize("others_have_room", [True, False])
def test_a_worker_that_forbids_the_pods_is_left_at_once(others_have_room):
    fleet = TryingFleet()
    fleet.set_quota("w2", 8, reserved=0 if others_have_room else 8)
    fleet.forbid("w1")
    assert fleet.leaves_after() == 15
    assert fleet.attempt()["reason"] == "PodsForbidden"
    fleet.queue_again()
    assert fleet.placement.nominated == ["w2"]
    assert fleet.placement.rejections == {"w1": f"it forbids the job's pods: {NO_CLASS}"}


def test_a_refusal_that_passes_within_seconds_moves_nothing():
    fleet = TryingFleet()
    fleet.forbid("w1", 'serviceaccount "default" not found')
    assert fleet.leaves_after(10) is None
    fleet.show("w1", waiting("ContainerCreating"), events=fleet.workers["w1"].listed[kinds.EVENT])
    assert fleet.leaves_after() is None


@pytest.mark.parametrize("unreadable", [[kinds.EVENT], [kinds.EVENT, kinds.POD]])
def test_forbidden_pods_are_noticed_without_the_right_to_list_events(unreadable):
    fleet = TryingFleet()
    fleet.workers["w1"].unreadable += unreadable
    fleet.forbid("w1")
    assert fleet.leaves_after() == 15
    assert "the manager may not list Events there" in fleet.attempt()["message"]


def test_the_cause_survives_a_manager_that_dies_after_stopping_the_job():
    fleet = TryingFleet()
    fleet.forbid("w1")
    while is_active(fleet.copy_on("w1")):
        fleet.now += 5
        fleet.decide_on("w1")
    fleet.view.workers["w1"].attempts.clear()
    fleet.after(0)
    assert NO_CLASS in fleet.placement.rejections["w1"]


def test_a_user_cannot_forge_a_rejection():
    fleet = TryingFleet()
    fleet.annotate(kinds.WORKLOAD, fleet.key[1], {keys.REJECTED: "{}", keys.REWRITTEN: "all"})
    fleet.after(0)
    assert (
        not {keys.REJECTED, keys.REWRITTEN} & fleet.copy_on("w1")["metadata"]["annotations"].keys()
    )


@pytest.mark.parametrize(
    ("stuck", "reason", "cause"),
    [
        (unschedulable(), "PodsUnschedulable", NO_NODE),
        (waiting("ImagePullBackOff", "not found"), "ImageUnavailable", "image work: not found"),
        (waiting("CreateContainerConfigError", "no key x"), "PodsCannotStart", "no key x"),
    ],
)
@pytest.mark.parametrize("timeout", [60, 300])
def test_pods_that_cannot_start_move_after_the_timeout(stuck, reason, cause, timeout):
    fleet = TryingFleet(start_timeout=timeout)
    fleet.start_with("w1", stuck)
    assert fleet.leaves_after() == timeout + 5
    assert fleet.attempt()["reason"] == reason and cause in fleet.placement.rejections["w1"]


def test_a_job_that_no_controller_acts_on_moves_after_the_timeout():
    fleet = TryingFleet()
    fleet.start_with("w1", resumed=False)
    assert fleet.leaves_after() == 305
    assert fleet.attempt()["reason"] == "NoPodsCreated"


def test_a_job_that_nothing_unsuspends_moves_after_the_timeout():
    fleet = TryingFleet()
    fleet.win("w1")
    assert fleet.leaves_after() == 305
    assert fleet.attempt()["reason"] == "NotStarted"


@pytest.mark.parametrize("obstacle", ["full", "cordoned", "lost"])
def test_a_job_stays_and_says_why_until_another_worker_shows_room(obstacle):
    fleet = TryingFleet()
    fleet.start_with("w1", unschedulable())

    def block(blocked):
        if obstacle == "full":
            fleet.set_quota("w2", 8, reserved=8 * blocked)
        elif obstacle == "cordoned":
            fleet.mark("w2", {keys.CORDON: "repairs" if blocked else None})
        else:
            fleet.set_health("w2", "lost" if blocked else "healthy")

    block(True)
    assert fleet.leaves_after(600) is None
    assert NO_NODE.rstrip(".") in fleet.check["message"]
    assert "no other worker shows room" in fleet.check["message"]
    block(False)
    assert fleet.leaves_after() <= 60


@pytest.mark.parametrize(
    ("stuck", "begun", "ended", "said"),
    [
        (unschedulable(), "TriggeredScaleUp", "NotTriggerScaleUp", "a scale-up is under way"),
        (waiting("ErrImagePull"), "Pulling", "Failed", "an image is being pulled"),
    ],
)
def test_a_job_stays_while_a_scale_up_or_a_pull_is_under_way(stuck, begun, ended, said):
    fleet = TryingFleet()
    fleet.start_with("w1", stuck, events=[event(begun)])
    assert fleet.leaves_after(900) is None
    assert said in fleet.check["message"]
    fleet.show("w1", stuck, events=[event(begun), event(ended, 1)])
    assert fleet.leaves_after() <= 60


def test_without_events_a_scale_up_gets_three_timeouts():
    fleet = TryingFleet()
    fleet.workers["w1"].unreadable.append(kinds.EVENT)
    fleet.start_with("w1", unschedulable())
    assert 900 <= fleet.leaves_after() <= 965


def test_the_timeout_begins_again_when_a_pod_gets_a_node():
    fleet = TryingFleet()
    fleet.start_with("w1", unschedulable())
    assert fleet.leaves_after(290) is None
    fleet.show("w1", waiting("ErrImagePull"))
    assert 300 <= fleet.leaves_after() <= 360


@pytest.mark.parametrize(
    ("pods", "status"),
    [
        ([RUNNING], {}),
        ([pod("init", "node", initContainerStatuses=[{"state": {"running": {}}}])], {}),
        ([pod("done", "node", phase="Succeeded")], {}),
        ([], {"succeeded": 1}),
        ([], {"failed": 1}),
    ],
)
def test_a_job_with_a_started_pod_is_never_moved(pods, status):
    fleet = TryingFleet()
    fleet.start_with("w1")
    fleet.show("w1", unschedulable(), *pods, **status)
    assert fleet.leaves_after() is None


def test_pods_that_cannot_be_listed_count_as_started():
    fleet = TryingFleet()
    fleet.workers["w1"].unreadable.append(kinds.POD)
    fleet.start_with("w1", unschedulable())
    assert fleet.leaves_after() is None


def test_a_pod_that_starts_during_the_last_check_is_not_stopped():
    fleet = TryingFleet()
    fleet.start_with("w1", unschedulable())
    assert fleet.leaves_after(300) is None
    fleet.now += 5
    [first] = fleet.steps_on("w1")
    [last] = first.then(Found(lists={first.listings[0]: [unschedulable()]}))
    assert isinstance(last, Lookup) and last.listings[-1].kind is kinds.POD

    def stops(pods):
        found = Found({last.reads[0]: fleet.job_on("w1")})
        found.lists = {last.listings[0]: [], last.listings[-1]: pods}
        return any(isinstance(step, Patch) for step in last.then(found))

    assert stops([unschedulable()]) and not stops([RUNNING])


@pytest.mark.parametrize("pods", [[], [unschedulable()]])
def test_a_job_that_has_run_stays_while_its_pod_is_replaced_even_under_a_new_manager(pods):
    fleet = TryingFleet()
    fleet.start_with("w1")
    fleet.show("w1", RUNNING, ready=1)
    fleet.after(20)
    fleet.view.workers["w1"].attempts.clear()
    fleet.show("w1", *pods, ready=0)
    assert fleet.leaves_after(400) is None


def test_a_moved_job_that_has_finished_some_work_still_leaves_a_worker_that_forbids_it():
    fleet = TryingFleet(job={"completions": 3})
    fleet.start_with("w2", RUNNING, ready=1, succeeded=2)
    fleet.after(5)
    fleet.workers["w2"].patch(
        kinds.WORKLOAD, *key_of(fleet.copy_on("w2")), {"spec": {"active": False}}
    )
    fleet.after(0)
    fleet.queue_again()
    fleet.forbid("w1")
    resumed = {"type": RESUMED, "status": "True"}
    fleet.show("w1", succeeded=2, conditions=[resumed])
    assert fleet.leaves_after() == 15


def test_the_time_on_a_worker_where_no_pod_ran_does_not_count_towards_the_jobs_limit():
    fleet = TryingFleet()
    fleet.start_with("w1", unschedulable())
    assert fleet.leaves_after(290) is None and execution_seconds(fleet.workload, fleet.now) >= 290
    assert fleet.leaves_after() and execution_seconds(fleet.workload, fleet.now) == 0


@pytest.mark.parametrize("storage", [STORAGE, CLAIM], ids=["host path", "claim"])
def test_a_job_whose_pods_never_ran_is_not_tied_to_that_workers_storage(storage):
    fleet = TryingFleet(**storage)
    for site in fleet.workers.values():
        site.put(kinds.PERSISTENT_VOLUME_CLAIM, "data")
    fleet.start_with("w1", unschedulable())
    assert fleet.placement.home and fleet.leaves_after() == 305
    fleet.queue_again()
    assert (fleet.placement.home, fleet.placement.nominated) == (None, ["w2"])


@pytest.mark.parametrize("doubt", ["a pod ran", "the manager was down"])
def test_a_job_that_may_have_written_stays_tied_to_its_storage(doubt):
    fleet = TryingFleet(job={"parallelism": 2, "completions": 2}, **STORAGE)
    fleet.start_with("w1")
    if doubt == "a pod ran":
        fleet.show("w1", RUNNING, ready=1)
        fleet.after(1)
    else:
        fleet.now += 120
    fleet.show("w1", unschedulable(), ready=0)
    assert fleet.leaves_after() is not None
    fleet.queue_again()
    assert fleet.placement.home == ("w1", 1) and fleet.placement.parked


@pytest.mark.parametrize(("cause", "rejects"), [("WaitForStart", True), ("WaitForRecovery", False)])
def test_a_worker_whose_wait_for_pods_runs_out_does_not_win_again(cause, rejects):
    fleet = TryingFleet()
    fleet.start_with("w1", unschedulable())
    fleet.after(10)
    copy = clone(fleet.copy_on("w1"))
    evict(copy, "PodsReadyTimeout", "Not all pods were ready", fleet.now, cause=cause)
    fleet.set_status(copy["status"], fleet.workers["w1"], key_of(copy))
    fleet.after(0)
    fleet.queue_again()
    assert fleet.placement.nominated == (["w2"] if rejects else ["w1", "w2"])
    assert (NO_NODE in fleet.placement.rejections.get("w1", "")) == rejects
