"""`kfleet dashboard`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection
from kfleet.cli.text import note, say

app = new_app()


@command(app, "kfleet dashboard", "kfleet dashboard -n team-a --port 8400")
async def dashboard(
    connection: Connection,
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="Default: any free one.")
    ] = 0,
) -> None:
    """Serve a live, read-only page of the workers, quota, jobs and history, on this machine only.

    Without --namespace it shows every namespace if you may list them all, or else the context's.
    """
    from dispatcher.tasks import forever
    from kfleet.dashboard.feed import ClusterSource, following
    from kfleet.dashboard.history import HistoryPages
    from kfleet.dashboard.server import serving

    async with (
        connection.open() as session,
        following(session) as board,
        serving(board, ClusterSource(session), port, HistoryPages(session).routes()) as address,
    ):
        say(address)
        note("Open that address, and keep it to yourself: it holds the token. Ctrl-C stops.")
        await forever()
