from dispatcher.api.kinds import COHORT
from dispatcher.scheduler.objects.quota_report import build_trees
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_cluster_queue, resource_groups

GPU = "nvidia.com/gpu"


def queue(name, used, quota, cohort="", **limits):
    made = build_cluster_queue(name, {GPU: quota}, cohortName=cohort)
    made["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0] |= limits
    resources = [{"name": GPU, "total": str(used)}]
    made["status"] = {"flavorsReservation": [{"name": DEFAULT_FLAVOR, "resources": resources}]}
    return made


def cohort(name, parent="", quota=0):
    spec = {"parentName": parent, "resourceGroups": resource_groups({GPU: quota})}
    return build(COHORT, name, spec=spec)


def table(queues, cohorts=()):
    """Depth, name, nominal, used, borrowed and lent."""
    return [
        (
            branch.depth,
            branch.node.name,
            figures.nominal,
            figures.used,
            figures.borrowed,
            figures.lent,
        )
        for root in build_trees(queues, cohorts)
        for branch in root.walk()
        for figures in branch.figures.values()
    ]


def test_what_is_borrowed_is_lent_in_proportion_to_what_each_may_spare():
    queues = [queue("a", 7, 4, "x"), queue("b", 0, 4, "x"), queue("c", 0, 9, "x", lendingLimit=2)]
    assert table([*queues, queue("alone", 3, 2)]) == [
        (0, "x", 17, 7, 0, 0),
        (1, "a", 4, 7, 3, 0),
        (1, "b", 4, 0, 0, 2),
        (1, "c", 9, 0, 0, 1),
        (0, "alone", 2, 3, 0, 0),
    ]


def test_a_cohorts_own_quota_is_used_first_and_the_rest_crosses_the_tree():
    cohorts = [cohort("top", quota=1), cohort("left", "top"), cohort("right", "top")]
    assert table([queue("a", 6, 2, "left"), queue("b", 1, 8, "right")], cohorts) == [
        (0, "top", 11, 7, 0, 0),
        (1, "left", 2, 6, 4, 0),
        (2, "a", 2, 6, 4, 0),
        (1, "right", 8, 1, 0, 3),
        (2, "b", 8, 1, 0, 3),
    ]


def test_a_cycle_of_cohorts_hides_nothing():
    rows = table([queue("a", 1, 2, "y")], [cohort("x", "y"), cohort("y", "x")])
    assert [row[:2] for row in rows] == [(0, "x"), (1, "y"), (2, "a")]
