"""Sets up the process on the management cluster."""

from functools import partial

from dispatcher.queueing import wiring as queueing
from dispatcher.server.process import Process
from dispatcher.server.versions import publish_versions
from manager.apiserver import setup as user_api
from manager.apiserver.archive_link import ArchiveLink
from manager.clusters.kubeconfig import KubeconfigConnector
from manager.clusters.registry import Workers, worker_versions
from manager.controllers import controllers
from manager.recording import setup as recording
from manager.virtual_nodes import setup as virtual_nodes


def setup(process: Process) -> None:
    for webhook in queueing.webhooks(process):
        process.add_webhook(webhook)
    workers = Workers(process, KubeconfigConnector(process))
    archive = ArchiveLink(process)
    listed = [*controllers(process, workers, archive), *recording.setup(process, archive)]
    process.run_controllers(listed, workers)
    publish_versions(process, partial(worker_versions, process, workers))
    virtual_nodes.setup(process, workers, user_api.setup(process, workers, archive))
