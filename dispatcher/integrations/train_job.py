"""The TrainJob of Kubeflow Trainer, which has no pod template, but names a runtime that has.

The webhook copies the runtime's spec into the annotation `kfleet.io/runtime`. From then on the
TrainJob alone tells which JobSet it becomes, and most questions are put to that JobSet.

`editable_templates` keeps the JobSet in the TrainJob under a key that is never sent, and
`save_templates` moves the edits to where Trainer takes them. For a worker, `detach_runtime` turns
the JobSet into a TrainingRuntime of the job's own, so that the worker runs what was charged.
"""

from collections.abc import Collection, Mapping
from typing import cast

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import CLUSTER_TRAINING_RUNTIME, JOBSET, TRAIN_JOB, TRAINING_RUNTIME, Kind
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of, clone, name_of, status_of
from dispatcher.api.types import (
    AnyJob,
    MutableAnyJob,
    MutablePodTemplateSpec,
    PodSet,
    PodTemplateSpec,
)
from dispatcher.integrations import jobset_claims
from dispatcher.integrations.jobset import NAME_LABEL, JobSet
from dispatcher.integrations.kind import RankLabels
from dispatcher.integrations.operated import (
    SUSPENDED,
    OperatedKind,
    copy_status,
    count_problems,
    maps_in,
    put_condition,
    reach,
    read,
)
from dispatcher.integrations.train_runtime import keep_overrides, render, trainer_container

PATCH_MANAGER = "kueue.x-k8s.io/manager"
"""Names the entry of `spec.runtimePatches` that a start writes. Kueue uses the same one."""

_JOBSET = JobSet()
_OPEN = "kfleet.io/jobset"
_PATCHES = "runtimePatches"
_FRAMEWORK_LABEL = "trainer.kubeflow.org/framework"
_SNAPSHOT_SHAPE = {"framework": str, "spec": dict}
_PATCHED_AT_START = {
    "metadata": ("labels", "annotations"),
    "spec": ("nodeSelector", "tolerations", "schedulingGates"),
}


def _snapshot(job: AnyJob) -> Json:
    return parse_json(annotations_of(job).get(keys.RUNTIME, ""), _SNAPSHOT_SHAPE) or {}


def _store(job: MutableAnyJob, snapshot: ReadOnlyJson) -> None:
    text = orjson.dumps(snapshot, option=orjson.OPT_SORT_KEYS).decode()
    reach(job, "metadata", "annotations")[keys.RUNTIME] = text


def _rendered(job: AnyJob, patches: list[Json]) -> Json:
    return render(read(_snapshot(job), "spec"), read(job, "spec"), patches)


def _jobset(job: AnyJob) -> MutableAnyJob:
    """The JobSet that the TrainJob becomes, with the TrainJob's name and counts."""
    body = read(job, _OPEN) or _rendered(job, maps_in(read(job, "spec"), _PATCHES))
    return {
        "metadata": {"name": job["metadata"].get("name", "")},
        "spec": reach(body, "spec"),
        "status": {"replicatedJobsStatus": _rows(job)},
    }


def _open(job: MutableAnyJob) -> MutableAnyJob:
    """As `_jobset`, for a caller that edits it."""
    if _snapshot(job) and not read(job, _OPEN):
        reach(job)[_OPEN] = _rendered(job, maps_in(read(job, "spec"), _PATCHES))
    return _jobset(job)


def _rows(job: AnyJob) -> list[Json]:
    return maps_in(status_of(job), "jobsStatus")


def _templates_in(body: ReadOnlyJson) -> Mapping[str, Json]:
    return cast(Mapping[str, Json], _JOBSET.pod_templates({"spec": read(body, "spec")}))


def _start_patch(before: ReadOnlyJson, after: Json) -> Json:
    """Takes out of the pod template `after` what a start may change, and returns it as a patch."""
    patch: Json = {}
    for part, fields in _PATCHED_AT_START.items():
        for field in fields:
            was, now = read(before, part).get(field), read(after, part).pop(field, None)
            if now and now != was:
                reach(patch, part)[field] = now
            if was is not None:
                reach(after, part)[field] = was
    return patch


class TrainJob(OperatedKind):
    framework = "trainer.kubeflow.org/trainjob"
    kind = TRAIN_JOB
    operator = "trainer.kubeflow.org/trainjob-controller"
    success = "Complete"
    limit_fields = ("activeDeadlineSeconds",)
    part_label = NAME_LABEL
    marks_pods = True
    holds_sidecar = True
    runtime_kinds = (CLUSTER_TRAINING_RUNTIME, TRAINING_RUNTIME)

    def runtime_of(self, job: AnyJob) -> tuple[Kind, str]:
        reference = read(job, "spec", "runtimeRef")
        namespaced = reference.get("kind") == TRAINING_RUNTIME.name
        kind = TRAINING_RUNTIME if namespaced else CLUSTER_TRAINING_RUNTIME
        return kind, str(reference.get("name", ""))

    def attach_runtime(self, job: MutableAnyJob, runtime: ReadOnlyJson) -> None:
        framework = read(runtime, "metadata", "labels").get(_FRAMEWORK_LABEL, "")
        _store(job, {"framework": framework, "spec": read(runtime, "spec")})

    def detach_runtime(self, job: MutableAnyJob, name: str) -> Json:
        _open(job)
        body, snapshot = reach(job).pop(_OPEN), _snapshot(job)
        # This marks the JobSet as a part, should it ever outlive the TrainJob.
        reach(body, "metadata", "labels")[NAME_LABEL] = name_of(job)
        keep_overrides(snapshot["spec"], job["spec"], body)
        snapshot["spec"]["template"] = body
        _store(job, snapshot)
        job["spec"].pop(_PATCHES, None)
        kind = TRAINING_RUNTIME
        job["spec"]["runtimeRef"] = {"apiGroup": kind.group, "kind": kind.name, "name": name}
        labels = {_FRAMEWORK_LABEL: snapshot["framework"]} if snapshot.get("framework") else {}
        header = {"apiVersion": kind.api_version, "kind": kind.name}
        return {**header, "metadata": {"name": name, "labels": labels}, "spec": snapshot["spec"]}

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return _JOBSET.pod_sets(_jobset(job))

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return _JOBSET.pod_templates(_jobset(job))

    def editable_templates(self, job: MutableAnyJob) -> Mapping[str, MutablePodTemplateSpec]:
        return _JOBSET.editable_templates(_open(job))

    def save_templates(self, job: MutableAnyJob) -> None:
        """What a patch cannot hold, such as resources, goes into the snapshot for a worker."""
        if (body := reach(job).pop(_OPEN, None)) is None:
            return
        spec = job["spec"]
        patches = [item for item in maps_in(spec, _PATCHES) if item.get("manager") != PATCH_MANAGER]
        before, snapshot = _templates_in(_rendered(job, patches)), _snapshot(job)
        stored = _templates_in(read(snapshot, "spec", "template"))
        changes, is_rewritten = [], False
        for name, template in _templates_in(body).items():
            if patch := _start_patch(before[name], template):
                changes.append({"name": name, "template": {"spec": {"template": patch}}})
            for field, value in read(template, "spec").items():
                if value != read(before[name], "spec").get(field):
                    reach(stored[name], "spec")[field], is_rewritten = clone(value), True
        if is_rewritten:
            _store(job, snapshot)
            self._keep_resources(job, body)
        if changes:
            template = {"template": {"spec": {"replicatedJobs": changes}}}
            patches.append({"manager": PATCH_MANAGER, "trainingRuntimeSpec": template})
        spec.pop(_PATCHES, None)
        if patches:
            spec[_PATCHES] = patches

    def save_for_submission(self, job: MutableAnyJob) -> None:
        """The webhook takes a new snapshot, so only `spec.trainer` can hold the edits."""
        if (body := reach(job).pop(_OPEN, None)) is None:
            return
        before = trainer_container(_rendered(job, maps_in(job["spec"], _PATCHES)))
        for field, override in (("image", "image"), ("resources", "resourcesPerNode")):
            if (value := trainer_container(body).get(field)) != before.get(field):
                reach(job, "spec", "trainer")[override] = clone(value)

    def _keep_resources(self, job: MutableAnyJob, body: ReadOnlyJson) -> None:
        """Only `spec.trainer` changes, as this cluster's Trainer needs the other overrides."""
        overrides = {"trainer": read(job, "spec", "trainer")}
        keep_overrides(read(_snapshot(job), "spec"), overrides, body)

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {NAME_LABEL: name_of(job)}

    def part_name(self, labels: Mapping[str, str]) -> str:
        return labels[NAME_LABEL]

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        return _JOBSET.rank_labels(_jobset(job), pod_set)

    def problems(self, job: AnyJob) -> list[str]:
        spec = read(job, "spec")
        if older := sorted(spec.keys() & {"podTemplateOverrides", "podSpecOverrides"}):
            return [f"spec.{older[0]}: is not supported; use {_PATCHES}, of Trainer 2.2 and later"]
        kind, name = self.runtime_of(job)
        if not _snapshot(job):
            return [f"spec.runtimeRef: {kind.name} {name!r} has not been read"]
        return [
            *count_problems(read(spec, "trainer"), "spec.trainer", "numNodes"),
            *(
                f"the JobSet from {kind.name} {name!r} and spec.{_PATCHES}: {problem}"
                for problem in _JOBSET.problems(_jobset(job))
            ),
        ]

    def is_active(self, job: AnyJob) -> bool:
        """At its deadline the operator deletes the JobSet, and leaves the counts as they were."""
        return self.ending(job) is None and any(row.get("active") for row in _rows(job))

    def pods_ready(self, job: AnyJob) -> bool:
        return bool(_rows(job)) and _JOBSET.pods_ready(_jobset(job))

    def reclaimable_pods(self, job: AnyJob) -> dict[str, int]:
        return {} if self.ending(job) else _JOBSET.reclaimable_pods(_jobset(job))

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        super().strip_for_worker(job)
        _JOBSET.strip_for_worker(_open(job))

    def generated_claims(self, job: AnyJob) -> dict[str, bool]:
        return jobset_claims.generated_claims(_jobset(job))

    def reuse_claims(
        self, job: MutableAnyJob, existing: Collection[str], labels: dict[str, str]
    ) -> None:
        _JOBSET.reuse_claims(_open(job), existing, labels)

    def dependents(self, job: AnyJob) -> list[tuple[Kind, str]]:
        return [(JOBSET, name_of(job))]

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        copy_status(job, remote)
        for row in _rows(job) if self.outcome(remote) else ():
            row.update(active=0, ready=0)

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        for row in _rows(job):
            row.update(active=0, ready=0, succeeded=0, failed=0)
        if self.is_suspended(job):
            put_condition(job, SUSPENDED, True, SUSPENDED, "The TrainJob is queued", now)
