"""Judges a run from the pods' own history on the workers, not from what kfleet reports."""

from collections import Counter

from tests.chaos.faults import LOST_TIMEOUT

_NOTICING_A_RETURN = 15


def problems_of(submission, history, namespace, faults):
    runs = history.runs(namespace, submission.name)
    if submission.vanished:
        yield "lost: the Job vanished"
    if not submission.results and submission.deleted_at is None:
        yield "stuck: it has no result"
    if len(submission.results) > 1:
        yield f"its result changed: {submission.results}"
    if any(run.outcome == "running" for run in runs):
        yield "a pod of it still runs"
    for first, second in history.overlaps(namespace, submission.name):
        earlier, later = sorted((first, second), key=lambda run: run.start)
        was_lost = _was_lost(earlier.cluster, later.start, faults.outages)
        was_released = (earlier.cluster, submission.name) in faults.released
        if not (was_released or (submission.policy == "requeue" and was_lost)):
            yield f"under `{submission.policy or 'wait'}`, pods overlapped: {earlier} and {later}"
    if submission.results:
        yield from _untrue_result(submission, runs)


def repeated_successes(submission, history, namespace):
    """Pods that did finished work again, because their worker could not report it in time."""
    runs = history.runs(namespace, submission.name)
    done = Counter(run.index for run in runs if run.outcome == "succeeded")
    return done.total() - len(done)


def _untrue_result(submission, runs):
    endings = {
        each["type"] for each in submission.results[0]["conditions"] if each["status"] == "True"
    }
    succeeded = {run.index for run in runs if run.outcome == "succeeded"}
    if submission.fails:
        if "Failed" not in endings or not any(run.outcome == "failed" for run in runs):
            yield f"its pods fail, but it ended {endings} after {runs}"
    elif "Complete" not in endings or len(succeeded) != submission.pods:
        yield f"its pods succeed, but it ended {submission.results[0]} after {runs}"
    if late := [run for run in runs if run.start > submission.result_at]:
        yield f"it ran again after its result: {late}"


def _was_lost(cluster, moment, outages):
    return any(
        outage.cluster == cluster
        and outage.start + LOST_TIMEOUT <= moment <= outage.end + _NOTICING_A_RETURN
        for outage in outages
    )
