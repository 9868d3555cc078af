"""Declaring a verb.

app = new_app()

@command(app, "kfleet greet -n team-a")
async def greet(connection: Connection, output: Output = None) -> None:
    '''The first line is the summary.'''
    async with connection.open() as session: ...
"""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import typer

_F = TypeVar("_F", bound=Callable[..., Any])


def new_app(summary: str | None = None, *examples: str) -> typer.Typer:
    """Creates the app of one verb or, with a summary, of a group such as `kfleet cluster`."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, no_args_is_help=bool(summary))
    if summary:
        app.callback(help=summary, epilog=format_examples(*examples))(lambda: None)
    return app


def format_examples(*examples: str) -> str | None:
    """Formats the end of a verb's help. The backspace tells typer not to wrap the lines."""
    return (
        "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples) if examples else None
    )


def command(
    app: typer.Typer, example: str, *more_examples: str, name: str | None = None, **settings: Any
) -> Callable[[_F], _F]:
    """Registers a function as a verb. It may be async, and may return an exit code.

    A parameter whose type is a dataclass is expanded into one flag for each field.
    """

    def register(function: _F) -> _F:
        app.command(
            name or function.__name__.rstrip("_").replace("_", "-"),
            help=inspect.getdoc(function),
            epilog=format_examples(example, *more_examples),
            context_settings={"show_default": False, **settings},
        )(_adapt(function))
        return function

    return register


def _adapt(function: Callable[..., Any]) -> Callable[..., None]:
    """Wraps a verb in a blocking function whose signature has one parameter for each flag."""
    groups: dict[str, Any] = {}
    own: list[inspect.Parameter] = []
    grouped: list[inspect.Parameter] = []
    for parameter in inspect.signature(function).parameters.values():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(
            parameter.annotation
        ):
            groups[parameter.name] = parameter.annotation
            # The first group, the connection, comes last in the help.
            grouped[:0] = inspect.signature(parameter.annotation).parameters.values()
        else:
            own.append(parameter)

    def call(**values: Any) -> None:
        for name, group in groups.items():
            fields = [field.name for field in dataclasses.fields(group)]
            values[name] = group(**{field: values.pop(field) for field in fields})
        result = function(**values)
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        if result:
            raise typer.Exit(int(result))

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *grouped)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call
