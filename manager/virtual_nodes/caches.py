"""The caches of this package. Each has a `Kind` of its own, in order to have its own selector."""

from collections.abc import Sequence
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.kinds import NODE, POD
from dispatcher.api.metadata.mirrors import worker_of
from dispatcher.api.objects import annotations_of, key_of, labels_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Pod
from dispatcher.integrations.kind import JobKind

VIRTUAL_NODE = replace(NODE)
MIRROR = replace(POD)
"""On the manager, the pods with the label `kfleet.io/mirror`."""
MARKED_POD = replace(POD)
"""On a worker, the pods with the label `kfleet.io/mirror-of`."""


def by_worker(mirror: Pod) -> tuple[str]:
    return (worker_of(mirror),)


def by_job(pod: Pod) -> tuple[str]:
    return (labels_of(pod).get(keys.MIRROR_OF, ""),)


def job_of(
    view: ClusterView, job_kinds: Sequence[JobKind], pod: Pod
) -> tuple[JobKind, AnyJob] | None:
    """The manager's job that a mirror or a marked pod names. It is in the pod's own namespace."""
    kind, _, name = annotations_of(pod).get(keys.MIRROR_OF, "").partition("/")
    for job_kind in job_kinds:
        job = view.get(job_kind.kind, key_of(pod)[0], name) if job_kind.kind.name == kind else None
        if job and (uid_of(job),) == by_job(pod):
            return job_kind, job
    return None
