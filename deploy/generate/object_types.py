"""Writes the stub of `dispatcher.api.types`: a read-only and a mutable TypedDict for each type.

Kueue's and kjob's types come from the models of their CRDs, and Kubernetes' from core_types.yaml.
"""

import re
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

import yaml

from deploy.generate.files import NOTICE, ROOT, Files
from dispatcher.api.crds.base import Model, Resource
from dispatcher.api.crds.templates import TEMPLATE_RESOURCES
from dispatcher.api.definitions import OWN_RESOURCES, RESOURCES

Types: TypeAlias = dict[str, dict[str, str]]
"""By a type's name, the annotation of each of its fields."""

STUB = ROOT / "dispatcher" / "api" / "types" / "__init__.pyi"

# The CRDs leave these parts to the API server, or define them as Kubernetes does.
_CORE_MODELS = {"Condition": "StatusCondition"}
_CORE_FIELDS = {("PodSet", "template"): "PodTemplateSpec"}

_HEADER = f"""\
# {NOTICE}
# __init__.py explains these types, and deploy/generate/object_types.py writes them.
# fmt: off
# ruff: noqa

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

from typing_extensions import ReadOnly, TypedDict

_T = TypeVar("_T")

Quantity: TypeAlias = int | str

class Editable(TypedDict, Generic[_T], total=False):
    _mutable: ReadOnly[_T]

class EditableObject(TypedDict, Generic[_T], total=False):
    _mutable: ReadOnly[_T]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]

class HasMetadata(TypedDict, total=False):
    metadata: ReadOnly[ObjectMeta]

class HasMutableMetadata(TypedDict, total=False):
    metadata: MutableObjectMeta

class HasStatus(TypedDict, Generic[_T], total=False):
    status: ReadOnly[_T]

class _Conditions(TypedDict, total=False):
    conditions: ReadOnly[Sequence[StatusCondition]]

class _MutableConditions(TypedDict, total=False):
    conditions: list[MutableStatusCondition]

HasConditions: TypeAlias = HasStatus[_Conditions]
HasMutableConditions: TypeAlias = HasStatus[_MutableConditions]
"""


def build() -> Files:
    types: Types = yaml.safe_load(Path(__file__).with_name("core_types.yaml").read_text())
    for resource in (*RESOURCES, *TEMPLATE_RESOURCES, *OWN_RESOURCES):
        _add_model(resource, types)
    return {STUB: _HEADER + "".join(_classes(name, types) for name in types)}


def _add_model(model: type[Model], types: Types) -> str:
    name = model.__name__
    if name in _CORE_MODELS:
        return _CORE_MODELS[name]
    model.model_rebuild()
    fields = {"apiVersion": "str"} if issubclass(model, Resource) else {}
    for attribute, field in model.model_fields.items():
        key = field.alias or attribute
        fields[key] = _CORE_FIELDS.get((name, key)) or _annotation(field.annotation, types)
    if types.setdefault(name, fields) != fields:
        raise ValueError(f"two different types are named {name}")
    return name


def _annotation(hint: Any, types: Types) -> str:
    """Kubernetes leaves an optional field out, so None is dropped. An enum is any string."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _annotation(arguments[0], types)
    if origin is Literal:
        return "str"
    if origin in (Union, UnionType):
        return " | ".join(_annotation(part, types) for part in arguments if part is not NoneType)
    if origin is not None:
        return f"{origin.__name__}[{', '.join(_annotation(part, types) for part in arguments)}]"
    return _add_model(hint, types) if issubclass(hint, Model) else str(hint.__name__)


def _classes(name: str, types: Types) -> str:
    fields = types[name]
    if "apiVersion" in fields and "kind" not in fields:
        fields = {"apiVersion": "str", "kind": "str", "metadata": "ObjectMeta"} | fields
    marker = f"    _mutable: ReadOnly[Mutable{name}]\n"
    read_only = f"\nclass {name}(TypedDict, total=False):\n{marker}"
    mutable = f"\nclass Mutable{name}(TypedDict, total=False):\n{marker}"
    for key, annotation in fields.items():
        hint = re.sub(r"\bJson\b", "dict[str, Any]", annotation)
        shared = hint.replace("list[", "Sequence[").replace("dict[", "Mapping[")
        own = re.sub(r"\w+", lambda word: "Mutable" * (word[0] in types) + word[0], hint)
        read_only += f"    {key}: ReadOnly[{shared}]\n"
        mutable += f"    {key}: {own}\n"
    return read_only + mutable


if __name__ == "__main__":
    STUB.write_text(build()[STUB])
