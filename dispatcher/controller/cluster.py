"""One cluster as a process sees it: a client, informers, and writes that update their caches."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

from dispatcher.api.actions import Create, Delete, Patch, RecordEvent, Write
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import is_deleting, uid_of
from dispatcher.api.store import ClusterView, Store
from dispatcher.api.types import Object
from dispatcher.controller.events import EventRecorder
from dispatcher.controller.informer import Informer
from dispatcher.controller.polling import Polling, PollingInformer
from dispatcher.kube.api_groups import ApiGroups
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks, forever, notify

_T = TypeVar("_T")


class Cluster:
    def __init__(self, client: Client, *, events_per_second: float = math.inf) -> None:
        self.client = client
        self._on_restore: Callable[[], None] | None = None
        self._events_per_second = events_per_second
        self.amend: Callable[[Write], Awaitable[Write]] | None = None
        """If set, it may add to each write just before that is sent."""
        self.view = ClusterView()
        self.informers: dict[Kind, Informer] = {}
        self._separate: dict[tuple[Kind, str, str], Informer] = {}
        self._groups = ApiGroups(client)
        self._events = EventRecorder(client)
        self._tasks: Tasks | None = None
        self._state_changed = asyncio.Event()
        self._state_handlers: list[Callable[[], None]] = [self._state_changed.set]

    def watch(
        self,
        kind: Kind[_T],
        *,
        labels: str = "",
        fields: str = "",
        namespace: str = "",
        optional: bool = False,
        metadata_only: bool = False,
        polling: Polling | None = None,
    ) -> Informer[_T]:
        """Returns the informer that fills the kind's store in `view`, and creates it if need be.

        An optional kind may be forbidden, or not installed yet.
        """
        informer = self.informers.get(kind)
        if informer is None:
            store = self.view.store(kind)
            if polling:
                informer = PollingInformer(
                    self.client,
                    kind,
                    store,
                    labels=labels,
                    namespaces=polling.namespaces,
                    interval=polling.interval,
                )
            else:
                informer = Informer(
                    self.client,
                    kind,
                    store,
                    labels=labels,
                    namespace=namespace,
                    fields=fields,
                    optional=optional,
                    metadata_only=metadata_only,
                    groups=self._groups,
                )
            self._add(informer)
        elif (informer.labels, informer.namespace) != (labels, namespace):
            raise ValueError(
                f"{kind.plural} are already watched with labels={informer.labels!r} and "
                f"namespace={informer.namespace!r}"
            )
        informer.optional &= optional
        return informer

    def watch_separately(self, kind: Kind, labels: str, fields: str) -> Informer:
        """Returns an informer whose store is not in `view`, and that `synced` does not wait for."""
        informer = self._separate.get((kind, labels, fields))
        if informer is None:
            informer = Informer(self.client, kind, Store(), labels=labels, fields=fields)
            self._separate[kind, labels, fields] = informer
            self._start(informer)
        return informer

    def _add(self, informer: Informer) -> None:
        self.informers[informer.kind] = informer
        informer.events_per_second = self._events_per_second
        informer.on_restore = self._on_restore
        informer.on_state(lambda: notify(self._state_handlers))
        self._start(informer)

    async def run(self) -> None:
        """Runs until it is cancelled. Whoever made the client closes it."""
        async with Tasks() as self._tasks:
            try:
                self._tasks.spawn(f"{self.client.name}: events", self._events.run)
                for informer in (*self.informers.values(), *self._separate.values()):
                    self._start(informer)
                await forever()
            finally:
                self._tasks = None

    def forget(self) -> None:
        """Frees the caches after the last `run`. `gc.freeze` would keep their reference cycles."""
        for informer in self.informers.values():
            informer.forget()
        self.informers, self.view = {}, ClusterView()
        self._state_handlers.clear()
        self._on_restore = None

    @property
    def is_synced(self) -> bool:
        """Whether every kind has been listed. For an optional kind, one failed try also counts."""
        return all(
            informer.store.synced or (informer.optional and informer.problem is not None)
            for informer in self.informers.values()
        )

    async def synced(self) -> None:
        while not self.is_synced:
            self._state_changed.clear()
            await self._state_changed.wait()

    def on_state(self, handler: Callable[[], None]) -> None:
        """Calls `handler` when any informer syncs, fails or starts to watch."""
        self._state_handlers.append(handler)

    def on_restore(self, handler: Callable[[], None]) -> None:
        """Calls `handler` if the cluster's etcd is restored. It must then discard these caches.

        Each kind is listed again at its own time, so they would mix two different histories.
        """
        self._on_restore = handler
        for informer in self.informers.values():
            informer.on_restore = handler

    def restart_watches(self) -> None:
        for informer in self.informers.values():
            informer.restart()

    async def execute(self, write: Write) -> None:
        """Sends a write, and caches the answer for the next decision. Raises ApiError."""
        if self.amend:
            write = await self.amend(write)
        match write:
            case Create():
                answer = await self.client.create(write.kind, write.body)
            case Patch(kind, namespace, name, patch, subresource):
                answer = await self.client.patch(
                    kind, namespace, name, patch, subresource=subresource
                )
            case Delete():
                await self._delete(write)
                return
        self._write_through(write.kind, answer)

    def record(self, event: RecordEvent) -> None:
        self._events.record(event)

    def _start(self, informer: Informer) -> None:
        if self._tasks is not None:
            self._tasks.spawn(f"{self.client.name}: watch {informer.kind.plural}", informer.run)

    def _write_through(self, kind: Kind, answer: Object) -> None:
        if (informer := self.informers.get(kind)) and answer.get("kind") == kind.name:
            informer.cache.written(answer)

    async def _delete(self, write: Delete) -> None:
        answer = await self.client.delete(
            write.kind,
            write.namespace,
            write.name,
            uid=write.uid,
            resource_version=write.resource_version,
            propagation=write.propagation,
            grace_seconds=write.grace_seconds,
        )
        if answer is None:
            uid = write.uid
        elif answer.get("kind") == "Status":
            uid = write.uid or answer.get("details", {}).get("uid", "")
        else:
            deleted = cast(Object, answer)
            if is_deleting(deleted):
                self._write_through(write.kind, deleted)
                return
            uid = uid_of(deleted)
        if informer := self.informers.get(write.kind):
            informer.cache.removed((write.namespace, write.name), uid)
        if answer is None and write.must_exist:
            raise ApiError(404, "NotFound", f"{write.kind.name} {write.name} has gone already")
