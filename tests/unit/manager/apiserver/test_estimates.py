"""The estimates of a standby, which reads its caches, and of jobs that do not exist."""

import json
from types import SimpleNamespace

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.config import Configuration
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import key_of
from dispatcher.api.reports.estimates import NO_ESTIMATES
from dispatcher.api.store import ClusterView, Stored
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.view import DispatchView
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue, build_job
from manager.apiserver import estimates as estimates_module
from manager.apiserver.estimates import Estimates
from tests.unit.client.objects import BATCH_JOB, NOW


class Standby:
    """One local queue of 2 CPUs, which two namespaces share."""

    def __init__(self):
        self.view, self.version = ClusterView(), 0
        self.put(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, DEFAULT_FLAVOR))
        self.put(kinds.CLUSTER_QUEUE, build_cluster_queue("shared", 2))
        for namespace in ("team", "other"):
            local = build(kinds.LOCAL_QUEUE, "q", namespace, spec={"clusterQueue": "shared"})
            self.put(kinds.LOCAL_QUEUE, local)
        self.process = SimpleNamespace(
            admission=True,
            admitter=None,
            configuration=Configuration(),
            clock=SimpleNamespace(time=lambda: NOW),
            dispatch_view=lambda: DispatchView(self.view, None),
        )
        self.estimates = Estimates(self.process)

    def put(self, kind, obj):
        self.version += 1
        obj["metadata"] |= {
            "uid": obj["metadata"]["name"],
            "resourceVersion": str(self.version),
            "creationTimestamp": format_time(NOW - 100 + self.version),
        }
        self.view.store(kind).put(Stored(obj))

    def submit(self, namespace, name, limit=None, annotations=None, running=False, **spec):
        job = build_job(namespace, name, "q", requests=2)
        job["spec"] |= spec
        job["metadata"]["annotations"] |= annotations or {}
        job["metadata"]["labels"] |= {keys.MAX_EXECUTION_SECONDS: str(limit)} if limit else {}
        self.put(kinds.JOB, job)
        workload = new_workload(BATCH_JOB, job, dispatched=False)
        if running:
            assigned = {"name": "main", "count": 1, "flavors": {"cpu": DEFAULT_FLAVOR}}
            assignments = [assigned | {"resourceUsage": {"cpu": "2"}}]
            admission = {"clusterQueue": "shared", "podSetAssignments": assignments}
            workload["status"] = {"admission": admission}
            set_condition(workload, Condition("QuotaReserved", True, "QuotaReserved", ""), NOW - 60)
        self.put(kinds.WORKLOAD, workload)
        return key_of(workload)


@pytest.fixture
def standby(monkeypatch):
    monkeypatch.setattr(estimates_module, "_REUSE_FACTOR", 0)
    return Standby()


async def test_a_standby_follows_its_caches_and_names_no_job_of_another_namespace(standby):
    running = standby.submit("other", "secret-one", 600, running=True)
    standby.submit("other", "secret-two", 100)
    mine = standby.submit("team", "mine")

    [item] = await standby.estimates.of("team")
    assert item["start"] == format_time(NOW + 640)
    assert "secret" not in json.dumps([item, await standby.estimates.one(*mine)])
    assert len(await standby.estimates.of("")) == 2

    standby.view.store(kinds.WORKLOAD).remove(running)
    assert (await standby.estimates.one(*mine))["start"] == format_time(NOW + 100)
    with pytest.raises(ApiError, match="not in a queue's line"):
        await standby.estimates.one("team", "absent")


async def test_an_answer_is_reused_for_a_multiple_of_the_time_that_it_took(standby, monkeypatch):
    monkeypatch.setattr(estimates_module, "_REUSE_FACTOR", 10**9)
    standby.submit("team", "first")
    before = await standby.estimates.of("team")
    standby.submit("team", "second")
    assert await standby.estimates.of("team") == before


async def test_the_time_of_sbatch_counts_once_for_each_wave_of_an_array(standby):
    annotations = {keys.SUBMISSION: '{"seconds": 100}', keys.TASK_IDS: "1-3"}
    standby.submit("team", "array", annotations=annotations, running=True, completions=3)
    waiting = standby.submit("team", "next")
    assert (await standby.estimates.one(*waiting))["start"] == format_time(NOW + 240)


async def test_a_trial_is_estimated_in_the_namespace_of_the_path(standby):
    standby.submit("other", "running", 600, running=True)
    body = json.dumps(build_job("elsewhere", "trial", "q")).encode()
    assert (await standby.estimates.trial("team", body))["start"] == format_time(NOW + 540)
    assert (await standby.estimates.trial("elsewhere", body))["dependsOn"] == "Change"
    assert await standby.estimates.of("") == []
    invalid = build_job("team", "trial", "q", requests={"cpu": "many"})
    assert "many" in (await standby.estimates.trial("team", json.dumps(invalid).encode()))["reason"]


@pytest.mark.parametrize(
    "pod",
    [
        None,
        {"containers": []},
        {"containers": [{"name": "main", "resources": {"requests": {"cpu": [1]}}}]},
        {"containers": [{"name": "main"}], "tolerations": [{"key": 1}]},
        {"containers": [{"name": "main"}], "terminationGracePeriodSeconds": "long"},
    ],
)
async def test_a_malformed_trial_is_a_bad_request(standby, pod):
    body = json.dumps({"metadata": {}, "spec": {"template": {"spec": pod}}}).encode()
    for sent in (body, body[:-1]):
        with pytest.raises(ApiError, match="this takes a Job") as raised:
            await standby.estimates.trial("team", sent)
        assert raised.value.status == 400


async def test_beside_a_stock_kueue_there_are_no_estimates(standby):
    standby.process.admission = False
    with pytest.raises(ApiError, match="Kueue admits") as raised:
        await standby.estimates.of("team")
    assert raised.value.reason == NO_ESTIMATES
