"""The other objects that a job's pods refer to, and the storage that they write."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple, cast

from dispatcher.api.kinds import (
    CONFIG_MAP,
    PERSISTENT_VOLUME_CLAIM,
    RESOURCE_CLAIM_TEMPLATE,
    SECRET,
    SERVICE_ACCOUNT,
    Kind,
)
from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.types import Container, MutablePodTemplateSpec, PodSpec, PodTemplateSpec

MAX_REFERENCES = 32
"""ConfigMaps and Secrets, together. The record of a placement names each."""

# Every cluster has its own, with its own certificate authority.
_PER_CLUSTER = ("kube-root-ca.crt", "openshift-service-ca.crt")
_TOO_LONG_A_NAME = 254
_HOLDS_NO_DATA = ("Socket", "CharDevice")


class Need(IntEnum):
    OPTIONAL = 0
    FOR_PULLING = 1
    """A pod starts without it if its node can pull the image some other way."""
    REQUIRED = 2


class Reference(NamedTuple):
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name} {self.name}"


class _Mention(NamedTuple):
    kind: Kind
    holder: ReadOnlyJson
    field: str = "name"
    need: Need = Need.REQUIRED

    @property
    def reference(self) -> Reference:
        return Reference(self.kind, str(self.holder[self.field])[:_TOO_LONG_A_NAME])


def references_of(templates: Iterable[PodTemplateSpec]) -> dict[Reference, Need]:
    found: dict[Reference, Need] = {}
    for mention in _mentions(templates):
        need = Need.OPTIONAL if mention.holder.get("optional") else mention.need
        found[mention.reference] = max(need, found.get(mention.reference, need))
    return found


def rename(templates: Iterable[MutablePodTemplateSpec], names: Mapping[Reference, str]) -> None:
    """Edits the templates in place."""
    for mention in list(_mentions(templates)):
        if name := names.get(mention.reference):
            cast(Json, mention.holder)[mention.field] = name


def excess(references: Iterable[Reference]) -> str:
    counted = (CONFIG_MAP, SECRET, RESOURCE_CLAIM_TEMPLATE)
    count = sum(reference.kind in counted for reference in references)
    if count <= MAX_REFERENCES:
        return ""
    return (
        f"its pods refer to {count} ConfigMaps and Secrets, and a job that is dispatched may refer "
        f"to {MAX_REFERENCES} at most"
    )


def written_storage(templates: Iterable[PodTemplateSpec]) -> list[str]:
    """The names of claims, and the host paths, that some container mounts for writing."""
    found: dict[str, None] = {}
    for template in templates:
        spec = template.get("spec") or {}
        for volume in spec.get("volumes") or ():
            if (storage := _writable(volume)) and _is_written(spec, volume.get("name")):
                found[storage] = None
    return list(found)


def mounted_storage(templates: Iterable[PodTemplateSpec]) -> list[str]:
    """As `written_storage`, with what is only read."""
    volumes = [volume for template in templates for volume in template["spec"].get("volumes") or ()]
    claims = [(volume.get("persistentVolumeClaim") or {}).get("claimName") for volume in volumes]
    return list(filter(None, [*claims, *map(_writable, volumes)]))


def _writable(volume: ReadOnlyJson) -> str | None:
    if claim := volume.get("persistentVolumeClaim"):
        return None if claim.get("readOnly") else claim.get("claimName")
    host = volume.get("hostPath") or {}
    return None if host.get("type") in _HOLDS_NO_DATA else host.get("path")


def _is_written(spec: PodSpec, volume_name: str | None) -> bool:
    return any(
        mount.get("name") == volume_name and not mount.get("readOnly")
        for container in containers_of(spec)
        for mount in (
            *(container.get("volumeMounts") or ()),
            *(container.get("volumeDevices") or ()),
        )
    )


def containers_of(spec: PodSpec) -> list[Container]:
    return [*(spec.get("initContainers") or ()), *(spec.get("containers") or ())]


def _mentions(templates: Iterable[PodTemplateSpec]) -> Iterator[_Mention]:
    for template in templates:
        for mention in _in_pod(template.get("spec") or {}):
            name = mention.holder.get(mention.field)
            if name and not (mention.kind is CONFIG_MAP and name in _PER_CLUSTER):
                yield mention


def _in_pod(spec: PodSpec) -> Iterator[_Mention]:
    for volume in spec.get("volumes") or ():
        yield from _in_volume(volume)
    for container in containers_of(spec):
        for source in container.get("envFrom") or ():
            yield from _either(source, "configMapRef", "secretRef")
        for variable in container.get("env") or ():
            if value_from := variable.get("valueFrom"):
                yield from _either(value_from, "configMapKeyRef", "secretKeyRef")
    for secret in spec.get("imagePullSecrets") or ():
        yield _Mention(SECRET, secret, need=Need.FOR_PULLING)
    for claim in spec.get("resourceClaims") or ():
        yield _Mention(RESOURCE_CLAIM_TEMPLATE, claim, "resourceClaimTemplateName")
    field = "serviceAccountName" if spec.get("serviceAccountName") else "serviceAccount"
    if spec.get(field, "default") != "default":
        yield _Mention(SERVICE_ACCOUNT, spec, field)


def _in_volume(volume: ReadOnlyJson) -> Iterator[_Mention]:
    for driver, source in volume.items():
        if not isinstance(source, dict):
            continue
        if driver == "configMap":
            yield _Mention(CONFIG_MAP, source)
        elif driver == "persistentVolumeClaim":
            yield _Mention(PERSISTENT_VOLUME_CLAIM, source, "claimName")
        elif driver == "projected":
            for projected in source.get("sources") or ():
                yield from _either(projected, "configMap", "secret")
        elif "secretName" in source:
            yield _Mention(SECRET, source, "secretName")
        elif credentials := source.get("secretRef") or source.get("nodePublishSecretRef"):
            yield _Mention(SECRET, credentials)


def _either(source: ReadOnlyJson, config_map_field: str, secret_field: str) -> Iterator[_Mention]:
    for kind, field in ((CONFIG_MAP, config_map_field), (SECRET, secret_field)):
        if holder := source.get(field):
            yield _Mention(kind, holder)
