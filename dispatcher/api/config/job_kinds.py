"""The entries of `kfleet.jobKinds`, each of which describes a kind of job by paths into it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from dispatcher.api.config.values import Count, DnsLabel, LabelKey, Section, Text
from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.objects import Json
from dispatcher.api.workloads import MAX_POD_SETS

_KEY = r"[A-Za-z_][A-Za-z0-9_]*"
_GROUP = rf"{DNS_LABEL}(\.{DNS_LABEL})+"
_VERSION = r"[a-z][a-z0-9]*"
_KIND = r"[A-Z][A-Za-z0-9]*"


def _like(pattern: str, meaning: str) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > 253 or not re.fullmatch(pattern, text):
            raise ValueError(f"must be {meaning}")
        return text

    return AfterValidator(check)


Path = Annotated[str, _like(rf"{_KEY}(\.{_KEY})*", "keys joined by dots, such as spec.template")]
SpecPath = Annotated[str, _like(rf"spec(\.{_KEY})+", "a path into spec, such as spec.suspend")]
StatusPath = Annotated[
    str,
    _like(
        rf"status(\.({_KEY}|\*))*\.{_KEY}",
        "a path into status, such as status.phase or status.roles.*.active",
    ),
]
ExternalName = Annotated[
    str, _like(rf"{_KIND}\.{_VERSION}\.{_GROUP}", "Kind.version.group, as Run.v1.example.com is")
]


class PodSetPaths(Section):
    name: DnsLabel | None = None
    each: SpecPath | None = None
    name_field: Path | None = None
    template: Path
    count: Path | None = None
    default_count: Count | None = None

    @model_validator(mode="after")
    def _is_one_or_many(self) -> Self:
        if (self.name is None) == (self.each is None):
            raise ValueError("needs either name, for one pod set, or each, for a list or a map")
        if self.name_field and not self.each:
            raise ValueError("nameField has a meaning only with each")
        for key, path in (("template", self.template), ("count", self.count)):
            if path and not self.each and not path.startswith("spec."):
                raise ValueError(f"{key} must be a path into spec, such as spec.{key}")
        return self


class StatusTest(Section):
    condition: Text | None = None
    status: Literal["True", "False", "Unknown"] | None = None
    field: StatusPath | None = None
    values: list[str] | None = None

    @model_validator(mode="after")
    def _tests_one_thing(self) -> Self:
        if (self.condition is None) == (self.field is None):
            raise ValueError("needs either condition or field")
        if self.values is not None and not (self.field and self.values):
            raise ValueError("values must list at least one value, and needs field")
        if self.status and not self.condition:
            raise ValueError("status has a meaning only with condition")
        return self


class JobKindDefinition(Section):
    api_version: Annotated[
        str, _like(f"{_GROUP}/{_VERSION}", "a custom resource's, such as example.com/v1")
    ]
    kind: Annotated[str, _like(_KIND, "a kind's name, such as Simulation")]
    plural: Annotated[str, _like("[a-z][a-z0-9]{0,39}", "the resource's name, such as simulations")]
    suspend: SpecPath
    managed_by: SpecPath | None = None
    operator: Text | None = None
    pod_sets: Annotated[list[PodSetPaths], Field(min_length=1, max_length=MAX_POD_SETS)]
    succeeded: StatusTest | None = None
    failed: StatusTest | None = None
    active: StatusTest | None = None
    ready: StatusTest | None = None
    message: Path | None = None
    index_label: LabelKey | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = [pod_set.name for pod_set in self.pod_sets if pod_set.name]
        if len(set(names)) < len(names):
            raise ValueError("podSets must each have a name of their own")
        if (self.succeeded is None) != (self.failed is None):
            raise ValueError("needs both succeeded and failed, or neither if its jobs never end")
        if self.succeeded and self.succeeded == self.failed:
            raise ValueError("succeeded and failed must differ")
        if self.suspend == self.managed_by:
            raise ValueError("suspend and managedBy must be different fields")
        return self

    @property
    def framework(self) -> str:
        return f"{self.api_version.partition('/')[0]}/{self.kind.lower()}"

    def to_json(self) -> Json:
        return self.model_dump(by_alias=True, exclude_none=True)
