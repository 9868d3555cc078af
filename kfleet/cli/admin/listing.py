"""Prints tables of queues, flavors, Workloads and workers, once or as they change."""

from dispatcher.api import kinds
from dispatcher.api.objects import Key, key_of
from dispatcher.api.types import Object
from kfleet.cli.admin.columns import AGE, COLUMNS, NAMESPACE
from kfleet.cli.admin.flags import Filters
from kfleet.cli.options import Connection, Format
from kfleet.cli.output import Column, Printer
from kfleet.client.admin.objects.listing import Query, list_objects, watch_objects
from kfleet.client.admin.objects.lookup import kind_named
from kfleet.client.jobs.runs import Runs
from kfleet.client.session import Session
from kfleet.client.staleness import warning_if_stale


async def list_kind(
    connection: Connection,
    kind: str,
    filters: Filters,
    local_queue: str,
    all_namespaces: bool,
    selector: str,
    output: Format | None,
    watch: bool,
) -> None:
    """`kfleet list KIND`, for any kind but jobs."""
    query = Query(
        kind_named(kind),
        filters.cluster_queue,
        filters.status,
        filters.owner,
        local_queue,
        all_namespaces,
        selector,
    )
    async with connection.open() as session:
        await show(session, query, output, watch=watch)


async def show(session: Session, query: Query, output: Format | None, *, watch: bool) -> None:
    kind, namespace = query.kind, query.namespace(session)
    columns = [NAMESPACE] * (kind.namespaced and query.all_namespaces) + COLUMNS[kind]
    if watch:
        await _watch(session, query, output, columns)
        return
    async with warning_if_stale(session):
        if kind is kinds.WORKLOAD and output in (None, Format.WIDE):
            places = await Runs(session.client).positions(namespace)
            place: Column[Object] = Column(
                "POSITION", lambda obj: (found := places.get(key_of(obj))) and found.place
            )
            columns.insert(columns.index(AGE), place)
        found = await list_objects(session, query)
        what = "workers" if kind is kinds.MULTIKUEUE_CLUSTER else f"{kind.name}s"
        where = f' in namespace "{namespace}"' if namespace else ""
        Printer(output, columns).print_list(found, if_empty=f"No {what} found{where}.")


async def _watch(
    session: Session, query: Query, output: Format | None, columns: list[Column[Object]]
) -> None:
    """A table gets a new row for an object only when one of its cells has changed."""
    printer = Printer(output, columns)
    as_table = output in (None, Format.WIDE)
    shown: dict[Key, object] = {}
    async with watch_objects(session, query) as watch:
        while True:
            rows = []
            for key, obj in await watch.changes():
                if obj is None:
                    shown.pop(key, None)
                    continue
                cells = [column.read(obj) for column in columns if column is not AGE]
                if not as_table or shown.get(key) != cells:
                    shown[key] = cells
                    rows.append(obj)
            printer.print_each(rows)
