"""A Bridge whose flavors have a topology, with Nodes, Pods and the ungater."""

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Delete
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone, key_of, name_of
from dispatcher.api.workloads import is_evicted
from dispatcher.jobframework.pods.ungating import decide_pods
from dispatcher.jobframework.workload import requeue
from dispatcher.scheduler.objects.topology_tracker import NODE_KINDS
from kfleet.sandbox.manifests import (
    GPU,
    LEVELS,
    RACK,
    build,
    build_racks,
    build_topology,
    build_topology_flavor,
    resource_groups,
)
from tests.e2e.support.topology import hosts_of
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

IN_A_RACK = {"required": RACK}
PREEMPTS = {"preemption": {"withinClusterQueue": "LowerPriority"}}


def gpu_groups(**quotas):
    groups = [resource_groups({GPU: quota}, flavor)[0] for flavor, quota in quotas.items()]
    return [{**groups[0], "flavors": [group["flavors"][0] for group in groups]}]


def pod_spec(gpus):
    return {"containers": [{"resources": {"requests": {GPU: gpus}}}]}


def pod_set(pods, request=IN_A_RACK, *, gpus=1, name="main", pod=None, **fields):
    template = {"spec": pod_spec(gpus) | (pod or {})}
    request = {**(request or {}), "podIndexLabel": keys.COMPLETION_INDEX}
    return {"name": name, "count": pods, "template": template, "topologyRequest": request, **fields}


class Racks(Bridge):
    """By default the flavor `g`: two racks of two hosts with two GPUs each."""

    def __init__(self, queue=None, *, levels=LEVELS, settings=None, synced=True, **shape):
        super().__init__(0, settings, **({"resourceGroups": gpu_groups(g=100)} | (queue or {})))
        for kind in NODE_KINDS:
            self.view.store(kind).synced = synced
        self.put(kinds.TOPOLOGY, build_topology("default", levels))
        self.add_group("g", **shape)

    def add_group(self, group, **shape):
        self.put(kinds.RESOURCE_FLAVOR, build_topology_flavor(group, "default"))
        for node in build_racks(group, **shape):
            self.put(kinds.NODE, node)

    def add_queue(self, name, **spec):
        spec = {"namespaceSelector": {}} | spec
        self.put(kinds.CLUSTER_QUEUE, build(kinds.CLUSTER_QUEUE, name, spec=spec))
        local = build(kinds.LOCAL_QUEUE, name, NAMESPACE, spec={"clusterQueue": name})
        self.put(kinds.LOCAL_QUEUE, local)

    def remove(self, kind, name):
        key = (NAMESPACE if kind.namespaced else "", name)
        self.view.store(kind).remove(key)
        self.admitter.observe(kind, key)

    def ask(self, name, *pod_sets, **spec):
        self.submit(name, podSets=list(pod_sets), **spec)
        self.run()

    def run(self, seconds=0.01):
        """Lets time pass, waking only when asked to, as the admission loop does."""
        end = self.now + seconds
        while True:
            self.settle()
            wake_at = self.think().wake_at
            if not (self.decided or self.explained):
                if wake_at is None or wake_at > end:
                    self.now = end
                    return
                self.now = max(self.now, wake_at)

    def hosts(self, name):
        return [host.removeprefix("g-b1-") for host in hosts_of(self.get(name))]

    def evicted(self):
        return {
            name_of(workload): find_condition(workload, "Evicted")["reason"]
            for workload in self.view.all(kinds.WORKLOAD)
            if is_evicted(workload) and requeue.holds_quota(workload)
        }

    def release(self, name):
        workload = self.get(name)
        requeue.release(workload, self.now)
        self.put(kinds.WORKLOAD, workload)
        self.run()

    def edit_node(self, host, **patch):
        self.edit(f"g-b1-{host}", kinds.NODE, **patch)

    def set_ready(self, host, status):
        ready = {"type": "Ready", "status": status, "lastTransitionTime": format_time(self.now)}
        self.edit_node(host, status={"conditions": [ready]})

    def occupy(self, host, gpus):
        spec = pod_spec(gpus) | {"nodeName": f"g-b1-{host}"}
        self.put(kinds.POD, build(kinds.POD, f"on-{host}", NAMESPACE, spec=spec))

    def make_pods(self, name, ranks=None, *, suffix="", labels=None):
        """Gated, as the job's controller makes them."""
        for wanted in self.get(name)["spec"]["podSets"]:
            for rank in range(wanted["count"]) if ranks is None else ranks:
                spec = clone(wanted["template"]["spec"])
                spec["schedulingGates"] = [{"name": keys.TOPOLOGY_GATE}]
                pod = build(kinds.POD, f"{name}-{rank}{suffix}", NAMESPACE, spec=spec)
                own = {keys.POD_SET: wanted["name"], keys.COMPLETION_INDEX: str(rank)}
                pod["metadata"]["labels"] = own | (labels or {})
                pod["metadata"]["annotations"] = {keys.POD_WORKLOAD: name}
                self.put(kinds.POD, pod)

    def ungate(self, name):
        while actions := decide_pods(self.view, (NAMESPACE, name), self.now):
            self.land(actions)
            for action in actions:
                if isinstance(action, Delete):
                    self.remove(kinds.POD, action.name)

    def sent_to(self, pod):
        selector = self.get(pod, kinds.POD)["spec"].get("nodeSelector", {})
        return selector.get(keys.HOSTNAME, "").removeprefix("g-b1-")

    def start(self, name):
        """Its pods are made, released and bound."""
        self.make_pods(name)
        self.ungate(name)
        for pod in self.view.all(kinds.POD):
            if host := pod["spec"].get("nodeSelector", {}).get(keys.HOSTNAME):
                self.edit(key_of(pod)[1], kinds.POD, spec={"nodeName": host})
        self.run()
