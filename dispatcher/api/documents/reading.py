"""From a file's bytes to its documents: JSON objects in a row, YAML documents, or both in turn."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn, TypeAlias

import yaml

from dispatcher.api.documents.errors import MAX_DEPTH, TOO_DEEP, DocumentError
from dispatcher.api.documents.nodes import compose, to_json
from dispatcher.api.documents.scalars import as_number

Warn: TypeAlias = Callable[[str], None]
"""Takes a cause like that of a DocumentError, which it may raise."""

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_REPLACEMENT = "\ufffd"
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_OBJECT = re.compile(r"[ \t\r\n]*(?=\{)")
# kubectl cuts a file at each separator first, so a comment may touch one, and a byte-order mark
# may follow one.
_SEPARATOR = re.compile("^---(?:#[^\n]*|[ \t]+#[^\n]*|[ \t\r]*)\n\ufeff?", re.MULTILINE)


def load_document(data: bytes, *, limit: int, warn: Warn | None = None) -> Any:
    """The one document in `data` as JSON values, or None if it is empty. `limit` is in bytes."""
    documents = load_documents(data, limit=limit, warn=warn)
    if len(documents) > 1:
        raise DocumentError(f"holds {len(documents)} YAML documents, where one is expected")
    return documents[0] if documents else None


def load_documents(data: bytes, *, limit: int, warn: Warn | None = None) -> list[Any]:
    """Every document in `data` that is not empty. `warn` hears of each repeated key in YAML."""
    return [document for document, _ in _load(data, limit, warn, json_nodes=False)]


def load_with_nodes(
    data: bytes, *, limit: int, warn: Warn | None = None
) -> list[tuple[Any, yaml.Node | None]]:
    """Each document with the node that knows its lines. JSON that is not also YAML has none."""
    return _load(data, limit, warn, json_nodes=True)


def decode_text(data: bytes) -> str:
    """Decodes UTF-8, or UTF-16 with a byte-order mark, as Windows PowerShell writes it."""
    try:
        return data.decode(_encoding_of(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"is not UTF-8 or UTF-16 text (line {line})") from None


def _encoding_of(data: bytes) -> str:
    return "utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig"


def _load(
    data: bytes, limit: int, warn: Warn | None, *, json_nodes: bool
) -> list[tuple[Any, yaml.Node | None]]:
    if len(data) > limit:
        raise DocumentError(f"is larger than the limit of {limit} bytes")
    text = data.decode(_encoding_of(data), errors="replace")
    try:
        documents = _parse(text, warn or (lambda _: None), json_nodes=json_nodes)
    except DocumentError:
        decode_text(data)  # A wrong encoding is the likelier cause.
        raise
    # Bytes of another encoding do no harm in a comment. In a value they would be lost.
    if _REPLACEMENT in text and _REPLACEMENT in repr([document for document, _ in documents]):
        decode_text(data)
    return documents


def _parse(text: str, warn: Warn, *, json_nodes: bool) -> list[tuple[Any, yaml.Node | None]]:
    documents: list[tuple[Any, yaml.Node | None]] = []
    end = 0
    for document, stop in _leading_json(text):
        documents.append((_checked(document, 0), None))
        end = stop
    if json_nodes and len(documents) == 1:
        with suppress(DocumentError):
            documents = [(documents[0][0], compose(text[:end])[0])]
    # The YAML that follows keeps its line numbers.
    rest = "\n" * text.count("\n", 0, end) + (text[end:] if text[end:].strip() else "")
    for node in compose(_SEPARATOR.sub("---\n", rest.removesuffix("\n") + "\n")):
        if (document := to_json(node, warn)) is not None:
            documents.append((document, node))
    return documents


def _leading_json(text: str) -> Iterator[tuple[Any, int]]:
    """Each JSON object at the start of the text, and where it ends."""
    decoder = json.JSONDecoder(parse_float=as_number, parse_int=_integer, parse_constant=_refuse)
    end = 0
    while start := _JSON_OBJECT.match(text, end):
        try:
            document, end = decoder.raw_decode(text, start.end())
        except RecursionError:
            raise DocumentError(TOO_DEEP) from None
        except ValueError:
            return
        yield document, end


def _integer(text: str) -> int | float:
    return int(text) if -(2**63) <= int(text) < 2**63 else as_number(text)


def _refuse(_: str) -> NoReturn:
    raise ValueError("NaN and Infinity are not JSON")


def _checked(value: Any, depth: int) -> Any:
    """Refuses deep nesting, and replaces half a surrogate pair as kubectl does."""
    if isinstance(value, str):
        return _SURROGATE.sub(_REPLACEMENT, value)
    if isinstance(value, dict | list) and depth >= MAX_DEPTH:
        raise DocumentError(TOO_DEEP)
    if isinstance(value, dict):
        return {_checked(key, depth): _checked(item, depth + 1) for key, item in value.items()}
    return [_checked(item, depth + 1) for item in value] if isinstance(value, list) else value
