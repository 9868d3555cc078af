"""An engine with workers that admit whatever is booked, and jobs that run to their limits."""

import math
import random
from dataclasses import replace

from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import Option, Options, Worker, WorkerQueue
from dispatcher.scheduler.model import (
    Admit,
    Flavor,
    FlavorResource,
    FleetJob,
    LocalQueue,
    PodSet,
    Preempt,
    Settings,
    Workload,
)
from tests.unit.scheduler.cluster import BY_PRIORITY, FAIR, RECLAIM, groups_of, key, queue

START = 1000.0
GPU = FlavorResource("default", "gpu")


class Fleet:
    """`workers` gives each one's GPUs, or None if hidden. Without workers the queues are local."""

    def __init__(self, workers, *queues, settings=None, tenants=None):
        self.workers, self.tenants = workers, tenants or {}
        self.forecast = Forecast(self) if workers else None
        self.engine = Engine(settings or Settings(), forecast=self.forecast)
        self.now, self.wake_at = START, math.inf
        self.workloads, self.limits, self.runs, self.starts = {}, {}, {}, {}
        self.decisions, self.unreachable = [], set()
        self.engine.set_flavor(Flavor("default"))
        for spec in queues:
            self.engine.set_cluster_queue(replace(spec, dispatches=bool(workers)))
            self.engine.set_local_queue(LocalQueue(key(spec.name), spec.name))
        self.report()

    def options(self, key, charged, now):
        usable = ((name, n) for name, n in self.workers.items() if name not in self.unreachable)
        return Options(tuple(Option(name, "q" if gpus else "") for name, gpus in usable))

    def admission_on(self, key, worker):
        return "q", None

    def node_room(self, key, worker, now, _flavors):
        return None

    def ask_about_nodes(self, key, worker, now, _flavors):
        return False

    def report(self):
        for name, gpus in self.workers.items():
            bookings = self.forecast.workers[name].bookings if name in self.forecast.workers else {}
            used = sum(sum(b.usage.values()) for b in bookings.values() if b.is_held)
            reserved = {GPU: used + self.tenants.get(name, 0)}
            queues = (WorkerQueue("q", "", groups_of(gpus), reserved=reserved),) if gpus else ()
            self.forecast.set_worker(Worker(name, queues, reachable=name not in self.unreachable))

    def new(self, name, gpus, limit=math.inf, queue="a", priority=0):
        self.limits[key(name)] = limit
        return Workload(
            key(name),
            name,
            queue,
            (PodSet("main", 1, {"gpu": gpus}),),
            priority,
            self.now,
            len(self.limits),
            runs_elsewhere=bool(self.workers),
            fleet_job=FleetJob(time_limit=limit) if self.workers else None,
        )

    def add(self, *args, **fields):
        self.put(self.new(*args, **fields))

    def submit(self, *args, **fields):
        self.add(*args, **fields)
        self.settle()

    def put(self, workload):
        self.workloads[workload.key] = workload
        self.engine.set_workload(workload)

    def run_time(self, workload, used):
        return self.limits[workload.key] - used

    def estimates(self):
        estimates = self.engine.estimate_starts(self.now, self.run_time)
        return {key.name: estimate for key, estimate in estimates.items()}

    def settle(self):
        while True:
            self.report()
            cycle = self.engine.cycle(self.now)
            changes = [d for d in cycle.decisions if isinstance(d, Admit | Preempt)]
            self.decisions += cycle.decisions
            for decision in changes:
                self.carry_out(decision)
            if not (cycle.more or changes):
                self.wake_at = cycle.wake_at or math.inf
                return

    def carry_out(self, decision):
        key, workload = decision.key, self.workloads[decision.key]
        job = workload.fleet_job
        if isinstance(decision, Preempt):
            ran = self.now - self.runs.pop(key, self.now)
            self.limits[key] -= ran
            if not ran and self.starts.get(key.name, (0,))[0] == self.now:
                del self.starts[key.name]
            job = job and FleetJob(time_limit=self.limits[key])
            self.put(replace(workload, admission=None, fleet_job=job))
            return
        worker = self.forecast.booked_worker(key) if job else ""
        if worker or not job:
            self.runs[key] = self.now
            self.starts.setdefault(key.name, (self.now, worker))
            job = job and replace(job, worker=worker, started_at=self.now)
        self.put(replace(workload, admission=decision.admission, fleet_job=job))

    def run(self, until=math.inf):
        while True:
            ends = {key: started + self.limits[key] for key, started in self.runs.items()}
            due = min([self.wake_at, *ends.values()])
            if due > until or math.isinf(due):
                self.now = self.now if math.isinf(until) else until
                return
            self.now = due
            if self.forecast:
                self.forecast.now = due
            for ended in sorted(name for name, end in ends.items() if end <= due):
                del self.runs[ended], self.workloads[ended]
                self.engine.remove_workload(ended)
            self.settle()


def random_fleet(seed, jobs=30, plain=False):
    """A fleet that has been busy for a while. One seed in four has local queues.

    If it is `plain`, no queue preempts or is StrictFIFO.
    """
    draw = random.Random(seed)
    sizes = [draw.choice((4, 8, 8, 16)) for _ in range(draw.randint(1, 6))]
    teams = "abc"[: draw.randint(1, 3)]
    policy = draw.choice([{}, {}, {"preemption": BY_PRIORITY}, {"preemption": RECLAIM}])
    queues = [
        queue(team, sum(sizes) // len(teams), "all", strict_fifo=draw.random() < 0.2, **policy)
        for team in teams
    ]
    if plain:
        queues = [queue(team, sum(sizes) // len(teams), "all") for team in teams]
    workers = {f"w{index}": size for index, size in enumerate(sizes)} if seed % 4 else {}
    fleet = Fleet(workers, *queues, settings=draw.choice([None, FAIR]))
    largest = min(max(sizes), sum(sizes) // len(teams) * len(teams))
    for number in range(jobs):
        gpus = min(draw.choice((1, 1, 2, 3, 4, 8, 16)), largest)
        limit = draw.randint(200, 9000) + draw.randrange(1024) / 1024
        fleet.submit(f"j{number}", gpus, limit, draw.choice(teams), draw.choice((0, 0, 0, 5)))
        fleet.run(until=fleet.now + draw.randint(5, 60))
    return fleet
