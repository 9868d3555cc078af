"""Limits a process's rights on its own cluster's pods, which RBAC can grant only for all pods."""

from dispatcher.api import keys
from dispatcher.api.kinds import POD, Kind
from dispatcher.api.objects import Json
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.server.admission_policies import (
    literal,
    made_by,
    policy,
    policy_binding,
    resource_rule,
    validation,
)
from dispatcher.server.roles import subject_of


def pod_policy(account: str, namespace: str) -> list[tuple[Kind, Json]]:
    """Without it, a process could run anything it likes by changing the image of a system pod."""
    owners = [each.kind.name for each in JOB_KINDS.values()]
    validations = [
        validation(
            f"""oldObject.metadata.?ownerReferences.orValue([]).exists(
                    o, o.kind in {literal(owners)})
                || "{keys.WORKLOAD_UID}" in oldObject.metadata.?labels.orValue({{}})
                || "{keys.POD_WORKLOAD}" in oldObject.metadata.?annotations.orValue({{}})""",
            "kfleet may change or delete only the pods of jobs",
        ),
        validation(
            """request.operation == "DELETE" || ["containers", "initContainers"].all(field,
               dyn(object.spec)[?field].orValue([]).map(c, c.image)
               == dyn(oldObject.spec)[?field].orValue([]).map(c, c.image))""",
            "kfleet may not change a pod's images",
        ),
    ]
    rules = [resource_rule([POD.group], [POD.plural], ["UPDATE", "DELETE"])]
    return [
        policy(
            account,
            matchConstraints={"resourceRules": rules},
            matchConditions=made_by([subject_of(account, namespace)]),
            validations=validations,
        ),
        policy_binding(account, account),
    ]
