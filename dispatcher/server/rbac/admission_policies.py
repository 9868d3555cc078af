"""Builds ValidatingAdmissionPolicies, which narrow a role where RBAC has no means to."""

from collections.abc import Iterable

import orjson

from dispatcher.api import keys
from dispatcher.api.kinds import ADMISSION_POLICY, ADMISSION_POLICY_BINDING, POD, Kind
from dispatcher.api.metadata.files import IN_CONTAINER, OUT_CONTAINER, SIDECAR_COMMAND
from dispatcher.api.objects import Json
from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.server.rbac.roles import Rule, subject_of

_OPERATIONS = {"create": "CREATE", "update": "UPDATE", "patch": "UPDATE", "delete": "DELETE"}
_MATCH_DEFAULTS = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
"""What the API server would add. With these stated, applying a policy again changes nothing."""
EXEC = f"{POD.plural}/exec"


def literal(value: object) -> str:
    """A string or a list as a CEL literal, which has JSON's syntax."""
    return orjson.dumps(value).decode()


def user_name(subject: Json) -> str:
    """The name under which a binding's service account or user makes its requests."""
    if subject["kind"] == "ServiceAccount":
        return f"system:serviceaccount:{subject['namespace']}:{subject['name']}"
    return str(subject["name"])


def made_by(subjects: list[Json]) -> list[Json]:
    """The match conditions that limit a policy to the requests of these subjects."""
    users = [user_name(subject) for subject in subjects if subject["kind"] != "Group"]
    groups = [subject["name"] for subject in subjects if subject["kind"] == "Group"]
    tests = [f"request.userInfo.username == {literal(name)}" for name in users]
    tests += [f"{literal(name)} in request.userInfo.?groups.orValue([])" for name in groups]
    return [{"name": "account", "expression": " || ".join(tests)}]


def writes_of(rules: Iterable[Rule]) -> list[Json]:
    """The resource rules that match every write that `rules` allow."""
    operations: dict[tuple[str, str], set[str]] = {}
    for rule in rules:
        for verb in _OPERATIONS.keys() & rule.verbs:
            operation = "CONNECT" if rule.resource == EXEC else _OPERATIONS[verb]
            operations.setdefault((rule.kind.group, rule.resource), set()).add(operation)
    merged: dict[tuple[str, frozenset[str]], list[str]] = {}
    for (group, resource), found in operations.items():
        merged.setdefault((group, frozenset(found)), []).append(resource)
    return [resource_rule([group], names, found) for (group, found), names in merged.items()]


def resource_rule(groups: list[str], resources: list[str], operations: Iterable[str]) -> Json:
    target = {"apiGroups": groups, "apiVersions": ["*"], "resources": resources, "scope": "*"}
    return target | {"operations": sorted(operations)}


def validation(expression: str, message: str) -> Json:
    return {"expression": " ".join(expression.split()), "message": message, "reason": "Forbidden"}


def runs_the_sidecar() -> str:
    """CEL that is true of a request to exec the script that moves files, in its own containers."""
    words = (
        f"dyn(object).command[{at}] == {literal(word)}" for at, word in enumerate(SIDECAR_COMMAND)
    )
    return (
        f"(dyn(object).?container.orValue('') in {literal([IN_CONTAINER, OUT_CONTAINER])}"
        f" && size(dyn(object).command) > {len(SIDECAR_COMMAND)} && {' && '.join(words)})"
    )


def policy(name: str, **spec: object) -> tuple[Kind, Json]:
    return _build(ADMISSION_POLICY, name, {"failurePolicy": "Fail", **spec})


def policy_binding(name: str, policy_name: str, **spec: object) -> tuple[Kind, Json]:
    spec = {"policyName": policy_name, "validationActions": ["Deny"], **spec}
    return _build(ADMISSION_POLICY_BINDING, name, spec)


def _build(kind: Kind, name: str, spec: Json) -> tuple[Kind, Json]:
    for field in spec.keys() & {"matchConstraints", "matchResources"}:
        spec[field] = _MATCH_DEFAULTS | spec[field]
    header = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}}
    return kind, {**header, "spec": spec}


def pod_policy(account: str, namespace: str) -> list[tuple[Kind, Json]]:
    """The policy that limits a process's writes to the pods of jobs, and keeps their images.

    RBAC can grant these rights only for all pods. Without the policy, a process could run anything
    by changing the image of a system pod.
    """
    owners = [job_kind.kind.name for job_kind in BUILT_IN_KINDS]
    validations = [
        validation(
            f"""request.operation == "CONNECT"
                || oldObject.metadata.?ownerReferences.orValue([]).exists(
                    o, o.kind in {literal(owners)})
                || "{keys.WORKLOAD_UID}" in oldObject.metadata.?labels.orValue({{}})
                || "{keys.MANAGED}" in oldObject.metadata.?labels.orValue({{}})
                || "{keys.POD_JOB_UID}" in oldObject.metadata.?labels.orValue({{}})
                || "{keys.POD_WORKLOAD}" in oldObject.metadata.?annotations.orValue({{}})""",
            "kfleet may change or delete only the pods of jobs",
        ),
        validation(
            """request.operation != "UPDATE" || ["containers", "initContainers"].all(field,
               dyn(object.spec)[?field].orValue([]).map(c, c.image)
               == dyn(oldObject.spec)[?field].orValue([]).map(c, c.image))""",
            "kfleet may not change a pod's images",
        ),
        validation(
            f'request.operation != "CONNECT" || {runs_the_sidecar()}',
            "kfleet may run in a pod only the script that moves a job's files",
        ),
    ]
    rules = [
        resource_rule([POD.group], [POD.plural, f"{POD.plural}/status"], ["UPDATE", "DELETE"]),
        resource_rule([POD.group], [EXEC], ["CONNECT"]),
    ]
    return [
        policy(
            account,
            matchConstraints={"resourceRules": rules},
            matchConditions=made_by([subject_of(account, namespace)]),
            validations=validations,
        ),
        policy_binding(account, account),
    ]
