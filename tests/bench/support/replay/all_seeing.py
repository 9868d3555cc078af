"""One scheduler that sees all workers at once, and starts and stops jobs with no delay.

It knows what kfleet knows of a job: its size and its time limit, but not its length.

- Jobs within their team's quota go first, and then older jobs. Each gets the tightest fit.
- A job counts as a borrower if it takes quota that its team's first job in line is waiting for.
- A job within its team's quota preempts borrowers, on the worker where that loses the least work.
- The first jobs in line that fit nowhere each reserve the worker where they can start soonest.
  Later jobs may use that worker only if they cannot delay that start (EASY backfill).
"""

from bisect import insort
from collections import defaultdict
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from tests.bench.support.replay.history import History
from tests.bench.support.replay.trace import (
    CAPACITY,
    CPUS_PER_GPU,
    NOTHING,
    QUOTAS,
    WORKERS,
    Amount,
    Job,
)

_RESERVATIONS = 2
_number = attrgetter("number")


class Reservation(NamedTuple):
    job: Job
    borrows: bool
    at: float
    spare: Amount


def replay_all_seeing(trace):
    return _Scheduler(trace).run()


def _within(size, used, quota):
    return all(not n or have + n <= most for n, have, most in zip(size, used, quota, strict=True))


def _weight(size):
    return max(size.cpus / CAPACITY.cpus, size.gpus / CAPACITY.gpus)


class _Scheduler:
    def __init__(self, trace):
        self.history = History(trace)
        self.free = self.history.free
        self.now = 0.0
        self.used = dict.fromkeys(QUOTAS, NOTHING)
        self.running = {worker: {} for worker in WORKERS}
        self.of_team = {team: set() for team in QUOTAS}
        self.waiting = {team: [] for team in QUOTAS}
        self.alike = defaultdict(dict)
        """The waiting jobs by size, and then by team and time limit. The oldest is first."""
        self.serials = count()
        self.events = [(job.submitted, next(self.serials), job) for job in trace]

    def run(self):
        while self.events:
            self.now, _, subject = heappop(self.events)
            if isinstance(subject, Job):
                self._enqueue(subject)
            elif subject.ended is None:
                self._stop(subject, finished=True)
            while self._start_one():
                pass
        return self.history

    def _enqueue(self, job):
        insort(self.waiting[job.team], job, key=_number)
        insort(self.alike[job.size].setdefault((job.team, job.limit), []), job, key=_number)

    def _start(self, job, worker):
        self.waiting[job.team].remove(job)
        lines, line = self.alike[job.size], (job.team, job.limit)
        lines[line].remove(job)
        if not lines[line]:
            del lines[line]
        run = self.running[worker][job] = self.history.start(job, worker, self.now)
        self.used[job.team] = self.used[job.team].plus(job.size)
        self.of_team[job.team].add(job)
        heappush(self.events, (self.now + job.length, next(self.serials), run))

    def _stop(self, run, *, finished):
        self.history.end(run, self.now, finished=finished)
        del self.running[run.worker][run.job]
        self.of_team[run.job.team].remove(run.job)
        self.used[run.job.team] = self.used[run.job.team].minus(run.job.size)

    def _start_one(self):
        """Starts the first job in line that can start. Returns whether there was one."""
        candidates = []
        due = {team: self._due_quota(team) for team in QUOTAS}
        for size, lines in self.alike.items():
            fits = any(size.fits(free) for free in self.free.values())
            for (team, _), line in lines.items():
                job, first, used = line[0], due[team], self.used[team]
                if first and first.number < job.number:
                    used = used.plus(first.size)
                borrows = not _within(size, used, QUOTAS[team])
                if fits or not borrows:
                    candidates.append((borrows, job.number, job))
        reserved = self._reserve() if candidates else {}
        for borrows, _, job in sorted(candidates):
            if worker := self._best_fit(job, borrows, reserved):
                self._start(job, worker)
                return True
            if not borrows and self._reclaim(job, reserved):
                return True
        return False

    def _due_quota(self, team):
        """Returns the team's first job that its quota could cover, if only later jobs have that."""
        first = next((job for job in self.waiting[team] if job.size.fits(QUOTAS[team])), None)
        return first if first and not self._must_borrow(first) else None

    # Reservations.

    def _reserve(self):
        heads = [line[0] for line in self.waiting.values() if line]
        reserved = {}
        for borrows, _, job in sorted((self._must_borrow(job), job.number, job) for job in heads):
            if len(reserved) == _RESERVATIONS:
                break
            usable = [w for w in WORKERS if w not in reserved and job.size.fits(WORKERS[w])]
            if usable:
                (at, spare), worker = min((self._soonest(job, w), w) for w in usable)
                reserved[worker] = Reservation(job, borrows, at, spare)
        return reserved

    def _must_borrow(self, job):
        """The team's later jobs do not count, or they could keep this one a borrower for ever."""
        earlier = [other.size for other in self.of_team[job.team] if other.number < job.number]
        used = Amount(sum(size.cpus for size in earlier), sum(size.gpus for size in earlier))
        return not _within(job.size, used, QUOTAS[job.team])

    def _soonest(self, job, worker):
        at, free = self.now, self.free[worker]
        ends = (
            (run.started + run.job.limit, run.job.size) for run in self.running[worker].values()
        )
        for end, size in sorted(ends):
            if job.size.fits(free):
                break
            at, free = end, free.plus(size)
        return at, free.minus(job.size)

    def _delays(self, job, reservation):
        if reservation is None or reservation.job is job:
            return False
        return self.now + job.limit > reservation.at and not job.size.fits(reservation.spare)

    def _may_use(self, job, borrows, reservation):
        if not self._delays(job, reservation):
            return True
        if job.team == reservation.job.team:
            return job.number < reservation.job.number
        return (borrows, job.number) < (reservation.borrows, reservation.job.number)

    def _best_fit(self, job, borrows, reserved):
        def preference(worker):
            free = self.free[worker]
            strands_gpus = free.cpus - job.size.cpus < CPUS_PER_GPU * free.gpus
            left = free.gpus if job.size.gpus else (WORKERS[worker].gpus > 0, free.cpus)
            return self._delays(job, reserved.get(worker)), strands_gpus and not job.size.gpus, left

        fitting = [
            worker
            for worker, free in self.free.items()
            if job.size.fits(free) and self._may_use(job, borrows, reserved.get(worker))
        ]
        return min(fitting, key=preference, default=None)

    # Preemption.

    def _reclaim(self, job, reserved):
        plans = []
        for worker, capacity in WORKERS.items():
            if not job.size.fits(capacity):
                continue
            free, reservation = self.free[worker], reserved.get(worker)
            if not self._may_use(job, False, reservation):
                free = Amount(*(max(0, n) for n in free.minus(reservation.job.size)))
            others = [run for run in self.running[worker].values() if run.job.team != job.team]
            for order in (self._loss, lambda run: -run.started):
                if victims := self._victims(job, free, sorted(others, key=order)):
                    plans.append((sum(map(self._loss, victims)), worker, victims))
        if not plans:
            return False
        _, worker, victims = min(plans, key=lambda plan: plan[0])
        for run in victims:
            self.history.victims.append((self.now, job))
            self._stop(run, finished=False)
            self._enqueue(run.job)
        self._start(job, worker)
        return True

    def _loss(self, run):
        """A restart counts as five minutes, so that a large job that has just begun is not free."""
        return (self.now - run.started + 300) * _weight(run.job.size)

    def _victims(self, job, free, runs):
        """Takes borrowers in order until the job fits, and then spares those that it can."""
        used, taken = dict(self.used), []
        for run in runs:
            if job.size.fits(free):
                break
            team, size = run.job.team, run.job.size
            amounts = zip(job.size, free, size, used[team], QUOTAS[team], strict=True)
            if any(
                need > left and frees and has > quota for need, left, frees, has, quota in amounts
            ):
                taken.append(run)
                free, used[team] = free.plus(size), used[team].minus(size)
        if not job.size.fits(free):
            return []
        for run in sorted(taken, key=self._loss, reverse=True):
            if job.size.fits(free.minus(run.job.size)):
                taken.remove(run)
                free = free.minus(run.job.size)
        return taken
