"""Quota, its use and fair sharing, as ClusterQueues, LocalQueues and Cohorts state them."""

from typing import Annotated, TypeAlias

from dispatcher.api.crds.base import ATOMIC, BY_NAME, Model, size
from dispatcher.api.crds.common import Conditions, Int32, Int64, ObjectName, Quantity


class ResourceQuota(Model):
    name: str
    """The resource, such as cpu or nvidia.com/gpu."""
    nominal_quota: Quantity
    """The amount that is guaranteed."""
    borrowing_limit: Quantity | None = None
    """The most that may be used above the nominal quota. Unset means no limit."""
    lending_limit: Quantity | None = None
    """The most of the nominal quota that others may use while it is idle. Unset means all."""


class FlavorQuotas(Model):
    name: ObjectName
    """A ResourceFlavor."""
    resources: Annotated[list[ResourceQuota], BY_NAME, size(1, 64)]
    """One entry for each of the group's coveredResources, in the same order."""


class ResourceGroup(Model):
    covered_resources: Annotated[list[str], ATOMIC, size(1, 64)]
    """Resources that a pod set must take from one and the same flavor."""
    flavors: Annotated[list[FlavorQuotas], BY_NAME, size(1, 64)]
    """Tried in this order."""


ResourceGroups: TypeAlias = Annotated[list[ResourceGroup] | None, ATOMIC, size(0, 16)]


class FairSharing(Model):
    weight: Quantity = 1
    """Twice the weight earns twice the share. A weight of 0 always comes last."""


class FairSharingStatus(Model):
    weighted_share: Int64
    """The largest borrowed fraction of any resource, in thousandths, divided by the weight."""


class QueueStatus(Model):
    conditions: Conditions = None
    """`Active` says whether the queue admits Workloads, and if not, why."""
    pending_workloads: Int32 | None = None
    """Workloads that wait for quota."""
    reserving_workloads: Int32 | None = None
    """Workloads that hold quota."""
    admitted_workloads: Int32 | None = None
    """Workloads that hold quota and have passed their admission checks."""
