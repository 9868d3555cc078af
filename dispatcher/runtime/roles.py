"""What the manager may do on a worker. The sandbox grants exactly this, so the tests prove it."""

from dataclasses import dataclass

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
    ROLE,
    ROLE_BINDING,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    WORKLOAD,
    Kind,
)
from dispatcher.api.objects import Json
from dispatcher.api.runs import POSITION, RUN
from dispatcher.jobs.registry import JOB_KINDS

REMOTE_ACCOUNT = "kfleet-remote"

_READ = ("get", "list", "watch")


@dataclass(frozen=True, slots=True)
class Rule:
    kind: Kind
    verbs: tuple[str, ...]
    subresource: str = ""
    system_namespace_only: bool = False
    names: tuple[str, ...] = ()
    """The only objects that it covers. Kubernetes can limit `create` so only on a subresource."""

    def to_json(self) -> Json:
        resource = f"{self.kind.plural}/{self.subresource}".rstrip("/")
        rule = {"apiGroups": [self.kind.group], "resources": [resource], "verbs": list(self.verbs)}
        return {**rule, "resourceNames": list(self.names)} if self.names else rule


CONFIG_MAP_RULES = [Rule(CONFIG_MAP, ("create", "delete", *_READ))]
SECRET_RULES = [Rule(SECRET, ("create", "delete", *_READ))]
SERVICE_RULES = [Rule(SERVICE, ("create", "delete", *_READ))]
NEEDS_RULES = [Rule(PERSISTENT_VOLUME_CLAIM, ("get",)), Rule(SERVICE_ACCOUNT, ("get",))]
"""To see that a worker has what cannot travel."""
SET_UP_RULES = [Rule(NAMESPACE, ("create", "get")), Rule(LOCAL_QUEUE, ("create",))]
LOG_RULES = [
    Rule(POD, ("get", "watch")),
    Rule(POD, ("get",), "log"),
    Rule(EVENT, ("list", "watch")),
]
"""To show users their pods' logs and warnings."""

USER_API_RULES = [
    *(Rule(RUN, ("get",), subresource) for subresource in ("", "log", "events")),
    Rule(POSITION, ("list",)),
]
"""What a user needs in a namespace of the manager to read its jobs' pods, logs and places."""

REMOTE_RULES = [
    *(Rule(each.kind, ("create", "delete", *_READ)) for each in JOB_KINDS.values()),
    Rule(WORKLOAD, ("create", "delete", *_READ, "patch")),
    Rule(WORKLOAD, ("patch",), "status"),
    Rule(POD, ("list", "delete")),
    Rule(CLUSTER_QUEUE, _READ),
    Rule(LOCAL_QUEUE, _READ),
    Rule(COHORT, _READ),
    Rule(LEASE, ("create", *_READ, "patch"), system_namespace_only=True),
    *CONFIG_MAP_RULES,
    *SECRET_RULES,
    *SERVICE_RULES,
    *NEEDS_RULES,
    *SET_UP_RULES,
    *LOG_RULES,
]

RENEWAL_RULES = [
    Rule(SERVICE_ACCOUNT, ("create",), "token", system_namespace_only=True, names=(REMOTE_ACCOUNT,))
]
"""Added by `kfleet cluster add`: the account may ask for a token of its own, and of no other."""


def account_objects(
    name: str, rules: list[Rule], namespace: str = SYSTEM_NAMESPACE
) -> list[tuple[Kind, Json]]:
    """A service account, and the roles and bindings that grant it `rules`."""

    def build(kind: Kind, **fields: object) -> tuple[Kind, Json]:
        metadata = {"name": name, "namespace": namespace} if kind.namespaced else {"name": name}
        header = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        return kind, {**header, **fields}

    objects = [build(SERVICE_ACCOUNT)]
    for role, binding in ((CLUSTER_ROLE, CLUSTER_ROLE_BINDING), (ROLE, ROLE_BINDING)):
        granted = [rule for rule in rules if rule.system_namespace_only == role.namespaced]
        if granted:
            subject = {"kind": SERVICE_ACCOUNT.name, "name": name, "namespace": namespace}
            reference = {"apiGroup": role.group, "kind": role.name, "name": name}
            objects.append(build(role, rules=[rule.to_json() for rule in granted]))
            objects.append(build(binding, roleRef=reference, subjects=[subject]))
    return objects
