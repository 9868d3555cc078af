"""Picks the fields of an object that go into its snapshot, and from there to a worker.

Metadata never does: `kubectl apply` repeats a Secret's data in an annotation, and controllers act
on labels.
"""

import orjson

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, SECRET, SERVICE, Kind
from dispatcher.api.objects import Json, labels_of
from dispatcher.api.types import Object, Service

MAX_BYTES = 4 << 20

_SERVICE_KEY = "service.json"
_PORT_FIELDS = ("name", "port", "protocol", "appProtocol", "targetPort")
# A cluster fills in, or lets nodes join by, a Secret of these types.
_ACTIVE_TYPES = ("kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")
# The remote job has another UID.
_UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")


def may_propagate(kind: Kind, original: Json) -> bool:
    """Whether the object's label lets it go. A Secret must opt in, and a ConfigMap may opt out."""
    mark = labels_of(original).get(keys.TRAVEL)
    return kind is SERVICE or mark == "true" or (kind is CONFIG_MAP and mark is None)


def why_invalid(kind: Kind, original: Json) -> str:
    """Returns why the object cannot be propagated, as text to follow its kind and name."""
    spec = original.get("spec") or {}
    if kind is SERVICE and not (spec.get("clusterIP") == "None" and spec.get("selector")):
        return "cannot travel, as it needs `clusterIP: None` and a selector"
    return ""


def snapshot_content(kind: Kind, original: Json) -> Json:
    if kind is not SERVICE:
        return _data_of(original)
    return {"immutable": True, "data": {_SERVICE_KEY: orjson.dumps(_headless(original)).decode()}}


def remote_content(kind: Kind, snapshot: Json, pod_labels: dict[str, str]) -> Json | None:
    """Returns the fields of the object to create on a worker, or None for a damaged snapshot."""
    if kind is not SERVICE:
        return _data_of(snapshot)
    try:
        service = _headless(orjson.loads(snapshot["data"][_SERVICE_KEY]))
    except (KeyError, ValueError, TypeError, AttributeError):
        return None
    service["spec"]["selector"] |= pod_labels
    return service


def size_of(kind: Kind, content: Json) -> int:
    """Returns the size of a ConfigMap's or a Secret's data in bytes, after base64 decoding."""
    data, binary = content.get("data") or {}, content.get("binaryData") or {}
    if kind is SECRET:
        data, binary = {}, data
    text_bytes = sum(len(value.encode()) for value in data.values())
    return text_bytes + sum(len(value.rstrip("=")) * 3 // 4 for value in binary.values())


def _data_of(obj: Object) -> Json:
    content = {field: obj[field] for field in ("data", "binaryData", "type") if obj.get(field)}
    if content.get("type") in _ACTIVE_TYPES:
        content["type"] = "Opaque"
    return {"immutable": True, **content}


def _headless(service: Service) -> Json:
    spec = service["spec"]
    selector = {key: value for key, value in spec["selector"].items() if key not in _UID_LABELS}
    ports = [
        {field: port[field] for field in _PORT_FIELDS if field in port}
        for port in spec.get("ports") or ()
    ]
    early = bool(spec.get("publishNotReadyAddresses"))
    fields = {"selector": selector, "ports": ports, "publishNotReadyAddresses": early}
    return {"spec": {"clusterIP": "None", **fields}}
