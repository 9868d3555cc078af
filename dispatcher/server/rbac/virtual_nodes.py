"""The rights that come with virtual Nodes, and the policies that keep them to those Nodes."""

from dispatcher.api import kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.metadata.mirrors import NODE_SUFFIX
from dispatcher.api.objects import Json
from dispatcher.server.rbac.admission_policies import (
    literal,
    made_by,
    policy,
    policy_binding,
    resource_rule,
    user_name,
    validation,
)
from dispatcher.server.rbac.roles import Rule, subject_of

NAME = "kfleet-virtual-nodes"
"""The ClusterRole, which owns the virtual Nodes, and the policy that confines it."""
RESERVING_POLICY = f"{NAME}-reserved"
POLICY_OBJECTS = tuple(
    (kind, name)
    for name in (NAME, RESERVING_POLICY)
    for kind in (kinds.ADMISSION_POLICY, kinds.ADMISSION_POLICY_BINDING)
)

MANAGER_RULES = [
    Rule(kinds.NODE, ("get", "list", "watch", "create", "patch", "delete")),
    Rule(kinds.NODE, ("patch",), "status"),
    Rule(kinds.POD, ("get", "list", "watch", "create", "delete")),
    Rule(kinds.POD, ("create",), "binding"),
    Rule(kinds.CLUSTER_ROLE, ("get",), names=(NAME,)),
]
CERTIFICATE_RULES = [
    Rule(kinds.CERTIFICATE_REQUEST, ("get", "create")),
    Rule(kinds.CERTIFICATE_REQUEST, ("update",), "approval"),
]
"""Granted only with a signer. The chart adds the right to approve requests for that one."""


def policies(account: str, namespace: str) -> list[tuple[Kind, Json]]:
    """Without these, the right to create pods would let the manager run anything on a real node."""
    subject, suffix = subject_of(account, namespace), literal(NODE_SUFFIX)
    is_on_virtual_node = f'dyn(object).spec.?nodeName.orValue("").endsWith({suffix})'

    def only(resource: str, expression: str, message: str) -> Json:
        return validation(
            f"request.resource.resource != {literal(resource)} || {expression}", message
        )

    confined = [
        only(
            "nodes",
            f"""(object == null ? oldObject : object).metadata.name.endsWith({suffix})
                && (object == null || dyn(object).status.?allocatable.?pods.orValue("0") == "0")""",
            "kfleet may write only virtual Nodes, which have room for no pod",
        ),
        only(
            "pods",
            f"""(request.?subResource.orValue("") == "binding"
                 ? dyn(object).target.name.endsWith({suffix}) : {is_on_virtual_node})""",
            "kfleet may create and bind only pods on virtual Nodes",
        ),
        only(
            kinds.CERTIFICATE_REQUEST.plural,
            "dyn(object).spec.username == request.userInfo.username",
            "kfleet may approve only its own certificate requests",
        ),
    ]
    writes = [
        resource_rule([""], ["nodes", "nodes/status"], ["CREATE", "UPDATE", "DELETE"]),
        resource_rule([""], ["pods", "pods/binding"], ["CREATE"]),
        resource_rule(
            [kinds.CERTIFICATE_REQUEST.group],
            [f"{kinds.CERTIFICATE_REQUEST.plural}/approval"],
            ["UPDATE"],
        ),
    ]
    reserved = validation(
        f"request.userInfo.username == {literal(user_name(subject))}",
        "a virtual Node runs nothing, and only kfleet may put a pod on it",
    )
    return [
        policy(
            NAME,
            matchConstraints={"resourceRules": writes},
            matchConditions=made_by([subject]),
            validations=confined,
        ),
        policy_binding(NAME, NAME),
        policy(
            RESERVING_POLICY,
            matchConstraints={"resourceRules": [resource_rule([""], ["pods"], ["CREATE"])]},
            matchConditions=[{"name": "virtual", "expression": is_on_virtual_node}],
            validations=[reserved],
        ),
        policy_binding(RESERVING_POLICY, RESERVING_POLICY),
    ]
