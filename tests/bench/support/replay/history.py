"""Records what ran during a replay, and computes the figures from that alone."""

from collections import defaultdict
from dataclasses import dataclass

from tests.bench.support.replay.trace import (
    CAPACITY,
    HOUR,
    NOTHING,
    QUOTAS,
    SIZE_CLASSES,
    WORKERS,
    Amount,
    Job,
)

IN_VAIN_AFTER = 120.0
"""A victim was stopped in vain if its preemptor has not started so many seconds later."""
_WARM_UP = 0.1
"""The part of the trace that use and shares leave out, because the fleet starts empty."""


@dataclass(slots=True, eq=False)
class Run:
    job: Job
    worker: str
    started: float
    ended: float | None = None
    finished: bool = False


def percentile(values, percent):
    ordered = sorted(values)
    return ordered[min(len(ordered) * percent // 100, len(ordered) - 1)]


class History:
    """Refuses a start that overfills a worker, or that runs a job twice."""

    def __init__(self, trace):
        self.trace = trace
        self.free = dict(WORKERS)
        self.runs = defaultdict(list)
        self.victims = []
        """For each running job that was preempted: when, and for which job."""
        self.estimates = []
        """Each is a job, when its start was estimated, and the estimate or None."""
        first, self._until = trace[0].submitted, trace[-1].submitted
        self._since = first + _WARM_UP * (self._until - first)

    def start(self, job, worker, now):
        assert job.size.fits(self.free[worker]), f"{job} overfills {worker}"
        assert all(run.ended and not run.finished for run in self.runs[job]), f"{job} runs twice"
        self.free[worker] = self.free[worker].minus(job.size)
        self.runs[job].append(run := Run(job, worker, now))
        return run

    def end(self, run, now, *, finished):
        run.ended, run.finished = now, finished
        self.free[run.worker] = self.free[run.worker].plus(run.job.size)

    def _all_runs(self):
        return (run for runs in self.runs.values() for run in runs)

    def unfinished(self):
        return len(self.trace) - sum(run.finished for run in self._all_runs())

    def use(self, *, useful):
        """The fractions of the CPUs and GPUs in use, from the warm-up to the last arrival."""
        cpus = gpus = 0.0
        for run in self._all_runs():
            if run.finished or not useful:
                seconds = max(0.0, min(run.ended, self._until) - max(run.started, self._since))
                cpus += seconds * run.job.size.cpus
                gpus += seconds * run.job.size.gpus
        window = self._until - self._since
        return Amount(cpus / CAPACITY.cpus / window, gpus / CAPACITY.gpus / window)

    def lost_hours(self):
        lost = [run for run in self._all_runs() if not run.finished]
        return Amount(
            sum((run.ended - run.started) * run.job.size.cpus for run in lost) / HOUR,
            sum((run.ended - run.started) * run.job.size.gpus for run in lost) / HOUR,
        )

    def victims_in_vain(self):
        return sum(
            not any(at <= run.started <= at + IN_VAIN_AFTER for run in self.runs[preemptor])
            for at, preemptor in self.victims
        )

    def waits(self):
        """By size class: the seconds from each job's submission to the start of its last run."""
        waits = {name: [] for name in SIZE_CLASSES}
        for job in self.trace:
            if runs := self.runs[job]:
                waits[job.size_class].append(runs[-1].started - job.submitted)
        return {name: seconds for name, seconds in waits.items() if seconds}

    def served(self):
        """By size class: the fraction of jobs whose last run began before the last arrival."""
        begun = {name: [] for name in SIZE_CLASSES}
        for job in self.trace:
            runs = self.runs[job]
            begun[job.size_class].append(bool(runs) and runs[-1].started <= self._until)
        return {name: sum(flags) / len(flags) for name, flags in begun.items() if flags}

    def shortfall(self, team):
        """The mean fraction of its quota that a team had jobs for and did not get.

        It is that of the CPUs or of the GPUs, whichever is larger. A job that is larger than the
        quota has no claim to it.
        """
        changes = []
        for job in (job for job in self.trace if job.team == team):
            claim = job.size if job.size.fits(QUOTAS[team]) else NOTHING
            changes.append((job.submitted, claim, NOTHING))
            for run in self.runs[job]:
                met = NOTHING.minus(claim) if run.finished else NOTHING
                changes += [
                    (run.started, NOTHING, job.size),
                    (run.ended, met, NOTHING.minus(job.size)),
                ]
        wanted, running, before, owed = NOTHING, NOTHING, self._since, [0.0, 0.0]
        for at, more_wanted, more_running in sorted(changes):
            until = min(max(at, self._since), self._until)
            for index, quota in enumerate(QUOTAS[team]):
                lacking = max(0, min(wanted[index], quota) - running[index])
                owed[index] += (until - before) * lacking / quota
            wanted, running, before = wanted.plus(more_wanted), running.plus(more_running), until
        return max(owed) / (self._until - self._since)

    def estimate_errors(self):
        """Returns by how many seconds each job's next start came after its estimate."""
        return [
            next(run.started for run in self.runs[job] if run.started >= made) - estimate
            for job, made, estimate in self.estimates
            if estimate is not None
        ]
