from random import Random

import pytest

from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE
from dispatcher.api.store import ClusterView, Stored
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.multicluster.clusters.demand import Demand, PodSetDemand, hourly_cost, read_demand
from dispatcher.multicluster.clusters.fit import has_room, ran_in_other_flavor, why_never_fits
from dispatcher.multicluster.clusters.members import Member
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.scheduler import model
from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.objects.read.queues import read_cohort, read_groups

GPU, AGENT = "nvidia.com/gpu", AgentReport()


def groups(limits=(), **flavors):
    listed = [
        {"name": name, "resources": [{"name": GPU, "nominalQuota": quota, **dict(limits)}]}
        for name, quota in flavors.items()
    ]
    return {"resourceGroups": [{"coveredResources": [GPU], "flavors": listed}]}


def put(view, kind, name, spec, **fields):
    metadata = {"name": name, "uid": name, "resourceVersion": "1"}
    metadata |= {"namespace": "team"} if kind.namespaced else {}
    view.store(kind).put(Stored({"metadata": metadata, "spec": spec, **fields}))


def worker(spec, **fields):
    view = ClusterView()
    for kind in QUEUE_KINDS:
        view.store(kind).synced = True
    put(view, LOCAL_QUEUE, "queue", {"clusterQueue": "main"})
    put(view, CLUSTER_QUEUE, "main", spec, **fields)
    return view


def needs(*amounts, flavors=(), resource=GPU):
    pod_sets = tuple(PodSetDemand({resource: amount}, 1, 1) for amount in amounts)
    return Demand("team", "queue", pod_sets, flavors)


def test_a_pod_set_must_fit_in_one_flavor_and_all_of_them_in_all():
    view = worker(groups(small=2, large=4))
    assert why_never_fits(view, AGENT, needs(4, 2)) == ""
    assert why_never_fits(view, AGENT, needs(5)) == (
        f"offers at most 4 {GPU} in large or 2 {GPU} in small, and the job needs 5 {GPU}"
    )
    assert "at most 6" in why_never_fits(view, AGENT, needs(4, 3))


def test_a_job_that_may_shrink_is_judged_by_its_smallest_size():
    demand = Demand("team", "queue", (PodSetDemand({GPU: 1}, 100, 2),))
    assert why_never_fits(worker(groups(a=2)), AGENT, demand) == ""
    assert "needs 2" in why_never_fits(worker(groups(a=1)), AGENT, demand)


def test_a_required_flavor_must_be_there_and_be_large_enough():
    view = worker(groups(small=2, large=4))
    assert why_never_fits(view, AGENT, needs(3, flavors=("large",))) == ""
    assert "2 nvidia.com/gpu in small" in why_never_fits(view, AGENT, needs(3, flavors=("small",)))
    assert "has no flavor x" in why_never_fits(view, AGENT, needs(1, flavors=("x",)))


def test_stock_kueue_gets_a_required_flavor_only_where_it_has_no_choice():
    demand, several = needs(1, flavors=("a",)), worker(groups(a=1, b=1))
    assert why_never_fits(worker(groups(a=1)), None, demand) == ""
    assert "only a kfleet agent" in why_never_fits(several, None, demand)
    for view in (several, ClusterView()):
        assert ran_in_other_flavor(view, demand, {"b"})
        assert not ran_in_other_flavor(view, demand, {"a", "of-another-group"})


def test_a_resource_without_quota_rules_a_worker_out_only_if_it_surely_counts_it():
    view, demand = worker(groups(a=1)), needs(1, resource="example.com/fpga")
    assert why_never_fits(view, AGENT, demand).startswith("offers no example.com/fpga")
    assert why_never_fits(view, AgentReport(("example.com/",)), demand) == ""
    assert why_never_fits(view, None, demand) == ""


@pytest.mark.parametrize("doubt", ["missing", "stopped", "unread", "cohorts", "cycle", "malformed"])
def test_when_unsure_a_worker_is_included(doubt):
    spec = groups(a=1) | {"cohortName": "pool"}
    view = worker(spec)
    assert why_never_fits(view, AGENT, needs(2))
    match doubt:
        case "missing":
            view.store(LOCAL_QUEUE).remove(("team", "queue"))
        case "stopped":
            put(view, CLUSTER_QUEUE, "main", spec | {"stopPolicy": "Hold"})
        case "unread":
            view.store(CLUSTER_QUEUE).synced = False
        case "cohorts":
            view.store(COHORT).synced = False
        case "cycle":
            put(view, COHORT, "pool", {"parentName": "pool"})
        case "malformed":
            put(view, CLUSTER_QUEUE, "main", groups(a="lots"))
    assert why_never_fits(view, AGENT, needs(2)) == ""


@pytest.mark.parametrize("seed", range(60))
def test_a_job_may_fit_just_when_an_idle_engine_admits_it(seed):
    random, engine = Random(seed), Engine(model.Settings())
    engine.set_flavor(model.Flavor("a"))
    engine.set_namespace("team", {})
    engine.set_local_queue(model.LocalQueue(model.Key("team", "queue"), "main"))

    def draw(has_parent):
        nominal = random.randint(0, 5)
        limits = {
            "borrowingLimit": random.randint(0, 6),
            "lendingLimit": random.randint(0, nominal),
        }
        kept = [each for each in limits.items() if has_parent and random.random() < 0.4]
        return groups(kept, a=nominal)

    view = worker({})
    for name, parent in (("root", ""), ("left", "root"), ("right", "root")):
        put(view, COHORT, name, draw(parent) | {"parentName": parent})
        engine.set_cohort(read_cohort(view.get(COHORT, "", name)))
    for name in ("main", "second", "third"):
        parent = random.choice(("root", "left", "right", "implicit"))
        spec = draw(parent) | {"cohortName": parent}
        put(view, CLUSTER_QUEUE, name, spec)
        queue = model.ClusterQueue(name, read_groups(spec, []), parent, namespace_selector={})
        engine.set_cluster_queue(queue)

    for amount in range(1, 25):
        key, pod_set = model.Key("team", f"w{amount}"), model.PodSet("main", 1, {GPU: amount})
        engine.set_workload(model.Workload(key, key.name, "queue", (pod_set,)))
        admitted = any(isinstance(each, model.Admit) for each in engine.cycle(0).decisions)
        engine.remove_workload(key)
        assert admitted == (why_never_fits(view, AGENT, needs(amount)) == ""), amount


def test_room_is_read_from_the_queues_status():
    status = {"flavorsReservation": [{"name": "a", "resources": [{"name": GPU, "total": "3"}]}]}
    assert has_room(worker(groups(a=4), status=status), needs(1)) is True
    assert has_room(worker(groups(a=4), status=status), needs(2)) is False
    assert has_room(worker(groups(a=4) | {"cohortName": "pool"}, status=status), needs(2)) is None


def test_a_jobs_cost_is_its_requests_times_the_prices():
    resources = {"requests": {"cpu": "500m", "memory": "4Gi"}, "limits": {GPU: 1}}
    pod_set = {"count": 3, "template": {"spec": {"containers": [{"resources": resources}]}}}
    demand = read_demand({"metadata": {"namespace": "team"}, "spec": {"podSets": [pod_set]}})
    assert hourly_cost(demand, Member({}, {"cpu": 0.1, "memory": 0.01, GPU: 2})) == 6.27
    assert hourly_cost(demand, Member({})) == 0
    assert hourly_cost(demand, Member({}, problem="unreadable")) > 1e300


def test_a_resource_that_the_agent_does_not_count_as_asked_rules_no_worker_out():
    view = worker(groups(small=2))
    assert why_never_fits(view, AGENT, needs(3))
    assert why_never_fits(view, AgentReport(uncounted=("nvidia.com/",)), needs(3)) == ""
