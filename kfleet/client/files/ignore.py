"""Reads `.gitignore` and `.kfleetignore` files, and matches entries against them as Git does.

A walk never enters an ignored folder, so a pattern is matched against the entry alone.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from kfleet.client.errors import usage_error

GITIGNORE = ".gitignore"
KFLEETIGNORE = ".kfleetignore"

_MAX_BYTES = 1 << 20
_ENDING = re.compile(r"!?\*([-.\w]+)/?")


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    file: Path
    includes: bool
    folders_only: bool
    by_name: bool
    """Whether it has no slash, and so matches a name at any depth."""
    regex: re.Pattern[str]


class IgnoreFile:
    """`base` is the path, with a final slash, that precedes what the patterns are relative to."""

    def __init__(self, file: Path, base: str) -> None:
        self._skipped = len(base)
        rules = [rule for line in _read_lines(file) if (rule := _parse(line, file))]
        self._rules = rules[::-1]
        # Nearly every entry matches no rule, and three tests of all rules together show that.
        by_name = [(rule, _ENDING.fullmatch(rule.text)) for rule in rules if rule.by_name]
        self._endings = tuple(ending[1] for _, ending in by_name if ending)
        self._any_name = _any_of(rule for rule, ending in by_name if not ending)
        self._any_path = _any_of(rule for rule in rules if not rule.by_name)

    def match(self, path: str, name: str, is_folder: bool) -> Rule | None:
        """The last rule that matches."""
        path = path[self._skipped :]
        if name.endswith(self._endings) or self._any_name(name) or self._any_path(path):
            for rule in self._rules:
                applies = is_folder or not rule.folders_only
                if applies and rule.regex.fullmatch(name if rule.by_name else path):
                    return rule
        return None


def deciding_rule(
    files: Sequence[IgnoreFile], path: str, name: str, is_folder: bool
) -> Rule | None:
    """`files` are in order of precedence."""
    for file in files:
        if rule := file.match(path, name, is_folder):
            return rule
    return None


def inherited(folder: Path) -> tuple[str, list[IgnoreFile], list[IgnoreFile]]:
    """The folder's path in its Git repository, and the `.kfleetignore` and Git's files above it.

    A folder that these ignore was named on purpose, so nothing is inherited.
    """
    root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if root is None:
        return "", [], []
    exclude = root / ".git/info/exclude"
    own, git = list[IgnoreFile](), [IgnoreFile(exclude, "")] if exclude.is_file() else []
    base = ""
    for name in folder.relative_to(root).parts:
        for files, file in ((own, root / base / KFLEETIGNORE), (git, root / base / GITIGNORE)):
            files[:0] = [IgnoreFile(file, base)] if file.is_file() else []
        rule = deciding_rule([*own, *git], base + name, name, True)
        if rule and not rule.includes:
            return "", [], []
        base += f"{name}/"
    return base, own, git


def _read_lines(file: Path) -> list[str]:
    with file.open("rb") as opened:
        data = opened.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise usage_error(f"{file} is larger than 1 MiB, which is the limit")
    # PowerShell's `>` writes UTF-16.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return re.split("\r?\n", data.decode("utf-16", errors="replace"))
    return re.split("\r?\n", data.decode("utf-8-sig", errors="surrogateescape"))


def _parse(line: str, file: Path) -> Rule | None:
    text = re.sub(r"(?<!\\) +$", "", line)
    pattern = text.removeprefix("!").removesuffix("/")
    if not pattern or text.startswith("#"):
        return None
    # pathspec matches all that is below a match too. These forms leave it no room to.
    anchored = re.sub(r"/\*\*$", "/**/*", "/" + pattern.removeprefix("/"))
    # Git skips a pattern that it cannot read.
    with suppress(ValueError, re.error):
        if regex := GitIgnoreSpecPattern.pattern_to_regex(anchored)[0]:
            plain = "[^/]+" if anchored == "/*" else re.sub(r"\(\?P<\w+>", "(?:", str(regex))
            whole = re.compile(".+" if anchored == "/**/*" else plain, re.DOTALL)
            return Rule(text, file, text[0] == "!", text[-1] == "/", "/" not in pattern, whole)
    return None


def _any_of(rules: Iterable[Rule]) -> Callable[[str], object]:
    # Without the anchors, the engine can skip an alternative by its first letter.
    sources = [rule.regex.pattern.removeprefix("^") for rule in rules]
    return re.compile("|".join(sources) or "(?!)", re.DOTALL).fullmatch
