"""Puts a sweep's values into its command, where the user wrote `{{NAME}}`, and catches `$NAME`.

The sweep's script builds each argument from quoted text and quoted variables. A value therefore
stays within its argument, and no shell reads it as code.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath
from shlex import quote

from kfleet.client.errors import usage_error
from kfleet.client.submit.options import VARIABLE

TASK_ID = "KFLEET_TASK_ID"

_NAME = VARIABLE.pattern
_PLACEHOLDER = re.compile(rf"(\\?)\{{\{{({_NAME})\}}\}}")
_REFERENCE = re.compile(rf"(\\?)\$+[{{(]?({_NAME})")
# Kubernetes would expand the last two forms, and does not see a word that the script builds.
_PIECE = re.compile(rf"{_PLACEHOLDER.pattern}|\$\$|\$\(({_NAME})\)")
_SHELLS = ("ash", "bash", "dash", "fish", "ksh", "sh", "zsh")


def command_lines(
    words: Sequence[str],
    environment: Mapping[str, str],
    values: Mapping[str, Sequence[str]],
    warn: Callable[[str], None],
) -> str:
    """Returns the last lines of the sweep's script, which gets `words` as its arguments.

    `words` and `environment` are as the container has them. `values` has those of each variable.
    """
    values = {**values, TASK_ID: ()}
    lines = []
    for name, text in environment.items():
        if VARIABLE.fullmatch(name) and name not in values and _has_placeholder(text, values):
            lines.append(f"export {name}={_shell_word(text, values)}\n")
    scripts, arguments, is_changed = _shell_scripts(words), [], False
    for position, word in enumerate(words):
        _check_names(word, values)
        if position in scripts:
            _check_script(word, values)
            text = word
        else:
            text = _check_references(word, values, warn)
        if text != word or _has_placeholder(text, values):
            arguments.append(_shell_word(text, values))
            is_changed = True
        else:
            arguments.append(f'"${{{position + 1}}}"')
    if "" in words:
        warn(
            "the command has an empty argument. If your shell has replaced a variable there, "
            f"write it as {_placeholder(next(iter(values)))}"
        )
    lines.append(f"exec {' '.join(arguments)}\n" if is_changed else 'exec "$@"\n')
    return "".join(lines)


def _placeholder(name: str) -> str:
    return "{{" + name + "}}"


def _has_placeholder(text: str, values: Mapping[str, object]) -> bool:
    return any(found[2] in values for found in _PLACEHOLDER.finditer(text))


def _shell_word(text: str, values: Mapping[str, object]) -> str:
    parts, end = [], 0
    for found in _PIECE.finditer(text):
        escape, name, variable = found.groups()
        if name and name not in values:
            continue
        parts.append(quote(text[end : found.start()]))
        if name:
            parts.append(quote(_placeholder(name)) if escape else f'"${{{name}}}"')
        else:
            parts.append(f'"${{{variable}-\\$({variable})}}"' if variable else "'$'")
        end = found.end()
    return "".join([*parts, quote(text[end:])])


def _shell_scripts(words: Sequence[str]) -> set[int]:
    """Returns the positions of the words that a shell runs, as in `env A=1 bash -ec SCRIPT`."""
    scripts, in_shell, takes_script = set(), False, False
    for position, word in enumerate(words):
        if PurePosixPath(word).name in _SHELLS and not re.search(r"\s", word):
            in_shell, takes_script = True, False
        elif in_shell and re.fullmatch("[-+][-A-Za-z]+|pipefail|errexit|nounset", word):
            takes_script |= re.fullmatch("-[A-Za-z]*c[A-Za-z]*", word) is not None
        elif in_shell:
            scripts |= {position} if takes_script else set()
            in_shell = False
    return scripts


def _check_names(word: str, values: Mapping[str, object]) -> None:
    """Refuses a misspelt placeholder. Other text in double braces belongs to the program."""
    for found in _PLACEHOLDER.finditer(word):
        if found[1] or found[2] in values:
            continue
        by_lower_case = {name.lower(): name for name in values}
        nearest = get_close_matches(found[2].lower(), by_lower_case, n=1, cutoff=0.75)
        if nearest or re.fullmatch(rf"([-\w.]+=)?{re.escape(found[0])}", word):
            known = [by_lower_case[nearest[0]]] if nearest else list(values)[:8]
            raise usage_error(
                f"the sweep has no variable {found[2]}",
                f"Write {' or '.join(map(_placeholder, known))}, or \\{found[0]} for this text.",
            )


def _check_script(script: str, values: Mapping[str, Sequence[str]]) -> None:
    """Refuses to put a value into a shell's script if the shell would read it as code."""
    for found in _PLACEHOLDER.finditer(script):
        for value in () if found[1] else values.get(found[2], ()):
            if quote(value) != value:
                raise usage_error(
                    f"the shell would not take {quote(value[:40])} as one word in its script",
                    f'There, write "${found[2]}" in place of {found[0]}.',
                )


def _check_references(word: str, values: Mapping[str, object], warn: Callable[[str], None]) -> str:
    """Catches `$NAME` in a word that no shell runs. Returns the word with `\\$NAME` unescaped."""
    # Longer text may be a program in another language, where the dollar sign has a meaning.
    is_text = re.search(r"\s", word) is not None

    def check(found: re.Match[str]) -> str:
        name = found[2]
        if name not in values:
            return found[0]
        if found[1]:
            return found[0] if is_text else found[0][1:]
        cause = f"no shell runs this command, so ${name} in {quote(word[:60])} is not replaced"
        advice = f"Write {_placeholder(name)} for the task's value"
        if not is_text:
            raise usage_error(cause, f"{advice}, or \\${name} for this text.")
        warn(f"{cause}. {advice}.")
        return found[0]

    return _REFERENCE.sub(check, word)
