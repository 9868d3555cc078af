"""The stored form of one pod's logs, among its job's objects.

A container's log is one sequence of bytes: the kubelet's lines with their timestamps, and kfleet's
remarks between them. It is cut into segments of a fixed size, each compressed by itself:

    logs/segments/POD-UID/CONTAINER/NUMBER
    logs/pods/INDEX.ATTEMPT.NAME-HASH.POD-UID

The second object is the pod's record. It has a line of JSON, followed by each container's bytes
that do not fill a segment yet. The JSON says how many segments there are, and where to resume
reading from the kubelet. Writing the record commits all of that at once. After a crash, segments
beyond its count are written again, so nothing is lost or stored twice.
"""

import asyncio
import hashlib
import re
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import orjson
import zstandard
from prometheus_client import Counter
from pydantic import BaseModel, ValidationError

from dispatcher.api.formats.log_lines import REMARK, Cursor
from dispatcher.api.formats.sizes import format_size
from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import DAMAGED, QUOTA_EXCEEDED
from dispatcher.kube.errors import ApiError
from manager.archive.store import JobRef, Store

VERSION = 1
SEGMENT = 128 << 10
PODS = "logs/pods/"
SHARE_OF_QUOTA = 0.9
"""Logs stop at this part of a namespace's quota, so that they never crowd out a job's outputs."""

_HEAD_SHARE = 10
"""Of a log that is too large, one part in so many is kept from its start."""
_KEY = re.compile(rf"{PODS}(x|[0-9]+)\.([0-9]+)\.([0-9a-f]+)\.(.+)")
_RECENT = 256
_GAPS = Counter("kfleet_archive_log_gaps", "Places in logs at which lines may be missing.")


class PodKey(NamedTuple):
    """What a listing tells of a pod, so that it can be found without reading every record."""

    task: int | None
    """Its index."""
    attempt: int
    """0 for a job that has no attempts: a spread array, or one on the manager's own cluster."""
    name_hash: str
    uid: str

    @classmethod
    def of(cls, summary: Json, attempt: int) -> Self:
        return cls(summary["index"], attempt, hash_name(summary["name"]), summary["uid"])

    @classmethod
    def parse(cls, key: str) -> Self | None:
        found = _KEY.fullmatch(key)
        if found is None:
            return None
        return cls(None if found[1] == "x" else int(found[1]), int(found[2]), found[3], found[4])

    def __str__(self) -> str:
        index = "x" if self.task is None else self.task
        return f"{PODS}{index}.{self.attempt}.{self.name_hash}.{self.uid}"


def hash_name(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


class LogState(BaseModel):
    """The part of the record that describes one container's log."""

    segments: int = 0
    dropped: tuple[int, int] = (0, 0)
    """The range of segments that were deleted, because the log is too large."""
    rest: int = 0
    """How many bytes follow the last segment. They are in the record."""
    cursor: Cursor = Cursor()
    restarts: int = 0
    """Which run of the container is being copied."""
    is_new_run: bool = False
    """Whether the cursor's line is from an earlier run, and so is not in the present file."""
    is_whole: bool = False
    """Whether that run has ended, and nothing more can be read of it."""
    mid_line: bool = False


class _Record(BaseModel):
    version: int = VERSION
    pod: Json
    worker: str
    is_closed: bool
    logs: dict[str, LogState]


@dataclass(slots=True)
class ContainerLog:
    state: LogState = field(default_factory=LogState)
    rest: bytearray = field(default_factory=bytearray)
    recent: bytes = b""
    """The last few bytes that this process has added."""

    @property
    def size(self) -> int:
        return self.state.segments * SEGMENT + len(self.rest)

    def append(self, data: bytes) -> None:
        self.rest += data
        self.recent = (self.recent + data[-_RECENT:])[-_RECENT:]
        self.state.mid_line = not data.endswith(b"\n")

    def remark(self, sentence: str) -> None:
        self.append(b"\n" * self.state.mid_line + remark_line(sentence))
        self.state.cursor = self.state.cursor._replace(shown=0)

    def mark_gap(self, sentence: str) -> None:
        _GAPS.inc()
        self.remark(sentence)


def remark_line(sentence: str) -> bytes:
    return REMARK + " ".join(sentence.split()).encode(errors="replace") + b"\n"


class StoredPod:
    """One pod's record, with what has been added to it since it was read or written."""

    def __init__(self, store: Store, job: JobRef, key: PodKey, worker: str, summary: Json) -> None:
        self.key = key
        self.worker = worker
        self.summary = summary
        self.is_closed = False
        """Whether the pod has ended or is gone, and nothing more will be added."""
        self.logs: dict[str, ContainerLog] = {}
        self._store = store
        self._files = store.job(job)
        self._saved = b""
        """The first line of the record as it is stored."""
        self._stored_size: int | None = None
        self._saving = asyncio.Lock()

    @classmethod
    async def read(cls, store: Store, job: JobRef, key: PodKey) -> Self | None:
        packed = await store.job(job).get(str(key))
        if packed is None:
            return None
        header, _, rests = _unpack(packed, str(key)).partition(b"\n")
        try:
            record = _Record.model_validate_json(header)
        except ValidationError:
            raise _damaged(str(key)) from None
        if record.version != VERSION:
            raise ApiError(500, "InternalError", "this log was stored by a newer release of kfleet")
        pod, start = cls(store, job, key, record.worker, record.pod), 0
        for name, state in record.logs.items():
            pod.logs[name] = ContainerLog(state, bytearray(rests[start : start + state.rest]))
            start += state.rest
        pod.is_closed, pod._stored_size = record.is_closed, len(packed)
        pod._saved = pod._header()
        return pod

    @property
    def is_saved(self) -> bool:
        return self._saved == self._header()

    def log(self, container: str) -> ContainerLog:
        return self.logs.setdefault(container, ContainerLog())

    async def segment(self, container: str, number: int) -> bytes | None:
        """Returns a segment, or the bytes after the last one. None if it has been deleted."""
        log, key = self.logs[container], self._segment_key(container, number)
        if number >= log.state.segments:
            return bytes(log.rest[(number - log.state.segments) * SEGMENT :][:SEGMENT])
        packed = None if number in range(*log.state.dropped) else await self._files.get(key)
        return None if packed is None else _unpack(packed, key)

    async def save(self, *, only_segments: bool = False) -> None:
        """Stores what is new. If that fails, it all stays in memory for the next try."""
        async with self._saving:
            for name, log in list(self.logs.items()):
                while len(log.rest) >= SEGMENT:
                    key = self._segment_key(name, log.state.segments)
                    await self._put(key, bytes(log.rest[:SEGMENT]), None)
                    del log.rest[:SEGMENT]
                    log.state.segments += 1
            if only_segments or self.is_saved:
                return
            surplus = [key for name, log in self.logs.items() for key in self._trim(name, log)]
            header = self._header()
            record = b"".join([header, b"\n", *(log.rest for log in self.logs.values())])
            self._stored_size = await self._put(str(self.key), record, self._stored_size)
            self._saved = header
            await self._files.delete(*surplus)

    def _trim(self, container: str, log: ContainerLog) -> list[str]:
        """Drops the middle of a log that is too large. Returns the keys to delete."""
        most, state = max(2, self._store.settings.max_log_size // SEGMENT), log.state
        first, end = state.dropped if state.dropped[1] else (max(1, most // _HEAD_SHARE),) * 2
        new_end = first + state.segments - most
        if new_end <= end:
            return []
        state.dropped = first, new_end
        return [self._segment_key(container, number) for number in range(end, new_end)]

    def _header(self) -> bytes:
        for log in self.logs.values():
            log.state.rest = len(log.rest)
        states = {name: log.state for name, log in self.logs.items()}
        record = _Record(
            pod=self.summary, worker=self.worker, is_closed=self.is_closed, logs=states
        )
        return orjson.dumps(record.model_dump(mode="json"))

    async def _put(self, key: str, data: bytes, replaces: int | None) -> int:
        packed, namespace = zstandard.compress(data), self._files.ref.namespace
        space = self._store.space(namespace)
        most = int(space.quota() * SHARE_OF_QUOTA)
        if replaces is None and await space.used() > most:
            await self._store.make_room(namespace)
            if await space.used() > most:
                cause = f"logs may fill only {format_size(most)} of the quota of {namespace}"
                raise ApiError(507, QUOTA_EXCEEDED, f"{cause} in the archive")
        await self._files.put(key, packed, replaces=replaces)
        return len(packed)

    def _segment_key(self, container: str, number: int) -> str:
        return f"logs/segments/{self.key.uid}/{container}/{number}"


def _unpack(packed: bytes, key: str) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError:
        raise _damaged(key) from None


def _damaged(key: str) -> ApiError:
    return ApiError(500, DAMAGED, f"the stored object {key} is damaged")
