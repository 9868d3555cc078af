"""The flags that describe a job, in two groups that any submitting verb can take."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer


def option(name: str, metavar: str, help_text: str, *short: str, **settings: Any) -> Any:
    return typer.Option(name, *short, metavar=metavar, help=help_text, **settings)


@dataclass(frozen=True)
class PodOptions:
    """What to run. A manifest says these things itself."""

    image: Annotated[str, option("--image", "IMAGE", "The container's image.")] = ""
    cpu: Annotated[str, option("--cpu", "AMOUNT", "CPUs per pod. Default: 1.")] = ""
    memory: Annotated[str, option("--memory", "AMOUNT", "Memory per pod, such as 16Gi.")] = ""
    gpu: Annotated[
        str, option("--gpu", "[MODEL:]N", "NVIDIA GPUs per pod. The model is a ResourceFlavor.")
    ] = ""
    requests: Annotated[
        list[str] | None, option("--request", "NAME=AMOUNT", "Another resource per pod.")
    ] = None
    env: Annotated[
        list[str] | None, option("--env", "NAME=VALUE", "An environment variable.", "-e")
    ] = None
    parallelism: Annotated[
        int | None, option("--parallelism", "N", "Pods at a time, each with an index.", min=1)
    ] = None
    completions: Annotated[
        int | None, option("--completions", "N", "Pods in all. Default: --parallelism.", min=1)
    ] = None
    retries: Annotated[
        int | None, option("--retries", "N", "Failed pods to replace. Default: 0.", min=0)
    ] = None


@dataclass(frozen=True)
class QueueOptions:
    """How and where to run it. These take the place of what a manifest says."""

    name: Annotated[str, option("--name", "NAME", "Default: made from the image's.")] = ""
    queue: Annotated[
        str,
        option(
            "--queue",
            "NAME",
            "Default: the namespace's only queue, or default.",
            "-q",
            "--localqueue",
        ),
    ] = ""
    priority: Annotated[str, option("--priority", "CLASS", "A WorkloadPriorityClass.")] = ""
    time: Annotated[
        str, option("--time", "DURATION", "The longest it may run, as in 2h30m.", "-t")
    ] = ""
    labels: Annotated[list[str] | None, option("--label", "KEY=VALUE", "A label for the job.")] = (
        None
    )
    workers: Annotated[
        list[str] | None, option("--worker", "NAME", "Run only on the workers so named.")
    ] = None
    require: Annotated[
        str, option("--require", "LABELS", "Run only on workers with these labels.")
    ] = ""
    prefer: Annotated[
        str, option("--prefer", "LABELS", "Try the workers with these labels first.")
    ] = ""
    spill_after: Annotated[
        str, option("--spill-after", "DURATION", "The wait before more workers join, or never.")
    ] = ""
    on_worker_loss: Annotated[
        str, option("--on-worker-loss", "POLICY", "requeue, wait or fence.")
    ] = ""
    on_move: Annotated[
        str, option("--on-move", "POLICY", "After a move: resume (the default) or restart.")
    ] = ""
    grace: Annotated[
        str, option("--grace", "DURATION", "How long a pod gets to stop, to save its work.")
    ] = ""


@dataclass(frozen=True)
class TemplateFlags:
    profile: Annotated[
        str, option("--profile", "NAME", "Start from this ApplicationProfile.", "-p")
    ] = ""
    cmd: Annotated[str, option("--cmd", "LINE", "The command as one string of words.")] = ""
    each: Annotated[
        list[str] | None, option("--each", "NAME=VALUES", "A task for each of a,b,c or 1..5.")
    ] = None
    each_row: Annotated[str, option("--each-row", "FILE", "A task for each row of a CSV file.")] = (
        ""
    )
    pod_labels: Annotated[
        list[str] | None, option("--pod-template-label", "KEY=VALUE", "A label for the pods.")
    ] = None
    pod_annotations: Annotated[
        list[str] | None,
        option("--pod-template-annotation", "KEY=VALUE", "An annotation for the pods."),
    ] = None
