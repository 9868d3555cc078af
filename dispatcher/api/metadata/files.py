"""The annotations that name a job's files, and the names of what kfleet adds to its pods."""

import posixpath
import re
from typing import NamedTuple

from dispatcher.api import keys
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import HasMetadata

INSTALL_CONTAINER = "kfleet-files-install"
"""An init container, from kfleet's image. It copies the sidecar's program into a volume."""
IN_CONTAINER = "kfleet-files-in"
"""An init container that runs until the archive has put the job's files in place."""
OUT_CONTAINER = "kfleet-files-out"
"""A container that keeps the pod running until the archive has stored its outputs."""

TOOLS_FOLDER = "/kfleet-files"
WORK_MOUNT = "/kfleet-work"
WORK_FOLDER = f"{WORK_MOUNT}/job"
"""The working directory. Unlike the root of its volume, it belongs to the job's own user."""
INPUTS_FOLDER = "inputs"
SIDECAR_COMMAND = (f"{TOOLS_FOLDER}/busybox", "sh", f"{TOOLS_FOLDER}/files.sh")

NOT_DELIVERED = 85
"""The exit code of `IN_CONTAINER` if the job's files can never be put in place."""
NOT_STORED = 86
"""The exit code of `OUT_CONTAINER` if the outputs were given up."""
OUTPUTS_NOT_STORED = "OutputsNotStored"
"""The reason of the Event that says why outputs wait, and of the job's failure if that lasts."""
FILES_NOT_SENT, CHECKPOINT_NOT_SAVED = "FilesNotSent", "CheckpointNotSaved"
"""The reasons of the archive's other Events."""

FILE_KEYS = (
    keys.UPLOAD,
    keys.OUTPUTS,
    keys.CHANGED_OUTPUTS,
    keys.CHECKPOINT,
    keys.CHECKPOINT_EVERY,
    keys.INPUTS,
)

MAX_PATHS = 100
_MAX_PATH = 1024
_SHORTEST_INTERVAL = 1.0
_RESERVED = (TOOLS_FOLDER, "/proc", "/sys", "/dev")


class Input(NamedTuple):
    job: str
    path: str
    """The part of that job's outputs that is wanted. Empty for all of them."""


def is_transfer_container(name: str) -> bool:
    return name in (INSTALL_CONTAINER, IN_CONTAINER, OUT_CONTAINER)


def has_files(job: HasMetadata) -> bool:
    """Whether the job asks for anything that the archive must move."""
    others = (keys.UPLOAD, keys.CHECKPOINT, keys.INPUTS)
    return has_outputs(job) or any(key in annotations_of(job) for key in others)


def has_outputs(job: HasMetadata) -> bool:
    annotations = annotations_of(job)
    return keys.OUTPUTS in annotations or annotations.get(keys.CHANGED_OUTPUTS) == "true"


def parse_upload(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise ValueError(
            "must be an upload's ID. Run kfleet upload DIR, and use the ID that it prints"
        )
    return text


def parse_paths(text: str) -> list[str]:
    """Parses a list of paths in a pod. Each is absolute, or relative to the working directory."""
    return list(dict.fromkeys(map(parse_path, _items(text, "results or results,/data/model"))))


def parse_path(text: str) -> str:
    shown = repr(text[:80])
    if not text or "," in text or not text.isprintable():
        raise ValueError(f"{shown} must be a path without commas or control characters")
    if len(text.encode()) > _MAX_PATH:
        raise ValueError(f"{shown} is longer than {_MAX_PATH} bytes")
    if re.search(r"[*?]|\$[({\w]", text) or text.startswith("~"):
        raise ValueError(f"{shown} is not expanded in the pod; name a file or a folder")
    path = posixpath.normpath(re.sub("^/+", "/", text))
    if path.partition("/")[0] == "..":
        raise ValueError(f"{shown} leaves the working directory; give an absolute path instead")
    if path in ("/", WORK_MOUNT) or any(is_within(path, folder) for folder in _RESERVED):
        raise ValueError(f"{shown} is not a place for a job's files")
    return posixpath.relpath(path, WORK_FOLDER) if is_within(path, WORK_FOLDER) else path


def parse_inputs(text: str) -> list[Input]:
    return list(dict.fromkeys(map(parse_input, _items(text, "prepare or prepare:data,fit"))))


def parse_input(text: str) -> Input:
    job, _, path = text.partition(":")
    if not is_object_name(job):
        raise ValueError(f"{text[:80]!r} must start with a job's name, as in prepare:data")
    path = parse_path(path).lstrip("/") if path else "."
    return Input(job, "" if path == "." else path)


def parse_interval(text: str) -> float:
    if (seconds := parse_duration(text)) < _SHORTEST_INTERVAL:
        raise ValueError("must be 1s or longer, such as 10m")
    return seconds


def is_within(path: str, folder: str) -> bool:
    """Whether a normalized path is this folder, or lies in it."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _items(text: str, example: str) -> list[str]:
    items = [item.strip() for item in re.split("[,\n]", text) if item.strip()]
    if not 0 < len(items) <= MAX_PATHS:
        raise ValueError(f"must list 1 to {MAX_PATHS} items, such as {example}")
    return items
