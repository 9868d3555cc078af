"""Arguments that several administrators' verbs take, and parsers for their values.

Each parser's failure is a usage error that names the flag and the right form.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dispatcher.api.formats.names import check_key, check_value
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, parse_amount
from kfleet.client.errors import usage_error

if TYPE_CHECKING:
    from kfleet.client.admin.budgets import BudgetRequest
    from kfleet.client.admin.queue_times import QueueTimes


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
class Filters:
    """The flags of `kfleet list` that apply to queues and Workloads."""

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


@dataclass(frozen=True)
class TimeFlags:
    """The flags that set a ClusterQueue's minimum run time and its time limits."""

    min_run_time: Annotated[
        str, option("--min-run-time", "DURATION", "Its jobs are not preempted sooner. Or none.")
    ] = ""
    default_time: Annotated[
        str, option("--default-time", "DURATION", "The limit of a job that states none. Or none.")
    ] = ""
    max_time: Annotated[
        str, option("--max-time", "DURATION", "A job with a longer limit is refused. Or none.")
    ] = ""

    def times(self) -> "QueueTimes":
        from kfleet.client.admin.queue_times import QueueTimes

        return QueueTimes(self.min_run_time, self.default_time, self.max_time)


@dataclass(frozen=True)
class BudgetFlags:
    """The flags that set a team's or a worker's Budget."""

    budget: Annotated[
        list[str] | None,
        option("--budget", "LIMITS", "Such as nvidia.com/gpu=1000h,cost=5000. Or none."),
    ] = None
    budget_period: Annotated[
        str, option("--budget-period", "PERIOD", "month or quarter. A new budget has month.")
    ] = ""

    def request(self) -> "BudgetRequest":
        from kfleet.client.admin.budgets import BudgetRequest

        if self.budget == ["none"]:
            return BudgetRequest({}, self.budget_period)
        example = "nvidia.com/gpu=1000h,cost=5000"
        limits = read_pairs("--budget", self.budget or (), example)
        if self.budget and not limits:
            raise usage_error("--budget is empty", f"Write it like {example}, or none.")
        return BudgetRequest(limits or None, self.budget_period)


StoppableKind = Annotated[
    str, typer.Argument(metavar="KIND", help="clusterqueue, localqueue or workload.")
]


def split_values(texts: Iterable[str]) -> list[str]:
    """Splits a repeated flag's values at commas, and at semicolons as kueuectl does."""
    return [part.strip() for text in texts for part in re.split("[,;]", text) if part.strip()]


def read_pairs(flag: str, texts: Iterable[str], example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in split_values(texts):
        key, sign, value = (part.strip() for part in entry.partition("="))
        if not sign or any(check_key(key, "")):
            raise usage_error(f'{flag} cannot take "{entry[:100]}"', f"Write it like {example}.")
        if key in pairs:
            raise usage_error(f"{flag} names {key} twice")
        pairs[key] = value
    return pairs


def read_labels(flag: str, texts: Iterable[str]) -> dict[str, str]:
    labels = read_pairs(flag, texts, "region=eu")
    for key, value in labels.items():
        for finding in check_value(value, key):
            raise usage_error(f"{flag} {finding}")
    return labels


def read_amounts(flag: str, texts: Iterable[str]) -> dict[str, int]:
    amounts = {}
    for resource, text in read_pairs(flag, texts, "cpu=64,memory=256Gi,nvidia.com/gpu=8").items():
        if resource == "gpu":
            raise usage_error(f'{flag} names "gpu"', "Name the resource, such as nvidia.com/gpu.")
        try:
            amounts[resource] = parse_amount(resource, text)
        except QuantityError as error:
            raise usage_error(f"{flag} {resource}: {error}") from None
        if not 0 <= amounts[resource] < MAX_AMOUNT:
            raise usage_error(f"{flag} {resource}: {text} is negative or too large")
    return amounts
