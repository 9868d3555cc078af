"""The webhook that gates a new Pod which has a queue label. It sees no other pod."""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import POD, POD_JOB
from dispatcher.api.objects import annotations_of, labels_of
from dispatcher.api.types import MutablePod
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.jobframework.plain_pods.grouping import build_pod_job, group_problems
from dispatcher.jobframework.plain_pods.shapes import OWN_GATES, gates_of, role_of
from dispatcher.jobframework.policy.submission import key_warnings
from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import handle_warnings
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

MAY_RUN_ANY_POD = (
    "(authorizer.group('').resource('pods').check('create').allowed()"
    " || authorizer.group('apps').resource('replicasets').namespace(request.namespace)"
    ".check('create').allowed())"
)
"""CEL that is true for controllers and administrators, who can run pods without a queue."""
RESERVED_LABELS = (keys.POD_JOB_UID, keys.POD_SET, keys.WORKLOAD_UID, keys.MIRROR, keys.MIRROR_OF)

_OWNERS = [job_kind.kind.name for job_kind in BUILT_IN_KINDS]
_IS_PART_OF_A_JOB = (
    "(object.metadata.?ownerReferences.orValue([]).exists(owner,"
    f" owner.?controller.orValue(false) && owner.kind in {_OWNERS})"
    f" || {list(RESERVED_LABELS)}.exists(key, object.metadata.?labels[?key].hasValue()))"
)
_NO_VIRTUAL_NODES = (
    "its queue dispatches to workers, and a plain Pod can only be dispatched with virtual Nodes. "
    "Submit a Job, or ask an administrator to turn on virtualNodes.enabled"
)


def pod_webhook(cluster: Cluster, *, has_virtual_nodes: bool) -> Webhook:
    """A job's own pods may have its queue label. They are queued with it, and left out here."""
    return Webhook(
        "pods",
        POD,
        ("CREATE",),
        mutating=True,
        handle=partial(_gate, cluster, has_virtual_nodes),
        object_selector={"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]},
        match_conditions=(f"!({_IS_PART_OF_A_JOB} && {MAY_RUN_ANY_POD})",),
    )


async def _gate(cluster: Cluster, has_virtual_nodes: bool, review: Review[MutablePod]) -> None:
    pod = review.obj
    metadata, spec = pod["metadata"], pod["spec"]
    problems = group_problems(pod) + [
        f"metadata.labels[{key}]: only kfleet may write this; remove it from the manifest"
        for key in RESERVED_LABELS
        if key in labels_of(pod)
    ]
    if spec.get("nodeName"):
        problems.append("spec.nodeName: a queued pod is given its node; use a nodeSelector")
    if problems:
        raise Refusal("; ".join(problems))
    review.warnings.extend(key_warnings({"metadata": metadata}, None))
    metadata["labels"] = {**labels_of(pod), keys.MANAGED: "true"}
    metadata["annotations"] = {**annotations_of(pod), keys.SUBMITTER: review.user}
    # A gate cannot be added later, so the one for topology is there in case it is needed.
    gates = dict.fromkeys((*gates_of(pod), *OWN_GATES))
    spec["schedulingGates"] = [{"name": name} for name in gates]

    # A dry run has the pod meet every rule for jobs now, while its owner can be told.
    trial = build_pod_job("", [pod], {role_of(pod): 1})
    trial["metadata"] |= {"namespace": review.namespace, "name": "", "generateName": "pod-"}
    try:
        with handle_warnings(review.warnings.append):
            job = await cluster.client.create(POD_JOB, trial, dry_run=True)
    except ApiError as error:
        raise Refusal(error.message.rpartition("denied the request: ")[2]) from None
    if PodJob().managed_by(job) and not has_virtual_nodes:
        raise Refusal(_NO_VIRTUAL_NODES)
