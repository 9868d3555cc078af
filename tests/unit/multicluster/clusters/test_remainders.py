"""What rounding takes from the shares goes to their cohort."""

import math
from fractions import Fraction
from random import Random

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, Patch
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT, LOCAL_QUEUE, MULTIKUEUE_CONFIG
from dispatcher.api.objects import clone, name_of
from dispatcher.api.validation.queues import check_cohort
from dispatcher.multicluster.clusters.remainders import (
    Portion,
    decide_remainder,
    remainder_name,
    remainders_of,
)
from dispatcher.multicluster.clusters.stated_quota import decide_quota
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.objects.quota_report import build_trees
from dispatcher.scheduler.objects.read.quota_owners import read_quota_owner
from kfleet.sandbox.manifests import build, resource_groups
from tests.simulation.manifests import CHECK, NAMESPACE, QUEUE
from tests.unit.multicluster.clusters.test_stated_quota import Fleet, view_of

GPU = FlavorResource("flavor", "gpu")
REMAINDER = remainder_name("fleet")


def groups(*quotas):
    """Each group is {flavor: {resource: quota}}."""
    return [
        {
            "coveredResources": list(next(iter(group.values()))),
            "flavors": [
                {
                    "name": flavor,
                    "resources": [{"name": r, "nominalQuota": str(q)} for r, q in amounts.items()],
                }
                for flavor, amounts in group.items()
            ],
        }
        for group in quotas
    ]


class Teams(Fleet):
    """Teams t0, t1 and so on share the GPUs of the workers."""

    def __init__(self, shares, **gpus):
        super().__init__(None, **gpus)
        for worker, count in gpus.items():
            self.offer(worker, {"flavor": {"gpu": count}})
        self.teams = [f"t{number}" for number in range(len(shares))]
        spec = self.manager.get(CLUSTER_QUEUE, "", QUEUE)["spec"]
        spec = spec | {"cohortName": "fleet", "resourceGroups": groups({"flavor": {"gpu": 0}})}
        for team, share in zip(self.teams, shares, strict=True):
            metadata = {"name": team, "annotations": {keys.QUOTA_SHARE: str(share)}}
            self.manager.create(CLUSTER_QUEUE, {"metadata": metadata, "spec": clone(spec)})
            for server in (self.manager, *self.workers.values()):
                target = {"clusterQueue": team if server is self.manager else QUEUE}
                server.create(LOCAL_QUEUE, build(LOCAL_QUEUE, team, NAMESPACE, spec=target))

    def offer(self, worker, *quotas):
        patch = {"spec": {"resourceGroups": groups(*quotas)}}
        self.workers[worker].patch(CLUSTER_QUEUE, "", QUEUE, patch)

    def edit(self, team, **spec):
        self.manager.patch(CLUSTER_QUEUE, "", team, {"spec": spec})

    def step(self, name):
        """Runs one decision, and returns whether it asked for anything."""
        view = view_of(self.manager)
        view.store(COHORT).synced = True
        if name == REMAINDER:
            actions = decide_remainder(view, name, 0.0)
        else:
            actions = decide_quota(view, self._queues_of, name, 0.0)
        for action in actions:
            match action:
                case Create(kind, body):
                    self.manager.create(kind, body)
                case Patch(kind, _, _, patch, subresource):
                    self.manager.patch(kind, "", name, patch, subresource=subresource)
                case Delete(kind):
                    self.manager.delete(kind, "", name)
        return bool(actions)

    def settle(self):
        for _ in range(6):
            if not [name for name in (*self.teams, REMAINDER) if self.step(name)]:
                return self
        raise AssertionError("the quotas do not settle")

    def own(self, kind, name):
        found = self.manager.get(kind, "", name)
        quotas = read_quota_owner(found).quotas if found else {}
        return {key: quota.nominal for key, quota in quotas.items() if quota.nominal}

    @property
    def gpus(self):
        """Each team's, and then the remainder."""
        owners = (*((CLUSTER_QUEUE, team) for team in self.teams), (COHORT, REMAINDER))
        return [self.own(*owner).get(GPU, 0) for owner in owners]


def five_teams():
    return Teams([30, 20, 20, 20, 10], a=3, b=1)


def test_four_gpus_among_five_teams_stay_four():
    fleet = five_teams().settle()
    assert fleet.gpus == [1, 0, 0, 0, 0, 3]
    assert fleet.manager.get(COHORT, "", REMAINDER)["spec"]["parentName"] == "fleet"


def test_the_report_shows_the_remainder_as_the_cohorts_own():
    manager = five_teams().settle().manager
    root, _ = build_trees(manager.all(CLUSTER_QUEUE), manager.all(COHORT))
    rows = {branch.node.name: branch.figures[GPU].nominal for branch in root.walk()}
    assert rows == {"fleet": 4, "t0": 1, "t1": 0, "t2": 0, "t3": 0, "t4": 0}


def test_there_is_no_cohort_object_while_nothing_is_left_over():
    fleet = five_teams().settle()
    fleet.offer("b", {"flavor": {"gpu": 7}})
    assert fleet.settle().gpus == [3, 2, 2, 2, 1, 0]
    assert not fleet.manager.all(COHORT)


@pytest.mark.parametrize(("name", "remainder"), [("fleet", 3), (REMAINDER, 9)])
def test_a_cohort_that_an_administrator_wrote_stays_as_it_is(name, remainder):
    fleet = five_teams()
    spec = {"parentName": "all", "resourceGroups": resource_groups({"gpu": 9})}
    spec["resourceGroups"][0]["flavors"][0]["name"] = "flavor"
    fleet.manager.create(COHORT, build(COHORT, name, spec=spec))
    before = clone(fleet.manager.get(COHORT, "", name))
    assert fleet.settle().gpus == [1, 0, 0, 0, 0, remainder]
    assert fleet.manager.get(COHORT, "", name) == before


def test_an_edit_of_the_remainder_is_undone():
    fleet = five_teams().settle()
    spec = {"parentName": "other", "resourceGroups": groups({"flavor": {"gpu": 50}})}
    fleet.manager.patch(COHORT, "", REMAINDER, {"spec": spec})
    assert fleet.settle().gpus[-1] == 3
    assert fleet.manager.get(COHORT, "", REMAINDER)["spec"]["parentName"] == "fleet"


def test_a_team_or_a_worker_that_leaves_takes_its_part_along_but_an_outage_does_not():
    fleet = five_teams().settle()
    fleet.down.add("b")
    assert fleet.settle().gpus == [1, 0, 0, 0, 0, 3]
    fleet.manager.patch(MULTIKUEUE_CONFIG, "", CHECK, {"spec": {"clusters": ["a"]}})
    assert fleet.settle().gpus == [0, 0, 0, 0, 0, 3]
    fleet.manager.delete(CLUSTER_QUEUE, "", "t0")
    assert fleet.settle().gpus[-1] == 2
    fleet.edit("t1", cohortName=None)
    assert fleet.settle().gpus[-1] == 1
    fleet.annotate({keys.QUOTA_SHARE: "a fifth"}, name="t2")
    assert fleet.settle().gpus[-1] == 0


def test_nothing_is_written_before_the_cohorts_have_been_listed():
    fleet = five_teams().settle()
    fleet.manager.delete(COHORT, "", REMAINDER)
    assert decide_remainder(view_of(fleet.manager), REMAINDER, 0.0) == []


def test_queues_that_group_their_resources_differently_get_one_valid_cohort():
    fleet = Teams([50, 50], a=0)
    fleet.offer("a", {"x": {"gpu": 3, "tpu": 1}, "y": {"gpu": 5, "tpu": 0}})
    fleet.edit("t0", resourceGroups=groups({f: {"gpu": 0, "tpu": 0} for f in "xy"}))
    fleet.edit("t1", resourceGroups=groups({f: {"gpu": 0} for f in "yz"}, {"x": {"tpu": 0}}))
    assert fleet.settle().own(COHORT, REMAINDER) == {("y", "gpu"): 1, ("x", "tpu"): 1}
    assert not list(check_cohort(fleet.manager.get(COHORT, "", REMAINDER), {}))


def test_the_name_of_a_remainder_is_valid_for_the_longest_cohort():
    names = [name_of(build(COHORT, remainder_name("a" * 252 + last))) for last in "bc"]
    assert len(set(names)) == 2 and max(map(len, names)) <= 253


def test_a_quota_that_is_held_above_its_share_uses_up_the_remainder():
    half = Portion(GPU, Fraction(3, 2), 1)
    assert remainders_of([half, half]) == {GPU: 1}
    assert remainders_of([half, Portion(GPU, Fraction(3, 2), 2)]) == {}


@pytest.mark.parametrize("seed", range(25))
def test_in_any_order_of_decisions_the_sum_reaches_what_the_shares_give_and_never_passes_it(seed):
    random = Random(seed)
    cuts = sorted(random.choices(range(101), k=random.randint(1, 5)))
    shares = [high - low for low, high in zip([0, *cuts], [*cuts, 100], strict=True)]
    gpus = {"a": random.randint(0, 9), "b": random.randint(0, 9)}
    fleet, before = Teams(shares, **gpus), 0
    for _ in range(6):
        whole = sum(gpus.values())
        given = whole * sum(shares) // 100
        for _ in range(15):
            fleet.step(random.choice([*fleet.teams, REMAINDER]))
            assert sum(fleet.gpus) <= max(before, given)
        *teams, remainder = fleet.settle().gpus
        assert teams == [math.floor(Fraction(whole * share, 100)) for share in shares]
        assert (before := sum(teams) + remainder) == given
        if random.random() < 0.5:
            worker = random.choice("ab")
            gpus[worker] = random.randint(0, 9)
            fleet.offer(worker, {"flavor": {"gpu": gpus[worker]}})
        else:
            team = random.randrange(len(shares))
            shares[team] = random.randint(0, 100 - sum(shares) + shares[team])
            fleet.annotate({keys.QUOTA_SHARE: str(shares[team])}, name=fleet.teams[team])
