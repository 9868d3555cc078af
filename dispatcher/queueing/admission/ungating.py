"""Removes the scheduling gate from pods, once each has a domain of its topology assignment."""

from collections.abc import Callable
from functools import partial

from dispatcher.api.actions import Patch
from dispatcher.api.kinds import NODE, POD, WORKLOAD
from dispatcher.api.objects import Key
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.declaration import (
    Channel,
    Controller,
    Watch,
)
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.jobframework.pods.ungating import (
    decide_pods,
    has_unbound_pods,
    workloads_with_unbound_pods,
)
from dispatcher.scheduler.objects.read.nodes import read_node, workload_of
from dispatcher.scheduler.objects.topology_tracker import NODE_KINDS

# A job's pods come in bursts, and each decision reads all of them.
_GATHER_PODS = 0.02


def ungating_controller(
    view: ClusterView, topology_in_use: Channel[None], on_ungated: Callable[[Key], None]
) -> Controller[Key]:
    """A key is a Workload's. Nothing is watched until something is sent on `topology_in_use`."""

    def waiting(*_: object) -> list[Key]:
        return list(workloads_with_unbound_pods(view))

    def node_changed(old: Stored | None, new: Stored | None) -> list[Key]:
        if new is None or not view.synced(NODE):
            return []
        return waiting() if old is None or read_node(old.load()) != read_node(new.load()) else []

    def pod_changed(old: Stored | None, new: Stored | None) -> list[Key]:
        stored = new or old
        key = workload_of(stored.load()) if stored else None
        return [key] if key else []

    def workload_changed(_: Stored | None, new: Stored | None) -> list[Key]:
        return [new.key] if new and has_unbound_pods(view, new.key) else []

    return Controller(
        "ungating",
        partial(decide_pods, view),
        [
            *(Watch(kind, on_state=waiting, enabled_by=topology_in_use) for kind in NODE_KINDS),
            Watch(NODE, node_changed, enabled_by=topology_in_use),
            Watch(POD, pod_changed, delay=_GATHER_PODS, enabled_by=topology_in_use),
            Watch(WORKLOAD, workload_changed, enabled_by=topology_in_use),
        ],
        executor=partial(_UngatingExecutor, on_ungated),
    )


class _UngatingExecutor(Executor[Key]):
    def __init__(self, on_ungated: Callable[[Key], None], context: Context[Key]) -> None:
        super().__init__(context)
        self._on_ungated = on_ungated

    async def perform(self, key: Key, action: Operation) -> None:
        await super().perform(key, action)
        if isinstance(action, Patch) and "schedulingGates" in action.patch.get("spec", ()):
            self._on_ungated(key)
