"""Leader election by Lease.

No clocks are compared. A standby takes the Lease once it has seen the same record for a whole
lease duration on its own clock. The leader stops at the shorter renew deadline, counted from when
it sent its last confirmed renewal, which is before any standby can have seen that record.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import structlog
from prometheus_client import Gauge

from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import editable
from dispatcher.api.types import Lease, LeaseSpec, OwnerReference
from dispatcher.kube.client import Client, may_write
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel

_LONGEST_POLL = 1.0
_RELEASE_TIMEOUT = 2.0
_log = structlog.get_logger()
_LEADING = Gauge("kfleet_leader", "1 while this replica leads.")


class LeadershipLostError(Exception):
    """The leader's work has been cancelled."""


@dataclass(frozen=True, slots=True)
class ElectionTimers:
    lease_duration: float = 15.0
    renew_deadline: float = 10.0
    retry_period: float = 2.0

    def __post_init__(self) -> None:
        if not self.lease_duration > self.renew_deadline > 1.2 * self.retry_period > 0:
            raise ValueError(
                "leader election needs leaseDuration > renewDeadline > 1.2 x retryPeriod"
            )


@dataclass(frozen=True, slots=True)
class Sighting:
    """A Lease's record, and when this replica first saw it."""

    spec: LeaseSpec
    since: float


def sight(previous: Sighting | None, spec: LeaseSpec, now: float) -> Sighting:
    return previous if previous and previous.spec == spec else Sighting(spec, now)


def may_acquire(seen: Sighting, identity: str, now: float) -> bool:
    if seen.spec.get("holderIdentity") in (None, "", identity):
        return True
    duration: int = seen.spec.get("leaseDurationSeconds") or 0
    return now >= seen.since + duration


def claim(spec: LeaseSpec, identity: str, timers: ElectionTimers, wall_time: float) -> LeaseSpec:
    """The record that acquires or renews a Lease."""
    stamp = format_micro_time(wall_time)
    claimed = editable(spec)
    claimed["holderIdentity"] = identity
    claimed["leaseDurationSeconds"] = math.ceil(timers.lease_duration)
    claimed["renewTime"] = stamp
    if spec.get("holderIdentity") != identity:
        claimed["acquireTime"] = stamp
        claimed["leaseTransitions"] = spec.get("leaseTransitions", -1) + 1
    return claimed


async def lead_unelected(lead: Callable[[], Awaitable[None]]) -> None:
    """For the only replica, when the election is switched off."""
    with _LEADING.track_inprogress():
        await lead()


class LeaderElection:
    """`identity` must be unique to this process: a Lease that already names it is taken at once."""

    def __init__(
        self,
        client: Client,
        namespace: str,
        name: str,
        identity: str,
        timers: ElectionTimers | None = None,
        owners: Sequence[OwnerReference] = (),
    ) -> None:
        """`owners` become the `ownerReferences` of the Lease, if this replica creates it."""
        self._owners = list(owners)
        self._client = client
        self._key = (namespace, name)
        self._identity = identity
        self._timers = timers or ElectionTimers()
        self._held: Lease | None = None
        self._seen: Sighting | None = None
        self._leads_until = -math.inf
        self._last_problem = ""

    def is_leading(self) -> bool:
        return time.monotonic() < self._leads_until

    async def run(self, lead: Callable[[], Awaitable[None]]) -> None:
        """Waits for the Lease, then runs `lead` while holding it.

        If the Lease cannot be kept, cancels `lead` and raises LeadershipLostError; it may then be
        run again. Writes from `lead`, and from tasks that it starts, are refused from the deadline
        on, even if the process was frozen. The Lease is released only after `lead` has ended.
        """
        while not self.is_leading():
            await self._try_to_hold(self._timers.renew_deadline / 2)
            if not self.is_leading():
                await asyncio.sleep(min(self._timers.retry_period, _LONGEST_POLL))
        _log.info("leading", identity=self._identity)
        _LEADING.set(1)
        work = asyncio.create_task(self._guarded(lead), name="lead")
        renewal = asyncio.create_task(self._keep_renewing(), name="renew the leader's Lease")
        try:
            await asyncio.wait([work, renewal], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise LeadershipLostError(f"lost the Lease {'/'.join(self._key)}")
            work.result()
        finally:
            held_to_the_end = not renewal.done()
            self._leads_until = -math.inf
            _LEADING.set(0)
            await cancel(work, renewal)
            if held_to_the_end:
                await self._release()

    async def _guarded(self, lead: Callable[[], Awaitable[None]]) -> None:
        may_write.set(self.is_leading)
        await lead()

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(min(self._timers.retry_period, self._time_left()))
            if not self.is_leading():
                return
            # Half the deadline, so that one dead connection does not use all of it.
            await self._try_to_hold(min(self._timers.renew_deadline / 2, self._time_left()))

    def _time_left(self) -> float:
        return max(self._leads_until - time.monotonic(), 0.0)

    async def _try_to_hold(self, timeout: float) -> None:
        try:
            async with asyncio.timeout(timeout):
                await self._acquire_or_renew()
            self._last_problem = ""
        except (ApiError, TimeoutError) as error:
            self._held = None
            problem = str(error) or "the API server did not answer in time"
            lost_a_race = isinstance(error, ApiError) and error.status == 409
            if problem != self._last_problem and not lost_a_race:
                _log.warning("cannot acquire or renew the leader's Lease", cause=problem)
            self._last_problem = problem

    async def _acquire_or_renew(self) -> None:
        lease = self._held or await self._client.get(LEASE, *self._key)
        now = time.monotonic()
        # If a held Lease is deleted, its holder may lead on: the last record seen still counts.
        if lease is not None:
            self._seen = sight(self._seen, lease.get("spec") or {}, now)
        if self._seen and not may_acquire(self._seen, self._identity, now):
            self._leads_until = -math.inf
            return
        record: LeaseSpec = self._seen.spec if self._seen else {}
        spec = claim(record, self._identity, self._timers, time.time())
        if lease is None:
            namespace, name = self._key
            metadata = {"namespace": namespace, "name": name, "ownerReferences": self._owners}
            self._held = await self._client.create(LEASE, {"metadata": metadata, "spec": spec})
        else:
            self._held = await self._swap(lease, spec)
        self._seen = Sighting(spec, now)
        self._leads_until = now + self._timers.renew_deadline

    async def _swap(self, lease: Lease, spec: LeaseSpec) -> Lease:
        metadata = {"resourceVersion": lease["metadata"]["resourceVersion"]}
        return await self._client.patch(LEASE, *self._key, {"metadata": metadata, "spec": spec})

    async def _release(self) -> None:
        """Best effort. A renewal that was cut short may still land, hence the second try."""
        self._held = None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_RELEASE_TIMEOUT):
                for _ in range(2):
                    with contextlib.suppress(ApiError):
                        lease = await self._client.get(LEASE, *self._key)
                        if lease and lease["spec"].get("holderIdentity") == self._identity:
                            await self._swap(
                                lease, {"holderIdentity": "", "leaseDurationSeconds": 1}
                            )
                        return
