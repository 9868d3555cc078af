"""All that kfleet knows of a kind of job. Controllers reach a job only through this."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import cast

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, conditions_of, set_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson, controller_of, editable, labels_of, uid_of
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
    offset: int = 0
    """The `index` of the first rank, if it is not 0."""


class JobKind(ABC):
    """Methods that return None edit the job in place; callers diff it into a patch."""

    framework: str
    """The name in `integrations.frameworks`."""
    kind: Kind
    has_crd = False
    """Whether a cluster may lack the kind, or gain it while we run."""
    controls: tuple[str, ...] = ("spec",)
    """The path to what holds `suspend`, `managedBy` and `ttlSecondsAfterFinished`."""
    ttl_deletes_job = True
    """False if `ttlSecondsAfterFinished` deletes only what the job has made."""
    suspend_field = "suspend"
    limit_fields: tuple[str, ...] = ()
    """The fields of `run_policy` that say when to give up, which may change while the job runs."""
    part_label = ""
    """On the Jobs that stand between a job of this kind and its pods, and on those pods."""
    child_label = ""
    """On an object of this kind that another job's operator created, with that job's labels."""
    marks_pods = False
    """Whether a start labels the pods with the job's UID, as the operator's labels do not tell."""
    has_mirrors = True
    """False for a kind whose pods exist on the manager already."""
    counts_pods = True
    """Whether `has_pods` means that a pod exists, and not only that the operator is at work."""
    takes_conditions = True
    """Whether the schema of the kind's status is known to keep a condition of kfleet's."""
    holds_sidecar = False
    """Whether its pods may be given the containers that move files; see `jobframework.files`."""
    can_be_dispatched = True
    runtime_kinds: tuple[Kind, ...] = ()
    """The kinds of object that hold the pod templates, if the job itself has none."""

    @property
    def suspend_path(self) -> tuple[str, ...]:
        return (*self.controls, self.suspend_field)

    @property
    def managed_by_path(self) -> tuple[str, ...]:
        return (*self.controls, "managedBy")

    # On one cluster.

    @abstractmethod
    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        """The `spec.podSets` of the job's Workload. They may share the job's pod templates.

        They also have the containers that the operator adds, if those request anything.
        """

    @abstractmethod
    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        """The job's own pod templates, by the name of their pod set."""

    def editable_templates(self, job: MutableAnyJob) -> Mapping[str, MutablePodTemplateSpec]:
        """The same templates, for a caller that edits them and then calls `save_templates`."""
        return cast(Mapping[str, MutablePodTemplateSpec], self.pod_templates(job))

    def save_templates(self, job: MutableAnyJob) -> None:  # noqa: B027
        """Writes the edits into the job, for a kind whose templates are not a part of its spec."""

    def save_for_submission(self, job: MutableAnyJob) -> None:
        """As `save_templates`, for a client's edits to the image and the resources of a copy."""
        self.save_templates(job)

    def own_template(self, job: AnyJob, pod_set: PodSet) -> MutablePodTemplateSpec:
        """A copy of the pod set's template, without what the operator adds to it."""
        return editable(pod_set["template"])

    def fill_defaults(self, job: MutableAnyJob) -> None:  # noqa: B027
        """Writes into a new job those defaults of its operator that a start must add to."""

    def runtime_of(self, job: AnyJob) -> tuple[Kind, str]:
        """For a kind with `runtime_kinds`: the kind and name of the job's runtime."""
        raise NotImplementedError

    def attach_runtime(self, job: MutableAnyJob, runtime: ReadOnlyJson) -> None:
        """For a kind with `runtime_kinds`: keeps a snapshot of the runtime in the job."""
        raise NotImplementedError

    def detach_runtime(self, job: MutableAnyJob, name: str) -> Json:
        """For a kind with `runtime_kinds`: points the job at a new runtime, and returns that."""
        raise NotImplementedError

    def is_exempt(self, job: AnyJob) -> bool:
        """Whether the job runs in the pods of another, and so is not queued."""
        return False

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        """What finds the job's pods, for a kind whose status leaves out the terminating ones.

        Only the job's name and UID are read.
        """
        return {keys.POD_JOB_UID: uid_of(job)} if self.marks_pods else {}

    def custom_selector(self, job: AnyJob) -> dict[str, str]:
        """The labels of the job's pods, if the user chose them in place of the usual ones."""
        return {}

    def job_uid_of(self, pod: Pod) -> str | None:
        """The UID of the job that a pod belongs to, or None if the pod does not tell."""
        if self.marks_pods:
            return labels_of(pod).get(keys.POD_JOB_UID)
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

    def ended_at(self, job: AnyJob) -> float | None:
        """When a job with an outcome ended, or None if its status does not say."""
        changes = (condition.get("lastTransitionTime") for condition in conditions_of(job))
        return max(map(parse_time, filter(None, changes)), default=None)

    def is_ending(self, job: AnyJob) -> bool:
        """Whether the outcome is decided, and only waits for the last pods to stop."""
        return False

    def allow_ending(self, job: MutableAnyJob, now: float) -> None:  # noqa: B027
        """Adds to the status of an ending job whatever it lacks in order to end."""

    # Across clusters.

    def dispatch_problems(self, job: AnyJob) -> list[str]:
        """Why the job must be refused if its queue dispatches."""
        return []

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

    def mark_failed(self, job: MutableAnyJob, reason: str, message: str, now: float) -> None:
        """Ends the manager's job as failed, whatever its worker says."""
        self.mirror_no_pods(job, now)
        set_condition(job, Condition("Failed", True, reason, message), now, observed=False)

    @abstractmethod
    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        """Shows on the manager's job that nothing runs anywhere."""
