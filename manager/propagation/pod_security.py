"""Keeps the namespaces that the manager made on workers at least as strict as its own.

A namespace gets its Pod Security labels when it is created. This raises them later, when the level
on the manager is raised or the worker's namespace has none. It never lowers a level, and never
edits a namespace that the worker's administrator made.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action, Patch, RequeueAfter
from dispatcher.api.kinds import LOCAL_QUEUE, NAMESPACE
from dispatcher.api.metadata.pod_security import PRIVILEGED, PodSecurity
from dispatcher.api.objects import Json, labels_of
from dispatcher.api.store import Stored, by_namespace
from dispatcher.controller.runner import Controller
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.clusters.registry import Worker, Workers

_RECHECK_SECONDS = 300.0
"""Workers' namespaces are not watched."""


@dataclass(frozen=True, slots=True)
class _Raise:
    worker: Worker
    wanted: PodSecurity


class WorkerPodSecurity(Controller[tuple[str, str]]):
    """A key is the name of a worker and that of a namespace."""

    def __init__(self, process: Process, workers: Workers) -> None:
        super().__init__("pod security", process.cluster, self._decide_namespace, concurrency=4)
        self._workers = workers
        process.cluster.watch(NAMESPACE).on_change(self._namespace_changed)
        workers.on_change(self._worker_changed)
        process.when_leading(self.name, self.run)

    def _namespace_changed(self, _: Stored | None, new: Stored | None) -> None:
        if new and new.read(_enforced).level != PRIVILEGED:
            for worker in self._workers:
                self.enqueue((worker.name, new.key[1]))

    def _worker_changed(self, name: str) -> None:
        for namespace in self.cluster.view.store(NAMESPACE):
            if namespace.read(_enforced).level != PRIVILEGED:
                self.enqueue((name, namespace.key[1]))

    def _decide_namespace(self, key: tuple[str, str], _now: float) -> list[_Raise | RequeueAfter]:
        worker, namespace = self._workers.get(key[0]), key[1]
        wanted = self.cluster.view.read(NAMESPACE, "", namespace, _enforced)
        if not (worker and wanted) or worker.health.state != "healthy":
            return []
        if wanted.level == PRIVILEGED:
            return []
        again = RequeueAfter(_RECHECK_SECONDS)
        queues = worker.cluster.view.store(LOCAL_QUEUE)
        unused = queues.synced and not queues.keys_in(by_namespace, namespace)
        return [again] if unused else [again, _Raise(worker, wanted)]

    async def perform(self, key: tuple[str, str], action: Action | _Raise) -> None:
        if not isinstance(action, _Raise):
            return await super().perform(key, action)
        system = self.cluster.view.store(NAMESPACE).get(("", "kube-system"))
        try:
            found = await action.worker.cluster.client.get(NAMESPACE, "", key[1])
            if not (found and system and labels_of(found).get(keys.MANAGER_ID) == system.uid):
                return None
            if labels := _enforced(found).labels_to_reach(action.wanted):
                version = found["metadata"]["resourceVersion"]
                patch = {"metadata": {"labels": labels, "resourceVersion": version}}
                await action.worker.cluster.execute(Patch(NAMESPACE, "", key[1], patch))
        except ApiError as error:
            # The worker's role need not allow this. `kfleet doctor` then reports the difference.
            if error.status != 403:
                raise
        return None


def _enforced(namespace: Json) -> PodSecurity:
    return PodSecurity.of(labels_of(namespace))
