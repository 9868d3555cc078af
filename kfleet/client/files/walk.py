"""Chooses what to upload from a folder. It reads no file's content."""

import os
import stat
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dispatcher.api.formats.sizes import format_size
from dispatcher.api.trees import FOLDER, LINK, Entry, Limits, TreeError, link_stays_inside
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.files.credentials import is_named_as_credential
from kfleet.client.files.ignore import (
    GITIGNORE,
    KFLEETIGNORE,
    IgnoreFile,
    Rule,
    deciding_rule,
    inherited,
)

GIT = "Git's own data"
CREDENTIAL = "a credential"
OUTSIDE = "a link that leads out of the folder"
SPECIAL = "a device, socket or pipe"
"""Why an entry is left out, unless a rule ignores it."""

_CHANGE_TIME = "st_mtime" if os.name == "nt" else "st_ctime"


class LocalFile(NamedTuple):
    path: str
    mode: int
    size: int
    stamp: str
    """Changes whenever anything else here does, or the content."""
    changed: float
    insisted: bool
    """Whether `.kfleetignore` includes it by name, so that it goes even if it is a credential."""


@dataclass
class Selection:
    folder: Path
    files: list[LocalFile] = field(default_factory=list)
    others: list[Entry] = field(default_factory=list)
    """Folders and links."""
    left_out: dict[str, str | Rule] = field(default_factory=dict)
    """By path. What is inside a folder that is left out is not listed."""


def select_files(
    folder: Path, limits: Limits, check: Callable[[], None] = lambda: None
) -> Selection:
    """Raises as soon as a limit is passed, and OSError for what cannot be read."""
    return _Walk(folder.resolve(), limits).run(check)


class _Walk:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._selection = Selection(folder)
        self._limits = limits
        self._size = self._folders = 0
        self._base, own, git = inherited(folder)
        self._waiting = [("", own, git)]

    def run(self, check: Callable[[], None]) -> Selection:
        while self._waiting:
            check()
            self._visit(*self._waiting.pop())
        return self._selection

    def _visit(self, prefix: str, own: list[IgnoreFile], git: list[IgnoreFile]) -> None:
        selection, base = self._selection, self._base
        here = selection.folder / prefix
        with os.scandir(here) as found:
            entries = sorted(found, key=attrgetter("name"))
        for entry in entries:
            if entry.name == KFLEETIGNORE and entry.is_file():
                own = [IgnoreFile(here / KFLEETIGNORE, base + prefix), *own]
            elif entry.name == GITIGNORE and entry.is_file():
                git = [IgnoreFile(here / GITIGNORE, base + prefix), *git]
        rules = [*own, *git]
        for entry in entries:
            name, is_folder = entry.name, entry.is_dir(follow_symlinks=False)
            path = prefix + name
            rule = deciding_rule(rules, base + path, name, is_folder) if rules else None
            insisted = rule is not None and _insists(rule)
            if rule and not rule.includes:
                selection.left_out[path] = rule
            elif name == ".git" and not insisted:
                selection.left_out[path] = GIT
            elif not insisted and is_named_as_credential(path, name, is_folder):
                selection.left_out[path] = CREDENTIAL
            else:
                self._add(path, entry, insisted)
                if is_folder:
                    self._waiting.append((f"{path}/", own, git))
        self._check_limits()

    def _add(self, path: str, entry: os.DirEntry[str], insisted: bool) -> None:
        selection = self._selection
        try:
            info = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return
        mode = info.st_mode & 0o777
        if stat.S_ISREG(info.st_mode):
            size, changed = info.st_size, getattr(info, _CHANGE_TIME)
            times = f"{info.st_mtime_ns} {info.st_ctime_ns}"
            stamp = f"{path}/{mode} {size} {times} {info.st_ino} {insisted}"
            selection.files.append(LocalFile(path, mode, size, stamp, changed, insisted))
            self._size += size
        elif stat.S_ISDIR(info.st_mode):
            selection.others.append(Entry(path, FOLDER, mode))
            self._folders += 1
        elif not stat.S_ISLNK(info.st_mode):
            selection.left_out[path] = SPECIAL
        elif target := self._target_inside(path):
            selection.others.append(Entry(path, LINK, 0o777, target=target))
        else:
            selection.left_out[path] = OUTSIDE

    def _target_inside(self, path: str) -> str:
        """The link's target in a form that a tree may hold. It is empty if it leads outside."""
        folder = self._selection.folder
        link = folder / path
        final = Path(os.path.realpath(link))
        if not final.is_relative_to(folder):
            return ""
        target = link.readlink().as_posix()
        if link_stays_inside(path, target):
            return target
        return Path(os.path.relpath(final, link.parent)).as_posix()

    def _check_limits(self) -> None:
        selection = self._selection
        files = len(selection.files) + len(selection.others) - self._folders
        try:
            self._limits.check(files, self._folders, self._size)
        except TreeError as error:
            raise self._too_much(error) from None

    def _too_much(self, error: TreeError) -> KfleetError:
        by_size, parts = self._size > self._limits.size, Counter[str]()
        for file in self._selection.files:
            parts[file.path.partition("/")[0]] += file.size if by_size else 1
        largest = ", ".join(
            f"{name} ({format_size(amount) if by_size else f'{amount:,} files'})"
            for name, amount in parts.most_common(3)
        )
        return usage_error(
            f"cannot upload {self._selection.folder}: {error}",
            f"List what the job does not need in {KFLEETIGNORE}."
            + (f" The largest so far: {largest}." if largest else ""),
        )


def _insists(rule: Rule) -> bool:
    """A wildcard does not count: `!*.json` is not meant to send a key."""
    is_literal = not any(wildcard in rule.text for wildcard in "*?[")
    return rule.includes and is_literal and rule.file.name == KFLEETIGNORE
