"""Releases a placed Workload's pods to the scheduler, each with its own domain's node selector.

No domain ever gets more of a pod set's pods than it was assigned. The pods themselves are the only
record of who has which place.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from dispatcher.api import keys
from dispatcher.api.actions import Action, delete, update, update_finalizer
from dispatcher.api.formats.slices import whole_number
from dispatcher.api.formats.topology import Domains, Values
from dispatcher.api.kinds import NODE, POD, WORKLOAD
from dispatcher.api.objects import (
    Key,
    annotations_of,
    editable,
    is_deleting,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Node, Pod, PodSet, Workload
from dispatcher.api.workloads import is_admitted, is_evicted, is_finished
from dispatcher.jobframework.pods.disruptions import TRACKING_FINALIZER
from dispatcher.jobframework.workload.templates import assignments_of
from dispatcher.scheduler.objects.read.nodes import has_ended, read_node, workload_of
from dispatcher.scheduler.topology.model import PodRequirements

# Each write has the Workload decided again, so a long list would only grow stale.
_PODS_PER_DECISION = 128


def by_workload(pod: Pod) -> tuple[str, ...]:
    workload = workload_of(pod)
    return (str(workload),) if workload else ()


def unbound_by_workload(pod: Pod) -> tuple[str, ...]:
    return by_workload(pod) if _is_unbound(pod) else ()


def unbound_by_any_workload(pod: Pod) -> tuple[str, ...]:
    return ("",) if unbound_by_workload(pod) else ()


def by_hostname(node: Node) -> tuple[str, ...]:
    return (labels_of(node).get(keys.HOSTNAME, ""),)


def has_unbound_pods(view: ClusterView, key: Key) -> bool:
    return bool(view.store(POD).keys_in(unbound_by_workload, "/".join(key)))


def workloads_with_unbound_pods(view: ClusterView) -> set[Key]:
    return {key for pod in view.find(POD, unbound_by_any_workload, "") if (key := workload_of(pod))}


def decide_pods(view: ClusterView, key: Key, now: float) -> list[Action]:
    if not (view.synced(POD) and view.synced(NODE) and has_unbound_pods(view, key)):
        return []
    workload = view.get(WORKLOAD, *key)
    if not workload or not is_admitted(workload) or is_evicted(workload) or is_finished(workload):
        return []
    pods = sorted(view.find(POD, by_workload, "/".join(key)), key=name_of)
    writes = islice(_writes(view, workload, pods), _PODS_PER_DECISION)
    return [write for of_one_pod in writes for write in of_one_pod]


def _writes(view: ClusterView, workload: Workload, pods: Sequence[Pod]) -> Iterator[list[Action]]:
    assignments = assignments_of(workload)
    for pod_set in workload["spec"]["podSets"]:
        if topology := assignments.get(pod_set["name"], {}).get("topologyAssignment"):
            own = [pod for pod in pods if labels_of(pod).get(keys.POD_SET) == pod_set["name"]]
            places = _Places(view, pod_set, Domains.read(topology), own)
            yield from places.delete_stranded()
            yield from places.release()


class _Places:
    def __init__(
        self, view: ClusterView, pod_set: PodSet, domains: Domains, pods: Sequence[Pod]
    ) -> None:
        self._view = view
        self._pod_set = pod_set
        self._domains = domains
        self._rank_ends = list(accumulate(count for _, count in domains.counts))
        self._gated = [pod for pod in pods if _is_gated(pod) and _is_unbound(pod)]
        self._released = [pod for pod in pods if not _is_gated(pod) and not has_ended(pod)]
        self._vacant = Counter(domains.totals())
        self._vacant.subtract(map(self._domain_of, self._released))
        self._emptying = {self._domain_of(pod) for pod in self._released if is_deleting(pod)}
        done = (pod for pod in pods if status_of(pod).get("phase") == "Succeeded")
        self._done = Counter(map(self._domain_of, done))

    def delete_stranded(self) -> Iterator[list[Action]]:
        """Deletes the unbound pods whose domain is no longer assigned.

        A node selector cannot be changed, so the job's controller must create such a pod again.
        Without the tracking finalizer, the Job controller does not count the pod as a failure.
        """
        staying = [pod for pod in self._released if not is_deleting(pod)]
        excess = Counter(map(self._domain_of, staying)) - Counter(self._domains.totals())
        for pod in reversed(staying):
            values = self._domain_of(pod)
            if _is_unbound(pod) and excess[values] > 0 and all(values):
                excess[values] -= 1
                uncount = update_finalizer(POD, pod, TRACKING_FINALIZER, present=False)
                yield [*uncount, delete(POD, pod, if_unchanged=not uncount)]

    def release(self) -> Iterator[list[Action]]:
        """Pods go to their rank's place. Those that have none, or find it taken, get the rest."""
        others = []
        for pod in self._gated:
            values = self._home_of(pod)
            if values is not None and self._vacant[values] > 0:
                self._vacant[values] -= 1
                if self._takes(values, pod):
                    yield self._ungate(pod, values)
            elif values not in self._emptying:
                others.append(pod)
        # A place whose pod has succeeded may have been given back, so it comes last.
        spare = sorted(self._vacant.elements(), key=self._done.__getitem__)
        for pod in others:
            if values := next((place for place in spare if self._takes(place, pod)), None):
                spare.remove(values)
                yield self._ungate(pod, values)

    def _domain_of(self, pod: Pod) -> Values:
        selector = pod["spec"].get("nodeSelector") or {}
        return tuple(selector.get(level, "") for level in self._domains.levels)

    def _home_of(self, pod: Pod) -> Values | None:
        rank = _rank(pod, self._pod_set)
        run = len(self._rank_ends) if rank is None else bisect_right(self._rank_ends, rank)
        return self._domains.counts[run][0] if run < len(self._rank_ends) else None

    def _takes(self, values: Values, pod: Pod) -> bool:
        """A pod stays gated, and so can still be moved, while its node takes no pods."""
        wanted = dict(zip(self._domains.levels, values, strict=False))
        selector = pod["spec"].get("nodeSelector") or {}
        if any(selector.get(level, value) != value for level, value in wanted.items()):
            return False
        if keys.HOSTNAME not in wanted:
            return True
        requirements = PodRequirements((), tolerations=tuple(pod["spec"].get("tolerations") or ()))
        nodes = self._view.find(NODE, by_hostname, wanted[keys.HOSTNAME])
        return any(not requirements.obstacle(read_node(node)) for node in nodes)

    def _ungate(self, pod: Pod, values: Values) -> list[Action]:
        released = editable(pod)
        spec = released["spec"]
        gates = spec["schedulingGates"]
        spec["schedulingGates"] = [gate for gate in gates if gate["name"] != keys.TOPOLOGY_GATE]
        spec.setdefault("nodeSelector", {}).update(zip(self._domains.levels, values, strict=False))
        return update(POD, pod, released)


def _is_gated(pod: Pod) -> bool:
    gates = pod["spec"].get("schedulingGates") or ()
    return any(gate["name"] == keys.TOPOLOGY_GATE for gate in gates)


def _is_unbound(pod: Pod) -> bool:
    return not (pod["spec"].get("nodeName") or has_ended(pod) or is_deleting(pod))


def _rank(pod: Pod, pod_set: PodSet) -> int | None:
    request = pod_set.get("topologyRequest") or {}
    index = _number(pod, request.get("podIndexLabel"))
    if index is not None:
        index -= whole_number(annotations_of(pod).get(keys.POD_INDEX_OFFSET)) or 0
        if index < 0:
            return None
    if index is None or not request.get("subGroupIndexLabel"):
        return index
    group = _number(pod, request["subGroupIndexLabel"])
    size: int = pod_set["count"] // max(1, request.get("subGroupCount", 1))
    return None if group is None or index >= size else group * size + index


def _number(pod: Pod, label: str | None) -> int | None:
    text = labels_of(pod).get(label or "", "")
    return int(text) if text.isascii() and text.isdigit() else None
