"""Lists queues, flavors, Workloads and workers, once or as they change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from dispatcher.api import kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.objects import Key, key_of
from dispatcher.api.types import HasConditions, Object, Workload
from dispatcher.multicluster.clusters.checks import ACTIVE
from kfleet.client.admin.objects.lookup import (
    WORKLOAD_STATES,
    admitted_by,
    is_kind,
    owner_of,
    target_of,
    workload_state,
)
from kfleet.client.errors import suggest, usage_error
from kfleet.client.session import Session
from kfleet.client.watch import Watcher, watching

_QUEUE_STATES = ("active", "inactive")
_STATES: dict[kinds.Kind[Object], tuple[str, ...]] = {
    kinds.CLUSTER_QUEUE: _QUEUE_STATES,
    kinds.LOCAL_QUEUE: _QUEUE_STATES,
    kinds.WORKLOAD: tuple(state.lower() for state in WORKLOAD_STATES),
}


@dataclass(frozen=True)
class Query:
    """Which objects to list. An empty filter matches all, and one that cannot apply is refused."""

    kind: kinds.Kind[Object]
    cluster_queue: str = ""
    status: str = ""
    owner: str = ""
    """A Workload's job, as NAME or KIND/NAME."""
    local_queue: str = ""
    all_namespaces: bool = False
    selector: str = ""

    def __post_init__(self) -> None:
        kind = self.kind
        for flag, value, applies in (
            ("--queue", self.local_queue, kind is kinds.WORKLOAD),
            ("--for", self.owner, kind is kinds.WORKLOAD),
            ("--cluster-queue", self.cluster_queue, kind.namespaced),
            ("--status", self.status, kind in _STATES),
        ):
            if value and not applies:
                raise usage_error(f"{flag} does not apply to {kind.plural}")
        if self.status and self.status.lower() not in _STATES[kind]:
            cause = f'a {kind.name} cannot be "{self.status}"'
            raise usage_error(cause, suggest(self.status.lower(), _STATES[kind]))

    def namespace(self, session: Session) -> str:
        """The namespace to list in. Empty for all, and for a cluster-scoped kind."""
        return session.scope(self.all_namespaces) if self.kind.namespaced else ""

    def matches(self, obj: Object, targets: dict[Key, str]) -> bool:
        """`targets` has each LocalQueue's ClusterQueue, which a pending Workload does not name."""
        if is_kind(obj, kinds.WORKLOAD):
            return self._matches_workload(obj, targets)
        if is_kind(obj, kinds.LOCAL_QUEUE):
            return self._matches_activity(obj) and self.cluster_queue in ("", target_of(obj))
        if is_kind(obj, kinds.CLUSTER_QUEUE):
            return self._matches_activity(obj)
        return True

    def _matches_activity(self, queue: HasConditions) -> bool:
        return self.status.lower() in ("", "active" if is_true(queue, ACTIVE) else "inactive")

    def _matches_workload(self, workload: Workload, targets: dict[Key, str]) -> bool:
        local_queue = workload.get("spec", {}).get("queueName", "")
        cluster_queue = admitted_by(workload) or targets.get((key_of(workload)[0], local_queue))
        kind, _, name = self.owner.rpartition("/")
        owner_kind, _, owner_name = owner_of(workload).partition("/")
        return (
            self.status.lower() in ("", workload_state(workload).lower())
            and self.cluster_queue in ("", cluster_queue)
            and self.local_queue in ("", local_queue)
            and name in ("", owner_name)
            and kind.lower().partition(".")[0] in ("", owner_kind, f"{owner_kind}s")
        )


class ObjectWatch:
    """Follows the objects that match a query."""

    def __init__(self, watcher: Watcher, query: Query, targets: dict[Key, str]) -> None:
        self._watcher = watcher
        self._query = query
        self._targets = targets

    async def changes(self) -> list[tuple[Key, Object | None]]:
        """Waits for changes. None stands for an object that is gone, or matches no longer."""
        changed: list[tuple[Key, Object | None]] = []
        for _, old, new in await self._watcher.changes():
            obj = new.load() if new else None
            if obj and self._query.matches(obj, self._targets):
                changed.append((key_of(obj), obj))
            elif old:
                changed.append((old.key, None))
        return changed


async def list_objects(session: Session, query: Query) -> list[Object]:
    namespace = query.namespace(session)
    targets = await _targets(session, query, namespace)
    found = await session.client.list(query.kind, namespace, labels=query.selector)
    return [obj for obj in found if query.matches(obj, targets)]


@asynccontextmanager
async def watch_objects(session: Session, query: Query) -> AsyncIterator[ObjectWatch]:
    """Starts a watch, whose first changes are all the objects that match now."""
    namespace = query.namespace(session)
    targets = await _targets(session, query, namespace)
    async with watching(session, namespace, {query.kind: query.selector}) as watcher:
        yield ObjectWatch(watcher, query, targets)


async def _targets(session: Session, query: Query, namespace: str) -> dict[Key, str]:
    if not query.cluster_queue:
        return {}
    queues = await session.list_if_allowed(kinds.LOCAL_QUEUE, namespace) or ()
    targets = {key_of(queue): target_of(queue) for queue in queues}
    if query.cluster_queue not in targets.values():
        await session.require(kinds.CLUSTER_QUEUE, query.cluster_queue)
    return targets


def health(obj: HasConditions) -> str:
    """Returns "Active" for a queue or a worker that is, and otherwise the reason why it is not."""
    reason = (find_condition(obj, ACTIVE) or {}).get("reason", "Unknown")
    return ACTIVE if is_true(obj, ACTIVE) else reason
