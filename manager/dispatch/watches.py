"""What the race watches on a worker, and how much of it can be seen."""

import asyncio
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CLUSTER_ROLE_BINDING,
    LEASE,
    LOCAL_QUEUE,
    ROLE_BINDING,
    WORKLOAD,
    Kind,
)
from dispatcher.api.objects import Json, annotations_of
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.informer import Informer
from dispatcher.controller.polling import PollingInformer
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.settings import DispatchSettings

_LONGEST_POLL_INTERVAL = 30.0


@dataclass(frozen=True, slots=True)
class WatchStatus:
    """Changes as CRDs and permissions come and go, though the worker's health does not."""

    served: frozenset[Kind] = frozenset()
    forbidden: tuple[Kind, ...] = ()
    catching_up: bool = True


def watch_worker(
    cluster: Cluster, settings: DispatchSettings, sweep_interval: float
) -> list[Informer]:
    """Returns the informers whose changes the race must hear of."""
    ours = f"{keys.ORIGIN}={settings.origin}"
    interval = min(sweep_interval or _LONGEST_POLL_INTERVAL, _LONGEST_POLL_INTERVAL)
    namespaces = _BoundNamespaces(cluster).to_list
    for kind in PROPAGATED_KINDS:
        store = cluster.view.store(kind)
        cluster.add(
            PollingInformer(
                cluster.client, kind, store, labels=ours, namespaces=namespaces, interval=interval
            )
        )
    return [
        cluster.watch(WORKLOAD, labels=ours),
        cluster.watch(LEASE, namespace=settings.namespace, optional=True),
        *(cluster.watch(kind, optional=True) for kind in QUEUE_KINDS),
        *(cluster.informers[kind] for kind in PROPAGATED_KINDS),
        *(
            cluster.watch(each.kind, labels=ours, optional=each.has_crd)
            for each in settings.job_kinds
        ),
    ]


class _BoundNamespaces:
    """Follows the manager's own role bindings on a worker, which say where it may read."""

    def __init__(self, cluster: Cluster) -> None:
        self._workloads = cluster.view.store(WORKLOAD)
        self._queues = cluster.view.store(LOCAL_QUEUE)
        self._swept: set[Kind] = set()
        self._account = cluster.watch(CLUSTER_ROLE_BINDING, name=keys.REMOTE_ACCOUNT, optional=True)
        self._bindings = cluster.watch(
            ROLE_BINDING, name=keys.REMOTE_JOBS_ROLE, optional=True, metadata_only=True
        )
        self._changed = asyncio.Event()
        for informer in (self._account, self._bindings):
            informer.on_state(self._changed.set)

    async def to_list(self, informer: PollingInformer) -> set[str] | None:
        """Those to which something was propagated, and once all that have a queue, for orphans.

        The first answer is empty, so that a new connection does not wait for these lists.
        """
        while not all(
            each.store.synced or each.problem for each in (self._account, self._bindings)
        ):
            self._changed.clear()
            await self._changed.wait()
        problem = self._account.problem
        if not len(self._account.store) or (problem and problem.status == 403):
            return None
        if informer.refusals is None:
            return set()
        in_use = [
            *self._workloads.keys_in(_by_propagation, "propagates"),
            *(stored.key for stored in informer.store),
        ]
        if informer.kind not in self._swept:
            self._swept.add(informer.kind)
            in_use += [stored.key for stored in self._queues]
        bound = {stored.key[0] for stored in self._bindings.store}
        return bound & {*(namespace for namespace, _ in in_use), *informer.refusals}


def _by_propagation(workload: Json) -> tuple[str, ...]:
    return ("propagates",) if keys.CARGO in annotations_of(workload) else ()


def watch_status(cluster: Cluster) -> WatchStatus:
    optional = [each for each in cluster.informers.values() if each.optional]
    return WatchStatus(
        frozenset(each.kind for each in optional if each.store.synced),
        tuple(each.kind for each in optional if each.problem and each.problem.status == 403),
        # Only a refusal is an answer: a list that timed out may yet show anything.
        any(
            not (each.store.synced or (each.problem and each.problem.status in (403, 404)))
            for each in optional
            if each.kind in (LEASE, *QUEUE_KINDS)
        ),
    )
