"""The verbs for queues, Workloads and workers, from the command line to a cluster in memory."""

from contextlib import nullcontext

import orjson
import pytest

from dispatcher.api import kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.objects import clone, key_of, owner_reference
from kfleet.cli.options import Connection
from kfleet.client.admin import manifests
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.workers import maintenance
from kfleet.client.errors import KfleetError
from kfleet.client.session import Session
from kfleet.main import run
from tests.unit.client.admin.objects import build

STORED = {"uid": "1", "resourceVersion": "1", "creationTimestamp": "2020-01-01T00:00:00Z"}


class Cluster:
    """Serves fixed objects, and records each write without applying it."""

    def __init__(self):
        self.objects = []
        self.writes = []

    def add(self, obj, **conditions):
        obj["metadata"] |= STORED
        for name, since in conditions.items():
            set_condition(obj, Condition(name, True, "Ready", "fine"), since)
        self.objects.append(obj)
        return obj

    async def list(self, kind, *_, **__):
        return [clone(obj) for obj in self.objects if obj["kind"] == kind.name]

    async def get(self, kind, *key):
        return next((obj for obj in await self.list(kind) if key_of(obj) == key), None)

    async def request(self, method, path, body, **_):
        plural, name = path.split("/")[-2:]
        if method == "POST":
            self.writes.append((method, name, body["spec"]))
            return orjson.dumps(body)
        self.writes.append((method, plural, body.get("spec")))
        return orjson.dumps(next(obj for obj in self.objects if key_of(obj)[1] == name))


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    queue = cluster.add(manifests.worker_queue({"cpu": 8000}, "lab"), Active=0)
    queue["spec"]["cohortName"] = "all"
    queue["status"]["pendingWorkloads"] = 3
    cluster.add(manifests.local_queue("team", "lab", "main"), Active=0)
    cluster.add(manifests.local_queue("team", "gone", "broken"))
    cluster.add(build(kinds.RESOURCE_FLAVOR, "spot", spec={"nodeLabels": {"pool": "spot"}}))
    job = cluster.add(build(kinds.JOB, "train", "team"))
    waiting = cluster.add(build(kinds.WORKLOAD, "waiting", "team", spec={"queueName": "main"}))
    waiting["metadata"]["ownerReferences"] = [owner_reference(kinds.JOB, job)]
    done = build(kinds.WORKLOAD, "done", "team", spec={"queueName": "broken"})
    cluster.add(done, Admitted=100, Finished=300)
    cluster.add(build(kinds.MULTIKUEUE_CLUSTER, "east"), Active=0)
    monkeypatch.setattr(Connection, "open", lambda _: nullcontext(Session(cluster, "team")))
    return cluster


@pytest.fixture
def kfleet(cluster, capsys):
    def call(arguments, code=0):
        assert run(arguments.split()) == code
        printed = capsys.readouterr()
        return [" ".join(line.split()) for line in (printed.out + printed.err).splitlines()]

    return call


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("cq --status active", ["lab"]),
        ("lq --status inactive", ["broken"]),
        ("lq -c lab", ["main"]),
        ("rf", ["spot"]),
        ("wl -c lab", ["waiting"]),
        ("wl --status finished", ["done"]),
        ("wl --for jobs.batch/train", ["waiting"]),
    ],
)
def test_a_listing_is_filtered(kfleet, arguments, names):
    assert [line.partition("/")[2] for line in kfleet(f"list {arguments} -o name")] == names


def test_an_empty_listing_says_so(kfleet):
    assert kfleet("list cq --status inactive") == ["No ClusterQueues found."]


def test_each_kind_has_its_table(kfleet, monkeypatch):
    async def no_positions(*_):
        return {}

    monkeypatch.setattr("kfleet.client.jobs.runs.Runs.positions", no_positions)
    assert kfleet("list cq -o wide")[1].startswith("lab all - 3 0 Active ")
    assert kfleet("list lq")[2].startswith("broken gone 0 0 Unknown ")
    assert kfleet("list rf")[1].startswith("spot pool=spot ")
    assert kfleet("list wl")[2].startswith("done - broken - Finished 3m20s ")
    assert kfleet("cluster list")[1].startswith("east Active Open ")
    assert kfleet("quota")[1] == "all/ default-flavor cpu 8 0 0 0 3"


def test_a_description_has_the_spec_the_status_and_the_conditions(kfleet):
    *_, status, pending, title, condition = kfleet("describe cq lab")
    assert (status, pending, title) == ("Status:", "pendingWorkloads: 3", "Conditions:")
    assert condition.startswith("- Active=True (Ready, ")
    assert kfleet("describe rf spot")[-3:] == ["Spec:", "nodeLabels:", "pool: spot"]
    assert "State: Open" in kfleet("cluster describe east")


@pytest.mark.parametrize(
    ("arguments", "write"),
    [
        ("stop cq lab", ("PATCH", "clusterqueues", {"stopPolicy": "HoldAndDrain"})),
        ("stop lq main --keep-already-running", ("PATCH", "localqueues", {"stopPolicy": "Hold"})),
        ("stop wl waiting", ("PATCH", "workloads", {"active": False})),
        ("resume wl waiting", ("PATCH", "workloads", {"active": True})),
        ("create lq new -c lab", ("POST", "localqueues", {"clusterQueue": "lab"})),
        ("create lq new -c later -i", ("POST", "localqueues", {"clusterQueue": "later"})),
    ],
)
def test_a_verb_writes_only_its_own_field(kfleet, cluster, arguments, write):
    kfleet(arguments)
    assert cluster.writes == [write]


def test_a_cluster_queue_gets_every_setting(kfleet, cluster):
    kfleet(
        "create cq new --cohort all --queuing-strategy StrictFIFO --namespace-selector a=b,c "
        "--reclaim-within-cohort Any --preemption-within-cluster-queue LowerPriority "
        "--admission-check dispatch"
    )
    [(_, _, spec)] = cluster.writes
    terms = [{"key": "a", "operator": "In", "values": ["b"]}, {"key": "c", "operator": "Exists"}]
    assert spec == {
        "cohortName": "all",
        "queueingStrategy": "StrictFIFO",
        "namespaceSelector": {"matchExpressions": terms},
        "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
        "admissionChecksStrategy": {"admissionChecks": [{"name": "dispatch"}]},
    }


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        ("stop wl waiting done", 1, "Workload done has finished"),
        ("create lq new -c later", 3, 'there is no ClusterQueue "later"'),
        ("delete wl waiting", 2, "this also deletes job/train"),
    ],
)
def test_a_refused_verb_writes_nothing(kfleet, cluster, arguments, code, complaint):
    assert complaint in kfleet(arguments, code)[0]
    assert cluster.writes == []


def test_a_workload_is_deleted_after_its_job(kfleet, cluster):
    kfleet("delete wl waiting --yes")
    assert cluster.writes == [("DELETE", "jobs", None), ("DELETE", "workloads", None)]


def test_a_worker_is_removed_although_some_config_has_no_spec(kfleet, cluster):
    """Kueue's own CRD allows such a MultiKueueConfig."""
    cluster.add(build(kinds.MULTIKUEUE_CONFIG, "empty"))
    cluster.add(manifests.fleet_config(["east", "west"]))
    kfleet("cluster remove east")
    assert cluster.writes[-2:] == [
        ("PATCH", "multikueueconfigs", {"clusters": ["west"]}),
        ("DELETE", "multikueueclusters", None),
    ]


def test_a_config_with_no_spec_takes_a_first_worker():
    config = build(kinds.MULTIKUEUE_CONFIG, "fleet")
    manifests.add_member(config, "east")
    assert config["spec"] == {"clusters": ["east"]}


async def test_the_library_itself_refuses_a_reason_of_two_lines(cluster):
    changes = Changes(Session(cluster, "team"))
    with pytest.raises(KfleetError, match="on one line"):
        await maintenance.cordon(changes, ["east"], "a\nb")
    with pytest.raises(KfleetError, match="on one line"):
        await maintenance.drain(changes, "east", "a\nb", 0)
    assert cluster.writes == []
