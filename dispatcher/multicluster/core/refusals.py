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

# We cannot see a worker's namespaces or policies being mended, so we keep asking.
_LONGEST_BACKOFF = 30.0
_BEFORE_WINNING = (NAMESPACE, LOCAL_QUEUE, WORKLOAD)
NO_VERDICT = frozenset({0, 401, 408, 429, 502, 503, 504})
"""HTTP statuses that say nothing about the object that was sent."""


def judge_refusal(
    view: DispatchView,
    worker: WorkerState,
    offer: RemoteCreate,
    status: int,
    message: str,
    now: float,
) -> SetAttemptState:
    """Records a failed create. A failure that says nothing about this job is simply retried."""
    if status in NO_VERDICT:
        state = worker.attempt_state(offer.key, offer.run)
        trouble = f"creating the {offer.create.kind.name} failed ({status or 'no answer'})"
        return SetAttemptState(worker.name, offer.key, offer.run, replace(state, refusal=trouble))
    what = Code.JOB_REFUSED(kind=offer.create.kind.name, cause=message)
    if offer.create.kind in _BEFORE_WINNING:
        # The job has not been sent yet, so advice to change it would mislead.
        what = Reason(what, causes_of(message))
    return _record_refusal(view, worker, offer, Fault("RemoteRefused", what), now)


def judge_clash(
    view: DispatchView,
    worker: WorkerState,
    offer: RemoteCreate,
    existing: Object | None,
    now: float,
) -> SetAttemptState | None:
    """Records that the name is taken, unless by an object of ours that the cache will soon show."""
    if existing is None or is_ours(view.settings, existing):
        return None
    name = existing["metadata"]["name"]
    what = Code.NAME_CLASH(kind=offer.create.kind.name, name=name)
    return _record_refusal(view, worker, offer, Fault("NameClash", what), now)


def back_off(
    view: DispatchView, worker: WorkerState, key: Key, run: RunId, message: str, now: float
) -> SetAttemptState:
    """Records why a worker has no remote Workload, and when to try to create one again."""
    state = worker.attempt_state(key, run)
    backoff = min(view.settings.backoff(state.refusals + 1), _LONGEST_BACKOFF)
    refused = replace(state, refusal=message, refusals=state.refusals + 1, retry_at=now + backoff)
    return SetAttemptState(worker.name, key, run, refused)


def _record_refusal(
    view: DispatchView, worker: WorkerState, offer: RemoteCreate, fault: Fault, now: float
) -> SetAttemptState:
    if offer.create.kind in _BEFORE_WINNING:
        return back_off(view, worker, offer.key, offer.run, fault.message, now)
    state = replace(worker.attempt_state(offer.key, offer.run), fault=fault)
    return SetAttemptState(worker.name, offer.key, offer.run, state)
