"""`kfleet init`."""

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output

app = new_app()


@command(app, "kfleet init --context manager", "kfleet init -n experiments --dry-run")
async def init(connection: Connection, dry_run: DryRun = False, output: Output = None) -> None:
    """Give a new manager a flavor, queues and dispatch.

    The namespace gets the queue `main`, whose quota follows the workers'. What exists already is
    left as it is.
    """
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.set_up import initialize

    async with connection.open() as session:
        await initialize(Changes(session, dry_run=dry_run, output=output))
