"""Arrays that are spread over the workers, and what only their users can do to them."""

from dataclasses import dataclass, replace

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, uid_of
from dispatcher.multicluster.core.settings import RetentionSettings
from tests.simulation.cluster.job_controller import format_indexes
from tests.simulation.cluster.validation import parse_indexes
from tests.simulation.faults import fault
from tests.simulation.manifests import NAMESPACE

MISHAPS = ("throttle", "cancel_tasks", "hold_job")
_RESIDUES = frozenset((2, 8, 16, 25, 32, 40, 48, 56))


@dataclass(frozen=True)
class ArrayPlan:
    """What a spread job has besides its `JobPlan`."""

    per_index: bool = True
    """Whether it has `backoffLimitPerIndex: 0`, as sbatch and sweeps give it."""
    from_slurm: bool = False
    max_failed: int | None = None
    succeeds_with: int | None = None
    deadline: int | None = None
    slow_from: int | None = None
    """Tasks from this index on take much longer, which their chunk's plan does not foresee."""


def has_array(seed):
    """One seed in eight."""
    return seed % 64 in _RESIDUES


def make_array(random, scenario, new_fault):
    """Spreads the first job. Arrays are small, as each chunk costs as much as another job."""
    job, *others = scenario.jobs
    is_long = job.seconds > 50
    parallelism, completions = random.choice(
        ((2, 2), (2, 3), (3, 3)) if is_long else ((1, 3), (2, 2), (2, 3), (2, 6), (2, 9), (3, 4))
    )
    per_index = random.random() < 0.7
    plan = ArrayPlan(
        per_index,
        from_slurm=random.random() < 0.5,
        max_failed=random.choice((None, None, 0, 1)) if per_index else None,
        succeeds_with=random.choice((1, 2)) if random.random() < 0.1 else None,
        deadline=random.choice((4, 30)) if random.random() < 0.08 else None,
        slow_from=3 if completions > 5 and random.random() < 0.5 else None,
    )
    seconds = job.seconds if completions < 5 else random.choice((0.02, 0.2))
    job = replace(
        job,
        array=plan,
        indexed=True,
        on_move="resume",
        parallelism=parallelism,
        completions=completions,
        seconds=seconds,
    )
    faults = list(scenario.faults)
    if random.random() < 0.35:
        moment = random.choice(("placed", "job created", "pod started", "pod ended"))
        mishap = new_fault(random.choice(MISHAPS), moment, nth=random.randint(1, 2))
        faults.insert(random.randint(0, len(faults)), mishap)
    return replace(
        scenario,
        jobs=(job, *others),
        faults=tuple(faults),
        keep=random.choice((scenario.keep, RetentionSettings())),
        propagation=scenario.propagation and replace(scenario.propagation, service=False),
        shows_queues=random.random() < 0.6,
    )


def equip(job, plan):
    spec, metadata = job["spec"], job["metadata"]
    metadata["annotations"] |= {keys.SPREAD: "true", keys.MIN_PARALLELISM: "1"}
    if plan.from_slurm:
        metadata["annotations"][keys.TASK_IDS] = f"0-{spec['completions'] - 1}"
    if plan.per_index:
        spec |= {"backoffLimitPerIndex": 0, "backoffLimit": 2**31 - 1}
    if plan.max_failed is not None:
        spec["maxFailedIndexes"] = plan.max_failed
    if plan.succeeds_with:
        spec["successPolicy"] = {"rules": [{"succeededCount": plan.succeeds_with}]}
    if plan.deadline:
        spec["activeDeadlineSeconds"] = plan.deadline


def cancel(world, job, indexes):
    earlier = parse_indexes(annotations_of(job).get(keys.CANCELLED_INDEXES, ""))
    listed = {keys.CANCELLED_INDEXES: format_indexes({*earlier, *indexes})}
    _edit(world, job, {"metadata": {"annotations": listed}})


@fault(0)
def throttle(world, job):
    if (found := world.manager.get(JOB, NAMESPACE, job.name)) and not _runs_whole(found):
        random = world.loop.random
        _edit(world, found, {"spec": {"parallelism": random.choice((0, 1, 1, 4))}})
        restored = {"spec": {"parallelism": job.parallelism}}
        world.heal_after(random.choice((0.1, 5, 20)), _edit, world, found, restored)


@fault(0)
def cancel_tasks(world, job):
    if (found := world.manager.get(JOB, NAMESPACE, job.name)) and job.array.per_index:
        cancel(world, found, world.loop.random.sample(range(job.completions), 2))


@fault(0)
def hold_job(world, job):
    if found := world.manager.get(JOB, NAMESPACE, job.name):
        _edit(world, found, {"metadata": {"annotations": {keys.HOLD: "user"}}})
        released = {"metadata": {"annotations": {keys.HOLD: None}}}
        world.heal_after(world.loop.random.choice((0.02, 1, 10)), _edit, world, found, released)


def _runs_whole(job):
    return "RunsWhole" in str(job["status"])


def _edit(world, job, patch):
    name = job["metadata"]["name"]
    found = world.manager.get(JOB, NAMESPACE, name)
    if found and uid_of(found) == uid_of(job):
        world.manager.patch(JOB, NAMESPACE, name, patch)
