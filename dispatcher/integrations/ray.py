"""KubeRay's RayCluster and RayJob: the head and each worker group are pod sets.

Suspending either deletes all of its pods, so neither has work to carry over a move. A RayJob's
operator creates a RayCluster under a random name, with all of the RayJob's labels and annotations.
"""

from collections.abc import Iterator, Mapping
from typing import cast

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import RAY_CLUSTER, RAY_JOB
from dispatcher.api.metadata.files import has_outputs
from dispatcher.api.objects import Json, annotations_of, clone, editable, name_of, status_of
from dispatcher.api.types import (
    AnyJob,
    MutableAnyJob,
    MutablePodTemplateSpec,
    PodSet,
    PodTemplateSpec,
    StatusCondition,
)
from dispatcher.integrations import ray_pods
from dispatcher.integrations.operated import (
    FAILED,
    OperatedKind,
    copy_status,
    maps_in,
    put_condition,
    reach,
    read,
    template_problems,
)
from dispatcher.integrations.ray_pods import SUBMITTER, SUBMITTER_CONTAINER

CLUSTER_LABEL = "ray.io/cluster"

_CLUSTER_SUSPENDED = "RayClusterSuspended"
_SUBMITTER_FIELD = "submitterPodTemplate"
_STATE = "jobDeploymentStatus"
_ENDS = ("Complete", "Failed", "ValidationFailed")


class _RayKind(OperatedKind):
    operator = "ray.io/kuberay-operator"
    success = "Succeeded"
    counts_pods = False
    holds_sidecar = True
    ttl_deletes_job = False
    longest_name: int
    """The operator derives the names of Services from it, and refuses a longer one."""

    def own_template(self, job: AnyJob, pod_set: PodSet) -> MutablePodTemplateSpec:
        template = editable(pod_set["template"])
        own = editable(self.pod_templates(job)[pod_set["name"]])
        template["spec"]["containers"] = own["spec"]["containers"]
        return template

    def expires_at(self, job: AnyJob) -> float | None:
        """A RayJob's time to live is that of its cluster. The RayJob itself stays."""
        return None

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        copy_status(job, remote).pop("observedGeneration", None)

    def _common_problems(self, job: AnyJob) -> Iterator[str]:
        if has_outputs(job) or keys.CHECKPOINT in annotations_of(job):
            yield (
                f"metadata.annotations: a {self.kind.name} can have an upload and inputs, but no "
                "outputs or checkpoint, as its pods are deleted while they still run. Have it "
                "write to a volume"
            )
        if len(job["metadata"].get("name", "")) > self.longest_name:
            yield f"metadata.name: KubeRay takes {self.longest_name} characters at most"


class RayCluster(_RayKind):
    """It never ends, and so holds its quota until it is deleted, paused or preempted."""

    framework = "ray.io/raycluster"
    kind = RAY_CLUSTER
    longest_name = 53
    part_label = CLUSTER_LABEL
    child_label = "ray.io/originated-from-crd"

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return ray_pods.pod_sets_of(job, read(job, "spec"))

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return ray_pods.templates_of(read(job, "spec"))

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {CLUSTER_LABEL: name_of(job)}

    def problems(self, job: AnyJob) -> list[str]:
        return [*self._common_problems(job), *ray_pods.cluster_problems(read(job, "spec"), "spec")]

    def ending(self, job: AnyJob) -> StatusCondition | None:
        return None

    def is_active(self, job: AnyJob) -> bool:
        """The status leaves out pods that are starting, so the operator must have seen a stop."""
        resumed = (find_condition(job, _CLUSTER_SUSPENDED) or {}).get("status") == "False"
        stopping = is_true(job, "RayClusterSuspending") or (resumed and self.is_suspended(job))
        return stopping or self.pods_ready(job)

    def pods_ready(self, job: AnyJob) -> bool:
        return bool(status_of(job).get("state") == "ready")

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        """A manifest that was copied from a RayJob's cluster must not pass for one."""
        super().strip_for_worker(job)
        read(job, "metadata", "labels").pop(self.child_label, None)

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        earlier = find_condition(job, _CLUSTER_SUSPENDED)
        job["status"] = {}
        if self.is_suspended(job):
            job["status"] = {"state": "suspended", "conditions": [earlier] if earlier else []}
            put_condition(job, _CLUSTER_SUSPENDED, True, "Queued", "The cluster is queued", now)


def _cluster(job: AnyJob) -> Json:
    return read(job, "spec", "rayClusterSpec")


def _mode(job: AnyJob) -> object:
    return read(job, "spec").get("submissionMode") or "K8sJobMode"


def _submitter(job: AnyJob) -> dict[str, PodTemplateSpec]:
    """The template of the Job that submits the entrypoint, if the mode has one."""
    if _mode(job) != "K8sJobMode" or not _cluster(job):
        return {}
    template = read(job, "spec", _SUBMITTER_FIELD)
    if not template:
        head = maps_in(read(_cluster(job), "headGroupSpec", "template", "spec"), "containers")
        container = {
            **clone(SUBMITTER_CONTAINER),
            "image": head[0].get("image", "") if head else "",
        }
        template = {"spec": {"containers": [container], "restartPolicy": "Never"}}
    return {SUBMITTER: cast(PodTemplateSpec, template)}


class RayJob(_RayKind):
    framework = "ray.io/rayjob"
    kind = RAY_JOB
    longest_name = 47
    limit_fields = ("activeDeadlineSeconds", "backoffLimit")
    part_label = "ray.io/originated-from-cr-name"
    marks_pods = True
    takes_conditions = False

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        in_head = [SUBMITTER_CONTAINER] if _mode(job) == "SidecarMode" else []
        pod_sets = ray_pods.pod_sets_of(job, _cluster(job), *in_head)
        for name, template in _submitter(job).items():
            pod_sets.append({"name": name, "count": 1, "template": template})
        return pod_sets

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return ray_pods.templates_of(_cluster(job)) | _submitter(job)

    def editable_templates(self, job: MutableAnyJob) -> Mapping[str, MutablePodTemplateSpec]:
        self.fill_defaults(job)
        return super().editable_templates(job)

    def fill_defaults(self, job: MutableAnyJob) -> None:
        """Writes out the operator's default submitter, so that a start can add to it."""
        for template in _submitter(job).values():
            job["spec"][_SUBMITTER_FIELD] = template

    def is_exempt(self, job: AnyJob) -> bool:
        """It runs on a cluster that exists. A submitter of its own could ask for anything."""
        spec = read(job, "spec")
        return bool(spec.get("clusterSelector")) and not spec.get(_SUBMITTER_FIELD)

    def problems(self, job: AnyJob) -> list[str]:
        spec = read(job, "spec")
        if self.is_exempt(job):
            return []
        if spec.get("clusterSelector"):
            return [
                f"spec.{_SUBMITTER_FIELD}: a RayJob with clusterSelector cannot be queued, so its "
                "submitter would run outside the quota. Remove this field"
            ]
        problems = [
            *self._common_problems(job),
            *ray_pods.cluster_problems(_cluster(job), "spec.rayClusterSpec", *_submitter(job)),
        ]
        for template in _submitter(job).values():
            problems += template_problems(template, f"spec.{_SUBMITTER_FIELD}")
        if spec.get("shutdownAfterJobFinishes") is not True:
            problems.append(
                "spec.shutdownAfterJobFinishes: must be true, as KubeRay cannot suspend the job "
                "otherwise"
            )
        return problems

    def dispatch_problems(self, job: AnyJob) -> list[str]:
        if _mode(job) != "InteractiveMode":
            return []
        return [
            "spec.submissionMode: a job in InteractiveMode cannot be dispatched, as its jobId "
            "could not reach the worker. Use another mode, or a RayCluster"
        ]

    def ending(self, job: AnyJob) -> StatusCondition | None:
        status = status_of(job)
        if status.get(_STATE) not in _ENDS:
            return None
        succeeded = status[_STATE] == "Complete" and status.get("jobStatus") == "SUCCEEDED"
        return {"type": self.success if succeeded else FAILED, "message": status.get("message", "")}

    def is_active(self, job: AnyJob) -> bool:
        return status_of(job).get(_STATE, "") not in ("", "Suspended", *_ENDS)

    def pods_ready(self, job: AnyJob) -> bool:
        return bool(read(job, "status", "rayClusterStatus").get("state") == "ready")

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        """The strategy could delete the job before its result is read, or keep its cluster."""
        super().strip_for_worker(job)
        job["spec"].pop("deletionStrategy", None)

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        status = reach(job, "status")
        for field in status.keys() - {"failed", "succeeded"}:
            del status[field]
        if self.is_suspended(job):
            status[_STATE] = "Suspended"
