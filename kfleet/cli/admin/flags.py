"""Groups of flags, and arguments that several verbs take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, metavar: str, text: str, *short: str) -> Any:
    return typer.Option(name, *short, metavar=metavar, help=text)


Name = Annotated[str, typer.Argument(metavar="NAME")]
Worker = Annotated[str, typer.Argument(metavar="WORKER")]
Workers = Annotated[list[str], typer.Argument(metavar="WORKER...")]
MoreNames = Annotated[list[str] | None, typer.Argument(metavar="NAME...")]
KindName = Annotated[
    str,
    typer.Argument(metavar="KIND", help="clusterqueue, localqueue, resourceflavor or workload."),
]
Timeout = Annotated[str, option("--timeout", "DURATION", "Then give up, with exit code 124.")]


@dataclass(frozen=True)
class Route:
    address: Annotated[
        str, option("--address", "URL", "How the manager reaches it. Default: as you do.")
    ] = ""
    tls_server_name: Annotated[
        str, option("--tls-server-name", "HOST", "The name in its certificate, if it differs.")
    ] = ""
    authority: Annotated[
        Path | None, option("--certificate-authority", "FILE", "Default: the context's.")
    ] = None


@dataclass(frozen=True)
class TeamFlags:
    classes: Annotated[
        list[str] | None,
        option(
            "--priority-class",
            "NAMES",
            "The only WorkloadPriorityClasses that it may name, or '*'. A new team has none.",
        ),
    ] = None
    pod_classes: Annotated[
        list[str] | None,
        option("--pod-priority-class", "NAMES", "Likewise for the PriorityClasses of its pods."),
    ] = None
    pod_security: Annotated[
        str,
        option("--pod-security", "LEVEL", "privileged, baseline or restricted. Default: baseline."),
    ] = ""
    requests: Annotated[
        list[str] | None,
        option(
            "--default-request",
            "AMOUNTS",
            "For a container that states none. Default: cpu=1,memory=512Mi.",
        ),
    ] = None


@dataclass(frozen=True)
class Offer:
    quota: Annotated[
        list[str] | None,
        option(
            "--quota", "RESOURCE=AMOUNT", "Default: what its nodes hold. Repeat, or use commas."
        ),
    ] = None
    resize: Annotated[
        bool, typer.Option("--resize", help="Count the nodes of a known worker again.")
    ] = False
    labels: Annotated[
        list[str] | None, option("--label", "KEY=VALUE", "For placement. Repeat, or use commas.")
    ] = None
    prices: Annotated[
        str, option("--prices", "RESOURCE=PRICE,...", "Per hour of a CPU, GiB or device.")
    ] = ""


@dataclass(frozen=True)
class QueuePolicy:
    cohort: Annotated[str, option("--cohort", "NAME", "Queues of a cohort lend idle quota.")] = ""
    strategy: Annotated[
        str, option("--queuing-strategy", "STRATEGY", "BestEffortFIFO (default) or StrictFIFO.")
    ] = ""
    namespace_selector: Annotated[
        str, option("--namespace-selector", "LABELS", "Who may use it. Default: every namespace.")
    ] = ""
    reclaim: Annotated[
        str, option("--reclaim-within-cohort", "POLICY", "Never (default), LowerPriority or Any.")
    ] = ""
    preemption: Annotated[
        str,
        option(
            "--preemption-within-cluster-queue",
            "POLICY",
            "Never (default), LowerPriority or LowerOrNewerEqualPriority.",
        ),
    ] = ""
    checks: Annotated[
        list[str] | None, option("--admission-check", "NAME", "Such as dispatch. May be repeated.")
    ] = None


@dataclass(frozen=True)
class QueueQuota:
    nominal: Annotated[
        list[str] | None,
        option("--nominal-quota", "FLAVOR:RESOURCE=AMOUNT,...", "Repeat it for each flavor."),
    ] = None
    borrowing: Annotated[
        list[str] | None, option("--borrowing-limit", "FLAVOR:RESOURCE=AMOUNT,...", "Likewise.")
    ] = None
    lending: Annotated[
        list[str] | None, option("--lending-limit", "FLAVOR:RESOURCE=AMOUNT,...", "Likewise.")
    ] = None


@dataclass(frozen=True)
class Filters:
    cluster_queue: Annotated[
        str, option("--cluster-queue", "NAME", "Only its LocalQueues or Workloads.", "-c")
    ] = ""
    status: Annotated[
        str,
        option(
            "--status",
            "STATE",
            "Only queues that are active or inactive, or Workloads that are pending, "
            "quotareserved, admitted, inactive or finished.",
        ),
    ] = ""
    owner: Annotated[str, option("--for", "KIND/NAME", "Only this job's Workloads.")] = ""


StoppableKind = Annotated[
    str, typer.Argument(metavar="KIND", help="clusterqueue, localqueue or workload.")
]
