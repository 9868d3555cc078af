"""The PyTorchJob of Kubeflow's training operator: each role is one pod set.

Suspending it deletes every pod, finished ones too, so it has no work to carry over a move.
"""

from collections.abc import Iterator, Mapping
from typing import cast

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import PYTORCH_JOB
from dispatcher.api.objects import Json, ReadOnlyJson, name_of
from dispatcher.api.types import AnyJob, MutableAnyJob, PodSet, PodTemplateSpec
from dispatcher.integrations.kind import RankLabels
from dispatcher.integrations.operated import (
    SUSPENDED,
    OperatedKind,
    copy_status,
    count_problems,
    put_condition,
    reach,
    read,
    template_problems,
)

NAME_LABEL = "training.kubeflow.org/job-name"
OPERATOR_LABEL = "training.kubeflow.org/operator-name"
INDEX_LABEL = "training.kubeflow.org/replica-index"

_MASTER, _WORKER = _ROLES = ("Master", "Worker")
_RUNNING = "Running"
_ROLES_FIELD = "spec.pytorchReplicaSpecs"


def _roles(job: AnyJob) -> dict[str, Json]:
    specs = read(job, "spec", "pytorchReplicaSpecs")
    return {role: read(specs, role) for role in sorted(specs)}


def _pod_template(role: ReadOnlyJson) -> PodTemplateSpec:
    return cast(PodTemplateSpec, read(role, "template"))


def _replicas(job: AnyJob, role: str) -> int:
    replicas: int = read(job, "spec", "pytorchReplicaSpecs", role).get("replicas", 1)
    return replicas


def _counts(job: AnyJob) -> dict[str, Json]:
    return read(job, "status", "replicaStatuses")


def _scaling_limit(job: AnyJob) -> int | None:
    """The most workers that the job can give itself. Only `metrics` gets it an autoscaler."""
    policy = read(job, "spec", "elasticPolicy")
    if policy.get("metrics") is None:
        return None
    return int(policy.get("maxReplicas") or policy.get("minReplicas") or _replicas(job, _WORKER))


def _charged_replicas(job: AnyJob, role: str) -> int:
    """A job that has scaled itself down keeps the quota to scale up again."""
    limit = _scaling_limit(job) if role == _WORKER else None
    return max(_replicas(job, role), limit or 0)


def _role_problems(job: AnyJob) -> Iterator[str]:
    roles = _roles(job)
    if not roles:
        yield f"{_ROLES_FIELD}: must have a {_MASTER}, a {_WORKER} or both"
    if not roles.keys() <= set(_ROLES):
        yield f"{_ROLES_FIELD}: the only roles are {_MASTER} and {_WORKER}"
        return
    for role, spec in roles.items():
        yield from count_problems(spec, f"{_ROLES_FIELD}.{role}", "replicas")
        yield from template_problems(read(spec, "template"), f"{_ROLES_FIELD}.{role}.template")
    policy = read(job, "spec", "elasticPolicy")
    yield from count_problems(policy, "spec.elasticPolicy", "minReplicas", "maxReplicas")


def _scaling_problems(job: AnyJob) -> Iterator[str]:
    limit, workers = _scaling_limit(job), _replicas(job, _WORKER)
    if limit is None or limit == workers:
        return
    risk = "may scale itself beyond its quota" if limit > workers else "will scale itself down"
    yield (
        f"spec.elasticPolicy: with metrics the job {risk}, from {workers} to {limit} workers; "
        f"make maxReplicas equal to {_ROLES_FIELD}.{_WORKER}.replicas, or remove metrics"
    )


class PyTorchJob(OperatedKind):
    framework = "kubeflow.org/pytorchjob"
    kind = PYTORCH_JOB
    operator = "kubeflow.org/training-operator"
    controls = ("spec", "runPolicy")
    success = "Succeeded"
    limit_fields = ("activeDeadlineSeconds", "backoffLimit")

    def run_policy(self, job: AnyJob) -> Json:
        return job["spec"].get("runPolicy") or {}

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return [
            {
                "name": role.lower(),
                "count": _charged_replicas(job, role),
                "template": _pod_template(spec),
            }
            for role, spec in _roles(job).items()
        ]

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return {role.lower(): _pod_template(spec) for role, spec in _roles(job).items()}

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {NAME_LABEL: name_of(job), OPERATOR_LABEL: "pytorchjob-controller"}

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        return RankLabels(INDEX_LABEL)

    def priority_class(self, job: AnyJob) -> str:
        name: str = read(job, *self.controls, "schedulingPolicy").get("priorityClass", "")
        return name

    def problems(self, job: AnyJob) -> list[str]:
        return list(_role_problems(job)) or list(_scaling_problems(job))

    def is_active(self, job: AnyJob) -> bool:
        return any(counts.get("active") for counts in _counts(job).values())

    def pods_ready(self, job: AnyJob) -> bool:
        """`Running` alone needs only the master. The operator does not report readiness."""
        return is_true(job, _RUNNING) and all(
            sum(read(_counts(job), role).get(state, 0) for state in ("active", "succeeded"))
            >= _replicas(job, role)
            for role in _roles(job)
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
        for counts in _counts(job).values():
            counts.pop("active", None)
        if is_true(job, _RUNNING):
            put_condition(job, _RUNNING, False, "PyTorchJobSuspended", "No pod is running", now)
        if self.is_suspended(job):
            put_condition(job, SUSPENDED, True, "PyTorchJobSuspended", "The job is queued", now)
