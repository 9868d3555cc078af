"""Following objects as they change, for --watch and for waiting."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

from dispatcher.api.kinds import Kind
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks
from kfleet.client.crashes import report_crashes
from kfleet.client.session import Session
from kfleet.client.staleness import warning_while_stale

Change = tuple[Kind, Stored | None, Stored | None]
"""The kind, the old version and the new."""

_PERMANENT_STATUSES = (400, 401, 403, 404)


class Watcher:
    """Collects changes from informers. It retries a broken connection, and raises on a refusal."""

    def __init__(self, cluster: Cluster) -> None:
        self.view: ClusterView = cluster.view
        self._cluster = cluster
        self._changes: list[Change] = []
        self._changed = asyncio.Event()
        cluster.on_state(self._changed.set)

    def record(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        self._changes.append((kind, old, new))
        self._changed.set()

    async def changes(self) -> list[Change]:
        """What changed since the last call. The first call gives every object, or nothing."""
        while True:
            informers = self._cluster.informers.values()
            for informer in informers:
                problem: ApiError | None = informer.problem
                if problem and (problem.status in _PERMANENT_STATUSES or not informer.store.synced):
                    raise problem
            if all(informer.store.synced for informer in informers) and self._changed.is_set():
                self._changed.clear()
                changes, self._changes = self._changes, []
                return changes
            self._changed.clear()
            await self._changed.wait()


@asynccontextmanager
async def watching(
    session: Session, namespace: str, selectors: Mapping[Kind, str]
) -> AsyncIterator[Watcher]:
    """`selectors` gives each kind's label selector, which may be empty."""
    report_crashes(session.notify)
    cluster = Cluster(session.client)
    watcher = Watcher(cluster)
    for kind, labels in selectors.items():
        informer = cluster.watch(
            kind, labels=labels, namespace=namespace if kind.namespaced else ""
        )
        informer.on_change(partial(watcher.record, kind))
    async with Tasks() as tasks, warning_while_stale(session, cluster.restart_watches):
        tasks.spawn("caches", cluster.run)
        yield watcher
