"""What the recorders and readers of one pod share: its status, and its record while it is used."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, is_deleting, status_of
from dispatcher.api.reports.runs import summarize_pod
from dispatcher.api.types import Pod
from dispatcher.integrations.pods import is_live
from dispatcher.kube.client import Client
from manager.archive.logs.catalog import Catalog, as_gone
from manager.archive.logs.storage import PodKey, StoredPod
from manager.archive.logs.streams import Streams
from manager.archive.store import JobRef


@dataclass(frozen=True, slots=True)
class Source:
    """A cluster whose pods' logs are kept."""

    name: str
    """Empty for the manager's own cluster."""
    client: Callable[[], Client]
    """Raises ApiError while the cluster cannot be reached."""
    streams: Streams


class Owner(NamedTuple):
    job: JobRef
    attempt: int
    index_label: str


class ContainerRun(NamedTuple):
    """The latest run of a container."""

    restarts: int
    started: float
    ended: float | None


class PodState:
    def __init__(self, source: Source, catalog: Catalog, owner: Owner, pod: Pod) -> None:
        self.source = source
        self.job = owner.job
        self.is_gone = False
        self._catalog = catalog
        self._index_label = owner.index_label
        self._changed = asyncio.Event()
        self._was_interrupted = False
        self.update(pod)
        self.key = PodKey.of(self._summary, owner.attempt)
        self.name: str = self._summary["name"]
        self._stored: StoredPod | None = None
        self._users = 0
        self._loading = asyncio.Lock()

    def update(self, pod: Pod) -> None:
        self._summary = summarize_pod(pod, self._index_label)
        self.runs = _read_runs(pod)
        self.has_ended, self.is_stopping = not is_live(pod), is_deleting(pod)
        self._was_interrupted |= self.is_stopping and not self.has_ended
        self.notify()

    def set_gone(self) -> None:
        self.is_gone = True
        self.notify()

    @property
    def is_over(self) -> bool:
        return self.has_ended or self.is_gone

    @property
    def summary(self) -> Json:
        """A pod that was deleted while it ran counts as failed, even if it then exited with 0."""
        if self.is_over and (self._was_interrupted or not self.has_ended):
            return as_gone(self._summary | {"phase": "Failed"})
        return self._summary

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, holds: Callable[[], object], timeout: float = math.inf) -> bool:
        """Waits until `holds`, which is tried after each `notify`. Returns whether it does."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None if math.isinf(timeout) else timeout):
                while not holds():
                    await self._changed.wait()
        return bool(holds())

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[StoredPod]:
        """Yields the record. It stays in memory only while it is in use, or is not saved."""
        self._users += 1
        try:
            async with self._loading:
                if self._stored is None:
                    self._stored = await self._catalog.open(
                        self.job, self.key, self.source.name, self.summary
                    )
            yield self._stored
        finally:
            self._users -= 1
            if not self._users and self._stored and self._stored.is_saved:
                self._stored = None

    async def save(self, stored: StoredPod) -> None:
        if not stored.is_closed:
            stored.summary = self.summary
        await stored.save()
        self._catalog.saved(self.job, stored)


def _read_runs(pod: Pod) -> dict[str, ContainerRun]:
    """By container, for those that have started."""
    status, runs = status_of(pod), {}
    for group in (status.get("initContainerStatuses"), status.get("containerStatuses")):
        for container in group or ():
            state, last = container.get("state") or {}, container.get("lastState") or {}
            ended = None if "running" in state else state.get("terminated", last.get("terminated"))
            details = state.get("running") or ended or {}
            if started := _moment(details.get("startedAt")):
                finished = None if ended is None else _moment(ended.get("finishedAt")) or math.inf
                restarts = container.get("restartCount", 0)
                runs[container["name"]] = ContainerRun(restarts, started, finished)
    return runs


def _moment(text: str | None) -> float:
    """Zero for a time that is absent. A kubelet may also give the epoch for that."""
    try:
        return max(0.0, parse_time(text)) if text else 0.0
    except ValueError:
        return 0.0
