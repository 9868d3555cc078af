"""Deletes the real pod when a user deletes its mirror.

Only admission knows who asks for a deletion. An eviction, as by a drain or an autoscaler, is a
different request, which this webhook never sees. The API server also leaves out Kubernetes' own
controllers, so they can remove mirrors while no replica runs.
"""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import NODE, POD
from dispatcher.api.metadata.mirrors import DELETION_WEBHOOK
from dispatcher.api.objects import is_deleting, key_of, uid_of
from dispatcher.api.types import Pod
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.pods import is_live
from dispatcher.kube.errors import ApiError
from dispatcher.server.rbac.admission_policies import literal
from dispatcher.server.rbac.shipped_roles import ACCOUNTS
from dispatcher.webhooks.webhook import Refusal, Review, Webhook
from manager.apiserver.requests import worker_errors
from manager.virtual_nodes.caches import job_of
from manager.virtual_nodes.remote_pods import RemotePods

_ACCOUNT = "system:serviceaccount:"
_CONTROL_PLANE = ("system:kube-", "system:node:", "system:apiserver", f"{_ACCOUNT}kube-system:")
_CLOUDS = ("eks:", "aksService", "system:gke-", "system:cloud-")
_IS_A_USER = (
    f"!{literal(_CONTROL_PLANE + _CLOUDS)}.exists(p, request.userInfo.username.startsWith(p))"
    f" && !request.userInfo.username.endsWith(':{ACCOUNTS['manager']}')"
)


def deletion_webhook(cluster: Cluster, remote_pods: RemotePods) -> Webhook:
    return Webhook(
        DELETION_WEBHOOK,
        POD,
        ("DELETE",),
        mutating=False,
        handle=partial(_pass_on, cluster, remote_pods),
        object_selector={"matchLabels": {keys.MIRROR: "true"}},
        match_conditions=(_IS_A_USER,),
        has_side_effects=True,
    )


async def _pass_on(cluster: Cluster, remote_pods: RemotePods, review: Review[Pod]) -> None:
    mirror = review.obj
    found = job_of(remote_pods.view, remote_pods.job_kinds, mirror)
    if review.dry_run or found is None or is_deleting(found[1]) or is_deleting(mirror):
        return
    try:
        node = await cluster.client.get(NODE, "", mirror["spec"].get("nodeName", ""))
        if node is None or node["spec"].get("unschedulable") or not is_true(node, "Ready"):
            # This is what `kubectl drain --disable-eviction` and clean-up tools look like.
            review.warnings.append("Its Node is cordoned or not ready, so the real pod stays.")
        elif target := await remote_pods.find(mirror):
            with worker_errors(target.worker):
                await target.client.delete(POD, *key_of(mirror), uid=uid_of(target.pod))
            cluster.record(target.event("PodDeleted", f"{review.user} deleted"))
    except ApiError as error:
        if is_live(mirror):
            raise Refusal(f"the real pod cannot be deleted: {error.message}") from None
