"""Slices and groups of pod sets: their annotations, and their fields in a `topologyRequest`.

A slice is a run of consecutive ranks that must share a domain. A group is a pod set with one pod,
the leader, and a second pod set, which share a flavor and a domain.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from dispatcher.api import keys
from dispatcher.api.formats.findings import quoted
from dispatcher.api.formats.names import check_key
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.types import MutableTopologyRequest, PodSet, TopologyRequest

ANNOTATIONS = (
    keys.POD_INDEX_OFFSET,
    keys.POD_SET_GROUP,
    keys.SLICE_CONSTRAINTS,
    keys.SLICE_SIZE,
    keys.SLICE_TOPOLOGY,
)

_MAX_LAYERS = 3
_LIMIT = 2**31


class Slice(NamedTuple):
    level: str
    size: int


def slices_of(request: TopologyRequest | None) -> tuple[Slice, ...]:
    """The layers of slices that a request asks for, widest first."""
    if not request:
        return ()
    if layers := request.get("podsetSliceRequiredTopologyConstraints"):
        return tuple(Slice(layer["topology"], layer["size"]) for layer in layers)
    level, size = request.get("podSetSliceRequiredTopology"), request.get("podSetSliceSize", 0)
    return (Slice(level, size),) if level and size > 0 else ()


def group_of(request: TopologyRequest | None) -> str:
    return request.get("podSetGroupName", "") if request else ""


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None


def read_annotations(annotations: Mapping[str, str]) -> MutableTopologyRequest:
    """Leaves out the malformed ones, which `annotation_problems` reports."""
    request: MutableTopologyRequest = {}
    if group := annotations.get(keys.POD_SET_GROUP):
        request["podSetGroupName"] = group
    if level := annotations.get(keys.SLICE_TOPOLOGY):
        request["podSetSliceRequiredTopology"] = level
    if size := whole_number(annotations.get(keys.SLICE_SIZE)):
        request["podSetSliceSize"] = size
    if layers := _layers(annotations.get(keys.SLICE_CONSTRAINTS)):
        request["podsetSliceRequiredTopologyConstraints"] = [
            {"topology": level, "size": size} for level, size in layers
        ]
    return request


def _layers(text: str | None) -> list[Slice]:
    listed = parse_json(text, [{"topology": str, "size": int}]) if text else None
    if not listed or len(listed) > _MAX_LAYERS:
        return []
    layers = [Slice(layer.get("topology", ""), layer.get("size", 0)) for layer in listed]
    return layers if all(level and 0 < size < _LIMIT for level, size in layers) else []


def annotation_problems(annotations: Mapping[str, str]) -> Iterator[str]:
    def wrong(key: str, form: str) -> str:
        return f"annotation {key}: {quoted(annotations[key])} must be {form}"

    for key, least in ((keys.SLICE_SIZE, 1), (keys.POD_INDEX_OFFSET, 0)):
        number = whole_number(annotations.get(key))
        if key in annotations and (number is None or number < least):
            yield wrong(key, f"a whole number from {least}")
    if (level := annotations.get(keys.SLICE_TOPOLOGY)) is not None:
        yield from map(str, check_key(level, f"annotation {keys.SLICE_TOPOLOGY}"))
    if keys.SLICE_CONSTRAINTS in annotations and not _layers(annotations[keys.SLICE_CONSTRAINTS]):
        example = '{"topology": "example.com/rack", "size": 4}'
        yield wrong(keys.SLICE_CONSTRAINTS, f"a JSON list of 1 to {_MAX_LAYERS} such as {example}")
    group = annotations.get(keys.POD_SET_GROUP)
    if group is not None and (not group or group.isdigit()):
        yield wrong(keys.POD_SET_GROUP, "a name that is not a number")


def pod_set_problems(pod_sets: Sequence[PodSet]) -> Iterator[str]:
    """Checks the slices and groups in the `topologyRequest`s of a Workload's pod sets."""
    groups: dict[str, list[PodSet]] = {}
    for pod_set in pod_sets:
        if request := pod_set.get("topologyRequest"):
            name = pod_set.get("name", "main")
            for problem in _slice_problems(request, pod_set.get("count", 1)):
                yield f"pod set {name}: {problem}"
            if group := group_of(request):
                groups.setdefault(group, []).append(pod_set)
    for group, members in groups.items():
        if problem := _group_problem(members):
            yield f"pod set group {quoted(group)}: {problem}"


def _slice_problems(request: TopologyRequest, count: int) -> Iterator[str]:
    has_level, has_size = "podSetSliceRequiredTopology" in request, "podSetSliceSize" in request
    slices = slices_of(request)
    if request.get("podsetSliceRequiredTopologyConstraints") and (has_level or has_size):
        yield "slice constraints exclude a single slice level and size; keep one or the other"
    elif has_level != has_size or (has_size and not slices):
        yield "a slice needs both a level and a size of at least 1"
    if slices and 0 < count < slices[0].size:
        yield f"its slices of {slices[0].size} pods are larger than its {count} pods"
    if len({layer.level for layer in slices}) < len(slices):
        yield "each of its slice constraints must name another level"
    for wider, narrower in pairwise(slices):
        if wider.size % narrower.size:
            yield f"a slice of {wider.size} pods cannot be divided into slices of {narrower.size}"


def _group_problem(members: Sequence[PodSet]) -> str:
    if len(members) != 2:
        return f"must have exactly two pod sets, and has {len(members)}"
    if all(pod_set.get("count", 1) != 1 for pod_set in members):
        return "one of its two pod sets must have a single pod"
    first, second = (
        (request.get("required"), request.get("preferred"))
        for request in (pod_set["topologyRequest"] for pod_set in members)
    )
    if first != second or not any(first):
        return "both of its pod sets must require, or both prefer, the same level"
    return ""
