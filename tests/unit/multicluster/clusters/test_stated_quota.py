from fractions import Fraction
from random import Random
from types import SimpleNamespace

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.quantity import MAX_AMOUNT, parse_amount
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.objects import annotations_of, clone
from dispatcher.api.store import ClusterView, Stored
from dispatcher.multicluster.clusters.stated_quota import AUTOMATION, decide_quota
from dispatcher.multicluster.clusters.worker_quotas import WorkerQueues, quotas_in
from tests.simulation import manifests
from tests.simulation.cluster.api_server import ApiServer
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE


def view_of(server):
    view = ClusterView()
    for kind, objects in server.objects.items():
        for obj in objects.values():
            view.store(kind).put(Stored(clone(obj)))
    return view


def set_quota(server, *groups, name=QUEUE):
    """Each group is {flavor: {resource: quota}}."""
    spec = [
        {
            "flavors": [
                {
                    "name": flavor,
                    "resources": [{"name": r, "nominalQuota": str(q)} for r, q in quotas.items()],
                }
                for flavor, quotas in group.items()
            ]
        }
        for group in groups
    ]
    server.patch(CLUSTER_QUEUE, "", name, {"spec": {"resourceGroups": spec}})


class Fleet:
    def __init__(self, share="100", **quotas):
        loop = SimpleNamespace(now=0.0)
        self.manager = ApiServer("manager", loop)
        self.workers = {name: ApiServer(name, loop) for name in quotas}
        self.down = set()
        manifests.install_queue(self.manager, 50, False, list(quotas))
        for name, quota in quotas.items():
            manifests.install_queue(self.workers[name], quota, False)
        self.annotate({keys.QUOTA_SHARE: share})

    def annotate(self, entries, kind=CLUSTER_QUEUE, name=QUEUE):
        self.manager.patch(kind, "", name, {"metadata": {"annotations": entries}})

    def _queues_of(self, name):
        if name in self.down:
            return WorkerQueues(ClusterView(), "not active")
        return WorkerQueues(view_of(self.workers[name]))

    @property
    def queue(self):
        """Once the decision has nothing more to write: the spec, and then the status."""
        for _ in range(2):
            for write in decide_quota(view_of(self.manager), self._queues_of, QUEUE, 0.0):
                self.manager.patch(
                    write.kind, "", QUEUE, write.patch, subresource=write.subresource
                )
        assert decide_quota(view_of(self.manager), self._queues_of, QUEUE, 9.0) == []
        return self.manager.get(CLUSTER_QUEUE, "", QUEUE)

    @property
    def quotas(self):
        return [quota["nominalQuota"] for _, quota in quotas_in(self.queue)]

    @property
    def message(self):
        return find_condition(self.queue, AUTOMATION)["message"]


def test_a_queue_that_has_not_opted_in_is_left_alone():
    fleet = Fleet(None, a=1)
    before = fleet.manager.version
    assert fleet.quotas == ["50"]
    assert fleet.manager.version == before


def test_kueues_own_field_opts_in_and_opting_out_keeps_the_quota():
    fleet = Fleet(None, a=1, b=2)
    fleet.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"quotaManagement": "Automated"}})
    assert fleet.quotas == ["3"]
    fleet.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"quotaManagement": "Manual"}})
    assert fleet.quotas == ["3"]
    assert not annotations_of(fleet.queue)
    assert find_condition(fleet.queue, AUTOMATION) is None


def test_the_queues_factor_wins_over_the_configs():
    fleet = Fleet("50", a=10)
    fleet.annotate({keys.QUOTA_FACTOR: "3"}, MULTIKUEUE_CONFIG, CHECK)
    assert fleet.quotas == ["15"]
    fleet.annotate({keys.QUOTA_FACTOR: "1.1"})
    assert fleet.quotas == ["5500m"]


def test_one_flavor_takes_all_of_the_workers_and_several_go_by_name():
    fleet = Fleet("50", a=0, b=0)
    set_quota(fleet.manager, {"any": {"memory": 0}}, {"a100": {"gpu": 0}, "h100": {"gpu": 0}})
    set_quota(fleet.workers["a"], {"spot": {"memory": "3Gi"}, "a100": {"memory": "1Gi", "gpu": 5}})
    set_quota(fleet.workers["b"], {"h100": {"gpu": 8, "tpu": 1}, "t4": {"gpu": 100}})
    assert fleet.quotas == ["2Gi", "2", "4"]
    assert "does not cover: t4 gpu, tpu" in fleet.message


def test_a_workers_queue_counts_once_and_only_if_jobs_can_reach_it():
    fleet = Fleet(a=4, b=8)
    second = {"metadata": {"namespace": "other", "name": QUEUE}, "spec": {"clusterQueue": QUEUE}}
    for server in (fleet.manager, fleet.workers["a"]):
        server.create(LOCAL_QUEUE, second)
    fleet.workers["b"].delete(LOCAL_QUEUE, NAMESPACE, QUEUE)
    assert fleet.quotas == ["4"]
    assert "No queue with quota for it is on: b" in fleet.message

    if fleet.manager.get(MULTIKUEUE_CLUSTER, "", "b") is None:
        fleet.manager.create(MULTIKUEUE_CLUSTER, {"metadata": {"name": "b"}})
    fleet.annotate({keys.SET_UP_QUEUE: QUEUE}, MULTIKUEUE_CLUSTER, "b")
    assert fleet.quotas == ["12"]


@pytest.mark.parametrize(
    "memory", [None, "", "[1]", '{"b": 1}', '{"b": {"*": []}}', '{"b": {"*": {"cpu": "many"}}}']
)
def test_quota_only_grows_while_a_worker_has_never_been_read(memory):
    fleet = Fleet(a=4, b=8)
    fleet.annotate({keys.WORKER_QUOTAS: memory})
    fleet.down.add("b")
    assert fleet.quotas == ["50"]
    assert "until these have been read: b (not active)" in fleet.message
    set_quota(fleet.workers["a"], {"flavor": {"cpu": 60}})
    assert fleet.quotas == ["60"]


def test_a_worker_that_leaves_the_config_takes_its_part_along_even_when_it_is_down():
    fleet = Fleet(a=4, b=8)
    assert fleet.quotas == ["12"]
    fleet.down.add("b")
    fleet.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"clusters": ["a"]}})
    assert fleet.quotas == ["4"]


def test_a_worker_that_the_config_selects_by_label_counts():
    fleet = Fleet(a=4, b=8)
    fleet.manager.delete(MULTIKUEUE_CLUSTER, "", "b")
    fleet.manager.create(MULTIKUEUE_CLUSTER, {"metadata": {"name": "b", "labels": {"tier": "1"}}})
    fleet.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"clusters": ["a"]}})
    fleet.annotate({keys.WORKER_SELECTOR: "tier=1"}, MULTIKUEUE_CONFIG, CHECK)
    assert fleet.quotas == ["12"]


def test_the_quota_stays_valid_beside_a_lending_limit_and_huge_workers():
    fleet = Fleet(a=4, b=0)
    queue = clone(fleet.manager.get(CLUSTER_QUEUE, "", QUEUE))
    next(quotas_in(queue))[1]["lendingLimit"] = "10"
    fleet.manager.patch(CLUSTER_QUEUE, "", QUEUE, {"spec": queue["spec"]})
    assert fleet.quotas == ["10"]
    assert "lendingLimit: cpu" in fleet.message
    set_quota(fleet.workers["b"], {"flavor": {"cpu": "9E"}})
    assert parse_amount("cpu", *fleet.quotas) == MAX_AMOUNT - 1


def test_a_bad_value_or_a_missing_config_changes_nothing_and_says_so():
    fleet = Fleet("a third", a=4)
    assert fleet.quotas == ["50"]
    assert f"{keys.QUOTA_SHARE} of ClusterQueue queue must be a percentage" in fleet.message
    fleet.annotate({keys.QUOTA_SHARE: "33"})
    fleet.annotate({keys.WORKER_SELECTOR: "a in ("}, MULTIKUEUE_CONFIG, CHECK)
    assert fleet.quotas == ["50"]
    assert keys.WORKER_SELECTOR in fleet.message
    fleet.manager.delete(MULTIKUEUE_CONFIG, "", CHECK)
    assert fleet.quotas == ["50"]
    assert "no dispatch check" in fleet.message


@pytest.mark.parametrize("seed", range(20))
def test_the_quota_is_always_the_share_of_what_each_worker_last_had(seed):
    random = Random(seed)
    last = {name: random.randint(0, 99) for name in "abc"}
    share = random.randint(0, 100)
    fleet = Fleet(str(share), **last)
    for _ in range(15):
        [quota] = fleet.quotas
        assert parse_amount("cpu", quota) == int(sum(last.values()) * Fraction(share) * 10)
        name = random.choice("abc")
        if random.random() < 0.5:
            fleet.down ^= {name}
        elif name not in fleet.down:
            last[name] = random.randint(0, 99)
            set_quota(fleet.workers[name], {"flavor": {"cpu": last[name]}})
