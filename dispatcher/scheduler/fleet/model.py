"""What the forecast is told about workers, and about the workers that a job may use."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Protocol

from dispatcher.scheduler.model import PODS, Amounts, Key, Preemption, ResourceGroup


@dataclass(frozen=True, slots=True)
class WorkerQueue:
    """A ClusterQueue or a Cohort on a worker."""

    name: str
    parent: str = ""
    groups: tuple[ResourceGroup, ...] = ()
    preemption: Preemption = field(default_factory=Preemption)
    reserved: Amounts = field(default_factory=dict, compare=False)
    """The usage that its status last reported, which includes the manager's jobs."""


@dataclass(frozen=True, slots=True)
class Worker:
    name: str
    queues: tuple[WorkerQueue, ...] = ()
    cohorts: tuple[WorkerQueue, ...] = ()
    reachable: bool = True


@dataclass(frozen=True, slots=True)
class Option:
    """A worker that could take a job now if it had room."""

    worker: str
    queue: str
    """The ClusterQueue that the job would join there. Empty if the manager cannot see it."""
    tier: int = 0
    """Workers of a lower tier are preferred, by the job or by the queue's strategy."""
    opens_after: float = 0.0
    """How many seconds the job must have waited before it may use this worker."""
    failures: int = 0
    """How often this worker has failed the job."""
    cost: float = 0.0
    """What the job would cost there for an hour."""
    rank: str = ""
    """The text that tells the user why the job must wait for this worker. Empty if it need not."""


@dataclass(frozen=True, slots=True)
class Options:
    """The workers that a job may use, ordered by tier."""

    workers: tuple[Option, ...] = ()
    connecting: bool = False
    """Whether another worker may turn out to have room, once the manager has connected to it."""
    flavors: tuple[str, ...] = ()
    """The flavors that a worker must give the job."""
    same_flavor: bool = False
    """Whether those follow the flavors that the manager charges."""
    notes: tuple[str, ...] = ()
    """Why other workers cannot take the job at present."""
    valid_until: float = math.inf


@dataclass(frozen=True, slots=True)
class NodeUsage:
    """One node on which a pod could run."""

    free: Mapping[str, int]
    used_by: Mapping[Key, Mapping[str, int]]
    """What the pods of each of the manager's Workloads request on it."""

    def free_without(self, gone: Set[Key], resource: str) -> int:
        freed = (used.get(resource, 0) for key, used in self.used_by.items() if key in gone)
        return self.free.get(resource, 0) + sum(freed)


@dataclass(frozen=True, slots=True)
class NodeRoom:
    """An agent's answer to where a job's largest pod could run."""

    pod: Mapping[str, int]
    """The requests of that pod."""
    nodes: tuple[NodeUsage, ...]

    def fits_on(self, node: NodeUsage, gone: Set[Key]) -> bool:
        """Whether the pod fits on the node once the pods of these Workloads have left."""
        return all(node.free_without(gone, name) >= amount for name, amount in self.pod.items())

    def fits(self, gone: Set[Key]) -> bool:
        return any(self.fits_on(node, gone) for node in self.nodes)

    def with_pods(
        self, key: Key, requests: Mapping[str, int], count: int, gone: Set[Key]
    ) -> "NodeRoom":
        """Adds pods that are about to be bound. They take the nodes that `gone` leave first."""
        nodes, requests = list(self.nodes), {**requests, PODS: 1}
        each = {name: requests[name] for name in self.pod if requests.get(name, 0) > 0}
        for at in sorted(range(len(nodes)), key=lambda at: gone.isdisjoint(nodes[at].used_by)):
            node = nodes[at]
            fitting = (node.free_without(gone, name) // amount for name, amount in each.items())
            if (pods := min(count, min(fitting, default=0))) > 0:
                count -= pods
                own = node.used_by.get(key, {})
                free = {name: n - pods * each.get(name, 0) for name, n in node.free.items()}
                used = {name: own.get(name, 0) + pods * each.get(name, 0) for name in self.pod}
                nodes[at] = NodeUsage(free, {**node.used_by, key: used})
        return NodeRoom(self.pod, tuple(nodes))


class FleetSource(Protocol):
    """Answers the forecast's questions about one of the manager's Workloads."""

    def options(self, key: Key, charged: Sequence[str], now: float) -> Options:
        """Returns the workers that the job may use.

        `charged` are the flavors that the manager would reserve for the job. The answer is reused
        for every job with the same requests and `FleetJob.constraints`.
        """

    def admission_on(self, key: Key, worker: str) -> tuple[str, Amounts | None]:
        """Returns the job's ClusterQueue on that worker, and its usage there if it is admitted."""

    def node_room(
        self, key: Key, worker: str, now: float, flavors: Sequence[str]
    ) -> NodeRoom | None:
        """Returns the agent's recent answer. None leaves it to quota alone whether the job fits.

        `flavors` are the job's `Options.flavors`. Only their nodes count.
        """

    def ask_about_nodes(self, key: Key, worker: str, now: float, flavors: Sequence[str]) -> bool:
        """Asks the worker's agent, unless it has answered lately or cannot answer.

        Returns whether an answer is awaited. The source calls `Forecast.retry` when it has come.
        """
