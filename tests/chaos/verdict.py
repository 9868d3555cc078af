"""Judges a run from the pods' own history on the workers, not from what kfleet reports."""

from collections import Counter
from itertools import combinations

from dispatcher.api import keys
from tests.chaos.faults import LOST_TIMEOUT
from tests.chaos.users import ARRAY_PARALLELISM

_NOTICING_A_RETURN = 15


def runs_of(submission, history, namespace):
    if not submission.spread:
        return history.runs(namespace, submission.name)
    runs = history.runs(namespace)
    return [run for run in runs if run.labels.get(keys.ARRAY_UID) == submission.uid]


def problems_of(submission, history, namespace, faults, counted):
    """`counted` has each Job's UID and index that a worker's Job controller showed as complete."""
    runs = runs_of(submission, history, namespace)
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
    if submission.spread:
        yield from _problems_of_tasks(submission, runs, faults, counted)
    if submission.results:
        yield from _untrue_result(submission, runs)


def _problems_of_tasks(submission, runs, faults, counted):
    """Each index runs on one worker at a time and a finished one never again, unless given up."""

    def is_given_up(run, moment):
        if (run.cluster, submission.name) in faults.released:
            return True
        # Under `fence` a lost worker's pods have stopped, but what they finished is not known.
        may_move = submission.policy == "requeue" or (submission.policy and run.end < moment)
        return may_move and _was_lost_between(run.cluster, run.start, moment, faults.outages)

    for earlier, later in combinations(runs, 2):
        if earlier.index != later.index or earlier.job_uid == later.job_uid:
            continue
        if is_given_up(earlier, later.start) or is_given_up(later, later.start):
            continue
        if later.start < earlier.end:
            yield f"an index ran on two workers at once: {earlier} and {later}"
        elif (earlier.job_uid, earlier.index) in counted:
            yield f"a finished index ran again: {earlier} and {later}"
    for run in runs:
        beside = [other for other in runs if other.start <= run.start < other.end]
        if sum(not is_given_up(other, run.start) for other in beside) > ARRAY_PARALLELISM:
            yield f"more tasks ran at once than its parallelism allows: {beside}"


def _was_lost_between(cluster, start, moment, outages):
    """Whether an outage that the run met had lasted for the whole timeout by that moment."""
    return any(
        outage.cluster == cluster
        and outage.start + LOST_TIMEOUT <= min(moment, outage.end + _NOTICING_A_RETURN)
        and start <= outage.end + _NOTICING_A_RETURN
        for outage in outages
    )


def repeated_successes(submission, history, namespace):
    """Pods that did finished work again, because their worker could not report it in time."""
    runs = runs_of(submission, history, namespace)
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
