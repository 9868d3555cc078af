"""The objects that give the manager its rights on a worker, and confine it there.

Admission policies do not see reads. So the manager's ClusterRole reads little, and all else is in a
second role that counts only in the namespaces where it is bound. The manager creates those bindings
itself, and the policies below decide where it may. `cluster add`, the sandbox and the files in
`kubeconfigs.example` all take their objects from here.
"""

from collections.abc import Collection

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import Json
from dispatcher.multicluster.clusters.namespaces import (
    POD_SECURITY_PREFIX,
    RESERVED_PREFIX,
    SAFE_LEVELS,
)
from dispatcher.multicluster.fencing.fence import lease_name
from dispatcher.server.rbac.admission_policies import (
    EXEC,
    literal,
    made_by,
    policy,
    policy_binding,
    resource_rule,
    runs_the_sidecar,
    validation,
    writes_of,
)
from dispatcher.server.rbac.pod_access import pod_rules
from dispatcher.server.rbac.roles import (
    BINDING_CHECK_RULE,
    BINDING_RULES,
    CLUSTER_RULES,
    NAMESPACE_RULES,
    Rule,
    declared_rules,
    merged_rules,
    role_objects,
)
from dispatcher.server.rbac.shipped_roles import ACCOUNTS

_LEASE_PREFIXES = (lease_name(""), "kfleet-history-")
_SEND = ("create", "delete")

POLICY = keys.REMOTE_ACCOUNT
QUEUE_POLICY = f"{POLICY}-local-queue"
SYSTEM_BINDING = f"{POLICY}-system"
POLICY_OBJECTS = (
    (kinds.ADMISSION_POLICY, POLICY),
    (kinds.ADMISSION_POLICY, QUEUE_POLICY),
    (kinds.ADMISSION_POLICY_BINDING, POLICY),
    (kinds.ADMISSION_POLICY_BINDING, SYSTEM_BINDING),
    (kinds.ADMISSION_POLICY_BINDING, QUEUE_POLICY),
)
AGENT_POLICY_OBJECTS = (
    (kinds.ADMISSION_POLICY, ACCOUNTS["agent"]),
    (kinds.ADMISSION_POLICY_BINDING, ACCOUNTS["agent"]),
)
DOCTOR_RULES = [
    Rule(kinds.NODE, ("list",)),
    *(Rule(kind, ("get",), names=(name,)) for kind, name in POLICY_OBJECTS + AGENT_POLICY_OBJECTS),
]
"""What `kfleet doctor` reads on a worker, which it does with the manager's credentials."""


def restrictions(
    subjects: list[Json], system: str, withheld: Collection[str] = ()
) -> list[tuple[Kind, Json]]:
    """The unbound role for jobs' namespaces, and the policies. Apply these before `grants`."""
    kind = kinds.CLUSTER_ROLE
    role = {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {
            "name": keys.REMOTE_JOBS_ROLE,
            "annotations": {keys.WITHHELD: ",".join(sorted(filter(None, withheld)))},
        },
        "rules": merged_rules(
            [*NAMESPACE_RULES, *declared_rules(*_SEND), BINDING_CHECK_RULE, *pod_rules(withheld)]
        ),
    }
    return [(kind, role), *_main_policy(subjects, system), *_queue_policy(subjects)]


def grants(subjects: list[Json], system: str, *more: Rule) -> list[tuple[Kind, Json]]:
    """The roles and bindings that hold across the cluster, and in kfleet's namespace."""
    rules = [*CLUSTER_RULES, *BINDING_RULES, *DOCTOR_RULES, *more]
    rules += declared_rules("get", "list", "watch")
    return role_objects(keys.REMOTE_ACCOUNT, rules, subjects, system)


def _main_policy(subjects: list[Json], system: str) -> list[tuple[Kind, Json]]:
    own = sorted({system, keys.SYSTEM_NAMESPACE})
    is_namespace = 'variables.resource == "namespaces"'
    variables = {
        "resource": "request.resource.resource",
        "new": "dyn(object)",
        "old": "dyn(oldObject)",
        "ns": f"{is_namespace} ? variables.new : dyn(namespaceObject)",
        "labels": "variables.ns.metadata.?labels.orValue({})",
        "allowed": f'variables.labels[?"{keys.ALLOW_JOBS}"].orValue("")',
        "level": f'variables.labels[?"{ENFORCE}"].orValue("")',
        "oldLabels": "variables.old.metadata.?labels.orValue({})",
        "oldLevel": f'variables.oldLabels[?"{ENFORCE}"].orValue("")',
    }
    system_namespaces = {
        "key": "kubernetes.io/metadata.name",
        "operator": "In",
        "values": ["kube-system", *own],
    }
    # Only creations are checked everywhere, so that the many updates in jobs' namespaces cost the
    # API server no evaluation. Updates and deletions need a binding, whose creation was checked.
    everywhere = [
        resource_rule(["*"], ["*"], ["CREATE"]),
        resource_rule([""], ["namespaces"], ["UPDATE"]),
        resource_rule([""], ["persistentvolumeclaims"], ["DELETE"]),
        resource_rule([""], [EXEC], ["CONNECT"]),
    ]
    return [
        policy(
            POLICY,
            matchConstraints={
                "resourceRules": writes_of(
                    [*CLUSTER_RULES, *BINDING_RULES, *NAMESPACE_RULES, *declared_rules(*_SEND)]
                )
            },
            matchConditions=made_by(subjects),
            variables=[{"name": name, "expression": text} for name, text in variables.items()],
            validations=[*_where(own), *_bindings(subjects), *_namespaces(), *_contents()],
        ),
        policy_binding(POLICY, POLICY, matchResources={"resourceRules": everywhere}),
        policy_binding(
            SYSTEM_BINDING,
            POLICY,
            matchResources={"namespaceSelector": {"matchExpressions": [system_namespaces]}},
        ),
    ]


def _where(own: list[str]) -> list[Json]:
    return [
        validation(
            f"""variables.ns.metadata.name in {literal(own)}
                ? variables.resource == "leases"
                  && {literal(_LEASE_PREFIXES)}.exists(p, variables.new.metadata.name.startsWith(p))
                : !variables.ns.metadata.name.startsWith("{RESERVED_PREFIX}")""",
            "in a system namespace the manager may write only its own Leases",
        ),
        validation(
            """request.operation != "CREATE" || variables.resource == "leases"
               || variables.allowed in ["", "true"]""",
            f"the namespace is closed to the fleet by its label {keys.ALLOW_JOBS}",
        ),
    ]


def _bindings(subjects: list[Json]) -> list[Json]:
    known = [
        f"{subject['kind']}/{subject.get('namespace', '')}/{subject['name']}"
        for subject in subjects
    ]
    return [
        validation(
            f"""variables.resource != "rolebindings" || (
                variables.new.metadata.name == "{keys.REMOTE_JOBS_ROLE}"
                && variables.new.roleRef.kind == "ClusterRole"
                && variables.new.roleRef.name == "{keys.REMOTE_JOBS_ROLE}"
                && variables.new.?subjects.orValue([]).all(s,
                   s.kind + "/" + s[?"namespace"].orValue("") + "/" + s.name
                   in {literal(known)}))""",
            f"the manager may bind only itself, and only to {keys.REMOTE_JOBS_ROLE}",
        ),
        validation(
            f"""variables.resource != "rolebindings" || variables.allowed == "true"
                || "{keys.MANAGER_ID}" in variables.labels
                || "{keys.ALLOWED_BY_LOCAL_QUEUE}"
                   in variables.new.metadata.?labels.orValue({{}})""",
            f"kfleet did not create this namespace, and it has no label {keys.ALLOW_JOBS}=true",
        ),
    ]


def _namespaces() -> list[Json]:
    def unless(operation: str) -> str:
        return f'variables.resource != "namespaces" || request.operation != "{operation}"'

    unchanged = " && ".join(
        f"variables.new.metadata.?{field} == variables.old.metadata.?{field}"
        for field in ("annotations", "finalizers", "ownerReferences")
    )
    return [
        validation(
            f"""{unless("CREATE")} || (
                "{keys.MANAGER_ID}" in variables.labels
                && variables.level in {literal(SAFE_LEVELS)})""",
            f"a new namespace needs the label {keys.MANAGER_ID}, and must enforce the Pod Security "
            "level baseline or restricted",
        ),
        validation(
            f"""{unless("UPDATE")} || (
                "{keys.MANAGER_ID}" in variables.oldLabels && {unchanged}
                && [variables.labels, variables.oldLabels].all(labels, labels.all(key,
                   key.startsWith("{POD_SECURITY_PREFIX}")
                   || variables.labels[?key] == variables.oldLabels[?key]))
                && (variables.level in [variables.oldLevel, "restricted"]
                    || variables.level == "baseline" && variables.oldLevel != "restricted"))""",
            "the manager may only raise the Pod Security level of a namespace that kfleet created",
        ),
    ]


def _contents() -> list[Json]:
    return [
        validation(
            """variables.resource != "services" || request.operation != "CREATE" || (
               variables.new.spec.?clusterIP.orValue("") == "None"
               && !has(variables.new.spec.externalIPs))""",
            "the manager may create only headless Services",
        ),
        validation(
            f"""variables.resource != "persistentvolumeclaims"
                || "{keys.MANAGER_ID}" in variables.oldLabels""",
            "the manager may delete only the claims that were created for its jobs",
        ),
        # A worker that lets users into their pods grants `attach` too.
        validation(
            f"""request.operation != "CONNECT" || request.subResource != "exec"
                || {runs_the_sidecar()}
                || authorizer.group("").resource("pods").subresource("attach")
                   .namespace(request.namespace).check("create").allowed()""",
            "the manager may run in a pod only the script that moves a job's files",
        ),
    ]


def _queue_policy(subjects: list[Json]) -> list[tuple[Kind, Json]]:
    """The policy that lets the manager bind itself in a namespace that has a LocalQueue.

    A policy can look for a LocalQueue only by taking it as its parameter, and fails without one.
    That failure comes before the match conditions and would stop every user's RoleBindings. So this
    policy selects by a label, which the main one demands where the namespace has none.
    """
    queue, binding = kinds.LOCAL_QUEUE, kinds.ROLE_BINDING
    labelled = {"key": keys.ALLOWED_BY_LOCAL_QUEUE, "operator": "Exists"}
    return [
        policy(
            QUEUE_POLICY,
            paramKind={"apiVersion": queue.api_version, "kind": queue.name},
            matchConstraints={
                "resourceRules": [resource_rule([binding.group], [binding.plural], ["CREATE"])],
                "objectSelector": {"matchExpressions": [labelled]},
            },
            matchConditions=made_by(subjects),
            validations=[validation("params != null", "the namespace has no LocalQueue")],
        ),
        policy_binding(
            QUEUE_POLICY, QUEUE_POLICY, paramRef={"selector": {}, "parameterNotFoundAction": "Deny"}
        ),
    ]
