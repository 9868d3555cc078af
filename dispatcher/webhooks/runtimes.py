"""Copies into a job the runtime that holds its pod templates, before any webhook reads them."""

from dispatcher.api import keys
from dispatcher.api.kinds import LIMIT_RANGE, NAMESPACE
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.store import ClusterView, by_namespace
from dispatcher.api.types import MutableAnyJob
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import reach
from dispatcher.jobframework.policy import team
from dispatcher.jobframework.policy.default_resources import Defaults, add_defaults
from dispatcher.jobframework.workload.ownership import is_remote, queue_name
from dispatcher.webhooks.webhook import Refusal, Review


async def attach_runtime(
    cluster: Cluster, job_kind: JobKind, review: Review[MutableAnyJob], *, is_manager: bool
) -> None:
    """Edits the job. A snapshot that the client wrote is replaced, unless a manager sent it."""
    job, old = review.obj, review.old
    if not job_kind.runtime_kinds or (old is None and is_remote(job)):
        return
    if old is not None and queue_name(old) and (kept := annotations_of(old).get(keys.RUNTIME)):
        reach(job, "metadata", "annotations")[keys.RUNTIME] = kept
        return
    if old is not None and not job_kind.is_suspended(old):
        # It started before its kind was queued, from a runtime that may have changed since.
        reach(job, "metadata", "annotations").pop(keys.RUNTIME, None)
        return
    kind, name = job_kind.runtime_of(job)
    namespace = review.namespace if kind.namespaced else ""
    runtime = await cluster.client.get(kind, namespace, name) if name else None
    if runtime is None:
        raise Refusal(f"spec.runtimeRef: {kind.name} {name!r} does not exist")
    job_kind.attach_runtime(job, runtime)
    # A new snapshot lacks the defaults that an earlier webhook put into the one before.
    found = cluster.view.peek(NAMESPACE, "", review.namespace)
    if old is None and is_manager and found and team.is_team(found) and not job_kind.problems(job):
        add_defaults(job_kind, job, None, defaults_in(cluster.view, review.namespace))


def defaults_in(view: ClusterView, namespace: str) -> Defaults:
    return Defaults.of(sorted(view.find(LIMIT_RANGE, by_namespace, namespace), key=name_of))
