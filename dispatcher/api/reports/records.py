"""What the archive's history tells users: records of jobs, attempts and pods, and sums of usage.

Amounts are in the units that prices use: CPUs, GiB, or devices. In JSON each field has its name in
camel case, and times are in RFC 3339.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cache
from typing import Self, TypeAlias

from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.reports.runs import GROUP, VERSION

RECORD = Kind(GROUP, VERSION, "Record", "records", True)
"""A job's record, by the job's UID. Its subresources are `pods` and `files`."""
USAGE = Kind(GROUP, VERSION, "Usage", "usages", True)
CHANNEL = Kind(GROUP, VERSION, "Channel", "channels", True)
"""Whether each destination in the parameter `to` would get the messages of the user's jobs."""
REPORT_PATH = "/history/reports"
"""Where the manager reports a job to the archive. Users cannot reach it."""

QUEUED, RUNNING = "Queued", "Running"
SUCCEEDED, FAILED, CANCELLED, DEACTIVATED = "Succeeded", "Failed", "Cancelled", "Deactivated"
STOPPED, PREEMPTED = "Stopped", "Preempted"
JOB_STATES = (QUEUED, RUNNING, SUCCEEDED, FAILED, CANCELLED, DEACTIVATED)

GROUPINGS = ("team", "user", "queue", "worker", "flavor", "day", "month")
MAX_PAGE = 1000

Amounts: TypeAlias = dict[str, float]

_TIMES = ("submitted", "started", "ended")


@cache
def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


@dataclass(frozen=True)
class _Document:
    def to_json(self) -> Json:
        document = {}
        for item in fields(self):
            value = getattr(self, item.name)
            if item.name in _TIMES and value is not None:
                moment = datetime.fromtimestamp(value, UTC)
                value = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            document[_camel_case(item.name)] = value
        return document

    @classmethod
    def from_json(cls, document: ReadOnlyJson) -> Self:
        """Ignores the fields that a later release has added."""
        values = {}
        for item in fields(cls):
            if (value := document.get(_camel_case(item.name))) is not None:
                values[item.name] = parse_time(value) if item.name in _TIMES else value
        return cls(**values)


@dataclass(frozen=True)
class JobRecord(_Document):
    uid: str
    namespace: str
    name: str
    kind: str
    submitted: float
    state: str = QUEUED
    number: int | None = None
    """The number that sbatch gave it."""
    user: str = ""
    """The submitter, as the API server authenticated them."""
    queue: str = ""
    worker: str = ""
    """That of its latest attempt. Empty if it has had none, or ran on the manager's cluster."""
    labels: Mapping[str, str] = field(default_factory=dict)
    requests: Amounts = field(default_factory=dict)
    """What all the pods that it runs at once request together."""
    started: float | None = None
    ended: float | None = None
    cause: str = ""
    exit_code: int | None = None
    """That of the pod which failed last."""
    attempts: int = 0
    peak_memory: int | None = None
    """In bytes: the most that one pod was seen to use."""
    cpu_seconds: float | None = None
    cost: float = 0.0
    """Of the pods that have ended."""
    gone: bool = False
    """Whether the job has been deleted from the manager's cluster."""

    @property
    def reference(self) -> str:
        """Names this job on the command line, even if others have had its name."""
        return f"{self.name}@{self.uid[:8]}"


@dataclass(frozen=True)
class AttemptRecord(_Document):
    """One placement of one Workload. A spread array has several Workloads at once."""

    workload_uid: str
    number: int
    worker: str
    started: float
    ended: float | None = None
    reason: str = ""
    message: str = ""
    user: str = ""
    queue: str = ""
    flavor: str = ""
    requests: Amounts = field(default_factory=dict)
    prices: Amounts = field(default_factory=dict)
    """The worker's hourly prices when the attempt began."""
    waited: float | None = None
    """For a job's first attempt: the seconds since the job was submitted."""
    measured: bool = False
    """Whether its pods were followed. If not, its requests count for as long as it lasted."""

    @property
    def was_preempted(self) -> bool:
        return self.reason == PREEMPTED or self.message.startswith(
            f"evicted on the worker ({PREEMPTED})"
        )


@dataclass(frozen=True)
class PodRecord(_Document):
    """One pod that a node has run. For an array, that is one try of one task."""

    uid: str
    name: str
    started: float
    ended: float | None = None
    state: str = RUNNING
    """Running, Succeeded, Failed, Stopped, or Preempted by the cluster's own scheduler."""
    index: int | None = None
    worker: str = ""
    attempt: int = 0
    node: str = ""
    requests: Amounts = field(default_factory=dict)
    exit_code: int | None = None
    reason: str = ""
    peak_memory: int | None = None
    cpu_seconds: float | None = None


@dataclass(frozen=True)
class UsageRow(_Document):
    group: dict[str, str]
    """The value of each of the `GROUPINGS` that was asked for."""
    hours: Amounts = field(default_factory=dict)
    lost_hours: Amounts = field(default_factory=dict)
    """The part of `hours` that pods had run when they were preempted."""
    cost: float = 0.0
    jobs: int = 0
    """How many jobs started."""
    wait_seconds: float = 0.0
    """How long those jobs had waited, in all."""


def is_gpu(resource: str) -> bool:
    """Whether it counts whole GPUs, as nvidia.com/gpu, amd.com/gpu and gpu.intel.com/i915 do."""
    return resource.endswith("/gpu") or resource in ("gpu.intel.com/i915", "gpu.intel.com/xe")


def gpus_in(amounts: Amounts) -> float:
    return sum(amount for resource, amount in amounts.items() if is_gpu(resource))
