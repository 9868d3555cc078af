"""The manager's and the agent's decisions together, over one Lease."""

import random
from dataclasses import replace

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of, key_of, name_of
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report
from dispatcher.multicluster.fencing.fence import AGENT_LEASE, lease_name
from dispatcher.multicluster.forecast.node_questions import largest_pod
from dispatcher.multicluster.forecast.source import ForecastSource
from dispatcher.multicluster.node_room.answering import Answering, AnswerQuestions
from dispatcher.multicluster.node_room.messages import MAX_QUESTIONS
from dispatcher.scheduler.model import Key
from tests.simulation.manifests import NAMESPACE, QUEUE
from tests.unit.multicluster.fleet import Fleet
from tests.unit.multicluster.node_room.support import Worker, pod_spec

ANSWERS = AgentReport(answers_about_nodes=True)
TICK = 0.5


class LiveView:
    """The agent's cache, which never lags."""

    def __init__(self, site):
        self._site = site

    def __getattr__(self, name):
        return getattr(self._site.cache([kinds.LEASE]), name)


class Exchange(Fleet):
    """Each job in `waiting` plans as the scheduler would, whenever the forecast has it retried."""

    def __init__(self, report=ANSWERS):
        super().__init__(workers=("w1",))
        self.site = self.workers["w1"]
        self.worker = Worker(self.site)
        self.worker.add_node("n", 4)
        metadata = {"namespace": keys.SYSTEM_NAMESPACE, "name": AGENT_LEASE}
        metadata["annotations"] = {keys.ADMITS: encode_report(report)}
        self.site.create(kinds.LEASE, {"metadata": metadata, "spec": {}})
        self.refresh()
        self.source = ForecastSource(lambda: self.view)
        self.source.on_worker_state("w1")
        self.agent, self.agent_runs = Answering(LiveView(self.site)), True
        self.waiting, self.planned, self.lists, self.writes = [], [], [], []

    def add(self, name, cpus, **fields):
        pod_sets = [{"name": "main", "count": 1, "template": {"spec": pod_spec(cpus, **fields)}}]
        self.manager.put(kinds.WORKLOAD, name, spec={"queueName": QUEUE, "podSets": pod_sets})
        self.refresh()
        self.waiting.append(Key(NAMESPACE, name))
        self.source.forecast.retry()
        return self.waiting[-1]

    def remove(self, job):
        self.waiting.remove(job)
        self.manager.delete(kinds.WORKLOAD, *job)
        self.refresh()

    def room(self, job):
        return self.source.node_room(job, "w1", self.now, ())

    def change_bookings(self):
        self.source.forecast.workers["w1"].version += 1
        self.source.forecast.retry()

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.source.nodes.follow("w1", self.now)
            if self.source.forecast.advance(self.now):
                self._plan()
            self._write(self.source.nodes.write("w1"))
            if self.agent_runs:
                self._answer()
            self.now += TICK

    def _plan(self):
        for job in list(self.waiting):
            room = self.room(job)
            has_plan = room is None or room.fits(set())
            if has_plan and not self.source.ask_about_nodes(job, "w1", self.now, ()):
                self.planned.append(job.name)
                self.remove(job)

    def _answer(self):
        for lease in self.site.all(kinds.LEASE):
            for action in self.agent.decide(key_of(lease), self.now):
                if isinstance(action, AnswerQuestions):
                    self.lists.append(self.now)
                    self._write(self.agent.write(action, self.worker.snapshot(action.manager_id)))

    def _write(self, actions):
        if actions:
            self.writes.append(self.now)
            self.perform(self.site, actions)
            self.refresh()

    @property
    def lease(self):
        return self.site.get(kinds.LEASE, *self.source.nodes.lease_key("w1"))


def test_nothing_is_written_or_listed_until_a_job_asks():
    exchange = Exchange()
    exchange.run(30)
    assert (exchange.writes, exchange.lists) == ([], [])


@pytest.mark.parametrize("report", [None, AgentReport()])
def test_quota_alone_decides_where_no_agent_can_answer(report):
    exchange = Exchange(report)
    exchange.add("a", 9)
    exchange.run(TICK)
    assert (exchange.planned, exchange.writes) == (["a"], [])


def test_quota_alone_decides_on_a_worker_without_nodes():
    exchange = Exchange()
    exchange.worker.nodes.clear()
    exchange.add("a", 9)
    exchange.run(1)
    assert exchange.planned == ["a"]


def test_a_question_costs_three_writes_and_jobs_that_are_alike_share_it():
    exchange = Exchange()
    exchange.add("a", 2)
    exchange.run(5)
    exchange.add("b", 2)
    exchange.run(60)
    assert (exchange.planned, len(exchange.lists), len(exchange.writes)) == (["a", "b"], 1, 3)
    assert not annotations_of(exchange.lease)
    assert name_of(exchange.lease).startswith(lease_name(""))


def test_the_question_names_the_flavors_and_its_answer_serves_no_others():
    exchange = Exchange()
    job = exchange.add("a", 2)
    assert exchange.source.ask_about_nodes(job, "w1", exchange.now, ("spot",))
    exchange.source.forecast.advance(exchange.now)
    exchange.run(TICK)
    exchange.source.nodes.follow("w1", exchange.now)
    assert '"flavors":["spot"]' in annotations_of(exchange.lease)[keys.NODE_QUESTIONS]
    assert not exchange.source.ask_about_nodes(job, "w1", exchange.now, ("spot",))
    assert exchange.source.ask_about_nodes(job, "w1", exchange.now, ("reserved",))


def test_nobody_is_evicted_on_an_old_answer():
    exchange = Exchange()
    job = exchange.add("a", 2)
    assert exchange.source.ask_about_nodes(job, "w1", exchange.now, ())
    exchange.source.forecast.advance(exchange.now)
    exchange.run(TICK)
    exchange.source.nodes.follow("w1", exchange.now)
    assert not exchange.source.ask_about_nodes(job, "w1", exchange.now + 9, ())
    assert exchange.source.ask_about_nodes(job, "w1", exchange.now + 10, ())


def test_a_waiting_job_causes_no_writes_until_a_node_changes():
    exchange = Exchange()
    exchange.add("a", 8)
    exchange.run(300)
    assert (exchange.planned, len(exchange.writes)) == ([], 2)
    assert len(exchange.lists) < 10
    exchange.worker.add_node("large", 8)
    exchange.run(150)
    assert exchange.planned == ["a"]


def test_a_busy_worker_lists_its_pods_once_in_ten_seconds_however_many_jobs_wait():
    exchange = Exchange()
    for cpus in range(5, 9):
        exchange.add(f"job-{cpus}", cpus)
        exchange.run(2)
    exchange.lists.clear()
    for _ in range(60):
        exchange.change_bookings()
        exchange.run(1)
    assert 5 <= len(exchange.lists) <= 6


def test_a_silent_agent_gives_no_plan_until_it_answers():
    exchange = Exchange()
    exchange.agent_runs = False
    job = exchange.add("a", 2)
    exchange.run(4)
    assert exchange.room(job) is None
    exchange.now += 1
    assert exchange.source.nodes.follow("w1", exchange.now)
    exchange.change_bookings()
    exchange.run(60)
    assert (exchange.room(job).nodes, exchange.planned, len(exchange.writes)) == ((), [], 1)
    exchange.agent_runs = True
    exchange.run(1)
    assert exchange.planned == ["a"]


def test_quota_alone_decides_for_a_while_if_the_question_may_not_be_written():
    exchange = Exchange()
    job = exchange.add("a", 9)
    assert exchange.source.ask_about_nodes(job, "w1", exchange.now, ())
    exchange.source.nodes.record_refusal("w1", exchange.now)
    exchange.run(TICK)
    assert (exchange.planned, exchange.writes) == (["a"], [])
    assert exchange.source.ask_about_nodes(exchange.add("b", 9), "w1", exchange.now + 60, ())


def test_a_new_leader_does_not_take_the_answers_to_the_old_one():
    exchange = Exchange()
    job = exchange.add("a", 8)
    exchange.run(2)
    exchange.source, exchange.agent_runs = ForecastSource(lambda: exchange.view), False
    exchange.source.forecast.retry()
    exchange.run(2)
    assert exchange.room(job) is None


def test_each_manager_and_each_name_of_a_worker_has_its_own_lease():
    exchange = Exchange()
    names = {exchange.source.nodes.lease_key(worker) for worker in ("w1", "w2")}
    exchange.view.settings = replace(exchange.view.settings, manager_id="second")
    assert len(names | {exchange.source.nodes.lease_key("w1")}) == 3


def test_the_question_has_the_largest_pod_without_its_commands_or_variables():
    launcher = {"containers": [{"resources": {"requests": {"cpu": "64"}}}]}
    gpus = {"limits": {"nvidia.com/gpu": "1"}}
    container = {"command": ["train"], "env": [{"name": "TOKEN", "value": "x"}], "resources": gpus}
    trainer = {"containers": [container], "nodeSelector": {"a": "b"}, "volumes": [{}]}
    absent = {"containers": [{"resources": {"limits": {"nvidia.com/gpu": "8"}}}]}
    pod_sets = [
        {"count": count, "template": {"spec": spec}}
        for count, spec in ((1, launcher), (2, trainer), (0, absent))
    ]
    workload = {"metadata": {"namespace": NAMESPACE}, "spec": {"podSets": pod_sets}}
    expected = {"containers": [{"resources": gpus}], "nodeSelector": {"a": "b"}}
    assert largest_pod(workload) == expected


@pytest.mark.parametrize("seed", range(6))
def test_every_job_gets_its_answer_and_then_the_writes_stop(seed):
    rng, exchange = random.Random(seed), Exchange()
    sizes = {f"job-{number}": rng.randint(1, 40) for number in range(3 * MAX_QUESTIONS)}
    for name, cpus in sizes.items():
        exchange.add(name, cpus)
        exchange.agent_runs = rng.random() < 0.5
        if rng.random() < 0.3:
            exchange.change_bookings()
        if rng.random() < 0.1 and exchange.lease:
            exchange.site.delete(kinds.LEASE, *key_of(exchange.lease))
            exchange.refresh()
        exchange.run(rng.choice([0, 0, 0, 1, 6]))
    exchange.agent_runs = True
    exchange.run(45)
    assert set(exchange.planned) == {name for name, cpus in sizes.items() if cpus <= 4}
    exchange.writes.clear()
    exchange.run(45)
    assert not exchange.writes


def test_an_answer_from_before_a_preemptors_arrival_evicts_nobody():
    exchange = Exchange()
    exchange.add("first", 4)
    exchange.run(2)
    assert exchange.planned == ["first"]
    exchange.worker.add_pod("n", 4, "first")
    exchange.source.forecast.workers["w1"].arrivals += 1
    exchange.add("second", 4)
    exchange.run(3)
    assert exchange.planned == ["first"]
    assert len(exchange.lists) == 2
