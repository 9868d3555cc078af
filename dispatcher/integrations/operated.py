"""What the kinds that come with a CRD and an operator have in common."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import cast

from dispatcher.api.conditions import (
    Condition,
    find_condition,
    is_true,
    remove_condition,
    set_condition,
)
from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, ReadOnlyJson, clone, status_of
from dispatcher.api.types import AnyJob, MutableAnyJob, StatusCondition
from dispatcher.api.workloads import MAX_POD_SETS
from dispatcher.integrations.kind import RESUMED, JobKind, Outcome

SUSPENDED = "Suspended"
FAILED = "Failed"
MAX_COUNT = 2**31 - 1
_MAX_NAME = 63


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
        return bool(read(job, *self.controls).get(self.suspend_field))

    def set_suspended(self, job: MutableAnyJob, suspended: bool) -> None:
        reach(job, *self.controls)[self.suspend_field] = suspended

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

    def ended_at(self, job: AnyJob) -> float | None:
        ended = (self.ending(job) or {}).get("lastTransitionTime")
        return parse_time(ended) if ended else None

    def expires_at(self, job: AnyJob) -> float | None:
        seconds: int | None = read(job, *self.controls).get("ttlSecondsAfterFinished")
        ended = self.ended_at(job)
        return None if seconds is None or ended is None else ended + seconds

    def managed_by(self, job: AnyJob) -> str | None:
        *holder, field = self.managed_by_path
        controller: str | None = read(job, *holder).get(field)
        return None if controller in (self.operator, "") else controller

    def set_managed_by(self, job: MutableAnyJob, controller: str) -> None:
        *holder, field = self.managed_by_path
        reach(job, *holder)[field] = controller

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        *holder, field = self.managed_by_path
        read(job, *holder).pop(field, None)
        # A worker that deleted the job before its result was read would have it run again.
        self.run_policy(job).pop("ttlSecondsAfterFinished", None)

    def run_policy(self, job: AnyJob) -> Json:
        return read(job, *self.controls)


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


def maps_in(holder: ReadOnlyJson, field: str) -> list[Json]:
    """The maps in a list. Whatever else stands there is left for the schema to refuse."""
    items = holder.get(field)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def quote_quantities(job: MutableAnyJob) -> None:
    """Turns `cpu: 0.5` into text. A Job takes such a number, but a CRD's schema refuses it."""
    pending: list[object] = [job.get("spec")]
    while pending:
        holder = pending.pop()
        if isinstance(holder, list):
            pending += holder
        elif isinstance(holder, dict):
            pending += holder.values()
            containers = (*maps_in(holder, "containers"), *maps_in(holder, "initContainers"))
            stated = [read(container, "resources") for container in containers]
            for resources in (*stated, read(holder, "resourcesPerNode")):
                for amounts in (read(resources, "requests"), read(resources, "limits")):
                    amounts |= {name: repr(n) for name, n in amounts.items() if type(n) is float}


def count_of(holder: ReadOnlyJson, field: str, default: int) -> int:
    """A count, or the default if it is absent or is one that `count_problems` reports."""
    value = holder.get(field)
    return value if type(value) is int and value >= 0 else default


def name_problems(names: Mapping[str, str]) -> Iterator[str]:
    """Checks the names of a job's pod sets, which are given by the field that each comes from."""
    if len(names) > MAX_POD_SETS:
        yield f"spec: has {len(names)} pod sets, and a Workload holds {MAX_POD_SETS} at most"
        return
    seen = set()
    for field, name in names.items():
        if len(name) > _MAX_NAME or not re.fullmatch(DNS_LABEL, name):
            yield f"{field}: names a pod set, so it must be up to 63 letters, digits and '-'"
        elif name in seen:
            yield f"{field}: another pod set is already named {name}"
        seen.add(name)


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
