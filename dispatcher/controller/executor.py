"""Carries out a decision's actions in order, and stops at the first that fails.

Besides the writes in `dispatcher.api.actions`, a decision may return the actions defined here,
which read from the API server. A cache that lacks an object proves nothing, so a write that is safe
only if the object is really gone comes after a `Confirm`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from time import monotonic, time
from typing import Any, Generic, TypeAlias

import structlog

from dispatcher.api.actions import Action, RecordEvent, RequeueAfter, Write
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Key
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.work_queue import K, WorkQueue
from dispatcher.jobframework.workload.oversized import make_room
from dispatcher.kube.errors import ApiError

STALE_CACHE = (404, 409)
"""The statuses of a write that was decided from a cache that was behind."""
REFUSED = (400, 403, 413, 422)
"""The statuses of a write that will fail again until someone changes something."""
_SUSPICIOUS_FAILURES = 8
_LONGEST_RETRY_AFTER = 60.0
_log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Clock:
    """The only source of time for controllers. The simulation passes its own."""

    time: Callable[[], float] = time
    monotonic: Callable[[], float] = monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


@dataclass(frozen=True, slots=True)
class Confirm:
    """A guard. Reads an object from the API server, and fails as a conflict unless it `holds`."""

    kind: Kind
    key: Key
    holds: Callable[[Any], bool]
    """Gets the object, or None if there is none."""
    otherwise: str
    """The message of the conflict."""
    cluster: Cluster | None = None
    """By default, the controller's own."""


@dataclass(frozen=True, slots=True)
class Get:
    """Reads an object from the API server, and continues the decision with it or with None."""

    kind: Kind
    key: Key
    then: Callable[[Any], Sequence["Operation"]]
    cluster: Cluster | None = None


@dataclass(frozen=True, slots=True)
class ListObjects:
    """Lists objects from the API server, and continues the decision with them."""

    kind: Kind
    namespace: str
    labels: str
    then: Callable[[list[Any]], Sequence["Operation"]]


@dataclass(frozen=True, slots=True)
class WriteTo:
    """A write to a cluster other than the controller's own."""

    cluster: Cluster
    write: Write


@dataclass(frozen=True, slots=True)
class Pause:
    """Waits before the next action. The key stays in progress meanwhile."""

    seconds: float


Operation: TypeAlias = Action | Confirm | Get | ListObjects | WriteTo | Pause
"""Anything that every executor can carry out."""


@dataclass(frozen=True, slots=True)
class Context(Generic[K]):
    """What an executor is given: its controller's name, cluster, work queue and clock."""

    name: str
    cluster: Cluster
    queue: WorkQueue[K]
    clock: Clock


class Executor(Generic[K]):
    """A subclass adds the actions, or the handling of failures, that one controller needs."""

    def __init__(self, context: Context[K]) -> None:
        self.name = context.name
        self.cluster = context.cluster
        self.queue = context.queue
        self.clock = context.clock

    async def perform(self, key: K, action: Operation) -> None:
        """Carries out one action. An ApiError skips the key's remaining actions."""
        match action:
            case RequeueAfter():
                self.queue.add(key, action.after)
            case RecordEvent():
                self.cluster.record(action)
            case Confirm():
                if not action.holds(await self._get(action)):
                    raise ApiError(409, "Conflict", action.otherwise)
            case Get():
                await self.perform_all(key, action.then(await self._get(action)))
            case ListObjects(kind, namespace, labels):
                listed = await self.cluster.client.list(kind, namespace, labels=labels)
                await self.perform_all(key, action.then(listed))
            case WriteTo():
                await action.cluster.execute(action.write)
            case Pause():
                await self.clock.sleep(action.seconds)
            case _:
                await self._write(action)

    async def perform_all(self, key: K, actions: Sequence[Operation]) -> None:
        for action in actions:
            await self.perform(key, action)

    def on_failure(self, key: K, error: ApiError) -> None:
        """Retries the key with back-off. A stale cache is logged only if it lasts."""
        self.queue.retry(key, min(error.retry_after, _LONGEST_RETRY_AFTER))
        if error.status not in STALE_CACHE or self.queue.failures(key) == _SUSPICIOUS_FAILURES:
            _log.warning(
                "a write failed",
                controller=self.name,
                cluster=self.cluster.client.name,
                key=key,
                status=error.status,
                cause=error.message,
            )

    async def _get(self, read: Confirm | Get) -> Any:
        return await (read.cluster or self.cluster).client.get(read.kind, *read.key)

    async def _write(self, write: Write) -> None:
        try:
            await self.cluster.execute(write)
        except ApiError as error:
            # An object at etcd's size limit would refuse every retry too, so it is shrunk first.
            for action in make_room(self.cluster.view, write) if error.is_too_large else ():
                if isinstance(action, RecordEvent):
                    self.cluster.record(action)
                elif not isinstance(action, RequeueAfter):
                    await self.cluster.execute(action)
            raise
