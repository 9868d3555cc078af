"""The tasks of an array or a sweep: an Indexed Job whose indexes stand for a list of task ids."""

from dispatcher.api import keys
from dispatcher.api.formats.indexes import parse_indexes
from dispatcher.api.objects import annotations_of, labels_of, status_of
from dispatcher.api.types import Job, Object


def number_of(job: Job) -> int | None:
    text = labels_of(job).get(keys.JOB_NUMBER, "")
    return int(text) if text.isascii() and text.isdigit() else None


def task_ids(job: Job) -> list[int]:
    """Returns the task id of each completion index, or an empty list if the Job lists none."""
    return _numbers(annotations_of(job).get(keys.TASK_IDS, ""))


def cancelled_indexes(obj: Object) -> set[int]:
    """Reads the cancelled indexes from a Job, or from the remote Workload on its worker."""
    return set(_numbers(annotations_of(obj).get(keys.CANCELLED_INDEXES, "")))


def completed_indexes(job: Job) -> set[int]:
    return set(_numbers(status_of(job).get("completedIndexes", "")))


def failed_indexes(job: Job) -> set[int]:
    return set(_numbers(status_of(job).get("failedIndexes", "")))


def still_to_cancel(job: Job, cancelled: set[int]) -> set[int]:
    if not cancelled or "backoffLimitPerIndex" not in job["spec"]:
        return set()
    known = {index for index in cancelled if index < job["spec"].get("completions", 0)}
    return known - completed_indexes(job) - failed_indexes(job)


def _numbers(text: str) -> list[int]:
    try:
        return parse_indexes(text)
    except ValueError:
        return []
