"""Asks a worker, by a dry run, what it would store of a job.

A worker starts a job within moments of its creation, which is too soon to act on the answer to
that request. So the question is asked beforehand, and only where there is a reason to ask: the job
uses a field that the worker may drop, or the worker has lately rewritten a job of that namespace.

The remote Workload of a rewritten job describes the rewritten pods, so the worker admits and
charges what will really run. The job is still sent as submitted, for the webhook to rewrite once.
"""

from collections.abc import Iterator
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.objects import annotations_of, editable
from dispatcher.api.reasons import Code
from dispatcher.api.types import AnyJob, MutableAnyJob, MutableWorkload, PodSpec, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.references import containers_of
from dispatcher.jobframework.workload.matching import same_meaning
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.remote_objects import build_job
from dispatcher.multicluster.core.steps import DryRun, RecordRewrite, Step
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.nomination.candidates import agent_report
from dispatcher.multicluster.rejection.fields import dropped_fields, uses_newer_fields
from dispatcher.multicluster.rejection.verdicts import Rejection, deactivate

REWRITTEN = "Rewritten"

_REMEMBERED_FOR = 3600.0
_MAX_NAMED = 3
_CHARGED_POD_FIELDS = ("resources", "overhead", "runtimeClassName")


def preview_before_racing(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Keeps a worker out of the race if a dry run shows that it cannot run the job.

    If the worker would rewrite the job, the remote Workload is edited to match.
    """
    view, dispatch, worker, now = creation.view, creation.dispatch, creation.worker, creation.now
    job_kind, key, remote_workload = dispatch.job_kind, dispatch.key, creation.body
    state, this_round = creation.state, dispatch.placement.retry_round
    if state.rejection and state.rejection[0] == this_round:
        return []
    # The operator's webhook would refuse a job whose runtime has yet to be sent.
    if job_kind is None or dispatch.job is None or job_kind.runtime_kinds:
        return proceed(creation)
    rewrites = now < worker.rewrote_at.get(key[0], -_REMEMBERED_FOR) + _REMEMBERED_FOR
    if not (
        rewrites or worker.name in dispatch.placement.failures or uses_newer_fields(dispatch.job)
    ):
        return proceed(creation)
    if not worker.is_synced:
        return []  # It is not yet known whether an agent admits there.
    uncreated: Workload = {
        "metadata": {**remote_workload["metadata"], "uid": "dry-run"},
        "spec": remote_workload["spec"],
    }
    job = build_job(view.settings, dispatch, job_kind, worker.name, uncreated)

    def then(stored: AnyJob | None) -> list[Step]:
        if stored is None:
            # The namespace may not exist yet. The real create shows whether that is the cause.
            return proceed(creation)
        cause, steps = _why_incomplete(job, stored), list[Step]()
        if not cause and (changes := describe_rewrite(job_kind, stored, remote_workload)):
            steps.append(RecordRewrite(worker.name, key[0], now))
            if agent_report(view, worker):
                _follow_rewrite(job_kind, stored, remote_workload, changes)
            else:
                cause = _needs_an_agent(changes)
        if cause:
            rejected = replace(state, rejection=(this_round, cause))
            return [*steps, creation.set_state(rejected)]
        return [*steps, *proceed(creation)]

    return [DryRun(Create(job_kind.kind, job), then)]


def preview_before_creating(
    creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]
) -> list[Step]:
    """Checks again for dropped fields on the winner, which may have refused the first dry run."""
    remote_workload = creation.remote.workload
    job_kind = creation.dispatch.job_kind
    if job_kind and job_kind.runtime_kinds:
        return proceed(creation)
    if remote_workload is None or not uses_newer_fields(creation.body):
        return proceed(creation)

    def then(stored: AnyJob | None) -> list[Step]:
        if cause := stored and _why_incomplete(creation.body, stored):
            rejection = Rejection(Fault("FieldDropped", cause), never_started=True)
            return [*deactivate(remote_workload, rejection)]
        return proceed(creation)

    return [DryRun(creation.request.create, then)]


def judge_rewrite(
    view: DispatchView, worker: WorkerState, remote_workload: Workload, changes: str
) -> tuple[Fault, bool]:
    """Explains why a worker did not start a job that it rewrote, and says whether that is final."""
    if agent_report(view, worker) is None:
        return Fault(REWRITTEN, _needs_an_agent(changes)), True
    if keys.REWRITTEN in annotations_of(remote_workload):
        message = Code.REWRITE_UNSTABLE(changes=changes)
        return Fault(REWRITTEN, message), True
    return Fault(REWRITTEN, f"it rewrote the job ({changes}), which must be admitted again"), False


def describe_rewrite(job_kind: JobKind, job: AnyJob, remote_workload: Workload) -> str:
    """Names what differs between the job's pods and those that the remote Workload describes."""
    expected = {
        pod_set["name"]: pod_set["template"]["spec"]
        for pod_set in remote_workload["spec"]["podSets"]
    }
    changes = [
        change
        for pod_set in job_kind.pod_sets(job)
        if pod_set["name"] in expected
        for change in _changes(expected[pod_set["name"]], pod_set["template"]["spec"])
    ]
    return _named(list(dict.fromkeys(changes)))


def _follow_rewrite(
    job_kind: JobKind, job: AnyJob, remote_workload: MutableWorkload, changes: str
) -> None:
    specs = {
        pod_set["name"]: editable(pod_set["template"]["spec"]) for pod_set in job_kind.pod_sets(job)
    }
    for pod_set in remote_workload["spec"]["podSets"]:
        pod_set["template"]["spec"] = specs.get(pod_set["name"], pod_set["template"]["spec"])
    remote_workload["metadata"]["annotations"][keys.REWRITTEN] = changes


def _needs_an_agent(changes: str) -> str:
    return Code.REWRITE_NEEDS_AGENT(changes=changes)


def _why_incomplete(sent: AnyJob, stored: AnyJob) -> str:
    dropped = _named(dropped_fields(sent, stored))
    return dropped and Code.FIELD_DROPPED(fields=dropped)


def _changes(before: PodSpec, after: PodSpec) -> Iterator[str]:
    old, new = (
        {container["name"]: container for container in containers_of(spec)}
        for spec in (before, after)
    )
    for name in old | new:
        if name not in old or name not in new:
            yield f"container {name} {'added' if name in new else 'removed'}"
            continue
        for field in dict.fromkeys([*old[name], *new[name]]):
            if not same_meaning({field: old[name].get(field)}, {field: new[name].get(field)}):
                yield f"{field} of container {name}"
    for field in _CHARGED_POD_FIELDS:
        if not same_meaning(before.get(field), after.get(field)):
            yield f"{field} of the pod"


def _named(items: list[str]) -> str:
    more = f" and {len(items) - _MAX_NAMED} more" if len(items) > _MAX_NAMED else ""
    return ", ".join(items[:_MAX_NAMED]) + more
