"""Runs the decisions for jobs that have a number: dependencies, and what scancel asks for."""

import asyncio
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import Json, Key, controller_of, key_of, uid_of
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.jobframework.job import cancellation, dependencies
from dispatcher.jobframework.workload.ownership import is_remote
from dispatcher.queueing.job_controller import enabled_job_kinds
from dispatcher.server.process import Process

# Most jobs have none of these, and are passed over without being parsed.
_MARKS = tuple(key.encode() for key in (keys.JOB_NUMBER, keys.DEPENDENCY, keys.AWAITED_FINALIZER))
_CANCELLED_INDEXES = keys.CANCELLED_INDEXES.encode()
_CACHE_LAG = 1.0


@dataclass(frozen=True, slots=True)
class _CancelTasks:
    job: Json
    indexes: set[int]


def setup(process: Process) -> None:
    if any(job_kind.kind is JOB for job_kind in enabled_job_kinds(process)):
        controller = NumberedJobs(process)
        process.cluster.watch(JOB).on_change(controller.job_changed)
        process.cluster.watch(WORKLOAD).on_change(controller.workload_changed)
        process.when_leading(controller.name, controller.run)


class NumberedJobs(Controller[Key]):
    def __init__(self, process: Process) -> None:
        super().__init__("numbered-jobs", process.cluster, self._decide_job)
        self._admission = process.admission

    def job_changed(self, old: Stored | None, new: Stored | None) -> None:
        for stored in (old, new):
            if stored and any(mark in stored.raw for mark in _MARKS):
                self.enqueue(stored.key)
                self._wake_related(stored.load())

    def workload_changed(self, _: Stored | None, new: Stored | None) -> None:
        if new and _CANCELLED_INDEXES in new.raw and (owner := controller_of(new.load())):
            self.enqueue((new.key[0], owner["name"]))

    async def perform(self, key: Key, action: Action | _CancelTasks) -> None:
        if not isinstance(action, _CancelTasks):
            return await super().perform(key, action)
        # Waiting tasks go first, or they would take the places of those that are stopped.
        pods = await self._pods_of(action.job)
        skipping = cancellation.skip_indexes(action.job, pods, action.indexes)
        for write in (*skipping, *cancellation.stop_pods(pods, action.indexes)):
            await super().perform(key, write)
        if skipping:
            # The Job controller may have started one of them from its cache meanwhile.
            await asyncio.sleep(_CACHE_LAG)
            for write in cancellation.stop_pods(await self._pods_of(action.job), action.indexes):
                await super().perform(key, write)
        return None

    async def _pods_of(self, job: Json) -> list[Json]:
        selector = f"batch.kubernetes.io/controller-uid={uid_of(job)}"
        return await self.cluster.client.list(POD, key_of(job)[0], labels=selector)

    def _wake_related(self, job: Json) -> None:
        if is_remote(job):
            return
        store = self.cluster.view.store(JOB)
        for index, values in (
            (dependencies.by_awaited, dependencies.by_number(job)),
            (dependencies.by_number, dependencies.by_awaited(job)),
        ):
            for value in values:
                for key in store.keys_in(index, value):
                    self.enqueue(key)

    def _decide_job(self, key: Key, now: float) -> list[Action] | list[_CancelTasks]:
        view = self.cluster.view
        job = view.get(JOB, *key)
        if job is None:
            return []
        actions = [] if is_remote(job) else dependencies.decide(view, job)
        if not actions and (indexes := cancellation.indexes_to_cancel(view, job)):
            return [_CancelTasks(job, indexes)]
        if actions or is_remote(job):
            return actions
        return cancellation.expire(job, now, holds_work=self._admission)
