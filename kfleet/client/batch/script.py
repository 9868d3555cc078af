"""Reads a batch script, and the options from its #SBATCH lines and from the environment."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kfleet.client.batch.arguments import Option, Setting, Settings, Word, read_options
from kfleet.client.batch.options import MEMORY_OPTIONS, SBATCH
from kfleet.client.errors import usage_error

MAX_SCRIPT_BYTES = 512 * 1024

_DIRECTIVE = "#SBATCH"


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


def read_script(file: str) -> Script:
    try:
        with Path(file).open("rb") as stream:
            return load_script(Path(file).name, stream.read(MAX_SCRIPT_BYTES + 1))
    except OSError as error:
        raise usage_error(f"cannot read {file}: {error.strerror}") from None


def load_script(name: str, content: bytes) -> Script:
    """Checks a script, and converts its line endings and its text as a Unix shell needs them.

    Bytes in a legacy encoding, such as Latin-1, are passed on unchanged.
    """
    # This loads the YAML library, which --help does not need.
    from dispatcher.api.documents import DocumentError, decode_text

    if len(content) > MAX_SCRIPT_BYTES:
        raise usage_error(f"{name} is larger than the limit of {MAX_SCRIPT_BYTES // 1024} KiB")
    with suppress(DocumentError):
        content = decode_text(content).encode()
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    if b"\0" in content:
        raise usage_error(f"{name} is not text", "To run a program, use --wrap.")
    if not content.startswith(b"#!"):
        raise usage_error(f"{name}, line 1: a script must start with #!, such as #!/bin/bash")
    return Script(name, content)


def directives(script: Script) -> list[Setting]:
    """Returns the settings in the #SBATCH lines that come before the script's first command."""
    settings, extra_words = read_options(SBATCH, _directive_words(script))
    if extra_words:
        word = extra_words[0]
        dash = "Its dash is not a plain -." if word.text[:1] in "\u2013\u2014\u2212" else ""
        advice = dash or "Quote a value that has spaces, and start a comment with #."
        raise usage_error(f'{word.where}: "{word.text[:60]}" is not an option', advice)
    for setting in settings:
        if setting.option.name == "wrap":
            raise setting.error("belongs on the command line")
    return settings


def _directive_words(script: Script) -> Iterator[Word]:
    for number, line in enumerate(script.text.split("\n"), 1):
        if line.startswith(_DIRECTIVE):
            where = f"{script.name}, line {number}"
            yield from (Word(text, where) for text in _split(line[len(_DIRECTIVE) :], where))
        elif line.strip() and not line.lstrip().startswith("#"):
            return


def _split(line: str, where: str) -> Iterator[str]:
    """Splits a line into words as sbatch does: a backslash escapes a quote or #, but no space."""
    word: list[str] | None = None
    quote, escaped = "", False
    for character in line:
        if not quote and character in " \t\r\f\v":
            if word is not None:
                yield "".join(word)
            word, escaped = None, False
            continue
        if character == "#" and not (quote or escaped):
            break
        word = [] if word is None else word
        if not escaped and character == "\\":
            escaped = True
        elif not escaped and character in (quote or "\"'"):
            quote = "" if quote else character
        else:
            word.append(character)
            escaped = False
    if quote:
        raise usage_error(f"{where}: a {quote} is not closed in {line.strip()[:60]}")
    if word is not None:
        yield "".join(word)


def from_environment(
    options: Sequence[Option], prefix: str, environment: Mapping[str, str]
) -> list[Setting]:
    """Returns the settings that variables such as `SBATCH_PARTITION` give."""
    return [
        Setting(option, "" if option.takes == "nothing" else text, f"${name}")
        for option in options
        if option.variable and (text := environment.get(name := prefix + option.variable))
        if option.takes != "nothing" or text.lower() not in ("0", "no")
    ]


def merge(*sources: list[Setting]) -> Settings:
    """Merges settings. A later source wins, and its memory option replaces all earlier ones."""
    merged: list[Setting] = []
    for source in sources:
        memory = {
            setting.option.name: setting
            for setting in source
            if setting.option.name in MEMORY_OPTIONS
        }
        if len(memory) > 1:
            first, *_, last = memory
            raise memory[last].error(f"cannot be used with --{first}")
        if memory:
            merged = [setting for setting in merged if setting.option.name not in MEMORY_OPTIONS]
        merged += source
    return Settings(merged)
