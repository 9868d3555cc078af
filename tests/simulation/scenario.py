"""What a seed plays: a fleet, some jobs, and a few faults, each aimed at a moment of a job's life.

Each seed leaves most features out, so that the ones it has meet each other often. To add a feature,
give `Scenario` a field with a default, and draw it in `generate`.
"""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from random import Random

from dispatcher.api.config import Configuration
from dispatcher.multicluster.core.settings import (
    RetentionSettings,
)
from tests.simulation import arrays, budgets, busy, faults, placing, policies, propagation, restores
from tests.simulation.arrays import ArrayPlan
from tests.simulation.busy import Busy
from tests.simulation.manifests import BATCH_JOB, QUEUE
from tests.simulation.placing import Placing
from tests.simulation.policies import Policy
from tests.simulation.propagation import TravelPlan

LONG = 100.0
"""Pods that run for this long outlast any outage's timeout."""

_RUN = (
    *("reserved", "nominated", "copy created", "copy admitted", "placed", "job created", "claimed"),
    *("pod started", "pod started", "pod started", "pod ended", "pod ended", "job ended", "result"),
)
_MOVE = ("stopping", "stopping", "stopping", "job deleted", "given up", "given up")
_OUTAGE = ("lost", "lost", "nominated", "nominated", "given up", "given up", "healed", "healed")


@dataclass(frozen=True)
class JobPlan:
    name: str = "a"
    policy: str = "wait"
    on_move: str = "resume"
    parallelism: int = 1
    completions: int = 1
    indexed: bool = False
    seconds: float = 1.0
    grace: int = 2
    failing_pods: int = 0
    backoff_limit: int = 0
    ttl: int | None = None
    submit_at: float = 0.0
    array: ArrayPlan | None = None
    team: str = QUEUE
    """This field and those after it apply only on a busy fleet."""
    priority: int = 0
    time_limit: int | None = None
    min_parallelism: int | None = None
    sandboxed: bool = False


@dataclass(frozen=True)
class WorkerPlan:
    name: str
    quota: int = 4
    stock: bool = False
    clock_offset: float = 0.0


@dataclass(frozen=True)
class Fault:
    name: str
    """A function in `faults`."""
    moment: str
    """It strikes `delay` after the `nth` such moment since the fault before it struck."""
    options: dict = field(default_factory=dict)
    nth: int = 1
    delay: float = 0.0
    job: int = 0


@dataclass(frozen=True)
class Scenario:
    jobs: tuple[JobPlan, ...] = (JobPlan(),)
    workers: tuple[WorkerPlan, ...] = (WorkerPlan("w1"), WorkerPlan("w2"))
    faults: tuple[Fault, ...] = ()
    manager_quota: int = 8
    node_labels: bool = False
    """Flavors add node selectors, so starts and stops edit the pod templates."""
    skewed_clocks: bool = False
    sweeps: bool = False
    keep: RetentionSettings = field(default_factory=RetentionSettings)
    watch_lags: tuple[float, ...] = (0.002,)
    turn: float = 0.01
    """How long a key may wait in a work queue."""
    controller_lag: float = 0.05
    """Of Kubernetes' own controllers."""
    placing: Placing | None = None
    propagation: TravelPlan | None = None
    policies: tuple[Policy, ...] = ()
    busy: Busy | None = None
    budget: budgets.BudgetPlan | None = None
    refuses_connections: bool = False
    """A cluster that is out of reach refuses connections, rather than letting requests time out."""
    detects_restores: bool = False
    shows_queues: bool = False
    """Lets the manager read the workers' queues, as it always may under placement rules."""
    all_controllers: bool = False
    """Also starts the controllers that only write status, or renew a Lease that no job needs.

    They are slow to simulate, and their writes would use up the moments that faults wait for.
    """

    @cached_property
    def uses_fence(self):
        return any(job.policy == "fence" for job in self.jobs)

    @cached_property
    def has_arrays(self):
        return any(job.array for job in self.jobs)

    @property
    def configuration(self):
        return _configuration(self.keep, self.sweeps, bool(self.busy and self.busy.fair_sharing))


@cache
def _configuration(keep, sweeps, fair_sharing):
    own = {
        "heartbeatInterval": "15s",
        "keepFinishedFor": f"{keep.succeeded_for:.0f}s",
        "keepFailedFor": f"{keep.failed_for:.0f}s",
        "keepFinishedPerWorker": keep.per_worker,
        "retry": {"rejectionBackoffBase": "20s", "rejectionBackoffMax": "80s"},
        "placement": {"rotationInterval": "5s", "preemptionTimeout": "20s", "startTimeout": "60s"},
    }
    return Configuration.model_validate(
        {
            "integrations": {"frameworks": [BATCH_JOB.framework]},
            "multiKueue": {"workerLostTimeout": "45s", "gcInterval": "20s" if sweeps else "0s"},
            "kfleet": own,
        }
        | ({"fairSharing": {}} if fair_sharing else {})
    )


_KEEPS = (
    RetentionSettings(),
    RetentionSettings(3.0, 20.0),
    RetentionSettings(1e6, 1e6, per_worker=1),
)


def generate(seed):
    random = Random(f"scenario {seed}")
    large = random.random() < 0.01
    job_count = random.randint(3, 5) if large else 1 + (random.random() < 0.06)
    fault_count = random.randint(5, 10) if large else random.choice((1, 2, 2, 2, 3, 3, 4))
    drawn = _draw_faults(random, fault_count, job_count)
    outage = any(_is_long_outage(fault) for fault in drawn)
    jobs = tuple(_draw_job(random, name, outage) for name in "abcde"[:job_count])
    skewed = random.random() < 0.4
    workers = tuple(
        WorkerPlan(
            f"w{number + 1}",
            quota=random.choice((2, 4)),
            # A `fence` job needs one worker with an agent.
            stock=random.random() < 0.2 and (number > 0 or all(j.policy != "fence" for j in jobs)),
            clock_offset=skewed * random.choice((-3600.0, 0.0, 3600.0)),
        )
        for number in range(random.randint(3, 4) if large else random.choice((1, 2, 2, 2, 2)))
    )
    scenario = Scenario(
        jobs,
        workers,
        drawn,
        manager_quota=random.choice((2, 8)),
        node_labels=random.random() < 0.25,
        skewed_clocks=skewed,
        sweeps=random.random() < 0.05,
        watch_lags=random.choice(((0.002,), (0.002, 0.03), (0.002, 0.002, 0.3))),
        turn=random.choice((0.003, 0.02, 0.02, 0.05)),
        controller_lag=random.choice((0.005, 0.05, 0.05, 1.0)),
        keep=Random(f"keep {seed}").choice(_KEEPS),
        all_controllers=Random(f"controllers {seed}").random() < 0.1,
        refuses_connections=Random(f"refusals {seed}").random() < 0.5,
    )
    if is_busy(seed):
        return _made_busy(Random(f"busy fleet {seed}"), scenario)
    if random.random() < propagation.SHARE_OF_SEEDS:
        scenario = _with_travel(random, scenario)
    if random.random() < 0.15 or any(fault.name in placing.FAULTS for fault in drawn):
        scenario = replace(scenario, placing=placing.draw(random, scenario))
    if arrays.has_array(seed):
        scenario = arrays.make_array(Random(f"array {seed}"), scenario, Fault)
    if (own := Random(f"policies {seed}")).random() < policies.SHARE_OF_SEEDS:
        scenario = replace(scenario, policies=policies.draw(own, [each.name for each in workers]))
    scenario = restores.add_to(scenario, seed, Fault)
    # A restore would take back the raise, and a policy may enlarge pods after they were charged.
    # The check assumes the budget's default time limit, which a deadline replaces.
    has_deadline = any(job.array and job.array.deadline for job in scenario.jobs)
    may_have_budget = not (scenario.detects_restores or scenario.policies or has_deadline)
    if may_have_budget and (own := Random(f"budget {seed}")).random() < budgets.SHARE_OF_SEEDS:
        scenario = replace(scenario, budget=budgets.draw(own, [each.name for each in workers]))
    return scenario


def is_busy(seed):
    return Random(f"busy {seed}").random() < busy.SHARE_OF_SEEDS


def _made_busy(random, scenario):
    """Keeps the timings. Many have no fault or a late one, as only a fresh view is judged."""
    plan, quotas, jobs = busy.draw(random)
    drawn = _draw_faults(random, random.choice((0, 0, 1, 1, 2, 3)), len(jobs))
    delay = random.choice((0.0, 0.0, 10.0, 30.0))
    # The model of stock Kueue does not narrow a Job.
    is_plain = not any(job["min_parallelism"] for job in jobs)
    return replace(
        scenario,
        jobs=tuple(JobPlan(policy=random.choice(("wait", "requeue")), **job) for job in jobs),
        workers=tuple(
            WorkerPlan(name, quota, stock=is_plain and name == plan.hidden)
            for name, quota in quotas.items()
        ),
        faults=(*(replace(first, delay=first.delay + delay) for first in drawn[:1]), *drawn[1:]),
        manager_quota=sum(plan.teams.values()),
        busy=plan,
        all_controllers=False,
    )


def _with_travel(random, scenario):
    drawn = list(scenario.faults)
    for _ in range(random.choice((0, 1, 1, 2))):
        mishap = Fault(random.choice(propagation.MISHAPS), "write", nth=random.randint(1, 12))
        drawn.insert(random.randint(0, len(drawn)), mishap)
    plan = propagation.draw(random, [worker.name for worker in scenario.workers])
    # If another job made a stock worker the claim's home, a `fence` job could run nowhere.
    is_mixed = len({job.policy == "fence" for job in scenario.jobs}) > 1
    if plan.claim == "undeclared" and is_mixed and any(w.stock for w in scenario.workers):
        plan = replace(plan, claim="scratch")
    return replace(scenario, faults=tuple(drawn), propagation=plan)


def _draw_job(random, name, outage):
    parallelism, completions = random.choice(((1, 1), (1, 1), (1, 1), (1, 2), (2, 2), (2, 3)))
    fences = random.random() < (0.35 if outage else 0.02)
    return JobPlan(
        name,
        policy="fence" if fences else random.choice(("wait", "wait", "requeue")),
        on_move="restart" if random.random() < 0.1 else "resume",
        parallelism=parallelism,
        completions=completions,
        indexed=random.random() < 0.5,
        seconds=LONG
        if outage and completions == parallelism
        else random.choice((0.02, 0.2, 3, 12)),
        grace=random.choice((0, 2, 2, 45)),
        failing_pods=random.choice((0, 0, 0, 0, 1, 2)),
        backoff_limit=random.choice((0, 1)),
        ttl=0 if random.random() < 0.1 else None,
        submit_at=0.0 if name == "a" else random.choice((0.0, 0.05, 5.0)),
    )


def _draw_faults(random, count, job_count):
    """Follows the job's likely course, so that each fault waits for a moment that will come."""
    drawn, ahead = [], ("submitted", *_RUN)
    for left in range(count, 0, -1):
        name, options = faults.draw(random)
        if ahead[:1] == _OUTAGE[:1] and random.random() < 0.2:
            name, options = "release", {}
        if name in faults.MOVING and "placed" in ahead and random.random() < 0.7:
            ahead = ahead[ahead.index("placed") :]
        position = min(random.randrange(len(ahead)) for _ in range(min(left, 2)))
        moment, ahead = ahead[position], ahead[position + 1 :] or ("at once",)
        if drawn and random.random() < 0.25:
            moment = random.choice(("at once", "write"))
        nth = random.randint(1, 6) if moment == "write" else 1
        delay = random.choice((0.0, 0.0, 0.0, 0.0, 0.005, 0.02, 0.1, 1.0))
        drawn.append(Fault(name, moment, options, nth, delay, random.randrange(job_count)))
        if "placed" not in ahead and "job ended" in ahead:
            if _is_long_outage(drawn[-1]):
                ahead = _OUTAGE
            elif name in faults.MOVING:
                ahead = (*_MOVE, *_RUN)
    return tuple(drawn)


def _is_long_outage(fault):
    return fault.name in ("partition", "isolate_manager") and fault.options["seconds"] > 40
