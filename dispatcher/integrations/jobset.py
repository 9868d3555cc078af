"""The JobSet: each replicated job is one pod set.

Its status counts Jobs, not pods. A move starts every Job afresh, as a restart does, and carries
over the number of restarts, so that `maxRestarts` holds for all attempts together.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import cast

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.kinds import JOB, JOBSET, SERVICE, Kind
from dispatcher.api.objects import (
    Json,
    ReadOnlyJson,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.types import (
    AnyJob,
    JobSpec,
    MutableAnyJob,
    Pod,
    PodSet,
    PodTemplateSpec,
)
from dispatcher.api.workloads import MAX_POD_SETS
from dispatcher.integrations import jobset_claims
from dispatcher.integrations.batch_job import pod_count
from dispatcher.integrations.kind import RESUMED, RankLabels
from dispatcher.integrations.operated import (
    FAILED,
    MAX_COUNT,
    SUSPENDED,
    OperatedKind,
    copy_status,
    count_problems,
    put_condition,
    reach,
    read,
    template_problems,
)

NAME_LABEL = "jobset.sigs.k8s.io/jobset-name"
JOB_INDEX_LABEL = "jobset.sigs.k8s.io/job-index"

_GROUP_LABEL = "jobset.sigs.k8s.io/replicatedjob-name"
_UID_LABEL = "jobset.sigs.k8s.io/jobset-uid"
_COUNTED_RESTARTS = "restartsCountTowardsMax"
_RESTART_COUNTERS = ("restarts", _COUNTED_RESTARTS)
_JOB_COUNTS = ("active", "failed", "ready", "succeeded", "suspended")
_MAX_NAME = 63


def _replicated_jobs(job: AnyJob) -> list[Json]:
    return read(job, "spec").get("replicatedJobs") or []


def _replicas(replicated: ReadOnlyJson) -> int:
    replicas: int = replicated.get("replicas", 1)
    return replicas


def _pod_template(replicated: ReadOnlyJson) -> PodTemplateSpec:
    return cast(PodTemplateSpec, read(replicated, "template", "spec", "template"))


def _pods_per_job(replicated: ReadOnlyJson) -> int:
    return pod_count(cast(JobSpec, read(replicated, "template", "spec")))


def _rows(job: AnyJob) -> dict[str, Json]:
    return {row["name"]: row for row in status_of(job).get("replicatedJobsStatus") or ()}


def _count(job: AnyJob, name: str, state: str) -> int:
    jobs: int = _rows(job).get(name, {}).get(state, 0)
    return jobs


def _restarts(job: AnyJob) -> dict[str, int]:
    """The restarts of single Jobs draw on the same `maxRestarts`, so they are added in."""
    counts = {name: status_of(job).get(name, 0) for name in _RESTART_COUNTERS}
    for row in _rows(job).values():
        counts[_COUNTED_RESTARTS] += sum(row.get("jobRestartsCountTowardsMax") or ())
    return {name: count for name, count in counts.items() if count}


def _may_restart(job: AnyJob) -> bool:
    policy = read(job, "spec", "failurePolicy")
    unlimited = any(
        rule["action"].endswith("IgnoreMaxRestarts") for rule in policy.get("rules", ())
    )
    return unlimited or status_of(job).get(_COUNTED_RESTARTS, 0) < policy.get("maxRestarts", 0)


def _due_to_run(job: AnyJob) -> Iterator[Json]:
    """The replicated jobs that do not wait, directly or not, for another to complete."""
    waiting: set[str] = set()
    unfinished: set[str] = set()
    for replicated in _replicated_jobs(job):
        name = replicated["name"]
        if _count(job, name, "succeeded") < _replicas(replicated):
            unfinished.add(name)
        if any(
            dependency["name"] in (unfinished if dependency["status"] == "Complete" else waiting)
            for dependency in replicated.get("dependsOn") or ()
        ):
            waiting.add(name)
        else:
            yield replicated


def _replicated_job_problems(replicated: ReadOnlyJson, field: str) -> list[str]:
    name, spec = replicated.get("name"), read(replicated, "template", "spec")
    problems = [
        *count_problems(replicated, field, "replicas"),
        *count_problems(spec, f"{field}.template.spec", "parallelism", "completions"),
        *template_problems(read(spec, "template"), f"{field}.template.spec.template"),
    ]
    if not (isinstance(name, str) and len(name) <= _MAX_NAME and re.fullmatch(DNS_LABEL, name)):
        problems.append(f"{field}.name: must be up to 63 lower-case letters, digits and '-'")
    if not problems and _replicas(replicated) * _pods_per_job(replicated) > MAX_COUNT:
        problems.append(f"{field}: has more than {MAX_COUNT} pods")
    return problems


class JobSet(OperatedKind):
    framework = "jobset.x-k8s.io/jobset"
    kind = JOBSET
    operator = "jobset.sigs.k8s.io/jobset-controller"
    success = "Completed"
    holds_sidecar = True
    part_label = NAME_LABEL

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        return [
            {
                "name": replicated["name"],
                "count": _replicas(replicated) * _pods_per_job(replicated),
                "template": _pod_template(replicated),
            }
            for replicated in _replicated_jobs(job)
        ]

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return {
            replicated["name"]: _pod_template(replicated) for replicated in _replicated_jobs(job)
        }

    def pod_labels(self, job: AnyJob) -> dict[str, str]:
        return {NAME_LABEL: name_of(job)}

    def job_uid_of(self, pod: Pod) -> str | None:
        return labels_of(pod).get(_UID_LABEL)

    def part_name(self, labels: Mapping[str, str]) -> str:
        return "-".join(
            labels.get(label, "") for label in (NAME_LABEL, _GROUP_LABEL, JOB_INDEX_LABEL)
        )

    def rank_labels(self, job: AnyJob, pod_set: str) -> RankLabels | None:
        replicated = next(
            replicated for replicated in _replicated_jobs(job) if replicated["name"] == pod_set
        )
        if read(replicated, "template", "spec").get("completionMode", "Indexed") != "Indexed":
            return None
        return RankLabels(keys.COMPLETION_INDEX, JOB_INDEX_LABEL, max(1, _replicas(replicated)))

    def problems(self, job: AnyJob) -> list[str]:
        listed = read(job, "spec").get("replicatedJobs")
        if not (
            listed
            and isinstance(listed, list)
            and all(type(replicated) is dict for replicated in listed)
        ):
            return ["spec.replicatedJobs: must list at least one replicated job"]
        if len(listed) > MAX_POD_SETS:
            return [
                f"spec.replicatedJobs: has {len(listed)} entries, but each is a pod set, and a "
                f"Workload holds {MAX_POD_SETS} at most"
            ]
        return [
            problem
            for index, replicated in enumerate(listed)
            for problem in _replicated_job_problems(replicated, f"spec.replicatedJobs[{index}]")
        ]

    def is_active(self, job: AnyJob) -> bool:
        return any(row.get("active") for row in _rows(job).values())

    def pods_ready(self, job: AnyJob) -> bool:
        return all(
            _count(job, replicated["name"], "ready") + _count(job, replicated["name"], "succeeded")
            >= _replicas(replicated)
            for replicated in _due_to_run(job)
        )

    def reclaimable_pods(self, job: AnyJob) -> dict[str, int]:
        # A restart runs the Jobs that have succeeded again, and needs their quota.
        if _may_restart(job) or self.ending(job):
            return {}
        spare = {
            replicated["name"]: min(
                _count(job, replicated["name"], "succeeded"), _replicas(replicated)
            )
            * _pods_per_job(replicated)
            for replicated in _replicated_jobs(job)
        }
        return {name: pods for name, pods in spare.items() if pods}

    def is_ending(self, job: AnyJob) -> bool:
        """The operator gives its verdict first, and then deletes the Jobs that still run."""
        return self.ending(job) is not None and self.is_active(job)

    def strip_for_worker(self, job: MutableAnyJob) -> None:
        super().strip_for_worker(job)
        jobset_claims.retain_claims(job)

    def generated_claims(self, job: AnyJob) -> dict[str, bool]:
        return jobset_claims.generated_claims(job)

    def reuse_claims(
        self, job: MutableAnyJob, existing: Collection[str], labels: dict[str, str]
    ) -> None:
        jobset_claims.reuse_claims(job, self.editable_templates(job).values(), existing, labels)

    def dependents(self, job: AnyJob) -> list[tuple[Kind, str]]:
        jobs = [
            (JOB, f"{name_of(job)}-{replicated['name']}-{index}")
            for replicated in _replicated_jobs(job)
            for index in range(_replicas(replicated))
        ]
        return [*jobs, (SERVICE, read(job, "spec", "network").get("subdomain") or name_of(job))]

    def progress(self, job: AnyJob) -> Json:
        return _restarts(job)

    def resume(self, job: MutableAnyJob, progress: ReadOnlyJson, now: float) -> None:
        if not is_true(job, RESUMED):
            counts = {name: progress[name] for name in _RESTART_COUNTERS if name in progress}
            reach(job, "status").update(counts)
            put_condition(job, RESUMED, True, "Moved", "Counts the earlier attempts' restarts", now)

    def counter_offsets(self, job: AnyJob) -> dict[str, int]:
        return _restarts(job)

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        ended = self.outcome(remote) is not None
        status = copy_status(job, remote, without=() if ended else (self.success, FAILED))
        if ended:
            for row in _rows(job).values():
                row["ready"] = 0
        else:
            status.pop("terminalState", None)
        if not is_true(remote, RESUMED):
            for name, earlier in offsets.items():
                status[name] = status.get(name, 0) + earlier

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        rows, suspended = _rows(job), self.is_suspended(job)
        reach(job, "status")["replicatedJobsStatus"] = [
            rows.get(replicated["name"], {"name": replicated["name"]})
            | dict.fromkeys(_JOB_COUNTS, 0)
            | {"suspended": _replicas(replicated) if suspended else 0}
            for replicated in _replicated_jobs(job)
        ]
        if suspended:
            put_condition(job, SUSPENDED, True, "SuspendedJobs", "The JobSet is queued", now)
