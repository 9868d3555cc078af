"""The store: files and logs, apart for each namespace, in a folder or an object store.

    format.json                           the version of this layout
    namespaces/NAMESPACE/
        blocks/AB/ID                      content and trees; see `dispatcher.api.trees`
        uploads/TREE                      keeps an uploaded tree
        jobs/UID/job.json                 the job's name and kind
        jobs/UID/trees/ROLE/task-TASK     keeps a task's outputs or checkpoint
        jobs/UID/objects/KEY              logs
        names/NAME/UID                    finds a job by its name or number

Every write of an object is atomic, and a tree is named only after all its blocks are stored. So the
process may be killed at any moment, and leaves at worst some blocks that `collector.py` removes.
Failures are ApiErrors, with the reasons in `dispatcher.api.reports.archive`.
"""

from dispatcher.api.reports.archive import CHECKPOINT, OUTPUTS
from manager.archive.store.backend import Backend, Folder, open_backend
from manager.archive.store.collector import Needed
from manager.archive.store.jobs import JobFiles, JobRef, TreeRef
from manager.archive.store.store import Store
from manager.archive.store.writer import TreeWriter

__all__ = [
    "CHECKPOINT",
    "OUTPUTS",
    "Backend",
    "Folder",
    "JobFiles",
    "JobRef",
    "Needed",
    "Store",
    "TreeRef",
    "TreeWriter",
    "open_backend",
]
