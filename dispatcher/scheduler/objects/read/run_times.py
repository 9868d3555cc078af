"""Reads for how long a job may run, for estimates of other jobs' starts.

The `--time` of `sbatch` counts here as it is. Backfill goes by the pods' deadline, which is later,
because only the job's own pods enforce that time.
"""

import math
from collections.abc import Mapping

from dispatcher.api import keys, types
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import annotations_of, controller_of, status_of
from dispatcher.api.store import ClusterView
from dispatcher.integrations import deadlines
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.scheduler import model


class RunTimes:
    """Tells a start estimate for how many more seconds an admitted Workload may run.

    `unstored` has the Workload and the Job of a job that is not in the view.
    """

    def __init__(
        self,
        view: ClusterView,
        unstored: Mapping[model.Key, tuple[types.Workload, types.Job]] | None = None,
    ) -> None:
        self._view = view
        self._unstored = unstored or {}

    def __call__(self, admitted: model.Workload, used: float) -> float:
        workload, job = self._unstored.get(admitted.key) or self._objects(admitted.key)
        if workload is None:
            return 0.0
        limit = admitted.fleet_job.time_limit if admitted.fleet_job else _left(workload, used)
        pod_sets = admitted.admission.pod_sets if admitted.admission else ()
        width = sum(pod_set.count for pod_set in pod_sets)
        if job and admitted.array_since is not None:
            # Its array's next chunks keep the room, until all of the tasks have run.
            return _own_limit(job, max(width, status_of(job).get("active", 0)))
        return min(limit, _own_limit(job, width) if job else math.inf)

    def _objects(self, key: model.Key) -> tuple[types.Workload | None, types.Job | None]:
        workload = self._view.get(WORKLOAD, *key)
        owner = controller_of(workload) if workload else None
        if owner is None or owner["kind"] != JOB.name:
            return workload, None
        return workload, self._view.get(JOB, key.namespace, owner["name"])


def _left(workload: types.Workload, used: float) -> float:
    limit = workload["spec"].get("maximumExecutionTimeSeconds")
    earlier = status_of(workload).get("accumulatedPastExecutionTimeSeconds", 0)
    return math.inf if limit is None else max(0.0, limit - earlier - used)


def _own_limit(job: types.Job, width: int) -> float:
    """Returns the Job's own shortest time limit in seconds, if `width` pods run at a time."""
    job_kind = JOB_KINDS["batch/job"]
    rounds = math.ceil(job["spec"].get("completions", 1) / max(width, 1))
    per_task = deadlines.task_deadline(job_kind, job)
    limits = deadlines.run_deadline(job_kind, job), per_task and per_task * rounds
    return min([_script_limit(job, width), *filter(None, limits)])


def _script_limit(job: types.Job, width: int) -> float:
    """Each task of an array has the whole limit, and `width` of them run at a time."""
    annotations = annotations_of(job)
    submission = parse_json(annotations.get(keys.SUBMISSION, "{}"), {"seconds": int}) or {}
    seconds: int = submission.get("seconds", 0)
    tasks = job["spec"].get("completions", 1) if keys.TASK_IDS in annotations else 1
    return seconds * math.ceil(tasks / max(width, 1)) if seconds > 0 else math.inf
