"""AdmissionCheck."""

from typing import Annotated

from pydantic import Field

from dispatcher.api.crds.base import (
    AGE,
    IMMUTABLE,
    Column,
    Model,
    Resource,
    checked,
    condition_column,
    size,
)
from dispatcher.api.crds.common import ConditionsStatus, ObjectName, ShortName
from dispatcher.api.kinds import ADMISSION_CHECK


class ParametersReference(Model):
    api_group: ObjectName
    kind: Annotated[str, Field(max_length=63, pattern="^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$")]
    name: ShortName


class AdmissionCheckSpec(Model):
    controller_name: Annotated[str, size(1, 253), checked(IMMUTABLE)]
    """Who answers the check. kueue.x-k8s.io/multikueue sends the job to a worker cluster."""
    parameters: ParametersReference | None = None
    """The object that configures the check, such as a MultiKueueConfig."""


class AdmissionCheck(Resource):
    """A step that a Workload must pass between reserving quota and starting."""

    spec: AdmissionCheckSpec
    status: ConditionsStatus | None = None

    api_kind = ADMISSION_CHECK
    short_names = ("ac",)
    columns = (
        Column("Controller", ".spec.controllerName"),
        condition_column("Active", "Active"),
        AGE,
        condition_column("Message", "Active", "message", wide=True),
    )
