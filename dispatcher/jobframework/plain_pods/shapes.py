"""What the pods of one role have in common, and what each has for itself."""

from collections.abc import Sequence
from hashlib import sha256

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.topology import topology_annotations
from dispatcher.api.objects import Json, ReadOnlyJson, clone, editable
from dispatcher.api.types import Pod, PodTemplateSpec

OWN_GATES = (keys.ADMISSION_GATE, keys.TOPOLOGY_GATE)

_CONTAINERS = ("initContainers", "containers")
_CHARGED = ("resourceClaims", "runtimeClassName")
_PERSONAL_IN_CONTAINER = ("command", "args", "workingDir")
_SET_BY_EACH_CLUSTER = ("priority", "preemptionPolicy", "overhead", "serviceAccount", "nodeName")
_TOKEN_VOLUME = "kube-api-access-"


def gates_of(pod: Pod | PodTemplateSpec) -> list[str]:
    return [gate["name"] for gate in pod["spec"].get("schedulingGates") or ()]


def template_of(pod: Pod) -> Json:
    """The pod as it was submitted, without what its cluster's admission has added."""
    spec: Json = dict(editable(pod["spec"]))
    for field in (*_SET_BY_EACH_CLUSTER, "schedulingGates", "ephemeralContainers"):
        spec.pop(field, None)
    if spec.get("serviceAccountName") == "default":
        del spec["serviceAccountName"]
    spec.get("nodeSelector", {}).pop(keys.VIRTUAL_NODE, None)
    _drop_token(spec, "volumes")
    for field in _CONTAINERS:
        for container in spec.get(field) or ():
            _drop_token(container, "volumeMounts")
    annotations = topology_annotations(pod)
    return (
        {"metadata": {"annotations": annotations}, "spec": spec} if annotations else {"spec": spec}
    )


def _drop_token(holder: Json, field: str) -> None:
    entries = holder.pop(field, None) or ()
    if kept := [entry for entry in entries if not entry["name"].startswith(_TOKEN_VOLUME)]:
        holder[field] = kept


def role_of(pod: Pod) -> str:
    """A digest of all but the pod's host name, commands and literal variables."""
    template = template_of(pod)
    spec = template["spec"]
    spec.pop("hostname", None)
    for field in _CONTAINERS:
        for container in spec.get(field) or ():
            for name in _PERSONAL_IN_CONTAINER:
                container.pop(name, None)
            container["env"] = [
                entry for entry in container.get("env") or () if "valueFrom" in entry
            ]
    return sha256(orjson.dumps(template, option=orjson.OPT_SORT_KEYS)).hexdigest()[:8]


def personalized(template: ReadOnlyJson, pod: Pod) -> Json:
    """The spec of a pod's copy: its role's, as dispatch has edited that, with its own parts."""
    spec: Json = clone(template["spec"])
    own: ReadOnlyJson = pod["spec"]
    _take(spec, own, ("hostname",))
    for field in _CONTAINERS:
        originals = {container["name"]: container for container in own.get(field) or ()}
        for container in spec.get(field) or ():
            if original := originals.get(container["name"]):
                _take(container, original, _PERSONAL_IN_CONTAINER)
                sent = {entry["name"]: entry for entry in container.get("env") or ()}
                container["env"] = [
                    sent.get(entry["name"], entry) if "valueFrom" in entry else entry
                    for entry in original.get("env") or ()
                ]
    return spec


def _take(target: Json, source: ReadOnlyJson, fields: tuple[str, ...]) -> None:
    for field in fields:
        target.pop(field, None)
        if field in source:
            target[field] = source[field]


def is_paid_for(pod: Pod, template: PodTemplateSpec) -> bool:
    """Whether the template, which is what was charged, covers all that the pod would use."""
    own: ReadOnlyJson = pod["spec"]
    charged: ReadOnlyJson = template["spec"]
    selector = own.get("nodeSelector") or {}
    return (
        _requests(own) == _requests(charged)
        and all((own.get(field) or None) == (charged.get(field) or None) for field in _CHARGED)
        and all(
            _are_covered(own.get(field) or (), charged.get(field) or ()) for field in _CONTAINERS
        )
        and all(
            selector.get(label, value) == value
            for label, value in (charged.get("nodeSelector") or {}).items()
        )
    )


def _are_covered(containers: Sequence[ReadOnlyJson], charged: Sequence[ReadOnlyJson]) -> bool:
    """The order counts, as an init container runs beside the sidecars that are listed before it."""
    names = [container["name"] for container in containers]
    matching = [container for container in charged if container["name"] in names]
    return names == [container["name"] for container in matching] and all(
        own.get("restartPolicy") == paid.get("restartPolicy")
        and _requests(own).items() <= _requests(paid).items()
        for own, paid in zip(containers, matching, strict=True)
    )


def _requests(holder: ReadOnlyJson) -> ReadOnlyJson:
    return (holder.get("resources") or {}).get("requests") or {}
