"""The kinds that administrators name on the command line, and reading their objects."""

from collections.abc import Collection, Sequence

from dispatcher.api import kinds, workloads
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, controller_of, key_of, status_of, uid_of
from dispatcher.api.types import ClusterQueue, Event, LocalQueue, Workload
from kfleet.client.errors import suggest, usage_error
from kfleet.client.hints import hint
from kfleet.client.session import Session

SHORT_NAMES = {
    kinds.CLUSTER_QUEUE: ("cq",),
    kinds.LOCAL_QUEUE: ("lq", "queue", "queues"),
    kinds.RESOURCE_FLAVOR: ("rf", "flavor", "flavors"),
    kinds.WORKLOAD: ("wl", "kwl", "kueueworkload"),
}
WORKLOAD_STATES = ("Pending", "QuotaReserved", "Admitted", "Inactive", "Finished")


def kind_named(name: str, among: Collection[Kind] = SHORT_NAMES) -> Kind:
    plain = name.lower().removesuffix(f".{kinds.KUEUE_GROUP}")
    for kind in among:
        if plain in (kind.name.lower(), kind.plural, *SHORT_NAMES[kind]):
            return kind
    if plain in ("cluster", "clusters", "worker", "workers"):
        raise usage_error("workers have a verb of their own", "See kfleet cluster --help.")
    next_step = suggest(plain, (kind.name.lower() for kind in among))
    raise usage_error(f'"{name}" is not a kind that this verb takes', next_step)


def read_references(
    kind: str, names: Sequence[str], among: Collection[Kind] = SHORT_NAMES
) -> tuple[Kind, list[str]]:
    """`KIND NAME...`, or `KIND/NAME...` as -o name prints them."""
    if "/" not in kind:
        return kind_named(kind, among), list(dict.fromkeys(names))
    parts = [reference.partition("/") for reference in (kind, *names)]
    named = {kind_named(prefix, among) for prefix, _, _ in parts}
    if len(named) > 1:
        raise usage_error("name objects of one kind at a time")
    return named.pop(), list(dict.fromkeys(name for _, _, name in parts))


async def find_objects(session: Session, kind: Kind, names: Sequence[str]) -> list[Json]:
    """Every name is looked up before any is acted on."""
    namespace = session.namespace if kind.namespaced else ""
    see_list = f"See {hint('list', kind.plural, namespace=namespace)}"
    if not names or not all(names):
        raise usage_error(f"name a {kind.name}", see_list)
    return [await session.require(kind, name, otherwise=see_list) for name in names]


def spec_of(obj: Json) -> Json:
    return obj.get("spec") or {}


def target_of(local_queue: LocalQueue) -> str:
    return spec_of(local_queue).get("clusterQueue") or ""


def is_stopped(queue: ClusterQueue) -> bool:
    return spec_of(queue).get("stopPolicy") in ("Hold", "HoldAndDrain")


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


async def select_objects(
    session: Session, kind: Kind, names: Sequence[str], selector: str, all_namespaces: bool
) -> list[Json]:
    """Those named, or else all that have the labels."""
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


async def recent_events(session: Session, obj: Json) -> list[Json]:
    """The object's Events, the oldest first. Empty if the user may not list them."""
    about = f"involvedObject.uid={uid_of(obj)}"
    events = await session.list_if_allowed(kinds.EVENT, key_of(obj)[0], fields=about)
    return sorted(events or (), key=last_seen)


def last_seen(event: Event) -> str:
    moment: str = event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]
    return moment
