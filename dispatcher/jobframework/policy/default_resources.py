"""Writes a namespace's LimitRange defaults into a job's pod templates.

Kubernetes gives those defaults to pods, on the cluster where they run. A worker does not have the
manager's LimitRanges, so the defaults go in the job. Its pods then request what the team is charged
for, and the worker's queue charges the same.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from dispatcher.api.formats.quantity import QuantityError, parse_quantity
from dispatcher.api.objects import Json
from dispatcher.api.types import AnyJob, LimitRange, MutableAnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import reach, read

_GROUPS = ("initContainers", "containers")


@dataclass(frozen=True, slots=True)
class Defaults:
    requests: Json
    limits: Json

    @staticmethod
    def of(limit_ranges: Iterable[LimitRange]) -> "Defaults":
        """The first LimitRange that has a default for a resource decides it."""
        requests: Json = {}
        limits: Json = {}
        for limit_range in limit_ranges:
            for item in read(limit_range, "spec").get("limits") or ():
                if item.get("type") == "Container":
                    requests = read(item, "defaultRequest") | requests
                    limits = read(item, "default") | limits
        return Defaults(requests, limits)


def add_defaults(
    job_kind: JobKind, job: MutableAnyJob, old: AnyJob | None, defaults: Defaults
) -> None:
    """Edits the job. An edit leaves alone a template whose resources it does not change."""
    if not (defaults.requests or defaults.limits):
        return
    before = job_kind.pod_templates(old) if old else {}
    for name, template in job_kind.editable_templates(job).items():
        spec = read(template, "spec")
        if name not in before or _resources(spec) != _resources(read(before[name], "spec")):
            _add_to_pod(spec, defaults)
    job_kind.save_templates(job)


def _add_to_pod(spec: Json, defaults: Defaults) -> None:
    # A request or a limit for the whole pod takes the place of its containers' defaults.
    of_pod = set()
    for resource in defaults.requests:
        requests = read(spec, "resources", "requests")
        limit = read(spec, "resources", "limits").get(resource)
        if _amount(requests.get(resource)) == 0:
            requests.pop(resource, None)
            if _amount(limit) == 0:
                continue
            if not any(_requests_some(container, resource) for container in _containers(spec)):
                reach(spec, "resources", "requests")[resource] = limit
        of_pod.add(resource)
    for container in _containers(spec):
        for resource, default in defaults.requests.items():
            if resource not in of_pod:
                _add_request(container, resource, default)
        for resource, default in defaults.limits.items():
            if resource not in of_pod and _amount(_limit(container, resource)) == 0:
                reach(container, "resources", "limits")[resource] = default


def _add_request(container: Json, resource: str, default: str) -> None:
    """A request of zero would be charged nothing, so it counts as no request."""
    if _requests_some(container, resource):
        return
    # Only CPU and memory can be used without a request. Zero of a device means none.
    stated = resource in read(container, "resources", "requests")
    if stated and resource not in ("cpu", "memory"):
        return
    limit = _limit(container, resource)
    if _amount(limit) == 0:
        read(container, "resources", "limits").pop(resource, None)
    elif (_amount(limit) or 0) < parse_quantity(default):
        default = str(limit)
    reach(container, "resources", "requests")[resource] = default


def _requests_some(container: Json, resource: str) -> bool:
    """A container with a limit and no request asks for its limit."""
    requests = read(container, "resources", "requests")
    return _amount(requests.get(resource, _limit(container, resource))) != 0


def _limit(container: Json, resource: str) -> object:
    return read(container, "resources", "limits").get(resource)


def _amount(quantity: object) -> Fraction | None:
    """Zero if it is absent. None if it is malformed, which validation then reports."""
    try:
        return Fraction(0) if quantity is None else parse_quantity(str(quantity))
    except QuantityError:
        return None


def _containers(spec: Json) -> list[Json]:
    groups = (spec[group] for group in _GROUPS if isinstance(spec.get(group), list))
    return [container for group in groups for container in group if isinstance(container, dict)]


def _resources(spec: Json) -> list[Json]:
    return [read(holder, "resources") for holder in (spec, *_containers(spec))]
