"""The manager's identity, and the timeouts and limits of dispatch. Times are in seconds."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from dispatcher.api import keys
from dispatcher.api.metadata.values import Strategy
from dispatcher.api.types import Object, OwnerReference
from dispatcher.integrations.kind import JobKind

LossPolicy: TypeAlias = Literal["requeue", "wait", "fence"]


@dataclass(frozen=True, slots=True)
class PlacementSettings:
    """How workers are nominated, allowed to preempt, and left for others."""

    strategy: Strategy = "all-at-once"
    step: int = 3
    wait: float = 300.0
    """How long each tier of workers races before the next one joins."""
    preference_wait: float = 2.0
    """Under `all-at-once`, how long a job's preferred workers race before the others join."""
    head_start: float = 0.25
    """How long one worker that shows room races alone. 0 turns that off."""
    rotation_interval: float = 30.0
    preemption_gate: bool = True
    """Whether only one worker at a time may preempt for a job."""
    preemption_wait: float = 2.0
    preemption_timeout: float = 300.0
    drain_moves_per_minute: float = 30.0
    start_timeout: float = 300.0
    """How long a winner may make no progress towards starting a pod before the job leaves it."""


@dataclass(frozen=True, slots=True)
class RetentionSettings:
    """How long finished jobs stay on their worker, and how many may stay on each."""

    succeeded_for: float = 0.0
    failed_for: float = 0.0
    per_worker: int = 1000

    @property
    def retains_any(self) -> bool:
        return bool(self.succeeded_for or self.failed_for)


@dataclass(frozen=True, slots=True)
class DispatchSettings:
    job_kinds: tuple[JobKind, ...]
    """The kinds of job that are switched on, and so are watched and dispatched."""
    manager_id: str
    """Tells apart two managers that were left with the same origin."""
    origin: str = "multikueue"
    namespace: str = keys.SYSTEM_NAMESPACE
    device_classes: tuple[tuple[str, str], ...] = ()
    """Each DeviceClass, with the resource as which its devices are charged."""
    admits: bool = True
    """False when a stock Kueue admits the manager's Workloads."""
    on_worker_loss: LossPolicy = "wait"
    worker_lost_timeout: float = 900.0
    backoff_base: float = 1.0
    backoff_max: float = 300.0
    rejection_backoff_base: float = 60.0
    rejection_backoff_max: float = 900.0
    keep: RetentionSettings = RetentionSettings()
    stop_timeout: float = 5.0
    answer_timeout: float = 1.0
    """How long to wait for a slow worker's answer before acting on the others'."""
    fence_margin: float = 15.0
    mass_loss_fraction: float = 0.5
    moves_per_minute: float = 6.0
    stop_unknown_jobs_after: float | None = None
    outputs_timeout: float = 86_400.0
    """How long a pod whose command has ended may wait for its outputs to be stored."""
    placing: PlacementSettings = field(default_factory=PlacementSettings)
    disabled_job_kinds: tuple[JobKind, ...] = ()
    """The other known kinds. A job that was dispatched before its kind was switched off must
    still be stopped and cleaned up."""

    @property
    def all_job_kinds(self) -> tuple[JobKind, ...]:
        return self.job_kinds + self.disabled_job_kinds

    def job_kind_named(self, framework: str) -> JobKind | None:
        return next((kind for kind in self.all_job_kinds if kind.framework == framework), None)

    def job_kind_of(self, reference: OwnerReference | Object | None) -> JobKind | None:
        """Returns the job kind that an owner reference, or an object itself, names."""
        if reference is None:
            return None
        group, name = reference["apiVersion"].rpartition("/")[0], reference["kind"]
        for job_kind in self.all_job_kinds:
            if job_kind.kind.name == name and job_kind.kind.group == group:
                return job_kind
        return None

    @property
    def ownership_labels(self) -> dict[str, str]:
        return {keys.ORIGIN: self.origin, keys.MANAGER_ID: self.manager_id}

    @property
    def fence_seconds(self) -> int:
        """The fencing Lease's duration.

        It is a little under half of the timeout, because one renewal may arrive a whole duration
        late.
        """
        return max(1, int(self.worker_lost_timeout * 0.45))

    def backoff(self, failures: int) -> float:
        """Returns how long a worker is left out after so many failures. The first has no delay."""
        if failures < 2:
            return 0.0
        return min(self.backoff_base * 2.0 ** min(failures - 2, 32), self.backoff_max)
