"""Who runs where on a busy fleet, and who waits. It reads pods and objects, never the forecast."""

from collections import Counter
from dataclasses import dataclass
from math import inf

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import (
    controller_of,
    is_deleting,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import read_placement
from dispatcher.api.workloads import EVICTED, has_quota, is_active, is_finished
from tests.simulation.scenario import JobPlan


@dataclass(eq=False)
class Job:
    """One of the manager's open Workloads at one moment."""

    workload: dict
    plan: JobPlan
    worker: str = ""
    cpus: int = 0
    """What its pods use on that worker."""
    ends_at: float = inf
    """When its time limit ends its present run."""

    def __str__(self):
        return f"job {self.plan.name}"

    @property
    def uid(self):
        return uid_of(self.workload)

    @property
    def team(self):
        return self.plan.team

    @property
    def priority(self):
        return self.workload["spec"].get("priority", 0)

    @property
    def least_pods(self):
        [pod_set] = self.workload["spec"]["podSets"]
        finished = sum(
            pods["count"] for pods in status_of(self.workload).get("reclaimablePods", ())
        )
        return min(pod_set["count"] - finished, pod_set.get("minCount", inf))

    @property
    def time_left(self):
        """The longest that a run which starts now can take."""
        used = status_of(self.workload).get("accumulatedPastExecutionTimeSeconds", 0)
        return (self.plan.time_limit or inf) - used + self.plan.grace

    @property
    def is_backing_off(self):
        """Whether a failure may have sent it to the end of the line, or keeps it off a worker."""
        placement = read_placement(self.workload)
        retried = placement.failures or placement.rejections or placement.retry_round
        # As in Kueue, a job that an admission check has evicted is in line from that moment.
        retried = (
            retried
            or (find_condition(self.workload, EVICTED) or {}).get("reason") == "AdmissionCheck"
        )
        return bool(retried or status_of(self.workload).get("requeueState"))

    def rank(self):
        return -self.priority, parse_time(self.workload["metadata"]["creationTimestamp"])


class Fleet:
    """The whole fleet at one moment."""

    def __init__(self, world, started_at, without=None):
        """`started_at` dates each run's first pod. The pod `without` has not started yet."""
        self.plan, self.now = world.scenario.busy, world.loop.now
        self.capacity = {name: world.quotas[name] for name in world.workers}
        self.jobs = {
            uid_of(workload): Job(workload, world.plans[owner["name"]])
            for workload in world.manager.all(WORKLOAD)
            if (owner := controller_of(workload)) and not is_finished(workload)
        }
        self.free, self.tenants = dict(self.capacity), Counter()
        for name, worker in world.workers.items():
            for pod in worker.kubelet.live():
                if pod is not without:
                    self._count(name, pod, started_at.get(world.referee.run_of_pod(worker, pod)))
            for workload in worker.all(WORKLOAD):
                if keys.ORIGIN not in labels_of(workload) and has_quota(workload):
                    [admitted] = workload["status"]["admission"]["podSetAssignments"]
                    self.tenants[name] += int(admitted["resourceUsage"].get("cpu", 0))
            self.free[name] -= self.tenants[name]
        self.running = [job for job in self.jobs.values() if job.cpus]
        started = {run.remote_uid for run in started_at}
        self.waiting = [job for job in self.jobs.values() if _waits(job, started)]
        self.used = Counter()
        for job in self.running:
            self.used[job.team] += job.cpus
        self.quota = sum(self.plan.teams.values())
        self.free_quota = self.quota - self.used.total()

    def _count(self, worker, pod, started_at):
        sandboxed = "runtimeClassName" in pod.job["spec"]["template"]["spec"]
        cpus = 1 + (sandboxed and worker == self.plan.overhead_on)
        self.free[worker] -= cpus
        if job := self.jobs.get(pod.labels.get(keys.WORKLOAD_UID)):
            job.worker, job.cpus = worker, job.cpus + cpus
            job.ends_at = inf if started_at is None else started_at + job.time_left

    def named(self, name):
        return next((job for job in self.jobs.values() if name_of(job.workload) == name), None)

    def need(self, job):
        """Once a worker has added to a job's requests, the manager counts them on every worker."""
        return job.least_pods * (1 + job.plan.sandboxed)

    def with_room_for(self, job):
        return {name for name, free in self.free.items() if free >= self.need(job)}

    def large_enough_for(self, job):
        return {
            name
            for name, cpus in self.capacity.items()
            if cpus - self.tenants[name] >= self.need(job)
        }

    def is_within_nominal(self, job):
        return self.used[job.team] + self.need(job) <= self.plan.teams[job.team]

    def is_ahead(self, job, other):
        """Whether the order of the two leaves no doubt. Teams of equal claim take turns."""
        if job.is_backing_off:
            return False
        if job.team == other.team:
            return job.rank() < other.rank()
        return self.is_within_nominal(job) and job.priority > other.priority

    def rivals_of(self, job):
        """The waiting jobs that may be ahead of it."""
        return [other for other in self.waiting if not (other is job or self.is_ahead(job, other))]

    def is_head(self, uid):
        return uid in self.jobs and not self.rivals_of(self.jobs[uid])

    def start_of(self, job, worker):
        """Returns when the time limits let the job start there, and the CPUs then left over."""
        at, spare = self.now, self.free[worker] - job.least_pods
        for other in sorted(self.running, key=lambda other: other.ends_at):
            if spare < 0 and other.worker == worker:
                at, spare = other.ends_at, spare + other.cpus
        return (at, spare) if spare >= 0 and at < inf else (inf, 0)


def _waits(job, started):
    """`started` are the UIDs of the remote Workloads that have had a pod."""
    winner = read_placement(job.workload).winner
    has_run = job.cpus or (winner and winner.remote_uid in started)
    return is_active(job.workload) and not (has_run or is_deleting(job.workload))
