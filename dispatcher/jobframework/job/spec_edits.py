"""Makes sure that an edit to a dispatched job is applied or refused, and never ignored.

Until the job starts, a hash of its spec on the Workload shows any edit, and the job is dispatched
as edited. Once it has started, the webhook refuses what cannot reach the worker. The start is a
compare-and-swap on the job, so every edit falls on one side of it.
"""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of, editable
from dispatcher.api.types import AnyJob, MutableAnyJob, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.job.limits import limits_of
from dispatcher.jobframework.workload.matching import same_meaning
from dispatcher.jobframework.workload.templates import as_submitted

_PAUSE = "Pause the job first, by setting spec.active to false on its Workload, or submit it again"
_MATCHED_FIELDS = ("containers", "initContainers")
_MAX_SHOWN = 5


def spec_hash(job_kind: JobKind, job: AnyJob) -> str:
    """The same after a start and a stop, which may change `parallelism` or drop an empty field."""
    submitted = as_submitted(job_kind, job)
    if keys.MIN_PARALLELISM in annotations_of(job):
        for pod_set in job_kind.pod_sets(submitted):
            job_kind.set_count(submitted, pod_set["name"], pod_set["count"])
    spec = _fixed_spec(job_kind, submitted)
    return hashlib.sha256(orjson.dumps(spec, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def is_edited(job_kind: JobKind, job: AnyJob, workload: Workload) -> bool:
    """Whether a dispatched job's spec has changed since its Workload described it."""
    recorded = annotations_of(workload).get(keys.JOB_SPEC)
    return recorded is not None and recorded != spec_hash(job_kind, job)


def is_running_elsewhere(job_kind: JobKind, job: AnyJob) -> bool:
    dispatched = job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER
    return dispatched and not job_kind.is_suspended(job) and job_kind.outcome(job) is None


def why_refused(job_kind: JobKind, old: AnyJob, new: AnyJob, *, has_agent: bool) -> str:
    """Why an edit cannot reach a running job. `has_agent` says who admits jobs on its worker."""
    if not same_meaning(_demand(job_kind, old), _demand(job_kind, new)):
        return ""  # The job is stopped, and queued again as edited.
    fields = _changed_fields("spec", *(_fixed_spec(job_kind, editable(job)) for job in (old, new)))
    changed = list(islice(fields, _MAX_SHOWN))
    if annotations_of(old).get(keys.SERVICE) != annotations_of(new).get(keys.SERVICE):
        changed.append(f"metadata.annotations[{keys.SERVICE}]")
    if changed:
        return f"{', '.join(changed)}: cannot change while the job runs on a worker. {_PAUSE}"
    before, after = limits_of(job_kind, old), limits_of(job_kind, new)
    if not has_agent and (limits := [name for name in before if before[name] != after[name]]):
        return (
            f"{', '.join(limits)}: cannot change while the job runs on a worker where no kfleet "
            f"agent admits jobs. {_PAUSE}"
        )
    return ""


def _demand(job_kind: JobKind, job: AnyJob) -> list[list[Any]]:
    """The parts of a running job that its Workload must match."""
    return [
        [pod_set["name"], pod_set["count"], *map(pod_set["template"]["spec"].get, _MATCHED_FIELDS)]
        for pod_set in job_kind.pod_sets(job)
    ]


def _fixed_spec(job_kind: JobKind, fixed: MutableAnyJob) -> Json:
    """Removes the fields whose edits take effect while the job runs, and returns the spec."""
    job_kind.set_suspended(fixed, True)
    for field in (*job_kind.limit_fields, "ttlSecondsAfterFinished"):
        job_kind.run_policy(fixed).pop(field, None)
    spec: Json = _without_empty_fields(fixed["spec"])
    return spec


def _without_empty_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empty_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = ((name, _without_empty_fields(item)) for name, item in value.items())
    return {name: item for name, item in fields if item not in (None, {}, [])}


def _changed_fields(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from _changed_fields(f"{path}.{name[:63]}", old.get(name), new.get(name))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changed_fields(f"{path}[{index}]", *pair)
    elif old != new:
        yield path
