"""Reading a manifest, and finding the line that an error is about."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from dispatcher.api import kinds
from dispatcher.api.documents import DocumentError, decode_text, load_documents
from dispatcher.api.objects import Json
from dispatcher.jobs.registry import JOB_KINDS
from kfleet.cli.errors import CommandError, suggest, usage_error

MAX_BYTES = 8 << 20

_COMPANIONS = (kinds.CONFIG_MAP, kinds.SECRET, kinds.SERVICE, kinds.PERSISTENT_VOLUME_CLAIM)
_KINDS = {each.name: each for each in (*(job.kind for job in JOB_KINDS.values()), *_COMPANIONS)}
_FIELD = re.compile(r"\b(?:spec|metadata|data)(?:\.[\w-]+|\[[^\]\s]+\])+")
_STEP = re.compile(r"\[([^\]]+)\]|([\w-]+)")
_UNKNOWN = re.compile(r'unknown field "([^"]+)"')


@dataclass(slots=True)
class Document:
    """An object to create, from a file or from flags."""

    kind: kinds.Kind
    body: Json
    source: str = ""
    node: yaml.Node | None = None

    def where(self, message: str = "") -> str:
        """Such as `job.yaml, line 12: `, for the field that `message` names."""
        return _where(self.source, self.node, message)


def read_file(path: str, limit: int = MAX_BYTES) -> bytes:
    """`-` is standard input. One byte past the limit is read, so that the caller can refuse it."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(limit + 1)
        with Path(path).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise usage_error(f"cannot read {path}: {error.strerror}") from None


def parse_manifest(data: bytes, source: str) -> list[Document]:
    try:
        bodies = load_documents(data, limit=MAX_BYTES)
    except DocumentError as error:
        raise usage_error(f"{source} {error}") from None
    nodes = _nodes(decode_text(data), len(bodies))
    documents = []
    for body, node in zip(bodies, nodes, strict=True):
        items = body.get("items") if isinstance(body, dict) and body.get("kind") == "List" else None
        if isinstance(items, list):
            listed = _child(node, "items")[1]
            documents += [
                _document(item, source, _child(listed, str(place))[1])
                for place, item in enumerate(items)
            ]
        else:
            documents.append(_document(body, source, node))
    return documents


def _document(body: object, source: str, node: yaml.Node | None) -> Document:
    def refuse(field: str, cause: str, next_step: str = "") -> CommandError:
        return usage_error(_where(source, _child(node, field)[0] or node) + cause, next_step)

    if not isinstance(body, dict) or not isinstance(body.get("kind"), str):
        raise refuse("kind", "this is not a Kubernetes object, as it has no kind")
    kind = _KINDS.get(body["kind"])
    if kind is None:
        raise refuse("kind", f"a {body['kind']} cannot be submitted", suggest(body["kind"], _KINDS))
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
    return Document(kind, body, source, node)


def _nodes(text: str, count: int) -> list[yaml.Node | None]:
    """Only for the lines. Not all JSON is YAML, and then there are none."""
    try:
        composed = yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        nodes: list[yaml.Node | None] = [
            node for node in composed if not node.tag.endswith(":null")
        ]
    except yaml.YAMLError:
        nodes = []
    return nodes if len(nodes) == count else [None] * count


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
    """The key and the value. An item of a list is both."""
    if isinstance(node, yaml.MappingNode):
        return next((pair for pair in node.value if pair[0].value == step), (None, None))
    if isinstance(node, yaml.SequenceNode) and step.isdecimal() and int(step) < len(node.value):
        return node.value[int(step)], node.value[int(step)]
    return None, None
