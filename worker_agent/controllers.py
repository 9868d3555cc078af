"""The controllers of a worker's agent. The simulation runs this same list."""

from dispatcher.api.kinds import JOB
from dispatcher.controller.declaration import AnyController
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.queueing import wiring as queueing
from dispatcher.server.process import Process
from worker_agent.chunk_closing import chunk_closing_controller
from worker_agent.fencing.leases import Fence
from worker_agent.fencing.orphan_pods import orphan_pods_controller
from worker_agent.node_answers import node_answers_controller


def controllers(process: Process) -> list[AnyController]:
    if process.admission:
        fence = Fence(process, process.job_kinds, _report(process))
    else:
        # Beside Kueue, our own configuration says nothing about what runs or is counted here.
        fence = Fence(process, tuple(process.known_job_kinds.values()), None)
    return [
        *queueing.controllers(process),
        fence.fence_controller(),
        fence.heartbeat_controller(),
        orphan_pods_controller(fence),
        *([node_answers_controller(process)] if process.admission else []),
        *([chunk_closing_controller(process.cluster.view)] if _runs_chunks(process) else []),
    ]


def _runs_chunks(process: Process) -> bool:
    return process.admission and any(job_kind.kind is JOB for job_kind in process.job_kinds)


def _report(process: Process) -> AgentReport:
    """Returns what the heartbeat tells managers about how this worker admits jobs."""
    resources = process.configuration.resources
    replaced = (rule.input for rule in resources.transformations if rule.strategy == "Replace")
    return AgentReport(
        uncounted=(*resources.exclude_resource_prefixes, *replaced),
        frameworks=tuple(job_kind.framework for job_kind in process.job_kinds),
        answers_about_nodes=True,
        closes_chunks=_runs_chunks(process),
        copies_uploads=True,
    )
