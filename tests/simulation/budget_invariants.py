"""What must hold under a budget: no start overshoots it."""

from dispatcher.api import keys
from dispatcher.api.kinds import BUDGET, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.objects import name_of, status_of
from dispatcher.api.placement import read_placement
from dispatcher.api.workloads import is_finished
from tests.simulation.invariants import require
from tests.simulation.manifests import NAMESPACE

INVARIANT = "no budget is overshot"
NAME = "budget"
_TIME_LIMIT = 36_000
"""The budget gives this limit to the jobs. What they really use is small beside it."""


class BudgetReferee:
    """Creates the budget, raises it later, and judges each winner by the objects alone."""

    def __init__(self, world, plan):
        self._world, self._plan, self._pods = world, plan, plan.pods
        manager = world.manager
        for name in world.workers:
            if manager.get(MULTIKUEUE_CLUSTER, "", name) is None:
                manager.create(MULTIKUEUE_CLUSTER, {"metadata": {"name": name}, "spec": {}})
            if plan.in_money:
                prices = {"metadata": {"annotations": {keys.PRICES: "cpu=2"}}}
                manager.patch(MULTIKUEUE_CLUSTER, "", name, prices)
        scope = {"worker": plan.worker} if plan.worker else {"team": NAMESPACE}
        spec = scope | self._limits() | {"defaultTimeLimit": f"{_TIME_LIMIT}s"}
        manager.create(BUDGET, {"metadata": {"name": NAME}, "spec": spec})
        world.heal_after(plan.raised_at, self._raise)
        manager.watchers[WORKLOAD].append(self._workload_changed)

    def _limits(self):
        hours = (self._pods + 0.5) * _TIME_LIMIT / 3600
        return {"cost": 2 * hours} if self._plan.in_money else {"resources": {"cpu": f"{hours}h"}}

    def _raise(self):
        self._world.loop.say("HEALED", "the budget is raised")
        self._pods = 1000
        self._world.manager.patch(BUDGET, "", NAME, {"spec": self._limits()})

    def _covered_pods(self, workload):
        winner = read_placement(workload).winner
        if winner is None or is_finished(workload) or self._plan.worker not in ("", winner.worker):
            return 0
        [pod_set] = workload["spec"]["podSets"]
        spare = sum(entry["count"] for entry in status_of(workload).get("reclaimablePods") or ())
        return min(winner.counts.get(pod_set["name"], pod_set["count"]), pod_set["count"] - spare)

    def _workload_changed(self, old, new):
        if not (old and new) or self._covered_pods(new) <= self._covered_pods(old):
            return
        # A leader cannot know of a write that its predecessor has in flight, and an adopted job is
        # running already.
        is_selected = read_placement(new).winner.sender
        if is_selected and self._world.troubled_until["manager"] < 0:
            pods = sum(map(self._covered_pods, self._world.manager.all(WORKLOAD)))
            require(pods <= self._pods, INVARIANT, name_of(new), "makes", pods, "pods")
