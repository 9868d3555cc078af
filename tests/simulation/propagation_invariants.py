"""The promises of docs/users/propagation.md and docs/operators/worker-set-up.md."""

from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import CLUSTER_QUEUE, SECRET, SERVICE
from dispatcher.api.objects import annotations_of, labels_of, name_of, uid_of
from dispatcher.integrations.references import Reference, references_of
from dispatcher.multicluster.clusters.worker_quotas import amount_of, quotas_in
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from tests.simulation.invariants import require
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE
from tests.simulation.shares import SharesReferee

_SET_UP_KINDS = (kinds.NAMESPACE, kinds.LOCAL_QUEUE)


class TravelReferee:
    def __init__(self, world):
        self._world, self._plan = world, world.scenario.propagation
        self._content = {}
        self._homes = {}
        self._disturbed = set()
        """Workloads whose snapshot or copy a user has deleted."""
        self._config_edited = False
        self._shares = self._plan.stated_quota and SharesReferee(world)
        for kind in PROPAGATED_KINDS:
            world.manager.watchers[kind].append(partial(self._note_deletion, world.manager))
        world.manager.watchers[CLUSTER_QUEUE].append(self._queue_changed)
        world.manager.watchers[kinds.MULTIKUEUE_CONFIG].append(self._config_changed)
        for worker in world.workers.values():
            worker.kubelet.on_start.append(partial(self._pod_started, worker))
            for kind in (*PROPAGATED_KINDS, *_SET_UP_KINDS):
                worker.watchers[kind].append(partial(self._changed, worker, kind))

    def find_unfinished(self):
        world = self._world
        for worker in world.workers.values():
            for obj in (obj for kind in PROPAGATED_KINDS for obj in worker.all(kind)):
                if keys.ORIGIN in labels_of(obj):
                    return "no leftovers", worker.name, "still has", obj["kind"], name_of(obj)
        if self._plan.stated_quota:
            total = sum(
                _cpus(each.get(CLUSTER_QUEUE, "", QUEUE)) for each in world.workers.values()
            )
            if (quota := _cpus(world.manager.get(CLUSTER_QUEUE, "", QUEUE))) != total:
                return "quota follows the workers", "it is", quota, "and theirs is", total
            return self._shares.find_unfinished()
        return None

    def _note_deletion(self, cluster, old, new):
        if new is None and cluster.writer == "user":
            self._disturbed.add(labels_of(old).get(keys.WORKLOAD_UID))

    def _config_changed(self, old, new):
        self._config_edited |= old is not None and name_of(old) == CHECK

    def _queue_changed(self, old, new):
        """The first write replaces the quota that was stated by hand."""
        follows = old and name_of(old) == QUEUE and keys.WORKER_QUOTAS in annotations_of(old)
        if follows and not self._config_edited:
            least = sum(self._world.quotas[name] for name in self._world.workers) * 1000
            kept = _cpus(new) >= min(_cpus(old), least)
            require(kept, "an outage shrinks no quota", _cpus(old), "became", _cpus(new))

    def _changed(self, worker, kind, old, new):
        self._note_deletion(worker, old, new)
        if not worker.writer.startswith("manager"):
            return
        if old is not None:
            ours = kind in PROPAGATED_KINDS and keys.MANAGER_ID in labels_of(old)
            require(ours, "ours only", kind.name, name_of(old), "on", worker.name, "was touched")
        elif kind in _SET_UP_KINDS:
            require(
                worker.name in self._plan.set_up, "ours only", worker.name, "was set up unasked"
            )
        elif kind is SECRET:
            allowed = self._plan.secret == "labelled" and worker.name not in self._plan.untrusted
            require(allowed, "secrets stay", name_of(new), "reached", worker.name)

    def _pod_started(self, worker, pod):
        uid, run = pod.labels[keys.WORKLOAD_UID], self._world.referee.run_of_pod(worker, pod)
        # Someone who deletes a copy on the worker can hide from the manager that its job has run.
        array = pod.labels.get(keys.ARRAY_UID)
        require(not array or self._plan.claim != "undeclared", "a claim has one home", "is spread")
        if self._plan.claim in ("undeclared", "scratch") and not (run.tampered or array):
            home = self._homes.setdefault(uid, run)
            returned = home.worker == worker.name or home.tampered
            require(returned, "a job returns to its storage", run, "follows", home)
        if self._plan.claim == "undeclared" and not run.tampered:
            first = self._homes.setdefault("the claim's", run)
            require(
                first.worker == worker.name or first.tampered,
                "a claim has one home",
                run,
                "follows",
                first,
            )
        if run.phase != "Placed" or run.tampered or {uid, array or uid} & self._disturbed:
            return
        needs = list(references_of([pod.job["spec"]["template"]]))
        if self._plan.service:
            needs.append(Reference(SERVICE, name_of(pod.job)))
        for kind, name in needs:
            found = worker.get(kind, NAMESPACE, name)
            require(found, "needs come first", run, "starts without", kind.name, name)
            if keys.ORIGIN not in labels_of(found):
                continue
            its_own = found["metadata"]["ownerReferences"][0]["uid"] == run.remote_uid
            require(its_own, "needs come first", run, "starts with another's", uid_of(found))
            first = self._content.setdefault((array or uid, kind), found.get("data"))
            require(found.get("data") == first, "content stays", run, "sees another", kind.name)


def _cpus(cluster_queue):
    return sum(amount_of(quota, "nominalQuota") for _, quota in quotas_in(cluster_queue))
