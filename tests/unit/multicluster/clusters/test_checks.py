import pytest

from dispatcher.api.actions import Patch, RecordEvent
from dispatcher.api.keys import DISPATCH_CONTROLLER
from dispatcher.api.kinds import ADMISSION_CHECK, KUEUE_GROUP, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.store import ClusterView, Stored
from dispatcher.multicluster.clusters.checks import decide_check, decide_cluster
from dispatcher.multicluster.clusters.health import Health, connecting

HEALTHY = Health("healthy", "Active", "connected", 0.0)
LOST = Health("lost", "Unauthorized", "wrong token", 0.0)
PARAMETERS = {"apiGroup": KUEUE_GROUP, "kind": "MultiKueueConfig", "name": "all"}


def put(view, kind, name, **fields):
    metadata = {"name": name, "uid": name, "resourceVersion": "1"}
    view.store(kind).put(Stored({"metadata": metadata, **fields}))


def add_cluster(view, name, health):
    put(view, MULTIKUEUE_CLUSTER, name)
    patch = decide_cluster(view, name, health, 1.0)[0].patch
    put(view, MULTIKUEUE_CLUSTER, name, status=patch["status"])


def test_a_clusters_condition_is_written_only_when_it_changes():
    view = ClusterView()
    add_cluster(view, "a", HEALTHY)
    assert decide_cluster(view, "a", HEALTHY, 9.0) == []
    assert decide_cluster(view, "a", connecting(9.0), 9.0) == []
    assert [type(action) for action in decide_cluster(view, "a", LOST, 9.0)] == [Patch, RecordEvent]
    assert decide_cluster(view, "gone", LOST, 9.0) == []


@pytest.mark.parametrize(
    ("parameters", "clusters", "status", "reason", "words"),
    [
        (PARAMETERS, ["up"], "True", "Active", "every cluster"),
        (PARAMETERS, ["up", "down"], "True", "SomeActiveClusters", "down (Unauthorized)"),
        (PARAMETERS, ["down", "typo"], "False", "NoUsableClusters", "typo (no such"),
        (PARAMETERS | {"name": "other"}, ["up"], "False", "BadConfig", "other does not exist"),
        (PARAMETERS | {"kind": "Secret"}, ["up"], "False", "BadConfig", "must name"),
        (None, ["up"], "False", "BadConfig", "must name"),
    ],
)
def test_a_check_needs_a_config_with_an_active_cluster(parameters, clusters, status, reason, words):
    view = ClusterView()
    add_cluster(view, "up", HEALTHY)
    add_cluster(view, "down", LOST)
    put(view, MULTIKUEUE_CONFIG, "all", spec={"clusters": clusters})
    spec = {"controllerName": DISPATCH_CONTROLLER, "parameters": parameters}
    put(view, ADMISSION_CHECK, "dispatch", spec=spec)

    [write] = decide_check(view, "dispatch", 1.0)

    [condition] = write.patch["status"]["conditions"]
    assert (condition["status"], condition["reason"]) == (status, reason)
    assert words in condition["message"]
    put(view, ADMISSION_CHECK, "dispatch", spec=spec, status=write.patch["status"])
    assert decide_check(view, "dispatch", 9.0) == []


def test_another_controllers_check_is_left_alone():
    view = ClusterView()
    put(view, ADMISSION_CHECK, "budget", spec={"controllerName": "example.com/budget"})
    assert decide_check(view, "budget", 1.0) == []
