"""Adds the history's part to a manager."""

from dispatcher.controller.declaration import AnyController
from dispatcher.server.process import Process
from manager.apiserver.archive_link import ArchiveLink
from manager.recording.controllers import controllers
from manager.recording.reporter import Reporter


def setup(process: Process, link: ArchiveLink) -> list[AnyController]:
    """Returns the controllers to run beside the manager's others."""
    reporter = Reporter(process, link)
    process.cluster.amend = reporter.amend
    process.when_leading("reports to the archive", reporter.run)
    return controllers(process, reporter)
