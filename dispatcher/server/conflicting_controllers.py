"""Detects another admission controller or dispatcher in this cluster, so as not to fight it.

Most show by the Lease that they hold. One that holds none, or a Kueue that is meant only to admit
but also dispatches, shows by rewriting a status that is kfleet's to write.
"""

import asyncio
import time
from functools import partial

import structlog
from prometheus_client import Gauge

from dispatcher.api.actions import event
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import ADMISSION_CHECK, CLUSTER_QUEUE, LEASE, NAMESPACE, Kind
from dispatcher.api.objects import name_of
from dispatcher.api.queues import is_dispatch_check
from dispatcher.api.store import Stored
from dispatcher.api.types import Lease, Object
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process

KUEUE_LEASE = "c1f6bfd2.kueue.x-k8s.io"
KFLEET_LEASES = ("kfleet-manager", "kfleet-agent")
_POLL_SECONDS = 0.25
_STOP_OR_SHARE = "stop it, or start kfleet with --no-admission to leave admission to it"
_GATE_OFF = "set featureGates.MultiKueue: false in its configuration, then restart kfleet"

_log = structlog.get_logger()
_STANDING_DOWN = Gauge(
    "kfleet_standing_down", "1 while the leader pauses for a conflicting controller."
)


def is_held(lease: Lease, now: float) -> bool:
    """Whether the Lease has a holder and has not expired."""
    spec = lease.get("spec") or {}
    if not spec.get("holderIdentity") or not spec.get("renewTime"):
        return False
    return bool(parse_time(spec["renewTime"]) + spec.get("leaseDurationSeconds", 0) >= now)


def conflict_from_lease(
    lease: Lease, *, own_lease: str, kueue_lease: str | None, now: float
) -> str:
    """Describes the conflict that this Lease shows, or returns an empty string.

    `kueue_lease` is None if Kueue is meant to run in this cluster.
    """
    name = name_of(lease)
    if name == own_lease or not is_held(lease, now):
        return ""
    if name.partition(".")[0] in KFLEET_LEASES:
        return f"another kfleet holds the Lease {name}, and a cluster runs only one: stop it"
    if kueue_lease is not None and name in (kueue_lease, KUEUE_LEASE):
        return f"Kueue admits Workloads here (it holds the Lease {name}): {_STOP_OR_SHARE}"
    return ""


def kueue_wrote_status(obj: Object, since: float) -> bool:
    return any(
        entry.get("manager", "").partition("/")[0] == "kueue"
        and entry.get("subresource") == "status"
        and parse_time(entry["time"]) >= int(since)
        for entry in obj["metadata"].get("managedFields") or ()
    )


class ConflictDetector:
    """Tells the leader when to pause its controllers, and when it may start them again."""

    def __init__(self, process: Process, own_lease: str) -> None:
        self._process = process
        self._own_lease = own_lease
        self._leading_since: float | None = None
        self._rewritten: set[tuple[Kind, str]] = set()
        self._writer = ""
        """Who rewrote a status. It is never cleared, as a paused kfleet provokes no rewrites."""
        cluster = process.cluster
        cluster.watch(LEASE, namespace=process.namespace, optional=True)
        if process.admission:
            cluster.watch(CLUSTER_QUEUE).on_change(partial(self._changed, CLUSTER_QUEUE))
        if process.role == "manager":
            cluster.watch(ADMISSION_CHECK).on_change(partial(self._changed, ADMISSION_CHECK))

    async def until_none(self) -> None:
        """Waits until no conflicting controller runs, and reports any that does."""
        reported = ""
        while conflict := await self._find():
            if conflict != reported:
                reported = conflict
                self._report(conflict)
            await asyncio.sleep(_POLL_SECONDS)
        _STANDING_DOWN.set(0)
        self._leading_since = time.time()

    async def until_one(self) -> None:
        """Waits until a conflicting controller appears."""
        while not await self._find():
            await asyncio.sleep(_POLL_SECONDS)

    def _changed(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if old is None or new is None or self._leading_since is None:
            return
        before, after = find_condition(old.load(), "Active"), find_condition(new.load(), "Active")
        if before != after and (kind is CLUSTER_QUEUE or is_dispatch_check(new.load())):
            self._rewritten.add((kind, new.key[1]))

    async def _find(self) -> str:
        process = self._process
        while self._rewritten and not self._writer:
            await self._ask_who_wrote(*self._rewritten.pop())
        configured = process.configuration.leader_election.resource_name or KUEUE_LEASE
        holding = partial(
            conflict_from_lease,
            own_lease=self._own_lease,
            kueue_lease=configured if process.admission else None,
            now=time.time(),
        )
        return next(filter(None, map(holding, process.cluster.view.all(LEASE))), self._writer)

    async def _ask_who_wrote(self, kind: Kind, name: str) -> None:
        try:
            # The caches drop managedFields.
            live = await self._process.cluster.client.get(kind, "", name)
        except ApiError:
            return
        if live and kueue_wrote_status(live, self._leading_since or 0):
            does, remedy = ("admits Workloads", f"{_STOP_OR_SHARE}, then restart kfleet")
            if kind is ADMISSION_CHECK and not self._process.admission:
                does, remedy = "dispatches jobs", _GATE_OFF
            self._writer = f"Kueue {does} here (it rewrote {kind.name} {name}): {remedy}"

    def _report(self, conflict: str) -> None:
        _STANDING_DOWN.set(1)
        _log.error("standing down: nothing is admitted or dispatched", cause=conflict)
        cluster = self._process.cluster
        if namespace := cluster.view.get(NAMESPACE, "", self._process.namespace):
            cluster.record(event(NAMESPACE, namespace, "KfleetStandsDown", conflict, warning=True))
