"""Refuses a new object that asks for a queue, if its kind is one that this process does not queue.

It would start at once and without quota. Only a creation is refused, so what exists is left alone.
"""

from collections.abc import Sequence
from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import Kind
from dispatcher.api.types import LabelSelector, MutableAnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import UNSUPPORTED_KINDS, kind_of_owner
from dispatcher.jobframework.policy.submission import is_part_of_a_job
from dispatcher.jobframework.settings import Settings
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

_QUEUED: LabelSelector = {"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]}


def refusal_webhook(settings: Settings, disabled: Sequence[JobKind]) -> Webhook:
    first, *others = (*UNSUPPORTED_KINDS, *(job_kind.kind for job_kind in disabled))
    more_kinds: tuple[Kind, ...] = tuple(others)
    return Webhook(
        "unqueued-kinds",
        first,
        ("CREATE",),
        mutating=False,
        handle=partial(_refuse, settings),
        object_selector=_QUEUED,
        more_kinds=more_kinds,
    )


async def _refuse(settings: Settings, review: Review[MutableAnyJob]) -> None:
    job = review.obj
    job_kind = kind_of_owner(job)
    is_queued = job_kind is not None and job_kind.framework in settings.frameworks
    if is_queued or settings.is_external(job) or is_part_of_a_job(settings, job):
        return
    remedy = (
        f"An administrator can add {job_kind.framework} to integrations.frameworks"
        if job_kind
        else "kfleet does not support this kind"
    )
    raise Refusal(
        f"metadata.labels[{keys.QUEUE_NAME}]: a {job['kind']} is not queued on this cluster, so "
        f"it would run outside the quota. {remedy}"
    )
