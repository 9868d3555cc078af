"""Queues a job whose queue label is added by another admission webhook, after kfleet's has run.

A policy engine may add that label, and so does Kueue for a default queue. Left alone, such a job
would start without quota, or lack the `managedBy` that cannot be set later.

The API server calls a webhook a second time only if it called it the first time. So a mutating
webhook here sees every job that is submitted without the label. It fails open, because most of
those jobs are not kfleet's. A validating webhook refuses a labelled job that it has missed.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import orjson

from dispatcher.api import keys
from dispatcher.api.objects import clone, labels_of
from dispatcher.api.types import AnyJob, LabelSelector, MutableAnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

# `managedFields` lists what the client sent, and nothing that a webhook has added.
_SUBMITTED_WITHOUT_LABEL = (
    "!object.metadata.?managedFields.orValue([]).exists(entry,"
    f" entry.?fieldsV1[?'f:metadata'][?'f:labels'][?'f:{keys.QUEUE_NAME}'].hasValue())"
)
_HAS_LABEL: LabelSelector = {"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]}


def late_label_webhooks(
    job_kind: JobKind,
    queue_job: Callable[[Review[MutableAnyJob]], Awaitable[None]],
    conditions: tuple[str, ...],
    *,
    suspends: bool,
    dispatches: bool,
) -> list[Webhook]:
    """Builds the mutating and the validating webhook for one job kind.

    `queue_job` is the job webhook's handler, and `conditions` are among its match conditions.
    `suspends` and `dispatches` say whether that handler sets `suspend` and `managedBy`.
    """

    async def queue_if_labelled(review: Review[MutableAnyJob]) -> None:
        if keys.QUEUE_NAME in labels_of(review.obj):
            await queue_job(review)

    async def refuse_if_missed(review: Review[MutableAnyJob]) -> None:
        queued = replace(review, obj=clone(review.obj))
        await queue_job(queued)
        reads = job_kind.is_suspended, job_kind.managed_by
        if any(read(queued.obj) != read(review.obj) for read in reads):
            raise Refusal(
                f"another admission webhook added the label {keys.QUEUE_NAME} too late for kfleet "
                "to queue the job. Submit it again, with that label in its manifest"
            )

    kind, name = job_kind.kind, f"late-label-{job_kind.kind.plural}"
    conditions = (_SUBMITTED_WITHOUT_LABEL, *conditions)
    return [
        Webhook(
            name,
            kind,
            ("CREATE",),
            mutating=True,
            handle=queue_if_labelled,
            match_conditions=conditions,
            needed=False,
            reinvoked=True,
        ),
        Webhook(
            name,
            kind,
            ("CREATE",),
            mutating=False,
            handle=refuse_if_missed,
            object_selector=_HAS_LABEL,
            match_conditions=(*conditions, _may_be_missed(job_kind, suspends, dispatches)),
        ),
    ]


def client_set_managed_by(job_kind: JobKind, job: AnyJob) -> bool:
    """Whether the client itself set `managedBy`. True also if `managedFields` does not tell."""
    entries = job["metadata"].get("managedFields")
    return not entries or f'"f:{job_kind.managed_by_path[-1]}"'.encode() in orjson.dumps(entries)


def _may_be_missed(job_kind: JobKind, suspends: bool, dispatches: bool) -> str:
    """CEL that is true if the job lacks a field that the job webhook may have to set."""
    suspend = ".?".join(("object", *job_kind.suspend_path))
    managed_by = ".?".join(("object", *job_kind.managed_by_path))
    signs = []
    if suspends:
        signs.append(f"!{suspend}.orValue(false)")
    if dispatches:
        signs.append(f"{managed_by}.orValue('') != '{keys.DISPATCH_CONTROLLER}'")
    return " || ".join(signs)
