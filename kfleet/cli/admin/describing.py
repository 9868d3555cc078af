"""Prints one object in full, for `kfleet describe` and `kfleet cluster describe`."""

from collections.abc import Iterator, Sequence

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import conditions_of
from dispatcher.api.formats.quantity import describe_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of, key_of, labels_of
from dispatcher.api.reports.fleet_view import VIEW
from dispatcher.api.types import Object, StatusCondition
from kfleet.cli.admin.columns import since
from kfleet.cli.text import say
from kfleet.client.admin.budgets import BudgetReport, list_budgets
from kfleet.client.admin.objects.listing import health
from kfleet.client.admin.objects.lookup import last_seen, recent_events
from kfleet.client.admin.queue_times import describe_times
from kfleet.client.admin.workers.maintenance import describe_worker, worker_state, worker_view
from kfleet.client.session import Session

_BULKY = ("kubectl.kubernetes.io/last-applied-configuration", keys.WORKER_QUOTAS)
_MOST_LISTED = 20


async def print_objects(session: Session, objects: Sequence[Object]) -> None:
    for number, obj in enumerate(objects):
        if number:
            say()
        # The spec and the status are printed field by field, whatever the kind.
        document: ReadOnlyJson = obj
        status = dict(document.get("status") or {})
        conditions = status.pop("conditions", None) or ()
        times = describe_times(obj) if obj["kind"] == kinds.CLUSTER_QUEUE.name else {}
        details = {**times, "Spec": document.get("spec", {}), "Status": status}
        await _print(session, obj, details, conditions)


async def print_worker(session: Session, name: str) -> None:
    worker = await describe_worker(session, name)
    cluster, view = worker.cluster, worker_view(worker.cluster)
    renewal = (
        f"renewed at least every {worker.renew_every}" if worker.renew_every else "not renewed"
    )
    expires = worker.token_expires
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
        "Address": worker.address,
        "Token": None if expires is None else f"expires {format_time(expires)}, {renewal}",
        "Kubernetes": view.kubernetes,
        "Runs": view.runs,
        "Job kinds": ", ".join(view.job_kinds),
        "Quota in use": quota,
        "Budgets": describe_budgets(
            [report for report in await list_budgets(session) if report.terms.worker == name]
        ),
        "Jobs": view.jobs,
        "Workloads placed": _some(worker.workloads.placed),
        "Workloads racing": _some(worker.workloads.racing),
        "Missing permissions": view.missing_permissions,
    }
    await _print(session, cluster, details, conditions_of(cluster))


def describe_budgets(reports: Sequence[BudgetReport]) -> Json:
    return {
        f"{report.terms.name}, until {format_time(report.period.end)}": report.describe_limits()
        for report in reports
    }


def outline(fields: Json, indent: str = "") -> Iterator[str]:
    """Formats nested values as indented lines. Text is never parsed or quoted."""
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


async def _print(
    session: Session, obj: Object, details: Json, conditions: Sequence[StatusCondition]
) -> None:
    namespace, name = key_of(obj)
    condition_lines = [
        f"{condition['type']}={condition['status']} ({condition.get('reason')}, "
        f"{since(condition['lastTransitionTime'])} ago) {condition.get('message', '')}"
        for condition in conditions
        if condition["type"] != VIEW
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
        "Conditions": condition_lines,
        "Events": [
            f"{event.get('type')} {event.get('reason')} ({since(last_seen(event))} ago) "
            f"{event.get('message', '')}"
            for event in (await recent_events(session, obj))[-_MOST_LISTED:]
        ],
    }
    for line in outline({key: value for key, value in fields.items() if value or value == 0}):
        say(line)


def _some(names: list[str]) -> list[str]:
    more = len(names) - _MOST_LISTED
    return names[:_MOST_LISTED] + [f"and {more} more"] * (more > 0)
