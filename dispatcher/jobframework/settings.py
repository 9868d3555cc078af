"""What the life cycle takes from the configuration. Durations are in seconds."""

from dataclasses import dataclass

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.types import LabelSelector


@dataclass(frozen=True, slots=True)
class PodsReadySettings:
    timeout: float = 1800.0
    recovery_timeout: float | None = None
    backoff_base: float = 60.0
    backoff_max: float = 3600.0
    backoff_limit: int | None = None


@dataclass(frozen=True, slots=True)
class Settings:
    manager: bool = False
    """Whether this process dispatches jobs to workers."""
    frameworks: frozenset[str] = frozenset({"batch/job"})
    unlabelled_namespaces: LabelSelector | None = None
    """Selects the namespaces in which even a job with no queue name is queued."""
    label_keys_to_copy: tuple[str, ...] = ()
    pods_ready: PodsReadySettings | None = None
    namespace: str = SYSTEM_NAMESPACE
    """kfleet's own."""
    replica_role: str = "leader"
    external_kinds: frozenset[tuple[str, str]] = frozenset()
    """The groups and names of the kinds whose Workloads another controller makes."""

    def is_external(self, reference: ReadOnlyJson) -> bool:
        """Whether an owner reference, or an object itself, names one of the `external_kinds`."""
        return (
            reference["apiVersion"].rpartition("/")[0],
            reference["kind"],
        ) in self.external_kinds
