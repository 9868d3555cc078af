"""An informer for a kind that may be readable only namespace by namespace."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Key, key_of
from dispatcher.api.store import Store, Stored
from dispatcher.controller.informer import Informer
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError

Namespaces: TypeAlias = Callable[["PollingInformer"], Awaitable[set[str] | None]]
"""Gives the namespaces to list next, or None if the kind can be watched across the cluster."""


@dataclass(frozen=True, slots=True)
class Polling:
    """Asks for a `PollingInformer` in place of an informer that watches."""

    namespaces: Namespaces
    interval: float


class PollingInformer(Informer):
    """Caches metadata. It lists at intervals, as a watch would hold a connection per namespace.

    Our own writes reach the cache at once, and other changes within the interval.
    """

    def __init__(
        self,
        client: Client,
        kind: Kind,
        store: Store,
        *,
        labels: str,
        namespaces: Namespaces,
        interval: float,
    ) -> None:
        super().__init__(client, kind, store, labels=labels, optional=True, metadata_only=True)
        self.refusals: dict[str, ApiError] | None = None
        """By namespace, the lists that were last forbidden. None while it does not poll."""
        self._namespaces = namespaces
        self._interval = interval

    async def _list(self) -> None:
        namespaces = await self._namespaces(self)
        if namespaces is None:
            self.refusals = None
            await super()._list()
            return
        self.cache.begin_list()
        listed: dict[Key, Stored] = {}
        refusals: dict[str, ApiError] = {}
        accept = self._accept("PartialObjectMetadataList")
        for name in sorted(namespaces):
            pages = self._client.pages(self.kind, name, labels=self.labels, accept=accept)
            try:
                async for page in pages:
                    listed |= {key_of(item): Stored(item) for item in page["items"]}
            except ApiError as error:
                if error.status != 403:
                    raise
                refusals[name] = error
        # The lists share no version. With 0, the cache keeps all that we wrote in the meantime.
        self.cache.finish_list(listed, 0)
        self.refusals, self.store.synced = refusals, not refusals
        self._set_state(not refusals, next(iter(refusals.values()), None))

    async def _watch(self) -> None:
        if self.refusals is None:
            await super()._watch()
        else:
            await asyncio.sleep(self._interval)
            await self._list()
