"""Moves into the archive the ends of logs that release 0.1.0 kept in Secrets."""

import asyncio
import base64
import zlib
from collections.abc import Iterator

import structlog
from pydantic import BaseModel

from dispatcher.api import keys
from dispatcher.api.actions import delete
from dispatcher.api.formats.log_lines import time_of
from dispatcher.api.kinds import SECRET
from dispatcher.api.objects import Json, annotations_of, labels_of, name_of, uid_of
from dispatcher.api.store import Stored
from dispatcher.api.types import Secret
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.archive.logs.catalog import Catalog, as_gone
from manager.archive.logs.storage import PodKey, StoredPod
from manager.archive.store import JobRef

_MAX_UNPACKED = 1 << 20
_RETRY_SECONDS = 30.0
_ONLY_THE_END = "Earlier lines may be missing: release 0.1.0 kept only the end of this log."
_log = structlog.get_logger()


class _Pod(BaseModel, extra="allow"):
    name: str
    uid: str
    index: int | None
    phase: str
    created: str
    containers: list[Json]


class _Tail(BaseModel):
    pods: list[_Pod]
    logs: dict[str, str]
    """By `pod/container`. Each line starts with its time."""


class TailMigration:
    """A Secret is deleted only once its logs are stored, or if its job no longer exists."""

    def __init__(self, process: Process, catalog: Catalog) -> None:
        self._process = process
        self._catalog = catalog
        self._has_work = asyncio.Event()
        self._unreadable: set[str] = set()
        process.cluster.watch(SECRET, namespace=process.namespace).on_change(self._secret_changed)

    async def run(self) -> None:
        while True:
            self._has_work.clear()
            stored = [
                secret for secret in self._process.cluster.view.all(SECRET) if _is_tail(secret)
            ]
            results = [await self._try(secret) for secret in stored]
            await (self._has_work.wait() if all(results) else asyncio.sleep(_RETRY_SECONDS))

    def _secret_changed(self, _: Stored[Secret] | None, new: Stored[Secret] | None) -> None:
        if new and _is_tail(new.load()):
            self._has_work.set()

    async def _try(self, secret: Secret) -> bool:
        """Returns False if it is worth another try."""
        try:
            if uid_of(secret) not in self._unreadable:
                await self._migrate(secret)
                await self._process.cluster.execute(delete(SECRET, secret))
        except (ValueError, zlib.error):
            self._unreadable.add(uid_of(secret))
            _log.warning("a log's tail cannot be read, and stays", secret=name_of(secret))
        except ApiError as error:
            _log.warning("cannot take in a log's tail", secret=name_of(secret), cause=error.message)
            return False
        return True

    async def _migrate(self, secret: Secret) -> None:
        framework, namespace, name = annotations_of(secret).get(keys.TAIL_OF, "").split(" ")
        if framework not in JOB_KINDS:
            raise ValueError(framework)
        # A live read, as the kind may not be cached.
        job = await self._process.cluster.client.get(JOB_KINDS[framework].kind, namespace, name)
        if job is None or uid_of(job) != labels_of(secret).get(keys.TAIL_OF):
            return
        packed = base64.b64decode((secret.get("data") or {}).get("tail.json.z", ""))
        tail = _Tail.model_validate_json(zlib.decompressobj().decompress(packed, _MAX_UNPACKED))
        attempt, ref = int(name_of(secret).rpartition("-")[2]), JobRef.of(job)
        for pod in tail.pods:
            summary = as_gone(pod.model_dump())
            stored = await self._catalog.open(ref, PodKey.of(summary, attempt), "", summary)
            if not stored.logs:
                for container, text in _logs_of(tail, pod.name):
                    _fill(stored, container, text.encode())
                stored.is_closed = True
                await stored.save()
                self._catalog.saved(ref, stored)


def _is_tail(secret: Secret) -> bool:
    return secret.get("type") == keys.TAIL_OF


def _logs_of(tail: _Tail, pod: str) -> Iterator[tuple[str, str]]:
    for key, text in tail.logs.items():
        name, _, container = key.partition("/")
        if name == pod:
            yield container, text


def _fill(stored: StoredPod, container: str, text: bytes) -> None:
    log = stored.log(container)
    log.remark(_ONLY_THE_END)
    if text:
        # The end of one long line has lost its time.
        log.append(text if time_of(text) else f"{stored.summary['created']} ".encode() + text)
    log.state.is_whole = True
