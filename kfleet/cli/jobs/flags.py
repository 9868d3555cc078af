"""The flags of `kfleet submit`, and their translation into the client library's options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from kfleet.client.errors import usage_error
from kfleet.client.submit.options import PodOptions, QueueOptions


def _option(name: str, metavar: str, help_text: str, *short: str, **settings: Any) -> Any:
    return typer.Option(name, *short, metavar=metavar, help=help_text, **settings)


@dataclass(frozen=True)
class PodFlags:
    """The flags that say what to run. None of them may be combined with a manifest."""

    image: Annotated[str, _option("--image", "IMAGE", "The container's image.")] = ""
    cpu: Annotated[str, _option("--cpu", "AMOUNT", "CPUs per pod. Default: 1.")] = ""
    memory: Annotated[str, _option("--memory", "AMOUNT", "Memory per pod, such as 16Gi.")] = ""
    gpu: Annotated[
        str, _option("--gpu", "[MODEL:]N", "NVIDIA GPUs per pod. The model is a ResourceFlavor.")
    ] = ""
    requests: Annotated[
        list[str] | None, _option("--request", "NAME=AMOUNT", "Another resource per pod.")
    ] = None
    env: Annotated[
        list[str] | None, _option("--env", "NAME=VALUE", "An environment variable.", "-e")
    ] = None
    parallelism: Annotated[
        int | None, _option("--parallelism", "N", "Pods at a time, each with an index.", min=1)
    ] = None
    completions: Annotated[
        int | None, _option("--completions", "N", "Pods in total. Default: --parallelism.", min=1)
    ] = None
    retries: Annotated[
        int | None, _option("--retries", "N", "Failed pods to replace. Default: 0.", min=0)
    ] = None

    def options(self) -> PodOptions:
        # As in kjob, one --request may list several resources.
        requests = [entry for listed in self.requests or () for entry in listed.split(",")]
        return PodOptions(
            image=self.image,
            cpu=self.cpu,
            memory=self.memory,
            gpu=self.gpu,
            requests=parse_pairs("--request", requests),
            env=parse_pairs("--env", self.env),
            parallelism=self.parallelism,
            completions=self.completions,
            retries=self.retries,
        )


@dataclass(frozen=True)
class QueueFlags:
    """The flags that say how and where a job runs. They override what a manifest says."""

    name: Annotated[str, _option("--name", "NAME", "Default: based on the image's name.")] = ""
    queue: Annotated[
        str,
        _option(
            "--queue",
            "NAME",
            "Default: the namespace's only queue, or default.",
            "-q",
            "--localqueue",
        ),
    ] = ""
    priority: Annotated[str, _option("--priority", "CLASS", "A WorkloadPriorityClass.")] = ""
    time: Annotated[
        str, _option("--time", "DURATION", "The longest it may run, as in 2h30m.", "-t")
    ] = ""
    labels: Annotated[list[str] | None, _option("--label", "KEY=VALUE", "A label for the job.")] = (
        None
    )
    workers: Annotated[
        list[str] | None, _option("--worker", "NAME", "Run only on the workers with these names.")
    ] = None
    require: Annotated[
        str, _option("--require", "LABELS", "Run only on workers with these labels.")
    ] = ""
    prefer: Annotated[
        str, _option("--prefer", "LABELS", "Try the workers with these labels first.")
    ] = ""
    spill_after: Annotated[
        str, _option("--spill-after", "DURATION", "The wait before more workers join, or never.")
    ] = ""
    on_worker_loss: Annotated[
        str, _option("--on-worker-loss", "POLICY", "requeue, wait or fence.")
    ] = ""
    on_move: Annotated[
        str, _option("--on-move", "POLICY", "After a move: resume (the default) or restart.")
    ] = ""
    grace: Annotated[
        str, _option("--grace", "DURATION", "How long a pod gets to stop, to save its work.")
    ] = ""
    upload: Annotated[
        str | None, _option("--upload", "DIR", "Send this folder, and start the job in it.")
    ] = None
    outputs: Annotated[
        list[str] | None,
        _option("--outputs", "PATH", "A file or folder to keep when the command ends."),
    ] = None
    checkpoint: Annotated[
        list[str] | None,
        _option("--checkpoint", "PATH", "A file or folder to save, and put back after a move."),
    ] = None
    checkpoint_every: Annotated[
        str, _option("--checkpoint-every", "DURATION", "How often it is saved. Default: 10m.")
    ] = ""
    inputs: Annotated[
        list[str] | None,
        _option("--input", "JOB[:PATH]", "Put that job's outputs in inputs/JOB, once it succeeds."),
    ] = None
    notify: Annotated[
        str, _option("--notify", "EVENTS", "Send a message at some of start, end and fail.")
    ] = ""
    notify_to: Annotated[
        str, _option("--notify-to", "NAMES", "Mail addresses, or an administrator's channels.")
    ] = ""

    def options(self) -> QueueOptions:
        return QueueOptions(
            name=self.name,
            queue=self.queue,
            priority=self.priority,
            time=self.time,
            labels=parse_pairs("--label", self.labels),
            workers=self.workers or (),
            require=self.require,
            prefer=self.prefer,
            spill_after=self.spill_after,
            on_worker_loss=self.on_worker_loss,
            on_move=self.on_move,
            grace=self.grace,
            upload=self.upload,
            outputs=self.outputs or (),
            checkpoint=self.checkpoint or (),
            checkpoint_every=self.checkpoint_every,
            inputs=self.inputs or (),
            notify=self.notify,
            notify_to=self.notify_to,
        )


@dataclass(frozen=True)
class TemplateFlags:
    """The flags for profiles and sweeps. Most have the names that kjob gives them."""

    profile: Annotated[
        str, _option("--profile", "NAME", "Start from this ApplicationProfile.", "-p")
    ] = ""
    cmd: Annotated[str, _option("--cmd", "LINE", "The command as one string of words.")] = ""
    each: Annotated[
        list[str] | None, _option("--each", "NAME=VALUES", "A task for each of a,b,c or 1..5.")
    ] = None
    each_row: Annotated[
        str, _option("--each-row", "FILE", "A task for each row of a CSV file.")
    ] = ""
    no_spread: Annotated[
        bool, typer.Option("--no-spread", help="Run all of a sweep's tasks on one worker.")
    ] = False
    pod_labels: Annotated[
        list[str] | None, _option("--pod-template-label", "KEY=VALUE", "A label for the pods.")
    ] = None
    pod_annotations: Annotated[
        list[str] | None,
        _option("--pod-template-annotation", "KEY=VALUE", "An annotation for the pods."),
    ] = None


def parse_pairs(flag: str, entries: Sequence[str] | None) -> dict[str, str]:
    """Parses the NAME=VALUE entries of a flag that may be repeated."""
    pairs = {}
    for entry in entries or ():
        name, equals, value = entry.partition("=")
        if not (name and equals):
            raise usage_error(f'{flag} takes NAME=VALUE, not "{entry}"')
        pairs[name] = value
    return pairs
