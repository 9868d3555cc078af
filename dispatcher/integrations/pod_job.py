"""The PodJob, through which plain Pods are queued. kfleet is its operator.

A Pod can be neither suspended nor handed to another controller, so a PodJob is queued and
dispatched in its place. `dispatcher.jobframework.plain_pods` keeps the two in step.
"""

from collections import Counter
from collections.abc import Mapping

from dispatcher.api.kinds import POD_JOB
from dispatcher.api.objects import status_of
from dispatcher.api.types import AnyJob, MutableAnyJob, PodSet, PodTemplateSpec
from dispatcher.integrations.operated import (
    SUSPENDED,
    OperatedKind,
    copy_status,
    count_of,
    maps_in,
    name_problems,
    put_condition,
    read,
    template_problems,
)

COMPLETE = "Complete"


class PodJob(OperatedKind):
    framework = "pod"
    kind = POD_JOB
    operator = "kfleet.io/pod-job"
    success = COMPLETE
    marks_pods = True
    has_mirrors = False
    holds_sidecar = False

    def pod_sets(self, job: AnyJob) -> list[PodSet]:
        templates = self.pod_templates(job)
        return [
            {"name": name, "count": count_of(role, "count", 1), "template": templates[name]}
            for role in maps_in(read(job, "spec"), "roles")
            if (name := str(role.get("name"))) in templates
        ]

    def pod_templates(self, job: AnyJob) -> Mapping[str, PodTemplateSpec]:
        return {
            str(role.get("name")): role["template"]
            for role in maps_in(read(job, "spec"), "roles")
            if isinstance(role.get("template"), dict)
        }

    def problems(self, job: AnyJob) -> list[str]:
        roles = {
            f"spec.roles[{number}]": role
            for number, role in enumerate(maps_in(read(job, "spec"), "roles"))
        }
        names = {f"{field}.name": str(role.get("name")) for field, role in roles.items()}
        problems = list(name_problems(names))
        for field, role in roles.items():
            problems += template_problems(read(role, "template"), f"{field}.template")
        return problems

    def is_active(self, job: AnyJob) -> bool:
        return bool(status_of(job).get("active"))

    def has_pods(self, job: AnyJob) -> bool:
        # A pod is counted before it is let run, and until it has gone.
        return self.is_active(job)

    def pods_ready(self, job: AnyJob) -> bool:
        done = sum(self.reclaimable_pods(job).values())
        total = sum(pod_set["count"] for pod_set in self.pod_sets(job))
        return bool(status_of(job).get("ready", 0) + done >= total)

    def reclaimable_pods(self, job: AnyJob) -> dict[str, int]:
        if job["spec"].get("serving") or self.outcome(job):
            return {}
        records = status_of(job).get("pods") or ()
        return dict(Counter(pod["role"] for pod in records if pod["phase"] == "Succeeded"))

    def mirror_status(
        self, job: MutableAnyJob, remote: AnyJob, offsets: dict[str, int], now: float
    ) -> None:
        copy_status(job, remote)

    def mirror_no_pods(self, job: MutableAnyJob, now: float) -> None:
        status = job.setdefault("status", {})
        for field in ("active", "ready"):
            status.pop(field, None)
        if self.is_suspended(job):
            put_condition(job, SUSPENDED, True, "Suspended", "No pod runs on any worker", now)
