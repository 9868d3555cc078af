"""The job that stands for a plain Pod, or for a group of them, in queues and on workers."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import WithJsonSchema

from dispatcher.api.crds.base import (
    AGE,
    ATOMIC,
    BY_NAME,
    Column,
    Model,
    Resource,
    condition_column,
    rule,
    size,
    unchanged,
)
from dispatcher.api.crds.common import Conditions, Count, Int32, Positive, ShortName
from dispatcher.api.kinds import POD_JOB
from dispatcher.api.workloads import MAX_POD_SETS

_Template: TypeAlias = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]


class PodRole(Model):
    name: ShortName
    count: Positive
    template: _Template
    """What the role's pods have in common. Each keeps its own commands and literal variables."""


class PodJobSpec(Model):
    roles: Annotated[list[PodRole], BY_NAME, size(1, MAX_POD_SETS)]
    pod_uid: str | None = None
    """The UID of the one Pod that it stands for. A group has none."""
    serving: bool | None = None
    """Whether the group never ends, and its pods are always replaced."""
    suspend: bool | None = None
    managed_by: str | None = None

    rules = (rule(unchanged("managedBy"), "is immutable", "managedBy"),)


class PodRecord(Model):
    member: str
    """The UID of the user's Pod."""
    name: str
    uid: str
    """The UID of the pod that was let run for it. No second one ever is."""
    role: str
    phase: Literal["Active", "Stopping", "Succeeded", "Failed", "Lost"]
    """A pod is Lost if it was deleted before it had finished."""
    exit_code: Int32 | None = None
    final: bool | None = None
    """Whether the pod is not retriable in its group."""


class PodJobStatus(Model):
    conditions: Conditions = None
    active: Count | None = None
    ready: Count | None = None
    pods: Annotated[list[PodRecord] | None, ATOMIC] = None


class PodJob(Resource):
    """A plain Pod or a pod group, as a job. kfleet creates and deletes it with the pods."""

    spec: PodJobSpec
    status: PodJobStatus | None = None

    api_kind = POD_JOB
    short_names = ()
    columns = (
        Column("Active", ".status.active", "integer"),
        condition_column("Complete", "Complete"),
        condition_column("Failed", "Failed"),
        AGE,
    )
