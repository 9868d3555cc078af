"""Finds the pods whose logs are stored for a job. It remembers those of the jobs last asked for."""

from collections.abc import Iterable
from functools import partial

from dispatcher.api.objects import Json
from dispatcher.tasks import all_in_order
from manager.archive.logs.storage import PODS, PodKey, StoredPod
from manager.archive.store import JobRef, Store

_JOBS_REMEMBERED = 32
_READS_AT_ONCE = 32


def as_gone(summary: Json) -> Json:
    """The summary of a pod that no longer runs, whatever it last reported."""
    phase = summary["phase"] if summary["phase"] == "Succeeded" else "Failed"
    return summary | {"phase": phase, "stopping": False}


class Catalog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._jobs: dict[tuple[str, str], dict[PodKey, Json | None]] = {}
        """By a job's namespace and UID: its pods, with the summaries that have been read."""
        self._listed: set[tuple[str, str]] = set()

    async def open(self, job: JobRef, key: PodKey, worker: str, summary: Json) -> StoredPod:
        """Reads the pod's record, or begins one."""
        stored = await StoredPod.read(self.store, job, key)
        return stored or StoredPod(self.store, job, key, worker, summary)

    def saved(self, job: JobRef, pod: StoredPod) -> None:
        if (pods := self._jobs.get((job.namespace, job.uid))) is not None:
            pods[pod.key] = _describe(pod)

    async def keys(self, job: JobRef) -> list[PodKey]:
        which = job.namespace, job.uid
        # The entry exists before the listing begins, so that `saved` adds what that misses.
        pods = self._jobs[which] = self._jobs.pop(which, {})
        if len(self._jobs) > _JOBS_REMEMBERED:
            self._listed.discard(oldest := next(iter(self._jobs)))
            del self._jobs[oldest]
        if which not in self._listed:
            for name, _ in await self.store.job(job).list(PODS):
                if key := PodKey.parse(name):
                    pods.setdefault(key, None)
            if self._jobs.get(which) is pods:
                self._listed.add(which)
        return list(pods)

    async def summaries(self, job: JobRef, keys: Iterable[PodKey]) -> dict[PodKey, Json]:
        """Each has the pod's worker too. A pod whose record has expired is left out."""
        pods, wanted = self._jobs.get((job.namespace, job.uid), {}), list(keys)
        unread = [key for key in wanted if pods.get(key) is None]
        await all_in_order(partial(self._read, job, pods), unread, _READS_AT_ONCE)
        return {key: summary for key in wanted if (summary := pods.get(key))}

    async def _read(self, job: JobRef, pods: dict[PodKey, Json | None], key: PodKey) -> None:
        if (pod := await StoredPod.read(self.store, job, key)) and pods.get(key) is None:
            pods[key] = _describe(pod)


def _describe(pod: StoredPod) -> Json:
    return pod.summary | {"worker": pod.worker}
