"""What a job, its namespace and its queue say about where it may run."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from dispatcher.api import keys
from dispatcher.api.formats.selectors import LabelSelector, parse_selector
from dispatcher.api.kinds import CLUSTER_QUEUE, LOCAL_QUEUE, NAMESPACE
from dispatcher.api.metadata.values import parse_flavors, parse_spill_after
from dispatcher.api.objects import annotations_of, status_of
from dispatcher.api.reasons import Code
from dispatcher.api.store import ClusterView
from dispatcher.api.types import ClusterQueue, LocalQueue, Namespace, Workload
from dispatcher.multicluster.clusters.members import AnnotationError, annotated
from dispatcher.multicluster.core.dispatch import Dispatch


@dataclass(frozen=True, slots=True)
class Constraints:
    """The selectors that limit or order a job's workers."""

    allowed: LabelSelector | None = None
    """From the namespace. The others come from the job."""
    required: LabelSelector | None = None
    preferred: LabelSelector | None = None
    spill_after: float | None = None
    """How many seconds the preferred workers race before the others join."""

    def why_excluded(self, labels: dict[str, str]) -> str:
        if self.allowed and not self.allowed.matches(labels):
            return Code.NOT_ALLOWED(selector=self.allowed.text)
        if self.required and not self.required.matches(labels):
            return Code.NOT_REQUIRED(selector=self.required.text)
        return ""

    def prefers(self, labels: dict[str, str]) -> bool:
        return self.preferred is None or self.preferred.matches(labels)


class _LocalQueue(NamedTuple):
    same_flavor: str | None
    cluster_queue: str


class _ClusterQueue(NamedTuple):
    same_flavor: str | None
    flavors: frozenset[str]


def read_constraints(manager: ClusterView, dispatch: Dispatch) -> Constraints:
    """Raises `AnnotationError`, because a rule that cannot be read must not widen the choice."""
    job = dispatch.job or dispatch.workload
    annotated(job, keys.FLAVOR, parse_flavors)
    return Constraints(
        manager.read(NAMESPACE, "", dispatch.key[0], _allowed_workers),
        annotated(job, keys.REQUIRED_WORKERS, parse_selector),
        annotated(job, keys.PREFERRED_WORKERS, parse_selector),
        annotated(job, keys.SPILL_AFTER, parse_spill_after),
    )


def required_flavors(
    manager: ClusterView, dispatch: Dispatch, offered: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """Returns the flavors that a worker must give the job.

    These are the ones that the manager charged, if the queue asks for that. If the job itself asks
    for others, its own choice stands. `offered` are the flavors that admission is about to charge.
    """
    own: tuple[str, ...] = ()
    for source in (dispatch.job, dispatch.workload):
        if source and keys.FLAVOR in annotations_of(source):
            with suppress(AnnotationError):
                own = own or annotated(source, keys.FLAVOR, parse_flavors) or ()
    charged = charged_flavors(manager, dispatch)
    if offered and wants_same_flavor(manager, dispatch):
        charged = offered
    return charged if set(own) <= set(charged) else own


def wants_same_flavor(manager: ClusterView, dispatch: Dispatch) -> bool:
    return _same_flavor_queue(manager, dispatch) is not None


def _same_flavor_queue(manager: ClusterView, dispatch: Dispatch) -> _ClusterQueue | None:
    name = dispatch.workload["spec"].get("queueName", "")
    local = manager.read(LOCAL_QUEUE, dispatch.key[0], name, _read_local_queue)
    queue = local and manager.read(CLUSTER_QUEUE, "", local.cluster_queue, _read_cluster_queue)
    return queue if local and queue and (local.same_flavor or queue.same_flavor) == "true" else None


def charged_flavors(manager: ClusterView, dispatch: Dispatch) -> tuple[str, ...]:
    """Returns the flavors that the manager charged, if the queue wants the same on workers."""
    if (queue := _same_flavor_queue(manager, dispatch)) is None:
        return ()
    if status_of(dispatch.workload).get("admission"):
        return tuple(sorted(assigned_flavors(dispatch.workload)))
    # A parked job keeps the flavors that it was charged. Otherwise it would seem to fit in another
    # flavor, be queued again, be charged as before, and be parked again.
    return tuple(flavor for flavor in dispatch.placement.parked_flavors if flavor in queue.flavors)


def assigned_flavors(workload: Workload) -> set[str]:
    assignments = (status_of(workload).get("admission") or {}).get("podSetAssignments") or ()
    return {
        flavor
        for assignment in assignments
        for flavor in (assignment.get("flavors") or {}).values()
    }


def flavors_of(queue: ClusterQueue) -> frozenset[str]:
    groups = (queue.get("spec") or {}).get("resourceGroups") or ()
    return frozenset(flavor["name"] for group in groups for flavor in group.get("flavors") or ())


def _allowed_workers(namespace: Namespace) -> LabelSelector | None:
    return annotated(namespace, keys.ALLOWED_WORKERS, parse_selector)


def _read_local_queue(queue: LocalQueue) -> _LocalQueue:
    target = (queue.get("spec") or {}).get("clusterQueue", "")
    return _LocalQueue(annotations_of(queue).get(keys.SAME_FLAVOR), target)


def _read_cluster_queue(queue: ClusterQueue) -> _ClusterQueue:
    return _ClusterQueue(annotations_of(queue).get(keys.SAME_FLAVOR), flavors_of(queue))
