"""A scripted worker: it admits every remote Workload, and runs every Job, at once.

Each write that its agent or its Job controller would make is a change of its own, one turn of the
event loop after the last, so the manager has as many events to read as from a real worker.
"""

import time
from collections import Counter

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import CLUSTER_QUEUE, JOB, LEASE, LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import annotations_of, clone, key_of, owner_reference, uid_of
from dispatcher.api.workloads import ADMITTED, FINISHED, QUOTA_RESERVED, is_admitted, is_finished
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build
from tests.bench.support.in_memory.server import Server
from tests.simulation.manifests import NAMESPACE, QUEUE, install_queue

_REPORT_EVERY = 1.0
"""As an agent's `queueStatusInterval`."""


class ScriptedWorker(Server):
    """Every job is one pod of one CPU."""

    def __init__(self, name, stand_ins, cpus):
        super().__init__(name, stand_ins)
        self.runs = Counter()
        """By name: how often a Job was started here."""
        self._reserved = 0
        install_queue(self, cpus, node_labels=False, flavor_name=DEFAULT_FLAVOR)
        heartbeat = build(LEASE, AGENT_LEASE, keys.SYSTEM_NAMESPACE)
        heartbeat["metadata"]["annotations"] = {keys.ADMITS: encode_report(AgentReport())}
        self.create(LEASE, heartbeat)
        self.watchers[WORKLOAD].append(self._copy_changed)
        self.watchers[JOB].append(self._job_changed)
        self._report()

    def _copy_changed(self, old, new):
        self._reserved += _holds_quota(new) - _holds_quota(old)
        if old is None:
            self.stand_ins.soon(self._admit, key_of(new))

    def _job_changed(self, old, new):
        if old is None:
            self.stand_ins.soon(self._advance, new, self._run(new))

    def _admit(self, key):
        if copy := self.get(WORKLOAD, *key):
            assignment = {
                "name": copy["spec"]["podSets"][0]["name"],
                "count": 1,
                "flavors": {"cpu": DEFAULT_FLAVOR},
                "resourceUsage": {"cpu": "1"},
            }
            admission = {"clusterQueue": QUEUE, "podSetAssignments": [assignment]}
            self._set_status(WORKLOAD, key, QUOTA_RESERVED, ADMITTED, admission=admission)

    def _advance(self, job, steps):
        if self.get(JOB, *key_of(job)) and next(steps, False):
            self.stand_ins.soon(self._advance, job, steps)

    def _run(self, job):
        key = key_of(job)
        copy_key = key[0], annotations_of(job)[keys.PREBUILT_WORKLOAD]
        assert is_admitted(self.get(WORKLOAD, *copy_key)), "a Job came with no admitted copy"
        claim = {
            "ownerReferences": [owner_reference(JOB, job)],
            "labels": {keys.JOB_UID: uid_of(job)},
        }
        yield self.patch(WORKLOAD, *copy_key, {"metadata": claim})
        yield self._set_status(JOB, key, "Suspended")
        self.runs[key[1]] += 1
        yield self.patch(JOB, *key, {"spec": {"suspend": False}})
        resumed = [
            {**condition, "status": "False"}
            for condition in self.get(JOB, *key)["status"]["conditions"]
        ]
        yield self._set_status(
            JOB, key, conditions=resumed, startTime=self.timestamp(), active=1, ready=0
        )
        ended = {"succeeded": [f"pod-of-{uid_of(job)}"]}
        yield self._set_status(JOB, key, active=0, uncountedTerminatedPods=ended)
        yield self._set_status(
            JOB,
            key,
            "SuccessCriteriaMet",
            "Complete",
            succeeded=1,
            uncountedTerminatedPods={"succeeded": None},
            completionTime=self.timestamp(),
        )
        if self.get(WORKLOAD, *copy_key):
            yield self._set_status(WORKLOAD, copy_key, FINISHED)

    def _set_status(self, kind, key, *now_true, **fields):
        edited = {"metadata": {}, "status": clone(self.get(kind, *key).get("status", {})) | fields}
        for name in now_true:
            set_condition(edited, Condition(name, True, name, f"It is now {name}"), time.time())
        return self.patch(kind, *key, edited, subresource="status")

    def _report(self):
        held = self._reserved
        usage = [{"name": DEFAULT_FLAVOR, "resources": [{"name": "cpu", "total": str(held)}]}]
        for kind, key in ((CLUSTER_QUEUE, ("", QUEUE)), (LOCAL_QUEUE, (NAMESPACE, QUEUE))):
            self._set_status(
                kind,
                key,
                "Active",
                pendingWorkloads=0,
                reservingWorkloads=held,
                admittedWorkloads=held,
                flavorsReservation=usage,
                flavorsUsage=usage,
            )
        beat = {"leaseDurationSeconds": 10, "renewTime": format_micro_time(time.time())}
        self.patch(LEASE, keys.SYSTEM_NAMESPACE, AGENT_LEASE, {"spec": beat})
        self.stand_ins.after(_REPORT_EVERY, self._report)


def _holds_quota(copy):
    return copy is not None and is_admitted(copy) and not is_finished(copy)
