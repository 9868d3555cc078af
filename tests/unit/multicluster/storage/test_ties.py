import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    JOB,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    SERVICE_ACCOUNT,
)
from dispatcher.multicluster.clusters.health import Health
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE
from tests.unit.multicluster.propagation.world import World

ADVICE = f"kubectl -n team annotate --overwrite job a {keys.LEAVE_STORAGE}=w1"


def writing(**pod):
    volumes = [{"name": "v", "hostPath": {"path": "/mnt/lustre/a"}}]
    return World({"volumes": volumes, **pod}, {"volumeMounts": [{"name": "v"}]})


def evicted():
    world = writing()
    world.run_on("w1")
    world.evict("w1")
    return world


def test_an_evicted_job_waits_for_its_storage_and_then_settles_where_it_is_let_go():
    world = evicted()
    assert world.placement.nominated == ["w1"]
    assert world.check["message"].endswith(ADVICE)

    world.annotate(JOB, "a", {keys.LEAVE_STORAGE: "w1"})
    world.run_on("w2")
    world.evict("w2")

    assert world.placement.nominated == ["w2"]


@pytest.mark.parametrize(
    ("kind", "name"), [(JOB, "a"), (LOCAL_QUEUE, QUEUE), (CLUSTER_QUEUE, QUEUE)]
)
@pytest.mark.parametrize(
    ("mark", "is_free"),
    [
        ("*", True),
        ("data, /mnt/lustre/", True),
        ("/mnt/lustre/a", True),
        ("/mnt/lus", False),
        ("/mnt/lustre,not a name", False),
    ],
)
def test_shared_storage_ties_no_job(kind, name, mark, is_free):
    world = evicted()
    world.annotate(kind, name, {keys.SHARED_STORAGE: mark})
    world.settle()
    assert ("w2" in world.placement.nominated) == is_free


def test_a_job_waits_for_a_lost_worker_although_its_policy_is_requeue():
    world = writing()
    world.run_on("w1")
    world.view.workers["w1"].health = Health("lost", "Unreachable", "", world.now)
    world.settle(10_000)
    assert not world.placement.nominated
    assert "w1 is lost" in world.check["message"]
    assert ADVICE in world.check["message"]

    world.annotate(JOB, "a", {keys.LEAVE_STORAGE: "w1"})
    world.run_on("w2")
    assert world.placement.winner.worker == "w2"


def test_a_drained_job_waits_for_its_worker_and_says_how_to_go_on():
    world = writing()
    world.run_on("w1")
    world.annotate(MULTIKUEUE_CLUSTER, "w1", {keys.DRAIN: "now"})
    world.race_again()
    assert not world.placement.nominated
    assert "drain" in world.check["message"]
    assert ADVICE in world.check["message"]


def test_a_job_whose_worker_has_left_the_config_says_how_to_go_on():
    world = evicted()
    world.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"clusters": ["w2"]}})
    world.settle()
    assert not world.placement.nominated
    assert ADVICE in world.check["message"]


def test_a_job_that_its_own_worker_can_no_longer_run_is_parked_until_it_is_let_go():
    world = evicted()
    world.annotate(kinds.NAMESPACE, NAMESPACE, {keys.ALLOWED_WORKERS: f"{keys.CLUSTER}=w2"})
    world.settle()
    assert world.placement.parked and world.check["state"] == "Retry"
    assert "w1: is not among the namespace's allowed workers" in world.check["message"]
    assert world.check["message"].endswith(ADVICE)

    world.annotate(JOB, "a", {keys.LEAVE_STORAGE: "w1"})
    world.race_again()

    assert not world.placement.parked and world.placement.nominated == ["w2"]


def test_a_winner_that_never_got_the_job_holds_none_of_its_storage():
    world = writing(serviceAccountName="x")
    for site in world.workers.values():
        site.put(SERVICE_ACCOUNT, "x")
    world.settle()
    world.workers["w1"].delete(SERVICE_ACCOUNT, NAMESPACE, "x")
    world.admit("w1")

    world.race_again()

    assert "w2" in world.placement.nominated
