"""Keeps the quota of the manager's ClusterQueues in step with the workers'."""

from functools import partial

from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    Kind,
)
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.runner import Controller
from dispatcher.multicluster.clusters.stated_quota import decide_quota
from dispatcher.multicluster.clusters.worker_quotas import WorkerQueues
from dispatcher.server.process import Process
from manager.clusters.registry import Worker, Workers

_QUEUE_KINDS = (CLUSTER_QUEUE, LOCAL_QUEUE)
_GATHER = 0.2
"""One `kubectl apply` on a worker is one write here."""


class StatedQuota:
    def __init__(self, process: Process, workers: Workers) -> None:
        self._view, self._workers = process.cluster.view, workers
        decide = partial(decide_quota, self._view, self._queues_of)
        self._controller = Controller[str]("stated quota", process.cluster, decide, concurrency=2)
        for kind in (*_QUEUE_KINDS, ADMISSION_CHECK, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG):
            process.cluster.watch(kind).on_change(partial(self._changed_here, kind))
        workers.on_change(lambda _: self._enqueue_all())
        process.when_leading(self._controller.name, self._controller.run)

    def attach(self, worker: Worker) -> None:
        for kind in _QUEUE_KINDS:
            informer = worker.cluster.watch(kind, optional=True)
            informer.on_change(self._changed)
            informer.on_state(partial(self._readability_changed, worker, [None]))

    def _queues_of(self, name: str) -> WorkerQueues:
        worker = self._workers.get(name)
        if worker is None or worker.health.state != "healthy":
            return WorkerQueues(ClusterView(), "not active")
        return WorkerQueues(worker.cluster.view, _why_unreadable(worker))

    def _readability_changed(self, worker: Worker, last: list[str | None]) -> None:
        if last != [problem := _why_unreadable(worker)]:
            last[0] = problem
            self._enqueue_all()

    def _changed_here(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if kind is not CLUSTER_QUEUE:
            self._changed(old, new)
        elif new and _set_up_of(old) != _set_up_of(new):
            self._controller.enqueue(new.key[1])

    def _changed(self, old: Stored | None, new: Stored | None) -> None:
        if _set_up_of(old) != _set_up_of(new):
            self._enqueue_all()

    def _enqueue_all(self) -> None:
        for stored in self._view.store(CLUSTER_QUEUE):
            self._controller.enqueue(stored.key[1], _GATHER)


def _why_unreadable(worker: Worker) -> str:
    for kind in _QUEUE_KINDS:
        informer = worker.cluster.informers[kind]
        if informer.problem and informer.problem.status == 403:
            return f"the manager may not list and watch its {kind.plural}"
        if not informer.store.synced:
            return f"its {kind.plural} have not been listed yet"
    return ""


def _set_up_of(stored: Stored | None) -> object:
    """All but the busy status."""
    obj = stored and stored.load()
    return obj and (obj.get("spec"), labels_of(obj), annotations_of(obj))
