"""The one list of what the processes and their users may do, feature by feature.

The chart, the plain manifests, the manual and the sandbox all take their roles from here.
Run `make generate` after a change. What the manager may do on a worker is in `roles.py`.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports import visibility
from dispatcher.api.reports.archive import ARCHIVE_SECRET, BLOCK, OUTPUT, UPLOAD
from dispatcher.api.reports.heartbeat import HEARTBEAT_LEASE
from dispatcher.api.reports.pod_access import POD_METRICS
from dispatcher.api.reports.records import CHANNEL, RECORD, USAGE
from dispatcher.api.reports.runs import RUN
from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.server.rbac import pod_access
from dispatcher.server.rbac.roles import TRIAL_RULES, USER_API_RULES, Rule, merged_rules

Features: TypeAlias = dict[str, list[Rule]]

BATCH_USER = "kfleet-batch-user"
BATCH_VIEWER = "kfleet-batch-viewer"
BATCH_ADMIN = "kfleet-batch-admin"
SECRET_SENDER = keys.SECRET_SENDER_ROLE
METRICS_READER = "kueue-metrics-reader"
METRICS_PATH = "/metrics"
METRICS_READER_RULES = [{"nonResourceURLs": [METRICS_PATH], "verbs": ["get"]}]
ACCOUNTS = {"manager": "kfleet-manager", "agent": "kfleet-agent"}
ARCHIVE_ACCOUNT = "kfleet-archive"
FRONT_PROXY_READER = "extension-apiserver-authentication-reader"
"""Kubernetes' own Role in kube-system, which every aggregated API is bound to."""
VERSIONS = "kfleet-versions"
"""The ConfigMap in which the leader says what runs in the fleet."""

_WATCH = ("list", "watch")
_READ = ("get", *_WATCH)
_EDIT = (*_READ, "create", "patch", "update", "delete")
_JOBS = tuple(job_kind.kind for job_kind in BUILT_IN_KINDS)
_RUNTIMES = (kinds.CLUSTER_TRAINING_RUNTIME, kinds.TRAINING_RUNTIME)
_QUEUES = (kinds.CLUSTER_QUEUE, kinds.COHORT, kinds.LOCAL_QUEUE)
_TEMPLATES = (kinds.APPLICATION_PROFILE, kinds.JOB_TEMPLATE, kinds.VOLUME_BUNDLE)
_WEBHOOKS = (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
_WEBHOOK = ("kfleet-webhook",)
_SET_UP = (
    kinds.ADMISSION_CHECK,
    kinds.CLUSTER_QUEUE,
    kinds.COHORT,
    kinds.MULTIKUEUE_CLUSTER,
    kinds.MULTIKUEUE_CONFIG,
    kinds.PROVISIONING_REQUEST_CONFIG,
    kinds.RESOURCE_FLAVOR,
    kinds.TOPOLOGY,
    kinds.WORKLOAD_PRIORITY_CLASS,
)
_CONVERTED = tuple(
    f"{kind.plural}.{kind.group}" for kind in (*_SET_UP, kinds.LOCAL_QUEUE, kinds.WORKLOAD)
)


def _on(covered: Iterable[Kind], *verbs: str, subresource: str = "") -> list[Rule]:
    return [Rule(kind, verbs, subresource) for kind in covered]


def _in_own_namespace(kind: Kind, *verbs: str, names: tuple[str, ...] = ()) -> Rule:
    return Rule(kind, verbs, system_namespace_only=True, names=names)


BOTH_PROCESSES: Features = {
    "Election, heartbeat and fence": [_in_own_namespace(kinds.LEASE, *_READ, "create", "patch")],
    "Webhook certificates": [
        _in_own_namespace(kinds.SECRET, "create"),
        _in_own_namespace(kinds.SECRET, "get", "patch", names=_WEBHOOK),
        *(Rule(kind, ("get", "patch"), names=_WEBHOOK) for kind in _WEBHOOKS),
        Rule(kinds.CRD, ("list",)),
        Rule(kinds.CRD, ("patch",), names=_CONVERTED),
    ],
    "Checking who reads metrics": _on((kinds.TOKEN_REVIEW, kinds.ACCESS_REVIEW), "create"),
    "Events": [Rule(kinds.EVENT, ("create", "patch"))],
    "Versions": [
        _in_own_namespace(kinds.CONFIG_MAP, "create"),
        _in_own_namespace(kinds.CONFIG_MAP, "patch", names=(VERSIONS,)),
    ],
    "Queues and admission": [
        *_on((*_QUEUES, kinds.ADMISSION_CHECK), *_READ),
        *_on((*_QUEUES, kinds.ADMISSION_CHECK), "patch", subresource="status"),
        *_on((kinds.RESOURCE_FLAVOR, kinds.WORKLOAD_PRIORITY_CLASS), *_WATCH),
        *_on((kinds.NAMESPACE, kinds.LIMIT_RANGE), *_WATCH),
        *_on((kinds.PRIORITY_CLASS, kinds.RUNTIME_CLASS), *_WATCH),
    ],
    "Finalizers on what is in use": _on(
        (kinds.ADMISSION_CHECK, kinds.CLUSTER_QUEUE, kinds.RESOURCE_FLAVOR), "patch"
    ),
    "Jobs and their Workloads": [
        *_on(_JOBS, *_READ, "patch"),
        *_on((*_JOBS, kinds.WORKLOAD), "patch", subresource="status"),
        # Some clusters demand this of whoever sets blockOwnerDeletion.
        *_on((*_JOBS, kinds.WORKLOAD), "update", subresource="finalizers"),
        Rule(kinds.WORKLOAD, (*_READ, "create", "patch", "delete")),
        Rule(kinds.POD, ("list",)),
    ],
    "The runtimes of TrainJobs": _on(_RUNTIMES, "get"),
    "Devices claimed through DRA": [Rule(kinds.RESOURCE_CLAIM_TEMPLATE, _READ)],
    "Topology": [
        *_on((kinds.TOPOLOGY, kinds.NODE), *_WATCH),
        Rule(kinds.POD, (*_WATCH, "patch", "delete")),
    ],
    "Autoscaling": [
        Rule(kinds.PROVISIONING_REQUEST_CONFIG, _WATCH),
        *_on((kinds.PROVISIONING_REQUEST, kinds.POD_TEMPLATE), *_WATCH, "create", "delete"),
    ],
    "Fencing pods that outlive their job": [
        Rule(kinds.POD, ("list", "delete")),
        Rule(kinds.JOB, ("delete",)),
    ],
    "Disrupted and deleted pods": [Rule(kinds.POD, (*_WATCH, "patch"))],
    "Plain Pods": [
        Rule(kinds.POD_JOB, ("create", "delete")),
        Rule(kinds.POD, (*_READ, "patch", "delete")),
        Rule(kinds.POD, ("patch",), "status"),
    ],
    "Cancelling array tasks": [Rule(kinds.POD, ("list", "delete"))],
    "Expiry of cancelled jobs": [Rule(kinds.JOB, ("delete",))],
}

MANAGER_ONLY: Features = {
    "Workers": [
        _in_own_namespace(kinds.SECRET, *_WATCH),
        *_on((kinds.MULTIKUEUE_CLUSTER, kinds.MULTIKUEUE_CONFIG), *_READ),
        Rule(kinds.MULTIKUEUE_CLUSTER, ("patch",), "status"),
    ],
    "Renewing workers' tokens": [_in_own_namespace(kinds.SECRET, "patch")],
    "Budgets": [Rule(kinds.BUDGET, _WATCH), Rule(kinds.BUDGET, ("patch",), "status")],
    "Remainders of shares": [Rule(kinds.COHORT, ("create", "patch", "delete"))],
    "Pending cleanup": [_in_own_namespace(kinds.CONFIG_MAP, *_WATCH, "create", "delete")],
    "Recording each claim's home worker": [_in_own_namespace(kinds.CONFIG_MAP, "patch")],
    "Expiry of finished jobs": _on(_JOBS, "delete"),
    "Propagated ConfigMaps and Services": [
        Rule(kinds.CONFIG_MAP, ("get", "create")),
        Rule(kinds.SERVICE, ("get",)),
    ],
    "Why a job's outputs are not stored": [Rule(kinds.EVENT, ("get",))],
    "Logs for users": [
        Rule(
            kinds.API_SERVICE,
            ("get", "create", "patch", "delete"),
            names=(f"{RUN.version}.{RUN.group}", visibility.API_SERVICE_NAME),
        ),
    ],
}

ARCHIVE: Features = {
    "Election": [_in_own_namespace(kinds.LEASE, "get", "create", "patch")],
    "Telling the manager its address": [
        _in_own_namespace(kinds.SECRET, "create", "patch", names=(ARCHIVE_SECRET,))
    ],
    "Checking who reads metrics": _on((kinds.TOKEN_REVIEW, kinds.ACCESS_REVIEW), "create"),
    "Events": [Rule(kinds.EVENT, ("create", "patch"))],
    "Logs of jobs that run on the manager's cluster": [
        Rule(kinds.POD, _WATCH),
        Rule(kinds.POD, ("get",), "log"),
    ],
    "Budgets": [Rule(kinds.BUDGET, _WATCH), Rule(kinds.BUDGET, ("patch",), "status")],
    "Taking in the log tails of release 0.1.0": [_in_own_namespace(kinds.SECRET, "delete")],
    "Jobs, and each namespace's quota": _on((*_JOBS, kinds.WORKLOAD, kinds.NAMESPACE), *_READ),
    "Workers": [_in_own_namespace(kinds.SECRET, *_WATCH), Rule(kinds.MULTIKUEUE_CLUSTER, _READ)],
    "History: pods on this cluster, what they use, and scripts": [
        Rule(kinds.POD, _WATCH),
        Rule(POD_METRICS, ("list",)),
        Rule(kinds.CONFIG_MAP, ("get",)),
    ],
}
"""What the archive may do on the manager's cluster. On a worker it uses the manager's account."""

AGENT_ONLY: Features = {
    "Copying an upload to the pods of a sweep": [
        Rule(kinds.POD, _WATCH),
        Rule(kinds.POD, ("create", "get"), "exec"),
    ],
}

SECRET_SENDER_FEATURES: Features = {"Propagated Secrets": [Rule(kinds.SECRET, ("get", "create"))]}
"""This role is bound to the manager one namespace at a time, never across the cluster."""

OUTSIDE_A_CLUSTER: Features = {
    "--install": [
        Rule(kinds.NAMESPACE, ("get", "create")),
        Rule(kinds.CRD, ("get", "create", "patch")),
        *_on(_WEBHOOKS, "create"),
        *(Rule(kind, ("delete",), names=_WEBHOOK) for kind in _WEBHOOKS),
    ],
    "--webhook-url": [
        Rule(kinds.RESOURCE_FLAVOR, ("create",)),
        _in_own_namespace(kinds.SERVICE, "create", "patch"),
    ],
}
"""The chart does not grant these, because it uses neither flag."""

RUN_READER_FEATURES: Features = {"Logs, queue positions and start estimates": USER_API_RULES}

FILE_FEATURES: Features = {
    "Uploads and outputs": [
        Rule(BLOCK, ("create", "list")),
        Rule(UPLOAD, ("create", "delete", "get", "list")),
        Rule(OUTPUT, ("delete", "get", "list")),
    ]
}
"""Kubernetes' roles `edit` and `admin` gain these. `view` does not, as files may hold secrets."""

BATCH_USER_FEATURES: Features = {
    "Jobs": _on(_JOBS, *_EDIT),
    "Their state": _on((kinds.WORKLOAD, kinds.LOCAL_QUEUE, kinds.EVENT), *_READ),
    **RUN_READER_FEATURES,
    **FILE_FEATURES,
    "The estimate of `sbatch --test-only`": TRIAL_RULES,
    "Pods that run on this cluster": [Rule(kinds.POD, _READ), Rule(kinds.POD, ("get",), "log")],
    "Plain Pods, which a policy keeps in their queues": [
        Rule(kinds.POD, ("create", "patch", "delete"))
    ],
    "`kfleet exec`, `cp`, `port-forward` and `top`": pod_access.USER_RULES,
    "The same, for pods on this cluster": pod_access.pod_rules(),
    "Scripts and propagated resources": [
        *_on((kinds.CONFIG_MAP, kinds.RESOURCE_CLAIM_TEMPLATE), "get", "create"),
        *_on((kinds.SECRET, kinds.SERVICE), "create"),
    ],
    "Job numbers": [Rule(kinds.CONFIG_MAP, ("patch",), names=("kfleet-job-numbers",))],
    "Templates": _on((*_TEMPLATES, kinds.TRAINING_RUNTIME), *_READ),
}
"""A team member's role, bound in the team's namespace. It writes no queue, Workload or status."""

EVERYONE: Features = {
    "`kfleet version`, and the image that `sbatch` starts scripts with": [
        _in_own_namespace(kinds.CONFIG_MAP, "get", names=(VERSIONS, "kfleet-launcher"))
    ],
    "Whether the manager is running": [
        _in_own_namespace(kinds.LEASE, "get", names=(HEARTBEAT_LEASE,))
    ],
}

HISTORY_READER = "kfleet-history-reader"
HISTORY_READER_FEATURES: Features = {
    "History and usage, of the namespaces where they may list Jobs": [
        *_on((CHANNEL, RECORD, USAGE), "list"),
        *(Rule(RECORD, ("get",), subresource) for subresource in ("", "files", "pods")),
    ]
}
"""This role is bound to every user. The archive checks each request against their other rights."""

BATCH_VIEWER_FEATURES: Features = {
    "Queues, flavors and workers": _on(_SET_UP, *_READ),
    "The runtimes of TrainJobs": [Rule(kinds.CLUSTER_TRAINING_RUNTIME, _READ)],
    "Budgets": [Rule(kinds.BUDGET, _READ)],
    "Finding kfleet's namespace, for `sbatch`": [
        Rule(kinds.MUTATING_WEBHOOKS, ("get",), names=_WEBHOOK)
    ],
}
"""This role needs a ClusterRoleBinding, because none of these kinds has a namespace."""

BATCH_ADMIN_FEATURES: Features = {
    **BATCH_USER_FEATURES,
    "Templates": _on((*_TEMPLATES, kinds.TRAINING_RUNTIME), *_EDIT),
    "Queues, flavors and workers": _on((*_SET_UP, kinds.LOCAL_QUEUE), *_EDIT),
    "Pausing, priorities and releases": [Rule(kinds.WORKLOAD, _EDIT)],
    "Budgets": [Rule(kinds.BUDGET, _EDIT)],
    "Every team's pending Workloads": [
        Rule(visibility.VISIBLE_CLUSTER_QUEUE, ("get",), visibility.PENDING)
    ],
    "Teams": [Rule(kinds.NAMESPACE, _READ)],
}

CLUSTER_ROLES = {
    BATCH_USER: BATCH_USER_FEATURES,
    BATCH_VIEWER: BATCH_VIEWER_FEATURES,
    BATCH_ADMIN: BATCH_ADMIN_FEATURES,
    SECRET_SENDER: SECRET_SENDER_FEATURES,
}
"""The ClusterRoles that are installed without bindings."""


def rules_of(*features: Features) -> list[Rule]:
    return [rule for table in features for rules in table.values() for rule in rules]


def process_rules(role: str) -> list[Rule]:
    if role == "archive":
        return rules_of(ARCHIVE)
    return rules_of(BOTH_PROCESSES, MANAGER_ONLY if role == "manager" else AGENT_ONLY)


def rules_for_kind(rules: Iterable[Rule], kind: Kind) -> list[Rule]:
    """What a role needs for a declared kind of job: what its `rules` allow for a JobSet."""
    return [replace(rule, kind=kind) for rule in rules if rule.kind is kinds.JOBSET]


def cluster_role(name: str) -> Json:
    """Builds the ClusterRole of this name in `CLUSTER_ROLES`."""
    header = {"apiVersion": kinds.CLUSTER_ROLE.api_version, "kind": kinds.CLUSTER_ROLE.name}
    rules = merged_rules(rules_of(CLUSTER_ROLES[name]))
    return {**header, "metadata": {"name": name}, "rules": rules}


def secret_sender_binding(namespace: str, system_namespace: str) -> Json:
    """The RoleBinding that lets the manager propagate one namespace's Secrets to workers."""
    role = kinds.CLUSTER_ROLE
    account = {"name": ACCOUNTS["manager"], "namespace": system_namespace}
    return {
        "apiVersion": kinds.ROLE_BINDING.api_version,
        "kind": kinds.ROLE_BINDING.name,
        "metadata": {"name": SECRET_SENDER, "namespace": namespace},
        "roleRef": {"apiGroup": role.group, "kind": role.name, "name": SECRET_SENDER},
        "subjects": [{"kind": kinds.SERVICE_ACCOUNT.name, **account}],
    }
