"""A job of each kind, with one leader and some workers that ask for a CPU each."""

from contextlib import contextmanager
from functools import partial

import orjson

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import JOBSET, PYTORCH_JOB
from dispatcher.api.objects import clone
from dispatcher.integrations.operated import reach
from dispatcher.integrations.registry import kind_of_owner
from kfleet.sandbox.manifests import build, build_job


def _with_metadata(job, like):
    return job | {"metadata": like["metadata"]}


def build_jobset(namespace, name, queue="", *, workers=2, spec=None, **options):
    """Its Jobs carry the queue label too, as they do when a user copies a Job into a JobSet."""
    job = build_job(namespace, name, queue, **options)
    template = {"metadata": {"labels": job["metadata"]["labels"]}, "spec": job["spec"]}
    replicated = [
        {"name": "leader", "replicas": 1, "template": template},
        {"name": "workers", "replicas": workers, "template": template},
    ]
    jobset = build(JOBSET, name, spec={"replicatedJobs": replicated, **(spec or {})})
    return clone(_with_metadata(jobset, job))


def with_claim_policy(jobset, **retention):
    """Has the operator generate the claim `checkpoints-<name>`, which the leader mounts."""
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    policy = {"templates": [{"metadata": {"name": "checkpoints"}, "spec": spec}]}
    jobset["spec"]["volumeClaimPolicies"] = [policy | {"retentionPolicy": retention}]
    pod = jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]
    pod["containers"][0]["volumeMounts"] = [{"name": "checkpoints", "mountPath": "/checkpoints"}]
    return jobset


def build_pytorch_job(namespace, name, queue="", *, workers=2, spec=None, **options):
    job = build_job(namespace, name, queue, **options)
    template = job["spec"]["template"]
    template["spec"]["containers"][0]["name"] = "pytorch"
    roles = {
        role: {"replicas": replicas, "restartPolicy": "Never", "template": template}
        for role, replicas in (("Master", 1), ("Worker", workers))
    }
    pytorch_job = build(PYTORCH_JOB, name, spec={"pytorchReplicaSpecs": roles, **(spec or {})})
    return clone(_with_metadata(pytorch_job, job))


def build_kubeflow_job(kind, field, leader, namespace, name, queue="", *, workers=2, **options):
    spec = options.pop("spec", None) or {}
    job = build_job(namespace, name, queue, **options)
    counts = {leader: 1, "Worker": workers} if leader else {"Worker": 1 + workers}
    roles = {
        role: {"replicas": replicas, "restartPolicy": "Never", "template": job["spec"]["template"]}
        for role, replicas in counts.items()
    }
    return clone(_with_metadata(build(kind, name, spec={field: roles, **spec}), job))


def _ray_cluster_spec(template, workers):
    group = {"groupName": "workers", "replicas": workers, "minReplicas": 0, "maxReplicas": 9}
    return {
        "headGroupSpec": {"template": template},
        "workerGroupSpecs": [{**group, "template": template}],
    }


def build_ray_cluster(namespace, name, queue="", *, workers=2, spec=None, **options):
    job = build_job(namespace, name, queue, **options)
    spec = _ray_cluster_spec(job["spec"]["template"], workers) | (spec or {})
    return clone(_with_metadata(build(kinds.RAY_CLUSTER, name, spec=spec), job))


def build_ray_job(namespace, name, queue="", *, workers=2, spec=None, **options):
    """Its submitter stands for one of the workers."""
    job = build_job(namespace, name, queue, **options)
    template = job["spec"]["template"]
    spec = {
        "entrypoint": "python train.py",
        "shutdownAfterJobFinishes": True,
        "rayClusterSpec": _ray_cluster_spec(template, workers - 1),
        "submitterPodTemplate": template,
        **(spec or {}),
    }
    return clone(_with_metadata(build(kinds.RAY_JOB, name, spec=spec), job))


def build_train_job(namespace, name, queue="", *, workers=2, spec=None, **options):
    """It has the snapshot that the webhook would take. `runtime_for` gives the runtime itself."""
    job = build_job(namespace, name, queue, **options)
    template = job["spec"]["template"]
    template["spec"]["containers"][0]["name"] = "node"
    step = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}
    replicated = {"name": "node", "template": {"metadata": step, "spec": {"template": template}}}
    runtime = {"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": [replicated]}}}
    spec = {
        "runtimeRef": {"kind": kinds.TRAINING_RUNTIME.name, "name": f"for-{name}"},
        "trainer": {"numNodes": 1 + workers},
        **(spec or {}),
    }
    train_job = clone(_with_metadata(build(kinds.TRAIN_JOB, name, spec=spec), job))
    kind_of_owner(train_job).attach_runtime(train_job, {"spec": runtime})
    return train_job


def runtime_for(train_job):
    metadata, name = train_job["metadata"], train_job["spec"]["runtimeRef"]["name"]
    spec = orjson.loads(metadata["annotations"][keys.RUNTIME])["spec"]
    return build(kinds.TRAINING_RUNTIME, name, metadata["namespace"], spec=spec)


SIMULATION = {
    "apiVersion": "lab.example.com/v1",
    "kind": "Simulation",
    "plural": "simulations",
    "suspend": "spec.control.paused",
    "managedBy": "spec.runBy",
    "podSets": [
        {"name": "driver", "template": "spec.driver"},
        {"each": "spec.solvers", "nameField": "id", "template": "pod", "count": "copies"},
    ],
    "succeeded": {"field": "status.phase", "values": ["Converged"]},
    "failed": {"field": "status.phase", "values": ["Diverged"]},
    "active": {"field": "status.live"},
    "ready": {"field": "status.phase", "values": ["Solving"]},
    "message": "status.summary",
}
"""A made-up kind, as an entry of `kfleet.jobKinds`."""


def build_simulation(namespace, name, queue="", *, workers=2, spec=None, **options):
    job = build_job(namespace, name, queue, **options)
    template = job["spec"]["template"]
    solvers = [{"id": "fluid", "copies": workers, "pod": template}]
    header = {name: SIMULATION[name] for name in ("apiVersion", "kind")}
    spec = {"driver": template, "solvers": solvers, **(spec or {})}
    return clone({**header, "metadata": job["metadata"], "spec": spec})


def _build_batch_job(namespace, name, queue="", *, workers=2, **options):
    return build_job(namespace, name, queue, pods=1 + workers, **options)


def build_pod_job(namespace, name, queue="", *, workers=2, **options):
    job = build_job(namespace, name, queue, **options)
    template = job["spec"]["template"]
    roles = [
        {"name": "leader", "count": 1, "template": template},
        {"name": "workers", "count": workers, "template": template},
    ]
    return clone(_with_metadata(build(kinds.POD_JOB, name, spec={"roles": roles}), job))


BUILDERS = {
    "pod": build_pod_job,
    "batch/job": _build_batch_job,
    "jobset.x-k8s.io/jobset": build_jobset,
    "kubeflow.org/pytorchjob": build_pytorch_job,
    "trainer.kubeflow.org/trainjob": build_train_job,
    "ray.io/rayjob": build_ray_job,
    "ray.io/raycluster": build_ray_cluster,
    "lab.example.com/simulation": build_simulation,
    **{
        f"kubeflow.org/{kind.name.lower()}": partial(build_kubeflow_job, kind, field, leader)
        for kind, field, leader in (
            (kinds.MPI_JOB, "mpiReplicaSpecs", "Launcher"),
            (kinds.TF_JOB, "tfReplicaSpecs", "Chief"),
            (kinds.XGBOOST_JOB, "xgbReplicaSpecs", "Master"),
            (kinds.PADDLE_JOB, "paddleReplicaSpecs", "Master"),
            (kinds.JAX_JOB, "jaxReplicaSpecs", ""),
        )
    },
}


@contextmanager
def editing_templates(job):
    """Yields the pod templates of a job of any kind, to be edited in place."""
    job_kind = kind_of_owner(job)
    yield list(job_kind.editable_templates(job).values())
    job_kind.save_templates(job)


def set_time_to_live(job, seconds):
    holder = reach(job, *kind_of_owner(job).controls)
    holder["ttlSecondsAfterFinished"] = seconds
    return job
