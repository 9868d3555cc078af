"""The status that each kind's own controller gives the job of `tests.training` as it runs."""

STAMP = "1970-01-02T00:00:00Z"


def conditions(*true, false=()):
    return [
        {"type": name, "status": str(name in true), "message": name, "lastTransitionTime": STAMP}
        for name in (*false, *true)
    ]


def jobset(leader, workers, *true, **fields):
    zero = {"active": 0, "ready": 0, "succeeded": 0, "failed": 0, "suspended": 0}
    rows = [{"name": "leader", **zero, **leader}, {"name": "workers", **zero, **workers}]
    listed = conditions(*true, false=["Suspended"])
    return {"restarts": 0, "replicatedJobsStatus": rows, "conditions": listed, **fields}


def pytorch(master, worker, *true, leader="Master"):
    return {
        "replicaStatuses": {leader: master, "Worker": worker} if leader else {"Worker": worker},
        "conditions": conditions("Created", *true, false=["Suspended"]),
        "startTime": STAMP,
    }


def _job(*true, **fields):
    return {"startTime": STAMP, "conditions": conditions(*true), **fields}


def _kubeflow(leader):
    def status(state, first, others, *true):
        others += 0 if leader else first
        return pytorch({state: first}, {state: others}, *true, leader=leader)

    return {
        "new": {},
        "starting": status("active", 1, 1, "Running"),
        "running": status("active", 1, 2, "Running"),
        "progressed": status("active", 1, 2, "Running"),
        "succeeded": status("succeeded", 1, 2, "Succeeded"),
        "failed": status("failed", 1, 0, "Failed"),
    }


def train_job(*true, **counts):
    zero = {"active": 0, "ready": 0, "succeeded": 0, "failed": 0, "suspended": 0}
    rows = [{"name": "node", **zero, **counts}]
    return {"jobsStatus": rows, "conditions": conditions(*true, false=["Suspended"])}


def ray_job(deployment, job="", cluster=""):
    return {
        "jobDeploymentStatus": deployment,
        "jobStatus": job,
        "rayClusterStatus": {"state": cluster},
        "observedGeneration": 2,
    }


_READY_CLUSTER = {"state": "ready", "conditions": conditions(false=["RayClusterSuspended"])}

STATES = {
    "pod": {
        "new": {},
        "starting": {"active": 3, "ready": 1},
        "running": {"active": 3, "ready": 3},
        "progressed": {"active": 3, "ready": 3},
        "succeeded": {"conditions": conditions("Complete")},
        "failed": {"conditions": conditions("Failed")},
    },
    "kubeflow.org/mpijob": _kubeflow("Launcher"),
    "kubeflow.org/tfjob": _kubeflow("Chief"),
    "kubeflow.org/xgboostjob": _kubeflow("Master"),
    "kubeflow.org/paddlejob": _kubeflow("Master"),
    "kubeflow.org/jaxjob": _kubeflow(""),
    "trainer.kubeflow.org/trainjob": {
        "new": {},
        "starting": train_job(active=1),
        "running": train_job(active=1, ready=1),
        "progressed": train_job(active=1, ready=1),
        "succeeded": train_job("Complete", succeeded=1),
        # At its deadline the operator deletes the JobSet, and the counts stay.
        "failed": train_job("Failed", active=1),
    },
    "ray.io/rayjob": {
        "new": {},
        "starting": ray_job("Initializing"),
        "running": ray_job("Running", "RUNNING", "ready"),
        "progressed": ray_job("Running", "RUNNING", "ready"),
        "succeeded": ray_job("Complete", "SUCCEEDED", "ready"),
        "failed": ray_job("Complete", "STOPPED", "ready"),
    },
    "ray.io/raycluster": {"new": {}, "running": _READY_CLUSTER, "progressed": _READY_CLUSTER},
    "lab.example.com/simulation": {
        "new": {},
        "starting": {"phase": "Meshing", "live": 1},
        "running": {"phase": "Solving", "live": 3},
        "progressed": {"phase": "Solving", "live": 2},
        "succeeded": {"phase": "Converged", "live": 1},
        "failed": {"phase": "Diverged", "live": 0},
    },
    "batch/job": {
        "new": {},
        "starting": _job(active=3, ready=1),
        "running": _job(active=3, ready=3),
        "progressed": _job(active=2, ready=2, succeeded=1, failed=1),
        "succeeded": _job("SuccessCriteriaMet", "Complete", succeeded=3, completionTime=STAMP),
        "failed": _job("FailureTarget", "Failed", failed=1),
    },
    "jobset.x-k8s.io/jobset": {
        "new": {},
        "starting": jobset({"active": 1, "ready": 1}, {"active": 2, "ready": 1}),
        "running": jobset({"active": 1, "ready": 1}, {"active": 2, "ready": 2}),
        "progressed": jobset(
            {"active": 1},
            {"jobRestarts": [0, 1], "jobRestartsCountTowardsMax": [0, 1]},
            restarts=2,
            restartsCountTowardsMax=1,
        ),
        "succeeded": jobset({"succeeded": 1}, {"succeeded": 2}, "Completed"),
        "failed": jobset({"failed": 1}, {}, "Failed"),
    },
    "kubeflow.org/pytorchjob": {
        "new": {},
        "starting": pytorch({"active": 1}, {"active": 1}, "Running"),
        "running": pytorch({"active": 1}, {"active": 2}, "Running"),
        "progressed": pytorch({"active": 1}, {"active": 1, "succeeded": 1}, "Running"),
        "succeeded": pytorch({"succeeded": 1}, {"succeeded": 2}, "Succeeded"),
        "failed": pytorch({"failed": 1}, {}, "Failed"),
    },
}
