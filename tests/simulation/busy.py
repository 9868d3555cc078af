"""A busy fleet: several teams in a cohort, and more jobs than the workers have room for."""

from contextlib import suppress
from dataclasses import dataclass, field

from dispatcher.api import keys, kinds
from dispatcher.api.objects import controller_of, uid_of
from dispatcher.api.workloads import is_active
from dispatcher.jobframework.workload.requeue import OUT_OF_TIME
from dispatcher.kube.errors import ApiError
from tests.simulation import manifests
from tests.simulation.cluster.api_server import merge
from tests.simulation.manifests import NAMESPACE, QUEUE

SHARE_OF_SEEDS = 0.04
TEAMS = (QUEUE, "second", "third")
"""Each is the name of a LocalQueue, and of its ClusterQueue on the manager."""
PRIORITIES = (0, 1, 2)
_RUNTIME_CLASS = "sandbox"
_FLEETS = ((4, 2), (4, 3), (6, 4), (4, 2, 2), (4, 4, 2), (6, 3, 2))


@dataclass(frozen=True)
class Tenant:
    """One of a worker's own Workloads."""

    worker: str
    cpus: int
    arrives_at: float
    seconds: float


@dataclass(frozen=True)
class Busy:
    teams: dict = field(default_factory=lambda: {QUEUE: 8})
    """Each team's nominal quota. They borrow from each other without limit."""
    preempts: bool = False
    """Whether a job may preempt its team's lower priorities, and reclaim its team's quota."""
    fair_sharing: bool = False
    strict_fifo: bool = False
    tenants: tuple[Tenant, ...] = ()
    hidden: str = ""
    """A worker whose queues the manager may not read."""
    overhead_on: str = ""
    """The worker whose RuntimeClass adds a CPU to each pod of a `sandboxed` job."""


def draw(random):
    """Returns the plan, each worker's quota, and the fields of each job's plan."""
    quotas = {f"w{number}": cpus for number, cpus in enumerate(random.choice(_FLEETS), 1)}
    fleet, names = sum(quotas.values()), list(quotas)
    total = random.choice((fleet, fleet, fleet, fleet, 2 * fleet, fleet - 2))
    teams = TEAMS[: random.choice((2, 2, 3))]
    rule = random.choice(("preemption", "preemption", "fair sharing", "strict", "both", "none"))
    tenants = tuple(
        Tenant(random.choice(names), random.randint(1, 2), *random.choice(((0, 60), (15, 30))))
        for _ in range(random.choice((0, 0, 0, 0, 1, 2)))
    )
    plan = Busy(
        {team: (total + number) // len(teams) for number, team in enumerate(teams)},
        preempts=rule in ("preemption", "fair sharing", "both"),
        fair_sharing=rule == "fair sharing",
        strict_fifo=rule in ("strict", "both"),
        tenants=tenants,
        hidden=random.choice(names) if random.random() < 0.15 else "",
        overhead_on=random.choice(names) if random.random() < 0.2 else "",
    )
    partial = random.random() < 0.3
    jobs, moment = [], 0.0
    for name in "abcdefgh"[: random.randint(4, 8)]:
        pods = random.choice((1, 1, 2, 2, 3, 4, 4))
        seconds = random.choice((10, 25, 25, 60))
        shrinks = partial and pods > 2 and random.random() < 0.5
        jobs.append(
            {
                "name": name,
                "team": random.choice((teams[0], *teams)),
                "priority": random.choice((0, *PRIORITIES)),
                "parallelism": pods,
                "completions": pods,
                "min_parallelism": 2 if shrinks else None,
                "seconds": seconds,
                "time_limit": seconds * (3 if shrinks else 2) if random.random() < 0.6 else None,
                "sandboxed": bool(plan.overhead_on) and pods <= 2 and random.random() < 0.6,
                "indexed": random.random() < 0.5,
                "grace": random.choice((0, 2)),
                "submit_at": moment,
            }
        )
        moment += random.choice((0.0, 0.05, 4.0, 4.0, 8.0))
    return plan, quotas, jobs


def install(world, plan):
    """Replaces the manager's one queue with the teams'. On a worker they share its one queue."""
    manager = world.manager
    policy = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}
    spec = manager.get(kinds.CLUSTER_QUEUE, "", QUEUE)["spec"] | {
        "cohortName": "fleet",
        "preemption": policy if plan.preempts else {},
        "queueingStrategy": "StrictFIFO" if plan.strict_fifo else "BestEffortFIFO",
    }
    manager.delete(kinds.CLUSTER_QUEUE, "", QUEUE)
    for team, quota in plan.teams.items():
        own = spec | {"resourceGroups": manifests.resource_groups(quota)}
        manager.create(kinds.CLUSTER_QUEUE, {"metadata": {"name": team}, "spec": own})
        for cluster in world.clusters if team != QUEUE else ():
            queue = {"clusterQueue": team if cluster is manager else QUEUE}
            metadata = {"name": team, "namespace": NAMESPACE}
            cluster.create(kinds.LOCAL_QUEUE, {"metadata": metadata, "spec": queue})
    for value in PRIORITIES:
        priority_class = {"metadata": {"name": f"priority-{value}"}, "value": value}
        manager.create(kinds.WORKLOAD_PRIORITY_CLASS, priority_class)
    for name, worker in world.workers.items():
        manager.create(kinds.MULTIKUEUE_CLUSTER, {"metadata": {"name": name}, "spec": {}})
        worker.patch(kinds.CLUSTER_QUEUE, "", QUEUE, {"spec": {"preemption": None}})
        overhead = {"overhead": {"podFixed": {"cpu": "1"}}} if name == plan.overhead_on else {}
        worker.create(kinds.RUNTIME_CLASS, {"metadata": {"name": _RUNTIME_CLASS}, **overhead})
    for number, tenant in enumerate(plan.tenants):
        world.loop.after(tenant.arrives_at, _move_in, world, tenant, f"tenant-{number}")
    manager.watchers[kinds.WORKLOAD].append(lambda old, new: _notice_timeout(world, old, new))


def equip(job, plan):
    """Returns the Job with its team, priority and limits."""
    labels = {keys.QUEUE_NAME: plan.team, keys.PRIORITY_CLASS: f"priority-{plan.priority}"}
    labels[keys.MAX_EXECUTION_SECONDS] = plan.time_limit and str(plan.time_limit)
    annotations = {keys.MIN_PARALLELISM: plan.min_parallelism and str(plan.min_parallelism)}
    pod = {"runtimeClassName": _RUNTIME_CLASS if plan.sandboxed else None}
    metadata = {"labels": labels, "annotations": annotations}
    return merge(job, {"metadata": metadata, "spec": {"template": {"spec": pod}}})


def _move_in(world, tenant, name):
    worker = world.workers[tenant.worker]
    worker.writer = "tenant"
    with suppress(ApiError):
        worker.create(kinds.WORKLOAD, manifests.urgent_workload(name, tenant.cpus, priority=0))
        world.loop.after(tenant.seconds, _move_out, worker, name)


def _move_out(worker, name):
    worker.writer = "tenant"
    worker.delete(kinds.WORKLOAD, NAMESPACE, name)


def _notice_timeout(world, old, new):
    """A job that has used up its time limit over several runs is deleted by its user."""
    if old and new and not is_active(new) and OUT_OF_TIME in str(new.get("status")):
        world.loop.after(1.0, _delete_job, world, controller_of(new))


def _delete_job(world, owner):
    job = owner and world.manager.get(kinds.JOB, NAMESPACE, owner["name"])
    if job and uid_of(job) == owner["uid"]:
        world.manager.writer = "user"
        world.referee.job_of(uid_of(job)).abandoned = True
        world.manager.delete(kinds.JOB, NAMESPACE, owner["name"])
