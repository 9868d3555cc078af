"""Turns Slurm's counts of nodes, tasks, CPUs and GPUs into pods. Each node is one pod."""

from dataclasses import dataclass

from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.values import Gpus

MAX_NODES = 1000

_GPU_OPTIONS = ("gres", "gpus-per-node", "gpus-per-task", "gpus")


@dataclass(frozen=True, slots=True)
class Layout:
    """The size of a job. All of its pods are alike, and the amounts are those of one pod."""

    tasks_on: tuple[int, ...]
    """How many tasks each node runs."""
    cpus: int
    memory_mib: int
    """It is 0 if the options ask for no memory."""
    gpus: Gpus

    @property
    def nodes(self) -> int:
        return len(self.tasks_on)

    @property
    def tasks(self) -> int:
        return sum(self.tasks_on)


def lay_out(settings: Settings) -> Layout:
    """Computes the job's layout from its options, and refuses contradictory options."""
    tasks_on = _spread_tasks(settings)
    gpus = _gpus_on_a_node(settings, tasks_on)
    for name in ("cpus-per-gpu", "mem-per-gpu"):
        if name in settings and not gpus.count:
            raise settings.given[name].error("needs GPUs; add --gpus or --gres")
    if "cpus-per-gpu" in settings and "cpus-per-task" in settings:
        raise settings.given["cpus-per-gpu"].error("cannot be used with --cpus-per-task")
    cpus = max(
        tasks_on[0] * settings.get("cpus-per-task", 1),
        gpus.count * settings.get("cpus-per-gpu", 0),
        settings.get("mincpus", 0),
    )
    factors = {
        "mem": 1,
        "mem-per-cpu": cpus,
        "mem-per-gpu": gpus.count,
        "mem-per-task": tasks_on[0],
    }
    memory = sum(settings.get(name, 0) * factor for name, factor in factors.items())
    return Layout(tasks_on, cpus, memory, gpus)


def _spread_tasks(settings: Settings) -> tuple[int, ...]:
    nodes, most = settings.get("nodes", (1, None))
    per_node = settings.get("ntasks-per-node")
    tasks = settings.get("ntasks") or _tasks_for_gpus(settings, nodes) or nodes * (per_node or 1)
    if per_node:
        nodes = max(nodes, -(-tasks // per_node))
        if most and nodes > most:
            raise settings.given["ntasks"].error(f"is more than {most} nodes of {per_node} tasks")
    nodes = min(nodes, tasks)
    cause = settings.given.get("nodes") or settings.given.get("ntasks")
    if cause and nodes > MAX_NODES:
        raise cause.error(f"makes {nodes} nodes; the limit is {MAX_NODES}")
    if nodes > 1 and "array" in settings:
        raise settings.given["array"].error(
            "cannot be honoured with more than one node for each task"
        )
    even_share, extra = divmod(tasks, nodes)
    return tuple(even_share + (node < extra) for node in range(nodes))


def _tasks_for_gpus(settings: Settings, nodes: int) -> int:
    """Returns how many tasks follow from the options for GPUs, or 0 if they do not say."""
    on_each = settings.get("gres") or settings.get("gpus-per-node") or Gpus(0)
    total: int = settings.get("gpus", Gpus(0)).count or on_each.count * nodes
    if per_gpu := settings.get("ntasks-per-gpu"):
        if not total:
            raise settings.given["ntasks-per-gpu"].error("needs GPUs; add --gpus or --gres")
        return int(total * per_gpu)
    per_task: int = settings.get("gpus-per-task", Gpus(0)).count
    is_open = "gpus" in settings and "ntasks-per-node" not in settings
    return total // per_task if per_task and is_open else 0


def _gpus_on_a_node(settings: Settings, tasks_on: tuple[int, ...]) -> Gpus:
    """Returns the GPUs of one node. Several options may ask for them, if they agree."""
    agreed: Gpus | None = None
    for name in filter(settings.__contains__, _GPU_OPTIONS):
        asked: Gpus = settings.get(name)
        count = asked.count * (tasks_on[0] if name == "gpus-per-task" else 1)
        if name == "gpus":
            count, rest = divmod(count, len(tasks_on))
            if rest:
                raise settings.given[name].error(f"must divide evenly among {len(tasks_on)} nodes")
        model = asked.model or (agreed.model if agreed else "")
        if agreed and (agreed.count != count or agreed.model not in ("", model)):
            raise settings.given[name].error("disagrees with another option for GPUs")
        agreed = Gpus(count, model)
    if per_gpu := settings.get("ntasks-per-gpu"):
        needed = -(-tasks_on[0] // per_gpu)
        agreed = Gpus(max(needed, agreed.count), agreed.model) if agreed else Gpus(needed)
    return agreed or Gpus(0)
