"""Adds the history to an archive."""

import os
from functools import partial

from dispatcher.server.errors import FatalError
from manager.archive.context import Archive
from manager.archive.history.budgets import BudgetRecords
from manager.archive.history.database.connection import (
    URL_VARIABLE,
    Database,
    DatabaseError,
    database_url,
)
from manager.archive.history.job_watch import JobWatch
from manager.archive.history.making.jobs import Observation
from manager.archive.history.notifications import Notifier
from manager.archive.history.pod_watches import PodWatches
from manager.archive.history.reader import Reader
from manager.archive.history.routes import Routes
from manager.archive.history.writer import Writer


def setup(archive: Archive) -> None:
    process = archive.process
    try:
        database = Database(database_url(archive.folder, os.environ.get(URL_VARIABLE, "")))
    except DatabaseError as error:
        raise FatalError(str(error)) from None
    reader, writer = Reader(database), Writer(database)
    pods = PodWatches(process, archive.workers, reader, writer)
    notifier = Notifier(process, reader, writer)

    def on_recorded(seen: Observation) -> None:
        pods.on_recorded(seen)
        notifier.on_recorded(seen)

    jobs = JobWatch(process, reader, writer, on_recorded)
    Routes(archive, reader, writer, jobs, notifier)
    process.when_leading("history: migrations", reader.prepare)
    process.when_leading("history: writes", writer.run)
    process.when_leading("history: jobs", jobs.run)
    process.when_leading("history: vanished jobs", jobs.sweep)
    process.when_leading("history: pods", partial(pods.run, jobs.has_taken_in))
    process.when_leading("history: messages", notifier.run)
    process.when_leading("history: budgets", BudgetRecords(process, reader).run)
