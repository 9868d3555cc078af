"""Creating, stopping, resuming and deleting queues, flavors and Workloads."""

import sys
from collections.abc import Sequence

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, controller_of, finalizers_of, key_of, name_of, uid_of
from dispatcher.api.queues import check_rules
from dispatcher.api.workloads import is_finished
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.cli.admin.columns import owner_of
from kfleet.cli.output import report
from kfleet.cli.text import note
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import flavors_of
from kfleet.client.admin.objects.lookup import find_objects, read_references
from kfleet.client.errors import KfleetError, suggest, usage_error
from kfleet.client.session import Session

STOPPABLE = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.WORKLOAD)


async def create(changes: Changes, kind: Kind, body: Json) -> None:
    session = changes.session
    try:
        created = await session.create(kind, body, dry_run=changes.dry_run)
    except ApiError as error:
        if error.reason == "AlreadyExists":
            next_step = "Choose another name, or change it with kubectl edit."
            raise KfleetError(f"{kind.name} {name_of(body)} exists already", next_step) from None
        raise
    report(created, "created", changes.output, dry_run=changes.dry_run)
    if kind is kinds.CLUSTER_QUEUE:
        await _warn_of_missing(session, kinds.RESOURCE_FLAVOR, flavors_of(body))
        checks = [rule["name"] for rule in check_rules(body)]
        await _warn_of_missing(session, kinds.ADMISSION_CHECK, checks)


async def _warn_of_missing(session: Session, kind: Kind, names: Sequence[str]) -> None:
    found = await session.list_if_allowed(kind) if names else None
    known = list(map(name_of, found or ()))
    for name in names:
        if found is not None and name not in known:
            warning = f'Warning: it admits nothing until there is a {kind.name} "{name}".'
            note(f"{warning} {suggest(name, known)}".rstrip())


async def set_running(changes: Changes, kind_name: str, names: Sequence[str], policy: str) -> None:
    """`policy` is a queue's stopPolicy: None, Hold or HoldAndDrain."""
    kind, names = read_references(kind_name, names, STOPPABLE)
    if kind is kinds.WORKLOAD and policy == "Hold":
        raise usage_error("--keep-already-running is for queues: a stopped Workload stops its pods")
    objects = await find_objects(changes.session, kind, names)
    for workload in filter(is_finished, objects):
        raise KfleetError(f"Workload {name_of(workload)} has finished", "Submit its job again.")
    change = {"active": policy == "None"} if kind is kinds.WORKLOAD else {"stopPolicy": policy}
    done = "resumed" if policy == "None" else "stopped"
    for obj in objects:
        await changes.edit(kind, obj, lambda each: each.setdefault("spec", {}).update(change), done)


async def delete(changes: Changes, kind: Kind, objects: Sequence[Json], *, yes: bool) -> None:
    """A job's Workload would only be made again, so it is the job that is deleted."""
    jobs = [await _job_of(changes.session, each) for each in objects]
    owned = [owner_of(obj) for obj, job in zip(objects, jobs, strict=True) if job]
    if owned and not (yes or changes.dry_run):
        confirm(f"This also deletes {', '.join(owned)}", refused="nothing was deleted")
    for obj, job in zip(objects, jobs, strict=True):
        if job:
            await changes.delete(*job)
        await changes.delete(kind, obj)
        if kind in (kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR) and _may_linger(obj):
            note(f"{kind.name} {name_of(obj)} stays for as long as it is in use.")


def _may_linger(obj: Json) -> bool:
    busy = obj["kind"] != kinds.CLUSTER_QUEUE.name or obj.get("status", {}).get(
        "reservingWorkloads"
    )
    return keys.IN_USE_FINALIZER in finalizers_of(obj) and bool(busy)


async def _job_of(session: Session, obj: Json) -> tuple[Kind, Json] | None:
    owner = controller_of(obj) if obj["kind"] == kinds.WORKLOAD.name else None
    if owner is None:
        return None
    job_kind = kind_of_owner(owner)
    if job_kind is None:
        cause = f"Workload {name_of(obj)} belongs to {owner_of(obj)}, which would make it again"
        raise KfleetError(cause, "Delete that with kubectl.")
    job = await session.client.get(job_kind.kind, key_of(obj)[0], owner["name"])
    return (job_kind.kind, job) if job and uid_of(job) == owner["uid"] else None


def confirm(warning: str, *, refused: str) -> None:
    if not sys.stdin.isatty():
        raise usage_error(warning[0].lower() + warning[1:], "Pass --yes to go ahead.")
    note(f"{warning}. Go ahead? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise KfleetError(refused)
