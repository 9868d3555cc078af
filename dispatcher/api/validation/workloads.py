"""Workloads that are written by hand. No schema has vouched for the shape of their templates."""

from collections.abc import Iterator

from dispatcher.api.formats.findings import Finding, Findings
from dispatcher.api.formats.names import check_key, check_labels
from dispatcher.api.formats.slices import pod_set_problems
from dispatcher.api.kinds import PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import Json, ReadOnlyJson, size_problem, stored_size
from dispatcher.api.types import PodSet, Workload
from dispatcher.api.validation.quotas import check_quantity

_CLASS_GROUPS = {kind.name: kind.group for kind in (PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS)}


class _ShapeError(Exception):
    def __init__(self, field: str, expected: str) -> None:
        self.finding = Finding(field, f"must be {expected}")


def check_workload(workload: Workload) -> Findings:
    spec = workload["spec"]
    if too_large := size_problem("the Workload", stored_size(workload)):
        yield Finding("spec", too_large)
    pod_sets = spec.get("podSets") or ()
    for index, pod_set in enumerate(pod_sets):
        yield from _check_pod_set(pod_set, f"spec.podSets[{index}]")
    # A warning, as a job that the webhook never saw must still get a Workload that says why.
    yield from (Finding("spec.podSets", text, warning=True) for text in pod_set_problems(pod_sets))
    flexible = [index for index, pod_set in enumerate(pod_sets) if "minCount" in pod_set]
    for index in flexible[1:]:
        yield Finding(f"spec.podSets[{index}].minCount", "only one pod set may have a minCount")
    if reference := spec.get("priorityClassRef"):
        if reference["group"] != (group := _CLASS_GROUPS[reference["kind"]]):
            yield Finding("spec.priorityClassRef.group", f"must be {group} for this kind")
        if "priority" not in spec:
            yield Finding("spec.priority", "must be set when a priority class is named")


def _check_pod_set(pod_set: PodSet, field: str) -> Findings:
    if pod_set.get("minCount", 0) > (count := pod_set.get("count", 1)):
        yield Finding(f"{field}.minCount", f"must not be above the count, {count}")
    try:
        yield from _check_template(pod_set["template"], f"{field}.template")
    except _ShapeError as error:
        yield error.finding


def _check_template(template: ReadOnlyJson, field: str) -> Findings:
    metadata, at = _map(template, "metadata", field)
    yield from check_labels(*_map(metadata, "labels", at))
    spec, at = _map(template, "spec", field)
    yield from check_labels(*_map(spec, "nodeSelector", at))
    yield from _check_amounts(*_map(spec, "overhead", at))
    _map(spec, "affinity", at)
    list(_entries(spec, "tolerations", at))
    holders = [(spec, at), *_entries(spec, "initContainers", at), *_entries(spec, "containers", at)]
    for holder, holder_field in holders:
        resources, resources_field = _map(holder, "resources", holder_field)
        for name in ("requests", "limits"):
            yield from _check_amounts(*_map(resources, name, resources_field))


def _check_amounts(amounts: Json, field: str) -> Findings:
    for resource, quantity in amounts.items():
        at = f"{field}[{resource[:317]}]"
        yield from check_key(resource, field)
        yield from check_quantity(resource, quantity, at)
        if resource == "pods":
            yield Finding(at, "cannot be requested; pods are counted from the pod set's count")


def _map(parent: ReadOnlyJson, name: str, field: str) -> tuple[Json, str]:
    value = parent.get(name)
    if not isinstance(value, dict | None):
        raise _ShapeError(f"{field}.{name}", "a map")
    return value or {}, f"{field}.{name}"


def _entries(parent: ReadOnlyJson, name: str, field: str) -> Iterator[tuple[Json, str]]:
    value = parent.get(name)
    if not isinstance(value, list | None):
        raise _ShapeError(f"{field}.{name}", "a list")
    for index, entry in enumerate(value or ()):
        if not isinstance(entry, dict):
            raise _ShapeError(f"{field}.{name}[{index}]", "a map")
        yield entry, f"{field}.{name}[{index}]"
