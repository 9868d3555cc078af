"""Pods, and the kubelet that runs them. No controller under test watches pods, so they are kept
apart from the API server's objects, and are JSON only when someone lists them.
"""

from dataclasses import dataclass

from dispatcher.api import keys


@dataclass(slots=True, eq=False)
class Pod:
    name: str
    job: dict
    """Its Job, as it was when the pod was made."""
    owner: str
    """That Job's UID; empty once the pod is orphaned."""
    index: int | None
    phase: str = "Running"
    deleting: bool = False
    uncounted: bool = True
    """Whether the Job controller has yet to count how it ended."""

    @property
    def labels(self):
        return self.job["spec"]["template"]["metadata"]["labels"]

    def to_json(self):
        job = self.job["metadata"]
        metadata = {"namespace": job["namespace"], "name": self.name, "uid": self.name}
        if self.owner:
            owner = {"kind": "Job", "name": job["name"], "uid": self.owner, "controller": True}
            metadata["ownerReferences"] = [owner]
        if self.index is not None:
            metadata["annotations"] = {keys.COMPLETION_INDEX: str(self.index)}
        if self.deleting:
            metadata["deletionTimestamp"] = "now"
        return {"metadata": metadata | {"labels": self.labels}, "status": {"phase": self.phase}}


class Kubelet:
    def __init__(self, server, script):
        """`script(pod)` gives how long a pod runs, and the phase in which it then ends."""
        self.pods = []
        self.on_start = []
        self.on_change = []
        self._server = server
        self._script = script

    def live(self, owner=None):
        return [pod for pod in self.pods if pod.phase == "Running" and owner in (None, pod.owner)]

    def start(self, job, index):
        name = f"{job['metadata']['name']}-{self._server.name}-{len(self.pods)}"
        pod = Pod(name, job, job["metadata"]["uid"], index)
        self.pods.append(pod)
        self._say(pod, "starts" if index is None else f"starts index {index}")
        for observer in self.on_start:
            observer(pod)
        seconds, phase = self._script(pod)
        self._server.loop.after(seconds, self.exit, pod, phase)

    def exit(self, pod, phase):
        if not pod.deleting:
            self._end(pod, phase)

    def delete(self, pod):
        """A pod may use all of its grace, and whatever it was doing is not finished."""
        if pod.phase == "Running" and not pod.deleting:
            pod.deleting = True
            loop = self._server.loop
            grace = pod.job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
            self._say(pod, "is terminating")
            loop.after(grace if loop.random.random() < 0.7 else 0.001, self._end, pod, "Failed")
            for observer in self.on_change:
                observer(pod)

    def listed(self, selector):
        terms = [term.partition("=") for term in selector.split(",")]
        return [
            pod.to_json()
            for pod in self.live()
            if all(
                name in pod.labels and value in ("", pod.labels[name]) for name, _, value in terms
            )
        ]

    def _end(self, pod, phase):
        if pod.phase == "Running":
            pod.phase = phase
            self._say(pod, "is gone" if pod.deleting else phase.lower())
            for observer in self.on_change:
                observer(pod)

    def _say(self, pod, what):
        self._server.loop.say(f"kubelet of {self._server.name}", f"pod {pod.name} {what}")
