"""What a team member can do about each reason.

The numbers in braces are the cause's values. If a member may not do what would help, the advice
says to ask an administrator.
"""

from dispatcher.api.reasons.codes import Code, causes_of

_ASK = "Ask an administrator"
_LEAVE_OUT = "Leave out the request for {0}, or use a queue that has it."
_RACE_AT_ONCE = "To race on all at once, use --spill-after 0s."
_BACKFILL = (
    "A job may use held room if it ends before that room is needed. Submit it with a short --time, "
    "or raise its priority: {priority}"
)
_ABOUT_LOCAL_QUEUE = _ASK + " about LocalQueue {0}, or use another queue."
_MEET_POLICY = (
    "Change the job to meet the worker's policy, or ask an administrator for an exception."
)
_CHECK_AGENT = (
    _ASK + " whether the worker's kfleet agent or Kueue is running, and serves this kind."
)
_CHECK_PROBES = (
    "Check the pods' readiness probes, or ask an administrator for a longer timeout there."
)

REMEDIES = {
    Code.NO_POD_PRIORITY_CLASS: (
        _ASK + " to create PriorityClass {0} on the worker, or submit the job without it."
    ),
    Code.NO_RUNTIME_CLASS: (
        _ASK + " to create RuntimeClass {0} on the worker, or submit the job without it."
    ),
    Code.QUOTA_DEMANDS_REQUESTS: (
        "Give every container the requests and limits that ResourceQuota {0} demands."
    ),
    Code.RESOURCE_QUOTA: _ASK + " to raise ResourceQuota {0} on the worker, or ask for less.",
    Code.POD_SECURITY: (
        "Change the pods to meet the Pod Security level {0}, or ask an administrator to relax it."
    ),
    Code.EVENTS_HIDDEN: (
        _ASK + " to read the job's FailedCreate Events on the worker, and to let the manager do so."
    ),
    Code.CHARGE_EXCEEDS_QUOTA: "Ask for less {0}, or ask an administrator for more quota.",
    Code.PODS_FORBIDDEN: _MEET_POLICY,
    Code.JOB_REFUSED: _MEET_POLICY,
    Code.NO_CLAIM_TEMPLATE: (
        _ASK + " to create ResourceClaimTemplate {0} in the job's namespace on the worker."
    ),
    Code.UNSCHEDULABLE: (
        "Ask for less per pod, or check the pods' nodeSelector, tolerations and schedulerName."
    ),
    Code.IMAGE_UNAVAILABLE: "Check the image's name and tag, and that the worker may pull it.",
    Code.PODS_CANNOT_START: (
        "Check the pods' volumes, environment and securityContext against what the worker has."
    ),
    Code.NO_MOUNTED_OBJECT: "Create the {0} {1}, and submit the job again.",
    Code.NO_PODS_CREATED: _ASK + " whether the worker's {0} for {1}s is running.",
    Code.NOT_STARTED: _CHECK_AGENT,
    Code.NOT_STARTED_IN_TIME: _CHECK_AGENT,
    Code.PODS_NOT_READY: _CHECK_PROBES,
    Code.PODS_NOT_READY_BECAUSE: _CHECK_PROBES,
    Code.FIELD_DROPPED: (
        "Remove that field from the job, or ask an administrator to upgrade the worker."
    ),
    Code.REWRITE_NEEDS_AGENT: (
        "Submit the job as the worker would rewrite it, or ask an administrator to have kfleet's "
        "agent admit there."
    ),
    Code.REWRITE_UNSTABLE: (
        _ASK + " to upgrade the worker's kfleet agent, or to exempt the job from its webhook."
    ),
    Code.FILES_FORBIDDEN: _ASK + " to run kfleet cluster add for worker {0} again.",
    Code.LIMIT_RANGE: "Keep the containers' requests and limits within the LimitRange.",
}
"""For a worker's rejection. These name no flag, as kubectl's users read them in Events too."""

ADVICE = REMEDIES | {
    Code.EXCEEDS_QUOTA: (
        "Ask for less {0}: where it exceeds the maximum capacity, waiting will not help."
    ),
    Code.QUOTA_IN_USE: (
        "Wait for running jobs to free {0}, ask for less, or raise its priority: {priority}"
    ),
    Code.BUDGET_SPENT: (
        "Wait until {1}, submit it with a shorter --time, or ask an administrator to raise "
        "budget {0}."
    ),
    Code.BUDGET_COMMITTED: (
        "It starts when running jobs end early enough, or else at {1}. A shorter --time, or a "
        "larger budget {0}, may start it sooner."
    ),
    Code.EXCEEDS_BUDGET: (
        "Submit it again with a shorter --time, or ask an administrator to raise budget {0}."
    ),
    Code.BUDGET_NEEDS_LIMIT: "Submit it again with a --time.",
    Code.BUDGET_NEEDS_PRICES: _ASK + " to correct the worker's prices.",
    Code.USER_LIMIT: "Wait for your running jobs to end, or cancel one of them.",
    Code.EXCEEDS_USER_LIMIT: "Ask for less {0}, or ask an administrator for a higher limit.",
    Code.NO_LOCAL_QUEUE: "Submit it again with a --queue that exists.",
    Code.NO_CLUSTER_QUEUE: _ASK + " to create ClusterQueue {0}.",
    Code.LOCAL_QUEUE_STOPPED: _ABOUT_LOCAL_QUEUE,
    Code.LOCAL_QUEUE_INACTIVE: _ABOUT_LOCAL_QUEUE,
    Code.CLUSTER_QUEUE_INACTIVE: _ASK + " about ClusterQueue {0}, or use another queue.",
    Code.BEHIND_HEAD: "Wait for the job at the head, or pass it: {priority}",
    Code.NAMESPACE_NOT_SELECTED: "Use a queue meant for this namespace.",
    Code.NO_FLAVOR_OFFERS: _LEAVE_OUT,
    Code.UNTOLERATED_TAINT: "Add a toleration for {0} to the pods.",
    Code.NODE_AFFINITY: "Check the pods' nodeSelector and affinity.",
    Code.NO_PRIORITY_CLASS: "Choose another: {priority}",
    Code.PREEMPTING: "Nothing: it starts once the jobs that it preempted have stopped.",
    Code.CLEARING: "Nothing: it starts once the preempted jobs on worker {0} have stopped.",
    Code.COLLECTING: "Wait: the room that comes free on worker {0} is kept for it.",
    Code.NO_ROOM: "Wait for running jobs to end, ask for less, or raise its priority: {priority}",
    Code.ROOM_HELD: _BACKFILL,
    Code.QUOTA_DUE: "Wait for the job ahead of it to start, or pass it: {priority}",
    Code.HELD_FOR_ANOTHER: _BACKFILL,
    Code.WORKER_INACTIVE: _ASK + " about the workers that are inactive.",
    Code.CORDONED: "Wait for the cordoned workers to be opened again.",
    Code.NOT_REQUIRED: "Submit it again with a wider --require or --worker.",
    Code.NOT_ALLOWED: _ASK + " to allow this namespace more workers.",
    Code.WORKER_TOO_SMALL: (
        "Ask for no more than one worker offers, or ask an administrator for more quota."
    ),
    Code.RESOURCE_NOT_OFFERED: _LEAVE_OUT,
    Code.FLAVOR_NOT_OFFERED: "Choose a model that a worker offers, or none, in --gpu.",
    Code.OPENS_LATER: _RACE_AT_ONCE,
    Code.JOINS_LATER: _RACE_AT_ONCE,
    Code.NEVER_JOINS: _RACE_AT_ONCE,
    Code.NO_NAMESPACE: _ASK + " to create namespace {0} there.",
    Code.MISSING_ON_WORKER: _ASK + " to add what a worker lacks, or do without it.",
    Code.NAME_CLASH: "Submit it again under another --name.",
    Code.KIND_NOT_SERVED: _ASK + " to install the operator for {0}.",
    Code.NO_AGENT_FOR_CHUNKS: "To run on that worker, submit it again with --no-spread.",
    Code.NO_AGENT_FOR_FENCE: "Submit it again with --on-worker-loss wait or requeue.",
    Code.ARCHIVE_UNAVAILABLE: _ASK + " about the archive. The job starts once that answers.",
    Code.INPUT_UNFINISHED: "Nothing: it is queued once job {0} has succeeded.",
    Code.INPUT_FAILED: (
        "Cancel it. To use what job {0} has left all the same, submit this job again."
    ),
    Code.OUTPUTS_WAIT: _ASK + " about the archive, before the outputs are given up.",
    Code.EXECUTION_TIME: "Submit it again with a longer --time.",
    Code.DEADLINE: "Submit it again with a longer activeDeadlineSeconds.",
}


def advice_for(message: str, priority_command: str) -> list[str]:
    """One line for each of the message's causes. `priority_command` changes this job's priority."""
    return [
        ADVICE[code].format(*values, priority=priority_command)
        for code, values in causes_of(message)
        if code in ADVICE
    ]


def remedy_for(message: str) -> str:
    """What would let a worker run a job that it has rejected. Empty if nothing is known."""
    known = (cause for cause in causes_of(message) if cause.code in REMEDIES)
    return next((REMEDIES[code].format(*values) for code, values in known), "")
