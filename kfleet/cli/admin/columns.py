"""The columns of each kind's table."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import (
    annotations_of,
    key_of,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.reports.fleet_view import describe_usage
from dispatcher.api.types import (
    ClusterQueue,
    HasConditions,
    LocalQueue,
    MultiKueueCluster,
    Object,
    ResourceFlavor,
    Workload,
)
from dispatcher.multicluster.clusters.checks import ACTIVE
from kfleet.cli.output import Column
from kfleet.cli.text import Colour
from kfleet.client.admin.objects.listing import health
from kfleet.client.admin.objects.lookup import (
    admitted_by,
    owner_of,
    run_seconds,
    target_of,
    workload_state,
)
from kfleet.client.admin.workers.maintenance import worker_state, worker_view
from kfleet.client.admin.workers.releasing import HeldJob
from kfleet.client.formatting import format_age


def since(moment: str) -> str:
    return format_age(time.time() - parse_time(moment))


def pairs(mapping: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(mapping.items()))


def _health_colour(obj: HasConditions) -> Colour:
    return "green" if is_true(obj, ACTIVE) else "red"


def _count(
    field: Literal["pendingWorkloads", "admittedWorkloads", "reservingWorkloads"],
) -> Callable[[ClusterQueue | LocalQueue], int]:
    def read(queue: ClusterQueue | LocalQueue) -> int:
        status = queue.get("status")
        return (status.get(field) if status else None) or 0

    return read


def _run_time(workload: Workload) -> str:
    seconds = run_seconds(workload, time.time())
    return "" if seconds is None else format_age(seconds)


def _taints(flavor: ResourceFlavor) -> str:
    return ",".join(
        f"{taint['key']}{'=' if taint.get('value') else ''}"
        f"{taint.get('value', '')}:{taint['effect']}"
        for taint in flavor.get("spec", {}).get("nodeTaints") or ()
    )


NAMESPACE: Column[Object] = Column("NAMESPACE", lambda obj: key_of(obj)[0])
_NAME: Column[Object] = Column("NAME", name_of)
AGE: Column[Object] = Column("AGE", lambda obj: since(obj["metadata"]["creationTimestamp"]))
_HEALTH: Column[HasConditions] = Column("STATUS", health, colour=_health_colour)
_MESSAGE: Column[HasConditions] = Column(
    "MESSAGE", lambda obj: (find_condition(obj, ACTIVE) or {}).get("message"), wide=True
)
_QUEUE: list[Column[ClusterQueue | LocalQueue]] = [
    Column("PENDING", _count("pendingWorkloads")),
    Column("ADMITTED", _count("admittedWorkloads")),
    _HEALTH,
    AGE,
    Column("RESERVING", _count("reservingWorkloads"), wide=True),
    _MESSAGE,
]

HELD_JOBS: list[Column[HeldJob]] = [
    Column("NAMESPACE", lambda held: key_of(held.workload)[0]),
    Column("JOB", lambda held: held.job),
    Column("WORKLOAD", lambda held: name_of(held.workload)),
    Column("AGE", lambda held: AGE.read(held.workload)),
]

_CLUSTER_QUEUE: list[Column[ClusterQueue]] = [
    _NAME,
    Column("COHORT", lambda queue: queue.get("spec", {}).get("cohortName")),
    Column("SHARE", lambda queue: annotations_of(queue).get(keys.QUOTA_SHARE)),
    *_QUEUE,
]
_LOCAL_QUEUE: list[Column[LocalQueue]] = [_NAME, Column("CLUSTERQUEUE", target_of), *_QUEUE]
_RESOURCE_FLAVOR: list[Column[ResourceFlavor]] = [
    _NAME,
    Column("NODE-LABELS", lambda flavor: pairs(flavor.get("spec", {}).get("nodeLabels") or {})),
    AGE,
    Column("TAINTS", _taints, wide=True),
    Column("TOPOLOGY", lambda flavor: flavor.get("spec", {}).get("topologyName"), wide=True),
]
_WORKLOAD: list[Column[Workload]] = [
    _NAME,
    Column("JOB", owner_of),
    Column("LOCALQUEUE", lambda workload: workload.get("spec", {}).get("queueName")),
    Column("RESERVED-IN", admitted_by),
    Column("STATUS", workload_state),
    Column("RUN-TIME", _run_time),
    AGE,
    Column("WORKER", lambda workload: status_of(workload).get("clusterName"), wide=True),
    Column("PRIORITY", lambda workload: workload.get("spec", {}).get("priority"), wide=True),
]
_MULTIKUEUE_CLUSTER: list[Column[MultiKueueCluster]] = [
    _NAME,
    _HEALTH,
    Column("STATE", worker_state),
    Column("VERSION", lambda cluster: worker_view(cluster).kubernetes),
    Column("RUNS", lambda cluster: worker_view(cluster).runs),
    Column("JOBS", lambda cluster: worker_view(cluster).jobs),
    Column("USAGE", lambda cluster: describe_usage(worker_view(cluster))),
    AGE,
    Column("LABELS", lambda cluster: pairs(labels_of(cluster)), wide=True),
    Column("PRICES", lambda cluster: annotations_of(cluster).get(keys.PRICES), wide=True),
    _MESSAGE,
]

COLUMNS: dict[kinds.Kind[Object], list[Column[Any]]] = {
    kinds.CLUSTER_QUEUE: _CLUSTER_QUEUE,
    kinds.LOCAL_QUEUE: _LOCAL_QUEUE,
    kinds.RESOURCE_FLAVOR: _RESOURCE_FLAVOR,
    kinds.WORKLOAD: _WORKLOAD,
    kinds.MULTIKUEUE_CLUSTER: _MULTIKUEUE_CLUSTER,
}
"""Each kind's columns, which read only objects of that kind."""
