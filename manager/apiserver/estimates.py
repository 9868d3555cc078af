"""When each waiting Workload will start, and when a job would that does not exist yet.

Estimates are computed on request, in short slices, and nothing is written. An answer describes only
the Workloads of the namespace in the path, for which the API server has applied RBAC.
"""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import replace

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json
from dispatcher.api.reasons import Code, causes_of, pending_reason
from dispatcher.api.reports.estimates import (
    NO_ESTIMATES,
    DependsOn,
    StartEstimate,
    describe_dependence,
)
from dispatcher.api.store import ClusterView
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.queueing.settings import admission_settings
from dispatcher.scheduler.estimates.model import Estimate
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.read.run_times import RunTimes
from dispatcher.server.process import Process
from manager.apiserver.requests import not_found
from manager.apiserver.standby import StandbyAdmission
from manager.apiserver.trial_jobs import parse_job, read_trial

_SLICE = 0.005
"""After this many seconds of work, the event loop gets a turn."""
_REUSE_FACTOR = 10
"""Estimates are reused for this many times as long as they took, to bound the CPU used."""
_TRIAL_PAUSE_FACTOR = 4
_LONGEST_WAIT = 1.0
_POLL = 0.02
_LIMITS = {
    Code.BUDGET_SPENT: DependsOn.BUDGET,
    Code.BUDGET_COMMITTED: DependsOn.BUDGET,
    Code.EXCEEDS_BUDGET: DependsOn.BUDGET,
    Code.BUDGET_NEEDS_LIMIT: DependsOn.BUDGET,
    Code.BUDGET_NEEDS_PRICES: DependsOn.BUDGET,
    Code.USER_LIMIT: DependsOn.USER_LIMIT,
    Code.EXCEEDS_USER_LIMIT: DependsOn.USER_LIMIT,
}


class Estimates:
    """Runs one computation at a time, on the leader's admission state or on a standby's own."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._standby: StandbyAdmission | None = None
        self._computing = asyncio.Lock()
        self._estimates: dict[Key, Estimate] = {}
        self._holds: dict[str, Key] = {}
        self._is_complete = True
        self._stale_at = 0.0
        self._next_trial_at = 0.0

    async def of(self, namespace: str) -> list[Json]:
        """The estimates of one namespace's Workloads, or of all if `namespace` is empty."""
        await self._refresh()
        return [
            _report(estimate).to_json(*key)
            for key, estimate in self._estimates.items()
            if namespace in ("", key.namespace)
        ]

    async def one(self, namespace: str, name: str) -> Json:
        """One Workload's estimate, with what each worker lacks for it."""
        await self._refresh()
        key, admitter = Key(namespace, name), self._admitter()
        estimate = self._estimates.get(key)
        if estimate is None:
            entry = admitter.workload_cache.entries.get(key)
            if self._is_complete or entry is None or entry.blocked or entry.workload.admission:
                raise not_found(f"Workload {name} is not in a queue's line")
            wait = admitter.engine.explain(key)
            estimate = Estimate(None, depends_on=DependsOn.FAR_BACK, wait=wait)
        workers = admitter.engine.missing_room(key, self._holds, self._process.clock.time())
        return replace(_report(estimate), workers=workers).to_json(*key)

    async def trial(self, namespace: str, body: bytes) -> Json:
        """The estimate of the Job in `body`, if it were created now."""
        job = parse_job(body, namespace)
        async with self._computing:
            if (pause := self._next_trial_at - time.monotonic()) > _LONGEST_WAIT:
                raise ApiError(429, "TooManyRequests", "the manager is busy with other estimates")
            await asyncio.sleep(max(0.0, pause))
            await self._catch_up()
            admitter, now = self._admitter(), self._process.clock.time()
            read = read_trial(admitter, self._view(), job, now)
            if isinstance(read, str):
                blocked = _report(Estimate(None, depends_on=DependsOn.CHANGE))
                return replace(blocked, reason=read).to_json(namespace, "")
            trial, run_times = read
            replay = admitter.engine.replay(now, run_times, trial)
            spent = await _run_in_slices(replay.run())
            self._next_trial_at = time.monotonic() + _TRIAL_PAUSE_FACTOR * spent
        return _report(replay.estimates[trial.workload.key]).to_json(namespace, "")

    async def _refresh(self) -> None:
        async with self._computing:
            if time.monotonic() < self._stale_at:
                return
            await self._catch_up()
            admitter = self._admitter()
            replay = admitter.engine.replay(self._process.clock.time(), RunTimes(admitter.view))
            spent = await _run_in_slices(replay.run())
            self._estimates, self._holds = replay.estimates, replay.holds
            if self._standby:
                self._estimates |= dict(_held_by_limits(admitter.view, list(self._estimates)))
            self._is_complete = replay.is_complete
            self._stale_at = time.monotonic() + _REUSE_FACTOR * spent

    async def _catch_up(self) -> None:
        process = self._process
        if not process.admission or process.dispatch_view is None:
            raise ApiError(501, NO_ESTIMATES, "Kueue admits the jobs on this cluster, not kfleet")
        if process.admitter is None:
            settings = admission_settings(process.configuration)
            self._standby = self._standby or StandbyAdmission(process.dispatch_view, settings)
            await _run_in_slices(self._standby.catch_up(process.clock.time()))
            return
        if standby := self._standby:
            self._standby = None
            await _run_in_slices(standby.admitter.engine.clear())
        # In a burst it may never catch up, and the estimates then lag as little as it does.
        deadline = time.monotonic() + _LONGEST_WAIT
        while not process.admitter.caught_up and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)

    def _admitter(self) -> Admitter:
        admitter = self._standby.admitter if self._standby else self._process.admitter
        assert admitter is not None
        return admitter

    def _view(self) -> DispatchView:
        assert self._process.dispatch_view is not None
        return self._standby.view if self._standby else self._process.dispatch_view()


def _held_by_limits(view: ClusterView, keys: list[Key]) -> Iterator[tuple[Key, Estimate]]:
    """A standby counts no budgets or users' limits, so it goes by what the leader has written."""
    for key in keys:
        reason = view.read(WORKLOAD, *key, pending_reason) or ""
        for cause in causes_of(reason):
            if cause.code in _LIMITS:
                yield key, Estimate(None, depends_on=_LIMITS[cause.code])


async def _run_in_slices(steps: Iterator[None]) -> float:
    """Returns the seconds of work."""
    spent, began = 0.0, time.monotonic()
    for _ in steps:
        if (worked := time.monotonic() - began) >= _SLICE:
            spent += worked
            await asyncio.sleep(0)
            began = time.monotonic()
    return spent + time.monotonic() - began


def _report(estimate: Estimate) -> StartEstimate:
    depends_on = estimate.depends_on
    return StartEstimate(
        estimate.at,
        estimate.worker,
        depends_on.value if depends_on else "",
        describe_dependence(depends_on) if depends_on else "",
        estimate.quota_at,
        estimate.wait.message if estimate.wait else "",
    )
