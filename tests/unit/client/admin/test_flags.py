"""What the flags build, and the mistakes that are refused before any cluster is asked."""

from contextlib import nullcontext

import pytest

from dispatcher.api import kinds
from dispatcher.api.metadata.claims import Home, build_home
from kfleet.cli.admin.create import read_by_flavor
from kfleet.cli.admin.describing import outline
from kfleet.cli.admin.flags import split_values
from kfleet.cli.options import Connection
from kfleet.client.admin.objects.building import (
    QueuePolicy,
    QueueQuota,
    build_cluster_queue,
    build_flavor,
)
from kfleet.client.admin.objects.lookup import read_references
from kfleet.client.admin.quota import readable_amount
from kfleet.client.session import Session
from kfleet.main import run

TEAM = {"metadata": {"name": "team", "uid": "1"}}


def test_flavors_with_the_same_resources_form_a_group():
    flags = (
        ["spot:cpu=9;memory=36Gi,fixed:memory=1Gi;cpu=500m", "a100:nvidia.com/gpu=8"],
        ["spot:cpu=1"],
        ["a100:nvidia.com/gpu=2"],
    )
    quota = QueueQuota(*(read_by_flavor("--flag", texts) for texts in flags))
    spec = build_cluster_queue("a", QueuePolicy(cohort="all"), quota)["spec"]
    plain, gpus = spec["resourceGroups"]

    assert spec["namespaceSelector"] == {}
    assert plain["coveredResources"] == ["cpu", "memory"]
    assert [flavor["resources"][0] for flavor in plain["flavors"]] == [
        {"name": "cpu", "nominalQuota": "9", "borrowingLimit": "1"},
        {"name": "cpu", "nominalQuota": "500m"},
    ]
    assert gpus["flavors"][0]["resources"][0]["lendingLimit"] == "2"


def test_taints_and_tolerations_are_written_as_for_kubectl():
    flavor = build_flavor(
        "a",
        {"pool": "spot"},
        ["spot=yes:NoSchedule"],
        split_values(["a=b,c:NoExecute,:NoSchedule"]),
    )
    assert flavor["spec"] == {
        "nodeLabels": {"pool": "spot"},
        "nodeTaints": [{"key": "spot", "value": "yes", "effect": "NoSchedule"}],
        "tolerations": [
            {"key": "a", "value": "b", "operator": "Equal"},
            {"key": "c", "effect": "NoExecute", "operator": "Exists"},
            {"effect": "NoSchedule", "operator": "Exists"},
        ],
    }


def test_what_o_name_prints_is_taken_as_an_argument():
    printed = "workload.kueue.x-k8s.io/a"
    assert read_references(printed, ["wl/b", printed]) == (kinds.WORKLOAD, ["a", "b"])


def test_an_outline_nests_lists_and_mappings():
    fields = {"spec": {"active": True, "groups": [{"names": ["cpu"], "selector": {}}]}}
    assert list(outline(fields)) == [
        "spec:",
        "  active: true",
        "  groups:",
        "    - names:",
        "        - cpu",
        "      selector: {}",
    ]


def test_amounts_are_rounded_for_reading():
    assert [readable_amount("cpu", amount) for amount in (0, 2400, 100_000)] == ["0", "2.4", "100"]
    assert readable_amount("memory", 77 * 2**30 // 10) == "7.7Gi"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("team add Vision --share 1", "cannot be the name of a team"),
        ("team add a --share 101", "--share must be a percentage"),
        ("cluster add a", "--context"),
        ("cluster add a_b --context w", "cannot be the name of a worker"),
        ("cluster add a --context w --quota cpu", "Write it like cpu=64"),
        ("cluster add a --context w --quota cpu=-1", "negative"),
        ("cluster add a --context w --quota memory=1GB", "not a quantity"),
        ("cluster add a --context w --quota gpu=1", "nvidia.com/gpu"),
        ("cluster add a --context w --quota cpu=1 --quota cpu=2", "cpu twice"),
        ("cluster add a --context w --prices cpu=free", "--prices must be prices"),
        ("cluster add a --context w --label a=b/c", "--label"),
        ("cluster add a --context w --label kfleet.io/untrustd=true", "kfleet.io/untrusted?"),
        ("--context a cluster add a --context w --manager-context b", "at most one"),
        ("cluster drain a --after 5", "--after must be a duration"),
        ("doctor --worker-context east", "WORKER=CONTEXT"),
        ("create cq a --nominal-quota cpu=1", "names no flavor"),
        ("create cq a --nominal-quota f:", "names no resource"),
        ("create cq a --nominal-quota f:cpu=1 --lending-limit f:cpu=1", "needs --cohort"),
        ("create cq a --cohort c --borrowing-limit f:cpu=1", "has no --nominal-quota"),
        ("create cq a --nominal-quota f:cpu=1,memory=1,g:cpu=1", "only some of its resources"),
        ("create cq a --queuing-strategy fifo", "StrictFIFO"),
        ("create rf a --node-taints spot", "spot=true:NoSchedule"),
        ("create rf a --tolerations spot:Never", "NoExecute"),
        ("list clusterqeues", 'Did you mean "clusterqueue"?'),
        ("list clusters", "kfleet cluster"),
        ("list flavors --status active", "does not apply"),
        ("list workloads --status admited", 'Did you mean "admitted"?'),
        ("list --status pending", "for queues and Workloads"),
        ("delete workload", "by names, by -l or by --all"),
        ("delete cq/a lq/b", "one kind at a time"),
    ],
)
def test_a_mistake_gets_one_line_with_the_right_form(arguments, complaint, capsys):
    assert run(["--kubeconfig", "/absent", *arguments.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_claims_are_listed_with_their_homes(monkeypatch, capsys):
    home = build_home(Home("team", "data", "east", "moved"), "kueue-system", TEAM)

    class Cluster:
        async def list(self, kind, *_, **__):
            return [TEAM] if kind is kinds.NAMESPACE else [home]

    monkeypatch.setattr(Connection, "open", lambda _: nullcontext(Session(Cluster(), "team")))
    assert run(["claim", "list"]) == 0
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["NAMESPACE", "CLAIM", "HOME", "ORIGIN", "DECLARED"],
        ["team", "data", "east", "moved", "-"],
    ]


def test_a_group_of_verbs_alone_prints_its_help_as_a_usage_error(capsys):
    assert run(["cluster"]) == 2
    assert capsys.readouterr().err.startswith("Usage: kfleet cluster [OPTIONS] COMMAND")
