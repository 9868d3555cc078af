"""Refuses an edit that would make a queued job too large, or that could not reach its worker."""

from collections.abc import Sequence
from functools import partial

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
from dispatcher.api.objects import annotations_of, stored_size
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutableAnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.job import spec_edits
from dispatcher.jobframework.policy import spreading
from dispatcher.jobframework.workload.oversized import why_too_large
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

_OWN_ANNOTATIONS = (
    keys.ADDED_AT_START,
    keys.ATTEMPT,
    keys.CHUNK_WIDTH,
    keys.CLUSTER,
    keys.LIMITS,
    keys.STOPPED_RUN,
)
"""An edit that changes one of these is not reviewed, so each must be in `forgery.RESERVED_KEYS`."""
_SMALL_EDIT = 1024


def edit_webhooks(view: ClusterView, job_kinds: Sequence[JobKind]) -> list[Webhook]:
    """Webhooks that validate users' edits of queued jobs."""
    return [
        Webhook(
            f"edits-of-{job_kind.kind.plural}",
            job_kind.kind,
            ("UPDATE",),
            mutating=False,
            handle=partial(review_edit, view, job_kind),
            object_selector={"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]},
            match_conditions=_conditions(job_kind),
        )
        for job_kind in job_kinds
    ]


def _conditions(job_kind: JobKind) -> tuple[str, ...]:
    """Skips kfleet's own writes, which all change `suspend` or one of its annotations."""

    def same(path: str) -> str:
        return f"object.{path} == oldObject.{path}"

    def same_annotation(key: str) -> str:
        return same(f"metadata.?annotations[?'{key}']")

    # Only in a custom resource can annotations take more than the room that is left for status.
    same_metadata = (
        same("metadata.?annotations") if job_kind.has_crd else same_annotation(keys.SERVICE)
    )
    return (
        f"!({same('spec')} && {same_metadata})",
        same(".?".join(job_kind.suspend_path)),
        " && ".join(map(same_annotation, _OWN_ANNOTATIONS)),
    )


async def review_edit(view: ClusterView, job_kind: JobKind, review: Review[MutableAnyJob]) -> None:
    old, new = review.old or review.obj, review.obj
    if problems := job_kind.problems(new):
        if not job_kind.problems(old):
            raise Refusal("; ".join(problems))
        return
    too_large = why_too_large(job_kind, new)
    # A job that is past the limit already can still be edited in small ways, or made smaller.
    if too_large and stored_size(new) > stored_size(old) + _SMALL_EDIT:
        raise Refusal(too_large)
    if problems := spreading.edit_problems(old, new):
        raise Refusal("; ".join(problems))
    if is_spread(old):
        return  # Whatever else Kubernetes lets a running Job change reaches its chunks.
    if spec_edits.is_running_elsewhere(job_kind, old) and (
        refusal := spec_edits.why_refused(job_kind, old, new, has_agent=_has_agent(view, old))
    ):
        raise Refusal(refusal)


def _has_agent(view: ClusterView, job: AnyJob) -> bool:
    """Whether the job's worker runs kfleet's agent. True also if that is not known yet."""
    name = annotations_of(job).get(keys.CLUSTER, "")
    worker = view.read(MULTIKUEUE_CLUSTER, "", name, read_view)
    return worker is None or worker.runs == "Agent"
