"""An estimate of a job's start, and what a caller may add to the computation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dispatcher.api.reports.estimates import DependsOn
from dispatcher.scheduler.fleet.model import Options
from dispatcher.scheduler.model import Wait, Workload


@dataclass(frozen=True, slots=True)
class Estimate:
    """When a waiting job will start, if every job runs to its time limit and no other arrives."""

    at: float | None
    """None if it cannot be known. `depends_on` then says why."""
    worker: str = ""
    depends_on: DependsOn | None = None
    quota_at: float | None = None
    """When it will get quota on the manager, if only that much can be known."""
    wait: Wait | None = None
    """Why it waits now, with the worker on which room is held for it."""


@dataclass(frozen=True, slots=True)
class Trial:
    """A job that does not exist, to be estimated as if it were submitted now."""

    workload: Workload
    options: Callable[[Sequence[str]], Options]
    """Takes the flavors that the manager would charge, as `FleetSource.options` does."""


RunTime = Callable[[Workload, float], float]
"""Gives the most seconds for which an admitted Workload runs, which may be infinite.

The second argument is how long the Workload has run before it was preempted in the estimate.
"""


def dispatched_run_time(workload: Workload, _used: float) -> float:
    """The `RunTime` by the only time limits that the engine itself knows."""
    return workload.fleet_job.time_limit if workload.fleet_job else math.inf
