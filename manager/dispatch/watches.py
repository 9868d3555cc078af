"""What dispatch watches on the manager and on each worker."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CLUSTER_ROLE_BINDING,
    LEASE,
    LOCAL_QUEUE,
    NAMESPACE,
    ROLE_BINDING,
    WORKLOAD,
    Kind,
)
from dispatcher.api.metadata.claims import CLAIM_HOME, HOME_LABEL
from dispatcher.api.objects import Key, annotations_of
from dispatcher.api.types import Workload
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import Watch, parsed
from dispatcher.controller.polling import Polling, PollingInformer
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.old_operators import OPERATOR_LABELS, OPERATOR_POD, operator_of
from dispatcher.multicluster import handlers
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.recovery import pending_cleanup
from dispatcher.server.process import Process

_LONGEST_POLL_INTERVAL = 30.0


@dataclass(frozen=True, slots=True)
class WatchStatus:
    """Which optional kinds a worker lets the manager watch.

    This changes as CRDs and permissions come and go, while the worker's health stays the same.
    """

    served: frozenset[Kind] = frozenset()
    forbidden: tuple[Kind, ...] = ()
    catching_up: bool = True


Handler: TypeAlias = Callable[[Kind, Any, Any], list[Key]]


def manager_watches(process: Process, handler: Handler) -> list[Watch[Key]]:
    """Returns the placement controller's watches."""
    watch, namespace = partial(_watch, handler), process.namespace
    has_operators = any(operator_of(job_kind.kind) for job_kind in process.job_kinds)
    return [
        *([watch(OPERATOR_POD, labels=OPERATOR_LABELS)] if has_operators else ()),
        watch(WORKLOAD),
        watch(NAMESPACE),
        watch(LEASE, namespace=namespace),
        watch(pending_cleanup.PENDING_CLEANUP, labels=pending_cleanup.LABEL, namespace=namespace),
        watch(CLAIM_HOME, labels=HOME_LABEL, namespace=namespace),
        *(watch(job_kind.kind, optional=job_kind.has_crd) for job_kind in process.job_kinds),
        *(watch(kind) for kind in handlers.SET_UP_KINDS),
    ]


def worker_watches(process: Process, worker: Cluster, handler: Handler) -> list[Watch[Key]]:
    """Returns the watches of one worker's remote controller."""
    watch, settings = partial(_watch, handler), process.configuration.multi_kueue
    ours = f"{keys.ORIGIN}={settings.origin}"
    interval = min(settings.gc_interval or _LONGEST_POLL_INTERVAL, _LONGEST_POLL_INTERVAL)
    polling = Polling(_BoundNamespaces(worker).to_list, interval)
    return [
        watch(WORKLOAD, labels=ours),
        watch(LEASE, namespace=process.namespace, optional=True),
        *(watch(kind, optional=True) for kind in QUEUE_KINDS),
        *(watch(kind, labels=ours, optional=True, polling=polling) for kind in PROPAGATED_KINDS),
        *(
            watch(job_kind.kind, labels=_sent_jobs(ours, job_kind), optional=job_kind.has_crd)
            for job_kind in process.job_kinds
        ),
    ]


def _sent_jobs(ours: str, job_kind: JobKind) -> str:
    """Leaves out the parts to which an operator has copied the labels of a job that we sent."""
    return f"{ours},!{job_kind.child_label}" if job_kind.child_label else ours


def _watch(handler: Handler, kind: Kind, **options: Any) -> Watch[Key]:
    # The controllers' `on_start` finds the first keys, more cheaply than a replay would.
    return Watch(kind, parsed(partial(handler, kind)), replay=False, **options)


class _BoundNamespaces:
    """Follows the manager's own role bindings on a worker, which say where it may read."""

    def __init__(self, cluster: Cluster) -> None:
        self._workloads = cluster.view.store(WORKLOAD)
        self._queues = cluster.view.store(LOCAL_QUEUE)
        self._listed_everywhere: set[Kind] = set()
        self._account = cluster.watch(
            CLUSTER_ROLE_BINDING, fields=f"metadata.name={keys.REMOTE_ACCOUNT}", optional=True
        )
        self._bindings = cluster.watch(
            ROLE_BINDING,
            fields=f"metadata.name={keys.REMOTE_JOBS_ROLE}",
            optional=True,
            metadata_only=True,
        )
        self._changed = asyncio.Event()
        for informer in (self._account, self._bindings):
            informer.on_state(self._changed.set)

    async def to_list(self, informer: PollingInformer) -> set[str] | None:
        """Returns the namespaces to poll, or None if the manager may watch the whole cluster.

        These are the namespaces to which something was propagated. Every namespace with a queue is
        listed once too, to find orphans. The first answer is empty, so that a new connection does
        not wait for these lists.
        """
        while not all(
            informer.store.synced or informer.problem
            for informer in (self._account, self._bindings)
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
        if informer.kind not in self._listed_everywhere:
            self._listed_everywhere.add(informer.kind)
            in_use += [stored.key for stored in self._queues]
        bound = {stored.key[0] for stored in self._bindings.store}
        return bound & {*(namespace for namespace, _ in in_use), *informer.refusals}


def _by_propagation(workload: Workload) -> tuple[str, ...]:
    return ("propagates",) if keys.CARGO in annotations_of(workload) else ()


def watch_status(cluster: Cluster) -> WatchStatus:
    optional = [informer for informer in cluster.informers.values() if informer.optional]
    return WatchStatus(
        frozenset(informer.kind for informer in optional if informer.store.synced),
        tuple(
            informer.kind
            for informer in optional
            if informer.problem and informer.problem.status == 403
        ),
        # Only a refusal is an answer: a list that timed out may yet show anything.
        any(
            not (
                informer.store.synced
                or (informer.problem and informer.problem.status in (403, 404))
            )
            for informer in optional
            if informer.kind in (LEASE, *QUEUE_KINDS)
        ),
    )
