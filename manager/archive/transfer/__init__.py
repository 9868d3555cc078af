"""Moves files between the store and the pods of jobs, by running a script in their sidecars.

`follower.py` watches each worker's pods, and runs one task for each container that waits. That task
acts only if the manager's Workload places the pod there (`assignment.py`). It then puts the pod's
files in place (`delivery.py`), or follows it to its end (`collection.py`) and stores copies of its
files (`copies.py`). Nothing is remembered that a restart would miss: a pod waits until it is
released, and is released only after its files are stored.
"""

from functools import partial

from manager.archive.context import Archive
from manager.archive.transfer.follower import Follower
from manager.archive.transfer.sources import source_uids


def setup(archive: Archive) -> None:
    archive.needs.append(partial(source_uids, archive))
    archive.process.when_leading("transfers", Follower(archive).run)
