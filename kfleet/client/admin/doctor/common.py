"""Checks that apply to both the manager and a worker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Key, key_of, name_of
from dispatcher.api.queues import check_rules, is_dispatch_check
from dispatcher.api.types import ClusterQueue, Lease, LocalQueue
from dispatcher.multicluster.clusters.checks import ACTIVE, config_name_of
from dispatcher.multicluster.clusters.worker_quotas import amount_of, quotas_in
from dispatcher.server.rbac.roles import Rule
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts
from kfleet.client.admin.manifests import FLAVOR, flavors_of
from kfleet.client.admin.objects.lookup import is_stopped, target_of

_CLOCK_SLACK = 60.0


@dataclass(frozen=True, slots=True)
class DispatchingQueue:
    """A LocalQueue on the manager whose jobs go to workers."""

    local_queue: LocalQueue
    cluster_queue: ClusterQueue
    workers: list[str]

    @property
    def key(self) -> Key:
        return key_of(self.local_queue)


def config_of(manager: ManagerFacts, cluster_queue: ClusterQueue) -> str | None:
    """The name of the MultiKueueConfig that the queue dispatches to, or None if it does not."""
    for rule in check_rules(cluster_queue):
        check = manager.checks.get(rule["name"])
        if check and is_dispatch_check(check):
            return config_name_of(check) or ""
    return None


def dispatching_queues(manager: ManagerFacts) -> Iterator[DispatchingQueue]:
    for local_queue in (manager.local_queues or {}).values():
        queue = (manager.cluster_queues or {}).get(target_of(local_queue))
        if queue and (config := config_of(manager, queue)) is not None:
            yield DispatchingQueue(local_queue, queue, manager.members.get(config, []))


def has_lapsed(lease: Lease, now: float) -> bool:
    spec = lease.get("spec", {})
    if not spec.get("renewTime"):
        return False
    lasts = spec.get("leaseDurationSeconds", 0)
    return parse_time(spec["renewTime"]) + lasts + _CLOCK_SLACK < now


def describe_rights(rules: Iterable[Rule]) -> str:
    verbs: dict[str, list[str]] = defaultdict(list)
    for rule in rules:
        verbs[rule.resource].extend(rule.verbs)
    return "; ".join(f"{', '.join(dict.fromkeys(verbs[name]))} {name}" for name in verbs)


def check_stop(queue: ClusterQueue | LocalQueue, context_flag: str) -> Iterator[Fault]:
    """Reports a stopped queue. `context_flag` is appended to a fix that must run on a worker."""
    if is_stopped(queue):
        namespace, name = key_of(queue)
        scope = f" -n {namespace}" if namespace else ""
        yield Fault(
            Code.QUEUE_STOPPED,
            f"{queue['kind']} {f'{namespace}/{name}'.lstrip('/')} is stopped",
            f"kfleet resume {queue['kind'].lower()} {name}{scope}{context_flag}",
            warning=True,
        )


def check_activity(queue: ClusterQueue, context_flag: str) -> Iterator[Fault]:
    """Reports a ClusterQueue whose Active condition is false, unless it was stopped."""
    name, condition = name_of(queue), find_condition(queue, ACTIVE) or {}
    if is_stopped(queue) or condition.get("status") != "False":
        return
    problem = f"ClusterQueue {name} admits nothing: {condition.get('message')}"
    if condition.get("reason") == "FlavorNotFound":
        named = [flavor for flavor in flavors_of(queue) if flavor in condition.get("message", "")]
        flavor = max(named, key=len, default=FLAVOR)
        yield Fault(
            Code.MISSING_FLAVOR, problem, f"kfleet create resourceflavor {flavor}{context_flag}"
        )
    else:
        fix = f"Mend what that names; see kfleet describe clusterqueue {name}{context_flag}"
        yield Fault(Code.QUEUE_INACTIVE, problem, fix)


def check_selection(
    queue: ClusterQueue, namespace: str, labels: Mapping[str, str], context_flag: str
) -> Iterator[Fault]:
    if not selector_matches(queue.get("spec", {}).get("namespaceSelector"), labels):
        yield Fault(
            Code.NAMESPACE_NOT_SELECTED,
            f"ClusterQueue {name_of(queue)} does not accept namespace {namespace}",
            "Label the namespace, or widen namespaceSelector ({} accepts all): "
            f"kubectl edit clusterqueue {name_of(queue)}{context_flag}",
        )


def lacks_quota(queue: ClusterQueue) -> bool:
    """Whether the queue has no quota of its own, and no cohort to borrow from."""
    own = any(amount_of(quota, "nominalQuota") for _, quota in quotas_in(queue))
    return not own and not queue.get("spec", {}).get("cohortName")
