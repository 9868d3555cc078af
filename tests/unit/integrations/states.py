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


def pytorch(master, worker, *true):
    return {
        "replicaStatuses": {"Master": master, "Worker": worker},
        "conditions": conditions("Created", *true, false=["Suspended"]),
        "startTime": STAMP,
    }


def _job(*true, **fields):
    return {"startTime": STAMP, "conditions": conditions(*true), **fields}


STATES = {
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
