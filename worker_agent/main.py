"""Sets up the process on a worker."""

from dispatcher.queueing import wiring as queueing
from dispatcher.server.process import Process
from dispatcher.server.versions import publish_versions
from worker_agent.controllers import controllers
from worker_agent.upload_cache import UploadCache


def setup(process: Process) -> None:
    for webhook in queueing.webhooks(process):
        process.add_webhook(webhook)
    process.run_controllers(controllers(process))
    if process.admission:
        process.when_leading("upload cache", UploadCache(process).run)
    publish_versions(process)
