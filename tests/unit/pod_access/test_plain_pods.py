"""The decisions about plain Pods, under seeded schedules of what their cluster and owner may do."""

import random
from collections import Counter

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Create, Delete, Patch
from dispatcher.api.kinds import POD_JOB
from dispatcher.api.objects import clone, is_deleting
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.pods import is_live
from dispatcher.jobframework.plain_pods.grouping import adopter_of, decide_grouping
from dispatcher.jobframework.plain_pods.operating import operate
from dispatcher.jobframework.plain_pods.shapes import gates_of, personalized, role_of, template_of
from dispatcher.multicluster.mirrors.copies import build_copy

KIND = PodJob()


def pod(name, size=0, cpu="1", annotations=(), **container):
    labels = {keys.QUEUE_NAME: "queue", **({keys.POD_GROUP: "group"} if size else {})}
    noted = {**({keys.POD_GROUP_SIZE: str(size)} if size else {}), **dict(annotations)}
    metadata = {"namespace": "team", "name": name, "uid": f"uid-{name}", "resourceVersion": "1"}
    main = {
        "name": "main",
        "image": "busybox",
        "resources": {"requests": {"cpu": cpu}},
        **container,
    }
    return {
        "metadata": metadata | {"labels": labels, "annotations": noted},
        "spec": {"containers": [main], "schedulingGates": [{"name": keys.ADMISSION_GATE}]},
        "status": {"phase": "Pending"},
    }


def merge(target, patch):
    for name, value in patch.items():
        if isinstance(value, dict):
            merge(target.setdefault(name, {}), value)
        elif value is None:
            target.pop(name, None)
        else:
            target[name] = value


class Cluster:
    def __init__(self, *pods):
        self.pods, self.job = {each["metadata"]["name"]: each for each in pods}, None

    def decide(self, writes=None):
        """Carries out a decision, or only its first `writes` actions, as before a crash."""
        job, pods = clone(self.job), clone(list(self.pods.values()))
        members = [each for each in pods if job and adopter_of(each) == "job"]
        actions = job and operate(job, members, {}, "Preempted", 0)
        for action in (actions or decide_grouping(job, pods))[:writes]:
            if isinstance(action, Create):
                self.job = clone(action.body)
                self.job["metadata"] |= {"uid": "job", "resourceVersion": "1"}
            elif isinstance(action, Patch):
                merge(
                    self.job if action.kind is POD_JOB else self.pods[action.name],
                    clone(action.patch),
                )
            elif isinstance(action, Delete) and action.kind is not POD_JOB:
                self.pods[action.name]["metadata"]["deletionTimestamp"] = "now"

    def settle(self):
        for _ in range(5):
            self.decide()

    def start(self):
        self.settle()
        self.job["spec"]["suspend"] = False
        self.settle()

    def running(self):
        return [each for each in self.pods.values() if is_live(each) and not gates_of(each)]


@pytest.mark.parametrize("seed", range(60))
def test_no_more_pods_run_than_were_charged_and_the_status_never_hides_one(seed):
    chance, size = random.Random(seed), 3
    cluster = Cluster(*(pod(f"p{number}", size) for number in range(size)))
    cluster.settle()
    cluster.job["spec"]["suspend"], outcome = False, None
    for step in range(60):
        running, draw = cluster.running(), chance.random()
        if draw < 0.2 and running:
            chance.choice(running)["status"]["phase"] = chance.choice(["Succeeded", "Failed"])
        elif draw < 0.25 and cluster.pods:
            del cluster.pods[chance.choice(sorted(cluster.pods))]
        elif draw < 0.4:
            cluster.pods[f"new{step}"] = pod(f"new{step}", size, cpu=chance.choice("118"))
        elif draw < 0.42:
            cluster.job["spec"]["suspend"] = True
        else:
            cluster.decide(chance.choice([None, None, 1, 2]))
        status, running = cluster.job.get("status", {}), cluster.running()
        phases = Counter(record["phase"] for record in status.get("pods", ()))
        assert len(running) <= status.get("active", 0) <= size - phases["Succeeded"]
        assert all(role_of(each) == role_of(pod("x")) for each in running)
        assert outcome in (None, KIND.outcome(cluster.job))
        outcome = KIND.outcome(cluster.job)
        assert not (outcome and running)
        assert bool(outcome and outcome.succeeded) == (phases["Succeeded"] == size)


def test_a_pod_that_exits_with_0_when_it_is_evicted_has_not_succeeded():
    cluster = Cluster(pod("a"))
    cluster.start()
    cluster.job["spec"]["suspend"] = True
    cluster.settle()
    assert is_deleting(cluster.pods["a"]) and KIND.has_pods(cluster.job)
    assert cluster.pods["a"]["status"]["conditions"][0]["type"] == "TerminationTarget"
    cluster.pods["a"]["status"]["phase"] = "Succeeded"
    cluster.settle()
    assert (KIND.outcome(cluster.job).succeeded, KIND.outcome(cluster.job).message) == (
        False,
        "Preempted",
    )


def test_a_worker_never_lets_a_second_copy_of_a_pod_run():
    cluster = Cluster(
        pod("a", 2, annotations={keys.MEMBER: "one"}), pod("b", 2, annotations={keys.MEMBER: "two"})
    )
    cluster.settle()
    cluster.job["metadata"]["labels"][keys.ORIGIN] = "multikueue"
    copy = clone(cluster.pods["a"])
    cluster.start()
    copy["metadata"]["uid"] = "second"
    cluster.pods["a"] = copy
    cluster.settle()
    assert is_deleting(copy) and gates_of(copy)


def test_a_pod_that_is_not_retriable_ends_its_group_once_none_runs():
    cluster = Cluster(pod("a", 2, annotations={keys.RETRIABLE_IN_GROUP: "false"}), pod("b", 2))
    cluster.start()
    cluster.pods["a"]["status"]["phase"] = "Failed"
    cluster.settle()
    assert KIND.outcome(cluster.job) is None
    cluster.pods["b"]["status"]["phase"] = "Succeeded"
    cluster.settle()
    assert KIND.outcome(cluster.job).message == "Pod a failed"


def test_a_serving_group_is_admitted_early_if_it_asks_and_never_ends():
    asks = dict.fromkeys((keys.POD_GROUP_FAST_ADMISSION, keys.POD_GROUP_SERVING), "true")
    cluster = Cluster(pod("a", 2, annotations=asks))
    cluster.start()
    assert [pod_set["count"] for pod_set in KIND.pod_sets(cluster.job)] == [2]
    cluster.pods["a"]["status"]["phase"] = "Succeeded"
    cluster.pods |= {name: pod(name, 2, annotations=asks) for name in "bc"}
    cluster.settle()
    assert len(cluster.running()) == 2 and KIND.outcome(cluster.job) is None


def test_a_pod_job_that_is_edited_to_ask_for_less_does_not_free_its_pod():
    cluster = Cluster(pod("a", cpu="8"))
    cluster.settle()
    [template] = KIND.pod_templates(cluster.job).values()
    template["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1"
    cluster.start()
    assert not cluster.running()


def test_pods_of_one_role_keep_their_own_commands_and_get_the_renamed_references():
    secret = {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "key", "key": "k"}}}
    first, second = (
        pod(name, 2, args=[name], env=[{"name": "RANK", "value": name}, clone(secret)])
        for name in "ab"
    )
    second["spec"]["volumes"] = [{"name": "kube-api-access-x7k2p", "projected": {}}]
    assert role_of(first) == role_of(second) != role_of(pod("c", 2))
    template = template_of(first)
    template["spec"]["containers"][0]["env"][1]["valueFrom"]["secretKeyRef"]["name"] = "key-sent"
    [container] = personalized(template, second)["containers"]
    assert (container["args"], container["env"][0]["value"]) == (["b"], "b")
    assert container["env"][1]["valueFrom"]["secretKeyRef"]["name"] == "key-sent"


def test_an_edited_template_cannot_take_a_pod_from_its_pod_job():
    cluster = Cluster(pod("a"))
    cluster.settle()
    before = clone(cluster.pods["a"]["metadata"])
    labels = (keys.MANAGED, keys.POD_JOB_UID, keys.QUEUE_NAME, keys.POD_GROUP, "added")
    annotations = (keys.ROLE_HASH, keys.MEMBER, keys.POD_GROUP, keys.SUBMITTER, "added")
    [template] = KIND.pod_templates(cluster.job).values()
    template["metadata"] = {
        "labels": dict.fromkeys(labels, "edited"),
        "annotations": dict.fromkeys(annotations, "edited"),
    }
    cluster.start()
    [running] = cluster.running()
    for field in ("labels", "annotations"):
        assert running["metadata"][field] == before[field] | {"added": "edited"}
    copied = build_copy(running, cluster.job)["metadata"]["annotations"]
    assert (copied[keys.MEMBER], copied[keys.ROLE_HASH]) == ("uid-a", role_of(pod("a")))


@pytest.mark.parametrize(
    ("edit", "runs"),
    [
        (lambda spec: None, True),
        (lambda spec: spec["nodeSelector"].update(zone="a"), True),
        (lambda spec: spec["nodeSelector"].update(model="small"), False),
        (lambda spec: spec["initContainers"].append(spec["containers"].pop()), False),
        (lambda spec: spec["initContainers"][0].pop("restartPolicy"), False),
        (lambda spec: spec["initContainers"].reverse(), False),
        (lambda spec: spec.pop("resourceClaims"), False),
        (lambda spec: spec.pop("runtimeClassName"), False),
    ],
)
def test_a_pod_is_recorded_and_runs_only_if_its_template_covers_it(edit, runs):
    own = pod("a")
    own["spec"]["containers"].append({"name": "second"})
    own["spec"] |= {
        "initContainers": [{"name": "sidecar", "restartPolicy": "Always"}, {"name": "first"}],
        "nodeSelector": {"model": "large"},
        "resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}],
        "runtimeClassName": "kata",
    }
    cluster = Cluster(own)
    cluster.settle()
    [template] = KIND.pod_templates(cluster.job).values()
    edit(template["spec"])
    cluster.start()
    assert bool(cluster.running()) == KIND.has_pods(cluster.job) == runs


def test_a_selector_that_is_added_to_a_recorded_pod_does_not_replace_its_flavors():
    cluster = Cluster(pod("a"))
    cluster.settle()
    [template] = KIND.pod_templates(cluster.job).values()
    template["spec"]["nodeSelector"] = {"model": "small"}
    cluster.job["spec"]["suspend"] = False
    cluster.decide(writes=1)
    cluster.pods["a"]["spec"]["nodeSelector"] = {"model": "large"}
    cluster.settle()
    assert KIND.has_pods(cluster.job) and not cluster.running()


def test_a_large_group_that_is_lost_at_once_keeps_every_record():
    cluster = Cluster(*(pod(f"p{number}", 210) for number in range(210)))
    cluster.start()
    cluster.pods.clear()
    cluster.settle()
    assert [record["phase"] for record in cluster.job["status"]["pods"]] == ["Lost"] * 210
