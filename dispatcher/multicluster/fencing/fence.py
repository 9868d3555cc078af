"""The manager's half of fencing: a Lease on each worker, renewed by compare-and-swap.

The remote objects of a job with the `fence` policy carry the Lease's epoch. When the Lease lapses,
the worker's agent closes the epoch and stops its jobs (`fence_agent`). So once the manager has not
renewed for long enough, it knows that they have stopped without being able to ask.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, RequeueAfter, update
from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import annotations_of, editable, labels_of, name_of
from dispatcher.api.placement import Winner
from dispatcher.api.types import Lease
from dispatcher.jobframework.edits import set_annotation
from dispatcher.multicluster.core.view import DispatchView, WorkerState

AGENT_LEASE = "kfleet-heartbeat"
CLOSED = "kfleet.io/fence-closed"
_LONGEST_RENEWAL_INTERVAL = 5.0


def lease_name(manager_id: str) -> str:
    return f"kfleet-fence-{manager_id}"


def open_epoch(lease: Lease | None) -> str | None:
    """Returns the Lease's epoch, or None if there is no Lease or the agent has closed it."""
    if lease is None or CLOSED in annotations_of(lease):
        return None
    return labels_of(lease).get(keys.FENCE_EPOCH)


def epoch_on(view: DispatchView, worker: WorkerState) -> str | None:
    return open_epoch(_lease_on(view, worker, lease_name(view.settings.manager_id)))


def has_live_agent(view: DispatchView, worker: WorkerState) -> bool:
    heartbeat = _lease_on(view, worker, AGENT_LEASE)
    if heartbeat is None or worker.agent_seen is None:
        return False
    duration = heartbeat["spec"].get("leaseDurationSeconds", 0)
    return view.uptime - worker.agent_seen < duration


def observe_lease(view: DispatchView, worker: WorkerState, old: Lease | None, new: Lease) -> bool:
    """Records when a Lease changed. Returns whether fenced jobs must be reconciled again."""
    if name_of(new) == AGENT_LEASE:
        was_live = has_live_agent(view, worker)
        # Only a change proves that the agent is alive. The Lease outlasts an agent that died.
        if old is not None and old["spec"] != new["spec"]:
            worker.agent_seen = view.uptime
        return was_live != has_live_agent(view, worker) or old is None
    if name_of(new) != lease_name(view.settings.manager_id):
        return False
    worker.fence_renewed = view.uptime
    return open_epoch(old) != open_epoch(new)


def decide_renewal(view: DispatchView, worker_name: str, now: float) -> list[Action]:
    """Renews the worker's fencing Lease when that is due, and opens a new epoch if it is closed."""
    worker, settings = view.worker(worker_name), view.settings
    interval = min(settings.fence_seconds / 4, _LONGEST_RENEWAL_INTERVAL)
    if not worker.healthy or _lease_on(view, worker, AGENT_LEASE) is None:
        return [RequeueAfter(interval)]
    name = lease_name(settings.manager_id)
    lease = _lease_on(view, worker, name)
    due = worker.fence_renewed + interval - view.uptime
    if open_epoch(lease) is not None and due > 0:
        return [RequeueAfter(due)]

    empty: Lease = {
        "apiVersion": LEASE.api_version,
        "kind": LEASE.name,
        "metadata": {"name": name, "namespace": settings.namespace},
    }
    renewed = editable(lease or empty)
    renewed["spec"] = {
        "holderIdentity": settings.origin,
        "leaseDurationSeconds": settings.fence_seconds,
        "renewTime": format_micro_time(now),
    }
    if open_epoch(lease) is None:
        renewed["metadata"]["labels"] = settings.ownership_labels | {
            keys.FENCE_EPOCH: _next_epoch(lease, now)
        }
        set_annotation(renewed, CLOSED, None)
    write = [Create(LEASE, renewed)] if lease is None else update(LEASE, lease, renewed)
    return [*write, RequeueAfter(interval)]


def seconds_until_fenced(
    view: DispatchView, worker: WorkerState, winner: Winner, grace: float
) -> float:
    """Returns how long until the agent has certainly stopped the winner's pods.

    The wait has two Lease durations, because one renewal may arrive a whole duration late.
    """
    settings = view.settings
    duration = max(winner.fence_seconds, settings.fence_seconds)
    wait = max(settings.worker_lost_timeout, 2 * duration + grace + settings.fence_margin)
    return worker.fence_renewed + wait - view.uptime


def _next_epoch(lease: Lease | None, now: float) -> str:
    # Taken from the clock, so that a Lease that was deleted does not bring an old epoch back.
    previous = labels_of(lease).get(keys.FENCE_EPOCH, "") if lease else ""
    return str(max(int(now * 1000), int(previous) + 1 if previous.isdecimal() else 0))


def _lease_on(view: DispatchView, worker: WorkerState, name: str) -> Lease | None:
    return worker.cluster.get(LEASE, view.settings.namespace, name)
