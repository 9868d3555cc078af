"""A worker that behaves as stock Kueue does.

It has no fence, resumes nothing, and lets a Job claim any Workload of the right name. It gives
quota back while pods are still terminating, and starts an evicted Job again by itself. Quota
and evictions work as ours do, so those decisions are shared.
"""

from functools import partial

from dispatcher.api.actions import update, update_status
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import clone, controller_of, is_deleting
from dispatcher.api.workloads import is_admitted, is_evicted, is_finished
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.job import run
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import ownership, requeue
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.jobframework.workload.matching import mismatch
from tests.simulation.processes.queueing import BATCH_JOB, QueueingProcess


class StockKueue(QueueingProcess):
    def __init__(self, world, name, server):
        super().__init__(world, name, server, Settings())

    def workload_controller(self, settings):
        decide = partial(decide_workload, self.home.view, settings)
        return Controller("workloads", self.home, decide)

    def workload_removed(self, workload):
        pass

    def job_controller(self, settings):
        return Controller("jobs", self.home, partial(_decide, self.home.view))


def _decide(view, key, now):
    job = view.get(JOB, *key)
    if job is None or not ownership.prebuilt_name(job):
        return []
    workload = view.get(WORKLOAD, key[0], ownership.prebuilt_name(job))
    outcome = BATCH_JOB.outcome(job)
    if workload is None or is_deleting(workload) or is_finished(workload):
        return [] if outcome else _set_suspended(job, True)
    edited = clone(workload)
    if controller_of(workload) is None:
        ownership.take_ownership(BATCH_JOB, job, edited, dispatched=False)
        edited["metadata"]["ownerReferences"][0]["blockOwnerDeletion"] = True
        return update(WORKLOAD, workload, edited)
    if not ownership.is_controlled_by(workload, job):
        return _set_suspended(job, True)
    if outcome:
        return run.finish(workload, "Succeeded" if outcome.succeeded else "Failed", "Ended", now)
    if mismatch(BATCH_JOB, job, workload):
        return run.finish(workload, "OutOfSync", "The Job differs from its Workload", now)
    if not (is_evicted(workload) and requeue.holds_quota(workload)):
        return _set_suspended(job, not is_admitted(workload))
    if not job["spec"]["suspend"] or job["status"].get("active"):
        return _set_suspended(job, True)
    requeue.release(edited, now)
    return update_status(WORKLOAD, workload, edited)


def _set_suspended(job, suspended):
    return update(JOB, job, {**job, "spec": {**job["spec"], "suspend": suspended}})
