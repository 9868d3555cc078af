"""Turns a pod, and the metrics of one, into what is recorded of it."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import (
    ReadOnlyJson,
    annotations_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.reports.records import (
    FAILED,
    PREEMPTED,
    RUNNING,
    STOPPED,
    SUCCEEDED,
    PodRecord,
)
from dispatcher.api.reports.runs import container_of, failure_of, summarize_pod
from dispatcher.api.types import Pod
from dispatcher.integrations.pods import is_live
from dispatcher.multicluster.core.remote_objects import run_of
from manager.archive.history.making import amounts

_MAX_REASON = 64


@dataclass(frozen=True, slots=True)
class PodObservation:
    namespace: str
    pod: PodRecord
    workload_uid: str = ""
    """For a pod on a worker. `pod.attempt` is then the number of that Workload's attempt."""
    job_uids: tuple[str, ...] = ()
    """For a pod on the manager's cluster: the UID that each kind of job would find in it."""


@dataclass(frozen=True, slots=True)
class Sample:
    """What a pod was using at one moment."""

    namespace: str
    name: str
    time: float
    memory: int
    cpus: float


def observe_pod(
    pod: Pod, worker: str, job_uids: tuple[str, ...], now: float, *, gone: bool = False
) -> PodObservation | None:
    """Returns None for a pod that no node has started, or that belongs to no job."""
    run, started = run_of(pod) if worker else None, status_of(pod).get("startTime")
    if not started or not (run or job_uids):
        return None
    summary = summarize_pod(pod)
    main = container_of(summary) or {}
    failure = failure_of(main) or next(filter(None, map(failure_of, summary["containers"])), {})
    start, end, state = _moment(parse_time(started), now), None, RUNNING
    if gone or not is_live(pod):
        end, state = max(start, _end(pod, now)), _ending(pod)
    exit_code = 0 if state == SUCCEEDED else failure.get("exitCode")
    reason = status_of(pod).get("reason") or failure.get("reason", "")
    record = PodRecord(
        uid_of(pod),
        name_of(pod),
        start,
        end,
        state,
        summary["index"] if _is_task(pod) else None,
        worker,
        run[1] if run else 0,
        summary["node"],
        amounts.of_pod(pod["spec"]),
        exit_code if end else None,
        reason[:_MAX_REASON] if end and state != SUCCEEDED else "",
    )
    return PodObservation(key_of(pod)[0], record, run[0] if run else "", job_uids)


def _is_task(pod: Pod) -> bool:
    return keys.COMPLETION_INDEX in annotations_of(pod) or keys.COMPLETION_INDEX in labels_of(pod)


def _moment(second: float, now: float) -> float:
    """Kubernetes rounds times down. News of that very second tells where in it the moment was."""
    return now if second <= now < second + 1 else second + 0.5


def _end(pod: Pod, now: float) -> float:
    status = status_of(pod)
    containers = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    states = [container.get("state") or {} for container in containers]
    times = [state.get("terminated", {}).get("finishedAt") for state in states]
    if any(times) and not any("running" in state for state in states):
        return _moment(max(map(parse_time, filter(None, times))), now)
    if is_deleting(pod):
        return min(now, _moment(parse_time(pod["metadata"]["deletionTimestamp"]), now))
    changes = [condition.get("lastTransitionTime") for condition in status.get("conditions", ())]
    if not is_live(pod) and any(changes):
        return _moment(max(map(parse_time, filter(None, changes))), now)
    return now


def _ending(pod: Pod) -> str:
    disruption = find_condition(pod, "DisruptionTarget")
    is_disrupted = disruption is not None and disruption["status"] == "True"
    if disruption and is_disrupted and disruption.get("reason") == "PreemptionByScheduler":
        return PREEMPTED
    if status_of(pod).get("phase") == "Succeeded":
        return SUCCEEDED
    return STOPPED if is_deleting(pod) or is_disrupted or is_live(pod) else FAILED


def read_sample(metrics: ReadOnlyJson) -> Sample:
    """Reads a PodMetrics object. Raises ValueError if a time or a quantity in it is invalid."""
    usages = [container.get("usage") or {} for container in metrics.get("containers") or ()]
    metadata = metrics["metadata"]
    return Sample(
        metadata["namespace"],
        metadata["name"],
        parse_time(metrics.get("timestamp") or ""),
        int(sum(parse_quantity(usage.get("memory", 0)) for usage in usages)),
        float(sum(parse_quantity(usage.get("cpu", 0)) for usage in usages)),
    )
