"""How a job's deleted pods ended, as an annotation on the job in the cluster where it runs."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import Json, annotations_of, uid_of
from dispatcher.api.reports.runs import container_of, failure_of, summarize_pod
from dispatcher.api.types import AnyJob, Pod

MAX_RECORDED = 5
_MAX_MESSAGE = 300


@dataclass(frozen=True, slots=True)
class DeletedPod:
    """This is a stored format."""

    name: str = ""
    created: str = ""
    interrupted: bool = False
    """True if it was deleted while it ran, and false if it had failed before."""
    reason: str = ""
    """With `message`, why its cluster stopped it, if the cluster said so."""
    message: str = ""
    container: str = ""
    """The container that failed or else the default one. Empty if it reported no exit code."""
    code: int = 0
    oom: bool = False


def describe_deleted_pod(pod: Pod, *, interrupted: bool) -> DeletedPod:
    summary = summarize_pod(pod)
    container = next(filter(failure_of, summary["containers"]), container_of(summary) or {})
    ending = failure_of(container) or container
    return DeletedPod(
        summary["name"],
        summary["created"],
        interrupted,
        summary.get("reason", ""),
        summary.get("message", "")[:_MAX_MESSAGE],
        container["name"] if "exitCode" in ending else "",
        ending.get("exitCode", 0),
        ending.get("reason") == "OOMKilled",
    )


def parse_deleted_pod(record: Json) -> DeletedPod:
    """Leaves out fields that are unknown or have the wrong type, as anyone may edit a job."""
    types = {field.name: field.type for field in fields(DeletedPod)}
    return DeletedPod(**{name: v for name, v in record.items() if type(v) is types.get(name)})


def read_deleted_pods(job: AnyJob) -> list[DeletedPod]:
    """The one that best explains a failure comes last. A copy of the job has none."""
    text = annotations_of(job).get(keys.DELETED_PODS)
    by_job_uid = parse_json(text, {str: [dict]}) if text else None
    return list(map(parse_deleted_pod, by_job_uid.get(uid_of(job), ()))) if by_job_uid else []


def encode_deleted_pods(job: AnyJob, pods: Iterable[DeletedPod]) -> str:
    """Keeps the newest pods, and prefers those that failed by themselves."""
    ordered = sorted(pods, key=lambda pod: (not pod.interrupted, pod.created, pod.name))
    return orjson.dumps({uid_of(job): list(map(asdict, ordered[-MAX_RECORDED:]))}).decode()
