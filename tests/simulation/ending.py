"""What must hold in the long run: whatever waits says why, every job ends, and nothing is left."""

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import CHUNK, array_uid_of
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import JOB, MULTIKUEUE_CONFIG, WORKLOAD
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    finalizers_of,
    is_deleting,
    key_of,
    name_of,
    uid_of,
)
from dispatcher.api.placement import read_placement
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import EVICTED, QUOTA_RESERVED, checks_of, has_quota, is_finished
from dispatcher.jobframework.workload.ownership import workload_name
from dispatcher.multicluster.core.remote_objects import manager_key_of
from dispatcher.multicluster.recovery.pending_cleanup import PENDING_CLEANUP
from tests.simulation.invariants import require
from tests.simulation.processes.manager import NOTICES_LOSS_IN
from tests.simulation.scenario import BATCH_JOB

_TIME_TO_EXPLAIN = NOTICES_LOSS_IN + 20.0
"""A failed write may wait 15 s for its next try."""


def find_unfinished(world):
    """The promise that is not yet kept and what stands in its way, or None."""
    for job in world.referee.jobs.values():
        if not (job.result or job.abandoned):
            return "every job ends", job, "has not"
    for workload in world.manager.all(WORKLOAD):
        if not is_finished(workload) or finalizers_of(workload):
            return "no leftovers", "Workload", name_of(workload), "is still open"
    for job in world.manager.all(JOB):
        if is_deleting(job):
            return "no leftovers", "Job", name_of(job), "is still being deleted"
    if world.manager.all(PENDING_CLEANUP):
        return "no leftovers", "clean-up is still owed"
    for name, worker in world.workers.items():
        kept = [job for job in worker.all(JOB) if _is_kept(world, name, job)]
        if len(kept) > world.scenario.keep.per_worker and world.scenario.sweeps:
            return "no leftovers", name, "keeps more finished jobs than it may"
        for obj in (*(job for job in worker.all(JOB) if job not in kept), *worker.all(WORKLOAD)):
            return "no leftovers", name, "still has", obj["kind"], name_of(obj)
        if worker.kubelet.live():
            return "no leftovers", name, "still has pods"
        for manager in world.processes["manager"]:
            if manager.view.workers[name].attempts.keys() - map(manager_key_of, kept):
                return "no leftovers", "the manager still has notes on", name
    return world.travel_referee and world.travel_referee.find_unfinished()


def _is_kept(world, worker, remote):
    """Only a time to keep that outlasts the simulation excuses a job, and only a finished one."""
    if array_uid_of(remote):
        workload = world.manager.get(WORKLOAD, *manager_key_of(remote))
        is_recorded = workload is not None and is_true(workload, CHUNK)
        return world.scenario.keep.succeeded_for > 1e5 and is_recorded
    job = world.manager.get(JOB, *key_of(remote))
    return (
        world.scenario.keep.succeeded_for > 1e5
        and job is not None
        and annotations_of(job).get(keys.CLUSTER) == worker
        and manager_key_of(remote)[1] == workload_name(BATCH_JOB, job)
        and BATCH_JOB.outcome(remote) is not None
    )


def check_reasons(world):
    """Judges only a Workload that has stood still under a manager that works."""
    long_ago = world.loop.now - _TIME_TO_EXPLAIN
    if world.troubled_until["manager"] > long_ago:
        return
    for workload in world.manager.all(WORKLOAD):
        if controller_of(workload) and not is_finished(workload):
            since = world.referee.changed_at[uid_of(workload)]
            if since < long_ago and (silence := _silence(world, workload, long_ago)):
                require(False, "no silent wait", name_of(workload), silence)


def _silence(world, workload, long_ago):
    if not has_quota(workload):
        told = find_condition(workload, QUOTA_RESERVED) or find_condition(workload, EVICTED)
        return "" if told and told["message"] else "does not say why it has no quota"
    if read_placement(workload).parked:
        return "is parked, but holds quota"
    winner = read_placement(workload).winner
    message = checks_of(workload)[0]["message"]
    if winner is None:
        if "is already on worker" in message or "holds its storage" in message:
            return ""
        # A message has room for 40 workers, and the history has the rest.
        others = read_history(workload).reasons if len(world.workers) > 40 else ()
        explained = all(f"{name}: " in message or name in others for name in _configured(world))
        return "" if explained else f"lacks a worker's reason in {message!r}"
    if winner.worker in world.cut_off and world.cut_at[winner.worker][-1] < long_ago:
        return "" if "is lost" in message else f"does not say that its worker is lost: {message!r}"
    return "" if winner.worker in message or winner.stopping_since else f"says only {message!r}"


def _configured(world):
    [config] = world.manager.all(MULTIKUEUE_CONFIG)
    return config["spec"]["clusters"]
