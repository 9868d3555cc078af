"""What the manager tells the archive of a job, and what a Workload keeps of it meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import orjson

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import (
    Json,
    annotations_of,
    controller_of,
    editable,
    key_of,
    labels_of,
    uid_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutableAnyJob, Workload
from dispatcher.api.workloads import FINISHED
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner

VERSION = 1
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

_MAX_SAVED = 128 * 1024
"""Half of what all the annotations of an object may hold."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """What is known of a job at one moment."""

    job_kind: JobKind
    job: AnyJob
    """Only metadata, with no `spec`, if nothing but a Workload is left of the job."""
    workloads: Sequence[Workload] = ()
    gone: bool = False
    """Whether the job has been deleted, so that `job` is what was last seen of it."""
    has_all_workloads: bool = False

    @property
    def version(self) -> str:
        """Differs whenever one of the objects does."""
        objects = (self.job, *self.workloads)
        return ",".join(obj["metadata"].get("resourceVersion", "") for obj in objects)[:200] + (
            "-" if self.gone else ""
        )

    def to_json(self) -> Json:
        return {"v": VERSION, "job": self.job, "workloads": self.workloads, "gone": self.gone}


def read_report(report: Json) -> Sighting | None:
    """Returns None for a report that this release cannot read."""
    job_kind = kind_of_owner(report["job"]) if report.get("v") == VERSION else None
    if job_kind is None:
        return None
    return Sighting(job_kind, report["job"], report["workloads"], report["gone"])


def job_uid_of(workload: Workload) -> str:
    """An orphaning delete of the job removes the owner reference, and leaves the label."""
    owner = controller_of(workload)
    return owner["uid"] if owner else labels_of(workload).get(keys.JOB_UID, "")


def sight(view: ClusterView, workload: Workload, last_seen: AnyJob | None) -> Sighting | None:
    """Finds the Workload's job, or what is left of it. Returns None if it never had one."""
    owner = controller_of(workload)
    if owner and (job_kind := kind_of_owner(owner)):
        job = view.get(job_kind.kind, key_of(workload)[0], owner["name"])
        if job is not None and uid_of(job) == owner["uid"]:
            return Sighting(job_kind, job, [workload])
    former = last_seen or _saved_job(workload) or _named_job(workload)
    job_kind = kind_of_owner(former)
    return Sighting(job_kind, former, [workload], gone=True) if former and job_kind else None


def save_job(job: AnyJob, now: float) -> str:
    """Returns the value of `kfleet.io/unrecorded-job`. A job that is too large is left out."""
    saved: MutableAnyJob = editable(job)
    saved["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
    header = {"v": VERSION, "since": now}
    text = orjson.dumps(header | {"job": saved})
    return (text if len(text) <= _MAX_SAVED else orjson.dumps(header)).decode()


def held_since(workload: Workload) -> float:
    """When the Workload began to wait for nothing but its record."""
    match parse_json(annotations_of(workload).get(keys.UNRECORDED_JOB, ""), dict):
        case {"since": float(since) | int(since)}:
            return since
    metadata, finished = workload["metadata"], find_condition(workload, FINISHED) or {}
    moment = finished.get("lastTransitionTime") or metadata.get("deletionTimestamp")
    return parse_time(moment or metadata["creationTimestamp"])


def _saved_job(workload: Workload) -> AnyJob | None:
    match parse_json(annotations_of(workload).get(keys.UNRECORDED_JOB, ""), dict):
        case {"v": 1, "job": {"apiVersion": str(), "kind": str(), "metadata": {"uid": uid}} as job}:
            return cast(AnyJob, job) if uid == job_uid_of(workload) else None
    return None


def _named_job(workload: Workload) -> AnyJob | None:
    if (owner := controller_of(workload)) is None:
        return None
    submitter = annotations_of(workload).get(keys.SUBMITTER)
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "metadata": {
            "namespace": key_of(workload)[0],
            "name": owner["name"],
            "uid": owner["uid"],
            "creationTimestamp": workload["metadata"]["creationTimestamp"],
            "annotations": {keys.SUBMITTER: submitter} if submitter else {},
        },
    }
