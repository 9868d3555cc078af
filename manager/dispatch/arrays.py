"""The controllers that spread arrays over the workers: one for each array, one for each chunk."""

from collections.abc import Callable
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import event
from dispatcher.api.kinds import JOB, PRIORITY_CLASS, WORKLOAD, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import Key
from dispatcher.api.store import Stored
from dispatcher.api.types import Job
from dispatcher.controller.declaration import Controller, Watch, WorkerHealth
from dispatcher.controller.executor import REFUSED, Context, Operation
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.arrays import handlers
from dispatcher.multicluster.arrays.reconciler import ReconcileOnWorker, decide_array
from dispatcher.multicluster.arrays.workloads import decide_chunk
from dispatcher.multicluster.core.chunks import BATCH_JOB
from dispatcher.multicluster.core.steps import Step
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.queueing.settings import lifecycle_settings
from dispatcher.server.process import Process
from manager.dispatch.dispatcher import Dispatcher
from manager.dispatch.executor import DispatchExecutor

_PROGRESS_DELAY = 0.5
"""A running chunk's Job changes all the time, and those changes are taken in together."""


def array_controllers(process: Process, dispatcher: Dispatcher) -> list[Controller[Key]]:
    if not any(job_kind.kind is JOB for job_kind in process.job_kinds):
        return []
    view, settings = process.cluster.view, lifecycle_settings(process)
    ours = f"{keys.ORIGIN}={process.configuration.multi_kueue.origin}"
    unfinished: set[Key] = set()

    def job_changed(old: Stored[Job] | None, new: Stored[Job] | None) -> list[Key]:
        changed = handlers.on_job(old, new)
        if changed and new and not BATCH_JOB.outcome(new.load()):
            unfinished.add(new.key)
        elif old:
            unfinished.discard(old.key)
        return changed

    def classes_changed(_old: Stored | None, _new: Stored | None) -> list[Key]:
        return handlers.live_chunks(view, unfinished)

    arrays = Controller(
        "arrays",
        lambda key, now: decide_array(dispatcher.current_view(), settings, key, now),
        [
            Watch(JOB, job_changed),
            Watch(WORKLOAD, handlers.on_workload, replay=False),
            Watch(JOB, handlers.on_remote_stop, on_workers=True, labels=ours),
            Watch(JOB, handlers.on_remote_job, on_workers=True, labels=ours, delay=_PROGRESS_DELAY),
            WorkerHealth(lambda _: sorted(unfinished)),
        ],
        executor=partial(_ArrayExecutor, dispatcher.current_view, dispatcher.reconcile_on_worker),
    )
    if not process.admission:
        return [arrays]
    chunks = Controller(
        "chunks",
        partial(decide_chunk, view),
        [
            Watch(WORKLOAD, handlers.own_chunk),
            Watch(JOB, partial(handlers.chunks_of_edited_job, view), replay=False),
            Watch(WORKLOAD_PRIORITY_CLASS, classes_changed, replay=False),
            Watch(PRIORITY_CLASS, classes_changed, replay=False),
        ],
    )
    return [arrays, chunks]


class _ArrayExecutor(DispatchExecutor):
    """Also tells the array's owner in an Event when the API server refuses a write for it."""

    def __init__(
        self,
        view: Callable[[], DispatchView],
        reconcile_on_worker: Callable[[str, Key], None],
        context: Context[Key],
    ) -> None:
        super().__init__(context, context.cluster, view, lambda _: None)
        self._reconcile_on_worker = reconcile_on_worker

    async def perform(self, key: Key, action: Step | Operation | ReconcileOnWorker) -> None:
        if isinstance(action, ReconcileOnWorker):
            self._reconcile_on_worker(action.worker, action.key)
        else:
            await super().perform(key, action)

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        job = self.cluster.view.get(JOB, *key)
        if job is not None and error.status in REFUSED:
            self.cluster.record(event(JOB, job, "WriteRefused", error.message, warning=True))
