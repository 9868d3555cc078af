"""Runs a user's Pod on the worker that has won its PodJob. The Pod is its own mirror.

    adopted -> claimed for one attempt -> bound to the virtual Node -> copied -> ended

The claim is a compare-and-swap that comes before the copy, and is never undone. The worker's agent
lets only one copy of a Pod run. So the Pod runs at most once, wherever the manager is stopped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, RequeueAfter, delete, event, update
from dispatcher.api.kinds import POD, POD_JOB, QUEUED_POD, WORKLOAD
from dispatcher.api.metadata.mirrors import node_name, worker_of
from dispatcher.api.objects import (
    Json,
    Key,
    ReadOnlyJson,
    annotations_of,
    controller_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import AnyJob, Pod
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import Controller, Watch, WorkerHealth, changed_key
from dispatcher.controller.executor import REFUSED, Confirm, Executor, Get, Operation, WriteTo
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.grouping import adopter_of, by_pod_job, pod_job_name
from dispatcher.jobframework.plain_pods.operating import TERMINATION_TARGET, UNFINISHED
from dispatcher.jobframework.plain_pods.shapes import gates_of
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import run_of
from dispatcher.multicluster.core.view import RunId
from dispatcher.multicluster.mirrors.copies import build_copy, claimed
from dispatcher.multicluster.mirrors.pods import (
    ended_status,
    mirrored_status,
    remove,
    report_status,
)
from dispatcher.queueing.plain_pods import QUEUED
from manager.clusters.registry import Workers
from manager.virtual_nodes.caches import MARKED_POD

_KIND = PodJob()
_CHECK_AGAIN = 5.0
_GATHER = 0.02
_LOST = "The pod was stopped on its worker, or has lost that worker. A Pod has one attempt."


@dataclass(frozen=True, slots=True)
class _Bind:
    pod: Pod
    worker: str


@dataclass(frozen=True, slots=True)
class _TryCopy:
    """A dry run. A Pod that a worker refuses stays unclaimed, and can still go to another."""

    cluster: Cluster
    copy: Json


_Step = Operation | _Bind | _TryCopy


class PlainPods:
    """A key is that of a user's Pod and of its copy."""

    def __init__(self, view: ClusterView, workers: Workers, origin: str) -> None:
        self._view = view
        self._workers = workers
        self._origin = origin

    def controller(self) -> Controller[Key]:
        def members(old: Stored | None, new: Stored | None) -> list[Key]:
            jobs = ("/".join(stored.key) for stored in (new or old,) if stored)
            return [
                key for job in jobs for key in self._view.store(QUEUED_POD).keys_in(by_pod_job, job)
            ]

        def on_worker(name: str) -> list[Key]:
            worker = self._workers.get(name)
            copies = worker.cluster.view.store(MARKED_POD) if worker else ()
            own = [stored.key for stored in self._view.store(QUEUED_POD)]
            return own + [key for stored in copies for key in _if_copy(None, stored)]

        ours = f"{keys.ORIGIN}={self._origin}"
        return Controller(
            "dispatched-pods",
            self._decide,
            [
                Watch(QUEUED_POD, changed_key, labels=QUEUED),
                Watch(POD_JOB, members, optional=True, delay=_GATHER),
                Watch(POD_JOB, members, on_workers=True, labels=ours, optional=True, delay=_GATHER),
                Watch(MARKED_POD, _if_copy, on_workers=True, labels=keys.MIRROR_OF, optional=True),
                WorkerHealth(on_worker),
            ],
            on_start=lambda: [key for name in self._workers.names() for key in on_worker(name)],
            executor=_PodExecutor,
        )

    def _decide(self, key: Key, now: float) -> Sequence[_Step]:
        pod = self._view.get(QUEUED_POD, *key)
        steps: list[_Step] = [*self._stop_orphans(key, pod)]
        if pod is None or not adopter_of(pod) or not self._view.synced(POD_JOB):
            return steps
        job = self._view.get(POD_JOB, key[0], pod_job_name(pod))
        job = job if job and uid_of(job) == adopter_of(pod) else None
        if run := run_of(pod):
            return [*steps, *self._follow(pod, job, run, now)]
        is_due = job and _KIND.managed_by(job) and not (_KIND.outcome(job) or is_deleting(job))
        if job and is_due and keys.ADMISSION_GATE in gates_of(pod) and not is_deleting(pod):
            return [*steps, *self._claim(pod, job)]
        return steps

    def _reachable(self, name: str) -> Cluster | None:
        worker = self._workers.get(name)
        return worker.cluster if worker and worker.health.state != "lost" else None

    def _runs(self, pod: Pod, job_uid: str = "") -> dict[RunId, str]:
        """The attempts that hold a worker for a PodJob of the pod's, even for a deleted one.

        With `job_uid`, only those of that PodJob.
        """
        owner = owner_value(POD_JOB.name, key_of(pod)[0], pod_job_name(pod))
        runs: dict[RunId, str] = {}
        for workload in self._view.find(WORKLOAD, by_owner, owner):
            controller = controller_of(workload)
            if job_uid and not (controller and controller["uid"] == job_uid):
                continue
            try:
                placement = peek_placement(workload)
            except UnreadablePlacementError:
                # Unknown is not gone.
                runs |= {run: worker_of(pod) for run in (run_of(pod),) if run}
                continue
            if placement.winner:
                runs[uid_of(workload), placement.attempt] = placement.winner.worker
        return runs

    def _stop_orphans(self, key: Key, pod: Pod | None) -> list[Operation]:
        """Deletes a copy whose Pod was removed without a grace period."""
        steps: list[Operation] = []
        for worker in self._workers:
            copy = worker.cluster.view.get(MARKED_POD, *key)
            member = annotations_of(copy).get(keys.MEMBER) if copy else None
            if not (copy and member and self._reachable(worker.name)) or (
                pod and uid_of(pod) == member
            ):
                continue
            # A worker may serve several managers.
            remote_job = worker.cluster.view.get(POD_JOB, key[0], pod_job_name(copy))
            job = self._view.get(POD_JOB, key[0], pod_job_name(copy))
            is_ours = remote_job and job and uid_of(job) == labels_of(copy)[keys.MIRROR_OF]
            # A finished copy is in the way only of a new Pod with its name.
            if is_ours and not is_deleting(copy) and (is_live(copy) or pod):
                gone = Confirm(POD, key, partial(_is_not, member), "the Pod exists")
                steps += [gone, WriteTo(worker.cluster, delete(MARKED_POD, copy))]
        return steps

    def _claim(self, pod: Pod, job: AnyJob) -> Sequence[_Step]:
        for run, worker in self._runs(pod, uid_of(job)).items():
            cluster = self._reachable(worker)
            if cluster and (copy := _copy_for(pod, job, cluster, run)):
                claim = update(QUEUED_POD, pod, claimed(pod, job, worker, run))
                return [_TryCopy(cluster, copy), *claim, _Bind(pod, worker)]
        return []

    def _follow(self, pod: Pod, job: AnyJob | None, run: RunId, now: float) -> Sequence[_Step]:
        worker = annotations_of(pod).get(keys.CLUSTER, "")
        if not pod["spec"].get("nodeName"):
            return [] if is_deleting(pod) else [_Bind(pod, worker)]
        cluster = self._reachable(worker_of(pod))
        if cluster is None:
            return self._without_copy(pod, job, run, None, now)

        def follow(copy: Pod | None) -> Sequence[Operation]:
            if copy and annotations_of(copy).get(keys.MEMBER) == uid_of(pod):
                return _with_copy(pod, copy, cluster)
            return self._without_copy(pod, job, run, cluster, now)

        cached = cluster.view.get(MARKED_POD, *key_of(pod))
        is_cached = cached and annotations_of(cached).get(keys.MEMBER) == uid_of(pod)
        if is_cached or not is_live(pod):
            return follow(cached)
        return [Get(POD, key_of(pod), follow, cluster)]

    def _without_copy(
        self, pod: Pod, job: AnyJob | None, run: RunId, cluster: Cluster | None, now: float
    ) -> Sequence[Operation]:
        """`cluster` is None if the worker cannot be asked, so that a copy may still run there."""
        if not is_live(pod):
            return [remove(QUEUED_POD, pod)] if is_deleting(pod) else []
        record = _record_of(pod, job)
        if record and record["phase"] in ("Succeeded", "Failed"):
            code, message = record.get("exitCode", 0), "The worker has removed the finished pod"
            succeeded = record["phase"] == "Succeeded"
            status = ended_status(pod, "PodGone", message, now, succeeded=succeeded, exit_code=code)
            return report_status(QUEUED_POD, pod, status)
        outcome = _KIND.outcome(job) if job else None
        is_current = run in self._runs(pod) and not outcome
        is_lost = record and record["phase"] not in UNFINISHED
        if is_current and not is_lost and not (cluster and (is_deleting(pod) or job is None)):
            copy = _copy_for(pod, job, cluster, run) if job and cluster else None
            if not (cluster and copy):
                return [RequeueAfter(_CHECK_AGAIN)]
            # The agent drops old records, so a Pod without one may still have run.
            if not _has_started(pod):
                return [WriteTo(cluster, Create(MARKED_POD, copy))]
        message = outcome.message if outcome else _LOST
        ending = report_status(
            QUEUED_POD, pod, ended_status(pod, "Evicted", message, now, succeeded=False)
        )
        # The PodJob would be sent to another worker, and wait there for pods that never come.
        is_spent = job and not (outcome or is_current)
        spent: list[Action] = [delete(POD_JOB, job, if_unchanged=True)] if job and is_spent else []
        return [*spent, *ending, remove(QUEUED_POD, pod)]


def _with_copy(pod: Pod, copy: Pod, cluster: Cluster) -> Sequence[Operation]:
    if is_deleting(pod) and is_live(copy) and not is_deleting(copy):
        return [WriteTo(cluster, delete(MARKED_POD, copy))]
    steps = report_status(QUEUED_POD, pod, mirrored_status(pod, copy)) if is_live(pod) else []
    if is_deleting(pod) and not is_live(copy):
        return [*steps, remove(QUEUED_POD, pod)]
    is_stopped = is_deleting(copy) and (is_live(copy) or _was_terminated(copy))
    return [*steps, delete(QUEUED_POD, pod)] if is_stopped and not is_deleting(pod) else steps


def _has_started(pod: Pod) -> bool:
    """Whether the Pod shows a status that only a worker's kubelet can have reported."""
    status: ReadOnlyJson = status_of(pod)
    reported = ("startTime", "initContainerStatuses", "containerStatuses")
    return status.get("phase", "Pending") != "Pending" or any(map(status.get, reported))


def _was_terminated(copy: Pod) -> bool:
    return any(
        entry["type"] == TERMINATION_TARGET for entry in status_of(copy).get("conditions", ())
    )


def _copy_for(pod: Pod, job: AnyJob, cluster: Cluster, run: RunId) -> Json | None:
    """None unless this attempt's PodJob has started on the worker, and has run no copy yet."""
    remote = cluster.view.get(POD_JOB, *key_of(job))
    if remote is None or run_of(remote) != run or _record_of(pod, remote) or _record_of(pod, job):
        return None
    is_open = not (_KIND.is_suspended(remote) or _KIND.outcome(remote) or is_deleting(remote))
    return build_copy(pod, remote) if is_open else None


def _record_of(pod: Pod, job: AnyJob | None) -> Json | None:
    records = status_of(job).get("pods") or () if job else ()
    return next((record for record in records if record["member"] == uid_of(pod)), None)


def _is_not(uid: str, pod: Pod | None) -> bool:
    return pod is None or uid_of(pod) != uid


def _if_copy(old: Stored | None, new: Stored | None) -> list[Key]:
    return [stored.key for stored in (new or old,) if stored and keys.MEMBER.encode() in stored.raw]


class _PodExecutor(Executor[Key]):
    async def perform(self, key: Key, action: _Step) -> None:
        if isinstance(action, _TryCopy):
            await action.cluster.client.create(POD, action.copy, dry_run=True)
        elif isinstance(action, _Bind):
            metadata = {"name": name_of(action.pod), "uid": uid_of(action.pod)}
            binding = {"metadata": metadata, "target": {"name": node_name(action.worker)}}
            path = path_of(POD, *key, "binding")
            await self.cluster.client.request("POST", path, body=binding, resource="pods/binding")
        else:
            await super().perform(key, action)

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        if error.status in REFUSED and (pod := self.cluster.view.get(QUEUED_POD, *key)):
            self.cluster.record(event(POD, pod, "FailedCreate", error.message, warning=True))
