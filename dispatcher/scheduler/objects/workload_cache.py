"""Caches each Workload that is pending or holds quota, with running totals for each queue."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from dispatcher.api import keys, types
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    LOCAL_QUEUE,
    RESOURCE_FLAVOR,
    Kind,
)
from dispatcher.api.objects import annotations_of, key_of
from dispatcher.api.workloads import checks_of, is_admitted, is_dispatched
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.queue_cache import QueueCache
from dispatcher.scheduler.objects.read.checks import dispatch_mismatch
from dispatcher.scheduler.objects.read.pod_sets import PodSetReader
from dispatcher.scheduler.objects.read.template_schema import RequestError
from dispatcher.scheduler.objects.read.workloads import (
    read_counts,
    read_workload,
    with_present_counts,
)
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.objects.writes import INADMISSIBLE, Explanation
from dispatcher.scheduler.quota.usage import usage_of

_Counted = TypeVar("_Counted")

Subject = tuple[Kind, model.Key]
"""The kind and key of a queue, cohort, flavor or admission check."""


def cluster_scoped(kind: Kind, name: str) -> Subject:
    return kind, model.Key("", name)


@dataclass(frozen=True, slots=True)
class CachedWorkload:
    """A Workload as the engine takes it, with the parts of its status that the engine ignores."""

    workload: model.Workload
    blocked: Explanation | None = None
    """Why this pending Workload is not given to the engine, such as an invalid pod template."""
    admitted: bool = False
    starting: bool = False
    """Whether it has quota for pods on this cluster that are not ready yet."""
    checks: tuple[str, ...] = ()

    @property
    def local_queue(self) -> model.Key:
        return model.Key(self.workload.key.namespace, self.workload.local_queue)


@dataclass(slots=True)
class AdmittedUsage:
    """A queue's admitted Workloads. The engine knows only which ones have reserved quota."""

    admitted: int = 0
    usage: Counter[model.FlavorResource] = field(default_factory=Counter)
    """The total usage of the admitted Workloads."""


class WorkloadCache:
    """All cached Workloads, indexed by LocalQueue."""

    def __init__(self) -> None:
        self.entries: dict[model.Key, CachedWorkload] = {}
        self.starting = 0
        self.holders: Counter[Subject] = Counter()
        """How many Workloads with quota use each ClusterQueue, flavor and admission check."""
        self.blocked: Counter[model.Key] = Counter()
        """How many pending Workloads of each LocalQueue are blocked or backing off."""
        self._backing_off: dict[model.Key, model.Key] = {}
        self._admitted_usages: dict[Subject, AdmittedUsage] = {}
        self._members: dict[model.Key, set[model.Key]] = {}

    def admitted_usage(self, subject: Subject) -> AdmittedUsage:
        return self._admitted_usages.get(subject) or AdmittedUsage()

    def members(self, local_queue: model.Key) -> set[model.Key]:
        return self._members.get(local_queue, set())

    def in_namespace(self, namespace: str) -> Iterator[set[model.Key]]:
        return (keys for queue, keys in self._members.items() if queue.namespace == namespace)

    def put(self, key: model.Key, entry: CachedWorkload | None) -> set[Subject]:
        """Replaces or removes a Workload. Returns the objects whose status may have changed."""
        old = self.entries.pop(key, None)
        touched: set[Subject] = set()
        if old is not None:
            touched.update(self._count(old, -1))
            members = self._members[old.local_queue]
            members.remove(key)
            if not members:
                del self._members[old.local_queue]
        if entry is not None:
            self.entries[key] = entry
            touched.update(self._count(entry, 1))
            self._members.setdefault(entry.local_queue, set()).add(key)
        return touched

    def set_backing_off(self, key: model.Key, local_queue: model.Key | None) -> set[Subject]:
        """Counts a Workload that backs off as pending in its LocalQueue, though it has no entry."""
        before = self._backing_off.pop(key, None)
        if before:
            _adjust(self.blocked, before, -1)
        if local_queue:
            self._backing_off[key] = local_queue
            _adjust(self.blocked, local_queue, 1)
        return {(LOCAL_QUEUE, queue) for queue in (before, local_queue) if queue}

    def _count(self, entry: CachedWorkload, sign: int) -> Iterator[Subject]:
        local_queue = (LOCAL_QUEUE, entry.local_queue)
        yield local_queue
        self.starting += sign * entry.starting
        if entry.blocked:
            _adjust(self.blocked, entry.local_queue, sign)
        admission = entry.workload.admission
        if admission is None:
            return
        cluster_queue = cluster_scoped(CLUSTER_QUEUE, admission.cluster_queue)
        flavors = {flavor for pod_set in admission.pod_sets for flavor in pod_set.flavors.values()}
        for subject in (
            cluster_queue,
            *(cluster_scoped(RESOURCE_FLAVOR, flavor) for flavor in flavors),
            *(cluster_scoped(ADMISSION_CHECK, check) for check in entry.checks),
        ):
            _adjust(self.holders, subject, sign)
            if subject == cluster_queue or subject not in self.holders:
                yield subject
        if entry.admitted:
            usage = usage_of(entry.workload)
            for subject in (cluster_queue, local_queue):
                admitted_usage = self._admitted_usages.setdefault(subject, AdmittedUsage())
                admitted_usage.admitted += sign
                (admitted_usage.usage.update if sign > 0 else admitted_usage.usage.subtract)(usage)
                if not admitted_usage.admitted:
                    del self._admitted_usages[subject]


def _adjust(counts: Counter[_Counted], key: _Counted, change: int) -> None:
    counts[key] += change
    if not counts[key]:
        del counts[key]


def holder_entry(
    reader: PodSetReader,
    key: model.Key,
    workload: types.Workload,
    earlier: model.Workload | None,
    sequence: int,
    settings: AdmissionSettings,
) -> CachedWorkload:
    """Reads a Workload that holds quota, which is charged even if its templates are invalid."""
    pod_sets: Sequence[model.PodSet]
    if earlier is not None and len(earlier.pod_sets) == len(workload["spec"].get("podSets") or ()):
        # Templates are immutable while quota is held, and expensive to read.
        pod_sets = with_present_counts(earlier.pod_sets, workload)
    else:
        try:
            pod_sets = reader.read(workload)
        except RequestError:
            pod_sets = read_counts(workload)
    # A condition's time is in whole seconds, too coarse to tell which victim is the newest.
    reserved_at = earlier.admission.reserved_at if earlier and earlier.admission else None
    return CachedWorkload(
        read_workload(key, workload, pod_sets, sequence, settings, reserved_at=reserved_at),
        admitted=is_admitted(workload),
        starting=not is_true(workload, "PodsReady") and not is_dispatched(workload),
        checks=tuple(check["name"] for check in checks_of(workload)),
    )


def waiting_entry(
    reader: PodSetReader,
    queue_cache: QueueCache,
    key: model.Key,
    workload: types.Workload,
    sequence: int,
    settings: AdmissionSettings,
) -> CachedWorkload:
    """Reads a pending Workload, and finds what blocks it before quota is considered."""
    obstacle = _obstacle(queue_cache, workload)
    try:
        pod_sets = reader.read(workload)
    except RequestError as error:
        pod_sets, obstacle = (), str(error)
    return CachedWorkload(
        read_workload(key, workload, pod_sets, sequence, settings),
        blocked=Explanation(INADMISSIBLE, obstacle) if obstacle else None,
    )


def _obstacle(queue_cache: QueueCache, workload: types.Workload) -> str:
    if missing := annotations_of(workload).get(keys.MISSING_PRIORITY_CLASS):
        return f"Priority class {missing} does not exist"
    local_queue = model.Key(key_of(workload)[0], workload["spec"].get("queueName") or "")
    checks = queue_cache.checks.get(queue_cache.cluster_queue_behind(local_queue))
    return dispatch_mismatch(workload, checks) if checks else ""
