"""What a worker's policies, nodes and version do to the jobs that it is given."""

from dispatcher.api.kinds import JOB
from dispatcher.api.objects import clone, labels_of, name_of, uid_of

FORBIDS, NO_NODES, SCALES_UP = "forbids pods", "has no nodes", "scales up"
NEW_IMAGE, MORE_CPU, DROPS_FIELD = "rewrites the image", "rewrites the request", "drops a field"
EFFECTS = (FORBIDS, NO_NODES, SCALES_UP, NEW_IMAGE, MORE_CPU, DROPS_FIELD)


class Effects:
    """What the policy in force does to one cluster. Pods that cannot start exist only in lists."""

    def __init__(self, cluster):
        self.in_force = ""
        self._cluster = cluster

    @property
    def blocks_pods(self):
        return self.in_force in (FORBIDS, NO_NODES, SCALES_UP)

    def stored(self, job):
        job = clone(job)
        pod = job["spec"]["template"]["spec"]
        if self.in_force == NEW_IMAGE:
            pod["containers"][0]["image"] = "mirror/work"
        elif self.in_force == MORE_CPU:
            pod["containers"][0]["resources"]["requests"]["cpu"] = "2"
        elif self.in_force == DROPS_FIELD:
            pod.pop("hostUsers", None)
        return job

    def has_pending_pod(self, job):
        return self.in_force in (NO_NODES, SCALES_UP) and _wants_pods(job)

    def pending_pods(self, selector):
        wanted = {tuple(term.split("=")) for term in selector.split(",")}
        return [
            {"metadata": {"name": name_of(job), "uid": f"pod of {uid_of(job)}"}, "spec": {}}
            for job in self._cluster.all(JOB)
            if self.has_pending_pod(job) and wanted <= labels_of(job["spec"]["template"]).items()
        ]

    def events(self):
        jobs = [job for job in self._cluster.all(JOB) if _wants_pods(job)]
        if self.in_force == FORBIDS:
            return [self._event("FailedCreate", uid_of(job)) for job in jobs]
        if self.in_force == SCALES_UP:
            return [self._event("TriggeredScaleUp", f"pod of {uid_of(job)}") for job in jobs]
        return []

    def _event(self, reason, uid):
        metadata = {"creationTimestamp": self._cluster.timestamp()}
        about = {"involvedObject": {"uid": uid}}
        return {"metadata": metadata, "reason": reason, "message": "a policy", **about}


def _wants_pods(job):
    return not job["spec"].get("suspend") and "deletionTimestamp" not in job["metadata"]
