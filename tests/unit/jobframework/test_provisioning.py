import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    JOB,
    POD_TEMPLATE,
    PROVISIONING_REQUEST,
    PROVISIONING_REQUEST_CONFIG,
    WORKLOAD,
)
from dispatcher.api.objects import annotations_of, editable, key_of, name_of
from dispatcher.api.workloads import checks_of, is_active, is_admitted
from dispatcher.jobframework.policy.submission import submission_problems
from dispatcher.jobframework.provisioning import requests
from dispatcher.jobframework.provisioning.checks import MADE_KINDS, decide_check
from dispatcher.jobframework.provisioning.decision import (
    CreateForCheck,
    decide_provisioning,
    show_refusal,
)
from dispatcher.jobframework.workload.requeue import holds_quota, requeue_time
from kfleet.sandbox.manifests import GPU, build_job
from tests.unit.jobframework.world import BATCH_JOB, KEY, SPOT, StaleWriteError, World

CONFIG = PROVISIONING_REQUEST_CONFIG
RUN_FOR = f"{keys.PROVISIONING_PARAMETER}maxRunDurationSeconds"


class Autoscaled(World):
    def __init__(self, manager=False, **config):
        super().__init__(manager=manager)
        for kind in (CONFIG, *MADE_KINDS):
            self.view.store(kind).synced = True
        self.add(CONFIG, "config", spec={"provisioningClassName": "atomic", **config})
        parameters = {"apiGroup": CONFIG.group, "kind": CONFIG.name, "name": "config"}
        spec = {"controllerName": keys.PROVISIONING_CONTROLLER, "parameters": parameters}
        self.add(ADMISSION_CHECK, "nodes", spec=spec)

    @property
    def check(self):
        return checks_of(self.workload)[0]

    @property
    def request(self):
        [request] = self.view.all(PROVISIONING_REQUEST)
        return editable(request)

    @property
    def made(self):
        return [name_of(each) for kind in MADE_KINDS for each in self.view.all(kind)]

    def queue(self, **options):
        self.submit(**options)
        self.admit_again()
        return self

    def admit_again(self, settle=True):
        """Like the admission loop, it keeps the count of retries."""
        kept = [each for each in checks_of(self.workload) if "retryCount" in each]
        self.reserve(checks=["nodes"])
        if kept:
            workload = self.workload
            checks_of(workload)[0]["retryCount"] = kept[0]["retryCount"]
            self.put(WORKLOAD, workload)
        if settle:
            self.settle()

    def answer(self, condition, holds=True, **details):
        request = self.request
        set_condition(request, Condition(condition, holds, condition, "as told"), self.now)
        request["status"]["provisioningClassDetails"] = details
        self.put(PROVISIONING_REQUEST, request)
        self.settle()

    def steps(self):
        return decide_provisioning(self.view, key_of(self.workload), self.now)

    def decide_workloads(self):
        steps = [step for step in super().decide_workloads() if not isinstance(step, RequeueAfter)]
        steps = steps or (self.steps() if self.workload else [])
        return [step.create if isinstance(step, CreateForCheck) else step for step in steps]

    def active(self):
        self.perform(decide_check(self.view, "nodes", self.now))
        return find_condition(self.view.get(ADMISSION_CHECK, "", "nodes"), "Active")


def test_a_job_starts_only_on_the_nodes_that_were_provided_for_it():
    selecting = {"nodeSelector": [{"key": "group", "valueFromProvisioningClassDetail": "Group"}]}
    world = Autoscaled(parameters={"a": "1", "maxRunDurationSeconds": "1"}, podSetUpdates=selecting)
    world.queue(pods=3, annotations={RUN_FOR: "600"})

    name = f"{name_of(world.workload)}-nodes-1"
    assert world.request["spec"] == {
        "provisioningClassName": "atomic",
        "parameters": {"a": "1", "maxRunDurationSeconds": "600"},
        "podSets": [{"podTemplateRef": {"name": f"ppt-{name}-main"}, "count": 3}],
    }
    [template] = world.view.all(POD_TEMPLATE)
    spec = template["template"]["spec"]
    assert (spec["nodeSelector"], spec["tolerations"]) == ({"pool": "spot"}, [SPOT])
    assert "has not been accepted" in world.check["message"]
    world.answer("Provisioned", False)
    assert world.check["message"].endswith("is being provisioned: as told")
    assert not world.running

    world.answer("Provisioned", Group="g-7")

    assert world.running
    template = world.job["spec"]["template"]
    assert template["spec"]["nodeSelector"] == {"pool": "spot", "group": "g-7"}
    assert annotations_of(template) == {
        keys.CONSUMES_REQUEST: name,
        keys.PROVISIONING_CLASS: "atomic",
    }


def test_a_detail_that_the_autoscaler_left_out_is_named():
    selecting = {"nodeSelector": [{"key": "group", "valueFromProvisioningClassDetail": "Group"}]}
    world = Autoscaled(podSetUpdates=selecting).queue()
    world.answer("Provisioned")
    assert "no detail Group" in world.check["message"]


@pytest.mark.parametrize("bad_news", ["Failed", "BookingExpired"])
def test_retries_back_off_to_a_ceiling_and_then_the_workload_is_deactivated(bad_news):
    strategy = {"backoffLimitCount": 3, "backoffBaseSeconds": 10, "backoffMaxSeconds": 25}
    world = Autoscaled(retryStrategy=strategy).queue()
    for attempt, delay in enumerate((10, 20, 25), 1):
        assert name_of(world.request).endswith(f"-nodes-{attempt}")
        world.answer(bad_news)
        assert not (holds_quota(world.workload) or world.made)
        assert requeue_time(world.workload) == world.now + delay
        world.wait(delay)
        world.admit_again()

    world.answer(bad_news)

    assert not (is_active(world.workload) or holds_quota(world.workload) or world.made)
    assert "as told; no retry is left of 3" in find_condition(world.workload, "Evicted")["message"]
    assert "retryCount" not in world.check


def test_a_running_job_outlasts_its_booking_and_its_request_and_forgets_earlier_failures():
    world = Autoscaled(retryStrategy={"backoffBaseSeconds": 0}).queue()
    world.answer("Failed")
    world.admit_again()
    world.answer("Provisioned")

    world.answer("BookingExpired")
    world.delete(PROVISIONING_REQUEST)

    assert world.running
    assert "retryCount" not in world.check
    assert not world.made


def test_revoked_capacity_stops_the_job_and_the_request_stays_until_the_pods_are_gone():
    world = Autoscaled().queue()
    world.answer("Provisioned")
    world.pods(active=1)

    world.answer("CapacityRevoked")

    assert not (world.running or is_active(world.workload))
    assert world.made
    world.pods()
    assert not world.made
    assert not annotations_of(world.job["spec"]["template"])


def test_a_new_reservation_never_uses_the_nodes_of_the_last():
    world = Autoscaled().queue()
    world.answer("Provisioned")
    first = world.request
    world.preempt()
    world.settle()
    world.put(PROVISIONING_REQUEST, first)  # As if its deletion had not been decided yet.

    world.admit_again()

    assert not is_admitted(world.workload)
    assert name_of(world.request) != name_of(first)


def test_a_stale_workload_deletes_no_request():
    world = Autoscaled()
    world.submit()
    waiting = world.workload
    world.admit_again()
    stale = world.view_with(WORKLOAD, waiting)
    stale.store(PROVISIONING_REQUEST).put(next(iter(world.view.store(PROVISIONING_REQUEST))))

    steps = decide_provisioning(stale, key_of(waiting), world.now)

    assert any(isinstance(step, Delete) for step in steps)
    with pytest.raises(StaleWriteError):
        world.perform(steps)
    assert len(world.made) == 2


def test_a_finished_job_leaves_nothing():
    world = Autoscaled().queue()
    world.answer("Provisioned")
    world.edit(JOB, {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
    assert not world.made


def test_an_edit_replaces_a_request_only_until_it_is_granted():
    world = Autoscaled().queue()
    world.edit(CONFIG, {"spec": {"provisioningClassName": "queued"}})
    world.edit(JOB, {"metadata": {"annotations": {RUN_FOR: "5"}}})
    granted = world.request
    assert granted["spec"]["provisioningClassName"] == "queued"
    assert granted["spec"]["parameters"] == {"maxRunDurationSeconds": "5"}
    world.answer("Provisioned")

    world.edit(CONFIG, {"spec": {"provisioningClassName": "other"}})
    world.delete(ADMISSION_CHECK)

    assert world.running
    assert world.request["metadata"]["uid"] == granted["metadata"]["uid"]


@pytest.mark.parametrize(
    ("world", "options"),
    [
        (lambda: Autoscaled(managedResources=[GPU]), {}),
        (lambda: Autoscaled(manager=True), {"managedBy": keys.DISPATCH_CONTROLLER}),
    ],
)
def test_a_job_that_needs_no_such_node_here_passes_at_once(world, options):
    queued = world().queue(**options)
    assert queued.check["state"] == "Ready"
    assert not queued.made


def test_the_check_says_why_it_is_inactive_and_so_does_the_workload():
    world = Autoscaled().queue()
    assert world.active()["status"] == "True"

    world.delete(CONFIG)
    assert world.active()["message"] == "ProvisioningRequestConfig config does not exist"
    assert world.active()["message"] in world.check["message"]
    assert len(world.made) == 2
    world.view.store(PROVISIONING_REQUEST).synced = False
    assert "provisioningrequests of autoscaling.x-k8s.io/v1" in world.active()["message"]
    world.edit(ADMISSION_CHECK, {"spec": {"parameters": {"kind": "MultiKueueConfig"}}})
    assert (world.active()["status"], world.active()["reason"]) == ("False", "BadParametersRef")


@pytest.mark.parametrize(("status", "state"), [(403, "Pending"), (422, "Rejected")])
def test_a_refused_create_is_shown_on_the_check(status, state):
    world = Autoscaled()
    world.submit()
    world.admit_again(settle=False)
    ask = world.steps()[0]

    world.perform(show_refusal(world.view, key_of(world.workload), ask, status, "no", world.now))

    assert (world.check["state"], world.check["message"]) == (
        state,
        "The PodTemplate was refused: no",
    )


def test_a_parameter_that_no_request_can_hold_is_refused_at_submission():
    [problem] = submission_problems(BATCH_JOB, build_job(*KEY, annotations={RUN_FOR: "1" * 256}))
    assert RUN_FOR in problem


def roles(*changes):
    """A Workload with quota, whose pod sets of two pods differ in these container fields."""
    pod_sets = [
        {"name": f"role-{index}", "count": 2, "template": {"spec": {"containers": [container]}}}
        for index, change in enumerate(changes)
        for container in [{"image": "a", "resources": {"limits": {GPU: "1"}}} | change]
    ]
    assignments = [{"name": each["name"], "flavors": {GPU: "spot"}} for each in pod_sets]
    return {
        "metadata": {"name": "a", "namespace": "team", "uid": "uid"},
        "spec": {"podSets": pod_sets},
        "status": {"admission": {"podSetAssignments": assignments}},
    }


@pytest.mark.parametrize(
    ("policy", "counts"),
    [
        (None, [2, 2, 2, 2]),
        ("IdenticalPodTemplates", [4, 2, 2]),
        ("IdenticalWorkloadSchedulingRequirements", [6, 2]),
    ],
)
def test_pod_sets_are_merged_by_the_policy_and_left_out_if_unmanaged(policy, counts):
    larger, cpu_only = ({"resources": {"limits": each}} for each in ({GPU: "2"}, {"cpu": "1"}))
    workload = roles({}, {}, {"image": "b"}, larger, cpu_only)
    config = {"managedResources": [GPU], "podSetMergePolicy": policy}

    groups = requests.groups_of(World().view, workload, config)

    assert [group.count for group in groups] == counts
    assert [name for each in groups for name in each.pod_sets] == [f"role-{n}" for n in range(4)]


def test_pod_sets_on_different_nodes_are_not_merged_and_only_admitted_pods_are_asked_for():
    workload = roles({}, {})
    workload["status"]["admission"]["podSetAssignments"][1] = {"name": "role-1", "count": 1}
    groups = requests.groups_of(
        World().view, workload, {"podSetMergePolicy": "IdenticalPodTemplates"}
    )
    assert [group.count for group in groups] == [2, 1]


def test_a_template_stands_alone_and_long_names_stay_valid_and_distinct():
    workload = roles({"volumeMounts": [{"name": "added-by-the-operator"}]}, {})
    workload["metadata"]["name"] = "a." * 126 + "a"
    groups = requests.groups_of(World().view, workload, {})
    name = requests.request_name(workload, "nodes")

    first, second = requests.build_templates(workload, name, groups)

    [container] = first["template"]["spec"]["containers"]
    assert (container["resources"]["requests"], container["volumeMounts"]) == ({GPU: "1"}, [])
    names = {name, requests.request_name(workload, "other"), name_of(first), name_of(second)}
    assert len(names) == 4
    assert all(len(each) <= 253 and ".-" not in each for each in names)
