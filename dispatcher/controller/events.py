"""Kubernetes Events, sent in the background, one at a time. A repeat only raises a count."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, replace

import structlog

from dispatcher.api.actions import RecordEvent
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import EVENT
from dispatcher.api.objects import Json, key_of
from dispatcher.kube.client import FIELD_MANAGER, Client
from dispatcher.kube.errors import ApiError

MAX_MESSAGE_BYTES = 1024
MAX_WAITING = 4096
_MAX_REMEMBERED = 1024
_log = structlog.get_logger()


@dataclass(slots=True)
class _Sent:
    namespace: str
    name: str
    count: int


class EventRecorder:
    repeat_interval = 10.0
    """How often the counts of repeated Events are brought up to date."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._waiting: dict[RecordEvent, int] = {}
        self._repeats: dict[RecordEvent, int] = {}
        self._sent: dict[RecordEvent, _Sent] = {}
        self._wake = asyncio.Event()

    def record(self, event: RecordEvent) -> None:
        """Drops the Event if too many are waiting."""
        message = event.message.encode(errors="replace")
        if len(message) > MAX_MESSAGE_BYTES:
            shortened = message[: MAX_MESSAGE_BYTES - 3].decode(errors="ignore")
            event = replace(event, message=f"{shortened}...")
        counts = self._repeats if event in self._sent else self._waiting
        if event in counts or len(counts) < MAX_WAITING:
            counts[event] = counts.get(event, 0) + 1
            self._wake.set()

    async def run(self) -> None:
        repeats_due = time.monotonic() + self.repeat_interval
        while True:
            if time.monotonic() >= repeats_due:
                repeats, self._repeats = self._repeats, {}
                for event, count in repeats.items():
                    await self._send(event, count)
                repeats_due = time.monotonic() + self.repeat_interval
            if self._waiting:
                event = next(iter(self._waiting))
                await self._send(event, self._waiting.pop(event))
                continue
            self._wake.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(repeats_due - time.monotonic()):
                    await self._wake.wait()

    async def _send(self, event: RecordEvent, count: int) -> None:
        sent = self._sent.pop(event, None)
        try:
            if sent is None or not await self._raise_count(sent, count):
                created = await self._client.create(EVENT, _body(event, count))
                sent = _Sent(*key_of(created), count)
        except ApiError as error:
            _log.debug("an Event was dropped", reason=event.reason, cause=error.message)
            return
        self._sent[event] = sent
        if len(self._sent) > _MAX_REMEMBERED:
            del self._sent[next(iter(self._sent))]

    async def _raise_count(self, sent: _Sent, count: int) -> bool:
        """False if the Event has expired."""
        sent.count += count
        patch = {"count": sent.count, "lastTimestamp": format_time(time.time())}
        try:
            await self._client.patch(EVENT, sent.namespace, sent.name, patch)
        except ApiError as error:
            if error.is_absent:
                return False
            raise
        return True


def _body(event: RecordEvent, count: int) -> Json:
    now = format_time(time.time())
    return {
        "metadata": {
            "namespace": event.namespace or "default",
            "name": f"{event.name[:200].rstrip('.-')}.{time.time_ns():x}",
        },
        "involvedObject": {
            "apiVersion": event.kind.api_version,
            "kind": event.kind.name,
            "namespace": event.namespace,
            "name": event.name,
            "uid": event.uid,
        },
        "type": "Warning" if event.warning else "Normal",
        "reason": event.reason,
        "message": event.message,
        "count": count,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "source": {"component": FIELD_MANAGER},
        "reportingComponent": FIELD_MANAGER,
    }
