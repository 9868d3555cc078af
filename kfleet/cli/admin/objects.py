"""`kfleet stop`."""

from typing import Annotated

import typer

from kfleet.cli.admin.flags import MoreNames, StoppableKind
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output

app = new_app()


@command(
    app,
    "kfleet stop clusterqueue vision --keep-already-running",
    "kfleet stop workload job-train-1a2b3 -n vision",
)
async def stop(
    connection: Connection,
    kind_name: StoppableKind,
    names: MoreNames = None,
    hold: Annotated[
        bool, typer.Option("--keep-already-running", help="Only hold the queue: evict nothing.")
    ] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Admit nothing more from a queue and evict what runs, or pause a Workload."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects.editing import set_running

    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run, output=output)
        await set_running(changes, kind_name, names or (), "Hold" if hold else "HoldAndDrain")
