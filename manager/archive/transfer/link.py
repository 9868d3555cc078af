"""What the transfers to and from one worker share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from prometheus_client import Counter

from dispatcher.api.types import Pod
from dispatcher.kube.client import Client
from manager.archive.context import Archive
from manager.archive.transfer.assignment import Assignment

BYTES = Counter(
    "kfleet_transfer_bytes",
    "Bytes of files sent to pods, or read from them.",
    ["cluster", "direction"],
)
FAILURES = Counter("kfleet_transfer_failures", "Transfers that failed.", ["cluster", "direction"])


def _slots(count: int) -> Callable[[], asyncio.Semaphore]:
    return lambda: asyncio.Semaphore(count)


@dataclass(eq=False)
class Waiter:
    """One of our containers that waits to be released, in its pod as it was last seen."""

    pod: Pod
    container: str
    assignment: Assignment | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once, at the pod's next change."""
    is_stored: bool = False
    """Its command has ended, and nothing is left to store."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    def update(self, pod: Pod) -> None:
        self.pod = pod
        self.changed.set()
        self.changed = asyncio.Event()


@dataclass(eq=False)
class Link:
    """One connection to a worker. Each kind of work has its own limit, so none starves another."""

    archive: Archive
    worker: str
    client: Client
    waiters: dict[str, Waiter] = field(default_factory=dict)
    """By pod UID."""
    sharing: dict[tuple[str, str], float] = field(default_factory=dict)
    """By namespace and upload: when the worker's agent was last seen to be copying it."""
    deliveries: asyncio.Semaphore = field(default_factory=_slots(8))
    questions: asyncio.Semaphore = field(default_factory=_slots(64))
    outputs: asyncio.Semaphore = field(default_factory=_slots(8))
    checkpoints: asyncio.Semaphore = field(default_factory=_slots(4))
    stops: asyncio.Semaphore = field(default_factory=_slots(16))
    listeners: asyncio.Semaphore = field(default_factory=_slots(500))
    """Idle connections, each of which waits for a pod with a checkpoint to be signalled."""
