"""Deletes a job's generated claims on its workers, once the job is deleted on the manager."""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import delete
from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM, WORKLOAD, Kind
from dispatcher.api.metadata.claims import CLAIM_HOME, home_name, read_home
from dispatcher.api.objects import Key, labels_of
from dispatcher.api.store import Stored
from dispatcher.api.types import AnyJob, ConfigMap, PersistentVolumeClaim
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import (
    Controller,
    Watch,
    WorkerHealth,
    own_key,
)
from dispatcher.controller.executor import (
    Confirm,
    Get,
    Operation,
    WriteTo,
)
from dispatcher.multicluster.core.remote_objects import manager_key_of
from dispatcher.multicluster.storage.job_claims import (
    CLAIM_CLEANUP,
    CLEANUP_LABEL,
    Cleanup,
    by_job_uid,
    claim_labels,
    read_cleanup,
)
from dispatcher.server.process import Process
from manager.clusters.registry import Workers
from manager.dispatch.settings import manager_id


class ClaimCleanup:
    """A key is that of a ConfigMap that records one job's claims on one worker."""

    def __init__(self, process: Process, workers: Workers) -> None:
        self._process = process
        self._cluster = process.cluster
        self._workers = workers
        self._records = process.cluster.view.store(CLAIM_CLEANUP)

    def controller(self) -> Controller[Key]:
        process = self._process
        return Controller(
            "claim-cleanup",
            self._decide,
            [
                Watch(CLAIM_CLEANUP, own_key, labels=CLEANUP_LABEL, namespace=process.namespace),
                Watch(WORKLOAD, self._workload_changed, replay=False),
                *(
                    Watch(job_kind.kind, self._job_changed, optional=job_kind.has_crd, replay=False)
                    for job_kind in process.job_kinds
                ),
                WorkerHealth(lambda _: [stored.key for stored in self._records]),
            ],
            concurrency=4,
        )

    def _job_changed(self, old: Stored | None, _: Stored | None) -> list[Key]:
        return self._records.keys_in(by_job_uid, old.uid) if old else []

    def _workload_changed(self, old: Stored | None, _: Stored | None) -> list[Key]:
        if old is None or not len(self._records):
            return []
        return self._records.keys_in(by_job_uid, labels_of(old.load()).get(keys.JOB_UID, ""))

    def _decide(self, key: Key, _now: float) -> list[Operation]:
        view = self._cluster.view
        record = view.get(CLAIM_CLEANUP, *key)
        cleanup = read_cleanup(record) if record else None
        job_kind = self._process.known_job_kinds.get(cleanup.framework) if cleanup else None
        if record is None or cleanup is None or job_kind is None:
            return []
        job = view.get(job_kind.kind, *cleanup.job_key)
        verdict = cleanup.verdict(job, view.get(WORKLOAD, *cleanup.workload_key))
        if verdict != "delete":
            return [] if verdict == "wait" else [delete(CLAIM_CLEANUP, record)]
        worker = self._workers.get(cleanup.worker)
        if worker is None or worker.health.state != "healthy":
            return []
        # Everything is read again from the API servers, as a cache may be behind.
        delete_claims = partial(self._delete_claims, cleanup, job_kind.kind, worker.cluster)
        return [
            Get(job_kind.kind, cleanup.job_key, delete_claims),
            delete(CLAIM_CLEANUP, record),
        ]

    def _delete_claims(
        self, cleanup: Cleanup, kind: Kind, worker: Cluster, job: AnyJob | None
    ) -> list[Operation]:
        ours = claim_labels(manager_id(self._cluster.view), cleanup.job_uid)

        def delete_claim(key: Key, claim: PersistentVolumeClaim | None) -> list[Operation]:
            if claim and not ours.items() <= labels_of(claim).items():
                return []
            actions: list[Operation] = []
            if claim:
                actions.append(WriteTo(worker, delete(PERSISTENT_VOLUME_CLAIM, claim)))
            # If there is a new job of the same name, it may be about to use that home.
            if job is None and (home := self._home_on(cleanup.worker, key)):
                actions.append(delete(CLAIM_HOME, home, if_unchanged=True))
            return actions

        claims = [(cleanup.job_key[0], name) for name in cleanup.claims]
        return [
            Confirm(
                WORKLOAD,
                cleanup.workload_key,
                lambda workload: cleanup.verdict(job, workload) == "delete",
                "the cache has not seen the job",
            ),
            # The operator would create the claims again for as long as it has the job.
            Confirm(
                kind,
                cleanup.job_key,
                lambda remote: not remote or manager_key_of(remote) != cleanup.workload_key,
                f"the job is still on worker {cleanup.worker}",
                worker,
            ),
            *(
                Get(PERSISTENT_VOLUME_CLAIM, key, partial(delete_claim, key), worker)
                for key in claims
            ),
        ]

    def _home_on(self, worker: str, claim_key: Key) -> ConfigMap | None:
        stored = self._cluster.view.get(CLAIM_HOME, self._process.namespace, home_name(*claim_key))
        home = read_home(stored) if stored else None
        return stored if home and home.worker == worker else None
