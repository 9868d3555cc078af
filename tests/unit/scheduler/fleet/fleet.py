"""A manager's engine with a forecast, and workers that admit whatever fits their quota."""

import math
from collections import Counter
from dataclasses import replace

from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import Option, Options, Worker, WorkerQueue
from dispatcher.scheduler.model import Admit, FlavorResource, FleetJob, Settings
from tests.unit.scheduler.cluster import Cluster, groups_of, key, queue

GPU = FlavorResource("default", "gpu")


def team(name, quota, **fields):
    return queue(name, quota, "fleet", dispatches=True, **fields)


class Fleet(Cluster):
    """`workers` gives each one's GPUs. Time passes only in `wait`."""

    def __init__(self, workers, *teams, settings=None):
        self.sizes, self.tenants = dict(workers), Counter()
        self.hidden, self.declining, self.down, self.option_fields = set(), set(), set(), {}
        self.racing_since = {}
        self.forecast = Forecast(self)
        super().__init__(settings=settings)
        self.engine = Engine(settings or Settings(), forecast=self.forecast)
        self.apply(*teams)

    def options(self, job, _charged, _now):
        allowed = self.workloads[job.name].fleet_job.constraints or self.sizes
        options = (
            Option(name, "" if name in self.hidden else "q", **self.option_fields.get(name, {}))
            for name in allowed
            if name not in self.down
        )
        return Options(tuple(sorted(options, key=lambda option: option.tier)))

    def admission_on(self, _job, worker):
        return "" if worker in self.hidden else "q", None

    def node_room(self, *_):
        return None

    def ask_about_nodes(self, *_):
        return False

    def add(self, name, queue, gpu=None, *, limit=math.inf, only=None, **fields):
        super().add(name, queue, gpu, fleet_job=FleetJob(only, limit), **fields)

    def fill(self, queue, worker, *names, gpu=1, **fields):
        for name in names:
            self.submit(name, queue, gpu, only=(worker,), **fields)

    def put(self, workload):
        self.forecast.now = self.now
        super().put(workload)

    def remove(self, name):
        self.forecast.now = self.now
        super().remove(name)

    def edit_job(self, name, **fields):
        self.edit(name, fleet_job=replace(self.workloads[name].fleet_job, **fields))

    def stop(self, name):
        self.edit_job(name, worker="", started_at=None, stalled=False)
        super().stop(name)

    def carry_out(self, decision):
        super().carry_out(decision)
        if isinstance(decision, Admit):
            self.racing_since[decision.key.name] = self.now

    def size(self, name):
        workload = self.workloads[name]
        if workload.admission:
            return sum(pod_set.usage["gpu"] for pod_set in workload.admission.pod_sets)
        return sum(pod_set.count * pod_set.requests["gpu"] for pod_set in workload.pod_sets)

    def free(self, worker):
        ours = (name for name in self.workloads if self.worker_of(name) == worker)
        return self.sizes[worker] - self.tenants[worker] - sum(map(self.size, ours))

    def worker_of(self, name):
        job = self.workloads[name].fleet_job
        return None if job.started_at is None else job.worker

    @property
    def placed(self):
        return {name: worker for name in self.running if (worker := self.worker_of(name))}

    def _race(self):
        """Returns whether any job has found a worker, or has stalled."""
        changed = False
        for name in [name for name in self.workloads if name in self.running - self.placed.keys()]:
            booked, job = self.forecast.booked_worker(key(name)), self.workloads[name].fleet_job
            willing = [
                worker
                for worker in sorted(job.constraints or self.sizes, key=lambda w: w != booked)
                if worker not in self.declining | self.down
                and self.free(worker) >= self.size(name)
                and not self.forecast.is_held_against(key(name), worker)
            ]
            if willing:
                self.edit_job(name, worker=willing[0], started_at=self.now, stalled=False)
            elif not job.stalled and self.now >= self.racing_since[name] + 3:
                self.edit_job(name, stalled=True)
            else:
                continue
            changed = True
        return changed

    def report(self):
        for name, size in self.sizes.items():
            state = WorkerQueue("q", groups=groups_of(size), reserved={GPU: size - self.free(name)})
            queues = () if name in self.hidden else (state,)
            self.forecast.set_worker(Worker(name, queues, reachable=name not in self.down))

    def settle(self):
        for _ in range(2000):
            self.report()
            cycle = self.cycle()
            if cycle.more or self._race() or cycle.decisions:
                continue
            if not self.stopping or self.slow_pods:
                return
            for name in list(self.stopping):
                self.stop(name)
        raise AssertionError(f"it never settles: {self.decisions[-8:]}")

    def wait(self, seconds):
        for step in (seconds / 2, seconds / 2):
            self.now += step
            self.settle()
