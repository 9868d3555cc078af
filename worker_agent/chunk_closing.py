"""The controller that closes a spread array's chunk when its manager asks for that."""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import Key, controller_of, uid_of
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.workloads import is_active, is_finished
from dispatcher.controller.declaration import Controller, Watch
from dispatcher.controller.executor import ListObjects, Operation
from dispatcher.jobframework.job import chunk_closing

_REQUEST = keys.CHUNK_CLOSING.encode()


def chunk_closing_controller(view: ClusterView) -> Controller[Key]:
    """A key is that of a remote Workload."""
    watches: list[Watch[Key]] = [Watch(JOB), Watch(WORKLOAD, _workload_changed)]
    return Controller("chunk-closing", partial(_decide, view), watches, concurrency=2)


def _workload_changed(_: Stored | None, new: Stored | None) -> list[Key]:
    return [new.key] if new and _REQUEST in new.raw else []


def _decide(view: ClusterView, key: Key, _now: float) -> list[Operation]:
    workload = view.get(WORKLOAD, *key)
    owner = controller_of(workload) if workload else None
    if workload is None or owner is None or is_finished(workload) or not is_active(workload):
        return []
    job = view.get(JOB, key[0], owner["name"])
    if job is None or not chunk_closing.must_close(job, workload):
        return []
    if job["spec"].get("suspend"):
        return [RequeueAfter(chunk_closing.RECHECK_SECONDS)]
    selector = f"batch.kubernetes.io/controller-uid={uid_of(job)}"
    return [ListObjects(POD, key[0], selector, partial(chunk_closing.close, job, workload))]
