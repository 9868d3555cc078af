"""Wires the process on the management cluster."""

from dispatcher.queueing import setup as queueing
from dispatcher.server.process import Process
from manager import claim_cleanup, heartbeat
from manager.apiserver import setup as user_api
from manager.dispatch import setup as mirror
from manager.pod_security import WorkerPodSecurity


def setup(process: Process) -> None:
    heartbeat.setup(process)
    queueing.setup(process)
    workers = mirror.setup(process)
    claim_cleanup.setup(process, workers)
    WorkerPodSecurity(process, workers)
    user_api.setup(process, workers)
