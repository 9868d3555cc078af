import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import JOB, PERSISTENT_VOLUME_CLAIM, SERVICE_ACCOUNT
from dispatcher.api.metadata.claims import CLAIM_HOME, Home, build_home, read_home
from dispatcher.api.objects import key_of, uid_of
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.placement.reconciler import decide_placement
from tests.simulation.manifests import NAMESPACE, QUEUE
from tests.unit.multicluster.propagation.world import World


def mounting(*claims, read_only=False, **pod):
    volumes = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims]
    mounts = [{"name": each, "readOnly": read_only} for each in claims]
    world = World({"volumes": volumes, **pod}, {"volumeMounts": mounts})
    for site in world.workers.values():
        for each in claims:
            site.put(PERSISTENT_VOLUME_CLAIM, each)
    return world


def set_home(world, claim, worker, *rest):
    body = build_home(Home(NAMESPACE, claim, worker, *rest), keys.SYSTEM_NAMESPACE, None)
    world.manager.delete(CLAIM_HOME, *key_of(body))
    world.manager.create(CLAIM_HOME, body)


def homes(world):
    return {home.claim: home.worker for home in map(read_home, world.manager.all(CLAIM_HOME))}


def test_the_first_writer_gives_a_claim_its_home_and_says_so():
    world = mounting("data")
    world.run_on("w2")
    assert homes(world) == {"data": "w2"}
    assert "kfleet claim declare data shared -n team" in world.check["message"]


def test_a_reader_gives_a_claim_no_home():
    world = mounting("data", read_only=True)
    world.run_on("w2")
    assert homes(world) == {} and "home" not in world.check["message"]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_later_job_goes_to_the_home_and_says_how_to_declare_or_move_it(read_only):
    world = mounting("data", read_only=read_only)
    set_home(world, "data", "w2")
    world.settle()
    assert world.placement.nominated == ["w2"]
    for command in ("declare data shared", "declare data scratch", "move data WORKER"):
        assert f"kfleet claim {command} -n team" in world.check["message"]


@pytest.mark.parametrize("key", [keys.SHARED_STORAGE, keys.SCRATCH_STORAGE])
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (JOB, "a"),
        (kinds.NAMESPACE, NAMESPACE),
        (kinds.LOCAL_QUEUE, QUEUE),
        (kinds.CLUSTER_QUEUE, QUEUE),
    ],
)
def test_a_declared_claim_neither_follows_nor_gets_a_home(key, kind, name):
    world = mounting("data", "more")
    set_home(world, "data", "w2")
    world.annotate(kind, name, {key: "data,more"})
    world.run_on("w1")
    assert homes(world) == {"data": "w2"}

    world.evict("w1")
    assert world.placement.nominated == (["w1", "w2"] if key == keys.SHARED_STORAGE else ["w1"])


def test_a_second_first_writer_loses_the_create_and_follows_the_home():
    world = mounting("data")
    world.settle()
    world.admit("w1")
    world.refresh()
    steps = decide_placement(world.view, world.key, world.now)
    set_home(world, "data", "w2", "written", "another", 1)

    with pytest.raises(ApiError, match="already exists"):
        world.perform(world.manager, steps)

    assert world.placement.winner is None
    world.run_on("w2")
    [home] = map(read_home, world.manager.all(CLAIM_HOME))
    assert home == Home(NAMESPACE, "data", "w2"), "the first writer can no longer release it"


def test_a_writer_that_never_started_gives_the_home_up():
    world = mounting("data", serviceAccountName="x")
    for site in world.workers.values():
        site.put(SERVICE_ACCOUNT, "x")
    world.settle()
    world.workers["w1"].delete(SERVICE_ACCOUNT, NAMESPACE, "x")
    world.admit("w1")
    world.decide_on_manager()
    assert homes(world) == {"data": "w1"}

    world.race_again()

    assert homes(world) == {}
    world.run_on("w2")
    assert homes(world) == {"data": "w2"}


def test_a_writer_that_got_only_some_of_its_homes_gives_those_up():
    world = mounting("data", "more")
    set_home(world, "data", "w1", "written", uid_of(world.workload), 1)
    set_home(world, "more", "w2", "written", "another", 1)
    world.run_on("w2")
    assert homes(world) == {"data": "w2", "more": "w2"}


def test_a_job_whose_claims_have_two_homes_is_parked_until_one_is_moved():
    world = mounting("data", "more")
    set_home(world, "data", "w1")
    set_home(world, "more", "w2")
    world.settle()
    assert world.placement.parked
    assert "w2: holds only part of the job's storage (more)" in world.check["message"]

    set_home(world, "data", "w2", "moved")
    world.race_again()
    assert world.placement.nominated == ["w2"]


@pytest.mark.parametrize(("origin", "worker"), [("moved", "w2"), ("written", "w1")])
def test_a_job_leaves_what_it_wrote_only_for_a_home_that_an_administrator_moved(origin, worker):
    world = mounting("data")
    world.run_on("w1")
    set_home(world, "data", "w2", origin)
    world.evict("w1")
    assert world.placement.nominated == [worker]


def test_a_job_that_leaves_its_storage_does_not_move_the_home():
    world = mounting("data")
    world.run_on("w1")
    world.annotate(JOB, "a", {keys.LEAVE_STORAGE: "w1"})
    world.evict("w1")
    world.run_on("w2")
    assert homes(world) == {"data": "w1"}


@pytest.mark.parametrize("its_own", [True, False])
def test_a_job_with_a_new_workload_returns_to_what_it_wrote(its_own):
    world = mounting("cache")
    uid = uid_of(world.manager.get(JOB, NAMESPACE, "a")) if its_own else "a-copied-manifest"
    world.annotate(JOB, "a", {keys.SCRATCH_STORAGE: "cache", keys.STORAGE_WORKER: f"{uid}/w2"})
    world.settle()
    assert world.placement.nominated == (["w2"] if its_own else ["w1", "w2"])
