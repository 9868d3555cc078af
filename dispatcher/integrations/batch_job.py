"""The batch/v1 Job."""

from collections.abc import Mapping

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import (
    Json,
    ReadOnlyJson,
    annotations_of,
    editable_part,
    labels_of,
    status_of,
)
from dispatcher.api.types import (
    Job,
    JobSpec,
    MutableJob,
    MutablePodTemplateSpec,
    PodSet,
    PodTemplateSpec,
)
from dispatcher.integrations import batch_job_status
from dispatcher.integrations.kind import JobKind, Outcome, RankLabels

POD_SET = "main"
_BUILT_IN_CONTROLLER = "kubernetes.io/job-controller"
_GENERATED_LABELS = (
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "job-name",
)


def pod_count(spec: JobSpec) -> int:
    """How many pods a Job with this spec runs at once."""
    parallelism: int = spec.get("parallelism", 1)
    completions: int = spec.get("completions", parallelism)
    return min(parallelism, completions)


def _width(job: Job) -> int:
    """As `pod_count`, but a closed chunk of a spread array keeps the width that it had."""
    return _number(job, keys.CHUNK_WIDTH) or pod_count(job["spec"])


def _min_count(job: Job) -> int | None:
    return _number(job, keys.MIN_PARALLELISM)


def _number(job: Job, annotation: str) -> int | None:
    text = annotations_of(job).get(annotation, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def _drop_generated_labels(job: Job, template: MutablePodTemplateSpec) -> None:
    if not job["spec"].get("manualSelector"):
        labels = template.get("metadata", {}).get("labels") or {}
        for label in _GENERATED_LABELS:
            labels.pop(label, None)


class BatchJob(JobKind):
    framework = "batch/job"
    kind = JOB
    holds_sidecar = True
    limit_fields = ("activeDeadlineSeconds", "backoffLimit", "maxFailedIndexes")

    def pod_sets(self, job: Job) -> list[PodSet]:
        template = editable_part(job["spec"]["template"], "metadata")
        _drop_generated_labels(job, template)
        pod_set: PodSet = {
            "name": POD_SET,
            "count": _width(job),
            "template": template,
        }
        if min_count := _min_count(job):
            pod_set = {**pod_set, "minCount": min(min_count, pod_set["count"])}
        return [pod_set]

    def pod_templates(self, job: Job) -> Mapping[str, PodTemplateSpec]:
        return {POD_SET: job["spec"]["template"]}

    def custom_selector(self, job: Job) -> dict[str, str]:
        spec = job["spec"]
        labels = labels_of(spec["template"]) if spec.get("manualSelector") else {}
        # Each start sets these anew.
        changing = (keys.CLUSTER_QUEUE_NAME, keys.LOCAL_QUEUE_NAME)
        return {name: value for name, value in labels.items() if name not in changing}

    def rank_labels(self, job: Job, pod_set: str) -> RankLabels | None:
        indexed = job["spec"].get("completionMode") == "Indexed"
        return RankLabels(keys.COMPLETION_INDEX) if indexed else None

    def set_count(self, job: MutableJob, pod_set: str, count: int) -> None:
        if keys.CHUNK_WIDTH in annotations_of(job):
            job["metadata"]["annotations"][keys.CHUNK_WIDTH] = str(count)
            return
        job["spec"]["parallelism"] = count
        if annotations_of(job).get(keys.COMPLETIONS_EQUAL_PARALLELISM) == "true":
            job["spec"]["completions"] = count

    def problems(self, job: Job) -> list[str]:
        annotations, spec = annotations_of(job), job["spec"]
        parallelism = spec.get("parallelism", 1)
        problems = []
        if keys.MIN_PARALLELISM in annotations and not 0 < (_min_count(job) or 0) <= parallelism:
            problems.append(
                f"metadata.annotations[{keys.MIN_PARALLELISM}]: must be a whole number "
                f"from 1 to spec.parallelism ({parallelism})"
            )
        if annotations.get(keys.COMPLETIONS_EQUAL_PARALLELISM) == "true" and (
            spec.get("completionMode") != "Indexed" or spec.get("completions") != parallelism
        ):
            problems.append(
                f"metadata.annotations[{keys.COMPLETIONS_EQUAL_PARALLELISM}]: needs an Indexed "
                "Job whose completions equal its parallelism"
            )
        return problems

    def is_suspended(self, job: Job) -> bool:
        return bool(job["spec"].get("suspend"))

    def set_suspended(self, job: MutableJob, suspended: bool) -> None:
        job["spec"]["suspend"] = suspended

    def unlock_templates(self, job: MutableJob) -> None:
        status_of(job).pop("startTime", None)

    def has_pods(self, job: Job) -> bool:
        status = status_of(job)
        return bool(status.get("active") or status.get("terminating"))

    def pods_ready(self, job: Job) -> bool:
        ready: int = status_of(job).get("ready", 0)
        # An index that has failed for good will never have a pod again.
        given_up = batch_job_status.count_indexes(status_of(job).get("failedIndexes", ""))
        return ready + given_up + batch_job_status.count(job, "succeeded") >= _width(job)

    def reclaimable_pods(self, job: Job) -> dict[str, int]:
        status = status_of(job)
        done = status.get("succeeded", 0) + batch_job_status.count_indexes(
            status.get("failedIndexes", "")
        )
        remaining = max(0, job["spec"].get("completions", _width(job)) - done)
        spare = _width(job) - remaining
        # With nothing remaining the job is about to finish, which frees it all in one write.
        return {POD_SET: spare} if spare > 0 and remaining else {}

    def outcome(self, job: Job) -> Outcome | None:
        for condition in status_of(job).get("conditions") or ():
            if condition["type"] in ("Complete", "Failed") and condition["status"] == "True":
                return Outcome(condition["type"] == "Complete", condition.get("message", ""))
        return None

    def is_ending(self, job: Job) -> bool:
        return is_true(job, "FailureTarget") or is_true(job, "SuccessCriteriaMet")

    def allow_ending(self, job: MutableJob, now: float) -> None:
        # The Job controller sets no start time while suspended, and no Job may end without one.
        # It must not follow the end, which that controller stamps by a clock other than ours.
        job["status"].setdefault("startTime", job["metadata"]["creationTimestamp"])

    def managed_by(self, job: Job) -> str | None:
        controller: str | None = job["spec"].get("managedBy")
        return None if controller == _BUILT_IN_CONTROLLER else controller

    def set_managed_by(self, job: MutableJob, controller: str) -> None:
        job["spec"]["managedBy"] = controller

    def strip_for_worker(self, job: MutableJob) -> None:
        spec = job["spec"]
        spec.pop("managedBy", None)
        # A worker that deleted the Job before its result was read would have it run again.
        spec.pop("ttlSecondsAfterFinished", None)
        if not spec.get("manualSelector"):
            spec.pop("selector", None)
        _drop_generated_labels(job, spec["template"])
        labels = job["metadata"].get("labels") or {}
        for label in _GENERATED_LABELS:
            labels.pop(label, None)

    def progress(self, job: Job) -> Json:
        return batch_job_status.progress(job)

    def resume(self, job: MutableJob, progress: ReadOnlyJson, now: float) -> None:
        batch_job_status.resume(job, progress, now)

    def counter_offsets(self, job: Job) -> dict[str, int]:
        status = status_of(job)
        return {name: status[name] for name in batch_job_status.COUNTERS if status.get(name)}

    def mirror_status(
        self, job: MutableJob, remote: Job, offsets: dict[str, int], now: float
    ) -> None:
        batch_job_status.mirror(job, remote, offsets, self.outcome(remote), now)

    def mark_failed(self, job: MutableJob, reason: str, message: str, now: float) -> None:
        batch_job_status.mark_failed(job, reason, message, now)

    def mirror_no_pods(self, job: MutableJob, now: float) -> None:
        batch_job_status.mirror_no_pods(job, now)
