"""Deletes a job's generated claims on its workers, once the job is deleted on the manager."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, delete
from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM, WORKLOAD
from dispatcher.api.metadata.claims import CLAIM_HOME, home_name, read_home
from dispatcher.api.objects import Json, Key, labels_of
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import manager_key_of
from dispatcher.multicluster.storage.job_claims import (
    CLAIM_CLEANUP,
    CLEANUP_LABEL,
    Cleanup,
    by_job_uid,
    claim_labels,
    read_cleanup,
)
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.server.process import Process
from manager.clusters.registry import Workers
from manager.dispatch.settings import race_settings


def setup(process: Process, workers: Workers) -> None:
    controller = _ClaimCleanup(process, workers)
    process.when_leading(controller.name, controller.run)


class _ClaimCleanup(Controller[Key]):
    def __init__(self, process: Process, workers: Workers) -> None:
        super().__init__("claim-cleanup", process.cluster, self._due, concurrency=4)
        self._process = process
        self._workers = workers
        cluster = process.cluster
        records = cluster.watch(CLAIM_CLEANUP, labels=CLEANUP_LABEL, namespace=process.namespace)
        records.on_change(self._record_changed)
        for job_kind in enabled_job_kinds(process):
            cluster.informers[job_kind.kind].on_change(self._job_changed)
        cluster.informers[WORKLOAD].on_change(self._workload_changed)

    def _record_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new:
            self.enqueue(new.key)

    def _job_changed(self, old: Stored | None, new: Stored | None) -> None:
        if old:
            self._wake_for(old.uid)

    def _workload_changed(self, old: Stored | None, new: Stored | None) -> None:
        if old and len(self.cluster.view.store(CLAIM_CLEANUP)):
            self._wake_for(labels_of(old.load()).get(keys.JOB_UID, ""))

    def _wake_for(self, job_uid: str) -> None:
        for key in self.cluster.view.store(CLAIM_CLEANUP).keys_in(by_job_uid, job_uid):
            self.enqueue(key)

    def _due(self, key: Key, now: float) -> list[Action | Cleanup]:
        view = self.cluster.view
        record = view.get(CLAIM_CLEANUP, *key)
        cleanup = read_cleanup(record) if record else None
        if record is None or cleanup is None or cleanup.framework not in JOB_KINDS:
            return []
        job = view.get(JOB_KINDS[cleanup.framework].kind, *cleanup.job_key)
        verdict = cleanup.verdict(job, view.get(WORKLOAD, *cleanup.workload_key))
        if verdict == "wait":
            return []
        return [*([cleanup] if verdict == "delete" else []), delete(CLAIM_CLEANUP, record)]

    async def perform(self, key: Key, action: Action | Cleanup) -> None:
        if isinstance(action, Cleanup):
            await self._delete_claims(action)
        else:
            await super().perform(key, action)

    async def _delete_claims(self, cleanup: Cleanup) -> None:
        """Reads everything live, as a cache that lacks an object proves nothing."""
        worker, client = self._workers.get(cleanup.worker), self.cluster.client
        if worker is None or self._workers.health(cleanup.worker).state != "healthy":
            raise ApiError(409, "Conflict", f"worker {cleanup.worker} cannot be reached")
        job = await client.get(JOB_KINDS[cleanup.framework].kind, *cleanup.job_key)
        if cleanup.verdict(job, await client.get(WORKLOAD, *cleanup.workload_key)) != "delete":
            raise ApiError(409, "Conflict", "the cache has not seen the job")
        # The operator would create the claims again for as long as it has the job.
        remote = await worker.cluster.client.get(
            JOB_KINDS[cleanup.framework].kind, *cleanup.job_key
        )
        if remote and manager_key_of(remote) == cleanup.workload_key:
            raise ApiError(409, "Conflict", f"the job is still on worker {cleanup.worker}")
        ours = claim_labels(race_settings(self._process).manager_id, cleanup.job_uid)
        for name in cleanup.claims:
            claim_key = cleanup.job_key[0], name
            claim = await worker.cluster.client.get(PERSISTENT_VOLUME_CLAIM, *claim_key)
            if claim and not ours.items() <= labels_of(claim).items():
                continue
            if claim:
                await worker.cluster.execute(delete(PERSISTENT_VOLUME_CLAIM, claim))
            # A new job of the same name may be about to use that home.
            if job is None and (home := self._home_on(cleanup.worker, claim_key)):
                await self.cluster.execute(delete(CLAIM_HOME, home, if_unchanged=True))

    def _home_on(self, worker: str, claim_key: Key) -> Json | None:
        stored = self.cluster.view.get(CLAIM_HOME, self._process.namespace, home_name(*claim_key))
        home = read_home(stored) if stored else None
        return stored if home and home.worker == worker else None
