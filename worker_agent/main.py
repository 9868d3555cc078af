"""Wires the process on a worker."""

from dispatcher.queueing import setup as queueing
from dispatcher.runtime.process import Process
from dispatcher.runtime.versions import publish_versions
from worker_agent import fence


def setup(process: Process) -> None:
    queueing.setup(process)
    fence.setup(process)
    publish_versions(process)
