"""How close together a pod set's pods must run: its annotations, and its `topologyRequest`."""

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.validation.findings import quoted
from dispatcher.api.validation.labels import check_key

SLICE_AND_GROUP_FIELDS = (
    "podSetGroupName",
    "podSetSliceRequiredTopology",
    "podSetSliceSize",
    "podsetSliceRequiredTopologyConstraints",
)
UNSUPPORTED = "slices and groups of pod sets are not supported"

_LEVELS = {keys.REQUIRED_TOPOLOGY: "required", keys.PREFERRED_TOPOLOGY: "preferred"}
_MODES = {**_LEVELS, keys.UNCONSTRAINED_TOPOLOGY: "unconstrained"}
_SLICE_AND_GROUP_ANNOTATIONS = (
    "kueue.x-k8s.io/pod-index-offset",
    "kueue.x-k8s.io/podset-group-name",
    "kueue.x-k8s.io/podset-slice-required-topology",
    "kueue.x-k8s.io/podset-slice-required-topology-constraints",
    "kueue.x-k8s.io/podset-slice-size",
)


def request_of(template: Json) -> Json:
    """The part of a `topologyRequest` that the template's annotations give."""
    annotations = annotations_of(template)
    request: Json = {
        field: annotations[key] for key, field in _LEVELS.items() if annotations.get(key)
    }
    if annotations.get(keys.UNCONSTRAINED_TOPOLOGY) == "true":
        request["unconstrained"] = True
    return request


def topology_annotations(template: Json) -> dict[str, str]:
    annotations = annotations_of(template)
    names = (*_MODES, *_SLICE_AND_GROUP_ANNOTATIONS) if annotations else ()
    return {name: annotations[name] for name in names if name in annotations}


def closeness(request: Json | None) -> Json:
    """What a request demands, without the labels that only rank its pods."""
    if not request:
        return {}
    return {field: request[field] for field in _MODES.values() if request.get(field)}


def level_of(request: Json | None) -> str:
    """The required or preferred level; empty if there is neither."""
    return (request.get("required") or request.get("preferred") or "") if request else ""


def annotation_problems(template: Json) -> list[str]:
    annotations = annotations_of(template)
    if not annotations:
        return []
    problems = [
        f"annotation {key}: {UNSUPPORTED}"
        for key in _SLICE_AND_GROUP_ANNOTATIONS
        if key in annotations
    ]
    for key in _LEVELS:
        if key in annotations:
            problems += map(str, check_key(annotations[key], f"annotation {key}"))
    if (value := annotations.get(keys.UNCONSTRAINED_TOPOLOGY, "true")) not in ("true", "false"):
        problems.append(
            f'annotation {keys.UNCONSTRAINED_TOPOLOGY}: {quoted(value)} must be "true" or "false"'
        )
    asked = request_of(template)
    if len(asked) > 1:
        named = " and ".join(key for key, field in _MODES.items() if field in asked)
        problems.append(f"annotations {named} contradict each other; keep one")
    return problems


def request_problems(request: Json | None) -> list[str]:
    if not request:
        return []
    problems = [
        f"topologyRequest.{field}: {UNSUPPORTED}"
        for field in SLICE_AND_GROUP_FIELDS
        if field in request
    ]
    if len(asked := closeness(request)) > 1:
        problems.append(f"topologyRequest: {' and '.join(asked)} contradict each other; keep one")
    return problems
