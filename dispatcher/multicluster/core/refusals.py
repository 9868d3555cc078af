"""Turns a worker's refusal to create an object into a back-off, or into a failed attempt."""

from dataclasses import replace

from dispatcher.api.kinds import LOCAL_QUEUE, NAMESPACE, WORKLOAD
from dispatcher.api.objects import Key
from dispatcher.api.reasons import (
    Code,
    Reason,
    causes_of,
)
from dispatcher.api.types import Object
from dispatcher.multicluster.core.remote_objects import is_ours
from dispatcher.multicluster.core.steps import RemoteCreate, SetAttemptState
from dispatcher.multicluster.core.view import DispatchView, Fault, RunId, WorkerState

# A worker's namespaces and policies are not watched, so only a retry shows that they are fixed.
_LONGEST_BACKOFF = 30.0
_BEFORE_WINNING = (NAMESPACE, LOCAL_QUEUE, WORKLOAD)
_RUNTIME_NOT_CACHED = "must be created before the TrainJob is created"
"""Trainer's webhook reads from a cache, which may lack the runtime that was sent a moment ago."""
NO_VERDICT = frozenset({0, 401, 408, 429, 502, 503, 504})
"""HTTP statuses that say nothing about the object that was sent."""


def judge_refusal(
    view: DispatchView,
    worker: WorkerState,
    request: RemoteCreate,
    status: int,
    message: str,
    now: float,
) -> SetAttemptState:
    """Records a failed create. A failure that says nothing about this job is simply retried."""
    if status in NO_VERDICT or _RUNTIME_NOT_CACHED in message:
        state = worker.attempt_state(request.key, request.run)
        trouble = f"creating the {request.create.kind.name} failed ({status or 'no answer'})"
        return SetAttemptState(
            worker.name, request.key, request.run, replace(state, refusal=trouble)
        )
    what = Code.JOB_REFUSED(kind=request.create.kind.name, cause=message)
    if request.create.kind in _BEFORE_WINNING:
        # The job has not been sent yet, so advice to change it would mislead.
        what = Reason(what, causes_of(message))
    return _record_refusal(view, worker, request, Fault("RemoteRefused", what), now)


def judge_clash(
    view: DispatchView,
    worker: WorkerState,
    request: RemoteCreate,
    existing: Object | None,
    now: float,
) -> SetAttemptState | None:
    """Records that the name is taken, unless by an object of ours that the cache will soon show."""
    if existing is None or is_ours(view.settings, existing):
        return None
    name = existing["metadata"]["name"]
    what = Code.NAME_CLASH(kind=request.create.kind.name, name=name)
    return _record_refusal(view, worker, request, Fault("NameClash", what), now)


def back_off(
    view: DispatchView, worker: WorkerState, key: Key, run: RunId, message: str, now: float
) -> SetAttemptState:
    """Records why a worker has no remote Workload, and when to try to create one again."""
    state = worker.attempt_state(key, run)
    backoff = min(view.settings.backoff(state.refusals + 1), _LONGEST_BACKOFF)
    refused = replace(state, refusal=message, refusals=state.refusals + 1, retry_at=now + backoff)
    return SetAttemptState(worker.name, key, run, refused)


def _record_refusal(
    view: DispatchView, worker: WorkerState, request: RemoteCreate, fault: Fault, now: float
) -> SetAttemptState:
    if request.create.kind in _BEFORE_WINNING:
        return back_off(view, worker, request.key, request.run, fault.message, now)
    state = replace(worker.attempt_state(request.key, request.run), fault=fault)
    return SetAttemptState(worker.name, request.key, request.run, state)
