"""The PyTorchJob of Kubeflow's training operator, which alone of its kinds can scale itself."""

from collections.abc import Iterator

from dispatcher.api.kinds import PYTORCH_JOB
from dispatcher.api.types import AnyJob, PodSet
from dispatcher.integrations.kubeflow import KubeflowJob
from dispatcher.integrations.operated import count_of, count_problems, read

_WORKER = "Worker"


class PyTorchJob(KubeflowJob):
    def __init__(self) -> None:
        super().__init__(PYTORCH_JOB, "pytorchReplicaSpecs", "Master", _WORKER)

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        """A job that has scaled itself down keeps the quota to scale up again."""
        limit = self._scaling_limit(job) or 0
        return [
            {**pod_set, "count": max(pod_set["count"], limit)}
            if pod_set["name"] == _WORKER.lower()
            else pod_set
            for pod_set in super().pod_sets(job)
        ]

    def problems(self, job: AnyJob) -> list[str]:
        policy = read(job, "spec", "elasticPolicy")
        return [
            *super().problems(job),
            *count_problems(policy, "spec.elasticPolicy", "minReplicas", "maxReplicas"),
        ] or list(self._scaling_problems(job))

    def _scaling_limit(self, job: AnyJob) -> int | None:
        """The most workers that the job can give itself. Only `metrics` gets it an autoscaler."""
        policy = read(job, "spec", "elasticPolicy")
        if policy.get("metrics") is None:
            return None
        stated = count_of(policy, "maxReplicas", 0) or count_of(policy, "minReplicas", 0)
        return stated or self.replicas(job, _WORKER)

    def _scaling_problems(self, job: AnyJob) -> Iterator[str]:
        limit, workers = self._scaling_limit(job), self.replicas(job, _WORKER)
        if limit is None or limit == workers:
            return
        risk = "may scale itself beyond its quota" if limit > workers else "will scale itself down"
        yield (
            f"spec.elasticPolicy: with metrics the job {risk}, from {workers} to {limit} workers; "
            f"make maxReplicas equal to spec.{self.roles_field}.{_WORKER}.replicas, or remove "
            "metrics"
        )
