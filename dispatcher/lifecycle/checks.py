"""A reservation that waits for admission checks follows edits to its queue's list of them."""

from collections.abc import Iterable

from dispatcher.api.kinds import ADMISSION_CHECK
from dispatcher.api.objects import Json
from dispatcher.api.queues import is_dispatch_check, required_checks
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import checks_of, evict, is_placed, set_check
from dispatcher.lifecycle import evictions
from dispatcher.lifecycle.templates import assigned_flavors
from dispatcher.lifecycle.workloads import is_dispatched


def any_dispatches(view: ClusterView, names: Iterable[str]) -> bool:
    return any(is_dispatch_check(view.get(ADMISSION_CHECK, "", name)) for name in names)


def follow_queue_checks(view: ClusterView, workload: Json, now: float) -> None:
    _, cluster_queue = evictions.queues_of(view, workload)
    if cluster_queue is None or is_placed(workload):
        return
    required = required_checks(cluster_queue, assigned_flavors(workload))
    present = {check["name"]: check for check in checks_of(workload)}
    if present.keys() == set(required):
        return
    if any_dispatches(view, required) != is_dispatched(workload):
        # `managedBy` cannot change, so the job cannot follow. Back in the queue, it is told so.
        message = "The queue's dispatch check was added or removed"
        evict(workload, evictions.ADMISSION_CHECK, message, now)
        return
    for name in required:
        if name not in present:
            present[name] = {"name": name}
            set_check(present[name], "Pending", "", now)
    workload["status"]["admissionChecks"] = [present[name] for name in dict.fromkeys(required)]
