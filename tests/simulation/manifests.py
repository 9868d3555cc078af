"""What the simulated users and administrators apply."""

from dispatcher.api import keys, kinds
from dispatcher.integrations.registry import JOB_KINDS

NAMESPACE, QUEUE, CHECK = "team", "queue", "dispatch"
FLAVOR = "flavor"
BATCH_JOB = JOB_KINDS["batch/job"]


def _metadata(name, namespace=None):
    return {"name": name, "namespace": namespace} if namespace else {"name": name}


def _template(cpus, grace=0):
    container = {"name": "main", "image": "work", "resources": {"requests": {"cpu": str(cpus)}}}
    spec = {"containers": [container], "restartPolicy": "Never"}
    return {"spec": {**spec, "terminationGracePeriodSeconds": grace}}


def resource_groups(quota, flavor_name=FLAVOR):
    flavor = {"name": flavor_name, "resources": [{"name": "cpu", "nominalQuota": str(quota)}]}
    return [{"coveredResources": ["cpu"], "flavors": [flavor]}]


def install_queue(cluster, quota, node_labels, workers=None, flavor_name=FLAVOR):
    """With `workers`, the queue dispatches to them."""
    queue = {
        "namespaceSelector": {},
        "preemption": {"withinClusterQueue": "LowerPriority"},
        "resourceGroups": resource_groups(quota, flavor_name),
    }
    if workers:
        queue["admissionChecksStrategy"] = {"admissionChecks": [{"name": CHECK}]}
        _install_check(cluster, workers)
    labels = {"nodeLabels": {"site": cluster.name}} if node_labels else {}
    for kind, metadata, spec in (
        (kinds.NAMESPACE, _metadata(NAMESPACE), {}),
        (kinds.RESOURCE_FLAVOR, _metadata(flavor_name), labels),
        (kinds.CLUSTER_QUEUE, _metadata(QUEUE), queue),
        (kinds.LOCAL_QUEUE, _metadata(QUEUE, NAMESPACE), {"clusterQueue": QUEUE}),
    ):
        cluster.create(kind, {"metadata": metadata, "spec": spec})


def _install_check(cluster, workers):
    # The UID of this namespace is the manager's ID.
    cluster.create(kinds.NAMESPACE, {"metadata": _metadata("kube-system"), "spec": {}})
    config = kinds.MULTIKUEUE_CONFIG
    cluster.create(config, {"metadata": _metadata(CHECK), "spec": {"clusters": workers}})
    parameters = {"apiGroup": config.group, "kind": config.name, "name": CHECK}
    spec = {"controllerName": keys.DISPATCH_CONTROLLER, "parameters": parameters}
    cluster.create(kinds.ADMISSION_CHECK, {"metadata": _metadata(CHECK), "spec": spec})
    active = {"status": {"conditions": [{"type": "Active", "status": "True"}]}}
    cluster.patch(kinds.ADMISSION_CHECK, "", CHECK, active, subresource="status")


def plain_job(plan):
    spec = {
        "suspend": True,
        "parallelism": plan.parallelism,
        "completions": plan.completions,
        "completionMode": "Indexed" if plan.indexed else "NonIndexed",
        "backoffLimit": plan.backoff_limit,
        "template": _template(1, plan.grace),
    }
    return {"metadata": _metadata(plan.name, NAMESPACE), "spec": spec}


def queued_job(plan, annotations=()):
    """As the manager's webhook leaves it."""
    job = plain_job(plan)
    job["metadata"]["labels"] = {keys.QUEUE_NAME: QUEUE}
    job["metadata"]["annotations"] = {keys.ON_MOVE: plan.on_move}
    if plan.policy != "wait":  # That one is left to the default.
        job["metadata"]["annotations"][keys.ON_WORKER_LOSS] = plan.policy
    job["metadata"]["annotations"].update(annotations)
    job["spec"]["managedBy"] = keys.DISPATCH_CONTROLLER
    if plan.ttl is not None:
        job["spec"]["ttlSecondsAfterFinished"] = plan.ttl
    return job


def urgent_workload(name, cpus, priority=1000):
    pod_sets = [{"name": "main", "count": 1, "template": _template(cpus)}]
    spec = {"queueName": QUEUE, "priority": priority, "podSets": pod_sets}
    return {"metadata": _metadata(name, NAMESPACE), "spec": spec}
