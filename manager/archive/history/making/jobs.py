"""Turns a job and its Workloads, as they are at one moment, into what is recorded of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from dispatcher.api import keys
from dispatcher.api.conditions import conditions_of, find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.notify import Subscription, read_subscription
from dispatcher.api.objects import (
    annotations_of,
    editable_part,
    is_deleting,
    key_of,
    labels_of,
    status_of,
    uid_of,
)
from dispatcher.api.reports.records import (
    CANCELLED,
    DEACTIVATED,
    FAILED,
    SUCCEEDED,
    AttemptRecord,
    JobRecord,
)
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import EVICTED, FINISHED, is_active, is_finished
from dispatcher.integrations.tasks import number_of
from dispatcher.jobframework.job.cancellation import cancelled_at
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.jobframework.policy.submission import submitter_of
from dispatcher.jobframework.workload.ownership import prebuilt_name, queue_name, workload_name
from manager.archive.history.making import amounts
from manager.archive.history.making.attempts import (
    MAX_MESSAGE,
    MAX_NAME,
    Ending,
    Prices,
    attempts_of,
    ending_of,
)
from manager.recording.reports import LAST_APPLIED, Sighting

DELETED = "The job was deleted"

_MAX_NUMBER = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Observation:
    """The records that one sighting gives. They are merged with those that are stored."""

    job: JobRecord
    attempts: Sequence[AttemptRecord] = ()
    endings: Mapping[str, Ending] = field(default_factory=dict)
    """By Workload UID: what has ended those of its attempts that it no longer shows."""
    other_ending: Ending | None = None
    """The same for any other Workload, if the job is known to have no other."""
    past_run: AttemptRecord | None = None
    """What an ended job's own status says of its run. It counts if no attempt is on record."""
    manifest: AnyJob | None = None
    """None if only a Workload was seen."""
    subscription: Subscription | None = None
    version: str = ""


def observe(sighting: Sighting, prices: Prices, now: float) -> Observation:
    job, workloads = sighting.job, sighting.workloads
    is_whole = "spec" in job
    pod_sets = sighting.job_kind.pod_sets(job) if is_whole else workloads[0]["spec"]["podSets"]
    queues = (workload["spec"].get("queueName", "") for workload in workloads)
    number = number_of(job)
    record = JobRecord(
        uid_of(job),
        *key_of(job),
        kind=sighting.job_kind.kind.name,
        submitted=parse_time(job["metadata"]["creationTimestamp"]),
        number=number if number and number <= _MAX_NUMBER else None,
        user=submitter_of(job)[:MAX_NAME],
        queue=queue_name(job) or next(queues, ""),
        labels=dict(labels_of(job)),
        requests=amounts.of_pod_sets(pod_sets, {}),
        gone=sighting.gone,
    )
    attempts = [
        replace(attempt, user=record.user)
        for workload in workloads
        for attempt in attempts_of(workload, prices)
    ]
    if ending := _ending(sighting, now):
        ended, cause = max(ending.time, record.submitted), ending.message[:MAX_MESSAGE]
        record = replace(record, state=ending.reason, ended=ended, cause=cause)
    unknown = Ending(now, "Unknown")
    return Observation(
        record,
        attempts,
        {uid_of(workload): ending_of(workload) or unknown for workload in workloads},
        unknown if sighting.has_all_workloads else None,
        None if workloads else _past_run(job, record, prices),
        _manifest(job) if is_whole else None,
        read_subscription(job),
        sighting.version,
    )


def _ending(sighting: Sighting, now: float) -> Ending | None:
    """How the job has ended. The reason is its state."""
    job = sighting.job
    if "spec" in job and (outcome := sighting.job_kind.outcome(job)):
        times = filter(None, (entry.get("lastTransitionTime") for entry in conditions_of(job)))
        time = max(map(parse_time, times), default=now)
        return Ending(time, SUCCEEDED if outcome.succeeded else FAILED, outcome.message)
    own = _own_workload(sighting)
    finished = find_condition(own, FINISHED) if own else None
    if sighting.gone and finished and finished["reason"] in (SUCCEEDED, FAILED):
        time = parse_time(finished["lastTransitionTime"])
        return Ending(time, finished["reason"], finished["message"])
    if is_cancelled(job):
        return Ending(min(cancelled_at(job), now), CANCELLED, "The job was cancelled")
    for workload in sighting.workloads:
        is_inactive = not (is_active(workload) or is_finished(workload))
        evicted = find_condition(workload, EVICTED) if is_inactive else None
        if evicted and evicted["reason"].startswith("DeactivatedDueTo"):
            time = parse_time(evicted["lastTransitionTime"])
            return Ending(time, DEACTIVATED, evicted["message"])
    if sighting.gone or is_deleting(job):
        deleted = (obj for obj in (job, own) if obj and is_deleting(obj))
        moments = (parse_time(obj["metadata"]["deletionTimestamp"]) for obj in deleted)
        return Ending(min([now, *moments]), CANCELLED, DELETED)
    return None


def _own_workload(sighting: Sighting) -> Workload | None:
    """The Workload that stands for the whole job, rather than for a part of it."""
    name = prebuilt_name(sighting.job) or workload_name(sighting.job_kind, sighting.job)
    named = (workload for workload in sighting.workloads if key_of(workload)[1] == name)
    return max(named, key=lambda workload: workload["metadata"]["creationTimestamp"], default=None)


def _past_run(job: AnyJob, record: JobRecord, prices: Prices) -> AttemptRecord | None:
    started = status_of(job).get("startTime")
    if record.state not in (SUCCEEDED, FAILED) or record.ended is None or not started:
        return None
    worker = annotations_of(job).get(keys.CLUSTER, "")
    return AttemptRecord(
        record.uid,
        1,
        worker,
        min(parse_time(started), record.ended),
        record.ended,
        record.state,
        user=record.user,
        queue=record.queue,
        requests=record.requests,
        prices=prices(worker),
    )


def _manifest(job: AnyJob) -> AnyJob:
    """The job with its last status. It names the Secrets that it uses, and none of them is read."""
    manifest = editable_part(job, "metadata")
    metadata = manifest["metadata"]
    metadata.pop("managedFields", None)
    metadata.pop("finalizers", None)
    metadata.pop("deletionTimestamp", None)
    metadata.pop("deletionGracePeriodSeconds", None)
    metadata.get("annotations", {}).pop(LAST_APPLIED, None)
    return manifest
