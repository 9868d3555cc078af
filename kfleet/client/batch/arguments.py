"""Reads options as getopt_long does, which is how Slurm's commands and #SBATCH lines are read."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from kfleet.client.errors import KfleetError, suggest, usage_error

Takes: TypeAlias = Literal["value", "nothing", "optional"]


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    short: str = ""
    parse: Callable[[str], object] = str
    takes: Takes = "value"
    help: str = ""
    variable: str = ""
    """The environment variable that sets it, less the command's prefix."""
    aliases: tuple[str, ...] = ()
    ignored: str = ""
    """Why it has no effect, for a warning."""
    refused: str = ""
    """Why it cannot be honoured."""


def flag(name: str, short: str = "", **fields: Any) -> Option:
    return Option(name, short, lambda _: True, "nothing", **fields)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    where: str = ""
    """Such as `job.sh, line 3`; empty on the command line."""


@dataclass(frozen=True, slots=True)
class Setting:
    option: Option
    text: str
    where: str = ""

    def describe(self, remark: str) -> str:
        shown = self.text if len(self.text) <= 60 else f"{self.text[:57]}..."
        return _located(self.where, f"--{self.option.name}{shown and '='}{shown}: {remark}")

    def error(self, cause: str) -> KfleetError:
        return usage_error(self.describe(cause))

    def value(self) -> Any:
        if self.option.refused:
            raise self.error(f"cannot be honoured: {self.option.refused}")
        try:
            return self.option.parse(self.text)
        except ValueError as error:
            raise self.error(str(error)) from None


class Settings:
    """The last setting of each option wins. Only the winners are judged."""

    def __init__(self, settings: Iterable[Setting]) -> None:
        self.all = list(settings)
        self.given = {setting.option.name: setting for setting in self.all}
        self._values = {name: setting.value() for name, setting in self.given.items()}

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def every(self, name: str) -> list[Any]:
        return [setting.value() for setting in self.all if setting.option.name == name]

    def warnings(self) -> list[str]:
        return [
            setting.describe(f"has no effect: {setting.option.ignored}")
            for setting in self.given.values()
            if setting.option.ignored
        ]


def read_options(
    options: Sequence[Option], words: Iterable[Word], *, anywhere: bool = False
) -> tuple[list[Setting], list[Word]]:
    """Also returns the other words. Unless `anywhere`, options end at the first of those."""
    left, settings, others = deque(words), list[Setting](), []
    while left:
        word = left.popleft()
        if word.text == "--":
            break
        if word.text.startswith("--"):
            settings.append(_read_long(options, word, left))
        elif word.text.startswith("-") and word.text != "-":
            settings += _read_short(options, word, left)
        else:
            others.append(word)
            if not anywhere:
                break
    return settings, [*others, *left]


def _read_long(options: Sequence[Option], word: Word, left: deque[Word]) -> Setting:
    name, equals, text = word.text[2:].partition("=")
    option = _find_long(options, name, word.where)
    if equals and option.takes == "nothing":
        raise Setting(option, text, word.where).error("takes no value")
    if not equals and option.takes == "value":
        text = _next_value(option, word, left)
    return Setting(option, text, word.where)


def _find_long(options: Sequence[Option], name: str, where: str) -> Option:
    named = {each: option for option in options for each in (option.name, *option.aliases)}
    if name in named:
        return named[name]
    begun = {option.name: option for each, option in named.items() if each.startswith(name)}
    if len(begun) == 1:
        return begun.popitem()[1]
    if begun and name:
        choices = ", ".join(f"--{each}" for each in sorted(begun))
        raise usage_error(_located(where, f"--{name} is ambiguous: it could be {choices}"))
    advice = suggest(f"--{name[:60]}", (f"--{each}" for each in named))
    raise usage_error(_located(where, f"there is no option --{name[:60]}"), advice)


def _read_short(options: Sequence[Option], word: Word, left: deque[Word]) -> list[Setting]:
    settings = []
    for position, letter in enumerate(word.text[1:], 2):
        option = next((each for each in options if each.short == letter), None)
        if option is None:
            raise usage_error(_located(word.where, f"there is no option -{letter}"))
        text = "" if option.takes == "nothing" else word.text[position:]
        if not text and option.takes == "value":
            text = _next_value(option, word, left)
        settings.append(Setting(option, text, word.where))
        if option.takes != "nothing":
            break
    return settings


def _next_value(option: Option, word: Word, left: deque[Word]) -> str:
    if not left:
        raise Setting(option, "", word.where).error("needs a value")
    return left.popleft().text


def _located(where: str, message: str) -> str:
    return f"{where}: {message}" if where else message
