"""A job of each kind, with one leader and some workers that ask for a CPU each."""

from dispatcher.api.kinds import JOBSET, PYTORCH_JOB
from dispatcher.api.objects import clone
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


def _build_batch_job(namespace, name, queue="", *, workers=2, **options):
    return build_job(namespace, name, queue, pods=1 + workers, **options)


BUILDERS = {
    "batch/job": _build_batch_job,
    "jobset.x-k8s.io/jobset": build_jobset,
    "kubeflow.org/pytorchjob": build_pytorch_job,
}


def set_time_to_live(job, seconds):
    spec = job["spec"]
    holder = spec.setdefault("runPolicy", {}) if job["kind"] == PYTORCH_JOB.name else spec
    holder["ttlSecondsAfterFinished"] = seconds
    return job
