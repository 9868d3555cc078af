"""Set-up on demand: a worker's missing namespace and LocalQueue. Nothing is ever edited."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, NAMESPACE, Kind
from dispatcher.api.objects import Json, Key, annotations_of
from dispatcher.race.dispatch import Dispatch
from dispatcher.race.steps import Found, Read
from dispatcher.race.view import RaceView, WorkerState


@dataclass(frozen=True, slots=True)
class SetUp:
    local_queue: Read
    namespace: Read
    cluster_queue: Read
    labels: dict[str, str]

    @property
    def reads(self) -> tuple[Read, ...]:
        return self.local_queue, self.namespace, self.cluster_queue

    def obstacle(self, found: Found) -> str:
        if found.get(self.local_queue):
            return ""
        if barred := [read.kind.plural for read in self.reads if read in found.forbidden]:
            return f"it cannot be set up on demand: the manager may not get {', '.join(barred)}"
        if found.get(self.cluster_queue) is None:
            name = self.cluster_queue.key[1]
            return f"it has no ClusterQueue {name}, which its {keys.SET_UP_QUEUE} names"
        return ""

    def creates(self, found: Found) -> list[Create]:
        if found.get(self.local_queue):
            return []
        spec = {"clusterQueue": self.cluster_queue.key[1]}
        queue = self._create(LOCAL_QUEUE, self.local_queue.key, {"spec": spec})
        if found.get(self.namespace):
            return [queue]
        return [self._create(NAMESPACE, self.namespace.key, {}), queue]

    def _create(self, kind: Kind, key: Key, fields: Json) -> Create:
        metadata = {"name": key[1], "labels": self.labels}
        if kind.namespaced:
            metadata["namespace"] = key[0]
        header = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        return Create(kind, header | fields)


def set_up_for(view: RaceView, dispatch: Dispatch, worker: WorkerState) -> SetUp | None:
    """None if the worker is known to have the job's queue, or has not opted in."""
    key = (dispatch.key[0], dispatch.workload["spec"].get("queueName", ""))
    if worker.cluster.store(LOCAL_QUEUE).get(key):
        return None
    cluster = view.manager.get(MULTIKUEUE_CLUSTER, "", worker.name) or {}
    name = annotations_of(cluster).get(keys.SET_UP_QUEUE)
    if not name:
        return None
    reads = Read(LOCAL_QUEUE, key), Read(NAMESPACE, ("", key[0])), Read(CLUSTER_QUEUE, ("", name))
    return SetUp(*reads, view.settings.ownership_labels)
