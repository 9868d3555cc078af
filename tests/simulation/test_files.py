"""Jobs with files keep every promise while the archive comes and goes, and await their inputs."""

from dataclasses import replace
from random import Random

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, OWN_ACCESS_REVIEW, WORKLOAD
from dispatcher.api.objects import name_of, uid_of
from dispatcher.jobframework.files.plan import Source
from dispatcher.jobframework.files.sidecar import add_sidecars
from dispatcher.multicluster.nomination import candidates
from manager.controllers import controllers
from tests.simulation import manifests, runner
from tests.simulation.cluster.api_server import ApiServer
from tests.simulation.invariants import require
from tests.simulation.processes.manager import FakeWorkers, Manager
from tests.simulation.scenario import JobPlan, Scenario, generate
from tests.simulation.world import World

WAITS = "files are awaited"
FIRST, SECOND = JobPlan(seconds=20, policy="requeue"), JobPlan("b", submit_at=1, policy="requeue")
_OUTAGES = 3
_TIME_TO_NOTICE = 5.0
_FAULTS = ("crash", "partition", "stale_cache", "preempt", "evict_briefly")


class Archive:
    installed = True

    def __init__(self, world):
        self.problem, self.down_since, self._world = "not asked yet", None, world
        self._handlers = []
        self.on_change = self._handlers.append

    def set(self, problem):
        self.problem, self.down_since = problem, self._world.loop.now if problem else None
        for handler in self._handlers:
            handler()

    def view(self):
        """What a manager that starts now is given: it has yet to ask, and soon does."""
        self._handlers.clear()
        link = Archive(self._world)
        self.on_change(lambda: link.set(self.problem))
        self._world.loop.after(0.01, lambda: link.set(self.problem))
        return link


class WorldWithFiles(World):
    def play(self):
        self.archive, random, at = Archive(self), Random(self.loop.random.random()), 0.0
        self.archive.set("")
        for _ in range(_OUTAGES):
            for problem in ("the archive is down", ""):
                at += random.choice((0.1, 0.6, 3.0, 20.0))
                self.heal_after(at, self.archive.set, problem)
        for worker in self.workers.values():
            worker.watchers[WORKLOAD].append(self._offered)
        super().play()

    def submit(self, plan):
        job = manifests.queued_job(plan, {keys.OUTPUTS: "results"})
        first = self.manager.get(JOB, manifests.NAMESPACE, FIRST.name)
        inputs = [Source(FIRST.name, "", FIRST.name, uid_of(first), True)] if first else []
        add_sidecars(manifests.BATCH_JOB, job, "kfleet", inputs)
        self.manager.create(JOB, job)

    def _offered(self, old, new):
        if old is None and name_of(new).startswith("job-b-"):
            first = self.manager.get(JOB, manifests.NAMESPACE, FIRST.name)
            require(manifests.BATCH_JOB.outcome(first), WAITS, "b races before a has ended")
        if old is None and not self.scenario.faults:
            since = self.archive.down_since
            is_long_down = since is not None and self.loop.now > since + _TIME_TO_NOTICE
            require(not is_long_down, WAITS, "a job races while the archive is down")


@pytest.fixture(autouse=True)
def _with_files(monkeypatch):
    def listed(manager):
        manager.workers = FakeWorkers(manager)
        return controllers(manager.setup, manager.workers, manager.world.archive.view())

    def create(server, kind, body, **options):
        if kind is OWN_ACCESS_REVIEW:
            return {"status": {"allowed": True}}
        return plain_create(server, kind, body, **options)

    plain_create = ApiServer.create
    monkeypatch.setattr(runner, "World", WorldWithFiles)
    monkeypatch.setattr(Manager, "controllers", listed)
    monkeypatch.setattr(ApiServer, "create", create)


def failures_in(seeds):
    for seed in seeds:
        drawn = (replace(fault, job=0) for fault in generate(seed).faults if fault.name in _FAULTS)
        yield from runner.failures_in([seed], Scenario((FIRST, SECOND), faults=tuple(drawn)))


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 150), marks=pytest.mark.full)])
def test_jobs_with_files_run_once_and_only_when_their_files_can_move(seeds):
    assert not list(failures_in(seeds))


def test_the_check_fails_if_nothing_holds_such_jobs_back(monkeypatch):
    monkeypatch.setattr(candidates, "why_files_wait", lambda *_: "")
    assert {failure.invariant for failure in failures_in(range(2))} == {WAITS}
