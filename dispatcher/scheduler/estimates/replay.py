"""Runs a copy of the engine in simulated time, and records when each waiting job starts."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from heapq import heappop, heappush
from typing import Protocol

from dispatcher.api.reports.estimates import DependsOn
from dispatcher.scheduler.cycle.reasons import with_hold
from dispatcher.scheduler.estimates.fixed_fleet import FixedForecast, FixedSource
from dispatcher.scheduler.estimates.model import Estimate, RunTime, Trial
from dispatcher.scheduler.estimates.snapshot import HeldRoom, Holder, Snapshot
from dispatcher.scheduler.fleet.choice import find_room
from dispatcher.scheduler.fleet.forecast import place_of
from dispatcher.scheduler.model import (
    Admission,
    Admit,
    Cycle,
    Key,
    Preempt,
    Settings,
    UsageHistory,
    Wait,
    WaitReason,
    Workload,
)

EXACT_STEPS = 100_000
"""After this much work, jobs that end at about the same time are ended together."""
MAX_STEPS = 400_000
"""After this much work, the jobs that have not started get no estimate."""
_RESOLUTION = 0.1
"""What counts as about the same time, as a fraction of how far ahead that is."""
_HORIZON = 10 * 365 * 86_400.0
"""A time limit that ends later than this from now counts as none."""
_STEPS_PER_CYCLE = 3000
_STEPS_PER_CHANGE = 10
_NEEDS_A_CHANGE = (
    WaitReason.NO_QUEUE,
    WaitReason.QUEUE_INACTIVE,
    WaitReason.NAMESPACE,
    WaitReason.NO_FLAVOR,
    WaitReason.TOO_LARGE,
)


class Copy(Protocol):
    """What a replay needs of a new, empty `Engine`."""

    @property
    def settings(self) -> Settings: ...

    @property
    def steps_of_last_cycle(self) -> int: ...

    def load_queues(self, snapshot: Snapshot) -> Iterator[None]: ...

    def load_hold(self, held: HeldRoom) -> None: ...

    def set_workload(self, workload: Workload) -> None: ...

    def remove_workload(self, key: Key) -> None: ...

    def cycle(self, now: float, budget: int) -> Cycle: ...

    def explain(self, key: Key) -> Wait | None: ...

    def sample_usage(self, now: float) -> dict[Key, UsageHistory]: ...

    def clear(self) -> Iterator[None]: ...


class Replay:
    """One computation of the estimates. Exhaust `run`, and then read `estimates`."""

    def __init__(
        self,
        snapshot: Snapshot,
        engine: Copy,
        fleet: tuple[FixedForecast, FixedSource] | None,
        run_time: RunTime,
        trial: Trial | None,
    ) -> None:
        """With a trial, it stops as soon as that job's estimate is known."""
        self.estimates: dict[Key, Estimate] = {}
        self.holds: dict[str, Key] = {}
        """By worker: the job for which its room is held now."""
        self.is_complete = not snapshot.last_included
        """Whether every job in line has an entry in `estimates`."""
        self._snapshot = snapshot
        self._engine = engine
        self._forecast = fleet[0] if fleet else None
        self._source = fleet[1] if fleet else None
        self._run_time = run_time
        self._trial = trial
        self._now = self._sampled_at = snapshot.now
        self._wake_at = math.inf
        self._steps = 0
        self._workloads: dict[Key, Workload] = {}
        self._awaited: dict[Key, None] = {}
        self._waits = dict(snapshot.waits)
        self._runs: dict[Key, tuple[float, float]] = {}
        """The start and end of each running job."""
        self._ends: list[tuple[float, Key]] = []
        self._used: dict[Key, float] = {}
        self._out_of_reach: set[Key] = set()

    def run(self) -> Iterator[None]:
        """Yields after each small piece of work."""
        if self._trial and self._snapshot.is_beyond_reach(self._trial.workload):
            self.estimates[self._trial.workload.key] = Estimate(None, depends_on=DependsOn.FAR_BACK)
            return
        yield from self._load()
        yield from self._settle()
        yield from self._record_waits()
        while self._is_awaited() and self._steps < MAX_STEPS:
            if not (yield from self._advance()):
                break
            yield from self._settle()
        yield from self._record_unknown()
        for key, wait in self._waits.items():
            if key in self.estimates:
                self.estimates[key] = replace(self.estimates[key], wait=wait)
        yield from self._engine.clear()

    def _is_awaited(self) -> bool:
        return self._trial.workload.key in self._awaited if self._trial else bool(self._awaited)

    # The present.

    def _load(self) -> Iterator[None]:
        snapshot = self._snapshot
        if self._forecast:
            yield from self._forecast.load(snapshot)
        yield from self._engine.load_queues(snapshot)
        for key, wait in snapshot.waits.items():
            if wait.reason is WaitReason.TOPOLOGY:
                self.estimates[key] = Estimate(None, depends_on=DependsOn.NODES)
            elif wait.reason is WaitReason.BUDGET:
                self.estimates[key] = Estimate(None, depends_on=DependsOn.BUDGET)
            elif wait.reason is WaitReason.USER_LIMIT:
                self.estimates[key] = Estimate(None, depends_on=DependsOn.USER_LIMIT)
        snapshot.holders.sort(key=lambda holder: holder.serial)
        for holder in snapshot.holders:
            self._load_holder(holder)
            yield
        for workload in (*snapshot.waiting, *([self._trial.workload] if self._trial else ())):
            self._load_waiting(workload)
            yield
        for held in snapshot.holds:
            self._engine.load_hold(held)
        self._steps = 0

    def _load_waiting(self, workload: Workload) -> None:
        if self._source:
            self._source.add(workload)
        self._awaited[workload.key] = None
        self._enqueue(workload)

    def _load_holder(self, holder: Holder) -> None:
        """Evictions under way count as over, and a job that is booked as started."""
        workload, job = holder.workload, holder.workload.fleet_job
        if holder.is_leaving:
            if holder.is_victim:
                self._load_waiting(workload)
            return
        if self._source:
            self._source.add(workload, holder.booking)
        key = workload.key
        self._workloads[key] = workload
        if key in self._waits or (job and job.started_at is None):
            self._awaited[key] = None
            self._admit(key, holder.admission, holder.worker)
            return
        workload = replace(workload, admission=holder.admission)
        self._put(workload)
        worker = self._forecast.workers.get(holder.worker) if self._forecast else None
        if worker and not worker.spec.reachable:
            self._out_of_reach.add(key)
        started = job.started_at if job else None
        self._add_run(workload, holder.admission.reserved_at if started is None else started)

    def _record_waits(self) -> Iterator[None]:
        holds = self._forecast.holds if self._forecast else {}
        self.holds = {name: hold.place.entry.workload.key for name, hold in holds.items()}
        held_for = {key: name for name, key in self.holds.items()}
        for key in list(self._awaited):
            if wait := self._engine.explain(key):
                self._waits[key] = wait if wait.worker else with_hold(wait, held_for.get(key, ""))
                if wait.reason in _NEEDS_A_CHANGE:
                    self._record(key, Estimate(None, depends_on=DependsOn.CHANGE))
            yield

    # The future.

    def _advance(self) -> Generator[None, None, bool]:
        """Moves to the next event, and ends the jobs that are due. Returns False if none comes."""
        first = min(self._next_end(), self._wake_at)
        if first > self._snapshot.now + _HORIZON:
            return False
        ahead = max(0.0, first - self._snapshot.now)
        last = max(first, self._now) + (_RESOLUTION * ahead if self._steps > EXACT_STEPS else 0.0)
        ending: dict[Key, float] = {}
        while self._next_end() <= last:
            end, key = heappop(self._ends)
            ending[key] = end
        # Ending a group at its mean time makes later estimates neither early nor late on average.
        times = ending.values()
        mean = first if max(times, default=first) == first else sum(times) / len(times)
        self._now = max(self._now, mean)
        usage = self._engine.settings.usage
        if usage and self._now >= self._sampled_at + usage.sampling_interval:
            self._sampled_at = self._now
            self._steps += len(self._engine.sample_usage(self._now))
        for key in ending:
            del self._runs[key]
            self._remove(key)
            yield
        return True

    def _next_end(self) -> float:
        while self._ends:
            end, key = self._ends[0]
            if key in self._runs and self._runs[key][1] == end:
                return end
            heappop(self._ends)
        return math.inf

    def _settle(self) -> Iterator[None]:
        """Runs cycles and carries out their decisions, until nothing more happens at this time."""
        is_busy = True
        while is_busy and self._steps < MAX_STEPS:
            cycle = self._engine.cycle(self._now, _STEPS_PER_CYCLE)
            self._steps += 1 + self._engine.steps_of_last_cycle
            self._wake_at = math.inf if cycle.wake_at is None else cycle.wake_at
            steps = self._steps
            for decision in cycle.decisions:
                if isinstance(decision, Admit):
                    forecast, key = self._forecast, decision.key
                    worker = forecast.booked_worker(key) if forecast else ""
                    self._admit(key, decision.admission, worker)
                elif isinstance(decision, Preempt):
                    self._evict(decision.key)
            yield
            is_busy = cycle.more or self._steps != steps
            if not is_busy:
                is_busy = yield from self._answer_races()

    def _answer_races(self) -> Generator[None, None, bool]:
        """Answers for the workers to the jobs that race unbooked. Returns whether any changed."""
        forecast, changed = self._forecast, False
        if forecast is None:
            return False
        for key, reservation in list(forecast.unbooked.items()):
            request, workload = forecast.request_of(reservation), self._workloads[key]
            room, job = find_room(forecast, request, place_of(reservation)), workload.fleet_job
            self._steps += 1 + forecast.steps
            forecast.steps, steps = 0, self._steps
            if room.worker:
                self._start(workload, room.worker)
            elif room.unseen:
                # For the sake of those behind it, it is taken to run as soon as it has quota.
                self._record(key, Estimate(None, "", DependsOn.HIDDEN_ROOM, self._now))
                self._start(workload, "")
            elif not request.options.workers:
                self._record(key, Estimate(None, depends_on=DependsOn.NO_WORKER))
                self._remove(key)
            elif job and not job.stalled:
                self._put(replace(workload, fleet_job=replace(job, stalled=True)))
            changed |= self._steps != steps
            yield
        return changed

    def _admit(self, key: Key, admission: Admission, worker: str) -> None:
        workload = replace(self._workloads[key], admission=admission)
        if worker or workload.fleet_job is None:
            self._start(workload, worker)
        else:
            self._put(replace(workload, fleet_job=replace(workload.fleet_job, worker="")))

    def _start(self, workload: Workload, worker: str) -> None:
        if job := workload.fleet_job:
            job = replace(
                job, worker=worker, started_at=self._now, stalled=False, charge_raised=False
            )
            workload = replace(workload, fleet_job=job)
        self._put(workload)
        self._add_run(workload, self._now)
        self._record(workload.key, Estimate(self._now, worker))

    def _add_run(self, workload: Workload, started: float) -> None:
        key, end = workload.key, math.inf
        if key not in self._out_of_reach:
            end = started + self._run_time(workload, self._used.get(key, 0.0))
        self._runs[key] = started, end
        heappush(self._ends, (end, key))

    def _evict(self, key: Key) -> None:
        workload = self._workloads[key]
        if run := self._runs.pop(key, None):
            ran = self._now - run[0]
            self._used[key] = self._used.get(key, 0.0) + ran
            if job := workload.fleet_job:
                left = max(0.0, job.time_limit - ran)
                workload = replace(workload, fleet_job=replace(job, time_limit=left))
            if not ran and key in self.estimates:
                del self.estimates[key]
                self._awaited[key] = None
        if self._source:
            self._source.forget_booking(key)
        self._enqueue(workload)

    def _enqueue(self, workload: Workload) -> None:
        workload = replace(workload, admission=None, evicted=False)
        if job := workload.fleet_job:
            job = replace(job, worker="", started_at=None, stalled=False, charge_raised=False)
            # Dispatch opens the preemption gate of any job that fits a worker.
            workload = replace(workload, fleet_job=job, may_preempt=True)
        self._put(workload)

    def _put(self, workload: Workload) -> None:
        self._steps += _STEPS_PER_CHANGE
        self._workloads[workload.key] = workload
        self._engine.set_workload(workload)

    def _remove(self, key: Key) -> None:
        self._steps += _STEPS_PER_CHANGE
        del self._workloads[key]
        self._engine.remove_workload(key)

    # The results.

    def _record(self, key: Key, estimate: Estimate) -> None:
        if key in self._awaited:
            del self._awaited[key]
            self.estimates[key] = estimate

    def _record_unknown(self) -> Iterator[None]:
        """Says of each job that has not started what its start depends on."""
        if self._trial and not self._is_awaited():
            return
        # By whether they are dispatched: why the jobs that are still running have not ended.
        endless: dict[bool, DependsOn] = {}
        for key in self._runs:
            is_dispatched = self._workloads[key].fleet_job is not None
            if key in self._out_of_reach:
                endless.setdefault(is_dispatched, DependsOn.LOST_WORKER)
            else:
                endless[is_dispatched] = DependsOn.NO_TIME_LIMIT
        for key in list(self._awaited):
            if self._steps >= MAX_STEPS:
                cause = DependsOn.FAR_BACK
            elif self._waits_for_tenants(key):
                cause = DependsOn.TENANTS
            else:
                cause = endless.get(self._workloads[key].fleet_job is not None, DependsOn.LINE)
            self._record(key, Estimate(None, depends_on=cause))
            yield

    def _waits_for_tenants(self, key: Key) -> bool:
        forecast = self._forecast
        if forecast is None or (reservation := forecast.unbooked.get(key)) is None:
            return False
        prospects = forecast.prospects(forecast.request_of(reservation))
        return any(prospect.later is None for prospect in prospects)
