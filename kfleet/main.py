"""The `kfleet` command: finds the verb, and turns whatever it raises into one line."""

import gc
import re
import sys
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from dispatcher import __version__
from dispatcher.server.errors import LoggedError
from kfleet.cli.registry import VERBS
from kfleet.cli.streams import OutputClosedError, guard_streams
from kfleet.cli.text import clean

CONNECTION_FLAGS = (
    "-n",
    "--namespace",
    "--context",
    "--kubeconfig",
    "--as",
    "--as-group",
    "--as-uid",
)


def main() -> NoReturn:
    guard_streams()
    code = run(sys.argv[1:])
    # Python's last collections, over every module, would be a fifth of a short command's time.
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
        # Python keeps such bytes as surrogates. A file's name may hold them, but no request can.
        if "surrogates not allowed" in str(error):
            print("kfleet: an argument is not UTF-8. Check your locale.", file=sys.stderr)
            return 2
        print(_describe(error), file=sys.stderr)
        return int(getattr(error, "exit_code", 1))


def load_verb(verb: str) -> Any:
    """The verb's click command, whose class differs between versions of typer."""
    return typer.main.get_command(import_module(VERBS[verb][0]).app)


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
    if any(each.name == "dry_run" for each in leaf.params):
        rest = _with_plain_dry_run(rest)
    return _invoke(command, f"kfleet {verb}", [*rest[:depth], *connection, *rest[depth:]])


def split_connection_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """As with kubectl, they may come before the verb."""
    count = 0
    while arguments[count:] and arguments[count].partition("=")[0] in CONNECTION_FLAGS:
        count += 1 if "=" in arguments[count] else 2
    # To Slurm's commands, -n means something else.
    flags = [re.sub("^-n(?==|$)", "--namespace", each) for each in arguments[:count]]
    return flags, arguments[count:]


def _refuse_early_flag(arguments: list[str]) -> None:
    verb = next((each for each in arguments if each in VERBS), None)
    if verb and arguments[0] not in ("-h", "--help", "--version"):
        from kfleet.client.errors import usage_error

        raise usage_error(f"{arguments[0]} cannot come before the verb", f"Put it after {verb}.")


def _with_plain_dry_run(arguments: list[str]) -> list[str]:
    """kubectl's spellings. What follows `--` is the job's own command."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = [re.sub("^--dry-run=(client|server)$", "--dry-run", each) for each in arguments[:end]]
    return flags + arguments[end:]


def _invoke(command: Any, name: str, arguments: list[str]) -> int:
    status = command.main(
        arguments, name, standalone_mode=False, help_option_names=["-h", "--help"]
    )
    return status if isinstance(status, int) else 0


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _describe(error: BaseException) -> str:
    # Usage errors are told by their shape, as their module differs between versions of typer.
    text = str(error.format_message() if hasattr(error, "format_message") else error)
    if type(error).__name__ == "NoArgsIsHelpError":
        return text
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
