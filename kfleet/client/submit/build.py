"""Builds a Job from options, and applies the queueing options to a job of any kind."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.formats.quantity import MAX_AMOUNT, parse_quantity
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.kinds import JOB
from dispatcher.api.metadata.files import parse_input, parse_path
from dispatcher.api.metadata.public_keys import PUBLIC_KEYS
from dispatcher.api.types import (
    MutableAnyJob,
    MutableContainer,
    MutableJob,
    MutableJobSpec,
    MutableObjectMeta,
    MutableResourceRequirements,
)
from dispatcher.integrations.kind import JobKind
from kfleet.client.errors import usage_error
from kfleet.client.submit.options import PodOptions, QueueOptions, parse_slurm_time

GPU = "nvidia.com/gpu"
CONTAINER = "main"

_T = TypeVar("_T")
_MAX_STEM = 40
_MIB = 1 << 20
_MAX_COUNT = 2**31 - 1


def build_job(options: PodOptions, command: Sequence[str]) -> MutableJob:
    """Builds a batch Job with one container. An empty command runs the image's own."""
    if not options.image:
        raise usage_error("there is nothing to run", "Give --image, or a manifest with -f.")
    for name in ("parallelism", "completions", "retries"):
        if (getattr(options, name) or 0) > _MAX_COUNT:
            raise usage_error(f"--{name} must be at most {_MAX_COUNT}")
    model, resources = parse_resources(options)
    container: MutableContainer = {
        "name": CONTAINER,
        "image": options.image,
        "resources": resources,
    }
    if command:
        container["command"] = [as_literal(word) for word in command]
    if options.env:
        container["env"] = [
            {"name": name, "value": as_literal(value)} for name, value in options.env.items()
        ]
    spec: MutableJobSpec = {
        "backoffLimit": options.retries or 0,
        "template": {"spec": {"restartPolicy": "Never", "containers": [container]}},
    }
    if completions := options.completions or options.parallelism:
        spec["completionMode"] = "Indexed"
        spec["parallelism"] = options.parallelism or 1
        spec["completions"] = completions
    metadata: MutableObjectMeta = {"generateName": name_stem(options.image.partition("@")[0]) + "-"}
    if model:
        metadata["annotations"] = {keys.FLAVOR: model}
    return {"apiVersion": JOB.api_version, "kind": JOB.name, "metadata": metadata, "spec": spec}


def apply_queue_options(job_kind: JobKind, job: MutableAnyJob, options: QueueOptions) -> None:
    """Sets the job's name, labels, annotations and grace period in place."""
    metadata = job["metadata"]
    if options.name:
        metadata.pop("generateName", None)
        metadata["name"] = options.name
    labels = dict(options.labels)
    named = {keys.QUEUE_NAME: options.queue, keys.PRIORITY_CLASS: options.priority}
    labels |= {key: value for key, value in named.items() if value}
    if options.time:
        labels[keys.MAX_EXECUTION_SECONDS] = str(parse_time_limit(options.time))
    add_metadata(metadata, labels, _annotations(options))
    if options.grace and job_kind.runtime_kinds:
        raise usage_error(
            f"--grace cannot change a {job_kind.kind.name}, whose pods come from its runtime",
            "Set terminationGracePeriodSeconds in the runtime.",
        )
    if options.grace:
        grace = math.ceil(_checked("--grace", parse_duration, options.grace))
        for template in job_kind.editable_templates(job).values():
            template["spec"]["terminationGracePeriodSeconds"] = grace


def add_metadata(
    metadata: MutableObjectMeta, labels: Mapping[str, str], annotations: Mapping[str, str]
) -> None:
    """Adds labels and annotations in place. Each replaces one with the same key."""
    if labels:
        metadata["labels"] = {**(metadata.get("labels") or {}), **labels}
    if annotations:
        metadata["annotations"] = {**(metadata.get("annotations") or {}), **annotations}


def add_pod_metadata(
    job: MutableJob, labels: Mapping[str, str], annotations: Mapping[str, str]
) -> None:
    """Adds labels and annotations to the Job's pod template, in place."""
    if labels or annotations:
        template = job["spec"]["template"]
        template["metadata"] = template.get("metadata") or {}
        add_metadata(template["metadata"], labels, annotations)


def as_literal(text: str) -> str:
    """Escapes `$(NAME)` and `$$`, which Kubernetes would expand in a command or a variable."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def name_stem(path: str) -> str:
    """Makes the prefix of a job's name from the name of an image or a file."""
    last = path.rpartition("/")[2].partition(":")[0].lower()
    return re.sub("[^a-z0-9]+", "-", last)[:_MAX_STEM].strip("-") or "job"


def parse_time_limit(text: str) -> int:
    """Parses --time into seconds: a duration, or Slurm's form, which kjob uses."""
    is_slurm_form = re.fullmatch("[0-9]+[-:][0-9:]+", text)
    seconds = _checked("--time", parse_slurm_time if is_slurm_form else parse_duration, text)
    if not seconds:
        raise usage_error("--time must be more than 0s")
    return math.ceil(seconds)


def parse_resources(options: PodOptions) -> tuple[str, MutableResourceRequirements]:
    """Returns the GPU model and the container's resources. All but CPU get a limit too."""
    model, _, count = options.gpu.rpartition(":")
    if options.gpu and not re.fullmatch("[0-9]{1,6}", count):
        raise usage_error(
            f'--gpu takes a number, or a model and one as in a100:2, not "{options.gpu}"'
        )
    if model:
        _checked("the model in --gpu", PUBLIC_KEYS[keys.FLAVOR].parse, model := model.lower())
    own = {"cpu": options.cpu, "memory": options.memory, GPU: count.lstrip("0")}
    requests = {"cpu": "1", **options.requests}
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
    resources: MutableResourceRequirements = {"requests": {**requests}}
    if limits := {name: amount for name, amount in requests.items() if name != "cpu"}:
        resources["limits"] = {**limits}
    return model, resources


def _annotations(options: QueueOptions) -> dict[str, str]:
    named = f"{keys.CLUSTER} in ({', '.join(options.workers)})" if options.workers else ""
    annotations: dict[str, str] = {}
    for flag, key, value in (
        ("--worker", keys.REQUIRED_WORKERS, named),
        ("--require", keys.REQUIRED_WORKERS, options.require),
        ("--prefer", keys.PREFERRED_WORKERS, options.prefer),
        ("--spill-after", keys.SPILL_AFTER, options.spill_after),
        ("--on-worker-loss", keys.ON_WORKER_LOSS, options.on_worker_loss),
        ("--on-move", keys.ON_MOVE, options.on_move),
        ("--checkpoint-every", keys.CHECKPOINT_EVERY, options.checkpoint_every),
        ("--notify", keys.NOTIFY, options.notify or ("end" if options.notify_to else "")),
        ("--notify-to", keys.NOTIFY_TO, options.notify_to),
    ):
        if value:
            _checked(flag, PUBLIC_KEYS[key].parse, value)
            annotations[key] = f"{annotations[key]}, {value}" if key in annotations else value
    for flag, key, parse, items in (
        ("--outputs", keys.OUTPUTS, parse_path, options.outputs),
        ("--checkpoint", keys.CHECKPOINT, parse_path, options.checkpoint),
        ("--input", keys.INPUTS, _parse_input, options.inputs),
    ):
        if items:
            annotations[key] = ",".join(_checked(flag, parse, item) for item in items)
            _checked(flag, PUBLIC_KEYS[key].parse, annotations[key])
    return annotations


def _parse_input(text: str) -> str:
    return ":".join(filter(None, parse_input(text)))


def _checked(what: str, parse: Callable[[str], _T], text: str) -> _T:
    try:
        return parse(text)
    except ValueError as error:
        raise usage_error(f"{what} {error}") from None
