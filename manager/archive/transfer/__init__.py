"""Moves files between the store and the pods of jobs, by running a script in their sidecars.

`follower.py` watches each worker's pods, and runs one task for each container that waits. That task
acts only if the manager's Workload places the pod there (`assignment.py`). It then puts the pod's
files in place (`delivery.py`), or follows it to its end (`collection.py`) and stores copies of its
files (`copies.py`). Nothing is remembered that a restart would miss: a pod waits until it is
released, and is released only after its files are stored.
"""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import AnyJob
from dispatcher.jobframework.files.plan import read_plan
from manager.archive.context import Archive
from manager.archive.transfer.follower import Follower


def setup(archive: Archive) -> None:
    archive.needs.append(partial(_sources, archive))
    archive.process.when_leading("transfers", Follower(archive).run)


def _sources(archive: Archive, job: AnyJob) -> list[str]:
    """The jobs whose outputs this one has as inputs."""
    if keys.INPUTS not in annotations_of(job):
        return []
    kinds = (kind for kind in archive.process.job_kinds if kind.kind.name == job["kind"])
    plans = (read_plan(template) for kind in kinds for template in kind.pod_templates(job).values())
    return [source.uid for plan in plans if plan for source in plan.inputs if source.uid]
