"""The promises, checked at every write and every pod's start against what really happened."""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    is_deleting,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import decode
from dispatcher.api.workloads import PLACEMENT, is_admitted
from tests.simulation import trace
from tests.simulation.cluster.job_controller import result_of
from tests.simulation.cluster.validation import parse_indexes
from tests.simulation.processes.process import MAX_SKEW
from tests.simulation.truth import JobTruth, Run


class BrokenPromiseError(AssertionError):
    def __init__(self, invariant, detail):
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant


def require(holds, invariant, *detail):
    if not holds:
        raise BrokenPromiseError(invariant, " ".join(map(str, detail)))


class Referee:
    def __init__(self, world):
        self.jobs = {}
        self.last_winner = {}
        self._world = world
        self._job_of_workload = {}
        self._runs = {}
        """By the Workload's UID and the attempt."""
        self._placed = {}
        """By the Workload's UID: the run that its record names."""
        self.changed_at = {}
        self.stands_down = False
        """After a restore, when `RestoreReferee` has taken over."""
        world.manager.watchers[JOB].append(self._job_changed)
        world.manager.watchers[WORKLOAD].append(self._workload_changed)
        for worker in world.workers.values():
            worker.watchers[JOB].append(partial(self._remote_job_changed, worker))
            worker.watchers[WORKLOAD].append(partial(self._copy_changed, worker))
            worker.kubelet.on_start.append(partial(self._pod_started, worker))
            worker.kubelet.on_change.append(lambda pod: pod.deleting or world.moment("pod ended"))

    def job_of(self, uid):
        return self.jobs[uid]

    def run_of_pod(self, worker, pod):
        return self._run_of(worker, pod.labels)

    def tampered(self, worker, obj):
        if run := self._run_of(worker, labels_of(obj)):
            run.tampered = True

    def refused(self, request, error):
        require(False, "no refused write", trace.request(request), error.message)

    # The manager's cluster.

    def _job_changed(self, old, new):
        if old is None:
            self.jobs[uid_of(new)] = JobTruth(self._world.plans[name_of(new)])
            self._world.moment("submitted")
        if old is None or self.stands_down:
            return
        job = self.jobs[uid_of(old)]
        if new is None:
            require(job.result or job.abandoned, "every job ends", job, "was lost")
            self._world.moment("job gone")
        elif job.result:
            require(new["status"] == old["status"], "results stay", job, "changed after its end")
        elif result := result_of(new):
            job.result = result
            if not is_spread(new):
                self._check_ending(job)
            self._world.moment("result")

    def _check_ending(self, job):
        invariant = "the ending is the true one"
        reported = any(run.result == job.result for run in job.runs)
        require(reported, invariant, job, "shows", job.result, "but ended so on no worker")
        pods = [pod for run in job.runs for pod in run.pods if not pod.deleting]
        if job.result == "Failed" and job.plan.array:
            return  # It ran whole, and its worker alone applied its limits.
        if job.result == "Failed":
            failed = sum(pod.phase == "Failed" for pod in pods)
            require(failed > job.plan.backoff_limit, invariant, job, "failed with", failed, "pods")
        else:
            done = [pod.index for pod in pods if pod.phase == "Succeeded"]
            count = len(set(done) if job.plan.indexed else done)
            needed = (job.plan.array and job.plan.array.succeeds_with) or job.plan.completions
            require(count >= needed, invariant, job, "is complete with", done)

    def _workload_changed(self, old, new):
        uid = uid_of(new or old)
        self.changed_at[uid] = self._world.loop.now
        if old is None and (owner := controller_of(new)):
            self._job_of_workload[uid] = self.jobs[owner["uid"]]
        if old is None or uid not in self._job_of_workload or self.stands_down:
            return
        run = self._placed.get(uid)
        if new is None:
            if run:
                self._let_go(run, old, unconfirmed=False)
            return
        if (record := _record_of(new)) != _record_of(old):
            self._record_changed(uid, old, decode(record))
        had_quota, has_quota = "admission" in status_of(old), "admission" in status_of(new)
        if has_quota and not had_quota:
            self._world.moment("reserved")
        if had_quota and not has_quota and run and not run.written_off:
            require(not run.live_pods, "unknown is not gone", run, "has pods, but no quota")

    def _record_changed(self, uid, old, placement):
        winner, run = placement.winner, self._placed.get(uid)
        named = winner and (winner.worker, placement.attempt, winner.remote_uid)
        if run and named != (run.worker, run.attempt, run.remote_uid):
            del self._placed[uid]
            self._let_go(run, old, unconfirmed=(run.worker, run.attempt) in placement.unconfirmed)
            self._world.moment("given up")
        if winner and uid not in self._placed:
            job = self._job_of_workload[uid]
            run = Run(job, *named)
            earlier = self._runs.get((uid, run.attempt))
            require(not earlier, "attempts are distinct", run, "reuses the number of", earlier)
            self._runs[uid, run.attempt] = self._placed[uid] = run
            job.runs.append(run)
            self.last_winner[job.plan.name] = run.worker
            self._world.moment("placed")
        if winner and run.phase != placement.phase:
            run.phase = placement.phase
            self._world.moment("lost" if run.phase == "WorkerLost" else run.phase.lower())
        if placement.nominated:
            self._world.moment("nominated")

    def _let_go(self, run, workload, *, unconfirmed):
        run.phase, run.unconfirmed = "Over", unconfirmed
        run.written_off = unconfirmed and self._may_write_off(run, workload)
        gone = run.written_off or not run.live_pods
        require(gone, "unknown is not gone", run, "was let go while it has pods")

    def _may_write_off(self, run, workload):
        world, plan = self._world, run.job.plan
        now, settings = world.loop.now, world.scenario.configuration
        if annotations_of(workload).get(keys.RELEASE) == run.worker:
            return True
        if plan.policy == "fence":
            # The promise needs an agent that works for the last stretch of the manager's wait.
            return (
                world.troubled_until[run.worker] > now - settings.kfleet.fence_margin - plan.grace
            )
        cuts = world.cut_at[run.worker]
        timed_out = (
            cuts and cuts[0] <= now - settings.multi_kueue.worker_lost_timeout + 2 * MAX_SKEW
        )
        return plan.policy == "requeue" and bool(timed_out)

    # The workers.

    def _run_of(self, worker, labels):
        run = self._runs.get((labels.get(keys.WORKLOAD_UID), int(labels.get(keys.ATTEMPT, 0))))
        return run if run and run.worker == worker.name and not self.stands_down else None

    def _check_write(self, worker, old, new):
        if old is None or not worker.writer.startswith("manager"):
            return
        require(keys.MANAGER_ID in labels_of(old), "ours only", name_of(old), "is not ours")
        run = self._run_of(worker, labels_of(old))
        if run and run.phase == "Placed" and run.live_pods and not run.tampered:
            deleted = new is None or is_deleting(new)
            require(not deleted, "ours only", "a delete that was not meant for it hit", run)

    def _copy_changed(self, worker, old, new):
        self._check_write(worker, old, new)
        if old is None:
            self._world.moment("copy created")
        elif new is not None and is_admitted(new) and not is_admitted(old):
            self._world.moment("copy admitted")
        elif new is not None and controller_of(new) and not controller_of(old):
            self._world.moment("claimed")

    def _remote_job_changed(self, worker, old, new):
        self._check_write(worker, old, new)
        if new is None or is_deleting(new):
            self._world.moment("job deleted")
        elif old is None:
            self._world.moment("job created")
        elif worker.writer == "job controller" and (run := self._run_of(worker, labels_of(new))):
            status = new["status"]
            run.succeeded = max(run.succeeded, status.get("succeeded", 0))
            run.indexes |= set(parse_indexes(status.get("completedIndexes", "")))
            if result := result_of(new):
                run.result = result
                self._world.moment("job ended")

    def _pod_started(self, worker, pod):
        if self.stands_down:
            self._world.moment("pod started")
            return
        run = self._run_of(worker, pod.labels)
        require(run, "recorded first", pod.name, "starts on a worker that is not on record")
        if worker.stock and _claimed_another_copy(worker, pod.job):
            # Only our agent checks that a Job has the very copy that won.
            run.written_off = run.tampered = True
        run.pods.append(pod)
        run.resumed = not worker.stock and run.job.plan.on_move == "resume"
        if not run.written_off:
            require(run.phase != "Over", "attempts are distinct", run, "starts after its end")
            if keys.ARRAY_UID not in pod.labels:
                self._check_start(run, pod)
        self._world.moment("pod started")

    def _check_start(self, run, pod):
        job = run.job
        require(not job.result, "results stay", run, "starts after the job's end")
        earlier = job.runs[: job.runs.index(run)]
        for other in earlier:
            alone = other.written_off or not other.live_pods
            require(alone, "one runner", run, "starts beside", other)
            again = other.result and other.ended_cleanly
            require(not again, "results stay", run, "starts although", other, "had ended")
        if not all(each.resumed for each in (*earlier, run)):
            return
        invariant = "finished work is not run again"
        for other in earlier:
            if other.ended_cleanly:
                require(pod.index not in other.indexes, invariant, run, "repeats index", pod.index)
                needed = job.plan.completions - other.succeeded
                started = sum(each.phase != "Failed" and not each.deleting for each in run.pods)
                require(started <= needed or run.tampered, invariant, run, "runs too many pods")


def _record_of(workload):
    condition = find_condition(workload, PLACEMENT)
    return condition["message"] if condition else None


def _claimed_another_copy(worker, job):
    claimed = [
        uid_of(workload)
        for workload in worker.history.values()
        if (controller_of(workload) or {}).get("uid") == uid_of(job)
    ]
    return any(uid != annotations_of(job)[keys.COPY_UID] for uid in claimed)
