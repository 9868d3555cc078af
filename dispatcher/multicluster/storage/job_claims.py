"""Keeps the claims that an operator generates for a job, as from a JobSet's `volumeClaimPolicies`.

Each attempt is a new job on the worker, and the operator would delete the claims with it. So the
remote job retains them, and the manager deletes them once its own job has been deleted. A
ConfigMap in the manager's namespace records that pending cleanup. Without one, as after a restore
from an older backup, nothing is deleted.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, RequeueAfter, delete
from dispatcher.api.kinds import CONFIG_MAP, PERSISTENT_VOLUME_CLAIM, Kind
from dispatcher.api.objects import (
    Key,
    controller_of,
    finalizers_of,
    is_deleting,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.types import AnyJob, ConfigMap, MutableAnyJob, PersistentVolumeClaim, Workload
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.remote_objects import manager_job_of
from dispatcher.multicluster.core.steps import (
    Found,
    Lookup,
    Read,
    Step,
)
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState

CLEANUP_LABEL = "kfleet.io/claim-cleanup"
CLAIM_CLEANUP: Kind[ConfigMap] = Kind("", "v1", CONFIG_MAP.name, CONFIG_MAP.plural, True)
"""These ConfigMaps have a `Kind` of their own, so that they get a separate cache."""

_CLEANUP_KEYS = {"namespace", "framework", "job", "jobUID", "workload", "worker", "claims"}
_RETRY = 1.0
_STILL_THERE = (
    "claim {} of an earlier job is yet to be deleted there. If the manager may not delete claims, "
    "an administrator must delete it, or run kfleet cluster add again"
)
_FOREIGN = (
    "it has a claim {} that was not made for this job. Have an administrator delete it, or submit "
    "the job with whenDeleted: Retain to use it"
)


@dataclass(frozen=True, slots=True)
class Cleanup:
    """The claims to delete on one worker when one job is deleted. This is a stored format."""

    framework: str
    job_key: Key
    job_uid: str
    workload_key: Key
    worker: str
    claims: list[str]

    def verdict(
        self, job: AnyJob | None, workload: Workload | None
    ) -> Literal["wait", "keep", "delete"]:
        """Decides about the claims, from the job and Workload that the manager now has by name."""
        if job is not None and uid_of(job) == self.job_uid:
            return "keep" if "orphan" in finalizers_of(job) else "wait"
        if workload is None or labels_of(workload).get(keys.JOB_UID) != self.job_uid:
            return "delete"
        # `--cascade=orphan` keeps the claims, as it would on one cluster.
        return "wait" if controller_of(workload) else "keep"


def read_cleanup(config_map: ConfigMap) -> Cleanup | None:
    """Returns None for a ConfigMap that kfleet did not write."""
    data = config_map.get("data") or {}
    if not data.keys() >= _CLEANUP_KEYS:
        return None
    job, workload = ((data["namespace"], data[field]) for field in ("job", "workload"))
    claims = data["claims"].split(",")
    return Cleanup(data["framework"], job, data["jobUID"], workload, data["worker"], claims)


def by_job_uid(config_map: ConfigMap) -> tuple[str, ...]:
    cleanup = read_cleanup(config_map)
    return (cleanup.job_uid,) if cleanup else ()


def claim_labels(manager_id: str, job_uid: str) -> dict[str, str]:
    return {keys.MANAGER_ID: manager_id, keys.JOB_UID: job_uid}


def record_cleanup(view: DispatchView, dispatch: Dispatch, winner: str) -> list[Step]:
    """Returns the write that stores the pending cleanup, before this worker is made the winner."""
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None:
        return []
    claims = [name for name, retained in job_kind.generated_claims(job).items() if not retained]
    if not claims:
        return []
    digest = hashlib.sha256(f"{uid_of(job)}/{winner}".encode()).hexdigest()[:20]
    name, namespace = f"kfleet-claim-cleanup-{digest}", view.settings.namespace
    if view.manager.peek(CLAIM_CLEANUP, namespace, name):
        return []
    metadata = {"namespace": namespace, "name": name, "labels": {CLEANUP_LABEL: "true"}}
    data = {
        "namespace": dispatch.key[0],
        "framework": job_kind.framework,
        "job": name_of(job),
        "jobUID": uid_of(job),
        "workload": dispatch.key[1],
        "worker": winner,
        "claims": ",".join(claims),
    }
    header = {"apiVersion": "v1", "kind": CLAIM_CLEANUP.name, "metadata": metadata}
    return [Create(CLAIM_CLEANUP, {**header, "data": data})]


def reuse_claims(creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]) -> list[Step]:
    """Makes the remote job mount those of its generated claims that the worker already has."""
    view, dispatch, worker = creation.view, creation.dispatch, creation.worker
    job, job_kind = dispatch.job, dispatch.job_kind
    if job is None or job_kind is None or not (names := job_kind.generated_claims(job)):
        return proceed(creation)
    reads = {name: Read(PERSISTENT_VOLUME_CLAIM, (dispatch.key[0], name)) for name in names}
    ran_here = dispatch.placement.home != (worker.name, dispatch.placement.attempt)

    def then(found: Found) -> list[Step]:
        existing = []
        for name, read in reads.items():
            claim = found.get(read)
            if claim is None:
                existing += [name] if read in found.forbidden and ran_here else []
            elif _is_to_be_deleted(view, claim, uid_of(job)):
                waiting = replace(creation.state, refusal=_STILL_THERE.format(name))
                return [creation.set_state(waiting), RequeueAfter(_RETRY)]
            elif names[name] or ran_here or labels_of(claim).get(keys.JOB_UID) == uid_of(job):
                existing.append(name)
            else:
                # The job expects an empty claim, and its operator would refuse it too.
                return creation.fail(Fault("NameClash", _FOREIGN.format(name)))
        labels = claim_labels(view.settings.manager_id, uid_of(job))
        job_kind.reuse_claims(creation.body, existing, labels)
        return proceed(creation)

    return [Lookup(tuple(reads.values()), then)]


def _is_to_be_deleted(view: DispatchView, claim: PersistentVolumeClaim, job_uid: str) -> bool:
    made_for = labels_of(claim).get(keys.JOB_UID, job_uid)
    if made_for != job_uid and view.manager.store(CLAIM_CLEANUP).keys_in(by_job_uid, made_for):
        return True
    return is_deleting(claim) or controller_of(claim) is not None


def sparing_claims(view: DispatchView, worker: WorkerState, step: Step) -> Step:
    """Changes the deletion of a remote job that owns its claims, so that they stay.

    Such a job was dispatched by an earlier release or by Kueue. It is deleted with its dependents
    orphaned, and then each dependent but the claims is deleted.
    """
    if not isinstance(step, Delete):
        return step
    remote = worker.cluster.get(step.kind, step.namespace, step.name)
    job_kind = view.settings.job_kind_of(remote)
    if remote is None or job_kind is None or all(job_kind.generated_claims(remote).values()):
        return step
    job = manager_job_of(view.manager, job_kind, remote)
    if job is None or is_deleting(job) or is_deleting(remote):
        return step
    reads = [Read(kind, (step.namespace, name)) for kind, name in job_kind.dependents(remote)]

    def then(found: Found) -> list[Step]:
        deletions = (
            delete(read.kind, dependent)
            for read in reads
            if (dependent := found.get(read))
            and (controller_of(dependent) or {}).get("uid") == step.uid
        )
        return [replace(step, propagation="Orphan"), *deletions]

    return Lookup(tuple(reads), then)
