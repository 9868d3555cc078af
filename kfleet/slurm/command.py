"""Declares a command that parses arguments as Slurm does, where -n and -h have other meanings."""

import inspect
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from dispatcher import __version__
from kfleet.cli.app import format_examples, new_app
from kfleet.cli.options import Connection
from kfleet.client.batch.arguments import Option, Setting, Settings, Word, flag, read_options

_COMMON = [
    Option("namespace", help="Default: the context's."),
    Option("context", help="Default: the current context."),
    Option("kubeconfig", help="Default: $KUBECONFIG or ~/.kube/config."),
    Option("as", help="Impersonate this user, as in kubectl."),
    Option("as-group", help="A group of that user; may be repeated."),
    Option("as-uid", help="That user's UID."),
    flag("help"),
    flag("version", "V"),
]


@dataclass(frozen=True, slots=True)
class Invocation:
    """A parsed command line: the cluster to use, the options, and the remaining arguments."""

    connection: Connection
    settings: list[Setting]
    words: list[str]


Run = Callable[[Invocation], Coroutine[Any, Any, int | None]]


def repeating(run: Run) -> Run:
    """Makes a command run again and again if it is given --iterate."""

    @wraps(run)
    async def repeat(invocation: Invocation) -> int | None:
        import asyncio

        settings = Settings(invocation.settings)
        while seconds := settings.get("iterate"):
            if "noheader" not in settings:
                print(time.ctime())
            await run(invocation)
            print(flush=True)
            await asyncio.sleep(seconds)
        return await run(invocation)

    return repeat


class _Unparsed(TyperCommand):
    """A command whose arguments typer passes on without parsing them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.args = args
        return args


def slurm_app(
    run: Run, options: Sequence[Option], usage: str, *examples: str, anywhere: bool = True
) -> typer.Typer:
    """Builds the command that calls `run`. Without `anywhere`, options must come first."""
    has_h = any(option.short == "h" for option in options)
    known = [*options, *_COMMON, flag("usage", "" if has_h else "h")]

    def call(context: typer.Context) -> None:
        settings, words = read_options(known, map(Word, context.args), anywhere=anywhere)
        given = {setting.option.name: setting.text for setting in settings}
        if "help" in given or "usage" in given:
            print(context.get_help())
            return
        if "version" in given:
            print(f"kfleet {__version__}")
            return
        import asyncio

        kubeconfig = Path(given["kubeconfig"]) if "kubeconfig" in given else None
        connection = Connection(
            given.get("namespace"),
            given.get("context"),
            kubeconfig,
            as_user=given.get("as"),
            as_groups=[setting.text for setting in settings if setting.option.name == "as-group"],
            as_uid=given.get("as-uid"),
        )
        if code := asyncio.run(
            run(Invocation(connection, settings, [word.text for word in words]))
        ):
            raise typer.Exit(code)

    app = new_app()
    app.command(
        run.__name__,
        cls=_Unparsed,
        help=f"{inspect.getdoc(run)}\n\n{_describe(known)}",
        epilog=format_examples(*examples),
        options_metavar=f"[OPTIONS] {usage}".strip(),
        add_help_option=False,
    )(call)
    return app


def _describe(options: Sequence[Option]) -> str:
    rows = [
        f"{f'-{option.short},' if option.short else '':4}--{option.name:24}{option.help}"
        for option in options
        if option.help
    ]
    return "\b\n" + "\n".join(rows)
