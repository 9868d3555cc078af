"""Quota that a worker's nodes cannot give: a job that is admitted to it is never scheduled."""

from collections import Counter
from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of, name_of
from dispatcher.api.quantity import format_amount, parse_amount
from dispatcher.api.queues import check_rules
from kfleet.client.admin.doctor.facts import Code, Fault, WorkerFacts
from kfleet.client.admin.doctor.fixes import add_again
from kfleet.client.admin.manifests import FLAVOR, flavors_of, groups_of
from kfleet.client.admin.workers.sizing import is_node_resource, quota_from_nodes


def judge_capacity(cluster: Json, facts: WorkerFacts) -> Iterator[Fault]:
    # A queue with an admission check may have an autoscaler add its nodes.
    queues = [queue for queue in (facts.cluster_queues or {}).values() if not check_rules(queue)]
    if not facts.nodes or facts.pods is None:
        return
    # Any other flavor may tolerate the taints of its nodes.
    with_tainted = any(flavor != FLAVOR for queue in queues for flavor in flavors_of(queue))
    room = quota_from_nodes(facts.nodes, facts.pods, with_tainted=with_tainted)
    excess = [
        f"{resource} {format_amount(resource, amount)} "
        f"(room for {format_amount(resource, room.get(resource, 0))})"
        for resource, amount in _nominal_quota(queues).items()
        if is_node_resource(resource) and amount > room.get(resource, 0)
    ]
    if not excess:
        return
    names = list(map(name_of, queues))
    fix = "Lower it: kubectl edit clusterqueues --context CONTEXT"
    if names == [annotations_of(cluster).get(keys.SET_UP_QUEUE)] and not with_tainted:
        fix = f"{add_again(name_of(cluster))} --resize"
    yield Fault(
        Code.QUOTA_EXCEEDS_NODES,
        f"the quota of ClusterQueue {', '.join(names)} is more than its nodes have room for: "
        f"{', '.join(excess)}",
        f"{fix}. Nothing is wrong if an autoscaler adds those nodes.",
        warning=True,
    )


def _nominal_quota(queues: list[Json]) -> Counter[str]:
    total: Counter[str] = Counter()
    for group in (group for queue in queues for group in groups_of(queue)):
        for entry in (entry for flavor in group["flavors"] for entry in flavor["resources"]):
            total[entry["name"]] += parse_amount(entry["name"], entry["nominalQuota"])
    return total
