"""Works out the agent's answers from a list of the worker's Nodes and Pods."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dispatcher.api import keys, types
from dispatcher.api.formats.quantity import MAX_AMOUNT
from dispatcher.api.kinds import CLUSTER_QUEUE, RESOURCE_FLAVOR, RUNTIME_CLASS, WORKLOAD
from dispatcher.api.objects import key_of, labels_of
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import is_admitted, is_evicted, is_finished
from dispatcher.multicluster.core.remote_objects import manager_key_of
from dispatcher.multicluster.node_room.messages import Question
from dispatcher.scheduler.flavors.matching import mismatch
from dispatcher.scheduler.fleet.model import NodeRoom, NodeUsage
from dispatcher.scheduler.model import Flavor, Key, PodSet
from dispatcher.scheduler.objects.read.checks import read_checks
from dispatcher.scheduler.objects.read.nodes import read_node, read_pod
from dispatcher.scheduler.objects.read.queues import read_flavor, read_groups
from dispatcher.scheduler.objects.read.template_schema import RequestError
from dispatcher.scheduler.objects.read.workloads import read_pod_sets
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.topology.model import Node, PodRequirements
from dispatcher.scheduler.topology.requests import as_requests


@dataclass(frozen=True, slots=True)
class _Owner:
    """The manager's Workload for which a pod runs."""

    key: Key
    priority: int


class NodeSnapshot:
    """The nodes, and what runs on each for one manager and for everyone else."""

    def __init__(self, view: ClusterView, manager_id: str, nodes: Iterable[types.Node]) -> None:
        self._view = view
        self._manager_id = manager_id
        self._nodes = sorted(map(read_node, nodes), key=lambda node: node.name)
        self._used: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._used_by: defaultdict[str, dict[_Owner, Counter[str]]] = defaultdict(dict)

    def add_pods(self, pods: Iterable[types.Pod]) -> None:
        """Counts one page of the list. A terminating pod leaves without anyone being evicted."""
        for pod in pods:
            read = read_pod(pod)
            if read is None or not read.node or read.terminating:
                continue
            requests = dict(read.requests)
            self._used[read.node].update(requests)
            if owner := self._owner_of(pod):
                self._used_by[read.node].setdefault(owner, Counter()).update(requests)

    def awaits_pods(self) -> bool:
        """Whether one of the manager's jobs is admitted, and has no pod on a node yet."""
        if not self._nodes:
            return False
        bound = {owner.key for owners in self._used_by.values() for owner in owners}
        admitted = self._view.find(WORKLOAD, _admitted_by_manager, self._manager_id)
        return any((key := manager_key_of(one)) and Key(*key) not in bound for one in admitted)

    def answer(self, question: Question) -> NodeRoom | None:
        """Describes the nodes on which the pod fits without the manager's pods, the best first.

        Returns None if these nodes do not tell: there are none, more would be provisioned, or the
        queue or the pod is one that admission will refuse anyway.
        """
        pod_set = _read_pod_set(self._view, question)
        groups = _flavors_by_group(self._view, question, pod_set) if pod_set else None
        if not self._nodes or pod_set is None or groups is None:
            return None
        requests = dict(as_requests(pod_set.requests))
        room, ranked = NodeRoom(requests, ()), []
        for node in self._nodes:
            usage = self._usage_of(node, requests)
            if room.fits_on(usage, usage.used_by.keys()) and _may_use(pod_set, groups, node):
                priorities = [owner.priority for owner in self._used_by[node.name]]
                cost = not room.fits_on(usage, set()), max(priorities, default=0), len(priorities)
                ranked.append((cost, usage))
        ranked.sort(key=lambda item: item[0])
        return NodeRoom(requests, tuple(usage for _, usage in ranked))

    def _usage_of(self, node: Node, resources: Mapping[str, int]) -> NodeUsage:
        """What is free is negative on a node that has lost capacity, such as a failed GPU."""
        used, used_by = self._used[node.name], dict[Key, Mapping[str, int]]()
        for owner, own in self._used_by[node.name].items():
            earlier = used_by.get(owner.key, {})
            used_by[owner.key] = {
                name: min(own[name] + earlier.get(name, 0), MAX_AMOUNT)
                for name in resources
                if own[name] or name in earlier
            }
        free = {
            name: max(node.allocatable.get(name, 0) - used[name], -MAX_AMOUNT) for name in resources
        }
        return NodeUsage(free, used_by)

    def _owner_of(self, pod: types.Pod) -> _Owner | None:
        namespace = key_of(pod)[0]
        if (uid := labels_of(pod).get(keys.WORKLOAD_UID)) is None:
            return None
        value = f"{self._manager_id}/{namespace}/{uid}"
        for remote in self._view.find(WORKLOAD, _by_manager_and_uid, value):
            if key := manager_key_of(remote):
                return _Owner(Key(*key), remote["spec"].get("priority") or 0)
        return None


def _by_manager_and_uid(remote: types.Workload) -> tuple[str, ...]:
    labels = labels_of(remote)
    manager, uid = labels.get(keys.MANAGER_ID), labels.get(keys.WORKLOAD_UID)
    return (f"{manager}/{key_of(remote)[0]}/{uid}",) if manager and uid else ()


def _admitted_by_manager(remote: types.Workload) -> tuple[str, ...]:
    manager = labels_of(remote).get(keys.MANAGER_ID)
    is_running = is_admitted(remote) and not is_evicted(remote) and not is_finished(remote)
    return (manager,) if manager and is_running else ()


def _read_pod_set(view: ClusterView, question: Question) -> PodSet | None:
    """Returns the pod as this cluster's LimitRanges and its RuntimeClass will make it."""
    workload: types.Workload = {
        "metadata": {"namespace": question.namespace, "name": ""},
        "spec": {"podSets": [{"template": {"spec": question.pod}}]},
    }
    try:
        # The default settings exclude and transform nothing, as kube-scheduler does not.
        [pod_set] = read_pod_sets(view, workload, AdmissionSettings())
    except RequestError:
        return None
    runtime_class = view.get(RUNTIME_CLASS, "", question.pod.get("runtimeClassName") or "") or {}
    scheduling = runtime_class.get("scheduling") or {}
    return replace(
        pod_set,
        node_selector={**(scheduling.get("nodeSelector") or {}), **pod_set.node_selector},
        tolerations=(*pod_set.tolerations, *(scheduling.get("tolerations") or ())),
    )


def _flavors_by_group(
    view: ClusterView, question: Question, pod_set: PodSet
) -> list[list[Flavor]] | None:
    """Returns the flavors that the pod may get, in each resource group that it uses."""
    queue = view.get(CLUSTER_QUEUE, "", question.queue)
    if queue is None:
        return None
    provisioned = read_checks(view, queue).provisioned_flavors
    requested, groups = dict(as_requests(pod_set.requests)), []
    for group in read_groups(queue.get("spec") or {}, []):
        if requested.keys().isdisjoint(group.resources):
            continue
        names = [name for name in question.flavors if name in group.flavors] or group.order
        stored = filter(None, (view.get(RESOURCE_FLAVOR, "", name) for name in names))
        flavors = (read_flavor(view, flavor) for flavor in stored)
        groups.append([flavor for flavor in flavors if not mismatch(pod_set, flavor)])
    is_provisioned = any(flavor.name in provisioned for group in groups for flavor in group)
    return None if is_provisioned else groups


def _may_use(pod_set: PodSet, groups: Sequence[Sequence[Flavor]], node: Node) -> bool:
    """The node must belong to a flavor of each group. Those flavors add their tolerations."""
    tolerations = list(pod_set.tolerations)
    for flavors in groups:
        own = [flavor for flavor in flavors if flavor.node_labels.items() <= node.labels.items()]
        if not own:
            return False
        tolerations += (toleration for flavor in own for toleration in flavor.tolerations)
    pod = PodRequirements((), pod_set.node_selector, pod_set.node_affinity, tuple(tolerations))
    return not pod.obstacle(node)
