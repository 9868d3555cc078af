"""Runs the agent's half of fencing, and the heartbeat that tells managers it is there."""

import time
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import LEASE, WORKLOAD, Kind
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.multicluster.clusters.agent_report import AgentReport
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.multicluster.fencing.fence_agent import (
    FenceView,
    by_fencing_manager,
    decide_fence,
    decide_heartbeat,
    may_leave_orphan_pods,
    observe_lease,
)
from dispatcher.queueing.job_controller import disabled_job_kinds, enabled_job_kinds
from dispatcher.server.process import Process
from worker_agent.fencing.orphan_pods import StrayPods

_FENCE_LABEL = keys.FENCE_EPOCH.encode()


def setup(process: Process) -> None:
    """The fence runs with `--no-admission` too, and standbys time the Leases as the leader does."""
    cluster, started = process.cluster, time.monotonic()
    interval = process.configuration.kfleet.heartbeat_interval
    enabled = enabled_job_kinds(process)
    # Beside Kueue, our own settings say nothing about the kinds that run here.
    job_kinds = tuple(enabled if process.admission else JOB_KINDS.values())
    view = FenceView(cluster.view, job_kinds, process.namespace, interval)
    view.disabled_job_kinds = disabled_job_kinds(process)
    if process.admission:
        resources = process.configuration.resources
        replaced = (rule.input for rule in resources.transformations if rule.strategy == "Replace")
        view.report = AgentReport(
            uncounted=(*resources.exclude_resource_prefixes, *replaced),
            frameworks=tuple(each.framework for each in enabled),
        )

    def tick() -> FenceView:
        view.uptime = time.monotonic() - started
        return view

    def decide(manager: str, now: float) -> list[Action]:
        return decide_fence(tick(), manager, now)

    fence: Controller[str] = Controller("fence", cluster, decide)
    heartbeat: Controller[str] = Controller(
        "heartbeat", cluster, lambda _, now: decide_heartbeat(tick(), now), concurrency=1
    )

    strays = StrayPods(cluster, view)

    def changed(kind: Kind, old: Stored | None, new: Stored | None) -> None:
        stored = new or old
        if stored is None or _FENCE_LABEL not in stored.raw:
            return
        before, after = old.load() if old else None, new.load() if new else None
        if kind is LEASE and after is not None:
            observe_lease(tick(), before, after)
        for manager in by_fencing_manager(after or before or {}):
            fence.enqueue(manager)
        if may_leave_orphan_pods(view, kind, before, after):
            strays.look()

    cluster.watch(LEASE, namespace=process.namespace).on_change(partial(changed, LEASE))
    for kind, optional in ((WORKLOAD, False), *((each.kind, each.has_crd) for each in job_kinds)):
        informer = cluster.informers.get(kind) or cluster.watch(kind, optional=optional)
        informer.on_change(partial(changed, kind))
    heartbeat.enqueue(AGENT_LEASE)
    strays.look()
    process.when_leading("fence", fence.run)
    process.when_leading("stray-pods", strays.run)
    process.when_leading("heartbeat", heartbeat.run)
