"""Picks the fields of an object that go into its snapshot, and from there to a worker.

Metadata is never copied: `kubectl apply` repeats a Secret's data in an annotation, and
controllers act on labels.
"""

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import RESOURCE_CLAIM_TEMPLATE, SECRET, SERVICE, Kind
from dispatcher.api.objects import Json, ReadOnlyJson, labels_of
from dispatcher.api.types import ConfigMap, Object, Secret, Service

MAX_BYTES = 4 << 20

_DATA_FIELDS = ("data", "binaryData", "type")
_CLAIM_KEY = "claim-template.json"
_SERVICE_KEY = "service.json"
_SERVICE_SHAPE = {"spec": {"selector": {str: str}, "ports": [dict]}}
_PORT_FIELDS = ("name", "port", "protocol", "appProtocol", "targetPort")
# A cluster would fill in a Secret of these types, or let nodes join with it. Copies are Opaque.
_ACTIVE_TYPES = ("kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token")
# The remote job has another UID.
_UID_LABELS = ("batch.kubernetes.io/controller-uid", "controller-uid")


def may_propagate(kind: Kind, original: Object) -> bool:
    """Whether the object's label allows it. A Secret must opt in, and others may opt out."""
    label = labels_of(original).get(keys.TRAVEL)
    return kind is SERVICE or label == "true" or (kind is not SECRET and label is None)


def why_invalid(service: Service) -> str:
    """Returns why the Service cannot be propagated, as text to follow its kind and name."""
    spec = service.get("spec") or {}
    if spec.get("clusterIP") == "None" and spec.get("selector"):
        return ""
    return "cannot be propagated, as it needs `clusterIP: None` and a selector"


def service_snapshot(service: Service) -> Json:
    """Returns the fields of the ConfigMap that is a Service's snapshot."""
    return {"immutable": True, "data": {_SERVICE_KEY: orjson.dumps(_headless(service)).decode()}}


def claim_template_snapshot(template: ReadOnlyJson) -> Json:
    """Returns the fields of the ConfigMap that is a ResourceClaimTemplate's snapshot."""
    return {"immutable": True, "data": {_CLAIM_KEY: orjson.dumps(template["spec"]).decode()}}


def remote_content(
    kind: Kind, snapshot: ConfigMap | Secret, pod_labels: dict[str, str]
) -> Json | None:
    """Returns the fields of the object to create on a worker, or None for a damaged snapshot."""
    if kind is RESOURCE_CLAIM_TEMPLATE:
        spec = parse_json((snapshot.get("data") or {}).get(_CLAIM_KEY, ""), {"spec": dict})
        return {"spec": spec} if spec else None
    if kind is not SERVICE:
        return data_of(snapshot)
    stored = parse_json((snapshot.get("data") or {}).get(_SERVICE_KEY, ""), _SERVICE_SHAPE)
    if stored is None or "selector" not in stored.get("spec", {}):
        return None
    service = _headless(stored)
    service["spec"]["selector"] |= pod_labels
    return service


def size_of(kind: Kind, content: ReadOnlyJson) -> int:
    """Returns the size of a ConfigMap's or a Secret's data in bytes, after base64 decoding."""
    data, binary = content.get("data") or {}, content.get("binaryData") or {}
    if kind is SECRET:
        data, binary = {}, data
    text_bytes = sum(len(value.encode()) for value in data.values())
    return text_bytes + sum(len(value.rstrip("=")) * 3 // 4 for value in binary.values())


def data_of(obj: ConfigMap | Secret) -> Json:
    """Returns the fields of a ConfigMap or Secret that go into its snapshot, or on to a worker."""
    content = {field: value for field in _DATA_FIELDS if (value := obj.get(field))}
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
