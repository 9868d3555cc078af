"""Sets up the archive process."""

from collections.abc import Callable
from pathlib import Path

from dispatcher.api.kinds import NAMESPACE, WORKLOAD
from dispatcher.server.process import Process
from manager.archive import files, retention, transfer, visibility
from manager.archive.context import Archive
from manager.archive.history import setup as history
from manager.archive.logs import setup as logs
from manager.archive.store import Store, open_backend
from manager.clusters.kubeconfig import KubeconfigConnector
from manager.clusters.registry import Workers

FEATURES: list[Callable[[Archive], None]] = [
    files.setup,
    retention.setup,
    visibility.setup,
    transfer.setup,
    logs.setup,
    history.setup,
]


def setup(process: Process, folder: Path) -> Archive:
    for kind in (NAMESPACE, WORKLOAD):
        process.cluster.watch(kind)
    for job_kind in process.job_kinds:
        process.cluster.watch(job_kind.kind, optional=job_kind.has_crd)
    settings = process.configuration.kfleet.archive
    workers = Workers(process, KubeconfigConnector(process))
    archive = Archive(process, workers, Store(open_backend(settings, folder), settings), folder)
    for feature in FEATURES:
        feature(archive)
    process.run_controllers(archive.controllers, workers)
    return archive
