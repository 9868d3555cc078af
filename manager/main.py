"""Wires the process on the management cluster."""

from dispatcher.queueing import setup as queueing
from dispatcher.runtime.process import Process
from manager.mirror import setup as mirror


def setup(process: Process) -> None:
    queueing.setup(process)
    mirror.setup(process)
