"""Scalars and small structures that several kinds share."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, WithJsonSchema

from dispatcher.api.crds.base import ATOMIC, Keywords, Model, keyed_by, size
from dispatcher.api.formats.names import DNS_LABEL, DNS_SUBDOMAIN, LABEL_KEY

_NUMBER = r"([0-9]+(\.[0-9]*)?|\.[0-9]+)"

Int32: TypeAlias = Annotated[int, Keywords({"format": "int32"})]
Int64: TypeAlias = Annotated[int, Keywords({"format": "int64"})]
Count: TypeAlias = Annotated[Int32, Field(ge=0)]
Positive: TypeAlias = Annotated[Int32, Field(ge=1)]
Time: TypeAlias = Annotated[str, Keywords({"format": "date-time"})]
ObjectName: TypeAlias = Annotated[str, Field(max_length=253, pattern=f"^{DNS_SUBDOMAIN}$")]
ShortName: TypeAlias = Annotated[str, Field(max_length=63, pattern=f"^{DNS_LABEL}$")]
LabelKey: TypeAlias = Annotated[str, Field(max_length=317, pattern=f"^{LABEL_KEY}$")]
CheckName: TypeAlias = Annotated[str, size(1, 316)]
ClusterName: TypeAlias = Annotated[str, size(0, 256)]
Message: TypeAlias = Annotated[str, size(0, 32_768)]
StopPolicy: TypeAlias = Literal["None", "Hold", "HoldAndDrain"]
Quantity: TypeAlias = Annotated[
    int | str,
    WithJsonSchema(
        {
            "anyOf": [{"type": "integer"}, {"type": "string"}],
            "pattern": f"^[+-]?{_NUMBER}([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$",
            "x-kubernetes-int-or-string": True,
        }
    ),
]


class Condition(Model):
    type: Annotated[str, size(1, 316)]
    status: Literal["True", "False", "Unknown"]
    reason: Annotated[str, size(1, 1024)]
    """The cause in one word, for programs."""
    message: Message
    """The cause in a sentence, for people."""
    last_transition_time: Time
    """When the status last changed."""
    observed_generation: Annotated[Int64, Field(ge=0)] | None = None
    """The generation of the object that was judged."""


Conditions: TypeAlias = Annotated[list[Condition] | None, keyed_by("type"), size(0, 16)]


class ConditionsStatus(Model):
    conditions: Conditions = None
    """`Active` says whether the object can be used, and if not, why."""


class LabelRequirement(Model):
    key: str
    operator: str
    """In, NotIn, Exists or DoesNotExist."""
    values: Annotated[list[str] | None, ATOMIC] = None


class LabelSelector(Model):
    match_labels: dict[str, str] | None = None
    match_expressions: Annotated[list[LabelRequirement] | None, ATOMIC] = None


class Taint(Model):
    key: str
    value: str | None = None
    effect: str
    """NoSchedule, PreferNoSchedule or NoExecute."""
    time_added: Time | None = None


class Toleration(Model):
    key: str | None = None
    operator: str | None = None
    """Equal (the default) or Exists."""
    value: str | None = None
    effect: str | None = None
    toleration_seconds: Int64 | None = None


Taints: TypeAlias = Annotated[list[Taint] | None, ATOMIC, size(0, 8)]
Tolerations: TypeAlias = Annotated[list[Toleration] | None, ATOMIC, size(0, 8)]
