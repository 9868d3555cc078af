"""Looking after workers: cordons, drains and removal."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json, annotations_of, key_of, name_of
from dispatcher.api.placement import UnreadablePlacementError, read_placement
from dispatcher.api.workloads import is_finished, is_placed
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.multicluster.clusters.members import read_maintenance
from dispatcher.server.rbac.roles import REMOTE_ACCOUNT
from kfleet.cli.text import note
from kfleet.client.admin import manifests
from kfleet.client.admin.changes import Changes, annotate
from kfleet.client.admin.installation import system_namespace
from kfleet.client.errors import Exit, KfleetError, not_found
from kfleet.client.session import Session

_POLL_SECONDS = 0.1
_JOBS_POLL_SECONDS = (0.2, 5.0)
_WITHDRAWAL_SECONDS = 10.0
_SHOWN = 3


@dataclass(slots=True)
class WorkerWorkloads:
    """Workloads, as namespace/name, that have to do with one worker."""

    placed: list[str] = field(default_factory=list)
    racing: list[str] = field(default_factory=list)
    owed: list[str] = field(default_factory=list)
    """They were given up there with no word that their pods had stopped."""


def secret_name(worker: str) -> str:
    return f"kfleet-worker-{worker}"


def secret_of(cluster: Json) -> str:
    """Empty if its kubeconfig is not in a Secret."""
    source = ((cluster.get("spec") or {}).get("clusterSource") or {}).get("kubeConfig") or {}
    return "" if source.get("locationType") == "Path" else source.get("location", "")


def workloads_on(worker: str, workloads: Iterable[Json]) -> WorkerWorkloads:
    workloads_there = WorkerWorkloads()
    for workload in workloads:
        label = "/".join(key_of(workload))
        try:
            placement = read_placement(workload)
        except UnreadablePlacementError:
            # A newer manager's record may well name this worker.
            if is_placed(workload) and not is_finished(workload):
                workloads_there.placed.append(label)
            continue
        winner = placement.winner and placement.winner.worker
        shown = (workload.get("status") or {}).get("clusterName")
        if any(name == worker for name, _ in placement.unconfirmed):
            workloads_there.owed.append(label)
        if is_finished(workload):
            continue
        if worker in (winner, shown):
            workloads_there.placed.append(label)
        elif worker in placement.nominated and not winner:
            workloads_there.racing.append(label)
    return workloads_there


async def find_workers(session: Session, names: Iterable[str]) -> list[Json]:
    known = {name_of(each): each for each in await session.client.list(kinds.MULTIKUEUE_CLUSTER)}
    for name in names:
        if name not in known:
            raise not_found("worker", name, known, otherwise="See kfleet cluster list.")
    return [known[name] for name in dict.fromkeys(names)]


async def wait_for_worker(session: Session, name: str, holds: Callable[[Json], bool]) -> None:
    while not holds(await session.require(kinds.MULTIKUEUE_CLUSTER, name)):
        await asyncio.sleep(_POLL_SECONDS)


async def cordon(changes: Changes, names: list[str], reason: str) -> None:
    for cluster in await find_workers(changes.session, names):
        edit = partial(_cordon, reason=reason, otherwise="cordoned by an administrator")
        await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, edit, "cordoned")


async def uncordon(changes: Changes, names: list[str]) -> None:
    def reopen(cluster: Json) -> None:
        for key in (keys.CORDON, keys.DRAIN):
            annotations_of(cluster).pop(key, None)

    for cluster in await find_workers(changes.session, names):
        await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, reopen, "uncordoned")


async def drain(changes: Changes, name: str, reason: str, after: float) -> None:
    def begin(cluster: Json) -> None:
        _cordon(cluster, reason, "drained by an administrator")
        annotate(cluster, {keys.DRAIN: format_time(time.time() + after) if after else "now"})

    (cluster,) = await find_workers(changes.session, [name])
    await changes.edit(kinds.MULTIKUEUE_CLUSTER, cluster, begin, "draining")
    if not is_true(cluster, ACTIVE):
        note(f"{name} cannot be reached, so each job's loss policy decides whether it moves.")
        note(f"If its pods are known to be gone: kfleet cluster lost {name}")


async def wait_until_drained(changes: Changes, name: str, timeout: float | None) -> None:
    try:
        async with asyncio.timeout(timeout):
            await _wait_for_presence(changes.session, name, lambda at: not (at.placed or at.racing))
    except TimeoutError:
        next_step = f"The drain goes on; see kfleet cluster describe {name}."
        raise KfleetError(f"{name} still has jobs", next_step, Exit.TIMEOUT) from None
    changes.conclude(f"Worker {name} is drained.")


async def remove(changes: Changes, name: str) -> None:
    session, system = changes.session, system_namespace(changes.session)
    (cluster,) = await find_workers(session, [name])
    workloads_there = await read_workloads_on(session, name)
    _refuse_while_running(cluster, workloads_there)
    if not changes.dry_run:
        # A job could win there between the look and the deletion, so new ones are kept off first.
        if read_maintenance(cluster) is None:
            await cordon(changes, [name], "being removed")
        with suppress(TimeoutError):
            async with asyncio.timeout(_WITHDRAWAL_SECONDS if is_true(cluster, ACTIVE) else 0):
                await _wait_for_presence(session, name, lambda at: not at.racing)
        workloads_there = await read_workloads_on(session, name)
        _refuse_while_running(cluster, workloads_there)
    for config in await session.client.list(kinds.MULTIKUEUE_CONFIG):
        if name in manifests.named_members(config):
            leave = partial(manifests.remove_member, worker=name)
            await changes.edit(kinds.MULTIKUEUE_CONFIG, config, leave)
    await changes.delete(kinds.MULTIKUEUE_CLUSTER, cluster)
    if workloads_there.owed:
        note(
            f"These may have left pods on {name}; delete them there: {_some(workloads_there.owed)}"
        )
    secret = await session.client.get(kinds.SECRET, system, secret_name(name))
    if secret and secret_of(cluster) == secret_name(name):
        await changes.delete(kinds.SECRET, secret)
        changes.conclude(
            f"Nothing was changed on {name}. To revoke the manager's token, run there: "
            f"kubectl -n {system} delete serviceaccount {REMOTE_ACCOUNT}"
        )


async def read_workloads_on(session: Session, name: str) -> WorkerWorkloads:
    return workloads_on(name, await session.client.list(kinds.WORKLOAD))


async def _wait_for_presence(
    session: Session, name: str, holds: Callable[[WorkerWorkloads], bool]
) -> None:
    pause, longest = _JOBS_POLL_SECONDS
    while not holds(await read_workloads_on(session, name)):
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, longest)


def _cordon(cluster: Json, reason: str, otherwise: str) -> None:
    annotate(cluster, {keys.CORDON: reason or annotations_of(cluster).get(keys.CORDON, otherwise)})


def _refuse_while_running(cluster: Json, workloads_there: WorkerWorkloads) -> None:
    name = name_of(cluster)
    if count := len(workloads_there.placed):
        raise KfleetError(
            f"{count} {'job runs' if count == 1 else 'jobs run'} on {name} "
            f"({_some(workloads_there.placed)})",
            f"Move them first: kfleet cluster drain {name} --wait"
            if is_true(cluster, ACTIVE)
            else f"If their pods are known to be gone, release them: kfleet cluster lost {name}",
        )


def _some(names: list[str]) -> str:
    more = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + (f" and {more} more" if more > 0 else "")
