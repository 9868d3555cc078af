"""What the manager may do on a worker. The sandbox grants exactly this, so the tests prove it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    COHORT,
    CONFIG_MAP,
    EVENT,
    LEASE,
    LOCAL_QUEUE,
    NAMESPACE,
    PERSISTENT_VOLUME_CLAIM,
    POD,
    RESOURCE_CLAIM_TEMPLATE,
    ROLE,
    ROLE_BINDING,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    TRAINING_RUNTIME,
    WORKLOAD,
    Kind,
)
from dispatcher.api.objects import Json
from dispatcher.api.reports.estimates import ESTIMATE
from dispatcher.api.reports.runs import POSITION, RUN
from dispatcher.api.reports.visibility import PENDING, VISIBLE_LOCAL_QUEUE
from dispatcher.integrations.registry import BUILT_IN_KINDS, declared_kinds

REMOTE_ACCOUNT = keys.REMOTE_ACCOUNT

_READ = ("get", "list", "watch")


@dataclass(frozen=True, slots=True)
class Rule:
    """One RBAC rule: the verbs that are allowed on one resource."""

    kind: Kind
    verbs: tuple[str, ...]
    subresource: str = ""
    system_namespace_only: bool = False
    names: tuple[str, ...] = ()
    """The only objects that it covers. A `create` must then be an apply, or of a subresource."""

    @property
    def resource(self) -> str:
        return f"{self.kind.plural}/{self.subresource}".rstrip("/")

    def to_json(self) -> Json:
        rule = {
            "apiGroups": [self.kind.group],
            "resources": [self.resource],
            "verbs": [*self.verbs],
        }
        return {**rule, "resourceNames": list(self.names)} if self.names else rule


USER_API_RULES = [
    *(Rule(RUN, ("get",), subresource) for subresource in ("", "log", "events")),
    Rule(POSITION, ("list",)),
    Rule(VISIBLE_LOCAL_QUEUE, ("get",), PENDING),
    Rule(ESTIMATE, ("get", "list")),
]
"""What a user needs in a namespace of the manager to read pods, logs, positions and estimates."""
TRIAL_RULES = [Rule(ESTIMATE, ("create",))]
"""Lets a user ask when a job would start that does not exist. It stores nothing."""

_JOBS = [job_kind.kind for job_kind in BUILT_IN_KINDS]
_GET_NAMESPACE = Rule(NAMESPACE, ("get",))
_CREATE_NAMESPACE = Rule(NAMESPACE, ("create",))
_CREATE_QUEUE = Rule(LOCAL_QUEUE, ("create",))

SET_UP_RULES = [_GET_NAMESPACE, _CREATE_NAMESPACE, _CREATE_QUEUE]

CLUSTER_RULES = [
    *(Rule(kind, _READ) for kind in (*_JOBS, WORKLOAD, CLUSTER_QUEUE, LOCAL_QUEUE, COHORT)),
    # The manager must see that a stopped job's pods are gone, even if its binding was deleted.
    Rule(POD, ("list", "watch")),
    Rule(EVENT, ("list", "watch")),
    _GET_NAMESPACE,
    _CREATE_NAMESPACE,
    Rule(LEASE, ("create", *_READ, "patch"), system_namespace_only=True),
]
"""What the manager needs across a worker, and in kfleet's namespace there."""

NAMESPACE_RULES = [
    *(Rule(kind, ("create", "delete")) for kind in _JOBS),
    *(Rule(kind, ("create", "get")) for kind in (TRAINING_RUNTIME, RESOURCE_CLAIM_TEMPLATE)),
    Rule(WORKLOAD, ("create", "delete", "patch")),
    Rule(WORKLOAD, ("patch",), "status"),
    Rule(POD, ("get", "watch", "delete")),
    # For plain Pods. It allows nothing that a Job would not.
    Rule(POD, ("create",)),
    Rule(POD, ("get",), "log"),
    # This is how files are moved. An admission policy limits it to the sidecar's script.
    Rule(POD, ("create", "get"), "exec"),
    *(Rule(kind, ("create", "delete", *_READ)) for kind in (CONFIG_MAP, SECRET, SERVICE)),
    Rule(PERSISTENT_VOLUME_CLAIM, ("get", "delete")),
    Rule(SERVICE_ACCOUNT, ("get",)),
    _CREATE_QUEUE,
    # Bound in a namespace, this covers that Namespace alone.
    Rule(NAMESPACE, ("patch",)),
]
"""What the manager needs only in the namespaces of its jobs."""

REMOTE_RULES = [*CLUSTER_RULES, *NAMESPACE_RULES]
"""A role that has all of these across the cluster works, and does not confine the manager."""

BINDING_RULES = [
    Rule(CLUSTER_ROLE, ("bind",), names=(keys.REMOTE_JOBS_ROLE,)),
    Rule(ROLE_BINDING, ("create",)),
    Rule(ROLE_BINDING, ("list", "watch"), names=(keys.REMOTE_JOBS_ROLE,)),
    Rule(CLUSTER_ROLE_BINDING, ("list", "watch"), names=(REMOTE_ACCOUNT,)),
]
"""With these a confined manager gets `NAMESPACE_RULES`, where an admission policy lets it."""

BINDING_CHECK_RULE = Rule(ROLE_BINDING, ("get",), names=(keys.REMOTE_JOBS_ROLE,))
"""Granted with `NAMESPACE_RULES`, so that the manager can tell when a binding is in effect."""

RENEWAL_RULES = [
    Rule(SERVICE_ACCOUNT, ("create",), "token", system_namespace_only=True, names=(REMOTE_ACCOUNT,))
]
"""Added by `kfleet cluster add`: the account may ask for a token of its own, and of no other."""


def declared_rules(*verbs: str) -> list[Rule]:
    """Rules for the kinds that the manager's configuration declares."""
    return [Rule(job_kind.kind, verbs) for job_kind in declared_kinds()]


def merged_rules(rules: Iterable[Rule]) -> list[Json]:
    """Turns rules into a role's `rules`, merging resources that have the same verbs."""
    verbs: dict[tuple[str, str, tuple[str, ...]], set[str]] = defaultdict(set)
    for rule in rules:
        verbs[rule.kind.group, rule.resource, rule.names].update(rule.verbs)
    entries: dict[object, Json] = {}
    for (group, resource, names), allowed in sorted(verbs.items()):
        entry = {"apiGroups": [group], "resources": [], "verbs": sorted(allowed)}
        if names:
            entry["resourceNames"] = list(names)
        entries.setdefault((group, names, frozenset(allowed)), entry)["resources"].append(resource)
    return list(entries.values())


def subject_of(account: str, namespace: str) -> Json:
    return {"kind": SERVICE_ACCOUNT.name, "name": account, "namespace": namespace}


def service_account(name: str, namespace: str) -> Json:
    return _build(SERVICE_ACCOUNT, name, namespace)


def role_objects(
    name: str, rules: list[Rule], subjects: list[Json], namespace: str
) -> list[tuple[Kind, Json]]:
    """The roles and bindings that grant `rules`. `namespace` is kfleet's own."""
    objects = []
    for role, binding in ((CLUSTER_ROLE, CLUSTER_ROLE_BINDING), (ROLE, ROLE_BINDING)):
        granted = merged_rules(r for r in rules if r.system_namespace_only == role.namespaced)
        if granted:
            reference = {"apiGroup": role.group, "kind": role.name, "name": name}
            objects += [
                (role, _build(role, name, namespace, rules=granted)),
                (binding, _build(binding, name, namespace, roleRef=reference, subjects=subjects)),
            ]
    return objects


def account_objects(
    name: str, rules: list[Rule], namespace: str = SYSTEM_NAMESPACE
) -> list[tuple[Kind, Json]]:
    """A service account, and the roles and bindings that grant it `rules`."""
    roles = role_objects(name, rules, [subject_of(name, namespace)], namespace)
    return [(SERVICE_ACCOUNT, service_account(name, namespace)), *roles]


def _build(kind: Kind, name: str, namespace: str, **fields: object) -> Json:
    metadata = {"name": name, "namespace": namespace} if kind.namespaced else {"name": name}
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, **fields}
