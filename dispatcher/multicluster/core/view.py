"""Everything that dispatch decisions may read.

Besides the informer caches there is a little memory of what workers answered, and when. Losing it
in a crash costs a repeated request or a longer wait, and never safety.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, TypeAlias

from dispatcher.api.kinds import CLUSTER_ROLE_BINDING, ROLE_BINDING, Kind
from dispatcher.api.objects import Key
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from dispatcher.multicluster.clusters.health import Health
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.scheduler import model
from dispatcher.scheduler.fleet.forecast import Forecast

RunId: TypeAlias = tuple[str, int]
"""The UID of the manager's Workload, and the number of an attempt."""

OPEN_GATES = "patch workloads/status (to let the worker preempt)"

BINDING_KINDS = (CLUSTER_ROLE_BINDING, ROLE_BINDING)
"""Only a worker that confines the manager lets it watch these, and only its own."""

_MAX_DELETED = 10_000


@dataclass(frozen=True, slots=True)
class Fault:
    """Why an attempt ends: a reason for its Event and history, and a message for people."""

    reason: str
    message: str


class Stage(Enum):
    """How far a winner has got towards running the job."""

    SUSPENDED = auto()
    NO_PODS = auto()
    UNSCHEDULED = auto()
    SCHEDULED = auto()
    STARTED = auto()


@dataclass(frozen=True, slots=True)
class StartWatch:
    """What was last seen of a job that is slow to start; see `rejection.startup`."""

    stage: Stage
    since: float
    next_check: float
    never_started: bool = False
    """The attempt has been watched from its beginning, and no pod has started."""
    trouble: str = ""
    """What keeps the pods from starting, if that is known."""
    stays: str = ""
    """Why the job does not leave, though the start timeout has passed."""


@dataclass(frozen=True, slots=True)
class OutputsWatch:
    """What was last seen of a job that has outputs; see `files.outputs`."""

    next_check: float
    pod: str = ""
    """A pod whose command has ended and whose outputs are not stored, if there is one."""
    pod_uid: str = ""
    since: float = 0.0
    trouble: str = ""
    """Why the archive says that it cannot store them."""


@dataclass(frozen=True, slots=True)
class AttemptState:
    """What the manager has learned about one attempt on one worker, that no object shows."""

    refusal: str = ""
    """Why the worker last refused to create one of the attempt's objects."""
    refusals: int = 0
    retry_at: float = 0.0
    fault: Fault | None = None
    """Why the attempt cannot go on at this worker."""
    deleted_with_pods: bool = False
    """The job's pods are known to be gone: it was deleted while it showed none, or never ran."""
    deleting_since: float | None = None
    stopped: bool = False
    """Live reads have confirmed that nothing of the attempt is left on the worker."""
    unknown_since: float | None = None
    """When the job was first found there with no Workload on the manager."""
    keep_until: float | None = None
    unchecked: str = ""
    """Why we could not see whether the worker has all that the job needs."""
    start: StartWatch | None = None
    outputs: OutputsWatch | None = None
    rejection: tuple[int, str] | None = None
    """The retry round in which a dry run showed that the worker cannot run the job, and why."""


_NO_STATE = AttemptState()


@dataclass(slots=True)
class WorkerState:
    """One worker's health and caches, and what the manager remembers of it."""

    name: str
    health: Health
    cluster: ClusterView = field(default_factory=ClusterView)
    attempts: dict[Key, dict[RunId, AttemptState]] = field(default_factory=dict)
    fence_renewed: float = 0.0
    """The uptime at the last known renewal of the fencing Lease. A new leader starts from 0."""
    agent_seen: float | None = None
    """The uptime at which the agent's heartbeat last changed."""
    catching_up: bool = False
    """An optional kind has not been listed yet, so an empty cache of it proves nothing."""
    forbidden: tuple[Kind, ...] = ()
    """The optional kinds that the manager may not watch."""
    denied: set[str] = field(default_factory=set)
    """Other permissions that the worker refused when they were last needed."""
    healthy_until: float = 0.0
    """When we last saw it stop being healthy."""
    rewrote_at: dict[str, float] = field(default_factory=dict)
    """By namespace: when one of the worker's webhooks was last seen to rewrite a job."""
    file_rights_at: dict[str, float] = field(default_factory=dict)
    """By namespace: when it last granted all that moving a job's files takes."""
    restored_at: float = 0.0
    """When our watches last showed that its cluster was restored from a backup."""

    def set_health(self, health: Health) -> None:
        if self.healthy and health.state != "healthy":
            self.healthy_until = health.since
        self.health = health

    def record_restore(self, now: float) -> None:
        self.restored_at = round(now, 3)
        self.attempts.clear()

    @property
    def healthy(self) -> bool:
        return self.health.state == "healthy"

    @property
    def is_synced(self) -> bool:
        """Whether the worker is healthy, and the caches of its optional kinds have synced too."""
        return self.healthy and not self.catching_up

    @property
    def confines_manager(self) -> bool:
        """Whether the manager needs a RoleBinding in each namespace that it uses there."""
        has_binding = len(self.cluster.store(CLUSTER_ROLE_BINDING)) > 0
        return has_binding and CLUSTER_ROLE_BINDING not in self.forbidden

    @property
    def refuses_to_open_gates(self) -> bool:
        return OPEN_GATES in self.denied

    def attempt_state(self, key: Key, run: RunId) -> AttemptState:
        attempts = self.attempts.get(key)
        return attempts.get(run, _NO_STATE) if attempts else _NO_STATE


class Budgets(Protocol):
    """What dispatch needs of `dispatcher.limits.ledger.Ledger`."""

    @property
    def is_in_use(self) -> bool: ...

    def covers(self, namespace: str, now: float) -> bool: ...

    def why_barred(self, workload: Workload, worker: str, now: float, *, racing: bool) -> str: ...

    def select(self, workload: Workload, worker: str, now: float) -> None: ...


@dataclass(slots=True)
class DispatchView:
    """The caches of the manager and of every worker, with the settings and the leader's memory."""

    manager: ClusterView
    settings: DispatchSettings
    workers: dict[str, WorkerState] = field(default_factory=dict)
    leading_since: float = 0.0
    uptime: float = 0.0
    """Seconds as leader, on a monotonic clock."""
    next_move_at: float = 0.0
    head_start_waits: dict[Key, dict[str, float]] = field(default_factory=dict)
    """By Workload and worker: the uptime at which it began to wait out another's head start."""
    seen_deleted: dict[str, None] = field(default_factory=dict)
    """UIDs of placed Workloads whose finalizer someone removed by force, and names of Workloads
    whose job was deleted while a worker still ran it."""
    unsent: dict[Key, RunId] = field(default_factory=dict)
    """The attempts whose job this leader has provably not sent; see `recovery.lost_worker`."""
    cancelled_sends: set[RunId] = field(default_factory=set)
    """The attempts that were abandoned as never sent, and so must not be sent now."""
    last_change: str = ""
    """The resource version of the last Workload that changed while it involved a worker."""
    archive_problem: str = ""
    """Why the archive cannot move files now. Empty while it answers."""
    forecast: Forecast | None = None
    """The room on the workers, and where each job is booked. None if a stock Kueue admits."""
    budgets: Budgets | None = None

    def booked_worker(self, key: Key) -> str:
        return self.forecast.booked_worker(model.Key(*key)) if self.forecast else ""

    def is_arriving(self, key: Key) -> bool:
        """Whether room on a worker was preempted or collected for this racing job."""
        return bool(self.forecast and self.forecast.is_arriving(model.Key(*key)))

    def is_held_against(self, key: Key, worker: str) -> bool:
        """Whether a racing job must stay off this worker, whose room is kept for another job."""
        return bool(self.forecast and self.forecast.is_held_against(model.Key(*key), worker))

    def worker(self, name: str) -> WorkerState:
        """Returns a worker's state. One that is not registered counts as lost."""
        known = self.workers.get(name)
        if known is not None:
            return known
        message = f"there is no MultiKueueCluster {name}"
        return WorkerState(name, Health("lost", "NotRegistered", message, self.leading_since))

    def remember_deleted(self, uid: str) -> None:
        self.seen_deleted[uid] = None
        if len(self.seen_deleted) > _MAX_DELETED:
            del self.seen_deleted[next(iter(self.seen_deleted))]
