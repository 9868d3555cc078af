"""`kfleet describe`."""

from kfleet.cli.admin.flags import KindName, MoreNames
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, Selector

app = new_app()


@command(app, "kfleet describe clusterqueue vision", "kfleet describe workloads -n vision")
async def describe(
    connection: Connection,
    kind_name: KindName,
    names: MoreNames = None,
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
) -> None:
    """Show queues, flavors or Workloads in full, with their Events. Without a name: all."""
    from kfleet.cli.admin.describing import describe_objects
    from kfleet.client.admin.objects.lookup import read_references, select_objects
    from kfleet.client.staleness import warning_if_stale

    kind, names = read_references(kind_name, names or ())
    async with connection.open() as session, warning_if_stale(session):
        objects = await select_objects(session, kind, names, selector, all_namespaces)
        await describe_objects(session, objects)
