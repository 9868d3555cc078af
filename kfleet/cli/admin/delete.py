"""`kfleet delete`."""

from typing import Annotated

import typer

from kfleet.cli.admin.flags import KindName, MoreNames
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, DryRun, Selector
from kfleet.client.errors import usage_error

app = new_app()


@command(app, "kfleet delete localqueue main -n vision", "kfleet delete workloads --all --yes")
async def delete(
    connection: Connection,
    kind_name: KindName,
    names: MoreNames = None,
    everything: Annotated[bool, typer.Option("--all", help="Every one of that kind.")] = False,
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete jobs without asking.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Delete queues, flavors or Workloads. A Workload's job is deleted with it."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects import editing
    from kfleet.client.admin.objects.lookup import read_references, select_objects

    kind, names = read_references(kind_name, names or ())
    if sum(map(bool, (names, everything, selector))) != 1:
        raise usage_error("choose what to delete in one way: by names, by -l or by --all")
    async with connection.open() as session:
        objects = await select_objects(session, kind, names, selector, all_namespaces)
        await editing.delete(Changes(session, dry_run=dry_run), kind, objects, yes=yes)
