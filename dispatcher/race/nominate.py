"""Which workers may race for a Workload, and why the others may not."""

from dataclasses import dataclass, field

from dispatcher.api.kinds import ADMISSION_CHECK, MULTIKUEUE_CONFIG
from dispatcher.api.placement import MAX_NOMINATED
from dispatcher.api.times import format_time
from dispatcher.fleet.checks import config_name_of
from dispatcher.race import fence
from dispatcher.race.dispatch import Dispatch, loss_policy
from dispatcher.race.travel.storage import tie_of
from dispatcher.race.view import RaceView, WorkerState


@dataclass(slots=True)
class Nomination:
    workers: list[str] = field(default_factory=list)
    """In order of preference."""
    left_out: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    """Why there is no worker to consider at all."""
    changes_in: float | None = None
    """Seconds until the mere passing of time changes this."""

    def revisit_in(self, seconds: float) -> None:
        self.changes_in = seconds if self.changes_in is None else min(self.changes_in, seconds)


def configured_workers(view: RaceView, check_name: str) -> list[str] | None:
    check = view.manager.get(ADMISSION_CHECK, "", check_name)
    config = view.manager.get(MULTIKUEUE_CONFIG, "", (check and config_name_of(check)) or "")
    return None if config is None else list(config["spec"]["clusters"])


def nominate(view: RaceView, dispatch: Dispatch, now: float) -> Nomination:
    placement = dispatch.placement
    names = configured_workers(view, placement.check)
    if names is None:
        return Nomination(
            problem=f"AdmissionCheck {placement.check} names no MultiKueueConfig that exists"
        )
    if tie := tie_of(view, dispatch):
        if tie.worker not in names:
            return Nomination(problem=f"{tie.worker} is no longer one of this queue's workers")
        names = [tie.worker]
    nomination = Nomination()
    needs_fence = loss_policy(view, dispatch) == "fence"
    for name in names:
        worker = view.worker(name)
        failures, until = placement.failures.get(name, (0, 0.0))
        if until > now:
            nomination.revisit_in(until - now)
            reason = (
                f"backed off until {format_time(until)} after {failures} failures with this job"
            )
        elif worker.health.state == "connecting" and name in placement.nominated:
            # After a restart or an edited Secret, a copy keeps its place in the worker's queue.
            reason = ""
        else:
            reason = _why_unfit(view, dispatch, worker, needs_fence)
        if reason:
            nomination.left_out[name] = reason
        elif len(nomination.workers) < MAX_NOMINATED:
            nomination.workers.append(name)
    return nomination


def _why_unfit(view: RaceView, dispatch: Dispatch, worker: WorkerState, needs_fence: bool) -> str:
    if not worker.healthy:
        return describe_outage(worker)
    if dispatch.job_kind and not worker.cluster.synced(dispatch.job_kind.kind):
        return f"does not serve {dispatch.job_kind.kind.plural}"
    if needs_fence and not (fence.has_live_agent(view, worker) and fence.epoch_on(view, worker)):
        return "has no live kfleet agent whose Leases the manager may use, which `fence` needs"
    return ""


def describe_outage(worker: WorkerState) -> str:
    if worker.health.state == "connecting":
        return "still connecting"
    return f"inactive ({worker.health.reason}): {worker.health.message}"
