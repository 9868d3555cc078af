"""The real kube-scheduler, in place of the played kubelet's own binding of pods."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from kfleet.sandbox.children import Child
from kfleet.sandbox.cluster import SandboxCluster
from kfleet.sandbox.errors import SandboxError


@asynccontextmanager
async def real_scheduler(cluster: SandboxCluster) -> AsyncIterator[Child]:
    """For the length of the block, a pod runs only once kube-scheduler has found it a Node."""
    scheduler = Child("kube-scheduler", cluster.folder)
    program = cluster.programs / scheduler.name
    if not shutil.which(program):
        raise SandboxError(f"{cluster.programs} has no {scheduler.name}.")
    command = [
        str(program),
        f"--kubeconfig={cluster.kubeconfig.name}",
        "--secure-port=0",
        "--leader-elect=false",
        "--profiling=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=1000",
    ]
    cluster.kubelet.binds_pods = False
    try:
        await scheduler.spawn(command, {})
        yield scheduler
    finally:
        await scheduler.kill()
        cluster.kubelet.binds_pods = True
        cluster.kubelet.reconsider()
