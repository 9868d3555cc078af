"""Kubernetes' garbage collector, for the two kinds that a Job owns: Workloads and pods."""

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import finalizers_of, is_deleting, key_of, uid_of
from tests.simulation.cluster.api_server import FOREGROUND, ORPHAN


class GarbageCollector:
    def __init__(self, server, kubelet, lag):
        self._server = server
        self._kubelet = kubelet
        self._lag = lag
        self._queued = False
        self._seen_deletion = False
        server.watchers[JOB].append(self._changed)
        server.watchers[WORKLOAD].append(self._changed)
        kubelet.on_change.append(lambda pod: pod.phase == "Running" or self._enqueue())

    def collect_all(self):
        self._seen_deletion = True
        self._enqueue()

    def _changed(self, old, new):
        if new is None or is_deleting(new):
            self._seen_deletion = True
            self._enqueue()
        elif old is None or old["metadata"].get("ownerReferences") != _owners(new):
            self._enqueue()

    def _enqueue(self):
        if self._seen_deletion and not self._queued:
            self._queued = True
            self._server.loop.within(self._lag, self._collect)

    def _collect(self):
        self._queued = False
        server = self._server
        server.writer = "garbage collector"
        jobs = {uid_of(job): job for job in server.all(JOB)}
        for pod in self._kubelet.live():
            if pod.owner and _fate(jobs.get(pod.owner)) == "orphan":
                pod.owner = ""
            elif pod.owner and _fate(jobs.get(pod.owner)) == "delete":
                self._kubelet.delete(pod)
        for workload in server.all(WORKLOAD):
            for owner in _owners(workload) or ():
                fate = _fate(jobs.get(owner["uid"]))
                if fate == "orphan":
                    server.patch(WORKLOAD, *key_of(workload), {"metadata": {"ownerReferences": []}})
                elif fate == "delete" and not is_deleting(workload):
                    server.delete(WORKLOAD, *key_of(workload))
        for kind in (JOB, WORKLOAD):
            for obj in server.all(kind):
                if is_deleting(obj) and not self._is_blocked(uid_of(obj)):
                    kept = [each for each in finalizers_of(obj) if each not in (FOREGROUND, ORPHAN)]
                    server.patch(kind, *key_of(obj), {"metadata": {"finalizers": kept}})

    def _is_blocked(self, uid):
        return self._kubelet.live(uid) or any(
            owner["uid"] == uid and owner.get("blockOwnerDeletion")
            for workload in self._server.all(WORKLOAD)
            for owner in _owners(workload) or ()
        )


def _owners(obj):
    return obj["metadata"].get("ownerReferences")


def _fate(owner):
    """Of the dependents of this owner."""
    if owner is None or FOREGROUND in finalizers_of(owner):
        return "delete"
    return "orphan" if ORPHAN in finalizers_of(owner) else "keep"
