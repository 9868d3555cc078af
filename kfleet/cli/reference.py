"""Generates docs/reference/commands.md from the verbs: `python -m kfleet.cli.reference`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kfleet.cli.registry import CONNECTION_FLAGS, VERBS, load_verb

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"

_OPENING = """\
# Commands

Generated from the code by `python -m kfleet.cli.reference`.
[Using kfleet](../users/command-line.md) introduces the
verbs and lists the exit codes. Each also runs as `kubectl kfleet VERB`.

A verb marked "connects" takes these flags, before or after its name:

| Flag | Meaning |
| --- | --- |
| `-n`, `--namespace NAME` | Default: the context's. |
| `--context NAME` | Default: the current context. |
| `--kubeconfig FILE` | Default: the files in `$KUBECONFIG`, or `~/.kube/config`. |
| `--as USER` | Impersonate this user, as in kubectl. |
| `--as-group GROUP`, `--as-uid UID` | That user's groups (repeat the flag) and UID. |
"""


def commands() -> Iterator[tuple[str, Any]]:
    """Every verb that does something, by its full name, such as `cluster add`."""

    def walk(name: str, command: Any) -> Iterator[tuple[str, Any]]:
        if not hasattr(command, "commands"):
            yield name, command
        for word, child in getattr(command, "commands", {}).items():
            if not child.hidden:
                yield from walk(f"{name} {word}", child)

    for verb in VERBS:
        yield from walk(verb, load_verb(verb))


def examples_of(command: Any) -> list[str]:
    return [
        line.strip() for line in (command.epilog or "").partition("Examples:\n")[2].splitlines()
    ]


def render() -> str:
    found = list(commands())
    summaries = {name: _cell(_help(command).partition("\n\n")[0]) for name, command in found}
    index = [f"| [`{name}`](#{name.replace(' ', '-')}) | {summaries[name]} |" for name in summaries]
    sections = (_section(name, command) for name, command in found)
    return "\n".join([_OPENING, "| Verb | Does |", "| --- | --- |", *index, "", *sections])


def _section(name: str, command: Any) -> str:
    parameters = [
        parameter for parameter in command.params if not getattr(parameter, "hidden", False)
    ]
    connects = set(CONNECTION_FLAGS) <= {
        flag for parameter in parameters for flag in parameter.opts
    }
    if connects:
        parameters = [
            parameter for parameter in parameters if parameter.opts[0] not in CONNECTION_FLAGS
        ]
    lines = [f"## {name}", "", _help(command) + (" Connects." if connects else ""), ""]
    lines += ["```sh", *examples_of(command), "```", ""]
    if parameters:
        rows = (
            f"| {_cell(_form(parameter))} | {_cell(_meaning(parameter))} |"
            for parameter in parameters
        )
        lines += ["| Argument or flag | Meaning |", "| --- | --- |", *rows, ""]
    return "\n".join(lines)


def _help(command: Any) -> str:
    """The command's help as Markdown. Lines that --help leaves unwrapped become a code block."""
    return re.sub("\x08\n((?:.+\n?)+)", _as_block, inspect.cleandoc(command.help or ""))


def _as_block(found: re.Match[str]) -> str:
    lines = found[1].rstrip("\n")
    return f"```\n{lines}\n```{found[1][len(lines) :]}"


def _form(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        value = value.strip("[].") + ("..." if parameter.nargs < 0 else "")
        return f"`{value}`" if parameter.required else f"`[{value}]`"
    flags = sorted([*parameter.opts, *parameter.secondary_opts], key=len)
    flags[-1] += "" if parameter.is_flag else f" {value}"
    return ", ".join(f"`{flag}`" for flag in flags)


def _meaning(parameter: Any) -> str:
    text, default = parameter.help or "", parameter.default
    if type(default) in (str, int, float) and default not in ("", 0, -1) and "efault" not in text:
        text += f" Default: `{default}`."
    unsaid = parameter.multiple and "repeat" not in text.lower()
    return text + (" May be repeated." if unsaid else "")


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(render())
