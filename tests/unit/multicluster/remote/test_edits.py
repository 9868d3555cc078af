from dispatcher.api import keys, kinds
from dispatcher.api.objects import key_of
from dispatcher.jobframework.job.limits import follow_limits
from tests.unit.multicluster.fleet import Fleet
from tests.unit.multicluster.propagation.world import BATCH_JOB


def agents_writes(fleet):
    [copy] = fleet.workers["w1"].all(kinds.WORKLOAD)
    return follow_limits(BATCH_JOB, fleet.job_on("w1"), copy)


def running(**spec):
    fleet = Fleet()
    fleet.edit_job(spec)
    fleet.start_on("w1")
    return fleet


def test_a_changed_or_removed_limit_reaches_the_running_job_and_says_so_until_it_has():
    fleet = running(activeDeadlineSeconds=3600)
    fleet.edit_job({"activeDeadlineSeconds": None, "backoffLimit": 9})
    fleet.settle()
    assert "edit of activeDeadlineSeconds, backoffLimit has not" in fleet.check["message"]
    fleet.perform(fleet.workers["w1"], agents_writes(fleet))
    fleet.settle()
    spec = fleet.job_on("w1")["spec"]
    assert (spec.get("activeDeadlineSeconds"), spec["backoffLimit"]) == (None, 9)
    assert fleet.check["message"] == "Placed on worker w1"
    assert agents_writes(fleet) == []


def test_an_edit_that_is_taken_back_in_time_is_never_applied():
    fleet = running(activeDeadlineSeconds=3600)
    for seconds in (1, 3600):
        fleet.edit_job({"activeDeadlineSeconds": seconds})
        fleet.settle()
    assert agents_writes(fleet) == []


def test_a_limit_that_the_workers_own_policy_has_set_is_left_alone():
    fleet = running()
    fleet.edit_job({"activeDeadlineSeconds": 60}, "w1")
    fleet.edit_job({"backoffLimit": 9})
    fleet.settle()
    fleet.perform(fleet.workers["w1"], agents_writes(fleet))
    assert fleet.job_on("w1")["spec"]["activeDeadlineSeconds"] == 60


def test_the_annotation_can_set_nothing_but_limits():
    fleet = running()
    [copy] = fleet.workers["w1"].all(kinds.WORKLOAD)
    for text in ("[", "[1]", '{"parallelism":9,"backoffLimit":0}'):
        patch = {"metadata": {"annotations": {keys.LIMITS: text}}}
        fleet.workers["w1"].patch(kinds.WORKLOAD, *key_of(copy), patch)
        assert agents_writes(fleet) == []


def test_the_managers_priority_rules_over_an_edit_on_the_worker():
    fleet = running()
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"spec": {"priority": 5}})
    fleet.settle()
    site = fleet.workers["w1"]
    site.patch(kinds.WORKLOAD, *fleet.key, {"spec": {"priority": 1000}})
    fleet.settle()
    assert site.get(kinds.WORKLOAD, *fleet.key)["spec"]["priority"] == 5
