"""WorkloadPriorityClass."""

from typing import Annotated

from dispatcher.api.crds.base import Column, Resource, size
from dispatcher.api.crds.common import Int32
from dispatcher.api.kinds import WORKLOAD_PRIORITY_CLASS


class WorkloadPriorityClass(Resource):
    """A priority for queueing and preemption that leaves the pods' own priority alone."""

    value: Int32
    """Higher goes first."""
    description: Annotated[str | None, size(0, 2048)] = None
    """When to use this class."""

    api_kind = WORKLOAD_PRIORITY_CLASS
    short_names = ("wpc",)
    columns = (Column("Value", ".value", "integer"),)
