"""Detects that a cluster was restored, by keeping part of its history on the other clusters.

While jobs are being dispatched, the leader writes a rising timestamp to a Lease on its own cluster,
and then copies it to a Lease on each worker. Its own Lease also lists each worker's latest.

- A worker with a stamp that the manager's Lease never had shows that the manager was restored.
- A worker with an older stamp than it is listed with has been restored itself.

Each finding is stored by a compare-and-swap on the Lease of the restored cluster, so a stale cache
cannot cause a false one.
"""

from dataclasses import asdict, dataclass, field, replace
from itertools import chain

import orjson

from dispatcher.api.actions import Action, Create, Patch, RequeueAfter, Write
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import Json, Key, annotations_of
from dispatcher.api.types import Lease
from dispatcher.multicluster.core.view import DispatchView, WorkerState

MANAGER_LEASE = "kfleet-history"
CLOCK_MARGIN = 2.0
"""How far the API server's clock, which dates a job, may be ahead of the manager's."""

_ANNOTATION = "kfleet.io/history"
_SHAPE = {"change": str, "gaps": [list], "workers": dict}
_GAPS_KEPT = 8
_WORKER_WRITES_PER_SECOND = 10
_TICK = 0.001


@dataclass(frozen=True, slots=True)
class Stamps:
    """The content of a Lease. A worker's has only the first two fields."""

    stamp: float = 0.0
    restored: float = 0.0
    """Identifies the latest restore, or is 0. On the manager, no later job was in the snapshot."""
    leader: float = 0.0
    """When the leader that wrote this began to lead."""
    change: str = ""
    """The last change to a dispatched Workload that came before the stamp."""
    gaps: list[tuple[float, float]] = field(default_factory=list)
    """Intervals with no stamp, each from one leader's last stamp to the next leader's first."""
    workers: dict[str, float] = field(default_factory=dict)
    """By worker: the latest stamp that it is known to have had."""

    def lacks(self, stamp: float) -> bool:
        """Whether this Lease's history never had that stamp."""
        return stamp > self.stamp or any(start < stamp < end for start, end in self.gaps)


_NONE = Stamps()


def read_stamps(lease: Lease | None) -> Stamps:
    """Returns the Lease's stamps. A missing or malformed annotation gives empty ones."""
    record = parse_json(annotations_of(lease or {}).get(_ANNOTATION, ""), _SHAPE)
    if record is None:
        return _NONE
    stamp, restored, leader = (
        record.get("stamp"),
        record.get("restored", 0),
        record.get("leader", 0),
    )
    gaps, workers = record.get("gaps", []), record.get("workers", {})
    times = chain((stamp, restored, leader), workers.values(), *gaps)
    if any(type(time) not in (int, float) for time in times) or any(len(gap) != 2 for gap in gaps):
        return _NONE
    return Stamps(
        float(stamp),
        float(restored),
        float(leader),
        record.get("change", ""),
        [(float(start), float(end)) for start, end in gaps],
        {name: float(time) for name, time in workers.items()},
    )


def manager_stamps(view: DispatchView) -> Stamps:
    return view.manager.read(LEASE, view.settings.namespace, MANAGER_LEASE, read_stamps) or _NONE


def worker_stamps(view: DispatchView, worker: WorkerState) -> Stamps:
    return worker.cluster.read(LEASE, *_worker_lease(view), read_stamps) or _NONE


def manager_restore(view: DispatchView) -> float:
    """Returns the time that identifies the manager's latest restore, or 0 if there was none."""
    return manager_stamps(view).restored


def worker_restore(view: DispatchView, worker: WorkerState) -> float:
    """Returns the time that identifies the worker's latest restore, or 0 if there was none."""
    return max(worker_stamps(view, worker).restored, worker.restored_at)


def shows_a_new_restore(old: Lease | None, new: Lease | None) -> bool:
    return read_stamps(old).restored != read_stamps(new).restored


def forgotten_stamps(view: DispatchView) -> list[float]:
    """The workers' stamps that show a restore of the manager which is not yet recorded."""
    if not view.manager.synced(LEASE):
        return []
    own = manager_stamps(view)
    stamps = (worker_stamps(view, worker).stamp for worker in view.workers.values())
    return [stamp for stamp in stamps if own.lacks(stamp)]


def is_behind(view: DispatchView, worker: WorkerState) -> bool:
    """Whether the worker lacks a stamp that it once had, and its restore is not yet recorded."""
    listed = manager_stamps(view).workers.get(worker.name, 0.0)
    return worker.cluster.synced(LEASE) and worker_stamps(view, worker).stamp < listed


def decide_manager_stamp(view: DispatchView, name: str, now: float) -> list[Action]:
    """Advances the stamp on the manager's Lease, and records a restore that the workers reveal."""
    old, forgotten = manager_stamps(view), forgotten_stamps(view)
    new = replace(old, workers=_received(view, old))
    is_new_leader = old.leader != view.leading_since
    if forgotten or is_new_leader or view.last_change not in ("", old.change):
        stamp = _later(now, old.stamp, *forgotten)
        new = replace(new, stamp=stamp, leader=view.leading_since, change=view.last_change)
    if forgotten:
        # A forgotten stamp was written after the snapshot, so every restored job is older.
        restored = _later(max(forgotten) + CLOCK_MARGIN, old.restored)
        gaps = [gap for gap in old.gaps if not any(gap[0] < lost < gap[1] for lost in forgotten)]
        new = replace(new, restored=restored, gaps=gaps)
    elif is_new_leader:
        new = replace(new, gaps=[*old.gaps, (old.stamp, new.stamp)][-_GAPS_KEPT:])
    if new == old or not view.manager.synced(LEASE):
        return [_next_check(view)]
    key = (view.settings.namespace, name)
    return [_write(key, view.manager.get(LEASE, *key), new), _next_check(view)]


def decide_worker_stamp(view: DispatchView, worker_name: str, now: float) -> list[Action]:
    """Copies the manager's stamp to a worker, and records a restore of that worker."""
    worker, own = view.worker(worker_name), manager_stamps(view)
    old = worker_stamps(view, worker)
    # A stamp that the manager lacks is evidence, and stays until the manager has recorded it.
    if not (worker.healthy and worker.cluster.synced(LEASE)) or own.lacks(old.stamp):
        return [_next_check(view)]
    restored = worker_restore(view, worker)
    new = Stamps(own.stamp, _later(now, restored) if is_behind(view, worker) else restored)
    if new == old:
        return [_next_check(view)]
    key = _worker_lease(view)
    return [_write(key, worker.cluster.get(LEASE, *key), new), _next_check(view)]


def record_witnessed_restore(view: DispatchView, live: Lease | None, now: float) -> Write | None:
    """Records a restore that this replica's watches saw. Its caches hold the earlier state."""
    seen, old = manager_stamps(view), read_stamps(live)
    if old.restored > max(seen.stamp, seen.restored):
        return None  # Another replica has recorded it.
    stamp = _later(now, old.stamp, seen.stamp, seen.restored)
    new = replace(old, stamp=stamp, restored=stamp)
    return _write((view.settings.namespace, MANAGER_LEASE), live, new)


def _received(view: DispatchView, own: Stamps) -> dict[str, float]:
    return {
        name: stamp
        for name, worker in view.workers.items()
        if (stamp := max(own.workers.get(name, 0.0), worker_stamps(view, worker).stamp))
    }


def _worker_lease(view: DispatchView) -> Key:
    return view.settings.namespace, f"{MANAGER_LEASE}-{view.settings.manager_id}"


def _later(now: float, *earlier: float) -> float:
    return round(max(now, max(earlier) + _TICK), 3)


def _next_check(view: DispatchView) -> RequeueAfter:
    return RequeueAfter(max(1.0, len(view.workers) / _WORKER_WRITES_PER_SECOND))


def _write(key: Key, lease: Lease | None, stamps: Stamps) -> Write:
    record = {name: value for name, value in asdict(stamps).items() if value}
    metadata: Json = {"annotations": {_ANNOTATION: orjson.dumps(record).decode()}}
    if lease is not None:
        metadata["resourceVersion"] = lease["metadata"]["resourceVersion"]
        return Patch(LEASE, *key, {"metadata": metadata})
    metadata |= {"namespace": key[0], "name": key[1]}
    header = {"apiVersion": LEASE.api_version, "kind": LEASE.name}
    return Create(LEASE, {**header, "metadata": metadata, "spec": {}})
