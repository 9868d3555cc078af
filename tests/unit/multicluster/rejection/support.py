"""A fleet whose workers may fail to run the job, and the pods and Events that show it."""

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone, key_of, uid_of
from dispatcher.api.reports.history import read_history
from dispatcher.api.workloads import QUOTA_RESERVED
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from tests.unit.multicluster.fleet import Fleet

NO_NODE = "0/3 nodes are available: 3 Insufficient cpu."
NO_CLASS = "no PriorityClass with name urgent was found"


def pod(uid="p", node="", **status):
    spec = {"nodeName": node} if node else {}
    return {"metadata": {"uid": uid}, "spec": spec, "status": {"phase": "Pending", **status}}


def unschedulable(uid="p", **status):
    condition = {"type": "PodScheduled", "status": "False", "message": NO_NODE}
    return pod(uid, conditions=[condition], **status)


def waiting(reason, message="", uid="p"):
    state = {"waiting": {"reason": reason, "message": message}}
    return pod(uid, "node", containerStatuses=[{"image": "work", "state": state}])


def event(reason, second=0, uid="p", message="", warning=False, container=None):
    return {
        "metadata": {},
        "involvedObject": {"uid": uid} | ({"fieldPath": container} if container else {}),
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message,
        "lastTimestamp": format_time(1e9 + second),
    }


class TryingFleet(Fleet):
    def __init__(self, workers=("w1", "w2"), job=None, pod=None, container=None, **placing):
        self._fields = job, pod, container
        super().__init__(workers=workers, **placing)

    def _queue(self, job):
        spec, pod, container = self._fields
        job["spec"] |= spec or {}
        job["spec"]["template"]["spec"] |= pod or {}
        job["spec"]["template"]["spec"]["containers"][0] |= container or {}
        return super()._queue(job)

    def add_agent(self, worker):
        report = {keys.ADMITS: encode_report(AgentReport())}
        metadata = {"namespace": keys.SYSTEM_NAMESPACE, "name": AGENT_LEASE, "annotations": report}
        self.workers[worker].create(kinds.LEASE, {"metadata": metadata, "spec": {}})

    def win(self, worker):
        """The worker admits the job, which is created there. No time passes."""
        self.settle(0)
        self.admit(worker)
        self.settle(0)

    def start_with(self, worker, *pods, **shown):
        """The job is unsuspended on the worker, where it has these pods."""
        self.win(worker)
        site, job = self.workers[worker], self.job_on(worker)
        owner = {"kind": "Job", "name": "a", "uid": uid_of(job), "controller": True}
        site.patch(
            kinds.WORKLOAD,
            *key_of(self.copy_on(worker)),
            {"metadata": {"ownerReferences": [owner]}},
        )
        self.edit_job({"suspend": False}, worker)
        self.edit_job({"suspend": False})
        self.show(worker, *pods, **shown)

    def show(self, worker, *pods, events=(), resumed=True, **status):
        site = self.workers[worker]
        site.listed = {kinds.POD: list(pods), kinds.EVENT: list(events)}
        status = {
            "active": len(pods),
            **({"startTime": format_time(1e9)} if resumed else {}),
            **status,
        }
        site.patch(kinds.JOB, self.key[0], "a", {"status": status}, subresource="status")

    def forbid(self, worker, cause=NO_CLASS):
        self.start_with(worker)
        message = f'Error creating: pods "a-" is forbidden: {cause}'
        self.show(worker, events=[event("FailedCreate", 0, uid_of(self.job_on(worker)), message)])

    def copy_on(self, worker):
        return next(iter(self.workers[worker].all(kinds.WORKLOAD)), None)

    def seconds_until(self, holds, limit):
        """None if it does not come to hold within the limit."""
        for second in range(0, limit + 1, 5):
            self.after(5 if second else 0)
            if holds():
                return second
        return None

    def leaves_after(self, limit=1200):
        attempt = self.placement.attempt
        return self.seconds_until(lambda: "ended" in self.attempt(attempt), limit)

    def attempt(self, number=1):
        return next(
            each for each in read_history(self.workload).attempts if each["attempt"] == number
        )

    def queue_again(self):
        """Plays the stop on the worker, and the manager's eviction and new reservation."""
        if (winner := self.placement.winner) and self.job_on(winner.worker):
            self.edit_job({"suspend": True}, winner.worker)
            self.show(winner.worker, ready=0)
            self.after(0)
        self.edit_job({"suspend": True})
        self.release_quota()
        self.reserve_quota()

    def release_quota(self):
        self._set_quota_condition(False)

    def reserve_quota(self):
        self._set_quota_condition(True)

    def _set_quota_condition(self, reserved):
        workload = clone(self.workload)
        set_condition(workload, Condition(QUOTA_RESERVED, reserved, "Played", "played"), self.now)
        checks = [self.check | {"state": "Pending"}]
        self.set_status({**workload["status"], "admissionChecks": checks})
        self.after(0)
