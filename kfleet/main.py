"""The `kfleet` command: finds the verb, and turns whatever it raises into one line."""

import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from kfleet.verbs import VERBS


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        if arguments and arguments[0] in VERBS:
            verb, *rest = arguments
            return _invoke(import_module(VERBS[verb][0]).app, f"kfleet {verb}", rest)
        return _invoke(_overview(), "kfleet", arguments or ["--help"])
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except Exception as error:
        if message := _one_line(error):
            print(f"kfleet: {message}", file=sys.stderr)
        return int(getattr(error, "exit_code", 1))


def _invoke(app: typer.Typer, name: str, arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    status = command.main(
        arguments, name, standalone_mode=False, help_option_names=["-h", "--help"]
    )
    return status if isinstance(status, int) else 0


def _one_line(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if hasattr(error, "format_message"):
        # A usage error. A group that is called without a command answers with its whole help.
        return str(error.format_message())
    text = " ".join(str(error).split())
    speaks_for_itself = type(error).__module__ != "builtins" or isinstance(error, OSError)
    return text if text and speaks_for_itself else f"{type(error).__name__}: {text}".strip(": ")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"kfleet {version('kfleet')}")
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
