"""Wires virtual Nodes, mirror pods and the kubelet endpoint, if they are turned on."""

import os
from functools import partial

from dispatcher.controller.declaration import AnyController
from dispatcher.controller.runtime import Runtime
from dispatcher.queueing.wiring import queues_pods
from dispatcher.server.errors import FatalError
from dispatcher.server.http import serving
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks, forever
from dispatcher.webhooks.endpoint import Address
from manager.apiserver.pod_access.targets import Targets
from manager.apiserver.setup import PodReach
from manager.clusters.registry import Workers
from manager.virtual_nodes.callers import Callers
from manager.virtual_nodes.certificate import keep_signed, self_signed
from manager.virtual_nodes.deletions import deletion_webhook
from manager.virtual_nodes.kubelet import Kubelet
from manager.virtual_nodes.mirrors import Mirrors
from manager.virtual_nodes.nodes import VirtualNodes
from manager.virtual_nodes.plain_pods import PlainPods
from manager.virtual_nodes.remote_pods import RemotePods

POD_IP = "KFLEET_POD_IP"
KUBELET_PORT = 10250


def setup(process: Process, workers: Workers, reach: PodReach) -> None:
    settings, cluster = process.configuration.kfleet.virtual_nodes, process.cluster
    if not settings.enabled:
        return
    view, job_kinds = cluster.view, process.job_kinds
    remote_pods = RemotePods(view, job_kinds, Targets(view, workers, job_kinds))
    nodes = VirtualNodes(view)

    async def serve() -> None:
        """Only the leader listens, as the Nodes have room for one address."""
        outside = process.user_api_port.endpoint.address
        host = outside.host if outside else os.environ.get(POD_IP)
        if not host:
            raise FatalError(f"virtual Nodes need the pod's address in the variable {POD_IP}")
        tls = self_signed(host)
        callers = Callers(cluster.client, tls, settings.client_ca_file)
        await callers.refresh()
        app = Kubelet(cluster, callers, remote_pods, reach.tunnels, reach.runs).app()
        address = Address(host, settings.port or (0 if outside else KUBELET_PORT))
        async with serving(app, address, "virtual Nodes", tls) as port, Tasks() as tasks:
            tasks.spawn("kubelet callers", callers.run)
            if signer := settings.signer_name:
                tasks.spawn(
                    "kubelet certificate", partial(keep_signed, cluster.client, tls, host, signer)
                )
            nodes.announce(Address(host, port))
            await forever()

    process.when_leading("kubelet endpoint", serve)
    process.add_webhook(deletion_webhook(cluster, remote_pods))
    mirrors = Mirrors(view, workers, job_kinds, settings.max_pods_per_job)
    controllers: list[AnyController] = [nodes.controller(), mirrors.controller()]
    if queues_pods(process):
        origin = process.configuration.multi_kueue.origin
        controllers.append(PlainPods(view, workers, origin).controller())
    process.when_leading("virtual Nodes", Runtime(controllers, cluster, process.clock, workers).run)
