"""Finds the pods that a Workload's quota pays for, from the Workload alone.

The job may have been deleted by then, and its pods can outlive it by their termination grace.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from dispatcher.api import keys
from dispatcher.api.actions import Patch
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    key_of,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.types import AnyJob, Pod, Workload
from dispatcher.api.workloads import is_admitted, is_dispatched, is_finished
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live, selector_text
from dispatcher.integrations.registry import JOB_KINDS, kind_of_owner
from dispatcher.jobframework.workload.ownership import workload_name

_JOB_UID_LABEL = "batch.kubernetes.io/controller-uid"


@dataclass(frozen=True, slots=True)
class JobPods:
    namespace: str
    selector: str
    job_kind: JobKind
    job_uid: str

    def remaining(self, selected: Iterable[Pod]) -> list[Pod]:
        """The selector can also match the pods of a later job with the same name."""
        ours = (None, self.job_uid)
        return [pod for pod in selected if is_live(pod) and self.job_kind.job_uid_of(pod) in ours]

    def are_released_by(self, write: Patch) -> bool:
        """Whether this write to their Workload gives up the quota for these pods."""
        patch = cast(Workload, write.patch)
        finalizers = patch["metadata"].get("finalizers", [keys.IN_USE_FINALIZER]) or ()
        cleared = "admission" in status_of(patch) and status_of(patch).get("admission") is None
        # A Job has no pods by the time it ends. An operator gives the result first.
        ends_early = self.job_kind.has_crd and is_finished(patch)
        return cleared or ends_early or keys.IN_USE_FINALIZER not in finalizers


def pods_of(workload: Workload) -> JobPods | None:
    """None if the Workload holds no quota for pods on this cluster."""
    if not is_admitted(workload) or is_finished(workload) or is_dispatched(workload):
        return None
    owner = controller_of(workload)
    uid = owner["uid"] if owner else labels_of(workload).get(keys.JOB_UID)
    if not uid:
        return None
    job_kind, name = (kind_of_owner(owner), owner["name"]) if owner else _former_job(workload, uid)
    if job_kind is None:
        return None
    labels = job_kind.pod_labels({"metadata": {"name": name, "uid": uid}}) or {_JOB_UID_LABEL: uid}
    selector = annotations_of(workload).get(keys.POD_SELECTOR) or selector_text(labels)
    return JobPods(key_of(workload)[0], selector, job_kind, uid)


def _former_job(workload: Workload, uid: str) -> tuple[JobKind, str]:
    """`--cascade=orphan` removes the owner reference, but the Workload's name tells the job."""
    name = name_of(workload).partition("-")[2].rpartition("-")[0]
    job: AnyJob = {"metadata": {"name": name, "uid": uid}}
    named = (
        job_kind
        for job_kind in JOB_KINDS.values()
        if workload_name(job_kind, job) == name_of(workload)
    )
    return next(named, BatchJob()), name
