"""The promises about each task of a spread array.

They are judged by the pods that run and by what the Job controllers count. The ledger is not read.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of, is_deleting, labels_of, uid_of
from tests.simulation import arrays, invariants
from tests.simulation.cluster.job_controller import result_of
from tests.simulation.cluster.validation import parse_indexes

ONE_WORKER = "one worker for each index"
NEVER_AGAIN = "a finished index never runs again"
WITHIN_PARALLELISM = "parallelism bounds the fleet"
TRUE_STATUS = "an array's status is true"


@dataclass(eq=False)
class Part:
    """One chunk's Job on a worker."""

    worker: object
    uid: str
    name: str
    run: object
    """The attempt, as `Referee` knows it. None after a restore."""
    recorded_before: frozenset
    """The indexes that the manager's Job showed as finished when this one was created."""
    most_at_once: int
    """The highest parallelism that the array has had since then."""
    pods: list = field(default_factory=list)
    counted: set = field(default_factory=set)
    """The indexes that its own pods finished, once its Job controller has said so."""

    @property
    def live_pods(self):
        return [pod for pod in self.pods if pod.phase == "Running"]

    @property
    def is_written_off(self):
        return bool(self.run and self.run.written_off)

    @property
    def was_heard(self):
        """Whether the manager must have read all that it finished."""
        return self.run is None or self.run.ended_cleanly

    def __str__(self):
        return f"Job {self.name} on {self.worker.name}"


class ArrayReferee:
    def __init__(self, world):
        self._world = world
        self._parts = defaultdict(dict)
        """By the UID of the array's Job, and then by that of the chunk's."""
        self._recorded = defaultdict(frozenset)
        self._parallelism = defaultdict(list)
        """Each value that an array has had lately, with the time until which it may still apply."""
        self._cancelled = defaultdict(set)
        world.manager.watchers[JOB].append(self._job_changed)
        for worker in world.workers.values():
            worker.watchers[JOB].append(partial(self._remote_job_changed, worker))
            worker.kubelet.on_start.append(self._pod_started)

    def review(self, job):
        """What an administrator who knows the truth does with an array's held tasks."""
        parts = self._parts[uid_of(job)].values()
        if any(part.live_pods for part in parts):
            return "wait"
        unseen = {index for part in parts for index in part.counted} - _finished(job)
        if unseen and "backoffLimitPerIndex" not in job["spec"]:
            return "delete"
        if unseen:
            arrays.cancel(self._world, job, unseen)
        return "release"

    def _require(self, holds, job_uid, *detail):
        restores = self._world.restore_referee
        if not (restores and restores.excuses(job_uid)):
            invariants.require(holds, *detail)

    def _job_changed(self, old, new):
        if new is None or keys.SPREAD not in annotations_of(new):
            return
        uid, parallelism = uid_of(new), new["spec"]["parallelism"]
        self._recorded[uid] = _finished(new)
        self._cancelled[uid].update(
            parse_indexes(annotations_of(new).get(keys.CANCELLED_INDEXES, ""))
        )
        for part in self._parts[uid].values():
            part.most_at_once = max(part.most_at_once, parallelism)
        self._parallelism[uid].append(parallelism)
        if old and old["status"] != new["status"] and "RunsWhole" not in str(new["status"]):
            self._check_status(uid, old, new)

    def _check_status(self, uid, old, new):
        status, parts = new["status"], self._parts[uid].values()
        pods = [pod for part in parts for pod in part.pods]
        require = partial(self._require_true, uid)
        completed, failed = (
            set(parse_indexes(status.get(name, "")))
            for name in ("completedIndexes", "failedIndexes")
        )
        succeeded = {pod.index for pod in pods if pod.phase == "Succeeded"}
        require(completed <= succeeded, "shows", completed, "and only", succeeded, "succeeded")
        ended_badly = [pod for pod in pods if pod.phase == "Failed" or pod.deleting]
        may_fail = {pod.index for pod in ended_badly} | self._cancelled[uid]
        require(failed <= may_fail, "shows", failed, "as failed, and only", may_fail, "did")
        require(status.get("failed", 0) <= len(ended_badly), "counts too many failed pods")
        require(status.get("succeeded", 0) == len(completed), "miscounts its indexes")
        require(_finished(old) <= completed | failed, "forgets a finished index")
        if result := result_of(new):
            running = [part for part in parts if part.live_pods and not part.is_written_off]
            require(not running, "has ended beside", *running)
            require(_has_cause(new, result, completed, failed), "is", result, "without cause")

    def _require_true(self, uid, holds, *detail):
        self._require(holds, uid, TRUE_STATUS, self._world.referee.job_of(uid), *detail)

    def _remote_job_changed(self, worker, old, new):
        array = new and labels_of(new).get(keys.ARRAY_UID)
        if not array:
            return
        if old is None:
            run = self._world.referee._run_of(worker, labels_of(new))
            # A chunk is sent a moment after it was given its tasks, or an outage later.
            widest = max(self._parallelism[array])
            name = new["metadata"]["name"]
            part = Part(worker, uid_of(new), name, run, self._recorded[array], widest)
            self._parts[array][part.uid] = part
        elif worker.writer == "job controller" and not is_deleting(new):
            part = self._parts[array][uid_of(new)]
            ended = {pod.index for pod in part.pods if pod.phase != "Running" and not pod.deleting}
            part.counted |= ended & _finished(new)

    def _pod_started(self, pod):
        array = pod.labels.get(keys.ARRAY_UID)
        if array is None:
            return
        parts = self._parts[array]
        part, index = parts[uid_of(pod.job)], pod.index
        part.pods.append(pod)
        if part.is_written_off:
            return
        require = partial(self._require_of, array, part, index)
        for other in parts.values():
            if other is not part and not other.is_written_off:
                beside = any(live.index == index for live in other.live_pods)
                require(not beside, ONE_WORKER, "beside", other)
            if other.was_heard:
                require(index not in other.counted, NEVER_AGAIN, "after", other, "finished it")
        is_recorded = index in part.recorded_before - self._cancelled[array]
        was_heard = all(other.was_heard for other in parts.values() if index in other.counted)
        require(not (is_recorded and was_heard), NEVER_AGAIN, "which the manager shows as finished")
        running = [each for each in parts.values() if each.live_pods and not each.is_written_off]
        at_once = sum(not live.deleting for each in running for live in each.live_pods)
        allowed = max(each.most_at_once for each in running)
        require(at_once <= allowed, WITHIN_PARALLELISM, "as one of", at_once)

    def _require_of(self, array, part, index, holds, invariant, *detail):
        self._require(holds, array, invariant, part, "starts index", index, *detail)


def _finished(job):
    status = job["status"]
    lists = (status.get(name, "") for name in ("completedIndexes", "failedIndexes"))
    return frozenset(index for listed in lists for index in parse_indexes(listed))


def _has_cause(job, result, completed, failed):
    spec = job["spec"]
    if result == "Complete":
        rules = spec.get("successPolicy", {}).get("rules", ())
        return len(completed) >= min([spec["completions"], *(r["succeededCount"] for r in rules)])
    return (
        job["status"].get("failed", 0) > spec["backoffLimit"]
        or len(failed) > spec.get("maxFailedIndexes", spec["completions"])
        or (failed and len(failed | completed) == spec["completions"])
        or "DeadlineExceeded" in str(job["status"]["conditions"])
    )
