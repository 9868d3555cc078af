"""Keeps the namespaces that the manager made on workers at least as strict as its own.

A namespace gets its Pod Security labels when it is created. This raises them later, when the level
on the manager is raised or the worker's namespace has none. It never lowers a level, and never
edits a namespace that the worker's administrator made.
"""

from functools import partial
from typing import TypeAlias

from dispatcher.api import keys
from dispatcher.api.actions import Patch, RequeueAfter
from dispatcher.api.kinds import LOCAL_QUEUE, NAMESPACE
from dispatcher.api.metadata.pod_security import PRIVILEGED, PodSecurity
from dispatcher.api.objects import labels_of
from dispatcher.api.store import ClusterView, Stored, by_namespace
from dispatcher.api.types import Namespace
from dispatcher.controller.declaration import Controller, Watch, WorkerHealth
from dispatcher.controller.executor import Executor, Get, Operation, WriteTo
from dispatcher.kube.errors import ApiError
from manager.clusters.registry import Workers
from manager.dispatch.settings import manager_id

_RECHECK_SECONDS = 300.0
"""Workers' namespaces are not watched, so they are read again at this interval."""


_Key: TypeAlias = tuple[str, str]
"""The name of a worker, and that of a namespace."""


def pod_security_controller(view: ClusterView, workers: Workers) -> Controller[_Key]:
    def namespace_changed(_: Stored | None, new: Stored | None) -> list[_Key]:
        if new is None or new.read(_enforced).level == PRIVILEGED:
            return []
        return [(worker.name, new.key[1]) for worker in workers]

    def worker_changed(name: str) -> list[_Key]:
        namespaces = view.store(NAMESPACE)
        return [(name, ns.key[1]) for ns in namespaces if ns.read(_enforced).level != PRIVILEGED]

    return Controller(
        "pod security",
        partial(_decide, view, workers),
        [Watch(NAMESPACE, namespace_changed), WorkerHealth(worker_changed)],
        executor=_PodSecurityExecutor,
        concurrency=4,
    )


def _decide(view: ClusterView, workers: Workers, key: _Key, _now: float) -> list[Operation]:
    worker, name = workers.get(key[0]), key[1]
    wanted = view.read(NAMESPACE, "", name, _enforced)
    if not (worker and wanted) or worker.health.state != "healthy" or wanted.level == PRIVILEGED:
        return []

    def raise_level(namespace: Namespace | None) -> list[Operation]:
        if namespace is None or labels_of(namespace).get(keys.MANAGER_ID) != manager_id(view):
            return []
        labels = _enforced(namespace).labels_to_reach(wanted)
        version = namespace["metadata"]["resourceVersion"]
        patch = {"metadata": {"labels": labels, "resourceVersion": version}}
        return [WriteTo(worker.cluster, Patch(NAMESPACE, "", name, patch))] if labels else []

    again = RequeueAfter(_RECHECK_SECONDS)
    queues = worker.cluster.view.store(LOCAL_QUEUE)
    if queues.synced and not queues.keys_in(by_namespace, name):
        return [again]
    return [again, Get(NAMESPACE, ("", name), raise_level, worker.cluster)]


class _PodSecurityExecutor(Executor[_Key]):
    def on_failure(self, key: _Key, error: ApiError) -> None:
        # The worker's role need not allow this. `kfleet doctor` then reports the difference.
        if error.status != 403:
            super().on_failure(key, error)


def _enforced(namespace: Namespace) -> PodSecurity:
    return PodSecurity.of(labels_of(namespace))
