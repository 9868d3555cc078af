"""Removes what an uninstalled kfleet has left behind that would block the cluster."""

import asyncio
import time
from typing import TypeVar

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of, finalizers_of, key_of, name_of
from dispatcher.api.queues import holds_remainder
from dispatcher.api.reports.heartbeat import HEARTBEAT_LEASE
from dispatcher.api.types import Lease, Object, Workload
from dispatcher.api.workloads import is_finished, is_placed
from dispatcher.kube.errors import ApiError
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.installation import system_namespace
from kfleet.client.errors import KfleetError
from kfleet.client.session import Session

_T = TypeVar("_T")
_OURS = "kfleet.io/"
_IN_USE_KINDS = (kinds.WORKLOAD, kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR, kinds.ADMISSION_CHECK)
_SHOWN = 5
_POLL_SECONDS = 0.25


async def clean_up(changes: Changes, *, leave_running: bool = False) -> None:
    """Removes the webhooks, the aggregated API, the finalizers and the remainders of shares.

    It deletes no job or queue. It refuses while kfleet runs and, unless `leave_running`, while jobs
    may run on workers.
    """
    from dispatcher.integrations.registry import JOB_KINDS
    from dispatcher.server.conflicting_controllers import KFLEET_LEASES, KUEUE_LEASE, is_held

    session = changes.session
    namespace = system_namespace(session)
    leases = await session.client.list(kinds.LEASE, namespace)
    held = {name_of(lease): lease for lease in leases if is_held(lease, time.time())}
    for name, lease in held.items():
        if name.partition(".")[0] in KFLEET_LEASES:
            await _wait_for_expiry(session, lease)
    if not leave_running:
        _refuse_placed(await _list(session, kinds.WORKLOAD))
    await _delete_registrations(changes, namespace)
    for cohort in filter(holds_remainder, await _list(session, kinds.COHORT)):
        await changes.delete(kinds.COHORT, cohort)
    # A Kueue that runs here needs its finalizer, which has the same name as ours.
    shared = () if KUEUE_LEASE in held else (keys.IN_USE_FINALIZER,)
    for kind in (*_IN_USE_KINDS, *(job_kind.kind for job_kind in JOB_KINDS.values())):
        for obj in await _list(session, kind):
            await _remove_finalizers(changes, kind, obj, shared)


async def _wait_for_expiry(session: Session, lease: Lease) -> None:
    """Raises if the Lease is still renewed. A kfleet that was killed leaves one that is not."""
    from dispatcher.server.conflicting_controllers import is_held

    name = "/".join(key_of(lease))
    session.notify(f"Waiting to see whether the Lease {name} is still renewed.")
    # This computer's clock may be behind the cluster's, so the Lease's own duration is the limit.
    deadline = time.monotonic() + lease["spec"].get("leaseDurationSeconds", 0)
    while time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        current = await session.client.get(kinds.LEASE, *key_of(lease))
        if current is None or not is_held(current, time.time()):
            return
        if current["spec"] != lease["spec"]:
            cause = f"kfleet still runs here: it renews the Lease {name}"
            raise KfleetError(cause, "Uninstall or stop it first.")


def _refuse_placed(workloads: list[Workload]) -> None:
    placed = ["/".join(key_of(workload)) for workload in workloads if _may_run_elsewhere(workload)]
    if placed:
        more = f" and {len(placed) - _SHOWN} more" if len(placed) > _SHOWN else ""
        raise KfleetError(
            f"these Workloads may still run on workers: {', '.join(placed[:_SHOWN])}{more}",
            "Start kfleet again until they have ended or are deleted, or pass --leave-running.",
        )


def _may_run_elsewhere(workload: Workload) -> bool:
    watched = keys.PLACEMENT_FINALIZER in finalizers_of(workload)
    return watched and is_placed(workload) and not is_finished(workload)


async def _delete_registrations(changes: Changes, namespace: str) -> None:
    from dispatcher.api.reports.runs import RUN
    from dispatcher.api.reports.visibility import API_SERVICE_NAME
    from dispatcher.server.rbac.shipped_roles import VERSIONS
    from dispatcher.webhooks.configurations import CONFIGURATION_KINDS
    from dispatcher.webhooks.endpoint import WEBHOOK_NAME

    visible = await changes.session.client.get(kinds.API_SERVICE, "", API_SERVICE_NAME)
    # Kueue's own has the same name.
    if visible and keys.REGISTERED in annotations_of(visible):
        await changes.delete(kinds.API_SERVICE, visible)
    for kind, *key in (
        (kinds.API_SERVICE, "", f"{RUN.version}.{RUN.group}"),
        *((kind, "", WEBHOOK_NAME) for kind in CONFIGURATION_KINDS),
        (kinds.CONFIG_MAP, namespace, VERSIONS),
        (kinds.LEASE, namespace, HEARTBEAT_LEASE),
    ):
        if found := await changes.session.client.get(kind, *key):
            await changes.delete(kind, found)


async def _list(session: Session, kind: kinds.Kind[_T]) -> list[_T]:
    """Lists the kind in all namespaces. The list is empty if the cluster does not serve it."""
    try:
        return await session.client.list(kind)
    except ApiError as error:
        if error.status != 404:
            raise
        return []


async def _remove_finalizers(
    changes: Changes, kind: kinds.Kind[Object], obj: Object | None, shared: tuple[str, ...]
) -> None:
    """Uses compare-and-swap, because a patch replaces the whole list, others' entries included."""
    session, dry_run = changes.session, changes.dry_run
    while obj is not None:
        present = finalizers_of(obj)
        kept = [name for name in present if not name.startswith(_OURS) and name not in shared]
        if len(kept) == len(present):
            return
        metadata = {"resourceVersion": obj["metadata"]["resourceVersion"], "finalizers": kept}
        try:
            patched = await session.patch(kind, obj, {"metadata": metadata}, dry_run=dry_run)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            obj = await session.client.get(kind, *key_of(obj))
        else:
            changes.report(patched, "released")
            return
