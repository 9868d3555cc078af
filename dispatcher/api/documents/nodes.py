"""From YAML text to trees of nodes, and from those to JSON values.

PyYAML's own composer refuses an anchor that is defined twice, and recurses before anything could
measure the document. So only its parser is used.
"""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from dispatcher.api.documents.errors import (
    MAX_DEPTH,
    TOO_DEEP,
    DocumentError,
    at,
    refuse_false_space,
    syntax_error,
)
from dispatcher.api.documents.scalars import as_key, resolve

MAX_VALUES = 100_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_ALIAS_BYTES = 1 << 20
_BYTES_PER_VALUE = 16
_TAG = "tag:yaml.org,2002:"
_UNTAGGED_WORD = ""
_TAGGED_TYPES = {
    f"{_TAG}int": (int,),
    f"{_TAG}float": (int, float),
    f"{_TAG}bool": (bool,),
    f"{_TAG}null": (type(None),),
}


@dataclass(slots=True)
class _Measured:
    """A node, and how large it is once its aliases are expanded."""

    node: Any
    size: int = _BYTES_PER_VALUE
    depth: int = 0
    is_complete: bool = True


def compose(text: str) -> list[yaml.Node]:
    """The root of each document. An alias is the very node that it names."""
    try:
        return _compose(text)
    except yaml.YAMLError as error:
        raise syntax_error(text, error) from None


def _compose(text: str) -> list[yaml.Node]:
    anchors: dict[str | None, _Measured] = {}
    open_values = [_Measured(yaml.SequenceNode("", []))]
    alias_bytes = 0
    for count, event in enumerate(yaml.parse(text, _LOADER)):
        if count > MAX_VALUES:
            raise DocumentError(f"holds more than {MAX_VALUES} values")
        mark: Any = event.start_mark
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            node = (yaml.MappingNode if is_mapping else yaml.SequenceNode)("", [], mark)
            anchors[event.anchor] = _Measured(node, depth=1, is_complete=False)
            open_values.append(anchors[event.anchor])
            if len(open_values) > MAX_DEPTH + 1:
                raise DocumentError(TOO_DEEP + at(mark))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            value = _close(open_values.pop())
        elif isinstance(event, yaml.ScalarEvent):
            refuse_false_space(text, event)
            tag = event.tag or (f"{_TAG}str" if event.style else _UNTAGGED_WORD)
            scalar = yaml.ScalarNode(tag, event.value, mark)
            value = anchors[event.anchor] = _Measured(scalar, _BYTES_PER_VALUE + len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors or not anchors[event.anchor].is_complete:
                raise DocumentError(f"has an unknown or circular alias{at(mark)}")
            value = anchors[event.anchor]
            alias_bytes += value.size
            if alias_bytes > _MAX_ALIAS_BYTES:
                raise DocumentError(f"has aliases that expand past 1 MiB{at(mark)}")
        else:
            anchors.clear()  # A document begins or ends.
            continue
        if value.depth > MAX_DEPTH:
            raise DocumentError(TOO_DEEP + at(mark))
        parent = open_values[-1]
        parent.node.value.append(value.node)
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)
    roots: list[yaml.Node] = open_values[0].node.value
    return roots


def _close(collection: _Measured) -> _Measured:
    node = collection.node
    if isinstance(node, yaml.MappingNode):
        node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
    collection.is_complete = True
    return collection


def to_json(node: yaml.Node, on_repeated_key: Callable[[str], None]) -> Any:
    """Of two entries with one key the later counts, even if it comes from a merge (`<<`)."""
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node)
    if isinstance(node, yaml.SequenceNode):
        return [to_json(item, on_repeated_key) for item in node.value]
    mapping: dict[str, Any] = {}
    stated = set()
    for key, value_node in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise DocumentError(f"has a key that is not text{at(key.start_mark)}")
        value = to_json(value_node, on_repeated_key)
        if key.value == "<<" and key.tag in (_UNTAGGED_WORD, f"{_TAG}merge"):
            for source in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise DocumentError(f"merges what is not a mapping{at(key.start_mark)}")
                mapping |= source
            continue
        name = as_key(_scalar(key))
        if name in stated:
            on_repeated_key(f"repeats a key{at(key.start_mark)}")
        stated.add(name)
        mapping[name] = value
    return mapping


def _scalar(node: yaml.ScalarNode) -> Any:
    """A tag that kubectl does not know leaves the value as text."""
    if node.tag == _UNTAGGED_WORD:
        if node.value.lstrip("+-").lower() in (".inf", ".nan"):
            raise DocumentError(f"has a value that is not a finite number{at(node.start_mark)}")
        return resolve(node.value)
    try:
        if node.tag == f"{_TAG}binary":
            return base64.b64decode(node.value).decode()
        if node.tag not in _TAGGED_TYPES:
            return node.value
        if type(value := resolve(node.value)) in _TAGGED_TYPES[node.tag]:
            return value
    except ValueError:
        pass
    raise DocumentError(f"has a value that cannot be read as its tag says{at(node.start_mark)}")
