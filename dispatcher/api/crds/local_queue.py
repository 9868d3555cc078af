"""LocalQueue."""

from typing import Annotated

from dispatcher.api.crds.base import BY_NAME, IMMUTABLE, Column, Model, Resource, checked, size
from dispatcher.api.crds.common import ObjectName, Quantity, StopPolicy, Time
from dispatcher.api.crds.quotas import FairSharing, FairSharingStatus, QueueStatus
from dispatcher.api.kinds import LOCAL_QUEUE


class LocalQueueSpec(Model):
    cluster_queue: Annotated[ObjectName | None, checked(IMMUTABLE)] = None
    """The ClusterQueue whose quota this queue's Workloads use."""
    stop_policy: StopPolicy = "None"
    """Hold admits nothing more. HoldAndDrain also evicts what runs."""
    fair_sharing: FairSharing | None = None
    """This queue's claim against the other LocalQueues of its ClusterQueue."""


class LocalResourceUsage(Model):
    name: str
    total: Quantity | None = None


class LocalFlavorUsage(Model):
    name: ObjectName
    resources: Annotated[list[LocalResourceUsage], BY_NAME, size(0, 64)]


class UsageHistory(Model):
    consumed_resources: dict[str, Quantity]
    """Past usage, decayed by its half-life."""
    last_update: Time


class LocalFairSharingStatus(FairSharingStatus):
    admission_fair_sharing_status: UsageHistory | None = None


class LocalQueueStatus(QueueStatus):
    flavors_reservation: Annotated[list[LocalFlavorUsage] | None, BY_NAME, size(0, 64)] = None
    """Quota held by Workloads, admitted or not."""
    flavors_usage: Annotated[list[LocalFlavorUsage] | None, BY_NAME, size(0, 64)] = None
    """Quota held by admitted Workloads."""
    fair_sharing: LocalFairSharingStatus | None = None


class LocalQueue(Resource):
    """A namespace's entrance to a ClusterQueue. Jobs name it in their queue-name label."""

    spec: LocalQueueSpec | None = None
    status: LocalQueueStatus | None = None

    api_kind = LOCAL_QUEUE
    short_names = ("queue", "queues", "lq")
    columns = (
        Column("ClusterQueue", ".spec.clusterQueue"),
        Column("Pending Workloads", ".status.pendingWorkloads", "integer"),
        Column("Admitted Workloads", ".status.admittedWorkloads", "integer"),
    )
