"""Stops users from setting the labels, annotations and owners of a job that are kfleet's to set.

Anyone who may patch a Workload's status may set them too. The API server checks that in the match
conditions, and calls these webhooks only for requests that must be refused. So they cost other
requests nothing, and still hold while no replica runs. Nobody may edit the recorded submitter.
"""

from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.kinds import RAY_JOB, WORKLOAD
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.types import AnyJob, MutableAnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import owner_kinds
from dispatcher.jobframework.policy.team import FORGED_OWNER
from dispatcher.webhooks.webhook import Refusal, Review, Webhook, made_by_its_owner, may_patch

RESERVED_KEYS = {
    "labels": (keys.ORIGIN, keys.MANAGER_ID, keys.WORKLOAD_UID, keys.ATTEMPT, keys.FENCE_EPOCH),
    "annotations": (
        keys.ADDED_AT_START,
        keys.ATTEMPT,
        keys.CHUNK_WIDTH,
        keys.CLUSTER,
        keys.COPY_UID,
        keys.LIMITS,
        keys.PROGRESS,
        keys.STOPPED_RUN,
        keys.WORKLOAD_NAME,
    ),
}
_WRITES = ("CREATE", "UPDATE")
_SUBMITTER = f"metadata.?annotations[?'{keys.SUBMITTER}']"
_EDITS_SUBMITTER = f"oldObject != null && object.{_SUBMITTER} != oldObject.{_SUBMITTER}"
_NAMES_ANOTHER_SUBMITTER = (
    f"oldObject == null && object.{_SUBMITTER}.orValue(request.userInfo.username)"
    " != request.userInfo.username"
)


def reserved_key_webhooks(job_kinds: Sequence[JobKind]) -> list[Webhook]:
    """Webhooks that refuse a user's write to a reserved label or annotation of a job."""
    forged = (
        f"{_EDITS_SUBMITTER} || ({_NAMES_ANOTHER_SUBMITTER} || {_changes_reserved_key()})"
        f" && !{may_patch(WORKLOAD, 'status')}"
    )
    # KubeRay gives a RayJob's cluster all of the RayJob's labels and annotations.
    not_copied = f"!{made_by_its_owner([RAY_JOB])}"
    return [
        Webhook(
            f"forged-{job_kind.kind.plural}",
            job_kind.kind,
            _WRITES,
            mutating=False,
            handle=_refuse_keys,
            match_conditions=(forged, not_copied) if job_kind.has_crd else (forged,),
        )
        for job_kind in job_kinds
    ]


def owner_webhooks(job_kinds: Sequence[JobKind]) -> list[Webhook]:
    """Webhooks that stop a user from naming another job as a job's controlling owner.

    A job that is part of another is not queued, so this would get around
    `manageJobsWithoutQueueName`.
    """
    return [
        Webhook(
            f"parts-of-{job_kind.kind.plural}",
            job_kind.kind,
            _WRITES,
            mutating=False,
            handle=_refuse_owner,
            match_conditions=(made_by_its_owner(owner_kinds(), forged=True),),
        )
        for job_kind in job_kinds
    ]


async def _refuse_keys(review: Review[MutableAnyJob]) -> None:
    old: AnyJob = review.old or {"metadata": {}}
    changed = [
        f"metadata.{field}[{key}]"
        for field, read in (("labels", labels_of), ("annotations", annotations_of))
        for key in RESERVED_KEYS[field]
        if read(review.obj).get(key) != read(old).get(key)
    ]
    allowed = (annotations_of(old).get(keys.SUBMITTER),) if review.old else (None, review.user)
    if annotations_of(review.obj).get(keys.SUBMITTER) not in allowed:
        changed.append(f"metadata.annotations[{keys.SUBMITTER}]")
    advice = "leave it as it is" if review.old else "remove it from the manifest"
    raise Refusal(f"{', '.join(changed)}: only kfleet may write this; {advice}")


async def _refuse_owner(_: Review[MutableAnyJob]) -> None:
    raise Refusal(FORGED_OWNER)


def _changes_reserved_key() -> str:
    return " || ".join(
        f"{list(names)}.exists(key, oldObject == null"
        f" ? object.metadata.?{field}[?key].hasValue()"
        f" : object.metadata.?{field}[?key] != oldObject.metadata.?{field}[?key])"
        for field, names in RESERVED_KEYS.items()
    )
