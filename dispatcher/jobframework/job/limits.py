"""Edits to a dispatched job's deadline and retry limits, on their way to the job on its worker.

A manager may not patch jobs there, so it annotates the remote Workload and the agent does the rest.
The job's own annotation holds the values that it was last given. Only a field that differs from
those is written, so a value that the worker's own policy has set is not fought over.
"""

import orjson

from dispatcher.api import keys
from dispatcher.api.actions import Action, update
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import Json, annotations_of, editable
from dispatcher.api.types import AnyJob, MutableObject, MutableWorkload, Object, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.edits import set_annotation


def limits_of(job_kind: JobKind, job: AnyJob) -> Json:
    return {name: job_kind.run_policy(job).get(name) for name in job_kind.limit_fields}


def annotate(obj: MutableObject, limits: Json) -> None:
    set_annotation(obj, keys.LIMITS, orjson.dumps(limits).decode() if limits else None)


def changed_limits(job_kind: JobKind, remote_job: AnyJob, wanted: Json) -> list[str]:
    given = _annotated(remote_job) or limits_of(job_kind, remote_job)
    return [name for name in job_kind.limit_fields if wanted.get(name) != given.get(name)]


def ask_for_limits(
    job_kind: JobKind, job: AnyJob, remote_job: AnyJob, remote_workload: MutableWorkload
) -> None:
    """Edits the remote Workload, even to take back an edit that it asked for earlier."""
    wanted = limits_of(job_kind, job)
    if keys.LIMITS in annotations_of(remote_workload) or changed_limits(
        job_kind, remote_job, wanted
    ):
        annotate(remote_workload, wanted)


def follow_limits(job_kind: JobKind, job: AnyJob, remote_workload: Workload) -> list[Action]:
    wanted = _annotated(remote_workload)
    changed = changed_limits(job_kind, job, wanted) if wanted else []
    if not changed:
        return []
    edited = editable(job)
    policy = job_kind.run_policy(edited)
    for name in changed:
        policy.pop(name, None)
        if wanted.get(name) is not None:
            policy[name] = wanted[name]
    annotate(edited, wanted)
    return update(job_kind.kind, job, edited)


def _annotated(obj: Object) -> Json:
    return parse_json(annotations_of(obj).get(keys.LIMITS, "{}"), dict) or {}
