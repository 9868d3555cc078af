"""Keeps a mirror on the manager for each marked pod on a worker. It never writes to a worker.

kfleet acts as the mirror's kubelet: it reports the status, and removes a mirror that is being
deleted once the real pod has gone. If the real pod lives on, as after a drain of the virtual Node,
the mirror is removed at once and made again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import (
    Create,
    RecordEvent,
    RequeueAfter,
    delete,
    event,
)
from dispatcher.api.kinds import POD
from dispatcher.api.metadata.mirrors import worker_of
from dispatcher.api.objects import (
    Key,
    annotations_of,
    is_deleting,
    key_of,
    labels_of,
    uid_of,
)
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import AnyJob, Pod
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import Controller, Watch, WorkerHealth, changed_key
from dispatcher.controller.executor import REFUSED, Context, Executor, Get, Operation
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import run_of
from dispatcher.multicluster.mirrors.pods import (
    build_mirror,
    ended_status,
    mirrored_status,
    remove,
    report_status,
)
from manager.apiserver.pod_access.targets import placed_job
from manager.clusters.registry import Workers
from manager.virtual_nodes.caches import MARKED_POD, MIRROR, by_job, by_worker, job_of

_LOST_WORKER_CHECK = 5.0
_GONE = "The pod is gone from its worker, or the job has left that worker"


@dataclass(frozen=True, slots=True)
class _Real:
    """A marked pod, on a worker that is in reach."""

    worker: str
    cluster: Cluster
    pod: Pod
    job_kind: JobKind
    job: AnyJob
    is_gone: bool
    """If true, `pod` is the last that was seen of it."""


class Mirrors:
    """A key is the namespace and name that a mirror and its real pod share."""

    def __init__(
        self, view: ClusterView, workers: Workers, job_kinds: Sequence[JobKind], limit: int
    ) -> None:
        self._view = view
        self._workers = workers
        self._job_kinds = job_kinds
        self._limit = limit
        self._last_seen: dict[Key, tuple[str, Stored[Pod]]] = {}
        """Pods that finished and went before their mirrors could show that, with their workers."""
        self._mirrored: defaultdict[str, set[str]] = defaultdict(set)
        """By the job's UID, the UIDs of the existing remote pods that have been given a mirror."""

    def controller(self) -> Controller[Key]:
        def on_worker(worker: str) -> list[Key]:
            connection = self._workers.get(worker)
            marked = connection.cluster.view.store(MARKED_POD) if connection else ()
            mirrors = self._view.store(MIRROR).keys_in(by_worker, worker)
            return [*mirrors, *(stored.key for stored in marked)]

        def all_mirrors(_: object = None) -> list[Key]:
            return [stored.key for stored in self._view.store(MIRROR)]

        return Controller(
            "mirror-pods",
            self._decide,
            [
                Watch(MIRROR, changed_key, labels=keys.MIRROR),
                Watch(
                    MARKED_POD,
                    self._real_changed,
                    on_workers=True,
                    labels=keys.MIRROR_OF,
                    optional=True,
                    on_state=all_mirrors,
                ),
                WorkerHealth(on_worker),
            ],
            on_start=lambda: [key for name in self._workers.names() for key in on_worker(name)],
            executor=lambda context: _MirrorExecutor(context, self),
            concurrency=4,
        )

    def _real_changed(self, old: Stored[Pod] | None, new: Stored[Pod] | None) -> list[Key]:
        if old and (new is None or new.uid != old.uid):
            pod = old.load()
            [job_uid], worker = by_job(pod), annotations_of(pod).get(keys.CLUSTER, "")
            mirror = self._view.get(MIRROR, *old.key)
            is_behind = is_live(mirror) if mirror else old.uid not in self._mirrored[job_uid]
            if is_behind and not is_live(pod):
                self._last_seen[old.key] = worker, old
            self._mirrored[job_uid].discard(old.uid)
            if not self._mirrored[job_uid]:
                del self._mirrored[job_uid]
        return changed_key(old, new)

    def _decide(self, key: Key, now: float) -> Sequence[Operation]:
        mirror = self._view.get(MIRROR, *key)
        if mirror and not (labels_of(mirror)[keys.MIRROR] == "true" and worker_of(mirror)):
            actions: Sequence[Operation] = []
        elif mirror:
            actions = self._follow(mirror, list(self._reals(key)), now)
        else:
            actions = next(filter(None, map(self._create, self._reals(key))), [])
        if not any(isinstance(action, Create) for action in actions) and not (
            mirror and is_live(mirror) and actions
        ):
            self._last_seen.pop(key, None)
        return actions

    def _reals(self, key: Key) -> Iterator[_Real]:
        seen_on, last = self._last_seen.get(key, ("", None))
        for worker in self._workers:
            present = worker.cluster.view.store(MARKED_POD).get(key)
            stored = present or (last if seen_on == worker.name else None)
            if stored and worker.health.state != "lost":
                found = job_of(self._view, self._job_kinds, pod := stored.load())
                if found and not is_deleting(found[1]) and found[0].has_mirrors:
                    yield _Real(worker.name, worker.cluster, pod, *found, is_gone=present is None)

    def _create(self, real: _Real) -> Sequence[Operation]:
        if is_deleting(real.pod) and is_live(real.pod):
            return []
        create = Create(MIRROR, build_mirror(real.job, real.worker, real.pod))
        job_uid, uid = uid_of(real.job), uid_of(real.pod)
        given = self._mirrored.get(job_uid, set())
        if uid in given:
            # A user may just have deleted both, which the worker's cache is yet to show.
            return [
                Get(POD, key_of(real.pod), lambda pod: [create] * _lives_on(pod, uid), real.cluster)
            ]
        store = self._view.store(MIRROR)
        cached = (store.get(key) for key in store.keys_in(by_job, job_uid))
        if len(given | {stored.read(_remote_uid) for stored in cached if stored}) >= self._limit:
            message = f"Only {self._limit} of the job's pods have a mirror. kfleet logs reads all."
            return [event(real.job_kind.kind, real.job, "MirrorLimit", message, warning=True)]
        if not real.is_gone:
            self._mirrored[job_uid].add(uid)
        return [create]

    def _follow(self, mirror: Pod, reals: list[_Real], now: float) -> Sequence[Operation]:
        found, uid = job_of(self._view, self._job_kinds, mirror), _remote_uid(mirror)
        if found is None or is_deleting(found[1]):
            return [remove(MIRROR, mirror)]
        real = next((real for real in reals if uid_of(real.pod) == uid), None)
        if real is None:
            return self._follow_absence(mirror, *found, now, has_successor=bool(reals))
        if not real.is_gone:
            self._mirrored[uid_of(real.job)].add(uid)
        if reporting := report_status(MIRROR, mirror, mirrored_status(mirror, real.pod)):
            return reporting
        if is_deleting(mirror) and real.is_gone:
            return [remove(MIRROR, mirror)]
        if is_deleting(mirror) and not is_deleting(real.pod):
            removal = remove(MIRROR, mirror)
            return [
                Get(POD, key_of(mirror), lambda pod: [removal] * _lives_on(pod, uid), real.cluster)
            ]
        if is_deleting(real.pod) and is_live(real.pod) and not is_deleting(mirror):
            return [delete(MIRROR, mirror)]
        return []

    def _follow_absence(
        self, mirror: Pod, job_kind: JobKind, job: AnyJob, now: float, *, has_successor: bool
    ) -> Sequence[Operation]:
        """A finished mirror stays, unless a later attempt's pod needs its name."""
        if not is_live(mirror):
            return [remove(MIRROR, mirror)] if is_deleting(mirror) or has_successor else []
        worker = self._workers.get(name := worker_of(mirror))
        if not (
            worker and worker.health.state != "lost" and worker.cluster.view.synced(MARKED_POD)
        ):
            if is_deleting(mirror):
                return [remove(MIRROR, mirror)]
            if run_of(mirror) in placed_job(self._view, job_kind, job).runs.get(name, ()):
                return [RequeueAfter(_LOST_WORKER_CHECK)]
        outcome = job_kind.outcome(job)
        succeeded = bool(outcome and outcome.succeeded and not is_deleting(mirror))
        ending = report_status(
            MIRROR, mirror, ended_status(mirror, "PodGone", _GONE, now, succeeded=succeeded)
        )
        return ending if outcome else [*ending, remove(MIRROR, mirror)]

    def refused(self, key: Key, error: ApiError) -> list[RecordEvent]:
        """The Event that tells a job's owner why one of its pods has no mirror."""
        return [
            event(real.job_kind.kind, real.job, "MirrorRefused", error.message, warning=True)
            for real in self._reals(key)
        ]


class _MirrorExecutor(Executor[Key]):
    def __init__(self, context: Context[Key], mirrors: Mirrors) -> None:
        super().__init__(context)
        self._mirrors = mirrors

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        if error.status in REFUSED:
            for refusal in self._mirrors.refused(key, error):
                self.cluster.record(refusal)


def _lives_on(pod: Pod | None, uid: str) -> bool:
    return pod is not None and uid_of(pod) == uid and not is_deleting(pod)


def _remote_uid(mirror: Pod) -> str:
    return annotations_of(mirror).get(keys.REMOTE_UID, "")
