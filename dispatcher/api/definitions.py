"""The CustomResourceDefinitions, generated from the models."""

from dispatcher.api.conversion.schemas import v1beta1_version
from dispatcher.api.crds.admission_check import AdmissionCheck
from dispatcher.api.crds.base import Column, Resource
from dispatcher.api.crds.budget import Budget
from dispatcher.api.crds.cluster_queue import ClusterQueue
from dispatcher.api.crds.cohort import Cohort
from dispatcher.api.crds.local_queue import LocalQueue
from dispatcher.api.crds.multikueue import MultiKueueCluster, MultiKueueConfig
from dispatcher.api.crds.pod_job import PodJob
from dispatcher.api.crds.priority_class import WorkloadPriorityClass
from dispatcher.api.crds.provisioning import ProvisioningRequestConfig
from dispatcher.api.crds.resource_flavor import ResourceFlavor
from dispatcher.api.crds.schema import schema_of
from dispatcher.api.crds.templates import TEMPLATE_RESOURCES
from dispatcher.api.crds.topology import Topology
from dispatcher.api.crds.workload import Workload
from dispatcher.api.keys import INSTALLED
from dispatcher.api.kinds import CRD
from dispatcher.api.objects import Json

RESOURCES: tuple[type[Resource], ...] = (
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    LocalQueue,
    MultiKueueCluster,
    MultiKueueConfig,
    ProvisioningRequestConfig,
    ResourceFlavor,
    Topology,
    Workload,
    WorkloadPriorityClass,
)
OWN_RESOURCES: tuple[type[Resource], ...] = (Budget, PodJob)


def build_crds(*, conversion: Json | None, serve_v1beta1_workloads: bool) -> list[Json]:
    """`conversion` is the conversion webhook's clientConfig. None serves v1beta2 alone."""
    return [
        build_crd(
            resource, conversion if resource is not Workload or serve_v1beta1_workloads else None
        )
        for resource in RESOURCES
    ]


def build_template_crds() -> list[Json]:
    """kjob's kinds, which have one version."""
    return [build_crd(resource, None) for resource in TEMPLATE_RESOURCES]


def build_own_crds() -> list[Json]:
    """kfleet's own kinds, which have one version."""
    return [build_crd(resource, None) for resource in OWN_RESOURCES]


def build_crd(resource: type[Resource], conversion: Json | None) -> Json:
    kind = resource.api_kind
    stored = _stored_version(resource)
    spec: Json = {
        "group": kind.group,
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "names": {
            "kind": kind.name,
            "listKind": f"{kind.name}List",
            "plural": kind.plural,
            "singular": kind.name.lower(),
            "shortNames": list(resource.short_names),
        },
        "versions": [stored],
        "conversion": {"strategy": "None"},
    }
    if conversion is not None:
        spec["versions"].append(v1beta1_version(kind.name, stored))
        spec["conversion"] = {
            "strategy": "Webhook",
            "webhook": {"clientConfig": conversion, "conversionReviewVersions": ["v1"]},
        }
    return {
        "apiVersion": CRD.api_version,
        "kind": CRD.name,
        "metadata": {"name": f"{kind.plural}.{kind.group}", "labels": {INSTALLED: "true"}},
        "spec": spec,
    }


def _stored_version(resource: type[Resource]) -> Json:
    schema = schema_of(resource)
    schema["properties"].update(
        apiVersion={"type": "string"}, kind={"type": "string"}, metadata={"type": "object"}
    )
    version: Json = {
        "name": resource.api_kind.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        "additionalPrinterColumns": [_printer_column(column) for column in resource.columns],
    }
    if "status" in schema["properties"]:
        version["subresources"] = {"status": {}}
    if resource.selectable_fields:
        version["selectableFields"] = [{"jsonPath": path} for path in resource.selectable_fields]
    return version


def _printer_column(column: Column) -> Json:
    priority = {"priority": 1} if column.wide else {}
    return {"name": column.name, "type": column.type, "jsonPath": column.path, **priority}
