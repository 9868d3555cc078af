"""Sets up the process on a worker."""

from dispatcher.queueing import wiring as queueing
from dispatcher.server.process import Process
from dispatcher.server.versions import publish_versions
from worker_agent.controllers import controllers


def setup(process: Process) -> None:
    for webhook in queueing.webhooks(process):
        process.add_webhook(webhook)
    process.run_controllers(controllers(process))
    publish_versions(process)
