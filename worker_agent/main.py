"""Wires the process on a worker."""

from dispatcher.queueing import setup as queueing
from dispatcher.server.process import Process
from dispatcher.server.versions import publish_versions
from worker_agent.fencing import leases


def setup(process: Process) -> None:
    queueing.setup(process)
    leases.setup(process)
    publish_versions(process)
