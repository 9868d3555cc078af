"""What the manager knows of one worker, kept in the conditions of its MultiKueueCluster.

This is a stored format: add fields with defaults. `kfleet.io/View` holds all of it as JSON. The
other conditions repeat parts of it as text, for `kubectl get` and `kubectl wait`. Health, and since
when, is in Kueue's own `Active` condition.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from dispatcher.api.conditions import MAX_MESSAGE, Condition, find_condition, set_condition
from dispatcher.api.formats.quantity import (
    MAX_AMOUNT,
    QuantityError,
    describe_amount,
    format_amount,
    parse_amount,
)
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import Json
from dispatcher.api.types import MultiKueueCluster, MutableMultiKueueCluster

VIEW = "kfleet.io/View"
JOBS = "kfleet.io/Jobs"
KUBERNETES = "kfleet.io/Kubernetes"
PERMITTED = "kfleet.io/Permitted"
PREEMPTION_GATES = "kfleet.io/PreemptionGates"
SCHEDULABLE = "kfleet.io/Schedulable"
USAGE = "kfleet.io/Usage"

_VERSION = 1
_SHAPE = {
    "jobKinds": [str],
    "jobs": int,
    "missingPermissions": [str],
    "flavors": {str: {str: (str, str)}},
}
_RESOURCES_SHOWN = 6
_GATES_IGNORED = (
    "Stock Kueue ignores preemption gates, and may preempt for a job that then runs elsewhere, "
    "unless its feature gate MultiKueueOrchestratedPreemption is on"
)


class Share(NamedTuple):
    """In the units of `quantity.to_amount`."""

    used: int
    quota: int


@dataclass(slots=True)
class WorkerView:
    kubernetes: str = ""
    runs: str = "Unknown"
    """Agent, Kueue, AgentAndKueue or Unknown."""
    job_kinds: list[str] = field(default_factory=list)
    """By framework name, such as `batch/job`."""
    flavors: dict[str, dict[str, Share]] = field(default_factory=dict)
    """By flavor and then by resource, over all of the worker's ClusterQueues and Cohorts."""
    jobs: int = 0
    """This manager's jobs that are placed there and have not ended."""
    honours_gates: bool = False
    state: str = "Open"
    """Open, Cordoned, Draining or Drained."""
    state_message: str = ""
    missing_permissions: list[str] = field(default_factory=list)

    @property
    def resources(self) -> dict[str, Share]:
        used: Counter[str] = Counter()
        quota: Counter[str] = Counter()
        for shares in self.flavors.values():
            for name, share in shares.items():
                used[name] += share.used
                quota[name] += share.quota
        return {name: Share(used[name], min(quota[name], MAX_AMOUNT)) for name in sorted(quota)}


def read_view(cluster: MultiKueueCluster) -> WorkerView | None:
    """None if the manager has published none, or one that this version cannot read."""
    condition = find_condition(cluster, VIEW)
    record = parse_json(condition.get("message", ""), _SHAPE) if condition else None
    try:
        return _decode(record) if record and record.get("v") == _VERSION else None
    except QuantityError:
        return None


def write_view(cluster: MutableMultiKueueCluster, view: WorkerView, now: float) -> None:
    missing, gates = "; ".join(view.missing_permissions), view.honours_gates
    for condition in (
        Condition(VIEW, True, view.runs, _encode(view)),
        Condition(KUBERNETES, bool(view.kubernetes), "Version", view.kubernetes),
        Condition(SCHEDULABLE, view.state == "Open", view.state, view.state_message),
        Condition(JOBS, view.jobs > 0, "Placed", str(view.jobs)),
        Condition(USAGE, bool(view.flavors), "Reserved", describe_usage(view)),
        Condition(PERMITTED, not missing, "Forbidden" if missing else "Permitted", missing),
        Condition(PREEMPTION_GATES, True, "Honoured", "")
        if gates
        else Condition(PREEMPTION_GATES, False, "Ignored", _GATES_IGNORED),
    ):
        set_condition(cluster, condition, now)


def describe_usage(view: WorkerView) -> str:
    parts = [
        f"{name} {format_amount(name, share.used)}/{describe_amount(name, share.quota)}"
        for name, share in view.resources.items()
    ]
    more = len(parts) - _RESOURCES_SHOWN
    return ", ".join(parts[:_RESOURCES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _encode(view: WorkerView) -> str:
    flavors = {
        flavor: {
            name: [format_amount(name, amount) for amount in share]
            for name, share in sorted(shares.items())
        }
        for flavor, shares in sorted(view.flavors.items())
    }
    record = {
        "v": _VERSION,
        "kubernetes": view.kubernetes,
        "runs": view.runs,
        "jobKinds": view.job_kinds,
        "jobs": view.jobs,
        "honoursGates": view.honours_gates,
        "state": view.state,
        "stateMessage": view.state_message,
        "missingPermissions": view.missing_permissions,
        "flavors": flavors,
    }
    while len(text := orjson.dumps(record)) > MAX_MESSAGE and flavors:
        flavors.popitem()
    return text.decode()


def _decode(record: Json) -> WorkerView:
    return WorkerView(
        kubernetes=str(record.get("kubernetes", "")),
        runs=str(record.get("runs", "Unknown")),
        job_kinds=[str(kind) for kind in record.get("jobKinds", ())],
        flavors={
            flavor: {
                name: Share(parse_amount(name, used), parse_amount(name, quota))
                for name, (used, quota) in shares.items()
            }
            for flavor, shares in record.get("flavors", {}).items()
        },
        jobs=int(record.get("jobs", 0)),
        honours_gates=bool(record.get("honoursGates")),
        state=str(record.get("state", "Open")),
        state_message=str(record.get("stateMessage", "")),
        missing_permissions=[
            str(permission) for permission in record.get("missingPermissions", ())
        ],
    )
