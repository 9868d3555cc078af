"""Reads options as getopt_long does, which is how Slurm's commands and #SBATCH lines are read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, TypeAlias

from kfleet.client.errors import KfleetError, suggest, usage_error

Takes: TypeAlias = Literal["value", "nothing", "optional"]

_MAX_PROBLEMS = 20


@dataclass(frozen=True, slots=True)
class Option:
    """One option that a command accepts, with the parser for its value."""

    name: str
    short: str = ""
    parse: Callable[[str], object] = str
    takes: Takes = "value"
    help: str = ""
    variable: str = ""
    """The environment variable that sets the option, without a prefix such as `SBATCH_`."""
    aliases: tuple[str, ...] = ()
    ignored: str = ""
    """If set, the option has no effect, and a warning gives this reason."""
    refused: str = ""
    """If set, the option is an error, which gives this reason."""
    is_ours: bool = False
    """An abbreviation that could also mean one of Slurm's own options means that one."""


def flag(name: str, short: str = "", **fields: Any) -> Option:
    """Declares an option that takes no value."""
    return Option(name, short, lambda _: True, "nothing", **fields)


@dataclass(frozen=True, slots=True)
class Word:
    """One word of a command line or of an #SBATCH line."""

    text: str
    where: str = ""
    """Where the word was read, such as `job.sh, line 3`. It is empty for the command line."""


@dataclass(frozen=True, slots=True)
class Setting:
    """One use of an option, with its unparsed value and the place where it was given."""

    option: Option
    text: str
    where: str = ""

    def describe(self, remark: str) -> str:
        """Returns a message about this setting, such as `job.sh, line 3: --mem=x: REMARK`."""
        shown = self.text if len(self.text) <= 60 else f"{self.text[:57]}..."
        return _located(self.where, f"--{self.option.name}{shown and '='}{shown}: {remark}")

    def error(self, cause: str) -> KfleetError:
        return usage_error(self.describe(cause))

    def value(self) -> Any:
        """Parses the value. Raises a usage error if it is invalid, or if the option is refused."""
        if self.option.refused:
            raise self.error(f"cannot be honoured: {self.option.refused}")
        try:
            return self.option.parse(self.text)
        except ValueError as error:
            raise self.error(str(error)) from None


class Settings:
    """The parsed options of a command. Only the last setting of each is used and validated."""

    def __init__(self, settings: Iterable[Setting]) -> None:
        self.all = list(settings)
        self.given = {setting.option.name: setting for setting in self.all}
        _raise_all(_problems(self.given.values()))
        self._values = {name: setting.value() for name, setting in self.given.items()}

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def every(self, name: str) -> list[Any]:
        """Returns all the values of an option that may be repeated."""
        return [setting.value() for setting in self.all if setting.option.name == name]

    def warnings(self) -> list[str]:
        """Returns a warning for each option that was given and is ignored."""
        return [
            setting.describe(f"has no effect: {setting.option.ignored}")
            for setting in self.given.values()
            if setting.option.ignored
        ]


def _problems(settings: Iterable[Setting]) -> Iterator[KfleetError]:
    for setting in settings:
        try:
            setting.value()
        except KfleetError as error:
            yield error


def _raise_all(problems: Iterable[KfleetError]) -> None:
    """Names several problems in one error, so that the user can mend them all at once."""
    texts = list(dict.fromkeys(map(str, islice(problems, _MAX_PROBLEMS))))
    if texts:
        ended = (text if text.endswith((".", "?")) else f"{text}." for text in texts[:-1])
        raise usage_error(" ".join([*ended, texts[-1]]))


def read_options(
    options: Sequence[Option],
    words: Iterable[Word],
    *,
    anywhere: bool = False,
    abbreviated: bool = True,
) -> tuple[list[Setting], list[Word]]:
    """Splits words into settings and other arguments.

    Unless `anywhere` is set, the options end at the first word that is not one.
    """
    left, settings, others = deque(words), list[Setting](), []
    unreadable, after_unknown = list[KfleetError](), False
    while left and len(unreadable) < _MAX_PROBLEMS:
        word = left.popleft()
        may_be_value, after_unknown = after_unknown, False
        if word.text == "--":
            break
        try:
            if word.text.startswith("--"):
                settings.append(_read_long(options, word, left, abbreviated))
            elif word.text.startswith("-") and word.text != "-":
                settings += _read_short(options, word, left)
            elif not (may_be_value and word.where):
                others.append(word)
                if not anywhere:
                    break
        except KfleetError as error:
            unreadable.append(error)
            after_unknown = abbreviated
    if unreadable:
        last = {setting.option.name: setting for setting in settings if abbreviated}
        _raise_all([*unreadable, *_problems(last.values())])
    return settings, [*others, *left]


def _read_long(
    options: Sequence[Option], word: Word, left: deque[Word], abbreviated: bool
) -> Setting:
    name, equals, text = word.text[2:].partition("=")
    option = _find_long(options, name, word.where, abbreviated)
    if equals and option.takes == "nothing":
        raise Setting(option, text, word.where).error("takes no value")
    if not equals and option.takes == "value":
        text = _next_value(option, word, left)
    return Setting(option, text, word.where)


def _find_long(options: Sequence[Option], name: str, where: str, abbreviated: bool) -> Option:
    named = {alias: option for option in options for alias in (option.name, *option.aliases)}
    if name in named:
        return named[name]
    begun = {option.name: option for alias, option in named.items() if alias.startswith(name)}
    begun = {full: option for full, option in begun.items() if not option.is_ours} or begun
    if len(begun) == 1 and abbreviated:
        return begun.popitem()[1]
    if begun and name and abbreviated:
        choices = ", ".join(f"--{choice}" for choice in sorted(begun))
        raise usage_error(_located(where, f"--{name} is ambiguous: it could be {choices}"))
    advice = suggest(f"--{name[:60]}", (f"--{alias}" for alias in named))
    raise usage_error(_located(where, f"there is no option --{name[:60]}"), advice)


def _read_short(options: Sequence[Option], word: Word, left: deque[Word]) -> list[Setting]:
    settings = []
    for position, letter in enumerate(word.text[1:], 2):
        option = next((known for known in options if known.short == letter), None)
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
