"""Finds the faults of one worker, and of the manager's connection to it."""

from collections import Counter
from collections.abc import Iterator

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.quantity import format_amount, parse_amount
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.queues import check_rules
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.types import ClusterQueue, MultiKueueCluster
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.multicluster.clusters.health import version_problem
from dispatcher.multicluster.clusters.members import read_maintenance
from dispatcher.server.rbac.roles import Rule
from kfleet.client.admin.doctor import common, confinement, teams
from kfleet.client.admin.doctor.common import DispatchingQueue
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts, WorkerFacts
from kfleet.client.admin.installation import install_command
from kfleet.client.admin.manifests import (
    FLAVOR,
    FLEET,
    NAMESPACE_NAME,
    flavors_of,
    groups_of,
    resources_of,
)
from kfleet.client.admin.objects.lookup import target_of
from kfleet.client.admin.workers.fixes import add_again, connection_fix
from kfleet.client.admin.workers.sizing import is_node_resource, quota_from_nodes

_ON_WORKER = " --context CONTEXT"
_WEEK = 7 * 86400
_RENEWAL_SLACK = 600.0


def check_capacity(cluster: MultiKueueCluster, facts: WorkerFacts) -> Iterator[Fault]:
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


def _nominal_quota(queues: list[ClusterQueue]) -> Counter[str]:
    total: Counter[str] = Counter()
    for group in (group for queue in queues for group in groups_of(queue)):
        for entry in (entry for flavor in group["flavors"] for entry in flavor["resources"]):
            total[entry["name"]] += parse_amount(entry["name"], entry["nominalQuota"])
    return total


def check_worker(manager: ManagerFacts, name: str, facts: WorkerFacts, now: float) -> list[Fault]:
    cluster = manager.workers[name]
    faults = [*_registration(manager, cluster, facts), *_token(name, facts, now)]
    if not facts.why_unchecked:
        faults += _installation(name, facts, now)
        faults += confinement.check_access(manager, cluster, facts)
        faults += check_capacity(cluster, facts)
        faults += teams.check_pod_security(manager, facts)
        for dispatching in common.dispatching_queues(manager):
            if name in dispatching.workers:
                faults += _check_queue(dispatching, cluster, facts)
    return list(dict.fromkeys(faults))


def _registration(
    manager: ManagerFacts, cluster: MultiKueueCluster, facts: WorkerFacts
) -> Iterator[Fault]:
    name = name_of(cluster)
    if not is_true(cluster, ACTIVE):
        condition = find_condition(cluster, ACTIVE) or {"message": "it has not tried"}
        fix = connection_fix(name, condition.get("reason", ""))
        yield Fault(Code.WORKER_INACTIVE, f"the manager cannot use it: {condition['message']}", fix)
    elif facts.why_unchecked or (facts.unread and not facts.denied):
        cause = facts.why_unchecked or f"{', '.join(facts.unread)} may not be read"
        fix = f"Use your own credentials: kfleet doctor --worker-context {name}=CONTEXT"
        yield Fault(Code.NOT_CHECKED, f"it cannot be checked from here: {cause}", fix, True)
    if not facts.denied and (view := read_view(cluster)) and view.missing_permissions:
        problem = f"the manager may not {'; '.join(view.missing_permissions)}"
        yield Fault(Code.MISSING_PERMISSIONS, problem, add_again(name), warning=True)
    if not any(name in members for members in manager.members.values()):
        problem = "it is in no MultiKueueConfig, so it gets no jobs"
        yield Fault(Code.UNUSED_WORKER, problem, add_again(name), warning=True)
    if maintenance := read_maintenance(cluster):
        yield Fault(Code.CORDONED, f"it is {maintenance}", f"kfleet cluster uncordon {name}", True)


def _token(name: str, facts: WorkerFacts, now: float) -> Iterator[Fault]:
    claims = facts.claims
    if claims is None:
        return
    ends = format_time(claims.expires)
    if claims.expires <= now:
        yield Fault(Code.TOKEN_EXPIRING, f"its token expired at {ends}", add_again(name))
    elif facts.renew_every is None:
        if claims.expires - now < _WEEK:
            problem = f"its token expires at {ends}, and nothing renews it"
            yield Fault(Code.TOKEN_EXPIRING, problem, add_again(name), warning=True)
    elif now > claims.renew_at(facts.renew_every) + _RENEWAL_SLACK:
        problem = f"its token expires at {ends}, and should have been renewed by now"
        fix = f"See the cause in kfleet cluster describe {name}, or run {add_again(name)}"
        yield Fault(Code.TOKEN_EXPIRING, problem, fix)


def _installation(name: str, facts: WorkerFacts, now: float) -> Iterator[Fault]:
    look = f"Check that it runs: kubectl -n {facts.system_namespace} get pods{_ON_WORKER}"
    if facts.version and (problem := version_problem(facts.version)):
        yield Fault(Code.OLD_KUBERNETES, problem.message, "Upgrade Kubernetes there.")
    if facts.unserved:
        install = install_command("agent", "CONTEXT", facts.system_namespace)
        yield Fault(Code.MISSING_CRDS, f"it does not serve {', '.join(facts.unserved)}", install)
    if facts.denied:
        yield Fault(
            Code.MISSING_PERMISSIONS,
            f"the manager may not {common.describe_rights(facts.denied)}",
            add_again(name),
            warning=not any(map(_is_essential, facts.denied)),
        )
    if facts.webhook_failure:
        cause = f"no queued Job can be created there: {facts.webhook_failure}"
        yield Fault(Code.WEBHOOKS_FAILING, cause, look)
    if facts.heartbeat and common.has_lapsed(facts.heartbeat, now):
        last = facts.heartbeat["spec"]["renewTime"]
        fix = f"{look}. If it is gone for good, delete the Lease {name_of(facts.heartbeat)}."
        yield Fault(Code.AGENT_DOWN, f"its agent has been silent since {last}", fix)


def _is_essential(rule: Rule) -> bool:
    """Whether dispatch needs this right. Without any other right, only a feature is lost."""
    stops_pods = rule.kind is kinds.POD and rule.verbs[0] in ("list", "delete")
    renews = rule.subresource == "token"
    return rule.kind in (kinds.JOB, kinds.WORKLOAD) or stops_pods or renews


def _check_queue(
    dispatching: DispatchingQueue, cluster: MultiKueueCluster, facts: WorkerFacts
) -> Iterator[Fault]:
    if facts.local_queues is None or facts.cluster_queues is None:
        return
    namespace, queue_name = dispatching.key
    local_queue = facts.local_queues.get(dispatching.key)
    target = annotations_of(cluster).get(keys.SET_UP_QUEUE)
    absent = namespace in facts.namespaces and facts.namespaces[namespace] is None
    if local_queue:
        target = target_of(local_queue)
        yield from common.check_stop(local_queue, _ON_WORKER)
    elif target is None:
        yield _not_set_up(dispatching, name_of(cluster), absent)
        return
    queue = facts.cluster_queues.get(target)
    if queue is None:
        create = f"kfleet create clusterqueue {target} --nominal-quota FLAVOR:cpu=AMOUNT"
        on_demand = target == annotations_of(cluster).get(keys.SET_UP_QUEUE)
        fix = add_again(name_of(cluster)) if on_demand else create + _ON_WORKER
        source = f"LocalQueue {namespace}/{queue_name}" if local_queue else "set-up on demand"
        problem = f"{source} leads to ClusterQueue {target}, which does not exist"
        yield Fault(Code.MISSING_CLUSTER_QUEUE, problem, fix)
        return
    if absent:
        # The labels that the manager gives a namespace that it creates, with the default origin.
        labels = {NAMESPACE_NAME: namespace, keys.ORIGIN: "multikueue"}
        yield from common.check_selection(queue, namespace, labels, _ON_WORKER)
    elif (known := facts.namespaces.get(namespace)) is not None:
        yield from common.check_selection(queue, namespace, known, _ON_WORKER)
    yield from common.check_stop(queue, _ON_WORKER)
    yield from common.check_activity(queue, _ON_WORKER)
    yield from _quota(dispatching, queue, name_of(cluster))


def _not_set_up(dispatching: DispatchingQueue, worker: str, lacks_namespace: bool) -> Fault:
    namespace, name = dispatching.key
    on_demand = (
        "or have it made on demand: "
        f"kubectl annotate multikueuecluster {worker} {keys.SET_UP_QUEUE}=CLUSTERQUEUE"
    )
    if lacks_namespace:
        fix = f"kubectl create namespace {namespace}{_ON_WORKER}, {on_demand}"
        return Fault(Code.MISSING_NAMESPACE, f"it has no namespace {namespace}", fix)
    create = f"kfleet create localqueue {name} -n {namespace} -c CLUSTERQUEUE{_ON_WORKER}"
    fix = f"{create}, {on_demand}"
    return Fault(Code.MISSING_LOCAL_QUEUE, f"it has no LocalQueue {namespace}/{name}", fix)


def _quota(dispatching: DispatchingQueue, queue: ClusterQueue, worker: str) -> Iterator[Fault]:
    ours, name = dispatching.cluster_queue, name_of(queue)
    edit = f"kubectl edit clusterqueue {name}{_ON_WORKER}"
    if common.lacks_quota(queue):
        fix = f"{add_again(worker)} --resize" if name == FLEET else f"Set its nominalQuota: {edit}"
        yield Fault(Code.NO_QUOTA, f"its ClusterQueue {name} has no quota", fix, warning=True)
    uncovered = [
        resource
        for resource in resources_of(queue)
        if resource not in (*resources_of(ours), "pods")
    ]
    if uncovered and keys.QUOTA_SHARE in annotations_of(ours):
        yield Fault(
            Code.RESOURCE_NOT_COVERED,
            f"it offers {', '.join(uncovered)}, which the manager's ClusterQueue "
            f"{name_of(ours)} does not cover",
            f"Add that to the queue's coveredResources, or run {add_again(worker)}",
            warning=True,
        )
    if _goes_by_flavor_names(dispatching) and not set(flavors_of(ours)) & set(flavors_of(queue)):
        yield Fault(
            Code.FLAVORS_DIFFER,
            f"its ClusterQueue {name} has none of the flavors of the manager's {name_of(ours)} "
            f"({', '.join(flavors_of(ours))})",
            f"Name its flavors as on the manager: {edit}",
        )


def _goes_by_flavor_names(dispatching: DispatchingQueue) -> bool:
    """Whether the manager matches the queue's flavors with the workers' flavors by name."""
    ours = dispatching.cluster_queue
    annotations = {**annotations_of(ours), **annotations_of(dispatching.local_queue)}
    several = any(len(group["flavors"]) > 1 for group in groups_of(ours))
    follows = keys.QUOTA_SHARE in annotations_of(ours)
    return annotations.get(keys.SAME_FLAVOR) == "true" or (several and follows)
