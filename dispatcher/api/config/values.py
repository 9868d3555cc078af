"""The base of every section of the configuration, and the types of its values."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.formats.sizes import parse_size
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.objects import Json

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
    )


def _positive(seconds: float) -> float:
    if seconds <= 0:
        raise ValueError("must be longer than 0s")
    return seconds


def _quantity(value: Any) -> str:
    if parse_quantity(str(value)) < 0:
        raise ValueError("must not be negative")
    return str(value)


def _matching(pattern: str, longest: int, meaning: str) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > longest or not re.fullmatch(pattern, text):
            raise ValueError(f"must be {meaning}")
        return text

    return AfterValidator(check)


Duration = Annotated[float, BeforeValidator(parse_duration)]
DurationOrNever = Annotated[
    Duration | None, BeforeValidator(lambda value: None if value == "never" else value)
]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
Quantity = Annotated[str, BeforeValidator(_quantity)]
Size = Annotated[int, BeforeValidator(parse_size)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Text = Annotated[str, Field(min_length=1)]
DnsLabel = Annotated[
    str, _matching(_DNS_LABEL, 63, "a name of at most 63 lower-case letters, digits and hyphens")
]
DnsName = Annotated[
    str,
    _matching(rf"{_DNS_LABEL}(\.{_DNS_LABEL})*", 200, "a lower-case DNS name of at most 200 bytes"),
]
LabelKey = Annotated[
    str, _matching(rf"({_DNS_LABEL}(\.{_DNS_LABEL})*/)?{_LABEL_NAME}", 317, "a label key")
]
LabelValue = Annotated[
    str, _matching(f"({_LABEL_NAME})?", 63, "a label value: at most 63 of A-Z a-z 0-9 - _ .")
]


class Requirement(Section):
    key: LabelKey
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[LabelValue] = []

    @model_validator(mode="after")
    def _values_suit_operator(self) -> Self:
        if bool(self.values) != (self.operator in ("In", "NotIn")):
            raise ValueError("In and NotIn need values; Exists and DoesNotExist take none")
        return self


class Selector(Section):
    match_labels: dict[LabelKey, LabelValue] = {}
    match_expressions: list[Requirement] = []

    def to_json(self) -> Json:
        return self.model_dump(by_alias=True, exclude_defaults=True)
