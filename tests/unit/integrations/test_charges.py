"""Each kind is charged for the pods that its operator really creates."""

import pytest
import yaml

from dispatcher.api.objects import clone
from dispatcher.integrations.operated import quote_quantities
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.ownership import new_workload
from dispatcher.jobframework.workload.templates import as_started, as_submitted
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from tests.reference import reference
from tests.training import BUILDERS, build_ray_cluster, build_ray_job, build_train_job
from tests.unit.jobframework.world import SPOT, World, merged


def cpus(job):
    """In order, each pod set's name, its count and the CPUs of one pod."""
    return [
        (each["name"], each["count"], float(pod_requests(each["template"]["spec"]).get("cpu", 0)))
        for each in kind_of_owner(job).pod_sets(job)
    ]


def example(name):
    return yaml.safe_load(reference(f"kinds/{name}.yaml").read_text())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sample-tfjob", [("ps", 1, 1), ("worker", 2, 1)]),
        ("sample-xgboostjob", [("master", 1, 0.5), ("worker", 2, 0.5)]),
        ("sample-paddlejob", [("worker", 2, 1)]),
        ("sample-jaxjob", [("worker", 2, 1)]),
        ("sample-mpijob", [("launcher", 1, 1), ("worker", 2, 1)]),
        ("ray-cluster-sample", [("head", 1, 1), ("small-group", 1, 1)]),
        ("ray-job-sample", [("head", 1, 1), ("small-group", 1, 1), ("submitter", 1, 0.5)]),
    ],
)
def test_kueues_examples_get_the_pod_sets_that_its_source_gives_them(name, expected):
    job = example(name)
    assert kind_of_owner(job).problems(job) == []
    assert cpus(job) == expected


@pytest.mark.parametrize(
    ("group", "cluster", "workers", "head"),
    [
        ({"replicas": 1, "minReplicas": 3}, {}, 3, 1),
        ({"replicas": 20}, {}, 9, 1),
        ({"numOfHosts": 4}, {}, 8, 1),
        ({"suspend": True}, {}, 0, 1),
        ({}, {"enableInTreeAutoscaling": True}, 9, 1.5),
        (
            {},
            {
                "enableInTreeAutoscaling": True,
                "autoscalerOptions": {"resources": {"limits": {"cpu": "2"}}},
            },
            9,
            3,
        ),
    ],
)
def test_a_ray_cluster_is_charged_for_the_most_that_it_can_have(group, cluster, workers, head):
    job = build_ray_cluster("team", "a", spec=cluster)
    job["spec"]["workerGroupSpecs"][0] |= group
    assert cpus(job) == [("head", 1, head), ("workers", workers, 1)]


def test_rays_collector_runs_in_every_pod_and_its_redis_cleanup_in_the_heads_place():
    options = {"historyServerOptions": {"collectorOptions": {"image": "collector"}}}
    assert cpus(build_ray_cluster("team", "a", spec=options)) == [
        ("head", 1, 1.05),
        ("workers", 2, 1.05),
    ]
    small = build_ray_cluster("team", "a", requests=0.1, spec={"gcsFaultToleranceOptions": {}})
    assert cpus(small) == [("head", 1, 0.2), ("workers", 2, 0.1)]


@pytest.mark.parametrize(
    ("mode", "head", "submitter"),
    [("K8sJobMode", 1, [("submitter", 1, 1)]), ("SidecarMode", 1.5, []), ("HTTPMode", 1, [])],
)
def test_a_ray_jobs_submitter_is_charged_where_it_runs(mode, head, submitter):
    job = build_ray_job("team", "a", spec={"submissionMode": mode})
    assert cpus(job) == [("head", 1, head), ("workers", 1, 1), *submitter]


@pytest.mark.parametrize(
    ("patch", "field"),
    [
        ({"shutdownAfterJobFinishes": None}, "spec.shutdownAfterJobFinishes"),
        ({"clusterSelector": {"ray.io/cluster": "other"}}, "spec.submitterPodTemplate"),
        (
            {
                "submitterPodTemplate": None,
                "rayClusterSpec": {"headGroupSpec": {"template": {"spec": {"containers": []}}}},
            },
            "spec.rayClusterSpec.headGroupSpec.template",
        ),
    ],
)
def test_a_ray_job_that_could_not_be_held_to_its_quota_is_refused(patch, field):
    job = merged(build_ray_job("team", "a"), {"spec": patch})
    [problem] = kind_of_owner(job).problems(job)
    assert problem.startswith(field)


def test_autoscaling_without_a_maximum_is_refused():
    job = build_ray_cluster("team", "a", spec={"enableInTreeAutoscaling": True})
    del job["spec"]["workerGroupSpecs"][0]["maxReplicas"]
    [problem] = kind_of_owner(job).problems(job)
    assert problem.startswith("spec.workerGroupSpecs[0].maxReplicas")


def test_a_ray_job_that_fails_validation_has_ended():
    job = build_ray_job("team", "a") | {"status": {"jobDeploymentStatus": "ValidationFailed"}}
    job_kind = kind_of_owner(job)
    assert not job_kind.outcome(job).succeeded and not job_kind.has_pods(job)


def train_job_on(runtime, **spec):
    job = build_train_job("team", "a", "queue", spec=spec)
    job["metadata"]["uid"] = "uid"
    kind_of_owner(job).attach_runtime(job, runtime)
    return job


@pytest.mark.parametrize(
    ("runtime", "expected"),
    [
        ("torch_distributed", [("node", 3, 4)]),
        # The launcher counts as one of the nodes.
        ("deepspeed_distributed", [("node", 2, 4), ("launcher", 1, 4)]),
    ],
)
def test_a_train_job_is_charged_for_its_runtime_with_its_overrides(runtime, expected):
    trainer = {"numNodes": 3, "resourcesPerNode": {"requests": {"cpu": "4"}}}
    job = train_job_on(example(runtime), trainer=trainer)
    job_kind = kind_of_owner(job)
    assert job_kind.problems(job) == []
    assert cpus(job) == expected

    sent = job_kind.detach_runtime(job, "own")
    assert cpus(job) == cpus(train_job_on(sent, **job["spec"])) == expected


def test_each_start_of_a_train_job_writes_one_patch_which_keeps_the_other_tolerations():
    own = {"key": "gpu", "operator": "Exists"}
    pod = {"spec": {"tolerations": [own]}}
    jobs = [{"name": "node", "template": {"spec": {"template": pod}}}]
    patch = {"template": {"spec": {"replicatedJobs": jobs}}}
    patches = [{"manager": "example.com/user", "trainingRuntimeSpec": patch}]
    job = BUILDERS["trainer.kubeflow.org/trainjob"](
        "team", "a", "queue", spec={"runtimePatches": clone(patches), "suspend": True}
    )
    job["metadata"]["uid"] = "uid"
    job_kind = kind_of_owner(job)
    workload = new_workload(job_kind, job, dispatched=False)
    assignments = [{"name": "node", "flavors": {"cpu": "spot"}}]
    workload["status"] = {"admission": {"podSetAssignments": assignments}}

    for _ in range(3):
        job = as_started(World().view, job_kind, job, workload)

    assert len(job["spec"]["runtimePatches"]) == 2
    assert job_kind.pod_templates(job)["node"]["spec"]["tolerations"] == [own, SPOT]
    assert as_submitted(job_kind, job)["spec"]["runtimePatches"] == patches


def test_an_mpi_launcher_is_one_pod_and_as_a_worker_takes_the_first_rank():
    job = BUILDERS["kubeflow.org/mpijob"]("team", "a", spec={"runLauncherAsWorker": True})
    job["spec"]["mpiReplicaSpecs"]["Launcher"]["replicas"] = 0
    assert cpus(job) == [("launcher", 1, 1), ("worker", 2, 1)]
    assert kind_of_owner(job).rank_labels(job, "worker").offset == 1


def test_a_fractional_quantity_is_quoted_so_that_the_crd_takes_it():
    job = example("sample-xgboostjob")
    job["spec"]["other"] = other = {"resources": {"limits": {"tolerance": 0.5}}}
    job["spec"]["trainer"] = {"resourcesPerNode": {"limits": {"cpu": 1.5, "gpu": 2}}}
    charged = cpus(job)

    quote_quantities(job)

    for template in kind_of_owner(job).pod_templates(job).values():
        assert template["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "0.5"
    assert job["spec"]["trainer"]["resourcesPerNode"]["limits"] == {"cpu": "1.5", "gpu": 2}
    assert other["resources"]["limits"] == {"tolerance": 0.5} and cpus(job) == charged
