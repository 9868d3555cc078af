"""Merges what has just been seen with what is stored.

A sighting can be older than the stored record, because two caches differ or etcd was restored. So a
job's result and a pod's end are never taken back, and merging the same thing twice changes nothing.
"""

from dataclasses import replace

from dispatcher.api.reports.records import (
    FAILED,
    SUCCEEDED,
    AttemptRecord,
    JobRecord,
    PodRecord,
)
from manager.archive.history.making.jobs import DELETED


def merge_job(stored: JobRecord, seen: JobRecord, *, is_whole: bool) -> JobRecord:
    """Unless it `is_whole`, `seen` was made from a Workload alone and tells only of the ending."""
    merged = replace(stored, user=stored.user or seen.user, gone=seen.gone)
    if is_whole:
        merged = replace(
            merged,
            submitted=seen.submitted,
            number=seen.number,
            queue=seen.queue or stored.queue,
            labels=seen.labels,
            requests=seen.requests,
        )
    if keeps_ending(stored, seen):
        return merged
    return replace(merged, state=seen.state, ended=seen.ended, cause=seen.cause)


def keeps_ending(stored: JobRecord, seen: JobRecord) -> bool:
    """Whether the stored state says more than the one that was seen, or the same."""
    if stored.state in (SUCCEEDED, FAILED) and seen.state not in (SUCCEEDED, FAILED):
        return True
    return stored.ended is not None and (stored.state == seen.state or seen.cause == DELETED)


def merge_attempt(stored: AttemptRecord, seen: AttemptRecord, *, job_ended: bool) -> AttemptRecord:
    merged = replace(
        stored,
        user=stored.user or seen.user,
        queue=stored.queue or seen.queue,
        flavor=stored.flavor or seen.flavor,
        requests=stored.requests or seen.requests,
        prices=stored.prices if stored.requests or stored.prices else seen.prices,
    )
    if stored.ended is not None and (job_ended if seen.ended is None else not _is_guess(stored)):
        return merged
    return replace(merged, ended=seen.ended, reason=seen.reason, message=seen.message)


def _is_guess(attempt: AttemptRecord) -> bool:
    return attempt.reason == "Unknown"


def merge_pod(stored: PodRecord, seen: PodRecord) -> PodRecord:
    if stored.ended is not None or seen.ended is None:
        return stored
    return replace(
        stored,
        ended=max(seen.ended, stored.started),
        state=seen.state,
        exit_code=seen.exit_code,
        reason=seen.reason,
    )
