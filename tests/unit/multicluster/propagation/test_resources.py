import re

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.names import DNS_SUBDOMAIN
from dispatcher.api.kinds import CONFIG_MAP, JOB, MULTIKUEUE_CLUSTER, SECRET, SERVICE, WORKLOAD
from dispatcher.api.objects import annotations_of, key_of, labels_of, name_of, uid_of
from dispatcher.api.placement import Placement, decode, encode
from dispatcher.api.reports.history import read_history
from dispatcher.jobframework.workload.matching import mismatch
from dispatcher.multicluster.remote.reconciler import decide_remote
from tests.simulation.manifests import NAMESPACE
from tests.unit.multicluster.propagation.world import BATCH_JOB, World

TRAVELS = {keys.TRAVEL: "true"}
HEADLESS = {"clusterIP": "None", "selector": {"job-name": "a"}}


def using(kind, name="x", **options):
    field = "secretRef" if kind is SECRET else "configMapRef"
    return World(container={"envFrom": [{field: {"name": name, **options}}]})


def referred_to(job):
    [source] = job["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    return next(iter(source.values()))["name"]


def ending_of(world):
    return read_history(world.workload).attempts[-1]["reason"]


def test_a_job_that_refers_to_nothing_costs_no_read_and_no_record():
    world = World()
    world.run_on("w1")
    assert [site.reads for site in (world.manager, *world.workers.values())] == [[], [], []]
    assert not world.placement.propagated
    assert world.placement.home is None


@pytest.mark.parametrize("name", ["x", "x" * 253, "x" * 241 + "." + "y" * 11])
def test_the_job_and_its_workload_copy_name_the_same_copy(name):
    world = using(CONFIG_MAP, name)
    world.manager.put(CONFIG_MAP, name, data={"a": "1"}, binaryData={"b": "AA=="})
    own = world.workers["w1"].put(CONFIG_MAP, name, data={"a": "own"})

    job = world.run_on("w1")

    site = world.workers["w1"]
    [copy], sent = site.all(WORKLOAD), site.get(CONFIG_MAP, NAMESPACE, referred_to(job))
    assert not mismatch(BATCH_JOB, job, copy)
    assert (sent["data"], sent["binaryData"]) == ({"a": "1"}, {"b": "AA=="})
    assert sent["metadata"]["ownerReferences"][0]["uid"] == uid_of(copy)
    assert int(sent["metadata"]["resourceVersion"]) < int(job["metadata"]["resourceVersion"])
    assert site.get(CONFIG_MAP, NAMESPACE, name) == own
    assert not world.workers["w2"].all(CONFIG_MAP)
    for each in (*site.all(CONFIG_MAP), *world.manager.all(CONFIG_MAP)):
        assert len(name_of(each)) <= 253
        assert re.fullmatch(DNS_SUBDOMAIN, name_of(each))


def test_a_later_attempt_has_the_same_content_under_another_name():
    world = using(SECRET)
    world.manager.put(SECRET, "x", TRAVELS, data={"a": "MQ=="})
    first = referred_to(world.run_on("w1"))
    world.manager.delete(SECRET, NAMESPACE, "x")

    world.evict("w1")
    assert not world.workers["w1"].all(SECRET)
    second = referred_to(world.run_on("w1"))

    assert first != second
    assert world.workers["w1"].get(SECRET, NAMESPACE, second)["data"] == {"a": "MQ=="}


def test_copies_go_with_a_stopped_job_although_the_record_never_moves_on():
    world = using(SECRET)
    world.manager.put(SECRET, "x", TRAVELS)
    world.run_on("w1")
    site = world.workers["w1"]
    world.manager.patch(WORKLOAD, *world.key, {"spec": {"active": False}})
    world.decide_on_manager()
    for kind in (JOB, WORKLOAD):
        site.delete(kind, *key_of(*site.all(kind)))

    world.decide_on("w1")

    assert world.placement.phase == "Stopping"
    assert not site.all(SECRET)


def test_a_snapshot_that_was_made_before_a_crash_is_kept():
    world = using(CONFIG_MAP)
    world.manager.put(CONFIG_MAP, "x", data={"a": "1"})
    world.decide_on_manager()
    before = world.workload
    world.decide_on_manager()
    assert world.placement.propagated
    world.manager.objects[WORKLOAD][world.key] = before
    world.manager.patch(CONFIG_MAP, NAMESPACE, "x", {"data": {"a": "2"}})

    world.run_on("w1")

    assert [each["data"] for each in world.workers["w1"].all(CONFIG_MAP)] == [{"a": "1"}]


def test_a_lost_snapshot_is_taken_anew_and_reported():
    world = using(CONFIG_MAP)
    world.manager.put(CONFIG_MAP, "x", data={"a": "1"})
    world.settle()
    world.manager.delete(CONFIG_MAP, *key_of(world.manager.all(CONFIG_MAP)[-1]))
    world.admit("w1")

    world.race_again()

    assert ending_of(world) == "SnapshotLost"
    world.run_on("w2")
    assert [each["data"] for each in world.workers["w2"].all(CONFIG_MAP)] == [{"a": "1"}]


def test_no_metadata_of_a_secret_travels_and_no_cluster_acts_on_its_type():
    world = using(SECRET)
    token = "kubernetes.io/service-account-token"
    world.manager.put(SECRET, "x", TRAVELS | {"sync": "all"}, data={"a": "MQ=="}, type=token)
    world.annotate(SECRET, "x", {"kubectl.kubernetes.io/last-applied-configuration": "MQ=="})
    world.run_on("w1")
    for each in (world.manager.all(SECRET)[-1], *world.workers["w1"].all(SECRET)):
        assert each["type"] == "Opaque"
        assert not labels_of(each).keys() & {keys.TRAVEL, "sync"}
        assert annotations_of(each).keys() <= {keys.WORKLOAD_NAME}


@pytest.mark.parametrize(
    ("kind", "labels", "advice"),
    [
        (SECRET, {}, f"an administrator to run kubectl -n team label secret x {keys.TRAVEL}=true"),
        (SECRET, {keys.TRAVEL: "yes"}, f"{keys.TRAVEL}=true"),
        (CONFIG_MAP, {keys.TRAVEL: "False"}, "label turns off propagation"),
        (
            CONFIG_MAP,
            {keys.TRAVEL: "false"},
            f"an administrator to run kubectl -n team label configmap x {keys.TRAVEL}-",
        ),
    ],
)
def test_what_may_not_leave_stays_until_its_label_is_mended(kind, labels, advice):
    world = using(kind)
    world.manager.put(kind, "x", labels, data={"a": "MQ=="})
    world.workers["w2"].put(kind, "x")
    world.settle()
    assert advice in world.check["message"]
    assert len(world.manager.all(kind)) == 1
    assert not world.workers["w1"].all(WORKLOAD)
    assert keys.CARGO not in annotations_of(world.workers["w2"].all(WORKLOAD)[0])

    world.annotate(kind, "x", TRAVELS, "labels")

    job = world.run_on("w2")
    assert referred_to(job) != "x"
    assert not mismatch(BATCH_JOB, job, world.workers["w2"].all(WORKLOAD)[0])


@pytest.mark.parametrize("mark", ["true", "", "maybe"])
def test_an_untrusted_worker_uses_its_own_secret(mark):
    world = using(SECRET)
    world.annotate(MULTIKUEUE_CLUSTER, "w1", {keys.UNTRUSTED: mark}, "labels")
    world.manager.put(SECRET, "x", TRAVELS, data={"a": "MQ=="})
    own = world.workers["w1"].put(SECRET, "x")

    assert referred_to(world.run_on("w1")) == "x"
    assert world.workers["w1"].all(SECRET) == [own]


def test_no_secret_leaves_on_the_word_of_a_stale_cache():
    world = using(SECRET)
    world.manager.put(SECRET, "x", TRAVELS, data={"a": "MQ=="})
    world.settle()
    world.admit("w1")
    world.decide_on_manager()
    world.refresh()
    steps = decide_remote(world.view, "w1", world.key, world.now)

    world.annotate(MULTIKUEUE_CLUSTER, "w1", {keys.UNTRUSTED: "true"}, "labels")
    world.perform(world.workers["w1"], steps)

    world.race_again()
    assert ending_of(world) == "CargoChanged"
    assert not any(
        each["kind"] in ("Secret", "Job") for each in world.workers["w1"].history.values()
    )


def test_a_deleted_copy_is_put_back_unless_the_worker_has_lost_our_trust():
    world = using(SECRET)
    world.manager.put(SECRET, "x", TRAVELS, data={"a": "MQ=="})
    name, site = referred_to(world.run_on("w1")), world.workers["w1"]
    site.delete(SECRET, NAMESPACE, name)
    world.settle(0)
    assert site.delete(SECRET, NAMESPACE, name)

    world.annotate(MULTIKUEUE_CLUSTER, "w1", {keys.UNTRUSTED: "true"}, "labels")
    world.settle(0)

    assert not site.all(SECRET)
    assert site.all(JOB)


def test_a_service_keeps_its_name_and_nothing_that_reaches_beyond_the_job():
    world = World(annotations={keys.SERVICE: "peers"})
    spec = {
        "clusterIP": "None",
        "selector": {"app": "x", "batch.kubernetes.io/controller-uid": "the manager's"},
        "ports": [{"port": 80, "nodePort": 30080}],
        "externalIPs": ["192.0.2.1"],
    }
    world.manager.put(SERVICE, "peers", spec=spec)

    world.run_on("w1")

    assert len(world.manager.all(SERVICE)) == 1
    assert world.workers["w1"].get(SERVICE, NAMESPACE, "peers")["spec"] == {
        "clusterIP": "None",
        "selector": {"app": "x", keys.WORKLOAD_UID: uid_of(world.workload), keys.ATTEMPT: "1"},
        "ports": [{"port": 80}],
        "publishNotReadyAddresses": False,
    }


def test_a_worker_whose_service_has_the_name_is_passed_over():
    world = World(annotations={keys.SERVICE: "peers"})
    world.manager.put(SERVICE, "peers", spec=HEADLESS)
    world.workers["w1"].put(SERVICE, "peers")
    world.workers["w2"].put(SERVICE, "peers", {keys.WORKLOAD_UID: "other"})
    world.settle()
    assert "w1: it has its own Service named peers" in world.check["message"]
    assert "w2: it has another job's Service named peers" in world.check["message"]


@pytest.mark.parametrize("spec", [HEADLESS | {"clusterIP": "10.0.0.1"}, {"clusterIP": "None"}])
def test_a_service_that_cannot_be_propagated_is_rejected(spec):
    world = World(annotations={keys.SERVICE: "peers"})
    world.manager.put(SERVICE, "peers", spec=spec)
    world.settle()
    assert world.check["state"] == "Rejected"
    assert "Service peers cannot be propagated" in world.check["message"]


@pytest.mark.parametrize(("text", "state"), [("é", "Pending"), ("éa", "Rejected")])
def test_the_limit_on_size_counts_bytes(text, state):
    world = World(container={"envFrom": [{"configMapRef": {"name": name}} for name in "xy"]})
    world.manager.put(CONFIG_MAP, "x", data={"a": "a" * ((4 << 20) - 3)})
    world.manager.put(CONFIG_MAP, "y", data={"a": text}, binaryData={"b": "AA=="})
    world.settle(0)
    assert world.check["state"] == state
    assert len(world.manager.all(CONFIG_MAP)) == (2 if state == "Rejected" else 4)


@pytest.mark.parametrize(("denied", "verb"), [("unreadable", "get"), ("unwritable", "create")])
def test_a_permission_that_the_manager_lacks_at_home_is_named(denied, verb):
    world = using(CONFIG_MAP)
    world.manager.put(CONFIG_MAP, "x")
    getattr(world.manager, denied).append(CONFIG_MAP)
    world.settle()
    assert f"may not {verb} configmaps" in world.check["message"]
    assert not world.placement.nominated

    getattr(world.manager, denied).clear()
    assert referred_to(world.run_on("w1")) != "x"


def test_secrets_stay_behind_where_the_manager_may_not_read_them():
    world = using(SECRET)
    world.manager.put(SECRET, "x", TRAVELS)
    world.manager.unreadable.append(SECRET)
    world.workers["w2"].put(SECRET, "x")
    world.settle()
    assert "w1: it lacks Secret x" in world.check["message"]
    assert keys.SECRET_SENDER_ROLE in world.check["message"]

    assert referred_to(world.run_on("w2")) == "x"
    world.settle(0)
    assert "only that worker's own Secrets" in world.check["message"]

    world.manager.unreadable.clear()
    world.evict("w2")
    assert referred_to(world.run_on("w1")) != "x"


def test_the_record_holds_the_most_that_a_job_may_refer_to_and_reads_older_ones():
    names = [f"{number:0253}" for number in range(33)]
    full = Placement(
        nominated=names[:20],
        failures=dict.fromkeys(names, (99, 1e10)),
        unconfirmed=[(name, 99) for name in names],
        propagated={f"ConfigMap {name}": "packed" for name in names},
        home=(names[0], 2),
    )
    text = encode(full)
    assert len(text) < 32_768
    assert (decode(text).propagated, decode(text).home) == (full.propagated, full.home)
    assert decode('{"v":1,"attempt":1}') == Placement()
