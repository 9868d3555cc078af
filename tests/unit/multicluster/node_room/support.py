"""A worker's objects, and the agent's answer about them."""

from dispatcher.api import keys, kinds
from dispatcher.multicluster.node_room.messages import Question
from dispatcher.multicluster.node_room.nodes import NodeSnapshot
from kfleet.sandbox.manifests import build_node
from tests.simulation import manifests
from tests.simulation.manifests import NAMESPACE, QUEUE
from tests.unit.multicluster.propagation.world import Site


def pod_spec(cpus, **fields):
    return {"containers": [{"resources": {"requests": {"cpu": str(cpus)}}}], **fields}


def question(cpus, flavors=(), **fields):
    return Question(NAMESPACE, QUEUE, flavors, pod_spec(cpus, **fields))


class Worker:
    def __init__(self, site=None):
        self.site, self.nodes, self.pods = site or Site("w1"), [], []
        if site is None:
            manifests.install_queue(self.site, 8, False)

    def add_node(self, name, cpus, labels=None, **spec):
        self.nodes.append(build_node(name, labels or {}, {"cpu": cpus}) | {"spec": spec})
        return self.nodes[-1]

    def add_pod(self, node, cpus, job=None, manager="manager", priority=0):
        """With `job`, the pod belongs to that Workload of the manager."""
        uid = f"{manager}-{job}"
        labels = {keys.WORKLOAD_UID: uid} if job else {}
        if job and self.site.get(kinds.WORKLOAD, NAMESPACE, uid) is None:
            metadata = {
                "namespace": NAMESPACE,
                "name": uid,
                "labels": labels | {keys.MANAGER_ID: manager},
                "annotations": {keys.WORKLOAD_NAME: job},
            }
            spec = {"priority": priority, "podSets": []}
            self.site.create(kinds.WORKLOAD, {"metadata": metadata, "spec": spec})
        metadata = {"namespace": NAMESPACE, "name": f"pod-{len(self.pods)}", "labels": labels}
        self.pods.append({"metadata": metadata, "spec": pod_spec(cpus, nodeName=node)})
        return self.pods[-1]

    def snapshot(self, manager="manager"):
        snapshot = NodeSnapshot(self.site.cache(list(self.site.objects)), manager, self.nodes)
        snapshot.add_pods(self.pods)
        return snapshot

    def answer(self, asked, manager="manager"):
        """For each node: its free CPUs, and those of each job. None if the nodes do not tell."""
        room = self.snapshot(manager).answer(asked)
        return room and [
            (
                node.free["cpu"] / 1000,
                {job.name: used["cpu"] / 1000 for job, used in node.used_by.items()},
            )
            for node in room.nodes
        ]
