"""What a model needs in order to become a CustomResourceDefinition."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler
from pydantic.alias_generators import to_camel

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json

RULES = "x-kubernetes-validations"


class Keywords:
    """An annotation that adds OpenAPI keywords to a field's schema."""

    def __init__(self, keywords: Json) -> None:
        self._keywords = keywords

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Json:
        return {**handler(schema), **self._keywords}


ATOMIC = Keywords({"x-kubernetes-list-type": "atomic"})
ATOMIC_MAP = Keywords({"x-kubernetes-map-type": "atomic"})
SET = Keywords({"x-kubernetes-list-type": "set"})
EMPTY_BY_DEFAULT = Keywords({"default": {}})
"""Makes the API server fill in the defaults of a section that was left out."""


def keyed_by(*keys: str) -> Keywords:
    return Keywords({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)})


BY_NAME = keyed_by("name")


def size(smallest: int, largest: int) -> Any:
    """Bounds the length of a string, list or map."""
    return Field(min_length=smallest or None, max_length=largest)


def rule(expression: str, message: str, field: str = "") -> Json:
    """A CEL rule that must hold. `field` is the child that a refusal names."""
    return {"rule": expression, "message": message, **({"fieldPath": f".{field}"} if field else {})}


def checked(*rules: Json) -> Keywords:
    return Keywords({RULES: list(rules)})


def unchanged(path: str) -> str:
    """CEL: an optional field keeps its value, or stays absent."""
    new, old = f"self.{path}", f"oldSelf.{path}"
    return f"(has({new}) ? has({old}) && {new} == {old} : !has({old}))"


IMMUTABLE = rule("self == oldSelf", "is immutable; delete the object and create it again")
DISTINCT = rule("self.all(a, self.exists_one(b, a == b))", "must not repeat an entry")


@dataclass(frozen=True)
class Column:
    name: str
    path: str
    type: str = "string"
    wide: bool = False


def condition_column(
    name: str, condition: str, field: str = "status", wide: bool = False
) -> Column:
    return Column(name, f".status.conditions[?(@.type=='{condition}')].{field}", wide=wide)


AGE = Column("Age", ".metadata.creationTimestamp", "date")


def _add_rules(schema: Json, model: type["Model"]) -> None:
    if model.rules:
        schema[RULES] = list(model.rules)


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        defer_build=True,
        json_schema_extra=_add_rules,
        use_attribute_docstrings=True,
    )

    rules: ClassVar[tuple[Json, ...]] = ()


class Resource(Model):
    """The root of an object. `apiVersion`, `kind` and `metadata` are the API server's business."""

    api_kind: ClassVar[Kind]
    short_names: ClassVar[tuple[str, ...]]
    columns: ClassVar[tuple[Column, ...]] = (AGE,)
    selectable_fields: ClassVar[tuple[str, ...]] = ()
