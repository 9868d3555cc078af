"""Listing queues, flavors, Workloads and workers, once or as they change."""

from dataclasses import dataclass, field

from dispatcher.api import kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import Json, Key, key_of
from dispatcher.multicluster.clusters.checks import ACTIVE
from kfleet.cli.admin.columns import AGE, COLUMNS, NAMESPACE, owner_of
from kfleet.cli.admin.flags import Filters
from kfleet.cli.options import Connection, Format
from kfleet.cli.output import Column, Printer
from kfleet.client.admin.objects.lookup import (
    WORKLOAD_STATES,
    admitted_by,
    kind_named,
    spec_of,
    target_of,
    workload_state,
)
from kfleet.client.errors import suggest, usage_error
from kfleet.client.jobs.runs import Runs
from kfleet.client.session import Session
from kfleet.client.staleness import warning_if_stale
from kfleet.client.watch import watching

_QUEUE_STATES = ("active", "inactive")
_STATES = {
    kinds.CLUSTER_QUEUE: _QUEUE_STATES,
    kinds.LOCAL_QUEUE: _QUEUE_STATES,
    kinds.WORKLOAD: tuple(state.lower() for state in WORKLOAD_STATES),
}


@dataclass(frozen=True)
class Query:
    kind: kinds.Kind
    filters: Filters = field(default_factory=Filters)
    local_queue: str = ""
    all_namespaces: bool = False
    selector: str = ""

    def check(self) -> None:
        """A filter that would do nothing is refused."""
        kind, filters = self.kind, self.filters
        for flag, value, applies in (
            ("--queue", self.local_queue, kind is kinds.WORKLOAD),
            ("--for", filters.owner, kind is kinds.WORKLOAD),
            ("--cluster-queue", filters.cluster_queue, kind.namespaced),
            ("--status", filters.status, kind in _STATES),
        ):
            if value and not applies:
                raise usage_error(f"{flag} does not apply to {kind.plural}")
        if filters.status and filters.status.lower() not in _STATES[kind]:
            cause = f'a {kind.name} cannot be "{filters.status}"'
            raise usage_error(cause, suggest(filters.status.lower(), _STATES[kind]))

    def matches(self, obj: Json, targets: dict[Key, str]) -> bool:
        """`targets` has each LocalQueue's ClusterQueue, which a waiting Workload lacks."""
        filters, local_queue = self.filters, spec_of(obj).get("queueName", "")
        if self.kind is kinds.WORKLOAD:
            state = workload_state(obj).lower()
            cluster_queue = admitted_by(obj) or targets.get((key_of(obj)[0], local_queue))
        else:
            state = "active" if is_true(obj, ACTIVE) else "inactive"
            cluster_queue = target_of(obj)
        kind, _, name = filters.owner.rpartition("/")
        owner_kind, _, owner_name = owner_of(obj).partition("/")
        return (
            filters.status.lower() in ("", state)
            and filters.cluster_queue in ("", cluster_queue)
            and self.local_queue in ("", local_queue)
            and name in ("", owner_name)
            and kind.lower().partition(".")[0] in ("", owner_kind, f"{owner_kind}s")
        )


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
    query = Query(kind_named(kind), filters, local_queue, all_namespaces, selector)
    query.check()
    async with connection.open() as session:
        await show(session, query, output, watch=watch)


async def show(session: Session, query: Query, output: Format | None, *, watch: bool) -> None:
    kind = query.kind
    namespace = session.scope(query.all_namespaces) if kind.namespaced else ""
    columns = [NAMESPACE] * (kind.namespaced and query.all_namespaces) + COLUMNS[kind]
    targets = await _targets(session, query, namespace)
    if watch:
        await _watch(session, query, namespace, output, columns, targets)
        return
    async with warning_if_stale(session):
        if kind is kinds.WORKLOAD and output in (None, Format.WIDE):
            places = await Runs(session.client).positions(namespace)
            place: Column[Json] = Column(
                "POSITION", lambda each: (found := places.get(key_of(each))) and found.place
            )
            columns.insert(columns.index(AGE), place)
        found = await session.client.list(kind, namespace, labels=query.selector)
        what = "workers" if kind is kinds.MULTIKUEUE_CLUSTER else f"{kind.name}s"
        where = f' in namespace "{namespace}"' if namespace else ""
        Printer(output, columns).print_list(
            [each for each in found if query.matches(each, targets)],
            if_empty=f"No {what} found{where}.",
        )


async def _targets(session: Session, query: Query, namespace: str) -> dict[Key, str]:
    if not query.filters.cluster_queue:
        return {}
    queues = await session.list_if_allowed(kinds.LOCAL_QUEUE, namespace) or ()
    targets = {key_of(each): target_of(each) for each in queues}
    if query.filters.cluster_queue not in targets.values():
        await session.require(kinds.CLUSTER_QUEUE, query.filters.cluster_queue)
    return targets


async def _watch(
    session: Session,
    query: Query,
    namespace: str,
    output: Format | None,
    columns: list[Column[Json]],
    targets: dict[Key, str],
) -> None:
    printer = Printer(output, columns)
    as_table = output in (None, Format.WIDE)
    shown: dict[Key, object] = {}
    async with watching(session, namespace, {query.kind: query.selector}) as watcher:
        while True:
            rows = []
            for _, old, new in await watcher.changes():
                obj = new and new.load()
                if obj and query.matches(obj, targets):
                    look = [each.read(obj) for each in columns if each is not AGE]
                    if not as_table or shown.get(key_of(obj)) != look:
                        shown[key_of(obj)] = look
                        rows.append(obj)
                elif old:
                    shown.pop(old.key, None)
            printer.print_each(rows)
