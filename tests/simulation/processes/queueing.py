"""What the manager and the agents share, as `dispatcher.queueing` wires it."""

from functools import partial

from dispatcher.api import kinds
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.controller.runner import Controller
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.handlers import jobs_to_reconcile, workloads_to_reconcile
from dispatcher.jobframework.workload.decision import decide_workload
from dispatcher.queueing.guards import QuotaGuard, RemovedWorkloads
from dispatcher.queueing.job_controller import JobController
from dispatcher.scheduler.objects import admitter
from dispatcher.scheduler.objects.settings import AdmissionSettings
from tests.simulation.processes.process import Process, Queue

BATCH_JOB = JOB_KINDS["batch/job"]
_SET_UP = (
    kinds.NAMESPACE,
    kinds.RESOURCE_FLAVOR,
    kinds.ADMISSION_CHECK,
    kinds.CLUSTER_QUEUE,
    kinds.LOCAL_QUEUE,
)
_ADMISSION = AdmissionSettings()


class QueueingProcess(Process):
    def __init__(self, world, name, server, settings):
        super().__init__(world, name, server)
        self._admitter = admitter.Admitter(self.home.view, _ADMISSION)
        self._cycle_queued = False
        self._decisions = self.control("admission", self.admission_writes)
        self._explanations = self.control("waiting-reasons", self._admitter.explanation)
        self._workloads = Queue(self, self.workload_controller(settings))
        self._removed = RemovedWorkloads(self.home, self._admitter, self._wake_admission)
        Queue(self, self._removed)
        self._jobs = Queue(self, self.job_controller(settings))
        self.home.follow((*_SET_UP, WORKLOAD, JOB), self._changed)

    def control(self, name, decide, connection=None):
        return Queue(self, Controller(name, connection or self.home, decide))

    def admission_writes(self, key, now):
        return self._admitter.actions(key, now)

    def workload_controller(self, settings):
        decide = partial(decide_workload, self.home.view, settings)
        return QuotaGuard("workloads", self.home, decide)

    def workload_removed(self, workload):
        self._removed.removed(workload)

    def job_controller(self, settings):
        return JobController(self.home, settings, BATCH_JOB)

    def lead(self):
        super().lead()
        view = self.home.view
        for kind in (*_SET_UP, WORKLOAD):
            for stored in view.store(kind):
                self._admitter.observe(kind, stored.key)
        self._wake_admission()
        for kind in (WORKLOAD, JOB):
            for obj in view.all(kind):
                self._changed(kind, None, obj)

    def _changed(self, kind, old, new):
        if not self.leading:
            return
        view = self.home.view
        for key in jobs_to_reconcile(view, BATCH_JOB, kind, old, new):
            self._jobs.add(key)
        if kind is WORKLOAD and old and (new is None or uid_of(new) != uid_of(old)):
            self.workload_removed(old)
        if kind is not JOB:
            for key in workloads_to_reconcile(view, kind, old, new):
                self._workloads.add(key)
            self._admitter.observe(kind, key_of(new or old))
            self._wake_admission()

    def _wake_admission(self):
        if not self._cycle_queued:
            self._cycle_queued = True
            self.loop.within(self.turn, self._cycle)

    def _cycle(self):
        self._cycle_queued = False
        if not self.leading:
            return
        now = self.wall_clock()
        step = self._admitter.step(now)
        assert not step.errors, step.errors
        # Sorted, as their order can come from a set, and a seed must not depend on hashing.
        for key in sorted(step.decided):
            self._decisions.add(key)
        for key in sorted(step.explained):
            self._explanations.add(key)
        if step.more:
            self._wake_admission()
        elif step.wake_at:
            self.call_later(max(0.0, step.wake_at - now), self._wake_admission)
