"""Cordons, drains, describes and removes workers."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.values import parse_reason
from dispatcher.api.objects import annotations_of, key_of, name_of
from dispatcher.api.placement import UnreadablePlacementError, read_placement
from dispatcher.api.reports.fleet_view import WorkerView, read_view
from dispatcher.api.types import MultiKueueCluster, MutableMultiKueueCluster, Workload
from dispatcher.api.workloads import is_finished, is_placed, is_released
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.multicluster.clusters.credentials import tokens
from dispatcher.multicluster.clusters.credentials.contexts import (
    KubeconfigError,
    current_context,
    parse_kubeconfig,
)
from dispatcher.multicluster.clusters.credentials.kubeconfig import MAX_KUBECONFIG
from dispatcher.multicluster.clusters.members import read_maintenance
from kfleet.client.admin import manifests
from kfleet.client.admin.budgets import list_budgets
from kfleet.client.admin.changes import Changes, annotate
from kfleet.client.admin.installation import system_namespace
from kfleet.client.errors import Exit, KfleetError, not_found, parse_argument
from kfleet.client.session import Session

_POLL_SECONDS = 0.1
_JOBS_POLL_SECONDS = (0.2, 5.0)
_WITHDRAWAL_SECONDS = 10.0
_SHOWN = 3


@dataclass(slots=True)
class WorkerWorkloads:
    """The Workloads that run on one worker or race for it, each as namespace/name."""

    placed: list[str] = field(default_factory=list)
    racing: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    """Their attempt there was abandoned without confirmation that its pods had stopped."""


@dataclass(frozen=True, slots=True)
class WorkerDetails:
    """What the manager knows of one worker. Whatever the user may not read is left empty."""

    cluster: MultiKueueCluster
    workloads: WorkerWorkloads
    address: str = ""
    token_expires: float | None = None
    renew_every: str = ""
    """How often the manager renews the token. Empty if it does not."""


def secret_name(worker: str) -> str:
    return f"kfleet-worker-{worker}"


def secret_of(cluster: MultiKueueCluster) -> str:
    """The name of the Secret with the worker's kubeconfig, or an empty string if it has none."""
    source = ((cluster.get("spec") or {}).get("clusterSource") or {}).get("kubeConfig") or {}
    return "" if source.get("locationType") == "Path" else source.get("location", "")


def worker_view(cluster: MultiKueueCluster) -> WorkerView:
    """What the manager has published about the worker. It is empty if there is nothing yet."""
    return read_view(cluster) or WorkerView()


def worker_state(cluster: MultiKueueCluster) -> str:
    """Open, Cordoned, Draining or Drained. It reads the annotations, as the published view lags."""
    maintenance = read_maintenance(cluster)
    if maintenance is None or maintenance.drain_at is None:
        return "Cordoned" if maintenance else "Open"
    return "Drained" if worker_view(cluster).state == "Drained" else "Draining"


def check_reason(reason: str) -> None:
    """Refuses a reason for a cordon or a drain that is too long, or is not one line."""
    if reason:
        parse_argument("--reason", parse_reason, reason)


def workloads_on(worker: str, workloads: Iterable[Workload]) -> WorkerWorkloads:
    found = WorkerWorkloads()
    for workload in workloads:
        label = "/".join(key_of(workload))
        try:
            placement = read_placement(workload)
        except UnreadablePlacementError:
            # The record is in a newer format, so assume that it names this worker.
            if is_placed(workload) and not (is_finished(workload) or is_released(workload)):
                found.placed.append(label)
            continue
        winner = placement.winner and placement.winner.worker
        shown = (workload.get("status") or {}).get("clusterName")
        if any(name == worker for name, _ in placement.unconfirmed):
            found.unconfirmed.append(label)
        if is_finished(workload) or is_released(workload):
            continue
        if worker in (winner, shown):
            found.placed.append(label)
        elif worker in placement.nominated and not winner:
            found.racing.append(label)
    return found


async def find_workers(session: Session, names: Iterable[str]) -> list[MultiKueueCluster]:
    known = {
        name_of(cluster): cluster for cluster in await session.client.list(kinds.MULTIKUEUE_CLUSTER)
    }
    for name in names:
        if name not in known:
            raise not_found("worker", name, known, otherwise="See kfleet cluster list.")
    return [known[name] for name in dict.fromkeys(names)]


async def describe_worker(session: Session, name: str) -> WorkerDetails:
    (cluster,) = await find_workers(session, [name])
    workloads = workloads_on(name, await session.list_if_allowed(kinds.WORKLOAD) or ())
    with suppress(ApiError, KubeconfigError):
        system = system_namespace(session)
        secret = await session.client.get(kinds.SECRET, system, secret_of(cluster))
        kubeconfig = parse_kubeconfig(tokens.kubeconfig_in(secret or {}), limit=MAX_KUBECONFIG)
        if secret and isinstance(kubeconfig, dict):
            server = current_context(kubeconfig).cluster["server"]
            claims = tokens.claims_in(kubeconfig)
            return WorkerDetails(
                cluster,
                workloads,
                # A password in the URL is refused by the manager, but may have been stored.
                "" if "@" in server else server,
                claims.expires if claims else None,
                annotations_of(secret).get(keys.RENEW_TOKEN_EVERY, ""),
            )
    return WorkerDetails(cluster, workloads)


async def wait_for_worker(
    session: Session, name: str, holds: Callable[[MultiKueueCluster], bool]
) -> None:
    while not holds(await session.require(kinds.MULTIKUEUE_CLUSTER, name)):
        await asyncio.sleep(_POLL_SECONDS)


async def cordon(changes: Changes, names: list[str], reason: str) -> None:
    """Keeps new jobs off these workers. Those that run there go on."""
    check_reason(reason)
    for cluster in await find_workers(changes.session, names):
        edit = partial(_cordon, reason=reason, otherwise="cordoned by an administrator")
        await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, edit, "cordoned")


async def uncordon(changes: Changes, names: list[str]) -> None:
    def reopen(cluster: MutableMultiKueueCluster) -> None:
        for key in (keys.CORDON, keys.DRAIN):
            cluster["metadata"].get("annotations", {}).pop(key, None)

    for cluster in await find_workers(changes.session, names):
        await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, reopen, "uncordoned")


async def drain(changes: Changes, name: str, reason: str, after: float) -> None:
    """Cordons the worker, and has its jobs moved to others after so many seconds."""
    check_reason(reason)

    def begin(cluster: MutableMultiKueueCluster) -> None:
        _cordon(cluster, reason, "drained by an administrator")
        annotate(cluster, {keys.DRAIN: format_time(time.time() + after) if after else "now"})

    (cluster,) = await find_workers(changes.session, [name])
    await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, begin, "draining")
    if not is_true(cluster, ACTIVE):
        notify = changes.session.notify
        notify(f"{name} cannot be reached, so each job's loss policy decides whether it moves.")
        notify(f"If its pods are known to be gone: kfleet cluster lost {name}")


async def wait_until_drained(session: Session, name: str, timeout: float | None) -> None:
    try:
        async with asyncio.timeout(timeout):
            await _wait_for_workloads(session, name, lambda at: not (at.placed or at.racing))
    except TimeoutError:
        next_step = f"The drain goes on; see kfleet cluster describe {name}."
        raise KfleetError(f"{name} still has jobs", next_step, Exit.TIMEOUT) from None


async def remove(changes: Changes, name: str) -> bool:
    """Unregisters a worker that has no jobs. Returns whether its Secret was deleted too."""
    session, system = changes.session, system_namespace(changes.session)
    (cluster,) = await find_workers(session, [name])
    found = await read_workloads_on(session, name)
    _refuse_while_running(cluster, found)
    if not changes.dry_run:
        # A job could win there between the check and the deletion, so new ones are kept off first.
        if read_maintenance(cluster) is None:
            await cordon(changes, [name], "being removed")
        with suppress(TimeoutError):
            async with asyncio.timeout(_WITHDRAWAL_SECONDS if is_true(cluster, ACTIVE) else 0):
                await _wait_for_workloads(session, name, lambda at: not at.racing)
        found = await read_workloads_on(session, name)
        _refuse_while_running(cluster, found)
    for config in await session.client.list(kinds.MULTIKUEUE_CONFIG):
        if name in manifests.named_members(config):
            leave = partial(manifests.remove_member, worker=name)
            await changes.edit(kinds.MULTIKUEUE_CONFIG, config, leave)
    await changes.delete(kinds.MULTIKUEUE_CLUSTER, cluster)
    for report in await list_budgets(session):
        if report.terms.worker == name:
            budget = report.terms.name
            session.notify(f"Budget {budget} stays. To remove it: kubectl delete budget {budget}")
    if found.unconfirmed:
        session.notify(
            f"These may have left pods on {name}; delete them there: {_some(found.unconfirmed)}"
        )
    secret = await session.client.get(kinds.SECRET, system, secret_name(name))
    if secret and secret_of(cluster) == secret_name(name):
        await changes.delete(kinds.SECRET, secret)
        return True
    return False


async def read_workloads_on(session: Session, name: str) -> WorkerWorkloads:
    return workloads_on(name, await session.client.list(kinds.WORKLOAD))


async def _wait_for_workloads(
    session: Session, name: str, holds: Callable[[WorkerWorkloads], bool]
) -> None:
    pause, longest = _JOBS_POLL_SECONDS
    while not holds(await read_workloads_on(session, name)):
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, longest)


def _cordon(cluster: MutableMultiKueueCluster, reason: str, otherwise: str) -> None:
    annotate(cluster, {keys.CORDON: reason or annotations_of(cluster).get(keys.CORDON, otherwise)})


def _refuse_while_running(cluster: MultiKueueCluster, found: WorkerWorkloads) -> None:
    name = name_of(cluster)
    if count := len(found.placed):
        raise KfleetError(
            f"{count} {'job runs' if count == 1 else 'jobs run'} on {name} ({_some(found.placed)})",
            f"Move them first: kfleet cluster drain {name} --wait"
            if is_true(cluster, ACTIVE)
            else f"If their pods are known to be gone, release them: kfleet cluster lost {name}",
        )


def _some(names: list[str]) -> str:
    more = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + (f" and {more} more" if more > 0 else "")
