"""Applies a scenario's placement rules, and checks what must then hold."""

from contextlib import suppress
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.objects import key_of, labels_of, name_of, status_of, uid_of
from dispatcher.api.placement import MAX_NOMINATED, read_placement
from dispatcher.api.workloads import checks_of, closed_gates, has_quota, is_finished
from dispatcher.kube.errors import ApiError
from tests.simulation import manifests
from tests.simulation.invariants import require
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE


class Rules:
    """Plays the administrator and any external dispatcher, and referees."""

    def __init__(self, world, placing):
        self._world, self._placing = world, placing
        self._may_preempt = set()
        manager = world.manager
        for kind, name, annotations in (
            (kinds.MULTIKUEUE_CONFIG, CHECK, placing.config),
            (kinds.NAMESPACE, NAMESPACE, placing.namespace),
            (kinds.CLUSTER_QUEUE, QUEUE, placing.queue),
        ):
            manager.patch(kind, "", name, {"metadata": {"annotations": annotations}})
        for name, worker in world.workers.items():
            metadata = {"name": name, "labels": {} if name in placing.abroad else {"near": ""}}
            metadata["annotations"] = {keys.PRICES: placing.prices.get(name, "cpu=0")}
            manager.create(kinds.MULTIKUEUE_CLUSTER, {"metadata": metadata, "spec": {}})
            worker.watchers[kinds.WORKLOAD].append(partial(self._copy_changed, name))
            if name in placing.full:
                worker.create(kinds.WORKLOAD, manifests.urgent_workload("full", world.quotas[name]))
        manager.watchers[kinds.WORKLOAD].append(self._workload_changed)

    def _workload_changed(self, _, new):
        if new is None:
            return
        world, placement = self._world, read_placement(new)
        require(len(placement.nominated) <= MAX_NOMINATED, "twenty at most", placement.nominated)
        for worker in (
            *placement.nominated,
            *([placement.winner.worker] if placement.winner else ()),
        ):
            require(self._placing.allows(worker), "only where allowed", name_of(new), "on", worker)
        self._may_preempt.add((uid_of(new), placement.preempting))
        if self._placing.config.get(keys.STRATEGY) == "external" and _awaits_nominees(new):
            world.loop.within(0.1, self._nominate, key_of(new))
        if self._placing.full and is_finished(new):
            world.loop.after(0, self._make_room)

    def _copy_changed(self, worker, _, new):
        if new and keys.ORIGIN in labels_of(new) and not closed_gates(new):
            chosen = (labels_of(new)[keys.WORKLOAD_UID], worker) in self._may_preempt
            require(chosen, "one victim", name_of(new), "may preempt on", worker, "unchosen")

    def _nominate(self, key):
        manager = self._world.manager
        workload = manager.get(kinds.WORKLOAD, *key)
        if workload and _awaits_nominees(workload):
            manager.writer = "dispatcher"
            patch = {"status": {"nominatedClusterNames": list(self._world.workers)}}
            manager.patch(kinds.WORKLOAD, *key, patch, subresource="status")

    def _make_room(self):
        world = self._world
        if sum(bool(job.result) for job in world.referee.jobs.values()) == len(world.plans):
            for name in self._placing.full:
                world.workers[name].writer = "user"
                with suppress(ApiError):
                    world.workers[name].delete(kinds.WORKLOAD, NAMESPACE, "full")


def _awaits_nominees(workload):
    """What a dispatcher that was written for Kueue goes by."""
    status = status_of(workload)
    pending = any(check["state"] == "Pending" for check in checks_of(workload))
    named = status.get("clusterName") or status.get("nominatedClusterNames")
    return pending and has_quota(workload) and not (named or is_finished(workload))
