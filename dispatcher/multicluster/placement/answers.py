"""Reads the workers' answers to a race, and picks the winner."""

from dataclasses import dataclass, field

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.objects import is_deleting, labels_of
from dispatcher.api.reasons import Code, join_reasons, pending_reason
from dispatcher.api.types import Workload
from dispatcher.api.workloads import (
    ADMITTED,
    QUOTA_RESERVED,
    checks_of,
    has_quota,
    is_active,
    is_admitted,
    is_blocked_by,
    is_evicted,
    is_finished,
    unplaced_pod_sets,
)
from dispatcher.multicluster.core.dispatch import Dispatch, loss_policy
from dispatcher.multicluster.core.remote_objects import is_altered, racing_workload_on
from dispatcher.multicluster.core.view import OPEN_GATES, DispatchView, WorkerState
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.nomination.admission_rules import why_wrong_flavor
from dispatcher.multicluster.nomination.nominate import describe_outage
from dispatcher.multicluster.propagation.resources import is_outdated

NO_ANSWER = "has not answered yet"
ALTERED = "its remote Workload was changed on the worker"


@dataclass(slots=True)
class Answers:
    """The admission status of the remote Workload on each nominated worker."""

    admitted: list[tuple[str, Workload]] = field(default_factory=list)
    """The workers that have admitted theirs, each with that Workload, the earliest first."""
    reasons: dict[str, str] = field(default_factory=dict)
    """By worker: why it has not admitted the job."""
    blocked: dict[str, Workload] = field(default_factory=dict)
    """By worker: a remote Workload that would be admitted if it were allowed to preempt."""
    has_quota: bool = False
    """Whether a worker has reserved quota for the job, and only its admission checks remain."""

    @property
    def complete(self) -> bool:
        return NO_ANSWER not in self.reasons.values()


def wanted_epoch(view: DispatchView, dispatch: Dispatch, worker: WorkerState) -> str | None:
    """Returns the fencing epoch that the remote Workload must carry, or None if it needs none."""
    return fence.epoch_on(view, worker) if loss_policy(view, dispatch) == "fence" else None


def cannot_win(remote_workload: Workload, epoch: str | None) -> bool:
    """Whether a remote Workload can never win, and must be replaced by a new one."""
    return (
        not is_active(remote_workload)
        or is_finished(remote_workload)
        or labels_of(remote_workload).get(keys.FENCE_EPOCH) != epoch
    )


def read_answers(view: DispatchView, dispatch: Dispatch, workers: list[str]) -> Answers:
    answers = Answers()
    for name in workers:
        worker = view.worker(name)
        remote_workload = racing_workload_on(view.settings, worker, dispatch)
        if reason := _why_not_admitted(view, dispatch, worker, remote_workload):
            answers.reasons[name] = reason
            answers.has_quota |= bool(remote_workload and has_quota(remote_workload))
            if (
                worker.healthy
                and remote_workload
                and is_blocked_by(remote_workload, keys.DISPATCH_CONTROLLER)
            ):
                answers.blocked[name] = remote_workload
                if worker.refuses_to_open_gates:
                    obstacle = f", but the manager may not {OPEN_GATES} there"
                    answers.reasons[name] = join_reasons([reason, obstacle])
        elif remote_workload is not None:
            answers.admitted.append((name, remote_workload))
    # The sort is stable, so a tie goes to the worker that is listed first.
    answers.admitted.sort(key=lambda answer: _admitted_at(answer[1]))
    return answers


def choose(dispatch: Dispatch, answers: Answers, timed_out: bool) -> tuple[str, Workload] | None:
    """Picks the earliest admission. A worker that has failed this job waits for others' answers."""
    for name, remote_workload in answers.admitted:
        if name not in dispatch.placement.failures:
            return name, remote_workload
    if answers.admitted and (answers.complete or timed_out):
        return min(answers.admitted, key=lambda answer: dispatch.placement.failures[answer[0]][0])
    return None


def _why_not_admitted(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote_workload: Workload | None
) -> str:
    if not worker.healthy:
        return describe_outage(worker)
    if remote_workload is None and view.is_held_against(dispatch.key, worker.name):
        return Code.HELD_FOR_ANOTHER()
    if (
        remote_workload is None
        or is_deleting(remote_workload)
        or cannot_win(remote_workload, wanted_epoch(view, dispatch, worker))
    ):
        refusal = worker.attempt_state(dispatch.key, dispatch.racing_run).refusal
        return join_reasons([refusal, " (trying again, with back-off)"]) if refusal else NO_ANSWER
    if is_altered(dispatch, remote_workload):
        return ALTERED
    if is_outdated(view, dispatch, worker.name, dispatch.racing_run, remote_workload):
        return NO_ANSWER
    if wrong := why_wrong_flavor(view, dispatch, worker, remote_workload):
        return wrong
    if is_admitted(remote_workload) and not is_evicted(remote_workload):
        return ""
    if has_quota(remote_workload):
        waits = [
            f"{check['name']} ({check.get('message') or check['state']})"
            for check in checks_of(remote_workload)
            if check["state"] != "Ready"
        ]
        if waits:
            return f"has quota, and waits for admission check {', '.join(waits)}"
        unplaced = (
            find_condition(remote_workload, ADMITTED)
            if unplaced_pod_sets(remote_workload)
            else None
        )
        return unplaced["message"] if unplaced else NO_ANSWER
    reserved = find_condition(remote_workload, QUOTA_RESERVED)
    return pending_reason(remote_workload) or reserved["reason"] if reserved else NO_ANSWER


def _admitted_at(remote_workload: Workload) -> str:
    return (find_condition(remote_workload, ADMITTED) or {}).get("lastTransitionTime", "")
