"""One fake operator for every kind that creates pods, and thin ones for those that create jobs.

`_keep` runs a list of pods and counts them. Each kind says only where its roles are and how it
words its status, after its operator's source. None shares code with kfleet's job kinds.
"""

from collections import Counter
from functools import partial

from dispatcher.api import kinds
from dispatcher.api.actions import update
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB, JOBSET, POD, RAY_CLUSTER, Kind
from dispatcher.api.objects import clone, is_deleting, key_of, labels_of, name_of, status_of, uid_of
from tests.e2e.support.operators import child_of, remove, say

SIMULATION_KIND = Kind("lab.example.com", "v1", "Simulation", "simulations", True, add_on=True)

_TRAINING = "training.kubeflow.org/"
_STEP = "trainer.kubeflow.org/trainjob-ancestor-step"


def every_operator(cluster):
    """For `fake_operators`."""
    for runtime_kind in (kinds.TRAINING_RUNTIME, kinds.CLUSTER_TRAINING_RUNTIME):
        cluster.watch(runtime_kind, optional=True)
    simple = (kinds.TF_JOB, kinds.XGBOOST_JOB, kinds.PADDLE_JOB, kinds.JAX_JOB)
    return [
        *((kind, [POD, JOB], _kubeflow_job) for kind in (*simple, kinds.MPI_JOB)),
        (RAY_CLUSTER, [POD], _ray_cluster),
        (kinds.RAY_JOB, [RAY_CLUSTER, JOB], _ray_job),
        (kinds.TRAIN_JOB, [JOBSET], partial(_train_job, cluster.view)),
        (SIMULATION_KIND, [POD], _simulation),
    ]


def _keep(job, role, count, template, labels, pods):
    """Returns the creates for a role's missing pods, and the phases of the others."""
    writes, phases = [], Counter()
    for index in range(count):
        name = f"{name_of(job)}-{role.lower()}-{index}"
        pod = next((each for each in pods if name_of(each) == name), None)
        if pod is None:
            spec = template["spec"] | {"restartPolicy": "Never"}
            numbered = {key: value.format(index=index) for key, value in labels.items()}
            writes.append(child_of(POD, job, name, template.get("metadata", {}), numbered, spec))
        elif not is_deleting(pod):
            phases[status_of(pod).get("phase")] += 1
    return writes, phases


def _live(pods):
    return [pod for pod in pods if status_of(pod).get("phase") in ("Pending", "Running")]


def _one_pod_job(owner, name, template, labels):
    """It has its owner's labels, the queue's among them, as the worst case for a queue."""
    template = clone(template)
    template.setdefault("metadata", {}).setdefault("labels", {}).update(labels)
    template["spec"]["restartPolicy"] = "Never"
    queue = {key: value for key, value in labels_of(owner).items() if "queue-n" in key}
    return child_of(JOB, owner, name, {}, queue, {"template": template, "backoffLimit": 0})


def _kubeflow_job(job, pods, jobs, stamp):
    status, policy = job["status"], job["spec"].get("runPolicy", {})
    [roles] = [value for field, value in job["spec"].items() if field.endswith("ReplicaSpecs")]
    counts = status.setdefault("replicaStatuses", {})
    say(job, "Created", True, stamp)
    if is_true(job, "Succeeded") or is_true(job, "Failed"):
        return remove(POD, _live(pods)) if policy.get("cleanPodPolicy") == "Running" else []
    if policy.get("suspend"):
        for role in counts.values():
            role.pop("active", None)
        say(job, "Running", False, stamp)
        say(job, "Suspended", True, stamp)
        return [*remove(POD, pods), *remove(JOB, jobs)]
    say(job, "Suspended", False, stamp)
    operator = "mpi-operator" if "Launcher" in roles else f"{job['kind'].lower()}-controller"
    labels = {f"{_TRAINING}job-name": name_of(job), f"{_TRAINING}operator-name": operator}
    writes = []
    for role, spec in roles.items():
        if role != "Launcher":
            ranked = labels | {f"{_TRAINING}replica-index": "{index}"}
            made, phases = _keep(job, role, spec.get("replicas", 1), spec["template"], ranked, pods)
            states = {"active": "Running", "succeeded": "Succeeded", "failed": "Failed"}
            counts[role] = {
                state: phases[phase] for state, phase in states.items() if phases[phase]
            }
            writes += made
        elif not jobs:
            writes.append(_one_pod_job(job, f"{name_of(job)}-launcher", spec["template"], labels))
        elif not is_deleting(jobs[0]):
            launcher = status_of(jobs[0])
            states = {"active": "ready", "succeeded": "succeeded", "failed": "failed"}
            counts[role] = {state: launcher[n] for state, n in states.items() if launcher.get(n)}
    deciding = next(role for role in ("Launcher", "Chief", "Master", "Worker") if role in roles)
    succeeded = counts.get(deciding, {}).get("succeeded") == roles[deciding].get("replicas", 1)
    if succeeded or any(each.get("failed") for each in counts.values()):
        say(job, "Running", False, stamp)
        say(job, "Succeeded" if succeeded else "Failed", True, stamp)
    elif counts.get(deciding, {}).get("active"):
        say(job, "Running", True, stamp)
    return writes


def _ray_cluster(cluster, pods, stamp):
    spec, status = cluster["spec"], cluster["status"]
    if spec.get("suspend"):
        say(cluster, "RayClusterSuspending", bool(pods), stamp)
        say(cluster, "RayClusterSuspended", not pods, stamp)
        if not pods:
            status["state"] = "suspended"
        return remove(POD, pods)
    say(cluster, "RayClusterSuspended", False, stamp)
    groups = [("head", 1, spec["headGroupSpec"]["template"])] + [
        (group["groupName"], max(group["replicas"], group["minReplicas"]), group["template"])
        for group in spec.get("workerGroupSpecs", ())
    ]
    labels = {"ray.io/cluster": name_of(cluster)}
    kept = [_keep(cluster, *group, labels, pods) for group in groups]
    if sum(phases["Running"] for _, phases in kept) == sum(count for _, count, _ in groups):
        status["state"] = "ready"
    return [write for writes, _ in kept for write in writes]


def _ray_job(job, clusters, jobs, _stamp):
    spec, status = job["spec"], job["status"]
    state = status.get("jobDeploymentStatus")
    if state in ("Complete", "Failed"):
        return remove(RAY_CLUSTER, clusters)
    if state == "Suspending" or (spec.get("suspend") and state in ("Initializing", "Running")):
        # KubeRay deletes both in the background, and so does not wait for their pods.
        done = not clusters and not jobs
        job["status"] = {"jobDeploymentStatus": "Suspended" if done else "Suspending"}
        return [*remove(RAY_CLUSTER, clusters), *remove(JOB, jobs, "Background")]
    if not state or (state == "Suspended" and not spec.get("suspend")):
        name = f"{name_of(job)}-{uid_of(job)[:3]}{job['metadata']['generation']}"
        status |= {"jobDeploymentStatus": "Initializing", "rayClusterName": name}
        return []
    if state == "Suspended":
        return []
    labels = {
        "ray.io/originated-from-cr-name": name_of(job),
        "ray.io/originated-from-crd": "RayJob",
    }
    if not clusters:
        name, cluster = status["rayClusterName"], spec["rayClusterSpec"]
        return [child_of(RAY_CLUSTER, job, name, job["metadata"], labels, cluster)]
    status["rayClusterStatus"] = status_of(clusters[0])
    if not jobs:
        ready = status["rayClusterStatus"].get("state") == "ready"
        template = spec["submitterPodTemplate"]
        return [_one_pod_job(job, name_of(job), template, labels)] if ready else []
    status |= {"jobDeploymentStatus": "Running", "jobStatus": "RUNNING"}
    if is_true(jobs[0], "Complete"):
        status |= {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED"}
    elif is_true(jobs[0], "Failed"):
        status |= {"jobDeploymentStatus": "Failed", "jobStatus": "FAILED"}
    return []


def _train_job(view, job, jobsets, stamp):
    suspended = job["spec"]["suspend"]
    say(job, "Suspended", suspended, stamp)
    if jobsets:
        job["status"]["jobsStatus"] = [
            {name: row[name] for name in ("name", "active", "ready", "succeeded", "failed")}
            | {"suspended": row["suspended"]}
            for row in status_of(jobsets[0]).get("replicatedJobsStatus", ())
        ]
        for theirs, ours in (("Completed", "Complete"), ("Failed", "Failed")):
            say(job, ours, is_true(jobsets[0], theirs), stamp)
        if jobsets[0]["spec"]["suspend"] == suspended:
            return []
    reference = job["spec"]["runtimeRef"]
    if reference["kind"] == kinds.TRAINING_RUNTIME.name:
        runtime = view.get(kinds.TRAINING_RUNTIME, key_of(job)[0], reference["name"])
    else:
        runtime = view.get(kinds.CLUSTER_TRAINING_RUNTIME, "", reference["name"])
    if runtime is None:
        return []
    template = _with_overrides(job, clone(runtime["spec"]))
    spec = template["spec"] | {"suspend": suspended}
    if not jobsets:
        return [child_of(JOBSET, job, name_of(job), template.get("metadata", {}), {}, spec)]
    return update(JOBSET, jobsets[0], {**jobsets[0], "spec": jobsets[0]["spec"] | spec})


def _with_overrides(job, runtime):
    trainer = job["spec"].get("trainer", {})
    patches = [
        patch
        for entry in job["spec"].get("runtimePatches", ())
        for patch in entry["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
    ]
    for replicated in runtime["template"]["spec"]["replicatedJobs"]:
        spec = replicated["template"]["spec"]
        pod = spec["template"]
        for patch in (each for each in patches if each["name"] == replicated["name"]):
            for part, fields in patch["template"]["spec"]["template"].items():
                for field, value in fields.items():
                    was = pod.setdefault(part, {}).get(field)
                    pod[part][field] = was | value if isinstance(was, dict) else value
        if replicated["template"].get("metadata", {}).get("labels", {}).get(_STEP) == "trainer":
            spec["parallelism"] = spec["completions"] = trainer.get("numNodes", 1)
            if "resourcesPerNode" in trainer:
                pod["spec"]["containers"][0]["resources"] = trainer["resourcesPerNode"]
        spec["backoffLimit"] = 0
        pod["spec"]["restartPolicy"] = "Never"
    return runtime["template"]


def _simulation(job, pods, _stamp):
    spec, status = job["spec"], job["status"]
    if status.get("phase") in ("Converged", "Diverged"):
        return remove(POD, _live(pods))
    if spec.get("control", {}).get("paused"):
        status |= {"phase": "Paused", "live": 0}
        return remove(POD, pods)
    roles = [("driver", 1, spec["driver"])]
    roles += [(each["id"], each["copies"], each["pod"]) for each in spec["solvers"]]
    kept = [_keep(job, *role, {}, pods) for role in roles]
    phases, total = sum((each for _, each in kept), Counter()), sum(role[1] for role in roles)
    status |= {"phase": "Solving" if phases["Running"] == total else "Meshing"}
    status["live"] = phases["Running"]
    if phases["Failed"] or phases["Succeeded"] == total:
        status |= {"phase": "Diverged" if phases["Failed"] else "Converged", "summary": "It ended"}
    return [write for writes, _ in kept for write in writes]
