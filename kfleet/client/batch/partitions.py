"""Presents a namespace's queues as Slurm's partitions, and the workers behind them as nodes."""

import asyncio
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.quantity import UNLIMITED_AMOUNT
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.metadata.time_limits import QueueTimeLimits, read_time_limits
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of
from dispatcher.api.reports.fleet_view import Share, read_view
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import ClusterQueue, LocalQueue
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.members import members_of
from kfleet.client.session import Session

_FLEET_KINDS = (
    kinds.CLUSTER_QUEUE,
    kinds.ADMISSION_CHECK,
    kinds.MULTIKUEUE_CONFIG,
    kinds.MULTIKUEUE_CLUSTER,
)
_INFINITE = "inf"
_SHORT = {"mixed": "mix", "allocated": "alloc", "drained": "drain", "unknown": "n/a"}


@dataclass(frozen=True, slots=True)
class Partition:
    """One line of sinfo: a LocalQueue, and one of the workers that can run its jobs."""

    queue: str
    is_default: bool
    is_up: bool
    worker: str = ""
    """Empty if the queue runs its jobs here, or the user may not see the workers."""
    state: str = "unknown"
    reason: str = ""
    resources: dict[str, Share] = field(default_factory=dict)
    limits: QueueTimeLimits | None = None
    """None if the ClusterQueue, or one of its times, cannot be read."""
    min_run_time: float = 0.0
    flavors: tuple[str, ...] = ()
    others: tuple["Partition", ...] = ()
    """The rows that sinfo has merged with this one, because they look the same."""

    @property
    def members(self) -> list["Partition"]:
        """One row for each worker that this line stands for."""
        return list({row.worker: row for row in (self, *self.others) if row.worker}.values())

    @property
    def short_state(self) -> str:
        return _SHORT.get(self.state, self.state)

    def share(self, resource: str) -> Share:
        return self.resources.get(resource, Share(0, 0))

    def quota(self, resource: str, unit: int = 1) -> int | str:
        quota = self.share(resource).quota
        return _INFINITE if quota >= UNLIMITED_AMOUNT else quota // unit

    @property
    def cpus(self) -> str:
        """The CPUs in sinfo's form: allocated/idle/other/total."""
        used = idle = other = total = 0
        for row in self.members:
            in_use, quota = row.share("cpu")
            free, is_out = max(0, quota - in_use), row.state in ("down", "drained")
            used, total = used + in_use, total + quota
            idle, other = (idle, other + free) if is_out else (idle + free, other)
        amounts = (
            _INFINITE if amount >= UNLIMITED_AMOUNT // 2 else amount // 1000
            for amount in (used, idle, other, total)
        )
        return "/".join(map(str, amounts)) if self.members else "n/a"


@dataclass(frozen=True, slots=True)
class PartitionFilter:
    """Selects the partitions that match every field. None matches all."""

    queues: Collection[str] | None = None
    workers: Collection[str] | None = None
    states: Collection[str] | None = None
    """Slurm's names for a node's states, in full or short, such as `mixed` or `mix`."""

    def matches(self, row: Partition) -> bool:
        return (
            (self.queues is None or row.queue in self.queues)
            and (self.workers is None or row.worker in self.workers)
            and (self.states is None or row.state in self.states or row.short_state in self.states)
        )


async def list_partitions(session: Session) -> list[Partition]:
    """Lists each pair of a queue and a worker. A queue with no visible worker is listed alone."""
    view = ClusterView()
    queues = await session.client.list(kinds.LOCAL_QUEUE, session.namespace)
    found = await asyncio.gather(*map(session.list_if_allowed, _FLEET_KINDS))
    for kind, objects in zip((kinds.LOCAL_QUEUE, *_FLEET_KINDS), (queues, *found), strict=True):
        for obj in objects or ():
            view.store(kind).put(Stored(obj))
    return [row for queue in queues for row in _rows(view, queue, is_only_queue=len(queues) == 1)]


def _rows(view: ClusterView, queue: LocalQueue, *, is_only_queue: bool) -> Iterator[Partition]:
    name = name_of(queue)
    head = name, is_only_queue or name == "default", is_true(queue, "Active")
    cluster_queue = cluster_queue_behind(view, queue["metadata"]["namespace"], name)
    check = dispatch_check_of(view, cluster_queue) if cluster_queue else None
    members = members_of(view, config_name_of(check) or "") if check else None
    workers = [view.get(kinds.MULTIKUEUE_CLUSTER, "", member) for member in members or ()]
    limits, min_run_time = _times(cluster_queue)
    row = partial(Partition, *head, limits=limits, min_run_time=min_run_time)
    if not any(workers):
        yield row()
    for worker in filter(None, workers):
        reported = read_view(worker)
        resources = reported.resources if reported else {}
        used, quota = resources.get("cpu", Share(0, 0))
        state, reason = "idle" if not used else "mixed" if used < quota else "allocated", ""
        if not is_true(worker, "Active"):
            state, reason = "down", (find_condition(worker, "Active") or {}).get("message", "")
        elif reported and reported.state != "Open":
            state, reason = "drained", reported.state_message
        flavors = tuple(reported.flavors) if reported else ()
        yield row(name_of(worker), state, reason, resources, flavors=flavors)


def _times(queue: ClusterQueue | None) -> tuple[QueueTimeLimits | None, float]:
    if queue is None:
        return None, 0.0
    try:
        min_run_time = parse_duration(annotations_of(queue).get(keys.MIN_RUN_TIME, "0"))
        return read_time_limits(queue), min_run_time
    except ValueError:
        return None, 0.0
