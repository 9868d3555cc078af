"""From flags to a Job, and flags applied to any job. Every value is checked here."""

import math
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.formats.quantity import MAX_AMOUNT, parse_quantity
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.kinds import JOB
from dispatcher.api.metadata.public_keys import PUBLIC_KEYS
from dispatcher.api.objects import Json
from dispatcher.integrations.kind import JobKind
from kfleet.client.batch.values import parse_time
from kfleet.client.errors import usage_error
from kfleet.client.submit.options import PodOptions, QueueOptions

GPU = "nvidia.com/gpu"
CONTAINER = "main"

_T = TypeVar("_T")
_MAX_STEM = 40
_MIB = 1 << 20
_MAX_COUNT = 2**31 - 1


def build_job(flags: PodOptions, command: Sequence[str]) -> Json:
    if not flags.image:
        raise usage_error("there is nothing to run", "Give --image, or a manifest with -f.")
    for name in ("parallelism", "completions", "retries"):
        if (getattr(flags, name) or 0) > _MAX_COUNT:
            raise usage_error(f"--{name} must be at most {_MAX_COUNT}")
    model, resources = _resources(flags)
    container: Json = {"name": CONTAINER, "image": flags.image, "resources": resources}
    if command:
        container["command"] = [as_literal(word) for word in command]
    if variables := parse_pairs("--env", flags.env):
        container["env"] = [
            {"name": name, "value": as_literal(value)} for name, value in variables.items()
        ]
    spec: Json = {
        "backoffLimit": flags.retries or 0,
        "template": {"spec": {"restartPolicy": "Never", "containers": [container]}},
    }
    if flags.parallelism or flags.completions:
        spec["completionMode"] = "Indexed"
        spec["parallelism"] = flags.parallelism or 1
        spec["completions"] = flags.completions or flags.parallelism
    metadata: Json = {"generateName": name_stem(flags.image.partition("@")[0]) + "-"}
    if model:
        metadata["annotations"] = {keys.FLAVOR: model}
    return {"apiVersion": JOB.api_version, "kind": JOB.name, "metadata": metadata, "spec": spec}


def apply_queue_options(job_kind: JobKind, job: Json, flags: QueueOptions) -> None:
    """Edits the job in place."""
    metadata = job["metadata"]
    if flags.name:
        metadata.pop("generateName", None)
        metadata["name"] = flags.name
    labels = parse_pairs("--label", flags.labels)
    named = {keys.QUEUE_NAME: flags.queue, keys.PRIORITY_CLASS: flags.priority}
    labels |= {key: value for key, value in named.items() if value}
    if flags.time:
        seconds = _checked("--time", _parse_limit, flags.time)
        if not seconds:
            raise usage_error("--time must be more than 0s")
        labels[keys.MAX_EXECUTION_SECONDS] = str(math.ceil(seconds))
    for field, added in (("labels", labels), ("annotations", _annotations(flags))):
        if added:
            metadata[field] = (metadata.get(field) or {}) | added
    if flags.grace:
        grace = math.ceil(_checked("--grace", parse_duration, flags.grace))
        for template in job_kind.pod_templates(job).values():
            template["spec"]["terminationGracePeriodSeconds"] = grace


def as_literal(text: str) -> str:
    """Kubernetes would expand `$(NAME)`, and halve `$$`, in a command or a variable."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def name_stem(path: str) -> str:
    """The start of a job's name, from that of an image or a file."""
    last = path.rpartition("/")[2].partition(":")[0].lower()
    return re.sub("[^a-z0-9]+", "-", last)[:_MAX_STEM].strip("-") or "job"


def parse_pairs(flag: str, entries: Sequence[str] | None) -> dict[str, str]:
    pairs = {}
    for entry in entries or ():
        name, equals, value = entry.partition("=")
        if not (name and equals):
            raise usage_error(f'{flag} takes NAME=VALUE, not "{entry}"')
        pairs[name] = value
    return pairs


def parse_requests(flags: PodOptions) -> dict[str, str]:
    """As in kjob, one flag may list several."""
    entries = [entry for listed in flags.requests or () for entry in listed.split(",")]
    return parse_pairs("--request", entries)


def _parse_limit(text: str) -> float:
    """kjob writes a time limit as Slurm does."""
    return parse_time(text) if re.fullmatch("[0-9]+[-:][0-9:]+", text) else parse_duration(text)


def _resources(flags: PodOptions) -> tuple[str, Json]:
    """The GPUs' model, and the container's resources. Only CPU may be used beyond its request."""
    model, _, count = flags.gpu.rpartition(":")
    if flags.gpu and not re.fullmatch("[0-9]{1,6}", count):
        raise usage_error(
            f'--gpu takes a number, or a model and one as in a100:2, not "{flags.gpu}"'
        )
    if model:
        _checked("the model in --gpu", PUBLIC_KEYS[keys.FLAVOR].parse, model := model.lower())
    own = {"cpu": flags.cpu, "memory": flags.memory, GPU: count.lstrip("0")}
    requests = {"cpu": "1"} | parse_requests(flags)
    requests |= {name: amount for name, amount in own.items() if amount}
    for name, amount in requests.items():
        value = _checked(f"the amount of {name}:", parse_quantity, amount)
        if value < 0:
            raise usage_error(f"the amount of {name} must not be negative")
        if value >= MAX_AMOUNT:
            raise usage_error(f"the amount of {name} is too large")
        if name == "memory" and 0 < value < _MIB:
            raise usage_error(
                f"{amount} of memory is less than a megabyte", "Add a unit: Mi or Gi."
            )
    limits = {name: amount for name, amount in requests.items() if name != "cpu"}
    return model, {"requests": requests, **({"limits": limits} if limits else {})}


def _annotations(flags: QueueOptions) -> dict[str, str]:
    named = f"{keys.CLUSTER} in ({', '.join(flags.workers)})" if flags.workers else ""
    annotations: dict[str, str] = {}
    for flag, key, value in (
        ("--worker", keys.REQUIRED_WORKERS, named),
        ("--require", keys.REQUIRED_WORKERS, flags.require),
        ("--prefer", keys.PREFERRED_WORKERS, flags.prefer),
        ("--spill-after", keys.SPILL_AFTER, flags.spill_after),
        ("--on-worker-loss", keys.ON_WORKER_LOSS, flags.on_worker_loss),
        ("--on-move", keys.ON_MOVE, flags.on_move),
    ):
        if value:
            _checked(flag, PUBLIC_KEYS[key].parse, value)
            annotations[key] = f"{annotations[key]}, {value}" if key in annotations else value
    return annotations


def _checked(what: str, parse: Callable[[str], _T], text: str) -> _T:
    try:
        return parse(text)
    except ValueError as error:
        raise usage_error(f"{what} {error}") from None
