"""Decides how an array ends. The rules, their order and their words are the Job controller's."""

from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.types import JobSpec
from dispatcher.multicluster.arrays.array import Array, Ending
from dispatcher.multicluster.core.chunks import FAILED_INDEXES

_DEFAULT_BACKOFF_LIMIT = 6


def find_ending(array: Array) -> Ending | None:
    """Returns the ending that the array has reached, or None if it goes on."""
    for chunk in array.chunks.values():
        if (report := array.report_of(chunk)) and report.verdict:
            return Ending(False, *report.verdict)
    spec = array.job["spec"]
    return judge(spec, array.completed, array.failed, array.failures, array.elapsed)


def judge(
    spec: JobSpec, completed: IndexSet, failed: IndexSet, failures: int, elapsed: float
) -> Ending | None:
    """`failures` counts pods, and `elapsed` the seconds since the Job started or was resumed."""
    completions = spec.get("completions", 0)
    default = failures if "backoffLimitPerIndex" in spec else _DEFAULT_BACKOFF_LIMIT
    if failures > spec.get("backoffLimit", default):
        return Ending(False, "BackoffLimitExceeded", "Job has reached the specified backoff limit")
    if elapsed and elapsed >= spec.get("activeDeadlineSeconds", elapsed + 1):
        return Ending(False, "DeadlineExceeded", "Job was active longer than specified deadline")
    if len(failed) > spec.get("maxFailedIndexes", completions):
        message = "Job has exceeded the specified maximal number of failed indexes"
        return Ending(False, "MaxFailedIndexesExceeded", message)
    if failed and len(failed) + len(completed) >= completions:
        return Ending(False, FAILED_INDEXES, "Job has failed indexes")
    for number, rule in enumerate((spec.get("successPolicy") or {}).get("rules") or ()):
        if _is_met(rule.get("succeededIndexes"), rule.get("succeededCount"), completed):
            return Ending(True, "SuccessPolicy", f"Matched rules at index {number}")
    if len(completed) >= completions:
        return Ending(True, "CompletionsReached", "Reached expected number of succeeded pods")
    return None


def _is_met(indexes: str | None, count: int | None, completed: IndexSet) -> bool:
    if indexes is None:
        return count is not None and len(completed) >= count
    wanted = IndexSet.parse(indexes)
    return bool(wanted) and len(wanted & completed) >= (len(wanted) if count is None else count)
