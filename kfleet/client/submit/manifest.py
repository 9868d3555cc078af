"""Reads the objects in a user's manifests, and finds the line that an error refers to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import yaml

from dispatcher.api import kinds
from dispatcher.api.documents import DocumentError, load_with_nodes
from dispatcher.api.types import MutableObject
from dispatcher.integrations.registry import JOB_KINDS
from kfleet.client.errors import KfleetError, suggest, usage_error

MAX_BYTES = 8 << 20

_MAX_WARNINGS = 5
_SUFFIXES = (".json", ".yaml", ".yml")
_COMPANIONS = (
    kinds.CONFIG_MAP,
    kinds.SECRET,
    kinds.SERVICE,
    kinds.PERSISTENT_VOLUME_CLAIM,
    kinds.RESOURCE_CLAIM_TEMPLATE,
)
_FIELD = re.compile(r"\b(?:spec|metadata|data)(?:\.[\w-]+|\[[^\]\s]+\])+")
_STEP = re.compile(r"\[([^\]]+)\]|([\w-]+)")
_UNKNOWN = re.compile(r'unknown field "([^"]+)"')


class UnknownKindError(KfleetError):
    """A manifest has a custom resource, which the cluster's configuration may yet declare."""


@dataclass(slots=True)
class Document:
    """An object to create. For one from a file, `source` and `node` let errors name a line."""

    kind: kinds.Kind
    body: MutableObject
    source: str = ""
    node: yaml.Node | None = None

    def where(self, message: str = "") -> str:
        """Returns a prefix such as `job.yaml, line 12: ` for the field that `message` names."""
        return _where(self.source, self.node, message)


def read_file(path: str, limit: int = MAX_BYTES) -> bytes:
    """Reads at most one byte past the limit, which lets the caller refuse a file that is larger."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise usage_error(f"cannot read {path}: {error.strerror}") from None


def read_manifests(path: str, warn: Callable[[str], None] | None = None) -> list[Document]:
    """Reads a file or, as kubectl does, the YAML and JSON files that are directly in a folder."""
    files = [path]
    if Path(path).is_dir():
        files = sorted(str(entry) for entry in Path(path).iterdir() if entry.suffix in _SUFFIXES)
    return [document for file in files for document in parse_manifest(read_file(file), file, warn)]


def parse_manifest(
    data: bytes, source: str, warn: Callable[[str], None] | None = None
) -> list[Document]:
    """Parses YAML or JSON documents. `source` is the name that errors and warnings give them."""
    warnings: list[str] = []
    try:
        loaded = load_with_nodes(data, limit=MAX_BYTES, warn=warnings.append)
    except DocumentError as error:
        raise usage_error(f"{source} {error}") from None
    if warn:
        for warning in list(dict.fromkeys(warnings))[:_MAX_WARNINGS]:
            warn(f"Warning: {source} {warning}. Only its last value counts.")
    return [
        _document(item, source, item_node)
        for body, node in loaded
        for item, item_node in _items(body, node)
    ]


def _items(body: Any, node: yaml.Node | None) -> Iterator[tuple[object, yaml.Node | None]]:
    """Yields the items of a List, or else the object itself. A JobList's items default to Jobs."""
    kind = body.get("kind") if isinstance(body, dict) else None
    if not (
        isinstance(kind, str) and kind.endswith("List") and isinstance(body.get("items"), list)
    ):
        yield body, node
        return
    header = {"apiVersion": body.get("apiVersion"), "kind": kind.removesuffix("List")}
    listed = _child(node, "items")[1]
    for place, item in enumerate(body["items"]):
        typed = header | item if header["kind"] and isinstance(item, dict) else item
        yield typed, _child(listed, str(place))[1]


def _document(body: object, source: str, node: yaml.Node | None) -> Document:
    def refuse(field: str, cause: str, next_step: str = "") -> KfleetError:
        return usage_error(_where(source, _child(node, field)[0] or node) + cause, next_step)

    if not isinstance(body, dict) or not isinstance(body.get("kind"), str):
        raise refuse("kind", "this is not a Kubernetes object, as it has no kind")
    known = {kind.name: kind for kind in (*(job.kind for job in JOB_KINDS.values()), *_COMPANIONS)}
    kind = known.get(body["kind"])
    if kind is None:
        error = refuse(
            "kind", f"a {body['kind']} cannot be submitted", suggest(body["kind"], known)
        )
        if "." in str(body.get("apiVersion")):
            raise UnknownKindError(str(error), exit_code=error.exit_code)
        raise error
    if body.get("apiVersion") != kind.api_version:
        raise refuse("apiVersion", f"the apiVersion of a {kind.name} must be {kind.api_version}")
    metadata = body.get("metadata")
    if not isinstance(metadata, dict) or not (metadata.get("name") or metadata.get("generateName")):
        raise refuse("metadata", f"the {kind.name} needs a metadata.name or generateName")
    for field, wanted in (
        ("labels", dict),
        ("annotations", dict),
        ("name", str),
        ("namespace", str),
    ):
        if not isinstance(metadata.get(field) or wanted(), wanted):
            what = "text" if wanted is str else "a mapping"
            raise usage_error(f"{_where(source, node, f'metadata.{field}')}{field} must be {what}")
    return Document(kind, cast(MutableObject, body), source, node)


def _where(source: str, node: yaml.Node | None, message: str = "") -> str:
    if node is None:
        return f"{source}: " if source else ""
    line = node.start_mark.line
    unknown, named = _UNKNOWN.search(message), _FIELD.search(message)
    for bracketed, plain in _STEP.findall(unknown[1] if unknown else named[0] if named else ""):
        key, node = _child(node, bracketed or plain)
        if key is None:
            break
        line = key.start_mark.line
    return f"{source}, line {line + 1}: "


def _child(node: yaml.Node | None, step: str) -> tuple[yaml.Node | None, yaml.Node | None]:
    """Returns the YAML nodes of a field's key and value. For a list item, both are the item."""
    if isinstance(node, yaml.MappingNode):
        return next((pair for pair in reversed(node.value) if pair[0].value == step), (None, None))
    if isinstance(node, yaml.SequenceNode) and step.isdecimal() and int(step) < len(node.value):
        return node.value[int(step)], node.value[int(step)]
    return None, None
