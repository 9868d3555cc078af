"""Creates, stops, resumes and deletes queues, flavors and Workloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, controller_of, finalizers_of, key_of, name_of, uid_of
from dispatcher.api.queues import check_rules
from dispatcher.api.types import Job
from dispatcher.api.workloads import is_finished
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import flavors_of
from kfleet.client.admin.objects.lookup import find_objects, owner_of
from kfleet.client.errors import KfleetError, suggest, usage_error
from kfleet.client.session import Session

STOPPABLE = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.WORKLOAD)


StopPolicy: TypeAlias = Literal["None", "Hold", "HoldAndDrain"]


@dataclass(frozen=True, slots=True)
class Deletion:
    kind: Kind
    obj: Json
    job: tuple[Kind, Job] | None = None
    """A Workload's job. It is deleted too, or it would only get a new Workload."""


async def create(changes: Changes, kind: Kind, body: Json) -> None:
    """Creates the object, and warns if a ClusterQueue names a flavor or check that is missing."""
    session = changes.session
    try:
        created = await session.create(kind, body, dry_run=changes.dry_run)
    except ApiError as error:
        if error.reason == "AlreadyExists":
            next_step = "Choose another name, or change it with kubectl edit."
            raise KfleetError(f"{kind.name} {name_of(body)} exists already", next_step) from None
        raise
    changes.report(created, "created")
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
            session.notify(f"{warning} {suggest(name, known)}".rstrip())


async def set_stop_policy(
    changes: Changes, kind: Kind, names: Sequence[str], policy: StopPolicy
) -> None:
    """Sets each queue's stopPolicy. A Workload is made active for "None", and else inactive."""
    if kind is kinds.WORKLOAD and policy == "Hold":
        raise usage_error("--keep-already-running is for queues: a stopped Workload stops its pods")
    objects = await find_objects(changes.session, kind, names)
    for workload in filter(is_finished, objects):
        raise KfleetError(f"Workload {name_of(workload)} has finished", "Submit its job again.")
    change = {"active": policy == "None"} if kind is kinds.WORKLOAD else {"stopPolicy": policy}
    done = "resumed" if policy == "None" else "stopped"
    for obj in objects:
        await changes.edit(kind, obj, lambda each: each.setdefault("spec", {}).update(change), done)


async def plan_deletions(session: Session, kind: Kind, objects: Sequence[Json]) -> list[Deletion]:
    """Finds the jobs that go with these objects, so that the caller can ask before `delete`."""
    return [Deletion(kind, obj, await _job_of(session, obj)) for obj in objects]


async def delete(changes: Changes, deletions: Sequence[Deletion]) -> None:
    for deletion in deletions:
        kind, obj = deletion.kind, deletion.obj
        if deletion.job:
            await changes.delete(*deletion.job)
        await changes.delete(kind, obj)
        if kind in (kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR) and _may_linger(obj):
            changes.session.notify(f"{kind.name} {name_of(obj)} stays for as long as it is in use.")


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
