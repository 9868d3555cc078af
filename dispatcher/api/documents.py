"""Reading YAML and JSON files as people save them, within limits.

The files may hold credentials, so an error gives a line number and never quotes the content.
"""

import codecs
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import orjson
import yaml

if TYPE_CHECKING:
    _BaseLoader = yaml.SafeLoader
else:
    _BaseLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

MAX_DEPTH = 64
MAX_VALUES = 100_000
_MAX_ALIAS_BYTES = 1 << 20
_BYTES_PER_VALUE = 16
_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"
# UTF-32 comes first, as its little-endian mark starts with that of UTF-16.
_ENCODINGS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


class DocumentError(ValueError):
    """Its message continues a sentence that starts with the file's name: "is not valid YAML"."""


def load_document(data: bytes, *, limit: int) -> Any:
    """The one document in `data` as JSON values, or None if it is empty. `limit` is in bytes."""
    documents = load_documents(data, limit=limit)
    if len(documents) > 1:
        raise DocumentError(f"holds {len(documents)} YAML documents, where one is expected")
    return documents[0] if documents else None


def load_documents(data: bytes, *, limit: int) -> list[Any]:
    """Every document in `data` that is not empty."""
    if len(data) > limit:
        raise DocumentError(f"is larger than the limit of {limit} bytes")
    text = decode_text(data)
    try:
        documents = [orjson.loads(text)]
    except orjson.JSONDecodeError:
        documents = _load_yaml(text)
    else:
        _check_depth(documents[0])
    return [document for document in documents if document is not None]


def decode_text(data: bytes) -> str:
    """UTF-8, or what a byte-order mark announces."""
    encoding = next((name for marks, name in _ENCODINGS if data.startswith(marks)), "utf-8-sig")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"is not UTF-8 or UTF-16 text (line {line})") from None


def _check_depth(document: Any) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        level = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
        ]
    raise DocumentError(_TOO_DEEP)


def _load_yaml(text: str) -> list[Any]:
    try:
        _check_shape(text)
        return list(yaml.load_all(text, _Loader))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        # Some releases of libyaml give up on deep nesting before they report any event.
        too_deep = "nesting depth" in str(error.problem)
        cause = _TOO_DEEP if too_deep else "is not valid YAML or JSON"
        raise DocumentError(cause + _at(mark)) from None
    except yaml.YAMLError:
        raise DocumentError("is not valid YAML or JSON: it holds a control character") from None


def _at(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""


@dataclass(slots=True)
class _Extent:
    """How large a value is once its aliases are expanded."""

    anchor: str | None
    size: int = _BYTES_PER_VALUE
    depth: int = 0


def _check_shape(text: str) -> None:
    """Measures the document from the parser's events, before anything recursive sees it."""
    anchors: dict[str | None, _Extent] = {}
    open_values = [_Extent(None)]
    alias_bytes = 0
    for count, event in enumerate(yaml.parse(text, _Loader)):
        if count > MAX_VALUES:
            raise DocumentError(f"holds more than {MAX_VALUES} values")
        if isinstance(event, yaml.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            open_values.append(_Extent(event.anchor, depth=1))
            if len(open_values) > MAX_DEPTH + 1:
                raise DocumentError(_TOO_DEEP + _at(event.start_mark))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            value = open_values.pop()
        elif isinstance(event, yaml.ScalarEvent):
            value = _Extent(event.anchor, _BYTES_PER_VALUE + len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise DocumentError(f"has an unknown or circular alias{_at(event.start_mark)}")
            value = anchors[event.anchor]
            alias_bytes += value.size
            if alias_bytes > _MAX_ALIAS_BYTES:
                raise DocumentError(f"has aliases that expand past 1 MiB{_at(event.start_mark)}")
        else:
            continue
        if value.depth > MAX_DEPTH:
            raise DocumentError(_TOO_DEEP + _at(event.start_mark))
        anchors[value.anchor] = value
        parent = open_values[-1]
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)


class _Loader(_BaseLoader):
    """Builds only what JSON can hold: keys are text, and so are dates and times."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if isinstance(node, yaml.ScalarNode) and (
            kind in ("timestamp", "value", "merge") or ":" in node.value
        ):
            return node.value
        if kind not in ("map", "seq", "str", "int", "float", "bool", "null"):
            raise DocumentError(f"has a YAML tag that is not supported{_at(node.start_mark)}")
        try:
            return super().construct_object(node, deep=True)
        except DocumentError:
            raise
        except (ValueError, LookupError, TypeError):
            raise DocumentError(f"has a value that cannot be read{_at(node.start_mark)}") from None

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Resolves merge keys. Each key then occurs once, so a second pass changes nothing."""
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise DocumentError(f"has a key that is not text{_at(key.start_mark)}")
            if key.value in seen:
                raise DocumentError(f"repeats a key{_at(key.start_mark)}")
            seen.add(key.value)
        super().flatten_mapping(node)
        node.value = list({key.value: (key, value) for key, value in node.value}.values())

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value) for key, value in node.value}
