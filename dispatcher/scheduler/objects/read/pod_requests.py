"""Computes the effective resource requests of one pod from its template.

A template has had none of the defaults that a real Pod gets, so they are applied here, in the API
server's order: a container's own limits first, and then the namespace's LimitRanges.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from dispatcher.api import types
from dispatcher.api.formats.quantity import QuantityError, format_amount, parse_quantity, to_amount
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_request_fields

Quantities: TypeAlias = dict[str, Fraction]
ResourceList: TypeAlias = Mapping[str, int | str]
"""Quantities by resource, as a Kubernetes object states them."""


@dataclass(frozen=True, slots=True)
class _Resources:
    owner: str
    requests: Quantities
    limits: Quantities
    sidecar: bool = False


def pod_requests(
    spec: types.PodSpec,
    limit_ranges: Sequence[types.LimitRangeItem] = (),
    runtime_overhead: ResourceList | None = None,
) -> Quantities:
    """Returns the pod's requests. `limit_ranges` are the `spec.limits` items of its namespace."""
    check_request_fields(spec)
    for_containers = [item for item in limit_ranges if item.get("type") == "Container"]
    containers = [
        _container(container, for_containers) for container in spec.get("containers") or ()
    ]
    initial = [
        _container(container, for_containers) for container in spec.get("initContainers") or ()
    ]
    requests = _peak(containers, initial, "requests")
    limits = _peak(containers, initial, "limits")
    _apply_pod_level(spec, requests, limits)
    for item in limit_ranges:
        if item.get("type") == "Pod":
            _check_bounds(_Resources("the pod", requests, limits), item)
    return add(requests, _read(spec.get("overhead") or runtime_overhead, "overhead"))


def add(first: Quantities, second: Quantities) -> Quantities:
    total = dict(first)
    for name, value in second.items():
        total[name] = total[name] + value if name in total else value
    return total


def _largest(first: Quantities, second: Quantities) -> Quantities:
    return first | {name: max(value, first.get(name, value)) for name, value in second.items()}


def _read(resources: ResourceList | None, field: str) -> Quantities:
    quantities = {}
    for name, text in (resources or {}).items():
        try:
            value = parse_quantity(text if isinstance(text, str | int | float) else repr(text))
        except QuantityError as error:
            raise RequestError(f"{field}[{name}]: {error}") from None
        if value < 0:
            raise RequestError(f"{field}[{name}] is negative ({text})")
        quantities[name] = value
    return quantities


def _container(
    container: types.Container, limit_ranges: Sequence[types.LimitRangeItem]
) -> _Resources:
    owner = f"container {container.get('name', '')!r}"
    given = container.get("resources") or {}
    limits = _read(given.get("limits"), f"{owner}: resources.limits")
    requests = limits | _read(given.get("requests"), f"{owner}: resources.requests")
    for item in limit_ranges:
        limits = _read(item.get("default"), "LimitRange default") | limits
        requests = _read(item.get("defaultRequest"), "LimitRange defaultRequest") | requests
    resources = _Resources(owner, requests, limits, container.get("restartPolicy") == "Always")
    for name, limit in limits.items():
        if requests.get(name, limit) > limit:
            raise RequestError(
                f"{owner} requests {_show(name, requests[name])} of {name}, "
                f"above its limit of {_show(name, limit)}"
            )
    for item in limit_ranges:
        _check_bounds(resources, item)
    return resources


def _peak(containers: Iterable[_Resources], initial: Iterable[_Resources], side: str) -> Quantities:
    """Returns the most that is needed at once. A sidecar runs beside all later containers."""
    running: Quantities = {}
    starting: Quantities = {}
    for container in initial:
        together = add(running, getattr(container, side))
        if container.sidecar:
            running = together
        else:
            starting = _largest(starting, together)
    for container in containers:
        running = add(running, getattr(container, side))
    return _largest(running, starting)


def _apply_pod_level(spec: types.PodSpec, requests: Quantities, limits: Quantities) -> None:
    given, containers = spec.get("resources") or {}, dict(requests)
    for name, limit in _read(given.get("limits"), "resources.limits").items():
        if name.startswith("hugepages-"):
            requests[name] = limits[name] = limit
        elif name in ("cpu", "memory"):
            limits[name] = limit
            requests.setdefault(name, limit)
    for name, request in _read(given.get("requests"), "resources.requests").items():
        if name in ("cpu", "memory") or name.startswith("hugepages-"):
            requests[name] = max(request, containers.get(name, request))


def _check_bounds(resources: _Resources, item: types.LimitRangeItem) -> None:
    lowest = _read(item.get("min"), "LimitRange min")
    highest = _read(item.get("max"), "LimitRange max")
    for verb, values in (("requests", resources.requests), ("is limited to", resources.limits)):
        for name, value in values.items():
            if value < lowest.get(name, value):
                broken = f"below the LimitRange minimum of {_show(name, lowest[name])}"
            elif value > highest.get(name, value):
                broken = f"above the LimitRange maximum of {_show(name, highest[name])}"
            else:
                continue
            raise RequestError(f"{resources.owner} {verb} {_show(name, value)} of {name}, {broken}")
    for name, ratio in _read(item.get("maxLimitRequestRatio"), "LimitRange ratio").items():
        request, limit = resources.requests.get(name), resources.limits.get(name)
        if request and limit and limit > request * ratio:
            raise RequestError(
                f"the {name} limit of {resources.owner} is more than {float(ratio):g} times its "
                "request, the LimitRange's maxLimitRequestRatio"
            )


def _show(resource: str, value: Fraction) -> str:
    return format_amount(resource, to_amount(resource, value))
