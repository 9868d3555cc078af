"""The table of each kind."""

import time
from collections.abc import Callable

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import (
    Json,
    annotations_of,
    key_of,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.reports.fleet_view import WorkerView, describe_usage, read_view
from dispatcher.api.types import MultiKueueCluster, ResourceFlavor, Workload
from dispatcher.api.workloads import ADMITTED, FINISHED
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.multicluster.clusters.members import read_maintenance
from kfleet.cli.output import Column
from kfleet.cli.text import Colour
from kfleet.client.admin.objects.lookup import (
    admitted_by,
    owner_of,
    target_of,
    workload_state,
)
from kfleet.client.admin.workers.releasing import HeldJob
from kfleet.client.formatting import format_age


def since(moment: str) -> str:
    return format_age(time.time() - parse_time(moment))


def pairs(mapping: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(mapping.items()))


def health(obj: Json) -> str:
    """Active, or else why not."""
    reason: str = (find_condition(obj, ACTIVE) or {}).get("reason", "Unknown")
    return ACTIVE if is_true(obj, ACTIVE) else reason


def worker_view(cluster: MultiKueueCluster) -> WorkerView:
    return read_view(cluster) or WorkerView()


def worker_state(cluster: MultiKueueCluster) -> str:
    """By the annotations, which the published view follows only after a while."""
    maintenance = read_maintenance(cluster)
    if maintenance is None or maintenance.drain_at is None:
        return "Cordoned" if maintenance else "Open"
    return "Drained" if worker_view(cluster).state == "Drained" else "Draining"


def _health_colour(obj: Json) -> Colour:
    return "green" if is_true(obj, ACTIVE) else "red"


def _count(field: str) -> Callable[[Json], object]:
    return lambda queue: status_of(queue).get(field) or 0


def _run_time(workload: Workload) -> str:
    admitted, finished = find_condition(workload, ADMITTED), find_condition(workload, FINISHED)
    if not admitted or admitted["status"] != "True":
        return ""
    ended = finished and finished["status"] == "True"
    end = parse_time(finished["lastTransitionTime"]) if finished and ended else time.time()
    return format_age(end - parse_time(admitted["lastTransitionTime"]))


def _taints(flavor: ResourceFlavor) -> str:
    return ",".join(
        f"{each['key']}{'=' if each.get('value') else ''}{each.get('value', '')}:{each['effect']}"
        for each in flavor.get("spec", {}).get("nodeTaints") or ()
    )


NAMESPACE: Column[Json] = Column("NAMESPACE", lambda obj: key_of(obj)[0])
_NAME: Column[Json] = Column("NAME", name_of)
AGE: Column[Json] = Column("AGE", lambda obj: since(obj["metadata"]["creationTimestamp"]))
_HEALTH: Column[Json] = Column("STATUS", health, colour=_health_colour)
_MESSAGE: Column[Json] = Column(
    "MESSAGE", lambda obj: (find_condition(obj, ACTIVE) or {}).get("message"), wide=True
)
_QUEUE: list[Column[Json]] = [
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

COLUMNS: dict[kinds.Kind, list[Column[Json]]] = {
    kinds.CLUSTER_QUEUE: [
        _NAME,
        Column("COHORT", lambda queue: queue.get("spec", {}).get("cohortName")),
        Column("SHARE", lambda queue: annotations_of(queue).get(keys.QUOTA_SHARE)),
        *_QUEUE,
    ],
    kinds.LOCAL_QUEUE: [_NAME, Column("CLUSTERQUEUE", target_of), *_QUEUE],
    kinds.RESOURCE_FLAVOR: [
        _NAME,
        Column("NODE-LABELS", lambda flavor: pairs(flavor.get("spec", {}).get("nodeLabels") or {})),
        AGE,
        Column("TAINTS", _taints, wide=True),
        Column("TOPOLOGY", lambda flavor: flavor.get("spec", {}).get("topologyName"), wide=True),
    ],
    kinds.WORKLOAD: [
        _NAME,
        Column("JOB", owner_of),
        Column("LOCALQUEUE", lambda workload: workload.get("spec", {}).get("queueName")),
        Column("RESERVED-IN", admitted_by),
        Column("STATUS", workload_state),
        Column("RUN-TIME", _run_time),
        AGE,
        Column("WORKER", lambda workload: status_of(workload).get("clusterName"), wide=True),
        Column("PRIORITY", lambda workload: workload.get("spec", {}).get("priority"), wide=True),
    ],
    kinds.MULTIKUEUE_CLUSTER: [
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
    ],
}
