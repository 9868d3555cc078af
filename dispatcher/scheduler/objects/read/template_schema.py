"""Checks the JSON types of the pod template fields that admission reads.

The Workload CRD has no schema for pod templates, so one written by hand can hold anything. After
these checks, the rest of the scheduler may rely on the template's types.
"""

from collections.abc import Mapping
from typing import TypeAlias

_Schema: TypeAlias = "type[str] | tuple[_Schema] | Mapping[str, _Schema]"
"""`str`, a list's item schema in a tuple, or an object's schema for each field."""

_ANY_KEY = "*"
_STRINGS: _Schema = {_ANY_KEY: str}
_RESOURCES: _Schema = {"requests": {}, "limits": {}}
_CONTAINERS: _Schema = ({"resources": _RESOURCES},)
_REQUIREMENTS: _Schema = ({"key": str, "operator": str, "values": (str,)},)
_TERMS: _Schema = ({"matchExpressions": _REQUIREMENTS, "matchFields": _REQUIREMENTS},)
_REQUESTS: Mapping[str, _Schema] = {
    "containers": _CONTAINERS,
    "initContainers": _CONTAINERS,
    "resources": _RESOURCES,
    "overhead": {},
    "runtimeClassName": str,
}
_TEMPLATE: _Schema = {
    "metadata": {"annotations": _STRINGS},
    "spec": {
        **_REQUESTS,
        "nodeSelector": _STRINGS,
        "resourceClaims": ({"resourceClaimTemplateName": str},),
        "tolerations": ({"key": str, "operator": str, "value": str, "effect": str},),
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": _TERMS}
            }
        },
    },
}


class RequestError(ValueError):
    """A pod cannot run, whatever quota it gets. The message names the field."""


def check_template(template: object) -> None:
    """Raises RequestError if a field that admission reads has the wrong type."""
    _check(template, _TEMPLATE, "template")


def check_request_fields(pod_spec: object) -> None:
    """Raises RequestError if a field that adds to the pod's requests has the wrong type."""
    _check(pod_spec, _REQUESTS, "spec")


def _check(value: object, schema: _Schema, path: str) -> None:
    if isinstance(schema, type):
        if not isinstance(value, schema):
            raise RequestError(f"{path} must be a string")
    elif isinstance(schema, tuple):
        if not isinstance(value, list):
            raise RequestError(f"{path} must be a list")
        for index, item in enumerate(value):
            _check(item, schema[0], f"{path}[{index}]")
    elif not isinstance(value, dict):
        raise RequestError(f"{path} must be an object")
    else:
        for name, item in value.items():
            # As in Kubernetes, a field that is null counts as absent.
            if name in schema and item is not None:
                _check(item, schema[name], f"{path}.{name}")
            elif _ANY_KEY in schema:
                _check(item, schema[_ANY_KEY], f"{path}[{name}]")
