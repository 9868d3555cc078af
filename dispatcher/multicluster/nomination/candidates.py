"""Finds the workers that could ever run a job, whatever their health and load today.

A worker that has rejected the job is left out until its rejection ends.
"""

from dataclasses import dataclass, field

from dispatcher.api import keys
from dispatcher.api.kinds import ADMISSION_CHECK, LEASE, NAMESPACE
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.api.workloads import has_quota
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.old_operators import why_run_twice
from dispatcher.multicluster.clusters.agent_report import AgentReport, read_report
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.demand import Demand, read_demand, with_devices
from dispatcher.multicluster.clusters.fit import why_never_fits
from dispatcher.multicluster.clusters.members import (
    AnnotationError,
    Config,
    Member,
    config_named,
    member,
    members_of,
)
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.multicluster.nomination.constraints import (
    Constraints,
    read_constraints,
    required_flavors,
)
from dispatcher.multicluster.nomination.file_waits import why_files_wait
from dispatcher.multicluster.storage.ties import Tie, tie_of


@dataclass(slots=True)
class Candidates:
    """The workers of a job's queue, split into those that may run it and those that cannot."""

    demand: Demand
    config: Config = field(default_factory=lambda: Config(()))
    constraints: Constraints = field(default_factory=Constraints)
    possible: dict[str, Member] = field(default_factory=dict)
    """In the config's order. A worker is here unless it is certain that it cannot run the job."""
    ruled_out: dict[str, str] = field(default_factory=dict)
    """By worker: why it cannot run the job."""
    problem: str = ""
    """Why there is no worker to consider at all."""
    tie: Tie | None = None
    files_wait: str = ""
    """Why the job's files cannot be moved yet, which rules out every worker."""

    @property
    def fits_no_worker(self) -> bool:
        return bool(self.ruled_out) and not self.possible


def find_candidates(
    view: DispatchView, dispatch: Dispatch, offered: tuple[str, ...] = ()
) -> Candidates:
    """`offered` are the flavors that admission is about to charge, if the job has no quota yet."""
    manager = view.manager
    demand = _demand_of(view, dispatch, offered)
    check = _check_name(view, dispatch)
    config_name = _config_name(view, check)
    config = config_named(manager, config_name)
    if config is None:
        problem = f"AdmissionCheck {check} names no MultiKueueConfig that exists"
        return Candidates(demand, problem=problem)
    if config.problem:
        return Candidates(demand, problem=config.problem)
    if dispatch.job_kind and (twice := why_run_twice(manager, dispatch.job_kind, dispatch.job)):
        return Candidates(demand, problem=twice)
    if manager.synced(NAMESPACE) and manager.store(NAMESPACE).get(("", demand.namespace)) is None:
        return Candidates(demand, problem="Waiting to see which workers the namespace may use")
    try:
        found = Candidates(demand, config, read_constraints(manager, dispatch))
    except AnnotationError as error:
        return Candidates(demand, problem=str(error))
    names, found.tie = members_of(manager, config_name), tie_of(view, dispatch)
    if waiting := why_files_wait(view, dispatch):
        found.files_wait, found.ruled_out = waiting, dict.fromkeys(names, waiting)
        return found
    if tie := found.tie:
        names = [name for name in names if name == tie.worker]
        if not names:
            found.ruled_out |= tie.reasons
    for name in names:
        registered, worker = member(manager, name), view.worker(name)
        reason = found.constraints.why_excluded(registered.labels)
        if not reason and name in dispatch.placement.rejections:
            reason = dispatch.placement.rejections[name] or "could not run the job"
        if not reason and _has_current_quotas(worker):
            reason = why_never_fits(worker.cluster, agent_report(view, worker), demand)
        if not reason and dispatch.is_chunk:
            reason = _why_not_for_chunk(view, dispatch, worker)
        if reason:
            found.ruled_out[name] = reason
        else:
            found.possible[name] = registered
    return found


def _demand_of(view: DispatchView, dispatch: Dispatch, offered: tuple[str, ...]) -> Demand:
    demand = read_demand(dispatch.workload, required_flavors(view.manager, dispatch, offered))
    if classes := view.settings.device_classes:
        return with_devices(view.manager, dispatch.workload, demand, dict(classes))
    return demand


def _why_not_for_chunk(view: DispatchView, dispatch: Dispatch, worker: WorkerState) -> str:
    if worker.is_synced and agent_report(view, worker) is None:
        return Code.NO_AGENT_FOR_CHUNKS()
    if worker.name in annotations_of(dispatch.workload).get(keys.TOO_SLOW, "").split(","):
        return "is so slow that the faster workers will finish the array's last tasks sooner"
    return ""


def agent_report(view: DispatchView, worker: WorkerState) -> AgentReport | None:
    return worker.cluster.read(LEASE, view.settings.namespace, AGENT_LEASE, read_report)


def why_not_served(view: DispatchView, worker: WorkerState, job_kind: JobKind) -> str:
    """Returns why the worker cannot run this kind of job, or an empty string if it can.

    A worker admits the remote Workload of any kind, even if nothing there would start the job.
    """
    refusal = Code.KIND_NOT_SERVED(plural=job_kind.kind.plural)
    if not worker.cluster.synced(job_kind.kind) or job_kind.kind in worker.forbidden:
        return refusal
    report = agent_report(view, worker)
    if report and report.frameworks is not None and job_kind.framework not in report.frameworks:
        fix = f"add {job_kind.framework} to its agent's integrations.frameworks"
        return join_reasons([refusal, fix], ": ")
    if report is None and job_kind.runtime_kinds:
        return join_reasons(
            [refusal, "only a kfleet agent can start one that was dispatched"], ": "
        )
    return ""


def is_nominated_externally(view: DispatchView, dispatch: Dispatch) -> bool:
    config = config_named(view.manager, _config_name(view, _check_name(view, dispatch)))
    return ((config and config.strategy) or view.settings.placing.strategy) == "external"


def _has_current_quotas(worker: WorkerState) -> bool:
    """Whether the cached queues are current. They go stale once watching them is forbidden."""
    stale = (kind in QUEUE_KINDS and worker.cluster.synced(kind) for kind in worker.forbidden)
    return worker.is_synced and not any(stale)


def _config_name(view: DispatchView, check_name: str) -> str:
    name = view.manager.read(ADMISSION_CHECK, "", check_name, config_name_of)
    return name or ""


def _check_name(view: DispatchView, dispatch: Dispatch) -> str:
    """Names the dispatch check. Without quota, a Workload's own list of checks may be outdated."""
    if dispatch.check and (dispatch.placement.winner or has_quota(dispatch.workload)):
        return dispatch.check["name"]
    name = dispatch.workload["spec"].get("queueName", "")
    queue = cluster_queue_behind(view.manager, dispatch.key[0], name)
    check = dispatch_check_of(view.manager, queue) if queue else None
    return name_of(check) if check else ""
