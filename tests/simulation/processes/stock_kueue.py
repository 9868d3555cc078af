"""A worker that behaves as stock Kueue does.

It has no fence, resumes nothing, and lets a Job claim any Workload of the right name. It gives
quota back while pods are still terminating, and starts an evicted Job again by itself. Quota
and evictions work as ours do, so those decisions are shared.
"""

from dataclasses import replace
from functools import cached_property, partial

from dispatcher.api.actions import update, update_status
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import clone, controller_of, is_deleting
from dispatcher.api.workloads import is_admitted, is_evicted, is_finished
from dispatcher.jobframework.job import run, sync
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload import ownership, requeue
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.jobframework.workload.matching import mismatch
from dispatcher.queueing.admission.cycle import Admission
from dispatcher.queueing.job_controller import job_controller, workload_controller
from tests.simulation.manifests import BATCH_JOB
from tests.simulation.processes.process import Process


class StockKueue(Process):
    role = "kueue"

    def controllers(self):
        view, settings = self.home.view, Settings()
        workloads = workload_controller(view, settings)
        return [
            replace(workloads, decide=partial(decide_workload, view, settings)),
            replace(job_controller(view, settings, BATCH_JOB), decide=partial(_decide, view)),
            *_Admission(self.setup).controllers(),
        ]

    @cached_property
    def left_out(self):
        return {"queue-status"}


class _Admission(Admission):
    def _workload_deleted(self, workload):
        """Kueue frees the quota at once, whatever pods remain."""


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
        queued = run.QueuedJob(BATCH_JOB, job, dispatched=False, now=now)
        starting = _set_suspended(job, not is_admitted(workload))
        return starting or sync.follow_pods(Settings(), queued, workload)
    if not job["spec"]["suspend"] or job["status"].get("active"):
        return _set_suspended(job, True)
    requeue.release(edited, now)
    return update_status(WORKLOAD, workload, edited)


def _set_suspended(job, suspended):
    return update(JOB, job, {**job, "spec": {**job["spec"], "suspend": suspended}})
