"""Which workers may race for a Workload, and why the others may not."""

import math
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import status_of
from dispatcher.api.placement import MAX_NOMINATED
from dispatcher.api.reasons import Code
from dispatcher.api.reports.history import read_history
from dispatcher.multicluster.core.dispatch import Dispatch, loss_policy
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.fencing import fence
from dispatcher.multicluster.nomination.candidates import Candidates, why_not_served
from dispatcher.multicluster.nomination.rotation import rotate
from dispatcher.multicluster.nomination.strategy import Plan, describe_wait, plan_for, tiers_of


@dataclass(slots=True)
class Nomination:
    """The workers that race for a Workload now, and the reason for each that does not."""

    workers: list[str] = field(default_factory=list)
    """In order of preference."""
    first_choices: list[str] = field(default_factory=list)
    """The workers of the best tier that is not empty, unless an external dispatcher chooses."""
    left_out: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    """Why there is no worker to consider at all."""
    changes_in: float | None = None
    """Seconds until this nomination changes by itself, as when a back-off ends."""
    awaited: str = "a worker"
    awaits_more: bool = False
    """More workers will join later, so `racing_since` is set even if none is nominated now."""
    may_preempt: bool = True
    turn: int = 0

    def revisit_in(self, seconds: float) -> None:
        self.changes_in = seconds if self.changes_in is None else min(self.changes_in, seconds)


def nominate(
    view: DispatchView, dispatch: Dispatch, candidates: Candidates, now: float
) -> Nomination:
    """Picks from the candidates those that are healthy, not backed off, and due by the strategy."""
    if candidates.problem:
        return Nomination(problem=candidates.problem)
    nomination = leave_out_unavailable(view, dispatch, candidates, now)
    plan = plan_for(view.settings.placing, candidates)
    if plan.strategy == "external":
        _follow_dispatcher(dispatch, list(candidates.possible), nomination)
        return nomination
    booked = view.booked_worker(dispatch.key)
    all_tiers = tiers_in_use(view, plan, candidates, nomination, now)
    tiers = _open_tiers(dispatch, plan, candidates, nomination, all_tiers, booked, now)
    nomination.workers = [name for tier in tiers for name in tier]
    nomination.first_choices = next(filter(None, tiers), [])
    if len(nomination.workers) > MAX_NOMINATED:
        rotation = rotate(view, dispatch, candidates.demand, tiers, now)
        waiting = (name for name in nomination.workers if name not in rotation.workers)
        nomination.left_out |= dict.fromkeys(waiting, f"awaits its turn, as {MAX_NOMINATED} race")
        nomination.workers, nomination.turn = rotation.workers, rotation.turn
        nomination.revisit_in(rotation.changes_in)
        if booked not in nomination.workers and any(booked in tier for tier in tiers):
            nomination.left_out[nomination.workers[-1]] = nomination.left_out.pop(booked)
            nomination.workers = [booked, *nomination.workers[:-1]]
    return nomination


def leave_out_unavailable(
    view: DispatchView,
    dispatch: Dispatch,
    candidates: Candidates,
    now: float,
    *,
    racing: bool = True,
) -> Nomination:
    """Returns a nomination of no worker yet, with the reason for each that cannot take the job.

    Without `racing`, it is for the forecast, and holds for all like jobs that wait for quota.
    """
    budgets = view.budgets if view.budgets and view.budgets.is_in_use else None
    nomination = Nomination(left_out=dict(candidates.ruled_out), turn=dispatch.placement.turn)
    needs_fence = loss_policy(view, dispatch) == "fence"
    for name in candidates.possible:
        worker = view.worker(name)
        failures, until = dispatch.placement.failures.get(name, (0, 0.0))
        if maintenance := candidates.possible[name].maintenance:
            reason: str = Code.CORDONED(maintenance=maintenance)
        elif until > now:
            nomination.revisit_in(until - now)
            reason = (
                f"backed off until {format_time(until)} after {failures} failures with this job"
                + _last_failure(dispatch, name)
            )
        elif worker.health.state == "connecting" and name in dispatch.placement.nominated:
            # After a restart or an edited Secret, the job keeps its place in the worker's queue.
            reason = ""
        else:
            reason = why_unfit(view, dispatch, worker, needs_fence)
        if budgets and not reason:
            reason = budgets.why_barred(dispatch.workload, name, now, racing=racing)
        if reason:
            nomination.left_out[name] = reason
    return nomination


def tiers_in_use(
    view: DispatchView, plan: Plan, candidates: Candidates, nomination: Nomination, now: float
) -> list[list[str]]:
    """Returns the tiers of the strategy. They may include workers that are left out for now."""
    keeps = partial(_keeps_its_tier, view, plan, candidates, nomination)
    return tiers_of(plan, candidates, [name for name in candidates.possible if keeps(name, now)])


def _last_failure(dispatch: Dispatch, worker: str) -> str:
    attempts = reversed(read_history(dispatch.workload).attempts)
    cause = next(
        (attempt.get("message") for attempt in attempts if attempt.get("worker") == worker), None
    )
    return f" (last: {cause})" if cause else ""


def _follow_dispatcher(dispatch: Dispatch, names: list[str], nomination: Nomination) -> None:
    """Nominates the external dispatcher's choice, within the job's constraints and cordons."""
    nomination.awaits_more = True
    named = status_of(dispatch.workload).get("nominatedClusterNames") or ()
    for name in dict.fromkeys(named):
        if name not in names:
            nomination.left_out.setdefault(name, "is nominated, but this job cannot go there")
        elif name not in nomination.left_out:
            nomination.workers.append(name)
    if not named:
        nomination.awaited = "an external dispatcher to write status.nominatedClusterNames"


def _keeps_its_tier(
    view: DispatchView,
    plan: Plan,
    candidates: Candidates,
    nomination: Nomination,
    name: str,
    now: float,
) -> bool:
    """Whether a worker keeps its place in the order of tiers.

    It keeps it through a short outage, which would otherwise send jobs to more expensive workers.
    """
    if name not in nomination.left_out or math.isinf(plan.wait):
        return True
    worker = view.worker(name)
    remaining = worker.health.since + plan.wait - now
    if worker.healthy or candidates.possible[name].maintenance or remaining <= 0:
        return False
    nomination.revisit_in(remaining)
    return True


def _open_tiers(
    dispatch: Dispatch,
    plan: Plan,
    candidates: Candidates,
    nomination: Nomination,
    tiers: list[list[str]],
    booked: str,
    now: float,
) -> list[list[str]]:
    """Returns the tiers that may race now, and records when the others will join.

    The tiers up to the booked worker's are open at once, as the job has waited for them already.
    """
    chosen = booked or dispatch.placement.head_start
    due = next((number for number, tier in enumerate(tiers) if chosen in tier), 0)
    began, opened = dispatch.placement.racing_since or round(now, 3), []
    for number, tier in enumerate(tiers):
        ready = [name for name in tier if name not in nomination.left_out]
        joins_at = began + number * plan.wait if number else began
        if number <= due or plan.wait == 0 or joins_at <= now:
            opened.append(ready)
            continue
        for name in ready:
            nomination.left_out[name] = describe_wait(plan, candidates, name, joins_at)
        if not math.isinf(joins_at):
            nomination.revisit_in(joins_at - now)
            nomination.awaits_more = True
            # Nothing is preempted for a mere preference while other workers may have room.
            if plan.strategy == "all-at-once" and candidates.constraints.spill_after is None:
                nomination.may_preempt = False
    return opened


def why_unfit(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, needs_fence: bool
) -> str:
    """Returns why the worker cannot take this job at present, or an empty string if it can."""
    if not worker.healthy:
        return describe_outage(worker)
    if dispatch.job_kind and (unserved := why_not_served(view, worker, dispatch.job_kind)):
        return unserved
    if needs_fence and not (fence.has_live_agent(view, worker) and fence.epoch_on(view, worker)):
        return Code.NO_AGENT_FOR_FENCE()
    return ""


def describe_outage(worker: WorkerState) -> str:
    if worker.health.state == "connecting":
        return "still connecting"
    return Code.WORKER_INACTIVE(reason=worker.health.reason, detail=worker.health.message)
