"""Set-up on demand: creates the namespace and the LocalQueue that a job lacks on a worker."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, NAMESPACE
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE
from dispatcher.api.objects import annotations_of, labels_of, name_of
from dispatcher.api.store import by_namespace
from dispatcher.api.types import ClusterQueue, LocalQueue, MutableWorkload, Namespace
from dispatcher.multicluster.clusters import namespaces
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.steps import Found, Lookup, Read, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState


@dataclass(frozen=True, slots=True)
class SetUp:
    """The reads and creates that give a worker the namespace and the LocalQueue of one job."""

    view: DispatchView
    worker: WorkerState
    local_queue: Read[LocalQueue]
    namespace: Read[Namespace]
    cluster_queue: Read[ClusterQueue]

    @property
    def reads(self) -> tuple[Read, ...]:
        return self.local_queue, self.namespace, self.cluster_queue

    def obstacle(self, found: Found) -> str:
        """Returns why the worker cannot be set up, or an empty string if it can."""
        if found.get(self.local_queue):
            return ""
        if forbidden := [read.kind.plural for read in self.reads if read in found.forbidden]:
            return f"it cannot be set up on demand: the manager may not get {', '.join(forbidden)}"
        if found.get(self.cluster_queue) is None:
            name = self.cluster_queue.key[1]
            return f"it has no ClusterQueue {name}, which its {keys.SET_UP_QUEUE} names"
        namespace = found.get(self.namespace) or self.new_namespace()
        return why_not_allowed(self.view, self.worker, namespace)

    def creates(self, found: Found) -> list[Create]:
        if found.get(self.local_queue):
            return []
        namespace, name = self.local_queue.key
        labels = self.view.settings.ownership_labels
        queue: LocalQueue = {
            "apiVersion": LOCAL_QUEUE.api_version,
            "kind": LOCAL_QUEUE.name,
            "metadata": {"name": name, "labels": labels, "namespace": namespace},
            "spec": {"clusterQueue": self.cluster_queue.key[1]},
        }
        first = [] if found.get(self.namespace) else [Create(NAMESPACE, self.new_namespace())]
        return [*first, Create(LOCAL_QUEUE, queue)]

    def new_namespace(self) -> Namespace:
        """Builds the namespace, with the Pod Security labels that it has on the manager.

        On a worker that confines the manager, the enforced level is at least `baseline`.
        """
        labels = self.view.settings.ownership_labels
        ours = labels_of(self.view.manager.peek(NAMESPACE, *self.namespace.key) or {})
        labels |= {key: ours[key] for key in ours if key.startswith(namespaces.POD_SECURITY_PREFIX)}
        is_safe = labels.get(ENFORCE) in namespaces.SAFE_LEVELS
        if self.worker.confines_manager and not is_safe:
            labels[ENFORCE] = BASELINE
        return {
            "apiVersion": NAMESPACE.api_version,
            "kind": NAMESPACE.name,
            "metadata": {"name": self.namespace.key[1], "labels": labels},
        }


def set_up_on_demand(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Has the job's namespace and LocalQueue created first, where the worker allows that."""
    set_up = set_up_for(creation.view, creation.dispatch, creation.worker)
    if set_up is None:
        return proceed(creation)

    def then(found: Found) -> list[Step]:
        if obstacle := set_up.obstacle(found):
            return creation.refuse(obstacle)
        return proceed(creation.requiring(set_up.creates(found)))

    return [Lookup(set_up.reads, then)]


def set_up_for(view: DispatchView, dispatch: Dispatch, worker: WorkerState) -> SetUp | None:
    """Returns None if the worker is known to have the job's queue, or has not opted in."""
    key = (dispatch.key[0], dispatch.workload["spec"].get("queueName", ""))
    if worker.cluster.store(LOCAL_QUEUE).get(key):
        return None
    cluster = view.manager.get(MULTIKUEUE_CLUSTER, "", worker.name) or {}
    name = annotations_of(cluster).get(keys.SET_UP_QUEUE)
    if not name:
        return None
    reads = Read(LOCAL_QUEUE, key), Read(NAMESPACE, ("", key[0])), Read(CLUSTER_QUEUE, ("", name))
    return SetUp(view, worker, *reads)


def why_not_allowed(view: DispatchView, worker: WorkerState, namespace: Namespace) -> str:
    """Returns why the manager may not start to use this namespace of the worker, if it may not."""
    name, system = name_of(namespace), view.settings.namespace
    queues = worker.cluster.store(LOCAL_QUEUE).keys_in(by_namespace, name)
    reason = namespaces.why_closed(namespace, system, has_local_queue=bool(queues))
    if not reason or namespaces.is_reserved(name, system):
        return reason
    return f"{reason}. Its administrator can allow jobs there: {namespaces.allow_command(name)}"
