"""Creates, stops, resumes and deletes queues, flavors and Workloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import (
    controller_of,
    finalizers_of,
    key_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.queues import check_rules
from dispatcher.api.types import (
    AnyJob,
    MutableClusterQueue,
    MutableLocalQueue,
    MutableWorkload,
    Object,
)
from dispatcher.api.workloads import is_finished
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import check_name, flavors_of, local_queue
from kfleet.client.admin.objects.lookup import find_objects, is_kind, owner_of
from kfleet.client.errors import KfleetError, suggest, usage_error
from kfleet.client.session import Session

STOPPABLE = (kinds.CLUSTER_QUEUE, kinds.LOCAL_QUEUE, kinds.WORKLOAD)


StopPolicy: TypeAlias = Literal["None", "Hold", "HoldAndDrain"]


@dataclass(frozen=True, slots=True)
class Deletion:
    """An object that is about to be deleted."""

    kind: Kind[Object]
    obj: Object
    job: tuple[Kind[AnyJob], AnyJob] | None = None
    """A Workload's job. It is deleted too, or it would only get a new Workload."""

    @property
    def job_name(self) -> str:
        """The job as kind/name, or an empty string if no job is deleted."""
        return f"{self.job[0].name.lower()}/{name_of(self.job[1])}" if self.job else ""


@dataclass(frozen=True, slots=True)
class NewLocalQueue:
    """A LocalQueue to create in the session's namespace."""

    name: str
    cluster_queue: str

    def __post_init__(self) -> None:
        check_name("LocalQueue", self.name, dots=True)
        check_name("ClusterQueue", self.cluster_queue, dots=True)


async def create_local_queue(
    changes: Changes, queue: NewLocalQueue, *, ignore_unknown_cluster_queue: bool = False
) -> None:
    session = changes.session
    if not ignore_unknown_cluster_queue:
        otherwise = "Create it first, or pass --ignore-unknown-cq."
        await session.require(kinds.CLUSTER_QUEUE, queue.cluster_queue, otherwise=otherwise)
    body = local_queue(session.namespace, queue.cluster_queue, queue.name)
    await create(changes, kinds.LOCAL_QUEUE, body)


async def create(changes: Changes, kind: Kind[Object], body: Object) -> None:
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
    if is_kind(body, kinds.CLUSTER_QUEUE):
        await _warn_of_missing(session, kinds.RESOURCE_FLAVOR, flavors_of(body))
        checks = [rule["name"] for rule in check_rules(body)]
        await _warn_of_missing(session, kinds.ADMISSION_CHECK, checks)


async def _warn_of_missing(session: Session, kind: Kind[Object], names: Sequence[str]) -> None:
    found = await session.list_if_allowed(kind) if names else None
    known = list(map(name_of, found or ()))
    for name in names:
        if found is not None and name not in known:
            warning = f'Warning: it admits nothing until there is a {kind.name} "{name}".'
            session.notify(f"{warning} {suggest(name, known)}".rstrip())


async def set_stop_policy(
    changes: Changes, kind: Kind[Object], names: Sequence[str], policy: StopPolicy
) -> None:
    """Sets each queue's stopPolicy. A Workload is made active for "None", and else inactive."""
    if kind is kinds.WORKLOAD and policy == "Hold":
        raise usage_error("--keep-already-running is for queues: a stopped Workload stops its pods")
    done = "resumed" if policy == "None" else "stopped"

    def set_active(workload: MutableWorkload) -> None:
        workload.setdefault("spec", {})["active"] = policy == "None"

    def set_policy(queue: MutableClusterQueue | MutableLocalQueue) -> None:
        queue.setdefault("spec", {})["stopPolicy"] = policy

    objects = await find_objects(changes.session, kind, names)
    for obj in objects:
        if is_kind(obj, kinds.WORKLOAD) and is_finished(obj):
            raise KfleetError(f"Workload {name_of(obj)} has finished", "Submit its job again.")
    for obj in objects:
        if is_kind(obj, kinds.WORKLOAD):
            await changes.edit(kinds.WORKLOAD, obj, set_active, done)
        elif is_kind(obj, kinds.CLUSTER_QUEUE):
            await changes.edit(kinds.CLUSTER_QUEUE, obj, set_policy, done)
        elif is_kind(obj, kinds.LOCAL_QUEUE):
            await changes.edit(kinds.LOCAL_QUEUE, obj, set_policy, done)
        else:
            raise usage_error(f"a {kind.name} cannot be stopped or resumed")


async def plan_deletions(
    session: Session, kind: Kind[Object], objects: Sequence[Object]
) -> list[Deletion]:
    """Finds the jobs that go with these objects, so that the caller can ask before `delete`."""
    return [Deletion(kind, obj, await _job_of(session, obj)) for obj in objects]


async def delete(changes: Changes, deletions: Sequence[Deletion]) -> None:
    for deletion in deletions:
        kind, obj = deletion.kind, deletion.obj
        if deletion.job:
            await changes.delete(*deletion.job)
        await changes.delete(kind, obj)
        if _may_stay_in_use(obj):
            changes.session.notify(f"{kind.name} {name_of(obj)} stays for as long as it is in use.")


def _may_stay_in_use(obj: Object) -> bool:
    """Whether the in-use finalizer may keep this ClusterQueue or flavor after its deletion."""
    if keys.IN_USE_FINALIZER not in finalizers_of(obj):
        return False
    if is_kind(obj, kinds.CLUSTER_QUEUE):
        return bool(status_of(obj).get("reservingWorkloads"))
    return is_kind(obj, kinds.RESOURCE_FLAVOR)


async def _job_of(session: Session, obj: Object) -> tuple[Kind[AnyJob], AnyJob] | None:
    if not is_kind(obj, kinds.WORKLOAD):
        return None
    owner = controller_of(obj)
    if owner is None:
        return None
    job_kind = kind_of_owner(owner)
    if job_kind is None:
        cause = f"Workload {name_of(obj)} belongs to {owner_of(obj)}, which would make it again"
        raise KfleetError(cause, "Delete that with kubectl.")
    job = await session.client.get(job_kind.kind, key_of(obj)[0], owner["name"])
    return (job_kind.kind, job) if job and uid_of(job) == owner["uid"] else None
