"""The facts that doctor reads from each cluster, and the faults that it can report.

A fact is None if it could not be read.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.metadata.claims import Home
from dispatcher.api.objects import Json, Key
from dispatcher.api.types import (
    AdmissionCheck,
    APIService,
    ClusterQueue,
    Cohort,
    Job,
    Lease,
    LimitRange,
    LocalQueue,
    MultiKueueCluster,
    Namespace,
    Node,
    Pod,
    Workload,
)
from dispatcher.multicluster.clusters.credentials.tokens import Claims
from dispatcher.server.rbac.roles import Rule


class Code(StrEnum):
    """Scripts rely on these; docs/operators/doctor.md lists them."""

    OLD_KUBERNETES = "OldKubernetes"
    MISSING_CRDS = "MissingCRDs"
    WEBHOOKS_MISSING = "WebhooksMissing"
    WEBHOOKS_FAILING = "WebhooksFailing"
    JOBS_NOT_MANAGED = "JobsNotManaged"
    NO_LEADER = "NoLeader"
    NO_ARCHIVE = "NoArchive"
    ARCHIVE_DOWN = "ArchiveDown"
    ARCHIVE_FULL = "ArchiveFull"
    NO_LOGS = "NoLogs"
    NO_MIRROR_PODS = "NoMirrorPods"
    DAEMON_SET_WAITS = "DaemonSetWaits"
    MISSING_PERMISSIONS = "MissingPermissions"
    NO_DISPATCH = "NoDispatch"
    BAD_CHECK = "BadCheck"
    NO_WORKERS = "NoWorkers"
    UNKNOWN_WORKER = "UnknownWorker"
    OPERATOR_TOO_OLD = "OperatorTooOld"
    JOBS_ON_LOST_WORKER = "JobsOnLostWorker"
    JOBS_HELD_AFTER_RESTORE = "JobsHeldAfterRestore"
    UNUSED_WORKER = "UnusedWorker"
    WORKER_INACTIVE = "WorkerInactive"
    TOKEN_EXPIRING = "TokenExpiring"
    AGENT_DOWN = "AgentDown"
    CORDONED = "Cordoned"
    MISSING_NAMESPACE = "MissingNamespace"
    MISSING_LOCAL_QUEUE = "MissingLocalQueue"
    MISSING_CLUSTER_QUEUE = "MissingClusterQueue"
    MISSING_FLAVOR = "MissingFlavor"
    MISSING_CHECK = "MissingCheck"
    NAMESPACE_NOT_SELECTED = "NamespaceNotSelected"
    QUEUE_STOPPED = "QueueStopped"
    QUEUE_INACTIVE = "QueueInactive"
    NO_QUOTA = "NoQuota"
    QUOTA_NOT_FOLLOWED = "QuotaNotFollowed"
    QUOTA_EXCEEDS_NODES = "QuotaExceedsNodes"
    RESOURCE_NOT_COVERED = "ResourceNotCovered"
    FLAVORS_DIFFER = "FlavorsDiffer"
    ACCOUNT_NOT_CONFINED = "AccountNotConfined"
    PROCESS_NOT_CONFINED = "ProcessNotConfined"
    NAMESPACE_NOT_ALLOWED = "NamespaceNotAllowed"
    NAMESPACE_ENTERED = "NamespaceEntered"
    PRIVILEGED_PODS_ALLOWED = "PrivilegedPodsAllowed"
    OLD_WEBHOOKS = "OldWebhooks"
    UNQUEUED_JOBS = "UnqueuedJobs"
    NO_DEFAULT_REQUESTS = "NoDefaultRequests"
    ANY_PRIORITY = "AnyPriority"
    NO_POD_SECURITY = "NoPodSecurity"
    POD_SECURITY_DIFFERS = "PodSecurityDiffers"
    SECRETS_STAY = "SecretsStay"
    CLAIM_HAS_HOME = "ClaimHasHome"
    CLAIM_HOME_GONE = "ClaimHomeGone"
    NOT_CHECKED = "NotChecked"


@dataclass(frozen=True, slots=True)
class Fault:
    code: Code
    problem: str
    fix: str
    warning: bool = False
    """True if jobs run in spite of the fault, or if it may be intended."""


@dataclass(slots=True)
class Facts:
    system_namespace: str = SYSTEM_NAMESPACE
    version: tuple[int, int] | None = None
    unserved: list[str] = field(default_factory=list)
    denied: list[Rule] = field(default_factory=list)
    """What the manager may not do there, with one verb to a rule."""
    process_may: list[str] = field(default_factory=list)
    """What the manager or the agent that runs there may do, and should not."""
    webhook_failure: str = ""
    """The error of a webhook that did not answer in the dry run of a queued Job."""
    cluster_queues: dict[str, ClusterQueue] | None = None
    local_queues: dict[Key, LocalQueue] | None = None
    namespaces: dict[str, Mapping[str, str] | None] = field(default_factory=dict)
    """The labels of each namespace that could be read, or None for one that does not exist."""
    unread: list[str] = field(default_factory=list)
    """The resources that doctor was forbidden to read."""


@dataclass(slots=True)
class ArchiveFacts:
    reason: str = ""
    message: str = ""
    """The error with which the manager answers for the archive, if it does."""
    claim_phase: str = ""
    disk_is_full: bool = False
    room: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each namespace that has a queue, the bytes that it uses and its quota."""


@dataclass(slots=True)
class ManagerFacts(Facts):
    archive: ArchiveFacts = field(default_factory=ArchiveFacts)
    has_webhooks: bool | None = None
    webhook_names: list[str] = field(default_factory=list)
    """The names of kfleet's mutating webhooks."""
    limit_ranges: list[LimitRange] | None = None
    bound_roles: set[Key] | None = None
    """The namespace and the role of each RoleBinding."""
    unlabelled_jobs: list[Job] = field(default_factory=list)
    """The Jobs with no queue label in namespaces that have a default queue."""
    trial_job: Job | None = None
    """A queued Job, as the dry run of its creation returned it."""
    leases: list[Lease] = field(default_factory=list)
    user_api: APIService | None = None
    """The APIService of the aggregated API. It is empty if there is none."""
    flavors: set[str] = field(default_factory=set)
    cohorts: list[Cohort] = field(default_factory=list)
    checks: dict[str, AdmissionCheck] = field(default_factory=dict)
    members: dict[str, list[str]] = field(default_factory=dict)
    """The workers of each MultiKueueConfig."""
    workers: dict[str, MultiKueueCluster] = field(default_factory=dict)
    workloads: list[Workload] = field(default_factory=list)
    homes: list[Home] = field(default_factory=list)
    job_crds: dict[str, Json] = field(default_factory=dict)
    """The CRDs of the kinds of job, by framework."""
    operator_pods: list[Pod] = field(default_factory=list)
    namespace_objects: dict[str, Namespace] = field(default_factory=dict)


@dataclass(slots=True)
class WorkerFacts(Facts):
    why_unchecked: str = ""
    """Why doctor could not connect to the worker. It is empty if it could."""
    bound: list[str] | None = None
    """The namespaces where the manager has bound its role. None if it needs no such binding."""
    excess: list[Rule] = field(default_factory=list)
    """What the manager may do in kube-system, and should not."""
    missing_policies: list[str] = field(default_factory=list)
    claims: Claims | None = None
    renew_every: float | None = None
    heartbeat: Lease | None = None
    nodes: list[Node] | None = None
    pods: list[Pod] | None = None
    """The pods that have not finished."""
