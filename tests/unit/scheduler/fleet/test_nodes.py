"""A plan must also clear a node for the job's largest pod, if the worker's agent describes them."""

from dataclasses import replace

import pytest

from dispatcher.scheduler.fleet.model import NodeRoom, NodeUsage
from dispatcher.scheduler.model import PodSet
from tests.unit.scheduler.cluster import BY_PRIORITY, FAIR, key
from tests.unit.scheduler.fleet.fleet import Fleet, team


class NodeFleet(Fleet):
    """Its agents answer only when a test calls `answer`."""

    def __init__(self, workers, quota, settings=None):
        self.asked, self.answers = [], {}
        super().__init__(workers, team("a", quota, preemption=BY_PRIORITY), settings=settings)

    def node_room(self, _job, worker, _now, _flavors):
        return self.answers.get(worker)

    def ask_about_nodes(self, _job, worker, _now, _flavors):
        if worker not in (*self.answers, *self.asked):
            self.asked.append(worker)
        return worker not in self.answers

    def answer(self, worker, pod, *nodes):
        """Each node is full, and is given as the names of its jobs."""
        usage = (
            NodeUsage({"gpu": 0}, {key(name): {"gpu": self.size(name)} for name in names})
            for names in nodes
        )
        self.answers[worker] = NodeRoom({"gpu": pod}, tuple(usage))
        self.forecast.retry()
        self.settle()


def full_worker(names, settings=None):
    fleet = NodeFleet({"w1": len(names)}, len(names), settings)
    fleet.fill("a", "w1", *names)
    fleet.wait(10)
    return fleet


@pytest.mark.parametrize("settings", [None, FAIR])
def test_the_victims_share_a_node_and_none_dies_before_the_answer(settings):
    fleet = full_worker("abcd", settings)
    fleet.submit("high", "a", 2, priority=9)
    fleet.wait(3)
    assert (fleet.asked, fleet.preempted) == (["w1"], [])
    fleet.answer("w1", 2, "ac", "bd")
    assert set(fleet.preempted) in ({"a", "c"}, {"b", "d"})
    assert fleet.placed["high"] == "w1"


class SameFlavor(Fleet):
    """Its queues want the flavor that the manager charges, and no node has that flavor."""

    def options(self, job, charged, now):
        return replace(super().options(job, charged, now), flavors=tuple(charged), same_flavor=True)

    def node_room(self, _job, _worker, _now, flavors):
        return NodeRoom({"gpu": 1}, ()) if flavors in self.asked else None

    def ask_about_nodes(self, _job, _worker, _now, flavors):
        self.asked.add(flavors)
        self.forecast.retry()
        return True


def test_only_the_nodes_of_the_charged_flavor_count_if_the_queue_wants_the_same():
    fleet = SameFlavor({"w1": 1}, team("a", 1, preemption=BY_PRIORITY))
    fleet.asked = set()
    fleet.submit("low", "a", 1)
    fleet.submit("high", "a", 1, priority=9)
    assert (fleet.asked, fleet.preempted) == ({("default",)}, [])


def test_nobody_is_asked_unless_a_preemption_is_planned():
    fleet = full_worker("abcd")
    fleet.submit("equal", "a", 2)
    fleet.finish("a", "b")
    assert ("equal" in fleet.placed, fleet.asked) == (True, [])


@pytest.mark.parametrize("nodes", [(), ("ax", "by")])
def test_there_is_no_victim_if_no_node_can_be_cleared(nodes):
    fleet = NodeFleet({"w1": 4}, 4)
    fleet.fill("a", "w1", "a", "b")
    fleet.fill("a", "w1", "x", "y", priority=99)
    fleet.submit("high", "a", 2, priority=9)
    fleet.answer("w1", 2, *nodes)
    fleet.wait(60)
    assert (fleet.preempted, "high" in fleet.running) == ([], False)


def test_a_node_with_a_job_that_may_not_be_evicted_is_passed_over():
    fleet = NodeFleet({"w1": 4}, 4)
    fleet.fill("a", "w1", "a", "b", "c")
    fleet.fill("a", "w1", "x", priority=99)
    fleet.submit("high", "a", 2, priority=9)
    fleet.answer("w1", 2, "cx", "ab")
    assert sorted(fleet.preempted) == ["a", "b"]


def test_the_plan_moves_to_a_worker_where_a_node_can_be_cleared():
    fleet = NodeFleet({"w1": 2, "w2": 2}, 4)
    jobs = {"w1": "ab", "w2": "cd"}
    for worker, names in jobs.items():
        fleet.fill("a", worker, *names)
    fleet.submit("high", "a", 2, priority=9)
    [first] = fleet.asked
    fleet.answer(first, 2)
    [_, second] = fleet.asked
    fleet.answer(second, 2, jobs[second])
    assert (fleet.placed["high"], sorted(fleet.preempted)) == (second, list(jobs[second]))


def test_two_preemptors_do_not_count_on_the_same_node():
    fleet = full_worker("abcdef")
    fleet.slow_pods = True
    fleet.submit("first", "a", 2, priority=9)
    fleet.submit("second", "a", 2, priority=9)
    nodes = "ad", "be", "cf"
    fleet.answer("w1", 2, *nodes)
    fleet.wait(4)
    assert sorted(len(set(node) & set(fleet.preempted)) for node in nodes) == [0, 2, 2]


def test_a_job_does_not_shrink_because_the_answer_has_yet_to_come():
    fleet = NodeFleet({"w1": 4}, 4)
    fleet.fill("a", "w1", "a", "b", "c")
    pod_sets = [PodSet("main", 4, {"gpu": 1}, min_count=1)]
    fleet.submit("high", "a", pod_sets=pod_sets, priority=9)
    assert "high" not in fleet.running
    fleet.answer("w1", 1, "abc")
    assert (fleet.placed, fleet.size("high")) == ({"high": "w1"}, 4)
