"""The containers that move files change neither what a job is charged nor what policy it meets."""

import json
import random

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.quantity import parse_amount
from dispatcher.api.metadata import files
from dispatcher.api.objects import clone
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.files.places import FilesError
from dispatcher.jobframework.files.plan import Place, Source, read_plan
from dispatcher.jobframework.files.pods import command_end
from dispatcher.jobframework.files.sidecar import add_sidecars, remove_sidecars
from dispatcher.jobframework.files.tasks import task_of
from dispatcher.jobframework.policy.pod_security import violations
from dispatcher.jobframework.workload.matching import same_meaning
from kfleet.sandbox.manifests import build_job
from tests.training import BUILDERS

JOB = JOB_KINDS["batch/job"]
UPLOAD = {keys.UPLOAD: "a" * 64}
EVERYTHING = UPLOAD | {keys.OUTPUTS: "results,/out", keys.CHECKPOINT: "state"}
RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
DATA = {"name": "data", "mountPath": "/data/"}


def job_with(annotations, container=None, pod=None, **spec):
    job = build_job("team", "fit", "queue", annotations=annotations, **spec)
    job["spec"]["template"]["spec"]["containers"][0] |= clone(container or {})
    job["spec"]["template"]["spec"] |= clone(pod or {})
    return job


def prepared(*arguments, **options):
    add_sidecars(JOB, job := job_with(*arguments, **options), "kfleet:1", ())
    return job["spec"]["template"]


def charge(spec):
    def requests(container):
        stated = container.get("resources", {})
        asked = stated.get("limits", {}) | stated.get("requests", {})
        return {name: parse_amount(name, amount) for name, amount in asked.items()}

    running, starting = (
        list(map(requests, spec.get(part, ()))) for part in ("containers", "initContainers")
    )
    return {
        name: max(sum(c.get(name, 0) for c in running), *(c.get(name, 0) for c in starting), 0)
        for container in (*running, *starting)
        for name in container
    }


@pytest.mark.parametrize("seed", range(40))
def test_a_pod_keeps_its_charge_and_its_policy_and_can_be_prepared_again(seed):
    rng = random.Random(seed)
    amounts = {"cpu": rng.choice(["1", "250m", 8]), "memory": "16Gi", "nvidia.com/gpu": 2}
    requests = {name: n for name, n in amounts.items() if rng.random() < 0.7}
    limits = {name: n for name, n in amounts.items() if name != "cpu" and rng.random() < 0.5}
    container = {
        "resources": {"requests": requests, "limits": limits},
        "securityContext": RESTRICTED,
    }
    container |= rng.choice([{}, {"workingDir": "/app"}])
    asked = dict(rng.sample(sorted(EVERYTHING.items()), rng.randint(1, 3)))
    job = job_with(asked, container, backoffLimitPerIndex=1, completionMode="Indexed")
    before = clone(job)

    add_sidecars(JOB, job, "kfleet:1", [Source("other")])
    once, template = clone(job), job["spec"]["template"]

    assert charge(template["spec"]) == charge(before["spec"]["template"]["spec"])
    assert violations(template, "restricted", 34) == []
    assert read_plan(template).collects == (asked != UPLOAD)
    add_sidecars(JOB, job, "kfleet:1", [Source("other")])
    assert job == once
    remove_sidecars(JOB, job)
    assert charge(template["spec"]) == charge(before["spec"]["template"]["spec"])
    for one in (job, before):
        del one["spec"]["template"]["spec"]["containers"][0]["resources"]
    assert same_meaning(job["spec"]["template"]["spec"], before["spec"]["template"]["spec"])
    assert not job["spec"].get("podFailurePolicy", {}).get("rules")


def test_a_guaranteed_pod_stays_guaranteed_and_is_charged_for_the_sidecar():
    whole = {"cpu": "4", "memory": "1Gi"}
    spec = prepared(EVERYTHING, {"resources": {"requests": whole, "limits": whole}})["spec"]
    for container in (*spec["containers"], *spec["initContainers"]):
        assert container["resources"]["requests"] == container["resources"]["limits"]
    assert charge(spec) == {"cpu": 4250, "memory": (1024 + 32) << 20}


def test_the_sidecars_get_no_privilege_variable_or_volume_that_they_do_not_need():
    container = {
        "securityContext": {"privileged": True, "runAsUser": 7},
        "env": [{"name": "TOKEN", "value": "secret"}],
        "volumeMounts": [DATA, {"name": "key", "mountPath": "/key"}],
    }
    spec = prepared({keys.OUTPUTS: "/data/run"}, container)["spec"]
    for ours in (*spec["initContainers"], spec["containers"][1]):
        assert ours["securityContext"] == {"runAsUser": 7}
        assert "TOKEN" not in str(ours) and "/key" not in str(ours)
    assert DATA in spec["containers"][1]["volumeMounts"]
    assert "workingDir" not in spec["containers"][0]


@pytest.mark.parametrize(
    ("outputs", "container", "expected"),
    [
        ("a/b, ./a/ ,c", {}, [Place(files.WORK_FOLDER, "", ("a", "c"))]),
        ("/kfleet-work/job/a,.", {}, [Place(files.WORK_FOLDER, "", (".",))]),
        ("//out/x,/out", {}, [Place("/out", "out", (".",))]),
        ("/data/a", {"volumeMounts": [DATA]}, [Place("/data", "data", ("a",))]),
        (
            "a",
            {"volumeMounts": [DATA], "workingDir": "/data/me"},
            [Place("/data", "data", ("me/a",))],
        ),
    ],
)
def test_paths_are_found_on_their_volumes(outputs, container, expected):
    assert list(read_plan(prepared({keys.OUTPUTS: outputs}, container)).outputs) == expected


@pytest.mark.parametrize(
    "path",
    ["", " , ", "../a", "a/../..", "/", "/proc/1", "*.pt", "~/a", "$HOME", "a\0", "x" * 2000],
)
def test_a_path_that_cannot_be_meant_is_refused(path):
    with pytest.raises(ValueError):
        files.parse_paths(path)


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        (job_with({keys.OUTPUTS: "out,/out"}), "both be stored as out"),
        (job_with({keys.OUTPUTS: "/usr"}), "would be hidden"),
        (job_with({keys.CHECKPOINT: "a"}, pods=2), "no index"),
        (job_with({keys.CHANGED_OUTPUTS: "true"}), "needs an upload"),
        (job_with(UPLOAD, pod={"os": {"name": "windows"}}), "Windows"),
        (job_with(UPLOAD, pod={"containers": []}), "well formed"),
        (job_with(UPLOAD, {"volumeMounts": [{"name": "a"}]}), "well formed"),
        (job_with(UPLOAD, {"volumeMounts": [DATA | {"mountPath": "/kfleet-work"}]}), "kfleet's"),
        (job_with({keys.OUTPUTS: "a"}, {"resources": {"requests": {"cpu": "x"}}}), "quantity"),
        (
            job_with(
                {keys.CHECKPOINT: "/data/a"},
                {"volumeMounts": [DATA]},
                {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "a"}}]},
            ),
            "on the volume data",
        ),
    ],
)
def test_a_job_that_cannot_have_its_files_is_told_why(job, complaint):
    with pytest.raises(FilesError, match=complaint):
        add_sidecars(JOB, clone(job), "kfleet:1", ())


@pytest.mark.parametrize("framework", sorted(BUILDERS.keys() & JOB_KINDS.keys()))
def test_each_kind_gets_the_sidecar_in_every_pod_set_or_is_refused_by_name(framework):
    job_kind, job = JOB_KINDS[framework], BUILDERS[framework]("team", "fit", "queue")
    job["metadata"]["annotations"] = {keys.OUTPUTS: "results"}
    if not job_kind.holds_sidecar:
        with pytest.raises(FilesError, match=f"pods of a {job_kind.kind.name} cannot hold"):
            add_sidecars(job_kind, job, "kfleet:1", ())
        return
    if job_kind.kind.group == "ray.io":
        assert "no outputs or checkpoint" in job_kind.problems(job)[0]
        return
    add_sidecars(job_kind, job, "kfleet:1", ())
    job_kind.save_templates(job)
    for pod_set in job_kind.pod_sets(job):
        assert read_plan(pod_set["template"]).pod_set == pod_set["name"]
        assert pod_set["template"]["spec"]["containers"][-1]["name"] == files.OUT_CONTAINER
    job_kind.mark_failed(job, "OutputsNotStored", "lost", 0.0)
    assert (job_kind.outcome(job).succeeded, job_kind.outcome(job).message) == (False, "lost")


@pytest.mark.parametrize(
    "edit",
    [
        {"upload": "../../other/uploads/a"},
        {"inputs": [{"job": "a", "path": "", "name": "a", "uid": "../b", "awaited": False}]},
        {"inputs": [{"job": "a"}]},
        {"interval": 0.001},
        {"outputs": "results"},
        {"version": 2},
    ],
)
def test_a_plan_that_was_edited_into_nonsense_is_not_followed(edit):
    template = prepared(EVERYTHING)
    annotations = template["metadata"]["annotations"]
    annotations[keys.FILES] = json.dumps(json.loads(annotations[keys.FILES]) | edit)
    assert read_plan(template) is None


def test_each_task_has_a_name_of_its_own_and_a_pod_cannot_invent_one():
    def task(job, index, framework="batch/job", pod_set="main", **labels):
        marks = {"annotations": {keys.COMPLETION_INDEX: index}, "labels": labels}
        return task_of(JOB_KINDS[framework], job, pod_set, {"metadata": {"name": "p", **marks}})

    indexed = job_with({}, pods=3, completionMode="Indexed")
    array = job_with({keys.TASK_IDS: "5,9"}, pods=2, completionMode="Indexed")
    jobset = BUILDERS["jobset.x-k8s.io/jobset"]("team", "fit")
    group = {"jobset.sigs.k8s.io/job-index": "1"}
    assert task(job_with({}), "") == ""
    assert task(job_with({}, pods=2), "") == "p"
    assert [task(indexed, index) for index in ("2", "3", "../x")] == ["2", None, None]
    assert task(array, "1") == "9"
    assert task(jobset, "0", "jobset.x-k8s.io/jobset", "workers", **group) == "workers-1-0"


@pytest.mark.parametrize(
    ("policy", "codes", "expected"),
    [
        ("Never", (0, 3), 3),
        ("Never", (3, None), None),
        ("OnFailure", (0, 3), None),
        ("OnFailure", (0, 0), 0),
    ],
)
def test_a_command_has_ended_once_none_of_its_containers_will_run_again(policy, codes, expected):
    def state(code):
        ended = {"terminated": {"exitCode": code, "finishedAt": "2030-01-01T00:00:00Z"}}
        return {"running": {}} if code is None else ended

    states = dict(zip(("a", "b", files.OUT_CONTAINER), (*codes, None), strict=True))
    pod = {
        "spec": {"restartPolicy": policy, "containers": [{"name": name} for name in states]},
        "status": {
            "containerStatuses": [{"name": n, "state": state(c)} for n, c in states.items()]
        },
    }
    end = command_end(pod)
    assert (end and end.exit_code) == expected
