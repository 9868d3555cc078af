from dispatcher.api import keys
from dispatcher.api.kinds import JOB, PRIORITY_CLASS, WORKLOAD, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import annotations_of
from dispatcher.jobframework.handlers import jobs_to_reconcile
from tests.unit.jobframework.world import BATCH_JOB, KEY, World

HIGH = {keys.PRIORITY_CLASS: "high"}


def priority(world):
    spec = world.workload["spec"]
    return spec["priority"], spec.get("priorityClassRef", {}).get("name")


def define(world, kind, name, **fields):
    """Decides only if the change would wake the Job."""
    defined = world.add(kind, name, **fields)
    if jobs_to_reconcile(world.view, BATCH_JOB, kind, None, defined) == [KEY]:
        world.settle()


def test_the_label_rules_then_the_pods_class_then_the_global_default():
    world = World()
    world.submit()
    assert priority(world) == (0, None)
    define(world, PRIORITY_CLASS, "usual", value=1, globalDefault=True)
    assert priority(world) == (1, "usual")
    world.edit(JOB, {"spec": {"template": {"spec": {"priorityClassName": "pods"}}}})
    define(world, PRIORITY_CLASS, "pods", value=2)
    assert priority(world) == (2, "pods")
    world.edit(JOB, {"metadata": {"labels": HIGH}})
    assert annotations_of(world.workload)[keys.MISSING_PRIORITY_CLASS] == "high"
    define(world, WORKLOAD_PRIORITY_CLASS, "high", value=3)
    assert priority(world) == (3, "high")
    assert keys.MISSING_PRIORITY_CLASS not in annotations_of(world.workload)


def test_a_running_job_follows_a_new_class_but_its_reference_waits_for_the_release():
    world = World()
    world.submit()
    world.admit()
    define(world, WORKLOAD_PRIORITY_CLASS, "high", value=3)
    world.edit(JOB, {"metadata": {"labels": HIGH}})
    define(world, WORKLOAD_PRIORITY_CLASS, "high", value=4)
    assert (priority(world), world.running) == ((4, None), True)
    world.preempt()
    world.settle()
    assert priority(world) == (4, "high")


def test_a_priority_set_by_hand_stands_until_the_class_changes():
    world = World()
    define(world, WORKLOAD_PRIORITY_CLASS, "high", value=3)
    world.submit(labels=HIGH)
    world.edit(WORKLOAD, {"spec": {"priority": 50}})
    assert priority(world) == (50, "high")
    define(world, WORKLOAD_PRIORITY_CLASS, "high", value=4)
    assert priority(world) == (4, "high")


def test_a_hand_made_workload_keeps_its_priority_until_its_class_changes():
    world = World()
    world.add(WORKLOAD_PRIORITY_CLASS, "high", value=3)
    reference = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "high"}
    world.add(WORKLOAD, "w", spec={"podSets": [], "priority": 50, "priorityClassRef": reference})
    world.settle()
    assert priority(world) == (50, "high")
    world.edit(WORKLOAD_PRIORITY_CLASS, {"value": 4})
    assert priority(world) == (4, "high")
