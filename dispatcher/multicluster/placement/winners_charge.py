"""Makes the manager's charge for a job follow what its winner admitted.

A worker may admit fewer pods, or larger ones: its LimitRanges, RuntimeClasses and webhooks can add
to their requests. Larger requests are recorded first, and the worker wins only once admission has
found that they fit the team's quota. If they do not, the job is queued again at its true size.

This module only edits the placement record. `dispatcher.scheduler.objects.read.placements` reads it
and changes the charge.
"""

from collections.abc import Iterator, Mapping, Sequence

from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.kinds import CLUSTER_QUEUE
from dispatcher.api.objects import status_of
from dispatcher.api.placement import Winner
from dispatcher.api.reasons import Code
from dispatcher.api.types import MutableReclaimablePods, ReclaimablePods, Workload
from dispatcher.jobframework.workload.templates import admitted_counts
from dispatcher.multicluster.clusters.quotas import max_capacity
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.rejection.backoff import reject
from dispatcher.scheduler.model import Key, PodSetAssignment
from dispatcher.scheduler.objects.read.quota_owners import QuotaOwner, read_quota_owner
from dispatcher.scheduler.objects.read.workloads import read_assignments

PerPod = dict[str, dict[str, int]]
"""One pod's requests, by pod set and then by resource."""


def awaits_charge(record: PlacementUpdate, worker: str, remote_workload: Workload) -> bool:
    """Whether the worker may not win yet, because it has admitted more than is charged.

    It also records the larger requests, or rejects the worker if the queue could never hold them.
    """
    dispatch, forecast = record.dispatch, record.view.forecast
    placement, queue = dispatch.placement, _queue_of(record)
    if forecast is None or queue is None or placement.winner:
        return False
    admitted = read_assignments(remote_workload)
    larger = _larger(admitted, read_assignments(dispatch.workload), queue)
    if not larger:
        return False
    if cause := _why_never_affordable(record, queue, admitted, larger):
        reject(record, worker, cause)
        return True
    for name, requests in larger.items():
        known = placement.requests.get(name, {})
        higher = {resource: max(n, known.get(resource, 0)) for resource, n in requests.items()}
        placement.requests[name] = known | higher
    return not forecast.has_charged(Key(*dispatch.key), larger)


def follow_admission(record: PlacementUpdate, winner: Winner, remote_workload: Workload) -> None:
    """Records where the winner's admission differs from the manager's."""
    placement, queue = record.dispatch.placement, _queue_of(record)
    admitted = read_assignments(remote_workload)
    if record.view.forecast is None or queue is None or not admitted:
        return
    reserved = read_assignments(record.dispatch.workload)
    counts = {pod_set.name: pod_set.count for pod_set in reserved}
    larger, earlier = _larger(admitted, reserved, queue), placement.requests
    winner.counts = {p.name: p.count for p in admitted if p.count < counts.get(p.name, 0)}
    placement.requests = {}
    for pod_set in admitted:
        # The reservation may include what another worker added, which this one has not.
        per_pod = _per_pod(pod_set)
        lowered = {resource: per_pod.get(resource, 0) for resource in earlier.get(pod_set.name, ())}
        if requests := lowered | larger.get(pod_set.name, {}):
            placement.requests[pod_set.name] = requests


def reclaimable_of(
    workload: Workload, on_worker: Sequence[ReclaimablePods]
) -> list[MutableReclaimablePods]:
    """Converts the winner's reclaimable pods, which count from the size that the manager granted.

    The manager's own count from the size that was asked for, which may be larger.
    """
    asked = {pod_set["name"]: pod_set["count"] for pod_set in workload["spec"]["podSets"]}
    cut = {name: asked[name] - granted for name, granted in admitted_counts(workload).items()}
    return [
        {"name": pods["name"], "count": pods["count"] + cut.get(pods["name"], 0)}
        for pods in on_worker
    ]


def _queue_of(record: PlacementUpdate) -> QuotaOwner | None:
    name = (status_of(record.dispatch.workload).get("admission") or {}).get("clusterQueue", "")
    return record.view.manager.read(CLUSTER_QUEUE, "", name, read_quota_owner)


def _per_pod(pod_set: PodSetAssignment) -> dict[str, int]:
    count = pod_set.count
    return {name: -(-amount // count) for name, amount in pod_set.usage.items()} if count else {}


def _larger(
    admitted: tuple[PodSetAssignment, ...],
    reserved: tuple[PodSetAssignment, ...],
    queue: QuotaOwner,
) -> PerPod:
    """Returns the admitted requests that exceed the reserved ones, of the resources with quota."""
    covered = {key.resource for key in queue.quotas}
    charged = {pod_set.name: _per_pod(pod_set) for pod_set in reserved}
    larger = {
        pod_set.name: {
            resource: amount
            for resource, amount in _per_pod(pod_set).items()
            if resource in covered and amount > charged[pod_set.name].get(resource, 0)
        }
        for pod_set in admitted
        if pod_set.name in charged
    }
    return {name: requests for name, requests in larger.items() if requests}


def _why_never_affordable(
    record: PlacementUpdate,
    queue: QuotaOwner,
    admitted: tuple[PodSetAssignment, ...],
    larger: PerPod,
) -> str:
    capacity = max_capacity(record.view.manager, queue)
    for resource, needed in _least_totals(record.dispatch.workload, admitted, larger):
        most = max(amount for key, amount in capacity.items() if key.resource == resource)
        if needed > most:
            return Code.CHARGE_EXCEEDS_QUOTA(
                resource=resource,
                needed=format_amount(resource, needed),
                queue=queue.name,
                capacity=format_amount(resource, most),
            )
    return ""


def _least_totals(
    workload: Workload,
    admitted: tuple[PodSetAssignment, ...],
    larger: Mapping[str, Mapping[str, int]],
) -> Iterator[tuple[str, int]]:
    """Yields what the job needs of each raised resource, with as few pods as it accepts."""
    least = {
        each["name"]: each["minCount"] for each in workload["spec"]["podSets"] if "minCount" in each
    }
    for resource in sorted({resource for requests in larger.values() for resource in requests}):
        amounts = (
            _per_pod(pod_set).get(resource, 0)
            * min(max(1, least.get(pod_set.name, pod_set.count)), pod_set.count)
            for pod_set in admitted
        )
        yield resource, sum(amounts)
