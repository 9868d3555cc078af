"""The policy that keeps a batch user's own Pods in their queues.

It is a policy and not a webhook, so that an outage of kfleet stops no pod without a queue label.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import POD_JOB, Kind
from dispatcher.api.objects import Json
from dispatcher.server.rbac.admission_policies import (
    literal,
    policy,
    policy_binding,
    resource_rule,
    validation,
)
from dispatcher.webhooks.pods import MAY_RUN_ANY_POD, RESERVED_LABELS
from dispatcher.webhooks.webhook import may_patch

NAME = "kfleet-batch-user-pods"

_FIXED_LABELS = (
    *RESERVED_LABELS,
    keys.QUEUE_NAME,
    keys.MANAGED,
    keys.POD_GROUP,
    keys.PRIORITY_CLASS,
)
_FIXED_ANNOTATIONS = (keys.SUBMITTER, keys.ROLE_HASH, keys.POD_GROUP, keys.POD_WORKLOAD)
# The cost limit of one expression allows only two checks of rights.
_IS_A_BATCH_USER = [
    {"name": "confined", "expression": f"!{MAY_RUN_ANY_POD}"},
    {"name": "user", "expression": f"{may_patch(POD_JOB)} && !{may_patch(POD_JOB, 'status')}"},
]


def policies() -> list[tuple[Kind, Json]]:
    def unchanged(field: str, names: tuple[str, ...]) -> str:
        read = f"metadata.?{field}[?key]"
        return f"{literal(names)}.all(key, object.{read} == oldObject.{read})"

    # A job's controller finds its pods by their labels, and counts them by its finalizer.
    unchanged_for_its_job = """object.metadata.?finalizers == oldObject.metadata.?finalizers
        && oldObject.metadata.?labels.orValue({}).all(key,
           object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])"""
    validations = [
        validation(
            f"""request.operation != "CREATE"
                || "{keys.QUEUE_NAME}" in object.metadata.?labels.orValue({{}})
                && object.spec.?schedulingGates.orValue([]).exists(
                   gate, gate.name == "{keys.ADMISSION_GATE}")""",
            f"a pod of yours must be queued: give it the label {keys.QUEUE_NAME}, in a cluster "
            "whose integrations.frameworks has pod",
        ),
        validation(
            f"""request.operation == "CREATE" || {unchanged("labels", _FIXED_LABELS)}
                && {unchanged("annotations", _FIXED_ANNOTATIONS)}
                && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
                && (!has(oldObject.metadata.ownerReferences) || {unchanged_for_its_job})
                && oldObject.spec.?schedulingGates.orValue([]).all(gate,
                   !gate.name.startsWith("kueue.x-k8s.io/")
                   || gate in object.spec.?schedulingGates.orValue([]))""",
            "you may not change what ties a pod to its queue or its job",
        ),
    ]
    return [
        policy(
            NAME,
            matchConstraints={
                "resourceRules": [resource_rule([""], ["pods"], ["CREATE", "UPDATE"])]
            },
            matchConditions=_IS_A_BATCH_USER,
            validations=validations,
        ),
        policy_binding(NAME, NAME),
    ]
