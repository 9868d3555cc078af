"""Keeps users from writing on a job what only kfleet, or a manager, may write there.

The API server tells who may: whoever could write the Workload's status anyway. So these webhooks
are called only to refuse, cost an honest request nothing, and hold while no replica runs.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, WORKLOAD, Kind
from dispatcher.api.objects import Json, annotations_of, labels_of
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.runtime.process import Process
from dispatcher.runtime.webhooks import Refusal, Review, Webhook

_RESERVED = {
    "labels": (keys.ORIGIN, keys.MANAGER_ID, keys.WORKLOAD_UID, keys.ATTEMPT, keys.FENCE_EPOCH),
    "annotations": (
        keys.ADDED_AT_START,
        keys.CLUSTER,
        keys.COPY_UID,
        keys.PROGRESS,
        keys.STOPPED_RUN,
        keys.WORKLOAD_NAME,
    ),
}
_WRITES = ("CREATE", "UPDATE")


def setup(process: Process) -> None:
    if not process.admission:
        return
    for job_kind in enabled_job_kinds(process):
        kind = job_kind.kind
        forged = f"({_changes_reserved_key()}) && !{_may_write_status(WORKLOAD)}"
        process.add_webhook(
            Webhook(
                f"forged-{kind.plural}",
                kind,
                _WRITES,
                mutating=False,
                handle=_refuse_keys,
                match_conditions=(forged,),
            )
        )
        # A Job that is part of another is not queued, so it would be a way around this setting.
        if process.configuration.manage_jobs_without_queue_name:
            process.add_webhook(
                Webhook(
                    f"parts-of-{kind.plural}",
                    JOB,
                    _WRITES,
                    mutating=False,
                    handle=_refuse_owner,
                    match_conditions=(f"{_gains_owner(kind)} && !{_may_write_status(kind)}",),
                )
            )


async def _refuse_keys(review: Review) -> None:
    old: Json = review.old or {"metadata": {}}
    changed = [
        f"metadata.{field}[{key}]"
        for field, read in (("labels", labels_of), ("annotations", annotations_of))
        for key in _RESERVED[field]
        if read(review.obj).get(key) != read(old).get(key)
    ]
    advice = "leave it as it is" if review.old else "remove it from the manifest"
    raise Refusal(f"{', '.join(changed)}: only kfleet may write this; {advice}")


async def _refuse_owner(_: Review) -> None:
    raise Refusal("metadata.ownerReferences: only its controller may make a Job part of a job")


def _changes_reserved_key() -> str:
    return " || ".join(
        f"{list(names)}.exists(key, oldObject == null"
        f" ? object.metadata.?{field}[?key].hasValue()"
        f" : object.metadata.?{field}[?key] != oldObject.metadata.?{field}[?key])"
        for field, names in _RESERVED.items()
    )


def _gains_owner(kind: Kind) -> str:
    owned = (
        "metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)"
        f" && owner.kind == '{kind.name}' && owner.apiVersion.startsWith('{kind.group}'))"
    )
    return f"object.{owned} && (oldObject == null || !oldObject.{owned})"


def _may_write_status(kind: Kind) -> str:
    return (
        f"authorizer.group('{kind.group}').resource('{kind.plural}').subresource('status')"
        ".namespace(request.namespace).check('patch').allowed()"
    )
