"""How close together a pod set's pods must run: its annotations, and its `topologyRequest`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from os.path import commonprefix
from typing import Self

from dispatcher.api import keys
from dispatcher.api.formats import slices
from dispatcher.api.formats.findings import quoted
from dispatcher.api.formats.names import check_key
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of
from dispatcher.api.types import (
    HasMetadata,
    MutableDomainNames,
    MutableLevelValues,
    MutableTopologyAssignment,
    MutableTopologyRequest,
    MutableTopologySlice,
    TopologyAssignment,
    TopologyRequest,
)

_LEVELS = {keys.REQUIRED_TOPOLOGY: "required", keys.PREFERRED_TOPOLOGY: "preferred"}
_MODES = {**_LEVELS, keys.UNCONSTRAINED_TOPOLOGY: "unconstrained"}


def request_of(template: HasMetadata) -> MutableTopologyRequest:
    """The part of a `topologyRequest` that the template's annotations give."""
    annotations = annotations_of(template)
    if not annotations:
        return {}
    request = slices.read_annotations(annotations)
    if level := annotations.get(keys.REQUIRED_TOPOLOGY):
        request["required"] = level
    if level := annotations.get(keys.PREFERRED_TOPOLOGY):
        request["preferred"] = level
    if annotations.get(keys.UNCONSTRAINED_TOPOLOGY) == "true":
        request["unconstrained"] = True
    return request


def topology_annotations(template: HasMetadata) -> dict[str, str]:
    annotations = annotations_of(template)
    names = (*_MODES, *slices.ANNOTATIONS) if annotations else ()
    return {name: annotations[name] for name in names if name in annotations}


def closeness(request: TopologyRequest | None) -> Json:
    """What a request demands, without the labels that only rank its pods."""
    if not request:
        return {}
    return {field: value for field in _MODES.values() if (value := request.get(field))}


def level_of(request: TopologyRequest | None) -> str:
    """The required or preferred level; empty if there is neither."""
    return (request.get("required") or request.get("preferred") or "") if request else ""


def named_levels(request: TopologyRequest | None) -> list[str]:
    """The level of the whole pod set, if any, and then those of its slices."""
    levels = (level_of(request), *(layer.level for layer in slices.slices_of(request)))
    return list(filter(None, levels))


def needs_topology(request: TopologyRequest | None) -> bool:
    return bool(request and (closeness(request) or slices.slices_of(request)))


def annotation_problems(template: HasMetadata) -> list[str]:
    annotations = annotations_of(template)
    if not annotations:
        return []
    problems = list(slices.annotation_problems(annotations))
    for key in _LEVELS:
        if key in annotations:
            problems += map(str, check_key(annotations[key], f"annotation {key}"))
    if (value := annotations.get(keys.UNCONSTRAINED_TOPOLOGY, "true")) not in ("true", "false"):
        problems.append(
            f'annotation {keys.UNCONSTRAINED_TOPOLOGY}: {quoted(value)} must be "true" or "false"'
        )
    asked = closeness(request_of(template))
    if len(asked) > 1:
        named = " and ".join(key for key, field in _MODES.items() if field in asked)
        problems.append(f"annotations {named} contradict each other; keep one")
    return problems


def request_problems(request: TopologyRequest | None) -> list[str]:
    if len(asked := closeness(request)) > 1:
        return [f"topologyRequest: {' and '.join(asked)} contradict each other; keep one"]
    return []


_MAX_DOMAINS_PER_SLICE = 100_000

Values = tuple[str, ...]
"""Names a domain: the value of each level's node label."""


@dataclass(frozen=True, slots=True)
class Domains:
    """Where the pods of one pod set go."""

    levels: tuple[str, ...]
    counts: tuple[tuple[Values, int], ...]
    """In the order of the pods' ranks. A domain may come up more than once."""

    @classmethod
    def read(cls, assignment: TopologyAssignment) -> Self:
        domains = decode_slices(assignment["slices"])
        counts = tuple((tuple(domain["values"]), domain["count"]) for domain in domains)
        return cls(tuple(assignment["levels"]), counts)

    def to_json(self) -> MutableTopologyAssignment:
        domains = [{"values": values, "count": count} for values, count in self.counts]
        return {"levels": list(self.levels), "slices": encode_slices(domains)}

    def totals(self) -> dict[Values, int]:
        totals: dict[Values, int] = {}
        for values, count in self.counts:
            totals[values] = totals.get(values, 0) + count
        return totals


def encode_slices(domains: Sequence[Json]) -> list[MutableTopologySlice]:
    """Each domain has `values`, one for each level, and a `count` of pods. The order is kept."""
    return [
        _encode_slice(domains[start : start + _MAX_DOMAINS_PER_SLICE])
        for start in range(0, len(domains), _MAX_DOMAINS_PER_SLICE)
    ]


def _encode_slice(domains: Sequence[Json]) -> MutableTopologySlice:
    counts = [domain["count"] for domain in domains]
    levels = zip(*(domain["values"] for domain in domains), strict=False)
    return {
        "domainCount": len(domains),
        "valuesPerLevel": [_encode_level(values) for values in levels],
        "podCounts": {"universal": counts[0]} if len(set(counts)) == 1 else {"individual": counts},
    }


def _encode_level(values: Sequence[str]) -> MutableLevelValues:
    if len(set(values)) == 1:
        return {"universal": values[0]}
    prefix = commonprefix(values)  # noqa: RUF071 - text, not paths
    rests = [value.removeprefix(prefix) for value in values]
    suffix = commonprefix([rest[::-1] for rest in rests])[::-1]  # noqa: RUF071 - text, not paths
    names: MutableDomainNames = {"roots": [rest.removesuffix(suffix) for rest in rests]}
    if prefix:
        names["prefix"] = prefix
    if suffix:
        names["suffix"] = suffix
    return {"individual": names}


def decode_slices(encoded: Sequence[ReadOnlyJson]) -> list[Json]:
    return [domain for one_slice in encoded for domain in _decode_slice(one_slice)]


def _decode_slice(one_slice: ReadOnlyJson) -> list[Json]:
    """Trusts the lists and not `domainCount`, so a wrong count cannot fail or fill the memory."""
    levels, counts = one_slice["valuesPerLevel"], one_slice["podCounts"]
    lists = [level["individual"]["roots"] for level in levels if "individual" in level]
    size = len(lists[0] if lists else counts.get("individual", [1]))
    columns = [_decode_level(level, size) for level in levels]
    pods = counts.get("individual") or repeat(counts.get("universal", 1), size)
    return [
        {"values": values, "count": count} for count, *values in zip(pods, *columns, strict=False)
    ]


def _decode_level(level: ReadOnlyJson, size: int) -> list[str]:
    if (names := level.get("individual")) is None:
        return [level.get("universal", "")] * size
    return [f"{names.get('prefix', '')}{root}{names.get('suffix', '')}" for root in names["roots"]]
