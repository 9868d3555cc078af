"""Plays the Deployment controller, the kubelet and the Service for kfleet's own pods."""

import json
import sys
from itertools import count

from dispatcher.api import kinds
from dispatcher.api.keys import INSTALLED, SYSTEM_NAMESPACE
from dispatcher.api.objects import name_of
from dispatcher.server.logs import MISSING_RIGHT
from dispatcher.webhooks.configurations import CONFIGURATION_KINDS
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.sandbox.servers.children import LOOPBACK, Child, ReservedPort, import_variables
from kfleet.sandbox.servers.control_plane import wait_until_ready
from tests.e2e.support import eventually

DEPLOYMENT = kinds.Kind("apps", "v1", "Deployment", "deployments", True)


class Deployment:
    """One pod at a time, but for the moment of a roll."""

    def __init__(self, cluster, role):
        self.cluster, self.name = cluster, f"kfleet-{role}"
        self.pods = []
        self._numbers = count(1)

    async def stored(self):
        return await self.cluster.client.get(DEPLOYMENT, SYSTEM_NAMESPACE, self.name)

    async def start(self):
        """Returns a new pod, once it is ready."""
        pod = Child(f"{self.name}-{next(self._numbers)}", self.cluster.folder)
        self.pods.append(pod)
        spec = (await self.stored())["spec"]["template"]["spec"]
        [container] = spec["containers"]
        ports = {each["name"]: ReservedPort() for each in container["ports"]}
        pod.ports = ports
        await self._start(pod, spec, container)
        probe = container["readinessProbe"]["httpGet"]
        await wait_until_ready(pod, f"http://{ports[probe['port']].address}{probe['path']}")
        return pod

    async def roll(self):
        """A new pod gets ready and takes the Service's traffic, and then the old one is stopped."""
        pod = await self.start()
        service = await self.cluster.client.get(kinds.SERVICE, SYSTEM_NAMESPACE, WEBHOOK_NAME)
        await self._route_to(pod.ports[service["spec"]["ports"][0]["targetPort"]].number)
        for old in self.pods[:-1]:
            assert await old.stop() == 0
        await eventually(self._leader, lambda holder: holder.startswith(f"{pod.name}_"))

    async def stop(self):
        for pod in self.pods:
            await pod.stop()
            for port in pod.ports.values():
                port.release()

    def denials(self):
        return [
            line for pod in self.pods for line in pod.log().splitlines() if MISSING_RIGHT in line
        ]

    async def _leader(self):
        lease = await self.cluster.client.get(kinds.LEASE, SYSTEM_NAMESPACE, self.name)
        return (lease or {}).get("spec", {}).get("holderIdentity") or ""

    async def _start(self, pod, spec, container):
        root = self.cluster.folder / f"{pod.name}-root"
        volumes = {each["name"]: each for each in spec["volumes"]}
        arguments = [each.replace("$(POD_IP)", LOOPBACK) for each in container["args"]]
        for mount in container["volumeMounts"]:
            folder = root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True)
            if source := volumes[mount["name"]].get("configMap"):
                key = SYSTEM_NAMESPACE, source["name"]
                files = (await self.cluster.client.get(kinds.CONFIG_MAP, *key))["data"]
                for name, text in files.items():
                    (folder / name).write_text(text)
            arguments = [
                each.replace(f"={mount['mountPath']}", f"={folder}")
                if each in container["args"]
                else each
                for each in arguments
            ]
        token = await self.cluster.token_of(spec["serviceAccountName"])
        ports = {e["containerPort"]: pod.ports[e["name"]].number for e in container["ports"]}
        variables = {
            "HOSTNAME": pod.name,
            "KUBECONFIG": str(self.cluster.write_kubeconfig(root / "kubeconfig", token)),
            "POD_PORTS": json.dumps(ports),
            "TMPDIR": str(root / "tmp"),
        }
        command = [sys.executable, "-m", "tests.e2e.deploy.in_pod", *arguments]
        await pod.spawn(command, import_variables() | variables)

    async def _route_to(self, port):
        """No proxy runs here. The API server still checks the certificate by the Service's name."""
        client = self.cluster.client
        spec = {"type": "ExternalName", "externalName": LOOPBACK}
        await client.patch(kinds.SERVICE, SYSTEM_NAMESPACE, WEBHOOK_NAME, {"spec": spec})
        config = {"clientConfig": {"service": {"port": port}}}
        for crd in await client.list(kinds.CRD, labels=INSTALLED):
            if "webhook" in crd["spec"]["conversion"]:
                patch = {"spec": {"conversion": {"webhook": config}}}
                await client.patch(kinds.CRD, "", name_of(crd), patch)
        for kind in CONFIGURATION_KINDS:
            entries = (await client.get(kind, "", WEBHOOK_NAME))["webhooks"]
            await client.request(
                "PATCH",
                f"/apis/{kind.api_version}/{kind.plural}/{WEBHOOK_NAME}",
                body={"webhooks": [{"name": each["name"], **config} for each in entries]},
                content_type="application/strategic-merge-patch+json",
            )
