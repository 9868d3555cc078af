"""The kinds of `kubeflow.org` whose spec is a map of roles. Each role is one pod set.

Suspending such a job deletes every pod, finished ones too, so it has no work to carry over a move.
"""

from collections.abc import Mapping

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, controller_of, labels_of, name_of
from dispatcher.api.types import AnyJob, MutableAnyJob, Pod, PodSet
from dispatcher.integrations.declared import DeclaredKind
from dispatcher.integrations.kind import RankLabels
from dispatcher.integrations.operated import (
    SUSPENDED,
    copy_status,
    count_of,
    put_condition,
    reach,
    read,
)

NAME_LABEL = "training.kubeflow.org/job-name"
OPERATOR_LABEL = "training.kubeflow.org/operator-name"
INDEX_LABEL = "training.kubeflow.org/replica-index"

_RUNNING = "Running"
_COMMON = {
    "suspend": "spec.runPolicy.suspend",
    "managedBy": "spec.runPolicy.managedBy",
    "succeeded": {"condition": "Succeeded"},
    "failed": {"condition": "Failed"},
    "ready": {"condition": _RUNNING},
    "active": {"field": "status.replicaStatuses.*.active"},
    "indexLabel": INDEX_LABEL,
}


def _counts(job: AnyJob) -> dict[str, Json]:
    return read(job, "status", "replicaStatuses")


class KubeflowJob(DeclaredKind):
    """A kind of the training operator, whose roles are the keys of `spec.<field>`."""

    limit_fields = ("activeDeadlineSeconds", "backoffLimit")
    marks_pods = False
    takes_conditions = True

    def __init__(
        self,
        kind: Kind,
        field: str,
        *roles: str,
        operator: str = "kubeflow.org/training-operator",
        default_counts: Mapping[str, int] | None = None,
    ) -> None:
        self.roles_field, self.roles = field, roles
        self._default_counts = dict.fromkeys(roles, 1) | dict(default_counts or {})
        pod_sets = [
            {
                "name": role.lower(),
                "template": f"spec.{field}.{role}.template",
                "count": f"spec.{field}.{role}.replicas",
                "defaultCount": count,
            }
            for role, count in self._default_counts.items()
        ]
        super().__init__({**_COMMON, "operator": operator, "podSets": pod_sets}, kind)

    def replicas(self, job: AnyJob, role: str) -> int:
        spec = read(job, "spec", self.roles_field, role)
        return count_of(spec, "replicas", self._default_counts[role]) if spec else 0

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {NAME_LABEL: name_of(job), OPERATOR_LABEL: f"{self.kind.name.lower()}-controller"}

    def priority_class(self, job: AnyJob) -> str:
        name: str = read(job, *self.controls, "schedulingPolicy").get("priorityClass", "")
        return name

    def problems(self, job: AnyJob) -> list[str]:
        """The operator also takes a role in another case, whose pods would not be charged."""
        field, specs = f"spec.{self.roles_field}", read(job, "spec", self.roles_field)
        if not specs:
            return [f"{field}: must have at least one of {', '.join(self.roles)}"]
        if not specs.keys() <= set(self.roles):
            *others, last = self.roles
            listed = f"roles are {', '.join(others)} and {last}" if others else f"role is {last}"
            return [f"{field}: the only {listed}"]
        return [
            f"{field}.{role}.template.spec.containers: must list at least one container"
            for role in specs
            if read(specs, role).get("template") is None
        ] or super().problems(job)

    def pods_ready(self, job: AnyJob) -> bool:
        """`Running` alone needs only the first role. The operator does not report readiness."""
        return super().pods_ready(job) and all(
            sum(read(_counts(job), role).get(state, 0) for state in ("active", "succeeded"))
            >= self.replicas(job, role)
            for role in self.roles
        )

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        super().strip_for_worker(job)
        self.stop_pods_at_end(job)

    def stop_pods_at_end(self, job: MutableAnyJob) -> None:
        policy = reach(job, *self.controls)
        if policy.get("cleanPodPolicy") != "All":
            policy["cleanPodPolicy"] = "Running"

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        copy_status(job, remote)
        if outcome := self.outcome(remote):
            # This is the last write, and the worker is about to stop whatever still runs.
            for counts in _counts(job).values():
                # The operator counts those as succeeded too, but in a later write.
                if (active := counts.pop("active", 0)) and outcome.succeeded:
                    counts["succeeded"] = counts.get("succeeded", 0) + active

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        reason = f"{self.kind.name}Suspended"
        for counts in _counts(job).values():
            counts.pop("active", None)
        if is_true(job, _RUNNING):
            put_condition(job, _RUNNING, False, reason, "No pod is running", now)
        if self.is_suspended(job):
            put_condition(job, SUSPENDED, True, reason, "The job is queued", now)


class MPIJob(KubeflowJob):
    """The MPI operator creates the workers itself, and the launcher through a Job."""

    marks_pods = True
    part_label = NAME_LABEL

    def __init__(self) -> None:
        super().__init__(
            kinds.MPI_JOB,
            "mpiReplicaSpecs",
            "Launcher",
            "Worker",
            operator="kubeflow.org/mpi-operator",
            default_counts={"Worker": 0},
        )

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return [
            {**pod_set, "count": 1} if pod_set["name"] == "launcher" else pod_set
            for pod_set in super().pod_sets(job)
        ]

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {NAME_LABEL: name_of(job), OPERATOR_LABEL: "mpi-operator"}

    def job_uid_of(self, pod: Pod) -> str | None:
        owner = controller_of(pod)
        if owner and owner["kind"] == self.kind.name:
            return owner["uid"]
        return labels_of(pod).get(keys.POD_JOB_UID)

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        """A launcher that also works has the index 0."""
        offset = 1 if read(job, "spec").get("runLauncherAsWorker") else 0
        return RankLabels(INDEX_LABEL, offset=offset) if pod_set == "worker" else None

    def problems(self, job: AnyJob) -> list[str]:
        if "Launcher" not in read(job, "spec", self.roles_field):
            return [f"spec.{self.roles_field}: must have a Launcher"]
        return super().problems(job)


SIMPLE_KINDS = (
    KubeflowJob(kinds.TF_JOB, "tfReplicaSpecs", "Chief", "Master", "PS", "Worker", "Evaluator"),
    KubeflowJob(kinds.XGBOOST_JOB, "xgbReplicaSpecs", "Master", "Worker"),
    KubeflowJob(kinds.PADDLE_JOB, "paddleReplicaSpecs", "Master", "Worker"),
    KubeflowJob(kinds.JAX_JOB, "jaxReplicaSpecs", "Worker"),
)
