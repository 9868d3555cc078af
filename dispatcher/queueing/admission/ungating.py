"""Watches Nodes and Pods, once some queue places pods by topology, and releases gated pods."""

from collections.abc import Callable
from functools import partial

from dispatcher.api.kinds import NODE, POD, WORKLOAD, Kind
from dispatcher.api.objects import Key
from dispatcher.api.store import Stored
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.pods.ungating import (
    decide_pods,
    has_unbound_pods,
    workloads_with_unbound_pods,
)
from dispatcher.scheduler.objects.read.nodes import read_node, workload_of
from dispatcher.scheduler.objects.topology_tracker import NODE_KINDS

# A job's pods come in bursts, and each decision reads all of them.
_GATHER_PODS = 0.02


class Ungater(Controller[Key]):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__("ungating", cluster, partial(decide_pods, cluster.view))
        self.watching = False

    def watch(
        self,
        changed: Callable[[Kind, Stored | None, Stored | None], None],
        synced: Callable[[], None],
    ) -> None:
        self.watching = True
        for kind in NODE_KINDS:
            informer = self.cluster.watch(kind)
            informer.on_change(partial(changed, kind))
            informer.on_state(synced)
            informer.on_state(self._wake_all)
        self.cluster.watch(NODE).on_change(self._node_changed)
        self.cluster.watch(POD).on_change(self._pod_changed)
        self.cluster.watch(WORKLOAD).on_change(self._workload_changed)

    def _wake_all(self) -> None:
        for key in workloads_with_unbound_pods(self.cluster.view):
            self.enqueue(key)

    def _node_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new is None or not self.cluster.view.synced(NODE):
            return
        if old is None or read_node(old.load()) != read_node(new.load()):
            self._wake_all()

    def _pod_changed(self, old: Stored | None, new: Stored | None) -> None:
        if (stored := new or old) and (key := workload_of(stored.load())):
            self.enqueue(key, _GATHER_PODS)

    def _workload_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new is not None and has_unbound_pods(self.cluster.view, new.key):
            self.enqueue(new.key)
