"""Finds the local files that a job's command names, and that the job will not have.

A submission is refused only when the job is certain to fail: its program or its script will be
missing. Any other word may name an output, or a file that the image has too, and gets a warning.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dispatcher.api.trees import LINK
from dispatcher.api.types import Container

if TYPE_CHECKING:
    from kfleet.client.files.upload import Upload

_INTERPRETER = re.compile(r"python[0-9.]*|(ba|da|z)?sh|Rscript|julia|node|perl|ruby|torchrun")
_PLAIN_OPTION = re.compile(r"-[uOBex]+|--[\w-]+=.*")
_SCRIPT_SUFFIXES = (".py", ".sh", ".R", ".r", ".jl", ".js", ".pl", ".rb")
_STOCK_IMAGE = re.compile(
    r"(docker\.io/)?(library/)?(alpine|bash|busybox|debian|julia|node|perl|python|r-base|ruby|ubuntu"
    r"|nvidia/cuda|pytorch/pytorch|tensorflow/tensorflow)([:@].*)?"
)
"""Images that are known to hold nobody's code."""
_WORD = re.compile(r"""[^\s'"`;|&()<>=,]+""")
_COMMENT_OR_REDIRECTION = re.compile(r"(^|\s)#.*|>>?\s*\S+", re.M)
_MOST_WORDS = 2000


@dataclass(frozen=True, slots=True)
class Absence:
    cause: str
    next_step: str
    is_fatal: bool


def find_absences(
    container: Container, command: Sequence[str], upload: "Upload | None", script: str = ""
) -> Iterator[Absence]:
    """`script` is the text of a shell script that the job runs, whose words are checked too."""
    essential = _program_or_script(command)
    text = _COMMENT_OR_REDIRECTION.sub(" ", "\n".join([script, *command]))
    words = dict.fromkeys([essential, *_WORD.findall(text)[:_MOST_WORDS]])
    mounts = [mount["mountPath"] for mount in container.get("volumeMounts") or ()]
    # A job may start where its volume holds what this machine has at the same path.
    is_elsewhere = container.get("workingDir") or any(map(Path.cwd().is_relative_to, mounts))
    for word in words:
        if not (word.strip("./") and {".", "/"} & set(word)) or {"$", "{", "\0"} & set(word):
            continue
        if upload is not None:
            if not any(word.startswith(f"{mount.rstrip('/')}/") for mount in mounts):
                yield from _check_against_upload(word, word == essential, upload)
        elif not (is_elsewhere or posixpath.isabs(word)) and os.path.isfile(word):  # noqa: PTH113
            is_stock = _STOCK_IMAGE.fullmatch(container.get("image", "")) and not mounts
            unless = "" if is_stock else " unless its image or a volume does"
            yield Absence(
                f"{word} is a file on this machine, and the job will not have it{unless}",
                "Add --upload . to send this folder with the job.",
                bool(is_stock) and word == essential,
            )


def _check_against_upload(word: str, is_essential: bool, upload: "Upload") -> Iterator[Absence]:
    folder, present = upload.snapshot.folder, upload.snapshot.paths
    path = posixpath.normpath(word)
    local = Path(os.path.realpath(word))
    if posixpath.isabs(path):
        if Path(path).is_relative_to(folder) and folder.parent != folder:
            relative = Path(path).relative_to(folder).as_posix()
            if relative in present:
                cause = f"{word} is a path on this machine, and the job has that file elsewhere"
                yield Absence(cause, f"Write it as ./{relative}.", is_essential)
        return
    parts = path.split("/")
    above = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    if path in present or any(present.get(parent) == LINK for parent in above):
        return
    if os.path.lexists(folder / path) and (why := upload.why_left_out(path)):
        cause = f"the job will not have {word}: the upload leaves it out, as {why}"
        yield Absence(cause, "A line in .kfleetignore that starts with ! sends it.", is_essential)
    elif os.path.isfile(local):  # noqa: PTH113
        cause = f"the job will not have {word}: it starts in a copy of {folder}"
        if local.is_relative_to(folder):
            next_step = f"Write it as ./{local.relative_to(folder).as_posix()}."
        else:
            next_step = "Upload a folder that has the file."
        yield Absence(cause, next_step, is_essential)
    elif is_essential and parts[0] not in ("..", "inputs"):
        yield Absence(f"there is no {word} in {folder}", "Check the command.", True)


def _program_or_script(command: Sequence[str]) -> str:
    """The path without which the command cannot start, if its words make that plain."""
    if not command:
        return ""
    if not _INTERPRETER.fullmatch(command[0].rpartition("/")[2]):
        return command[0] if "/" in command[0] else ""
    first = next((word for word in command[1:] if not _PLAIN_OPTION.fullmatch(word)), "")
    return first if first.endswith(_SCRIPT_SUFFIXES) and not first.startswith("-") else ""
