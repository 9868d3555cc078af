"""Converts Workloads to the engine's inputs."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dispatcher.api import keys, types
from dispatcher.api.arrays.chunks import array_uid_of
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, parse_amount
from dispatcher.api.formats.slices import pod_set_problems
from dispatcher.api.formats.times import parse_time
from dispatcher.api.formats.topology import annotation_problems, request_problems
from dispatcher.api.metadata.values import parse_flavors
from dispatcher.api.objects import (
    ReadOnlyJson,
    annotations_of,
    is_deleting,
    key_of,
    status_of,
    uid_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import (
    EVICTED,
    QUOTA_RESERVED,
    closed_gates,
    is_active,
    is_dispatched,
    is_evicted,
    is_finished,
    is_released,
)
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.read.charges import charge_per_pod, node_requests
from dispatcher.scheduler.objects.read.devices import devices_per_pod, plus
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_template
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.quota.usage import usage_of


def holds_quota(workload: types.Workload) -> bool:
    has_admission = bool(status_of(workload).get("admission"))
    return has_admission and not (is_finished(workload) or is_released(workload))


def wants_quota(workload: types.Workload) -> bool:
    leaving = is_deleting(workload) or is_true(workload, "DeactivationTarget")
    return is_active(workload) and not leaving and not is_finished(workload)


def requeue_time(workload: types.Workload) -> float:
    """Returns when the Workload's requeue back-off ends, or zero if it has none."""
    moment = (status_of(workload).get("requeueState") or {}).get("requeueAt")
    return parse_time(moment) if moment else 0.0


def read_workload(
    key: model.Key,
    workload: types.Workload,
    pod_sets: Sequence[model.PodSet],
    sequence: int,
    settings: AdmissionSettings,
    *,
    reserved_at: float | None = None,
) -> model.Workload:
    """`reserved_at` replaces the time of the reservation that the Workload's status gives."""
    spec = workload["spec"]
    admission = _admission(workload, reserved_at)
    return model.Workload(
        key,
        uid_of(workload),
        sys.intern(spec.get("queueName") or ""),
        tuple(pod_sets),
        priority=spec.get("priority") or 0,
        queued_at=_queued_at(workload, settings),
        sequence=sequence,
        admission=admission,
        evicted=admission is not None and (is_evicted(workload) or not wants_quota(workload)),
        may_preempt=not closed_gates(workload),
        required_flavors=_required_flavors(workload),
        runs_elsewhere=is_dispatched(workload),
        array_uid=array_uid_of(workload),
        array_since=_array_since(workload),
    )


def read_pod_sets(
    view: ClusterView, workload: types.Workload, settings: AdmissionSettings
) -> list[model.PodSet]:
    """Reads each pod set's charge and node constraints. Raises RequestError if one is invalid."""
    pod_sets = []
    for pod_set in workload["spec"].get("podSets") or ():
        where = f"Pod set {pod_set.get('name', 'main')}"
        try:
            check_template(pod_set.get("template"))
            requests = charge_per_pod(view, key_of(workload)[0], pod_set, settings)
            on_node = node_requests(view, key_of(workload)[0], pod_set, settings)
            spec = pod_set["template"].get("spec")
            read = _pod_set(workload, pod_set, requests, spec)
            read = read if on_node is None else replace(read, node_requests=on_node)
            if spec and spec.get("resourceClaims"):
                read = _with_devices(view, workload, spec, read, settings)
            pod_sets.append(read)
            if not holds_quota(workload):
                _check_topology(pod_set)
        except RequestError as error:
            raise RequestError(f"{where}: {error}") from None
    if not pod_sets:
        raise RequestError("spec.podSets is empty")
    if not holds_quota(workload) and (problems := [*pod_set_problems(workload["spec"]["podSets"])]):
        raise RequestError("; ".join(problems))
    return pod_sets


def _with_devices(
    view: ClusterView,
    workload: types.Workload,
    spec: types.PodSpec,
    pod_set: model.PodSet,
    settings: AdmissionSettings,
) -> model.PodSet:
    try:
        claimed = devices_per_pod(view, workload, spec, settings.device_classes)
    except RequestError:
        if holds_quota(workload):
            return pod_set  # Its admission says what it is charged.
        raise
    devices = {
        name: amount
        for name, amount in claimed.items()
        if not name.startswith(settings.excluded_prefixes)
    }
    on_node = pod_set.node_requests
    return replace(
        pod_set,
        requests=plus(pod_set.requests, devices),
        node_requests=None if on_node is None else plus(on_node, devices),
        devices=devices,
    )


def read_counts(workload: types.Workload) -> list[model.PodSet]:
    """Reads only the pod sets' counts, which suffice for a Workload that has an admission."""
    return [
        _pod_set(workload, pod_set, {}, None) for pod_set in workload["spec"].get("podSets") or ()
    ]


def with_present_counts(
    pod_sets: Sequence[model.PodSet], workload: types.Workload
) -> list[model.PodSet]:
    """Updates the counts of pod sets that were read from an earlier version of the Workload."""
    present = (_counts(workload, pod_set) for pod_set in workload["spec"].get("podSets") or ())
    return [
        known
        if (known.count, known.reclaimable) == (count, reclaimable)
        else replace(known, count=count, reclaimable=reclaimable)
        for known, (count, reclaimable) in zip(pod_sets, present, strict=True)
    ]


def _counts(workload: types.Workload, pod_set: types.PodSet) -> tuple[int, int]:
    """Returns how many pods the pod set has, and how many of those are reclaimable."""
    name, count = pod_set.get("name", "main"), max(pod_set.get("count", 1), 0)
    reclaimable = status_of(workload).get("reclaimablePods") or ()
    finished = sum(entry["count"] for entry in reclaimable if entry["name"] == name)
    return count, min(max(finished, 0), count)


def _check_topology(pod_set: types.PodSet) -> None:
    problems = annotation_problems(pod_set["template"])
    if problems := problems or request_problems(pod_set.get("topologyRequest")):
        raise RequestError("; ".join(problems))


def _pod_set(
    workload: types.Workload,
    pod_set: types.PodSet,
    requests: Mapping[str, int],
    spec: types.PodSpec | None,
) -> model.PodSet:
    spec = spec or {}
    count, reclaimable = _counts(workload, pod_set)
    return model.PodSet(
        pod_set.get("name", "main"),
        count,
        requests,
        min_count=pod_set.get("minCount"),
        reclaimable=reclaimable,
        node_selector={**(spec.get("nodeSelector") or {})},
        node_affinity=_required_terms(spec),
        tolerations=tuple({**toleration} for toleration in spec.get("tolerations") or ()),
        topology_request=pod_set.get("topologyRequest"),
    )


def _required_terms(spec: types.PodSpec) -> tuple[ReadOnlyJson, ...]:
    affinity = (spec.get("affinity") or {}).get("nodeAffinity") or {}
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or {}
    terms = tuple(required.get("nodeSelectorTerms") or ())
    for term in terms:
        for requirement in (
            *(term.get("matchExpressions") or ()),
            *(term.get("matchFields") or ()),
        ):
            if requirement.get("key") is None or requirement.get("operator") is None:
                raise RequestError(
                    "malformed node affinity: a requirement lacks its key or operator"
                )
    return terms


def _queued_at(workload: types.Workload, settings: AdmissionSettings) -> float:
    evicted = find_condition(workload, EVICTED)
    if evicted is not None and evicted["status"] == "True":
        timed_out = evicted["reason"] == "PodsReadyTimeout" and settings.requeue_at_eviction_time
        if timed_out or evicted["reason"] == "AdmissionCheck":
            return parse_time(evicted["lastTransitionTime"])
    return _array_since(workload) or parse_time(workload["metadata"]["creationTimestamp"])


def _array_since(workload: types.Workload) -> float | None:
    """Each chunk of a spread array takes the array's place in line."""
    text = annotations_of(workload).get(keys.QUEUED_AT)
    try:
        return parse_time(text) if text else None
    except ValueError:
        return None


def _required_flavors(workload: types.Workload) -> tuple[str, ...]:
    text = annotations_of(workload).get(keys.FLAVOR)
    try:
        return parse_flavors(text) if text else ()
    except ValueError:
        # No queue has a flavor of this name, so the Workload waits and says why.
        return (repr(text)[:253],)


def read_assignments(workload: types.Workload) -> tuple[model.PodSetAssignment, ...]:
    """Returns the pod sets of `status.admission`, or none if the Workload holds no quota."""
    admission = _admission(workload)
    return admission.pod_sets if admission else ()


def read_usage(workload: types.Workload) -> model.Amounts:
    """Returns the quota that the Workload holds, less that of its reclaimable pods."""
    counted = model.Workload(model.Key(*key_of(workload)), "", "", tuple(read_counts(workload)))
    return usage_of(counted, _admission(workload))


def _admission(
    workload: types.Workload, reserved_at: float | None = None
) -> model.Admission | None:
    if not holds_quota(workload):
        return None
    admission = workload["status"]["admission"]
    counts = {
        pod_set.get("name", "main"): max(pod_set.get("count", 1), 0)
        for pod_set in workload["spec"].get("podSets") or ()
    }
    if reserved_at is None:
        since = (find_condition(workload, QUOTA_RESERVED) or {}).get("lastTransitionTime")
        reserved_at = parse_time(since or workload["metadata"]["creationTimestamp"])
    return model.Admission(
        admission.get("clusterQueue", ""),
        tuple(
            _assignment(assignment, counts)
            for assignment in admission.get("podSetAssignments") or ()
        ),
        reserved_at,
    )


def _assignment(
    assignment: types.PodSetAssignment, counts: Mapping[str, int]
) -> model.PodSetAssignment:
    name = assignment.get("name", "main")
    flavors = assignment.get("flavors") or {}
    usage = {
        resource: _used(resource, quantity)
        for resource, quantity in (assignment.get("resourceUsage") or {}).items()
        if resource in flavors
    }
    count = assignment.get("count", counts.get(name, 0))
    topology = assignment.get("topologyAssignment")
    delayed = assignment.get("delayedTopologyRequest") == "Pending"
    return model.PodSetAssignment(name, count, flavors, usage, topology, delayed)


def _used(resource: str, quantity: str | int) -> int:
    """Parses an admission's usage.

    A negative amount counts as zero, and an invalid one as the maximum.
    """
    try:
        return max(parse_amount(resource, quantity), 0)
    except QuantityError:
        return MAX_AMOUNT
