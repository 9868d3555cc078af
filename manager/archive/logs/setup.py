"""Wires the logs into the archive process."""

from manager.archive.context import Archive
from manager.archive.logs.catalog import Catalog
from manager.archive.logs.collector import Collector
from manager.archive.logs.migration import TailMigration
from manager.archive.logs.routes import LogRoutes


def setup(archive: Archive) -> None:
    catalog = Catalog(archive.store)
    collector = Collector(archive, catalog)
    archive.process.when_leading("logs", collector.run)
    archive.process.when_leading("log tails", TailMigration(archive.process, catalog).run)
    LogRoutes(archive, catalog, collector).register()
