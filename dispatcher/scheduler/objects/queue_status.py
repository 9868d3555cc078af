"""Builds the status of queues and cohorts, and manages the `resource-in-use` finalizer."""

from dataclasses import dataclass, replace

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Action, update_finalizer, update_status
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.quantity import MAX_AMOUNT, format_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, clone, is_deleting
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.admitter import Admitter, Step
from dispatcher.scheduler.objects.read.queues import STOPPED
from dispatcher.scheduler.objects.workload_cache import AdmittedUsage, Subject, cluster_scoped

WITH_STATUS = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.COHORT)
WITH_FINALIZER = (kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR, kinds.ADMISSION_CHECK)

_CAN_ADMIT = Condition("Active", True, "Ready", "Can admit new workloads")


@dataclass(frozen=True, slots=True)
class Figures:
    """The counts and usage of a queue or cohort, from which its status and metrics are built."""

    status: model.QueueStatus
    admitted: AdmittedUsage
    groups: tuple[model.ResourceGroup, ...]
    cohort: str
    """The cohort of a ClusterQueue. Empty for any other kind."""


def out_of_date(admitter: Admitter, step: Step) -> set[Subject]:
    """Returns every object whose status or finalizer the step may have changed."""
    queue_cache = admitter.queue_cache
    subjects = set(step.touched)
    if step.quota_changed:
        for kind in (*WITH_STATUS, *WITH_FINALIZER):
            subjects.update((kind, model.Key(*stored.key)) for stored in admitter.view.store(kind))
        return subjects
    for kind, key in step.touched:
        if kind is kinds.LOCAL_QUEUE:
            subjects.add(cluster_scoped(kinds.CLUSTER_QUEUE, queue_cache.cluster_queue_behind(key)))
    for name in [key.name for kind, key in subjects if kind is kinds.CLUSTER_QUEUE]:
        subjects.update(
            cluster_scoped(kinds.COHORT, cohort) for cohort in queue_cache.cohorts_above(name)
        )
    return subjects


def figures_of(admitter: Admitter, subject: Subject) -> Figures | None:
    kind, key = subject
    engine, queue_cache, workload_cache = (
        admitter.engine,
        admitter.queue_cache,
        admitter.workload_cache,
    )
    owner: model.Cohort | model.ClusterQueue | None
    if kind is kinds.COHORT and key.name in queue_cache.cohorts:
        status, blocked = engine.cohort_status(key.name), 0
        owner = queue_cache.cohorts[key.name]
    elif kind is kinds.CLUSTER_QUEUE and key.name in queue_cache.cluster_queues:
        status, owner = engine.cluster_queue_status(key.name), queue_cache.cluster_queues[key.name]
        blocked = sum(
            number
            for local_queue, number in workload_cache.blocked.items()
            if queue_cache.cluster_queue_behind(local_queue) == key.name
        )
    elif kind is kinds.LOCAL_QUEUE and key in queue_cache.local_queues:
        status, blocked = engine.local_queue_status(key), workload_cache.blocked[key]
        owner = queue_cache.cluster_queues.get(queue_cache.cluster_queue_behind(key))
    else:
        return None
    status = status or model.QueueStatus()
    status = replace(status, pending_inadmissible=status.pending_inadmissible + blocked)
    cohort = owner.cohort if isinstance(owner, model.ClusterQueue) else ""
    return Figures(
        status, workload_cache.admitted_usage(subject), owner.groups if owner else (), cohort
    )


def decide_status(
    admitter: Admitter, subject: Subject, figures: Figures, now: float
) -> list[Action]:
    kind, key = subject
    old = admitter.view.get(kind, *key)
    if old is None:
        return []
    new = clone(old)
    status = new.setdefault("status", {})
    if kind is kinds.LOCAL_QUEUE:
        _set_counts(status, figures, with_borrowed=False)
        set_condition(new, local_queue_activity(admitter, key), now)
        _set_history(admitter, key, status)
        return update_status(kind, old, new)
    if kind is kinds.CLUSTER_QUEUE:
        _set_counts(status, figures, with_borrowed=True)
        set_condition(new, _cluster_queue_activity(figures.status.inactive), now)
    if admitter.settings.engine.fair_strategies:
        status["fairSharing"] = {"weightedShare": min(figures.status.weighted_share, MAX_AMOUNT)}
    else:
        status.pop("fairSharing", None)
    return update_status(kind, old, new)


def decide_finalizer(admitter: Admitter, subject: Subject) -> list[Action]:
    """Adds the finalizer to a live object, and removes it from a deleted one that nothing uses."""
    kind, key = subject
    old = admitter.view.get(kind, *key)
    if old is None:
        return []
    if is_deleting(old) and _is_in_use(admitter, subject):
        return []
    return update_finalizer(kind, old, keys.IN_USE_FINALIZER, not is_deleting(old))


def local_queue_activity(admitter: Admitter, key: model.Key) -> Condition:
    """Returns the Active condition of a LocalQueue."""
    queue = admitter.queue_cache.local_queues[key]
    name = queue.cluster_queue
    if queue.stopped:
        return Condition("Active", False, STOPPED, "The LocalQueue is stopped by its stopPolicy")
    behind = admitter.engine.cluster_queue_status(name)
    if behind is None:
        message = f"ClusterQueue {name} does not exist"
        return Condition("Active", False, "ClusterQueueDoesNotExist", message)
    if behind.inactive:
        message = f"ClusterQueue {name} is inactive: {behind.inactive.message}"
        return Condition("Active", False, "ClusterQueueIsInactive", message)
    return _CAN_ADMIT


def _is_in_use(admitter: Admitter, subject: Subject) -> bool:
    kind, key = subject
    if subject in admitter.workload_cache.holders:
        return True
    if kind is kinds.RESOURCE_FLAVOR:
        return bool(admitter.queue_cache.queues_with_flavor(key.name))
    if kind is kinds.ADMISSION_CHECK:
        return bool(admitter.queue_cache.queues_with_check(key.name))
    # The engine also counts admissions that are still being written.
    status = admitter.engine.cluster_queue_status(key.name)
    return status is not None and status.reserving > 0


def _cluster_queue_activity(inactive: model.Inactive | None) -> Condition:
    if inactive is None:
        return _CAN_ADMIT
    return Condition("Active", False, inactive.reason, inactive.message)


def _set_counts(status: Json, figures: Figures, *, with_borrowed: bool) -> None:
    status["pendingWorkloads"] = figures.status.pending_active + figures.status.pending_inadmissible
    status["reservingWorkloads"] = figures.status.reserving
    status["admittedWorkloads"] = figures.admitted.admitted
    for field, usage in (
        ("flavorsReservation", figures.status.usage),
        ("flavorsUsage", figures.admitted.usage),
    ):
        flavors: dict[str, list[Json]] = {}
        for (flavor, resource), quota in model.quotas_of(figures.groups):
            total = usage.get(model.FlavorResource(flavor, resource), 0)
            entry = {"name": resource, "total": format_amount(resource, total)}
            if with_borrowed:
                borrowed = max(total - quota.nominal, 0) if figures.cohort else 0
                entry["borrowed"] = format_amount(resource, borrowed)
            flavors.setdefault(flavor, []).append(entry)
        status.pop(field, None)
        if flavors:
            status[field] = [
                {"name": name, "resources": resources} for name, resources in flavors.items()
            ]


def _set_history(admitter: Admitter, key: model.Key, status: Json) -> None:
    if admitter.settings.engine.usage is None:
        status.pop("fairSharing", None)
    elif history := admitter.histories.get(key):
        consumed = {
            resource: format_amount(resource, round(amount))
            if resource == "cpu" or amount >= 10_000
            # Decay leaves fractions of a GPU, and they decide the order.
            else format_amount("cpu", round(amount * 1000))
            for resource, amount in history.consumed.items()
        }
        stored = (status.get("fairSharing") or {}).get("admissionFairSharingStatus") or {}
        idle = all(quantity == "0" for quantity in consumed.values())
        if not idle or stored.get("consumedResources") != consumed:
            sample = {"consumedResources": consumed, "lastUpdate": format_time(history.updated)}
            status["fairSharing"] = {"weightedShare": 0, "admissionFairSharingStatus": sample}
