import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import CONFIG_MAP, JOB, SECRET, SERVICE_ACCOUNT, WORKLOAD
from dispatcher.api.objects import labels_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.store import ClusterView
from tests.simulation.manifests import NAMESPACE, QUEUE
from tests.unit.multicluster.propagation.world import World

X = {"name": "x"}
NEEDS = [
    (SERVICE_ACCOUNT, {"serviceAccountName": "x"}),
    (kinds.PERSISTENT_VOLUME_CLAIM, {"volumes": [{"persistentVolumeClaim": {"claimName": "x"}}]}),
    (CONFIG_MAP, {"volumes": [{"configMap": X}]}),
    (SECRET, {"volumes": [{"secret": {"secretName": "x"}}]}),
]


@pytest.mark.parametrize(("kind", "pod"), NEEDS)
def test_only_a_worker_that_has_what_is_not_sent_gets_a_copy(kind, pod):
    world = World(pod)
    own = world.workers["w2"].put(kind, "x")
    world.settle()
    assert f"w1: it lacks {kind.name} x, which" in world.check["message"]
    assert not world.workers["w1"].all(WORKLOAD)

    job = world.run_on("w2")

    assert pod.items() <= job["spec"]["template"]["spec"].items()
    assert world.workers["w2"].all(kind) == [own]


@pytest.mark.parametrize(("kind", "pod"), NEEDS)
def test_a_winner_that_has_lost_it_meanwhile_gets_no_job(kind, pod):
    world = World(pod)
    world.workers["w1"].put(kind, "x")
    world.settle()
    world.workers["w1"].delete(kind, NAMESPACE, "x")
    world.admit("w1")

    world.race_again()

    [attempt] = read_history(world.workload).attempts
    assert attempt["reason"] == "MissingOnWorker"
    assert f"lacks {kind.name} x" in attempt["message"]
    assert not world.workers["w1"].all(JOB)


@pytest.mark.parametrize(("kind", "pod"), NEEDS)
def test_what_cannot_be_checked_is_tried_and_the_permission_is_named(kind, pod):
    world = World(pod)
    world.workers["w1"].unreadable.append(kind)
    world.run_on("w1")
    world.settle(0)
    assert f"may not get {kind.plural} there" in world.check["message"]


@pytest.mark.parametrize("optional", [False, True])
def test_under_kueues_narrow_role_a_job_runs_with_the_workers_own_config_map(optional):
    volumes = [{"configMap": X | {"optional": optional}}]
    world = World({"volumes": volumes})
    world.manager.put(CONFIG_MAP, "x")
    site = world.workers["w1"]
    own = site.put(CONFIG_MAP, "x")
    site.unreadable += [CONFIG_MAP, SECRET, kinds.SERVICE]

    job = world.run_on("w1")
    world.settle(0)

    [copy] = site.all(WORKLOAD)
    for holder in (job["spec"], copy["spec"]["podSets"][0]):
        assert holder["template"]["spec"]["volumes"] == volumes
    assert site.all(CONFIG_MAP) == [own]
    assert "may not get configmaps there" in world.check["message"]


def test_a_role_that_is_narrowed_under_an_open_watch_costs_one_attempt(monkeypatch):
    world = World({"volumes": [{"configMap": X}]})
    world.manager.put(CONFIG_MAP, "x")
    site = world.workers["w1"]
    site.unreadable.append(CONFIG_MAP)
    monkeypatch.setattr(ClusterView, "synced", lambda view, kind: True)
    world.settle()
    world.admit("w1")
    world.race_again()

    job = world.run_on("w1")

    assert job["spec"]["template"]["spec"]["volumes"] == [{"configMap": X}]


def test_a_permission_granted_during_the_race_has_the_config_map_sent_after_all():
    world = World({"volumes": [{"configMap": X}]})
    world.manager.put(CONFIG_MAP, "x")
    site = world.workers["w1"]
    site.unreadable.append(CONFIG_MAP)
    world.settle()
    site.unreadable.clear()
    world.admit("w1")
    world.race_again()

    job = world.run_on("w1")

    [sent], [volume] = site.all(CONFIG_MAP), job["spec"]["template"]["spec"]["volumes"]
    assert volume["configMap"]["name"] == sent["metadata"]["name"]


def test_a_worker_that_cannot_be_sent_a_labelled_secret_is_passed_over():
    world = World({"volumes": [{"secret": {"secretName": "x"}}]})
    world.manager.put(SECRET, "x", {keys.TRAVEL: "true"})
    world.workers["w1"].unreadable.append(SECRET)
    world.settle()
    assert "w1: Secret x cannot be sent: the manager may not get" in world.check["message"]


def test_a_winner_that_refuses_a_copy_gets_no_job_and_its_cause_stays_in_the_status():
    world = World({"volumes": [{"configMap": X}]})
    world.manager.put(CONFIG_MAP, "x")
    world.workers["w1"].unwritable.append(CONFIG_MAP)
    world.settle()
    for _ in range(2):
        world.now += 5
        world.admit("w1")
        world.race_again(seconds=0)
    assert "w1: backed off" in world.check["message"]
    assert "may not create configmaps" in world.check["message"]
    assert not any(each["kind"] == "Job" for each in world.workers["w1"].history.values())


def test_an_optional_reference_holds_nothing_up():
    world = World({"volumes": [{"secret": {"secretName": "x", "optional": True}}]})
    world.manager.put(SECRET, "x")
    world.run_on("w1")
    assert not world.workers["w1"].all(SECRET)


@pytest.mark.parametrize("on_manager", [True, False])
def test_a_pull_secret_is_needed_only_if_the_manager_has_one(on_manager):
    world = World({"imagePullSecrets": [X]})
    if on_manager:
        world.manager.put(SECRET, "x")
    world.settle()
    assert bool(world.workers["w1"].all(WORKLOAD)) != on_manager


@pytest.mark.parametrize("name", ["..", "a/b", "A", "x" * 9000])
def test_a_name_that_no_object_can_have_is_never_asked_for(name):
    world = World({"volumes": [{"configMap": {"name": name}}]})
    world.settle()
    assert "it lacks ConfigMap" in world.check["message"]
    assert not world.workers["w1"].reads


def without_queue(*, namespace):
    world = World()
    for site in world.workers.values():
        site.delete(kinds.LOCAL_QUEUE, NAMESPACE, QUEUE)
        if namespace:
            allowed = {"metadata": {"labels": {keys.ALLOW_JOBS: "true"}}}
            site.patch(kinds.NAMESPACE, "", NAMESPACE, allowed)
        else:
            site.delete(kinds.NAMESPACE, "", NAMESPACE)
    world.annotate(kinds.MULTIKUEUE_CLUSTER, "w1", {keys.SET_UP_QUEUE: QUEUE})
    return world


@pytest.mark.parametrize("namespace", [True, False])
def test_only_what_is_missing_is_set_up_and_only_where_that_is_allowed(namespace):
    world = without_queue(namespace=namespace)
    world.run_on("w1")
    [made], [queue] = (
        world.workers["w1"].all(each) for each in (kinds.NAMESPACE, kinds.LOCAL_QUEUE)
    )
    assert (keys.MANAGER_ID in labels_of(made)) != namespace
    assert queue["spec"] == {"clusterQueue": QUEUE}
    assert not world.workers["w2"].all(kinds.LOCAL_QUEUE)


def test_a_worker_that_is_set_up_already_is_not_asked():
    world = World()
    world.annotate(kinds.MULTIKUEUE_CLUSTER, "w1", {keys.SET_UP_QUEUE: "another"})
    world.run_on("w1")
    assert not world.workers["w1"].reads


def test_set_up_names_what_stands_in_its_way():
    world = without_queue(namespace=False)
    world.workers["w1"].unreadable.append(kinds.NAMESPACE)
    world.settle()
    assert "may not get namespaces" in world.check["message"]

    world.workers["w1"].unreadable.clear()
    world.workers["w1"].unwritable.append(kinds.NAMESPACE)
    world.settle()
    assert "may not create namespaces" in world.check["message"]

    world.workers["w1"].delete(kinds.CLUSTER_QUEUE, "", QUEUE)
    world.settle()
    assert f"it has no ClusterQueue {QUEUE}" in world.check["message"]
    assert not world.workers["w1"].all(kinds.NAMESPACE)


@pytest.mark.parametrize(
    "pod",
    [
        {"volumes": [{"secret": {"secretName": "x"}}]},
        {"volumes": [{"projected": {"sources": [{"secret": X}]}}]},
        {"volumes": [{"csi": {"nodePublishSecretRef": X}}]},
        {"imagePullSecrets": [X]},
        {"initContainers": [{"envFrom": [{"secretRef": X}]}]},
        {"initContainers": [{"env": [{"valueFrom": {"secretKeyRef": X}}]}]},
    ],
)
def test_an_unlabelled_secret_is_repeated_nowhere_though_a_config_map_of_its_name_travels(pod):
    world = World(pod, {"envFrom": [{"configMapRef": X}]})
    world.manager.put(CONFIG_MAP, "x")
    secret = world.manager.put(SECRET, "x", data={"token": "c2VjcmV0"})
    world.workers["w1"].put(SECRET, "x")

    world.run_on("w1")

    assert len(world.workers["w1"].all(CONFIG_MAP)) == 1
    sites = (world.manager, *world.workers.values())
    written = [obj for site in sites for obj in site.history.values()]
    assert [obj for obj in written if "c2VjcmV0" in repr(obj)] == [secret]
