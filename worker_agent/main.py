"""Wires the process on a worker."""

from dispatcher.queueing import setup as queueing
from dispatcher.runtime.process import Process
from worker_agent import fence


def setup(process: Process) -> None:
    queueing.setup(process)
    fence.setup(process)
