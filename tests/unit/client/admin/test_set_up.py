"""What `init`, `team add` and `cluster` decide."""

import base64
import random
from fractions import Fraction

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.placement import Placement, Winner, write_placement
from kfleet.cli.admin.set_up import TeamFlags
from kfleet.client.admin import manifests
from kfleet.client.admin.changes import annotate, without_contents
from kfleet.client.admin.set_up import divide_shares
from kfleet.client.admin.team_policy import requests_to_set
from kfleet.client.admin.workers.adding import refuse_wrong_cluster
from kfleet.client.admin.workers.endpoints import AUTHORITY, Route, choose_endpoint, endpoint_of
from kfleet.client.admin.workers.maintenance import WorkerWorkloads, workloads_on
from kfleet.client.admin.workers.sizing import quota_from_nodes
from kfleet.client.errors import KfleetError
from kfleet.sandbox.manifests import GPU, build_node, resource_groups
from tests.unit.client.admin.objects import build
from tests.unit.multicluster.clusters.kubeconfigs import pem

OWN = {"server": "https://127.0.0.1:6443", AUTHORITY: pem("CERTIFICATE")}


def test_shares_add_up_to_the_whole_and_one_can_always_be_lowered():
    teams = {"a": Fraction(3, 10)}
    assert divide_shares(teams, "b", Fraction(1, 8))["shared"] == Fraction(23, 40)
    assert divide_shares(teams, "a", None) == teams | {"shared": Fraction(7, 10)}
    with pytest.raises(KfleetError, match=r"only 70% of the fleet is free \(a 30%\)"):
        divide_shares(teams, "b", Fraction(71, 100))
    with pytest.raises(KfleetError, match="needs a --share"):
        divide_shares(teams, "b", None)
    assert divide_shares({"a": Fraction(1), "b": Fraction(1)}, "a", Fraction(1, 2))["shared"] == 0


def test_a_config_holds_any_set_of_workers_within_its_limits():
    dice, config, wanted = random.Random(1), manifests.fleet_config([]), set()
    for step in range(400):
        name = f"w{dice.randrange(30)}"
        if dice.random() < (0.9 if step < 200 else 0):
            manifests.add_member(config, name)
            wanted.add(name)
        else:
            manifests.remove_member(config, name)
            wanted.discard(name)
        listed = config["spec"]["clusters"]
        selector = config["metadata"].get("annotations", {}).get(keys.WORKER_SELECTOR)
        selected = parse_selector(selector).requirements[0]["values"] if selector else []
        assert 1 <= len(listed) <= 20
        assert sorted([*listed, *selected]) == (sorted(wanted) or [manifests.NO_WORKER])


def test_a_full_config_keeps_an_administrators_own_selector():
    config = manifests.fleet_config(f"w{number}" for number in range(20))
    annotate(config, {keys.WORKER_SELECTOR: "tier=batch"})
    with pytest.raises(KfleetError, match="Give this one a --label"):
        manifests.add_member(config, "one-more")


def test_quota_counts_only_nodes_that_take_jobs():
    def node(spec, ready="True", **resources):
        built = build_node("n", {}, {"cpu": "3500m", "memory": "1Gi", **resources}) | {"spec": spec}
        built["status"]["conditions"][0]["status"] = ready
        return built

    def taint(key, effect="NoSchedule"):
        return {"taints": [{"key": key, "effect": effect}]}

    nodes = [
        node({}, **{"hugepages-2Mi": 0, "attachable-volumes-csi": 9}),
        node(taint(GPU), **{GPU: 8}),
        node(taint("spot", "PreferNoSchedule")),
        node(taint("node-role.kubernetes.io/control-plane")),
        node({"unschedulable": True}),
        node({}, ready="False"),
    ]
    assert quota_from_nodes(nodes, []) == {"cpu": 10500, "memory": 3 << 30, GPU: 8}


def test_quota_leaves_out_what_pods_other_than_jobs_hold():
    def pod(cpu, node="a", owner=("apps/v1", "DaemonSet"), metadata=None, **spec):
        container = {"name": "main", "resources": {"requests": {"cpu": cpu, "memory": "1Gi"}}}
        reference = {"apiVersion": owner[0], "kind": owner[1], "controller": True}
        return {
            "metadata": {"ownerReferences": [reference], **(metadata or {})},
            "spec": {"containers": [container], **({"nodeName": node} if node else {}), **spec},
        }

    nodes = [build_node(name, {}, {"cpu": 4, "memory": "8Gi"}) for name in "ab"]
    holding = [pod("100m"), pod("500m", owner=("apps/v1", "ReplicaSet")), pod("5", "b")]
    passing = [
        pod("1", owner=("batch/v1", "Job")),
        pod("1", metadata={"labels": {keys.MANAGED: "true"}}),
        pod("1", metadata={"deletionTimestamp": "2030-01-01T00:00:00Z"}),
        pod("1", priority=-10),
        pod("1", "control-plane"),
        pod("1", None),
    ]
    assert quota_from_nodes(nodes, holding + passing) == {"cpu": 3400, "memory": 13 << 30}


def test_a_new_quota_changes_only_what_it_names():
    queue = manifests.worker_queue({"cpu": 4000, "memory": 1 << 30})
    manifests.set_quota(queue, {"cpu": 500, GPU: 2})
    assert queue["spec"]["resourceGroups"] == resource_groups(
        {"cpu": "500m", "memory": "1Gi", GPU: 2}
    )
    queue["spec"]["resourceGroups"][0]["flavors"] *= 2
    with pytest.raises(KfleetError, match="several flavors"):
        manifests.set_quota(queue, {"cpu": 1})


def test_the_managers_route_is_kept_until_an_address_is_given():
    stored = OWN | {"server": "https://inside.example"}
    assert choose_endpoint(OWN, None, Route()) == OWN
    assert choose_endpoint(OWN, stored, Route()) == stored
    moved = choose_endpoint(OWN, stored, Route("new.example:6443", "kubernetes"))
    assert moved == OWN | {"server": "https://new.example:6443", "tls-server-name": "kubernetes"}


def test_only_the_address_and_authority_of_the_users_context_are_copied(tmp_path):
    (tmp_path / "ca").write_bytes(base64.b64decode(OWN[AUTHORITY]))
    cluster = {"server": OWN["server"], "certificate-authority": str(tmp_path / "ca")}
    kubeconfig = {
        "contexts": [{"name": "w", "context": {"cluster": "w", "user": "w"}}],
        "clusters": [{"name": "w", "cluster": cluster | {"proxy-url": "http://me:pw@proxy"}}],
        "users": [{"name": "w", "user": {"token": "mine"}}],
    }
    assert endpoint_of(kubeconfig, "w") == OWN


def test_an_unverified_route_or_a_private_key_is_refused(tmp_path):
    with pytest.raises(KfleetError, match="skips TLS verification"):
        choose_endpoint({"server": OWN["server"], "insecure-skip-tls-verify": True}, None, Route())
    (tmp_path / "both").write_bytes(base64.b64decode(pem("PRIVATE KEY")))
    with pytest.raises(KfleetError, match="holds a private key"):
        choose_endpoint(OWN, None, Route(authority=tmp_path / "both"))


def test_a_name_never_moves_to_another_cluster():
    east = build(kinds.MULTIKUEUE_CLUSTER, "east")
    annotate(east, {keys.WORKER_ID: "one"})
    refuse_wrong_cluster("east", "one", "manager", [east])
    with pytest.raises(KfleetError, match="the worker east is another cluster"):
        refuse_wrong_cluster("east", "two", "manager", [east])


def test_a_secret_is_shown_by_its_name_alone():
    secret = build(kinds.SECRET, "a", "b", data={"kubeconfig": "c2VjcmV0"})
    annotate(secret, {"kubectl.kubernetes.io/last-applied-configuration": "secret"})
    assert without_contents(secret) == build(kinds.SECRET, "a", "b")


def test_a_job_that_is_being_stopped_still_counts_as_running_there():
    def workload(name, **fields):
        built = build(kinds.WORKLOAD, name, "n")
        write_placement(built, Placement(**fields), 1.0)
        return built

    done = workload("done", winner=Winner("east", "u", 1.0))
    set_condition(done, Condition("Finished", True, "Succeeded", ""), 2.0)
    workloads = [
        workload("stopping", winner=Winner("east", "u", 1.0, stopping_since=2.0)),
        workload("racing", nominated=["west", "east"]),
        workload("moved", winner=Winner("west", "u", 1.0), unconfirmed=[("east", 1)]),
        done,
    ]
    assert workloads_on("east", workloads) == WorkerWorkloads(
        ["n/stopping"], ["n/racing"], ["n/moved"]
    )


def test_only_a_new_team_gets_baseline_unasked_and_a_level_that_is_set_stays():
    def level(labels, new_team, **flags):
        namespace = {"metadata": {"labels": labels}}
        TeamFlags(**flags).policy().edit_namespace(namespace, new_team=new_team)
        assert labels[keys.DEFAULT_QUEUE] == "main"
        return labels.get(ENFORCE)

    assert level({}, True) == "baseline"
    assert level({}, False) is None
    assert level({ENFORCE: "restricted"}, True) == "restricted"
    assert level({ENFORCE: "restricted"}, False, pod_security="privileged") == "privileged"


def test_default_requests_fill_only_what_is_missing_and_what_the_fleet_offers():
    plain, more = (TeamFlags(requests=each).policy() for each in ([], ["cpu=2"]))
    limits = [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]
    own = build(kinds.LIMIT_RANGE, "own", spec={"limits": limits})
    queue = manifests.sharing_queue("shared", Fraction(1), ["cpu", "memory"], team=False)
    assert requests_to_set(more, [], [queue]) == {"cpu": "2", "memory": "512Mi"}
    assert requests_to_set(plain, [own], [queue]) == {"memory": "512Mi"}
    with pytest.raises(KfleetError, match="LimitRange own already sets"):
        requests_to_set(more, [own], [queue])
    manifests.set_quota(queue, {"cpu": 8000})
    assert requests_to_set(plain, [], [queue]) == {"cpu": "1"}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (TeamFlags(classes=["High"]), "--priority-class must list"),
        (TeamFlags(pod_security="strict"), "privileged, baseline, restricted"),
        (TeamFlags(requests=["cpu=0"]), "above 0"),
        (TeamFlags(requests=[f"{GPU}=1"]), "cpu, memory or ephemeral-storage"),
    ],
)
def test_a_bad_team_policy_is_refused_by_its_flag(flags, complaint):
    with pytest.raises(KfleetError, match=complaint):
        flags.policy()
