"""MultiKueueConfig and MultiKueueCluster."""

from typing import Annotated, Literal

from dispatcher.api.crds.base import (
    AGE,
    ATOMIC,
    DISTINCT,
    Column,
    Model,
    Resource,
    checked,
    condition_column,
    rule,
    size,
)
from dispatcher.api.crds.common import ClusterName, ConditionsStatus
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.reports import fleet_view


class MultiKueueConfigSpec(Model):
    clusters: Annotated[list[ClusterName], ATOMIC, size(1, 20), checked(DISTINCT)]
    """MultiKueueClusters, in order of preference."""
    quota_management: Literal["Manual", "Automated"] | None = None
    """Automated makes the manager's quota follow the sum of the workers' quotas."""


class MultiKueueConfig(Resource):
    """The workers that race for the jobs of a dispatching queue."""

    spec: MultiKueueConfigSpec

    api_kind = MULTIKUEUE_CONFIG
    short_names = ("mkconf",)
    columns = (Column("Clusters", ".spec.clusters"), AGE)


class KubeConfig(Model):
    location_type: Literal["Secret", "Path"] = "Secret"
    location: Annotated[str, size(1, 256)]
    """A Secret in the manager's namespace with the key `kubeconfig`, or a file's path."""


class ClusterProfileReference(Model):
    name: Annotated[str, size(1, 256)]


class ClusterSource(Model):
    kube_config: KubeConfig | None = None
    """Where the worker's address and credentials are kept."""
    cluster_profile_ref: ClusterProfileReference | None = None
    """Accepted for compatibility with Kueue. kfleet does not act on it."""

    rules = (
        rule(
            "has(self.kubeConfig) != has(self.clusterProfileRef)",
            "needs exactly one of kubeConfig and clusterProfileRef",
        ),
    )


class MultiKueueClusterSpec(Model):
    cluster_source: ClusterSource
    """How to reach the worker."""


class MultiKueueCluster(Resource):
    """A worker cluster."""

    spec: MultiKueueClusterSpec
    status: ConditionsStatus | None = None

    api_kind = MULTIKUEUE_CLUSTER
    short_names = ("mkc",)
    columns = (
        condition_column("Active", "Active"),
        condition_column("Reason", "Active", "reason"),
        condition_column("State", fleet_view.SCHEDULABLE, "reason"),
        condition_column("Version", fleet_view.KUBERNETES, "message"),
        condition_column("Runs", fleet_view.VIEW, "reason"),
        condition_column("Jobs", fleet_view.JOBS, "message"),
        condition_column("Usage", fleet_view.USAGE, "message"),
        AGE,
        condition_column("Since", "Active", "lastTransitionTime", wide=True),
        condition_column("Gates", fleet_view.PREEMPTION_GATES, "reason", wide=True),
        condition_column("Message", "Active", "message", wide=True),
    )
