"""One object in full, for people."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from dispatcher.api import keys, kinds
from dispatcher.api.formats.quantity import describe_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, annotations_of, key_of, labels_of, status_of, uid_of
from dispatcher.api.reports.fleet_view import VIEW
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.credentials import tokens
from dispatcher.multicluster.clusters.credentials.contexts import (
    KubeconfigError,
    current_context,
    parse_kubeconfig,
)
from dispatcher.multicluster.clusters.credentials.kubeconfig import MAX_KUBECONFIG
from kfleet.cli.admin.columns import health, since, worker_state, worker_view
from kfleet.cli.text import say
from kfleet.client.admin.installation import system_namespace
from kfleet.client.admin.objects.lookup import spec_of
from kfleet.client.admin.workers.maintenance import find_workers, secret_of, workloads_on
from kfleet.client.session import Session

_BULKY = ("kubectl.kubernetes.io/last-applied-configuration", keys.WORKER_QUOTAS)
_MOST_LISTED = 20


async def describe_objects(session: Session, objects: Sequence[Json]) -> None:
    for number, obj in enumerate(objects):
        if number:
            say()
        status = {key: value for key, value in status_of(obj).items() if key != "conditions"}
        await _print(session, obj, {"Spec": spec_of(obj), "Status": status})


async def describe_worker(session: Session, name: str) -> None:
    (cluster,) = await find_workers(session, [name])
    view = worker_view(cluster)
    workloads_there = workloads_on(name, await session.list_if_allowed(kinds.WORKLOAD) or ())
    quota = {
        flavor: {
            resource: " of ".join(describe_amount(resource, amount) for amount in share)
            for resource, share in shares.items()
        }
        for flavor, shares in view.flavors.items()
    }
    details = {
        "Status": health(cluster),
        "State": worker_state(cluster),
        **await _credentials(session, cluster),
        "Kubernetes": view.kubernetes,
        "Runs": view.runs,
        "Job kinds": ", ".join(view.job_kinds),
        "Quota in use": quota,
        "Jobs": view.jobs,
        "Workloads placed": _some(workloads_there.placed),
        "Workloads racing": _some(workloads_there.racing),
        "Missing permissions": view.missing_permissions,
    }
    await _print(session, cluster, details)


def outline(fields: Json, indent: str = "") -> Iterator[str]:
    """Nested values as indented lines. Text is never parsed or quoted."""
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{key}:"
            yield from outline(value, f"{indent}  ")
        elif isinstance(value, list) and value:
            yield f"{indent}{key}:"
            for item in value:
                nested = isinstance(item, dict) and item
                first, *rest = outline(item, f"{indent}    ") if nested else [str(item)]
                yield f"{indent}  - {first.lstrip()}"
                yield from rest
        else:
            yield f"{indent}{key}: {str(value).lower() if isinstance(value, bool) else value}"


async def _print(session: Session, obj: Json, details: Json) -> None:
    namespace, name = key_of(obj)
    conditions = [
        f"{each['type']}={each['status']} ({each.get('reason')}, "
        f"{since(each['lastTransitionTime'])} ago) {each.get('message', '')}"
        for each in status_of(obj).get("conditions") or ()
        if each["type"] != VIEW
    ]
    fields = {
        "Name": name,
        "Namespace": namespace,
        "Kind": obj["kind"],
        "Age": since(obj["metadata"]["creationTimestamp"]),
        "Being deleted since": obj["metadata"].get("deletionTimestamp"),
        "Labels": labels_of(obj),
        "Annotations": {k: v for k, v in annotations_of(obj).items() if k not in _BULKY},
        **details,
        "Conditions": conditions,
        "Events": await _events(session, obj),
    }
    for line in outline({key: value for key, value in fields.items() if value or value == 0}):
        say(line)


async def _events(session: Session, obj: Json) -> list[str]:
    def last_seen(event: Json) -> str:
        moment: str = event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]
        return moment

    about = f"involvedObject.uid={uid_of(obj)}"
    events = await session.list_if_allowed(kinds.EVENT, key_of(obj)[0], fields=about) or ()
    return [
        f"{each.get('type')} {each.get('reason')} ({since(last_seen(each))} ago) "
        f"{each.get('message', '')}"
        for each in sorted(events, key=last_seen)[-_MOST_LISTED:]
    ]


async def _credentials(session: Session, cluster: Json) -> Json:
    """Where it is and when its token ends, for those who may read the Secret. Never the token."""
    with suppress(ApiError, KubeconfigError):
        secret = await session.client.get(
            kinds.SECRET, system_namespace(session), secret_of(cluster)
        )
        kubeconfig = parse_kubeconfig(tokens.kubeconfig_in(secret or {}), limit=MAX_KUBECONFIG)
        if secret and isinstance(kubeconfig, dict):
            server = current_context(kubeconfig).cluster["server"]
            claims = tokens.claims_in(kubeconfig)
            every = annotations_of(secret).get(keys.RENEW_TOKEN_EVERY)
            renewal = f"renewed at least every {every}" if every else "not renewed"
            return {
                # A password in the URL is refused by the manager, but may have been stored.
                "Address": "" if "@" in server else server,
                "Token": claims and f"expires {format_time(claims.expires)}, {renewal}",
            }
    return {}


def _some(names: list[str]) -> list[str]:
    more = len(names) - _MOST_LISTED
    return names[:_MOST_LISTED] + [f"and {more} more"] * (more > 0)
