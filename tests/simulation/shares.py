"""The shares of a cohort's queues add up to the workers' whole quota, and never to more."""

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE
from dispatcher.api.objects import clone, name_of
from dispatcher.multicluster.clusters.worker_quotas import amount_of, quotas_in, read_last_seen
from dispatcher.scheduler.objects.read.quota_owners import parent_of
from tests.simulation.invariants import require
from tests.simulation.manifests import NAMESPACE, QUEUE

INVARIANT = "shares add up"
_COHORT = "teams"
_SHARES = {"third": "33.3333", "rest": "66.6667"}


def install_shares(world, plan):
    """Adds two queues with no jobs, whose shares do not come to whole thousandths of a CPU."""
    for name, share in _SHARES.items() if plan.stated_quota else ():
        spec = clone(world.manager.get(CLUSTER_QUEUE, "", QUEUE)["spec"]) | {"cohortName": _COHORT}
        next(quotas_in({"spec": spec}))[1]["nominalQuota"] = "0"
        metadata = {"name": name, "annotations": {keys.QUOTA_SHARE: share}}
        world.manager.create(CLUSTER_QUEUE, {"metadata": metadata, "spec": spec})
        for cluster in world.clusters:
            if cluster.name not in plan.set_up:
                target = {"clusterQueue": name if cluster is world.manager else QUEUE}
                metadata = {"namespace": NAMESPACE, "name": name}
                cluster.create(LOCAL_QUEUE, {"metadata": metadata, "spec": target})


class SharesReferee:
    def __init__(self, world):
        self._world = world
        self._most_seen = 0
        """The most that the manager has seen its workers have."""
        for kind in (CLUSTER_QUEUE, COHORT):
            world.manager.watchers[kind].append(self._changed)

    def find_unfinished(self):
        workers = self._world.workers.values()
        whole = sum(_cpus(worker.get(CLUSTER_QUEUE, "", QUEUE)) for worker in workers)
        if (total := self._total()) != whole:
            return INVARIANT, "the cohort has", total, "of the workers'", whole
        return None

    def _changed(self, _old, new):
        if new and name_of(new) in _SHARES:
            seen = sum(sum(amounts.values()) for amounts in read_last_seen(new).values())
            self._most_seen = max(self._most_seen, seen)
        total = self._total()
        require(total <= self._most_seen, INVARIANT, "the cohort has", total, "of", self._most_seen)

    def _total(self):
        manager = self._world.manager
        owners = (*manager.all(CLUSTER_QUEUE), *manager.all(COHORT))
        return sum(_cpus(owner) for owner in owners if parent_of(owner) == _COHORT)


def _cpus(owner):
    return sum(amount_of(quota, "nominalQuota") for _, quota in quotas_in(owner))
