"""Wires the controllers and webhooks that every cluster runs."""

from dispatcher.runtime.process import Process


def setup(process: Process) -> None:
    """Each module's `setup` minds `process.admission` for itself."""
