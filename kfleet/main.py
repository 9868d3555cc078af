"""The `kfleet` command: finds the verb, and turns whatever it raises into one line."""

import gc
import os
import re
import sys
from itertools import islice
from typing import Annotated, Any, NoReturn

import typer

from dispatcher import __version__
from dispatcher.server.errors import LoggedError
from kfleet.cli.registry import VERBS, load_verb, split_connection_flags
from kfleet.cli.streams import OutputClosedError, guard_streams
from kfleet.cli.text import clean


def main() -> NoReturn:
    guard_streams()
    code = run(sys.argv[1:])
    # Garbage collection at exit would otherwise take a fifth of a short command's time.
    gc.freeze()
    sys.exit(code)


def run(arguments: list[str]) -> int:
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
        return code
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except LoggedError:
        return 1
    except Exception as failure:
        error = _first_cause(failure)
        if isinstance(error, OutputClosedError):
            return 141
        # orjson raises a plain TypeError for text that it cannot encode.
        if isinstance(error, UnicodeEncodeError | TypeError) and _has_invalid_bytes(arguments):
            print("kfleet: an argument is not UTF-8. Check your locale.", file=sys.stderr)
            return 2
        print(_describe(error), file=sys.stderr)
        return int(getattr(error, "exit_code", 1))


def _dispatch(arguments: list[str]) -> int:
    connection, rest = split_connection_flags(arguments)
    if not rest or rest[0].startswith("-"):
        _refuse_early_flag(rest)
        return _invoke(typer.main.get_command(_overview()), "kfleet", rest or ["--help"])
    verb, *rest = rest
    if verb not in VERBS:
        from kfleet.client.errors import suggest, usage_error

        next_step = suggest(verb, VERBS) or "See kfleet --help."
        raise usage_error(f'there is no verb "{verb}"', next_step)
    command = leaf = load_verb(verb)
    depth = 0
    while rest[depth:] and rest[depth] in getattr(leaf, "commands", ()):
        leaf, depth = leaf.commands[rest[depth]], depth + 1
    if depth and {"-h", "--help"}.intersection(rest[depth:][-1:]) and "--" not in rest:
        # Parsing a group's own options makes typer import pydantic, which doubles the wait.
        return _invoke(leaf, " ".join(["kfleet", verb, *rest[:depth]]), rest[depth:])
    if any(parameter.name == "dry_run" for parameter in leaf.params):
        rest = _with_plain_dry_run(rest)
    rest = _with_short_values_apart(leaf, rest)
    return _invoke(command, f"kfleet {verb}", [*rest[:depth], *connection, *rest[depth:]])


def _refuse_early_flag(arguments: list[str]) -> None:
    verb = next((argument for argument in arguments if argument in VERBS), None)
    if verb and arguments[0] not in ("-h", "--help", "--version"):
        from kfleet.client.errors import usage_error

        raise usage_error(f"{arguments[0]} cannot come before the verb", f"Put it after {verb}.")


def _with_plain_dry_run(arguments: list[str]) -> list[str]:
    """Turns --dry-run=client and =server into --dry-run, except in the job's command after `--`."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = [
        re.sub("^--dry-run=(client|server)$", "--dry-run", argument) for argument in arguments[:end]
    ]
    return flags + arguments[end:]


def _with_short_values_apart(command: Any, arguments: list[str]) -> list[str]:
    """Reads -o=json as kubectl does. The parser would take "=json" for the value."""
    valued = {
        flag
        for parameter in command.params
        if not getattr(parameter, "is_flag", True)
        for flag in parameter.opts
    }
    result: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if argument == "--":
            result += [argument, *remaining]
        elif argument in valued:
            result += [argument, *islice(remaining, 1)]
        else:
            result += [flag, value] if equals and len(flag) == 2 and flag in valued else [argument]
    return result


def _invoke(command: Any, name: str, arguments: list[str]) -> int:
    help_flags = ["-h", "--help"]
    if command.no_args_is_help and not arguments:
        context = typer.Context(command, info_name=name, help_option_names=help_flags)
        print(context.get_help(), file=sys.stderr)
        return 2
    status = command.main(arguments, name, standalone_mode=False, help_option_names=help_flags)
    return status if isinstance(status, int) else 0


def _has_invalid_bytes(arguments: list[str]) -> bool:
    """Whether an argument or a variable is not UTF-8. Python turns such bytes into surrogates."""
    return any(re.search("[\udc80-\udcff]", text) for text in (*arguments, *os.environ.values()))


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _describe(error: BaseException) -> str:
    text = error.format_message() if isinstance(error, typer.TyperException) else str(error)
    if not text or (type(error).__module__ == "builtins" and not isinstance(error, OSError)):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return f"kfleet: {clean(' '.join(text.split()))}"


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kfleet {__version__}")
        raise typer.Exit


def _overview() -> typer.Typer:
    """Lists the verbs without importing them. Plain help appears much sooner than rich help."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)

    @app.callback()
    def kfleet(
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_show_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        """Run batch jobs on whichever of many Kubernetes clusters admits them first."""

    for verb, (_, summary) in VERBS.items():
        app.command(verb, help=summary, short_help=summary)(_misplaced_verb)
    return app


def _misplaced_verb() -> None:
    raise typer.BadParameter("the verb must be the first argument")
