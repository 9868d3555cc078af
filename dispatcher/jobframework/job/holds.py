"""A held job has no Workload, so it takes no quota and no place in line."""

from dataclasses import asdict, dataclass, field
from typing import Literal

import orjson

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import AnyJob
from dispatcher.integrations.started import STARTED

BY_USER = "user"
SUBMITTING = "submitting"
"""Until the objects that the job owns have been made."""
EVICTION, DEAD_DEPENDENCY = "eviction", "dependency"
"""The events that `kfleet.io/cancel-on` may list, for --no-requeue and --kill-on-invalid-dep."""

_STATE_SHAPE = {"verdict": str, "message": str, "ended": {str: str}, "holders": {str: str}}


@dataclass(slots=True)
class DependencyState:
    """A stored format. It outlives the jobs that it tells of."""

    verdict: Literal["waiting", "met", "never"] = "waiting"
    message: str = ""
    ended: dict[str, str] = field(default_factory=dict)
    """By job or task, such as `12` or `12_3`: how it ended, such as `succeeded`."""
    holders: dict[str, str] = field(default_factory=dict)
    """By job: the worker on which it wrote to storage that this job mounts."""

    def encode(self) -> str:
        return orjson.dumps(asdict(self)).decode()


def read_dependency_state(job: AnyJob) -> DependencyState:
    """The state in the job's annotation, or a new one if that is absent or malformed."""
    record = parse_json(annotations_of(job).get(keys.DEPENDENCY_STATE, ""), _STATE_SHAPE)
    if record is None or not _STATE_SHAPE.keys() <= record.keys():
        return DependencyState()
    return DependencyState(record["verdict"], record["message"], record["ended"], record["holders"])


def is_cancelled(job: AnyJob) -> bool:
    return keys.CANCELLED in annotations_of(job)


def awaits_others(job: AnyJob) -> bool:
    return keys.DEPENDENCY in annotations_of(job) and read_dependency_state(job).verdict != "met"


def why_to_cancel(job: AnyJob) -> str:
    """Says which of the events that the job asked to be cancelled on has happened, if any has."""
    annotations = annotations_of(job)
    events = annotations.get(keys.CANCEL_ON, "").split(",")
    if EVICTION in events and keys.STOPPED_RUN in annotations:
        # A job may leave a worker that never started it, and has then not run.
        is_dispatched = job["spec"].get("managedBy") == keys.DISPATCH_CONTROLLER
        if not is_dispatched or find_condition(job, STARTED):
            return "The job was stopped after it had started, and has --no-requeue"
    if DEAD_DEPENDENCY in events and read_dependency_state(job).verdict == "never":
        return "The job's dependency can never be met, and it has --kill-on-invalid-dep"
    return ""


def why_held(job: AnyJob) -> str:
    """Empty if the job may queue."""
    annotations = annotations_of(job)
    if is_cancelled(job):
        return "The job was cancelled"
    if keys.CANCEL_ON in annotations and (cause := why_to_cancel(job)):
        return cause
    if annotations.get(keys.HOLD) == SUBMITTING:
        return "The job is still being submitted"
    if keys.HOLD in annotations:
        return "The job is held"
    if awaits_others(job):
        waiting = f"The job waits for {annotations[keys.DEPENDENCY][:200]}"
        return read_dependency_state(job).message or waiting
    if keys.BEGIN in annotations:
        return f"The job may not begin before {annotations[keys.BEGIN][:40]}"
    return ""


def holds_beside_kueue(job: AnyJob) -> list[str]:
    """A stock Kueue would start a held job at once, so such a job is refused."""
    for key, options in (
        (keys.DEPENDENCY, "--dependency"),
        (keys.BEGIN, "--begin"),
        (keys.CANCEL_ON, "--no-requeue"),
    ):
        if key in annotations_of(job):
            return [f"{options} cannot be honoured where a stock Kueue admits the jobs"]
    if annotations_of(job).get(keys.HOLD, SUBMITTING) != SUBMITTING:
        return ["--hold cannot be honoured where a stock Kueue admits the jobs"]
    return []
