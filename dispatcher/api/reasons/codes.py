"""Every reason's code and wording, and the patterns for messages of stock Kueue and Kubernetes."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Self

MAX_CAUSES = 16
_MAX_VALUE = 1000


class Code(Enum):
    """Each member has its stored name, its wording, and the names of the values that are stored.

    The stored name and the order of the stored values are a stored format. A value is stored only
    if advice or `kfleet why` needs it; the others are in the text, which is stored too. A code
    without wording is recognized in, or attached to, a message that was written elsewhere.
    """

    wording: str
    stored_values: tuple[str, ...]

    def __new__(cls, stored_name: str, wording: str = "", *stored_values: str) -> Self:
        code = object.__new__(cls)
        code._value_, code.wording, code.stored_values = stored_name, wording, stored_values
        return code

    def __call__(self, **values: object) -> "Reason":
        """Renders the reason.

        A value named `cause` is another message. If that has codes, they are more specific than
        this one, and replace it.
        """
        text = self.wording.format_map(values)
        if (cause := values.get("cause")) and (specific := causes_of(str(cause))):
            return Reason(text, specific)
        stored = tuple(str(values[name])[:_MAX_VALUE] for name in self.stored_values)
        return Reason(text, (Cause(self, stored),))

    # Why the scheduler, on the manager or on a worker, gives a Workload no quota.
    EXCEEDS_QUOTA = (
        "ExceedsQuota",
        "insufficient quota for {resource} in flavor {flavor}: pod set {pod_set} needs {needed}, "
        "and the maximum capacity is {capacity}",
        "resource",
    )
    QUOTA_IN_USE = (
        "QuotaInUse",
        "insufficient unused quota for {resource} in flavor {flavor}, {missing} more needed for "
        "pod set {pod_set}",
        "resource",
    )
    NO_LOCAL_QUEUE = "NoLocalQueue", "LocalQueue {queue} doesn't exist"
    NO_CLUSTER_QUEUE = "NoClusterQueue", "ClusterQueue {queue} doesn't exist", "queue"
    LOCAL_QUEUE_STOPPED = "LocalQueueStopped", "LocalQueue {queue} is stopped", "queue"
    CLUSTER_QUEUE_INACTIVE = (
        "ClusterQueueInactive",
        "ClusterQueue {queue} is inactive: {detail}",
        "queue",
    )
    BEHIND_HEAD = (
        "BehindHead",
        "Waiting behind the head of ClusterQueue {queue}, which is StrictFIFO",
    )
    NAMESPACE_NOT_SELECTED = (
        "NamespaceNotSelected",
        "namespace {namespace} doesn't match the namespaceSelector of ClusterQueue {queue}",
    )
    NO_FLAVOR_OFFERS = "NoFlavorOffers", "no flavor offers {resources}", "resources"
    UNTOLERATED_TAINT = "UntoleratedTaint", "untolerated taint {taint} in flavor {flavor}", "taint"
    NODE_AFFINITY = "NodeAffinity", "flavor {flavor} doesn't match node affinity"
    PREEMPTING = "Preempting", "Waiting for evicted Workloads to release quota"
    CLEARING = "Clearing", "Waiting for evicted Workloads to make room on worker {worker}", "worker"
    COLLECTING = "Collecting", "Room is being collected for it on worker {worker}", "worker"
    NO_ROOM = "NoRoom", "no worker that may run it has enough free room"
    ROOM_HELD = (
        "RoomHeld",
        "the free room on worker {worker} is held for a job ahead of it",
        "worker",
    )
    QUOTA_DUE = (
        "QuotaDue",
        "it reclaims nothing, because a job ahead of it needs its queue's unused quota",
    )
    OPENS_LATER = "OpensLater", "{worker}: {rank}, and is used once the job has waited {seconds} s"
    NO_PRIORITY_CLASS = "NoPriorityClass", "Its priority class {name} does not exist"

    # Why a budget, or the limit for each user of a team, has no room for a job.
    BUDGET_SPENT = (
        "BudgetSpent",
        "budget {budget} has too little left until {until}: the job may use {needed}",
        "budget",
        "until",
    )
    BUDGET_COMMITTED = (
        "BudgetCommitted",
        "what budget {budget} has left until {until} is set aside for the time limits of running "
        "jobs: the job may use {needed}",
        "budget",
        "until",
    )
    EXCEEDS_BUDGET = (
        "ExceedsBudget",
        "within its time limit the job may use {needed}, and budget {budget} allows {whole}",
        "budget",
    )
    BUDGET_NEEDS_LIMIT = "BudgetNeedsLimit", "budget {budget} takes only jobs with a time limit"
    BUDGET_NEEDS_PRICES = "BudgetNeedsPrices", "budget {budget} limits cost, but {problem}"
    USER_LIMIT = (
        "UserLimit",
        "team {team} lets each user run {limit} {resource} at a time, and this user's other jobs "
        "leave less than {needed}",
    )
    EXCEEDS_USER_LIMIT = (
        "ExceedsUserLimit",
        "team {team} lets each user run {limit} {resource} at a time, and the job needs {needed}",
        "resource",
    )

    # Why a worker is not in a job's race. The worker's name precedes the text.
    WORKER_INACTIVE = "WorkerInactive", "inactive ({reason}): {detail}"
    HELD_FOR_ANOTHER = "HeldForAnother", "its room is held for a job ahead of this one"
    CORDONED = "Cordoned", "{maintenance}"
    NOT_REQUIRED = "NotRequired", "is not among the job's required workers ({selector})"
    NOT_ALLOWED = "NotAllowed", "is not among the namespace's allowed workers ({selector})"
    WORKER_TOO_SMALL = "WorkerTooSmall", "offers at most {offered}, and the job needs {needed}"
    RESOURCE_NOT_OFFERED = (
        "ResourceNotOffered",
        "offers no {resource}, and the job needs {needed}",
        "resource",
    )
    FLAVOR_NOT_OFFERED = "FlavorNotOffered", "has no flavor {flavors}; it offers {offered}"
    JOINS_LATER = "JoinsLater", "{rank}, and joins the race at {time}"
    NEVER_JOINS = "NeverJoins", "{rank}, and the job has {annotation}: never"
    MISSING_ON_WORKER = "MissingOnWorker", "it lacks {objects}"
    NAME_CLASH = "NameClash", "the worker has a {kind} of its own named {name}"
    KIND_NOT_SERVED = "KindNotServed", "does not serve {plural}", "plural"
    NO_AGENT_FOR_CHUNKS = (
        "NoAgentForChunks",
        "is not known to have a kfleet agent that admits jobs, which part of a spread array needs",
    )
    NO_AGENT_FOR_FENCE = (
        "NoAgentForFence",
        "has no live kfleet agent whose Leases the manager may use, which `fence` needs",
    )

    # Why a worker has rejected a job.
    CHARGE_EXCEEDS_QUOTA = (
        "ChargeExceedsQuota",
        "with its defaults the job needs {needed} {resource}, and ClusterQueue {queue} can hold at "
        "most {capacity}",
        "resource",
    )
    JOB_REFUSED = "JobRefused", "the worker refused the {kind}: {cause}"
    PODS_FORBIDDEN = "PodsForbidden", "it forbids the job's pods: {cause}"
    EVENTS_HIDDEN = (
        "EventsHidden",
        "its Job controller could create none, and the manager may not list Events there",
    )
    UNSCHEDULABLE = "Unschedulable", "its pods cannot be scheduled: {cause}"
    NO_CLAIM_TEMPLATE = (
        "NoClaimTemplate",
        "no claim was made from ResourceClaimTemplate {template}, which may be missing",
        "template",
    )
    IMAGE_UNAVAILABLE = "ImageUnavailable", "it cannot pull the image {image}: {detail}"
    PODS_CANNOT_START = "PodsCannotStart", "its pods cannot start: {cause}"
    NO_PODS_CREATED = (
        "NoPodsCreated",
        "no {controller} has created the {kind}'s pods",
        "controller",
        "kind",
    )
    NOT_STARTED = "NotStarted", "neither a kfleet agent nor Kueue has started the job"
    NOT_STARTED_IN_TIME = "NotStartedInTime", "the worker has not started the job in time"
    PODS_NOT_READY = "PodsNotReady", "its pods were not ready within its waitForPodsReady timeout"
    PODS_NOT_READY_BECAUSE = (
        "PodsNotReadyBecause",
        "its pods were not ready within its waitForPodsReady timeout, as {cause}",
    )
    FIELD_DROPPED = (
        "FieldDropped",
        "it would run the job without {fields}, which it does not support",
    )
    REWRITE_NEEDS_AGENT = (
        "RewriteNeedsAgent",
        "it rewrites the job ({changes}), and only a kfleet agent admits a rewritten job",
    )
    REWRITE_UNSTABLE = "RewriteUnstable", "it rewrites the job differently each time ({changes})"
    FILES_FORBIDDEN = (
        "FilesForbidden",
        "the manager may not {rights} there, which moving the job's files takes; to grant that, "
        "run kfleet cluster add {worker} --context CONTEXT",
        "worker",
    )

    # Why a job's files wait.
    ARCHIVE_UNAVAILABLE = (
        "ArchiveUnavailable",
        "The job has files to move, and {detail}",
    )
    INPUT_UNFINISHED = "InputUnfinished", "The job waits for the outputs of job {job}", "job"
    INPUT_FAILED = "InputFailed", "The job needs the outputs of job {job}, which {ending}", "job"
    OUTPUTS_WAIT = (
        "OutputsWait",
        "The command in pod {pod} has ended, and its outputs cannot be stored: {detail}. The pod "
        "keeps them, and the job fails if that lasts until {time}",
    )
    OUTPUTS_LOST = "OutputsLost", "The outputs of pod {pod} could not be stored in time: {detail}"

    # What the dispatch check says about the job as a whole.
    AWAITS_WORKER = "AwaitsWorker", ""
    PARKED_UNTIL = (
        "ParkedUntil",
        "No worker can run the job, so it is parked, and is tried again at {time}",
        "time",
    )
    STORAGE_TIE = "StorageTie", "{explanation}", "explanation"

    # Messages of Kueue and Kubernetes for which kfleet has no wording of its own.
    LOCAL_QUEUE_INACTIVE = "LocalQueueInactive", "", "queue"
    EXECUTION_TIME = "ExecutionTime", ""
    DEADLINE = "Deadline", ""
    LIMIT_RANGE = "LimitRange", ""
    NO_NAMESPACE = "NoNamespace", "", "namespace"
    NO_POD_PRIORITY_CLASS = "NoPodPriorityClass", "", "name"
    NO_RUNTIME_CLASS = "NoRuntimeClass", "", "name"
    QUOTA_DEMANDS_REQUESTS = "QuotaDemandsRequests", "", "quota"
    RESOURCE_QUOTA = "ResourceQuota", "", "quota"
    POD_SECURITY = "PodSecurity", "", "level"
    NO_MOUNTED_OBJECT = "NoMountedObject", "", "kind", "name"


class Cause(NamedTuple):
    """One code in a reason, with a value for each name in that code's `stored_values`."""

    code: Code
    values: tuple[str, ...] = ()


class Reason(str):
    """A message that remembers its causes.

    It can go wherever a message goes. Formatting or slicing it gives plain text, so use
    `join_reasons` and `shorten` to keep the causes.
    """

    __slots__ = ("causes",)
    causes: tuple[Cause, ...]

    def __new__(cls, text: str, causes: tuple[Cause, ...] = ()) -> Self:
        reason = super().__new__(cls, text)
        reason.causes = causes
        return reason

    def __str__(self) -> str:
        return self


# Each pattern has one group for each of its code's stored values.
_STOCK_MESSAGES = {
    # Kueue.
    Code.EXCEEDS_QUOTA: r"insufficient quota for (\S+) in flavor",
    Code.QUOTA_IN_USE: r"insufficient unused quota for (\S+) in flavor",
    Code.NO_LOCAL_QUEUE: r"LocalQueue \S+ doesn't exist",
    Code.NO_CLUSTER_QUEUE: r"ClusterQueue (\S+) doesn't exist",
    Code.LOCAL_QUEUE_INACTIVE: r"LocalQueue (\S+) is inactive",
    Code.CLUSTER_QUEUE_INACTIVE: r"ClusterQueue (\S+) is inactive",
    Code.NAMESPACE_NOT_SELECTED: r"match ClusterQueue selector",
    Code.UNTOLERATED_TAINT: r"untolerated taint \{?([^\s{}]+)[^;,]{0,400}? in flavor",
    Code.NODE_AFFINITY: r"doesn't match node affinity",
    Code.EXECUTION_TIME: r"exceeding the maximum execution time",
    Code.LIMIT_RANGE: r"LimitRange",
    # Kubernetes.
    Code.DEADLINE: r"specified deadline",
    Code.NO_NAMESPACE: r'namespaces? "?([\w-]+)"? not found',
    Code.NO_POD_PRIORITY_CLASS: r"no PriorityClass with name (\S+) was found",
    Code.NO_RUNTIME_CLASS: r'RuntimeClass "([^"]+)" not found',
    Code.QUOTA_DEMANDS_REQUESTS: r"failed quota: ([\w.-]+): must specify",
    Code.RESOURCE_QUOTA: r"exceeded quota: ([\w.-]+)",
    Code.POD_SECURITY: r'violates PodSecurity "(\w+)',
    Code.NO_MOUNTED_OBJECT: r'(secret|configmap) "([^"]+)" not found',
}


@lru_cache(maxsize=256)
def recognize(text: str) -> tuple[Cause, ...]:
    """The causes that the text states in the wording of stock Kueue or Kubernetes."""
    return _distinct(
        Cause(code, tuple(value[:_MAX_VALUE] for value in found.groups()))
        for code, pattern in _STOCK_MESSAGES.items()
        for found in re.finditer(pattern, text)
    )


def causes_of(message: str) -> tuple[Cause, ...]:
    """The causes that the message was made from, or else those that are recognized in it."""
    return message.causes if isinstance(message, Reason) else recognize(message)


def find_cause(message: str, code: Code) -> Cause | None:
    return next((cause for cause in causes_of(message) if cause.code is code), None)


def join_reasons(messages: Iterable[str], separator: str = "") -> Reason:
    """Joins the messages' text, and keeps the causes of all of them."""
    parts = list(messages)
    if len(parts) == 1 and isinstance(parts[0], Reason):
        return parts[0]
    causes = _distinct(cause for part in parts for cause in causes_of(part))
    return Reason(separator.join(parts), causes)


def shorten(message: str, length: int) -> str:
    """Cuts the text to this many characters, and keeps the causes of the whole message."""
    return message if len(message) <= length else Reason(message[:length], causes_of(message))


def _distinct(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    return tuple(dict.fromkeys(causes))[:MAX_CAUSES]
