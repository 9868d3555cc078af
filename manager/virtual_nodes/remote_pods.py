"""Finds the real pod behind a pod that is bound to a virtual Node."""

from collections.abc import Sequence
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import POD
from dispatcher.api.metadata.mirrors import worker_of
from dispatcher.api.objects import annotations_of, key_of, name_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Pod
from dispatcher.integrations.kind import JobKind
from manager.apiserver.pod_access.targets import PlacedJob, Target, Targets, placed_job
from manager.apiserver.requests import bad_request, worker_errors
from manager.virtual_nodes.caches import by_job, job_of


@dataclass(frozen=True, slots=True)
class RemotePods:
    view: ClusterView
    job_kinds: Sequence[JobKind]
    targets: Targets

    def job(self, mirror: Pod) -> PlacedJob:
        found = job_of(self.view, self.job_kinds, mirror)
        if found is None or not worker_of(mirror):
            raise bad_request(f"pod {name_of(mirror)} stands for no pod of an existing job")
        return placed_job(self.view, *found)

    async def find(self, mirror: Pod) -> Target | None:
        """None if the real pod has gone.

        Users can edit a mirror, so the worker's own pod must confirm that it belongs to that job.
        """
        placed, worker = self.job(mirror), worker_of(mirror)
        client = self.targets.client(worker)
        with worker_errors(worker):
            real = await client.get(POD, *key_of(mirror))
        if real is None or by_job(real) != by_job(mirror):
            return None
        is_same = uid_of(real) == annotations_of(mirror).get(keys.REMOTE_UID)
        is_copy = uid_of(mirror) == annotations_of(real).get(keys.MEMBER)
        return Target(placed, worker, client, real) if is_same or is_copy else None
