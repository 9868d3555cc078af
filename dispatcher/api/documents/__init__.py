"""Reads YAML and JSON files as kubectl does, within limits, and writes YAML that kubectl reads.

The files may hold credentials, so an error gives a line number and never quotes the content.
"""

from dispatcher.api.documents.errors import DocumentError
from dispatcher.api.documents.reading import (
    decode_text,
    load_document,
    load_documents,
    load_with_nodes,
)
from dispatcher.api.documents.writing import dump_yaml

__all__ = [
    "DocumentError",
    "decode_text",
    "dump_yaml",
    "load_document",
    "load_documents",
    "load_with_nodes",
]
