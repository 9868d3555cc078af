"""Slices and groups of pod sets: against brute force, and through admission and repair."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.topology import Domains
from dispatcher.api.keys import HOSTNAME
from dispatcher.scheduler.model import PodSet
from kfleet.sandbox.manifests import BLOCK, GPU, LEVELS, RACK, build_node
from tests.unit.scheduler.topology.racks import Racks, gpu_groups, pod_set
from tests.unit.scheduler.topology.test_properties import Case

GROUPED = {"required": RACK, "podSetGroupName": "g"}


def sliced(level, size, **others):
    return {"podSetSliceRequiredTopology": level, "podSetSliceSize": size, **others}


def layered(*layers, **others):
    listed = [{"topology": level, "size": size} for level, size in layers]
    return {"podsetSliceRequiredTopologyConstraints": listed, **others}


def hosts_by_pod_set(racks, name):
    assignments = racks.get(name)["status"]["admission"]["podSetAssignments"]
    return [
        [
            values[-1].partition("-b1-")[2]
            for values, count in Domains.read(assignment["topologyAssignment"]).counts
            for _ in range(count)
        ]
        for assignment in assignments
    ]


def is_valid(case, pod_sets, hosts, layers, required):
    """The last pod set has the slices, and all of them share the required domain."""

    def together(names, level):
        return len({case.paths[name][: LEVELS.index(level) + 1] for name in names}) == 1

    used = {name: Counter() for name in case.paths}
    for wanted, names in zip(pod_sets, hosts, strict=True):
        for name in names:
            used[name].update(wanted.requests, pods=1)
    return (
        all(+used[name] <= case.free[name] for name in used)
        and (not required or together([name for names in hosts for name in names], required))
        and all(
            together(hosts[-1][start : start + size], level)
            for level, size in layers
            for start in range(0, len(hosts[-1]), size)
        )
    )


@pytest.mark.parametrize("shape", ["one layer", "two layers", "leader", "leader and slices"])
def test_a_fit_is_valid_and_is_found_whenever_one_exists(shape):
    found = 0
    for seed in range(120):
        case = Case(seed)
        chance, workers = case.chance, case.pod_set("workers", most=4)
        layers, required = [], chance.choice((BLOCK, RACK) if "leader" in shape else ("", BLOCK))
        if shape == "two layers":
            workers, layers = (
                replace(workers, count=4),
                [(RACK, chance.choice((2, 4))), (HOSTNAME, 2)],
            )
        elif shape == "one layer":
            layers = [(chance.choice((RACK, HOSTNAME)), chance.randint(1, workers.count))]
        elif shape == "leader and slices":
            workers, layers = replace(workers, count=chance.choice((2, 4))), [(HOSTNAME, 2)]
        request = {"required": required} if required else {}
        pod_sets = []
        if "leader" in shape:
            request["podSetGroupName"] = "g"
            pod_sets.append(
                PodSet("leader", 1, case.pod_set("").requests, topology_request=request)
            )
        pod_sets.append(replace(workers, topology_request=layered(*layers, **request)))

        hosts = case.assign(*pod_sets)

        if hosts is None:
            every = product(*(product(case.paths, repeat=each.count) for each in pod_sets))
            assert not any(is_valid(case, pod_sets, way, layers, required) for way in every), seed
        else:
            found += 1
            assert [len(names) for names in hosts] == [each.count for each in pod_sets], seed
            assert is_valid(case, pod_sets, hosts, layers, required), seed
    assert 10 < found < 120


def test_slices_wait_for_whole_hosts_and_say_so():
    racks = Racks(hosts=3, racks=1)
    for host in ("r1-h1", "r1-h2"):
        racks.occupy(host, 1)
    racks.ask("a", pod_set(4, sliced(HOSTNAME, 2, required=RACK)))
    assert "every 2 in one node; the best rack has room for 2 in whole" in racks.reason("a")

    racks.remove(kinds.POD, "on-r1-h1")
    racks.run(5)

    assert racks.hosts("a") == ["r1-h1", "r1-h1", "r1-h3", "r1-h3"]


def test_a_last_slice_may_be_smaller():
    racks = Racks(hosts=2, racks=1)
    racks.occupy("r1-h1", 1)
    racks.ask("a", pod_set(3, sliced(HOSTNAME, 2)))
    assert racks.hosts("a") == ["r1-h2", "r1-h2", "r1-h1"]


def test_the_leader_takes_the_host_where_it_costs_no_worker():
    """Kueue v0.20's example: hosts with 2, 4 and 3, a leader of 1 and four workers of 2."""
    racks = Racks(hosts=3, racks=1, resources={GPU: 4, "pods": 10})
    racks.occupy("r1-h1", 2)
    racks.occupy("r1-h3", 1)
    racks.ask(
        "a",
        pod_set(1, GROUPED, name="leader"),
        pod_set(0, None, name="between"),
        pod_set(4, GROUPED, name="workers", gpus=2),
    )
    [leader] = [
        each
        for each in racks.get("a")["status"]["admission"]["podSetAssignments"]
        if each["name"] == "leader"
    ]
    assert Domains.read(leader["topologyAssignment"]).counts == ((("g-b1-r1-h3",), 1),)


def test_a_group_shares_a_flavor_that_has_quota_for_both_even_if_the_leader_needs_no_gpu():
    racks = Racks({"resourceGroups": gpu_groups(g=2, h=9)})
    racks.add_group("h")
    racks.ask("a", pod_set(1, GROUPED, name="leader"), pod_set(2, GROUPED, name="workers"))
    no_gpu = pod_set(1, GROUPED, name="leader", pod={"containers": []})
    racks.ask("b", no_gpu, pod_set(3, GROUPED, name="workers"))

    for name in ("a", "b"):
        assignments = racks.get(name)["status"]["admission"]["podSetAssignments"]
        assert [each["flavors"] for each in assignments] == [{GPU: "h"}] * 2
        assert len({host[:2] for hosts in hosts_by_pod_set(racks, name) for host in hosts}) == 1


def test_a_group_that_has_no_room_for_its_leader_says_so():
    racks = Racks()
    racks.ask("a", pod_set(1, GROUPED, name="leader"), pod_set(4, GROUPED, name="workers"))
    assert "leaves no room in its domain for pod set leader" in racks.reason("a")


def test_a_lost_slot_is_replaced_inside_its_slice_or_not_at_all():
    racks = Racks(hosts=3, resources={GPU: 1, "pods": 10})
    racks.ask("a", pod_set(4, sliced(RACK, 2)))
    racks.start("a")
    assert racks.hosts("a") == ["r1-h1", "r1-h2", "r2-h1", "r2-h2"]

    racks.remove(kinds.NODE, "g-b1-r2-h1")
    racks.run(5)
    assert racks.hosts("a") == ["r1-h1", "r1-h2", "r2-h3", "r2-h2"]

    racks.remove(kinds.NODE, "g-b1-r2-h2")
    racks.run(5)
    assert racks.evicted() == {"a": "NodeFailures"}


def test_a_slice_that_is_lost_whole_moves_whole():
    racks = Racks(hosts=4, racks=1)
    racks.ask("a", pod_set(2, sliced(HOSTNAME, 2)), pod_set(2, sliced(HOSTNAME, 2), name="more"))
    racks.occupy("r1-h3", 1)
    racks.remove(kinds.NODE, "g-b1-r1-h1")
    racks.run(5)
    assert sorted(hosts_by_pod_set(racks, "a")) == [["r1-h2"] * 2, ["r1-h4"] * 2]


def test_a_lost_leader_stays_with_its_workers():
    racks = Racks(hosts=3, resources={GPU: 1, "pods": 10})
    racks.ask("a", pod_set(1, GROUPED, name="leader"), pod_set(1, GROUPED, name="workers"))
    [[leader], [worker]] = hosts_by_pod_set(racks, "a")
    # The other rack becomes the tighter fit.
    other = "r2" if leader.startswith("r1") else "r1"
    for host in ("h1", "h2"):
        racks.occupy(f"{other}-{host}", 1)
    labels = racks.get(f"g-b1-{worker}", kinds.NODE)["metadata"]["labels"]
    spare = {name: value for name, value in labels.items() if name != HOSTNAME}
    racks.put(kinds.NODE, build_node(f"g-b1-{worker[:2]}-h4", spare, {GPU: 1, "pods": 10}))

    racks.remove(kinds.NODE, f"g-b1-{leader}")
    racks.run(5)

    [[moved], _] = hosts_by_pod_set(racks, "a")
    assert moved != leader and moved[:2] == worker[:2]


def test_ranks_count_from_the_index_offset():
    racks = Racks()
    racks.ask("a", pod_set(4))
    racks.make_pods("a", range(1, 5))
    for rank in range(1, 5):
        racks.edit(f"a-{rank}", kinds.POD, metadata={"annotations": {keys.POD_INDEX_OFFSET: "1"}})
    racks.ungate("a")
    assert [racks.sent_to(f"a-{rank}") for rank in range(1, 5)] == racks.hosts("a")


@pytest.mark.parametrize(
    ("pod_sets", "cause"),
    [
        ([pod_set(2, sliced(RACK, 4))], "slices of 4 pods are larger than its 2 pods"),
        ([pod_set(2, sliced(BLOCK, 2, required=RACK))], "inside a domain of level"),
        ([pod_set(2, sliced("row", 2))], "lacks the topology level row"),
        ([pod_set(6, layered((RACK, 3), (HOSTNAME, 2)))], "cannot be divided into slices of 2"),
        ([pod_set(4, layered((RACK, 4), (RACK, 2)))], "must name another level"),
        ([pod_set(4, layered((RACK, 4)) | sliced(RACK, 2))], "keep one or the other"),
        ([pod_set(1, GROUPED)], "must have exactly two pod sets"),
        ([pod_set(2, GROUPED), pod_set(2, GROUPED, name="b")], "must have a single pod"),
        ([pod_set(1, GROUPED), pod_set(2, GROUPED | {"required": BLOCK}, name="b")], "same level"),
    ],
)
def test_a_mistake_is_named(pod_sets, cause):
    racks = Racks()
    racks.ask("bad", *pod_sets)
    assert cause in racks.reason("bad")
