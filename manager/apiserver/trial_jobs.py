"""Turns the Job in a request into the input for its estimate, without creating anything.

No API server has validated that Job, so only the fields below are kept, and their types checked.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.placement import Placement
from dispatcher.api.types import Job
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.jobframework.workload.priority import follow_job_priority
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.forecast.jobs import time_limit_of
from dispatcher.multicluster.forecast.workers import read_options
from dispatcher.scheduler.estimates.model import Trial
from dispatcher.scheduler.fleet.model import Options
from dispatcher.scheduler.model import FleetJob, Key
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.scheduler.objects.read.pod_sets import PodSetReader
from dispatcher.scheduler.objects.read.run_times import RunTimes
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_template
from dispatcher.scheduler.objects.workload_cache import waiting_entry
from manager.apiserver.requests import bad_request

_NAME = "trial"
_LAST_IN_ITS_SECOND = 2**63
_MAX_ITEMS = 256
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Quantities = Annotated[dict[str, str | int], Field(max_length=_MAX_ITEMS)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True)


class _Metadata(_Part):
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class _Resources(_Part):
    requests: _Quantities | None = None
    limits: _Quantities | None = None


class _Mount(_Part):
    name: str
    read_only: bool | None = None


class _Container(_Part):
    name: str
    resources: _Resources | None = None
    restart_policy: str | None = None
    volume_mounts: list[_Mount] | None = Field(None, max_length=_MAX_ITEMS)


class _Claim(_Part):
    claim_name: str
    read_only: bool | None = None


class _Volume(_Part):
    name: str
    persistent_volume_claim: _Claim | None = None


class _Affinity(_Part):
    node_affinity: dict[str, Any] | None = None
    """`check_template` checks what is read of it."""


class _Pod(_Part):
    containers: list[_Container] = Field(min_length=1, max_length=_MAX_ITEMS)
    init_containers: list[_Container] | None = Field(None, max_length=_MAX_ITEMS)
    resources: _Resources | None = None
    volumes: list[_Volume] | None = Field(None, max_length=_MAX_ITEMS)
    node_selector: dict[str, str] | None = None
    tolerations: list[dict[str, str | int]] | None = Field(None, max_length=_MAX_ITEMS)
    affinity: _Affinity | None = None
    runtime_class_name: str | None = None
    priority_class_name: str | None = None
    termination_grace_period_seconds: _Count | None = None


class _Template(_Part):
    spec: _Pod


class _Spec(_Part):
    template: _Template
    parallelism: _Count | None = None
    completions: _Count | None = None
    managed_by: str | None = None


class _Job(_Part):
    metadata: _Metadata
    spec: _Spec


def parse_job(body: bytes, namespace: str) -> Job:
    """Returns the Job in the path's namespace, whichever the body names. Raises a 400 error."""
    try:
        fields: Any = _Job.model_validate_json(body).model_dump(by_alias=True, exclude_none=True)
        check_template(fields["spec"]["template"])
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, first["loc"]))[:200] or "the body"
        raise bad_request(f"this takes a Job, and {path} is invalid: {first['msg']}") from None
    except RequestError as error:
        raise bad_request(f"this takes a Job, and its {error}") from None
    fields["metadata"] |= {"namespace": namespace, "name": _NAME, "uid": _NAME}
    job: Job = fields | {"apiVersion": JOB.api_version, "kind": JOB.name}
    return job


def read_trial(
    admitter: Admitter, view: DispatchView, job: Job, now: float
) -> tuple[Trial, RunTimes] | str:
    """Returns a message instead if the job would not get into its queue's line."""
    job_kind, manager = JOB_KINDS["batch/job"], view.manager
    is_dispatched = job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER
    workload = new_workload(job_kind, job, dispatched=is_dispatched)
    workload["metadata"].update({"uid": _NAME, "creationTimestamp": format_time(now)})
    follow_job_priority(manager, job, workload)
    key, settings = Key(*key_of(workload)), admitter.settings
    reader = PodSetReader(manager, settings)
    entry = waiting_entry(
        reader, admitter.queue_cache, key, workload, _LAST_IN_ITS_SECOND, settings
    )
    if entry.blocked:
        return entry.blocked.message
    dispatch = Dispatch(key, uid_of(workload), workload, Placement(), None, job_kind, _NAME, job)

    def options(charged: Sequence[str]) -> Options:
        return read_options(view, dispatch, tuple(charged), now)

    # No other job has these constraints, so none shares its options.
    fleet_job = FleetJob(_NAME, time_limit_of(dispatch)) if is_dispatched else None
    trial = Trial(replace(entry.workload, fleet_job=fleet_job), options)
    return trial, RunTimes(manager, {key: (workload, job)})
