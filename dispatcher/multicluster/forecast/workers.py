"""Reads a worker's queues, and the workers that a job may use, for the forecast."""

import math
from itertools import islice

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE, MULTIKUEUE_CLUSTER
from dispatcher.api.objects import annotations_of
from dispatcher.api.reasons import join_reasons
from dispatcher.multicluster.clusters.demand import hourly_cost
from dispatcher.multicluster.clusters.quotas import QUEUE_KINDS, queue_behind
from dispatcher.multicluster.core.dispatch import Dispatch, loss_policy
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.nomination.candidates import Candidates, find_candidates
from dispatcher.multicluster.nomination.constraints import wants_same_flavor
from dispatcher.multicluster.nomination.nominate import leave_out_unavailable, tiers_in_use
from dispatcher.multicluster.nomination.strategy import (
    describe_rank,
    describe_wait,
    is_mere_preference,
    plan_for,
)
from dispatcher.scheduler.fleet.model import Option, Options, Worker, WorkerQueue
from dispatcher.scheduler.objects.read.quota_owners import QuotaOwner, read_quota_owner

_FENCE_RECHECK = 5.0
"""An agent's heartbeat lapses without an event, so options that depend on it expire."""
_CREATION_ROUNDING = 1.0
"""A job's wait counts from its creation time, which is rounded down to a whole second."""
_MAX_LEFT_OUT_SHOWN = 5


def read_worker(worker: WorkerState) -> Worker:
    """Returns the worker's ClusterQueues and Cohorts, as the forecast takes them.

    A queue is left out if its quota, or that of its cohorts, cannot be seen as it is now.
    """
    cluster = worker.cluster
    if not _sees_queues(worker):
        return Worker(worker.name, reachable=worker.healthy)
    sees_cohorts = cluster.synced(COHORT) and COHORT not in worker.forbidden
    queues = (stored.read(read_quota_owner) for stored in cluster.store(CLUSTER_QUEUE))
    cohorts = (stored.read(read_quota_owner) for stored in cluster.store(COHORT))
    return Worker(
        worker.name,
        _in_order([q for q in queues if q.reliable and (sees_cohorts or not q.parent)]),
        _in_order(list(cohorts)),
        reachable=worker.healthy,
    )


def _in_order(owners: list[QuotaOwner]) -> tuple[WorkerQueue, ...]:
    return tuple(
        WorkerQueue(owner.name, owner.parent, owner.groups, owner.preemption, owner.reserved)
        for owner in sorted(owners, key=lambda owner: owner.name)
    )


def _sees_queues(worker: WorkerState) -> bool:
    needed = (kind for kind in QUEUE_KINDS if kind is not COHORT)
    return all(worker.cluster.synced(kind) and kind not in worker.forbidden for kind in needed)


def queue_on(view: DispatchView, worker: WorkerState, namespace: str, local: str) -> str | None:
    """Names the ClusterQueue that a job would join on the worker.

    The name is empty if the manager cannot tell, and None if the worker has no queue that admits.
    """
    if not _sees_queues(worker):
        return ""
    if worker.cluster.store(LOCAL_QUEUE).get((namespace, local)):
        queue = queue_behind(worker.cluster, namespace, local)
    else:
        registered = view.manager.peek(MULTIKUEUE_CLUSTER, "", worker.name) or {}
        on_demand = annotations_of(registered).get(keys.SET_UP_QUEUE, "")
        queue = worker.cluster.read(CLUSTER_QUEUE, "", on_demand, read_quota_owner)
    return queue.name if queue and queue.reliable else None


def read_options(
    view: DispatchView, dispatch: Dispatch, charged: tuple[str, ...], now: float
) -> Options:
    """Returns the workers that the job may use, by the rules that its race will follow.

    `charged` are the flavors that the manager would reserve for it.
    """
    candidates = find_candidates(view, dispatch, charged)
    if candidates.problem:
        return Options()
    nomination = leave_out_unavailable(view, dispatch, candidates, now, racing=False)
    plan = plan_for(view.settings.placing, candidates)
    if plan.strategy == "external":
        return Options(tuple(Option(name, "") for name in candidates.possible))
    # The race waits for preferred workers only to learn whether they have room.
    wait = 0.0 if is_mere_preference(plan, candidates) else plan.wait
    options, left_out = [], nomination.left_out
    for tier, names in enumerate(tiers_in_use(view, plan, candidates, nomination, now)):
        opens_after = tier * wait + _CREATION_ROUNDING if tier and wait else 0.0
        for name in names:
            worker = view.worker(name)
            if math.isinf(opens_after):
                left_out.setdefault(name, describe_wait(plan, candidates, name, opens_after))
            if name in left_out or not worker.is_synced:
                continue
            queue = queue_on(view, worker, dispatch.key[0], candidates.demand.queue)
            if queue is None:
                left_out[name] = "has no active queue for the job"
                continue
            failures = dispatch.placement.failures.get(name, (0, 0.0))[0]
            cost = hourly_cost(candidates.demand, candidates.possible[name])
            rank = describe_rank(plan, candidates, name) if opens_after else ""
            options.append(Option(name, queue, tier, opens_after, failures, cost, rank))
    if loss_policy(view, dispatch) == "fence":
        nomination.revisit_in(_FENCE_RECHECK)
    workers = map(view.worker, candidates.possible)
    return Options(
        tuple(options),
        connecting=any(
            worker.health.state == "connecting" or (worker.healthy and worker.catching_up)
            for worker in workers
        ),
        flavors=candidates.demand.flavors,
        same_flavor=wants_same_flavor(view.manager, dispatch),
        notes=_notes(candidates, left_out),
        valid_until=math.inf if nomination.changes_in is None else now + nomination.changes_in,
    )


def _notes(candidates: Candidates, left_out: dict[str, str]) -> tuple[str, ...]:
    """Says why workers are left out. The notes name no job, because like jobs share them."""
    if candidates.files_wait:
        return (candidates.files_wait,)
    shown = islice(left_out.items(), _MAX_LEFT_OUT_SHOWN)
    notes: list[str] = [join_reasons([f"{name}: ", reason]) for name, reason in shown]
    return (*notes, candidates.tie.summary) if candidates.tie else tuple(notes)
