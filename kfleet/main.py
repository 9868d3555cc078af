"""The `kfleet` command: finds the verb, and turns whatever it raises into one line."""

import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from dispatcher.runtime.errors import LoggedError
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
    except LoggedError:
        return 1
    except Exception as error:
        print(_describe(error), file=sys.stderr)
        return int(getattr(error, "exit_code", 1))


def _invoke(app: typer.Typer, name: str, arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    status = command.main(
        arguments, name, standalone_mode=False, help_option_names=["-h", "--help"]
    )
    return status if isinstance(status, int) else 0


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    # Usage errors are told by their shape, as their module differs between versions of typer.
    text = str(error.format_message() if hasattr(error, "format_message") else error)
    if type(error).__name__ == "NoArgsIsHelpError":
        return text
    if not text or (type(error).__module__ == "builtins" and not isinstance(error, OSError)):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return f"kfleet: {' '.join(text.split())}"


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
