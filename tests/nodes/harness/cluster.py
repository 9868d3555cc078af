"""One cluster with a real node, as a test in the hub sees it."""

import os
from contextlib import asynccontextmanager

from dispatcher.api import kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.quantity import parse_amount
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.objects import name_of, status_of
from dispatcher.kube.connect import connect
from kfleet.sandbox.waiting import eventually
from tests.nodes.harness.commands import attempt, run
from tests.nodes.harness.layout import MANAGER, NODES

SLOW = 180
"""Seconds to wait for whatever starts pods of kfleet itself."""

_STORAGE_CLASS = kinds.Kind("storage.k8s.io", "v1", "StorageClass", "storageclasses", False)
_VOLUME = kinds.Kind("", "v1", "PersistentVolume", "persistentvolumes", False)


class NodeCluster:
    def __init__(self, name):
        self.name = name
        self.node = NODES[name]
        self.role = "manager" if name == MANAGER else "agent"

    async def connect(self):
        self.client = await connect(self.node.kubeconfig)
        await eventually(
            lambda: self.client.get(kinds.NODE, "", self.node.host),
            lambda node: is_true(node, "Ready") and not node["spec"].get("taints"),
            timeout=SLOW,
            what=f"{self.node.host} to be Ready",
        )

    async def kubectl(self, *arguments, stdin=""):
        return await run("kubectl", f"--context={self.name}", *arguments, stdin=stdin)

    def variables(self):
        """An environment in which this cluster is the current context."""
        return {**os.environ, "KUBECONFIG": str(self.node.kubeconfig)}

    async def helm(self, *arguments):
        return await run("helm", *arguments, "--namespace", SYSTEM_NAMESPACE, env=self.variables())

    async def has_release(self):
        command = "helm", "status", "kfleet", "--namespace", SYSTEM_NAMESPACE
        return not (await attempt(*command, env=self.variables())).returncode

    async def own_pods(self):
        """Those of the manager or the agent."""
        labels = "app.kubernetes.io/component!=archive"
        return await self.client.list(kinds.POD, SYSTEM_NAMESPACE, labels=labels)

    async def archive_pods(self):
        labels = "app.kubernetes.io/component=archive"
        return await self.client.list(kinds.POD, SYSTEM_NAMESPACE, labels=labels)

    async def offer_storage(self):
        """Stands in for a provisioner: a default StorageClass, with one volume for the archive."""
        volume = await self.client.get(_VOLUME, "", "archive")
        if volume and status_of(volume).get("phase") == "Released":
            await self.kubectl("delete", "persistentvolume", "archive")
        folder = self.node.folder / "archive-volume"
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        default = {"storageclass.kubernetes.io/is-default-class": "true"}
        storage_class = {
            "metadata": {"name": "standard", "annotations": default},
            "provisioner": "kubernetes.io/no-provisioner",
        }
        spec = {
            "storageClassName": "standard",
            "capacity": {"storage": "100Gi"},
            "accessModes": ["ReadWriteOnce"],
            "hostPath": {"path": str(folder)},
        }
        await self.client.apply(_STORAGE_CLASS, storage_class)
        await self.client.apply(_VOLUME, {"metadata": {"name": "archive"}, "spec": spec})

    async def leader(self):
        """The pod that holds the election Lease, if one does."""
        lease = await self.client.get(kinds.LEASE, SYSTEM_NAMESPACE, f"kfleet-{self.role}")
        holder = (lease or {}).get("spec", {}).get("holderIdentity") or ""
        pods = await self.own_pods()
        return next((pod for pod in pods if holder.startswith(f"{name_of(pod)}_")), None)

    async def rolled_out(self):
        """Waits until only the Deployment's current pods are left, and one of them leads."""
        await self.kubectl(
            *("rollout", "status", f"deployment/kfleet-{self.role}"),
            *(f"--namespace={SYSTEM_NAMESPACE}", f"--timeout={SLOW}s"),
        )
        await eventually(
            self.own_pods,
            lambda pods: not any("deletionTimestamp" in pod["metadata"] for pod in pods),
            timeout=SLOW,
            what=f"the replaced pods on {self.name} to end",
        )
        await eventually(self.leader, timeout=SLOW, what=f"a leader on {self.name}")

    async def cpu_quota(self):
        """The millicores that `cluster add` gave this worker's queue."""
        queue = await self.client.get(kinds.CLUSTER_QUEUE, "", "fleet")
        [flavor] = queue["spec"]["resourceGroups"][0]["flavors"]
        quotas = {resource["name"]: resource["nominalQuota"] for resource in flavor["resources"]}
        return parse_amount("cpu", quotas["cpu"])

    async def kill_container(self, pod):
        """Sends SIGKILL to the pod's first container, behind the kubelet's back."""
        container = status_of(pod)["containerStatuses"][0]["containerID"].partition("://")[2]
        await run(
            *("ctr", f"--address={self.node.runtime_socket}", "--namespace=k8s.io"),
            *("tasks", "kill", "--signal=KILL", container),
        )

    @asynccontextmanager
    async def cut_off_from_the_manager(self):
        """Whatever this cluster sends to the manager is dropped. The test still reaches both."""
        route = "blackhole", f"{NODES[MANAGER].address}/32"
        await run("ip", "-netns", self.name, "route", "add", *route)
        try:
            yield
        finally:
            await run("ip", "-netns", self.name, "route", "delete", *route)

    async def describe(self):
        """What a failed test shows: the pods, the latest warnings, and the end of kfleet's logs."""
        commands = [
            ("get", "pods,jobs", "--all-namespaces"),
            ("events", "--all-namespaces", "--types=Warning"),
            *(
                ("logs", f"--namespace={SYSTEM_NAMESPACE}", name_of(pod), "--tail=12")
                for pod in (*await self.own_pods(), *await self.archive_pods())
            ),
        ]
        lines = []
        for command in commands:
            done = await attempt("kubectl", f"--context={self.name}", *command)
            shown = (done.stdout + done.stderr).splitlines()[-12:]
            lines += [f"$ kubectl {' '.join(command)}", *(line[:600] for line in shown)]
        return "\n".join(lines)
