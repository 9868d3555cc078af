"""ProvisioningRequestConfig."""

from typing import Annotated, Literal

from dispatcher.api.crds.base import (
    AGE,
    EMPTY_BY_DEFAULT,
    SET,
    Column,
    Model,
    Resource,
    keyed_by,
    size,
)
from dispatcher.api.crds.common import Int32, LabelKey, ObjectName
from dispatcher.api.kinds import PROVISIONING_REQUEST_CONFIG


class RetryStrategy(Model):
    backoff_limit_count: Int32 = 3
    """How often a failed request is retried before the Workload is deactivated."""
    backoff_base_seconds: Int32 = 60
    """The first wait. Each later one is twice as long."""
    backoff_max_seconds: Int32 = 1800
    """The longest wait."""


class NodeSelectorUpdate(Model):
    key: LabelKey
    value_from_provisioning_class_detail: Annotated[str, size(1, 32_768)]
    """The entry of the request's provisioningClassDetails that gives the label's value."""


class PodSetUpdates(Model):
    node_selector: Annotated[list[NodeSelectorUpdate] | None, keyed_by("key"), size(0, 8)] = None


class ProvisioningRequestConfigSpec(Model):
    provisioning_class_name: ObjectName
    """The autoscaler's way of providing the nodes."""
    parameters: Annotated[dict[str, Annotated[str, size(0, 255)]] | None, size(0, 100)] = None
    """Passed on in every request."""
    managed_resources: Annotated[list[str] | None, SET, size(0, 100)] = None
    """Nodes are requested only for pod sets that use one of these. Empty means all pod sets."""
    retry_strategy: Annotated[RetryStrategy | None, EMPTY_BY_DEFAULT] = None
    pod_set_updates: PodSetUpdates | None = None
    """Steers the pods to the nodes that were provided."""
    pod_set_merge_policy: (
        Literal["IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements"] | None
    ) = None
    """Which pod sets are alike enough to be requested as one."""


class ProvisioningRequestConfig(Resource):
    """How an admission check asks the cluster autoscaler for nodes."""

    spec: ProvisioningRequestConfigSpec

    api_kind = PROVISIONING_REQUEST_CONFIG
    short_names = ("prc",)
    columns = (Column("Class", ".spec.provisioningClassName"), AGE)
