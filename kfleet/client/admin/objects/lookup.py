"""The kinds that administrators name on the command line, and reading their objects."""

from collections.abc import Collection, Sequence
from typing import TypeGuard, TypeVar

from dispatcher.api import kinds, workloads
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import controller_of, key_of, status_of, uid_of
from dispatcher.api.types import ClusterQueue, Event, LocalQueue, Object, Workload
from kfleet.client.errors import suggest, usage_error
from kfleet.client.hints import hint
from kfleet.client.session import Session

_T = TypeVar("_T", bound=Object)

SHORT_NAMES: dict[Kind[Object], tuple[str, ...]] = {
    kinds.CLUSTER_QUEUE: ("cq",),
    kinds.LOCAL_QUEUE: ("lq", "queue", "queues"),
    kinds.RESOURCE_FLAVOR: ("rf", "flavor", "flavors"),
    kinds.WORKLOAD: ("wl", "kwl", "kueueworkload"),
}
WORKLOAD_STATES = ("Pending", "QuotaReserved", "Admitted", "Inactive", "Finished")


def kind_named(name: str, among: Collection[Kind[Object]] = SHORT_NAMES) -> Kind[Object]:
    plain = name.lower().removesuffix(f".{kinds.KUEUE_GROUP}")
    for kind in among:
        if plain in (kind.name.lower(), kind.plural, *SHORT_NAMES[kind]):
            return kind
    if plain in ("cluster", "clusters", "worker", "workers"):
        raise usage_error("workers have a verb of their own", "See kfleet cluster --help.")
    next_step = suggest(plain, (kind.name.lower() for kind in among))
    raise usage_error(f'"{name}" is not a kind that this verb takes', next_step)


def read_references(
    kind: str, names: Sequence[str], among: Collection[Kind[Object]] = SHORT_NAMES
) -> tuple[Kind[Object], list[str]]:
    """Parses `KIND NAME...`, or `KIND/NAME...` as -o name prints them."""
    if "/" not in kind:
        return kind_named(kind, among), list(dict.fromkeys(names))
    parts = [reference.partition("/") for reference in (kind, *names)]
    named = {kind_named(prefix, among) for prefix, _, _ in parts}
    if len(named) > 1:
        raise usage_error("name objects of one kind at a time")
    return named.pop(), list(dict.fromkeys(name for _, _, name in parts))


async def find_objects(session: Session, kind: Kind[_T], names: Sequence[str]) -> list[_T]:
    """Gets all the named objects, so that a wrong name fails before anything is changed."""
    namespace = session.namespace if kind.namespaced else ""
    see_list = f"See {hint('list', kind.plural, namespace=namespace)}"
    if not names or not all(names):
        raise usage_error(f"name a {kind.name}", see_list)
    return [await session.require(kind, name, otherwise=see_list) for name in names]


def is_kind(obj: Object, kind: Kind[_T]) -> TypeGuard[_T]:
    return obj["kind"] == kind.name


def target_of(local_queue: LocalQueue) -> str:
    """The name of the LocalQueue's ClusterQueue."""
    return (local_queue.get("spec") or {}).get("clusterQueue") or ""


def is_stopped(queue: ClusterQueue | LocalQueue) -> bool:
    spec = queue.get("spec")
    policy = spec.get("stopPolicy") if spec else None
    return policy in ("Hold", "HoldAndDrain")


def admitted_by(workload: Workload) -> str:
    return (status_of(workload).get("admission") or {}).get("clusterQueue") or ""


def workload_state(workload: Workload) -> str:
    if workloads.is_finished(workload):
        return "Finished"
    if not workloads.is_active(workload):
        return "Inactive"
    if workloads.is_admitted(workload):
        return "Admitted"
    return "QuotaReserved" if workloads.has_quota(workload) else "Pending"


def run_seconds(workload: Workload, now: float) -> float | None:
    """The time from admission until the Workload finished, or until now. None if not admitted."""
    admitted = find_condition(workload, workloads.ADMITTED)
    if not admitted or admitted["status"] != "True":
        return None
    finished = find_condition(workload, workloads.FINISHED)
    if finished and finished["status"] == "True":
        now = parse_time(finished["lastTransitionTime"])
    return now - parse_time(admitted["lastTransitionTime"])


async def select_objects(
    session: Session, kind: Kind[_T], names: Sequence[str], selector: str, all_namespaces: bool
) -> list[_T]:
    """Gets the named objects or, without names, lists all that match the label selector."""
    if names:
        if selector or all_namespaces:
            raise usage_error("-l and -A choose among all, so they take no names")
        return await find_objects(session, kind, names)
    found = await session.client.list(kind, session.scope(all_namespaces), labels=selector)
    if not found:
        session.notify(f"No {kind.name}s found.")
    return found


def owner_of(workload: Workload) -> str:
    """The Workload's job as kind/name, or an empty string if it has none."""
    owner = controller_of(workload)
    return f"{owner['kind'].lower()}/{owner['name']}" if owner else ""


async def recent_events(session: Session, obj: Object) -> list[Event]:
    """The object's Events, the oldest first. Empty if the user may not list them."""
    about = f"involvedObject.uid={uid_of(obj)}"
    events = await session.list_if_allowed(kinds.EVENT, key_of(obj)[0], fields=about)
    return sorted(events or (), key=last_seen)


def last_seen(event: Event) -> str:
    return event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]
