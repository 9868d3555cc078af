"""The `Active` conditions of MultiKueueClusters and of the AdmissionChecks that dispatch."""

from dispatcher.api.actions import Action, event, update_status
from dispatcher.api.conditions import Condition, find_condition, is_true, set_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    KUEUE_GROUP,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
)
from dispatcher.api.objects import editable
from dispatcher.api.queues import is_dispatch_check, parameters_name
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AdmissionCheck, MultiKueueCluster
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.clusters.members import config_named, members_of

ACTIVE = "Active"


def decide_cluster(view: ClusterView, name: str, health: Health, now: float) -> list[Action]:
    """Sets a MultiKueueCluster's `Active` condition from its worker's health."""
    cluster = view.get(MULTIKUEUE_CLUSTER, "", name)
    if cluster is None:
        return []
    stored = find_condition(cluster, ACTIVE)
    # A restart or a new token says nothing about the worker: the stored condition stays.
    if health.state == "connecting" and stored:
        return []
    healthy = health.state == "healthy"
    edited = editable(cluster)
    set_condition(edited, Condition(ACTIVE, healthy, health.reason, health.message), now)
    actions = update_status(MULTIKUEUE_CLUSTER, cluster, edited)
    if health.state == "lost" and (stored is None or stored.get("reason") != health.reason):
        actions.append(
            event(MULTIKUEUE_CLUSTER, cluster, health.reason, health.message, warning=True)
        )
    return actions


def decide_check(view: ClusterView, name: str, now: float) -> list[Action]:
    """Sets a dispatching AdmissionCheck's `Active` condition, which needs one active worker."""
    check = view.get(ADMISSION_CHECK, "", name)
    if check is None or not is_dispatch_check(check):
        return []
    edited = editable(check)
    set_condition(edited, _check_condition(view, check), now)
    return update_status(ADMISSION_CHECK, check, edited)


def config_name_of(check: AdmissionCheck) -> str | None:
    """The MultiKueueConfig that a check's parameters name."""
    return parameters_name(check, MULTIKUEUE_CONFIG)


def _check_condition(view: ClusterView, check: AdmissionCheck) -> Condition:
    config_name = config_name_of(check)
    if not config_name:
        message = f"spec.parameters must name a MultiKueueConfig of the API group {KUEUE_GROUP}"
        return Condition(ACTIVE, False, "BadConfig", message)
    config = config_named(view, config_name)
    if config is None or config.problem:
        message = config.problem if config else f"MultiKueueConfig {config_name} does not exist"
        return Condition(ACTIVE, False, "BadConfig", message)
    names = members_of(view, config_name)
    unusable = [f"{name} ({cause})" for name in names if (cause := _why_unusable(view, name))]
    listed = ", ".join(unusable)
    if len(unusable) == len(names):
        message = (
            f"no cluster of MultiKueueConfig {config_name} is active: {listed or 'it has none'}"
        )
        return Condition(ACTIVE, False, "NoUsableClusters", message)
    if unusable:
        return Condition(ACTIVE, True, "SomeActiveClusters", f"not active: {listed}")
    return Condition(ACTIVE, True, "Active", "every cluster is active")


def _why_unusable(view: ClusterView, name: str) -> str:
    cause = view.read(MULTIKUEUE_CLUSTER, "", name, _why_inactive)
    return "no such MultiKueueCluster" if cause is None else cause


def _why_inactive(cluster: MultiKueueCluster) -> str:
    if is_true(cluster, ACTIVE):
        return ""
    return (find_condition(cluster, ACTIVE) or {}).get("reason") or "Connecting"
