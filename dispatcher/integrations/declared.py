"""A kind of job that is described by data: where its fields are, and how its status is read.

A definition is JSON in the form of an entry of `kfleet.jobKinds`, which
`dispatcher/api/config/job_kinds.py` validates. A path is a list of keys joined by dots.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from dispatcher.api.conditions import Condition, find_condition, remove_condition, set_condition
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.types import AnyJob, MutableAnyJob, PodSet, PodTemplateSpec, StatusCondition
from dispatcher.integrations.kind import RankLabels
from dispatcher.integrations.operated import (
    FAILED,
    OperatedKind,
    copy_status,
    count_of,
    count_problems,
    name_problems,
    reach,
    read,
    template_problems,
)

_EVERY = "*"


@dataclass(frozen=True, slots=True)
class _Source:
    """Where one pod set is in a job. The paths of `entry` start at `holder`."""

    name: str
    holder: ReadOnlyJson
    prefix: str
    """The path to `holder`, for messages."""
    entry: ReadOnlyJson

    @property
    def template(self) -> PodTemplateSpec:
        return cast(PodTemplateSpec, read(self.holder, *self.entry["template"].split(".")))

    @property
    def count(self) -> int:
        *parents, field = self.entry.get("count", "").split(".")
        return count_of(read(self.holder, *parents), field, self.entry.get("defaultCount", 1))

    def problems(self) -> Iterator[str]:
        yield from template_problems(self.template, self.prefix + self.entry["template"])
        if path := self.entry.get("count"):
            *parents, field = path.split(".")
            where = (self.prefix + ".".join(parents)).rstrip(".")
            yield from count_problems(read(self.holder, *parents), where, field)


def _value_at(holder: ReadOnlyJson, path: str) -> object:
    *parents, field = path.split(".")
    return read(holder, *parents).get(field)


def _sources(job: AnyJob, entry: ReadOnlyJson) -> Iterator[_Source]:
    if not (path := entry.get("each")):
        if _value_at(job, entry["template"]) is not None:
            yield _Source(entry["name"], job, "", entry)
        return
    items = _value_at(job, path)
    if isinstance(items, dict):
        for key in sorted(items):
            yield _Source(key.lower(), read(items, key), f"{path}.{key}.", entry)
    elif isinstance(items, list):
        for index, item in enumerate(items):
            holder = item if isinstance(item, dict) else {}
            name = str(_value_at(holder, entry.get("nameField", "name")) or "").lower()
            yield _Source(name, holder, f"{path}[{index}].", entry)


def _holders(value: object, steps: list[str]) -> Iterator[Json]:
    """The maps at a path, in which `*` stands for every item of a list or a map."""
    if not steps:
        yield from [value] if isinstance(value, dict) else []
    elif steps[0] == _EVERY and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _holders(item, steps[1:])
    elif isinstance(value, dict):
        yield from _holders(value.get(steps[0]), steps[1:])


def _matches(job: AnyJob, test: ReadOnlyJson) -> list[tuple[Json, str]]:
    """Each map and key that passes a test of a field."""
    *parents, field = test["field"].split(".")
    values = test.get("values")
    return [
        (holder, field)
        for holder in _holders(job, parents)
        if (holder.get(field) in values if values else holder.get(field))
    ]


def _holds(job: AnyJob, test: ReadOnlyJson) -> bool:
    if name := test.get("condition"):
        return bool((find_condition(job, name) or {}).get("status") == test.get("status", "True"))
    return "field" in test and bool(_matches(job, test))


def _falsify(job: MutableAnyJob, test: ReadOnlyJson) -> None:
    """A count stays as a zero, because the kind's schema may require it."""
    if "field" in test:
        for holder, field in _matches(job, test):
            if isinstance(holder[field], int):
                holder[field] = type(holder[field])()
            else:
                del holder[field]
    elif _holds(job, test):
        remove_condition(job, test["condition"])


def _can_be_set(test: ReadOnlyJson) -> bool:
    return "condition" in test or ("values" in test and _EVERY not in test["field"])


def _set_at(job: MutableAnyJob, path: str, value: str) -> None:
    *parents, field = path.split(".")
    reach(job, *parents)[field] = value


class DeclaredKind(OperatedKind):
    """Its operator may label its pods in any way, so a start gives them the job's UID."""

    success = "Succeeded"
    marks_pods = True
    takes_conditions = False

    def __init__(self, definition: ReadOnlyJson, kind: Kind | None = None) -> None:
        """`kind` is for a built-in kind, which the rest of the code already names."""
        self.definition = definition
        if kind is None:
            group, _, version = definition["apiVersion"].partition("/")
            kind = Kind(group, version, definition["kind"], definition["plural"], True, add_on=True)
        self.kind = kind
        self.framework = f"{kind.group}/{kind.name.lower()}"
        self.operator = definition.get("operator", "")
        self.can_be_dispatched = "managedBy" in definition
        self.holds_sidecar = _can_be_set(definition.get("failed", {}))
        *controls, self.suspend_field = definition["suspend"].split(".")
        self.controls = tuple(controls)

    @property
    def managed_by_path(self) -> tuple[str, ...]:
        return tuple(self.definition.get("managedBy", "spec.managedBy").split("."))

    def _sources(self, job: AnyJob) -> list[_Source]:
        return [source for entry in self.definition["podSets"] for source in _sources(job, entry)]

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return [
            {"name": source.name, "count": source.count, "template": source.template}
            for source in self._sources(job)
        ]

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return {source.name: source.template for source in self._sources(job)}

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        label = self.definition.get("indexLabel")
        return RankLabels(label) if label else None

    def problems(self, job: AnyJob) -> list[str]:
        sources = self._sources(job)
        if not sources:
            paths = (entry.get("each") or entry["template"] for entry in self.definition["podSets"])
            return [f"{' or '.join(paths)}: must be set, as the job has no pods without it"]
        names = {source.prefix.rstrip(".") or source.name: source.name for source in sources}
        return [
            *(problem for source in sources for problem in source.problems()),
            *name_problems(names),
        ]

    def dispatch_problems(self, job: AnyJob) -> list[str]:
        if self.can_be_dispatched:
            return []
        return [
            f"a {self.kind.name} cannot be dispatched, as its entry in kfleet.jobKinds names no "
            "managedBy field. Choose a queue that runs jobs on this cluster"
        ]

    def is_active(self, job: AnyJob) -> bool:
        return _holds(job, self.definition.get("active", {})) and self.ending(job) is None

    def pods_ready(self, job: AnyJob) -> bool:
        test = self.definition.get("ready") or self.definition.get("active")
        return _holds(job, test) if test else not self.is_suspended(job)

    def ending(self, job: AnyJob) -> StatusCondition | None:
        for name, key in ((self.success, "succeeded"), (FAILED, "failed")):
            test = self.definition.get(key, {})
            if _holds(job, test):
                ending = find_condition(job, test.get("condition", "")) or {}
                if path := self.definition.get("message"):
                    ending = {**ending, "message": str(_value_at(job, path) or "")}
                return {**ending, "type": name}
        return None

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        copy_status(job, remote)

    def mark_failed(self, job: MutableAnyJob, reason: str, message: str, now: float) -> None:
        self.mirror_no_pods(job, now)
        _falsify(job, self.definition["succeeded"])
        test = self.definition["failed"]
        if name := test.get("condition"):
            condition = set_condition(
                job, Condition(name, True, reason, message), now, observed=False
            )
            condition["status"] = test.get("status", "True")
        else:
            _set_at(job, test["field"], test["values"][0])
        if (path := self.definition.get("message", "")).startswith("status."):
            _set_at(job, path, message)

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        for key in ("active", "ready"):
            _falsify(job, self.definition.get(key, {}))
