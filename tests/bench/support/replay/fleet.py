"""Joins a manager's engine and one engine for each worker by a model of the race.

Every decision to admit, to preempt, to book or to hold room is made by the real code. This module
stands in for the API servers, the placement and remote reconcilers, and the pods.
"""

import zlib
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count

from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import Option, Options, Worker, WorkerQueue
from dispatcher.scheduler.model import FlavorResource, FleetJob
from dispatcher.scheduler.objects.read.placements import STALLS_AFTER
from tests.bench.support.replay.engines import CURRENT, FLAVOR, FLEET, amounts_of
from tests.bench.support.replay.history import History, Run
from tests.bench.support.replay.trace import NOTHING, WORKERS, Job

HOP = 0.05
"""The seconds from a write until the process that watches the object acts on it."""
HEAD_START = 0.25
STATUS_DELAY, STATUS_INTERVAL = 0.25, 1.0
POD_START = 2.0
GRACE = 30.0
"""A victim's pods take the whole of the default termination grace period to stop."""
_MOST_CYCLES = 300
_ESTIMATES = 10
"""How often in a trace the starts of all waiting jobs are estimated."""


def replay_fleet(trace, version=CURRENT):
    return _Fleet(trace, version).run()


@dataclass(slots=True, eq=False)
class _Attempt:
    """One reservation of quota on the manager, from its race until the quota is released."""

    job: Job
    key: tuple[str, str]
    remotes: dict[str, bool] = field(default_factory=dict)
    """The workers that were sent a remote Workload, and whether each is known to have declined."""
    declined_since: float | None = None
    is_open_to_all: bool = False
    winner: str = ""
    run: Run | None = None
    is_over: bool = False


class _Clock:
    def __init__(self):
        self.now = 0.0
        self._events, self._serials = [], count()

    def at(self, time, act, *arguments):
        heappush(self._events, (time, next(self._serials), act, arguments))

    def after(self, seconds, act, *arguments):
        self.at(self.now + seconds, act, *arguments)

    def run(self):
        while self._events:
            self.now, _, act, arguments = heappop(self._events)
            act(*arguments)


class _Admission:
    """Runs an engine's cycles after each change, and when it asks to be woken."""

    def __init__(self, clock, engine, on_decision, after_cycles):
        self.engine = engine
        self._clock, self._on_decision, self._after_cycles = clock, on_decision, after_cycles
        self._due = set()

    def wake(self, at=None):
        if (at := at or self._clock.now) not in self._due:
            self._due.add(at)
            self._clock.at(at, self._run)

    def _run(self):
        self._due.remove(self._clock.now)
        for _ in range(_MOST_CYCLES):
            cycle = self.engine.cycle(self._clock.now)
            for decision in cycle.decisions:
                self._on_decision(decision)
            if not cycle.more:
                break
        else:
            raise AssertionError("the engine never comes to rest")
        if cycle.wake_at is not None:
            self.wake(max(cycle.wake_at, self._clock.now + HOP))
        self._after_cycles()


class _Worker:
    """A worker's admission, and the status of its queue."""

    def __init__(self, fleet, name):
        self.name = name
        self._fleet, self._clock, self._version = fleet, fleet.clock, fleet.version
        engine = self._version.worker(WORKERS[name])
        self._admission = _Admission(self._clock, engine, self._decided, self._write_status_soon)
        self._attempts, self._admitted = {}, set()
        self._reserved = self._written = NOTHING
        self._written_at, self._write_is_due = 0.0, False

    def create(self, attempt):
        self._attempts[attempt.key] = attempt
        workload = self._version.workload(attempt.job, self._clock.now)
        self._admission.engine.set_workload(workload)
        self._admission.wake()

    def delete(self, attempt):
        if self._attempts.get(attempt.key) is attempt:
            del self._attempts[attempt.key]
            if attempt in self._admitted:
                self._admitted.remove(attempt)
                self._reserved = self._reserved.minus(attempt.job.size)
            self._admission.engine.remove_workload(attempt.key)
            self._admission.wake()

    def has_admitted(self, attempt):
        return attempt in self._admitted

    def _decided(self, decision):
        attempt = self._attempts[decision.key]
        if isinstance(decision, self._version.model.Admit):
            self._admitted.add(attempt)
            self._reserved = self._reserved.plus(attempt.job.size)
            self._clock.after(HOP, self._fleet.on_admitted, attempt, self.name)
        else:
            self._clock.after(HOP, self._fleet.on_declined, attempt, self.name)

    def _write_status_soon(self):
        if self._reserved != self._written and not self._write_is_due:
            self._write_is_due = True
            due = max(self._clock.now + STATUS_DELAY, self._written_at + STATUS_INTERVAL)
            self._clock.at(due, self._write_status)

    def _write_status(self):
        self._written, self._written_at, self._write_is_due = self._reserved, self._clock.now, False
        self._clock.after(HOP, self._fleet.on_status, self.name, self._reserved)


class _Fleet:
    """The manager. It is also the forecast's `FleetSource`."""

    def __init__(self, trace, version):
        forecasts = version is CURRENT
        self.clock, self.version, self.history = _Clock(), version, History(trace)
        self._forecast = Forecast(self) if forecasts else None
        engine = version.manager(forecast=self._forecast) if forecasts else version.manager()
        self._admission = _Admission(self.clock, engine, self._decided, self._follow_forecast)
        self._workers = {name: _Worker(self, name) for name in WORKERS}
        self._groups = {name: version.groups(quota) for name, quota in WORKERS.items()}
        self._workloads, self._attempts, self._statuses = {}, {}, {}

    def run(self):
        trace = self.history.trace
        for name in WORKERS:
            self.clock.at(trace[0].submitted, self.on_status, name, NOTHING)
        for job in trace:
            self.clock.at(job.submitted, self._submit, job)
        for job in trace[:: max(1, len(trace) // _ESTIMATES)] if self._forecast else ():
            self.clock.at(job.submitted + 1, self._estimate_starts)
        self.clock.run()
        return self.history

    def _job(self, key):
        return self.history.trace[int(key.name)]

    def _possible(self, job):
        return [name for name, quota in WORKERS.items() if job.size.fits(quota)]

    # What the forecast asks.

    def options(self, key, _charged, _now):
        return Options(tuple(Option(name, FLEET) for name in self._possible(self._job(key))))

    def admission_on(self, key, worker):
        attempt = self._attempts.get(key)
        has_won = attempt is not None and attempt.winner == worker
        return FLEET, _by_flavor(attempt.job.size) if has_won else None

    def node_room(self, _key, _worker, _now, _flavors):
        return None

    def ask_about_nodes(self, _key, _worker, _now, _flavors):
        return False

    # The manager's Workloads.

    def _submit(self, job):
        fields = {"fleet_job": FleetJob(time_limit=job.limit + GRACE)} if self._forecast else {}
        self._put(self.version.workload(job, job.submitted, runs_elsewhere=True, **fields))

    def _put(self, workload):
        self._workloads[workload.key] = workload
        self._engine().set_workload(workload)

    def _engine(self):
        """Returns the engine for a change, after which a cycle runs."""
        if self._forecast:
            self._forecast.now = self.clock.now
        self._admission.wake()
        return self._admission.engine

    def _edit(self, key, placement=None, **fields):
        workload = self._workloads[key]
        if placement and self._forecast:
            fields["fleet_job"] = replace(workload.fleet_job, **placement)
        self._put(replace(workload, **fields))

    def _decided(self, decision):
        if isinstance(decision, self.version.model.Admit):
            attempt = self._attempts[decision.key] = _Attempt(self._job(decision.key), decision.key)
            self.clock.after(HOP, self._begin_race, attempt, decision.admission)
        elif isinstance(decision, self.version.model.Preempt):
            preemptor = self._job(decision.preemptor)
            self.clock.after(HOP, self._evict, self._attempts[decision.key], preemptor)

    def _estimate_starts(self):
        now = self.clock.now
        for key, estimate in self._admission.engine.estimate_starts(now).items():
            if key not in self._attempts:
                self.history.estimates.append((self._job(key), now, estimate.at))

    # The race.

    def _begin_race(self, attempt, admission):
        first = self._head_start(attempt)
        self._edit(attempt.key, {"worker": first}, admission=admission)
        if first:
            self._send(attempt, first)
        self.clock.after(HEAD_START if first else 0.0, self._open_race, attempt)

    def _head_start(self, attempt):
        """The booked worker, or else one whose queue's last status shows room."""
        if self._forecast and (booked := self._forecast.booked_worker(attempt.key)):
            return booked
        size = attempt.job.size
        roomy = [name for name in WORKERS if size.plus(self._statuses[name]).fits(WORKERS[name])]
        return roomy[zlib.crc32(attempt.key.name.encode()) % len(roomy)] if roomy else ""

    def _send(self, attempt, name):
        attempt.remotes[name] = False
        self.clock.after(HOP, self._workers[name].create, attempt)

    def _withdraw(self, attempt, name):
        del attempt.remotes[name]
        self.clock.after(HOP, self._workers[name].delete, attempt)

    def _open_race(self, attempt):
        """Gives a remote Workload to each possible worker whose room is not held for another."""
        attempt.is_open_to_all = True
        if attempt.winner or attempt.is_over:
            return
        for name in self._possible(attempt.job):
            is_held = self._forecast and self._forecast.is_held_against(attempt.key, name)
            if not is_held and name not in attempt.remotes:
                self._send(attempt, name)
            elif is_held and attempt.remotes.get(name):
                self._withdraw(attempt, name)
        self._note_if_all_declined(attempt)

    def _follow_forecast(self):
        for key in self._forecast.take_notices() if self._forecast else ():
            if (attempt := self._attempts.get(key)) and attempt.is_open_to_all:
                self._open_race(attempt)

    def on_declined(self, attempt, name):
        if name in attempt.remotes:
            attempt.remotes[name] = True
            self._note_if_all_declined(attempt)

    def _note_if_all_declined(self, attempt):
        is_first = self._forecast and attempt.is_open_to_all and attempt.declined_since is None
        if is_first and all(attempt.remotes.values()):
            attempt.declined_since = self.clock.now
            self.clock.after(STALLS_AFTER, self._stall, attempt)

    def _stall(self, attempt):
        if not (attempt.winner or attempt.is_over):
            self._edit(attempt.key, {"stalled": True})

    def on_admitted(self, attempt, name):
        if attempt.winner or attempt.is_over or name not in attempt.remotes:
            return
        attempt.winner = name
        for loser in [other for other in attempt.remotes if other != name]:
            self._withdraw(attempt, loser)
        self.clock.after(HOP, self._record_winner, attempt)

    def _record_winner(self, attempt):
        if not attempt.is_over:
            won = {"worker": attempt.winner, "started_at": self.clock.now, "stalled": False}
            self._edit(attempt.key, won)
            self.clock.after(HOP + POD_START, self._start_pods, attempt)

    def on_status(self, name, reserved):
        self._statuses[name] = reserved
        if self._forecast:
            queue = WorkerQueue(FLEET, groups=self._groups[name], reserved=_by_flavor(reserved))
            self._forecast.set_worker(Worker(name, (queue,)))
            self._admission.wake()

    # The pods.

    def _start_pods(self, attempt):
        if not attempt.is_over:
            assert self._workers[attempt.winner].has_admitted(attempt)
            attempt.run = self.history.start(attempt.job, attempt.winner, self.clock.now)
            self.clock.after(attempt.job.length, self._finish, attempt)

    def _finish(self, attempt):
        if not attempt.is_over:
            attempt.is_over = True
            self.history.end(attempt.run, self.clock.now, finished=True)
            self._withdraw(attempt, attempt.winner)
            self.clock.after(2 * HOP, self._remove, attempt.key)

    def _remove(self, key):
        del self._workloads[key], self._attempts[key]
        self._engine().remove_workload(key)

    def _evict(self, attempt, preemptor):
        if attempt.is_over:
            return
        attempt.is_over = True
        self._edit(attempt.key, evicted=True)
        if attempt.run:
            self.history.victims.append((self.clock.now, preemptor))
        self.clock.after(HOP + (GRACE if attempt.run else 0.0), self._stop, attempt)

    def _stop(self, attempt):
        if attempt.run:
            self.history.end(attempt.run, self.clock.now, finished=False)
        for name in list(attempt.remotes):
            self._withdraw(attempt, name)
        self.clock.after(2 * HOP, self._requeue, attempt.key)

    def _requeue(self, key):
        del self._attempts[key]
        unplaced = {"worker": "", "started_at": None, "stalled": False}
        self._edit(key, unplaced, admission=None, evicted=False)


def _by_flavor(size):
    return {FlavorResource(FLAVOR, name): n for name, n in amounts_of(size).items() if n}
