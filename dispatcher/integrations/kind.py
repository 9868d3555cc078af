"""All that kfleet knows of a kind of job. Controllers reach a job only through this."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import cast

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson, controller_of
from dispatcher.api.types import (
    AnyJob,
    MutableAnyJob,
    MutablePodTemplateSpec,
    Pod,
    PodSet,
    PodTemplateSpec,
)

RESUMED = "kfleet.io/Resumed"
"""The condition of a job whose counters include the work of earlier attempts."""


@dataclass(frozen=True, slots=True)
class Outcome:
    succeeded: bool
    message: str


@dataclass(frozen=True, slots=True)
class RankLabels:
    """The labels that give a pod its rank in its pod set. Both count from 0."""

    index: str
    group_index: str = ""
    """For a pod set made of `groups` equal groups, in each of which `index` starts again."""
    groups: int = 1


class JobKind(ABC):
    """Methods that return None edit the job in place; callers diff it into a patch."""

    framework: str
    """The name in `integrations.frameworks`."""
    kind: Kind
    has_crd = False
    """Whether a cluster may lack the kind, or gain it while we run."""
    controls: tuple[str, ...] = ("spec",)
    """The path to what holds `suspend`, `managedBy` and `ttlSecondsAfterFinished`."""
    limit_fields: tuple[str, ...] = ()
    """The fields of `run_policy` that say when to give up, which may change while the job runs."""
    part_label = ""
    """On the Jobs that stand between a job of this kind and its pods, and on those pods."""

    # On one cluster.

    @abstractmethod
    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        """The `spec.podSets` of the job's Workload. They share the job's pod templates."""

    @abstractmethod
    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        """The job's own pod templates, by the name of their pod set."""

    def editable_templates(self, job: MutableAnyJob) -> Mapping[str, MutablePodTemplateSpec]:
        """The same templates, for a caller that edits the job through them."""
        return cast(Mapping[str, MutablePodTemplateSpec], self.pod_templates(job))

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        """What finds the job's pods, for a kind whose status leaves out the terminating ones."""
        return {}

    def custom_selector(self, job: AnyJob) -> dict[str, str]:
        """The labels of the job's pods, if the user chose them in place of the usual ones."""
        return {}

    def job_uid_of(self, pod: Pod) -> str | None:
        """The UID of the job that a pod belongs to, or None if the pod does not tell."""
        return (controller_of(pod) or {}).get("uid")

    def part_name(self, labels: Mapping[str, str]) -> str:
        """The name that the operator gives to a part with these labels."""
        return ""

    def priority_class(self, job: AnyJob) -> str:
        """A PriorityClass named for the whole job, which comes before those of its pods."""
        return ""

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        """None if the pods are alike, so that any may take any place."""
        return None

    def set_count(self, job: MutableAnyJob, pod_set: str, count: int) -> None:  # noqa: B027
        """Resizes a pod set that has a `minCount`."""

    def problems(self, job: AnyJob) -> list[str]:
        """Why the job must be refused at submission, each naming its field."""
        return []

    @abstractmethod
    def is_suspended(self, job: AnyJob) -> bool: ...

    @abstractmethod
    def set_suspended(self, job: MutableAnyJob, suspended: bool) -> None: ...

    def stop_pods_at_end(self, job: MutableAnyJob) -> None:  # noqa: B027
        """Has the operator stop whichever pods still run when the job ends, to free their quota."""

    def unlock_templates(self, job: MutableAnyJob) -> None:  # noqa: B027
        """Edits the status of a suspended job so that its templates may change again."""

    @abstractmethod
    def has_pods(self, job: AnyJob) -> bool:
        """Whether any pod is active or terminating, as far as the job's status tells."""

    @abstractmethod
    def pods_ready(self, job: AnyJob) -> bool:
        """Whether every pod that should run is ready or has succeeded."""

    def reclaimable_pods(self, job: AnyJob) -> dict[str, int]:
        """By pod set, how many of its pods will never be needed again."""
        return {}

    @abstractmethod
    def outcome(self, job: AnyJob) -> Outcome | None:
        """How the job ended, or None until it has."""

    def is_ending(self, job: AnyJob) -> bool:
        """Whether the outcome is decided, and only waits for the last pods to stop."""
        return False

    def allow_ending(self, job: MutableAnyJob, now: float) -> None:  # noqa: B027
        """Adds to the status of an ending job whatever it lacks in order to end."""

    # Across clusters.

    @abstractmethod
    def managed_by(self, job: AnyJob) -> str | None:
        """The controller that has taken the job from the kind's own, if one has."""

    @abstractmethod
    def set_managed_by(self, job: MutableAnyJob, controller: str) -> None: ...

    @abstractmethod
    def strip_for_worker(self, job: MutableAnyJob) -> None:
        """Drops from the spec whatever holds only on the manager."""

    def generated_claims(self, job: AnyJob) -> dict[str, bool]:
        """The claims that the operator creates for the job, and whether each outlives the job."""
        return {}

    def reuse_claims(  # noqa: B027
        self, job: MutableAnyJob, existing: Collection[str], labels: dict[str, str]
    ) -> None:
        """Has the job mount its `existing` generated claims, and put `labels` on the others."""

    def dependents(self, job: AnyJob) -> list[tuple[Kind, str]]:
        """The objects, other than claims, that the operator of a job with generated claims owns."""
        return []

    def run_policy(self, job: AnyJob) -> Json:
        """The part of the spec that holds `limit_fields`, to be edited in place."""
        spec: Json = job["spec"]
        return spec

    def expires_at(self, job: AnyJob) -> float | None:
        """When the manager must delete a finished job, because nothing else there will."""
        return None

    def progress(self, job: AnyJob) -> Json:
        """The finished work that a later attempt can skip; empty if there is none."""
        return {}

    def resume(self, job: MutableAnyJob, progress: ReadOnlyJson, now: float) -> None:  # noqa: B027
        """Writes `progress` and `RESUMED` into the status of a job that lacks that condition."""

    def counter_offsets(self, job: AnyJob) -> dict[str, int]:
        """The counters to which an attempt that starts from nothing adds its own."""
        return {}

    @abstractmethod
    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        """Shows the remote job's status on the manager's, in a form that the API server takes."""

    @abstractmethod
    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        """Shows on the manager's job that nothing runs anywhere."""
