"""The part of `cluster add` that gives the manager a confined account on the worker."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE
from dispatcher.api.objects import (
    Json,
    annotations_of,
    editable,
    is_deleting,
    key_of,
    labels_of,
    name_of,
)
from dispatcher.api.types import Namespace
from dispatcher.api.workloads import is_finished
from dispatcher.kube.client import Client
from dispatcher.multicluster.clusters import namespaces
from dispatcher.server.rbac import remote_account
from dispatcher.server.rbac.roles import RENEWAL_RULES, service_account, subject_of
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import build
from kfleet.client.errors import KfleetError

_DEFAULT = "default"
_IN_EVERY_NAMESPACE = (_DEFAULT, "kube-root-ca.crt")
_WITHIN_A_JOBS_REACH = (
    kinds.SECRET,
    kinds.CONFIG_MAP,
    kinds.PERSISTENT_VOLUME_CLAIM,
    kinds.SERVICE_ACCOUNT,
    kinds.POD,
)


@dataclass(slots=True)
class AccessPlan:
    """Which of a worker's namespaces the manager's account gets to use."""

    bound: list[str] = field(default_factory=list)
    """The namespaces to bind at once, so that jobs there are never out of the manager's reach."""
    default_labels: dict[str, str] = field(default_factory=dict)
    """The labels to add to the namespace `default`."""
    closed: dict[str, str] = field(default_factory=dict)
    """Why each of the manager's other namespaces cannot be used."""


async def plan_access(worker: Client, system: str, queued: Collection[str]) -> AccessPlan:
    """Reads the worker, and writes nothing. `queued` has the manager's namespaces with a queue."""
    workloads = await worker.list(kinds.WORKLOAD, labels=keys.ORIGIN)
    busy = {key_of(workload)[0] for workload in workloads if not is_finished(workload)}
    if reserved := sorted(name for name in busy if namespaces.is_reserved(name, system)):
        raise KfleetError(
            f"jobs were sent to the system namespace {reserved[0]} on this worker, where a "
            "confined manager could not stop them",
            "Let them finish or delete them, then try again.",
        )
    with_queue = {key_of(queue)[0] for queue in await worker.list(kinds.LOCAL_QUEUE)}
    plan = AccessPlan()
    for namespace in await worker.list(kinds.NAMESPACE):
        name = name_of(namespace)
        if is_deleting(namespace) or not (name in queued or name in busy):
            continue
        if name == _DEFAULT and await _is_free_to_use(worker, namespace):
            plan.default_labels = {keys.ALLOW_JOBS: "true"}
            if name not in with_queue and ENFORCE not in labels_of(namespace):
                plan.default_labels[ENFORCE] = BASELINE
            namespace = labelled = editable(namespace)
            labelled["metadata"].setdefault("labels", {}).update(plan.default_labels)
        reason = namespaces.why_closed(namespace, system, has_local_queue=name in with_queue)
        if not reason or name in busy:
            plan.bound.append(name)
        elif not namespaces.is_reserved(name, system):
            plan.closed[name] = reason
    return plan


async def grant_access(
    changes: Changes, system: str, plan: AccessPlan, withheld: Collection[str] | None = None
) -> None:
    """Creates the account, its roles and the policies that confine it.

    An existing role that allows more is narrowed last, once the bindings that replace it exist.
    With None for `withheld`, the rights that were withheld before stay so.
    """
    client, account = changes.session.client, keys.REMOTE_ACCOUNT
    await changes.ensure(kinds.NAMESPACE, build(kinds.NAMESPACE, system))
    await changes.ensure(kinds.SERVICE_ACCOUNT, service_account(account, system))
    # Whoever else has the role keeps it, and is confined with the account.
    present = await client.get(kinds.CLUSTER_ROLE_BINDING, "", account) or {}
    subjects = _joined(present, [subject_of(account, system)])

    async def ensure(kind: kinds.Kind, body: Json) -> None:
        await changes.ensure(kind, body, partial(_restore, wanted=body))

    if withheld is None:
        role = await client.get(kinds.CLUSTER_ROLE, "", keys.REMOTE_JOBS_ROLE)
        withheld = annotations_of(role).get(keys.WITHHELD, "").split(",") if role else []
    for kind, body in remote_account.restrictions(subjects, system, withheld):
        await ensure(kind, body)
    if plan.default_labels:
        await changes.ensure(
            kinds.NAMESPACE,
            build(kinds.NAMESPACE, _DEFAULT),
            lambda namespace: namespace["metadata"]["labels"].update(plan.default_labels),
        )
    for name in plan.bound:
        await ensure(kinds.ROLE_BINDING, namespaces.role_binding(name, subjects, {}))
    for kind, body in remote_account.grants(subjects, system, *RENEWAL_RULES):
        await ensure(kind, body)


def describe_closed(plan: AccessPlan, worker: str, context: str) -> list[str]:
    """A warning for each namespace whose jobs cannot run there, with the command that opens it."""
    return [
        f"Jobs in namespace {name} will not run on {worker}: {reason}. To let them run there, and "
        f"mount its Secrets: {namespaces.allow_command(name)} --context {shlex.quote(context)}"
        for name, reason in plan.closed.items()
    ]


async def _is_free_to_use(worker: Client, default: Namespace) -> bool:
    """Whether the namespace `default` holds nothing that a job could mount or get rights from."""
    if keys.ALLOW_JOBS in labels_of(default):
        return False
    for kind in _WITHIN_A_JOBS_REACH:
        for obj in await worker.list(kind, _DEFAULT):
            labels = labels_of(obj)
            is_ours = keys.ORIGIN in labels or keys.WORKLOAD_UID in labels
            is_standard = kind is not kinds.SECRET and name_of(obj) in _IN_EVERY_NAMESPACE
            if not (is_ours or is_standard):
                return False
    account = subject_of(_DEFAULT, _DEFAULT).items()
    bindings = await worker.list(kinds.ROLE_BINDING) + await worker.list(kinds.CLUSTER_ROLE_BINDING)
    return not any(
        account <= ({"namespace": key_of(binding)[0]} | subject).items()
        for binding in bindings
        for subject in binding.get("subjects") or ()
    )


def _restore(obj: Json, wanted: Json) -> None:
    """Resets a role's rules or a policy's spec. A binding also keeps the subjects that it has."""
    obj.update({name: wanted[name] for name in ("rules", "spec") if name in wanted})
    if annotations := wanted["metadata"].get("annotations"):
        obj["metadata"].setdefault("annotations", {}).update(annotations)
    if "subjects" in wanted:
        obj["subjects"] = _joined(obj, wanted["subjects"])


def _joined(binding: Json, subjects: list[Json]) -> list[Json]:
    present: list[Json] = binding.get("subjects") or []
    return present + [subject for subject in subjects if subject not in present]
