"""`kfleet resume`."""

from kfleet.cli.admin.flags import MoreNames, StoppableKind
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output

app = new_app()


@command(app, "kfleet resume clusterqueue vision")
async def resume(
    connection: Connection,
    kind_name: StoppableKind,
    names: MoreNames = None,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Let a stopped queue admit again, or put a paused Workload back in its queue."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects.editing import set_running

    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run, output=output)
        await set_running(changes, kind_name, names or (), "None")
