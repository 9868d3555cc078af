"""Wires the process on the management cluster."""

from dispatcher.queueing import setup as queueing
from dispatcher.server.process import Process
from manager.apiserver import setup as user_api
from manager.dispatch import dispatcher as mirror
from manager.fleet import heartbeat
from manager.propagation import claim_cleanup
from manager.propagation.pod_security import WorkerPodSecurity


def setup(process: Process) -> None:
    heartbeat.setup(process)
    queueing.setup(process)
    workers = mirror.setup(process)
    claim_cleanup.setup(process, workers)
    WorkerPodSecurity(process, workers)
    user_api.setup(process, workers)
