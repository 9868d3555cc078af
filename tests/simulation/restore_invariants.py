"""The promises around a restore.

A restored record no longer says what happened, so from the restore on, these checks replace those
of `invariants`. They rest only on the workers' Jobs and pods.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.kinds import JOB, LEASE, WORKLOAD
from dispatcher.api.objects import annotations_of, controller_of, is_deleting, labels_of, uid_of
from dispatcher.api.placement import AFTER_RESTORE
from dispatcher.multicluster.recovery.restore_detection import read_stamps
from tests.simulation import invariants
from tests.simulation.cluster.job_controller import result_of
from tests.simulation.restores import stamps_in


@dataclass(eq=False)
class Sent:
    """One Job on a worker."""

    worker: object
    uid: str
    job_uid: str
    """Of the manager's Job."""
    pods: list = field(default_factory=list)
    result: str | None = None
    came_back: bool = False
    """It had been deleted, or its result recorded, before its worker was restored."""

    @property
    def runs(self):
        return any(pod.phase == "Running" for pod in self.pods)

    @property
    def is_on_worker(self):
        return any(uid_of(job) == self.uid and not is_deleting(job) for job in self.worker.all(JOB))

    def __str__(self):
        return f"Job {self.uid}"


class RestoreReferee:
    def __init__(self, world):
        self._world = world
        self._restored = None
        self._restored_at = 0.0
        self._witnesses = []
        """The workers whose Leases can show the restore."""
        self._recorded = False
        self._sent = {}
        self._by_job = defaultdict(list)
        self._job_of_workload = {}
        self._excused = set()
        """Jobs that an administrator released from a lost worker, or that someone tampered with."""
        self._unwanted = set()
        """Jobs that had ended or been deleted before the manager was restored."""
        world.manager.watchers[WORKLOAD].append(self._workload_changed)
        world.manager.watchers[JOB].append(self._job_changed)
        for cluster in world.clusters:
            cluster.watchers[LEASE].append(partial(self._lease_changed, cluster))
        for worker in world.workers.values():
            worker.watchers[JOB].append(partial(self._remote_job_changed, worker))
            worker.watchers[WORKLOAD].append(partial(self._note_tampering, worker))
            worker.kubelet.on_start.append(self._pod_started)

    def before_restore(self, cluster, snapshot):
        world, saved = self._world, stamps_in(snapshot).stamp
        self._restored, self._restored_at = cluster, world.loop.now
        world.referee.stands_down = True
        if cluster is world.manager:
            newer = (w for w in world.workers.values() if stamps_in(w.objects).stamp > saved)
            self._witnesses = list(newer)
            jobs = world.referee.jobs
            self._unwanted = {uid for uid, job in jobs.items() if job.result or job.abandoned}
            return
        if stamps_in(world.manager.objects).workers.get(cluster.name, 0) > saved:
            self._witnesses = [cluster]
        for job in snapshot.get(JOB, {}).values():
            if sent := self._sent.get(uid_of(job)):
                is_recorded = world.referee.job_of(sent.job_uid).result
                sent.came_back = bool(is_recorded) or not sent.is_on_worker

    def after_restore(self, cluster):
        if cluster is self._world.manager:
            restored = {uid_of(job): job for job in cluster.all(JOB)}
            for uid, truth in self._world.referee.jobs.items():
                job = restored.get(uid)
                truth.abandoned = job is None or is_deleting(job)
                truth.result = job and result_of(job)

    def review(self, job_uid):
        """What an administrator who knows the truth does with a held job."""
        sent = self._by_job[job_uid]
        job = next(job for job in self._world.manager.all(JOB) if uid_of(job) == job_uid)
        if is_spread(job):
            return "delete" if job_uid in self._unwanted else self._world.array_referee.review(job)
        if any(each.runs for each in sent):
            return "wait"
        for each in sent:
            is_kept = each.result and each.is_on_worker and not each.came_back
            self._require(
                not is_kept, job_uid, "results stay", "the result of", each, "is not taken"
            )
        has_run = job_uid in self._unwanted or any(each.result for each in sent)
        return "delete" if has_run else "release"

    def excuses(self, job_uid):
        """Whether a restore has taken away what kfleet would need to keep its promises."""
        return bool(self._restored) and (job_uid in self._excused or not self._could_tell)

    def _require(self, holds, job_uid, *detail):
        if self._restored and job_uid not in self._excused:
            invariants.require(holds, *detail)

    def _was_reachable(self, worker):
        world = self._world
        return worker.name not in world.cut_off and world.mended_at[worker.name] < self._restored_at

    @property
    def _could_tell(self):
        if self._restored is not self._world.manager:
            return bool(self._witnesses)
        return self._recorded or any(map(self._was_reachable, self._witnesses))

    def _lease_changed(self, cluster, old, new):
        if read_stamps(new).restored != read_stamps(old).restored:
            invariants.require(cluster is self._restored, "no false restore", "on", cluster.name)
            # A replica that saw the restore records it before any other can place a job.
            self._recorded |= not any(self._world.processes["manager"])

    def _workload_changed(self, old, new):
        if new and (owner := controller_of(new)):
            self._job_of_workload[uid_of(new)] = owner["uid"]
        if new and annotations_of(new).get(keys.RELEASE) not in (None, AFTER_RESTORE):
            self._excused.add(self._job_of_workload.get(uid_of(new)))

    def _job_changed(self, old, new):
        if not (self._restored and old):
            return
        uid, truth = uid_of(old), self._world.referee.job_of(uid_of(old))
        if new is None:
            invariants.require(truth.result or truth.abandoned, "every job ends", truth, "was lost")
        elif truth.result:
            invariants.require(new["status"] == old["status"], "results stay", truth, "changed")
        elif result := result_of(new):
            truth.result = result
            is_true = is_spread(new) or any(each.result == result for each in self._by_job[uid])
            invariants.require(is_true, "the ending is the true one", truth, "shows", result)

    def _note_tampering(self, worker, old, new):
        if old and worker.writer == "user" and (new is None or is_deleting(new)):
            self._excused.add(self._job_of_workload.get(labels_of(old).get(keys.WORKLOAD_UID)))

    def _remote_job_changed(self, worker, old, new):
        self._note_tampering(worker, old, new)
        job_uid = new and self._job_of_workload.get(labels_of(new).get(keys.WORKLOAD_UID))
        if not job_uid:
            return
        if old is None:
            self._sent[uid_of(new)] = Sent(worker, uid_of(new), job_uid)
            self._by_job[job_uid].append(self._sent[uid_of(new)])
        elif not is_deleting(new):
            sent = self._sent[uid_of(new)]
            sent.result = result_of(new) or sent.result

    def _pod_started(self, pod):
        sent = self._sent[uid_of(pod.job)]
        is_first, require = not sent.pods, partial(self._require_of, sent)
        sent.pods.append(pod)
        require(not (sent.came_back and self._could_tell), "one runner", "came back and runs")
        if keys.ARRAY_UID in pod.labels:
            return
        for other in self._by_job[sent.job_uid]:
            in_sight = other.is_on_worker and self._was_reachable(other.worker)
            if other is sent or sent.came_back or not (self._could_tell or in_sight):
                continue
            require(not other.runs, "one runner", "starts beside", other)
            require(not (is_first and other.result), "results stay", "starts after", other, "ended")

    def _require_of(self, sent, holds, invariant, *detail):
        self._require(holds, sent.job_uid, invariant, sent, *detail)
