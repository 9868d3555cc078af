"""Reports flavors, cohorts, queues and namespaces to the engine, and caches them for look-ups."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from dispatcher.api import kinds, types
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import labels_of
from dispatcher.api.store import ClusterView
from dispatcher.scheduler import model
from dispatcher.scheduler.engine import Engine
from dispatcher.scheduler.objects.read.checks import QueueChecks, read_checks
from dispatcher.scheduler.objects.read.queues import (
    read_cluster_queue,
    read_cohort,
    read_flavor,
    read_local_queue,
)

_Name = TypeVar("_Name")
_Value = TypeVar("_Value")


class QueueCache:
    """The last converted version of each flavor, cohort, queue and namespace."""

    def __init__(self, view: ClusterView, engine: Engine) -> None:
        self._view = view
        self._engine = engine
        self.flavors: dict[str, model.Flavor] = {}
        self.cohorts: dict[str, model.Cohort] = {}
        self.cluster_queues: dict[str, model.ClusterQueue] = {}
        self.local_queues: dict[model.Key, model.LocalQueue] = {}
        self.checks: dict[str, QueueChecks] = {}
        """The admission checks of each ClusterQueue."""
        self._namespaces: dict[str, Mapping[str, str]] = {}

    def refresh(self, kind: Kind, key: model.Key) -> bool:
        """Reads one object from the view again. Returns whether it changed for the engine."""
        view, engine, name = self._view, self._engine, key.name
        if kind is kinds.CLUSTER_QUEUE:
            return self._refresh_cluster_queue(name, view.get(kinds.CLUSTER_QUEUE, *key))
        if kind is kinds.LOCAL_QUEUE:
            return self._refresh_local_queue(key, view.get(kinds.LOCAL_QUEUE, *key))
        if kind is kinds.COHORT:
            stored_cohort = view.get(kinds.COHORT, *key)
            cohort = read_cohort(stored_cohort) if stored_cohort else None
            return _update(self.cohorts, name, cohort, engine.set_cohort, engine.remove_cohort)
        if kind is kinds.RESOURCE_FLAVOR:
            stored_flavor = view.get(kinds.RESOURCE_FLAVOR, *key)
            flavor = read_flavor(view, stored_flavor) if stored_flavor else None
            return _update(self.flavors, name, flavor, engine.set_flavor, engine.remove_flavor)
        namespace = view.get(kinds.NAMESPACE, *key)
        return _update(
            self._namespaces,
            name,
            labels_of(namespace) if namespace else None,
            lambda labels: engine.set_namespace(name, labels),
            engine.remove_namespace,
        )

    def cluster_queue_behind(self, local_queue: model.Key) -> str:
        queue = self.local_queues.get(local_queue)
        return queue.cluster_queue if queue else ""

    def local_queues_of(self, cluster_queue: str) -> list[model.Key]:
        queues = self.local_queues.values()
        return [queue.key for queue in queues if queue.cluster_queue == cluster_queue]

    def queues_with_check(self, check: str) -> list[str]:
        return [name for name, checks in self.checks.items() if check in dict(checks.rules)]

    def queues_with_flavor(self, flavor: str) -> list[str]:
        return [
            queue.name
            for queue in self.cluster_queues.values()
            if any(flavor in group.flavors for group in queue.groups)
        ]

    def flavors_with_topology(self, topology: str) -> list[str]:
        return [name for name, flavor in self.flavors.items() if flavor.topology == topology]

    def queues_with_topology(self) -> list[model.ClusterQueue]:
        flavors = (name for name, flavor in self.flavors.items() if flavor.topology)
        names = {queue for flavor in flavors for queue in self.queues_with_flavor(flavor)}
        # Until all of its checks exist, a queue may yet turn out to dispatch.
        return [self.cluster_queues[name] for name in names if self.checks[name].complete]

    def cohorts_above(self, cluster_queue: str) -> Iterator[str]:
        queue = self.cluster_queues.get(cluster_queue)
        name = queue.cohort if queue else ""
        seen = set()
        while name in self.cohorts and name not in seen:
            seen.add(name)
            yield name
            name = self.cohorts[name].parent

    def _refresh_cluster_queue(self, name: str, obj: types.ClusterQueue | None) -> bool:
        before = self.checks.pop(name, None)
        queue = None
        if obj is not None:
            self.checks[name] = read_checks(self._view, obj)
            queue = read_cluster_queue(obj, self.checks[name])
        engine = self._engine
        changed = _update(
            self.cluster_queues, name, queue, engine.set_cluster_queue, engine.remove_cluster_queue
        )
        return changed or before != self.checks.get(name)

    def _refresh_local_queue(self, key: model.Key, obj: types.LocalQueue | None) -> bool:
        queue = read_local_queue(obj) if obj else None
        if queue is not None and key in self.local_queues:
            # Once the engine knows a queue, its own history is newer than the stored one.
            queue = replace(queue, history=self.local_queues[key].history)
        engine = self._engine
        return _update(
            self.local_queues, key, queue, engine.set_local_queue, engine.remove_local_queue
        )


def _update(
    known: dict[_Name, _Value],
    name: _Name,
    value: _Value | None,
    put: Callable[[_Value], None],
    remove: Callable[[_Name], None],
) -> bool:
    if known.get(name) == value:
        return False
    if value is None:
        del known[name]
        remove(name)
    else:
        known[name] = value
        put(value)
    return True
