"""Builds what sends a user's Pod to the worker that has won its PodJob."""

from dispatcher.api import keys
from dispatcher.api.kinds import POD_JOB
from dispatcher.api.objects import (
    Json,
    annotations_of,
    editable,
    key_of,
    labels_of,
    name_of,
    uid_of,
)
from dispatcher.api.types import AnyJob, MutablePod, Pod
from dispatcher.integrations.pod_job import PodJob
from dispatcher.jobframework.plain_pods.grouping import users_own
from dispatcher.jobframework.plain_pods.shapes import gates_of, personalized
from dispatcher.multicluster.core.remote_objects import run_labels
from dispatcher.multicluster.core.view import RunId
from dispatcher.multicluster.mirrors.marking import mark

USERS_POD = "pod"
"""The value of the label `kfleet.io/mirror` on a user's Pod that is its own mirror."""

_NOT_COPIED = "kubectl.kubernetes.io/last-applied-configuration"


def claimed(pod: Pod, job: AnyJob, worker: str, run: RunId) -> MutablePod:
    """The user's Pod, tied for good to this attempt, and ready to be bound to its virtual Node.

    A gated pod cannot be bound. Between the two writes, the selector keeps it off real nodes.
    """
    edited = editable(pod)
    metadata, spec = edited["metadata"], edited["spec"]
    mark(metadata, job)
    metadata["labels"] |= {keys.MIRROR: USERS_POD, **run_labels(run)}
    metadata["annotations"][keys.CLUSTER] = worker
    spec["nodeSelector"] = {**spec.get("nodeSelector", {}), keys.VIRTUAL_NODE: "true"}
    spec["schedulingGates"] = []
    # The Node is unreachable whenever the manager is down, which must not evict the Pod.
    for toleration in spec.setdefault("tolerations", []):
        toleration.pop("tolerationSeconds", None)
    spec["tolerations"].append({"operator": "Exists", "effect": "NoExecute"})
    return edited


def build_copy(pod: Pod, remote_job: AnyJob) -> Json | None:
    """The copy is gated, so that the worker's agent lets it run only while the PodJob has quota."""
    role = annotations_of(pod).get(keys.ROLE_HASH, "")
    template = PodJob().pod_templates(remote_job).get(role)
    if template is None:
        return None
    own = users_own(annotations_of(pod))
    identity = {keys.MEMBER: uid_of(pod), keys.ROLE_HASH: role}
    own.pop(_NOT_COPIED, None)
    if retriable := annotations_of(pod).get(keys.RETRIABLE_IN_GROUP):
        own[keys.RETRIABLE_IN_GROUP] = retriable
    owner = {"apiVersion": POD_JOB.api_version, "kind": POD_JOB.name, "name": name_of(remote_job)}
    adoption = {keys.MANAGED: "true", keys.POD_JOB_UID: uid_of(remote_job)}
    metadata = {
        "namespace": key_of(pod)[0],
        "name": name_of(pod),
        "labels": {**users_own(labels_of(pod)), **labels_of(template), **adoption},
        "annotations": {**own, **annotations_of(template), **identity},
        "ownerReferences": [{**owner, "uid": uid_of(remote_job), "controller": True}],
    }
    gates = [{"name": name} for name in (keys.ADMISSION_GATE, *gates_of(template))]
    return {"metadata": metadata, "spec": personalized(template, pod) | {"schedulingGates": gates}}
