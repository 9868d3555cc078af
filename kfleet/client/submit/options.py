"""The options of a submission, and the limits and formats that every way of submitting shares.

Each field is a flag of `kfleet submit`, and errors name that flag. `--help` loads this module, so
it imports nothing large.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MAX_TASKS = 20_000
"""The most tasks that an array or a sweep may have."""
VARIABLE = re.compile("[A-Za-z_][A-Za-z0-9_]*")
"""Matches the name of a shell variable."""

_MAX_MINUTES = (2**31 - 1) // 60
_TIME = re.compile("(?:([0-9]{1,9})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})")


@dataclass(frozen=True)
class PodOptions:
    """What a job runs, and with which resources. Amounts are Kubernetes quantities per pod."""

    image: str = ""
    cpu: str = ""
    memory: str = ""
    gpu: str = ""
    """A number of NVIDIA GPUs, optionally after the name of a ResourceFlavor: `2` or `a100:2`."""
    requests: Mapping[str, str] = field(default_factory=dict)
    """Amounts of other resources, by the resource's name."""
    env: Mapping[str, str] = field(default_factory=dict)
    parallelism: int | None = None
    completions: int | None = None
    retries: int | None = None


@dataclass(frozen=True)
class QueueOptions:
    """How and where a job runs. Each option that is set overrides what a manifest says."""

    name: str = ""
    queue: str = ""
    priority: str = ""
    """The name of a WorkloadPriorityClass."""
    time: str = ""
    """The longest that the job may run, such as `2h30m` or, in Slurm's form, `2:30:00`."""
    labels: Mapping[str, str] = field(default_factory=dict)
    workers: Sequence[str] = ()
    """The names of the only workers that may run the job."""
    require: str = ""
    """A label selector for the workers that may run the job."""
    prefer: str = ""
    """A label selector for the workers to try first."""
    spill_after: str = ""
    """How long only the preferred workers are tried, or `never`."""
    on_worker_loss: str = ""
    on_move: str = ""
    grace: str = ""
    """The pods' termination grace period, as a duration."""
    upload: str | None = None
    """The folder that the job starts in, or an earlier upload's ID. Empty for none at all."""
    outputs: Sequence[str] = ()
    """Files and folders to store when the command ends."""
    checkpoint: Sequence[str] = ()
    """Files and folders to save while it runs, and to put back if it starts again."""
    checkpoint_every: str = ""
    inputs: Sequence[str] = ()
    """Other jobs whose outputs it gets, each as `JOB` or `JOB:PATH`."""
    notify: str = ""
    """When to send a message: some of `start`, `end` and `fail`, separated by commas."""
    notify_to: str = ""
    """Mail addresses and channels, separated by commas."""


def parse_slurm_time(text: str) -> int:
    """Parses a Slurm time limit into seconds, rounded up to a minute. No limit gives 0."""
    if text.upper() in ("UNLIMITED", "INFINITE", "-1"):
        return 0
    found = _TIME.fullmatch(text)
    if found is None:
        raise ValueError("must be MM, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS")
    fields = [int(part) for part in found[2].split(":")]
    units = (3600, 60, 1) if found[1] or len(fields) == 3 else (60, 1)
    seconds = int(found[1] or 0) * 86_400 + sum(map(int.__mul__, fields, units))
    minutes = -(-seconds // 60)
    if minutes > _MAX_MINUTES:
        raise ValueError("is too long; use UNLIMITED")
    return minutes * 60
