"""Applies a ClusterQueue's default and maximum time limit to new and edited jobs.

The job webhook does so for a new job, which costs no second call. The webhooks here see only the
edits that can change a job's limit or its queue.
"""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, LOCAL_QUEUE, Kind
from dispatcher.api.types import MutableAnyJob
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.policy.submission import needs_no_quota
from dispatcher.jobframework.policy.time_limits import apply_time_limits, stated_limit
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.ownership import queue_name
from dispatcher.limits.default_limit import budgets_of_queue, describe_default
from dispatcher.webhooks.limits import check_longer_run
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

_T = TypeVar("_T")


def time_limit_webhooks(
    cluster: Cluster, settings: Settings, job_kinds: Sequence[JobKind]
) -> list[Webhook]:
    """List these before the job webhooks, which must see a label that is put back."""
    return [
        Webhook(
            f"time-limits-of-{job_kind.kind.plural}",
            job_kind.kind,
            ("UPDATE",),
            mutating=True,
            handle=partial(_review_edit, cluster, settings, job_kind),
            object_selector={"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]},
            match_conditions=(
                f"!object.metadata.?labels[?'{keys.ORIGIN}'].hasValue()",
                _changes_limit(job_kind),
            ),
            watches=(LOCAL_QUEUE, CLUSTER_QUEUE),
        )
        for job_kind in job_kinds
    ]


def _changes_limit(job_kind: JobKind) -> str:
    """CEL that is true if an edit changes the queue, or a field that a limit is read from."""
    paths = [f"metadata.?labels[?'{key}']" for key in (keys.QUEUE_NAME, keys.MAX_EXECUTION_SECONDS)]
    paths += [".?".join((*job_kind.controls, field)) for field in job_kind.limit_fields]
    if job_kind.kind is JOB:
        paths.append(f"metadata.?annotations[?'{keys.SUBMISSION}']")
    return " || ".join(f"object.{path} != oldObject.{path}" for path in paths)


async def _review_edit(
    cluster: Cluster, settings: Settings, job_kind: JobKind, review: Review[MutableAnyJob]
) -> None:
    if not needs_no_quota(settings, job_kind, review.obj):
        await review_time_limit(cluster, job_kind, review)


async def review_time_limit(
    cluster: Cluster, job_kind: JobKind, review: Review[MutableAnyJob]
) -> None:
    """Gives the job its queue's default, or refuses it. A queue that is missing has no limits."""
    local_queue = await find(cluster, LOCAL_QUEUE, review.namespace, queue_name(review.obj))
    name = ((local_queue or {}).get("spec") or {}).get("clusterQueue", "")
    queue = await find(cluster, CLUSTER_QUEUE, "", name)
    if queue is None:
        return
    job, old = review.obj, review.old
    budgets = budgets_of_queue(cluster.view, review.namespace, queue)
    is_unlimited = bool(budgets) and stated_limit(job_kind, job) is None
    fallback = budgets[0].default_time_limit if budgets else None
    if refusal := apply_time_limits(queue, job_kind, job, old, fallback):
        raise Refusal(refusal)
    if fallback and is_unlimited and stated_limit(job_kind, job) == fallback:
        review.warnings.append(
            f"{describe_default(budgets[0], fallback)}. Set another with --time."
        )
    if budgets and old:
        check_longer_run(cluster.view, budgets, job_kind, job, old)


async def find(cluster: Cluster, kind: Kind[_T], namespace: str, name: str) -> _T | None:
    """Confirms a cache miss with the API server, because a job is reviewed only once."""
    if not name:
        return None
    return cluster.view.get(kind, namespace, name) or await cluster.client.get(
        kind, namespace, name
    )
