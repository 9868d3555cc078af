"""The counters and histograms that have Kueue's names, and the changes that each one counts."""

from collections.abc import Sequence
from typing import TypeAlias

from prometheus_client import Counter, Histogram

from dispatcher.scheduler.objects.transitions import Change

Metric: TypeAlias = Counter | Histogram

_CLASS = ("priority_class",)
_WHY = ("reason", "underlying_cause")
_ROLE = "replica_role"


def _waits(buckets: int) -> list[float]:
    return [1, *(2.5 * 2**power for power in range(buckets - 1))]


# The change, the metric's name and text, its own labels, and the buckets of a histogram.
_Row: TypeAlias = tuple[Change, str, str, tuple[str, ...], int]
_OF_BOTH_QUEUES: list[_Row] = [
    ("reserved", "quota_reserved_workloads", "Reservations of quota.", _CLASS, 0),
    ("admitted", "admitted_workloads", "Admissions.", _CLASS, 0),
    ("finished", "finished_workloads", "Workloads that have finished.", _CLASS, 0),
    ("evicted", "evicted_workloads", "Evictions.", (*_WHY, *_CLASS), 0),
    ("reserved", "quota_reserved_wait_time", "From creation or requeueing to quota.", _CLASS, 14),
    ("admitted", "admission_wait_time", "From creation or requeueing to admission.", _CLASS, 16),
    ("checked", "admission_checks_wait_time", "From quota to admission.", _CLASS, 14),
    ("ready", "ready_wait_time", "From creation or requeueing to ready pods.", _CLASS, 14),
    ("ready after admission", "admitted_until_ready_wait_time", "Until ready pods.", _CLASS, 14),
    ("recovered", "workload_recovery_wait_time", "Until pods are ready again.", _CLASS, 14),
    ("executed", "execution_time", "How long a finished Workload was admitted.", _CLASS, 16),
]
_OF_CLUSTER_QUEUES: list[_Row] = [
    ("evicted once", "evicted_workloads_once", "Workloads evicted.", (*_WHY, *_CLASS), 0),
    ("evicted when ready", "pods_ready_to_evicted_time", "From ready pods to eviction.", _WHY, 14),
    ("released", "workload_eviction_latency", "From eviction to release.", ("reason",), 14),
]


def _declare(
    prefix: str, queue: tuple[str, ...], rows: Sequence[_Row]
) -> dict[Change, list[Metric]]:
    metrics: dict[Change, list[Metric]] = {}
    for change, name, text, own, buckets in rows:
        labels = (*queue, *own, _ROLE)
        metrics.setdefault(change, []).append(
            Histogram(f"{prefix}{name}_seconds", text, labels, buckets=_waits(buckets))
            if buckets
            else Counter(f"{prefix}{name}", text, labels)
        )
    return metrics


BY_CLUSTER_QUEUE = _declare("kueue_", ("cluster_queue",), _OF_BOTH_QUEUES + _OF_CLUSTER_QUEUES)
BY_LOCAL_QUEUE = _declare("kueue_local_queue_", ("name", "namespace"), _OF_BOTH_QUEUES)
ADMITTED_IN_COHORT = Counter(
    "kueue_cohort_subtree_admitted_workloads",
    "Admissions in the cohort and below it.",
    ("cohort", *_CLASS, _ROLE),
)
PREEMPTED = Counter(
    "kueue_preempted_workloads",
    "Preemptions, by the queue that gained.",
    ("preempting_cluster_queue", "reason", _ROLE),
)
ATTEMPTS = Counter("kueue_admission_attempts", "Cycles that decided anything.", ("result", _ROLE))
ATTEMPT_TIME = Histogram(
    "kueue_admission_attempt_duration_seconds", "How long those cycles took.", ("result", _ROLE)
)
GATE_REMOVAL = Histogram(
    "kueue_pod_scheduling_gate_removal_seconds",
    "From admission until a pod's scheduling gate is removed.",
    ("name", "cluster_queue", "is_group", _ROLE),
)
CREATION_LATENCY = Histogram(
    "kueue_workload_creation_latency_seconds",
    "From the creation of a job to that of its Workload.",
    ("job_kind", _ROLE),
    buckets=[0.01 * 2**power for power in range(11)],
)
