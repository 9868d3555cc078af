"""Keeps the quota of the manager's ClusterQueues in step with the workers'."""

from functools import partial
from weakref import WeakKeyDictionary

from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    CLUSTER_QUEUE,
    COHORT,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
)
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.queues import holds_remainder
from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.declaration import (
    Controller,
    Watch,
    WorkerHealth,
)
from dispatcher.controller.informer import Informer
from dispatcher.multicluster.clusters.remainders import by_remainder, decide_remainder
from dispatcher.multicluster.clusters.stated_quota import decide_quota
from dispatcher.multicluster.clusters.worker_quotas import WorkerQueues
from manager.clusters.registry import Worker, Workers

_QUEUE_KINDS = (CLUSTER_QUEUE, LOCAL_QUEUE)
_BATCH_SECONDS = 0.2
"""Changes are gathered for this long, so that one `kubectl apply` on a worker is one write here."""


def stated_quota_controller(view: ClusterView, workers: Workers) -> Controller[str]:
    """A key is the name of a ClusterQueue on the manager."""
    problems: WeakKeyDictionary[Informer, tuple[bool, bool]] = WeakKeyDictionary()

    def queues_of(name: str) -> WorkerQueues:
        worker = workers.get(name)
        if worker is None or worker.health.state != "healthy":
            return WorkerQueues(ClusterView(), "not active")
        return WorkerQueues(worker.cluster.view, _why_unreadable(worker))

    def all_queues(*_: object) -> list[str]:
        return [stored.key[1] for stored in view.store(CLUSTER_QUEUE)]

    def own_queue_edited(old: Stored | None, new: Stored | None) -> list[str]:
        return [new.key[1]] if new and _without_status(old) != _without_status(new) else []

    def edited(old: Stored | None, new: Stored | None) -> list[str]:
        return all_queues() if _without_status(old) != _without_status(new) else []

    def remainder_edited(old: Stored | None, new: Stored | None) -> list[str]:
        changed = new or old
        members = view.store(CLUSTER_QUEUE).keys_in(by_remainder, changed.key[1]) if changed else []
        return [name for _, name in members] if _without_status(old) != _without_status(new) else []

    def readability_changed(informer: Informer) -> list[str]:
        previous = problems.get(informer)
        problems[informer] = _is_forbidden(informer), informer.store.synced
        return all_queues() if problems[informer] != previous else []

    inputs = (LOCAL_QUEUE, ADMISSION_CHECK, MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG)
    return Controller(
        "stated quota",
        partial(decide_quota, view, queues_of),
        [
            Watch(CLUSTER_QUEUE, own_queue_edited),
            Watch(COHORT, remainder_edited, replay=False),
            *(Watch(kind, edited, delay=_BATCH_SECONDS, replay=False) for kind in inputs),
            *(
                Watch(
                    kind,
                    edited,
                    on_workers=True,
                    optional=True,
                    on_state=readability_changed,
                    delay=_BATCH_SECONDS,
                )
                for kind in _QUEUE_KINDS
            ),
            WorkerHealth(all_queues, _BATCH_SECONDS),
        ],
        concurrency=2,
    )


def remainder_controller(view: ClusterView) -> Controller[str]:
    """A key is the name of the Cohort that holds, or would hold, one cohort's remainder."""

    def all_remainders() -> list[str]:
        wanted = {
            name for stored in view.store(CLUSTER_QUEUE) for name in stored.read(by_remainder)
        }
        present = {stored.key[1] for stored in view.store(COHORT) if stored.read(holds_remainder)}
        return sorted(wanted | present)

    def queue_edited(old: Stored | None, new: Stored | None) -> list[str]:
        if _without_status(old) == _without_status(new):
            return []
        return [name for stored in (old, new) if stored for name in stored.read(by_remainder)]

    def edited(old: Stored | None, new: Stored | None) -> list[str]:
        return all_remainders() if _without_status(old) != _without_status(new) else []

    return Controller(
        "quota remainders",
        partial(decide_remainder, view),
        [
            Watch(CLUSTER_QUEUE, queue_edited, delay=_BATCH_SECONDS),
            Watch(COHORT, edited),
            *(
                Watch(kind, edited, delay=_BATCH_SECONDS, replay=False)
                for kind in (ADMISSION_CHECK, MULTIKUEUE_CONFIG)
            ),
        ],
        concurrency=2,
    )


def _is_forbidden(informer: Informer) -> bool:
    return informer.problem is not None and informer.problem.status == 403


def _why_unreadable(worker: Worker) -> str:
    for kind in _QUEUE_KINDS:
        informer = worker.cluster.informers[kind]
        if _is_forbidden(informer):
            return f"the manager may not list and watch its {kind.plural}"
        if not informer.store.synced:
            return f"its {kind.plural} have not been listed yet"
    return ""


def _without_status(stored: Stored | None) -> object:
    obj = stored and stored.load()
    return obj and (obj.get("spec"), labels_of(obj), annotations_of(obj))
