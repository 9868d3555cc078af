"""What the manager's aggregated API tells users of when a waiting job will start."""

from dataclasses import dataclass, field
from enum import StrEnum

from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.api.reasons import decode_reason, encode_reason
from dispatcher.api.reports.runs import GROUP, VERSION

ESTIMATE = Kind(GROUP, VERSION, "Estimate", "estimates", True)
"""A waiting Workload's estimated start, by the Workload's name."""
NO_ESTIMATES = "NoEstimates"
"""The reason of the error from a manager that leaves admission to Kueue."""


class DependsOn(StrEnum):
    """Why a job's start cannot be estimated."""

    NO_TIME_LIMIT = "JobsWithoutTimeLimit"
    LOST_WORKER = "UnreachableWorker"
    TENANTS = "WorkersOwnJobs"
    HIDDEN_ROOM = "HiddenRoom"
    NO_WORKER = "NoWorker"
    NODES = "Nodes"
    BUDGET = "Budget"
    USER_LIMIT = "UserLimit"
    CHANGE = "Change"
    LINE = "BlockedLine"
    FAR_BACK = "FarBackInLine"


_PHRASES = {
    DependsOn.NO_TIME_LIMIT: "it depends on when jobs without a time limit end",
    DependsOn.LOST_WORKER: "it depends on jobs on a worker that is out of reach",
    DependsOn.TENANTS: "it depends on when the workers' own jobs end",
    DependsOn.HIDDEN_ROOM: "it depends on a worker whose free room is hidden from the manager",
    DependsOn.NO_WORKER: "no worker can take the job at present",
    DependsOn.NODES: "it depends on when suitable nodes come free",
    DependsOn.BUDGET: "it depends on when its budget has enough left",
    DependsOn.USER_LIMIT: "it depends on when the same user's other jobs end",
    DependsOn.CHANGE: "it depends on a change to the job or to its queue",
    DependsOn.LINE: "it depends on a job ahead that cannot start, or on a change to the workers",
    DependsOn.FAR_BACK: "the job is too far back in line",
}


@dataclass(frozen=True, slots=True)
class StartEstimate:
    """One item of the API. It names no other job."""

    start: float | None = None
    worker: str = ""
    depends_on: str = ""
    """A value of `DependsOn`, if there is no `start`."""
    message: str = ""
    """Why there is no `start`, as a phrase."""
    quota_at: float | None = None
    reason: str = ""
    """Why the job waits now, with its codes."""
    workers: dict[str, str] = field(default_factory=dict)
    """What each worker lacks. Only the answer for one job has it."""

    def to_json(self, namespace: str, name: str) -> Json:
        fields = {
            "start": self.start and format_time(self.start),
            "worker": self.worker,
            "dependsOn": self.depends_on,
            "message": self.message,
            "quotaAt": self.quota_at and format_time(self.quota_at),
            "reason": encode_reason(self.reason),
            "workers": {worker: encode_reason(why) for worker, why in self.workers.items()},
        }
        return {
            "apiVersion": ESTIMATE.api_version,
            "kind": ESTIMATE.name,
            "metadata": {"namespace": namespace, "name": name},
        } | {name: value for name, value in fields.items() if value}


def describe_dependence(depends_on: DependsOn) -> str:
    return _PHRASES[depends_on]


def parse_estimate(item: Json) -> StartEstimate:
    return StartEstimate(
        parse_time(item["start"]) if "start" in item else None,
        item.get("worker", ""),
        item.get("dependsOn", ""),
        item.get("message", ""),
        parse_time(item["quotaAt"]) if "quotaAt" in item else None,
        decode_reason(item.get("reason")),
        {worker: decode_reason(why) for worker, why in item.get("workers", {}).items()},
    )
