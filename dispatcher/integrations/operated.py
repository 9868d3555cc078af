"""What the kinds that come with a CRD and an operator have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import cast

from dispatcher.api.conditions import (
    Condition,
    find_condition,
    is_true,
    remove_condition,
    set_condition,
)
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, ReadOnlyJson, clone, status_of
from dispatcher.api.types import AnyJob, MutableAnyJob, StatusCondition
from dispatcher.integrations.kind import RESUMED, JobKind, Outcome

SUSPENDED = "Suspended"
FAILED = "Failed"
MAX_COUNT = 2**31 - 1


class OperatedKind(JobKind):
    """The operator leaves alone a job that is `managedBy` another, even its time to live."""

    has_crd = True
    operator: str
    """The `managedBy` that names the kind's own operator."""
    success: str
    """The condition of a job that has succeeded."""

    @abstractmethod
    def is_active(self, job: AnyJob) -> bool:
        """Whether the status counts anything as active."""

    def is_suspended(self, job: AnyJob) -> bool:
        return bool(read(job, *self.controls).get("suspend"))

    def set_suspended(self, job: MutableAnyJob, suspended: bool) -> None:
        reach(job, *self.controls)["suspend"] = suspended

    def has_pods(self, job: AnyJob) -> bool:
        """The counts may leave out pending pods, so the operator must also have seen a stop."""
        resumed = (find_condition(job, SUSPENDED) or {}).get("status") == "False"
        unanswered = resumed and self.is_suspended(job) and self.ending(job) is None
        return unanswered or self.is_active(job)

    def ending(self, job: AnyJob) -> StatusCondition | None:
        """The condition with which the operator has ended the job."""
        ended = (name for name in (self.success, FAILED) if is_true(job, name))
        return find_condition(job, next(ended, ""))

    def outcome(self, job: AnyJob) -> Outcome | None:
        ending = self.ending(job)
        if ending is None or self.is_ending(job):
            return None
        return Outcome(ending["type"] == self.success, ending.get("message", ""))

    def expires_at(self, job: AnyJob) -> float | None:
        seconds: int | None = read(job, *self.controls).get("ttlSecondsAfterFinished")
        ended = (self.ending(job) or {}).get("lastTransitionTime")
        return None if seconds is None or not ended else parse_time(ended) + seconds

    def managed_by(self, job: AnyJob) -> str | None:
        controller: str | None = read(job, *self.controls).get("managedBy")
        return None if controller == self.operator else controller

    def set_managed_by(self, job: MutableAnyJob, controller: str) -> None:
        reach(job, *self.controls)["managedBy"] = controller

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        # A worker that deleted the job before its result was read would have it run again.
        for field in ("managedBy", "ttlSecondsAfterFinished"):
            reach(job, *self.controls).pop(field, None)


def read(obj: ReadOnlyJson, *path: str) -> Json:
    """The map at `path`, or an empty one. A webhook sees a job before its schema has checked it."""
    part = cast(Json, obj)
    for name in path:
        found = part.get(name)
        part = found if isinstance(found, dict) else {}
    return part


def reach(obj: MutableAnyJob | Json, *path: str) -> Json:
    """The map at `path`, which is made if need be."""
    part = cast(Json, obj)
    for name in path:
        if part.get(name) is None:
            part[name] = {}
        part = part[name]
    return part


def count_problems(holder: ReadOnlyJson, field: str, *names: str) -> Iterator[str]:
    for name in names:
        value = holder.get(name, 0)
        if type(value) is not int or not 0 <= value <= MAX_COUNT:
            yield f"{field}.{name}: must be a whole number from 0 to {MAX_COUNT}"


def template_problems(template: ReadOnlyJson, field: str) -> Iterator[str]:
    if not read(template, "spec").get("containers"):
        yield f"{field}.spec.containers: must list at least one container"


def copy_status(job: MutableAnyJob, remote: AnyJob, *, without: tuple[str, ...] = ()) -> Json:
    """Gives the job the remote's status, less some conditions, and returns that status."""
    status: Json = clone(status_of(remote))
    job["status"] = status
    # The remote job's generations are not this one's.
    conditions = [
        {name: value for name, value in condition.items() if name != "observedGeneration"}
        for condition in status.pop("conditions", None) or ()
        if condition["type"] not in (RESUMED, *without)
    ]
    if conditions:
        status["conditions"] = conditions
    return status


def put_condition(
    job: MutableAnyJob, name: str, holds: bool, reason: str, message: str, now: float
) -> None:
    """A condition that changes goes last, where kubectl looks for a job's state."""
    if (find_condition(job, name) or {}).get("status") != str(holds):
        remove_condition(job, name)
        set_condition(job, Condition(name, holds, reason, message), now, observed=False)
