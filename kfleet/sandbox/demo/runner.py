"""Starts a fleet, runs the demo's steps, and shows them in a table as they pass."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from dispatcher.kube.errors import ApiError
from kfleet.sandbox.demo.steps import Scenario, Step
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.fleet import temporary_fleet
from kfleet.sandbox.queues import Queues

_NAMESPACE = "demo"


async def run_demo(programs: Path) -> None:
    async with temporary_fleet(programs) as fleet:

        async def start() -> str:
            await fleet.start()
            await fleet.create_namespace(_NAMESPACE)
            major, minor = await fleet.manager.client.version()
            return (
                f"Four real Kubernetes {major}.{minor} control planes; only the kubelets are "
                f"fake. The manager is connected to {', '.join(fleet.workers)}."
            )

        scenario = Scenario(Queues(fleet, _NAMESPACE))
        await run_steps(
            [("Start a manager and three workers", start), *scenario.steps()], Console()
        )


async def run_steps(steps: list[Step], console: Console) -> None:
    """Runs the steps in order. The first that fails raises SandboxError."""
    rows: list[tuple[Text, ...]] = []
    began = time.monotonic()
    with _live(console) as live:

        def show(mark: Text, title: str, found: str) -> tuple[Text, ...]:
            row = (mark, Text(title), Text(found), Text(f"{time.monotonic() - began:.0f} s"))
            live.update(_table([*rows, row]), refresh=True)
            return row

        for title, step in steps:
            show(Text("..."), title, "")
            try:
                found = await step()
            except (SandboxError, ApiError) as error:
                show(Text("FAILED", "bold red"), title, str(error))
                raise SandboxError(f"The demo failed at: {title}") from error
            rows.append(show(Text("ok", "green"), title, found))
    console.print(f"All {len(steps)} steps passed. For a fleet that stays up: kfleet sandbox up")


@contextmanager
def _live(console: Console) -> Iterator[Live]:
    try:
        with Live(console=console, auto_refresh=False) as live:
            yield live
    finally:
        # Off a terminal, Live leaves its last line open.
        console.line()


def _table(rows: list[tuple[Text, ...]]) -> Table:
    table = Table(box=box.ROUNDED, show_lines=True)
    table.add_column("", no_wrap=True)
    table.add_column("Step", max_width=24)
    table.add_column("What the clusters show", max_width=90, overflow="fold")
    table.add_column("At", justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    return table
