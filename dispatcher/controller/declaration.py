"""A controller as one value: its name, its watches and its decision.

    Controller(
        "workloads",
        decide=partial(decide_workload, view, settings),
        watches=[Watch(WORKLOAD, own_key)],
    )

A declaration does nothing by itself. A process lists its declarations in its `controllers.py`, and
both production and the simulation run that list.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Protocol, TypeAlias

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Key
from dispatcher.api.store import Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.executor import Context, Executor
from dispatcher.controller.informer import Informer
from dispatcher.controller.polling import Polling
from dispatcher.controller.work_queue import K

EventHandler: TypeAlias = Callable[[Stored | None, Stored | None], Iterable[K]]
"""Maps an object before and after a change to the keys to reconcile. It must not block.

The first argument is None when the object was added, and the second when it was deleted.
"""


class Channel(Generic[K]):
    """Lets other code enqueue keys for the controllers that list this among their watches."""

    def __init__(self) -> None:
        self._receivers: list[Callable[[K], None]] = []

    def subscribe(self, receiver: Callable[[K], None]) -> None:
        self._receivers.append(receiver)

    def send(self, key: K) -> None:
        for receiver in self._receivers:
            receiver(key)


@dataclass(frozen=True)
class Watch(Generic[K]):
    """A kind that a controller reads, and which keys to reconcile when an object of it changes."""

    kind: Kind
    handler: EventHandler[K] | None = None
    """None if the controller only reads the kind's cache."""
    _: KW_ONLY
    on_workers: bool = False
    """Watches every worker, instead of the cluster that the controller writes to."""

    labels: str = ""
    fields: str = ""
    namespace: str = ""
    optional: bool = False
    """The kind may be forbidden or not installed, and the process starts without it."""
    separate: bool = False
    """Uses a cache outside the cluster's view, which only the leader fills.

    The view has one cache for each kind, so a second selector for a kind needs this.
    """
    polling: Polling | None = None
    enabled_by: Channel[None] | None = None
    """The kind is not watched until something is sent on this channel."""

    on_state: Callable[[Informer], Iterable[K]] | None = None
    """Gives the keys to reconcile when the informer has synced or failed."""
    delay: float = 0.0
    """The keys wait this long, so that a burst of changes leads to one decision."""
    replay: bool = True
    """When the controller starts, the handler gets each cached object as an addition."""
    on_standby: bool = False
    """The handler is called even before this replica leads."""


@dataclass(frozen=True)
class WorkerHealth(Generic[K]):
    """Watches the workers themselves: one is added or removed, or its health changes."""

    handler: Callable[[str], Iterable[K]]
    """Maps the worker's name to the keys to reconcile."""
    delay: float = 0.0


@dataclass(frozen=True)
class Controller(Generic[K]):
    """Runs while this replica leads. Several keys may be in progress, but each only once."""

    name: str
    """The `controller` label of its metrics and logs."""
    decide: Callable[[K, float], Sequence[Any]]
    """Maps a key and the time to actions for the executor. It reads caches and does no I/O."""
    watches: Sequence[Watch[K] | WorkerHealth[K] | Channel[K]] = ()
    _: KW_ONLY
    executor: Callable[[Context[K]], Executor[K]] = Executor
    """Needed only by a controller that has actions of its own, or its own way to retry."""
    on_start: Callable[[], Iterable[K]] = tuple
    """Called each time the controller starts. Returns the first keys to reconcile."""
    on_stop: Callable[[], None] = lambda: None
    metrics: Callable[[], AbstractContextManager[object]] = nullcontext
    """Exports the metrics that exist only while the controller runs."""
    concurrency: int = 8
    round_trip: Callable[[], float] | None = None
    """If set, concurrency is also limited by the distance to the cluster; see `concurrency`."""


class WorkerConnection(Protocol):
    """What the runtime needs of one connection to a worker."""

    name: str
    cluster: Cluster

    def round_trip(self) -> float: ...


@dataclass(frozen=True)
class PerWorker:
    """A controller that runs once for each worker and writes to it, with a work queue of its own.

    So a worker that hangs delays no other. `declare` is called for each new connection.
    """

    declare: Callable[[WorkerConnection], Controller[Any]]


AnyController: TypeAlias = Controller[Any] | PerWorker


def own_key(_old: Stored | None, new: Stored | None) -> list[Key]:
    """The event handler that reconciles the changed object itself, unless it was deleted."""
    return [new.key] if new else []


def changed_key(old: Stored | None, new: Stored | None) -> list[Key]:
    """As `own_key`, but also for an object that was deleted."""
    return [stored.key for stored in (new or old,) if stored]


def own_name(_old: Stored | None, new: Stored | None) -> list[str]:
    """As `own_key`, for a controller whose keys are the names of cluster-scoped objects."""
    return [new.key[1]] if new else []


def parsed(handler: Callable[[Any, Any], Iterable[K]]) -> EventHandler[K]:
    """Adapts an event handler that takes parsed objects."""
    return lambda old, new: handler(old.load() if old else None, new.load() if new else None)
