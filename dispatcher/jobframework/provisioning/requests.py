"""The ProvisioningRequest and the PodTemplates that one check needs for one reservation."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import POD_TEMPLATE, PROVISIONING_REQUEST, WORKLOAD
from dispatcher.api.objects import Json, annotations_of, key_of, name_of, owner_reference
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    Container,
    MutablePodTemplateSpec,
    ObjectMeta,
    PodSpec,
    PodTemplate,
    PodTemplateSpec,
    ProvisioningRequest,
    ProvisioningRequestConfigSpec,
    Quantity,
    Workload,
)
from dispatcher.integrations.references import containers_of
from dispatcher.jobframework.workload.matching import same_meaning
from dispatcher.jobframework.workload.requeue import eviction_count
from dispatcher.jobframework.workload.templates import assignments_of, on_its_flavors

_MAX_NAME = 253
_HASH_DIGITS = 10
_SCHEDULING_FIELDS = (
    "affinity",
    "nodeSelector",
    "overhead",
    "resourceClaims",
    "resources",
    "runtimeClassName",
    "tolerations",
    "topologySpreadConstraints",
)


@dataclass(slots=True)
class Group:
    """Pod sets that are asked for as one. The first lends its template."""

    pod_sets: list[str]
    template: PodTemplateSpec
    count: int


def request_name(workload: Workload, check: str) -> str:
    """Every reservation but the first follows an eviction, so none can use another's nodes."""
    return _shortened(f"{name_of(workload)}-{check}-{eviction_count(workload) + 1}")


def groups_of(
    view: ClusterView, workload: Workload, config: ProvisioningRequestConfigSpec
) -> list[Group]:
    """Empty if no pod needs a node from this check. Raises as `on_its_flavors` does."""
    assignments, managed = assignments_of(workload), set(config.get("managedResources") or ())
    policy = config.get("podSetMergePolicy")
    groups: list[Group] = []
    for pod_set in workload["spec"]["podSets"]:
        assignment = assignments.get(pod_set["name"], {})
        count = assignment.get("count", pod_set["count"])
        template = _as_a_pod(on_its_flavors(view, pod_set["template"], assignment))
        if count <= 0 or (managed and managed.isdisjoint(_resource_names(template))):
            continue
        alike = (group for group in groups if _may_merge(policy, group.template, template))
        if group := next(alike, None):
            group.pod_sets.append(pod_set["name"])
            group.count += count
        else:
            groups.append(Group([pod_set["name"]], template, count))
    return groups


def build_request(
    workload: Workload, name: str, config: ProvisioningRequestConfigSpec, groups: list[Group]
) -> ProvisioningRequest:
    spec: Json = {
        "provisioningClassName": config["provisioningClassName"],
        "podSets": [
            {"podTemplateRef": {"name": _template_name(name, group)}, "count": group.count}
            for group in groups
        ],
    }
    parameters = dict(config.get("parameters") or {}) | {
        key.removeprefix(keys.PROVISIONING_PARAMETER): value
        for key, value in annotations_of(workload).items()
        if key.startswith(keys.PROVISIONING_PARAMETER)
    }
    if parameters:
        spec["parameters"] = parameters
    return {
        "apiVersion": PROVISIONING_REQUEST.api_version,
        "kind": PROVISIONING_REQUEST.name,
        "metadata": _metadata(workload, name),
        "spec": spec,
    }


def build_templates(workload: Workload, request: str, groups: list[Group]) -> list[PodTemplate]:
    return [
        {
            "apiVersion": POD_TEMPLATE.api_version,
            "kind": POD_TEMPLATE.name,
            "metadata": _metadata(workload, _template_name(request, group)),
            "template": group.template,
        }
        for group in groups
    ]


def template_names(request: ProvisioningRequest) -> list[str]:
    return [pod_set["podTemplateRef"]["name"] for pod_set in request["spec"]["podSets"]]


def _template_name(request: str, group: Group) -> str:
    return _shortened(f"ppt-{request}-{group.pod_sets[0]}")


def _shortened(name: str) -> str:
    if len(name) <= _MAX_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_HASH_DIGITS]
    return f"{name[: _MAX_NAME - _HASH_DIGITS - 1].rstrip('.')}-{digest}"


def _metadata(workload: Workload, name: str) -> ObjectMeta:
    return {
        "namespace": key_of(workload)[0],
        "name": name,
        "labels": {keys.MANAGED: "true"},
        "ownerReferences": [owner_reference(WORKLOAD, workload)],
    }


def _as_a_pod(template: MutablePodTemplateSpec) -> PodTemplateSpec:
    """Edits the template into one that is valid alone, and that requests what its pods will."""
    volumes = {volume.get("name") for volume in template["spec"].get("volumes") or ()}
    spec = template["spec"]
    for container in (*(spec.get("initContainers") or []), *(spec.get("containers") or [])):
        resources = container.get("resources") or {}
        if limits := resources.get("limits"):
            resources["requests"] = limits | (resources.get("requests") or {})
        # An operator may add the volume later, as JobSet does for its volume claim policies.
        if mounts := container.get("volumeMounts"):
            container["volumeMounts"] = [mount for mount in mounts if mount.get("name") in volumes]
    return template


def _requests(holder: PodSpec | Container) -> Mapping[str, Quantity]:
    return (holder.get("resources") or {}).get("requests") or {}


def _resource_names(template: PodTemplateSpec) -> set[str]:
    holders: tuple[PodSpec | Container, ...] = (template["spec"], *containers_of(template["spec"]))
    return {name for holder in holders for name in _requests(holder)}


def _may_merge(policy: str | None, first: PodTemplateSpec, second: PodTemplateSpec) -> bool:
    if policy == "IdenticalWorkloadSchedulingRequirements":
        return same_meaning(_requirements(first), _requirements(second))
    return policy == "IdenticalPodTemplates" and same_meaning(first, second)


def _requirements(template: PodTemplateSpec) -> Json:
    spec = template["spec"]
    return {field: spec.get(field) for field in _SCHEDULING_FIELDS} | {
        group: [
            {"requests": _requests(container), "restartPolicy": container.get("restartPolicy")}
            for container in containers or ()
        ]
        for group, containers in (
            ("init", spec.get("initContainers")),
            ("main", spec.get("containers")),
        )
    }
